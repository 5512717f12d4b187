//! Counts the words of one text, allocating nothing per word.

use std::ops::Range;

use super::tallies::Tallies;
use crate::lexicon::Language;
use crate::text::{is_han, is_spaced_letter, word_hash};

/// In a text this short, single characters are terms too, and unknown names are worth guessing.
const SHORT_TEXT_BYTES: usize = 240;

/// A distinct word of a text.
pub(super) struct Term {
    pub hash: u64,
    pub count: u32,
    /// Its first occurrence.
    pub span: Range<u32>,
}

/// One place where a term stands.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    /// Among all words and marks.
    pub position: u32,
    pub byte: u32,
    pub term: u32,
}

/// The words of a text that could be keywords.
#[derive(Default)]
pub struct Terms {
    distinct: Vec<Term>,
    sequence: Vec<Occurrence>,
    /// Open addressing into `distinct`, counted from 1.
    slots: Vec<u32>,
    tallies: Tallies,
}

impl Terms {
    /// Segments and counts `parts` of a folded text, in place of what was counted before.
    pub fn count(&mut self, language: &Language, folded: &str, parts: &[Range<usize>], guess_names: bool) {
        self.distinct.clear();
        self.sequence.clear();
        self.slots.clear();
        self.slots.resize((parts.iter().map(Range::len).sum::<usize>() / 3 + 2).next_power_of_two(), 0);
        let (is_short, mut position) = (folded.len() <= SHORT_TEXT_BYTES, 0);
        for part in parts {
            let text = &folded[part.clone()];
            position += 1;
            language.segmenter.cut(text, guess_names || is_short, |span| {
                position += 1;
                let is_term = match text.as_bytes()[span.start] {
                    0xe4..=0xe9 => span.len() > 3 || is_short,
                    ..0x80 => span.len() > 1 && text.as_bytes()[span.clone()].iter().any(u8::is_ascii_alphabetic),
                    _ => text[span.clone()].starts_with(|c| is_han(c) || is_spaced_letter(c)),
                };
                if is_term {
                    let first = (part.start + span.start) as u32..(part.start + span.end) as u32;
                    self.add(word_hash(&text[span]), first, position);
                }
            });
        }
    }

    /// Makes the counts those of the whole text, of which only some parts were segmented.
    pub fn recount(&mut self, folded: &str) {
        self.tallies.count(folded);
        for term in &mut self.distinct {
            term.count = term.count.max(self.tallies.of(&folded[term.span.start as usize..term.span.end as usize]));
        }
    }

    #[inline]
    fn add(&mut self, hash: u64, span: Range<u32>, position: u32) {
        let (mask, byte) = (self.slots.len() - 1, span.start);
        let mut slot = hash as usize & mask;
        while self.slots[slot] != 0 && self.distinct[self.slots[slot] as usize - 1].hash != hash {
            slot = (slot + 1) & mask;
        }
        if self.slots[slot] == 0 {
            if self.distinct.len() == mask {
                return;
            }
            self.distinct.push(Term { hash, count: 0, span });
            self.slots[slot] = self.distinct.len() as u32;
        }
        let term = self.slots[slot] - 1;
        self.distinct[term as usize].count += 1;
        self.sequence.push(Occurrence { position, byte, term });
    }

    pub(super) fn distinct(&self) -> &[Term] {
        &self.distinct
    }

    pub(super) fn sequence(&self) -> &[Occurrence] {
        &self.sequence
    }
}
