//! One look-up for everything built in about a word: its vector, rarity, classes, synonyms and opposites.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Classes, Vector, labelled_lines, lines, vectors};
use crate::text::word_hash;

/// The rarity of a word that the vocabulary lacks: a little above that of the rarest it has.
const UNKNOWN_RARITY: f32 = 15.0;

/// What is known about one word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Word {
    /// The hash that the word shares with its listed synonyms.
    pub meaning: u64,
    /// Its closed classes.
    pub classes: Classes,
    /// One bit for each line of `contrasts.txt` that it or a synonym stands on.
    pub kinds: u64,
    /// Its number among the vectors.
    vector: Option<u32>,
    is_listed: bool,
}

impl Word {
    /// Minus the logarithm of the word's probability in general text.
    pub fn rarity(&self) -> f32 {
        self.vector.map_or(UNKNOWN_RARITY, |number| vectors::rarity(number as usize))
    }

    /// Whether a list names it.
    pub fn is_listed(&self) -> bool {
        self.is_listed
    }

    /// The word as a team's list has it.
    pub(super) fn listed_as(self, meaning: u64) -> Self {
        Self { meaning, is_listed: true, ..self }
    }

    /// Whether it is among the 70,000 commonest words.
    pub fn is_common(&self) -> bool {
        self.vector.is_some()
    }
}

/// The built-in vocabulary.
pub struct Vocabulary {
    /// Numbers below `vectors::COUNT` are vectors; the rest count on through `listed`.
    numbers: FxHashMap<u64, u32>,
    listed: Vec<Word>,
    opposites: FxHashSet<(u64, u64)>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::load);

