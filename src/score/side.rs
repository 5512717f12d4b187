//! One text of a pair, as sentences that know how they stand towards the other text.

use std::ops::Range;

use super::symbols::Symbols;
use crate::text::{Span, sentences};

/// Why a sentence may be missing from the other text without any loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Excuse {
    #[default]
    None,
    /// The other text has this very sentence somewhere.
    Echo,
    /// It recurs all over the corpus. It may be missing, but may not be contradicted.
    Recurring,
    /// It is a byline or a notice, and may differ as it likes.
    Boilerplate,
}

pub(super) struct Sentence {
    pub span: Span,
    pub symbols: Range<usize>,
    /// Whether it needs a closer look: it does not lie within one long tile.
    pub differs: bool,
    pub excuse: Excuse,
}

/// A text's symbols and sentences. It is kept between pairs for its buffers.
#[derive(Default)]
pub(super) struct Side {
    pub symbols: Symbols,
    pub sentences: Vec<Sentence>,
    /// The symbols before which something was left out.
    pub seams: Vec<usize>,
    /// Whether `leave_out` found nothing in this text, and so need not look again.
    pub is_known_whole: bool,
}

impl Side {
    pub fn split(&mut self, folded: &str) {
        self.sentences.clear();
        let mut end = 0;
        for span in sentences(folded) {
            let symbols = end..self.symbols.first_from(end, span.end);
            end = symbols.end;
            if !symbols.is_empty() {
                self.sentences.push(Sentence { span, symbols, differs: true, excuse: Excuse::None });
            }
        }
    }

    /// Starts a pair, and takes any unwanted sentences out as if the text had never had them. Returns whether there
    /// were any. Without a test, the text is not yet split: most pairs never need that.
    pub fn leave_out(&mut self, folded: &str, is_unwanted: Option<impl Fn(&str) -> bool>) -> bool {
        if let Some(test) = is_unwanted.as_ref().filter(|_| !self.is_known_whole) {
            self.is_known_whole = !sentences(folded).any(|span| test(&folded[span]));
        }
        let is_unwanted = is_unwanted.filter(|_| !self.is_known_whole);
        self.sentences.clear();
        if is_unwanted.is_some() {
            self.split(folded);
        }
        let before = self.sentences.len();
        self.sentences
            .retain(|sentence| !is_unwanted.as_ref().is_some_and(|test| test(&folded[sentence.span.clone()])));
        self.seams.clear();
        if self.sentences.len() < before {
            let (mut kept, mut previous_end) = (0, 0);
            for sentence in &mut self.sentences {
                self.seams.extend((sentence.symbols.start != previous_end).then_some(kept));
                previous_end = sentence.symbols.end;
                sentence.symbols = self.symbols.move_to(sentence.symbols.clone(), kept);
                kept = sentence.symbols.end;
            }
            self.symbols.truncate(kept);
        }
        self.sentences.len() < before
    }

    /// The positions of the sentences that touch some symbols.
    pub fn touching(&self, symbols: &Range<usize>) -> Range<usize> {
        let first = self.sentences.partition_point(|sentence| sentence.symbols.end <= symbols.start);
        first
            ..first + self.sentences[first..].iter().take_while(|sentence| sentence.symbols.start < symbols.end).count()
    }

    /// The symbols of some consecutive sentences.
    pub fn codes(&self, sentences: &Range<usize>) -> &[u32] {
        &self.symbols.codes[self.symbols_of(sentences)]
    }

    pub fn symbols_of(&self, sentences: &Range<usize>) -> Range<usize> {
        self.sentences[sentences.start].symbols.start..self.sentences[sentences.end - 1].symbols.end
    }
}

impl Sentence {
    /// Whether it counts towards its text's length.
    pub fn is_content(&self) -> bool {
        !matches!(self.excuse, Excuse::Boilerplate | Excuse::Recurring)
    }
}
