//! The sentences that recur in unrelated documents of a corpus: its own boilerplate and form wording.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::lexicon::{Cue, cue};
use crate::text::{Span, mix, sentences, word_hash};

/// Boilerplate is looked for in this many sentences at each end of a document.
const EDGE_SENTENCES: usize = 5;
/// A sentence that sounds like boilerplate must recur in this many unrelated documents; any other in many more.
const MIN_WITH_CUE: u32 = 4;
const MIN_WITHOUT_CUE: u32 = 20;
const MIN_BYTES_WITHOUT_CUE: usize = 30;
const MAX_BOILERPLATE_BYTES: usize = 270;
/// A form's wording is in this share of all documents. A handful of documents must mostly have it, and in a large
/// archive a few hundred are enough.
const FORM_SHARE: f64 = 0.05;
const FORM_DOCUMENTS: std::ops::RangeInclusive<u64> = 10..=200;
/// Shorter clauses are anyone's.
const MIN_FORM_CLAUSE_BYTES: usize = 12;

/// The clauses that a form's blanks may lie between.
fn form_clauses(sentence: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr3_iter(b',', b':', b'_', sentence.as_bytes()).chain([sentence.len()]);
    let clauses = ends.scan(0, |start, end| Some(&sentence[std::mem::replace(start, end + 1)..end]));
    clauses.filter(|clause| clause.len() >= MIN_FORM_CLAUSE_BYTES)
}

/// The hash of a sentence without its digits, since a footer's counts and dates vary.
fn digitless_hash(sentence: &str) -> u64 {
    let is_skipped = |byte: &u8| byte.is_ascii_digit() | (*byte == b' ');
    let add = |hash, part: &[u8]| if part.is_empty() { hash } else { mix(hash, xxhash_rust::xxh3::xxh3_64(part)) };
    // Most sentences have no digit, which a loop without branches shows many times faster than splitting does.
    if !sentence.as_bytes().iter().fold(false, |any, byte| any | is_skipped(byte)) {
        return add(0, sentence.as_bytes());
    }
    sentence.as_bytes().split(is_skipped).fold(0, add)
}

/// Sentences seen in sampled documents.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Sightings {
    documents: u64,
    /// A sentence's hash, and a mark that copies of its document mostly share.
    at_edges: Vec<(u64, u32)>,
    /// The same for clauses anywhere, from the documents that were searched for a form.
    clauses: Vec<(u64, u32)>,
}

impl Sightings {
    /// Notes the sentences at a document's ends.
    pub fn add_edges(&mut self, folded: &str, spans: &mut Vec<Span>) {
        spans.clear();
        spans.extend(sentences(folded));
        if spans.len() < 2 {
            return;
        }
        let inner = EDGE_SENTENCES..spans.len().saturating_sub(EDGE_SENTENCES);
        // The least hash of the middle sentences: copies of one article are one sighting, however many they are.
        let body = spans[spans.len() / 4..spans.len() - spans.len() / 4]
            .iter()
            .filter(|span| span.len() >= MIN_BYTES_WITHOUT_CUE);
        let mark = body.map(|span| word_hash(&folded[span.clone()])).min().unwrap_or(0) as u32;
        let edges = spans
            .iter()
            .enumerate()
            .filter(|(position, span)| !inner.contains(position) && span.len() <= MAX_BOILERPLATE_BYTES);
        self.at_edges.extend(edges.map(|(_, span)| (digitless_hash(&folded[span.clone()]), mark)));
    }

    /// Notes all clauses of a document, which may be a filled-in form.
    pub fn add_clauses(&mut self, folded: &str) {
        let mark = word_hash(folded) as u32;
        self.documents += 1;
        self.clauses.extend(
            sentences(folded).flat_map(|span| form_clauses(&folded[span])).map(|clause| (digitless_hash(clause), mark)),
        );
    }
}

