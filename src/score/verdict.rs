//! What the score says about a pair.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::SURE;

/// How two texts are related.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The same once width, script, case and spacing are folded.
    Exact,
    /// The same wording, with typos, boilerplate or moved paragraphs.
    NearCopy,
    /// The same content in other words.
    Paraphrase,
    /// Much the same wording, but a figure, name, negation, role or key term differs.
    Variant,
    /// One holds the other, and more.
    Contains,
    /// They share passages.
    Overlap,
    /// Probably the same content, but not surely enough to drop one.
    Similar,
    /// None of these.
    Different,
}

impl Relation {
    /// Its name in the output tables.
    pub fn name(self) -> &'static str {
        ["exact", "near_copy", "paraphrase", "variant", "contains", "overlap", "similar", "different"][self as usize]
    }

    /// Whether one of the two texts can go without any loss.
    pub fn is_duplicate(self) -> bool {
        self <= Self::Paraphrase
    }
}

/// The kind of fact that two texts disagree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A number, a date or a unit.
    Figure,
    /// One text denies what the other states.
    Negation,
    /// A person, a place or another name.
    Name,
    /// A word and its opposite.
    Opposite,
    /// The same things in each other's roles.
    Role,
    /// Any other word that says something.
    Term,
}

impl Kind {
    /// Its name in the output tables.
    pub fn name(self) -> &'static str {
        ["figure", "negation", "name", "opposite", "role", "term"][self as usize]
    }
}

/// A conflicting fact, in the users' own characters. One side is empty where a text lacks it.
#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Difference {
    /// What kind of fact it is.
    pub kind: Kind,
    /// What the first text says.
    pub a: String,
    /// What the second text says.
    pub b: String,
    /// Where each says it, in code points of the original texts.
    #[serde(skip)]
    pub places: [Range<u32>; 2],
}

/// A passage that two texts share: half-open, in code points of the original texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs)]
pub struct Passage {
    pub start_a: u32,
    pub end_a: u32,
    pub start_b: u32,
    pub end_b: u32,
}

/// The judgement of a pair. The fields are the columns of the `pairs` table.
#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Verdict {
    /// How the texts are related.
    pub relation: Relation,
    /// From 0 to 1. Pairs that are surely duplicates start at [`SURE`].
    pub score: f32,
    /// The similarity of the words, within their roles.
    pub semantic: f32,
    /// The share of structure types that both have.
    pub structure: f32,
    /// How far the shared words keep their order.
    pub word_order: f32,
    /// The share of the first text that is found in the second.
    pub coverage_a: f32,
    /// The share of the second text that is found in the first.
    pub coverage_b: f32,
    /// The first few conflicting facts.
    pub differences: Vec<Difference>,
    /// The shared passages, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<Passage>,
    /// In `contains`, whether it is the second text that holds the first.
    #[serde(skip)]
    pub second_holds_first: bool,
    /// A model's similarity of the sentences that differ, if one was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[borsh(skip)]
    pub model_similarity: Option<f32>,
    /// What was measured of the last sentences that differ, which for short texts is the pair.
    #[serde(skip)]
    #[borsh(skip)]
    pub signals: Option<Box<super::Signals>>,
}

impl Verdict {
    /// A verdict whose score and parts are all `level`.
    pub fn flat(relation: Relation, level: f32) -> Self {
        Self {
            relation,
            score: level,
            semantic: level,
            structure: level,
            word_order: level,
            coverage_a: level,
            coverage_b: level,
            differences: Vec::new(),
            passages: Vec::new(),
            second_holds_first: false,
            model_similarity: None,
            signals: None,
        }
    }

    /// The verdict with its texts exchanged.
    pub fn reversed(mut self) -> Self {
        std::mem::swap(&mut self.coverage_a, &mut self.coverage_b);
        for difference in &mut self.differences {
            std::mem::swap(&mut difference.a, &mut difference.b);
            difference.places.reverse();
        }
        for passage in &mut self.passages {
            let Passage { start_a, end_a, start_b, end_b } = *passage;
            *passage = Passage { start_a: start_b, end_a: end_b, start_b: start_a, end_b: end_a };
        }
        self.passages.sort_by_key(|passage| passage.start_a);
        self.second_holds_first = self.relation == Relation::Contains && !self.second_holds_first;
        self
    }

    /// Sets the score from how alike the texts are, from 0 to 1. Duplicates lie above [`SURE`], and all others below.
    pub fn set_similarity(&mut self, similarity: f32) {
        self.score = if self.relation.is_duplicate() {
            SURE + (0.999 - SURE) * similarity * similarity
        } else {
            (SURE - 0.001) * similarity
        };
    }

    /// The similarity that the score stands for.
    pub fn similarity(&self) -> f32 {
        if self.score >= SURE { ((self.score - SURE) / (0.999 - SURE)).sqrt() } else { self.score / (SURE - 0.001) }
    }

    /// Moves the line for merging to `threshold`. A conflicting fact stays on its side of any line.
    pub fn draw_line(&mut self, threshold: f32) {
        self.relation = match self.relation {
            Relation::NearCopy | Relation::Paraphrase if self.score < threshold => Relation::Similar,
            Relation::Similar if self.score >= threshold && self.differences.is_empty() => Relation::Paraphrase,
            relation => relation,
        };
    }
}
