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
/// A form's wording is in at least this many documents, and at least this share of them.
const MIN_FOR_FORM: u32 = 8;
const FORM_SHARE: f64 = 0.02;

/// The hash of a sentence without its digits, since a footer's counts and dates vary.
pub fn digitless_hash(sentence: &str) -> u64 {
    let parts = sentence.as_bytes().split(|b| b.is_ascii_digit() || *b == b' ').filter(|part| !part.is_empty());
    parts.fold(0, |hash, part| mix(hash, xxhash_rust::xxh3::xxh3_64(part)))
}

/// Sentences seen in sampled documents.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Sightings {
    documents: u64,
    /// A sentence's hash, and a mark that copies of its document mostly share.
    seen: Vec<(u64, u32)>,
}

impl Sightings {
    /// Notes the sentences at a document's ends, or all of them.
    pub fn add(&mut self, folded: &str, everywhere: bool) {
        let spans: Vec<Span> = sentences(folded).collect();
        self.documents += 1;
        if spans.len() < 2 {
            return;
        }
        let inner = EDGE_SENTENCES.min(spans.len())..spans.len().saturating_sub(EDGE_SENTENCES).max(EDGE_SENTENCES);
        // The hash of the middle sentences' least: copies of one article are one sighting, however many they are.
        let body = if everywhere { &spans[..] } else { &spans[spans.len() / 4..spans.len() - spans.len() / 4] };
        let hashes = body.iter().map(|span| word_hash(&folded[span.clone()]));
        let mark = if everywhere { hashes.fold(0, mix) } else { hashes.min().unwrap_or(0) } as u32;
        let wanted = spans.iter().enumerate().filter(|(position, _)| everywhere || !inner.contains(position));
        self.seen.extend(wanted.map(|(_, span)| (digitless_hash(&folded[span.clone()]), mark)));
    }
}

/// How widely sentences recur.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub struct Recurring {
    /// Sentence hashes in order, each with the number of unrelated documents that have it.
    counts: Vec<(u64, u32)>,
    /// The hashes of a form's sentences, in order.
    form: Vec<u64>,
}

impl Recurring {
    /// Counts sightings. With `infer_form`, sentences in a fair share of all documents are taken for a form's.
    pub fn count(samples: impl IntoIterator<Item = Sightings>, infer_form: bool) -> Self {
        let (mut documents, mut seen) = (0, Vec::new());
        for sample in samples {
            documents += sample.documents;
            seen.extend(sample.seen);
        }
        seen.sort_unstable();
        let mut recurring = Self::default();
        let min_for_form = MIN_FOR_FORM.max((documents as f64 * FORM_SHARE) as u32);
        for sightings in seen.chunk_by(|a, b| a.0 == b.0).filter(|all| all.len() >= MIN_WITH_CUE as usize) {
            let unrelated = sightings.chunk_by(|a, b| a.1 == b.1).count() as u32;
            // Edited copies of one article have many marks too, but far fewer than there are copies.
            if unrelated >= MIN_WITH_CUE && unrelated as usize * 2 > sightings.len() {
                recurring.counts.push((sightings[0].0, unrelated));
                if infer_form && unrelated >= min_for_form {
                    recurring.form.push(sightings[0].0);
                }
            }
        }
        recurring
    }

    /// Adds what another corpus showed.
    pub fn absorb(&mut self, other: &Self) {
        self.counts.extend(&other.counts);
        self.counts.sort_unstable_by_key(|&(hash, count)| (hash, !count));
        self.counts.dedup_by_key(|&mut (hash, _)| hash);
    }

    /// Takes the sentences of a folded blank form for the form's wording.
    pub fn set_form(&mut self, folded: &str) {
        self.form = sentences(folded).map(|span| digitless_hash(&folded[span])).collect();
        self.form.sort_unstable();
    }

    /// Whether a form is known.
    pub fn has_form(&self) -> bool {
        !self.form.is_empty()
    }

    /// Whether a folded sentence is a form's wording.
    pub fn is_form(&self, sentence: &str) -> bool {
        self.has_form() && self.form.binary_search(&digitless_hash(sentence)).is_ok()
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
