//! Keywords by TF-IDF, TextRank, position or word vectors. No I/O happens here.

mod clusters;
mod emphasis;
mod statistics;
mod tallies;
mod terms;
mod textrank;

pub use statistics::{Rarities, Sample, Statistics};
pub use terms::Terms;

use crate::text::Span;

/// The default weighs only this many of a text's best TF-IDF words by TextRank, at a fraction of the cost of all.
pub const SHORTLIST: usize = 24;

/// Clusters are made of so many of the best TF-IDF words each.
const CANDIDATES_PER_CLUSTER: usize = 5;

/// How words are weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// TF-IDF picks a shortlist, and TextRank reweighs it.
    #[default]
    Both,
    /// Frequency in the text times rarity in the corpus.
    Tfidf,
    /// Centrality among the words that stand near each other.
    Textrank,
    /// TF-IDF, counting the title, the first paragraph and each first sentence more.
    Position,
    /// The words nearest the centres of the clusters of the word vectors.
    Clusters,
    /// What a token-classification --model tags.
    Tagger,
    /// No keywords: `dedup` then finds copies by their wording alone.
    #[value(skip)]
    None,
}

/// A weighted word of a text.
#[derive(Clone, Debug)]
pub struct Keyword {
    /// Where it first stands in the folded text.
    pub span: Span,
    /// Its word hash.
    pub hash: u64,
    /// Its weight; the best word of a text has 1.
    pub weight: f32,
    /// Its position among the text's terms.
    term: u32,
}

/// Weighs the terms of one text after another, reusing its buffers.
#[derive(Default)]
pub struct Ranker {
    keywords: Vec<Keyword>,
    order: Vec<u64>,
    graph: textrank::Graph,
}

impl Ranker {
    /// The `top` best keywords, best first. Ties go to the word that comes first.
    pub fn rank(&mut self, folded: &str, terms: &Terms, rarities: &Rarities, method: Method, top: usize) -> &[Keyword] {
        // A weight above a position: one integer comparison orders both.
        self.order.clear();
        let extra = if method == Method::Position { emphasis::extra_counts(folded, terms) } else { Vec::new() };
        for (term, position) in terms.distinct().iter().zip(0u32..) {
            let count = term.count as f32 + extra.get(position as usize).unwrap_or(&0.0);
            let weight = count * rarities.of(term.hash, term.span.len());
            self.order.push(u64::from(!weight.to_bits()) << 32 | u64::from(position));
        }
        // Stop words go afterwards, since a branch on each look-up would keep the look-ups from overlapping.
        self.order.retain(|packed| f32::from_bits(!(packed >> 32) as u32) > 0.0);
        let limit = match method {
            Method::Both => top.max(SHORTLIST),
            Method::Tfidf | Method::Position | Method::Tagger => top,
            Method::Clusters => top.saturating_mul(CANDIDATES_PER_CLUSTER),
            Method::Textrank => usize::MAX,
            Method::None => 0,
        };
        if self.order.len() > limit {
            self.order.select_nth_unstable(limit);
            self.order.truncate(limit);
        }
        self.order.sort_unstable();
        self.keywords.clear();
        self.keywords.extend(self.order.iter().map(|&packed| {
            let term = &terms.distinct()[packed as u32 as usize];
            let span = term.span.start as usize..term.span.end as usize;
            Keyword { span, hash: term.hash, weight: f32::from_bits(!(packed >> 32) as u32), term: packed as u32 }
        }));
        if method == Method::Clusters {
            clusters::reduce(folded, &mut self.keywords, top);
        } else if matches!(method, Method::Both | Method::Textrank) {
            let centrality =
                self.graph.rank(terms, self.keywords.iter().map(|keyword| keyword.term), method == Method::Both);
            for (keyword, &centrality) in self.keywords.iter_mut().zip(centrality) {
                // Centrality averages 1. It only nudges the default, since it shifts more than TF-IDF under rewording.
                keyword.weight =
                    if method == Method::Both { keyword.weight * (3.0 + centrality.min(2.0)) } else { centrality };
            }
        }
        self.keywords.sort_unstable_by_key(|keyword| (!keyword.weight.to_bits(), keyword.term));
        self.keywords.truncate(top);
        let best = self.keywords.first().map_or(1.0, |keyword| keyword.weight);
        self.keywords.iter_mut().for_each(|keyword| keyword.weight /= best);
        &self.keywords
    }
}
