//! A model's second opinion on the sentences that differ, and what it does to a verdict.

use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::measure::best_matches;
use crate::model::PairModel;
use crate::score::{Relation, Scorer, Verdict};
use crate::text::{Folded, Origin};

/// Texts of up to this many bytes are read whole.
const MAX_SENTENCE_BYTES: usize = 400;
/// Of a longer text, a model reads no more than this many sentences, spread evenly.
const MAX_SENTENCES: usize = 64;
/// What the model's similarity adds to the logit of the default's, chosen on STS-B and PAWS-X. Above the knee it
/// adds less: there the sentences have the same words, and a model is blind to which of them does what.
const KNEE: f32 = 0.8;
const WEIGHT_BELOW_KNEE: f32 = 10.0;
const WEIGHT_ABOVE_KNEE: f32 = 2.0;
/// The similarity at which a model leaves the default's as it is; and the scale of the sum.
const NEUTRAL: f32 = 0.7;
const SCALE: f32 = 0.6;
/// A model sees a `similar` pair of which this share of each text was found in the other.
const MIN_COVERAGE: f32 = 0.6;
/// A sentence that is put differently merges if the model is this sure.
const SURE_OF_SENTENCE: f32 = 0.97;
/// A free rewrite merges if its sentences match this well on average, at worst, and taken together.
const SURE_OF_REWRITE: Opinion = Opinion { mean: 0.68, worst: 0.4, whole: 0.86 };

fn are_short(texts: [Folded; 2]) -> bool {
    texts.iter().all(|folded| folded.text.len() <= MAX_SENTENCE_BYTES)
}

/// Whether the pair that a scorer has just compared is near the line: no fact conflicts, and only doubt keeps it apart.
pub(super) fn could_merge(verdict: &Verdict, scorer: &Scorer, texts: [Folded; 2]) -> bool {
    verdict.relation == Relation::Similar
        && verdict.differences.is_empty()
        && verdict.coverage_a.min(verdict.coverage_b) >= MIN_COVERAGE
        && (are_short(texts) || scorer.was_free_rewrite)
}

/// A pair that waits for a model.
pub(super) struct Case {
    /// Its place among the verdicts.
    number: usize,
    /// The sentences that differ, as the user wrote them.
    sentences: [Vec<String>; 2],
    /// Their share of the texts.
    share: f32,
    is_short: bool,
    could_merge: bool,
}

struct Opinion {
    mean: f32,
    worst: f32,
    whole: f32,
}

impl Case {
    /// The case of the pair that a scorer has just compared.
    pub fn new(number: usize, verdict: &Verdict, scorer: &Scorer, texts: [Folded; 2]) -> Self {
        let is_short = are_short(texts);
        let spans = texts.map(|folded| if is_short { Vec::new() } else { scorer.differing_sentences(folded.text) });
        let share = spans.iter().flatten().map(|span| span.len()).sum::<usize>() as f32
            / (texts[0].text.len() + texts[1].text.len()) as f32;
        let sentences = [0, 1].map(|side| {
            let (origin, spread) = (Origin::new(texts[side]), spans[side].len().div_ceil(MAX_SENTENCES).max(1));
            match is_short {
                true => vec![origin.original],
                false => spans[side].iter().step_by(spread).map(|span| origin.slice(span.clone()).to_owned()).collect(),
            }
        });
        Self {
            number,
            sentences,
            share: if is_short { 1.0 } else { share },
            is_short,
            could_merge: could_merge(verdict, scorer, texts),
        }
    }

    /// Whether a model's opinion on it would mean anything.
    pub fn is_readable_by(&self, model: &PairModel) -> bool {
        self.sentences.iter().all(|sentences| model.can_read(&sentences.concat()))
    }

    /// The pairs of sentences to ask about. A classifier reads each sentence beside the one that looks most like it.
    fn questions(&self, asks_all: bool) -> Vec<[usize; 2]> {
        let [ours, theirs] = self
            .sentences
            .each_ref()
            .map(|all| all.iter().map(|text| text.chars().collect()).collect::<Vec<FxHashSet<char>>>());
        let all = (0..ours.len()).flat_map(|a| (0..theirs.len()).map(move |b| [a, b]));
        let likeness = |&[a, b]: &[usize; 2]| {
            ours[a].intersection(&theirs[b]).count() * 1000 / (ours[a].len() + theirs[b].len()).max(1)
        };
        let best = |side: usize, at: usize| all.clone().filter(|pair| pair[side] == at).max_by_key(likeness);
        if asks_all {
            all.collect()
        } else {
            (0..2).flat_map(|side| (0..self.sentences[side].len()).filter_map(move |at| best(side, at))).collect()
        }
    }

    fn opinion(&self, model: &PairModel, answers: &[([usize; 2], f32)]) -> Result<Opinion> {
        let best = |side: usize, at: usize| {
            answers.iter().filter(|(pair, _)| pair[side] == at).map(|&(_, found)| found).fold(-1.0, f32::max)
        };
        let [ours, theirs] =
            self.sentences.each_ref().map(|all| all.iter().map(|text| text.len() as f32).collect::<Vec<_>>());
        let mean = best_matches([&ours, &theirs], best);
        let worst =
            (0..2).flat_map(|side| (0..self.sentences[side].len()).map(move |at| best(side, at))).fold(1.0, f32::min);
        let [ours, theirs] = self.sentences.each_ref().map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        let whole = if model.is_encoder() && !self.is_short { model.of_wholes([&ours, &theirs])? } else { mean };
        Ok(Opinion { mean, worst, whole })
    }

    fn amend(&self, model: &PairModel, opinion: &Opinion, verdict: &mut Verdict) {
        let [mean, worst, whole] = [opinion.mean, opinion.worst, opinion.whole].map(|value| model.calibrated(value));
        let (overall, own) =
            (1.0 - self.share * (1.0 - (mean + whole) / 2.0), verdict.similarity().clamp(0.002, 0.998));
        let shift = WEIGHT_BELOW_KNEE * (overall.min(KNEE) - NEUTRAL) + WEIGHT_ABOVE_KNEE * (overall - KNEE).max(0.0);
        let logit = SCALE * ((own / (1.0 - own)).ln() + shift);
        let is_sure = match self.is_short {
            true => mean >= SURE_OF_SENTENCE,
            false => mean >= SURE_OF_REWRITE.mean && worst >= SURE_OF_REWRITE.worst && whole >= SURE_OF_REWRITE.whole,
        };
        if is_sure && self.could_merge {
            verdict.relation = Relation::Paraphrase;
        }
        verdict.set_similarity(1.0 / (1.0 + (-logit).exp()));
        verdict.model_similarity = Some(opinion.mean);
    }
}

/// Asks a model about all cases at once, and amends their verdicts.
pub(super) fn consult(model: &PairModel, cases: &[Case], verdicts: &mut [Verdict]) -> Result<()> {
    let questions: Vec<Vec<[usize; 2]>> =
        cases.iter().map(|case| case.questions(model.is_encoder() || case.is_short)).collect();
    let texts = cases
        .iter()
        .zip(&questions)
        .flat_map(|(case, asked)| asked.iter().map(|&[a, b]| [case.sentences[0][a].as_str(), &case.sentences[1][b]]));
    let mut found = model.similarities(&texts.collect::<Vec<_>>())?.into_iter();
    for (case, asked) in cases.iter().zip(questions).filter(|(_, asked)| !asked.is_empty()) {
        let answers: Vec<_> = asked.into_iter().zip(&mut found).collect();
        case.amend(model, &case.opinion(model, &answers)?, &mut verdicts[case.number]);
    }
    Ok(())
}
