//! The keys under which a document is listed. Indexes store them, so a change in
//! how a key or a mark is computed from its sentence or its keywords needs a new index format.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::keywords::{Method, Ranker, Rarities, SHORTLIST, Terms};
use crate::lexicon::Language;
use crate::score::Recurring;
use crate::text::scan::{digit_runs, value_of};
use crate::text::{Span, clauses, figure, is_punctuation, mix, sentences, word_hash};

/// The bits of a key that identify it.
pub const KEY_BITS: u32 = 56;

/// Shorter sentences and clauses are shared by chance.
const MIN_SENTENCE_BYTES: usize = 36;
const MIN_CLAUSE_BYTES: usize = 27;
/// This many digits in one sentence identify it, whatever became of its words.
const MIN_DIGITS: usize = 8;
/// A text this short has too few sentences and keywords, and gets keys on its characters too.
const SHORT_TEXT_BYTES: usize = 300;
/// Every two of so many best keywords make a key. One word alone has too long a list in a large corpus.
const PAIRED_KEYWORDS: usize = 8;
const PAIRED_IN_ABSTRACTS: usize = 13;
const PAIRED_IN_TITLES: usize = 4;
const TITLE_BYTES: usize = 160;
const ABSTRACT_BYTES: usize = 1000;
/// A signature's bits: characters, then the four numbers of least hash, then the length.
const CHARACTER_BITS: u32 = 96;
const NUMBER_BITS: u32 = 26;
const LENGTH_SHIFT: u32 = CHARACTER_BITS + NUMBER_BITS;
/// A signature has the characters of the best keywords, up to this many.
const SIGNATURE_CHARACTERS: u32 = 34;
/// The `keywords` column has this many.
pub const SHOWN_KEYWORDS: usize = 10;

/// A hash, with how much it says that two documents share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Key(u64);

impl Key {
    const WEIGHT: u64 = 0x3f;
    const ONLY_PROBES: u64 = 0x40;
    const SILENT: u64 = 0x80;
    /// The weight of a whole text's hash.
    pub const EXACT: u8 = 60;
    /// In place of a weight: a sentence's digits, which count as a short sentence between documents of like signature.
    pub const DIGITS: u8 = 59;

    /// A key that counts for `weight`. With 0, it counts only between documents of like signature.
    pub fn new(hash: u64, weight: u8) -> Self {
        Self(hash << (64 - KEY_BITS) | u64::from(weight))
    }

    /// What identifies it.
    pub fn value(self) -> u64 {
        self.0 >> (64 - KEY_BITS)
    }

    /// How much shared wording it stands for.
    pub fn weight(self) -> u8 {
        (self.0 & Self::WEIGHT) as u8
    }

    /// Whether it was made with an older part of the index's statistics, only to look that part up.
    pub fn only_probes(self) -> bool {
        self.0 & Self::ONLY_PROBES != 0
    }

    /// The key of a document that is listed only for later ones to meet, since its own shard finds its hits.
    pub(super) fn silenced(self) -> Self {
        Self(self.0 | Self::SILENT)
    }

    /// Whether it is such a key.
    pub fn is_silent(self) -> bool {
        self.0 & Self::SILENT != 0
    }

    /// Which of so many equal ranges of keys it lies in.
    pub fn partition(self, partitions: usize) -> usize {
        ((u128::from(self.value()) * partitions as u128) >> KEY_BITS) as usize
    }
}

/// What is known of a document without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Mark {
    /// A bit for each character of its best keywords, which outlast rewording better than the words do. The top
    /// bits sketch its numbers and its length.
    pub signature: u128,
    /// Some bits of its `--across` value; 0 for none.
    pub side: u32,
}

impl Mark {
    /// The bits of `side` that are used.
    pub const SIDE_BITS: u32 = 24;

