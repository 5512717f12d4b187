//! The distilled word vectors in `data/words.bin`, read in place. `data/README.md` gives the layout.

const FILE: &[u8] = include_bytes!("../../data/words.bin");
const HEADER: usize = 16;
const DIMENSIONS: usize = 96;
pub(super) const COUNT: usize = u32::from_le_bytes([FILE[4], FILE[5], FILE[6], FILE[7]]) as usize;
const HEADS: usize = HEADER + COUNT * DIMENSIONS;
const RARITIES: usize = HEADS + COUNT * 4;
const SPELLINGS: usize = RARITIES + COUNT;
const _: () = assert!(FILE[8] as usize == DIMENSIONS, "data/words.bin has another number of dimensions");

/// Every word that has a vector, in the order of their numbers.
pub(super) fn spellings() -> impl Iterator<Item = &'static str> {
    simdutf8::basic::from_utf8(&FILE[SPELLINGS..]).unwrap_or_default().split('\n')
}

/// The number of the word that heads `word`'s class of near-synonyms.
pub(super) fn class_head(word: usize) -> usize {
    FILE[HEADS + word * 4..].first_chunk().map_or(word, |head| u32::from_le_bytes(*head) as usize)
}

/// Minus the logarithm of the word's probability in jieba's dictionary.
pub(super) fn rarity(word: usize) -> f32 {
    f32::from(FILE[RARITIES + word]) / 8.0
}

/// The meaning of a word or a phrase. Sums are in integers, so every processor gives the same cosine.
#[derive(Clone, Copy)]
pub struct Vector {
    components: [i16; DIMENSIONS],
    length: f32,
}

impl Vector {
    /// The weighted sum of some words' vectors, scaled to fit. Weights are 0 to 255.
    pub(super) fn sum(words: impl Iterator<Item = (u32, i32)>) -> Self {
        let (mut sums, mut total) = ([0i32; DIMENSIONS], 0);
        for (word, weight) in words.take(1 << 15) {
            let row = &FILE[HEADER + word as usize * DIMENSIONS..][..DIMENSIONS];
            for (sum, &component) in sums.iter_mut().zip(row) {
                *sum += i32::from(component as i8) * weight;
            }
            total += weight;
        }
        let scale = 16.0 / total.max(1) as f32;
        let mut vector = Self { components: sums.map(|sum| (sum as f32 * scale) as i16), length: 0.0 };
        vector.length = (vector.dot(&vector) as f32).sqrt();
        vector
    }

    fn dot(&self, other: &Self) -> i32 {
        self.components.iter().zip(&other.components).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
    }

    /// From -1 to 1; 0 if either side is unknown.
    pub fn cosine(&self, other: &Self) -> f32 {
        self.dot(other) as f32 / (self.length * other.length).max(1.0)
    }
}
