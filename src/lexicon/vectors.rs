//! The distilled word vectors in `data/words.bin`, read in place. `data/README.md` gives the layout.

use crate::text::scan::accelerated;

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

fn row(word: u32) -> &'static [u8; DIMENSIONS] {
    &FILE[HEADER..].as_chunks().0[word as usize]
}

/// A weighted sum of words' vectors.
pub(super) struct Sum {
    sums: [i32; DIMENSIONS],
    total: i32,
}

impl Sum {
    pub fn new() -> Self {
        Self { sums: [0; DIMENSIONS], total: 0 }
    }

    /// Adds a word with a weight of 0 to 255, so that the product fits 16 bits. A sum that is full takes no more.
    #[inline]
    pub fn add(&mut self, word: u32, weight: u8) {
        if self.total < 1 << 23 {
            self.sums
                .iter_mut()
                .zip(row(word))
                .for_each(|(sum, &component)| *sum += i32::from(i16::from(component as i8) * i16::from(weight)));
            self.total += i32::from(weight);
        }
    }

    pub fn mean(&self) -> Vector {
        let shift = self.total.max(8).ilog2() - 3;
        Vector::new(std::array::from_fn(|at| (self.sums[at] >> shift) as i16))
    }
}

/// The meaning of a word or a phrase. Sums are in integers, so every processor gives the same cosine.
#[derive(Clone, Copy)]
pub struct Vector {
    components: [i16; DIMENSIONS],
    length: f32,
}

impl Vector {
    /// The vector of a word.
    pub(super) fn of(word: u32) -> Self {
        let row = row(word);
        Self::new(std::array::from_fn(|at| i16::from(row[at] as i8) * 8))
    }

    fn new(components: [i16; DIMENSIONS]) -> Self {
        let mut vector = Self { components, length: 0.0 };
        vector.length = (vector.dot(&vector) as f32).sqrt();
        vector
    }

    #[inline(always)]
    fn dot(&self, other: &Self) -> i32 {
        self.components.iter().zip(&other.components).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
    }

    /// The direction that some vectors have between them, each counting by its weight and not by its length.
    pub fn blend(vectors: impl IntoIterator<Item = (Self, f32)>) -> Self {
        let (mut sums, mut total) = ([0.0; DIMENSIONS], f32::MIN_POSITIVE);
        for (vector, weight) in vectors.into_iter().filter(|(vector, _)| vector.is_known()) {
            sums.iter_mut()
                .zip(vector.components)
                .for_each(|(sum, part)| *sum += weight * f32::from(part) / vector.length);
            total += weight;
        }
        Self::new(sums.map(|sum| (sum / total * 4096.0) as i16))
    }

    /// Whether any of its words or characters is known.
    pub fn is_known(&self) -> bool {
        self.length > 0.0
    }

    /// Its cosine with each of `others`.
    pub fn cosines<'a>(&self, others: impl Iterator<Item = &'a Self>, cosines: &mut [f32]) {
        accelerated(
            #[inline(always)]
            || {
                for (other, cosine) in others.zip(cosines) {
                    *cosine = self.cosine(other);
                }
            },
        );
    }

    /// From -1 to 1; 0 if either side is unknown.
    #[inline(always)]
    pub fn cosine(&self, other: &Self) -> f32 {
        self.dot(other) as f32 / (self.length * other.length).max(1.0)
    }
}
