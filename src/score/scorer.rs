//! Takes a pair through the levels of the score, and names its relation.

use std::ops::Range;

use super::analysis::{Pair, one_asks_what_the_other_states};
use super::conclusion::{MAX_DIFFERENCES, conclude, estimate};
use super::grams::Grams;
use super::ledger::Regime;
use super::passages::{self, Locator};
use super::screen::Screen;
use super::side::{Excuse, Side};
use super::tally::tally;
use super::tiles::Tiling;
use super::units::{self, MAX_REWRITE, SHORT, Unit};
use super::{Passage, Recurring, Relation, Verdict};
use crate::lexicon::Language;
use crate::text::{Folded, Folder, Span, exact_hash, sentences, word_hash};

/// Unrelated words share about a fifth of their character pairs with a text; these many say it has them.
const MIN_PAIRS_ELSEWHERE: f32 = 0.62;

/// Buffers that longer texts have grown are given back.
const MAX_HELD_BYTES: usize = 1 << 20;

/// The pairs whose score a caller cares about. Those that plainly are no such pair get an estimate.
#[derive(Clone, Copy, PartialEq)]
pub enum Interest {
    /// Any two short texts.
    All,
    /// Those that could be merged or listed.
    Related,
    /// Those with much the same wording.
    Copies,
}

/// Compares pairs of texts, reusing its buffers.
pub struct Scorer<'a> {
    language: &'a Language,
    recurring: &'a Recurring,
    /// Whether verdicts get their passages.
    pub lists_passages: bool,
    /// Which pairs are measured word by word.
    pub interest: Interest,
    /// Whether verdicts get their signals.
    pub keeps_signals: bool,
    /// Whether the last pair was built anew throughout, and only matched too loosely to be sure of.
    pub was_free_rewrite: bool,
    /// The hashes of the texts that `sides` hold. A row meets its candidates one after another.
    held: [u64; 2],
    folders: [Folder; 2],
    sides: [Side; 2],
    tiling: Tiling,
    grams: Grams,
}

impl<'a> Scorer<'a> {
    /// A scorer that takes `recurring` for the corpus's boilerplate.
    pub fn new(language: &'a Language, recurring: &'a Recurring) -> Self {
        let (held, folders, sides, tiling, grams) = Default::default();
        Self {
            language,
            recurring,
            lists_passages: false,
            interest: Interest::All,
            keeps_signals: false,
            was_free_rewrite: false,
            held,
            folders,
            sides,
            tiling,
            grams,
        }
    }

    /// Roughly the memory that comparing two texts takes, the texts included.
    pub fn memory_for(a: &str, b: &str) -> usize {
        let bytes = a.len() + b.len();
        if bytes < 1 << 19 { 16 * bytes } else { 2 * bytes + 14 * (a.chars().count() + b.chars().count()) }
    }

    /// Judges two texts as the user wrote them.
    pub fn compare(&mut self, a: &str, b: &str) -> Verdict {
        let [mut first, mut second] = std::mem::take(&mut self.folders);
        let verdict = self.compare_folded([first.fold(a), second.fold(b)]);
        if a.len() + b.len() <= MAX_HELD_BYTES {
            self.folders = [first, second];
        }
        verdict
    }

    /// Judges two texts that are folded already.
    pub fn compare_folded(&mut self, mut texts: [Folded; 2]) -> Verdict {
        self.was_free_rewrite = false;
        self.sides.iter_mut().for_each(|side| side.sentences.clear());
        // Reading in a fixed order makes the verdict the same whichever text comes first.
        let is_reversed = texts[0].text > texts[1].text;
        if is_reversed {
            texts.reverse();
        }
        let hashes = texts.map(|folded| word_hash(folded.text));
        if hashes[0] == self.held[1] || hashes[1] == self.held[0] {
            self.held.reverse();
            self.sides.reverse();
        }
        for side in (0..2).filter(|&side| hashes[side] != self.held[side]) {
            self.sides[side].symbols.read(texts[side].text);
            self.sides[side].is_known_whole = false;
        }
        self.held = hashes;
        let verdict = self.compare_read(texts, self.recurring.has_form());
        if texts[0].text.len() + texts[1].text.len() > MAX_HELD_BYTES {
            (self.held, self.sides, self.tiling, self.grams) = Default::default();
        }
        if is_reversed { verdict.reversed() } else { verdict }
    }