impl Vocabulary {
    /// The vocabulary, which is built at first use.
    pub fn get() -> &'static Self {
        &VOCABULARY
    }

    fn load() -> Self {
        let mut numbers = FxHashMap::with_capacity_and_hasher(vectors::COUNT + 2000, Default::default());
        numbers.extend(vectors::spellings().map(word_hash).zip(0..));
        let mut all = Self { numbers, listed: Vec::new(), opposites: FxHashSet::default() };
        for line in lines(include_str!("../../data/lists/synonyms.txt")) {
            let meaning = word_hash(line.split(' ').next().unwrap_or(line));
            line.split(' ').for_each(|word| all.entry(word).meaning = meaning);
        }
        let unlabelled = |label, list| lines(list).map(move |line| (label, line.split_whitespace()));
        let classed = labelled_lines(include_str!("../../data/lists/grammar.txt"))
            .chain(unlabelled("stop", include_str!("../../data/lists/stop_words.txt")))
            .chain(unlabelled("place", include_str!("../../data/lists/places.txt")));
        for (label, words) in classed {
            let class = Classes::named(label).unwrap_or_else(|| unreachable!("grammar.txt has no class {label}"));
            for word in words {
                let entry = all.entry(word);
                entry.classes = entry.classes | class;
            }
        }
        let mut kinds = FxHashMap::<u64, u64>::default();
        for (line, bit) in lines(include_str!("../../data/lists/contrasts.txt")).zip(0..) {
            line.split(' ').for_each(|word| *kinds.entry(all.entry(word).meaning).or_default() |= 1 << bit);
        }
        for word in &mut all.listed {
            word.kinds = kinds.get(&word.meaning).copied().unwrap_or(0);
        }
        let pairs = lines(include_str!("../../data/lists/opposites.txt")).flat_map(str::split_whitespace);
        for (a, b) in pairs.filter_map(|pair| pair.split_once('/')) {
            let (a, b) = (all.entry(a).meaning, all.entry(b).meaning);
            all.opposites.extend([(a, b), (b, a)]);
        }
        all
    }

    fn entry(&mut self, spelling: &str) -> &mut Word {
        let hash = word_hash(spelling);
        let word = self.word(hash);
        let number = self.numbers.entry(hash).or_insert(0);
        if (*number as usize) < vectors::COUNT {
            *number = (vectors::COUNT + self.listed.len()) as u32;
            self.listed.push(Word { is_listed: true, ..word });
        }
        &mut self.listed[*number as usize - vectors::COUNT]
    }

    /// What is known about the word with this hash.
    #[inline]
    pub fn word(&self, hash: u64) -> Word {
        self.numbered(hash, self.numbers.get(&hash).copied())
    }

    fn numbered(&self, hash: u64, number: Option<u32>) -> Word {
        match number.and_then(|number| (number as usize).checked_sub(vectors::COUNT)) {
            Some(position) => self.listed[position],
            None => Word { meaning: hash, vector: number, ..Word::default() },
        }
    }

    /// Every known word, with its hash.
    pub fn words(&self) -> impl Iterator<Item = (u64, Word)> {
        self.numbers.iter().map(|(&hash, &number)| (hash, self.numbered(hash, Some(number))))
    }

    /// Whether the lists make `a` and `b` opposites.
    pub fn are_opposites(&self, a: &Word, b: &Word) -> bool {
        a.is_listed && b.is_listed && self.opposites.contains(&(a.meaning, b.meaning))
    }

    /// A number that near-synonyms share, so that a rewrite gets the keys of its source.
    pub fn class(&self, word: &Word) -> u64 {
        // Vectors put all cities in one class, and they are what tells documents apart.
        if word.classes.has(Classes::PLACE) || word.kinds != 0 {
            return word.meaning;
        }
        let number = self.word(word.meaning).vector;
        number.map_or(word.meaning, |number| crate::text::mix(vectors::class_head(number as usize) as u64, 1))
    }

    /// The vector of one word.
    pub fn vector(&self, spelling: &str, word: &Word) -> Vector {
        word.vector.map_or_else(|| self.gist(std::iter::once((spelling, word, 1.0))), Vector::of)
    }

    /// The vector of some words with their weights. An unknown word counts as the known words and characters in it.
    pub fn gist<'a>(&self, words: impl Iterator<Item = (&'a str, &'a Word, f32)>) -> Vector {
        let mut sum = vectors::Sum::new();
        for (spelling, word, weight) in words {
            let mut rest = if word.vector.is_some() || spelling.is_ascii() { "" } else { spelling };
            word.vector.into_iter().for_each(|number| sum.add(number, (weight * 150.0) as u8));
            while !rest.is_empty() {
                let ends = rest.char_indices().take(4).map(|(at, c)| at + c.len_utf8());
                let known = ends.filter_map(|end| Some((self.word(word_hash(&rest[..end])).vector?, end))).last();
                known.into_iter().for_each(|(number, len)| {
                    sum.add(number, (weight * 150.0 * len as f32 / spelling.len() as f32) as u8)
                });
                rest = &rest[known.map_or(rest.ceil_char_boundary(1), |(_, end)| end)..];
            }
        }
        sum.mean()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cosine(a: &str, b: &str) -> f32 {
        let all = Vocabulary::get();
        let [a, b] = [a, b].map(|text| all.vector(text, &all.word(word_hash(text))));
        a.cosine(&b)
    }

    #[test]
    fn vectors_know_synonyms_and_make_up_unknown_words() {
        assert!(cosine("勇敢", "英勇") > 0.7 && cosine("勇敢", "银行") < 0.3);
        assert!(cosine("蔬菜大卖场", "蔬菜") > 0.5);
    }

    #[test]
    fn synonyms_share_their_opposites() {
        let all = Vocabulary::get();
        assert!(all.are_opposites(&all.word(word_hash("攀升")), &all.word(word_hash("下滑"))));
    }

    #[test]
    fn no_word_has_two_meanings_in_the_lists() {
        let mut seen = FxHashSet::default();
        let words = lines(include_str!("../../data/lists/synonyms.txt")).flat_map(str::split_whitespace);
        assert_eq!(words.filter(|word| !seen.insert(*word)).collect::<Vec<_>>(), [""; 0]);
    }
}
