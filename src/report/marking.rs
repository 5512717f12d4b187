//! Cuts the two texts of a pair into runs that are shared, conflicting or neither.

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;

use super::rows::Pair;
use super::texts::Texts;
use crate::lexicon::Language;
use crate::score::{Recurring, Scorer};

/// A text shows about this many characters. Long runs give up their middles first.
const SHOWN_CHARACTERS: usize = 1500;
const MIN_RUN_CHARACTERS: usize = 60;
const MAX_RUNS: usize = 120;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    Plain,
    Shared,
    Conflict,
    /// Characters that are left out; the run's text is their number.
    Omitted,
}

/// A pair with its texts, where they could be read.
#[derive(Serialize)]
pub(super) struct Marked {
    #[serde(flatten)]
    pair: Pair,
    texts: [Option<Vec<(Mark, String)>>; 2],
}

fn runs(
    text: &str,
    shared: impl Iterator<Item = Range<u32>>,
    conflicts: impl Iterator<Item = Range<u32>>,
) -> Vec<(Mark, String)> {
    let mut characters: Vec<(Mark, char)> = text.chars().map(|c| (Mark::Plain, c)).collect();
    for (span, mark) in shared.map(|span| (span, Mark::Shared)).chain(conflicts.map(|span| (span, Mark::Conflict))) {
        characters
            .get_mut(span.start as usize..span.end as usize)
            .into_iter()
            .flatten()
            .for_each(|(old, _)| *old = mark);
    }
    let all: Vec<&[(Mark, char)]> = characters.chunk_by(|a, b| a.0 == b.0).collect();
    let allowance = if characters.len() <= SHOWN_CHARACTERS {
        usize::MAX / 2
    } else {
        (SHOWN_CHARACTERS / all.len()).max(MIN_RUN_CHARACTERS)
    };
    let spelled = |run: &[(Mark, char)]| (run[0].0, run.iter().map(|(_, c)| c).collect());
    let mut runs = Vec::new();
    for run in all.iter().take(MAX_RUNS) {
        match run.len().checked_sub(allowance).filter(|&extra| extra > MIN_RUN_CHARACTERS) {
            Some(extra) => runs.extend([
                spelled(&run[..allowance / 2]),
                (Mark::Omitted, extra.to_string()),
                spelled(&run[allowance / 2 + extra..]),
            ]),
            None => runs.push(spelled(run)),
        }
    }
    let rest: usize = all.iter().skip(MAX_RUNS).map(|run| run.len()).sum();
    runs.extend((rest > 0).then(|| (Mark::Omitted, rest.to_string())));
    runs
}

/// Marks pairs. The tables do not say where a difference stands, so each pair is compared again.
pub(super) fn describe(pairs: Vec<Pair>, found: &Texts) -> Vec<Marked> {
    let (language, recurring) = (Language::default(), Recurring::default());
    let marked = pairs.into_par_iter().map(|pair| {
        let (texts, mut scorer) =
            ([0, 1].map(|side| found.get(&pair.origins[side], &pair.ids[side])), Scorer::new(&language, &recurring));
        scorer.lists_passages = pair.passages.is_none();
        let verdict = texts[0].zip(texts[1]).map(|(a, b)| scorer.compare(a, b));
        let again = verdict
            .iter()
            .flat_map(|verdict| &verdict.passages)
            .map(|found| [found.start_a, found.end_a, found.start_b, found.end_b]);
        let passages = pair.passages.clone().unwrap_or_else(|| again.collect());
        let differences =
            || verdict.iter().flat_map(|verdict| &verdict.differences).filter(|_| !pair.differences.is_empty());
        let texts = [0, 1].map(|side| {
            let shared = passages.iter().map(|passage| passage[2 * side]..passage[2 * side + 1]);
            texts[side].map(|text| runs(text, shared, differences().map(|difference| difference.places[side].clone())))
        });
        Marked { pair, texts }
    });
    marked.collect()
}
