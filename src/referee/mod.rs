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
        let (mut verdicts, mut cases) = (Vec::with_capacity(pairs.len()), Vec::new());
        let (threshold, model) = (self.means.settings.threshold as f32, self.means.models.judge.as_ref());
        for &pair in pairs {
            let mut verdict = self.scorer.compare_folded(pair);
            if verdict.relation != Relation::Exact && self.measure.is_some() {
                self.apply_method(pair, &mut verdict, threshold)?;
            } else if verdict.relation != Relation::Exact
                && let Some(model) = model
                && (self.consults_on_all || opinion::could_merge(&verdict, &self.scorer, pair))
            {
                let case = opinion::Case::new(verdicts.len(), &verdict, &self.scorer, pair);
                cases.extend(case.is_readable_by(model).then_some(case));
            }
            verdicts.push(verdict);
        }
        if self.measure.is_none() {
            self.consulted += cases.len() as u64;
            model.map(|model| opinion::consult(model, &cases, &mut verdicts)).transpose()?;
            verdicts.iter_mut().for_each(|verdict| verdict.draw_line(threshold));
        }
        Ok(verdicts)
    }

    /// Gives a verdict the method's score. A pair then merges only if both it and the default put it over the line:
    /// the published methods give 1 to texts that differ in a small word.
    fn apply_method(&mut self, pair: [Folded; 2], verdict: &mut Verdict, threshold: f32) -> Result<()> {
        let (Some(measure), models) = (&mut self.measure, self.means.models) else { return Ok(()) };
        verdict.draw_line(threshold);
        verdict.score = match &models.judge {
            Some(_) if !self.consults_on_all && verdict.relation == Relation::Different => return Ok(()),
            Some(model) => {
                self.consulted += 1;
                keyword_pairs::score(measure, model, models.tagger.as_ref(), pair)?
            }
            None => {
                let (score, parts) = measure.measure(pair.map(|folded| folded.text));
                parts.into_iter().for_each(|parts| [verdict.semantic, verdict.structure, verdict.word_order] = parts);
                score
            }
        };
        verdict.relation = match verdict.relation {
            Relation::Different if verdict.score >= threshold => Relation::Similar,
            relation if relation.is_duplicate() && verdict.score < threshold => Relation::Similar,
            relation => relation,
        };
        Ok(())
    }

    /// Like [`Self::judge`], for texts as the user wrote them.
    pub fn judge_texts(&mut self, pairs: &[[&str; 2]]) -> Result<Vec<Verdict>> {
        let (mut folder, mut bytes) = (crate::text::Folder::default(), Vec::new());
        let ends: Vec<usize> = pairs.iter().flatten().map(|text| folder.fold(text).pack(&mut bytes)).collect();
        let texts = ends.iter().scan(0, |start, &end| Folded::unpack(&bytes[std::mem::replace(start, end)..end]));
        self.judge(texts.collect::<Vec<_>>().as_chunks().0)
    }
}
