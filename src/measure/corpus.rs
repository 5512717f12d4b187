//! The measures that are counted from a user's corpus: the words' contexts, and the documents that they share.

use rustc_hash::{FxHashMap, FxHashSet};

use super::WordScore;
use crate::lexicon::{Classes, Language};
use crate::text::{is_punctuation, sentences, word_hash};

/// A word's context is this many words on each side, within its sentence.
const WINDOW: usize = 5;

/// The normalised Google distance of two words that `x` and `y` of `all` documents have, and `both` together.
pub fn ngd([x, y, both, all]: [u64; 4]) -> f64 {
    let [x, y, together, all] = [x, y, both, all].map(|count| (count as f64).ln());
    if x.max(y) == together { 0.0 } else { (x.max(y) - together) / (all - x.min(y)) }
}

/// What was counted of some pairs of words.
#[derive(Default)]
pub struct Occurrences {
    /// For each word, the others that it is paired with.
    partners: FxHashMap<u64, FxHashSet<u64>>,
    documents: u64,
    /// The documents that have both of two words, or one word if the two are the same.
    shared: FxHashMap<[u64; 2], u64>,
    /// How often any word occurs, and how often near each of the paired ones.
    frequencies: FxHashMap<u64, u64>,
    contexts: FxHashMap<u64, FxHashMap<u64, u64>>,
    words: u64,
}

fn add<K: std::hash::Hash + Eq>(ours: &mut FxHashMap<K, u64>, theirs: impl IntoIterator<Item = (K, u64)>) {
    theirs.into_iter().for_each(|(key, count)| *ours.entry(key).or_default() += count);
}

impl Occurrences {
    /// Nothing counted yet of these pairs of word hashes.
    pub fn of(pairs: impl IntoIterator<Item = [u64; 2]>) -> Self {
        let mut all = Self::default();
        for [a, b] in pairs {
            all.partners.entry(a).or_default().extend([a, b]);
            all.partners.entry(b).or_default().insert(b);
        }
        all
    }

    /// The counts of these pairs in some folded texts, with their contexts if those are wanted.
    pub fn count(&self, language: &Language, texts: impl Iterator<Item = String>, wants_contexts: bool) -> Self {
        let (mut counts, mut words, mut present) = (Self::default(), Vec::new(), FxHashSet::default());
        for text in texts.filter(|text| !text.is_empty()) {
            present.clear();
            for sentence in sentences(&text).map(|span| &text[span]) {
                words.clear();
                language.segmenter.cut(sentence, false, |span| {
                    words.extend(
                        (!sentence[span.clone()].starts_with(is_punctuation)).then(|| word_hash(&sentence[span])),
                    );
                });
                present.extend(words.iter().filter(|word| self.partners.contains_key(word)));
                if wants_contexts {
                    words.retain(|word| {
                        self.partners.contains_key(word) || !language.word(*word).classes.has(Classes::FREE)
                    });
                    counts.add_contexts(&words, |word| present.contains(word));
                }
            }
            let pairs =
                present.iter().flat_map(|a| self.partners[a].intersection(&present).map(move |b| ([*a, *b], 1)));
            add(&mut counts.shared, pairs);
            counts.documents += 1;
        }
        counts
    }

    fn add_contexts(&mut self, words: &[u64], is_paired: impl Fn(&u64) -> bool) {
        self.words += words.len() as u64;
        add(&mut self.frequencies, words.iter().map(|&word| (word, 1)));
        for (at, word) in words.iter().enumerate().filter(|(_, word)| is_paired(word)) {
            let near = words[at.saturating_sub(WINDOW)..at].iter().chain(words[at + 1..].iter().take(WINDOW));
            add(self.contexts.entry(*word).or_default(), near.map(|&word| (word, 1)));
        }
    }

    /// Adds the counts from other texts.
    pub fn absorb(&mut self, other: Self) {
        (self.documents, self.words) = (self.documents + other.documents, self.words + other.words);
        add(&mut self.shared, other.shared);
        add(&mut self.frequencies, other.frequencies);
        other.contexts.into_iter().for_each(|(word, near)| add(self.contexts.entry(word).or_default(), near));
    }

    pub(super) fn by_documents(&self, [a, b]: [u64; 2]) -> Option<WordScore> {
        let both = self.shared.get(&[a, b]).copied().unwrap_or(0);
        Some(WordScore::of_counts([*self.shared.get(&[a, a])?, *self.shared.get(&[b, b])?, both, self.documents]))
    }

    /// Each neighbour is weighed by how much more often it stands there than chance would have it.
    pub(super) fn by_context(&self, [a, b]: [u64; 2]) -> Option<WordScore> {
        let vector = |word: u64| -> Option<std::collections::BTreeMap<u64, f64>> {
            let near = self.contexts.get(&word)?;
            let chance = near.values().sum::<u64>() as f64 / self.words as f64;
            Some(
                near.iter()
                    .map(|(other, &count)| {
                        (
                            *other,
                            (count as f64 / (chance * self.frequencies[other] as f64)).ln_1p() * (count as f64).ln_1p(),
                        )
                    })
                    .collect(),
            )
        };
        let (ours, theirs) = (vector(a)?, vector(b)?);
        let [dot, x, y] = [(&ours, &theirs), (&ours, &ours), (&theirs, &theirs)]
            .map(|(x, y)| x.iter().filter_map(|(word, weight)| Some(weight * y.get(word)?)).sum::<f64>());
        let reason = format!("the words near their {} and {} occurrences", self.frequencies[&a], self.frequencies[&b]);
        Some(WordScore::new((dot / (x * y).sqrt().max(f64::MIN_POSITIVE)) as f32, reason))
    }
}

impl WordScore {
    /// One less the distance of words with these counts, as [`ngd`] takes them.
    pub fn of_counts(counts @ [x, y, both, all]: [u64; 4]) -> Self {
        let (distance, reason) =
            (ngd(counts) as f32, format!("{x} and {y} of {all} documents have each, and {both} both"));
        Self { distance: Some(distance).filter(|distance| distance.is_finite()), ..Self::new(1.0 - distance, reason) }
    }
}