    /// The sentences of one text of the last pair that say something, and that the other does not have as they are.
    pub fn differing_sentences(&self, folded: &str) -> Vec<Span> {
        let side = self.held.iter().position(|&hash| hash == word_hash(folded)).map(|side| &self.sides[side].sentences);
        match side.filter(|sentences| !sentences.is_empty()) {
            Some(all) => {
                all.iter().filter(|one| one.differs && one.excuse == Excuse::None).map(|one| one.span.clone()).collect()
            }
            None => sentences(folded).collect(),
        }
    }

    fn compare_read(&mut self, originals: [Folded; 2], leaves_out_form: bool) -> Verdict {
        let texts @ [a, b] = originals.map(|folded| folded.text);
        // Between words a range mark is no symbol, so short texts of which one has it are read word by word.
        let has_range = |text: &str| text.contains(['-', '~', '—']);
        let has_same_symbols = self.sides[0].symbols.codes == self.sides[1].symbols.codes
            && (self.sides[0].symbols.len() > SHORT
                || has_range(a) == has_range(b) && !one_asks_what_the_other_states(texts));
        let is_exact = !a.is_empty()
            && self.sides[0].symbols.len().abs_diff(self.sides[1].symbols.len()) < 8 + a.len() / 64
            && exact_hash(a) == exact_hash(b);
        let settled = match () {
            () if is_exact => Some(Verdict::flat(Relation::Exact, 1.0)),
            () if self.sides.iter().any(|side| side.symbols.len() == 0) => {
                return Verdict::flat(Relation::Different, 0.0);
            }
            () => has_same_symbols.then(|| Verdict { score: 0.999, ..Verdict::flat(Relation::NearCopy, 1.0) }),
        };
        if let Some(verdict) = settled.as_ref().filter(|_| !self.lists_passages) {
            return verdict.clone();
        }
        let mut had_form = false;
        for (side, folded) in self.sides.iter_mut().zip(texts) {
            had_form |=
                side.leave_out(folded, leaves_out_form.then_some(|sentence: &str| self.recurring.is_form(sentence)));
        }
        self.tiling.lay(&self.sides[0].symbols.codes, &self.sides[1].symbols.codes);
        let mut shared = passages::shared(&self.tiling);
        let is_blank = self.sides.iter().any(|side| side.symbols.len() == 0);
        let mut verdict = match settled {
            Some(verdict) => verdict,
            None if is_blank => Verdict::flat(Relation::Different, 0.0),
            None => self.judge(&mut shared, originals),
        };
        if self.lists_passages && verdict.relation != Relation::Different && !is_blank {
            if verdict.relation.is_duplicate() && shared.is_empty() {
                shared.push([0, 1].map(|side| 0..self.sides[side].symbols.len()));
            }
            verdict.passages = self.locate(&shared, originals);
        }
        if had_form {
            let cut = self.sides.iter_mut().zip(texts).filter(|(side, _)| !side.is_known_whole);
            cut.for_each(|(side, folded)| side.symbols.read(folded));
            // What is written into a form's blanks is no overlap, but it is a fact, and dropping a text must not lose it.
            if verdict.relation.is_duplicate() || matches!(verdict.relation, Relation::Contains | Relation::Similar) {
                let whole = self.compare_read(originals, false);
                let score = if whole.relation.is_duplicate() { whole.score } else { whole.score.min(verdict.score) };
                return Verdict { score, passages: verdict.passages, ..whole };
            }
        }
        verdict
    }

