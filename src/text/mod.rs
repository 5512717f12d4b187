//! From a user's characters to words: folding, sentences, segmentation and figures. No I/O happens here.

pub mod figure;
mod fold;
mod origin;
pub mod scan;
mod segment;
mod sentence;
mod wrap;

pub use fold::{exact_hash, fold};
pub use origin::{Folded, Folder, Origin};
pub use segment::{Segmenter, UserWord};
pub use sentence::{Span, clauses, sentence_at, sentences};

/// Whether `c` is a Chinese character.
pub fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}' | '\u{3400}'..='\u{4dbf}' | '〇' | '\u{20000}'..='\u{323af}')
}

/// Whether `c` is a letter of a script that puts spaces between its words.
pub fn is_spaced_letter(c: char) -> bool {
    match c {
        '\0'..='\u{7f}' => c.is_ascii_alphabetic(),
        '\u{300}'..='\u{36f}' | '\u{ac00}'..='\u{d7af}' => true,
        _ => c < '\u{2000}' && c.is_alphabetic(),
    }
}

/// Whether `c`, in folded text, only separates or decorates. Signs such as `%`, `+` and `<`, and emoji, are content.
pub fn is_punctuation(c: char) -> bool {
    match c {
        '\0'..='\u{7f}' => !c.is_ascii_alphanumeric() && !matches!(c, '%' | '+' | '#' | '<' | '>' | '=' | '$' | '&'),
        '·' | '∙' | '・' | '\u{2010}'..='\u{2027}' | '※' | '\u{2500}'..='\u{25ca}' => true,
        _ => matches!(c, '\u{3001}'..='\u{3003}' | '\u{3008}'..='\u{301f}'),
    }
}

/// The hash that stands for a word everywhere, so that tasks need no shared vocabulary. Indexes store it.
#[inline]
pub fn word_hash(word: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(word.as_bytes())
}

/// Combines two hashes, in order.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
    (product as u64) ^ (product >> 64) as u64
}