/// Each hash that at least `least` unrelated documents have, and how many do.
fn widespread(mut seen: Vec<(u64, u32)>, least: u32) -> Vec<(u64, u32)> {
    seen.sort_unstable();
    let counts = seen.chunk_by(|a, b| a.0 == b.0).filter(|all| all.len() >= least as usize).filter_map(|sightings| {
        let unrelated = sightings.chunk_by(|a, b| a.1 == b.1).count();
        // Edited copies of one article have many marks too, but far fewer than there are copies.
        (unrelated >= least as usize && unrelated * 4 > sightings.len()).then_some((sightings[0].0, unrelated as u32))
    });
    counts.collect()
}

/// How widely sentences recur.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Recurring {
    /// Sentence hashes in order, each with the number of unrelated documents that have it.
    counts: Vec<(u64, u32)>,
    /// The hashes of a form's clauses, in order.
    form: Vec<u64>,
}

impl Recurring {
    /// Counts sightings. Clauses that a fair share of the documents have are taken for a form's.
    pub fn count(samples: impl IntoIterator<Item = Sightings>) -> Self {
        let mut all = Sightings::default();
        for sample in samples {
            all.documents += sample.documents;
            all.at_edges.extend(sample.at_edges);
            all.clauses.extend(sample.clauses);
        }
        let by_share =
            ((all.documents as f64 * FORM_SHARE) as u64).clamp(*FORM_DOCUMENTS.start(), *FORM_DOCUMENTS.end());
        let form = widespread(all.clauses, by_share.min(all.documents * 3 / 5).max(4) as u32);
        Self { counts: widespread(all.at_edges, MIN_WITH_CUE), form: form.into_iter().map(|(hash, _)| hash).collect() }
    }

    /// Adds what another corpus showed.
    pub fn absorb(&mut self, other: &Self) {
        self.counts.extend(&other.counts);
        self.counts.sort_unstable_by_key(|&(hash, count)| (hash, !count));
        self.counts.dedup_by_key(|&mut (hash, _)| hash);
        self.form.extend(&other.form);
        self.form.sort_unstable();
        self.form.dedup();
    }

    /// Takes the sentences of a folded blank form for the form's wording.
    pub fn set_form(&mut self, folded: &str) {
        self.form = sentences(folded).flat_map(|span| form_clauses(&folded[span])).map(digitless_hash).collect();
        self.form.sort_unstable();
    }

    /// Whether a form is known.
    pub fn has_form(&self) -> bool {
        !self.form.is_empty()
    }

    /// Whether a folded sentence is mostly a form's wording.
    pub fn is_form(&self, sentence: &str) -> bool {
        if !self.has_form() {
            return false;
        }
        let (mut known, mut unknown) = (0, 0);
        for clause in form_clauses(sentence) {
            *if self.form.binary_search(&digitless_hash(clause)).is_ok() { &mut known } else { &mut unknown } +=
                clause.len();
            if unknown * 5 > sentence.len() * 2 {
                return false;
            }
        }
        known * 5 >= sentence.len() * 3
    }

    /// Whether a folded sentence, whose [`cue`] is given, recurs widely enough to be left out without loss.
    pub fn is_boilerplate(&self, sentence: &str, cue: Cue) -> bool {
        let found = self.counts.binary_search_by_key(&digitless_hash(sentence), |&(hash, _)| hash);
        found.is_ok_and(|at| {
            let is_plain = sentence.len() >= MIN_BYTES_WITHOUT_CUE && !sentence.bytes().any(|b| b.is_ascii_digit());
            cue > Cue::None || is_plain && self.counts[at].1 >= MIN_WITHOUT_CUE
        })
    }

    /// Whether a folded sentence is boilerplate, by its sound or by its spread.
    pub fn dismisses(&self, sentence: &str) -> bool {
        let cue = cue(sentence);
        cue == Cue::Sure || self.is_boilerplate(sentence, cue)
    }
}
