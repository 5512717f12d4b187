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

use borsh::{BorshDeserialize, BorshSerialize};

use crate::text::{Segmenter, UserWord, word_hash};

/// What a user adds to the built-in knowledge, folded. Plans and indexes hold it whole, so that they need no file of
/// the user's.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize, serde::Serialize, serde::Deserialize)]
pub struct Additions {
    /// Words that segmenting keeps whole.
    pub words: Vec<UserWord>,
    /// Words that are never keywords.
    pub stop_words: Vec<String>,
}

/// The word knowledge of one run: the built-in vocabulary and what the user added to it.
#[derive(Default)]
pub struct Language {
    /// Cuts text into words.
    pub segmenter: Segmenter,
    /// The hashes of the user's stop words.
    pub stop_words: Vec<u64>,
}

impl Language {
    /// The built-in knowledge, and a user's.
    pub fn new(additions: &Additions) -> Self {
        Self {
            segmenter: Segmenter::new(additions.words.clone()),
            stop_words: additions.stop_words.iter().map(|word| word_hash(word)).collect(),
        }
    }

    /// Loads the dictionary and the vocabulary side by side, for a command that waits on nothing else.
    pub fn warm_up(&self) {
        rayon::join(|| self.segmenter.warm_up(), || (Vocabulary::get(), cue(&crate::text::fold("。"))));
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
