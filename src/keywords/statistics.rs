//! How rare each word is in a corpus, from a sample of its documents.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::Terms;
use crate::lexicon::{Classes, Language, Vocabulary, Word};

/// The corpus and the dictionary have an equal say at this many sampled documents. A corpus of two rows, where
/// every shared word would look common, so gets the dictionary's rarities.
const EQUAL_SAY_DOCUMENTS: f32 = 100.0;
/// The dictionary keeps this share, to rank the words that a sample has not seen.
const DICTIONARY_SHARE: f32 = 0.2;

/// The words of some sampled documents, each once per document.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Sample {
    documents: u64,
    words: Vec<u32>,
}

impl Sample {
    /// Adds a document.
    pub fn add(&mut self, terms: &Terms) {
        self.documents += 1;
        self.words.extend(terms.distinct().iter().map(|term| term.hash as u32));
    }
}

/// Document frequencies. Indexes store them, since keys depend on them.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub struct Statistics {
    documents: u64,
    words: u64,
    /// The low half of a word's hash and its documents, for words in more than one, in order of hash.
    frequencies: Vec<(u32, u32)>,
}

impl Statistics {
    /// How many documents were sampled.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// Sums samples.
    pub fn from_samples(samples: impl IntoIterator<Item = Sample>) -> Self {
        let (mut statistics, mut counts) = (Self::default(), FxHashMap::<u32, u32>::default());
        for sample in samples {
            statistics.documents += sample.documents;
            statistics.words += sample.words.len() as u64;
            sample.words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
        }
        statistics.frequencies = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        statistics.frequencies.sort_unstable();
        statistics
    }
}

/// Inverse document frequencies, ready for look-up. Stop words have 0.
pub struct Rarities {
    known: FxHashMap<u32, f32>,
    unknown: f32,
}

impl Rarities {
    /// Blends the corpus's frequencies with the dictionary's.
    pub fn new(statistics: &Statistics, language: &Language) -> Self {
        let documents = statistics.documents as f32;
        let corpus_share = (1.0 - DICTIONARY_SHARE) * documents / (documents + EQUAL_SAY_DOCUMENTS);
        let length = (statistics.words as f32 / documents.max(1.0)).clamp(1.0, 500.0).ln();
        let in_corpus = |count: u32| corpus_share * ((documents + 2.0) / count as f32).ln();
        let unseen = in_corpus(1);
        let blend = |word: &Word| (1.0 - corpus_share) * (word.rarity() - length).max(0.5) + unseen;
        let never = Classes::STOP | Classes::FREE | Classes::NEGATOR | Classes::POLAR | Classes::COORDINATOR;
        let seldom = Classes::LIGHT
            | Classes::POLITE
            | Classes::QUESTION
            | Classes::CAUSE
            | Classes::EFFECT
            | Classes::AUXILIARY
            | Classes::LATER;
        let words = Vocabulary::get().words();
        let mut known: FxHashMap<u32, f32> = FxHashMap::with_capacity_and_hasher(100_000, Default::default());
        for (hash, word) in words {
            // The least of colliding words, so that the order of the vocabulary's table has no say.
            let rarity = if word.classes.has(never | seldom) { 0.0 } else { blend(&word) };
            known.entry(hash as u32).and_modify(|other| *other = other.min(rarity)).or_insert(rarity);
        }
        let unknown = blend(&Word::default());
        for &(hash, count) in &statistics.frequencies {
            let rarity = known.entry(hash).or_insert(unknown);
            if *rarity > 0.0 {
                *rarity += in_corpus(count) - unseen;
            }
        }
        known.extend(language.stop_words.iter().map(|&hash| (hash as u32, 0.0)));
        Self { known, unknown }
    }

    /// The rarity of a word of `len` bytes. A single character says less than its frequency suggests.
    #[inline]
    pub(super) fn of(&self, hash: u64, len: usize) -> f32 {
        self.known.get(&(hash as u32)).unwrap_or(&self.unknown) * if len <= 3 { 0.7 } else { 1.0 }
    }
}
