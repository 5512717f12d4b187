//! Word vectors that lean on HowNet: a rare word gets much of its meaning from the common ones that are defined alike.

use rustc_hash::FxHashMap;

use crate::lexicon::imported::{HowNet, Sense};
use crate::lexicon::{Vector, Vocabulary, Word};

/// For one HowNet, the mean vector of the common words that have each sememe, and of those with each definition.
pub(super) struct Peers<'a> {
    hownet: &'a HowNet,
    by_sememe: FxHashMap<u32, Vector>,
    by_definition: FxHashMap<&'a str, Vec<Word>>,
}

impl<'a> Peers<'a> {
    pub fn new(hownet: &'a HowNet) -> Self {
        let (all, mut by_definition) = (Vocabulary::get(), FxHashMap::<&str, Vec<Word>>::default());
        let mut members = FxHashMap::<u32, Vec<(Word, f32)>>::default();
        for (hash, word) in all.words().filter(|(_, word)| word.is_common()) {
            for sense in hownet.senses(hash) {
                let share = 1.0 / (sense.items.len() * hownet.senses(hash).len()) as f32;
                sense.items.iter().for_each(|&(_, sememe)| members.entry(sememe).or_default().push((word, share)));
                by_definition.entry(&sense.definition).or_default().push(word);
            }
        }
        let mean = |words: Vec<(Word, f32)>| all.gist(words.iter().map(|(word, share)| ("", word, *share)));
        Self {
            hownet,
            by_sememe: members.into_iter().map(|(sememe, words)| (sememe, mean(words))).collect(),
            by_definition,
        }
    }

    fn of_sense(&self, sense: &Sense) -> Vector {
        let sememes = sense
            .items
            .iter()
            .filter_map(|&(_, sememe)| Some((*self.by_sememe.get(&sememe)?, self.hownet.rarity(sememe))));
        let words = self.by_definition.get(sense.definition.as_str()).map_or(&[][..], Vec::as_slice);
        let of_words = Vocabulary::get().gist(words.iter().map(|word| ("", word, 1.0)));
        Vector::blend([(Vector::blend(sememes), 1.0), (of_words, words.len() as f32)])
    }

    /// The best cosine of two words' own vectors, when each is blended with that of one of its senses.
    pub fn cosine(&self, hashes: [u64; 2], own: [Vector; 2]) -> f32 {
        let [ours, theirs] = [0, 1].map(|side| {
            let blends = self
                .hownet
                .senses(hashes[side])
                .map(|sense| Vector::blend([(own[side], 1.0), (self.of_sense(sense), 1.0)]));
            let blends: Vec<Vector> = blends.collect();
            if blends.is_empty() { vec![own[side]] } else { blends }
        });
        ours.iter().flat_map(|a| theirs.iter().map(|b| a.cosine(b))).fold(0.0, f32::max)
    }
}
