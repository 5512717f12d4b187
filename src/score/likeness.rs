//! How alike two different words are, and whether one rules out the other.

use super::links::Account;
use super::token::{Part, Token};
use super::verdict::Kind;
use crate::lexicon::imported::{Lexicon, cosine};
use crate::lexicon::{Classes, Vocabulary, start_alike};
use crate::text::figure::is_numeral;
use crate::text::word_hash;

/// A lesser cosine is chance.
pub(super) const UNRELATED: f32 = 0.22;
/// Words this alike are related; less is needed when they stand in the same place.
const RELATED: f32 = 0.52;
const RELATED_IN_PLACE: f32 = 0.38;
/// Words this alike can replace each other, unless they are nouns: vectors put kinds of one thing as close as this.
const CLOSE: f32 = 0.72;
const CLOSE_NOUNS: f32 = 0.86;
/// Words that are less alike than this only share a topic or a character.
const AKIN: f32 = 0.6;
/// Nouns this rare name particular things. Two that share a character and are this alike may name the same.
const MIN_RARITY_OF_PARTICULARS: f32 = 10.5;
const CLOSE_PARTICULARS: f32 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct Likeness {
    /// From 0 to 1.
    pub similarity: f32,
    pub account: Account,
}

/// What an imported lexicon knows of a word.
pub(super) struct Kin<'a> {
    synsets: Vec<u32>,
    /// Its imported vector, and whether it has a built-in one too.
    vector: Option<(&'a [u8], bool)>,
}

impl<'a> Kin<'a> {
    pub fn of(token: &Token, lexicon: &'a Lexicon) -> Self {
        // A thesaurus files names of one kind together, and gives one character too many senses.
        if token.is_single() || token.is_slight() || is_name(token) || token.is(Classes::PLACE) {
            return Self { synsets: Vec::new(), vector: None };
        }
        let hash = word_hash(token.text);
        let vector = lexicon.embeddings.as_ref().and_then(|all| Some((all.vector(hash)?, token.word.is_common())));
        Self { synsets: lexicon.synsets(hash).collect(), vector }
    }

    /// The built-in cosine of two words, raised to that of related ones if the lexicon knows better. No more: its
    /// synonyms are so only in some sense, so they never settle a fact.
    pub fn amend(&self, other: &Self, built_in: f32) -> f32 {
        let imported = match (self.vector, other.vector) {
            _ if self.synsets.iter().any(|synset| other.synsets.contains(synset)) => 1.0,
            (Some((a, is_common)), Some((b, is_too))) if !is_common || !is_too => cosine(a, b),
            _ => return built_in,
        };
        built_in.max(imported.min(RELATED))
    }
}

/// A bit for each character of a word, so that two words with none in common are seen to have none.
pub(super) fn spelling_bits(word: &str) -> u64 {
    word.chars().fold(0, |bits, c| bits | 1 << (c as u32 % 61))
}

/// Dice's coefficient on characters, or on pairs of letters for spaced scripts.
pub fn spelling_overlap(a: &str, b: &str) -> f32 {
    if a.is_ascii() != b.is_ascii() || a.is_empty() || b.is_empty() {
        return 0.0;
    }
    if a.is_ascii() {
        let shared = a.as_bytes().windows(2).filter(|pair| b.as_bytes().windows(2).any(|other| other == *pair)).count();
        return (2 * shared) as f32 / (a.len() + b.len() - 1) as f32;
    }
    let (ours, theirs) = (a.as_bytes().as_chunks::<3>().0, b.as_bytes().as_chunks::<3>().0);
    (6 * ours.iter().filter(|c| theirs.contains(c)).count()) as f32 / (a.len() + b.len()) as f32
}

/// Whether the word is surely a name. jieba calls many ordinary words names, but those are common ones.
pub(super) fn is_name(token: &Token) -> bool {
    match token.part {
        Part::Place => token.is(Classes::PLACE) || token.word.rarity() > 12.0 && !token.is_single(),
        Part::Person => !token.is_single() && token.word.rarity() > 13.5,
        _ => false,
    }
}

/// Whether jieba takes the word for a person, and it starts with a family name.
pub(super) fn is_like_a_full_name(token: &Token) -> bool {
    let is_family = |first: &str| Vocabulary::get().word(word_hash(first)).classes.has(Classes::SURNAME);
    token.part == Part::Person && !token.is_single() && token.text.get(..3).is_some_and(is_family)
}

/// The well-known place that a word is or starts with, as 山东省 and 山东队 do.
fn leading_place(token: &Token) -> Option<u64> {
    if token.is(Classes::PLACE) {
        return Some(token.key);
    }
    let heads = [6, 9]
        .into_iter()
        .filter(|&len| len < token.text.len() && token.part != Part::Verb)
        .filter_map(|len| token.text.get(..len));
    heads
        .map(|head| Vocabulary::get().word(word_hash(head)))
        .find(|word| word.classes.has(Classes::PLACE))
        .map(|word| word.meaning)
}

