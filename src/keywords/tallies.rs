//! How often each two neighbouring characters occur in a text. That tells how often a word does, for a tenth of what
//! segmenting the text would cost.

use crate::text::scan::{accelerated, each_ideograph};

const SLOT_BITS: u32 = 14;
/// With more text than this, pairs would share their slots too often.
const MAX_BYTES: usize = 24 << 10;

/// A count for each pair's hash.
pub(super) struct Tallies(Box<[u8; 1 << SLOT_BITS]>);

impl Default for Tallies {
    fn default() -> Self {
        Self(Box::new([0; 1 << SLOT_BITS]))
    }
}

#[inline(always)]
fn slot(first: u32, second: u32) -> usize {
    ((u64::from(first) << 24 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

impl Tallies {
    /// Counts the pairs of a folded text, in place of those before.
    pub fn count(&mut self, folded: &str) {
        let (counts, start) = (&mut *self.0, &folded[..folded.floor_char_boundary(MAX_BYTES)]);
        counts.fill(0);
        accelerated(
            #[inline(always)]
            move || {
                let mut previous = 0;
                each_ideograph(
                    start,
                    #[inline(always)]
                    |number| {
                        let count = &mut counts[slot(std::mem::replace(&mut previous, number), number)];
                        *count = count.saturating_add(1);
                    },
                )
            },
        );
    }

    /// How often the text has a word, at most; 0 unless that has two Chinese characters.
    #[inline]
    pub fn of(&self, word: &str) -> u32 {
        let number = |&[a, b, c]: &[u8; 3]| u32::from_le_bytes([a, b, c, 0]);
        let pairs = word.as_bytes().as_chunks().0.array_windows();
        pairs.map(|[a, b]| self.0[slot(number(a), number(b))]).min().unwrap_or(0).into()
    }
}
