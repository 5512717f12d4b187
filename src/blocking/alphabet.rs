//! The set of characters that a document uses. Rewording, translating anew and moving paragraphs all spare most of
//! it, while two articles on one topic share far less. So it tells which candidates are worth reading.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::text::scan::{accelerated, each_ideograph};

const BITS: usize = 1024;
/// With fewer Chinese characters than this, their set says nothing.
const MIN_CHARACTERS: u32 = 30;

/// For each number of set bits, how many different characters it takes to set them, in sixteenths.
const CHARACTERS: [u32; BITS + 1] = {
    let (mut table, mut bits, mut sum) = ([0; BITS + 1], 0, 0);
    while bits < BITS {
        sum += (BITS << 16) / (BITS - bits);
        bits += 1;
        table[bits] = (sum >> 12) as u32;
    }
    table
};

/// A bit for each Chinese character's hash.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Alphabet([u64; BITS / 64]);

fn characters(words: impl Iterator<Item = u64>) -> u32 {
    CHARACTERS[words.map(u64::count_ones).sum::<u32>() as usize]
}

impl Alphabet {
    /// The alphabet of a folded text, if it has enough Chinese in it.
    pub fn of(folded: &str) -> Option<Box<Self>> {
        // Bytes, since setting a bit must wait for the last write to its word.
        let mut seen = [0u8; BITS];
        accelerated(
            #[inline(always)]
            || each_ideograph(folded, |number| seen[(number.wrapping_mul(0x9e37_79b1) >> 22) as usize] = 1),
        );
        let mut words = [0; BITS / 64];
        for (word, flags) in words.iter_mut().zip(seen.as_chunks::<64>().0) {
            *word = flags.as_chunks().0.iter().fold(0, |word, eight| word << 1 | u64::from_le_bytes(*eight));
        }
        (characters(words.into_iter()) >= 16 * MIN_CHARACTERS).then(|| Box::new(Self(words)))
    }

    /// The share of their characters that both have, in hundredths, and how many the smaller has.
    pub fn overlap(&self, other: &Self) -> (u32, u32) {
        let [ours, theirs] = [self, other].map(|alphabet| characters(alphabet.0.into_iter()));
        let either = characters(self.0.iter().zip(other.0).map(|(a, b)| a | b));
        ((ours + theirs).saturating_sub(either) * 100 / either, ours.min(theirs) / 16)
    }
}
