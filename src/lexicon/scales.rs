//! The small words that say how surely, how often or how far something holds, from `data/lists/scales.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Vocabulary, Word, lines};
use crate::text::word_hash;

/// Where some words stand: a bit for each scale, and one for each step.
#[derive(Clone, Copy, Default)]
pub struct Steps {
    scales: u32,
    steps: u64,
}

static STEPS: LazyLock<FxHashMap<u64, Steps>> = LazyLock::new(|| {
    let scales = lines(include_str!("../../data/lists/scales.txt")).zip(0..);
    let steps = scales.flat_map(|(line, scale)| line.split('|').map(move |words| (scale, words))).zip(0..);
    let mut all = FxHashMap::<u64, Steps>::default();
    for ((scale, words), step) in steps {
        for word in words.split_whitespace() {
            let entry = all.entry(Vocabulary::get().word(word_hash(word)).meaning).or_default();
            entry.scales |= 1 << scale;
            entry.steps |= 1 << step;
        }
    }
    all
});

impl Steps {
    /// Those of a word, if it is on any scale.
    pub fn of(word: &Word) -> Option<Self> {
        STEPS.get(&word.meaning).copied()
    }

    /// Whether both are on one scale.
    pub fn share_a_scale(self, other: Self) -> bool {
        self.scales & other.scales != 0
    }

    /// Whether both are on one step.
    pub fn agree(self, other: Self) -> bool {
        self.steps & other.steps != 0
    }
}