    /// How much more of their signatures two documents share than chance would have it, in hundredths.
    #[inline(always)]
    pub fn likeness(&self, other: &Self) -> u8 {
        if !self.is_about_as_long_as(other) {
            return 0;
        }
        let (ours, theirs) = (self.characters().count_ones(), other.characters().count_ones());
        let by_chance = ours * theirs;
        let shared = ((self.characters() & other.characters()).count_ones() * CHARACTER_BITS).saturating_sub(by_chance);
        (shared * 100 / ((ours + theirs) * (CHARACTER_BITS / 2) - by_chance).max(1)) as u8
    }

    /// Whether its document is a title or one sentence, all of whose words are keywords.
    #[inline(always)]
    pub fn is_of_a_title(&self) -> bool {
        self.signature >> LENGTH_SHIFT <= length_class(TITLE_BYTES)
    }

    /// Whatever is much longer says more, so it is no rewrite.
    #[inline(always)]
    pub fn is_about_as_long_as(&self, other: &Self) -> bool {
        (self.signature >> LENGTH_SHIFT).abs_diff(other.signature >> LENGTH_SHIFT) <= 3
    }

    /// Whether both documents have numbers, and mostly not the same. Articles on one topic do; a rewrite does not.
    #[inline(always)]
    pub fn has_other_numbers_than(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|mark| (mark.signature >> CHARACTER_BITS) as u32 & ((1 << NUMBER_BITS) - 1));
        let fewer = ours.count_ones().min(theirs.count_ones());
        fewer > 0 && (ours | theirs).count_ones() > 2 && (ours & theirs).count_ones() * 2 < fewer
    }

    fn characters(&self) -> u128 {
        self.signature & ((1 << CHARACTER_BITS) - 1)
    }

    /// Whether `--across` keeps the two apart.
    pub fn is_on_the_side_of(&self, other: &Self) -> bool {
        self.side != 0 && self.side == other.side
    }
}

/// Which part of a text its keywords come from. Segmenting is the job's largest cost, and a subject shows early.
/// An index keeps the choice that it began with, since a rewrite must get the keywords that its source got.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opening {
    /// All of an abstract, or else 512 bytes or a sixteenth. Its words count as often as the whole text has them.
    Counted,
    /// 2,100 bytes, and every eighth sentence after them.
    Sampled,
}

impl Opening {
    fn bytes(self, of: usize) -> usize {
        match self {
            Self::Counted if of <= ABSTRACT_BYTES => ABSTRACT_BYTES,
            Self::Counted => (of / 16).max(512),
            Self::Sampled => 2100,
        }
    }
}

/// How keys are made in one run.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    /// The run's word knowledge.
    pub language: &'a Language,
    /// The rarities that documents are listed under, and then any others that an index has keys from.
    pub rarities: &'a [Rarities],
    /// The corpus's form, whose wording gives no keys.
    pub recurring: &'a Recurring,
    /// How keywords are weighed.
    pub method: Method,
    /// Where they come from.
    pub opening: Opening,
    /// Whether clauses are keys, and not sentences, so that short passages are found too.
    pub by_clause: bool,
}

/// Makes the keys of one document after another, reusing its buffers.
#[derive(Default)]
pub struct KeyMaker {
    /// The last document's keys, in order.
    pub keys: Vec<Key>,
    /// Its signature.
    pub signature: u128,
    /// Its best keywords, a line each.
    pub keywords: String,
    parts: Vec<Span>,
    terms: Terms,
    ranker: Ranker,
}

fn bit_of(c: char) -> u128 {
    bit_for((c as u32).wrapping_mul(0x9e37_79b1))
}

fn bit_for(hash: u32) -> u128 {
    1 << ((u64::from(hash) * u64::from(CHARACTER_BITS)) >> 32)
}

/// Four steps for each doubling of a length.
fn length_class(bytes: usize) -> u128 {
    (bytes.clamp(16, 1 << 19) as u128).pow(4).ilog2().min(79) as u128 - 16
}

