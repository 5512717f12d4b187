//! What leitong knows about words. The built-in part is compiled from `data/`, whose README gives the sources.

mod boilerplate;
mod classes;
mod sound;
mod vectors;
mod vocabulary;

pub use boilerplate::{Cue, cue};
pub use classes::Classes;
pub use sound::{sound_alike, start_alike};
pub use vectors::Vector;
pub use vocabulary::{Vocabulary, Word};

use rustc_hash::FxHashSet;

use crate::text::{Segmenter, UserWord, word_hash};

/// The word knowledge of one run: the built-in vocabulary and what the user added to it.
#[derive(Default)]
pub struct Language {
    /// Cuts text into words.
    pub segmenter: Segmenter,
    stop_words: FxHashSet<u64>,
}

impl Language {
    /// Built-in knowledge, plus a user dictionary and stop words, both folded.
    pub fn new(user_words: Vec<UserWord>, stop_words: &[String]) -> Self {
        Self { segmenter: Segmenter::new(user_words), stop_words: stop_words.iter().map(|word| word_hash(word)).collect() }
    }

    /// The hashes of the user's stop words.
    pub fn stop_words(&self) -> impl Iterator<Item = u64> {
        self.stop_words.iter().copied()
    }
}

/// The lines of a built-in list, without its comments.
fn lines(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The `label: words` lines of a built-in list.
pub(crate) fn labelled_lines(list: &str) -> impl Iterator<Item = (&str, std::str::SplitWhitespace<'_>)> {
    lines(list).filter_map(|line| line.split_once(": ")).map(|(label, words)| (label, words.split_whitespace()))
}
