//! The word knowledge of one run: the built-in vocabulary, as a user's dictionary and lexicon amend it.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::imported::{Lexicon, Part};
use super::{Classes, Vocabulary, Word, cue};
use crate::error::{Error, Result};
use crate::text::{Segmenter, Span, UserWord, figure, is_han, word_hash};

/// What a user adds to the built-in knowledge, folded. Plans and indexes hold it whole, so that they need no file of
/// the user's.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize, serde::Serialize, serde::Deserialize)]
pub struct Additions {
    /// Words that segmenting keeps whole.
    pub words: Vec<UserWord>,
    /// Words that are never keywords.
    pub stop_words: Vec<String>,
    /// The files of the lexicon. They are large, and so are stored on their own.
    #[borsh(skip)]
    #[serde(skip)]
    pub lexicon: std::sync::Arc<Vec<Vec<u8>>>,
}

/// The word knowledge of one run.
#[derive(Default)]
pub struct Language {
    /// Cuts text into words.
    pub segmenter: Segmenter,
    /// The hashes of the user's stop words.
    pub stop_words: Vec<u64>,
    /// What the user imported.
    pub lexicon: Lexicon,
    /// For each built-in meaning that the team's lists name, the one that it shares with its synonyms there.
    meanings: FxHashMap<u64, u64>,
    /// The words that the team's lists set against their built-in synonyms.
    set_apart: Vec<u64>,
    opposites: FxHashMap<u64, Vec<u64>>,
    /// Finds the team's terms that would be read as several words and figures, as 5g and wi-fi would.
    terms: Option<AhoCorasick>,
    /// For each word of a thesaurus that the vocabulary lacks, its commonest synonym.
    stand_ins: OnceLock<FxHashMap<u64, Word>>,
}

impl Language {
    /// The built-in knowledge, and a user's.
    pub fn new(additions: &Additions) -> Result<Self> {
        let parts = additions
            .lexicon
            .iter()
            .map(|bytes| Part::from_bytes(bytes).map_err(|problem| Error::setting("--lexicon", problem)));
        let lexicon: Lexicon = parts.collect::<Result<_>>()?;
        let listed = lexicon.lists.spellings().filter(|word| !Vocabulary::get().word(word_hash(word)).is_common());
        let listed = listed.map(|word| UserWord { word: word.clone(), frequency: None, tag: None });
        let is_mixed = |word: &&String| !word.chars().all(is_han) || word.starts_with(figure::may_start);
        let terms: Vec<_> = lexicon.lists.spellings().filter(is_mixed).collect();
        let terms =
            (!terms.is_empty()).then(|| AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(terms));
        let mut language = Self {
            terms: terms.transpose().map_err(Error::failed)?,
            segmenter: Segmenter::new(listed.chain(additions.words.iter().cloned()).collect()),
            stop_words: additions.stop_words.iter().map(|word| word_hash(word)).collect(),
            ..Self::default()
        };
        lexicon.lists.synonyms.iter().for_each(|words| language.join(words));
        for [ours, theirs] in &lexicon.lists.opposites {
            let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| [a, b].map(|word| word_hash(word))));
            pairs.for_each(|pair| language.oppose(pair));
        }
        Ok(Self { lexicon, ..language })
    }

    fn join(&mut self, words: &[String]) {
        let words = words.iter().map(|word| Vocabulary::get().word(word_hash(word)));
        // The built-in lists know their opposites by their own meanings.
        let Some(head) = words.clone().min_by_key(|word| (!word.is_listed(), !word.is_common())) else { return };
        self.meanings.extend(words.map(|word| (word.meaning, head.meaning)));
    }

    fn oppose(&mut self, [a, b]: [u64; 2]) {
        if a != b && self.word(a).meaning == self.word(b).meaning {
            self.set_apart.extend([a, b]);
        }
        for (ours, theirs) in
            [(a, b), (b, a)].map(|(ours, theirs)| (self.word(ours).meaning, self.word(theirs).meaning))
        {
            self.meanings.entry(ours).or_insert(ours);
            self.opposites.entry(ours).or_default().push(theirs);
        }
    }

    /// What is known about the word with this hash.
    #[inline]
    pub fn word(&self, hash: u64) -> Word {
        let word = Vocabulary::get().word(hash);
        match () {
            () if self.meanings.is_empty() && self.set_apart.is_empty() => word,
            () if self.set_apart.contains(&hash) => word.listed_as(!hash),
            () => self.meanings.get(&word.meaning).map_or(word, |&meaning| word.listed_as(meaning)),
        }
    }

    /// Where a folded sentence has those of the team's terms that mix scripts or figures. 5g is not in 15g.
    pub fn terms_in<'a>(&'a self, sentence: &'a str) -> impl Iterator<Item = Span> + 'a {
        let is_within_a_word = |at: usize| {
            let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || figure::is_numeral(c);
            sentence[..at].ends_with(is_part) && sentence[at..].starts_with(is_part)
        };
        let found = self.terms.iter().flat_map(move |terms| terms.find_iter(sentence)).map(|found| found.range());
        found.filter(move |span| !is_within_a_word(span.start) && !is_within_a_word(span.end))
    }

    /// The meanings that the team's lists set against a word's.
    #[inline]
    pub fn opposites(&self, word: &Word) -> &[u64] {
        self.opposites.get(&word.meaning).map_or(&[], Vec::as_slice)
    }

    /// A number that near-synonyms share, so that a rewrite gets the keys of its source.
    pub fn class(&self, hash: u64) -> u64 {
        let word = self.word(hash);
        let is_unknown = !self.lexicon.thesauri.is_empty() && !word.is_common() && !word.is_listed();
        let stand_in = is_unknown.then(|| self.stand_ins.get_or_init(|| self.find_stand_ins()).get(&hash));
        Vocabulary::get().class(stand_in.flatten().unwrap_or(&word))
    }

    fn find_stand_ins(&self) -> FxHashMap<u64, Word> {
        let mut stand_ins = FxHashMap::default();
        for (_, thesaurus) in &self.lexicon.thesauri {
            let mut commonest = FxHashMap::<u32, Word>::default();
            for (word, concepts) in thesaurus.entries().map(|(hash, concepts)| (self.word(hash), concepts)) {
                for &concept in concepts.iter().filter(|_| word.is_common() && !word.classes.has(Classes::PLACE)) {
                    let best = commonest.entry(concept).or_insert(word);
                    *best = std::cmp::min_by_key(*best, word, |word| (word.rarity().to_bits(), word.meaning));
                }
            }
            let of_one_sense = thesaurus.entries().filter(|(_, concepts)| concepts.len() == 1);
            stand_ins.extend(of_one_sense.filter_map(|(hash, concepts)| Some((hash, *commonest.get(&concepts[0])?))));
        }
        stand_ins
    }

    /// Loads the dictionary and the vocabulary side by side, for a command that waits on nothing else.
    pub fn warm_up(&self) {
        rayon::join(|| self.segmenter.warm_up(), || (Vocabulary::get(), cue(&crate::text::fold("。"))));
    }
}
