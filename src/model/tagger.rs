//! Finds keywords with a token-classification model, over a long text in overlapping windows.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::files::{About, json};
use super::{Network, softmax, unsuitable};
use crate::error::Result;
use crate::text::is_spaced_letter;

/// A book is tokenized in stretches of about this length, which end with a line or a sentence.
const STRETCH_BYTES: usize = 32 << 10;

/// A keyword, where the text first has it.
pub struct Mention {
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// Its label, without B- or I-.
    pub label: String,
    /// The model's confidence, summed over its occurrences; the best of a text has 1.
    pub weight: f32,
}

/// Some bytes of a text, their label, and their tokens' confidences.
type Tagged = (Range<usize>, usize, Vec<f32>);

/// The scores of a linear-chain CRF, under the names that pytorch-crf gives them.
#[derive(Deserialize)]
struct Crf {
    start_transitions: Vec<f32>,
    /// From the row's label to the column's.
    transitions: Vec<Vec<f32>>,
    end_transitions: Vec<f32>,
}

fn best(scores: impl Iterator<Item = f32>) -> (usize, f32) {
    scores.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or_default()
}

impl Crf {
    /// The likeliest labels, by Viterbi's algorithm.
    fn decode(&self, emissions: &[&[f32]]) -> Vec<usize> {
        let mut scores: Vec<f32> = self.start_transitions.iter().zip(emissions[0]).map(|(a, b)| a + b).collect();
        let mut sources: Vec<Vec<usize>> = Vec::new();
        for emission in &emissions[1..] {
            let arrivals = (0..scores.len())
                .map(|to| best(scores.iter().zip(&self.transitions).map(|(score, from)| score + from[to])));
            let (from, next) = arrivals.zip(*emission).map(|((from, score), own)| (from, score + own)).unzip();
            sources.push(from);
            scores = next;
        }
        let mut labels = vec![best(scores.iter().zip(&self.end_transitions).map(|(a, b)| a + b)).0];
        sources.iter().rev().for_each(|from| labels.push(from[labels[labels.len() - 1]]));
        labels.reverse();
        labels
    }
}

/// A model that labels each token as B, I or O, or as B, M, E, S or O.
pub struct Tagger {
    network: Network,
    /// Each label's letter and its kind of keyword.
    labels: Vec<(char, String)>,
    crf: Option<Crf>,
    overlap: usize,
}

impl Tagger {
    pub(super) fn new(network: Network, about: &About) -> Result<Self> {
        let fail = |problem: &str| unsuitable(&about.folder, problem);
        let label = |label: &String| match label.split_once(['-', '_']).unwrap_or((label, "")) {
            (letter @ ("B" | "I" | "M" | "E" | "S"), kind) => (letter.chars().next().unwrap_or('O'), kind.to_owned()),
            _ => ('O', String::new()),
        };
        let (labels, crf): (Vec<_>, Option<Crf>) =
            (about.labels.iter().map(label).collect(), json(&about.folder, "crf.json")?);
        let pieces = network.pieces("a b", None)?;
        let output =
            network.run(&pieces).map_err(|error| fail(&format!("it does not run ({error}); export it again")))?;
        let fits = |crf: &Crf| {
            let mut rows = crf.transitions.iter().chain([&crf.start_transitions, &crf.end_transitions]);
            crf.transitions.len() == labels.len() && rows.all(|row| row.len() == labels.len())
        };
        if labels.iter().all(|(letter, _)| *letter == 'O') {
            return Err(fail("its labels are not BIO; name them as O, B-KEY and I-KEY in config.json's id2label"));
        } else if output[0].len() != labels.len() * pieces[0].ids.len() || !crf.iter().all(fits) {
            return Err(fail("its graph, its id2label and any crf.json must have one number of labels"));
        }
        Ok(Self { network, labels, crf, overlap: about.overlap() })
    }

