//! What leitong knows about words. The built-in part is compiled from `data/`, whose README gives the sources.

mod boilerplate;
mod classes;
pub mod imported;
mod language;
mod scales;
mod sound;
mod vectors;
mod vocabulary;

pub use boilerplate::{Cue, cue};
pub use classes::Classes;
pub use language::{Additions, Language};
pub use scales::Steps;
pub use sound::{sound_alike, start_alike};
pub use vectors::Vector;
pub use vocabulary::{Vocabulary, Word};

/// The lines of a built-in list, without its comments.
fn lines(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The `label: words` lines of a built-in list.
pub(crate) fn labelled_lines(list: &str) -> impl Iterator<Item = (&str, std::str::SplitWhitespace<'_>)> {
    lines(list).filter_map(|line| line.split_once(": ")).map(|(label, words)| (label, words.split_whitespace()))
}