/// The hash of a text with its figures read by value, if it has any. A title may have too few other words to be
/// found by: 会议于三月五日召开 and 会议于3月5日召开.
fn hash_by_figures(folded: &str) -> Option<u64> {
    let (mut hash, mut figure_end) = (9, 0);
    for (at, c) in folded.char_indices() {
        if at < figure_end || is_punctuation(c) {
            continue;
        }
        let figure =
            (c.is_ascii_digit() || figure::is_numeral(c)).then(|| figure::read(folded, at, |_| true)).flatten();
        figure_end = figure.map_or(figure_end, |figure| at + figure.len);
        hash = mix(hash, figure.map_or(c.into(), |figure| figure.quantity));
    }
    (figure_end > 0).then_some(hash)
}

impl KeyMaker {
    /// Makes the keys of a folded text, and of any folded words that a model `tagged` in it. Documents of different
    /// `group` share none.
    pub fn make(&mut self, recipe: &Recipe, folded: &str, tagged: &[String], group: u64) {
        self.keys.clear();
        self.keywords.clear();
        self.signature = 0;
        self.add_sentences(recipe, folded);
        if folded.len() <= SHORT_TEXT_BYTES {
            self.add_characters(folded);
            self.keys.extend(hash_by_figures(folded).map(|hash| Key::new(hash, 2)));
        }
        if recipe.method != Method::None {
            self.add_keywords(recipe, folded);
        } else if folded.len() <= 2 * SHORT_TEXT_BYTES {
            let content = folded.chars().filter(|&c| !is_punctuation(c));
            self.signature |= content.take(2 * SIGNATURE_CHARACTERS as usize).map(bit_of).fold(0, |all, bit| all | bit);
        }
        if !tagged.is_empty() {
            add_pairs(recipe.language, tagged.iter().map(|word| word_hash(word)), PAIRED_KEYWORDS, &mut self.keys);
            self.keywords = tagged.iter().map(|word| word.replace('\n', " ") + "\n").collect();
        }
        self.signature |= length_class(folded.len()) << LENGTH_SHIFT;
        if group != 0 {
            self.keys.iter_mut().for_each(|key| key.0 ^= mix(group, 1) << (64 - KEY_BITS));
        }
        self.keys.sort_unstable();
        self.keys.dedup_by_key(|key| key.value());
    }

    /// The key that only exact copies share.
    pub fn exact_key(text_hash: u128, group: u64) -> Key {
        Key::new(mix(text_hash as u64, group), Key::EXACT)
    }

    fn add_sentences(&mut self, recipe: &Recipe, folded: &str) {
        self.parts.clear();
        let mut opening = recipe.opening.bytes(folded.len());
        let (mut least, mut numbers) = ([u64::MAX; 4], digit_runs(folded).peekable());
        for (position, span) in sentences(folded).enumerate() {
            let sentence = &folded[span.clone()];
            if recipe.recurring.is_form(sentence) {
                continue;
            }
            match self.parts.last_mut() {
                Some(last) if opening > 0 && span.start - last.end <= 4 => last.end = span.end,
                _ if opening > 0 || recipe.opening == Opening::Sampled && position % 8 == 0 => {
                    self.parts.push(span.clone())
                }
                _ => {}
            }
            opening = opening.saturating_sub(span.len());
            if recipe.by_clause {
                let long = clauses(sentence).filter(|clause| clause.len() >= MIN_CLAUSE_BYTES);
                self.keys.extend(
                    long.map(|clause| Key::new(word_hash(clause), (clause.len() / MIN_CLAUSE_BYTES).min(3) as u8)),
                );
            } else if sentence.len() >= MIN_SENTENCE_BYTES {
                self.keys.push(Key::new(word_hash(sentence), (sentence.len() / MIN_SENTENCE_BYTES).min(3) as u8));
            }
            let (mut digits, mut hash) = (0, 2);
            while let Some(number) = numbers.next_if(|number| number.start < span.end) {
                if number.start < span.start {
                    continue;
                }
                let value = value_of(folded[number.clone()].bytes());
                (digits, hash) = (digits + number.len(), mix(hash, value));
                // Small numbers are as often spelled out.
                if value > 12 && mix(value, 12) < least[3] && !least.contains(&mix(value, 12)) {
                    least[3] = mix(value, 12);
                    least.sort_unstable();
                }
            }
            self.keys.extend((digits >= MIN_DIGITS).then(|| Key::new(hash, Key::DIGITS)));
        }
        for hash in least.into_iter().filter(|&hash| hash != u64::MAX) {
            self.signature |= 1 << (CHARACTER_BITS + hash as u32 % NUMBER_BITS);
        }
    }

