//! Finds the few pairs worth scoring among all that there could be. No I/O happens here.
//!
//! `keys` gives each document its keys and a signature. `lists` pairs the documents that share a key, with bounded
//! work for each, and `hot` splits the longest lists among tasks.
//! `candidates` keeps each document's best earlier matches, and asks `alphabet` about the doubtful ones.

mod alphabet;
mod candidates;
mod hot;
mod keys;
mod lists;

pub use alphabet::Alphabet;
pub use candidates::{Crowd, Evidence, Hit, choose, doubtful, trust};
pub use hot::{Splitter, work_kept};
pub use keys::{KEY_BITS, Key, KeyMaker, Mark, Opening, Recipe, SHOWN_KEYWORDS};
pub use lists::{Lists, Posting, window};
