//! The published measures of similarity, for words and for texts. They share the tokens, the parse and the lexicon
//! with the default score. No I/O happens here. `docs/methods.md` has the formulas.

mod corpus;
mod crowding;
mod peers;
mod senses;
mod statistics;
mod texts;
mod words;

pub use corpus::{Occurrences, ngd};
pub use statistics::spearman;
pub use texts::{TextMeasure, TextMethod, best_matches};
pub use words::{WordMeasure, WordMethod, WordScore};
