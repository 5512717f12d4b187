//! `--method keyword-pairs`: a model compares each keyword of one text with each of the other.

use crate::error::Result;
use crate::measure::{TextMeasure, best_matches};
use crate::model::{PairModel, Tagger};
use crate::text::Folded;

/// The model is asked the square of this for a pair of texts.
const KEYWORDS: usize = 20;

/// The weighted mean of each keyword's best match. The keywords are a tagger's, or else those of TF-IDF.
pub(super) fn score(
    measure: &mut TextMeasure,
    model: &PairModel,
    tagger: Option<&Tagger>,
    texts: [Folded; 2],
) -> Result<f32> {
    let [ours, theirs] = texts.map(|folded| -> Result<(Vec<String>, Vec<f32>)> {
        let Some(tagger) = tagger else {
            return Ok(measure
                .keywords(folded.text, KEYWORDS)
                .into_iter()
                .map(|(word, weight)| (word.to_owned(), weight))
                .unzip());
        };
        let text = folded.original();
        Ok(tagger
            .keywords(&text, KEYWORDS)?
            .into_iter()
            .map(|found| (text[found.span].to_owned(), found.weight))
            .unzip())
    });
    let ((ours, our_weights), (theirs, their_weights)) = (ours?, theirs?);
    let pairs: Vec<[&str; 2]> = ours.iter().flat_map(|a| theirs.iter().map(move |b| [a.as_str(), b])).collect();
    let found = model.similarities(&pairs)?;
    let readable = [&ours, &theirs].map(|words| words.iter().map(|word| model.can_read(word)).collect::<Vec<_>>());
    let similarity = |a: usize, b: usize| match () {
        () if ours[a] == theirs[b] => 1.0,
        () if readable[0][a] && readable[1][b] => model.calibrated(found[a * theirs.len() + b]),
        () => 0.0,
    };
    Ok(best_matches([&our_weights, &their_weights], |side, at| match side {
        0 => (0..theirs.len()).map(|other| similarity(at, other)).fold(0.0, f32::max),
        _ => (0..ours.len()).map(|other| similarity(other, at)).fold(0.0, f32::max),
    }))
}
