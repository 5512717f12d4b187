//! Words filed under concepts, as in Cilin and WordNet.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::Tree;

/// A tree of concepts. Words under one concept are synonyms.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Thesaurus {
    /// The concepts.
    pub tree: Tree,
    pub(super) words: FxHashMap<u64, Vec<u32>>,
}

impl Thesaurus {
    /// The concepts of the word with this hash.
    pub fn concepts(&self, hash: u64) -> &[u32] {
        self.words.get(&hash).map_or(&[], Vec::as_slice)
    }

    /// Each word's hash, with its concepts.
    pub fn entries(&self) -> impl Iterator<Item = (u64, &[u32])> {
        self.words.iter().map(|(&hash, concepts)| (hash, concepts.as_slice()))
    }

    pub(super) fn words(&self) -> usize {
        self.words.len()
    }
}
