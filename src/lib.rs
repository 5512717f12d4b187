//! leitong (雷同) finds the duplicates in Chinese corpora by what the documents say.
//!
//! [`score::Scorer`] judges one pair. [`run::Session`] runs the whole job on files. `ARCHITECTURE.md` tours the rest.

pub mod blocking;
pub mod cli;
pub mod cluster;
pub mod document;
mod error;
pub mod index;
pub mod input;
pub mod keywords;
pub mod lexicon;
pub mod measure;
pub mod model;
pub mod output;
pub mod referee;
pub mod report;
pub mod run;
pub mod score;
pub mod settings;
pub mod store;
pub mod text;

pub use error::{Error, Result};
