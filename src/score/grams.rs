//! A cheap measure of shared wording: which characters and character pairs two stretches have in common.

/// A set of characters and pairs, as a bit for each hash. It is sized so that few bits are set by chance.
#[derive(Default)]
pub(super) struct Grams {
    bits: Vec<u64>,
    shift: u32,
}

/// The shares of a stretch's characters and of its pairs that a set has.
#[derive(Clone, Copy, Default)]
pub(super) struct Shares {
    pub singles: f32,
    pub pairs: f32,
}

impl Shares {
    pub fn mean(self) -> f32 {
        (self.singles + self.pairs) / 2.0
    }
}

impl Grams {
    pub fn fill(&mut self, codes: &[u32]) {
        let bits = (codes.len() * 48).clamp(1 << 11, 1 << 28).ilog2() + 1;
        self.shift = 32 - bits;
        self.bits.clear();
        self.bits.resize(1 << (bits - 6), 0);
        let mut previous = 0;
        for &code in codes {
            for bit in [self.bit(0, code), self.bit(previous, code)] {
                self.bits[bit / 64] |= 1 << (bit % 64);
            }
            previous = code;
        }
    }

    #[inline]
    fn bit(&self, previous: u32, code: u32) -> usize {
        ((previous << 16 ^ code).wrapping_mul(0x9e37_79b1) >> self.shift) as usize
    }

    #[inline]
    fn has(&self, previous: u32, code: u32) -> u32 {
        let bit = self.bit(previous, code);
        (self.bits[bit / 64] >> (bit % 64)) as u32 & 1
    }

    pub fn shares(&self, codes: &[u32]) -> Shares {
        let Some((&first, rest)) = codes.split_first() else { return Shares::default() };
        let (mut singles, mut pairs, mut previous) = (self.has(0, first), 0, first);
        for &code in rest {
            singles += self.has(0, code);
            pairs += self.has(previous, code);
            previous = code;
        }
        let singles = singles as f32 / codes.len() as f32;
        Shares { singles, pairs: if rest.is_empty() { singles } else { pairs as f32 / rest.len() as f32 } }
    }
}