    /// Each token's bytes, label and confidence. A token takes them from the window whose middle it is nearer.
    fn label(&self, text: &str) -> Result<Vec<(Range<usize>, usize, f32)>> {
        let (windows, mut tokens) = (self.network.pieces(text, None)?, Vec::new());
        for (number, (window, output)) in windows.iter().zip(self.network.run(&windows)?).enumerate() {
            let emissions: Vec<&[f32]> = output.chunks_exact(self.labels.len()).collect();
            let likeliest = || emissions.iter().map(|logits| best(logits.iter().copied()).0).collect();
            let labels = self.crf.as_ref().map_or_else(likeliest, |crf| crf.decode(&emissions));
            let own = window
                .spans
                .iter()
                .zip(labels)
                .zip(&emissions)
                .filter_map(|((span, label), logits)| Some((span.clone()?, label, softmax(logits).nth(label)?)));
            let shared = if number == 0 { 0 } else { self.overlap / 2 };
            tokens.truncate(tokens.len().saturating_sub(shared));
            tokens.extend(own.skip(shared));
        }
        Ok(tokens)
    }

    /// Every tagged stretch of a text.
    fn tag(&self, text: &str) -> Result<Vec<Tagged>> {
        let (mut found, mut is_open, mut last_end) = (Vec::<Tagged>::new(), false, 0);
        for (span, label, confidence) in self.label(text)? {
            let (letter, kind) = &self.labels[label];
            // The pieces of a spelled word go with its first.
            let is_within_a_word = span.start == last_end
                && text.split_at_checked(span.start).is_some_and(|(before, after)| {
                    before.ends_with(is_spaced_letter) && after.starts_with(is_spaced_letter)
                });
            let last = found.last_mut().filter(|last| last.0.end == last_end);
            last_end = span.end;
            match last {
                Some(last) if is_within_a_word => last.0.end = span.end,
                None if is_within_a_word => {}
                Some(last) if is_open && matches!(letter, 'I' | 'M' | 'E') && self.labels[last.1].1 == *kind => {
                    last.0.end = span.end;
                    last.2.push(confidence);
                }
                _ => found.extend((*letter != 'O').then(|| (span, label, vec![confidence]))),
            }
            is_open = if is_within_a_word { is_open } else { matches!(letter, 'B' | 'I' | 'M') };
        }
        Ok(found)
    }

    /// The `top` best keywords of a text as the user wrote it, best first.
    pub fn keywords(&self, text: &str, top: usize) -> Result<Vec<Mention>> {
        let (mut mentions, mut places, mut start) = (Vec::<Mention>::new(), FxHashMap::default(), 0);
        while start < text.len() {
            let mut stretch = &text[start..text.floor_char_boundary(start + STRETCH_BYTES)];
            if start + stretch.len() < text.len() {
                stretch = stretch
                    .rmatch_indices(['\n', '。'])
                    .next()
                    .map_or(stretch, |(at, mark)| &stretch[..at + mark.len()]);
            }
            for (span, label, confidences) in self.tag(stretch)? {
                // Some tokenizers count the space before a word as part of it.
                let Some(word) = stretch.get(span.clone()).map(str::trim_start).filter(|word| !word.is_empty()) else {
                    continue;
                };
                let place = *places.entry(word).or_insert_with(|| {
                    mentions.push(Mention {
                        span: start + span.end - word.len()..start + span.end,
                        label: self.labels[label].1.clone(),
                        weight: 0.0,
                    });
                    mentions.len() - 1
                });
                mentions[place].weight +=
                    (confidences.iter().sum::<f32>() / confidences.len() as f32 * 1e3).ceil() / 1e3;
            }
            start += stretch.len();
        }
        mentions.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        mentions.truncate(top);
        let heaviest = mentions.first().map_or(1.0, |first| first.weight.max(f32::MIN_POSITIVE));
        mentions.iter_mut().for_each(|mention| mention.weight /= heaviest);
        Ok(mentions)
    }
}