    fn locate(&self, shared: &[[Range<usize>; 2]], originals: [Folded; 2]) -> Vec<Passage> {
        let mut locators = [0, 1].map(|side| {
            let last = shared.iter().map(|passage| passage[side].end).max();
            let reach = last.map_or(0, |end| passages::span(&self.sides[side], originals[side].text, end - 1..end).end);
            Locator::new(originals[side], reach)
        });
        let parts = shared.iter().flat_map(|passage| passages::unbroken(&self.sides, passage));
        let located = parts.map(|passage| {
            let [a, b] = [0, 1].map(|side| {
                locators[side].locate(passages::span(&self.sides[side], originals[side].text, passage[side].clone())).1
            });
            Passage { start_a: a.start, end_a: a.end, start_b: b.start, end_b: b.end }
        });
        located.collect()
    }

    fn judge(&mut self, shared: &mut Vec<[Range<usize>; 2]>, originals: [Folded; 2]) -> Verdict {
        let (len, texts) = ([0, 1].map(|side| self.sides[side].symbols.len()), originals.map(|folded| folded.text));
        let (shorter, longer) = (len[0].min(len[1]), len[0].max(len[1]));
        shared.retain(|passage| passages::says_something(&self.sides[0], texts[0], &passage[0], self.recurring));
        let (shared_len, literal) =
            (shared.iter().map(|passage| passage[0].len()).sum::<usize>(), self.tiling.literal());
        let is_whole = longer <= SHORT || longer <= MAX_REWRITE && shared_len * 2 < shorter && shorter * 2 > longer;
        let screen = Screen {
            texts,
            sides: &self.sides,
            tiling: &self.tiling,
            recurring: self.recurring,
            last_sentences: Default::default(),
        };
        let is_loose = shorter > SHORT / 3 && literal * 3 <= shorter;
        let has_other_figures = (longer > SHORT || shorter > SHORT / 3 && !is_loose)
            && (screen.differ_in_digits_alone() || screen.have_other_figures());
        let is_beside_the_point = is_loose
            && match self.interest {
                Interest::All => false,
                Interest::Related => is_whole && longer > SHORT && screen.have_unmatched_numbers(),
                Interest::Copies => true,
            };
        let is_screened = longer > SHORT || self.interest != Interest::All && shorter > SHORT / 5;
        if has_other_figures
            || is_beside_the_point
            || is_screened && screen.are_unlike(&mut self.grams, shared_len, is_whole)
        {
            let changed = if shared_len * 3 > longer || longer <= SHORT {
                screen.changed_figures(MAX_DIFFERENCES)
            } else {
                Vec::new()
            };
            return estimate(len, shared_len.max(if longer <= SHORT { literal } else { 0 }), &changed, originals);
        }
        self.sides
            .iter_mut()
            .zip(texts)
            .filter(|(side, _)| side.sentences.is_empty())
            .for_each(|(side, folded)| side.split(folded));
        if !is_whole {
            units::mark_differences(&mut self.sides, &self.tiling);
        }
        units::find_excuses(&mut self.sides, texts, self.recurring);
        let units = if is_whole { vec![Unit::whole(&self.sides)] } else { units::align(&self.sides, &self.tiling) };
        let pair = Pair { language: self.language, texts, sides: &self.sides, tiling: &self.tiling };
        let mut signals = None;
        let (mut ledger, is_complete) = tally(&pair, &units, &mut signals);
        let regime = ledger.regime();
        if regime != Regime::Clean && is_complete {
            let mut grams = [Grams::default(), Grams::default()];
            (0..2).for_each(|side| grams[side].fill(&self.sides[side].symbols.codes));
            ledger.forgive_misalignment(texts, |side, span| {
                let symbols = &self.sides[side].symbols;
                let shares = grams[1 - side].shares(&symbols.codes[symbols.within(span)]);
                // In a heading, one swapped word takes a good part of the pairs with it.
                shares.pairs
                    >= if (longer - shorter) * 12 < longer && span.len() <= 50 {
                        MIN_PAIRS_ELSEWHERE * 0.6
                    } else {
                        MIN_PAIRS_ELSEWHERE
                    }
            });
        }
        self.was_free_rewrite = is_complete && ledger.is_free_rewrite(regime);
        Verdict {
            signals: signals.filter(|_| self.keeps_signals).map(Box::new),
            ..conclude(&ledger, regime, is_complete, shared_len, originals)
        }
    }
}
