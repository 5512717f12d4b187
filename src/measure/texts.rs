//! The published measures of two texts. Each is a few lines over the words that the default score parses.

use std::collections::BTreeMap;

use super::WordMethod;
use super::senses::{Senses, by_depth, by_distance};
use crate::error::Result;
use crate::keywords::{Method, Ranker, Rarities, Terms};
use crate::lexicon::Language;
use crate::lexicon::imported::{Lexicon, Sense};
use crate::score::{Role, Token, parse};
use crate::text::word_hash;

/// Each word is tried against each, so a long text is known by this many of its heaviest.
const MAX_WORDS: usize = 300;
/// The logarithm of the number of words that jieba's dictionary was counted in.
const LOG_OF_ALL_WORDS: f32 = 17.9;
/// `tfidf-semantic` keeps the terms that weigh this share of the heaviest.
const MIN_TERM_WEIGHT: f32 = 0.2;
/// A word takes the position of another that is this like it (Li et al., 2006).
const MIN_LIKENESS_FOR_POSITION: f32 = 0.4;

/// A measure of two texts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TextMethod {
    /// leitong's own score
    #[default]
    Default,
    /// The mean of each word's best match, by Liu and Li's measure on HowNet
    Liu2002,
    /// The same with sememe depths and word frequencies (reconstructed)
    Liao2013,
    /// The same within syntactic roles, with structure and word order (reconstructed)
    Liao2016,
    /// The cosine of TF-IDF vectors
    Tfidf,
    /// The best HowNet matches of the heavy TF-IDF terms (reconstructed)
    TfidfSemantic,
    /// Each keyword against each, by a --model
    KeywordPairs,
}

impl TextMethod {
    /// Whether it needs to know how rare words are.
    pub fn weighs_keywords(self) -> bool {
        matches!(self, Self::Tfidf | Self::TfidfSemantic | Self::KeywordPairs)
    }

    /// Refuses a lexicon that it cannot work with.
    pub fn check(self, lexicon: &Lexicon) -> Result<()> {
        match self {
            Self::Default | Self::Tfidf | Self::KeywordPairs => Ok(()),
            _ => WordMethod::Liu2002.check(lexicon),
        }
    }
}

/// The mean of some values, each after its weight; 0 if there are none.
pub(super) fn weighted_mean(values: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (sum, total) = values.fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value, total + weight));
    if total > 0.0 { sum / total } else { 0.0 }
}

/// The weighted mean of each item's best match on the other side, averaged over both sides.
/// `best` is given a side and one of its items.
pub fn best_matches(weights: [&[f32]; 2], best: impl Fn(usize, usize) -> f32) -> f32 {
    (0..2)
        .map(|side| weighted_mean(weights[side].iter().enumerate().map(|(at, &weight)| (weight, best(side, at)))))
        .sum::<f32>()
        / 2.0
}

/// A different word of a text.
#[derive(Clone)]
struct Entry<'a> {
    hash: u64,
    weight: f32,
    /// Its first place among the text's words, from 1.
    position: usize,
    /// Its senses in each HowNet.
    senses: [Vec<&'a Sense>; 2],
}

/// The structure type of Liao et al. that a role falls under. Their verb phrase has its adverbs and its time in it.
fn structure_type(token: &Token, has_verb: bool) -> u8 {
    match token.role {
        Role::None | Role::Time if has_verb => Role::Predicate as u8,
        Role::Time => Role::None as u8,
        role => role as u8,
    }
}

/// Measures one pair after another.
pub struct TextMeasure<'a> {
    language: &'a Language,
    rarities: Option<&'a Rarities>,
    method: TextMethod,
    /// The weights a and b of `liao2016`.
    shares: [f32; 2],
    terms: Terms,
    ranker: Ranker,
}

impl<'a> TextMeasure<'a> {
    /// A measure by `method`, which has been checked against the lexicon, and has `rarities` if it weighs keywords.
    pub fn new(language: &'a Language, rarities: Option<&'a Rarities>, method: TextMethod, shares: [f32; 2]) -> Self {
        Self { language, rarities, method, shares, terms: Terms::default(), ranker: Ranker::default() }
    }

