//! Corrects cosines for hubs, the vectors that lie near a great many others. Rare words drift into such crowds, where
//! a high cosine says little.

use crate::lexicon::{Vector, Vocabulary};

/// A word's crowd is its nearest few among one in so many of the common words.
const SAMPLING: u64 = 4;
const NEIGHBOURS: usize = 12;
/// Their mean cosine with a typical word, and how much a closer crowd takes off.
const TYPICAL: f32 = 0.6;
const STRENGTH: f32 = 0.5;

/// A fixed sample of the built-in vectors.
pub(super) struct Crowding(Vec<Vector>);

impl Crowding {
    pub fn new() -> Self {
        let all = Vocabulary::get();
        let sampled = all.words().filter(|(hash, word)| hash % SAMPLING == 0 && word.is_common());
        Self(sampled.map(|(_, word)| all.vector("", &word)).collect())
    }

    fn of(&self, vector: &Vector) -> f32 {
        let (mut cosines, mut nearest) = (vec![0.0; self.0.len()], [0.0f32; NEIGHBOURS + 1]);
        vector.cosines(self.0.iter(), &mut cosines);
        for cosine in cosines {
            if cosine > nearest[0] {
                nearest[0] = cosine;
                nearest.sort_by(f32::total_cmp);
            }
        }
        // The very nearest may be the word itself.
        nearest[..NEIGHBOURS].iter().sum::<f32>() / NEIGHBOURS as f32
    }

    /// What to add to the cosine of two words with these vectors.
    pub fn correction(&self, vectors: [Vector; 2]) -> f32 {
        let crowds = vectors.map(|vector| if vector.is_known() { self.of(&vector) } else { TYPICAL });
        STRENGTH * (TYPICAL - (crowds[0] + crowds[1]) / 2.0)
    }
}