/// The kind of fact that changes when one of these words stands for the other, if the lists know of one.
pub(super) fn contrast([a, b]: [&Token; 2]) -> Option<Kind> {
    let vocabulary = Vocabulary::get();
    if a.key == b.key || a.figure.is_some() || b.figure.is_some() {
        return None;
    } else if vocabulary.are_opposites(&a.word, &b.word) || a.opposites.contains(&b.key) {
        return Some(Kind::Opposite);
    } else if leading_place(a).is_some_and(|ours| leading_place(b).is_some_and(|theirs| ours != theirs)) {
        return Some(Kind::Name);
    } else if a.word.kinds & b.word.kinds != 0 {
        return Some(Kind::Term);
    }
    // 税前 and 税后, 初二 and 初三, 湖南省 and 湖北省: what is left when the shared ends are taken off decides.
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(x, y)| x == y).map(|(x, _)| x.len_utf8()).sum()
    };
    let head: usize = shared(&mut a.text.chars().zip(b.text.chars()));
    let tail: usize = shared(&mut a.text[head..].chars().rev().zip(b.text[head..].chars().rev()));
    let [x, y] = [a, b].map(|token| &token.text[head..token.text.len() - tail]);
    if head + tail == 0 || x.is_empty() || y.is_empty() {
        return None;
    }
    let [word_x, word_y] = [x, y].map(|rest| vocabulary.word(word_hash(rest)));
    if x.chars().chain(y.chars()).all(is_numeral) {
        Some(Kind::Figure)
    } else if vocabulary.are_opposites(&word_x, &word_y) {
        Some(Kind::Opposite)
    } else {
        (word_x.kinds & word_y.kinds != 0 && word_x.meaning != word_y.meaning).then_some(Kind::Term)
    }
}

/// Whether two related words cannot stand for each other, as 退货 and 换货 cannot.
pub(super) fn are_only_akin([a, b]: [&Token; 2]) -> bool {
    a.vector().cosine(&b.vector()) < AKIN
}

/// Whether two words are uncommon nouns for different things, as 青霉素 and 头孢 are.
pub(super) fn are_other_particulars(pair @ [a, b]: [&Token; 2]) -> bool {
    let is_particular = |noun: &&Token| {
        matches!(noun.part, Part::Noun | Part::Person)
            && !noun.is_single()
            && noun.word.rarity() > MIN_RARITY_OF_PARTICULARS
    };
    pair.iter().all(is_particular)
        && (spelling_overlap(a.text, b.text) == 0.0 || a.vector().cosine(&b.vector()) < CLOSE_PARTICULARS)
}

/// Whether some words could be a foreign name, or part of one.
pub(super) fn is_transcribed(tokens: &[Token]) -> bool {
    let is_typical =
        |c: char| Vocabulary::get().word(word_hash(c.encode_utf8(&mut [0; 4]))).classes.has(Classes::TRANSCRIBING);
    tokens.iter().all(|token| !token.is(Classes::PLACE) && token.text.chars().all(is_typical))
}

/// Whether two spellings could be one foreign name, transcribed twice: syllable by syllable, with one to spare.
pub(super) fn transcribe_alike(a: &[Token], b: &[Token]) -> bool {
    if !is_transcribed(a) || !is_transcribed(b) {
        return false;
    }
    let [a, b] = [a, b].map(|tokens| tokens.iter().flat_map(|token| token.text.chars()).collect::<Vec<_>>());
    let (shorter, longer) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let mut rest = longer.iter();
    longer.len() - shorter.len() <= 1 && shorter.iter().all(|&x| rest.any(|&y| start_alike(x, y)))
}

/// How alike two different words are, given the cosine of their vectors.
pub(super) fn likeness(pair @ [a, b]: [&Token; 2], cosine: f32, in_place: bool) -> Likeness {
    let spelling = spelling_overlap(a.text, b.text).min(1.0);
    let similarity = (cosine.max(0.8 * spelling) + 0.25 * cosine.min(spelling).max(0.0)).min(0.97);
    if similarity < if in_place { RELATED_IN_PLACE } else { RELATED } {
        return Likeness { similarity: similarity * 0.8, account: Account::Missing };
    }
    let are_other_names =
        is_name(a) && is_name(b) && !transcribe_alike(std::slice::from_ref(a), std::slice::from_ref(b));
    if contrast(pair).is_some()
        || are_other_names && !a.text.contains(b.text) && !b.text.contains(a.text)
        || a.is(Classes::NEGATOR) != b.is(Classes::NEGATOR)
    {
        return Likeness { similarity: similarity * 0.35, account: Account::Missing };
    }
    let is_proper =
        |token: &Token| matches!(token.part, Part::Person | Part::Place | Part::Foreign) || !token.word.is_common();
    let bar = if a.part.is_nominal() || b.part.is_nominal() { CLOSE_NOUNS } else { CLOSE };
    let is_close = cosine >= CLOSE && similarity >= bar && !is_proper(a) && !is_proper(b);
    Likeness { similarity, account: if is_close { Account::Close } else { Account::Related } }
}