    /// A typo spares one half of a title, and moving its words spares its set of characters.
    fn add_characters(&mut self, folded: &str) {
        let content = || folded.chars().filter(|&c| !is_punctuation(c)).map(u64::from);
        let count = content().count();
        self.keys.push(Key::new(mix(content().map(|c| mix(c, 3)).fold(0, u64::wrapping_add), 4), 2));
        if count >= 8 {
            self.keys.push(Key::new(content().take(count / 2).fold(5, mix), 0));
            self.keys.push(Key::new(content().skip(count / 2).fold(6, mix), 0));
        }
    }

    fn add_keywords(&mut self, recipe: &Recipe, folded: &str) {
        self.terms.count(recipe.language, folded, &self.parts, false);
        if folded.len() > ABSTRACT_BYTES && recipe.opening == Opening::Counted {
            self.terms.recount(folded);
        }
        let paired = match folded.len() {
            len if len <= TITLE_BYTES => PAIRED_IN_TITLES,
            ..=ABSTRACT_BYTES => PAIRED_IN_ABSTRACTS,
            _ => PAIRED_KEYWORDS,
        };
        for (set, rarities) in recipe.rarities.iter().enumerate() {
            let keywords = self.ranker.rank(folded, &self.terms, rarities, recipe.method, SHORTLIST);
            let first = self.keys.len();
            add_pairs(recipe.language, keywords.iter().map(|keyword| keyword.hash), paired, &mut self.keys);
            if set > 0 {
                self.keys[first..].iter_mut().for_each(|key| key.0 |= Key::ONLY_PROBES);
                continue;
            }
            for (position, keyword) in keywords.iter().enumerate() {
                let word = &folded[keyword.span.clone()];
                if position < SHOWN_KEYWORDS {
                    self.keywords.extend([word, "\n"]);
                }
                if (self.signature << (128 - CHARACTER_BITS)).count_ones() < SIGNATURE_CHARACTERS {
                    // Letters are too few to tell words apart.
                    let whole = bit_for(keyword.hash as u32) | bit_for((keyword.hash >> 32) as u32);
                    self.signature |=
                        if word.is_ascii() { whole } else { word.chars().map(bit_of).fold(0, |all, bit| all | bit) };
                }
            }
        }
    }
}

/// Keys on the classes of the keywords, so that a rewrite meets its source under its synonyms.
fn add_pairs(language: &Language, words: impl Iterator<Item = u64> + Clone, paired: usize, keys: &mut Vec<Key>) {
    let mut classes = [0; PAIRED_IN_ABSTRACTS];
    let count =
        classes[..paired].iter_mut().zip(words.clone()).map(|(class, word)| *class = language.class(word)).count();
    for (at, &first) in classes[..count].iter().enumerate() {
        keys.extend(
            classes[at + 1..count].iter().map(|&second| Key::new(mix(first.min(second), first.max(second)), 0)),
        );
    }
    if paired == PAIRED_IN_TITLES && count > 0 {
        // All of a title's meaning in one key, whose list stays short however large the corpus.
        let meanings = words.map(|word| mix(language.word(word).meaning, 7));
        keys.push(Key::new(mix(meanings.fold(0, u64::wrapping_add), 8), 2));
    }
}
