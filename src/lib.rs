//! x
pub mod keywords;
pub mod lexicon;
pub mod score;
pub mod text;
