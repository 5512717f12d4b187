//! A model's similarity of two sentences: the cosine of an encoder's vectors, or a pair classifier's probability.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::files::{About, json};
use super::{Network, Piece, softmax, unsuitable};
use crate::error::Result;
use crate::text::{mix, word_hash};

/// The answers that are remembered take up to this much.
const MAX_REMEMBERED_BYTES: usize = 64 << 20;
/// No model reads further than this, and tokenizing the rest would be wasted.
const MAX_TEXT_BYTES: usize = 4096;
/// What a classifier may call the class of pairs that say the same. Otherwise it is the second of two.
const AGREEING_LABELS: [&str; 7] = ["entailment", "paraphrase", "duplicate", "similar", "same", "match", "相似"];
/// Sentences that have nothing to do with each other. Some encoders give even these a cosine of 0.75.
const UNRELATED: [&str; 8] = [
    "明天上午有小雨",
    "这家银行下调了存款利率",
    "球队在加时赛中获胜",
    "请把盐和鸡蛋放进碗里",
    "The bridge was built of stone",
    "唐诗讲究平仄和押韵",
    "She paid the invoice on time",
    "Owls hunt at night",
];

#[derive(Clone, Copy)]
enum Kind {
    /// Its output has so many numbers for each token, which are averaged, or of which the first token's count.
    Encoder { width: usize, takes_first: bool },
    /// The place of the agreeing class among its logits.
    Classifier(usize),
}

/// An encoder or a pair classifier.
pub struct PairModel {
    network: Network,
    kind: Kind,
    /// The cosine of unrelated sentences.
    floor: f32,
    answers: Mutex<FxHashMap<u64, Arc<[f32]>>>,
}

impl PairModel {
    pub(super) fn new(network: Network, about: &About) -> Result<Self> {
        let fail = |problem: &str| unsuitable(&about.folder, problem);
        let pieces =
            [network.pieces("a", Some("b"))?, network.pieces("a b c", Some("d e"))?].map(|mut all| all.swap_remove(0));
        let outputs =
            network.run(&pieces).map_err(|error| fail(&format!("it does not run ({error}); export it again")))?;
        let width = outputs[0].len() / if outputs[0].len() == outputs[1].len() { 1 } else { pieces[0].ids.len() };
        let kind = if about.architecture.contains("SequenceClassification") {
            let named = about.labels.iter().position(|label| AGREEING_LABELS.contains(&label.to_lowercase().as_str()));
            let agreeing = named.or((width <= 2).then(|| width - 1)).filter(|&class| class < width);
            Kind::Classifier(agreeing.ok_or_else(|| {
                fail(&format!(
                    "name its class of like pairs {} in config.json's id2label",
                    AGREEING_LABELS.join(", or ")
                ))
            })?)
        } else if about.architecture.contains("For")
            && !about.architecture.contains("ForMaskedLM")
            && !about.architecture.contains("ForPreTraining")
            || about.architecture.contains("LMHead")
            || !(8..=8192).contains(&width)
        {
            return Err(fail("it is no sentence encoder, pair classifier or tagger"));
        } else {
            let pooling = json::<Value>(&about.folder, "1_Pooling/config.json")?.unwrap_or_default();
            Kind::Encoder {
                width,
                takes_first: pooling["pooling_mode_cls_token"] == true || pooling["pooling_mode"] == "cls",
            }
        };
        let mut model = Self { network, kind, floor: 0.0, answers: Mutex::default() };
        if model.is_encoder() {
            let known: Vec<&str> = UNRELATED.into_iter().filter(|text| model.can_read(text)).collect();
            let pairs = known.iter().enumerate().flat_map(|(at, &a)| known[at + 1..].iter().map(move |&b| [a, b]));
            let pairs: Vec<_> = pairs.collect();
            model.floor =
                (model.similarities(&pairs)?.iter().sum::<f32>() / pairs.len().max(1) as f32).clamp(0.0, 0.99);
        }
        Ok(model)
    }

