//! Judges pairs as a run's settings have it: by the default score or a published method, with any model's opinion.
//! Whatever gives the score, the default's check of the facts has the last word on a merge.

mod keyword_pairs;
mod opinion;

use crate::error::{Error, Result};
use crate::keywords::Rarities;
use crate::lexicon::Language;
use crate::measure::{TextMeasure, TextMethod};
use crate::model::Models;
use crate::score::{Recurring, Relation, Scorer, Verdict};
use crate::settings::Settings;
use crate::text::Folded;

/// All that judging needs, which the threads of a run share.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Means<'a> {
    pub settings: &'a Settings,
    pub language: &'a Language,
    pub models: &'a Models,
    pub recurring: &'a Recurring,
    /// Only the methods that weigh keywords need these.
    pub rarities: Option<&'a Rarities>,
}

/// Refuses a method that lacks its lexicon or its model.
pub fn check(settings: &Settings, language: &Language, models: &Models) -> Result<()> {
    let remedy = "a --model that is a pair classifier or a sentence encoder";
    match (settings.method, &models.judge) {
        (TextMethod::KeywordPairs, None) => Err(Error::setting("--method", format!("keyword-pairs needs {remedy}"))),
        (TextMethod::Default | TextMethod::KeywordPairs, _) | (_, None) => settings.method.check(&language.lexicon),
        _ => Err(Error::setting("--model", "a published method takes no model's opinion; leave one of them out")),
    }
}

/// Judges pairs on one thread.
pub struct Referee<'a> {
    /// The default score, with its options.
    pub scorer: Scorer<'a>,
    /// Whether a model sees every pair, or only those that it could move across the line.
    pub consults_on_all: bool,
    /// How many pairs a model has seen.
    pub consulted: u64,
    means: Means<'a>,
    measure: Option<TextMeasure<'a>>,
}

impl<'a> Referee<'a> {
    /// A referee whose means have been through [`check`].
    pub fn new(means: Means<'a>) -> Self {
        let Settings { method, liao_a, liao_b, .. } = *means.settings;
        let measure = (method != TextMethod::Default)
            .then(|| TextMeasure::new(means.language, means.rarities, method, [liao_a as f32, liao_b as f32]));
        Self {
            scorer: Scorer::new(means.language, means.recurring),
            consults_on_all: true,
            consulted: 0,
            means,
            measure,
        }
    }

    /// The verdict on each pair, with the line drawn at the run's threshold.
    pub fn judge(&mut self, pairs: &[[Folded; 2]]) -> Result<Vec<Verdict>> {
        let (mut verdicts, mut cases, models) = (Vec::with_capacity(pairs.len()), Vec::new(), self.means.models);
        for &pair in pairs {
            let mut verdict = self.scorer.compare_folded(pair);
            match (&mut self.measure, &models.judge) {
                _ if verdict.relation == Relation::Exact => {}
                (Some(measure), Some(model)) if self.consults_on_all || verdict.relation != Relation::Different => {
                    self.consulted += 1;
                    verdict.score = keyword_pairs::score(measure, model, models.tagger.as_ref(), pair)?;
                }
                (Some(measure), None) => {
                    let (score, parts) = measure.measure(pair.map(|folded| folded.text));
                    parts
                        .into_iter()
                        .for_each(|parts| [verdict.semantic, verdict.structure, verdict.word_order] = parts);
                    verdict.score = score;
                }
                (None, Some(_)) if self.consults_on_all || opinion::is_near_the_line(&verdict) => {
                    cases.push(opinion::Case::new(verdicts.len(), &self.scorer, pair));
                }
                _ => {}
            }
            verdicts.push(verdict);
        }
        self.consulted += cases.len() as u64;
        models.judge.iter().try_for_each(|model| opinion::consult(model, &cases, &mut verdicts))?;
        let threshold = self.means.settings.threshold as f32;
        for verdict in &mut verdicts {
            verdict.draw_line(threshold);
            // A pair that only another method finds alike is listed, but its facts were never matched up.
            if self.measure.is_some() && verdict.relation == Relation::Different && verdict.score >= threshold {
                verdict.relation = Relation::Similar;
            }
        }
        Ok(verdicts)
    }

    /// Like [`Self::judge`], for texts as the user wrote them.
    pub fn judge_texts(&mut self, pairs: &[[&str; 2]]) -> Result<Vec<Verdict>> {
        let (mut folder, mut bytes) = (crate::text::Folder::default(), Vec::new());
        let ends: Vec<usize> = pairs.iter().flatten().map(|text| folder.fold(text).pack(&mut bytes)).collect();
        let texts = ends.iter().scan(0, |start, &end| Folded::unpack(&bytes[std::mem::replace(start, end)..end]));
        self.judge(texts.collect::<Vec<_>>().as_chunks().0)
    }
}