    /// The best keywords of a folded text by TF-IDF, with their weights.
    pub fn keywords<'t>(&mut self, folded: &'t str, top: usize) -> Vec<(&'t str, f32)> {
        self.terms.count(self.language, folded, std::slice::from_ref(&(0..folded.len())), false);
        let keywords = self
            .rarities
            .map_or(&[][..], |rarities| self.ranker.rank(folded, &self.terms, rarities, Method::Tfidf, top));
        keywords.iter().map(|keyword| (&folded[keyword.span.clone()], keyword.weight)).collect()
    }

    fn entries<'t>(&self, words: impl Iterator<Item = (&'t str, f32)>) -> Vec<Entry<'a>> {
        let mut found = BTreeMap::<u64, (f32, usize)>::new();
        for ((word, weight), position) in words.zip(1..) {
            found.entry(word_hash(word)).or_insert((0.0, position)).0 += weight;
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let hownets = &self.language.lexicon.hownets;
        let senses = |hash| [0, 1].map(|at| hownets.get(at).map_or(Vec::new(), |(_, all)| all.senses(hash).collect()));
        found
            .into_iter()
            .take(MAX_WORDS)
            .map(|(hash, (weight, position))| Entry { hash, weight, position, senses: senses(hash) })
            .collect()
    }

    fn words_of<'t>(&self, tokens: impl Iterator<Item = &'t Token<'t>>) -> Vec<Entry<'a>> {
        let is_flat = self.method == TextMethod::Liu2002;
        self.entries(
            tokens.map(|token| (token.text, if is_flat { 1.0 } else { token.word.rarity() / LOG_OF_ALL_WORDS })),
        )
    }

    /// The word among `others` that is most like one, and how much.
    fn closest<'e>(&self, word: &Entry, others: &'e [Entry]) -> (f32, Option<&'e Entry<'e>>) {
        if let Some(same) = others.iter().find(|other| other.hash == word.hash) {
            return (1.0, Some(same));
        }
        let of_nodes = if self.method == TextMethod::Liu2002 { by_distance } else { by_depth };
        let mut best = (0.0, None);
        for other in others {
            let Some(at) = (0..2).find(|&at| !word.senses[at].is_empty() && !other.senses[at].is_empty()) else {
                continue;
            };
            let senses = Senses { hownet: &self.language.lexicon.hownets[at].1, of_nodes };
            for (a, b) in word.senses[at].iter().flat_map(|a| other.senses[at].iter().map(move |b| (a, b))) {
                let similarity = senses.of_senses(a, b, best.0);
                if similarity > best.0 {
                    best = (similarity, Some(other));
                }
            }
        }
        best
    }

    fn of_words(&self, words: [&[Entry]; 2]) -> f32 {
        let [ours, theirs] = words.map(|words| words.iter().map(|word| word.weight).collect::<Vec<_>>());
        best_matches([&ours, &theirs], |side, at| self.closest(&words[side][at], words[1 - side]).0)
    }

    /// One less the distance between the places that all words have in each text.
    fn of_positions(&self, words @ [ours, theirs]: [&[Entry]; 2]) -> f32 {
        let joint = ours.iter().chain(theirs.iter().filter(|word| ours.iter().all(|other| other.hash != word.hash)));
        let (apart, together) = joint.fold((0.0, 0.0), |(apart, together): (f32, f32), word| {
            let [a, b] = words.map(|words| match self.closest(word, words) {
                (MIN_LIKENESS_FOR_POSITION.., Some(found)) => found.position as f32,
                _ => 0.0,
            });
            (apart + (a - b).powi(2), together + (a + b).powi(2))
        });
        if together > 0.0 { 1.0 - (apart / together).sqrt() } else { 0.0 }
    }

    /// The score, and its semantic, structural and positional parts.
    fn of_syntax(&self, tokens: [&[Token]; 2]) -> [f32; 4] {
        let [ours, theirs] = tokens.map(|tokens| {
            let mut by_type = BTreeMap::<u8, Vec<&Token>>::new();
            for clause in tokens.chunk_by(|a, b| a.clause == b.clause) {
                let has_verb = clause.iter().any(|token| token.role == Role::Predicate);
                clause.iter().for_each(|token| by_type.entry(structure_type(token, has_verb)).or_default().push(token));
            }
            by_type
        });
        let shared = ours.iter().filter_map(|(kind, words)| Some([words, theirs.get(kind)?]));
        let structure =
            shared.clone().count() as f32 / (ours.len() + theirs.len() - shared.clone().count()).max(1) as f32;
        let semantic = weighted_mean(shared.map(|words| {
            let [a, b] = words.map(|words| self.words_of(words.iter().copied()));
            (1.0, self.of_words([&a, &b]))
        }));
        let ([ours, theirs], [a, b]) = (tokens.map(|tokens| self.words_of(tokens.iter())), self.shares);
        let order = self.of_positions([&ours, &theirs]);
        [a * semantic + (1.0 - a) * (b * structure + (1.0 - b) * order), semantic, structure, order]
    }

    /// The score of two folded texts, and its three parts if the method has them.
    pub fn measure(&mut self, texts: [&str; 2]) -> (f32, Option<[f32; 3]>) {
        let score = match self.method {
            TextMethod::Tfidf => {
                let [a, b] = texts.map(|text| BTreeMap::from_iter(self.keywords(text, usize::MAX)));
                let [dot, x, y] = [(&a, &b), (&a, &a), (&b, &b)]
                    .map(|(x, y)| x.iter().filter_map(|(word, weight)| Some(weight * y.get(word)?)).sum::<f32>());
                dot / (x * y).sqrt().max(f32::MIN_POSITIVE)
            }
            TextMethod::TfidfSemantic => {
                let terms = texts.map(|text| self.keywords(text, MAX_WORDS));
                let [a, b] =
                    terms.map(|terms| self.entries(terms.into_iter().filter(|(_, weight)| *weight >= MIN_TERM_WEIGHT)));
                self.of_words([&a, &b])
            }
            TextMethod::Liao2016 => {
                let [a, b] = texts.map(|text| parse(self.language, text));
                let [score, parts @ ..] = self.of_syntax([&a, &b]);
                return (score.clamp(0.0, 1.0), Some(parts));
            }
            _ => {
                let [a, b] = texts.map(|text| self.words_of(parse(self.language, text).iter()));
                self.of_words([&a, &b])
            }
        };
        // An empty sum is -0, which `clamp` would let through.
        (score.abs().min(1.0), None)
    }
}