    /// Whether it reads each sentence alone, so that trying each against each costs no more.
    pub fn is_encoder(&self) -> bool {
        matches!(self.kind, Kind::Encoder { .. })
    }

    /// Whether it knows a text's script. An English model takes any two Chinese texts for the same.
    pub fn can_read(&self, text: &str) -> bool {
        self.network.can_read(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)])
    }

    /// A similarity on a scale where unrelated sentences have about 0, whatever the model.
    pub fn calibrated(&self, similarity: f32) -> f32 {
        ((similarity - self.floor) / (1.0 - self.floor)).clamp(0.0, 1.0)
    }

    fn answer(&self, output: &[f32]) -> Arc<[f32]> {
        match self.kind {
            Kind::Classifier(_) if output.len() == 1 => [1.0 / (1.0 + (-output[0]).exp())].into(),
            Kind::Classifier(class) => softmax(output).skip(class).take(1).collect(),
            Kind::Encoder { width, takes_first } => {
                let tokens = || output.chunks_exact(width).take(if takes_first { 1 } else { usize::MAX });
                unit((0..width).map(|at| tokens().map(|token| token[at]).sum()).collect()).into()
            }
        }
    }

    /// The answer to each question. Only those that were never asked go to the network, each once, in batches.
    fn ask<'a>(&self, questions: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> Result<Vec<Arc<[f32]>>> {
        let start = |text: &'a str| &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        let questions: Vec<_> =
            questions.map(|(a, b)| (mix(word_hash(a), b.map_or(1, word_hash)), start(a), b.map(start))).collect();
        let remembered = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut known, mut keys, mut pieces) = (FxHashMap::default(), Vec::new(), Vec::<Piece>::new());
        for &(key, a, b) in &questions {
            let answer = remembered().get(&key).cloned();
            if known.insert(key, answer.clone()).is_none() && answer.is_none() {
                keys.push(key);
                pieces.push(self.network.pieces(a, b)?.swap_remove(0));
            }
        }
        for (key, output) in keys.into_iter().zip(self.network.run(&pieces)?) {
            let (answer, mut all) = (self.answer(&output), remembered());
            if all.len() * (4 * answer.len() + 64) > MAX_REMEMBERED_BYTES {
                all.clear();
            }
            known.insert(key, Some(Arc::clone(all.entry(key).or_insert(answer))));
        }
        Ok(questions.iter().filter_map(|(key, ..)| known[key].clone()).collect())
    }

    /// The similarity of each pair, rounded so that the batch that it was in leaves no trace.
    pub fn similarities(&self, pairs: &[[&str; 2]]) -> Result<Vec<f32>> {
        let found: Vec<f32> = if self.is_encoder() {
            let vectors = self.ask(pairs.iter().flatten().map(|&text| (text, None)))?;
            vectors.as_chunks().0.iter().map(|[a, b]| dot(a, b)).collect()
        } else {
            self.ask(pairs.iter().map(|&[a, b]| (a, Some(b))))?.iter().map(|answer| answer[0]).collect()
        };
        Ok(found.into_iter().map(|similarity| (similarity * 1e4).round() / 1e4).collect())
    }

    /// For an encoder, the cosine of two texts' sentences taken together, each counting by its length.
    pub fn of_wholes(&self, sentences: [&[&str]; 2]) -> Result<f32> {
        let [a, b] = sentences.map(|sentences| -> Result<_> {
            let vectors = self.ask(sentences.iter().map(|&text| (text, None)))?;
            let sum =
                |at: usize| vectors.iter().zip(sentences).map(|(vector, text)| vector[at] * text.len() as f32).sum();
            Ok(unit((0..vectors.first().map_or(0, |first| first.len())).map(sum).collect()))
        });
        Ok(dot(&a?, &b?))
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.into_iter().map(|component| component / length).collect()
}
