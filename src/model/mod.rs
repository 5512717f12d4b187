//! Neural models that users bring: sentence encoders, pair classifiers and taggers. `docs/models.md` has their form.
//!
//! Only `runtime` knows ONNX and the tokenizer, and only it needs the cargo feature `models`.

mod files;
mod judge;
#[cfg_attr(not(feature = "models"), path = "no_runtime.rs")]
mod runtime;
mod tagger;

use std::path::Path;

pub use files::{Located, locate};
pub use judge::PairModel;
use runtime::Network;
pub use tagger::{Mention, Tagger};

use crate::error::{Error, Result};

/// A text, or two, as a network takes it.
#[cfg_attr(not(feature = "models"), allow(dead_code))]
struct Piece {
    ids: Vec<u32>,
    types: Vec<u32>,
    /// Each token's bytes in its text; none for the marks that the tokenizer adds.
    spans: Vec<Option<std::ops::Range<usize>>>,
}

/// The models of one run.
#[derive(Default)]
pub struct Models {
    /// An encoder or a pair classifier.
    pub judge: Option<PairModel>,
    /// A tagger of keywords.
    pub tagger: Option<Tagger>,
}

impl Models {
    /// Loads the models in some folders, to run on so many threads, and tries each out.
    pub fn load(folders: &[Located], threads: usize) -> Result<Self> {
        let mut models = Self::default();
        for Located { folder, .. } in folders {
            let about = files::About::read(folder)?;
            let is_taken = if about.is_tagger() {
                models.tagger.replace(Tagger::new(Network::load(&about, threads)?, &about)?).is_some()
            } else {
                models.judge.replace(PairModel::new(Network::load(&about, threads)?, &about)?).is_some()
            };
            if is_taken {
                return Err(Error::setting("--model", "give at most one tagger, and one encoder or pair classifier"));
            }
        }
        Ok(models)
    }
}

fn unsuitable(folder: &Path, problem: impl std::fmt::Display) -> Error {
    Error::setting(format!("--model {}", folder.display()), problem)
}

fn softmax(logits: &[f32]) -> impl Iterator<Item = f32> {
    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - largest).exp()).sum();
    logits.iter().map(move |logit| (logit - largest).exp() / total)
}
