//! Settles, from characters alone, the long pairs of which neither text could be dropped: bulletins from one
//! template, and articles that share a passage or only a topic. They are nearly all of a corpus's candidates.

use std::cell::RefCell;
use std::ops::Range;

use super::facts::{Finding, Force};
use super::grams::{Grams, Shares};
use super::side::Side;
use super::tiles::Tiling;
use super::units::MAX_REWRITE;
use super::{Kind, Recurring};
use crate::text::scan::value_of;
use crate::text::{Span, figure, sentence_at, sentences};

/// A rewrite keeps these shares of its source's characters and pairs; a short one, which can be freer, less.
const MIN_WORDING: Shares = Shares { singles: 0.68, pairs: 0.34 };
const MIN_WORDING_OF_SHORT: Shares = Shares { singles: 0.45, pairs: 0.05 };
/// A stretch this long, with so few of its character pairs in the other text, is a text's own.
const MIN_OWN_STRETCH: usize = 60;
const MAX_WORDING_OF_OWN: f32 = 0.3;
/// Where this share of a text is the same passages, the rest of a rewrite still has this share of its pairs.
const MIN_VERBATIM_BESIDE_OWN: f32 = 0.15;
const MIN_WORDING_OF_REST: f32 = 0.22;
const MAX_NUMBERS_IN_BOILERPLATE: usize = 9;
/// Numbers up to this are as often spelled out.
const MAX_SMALL_NUMBER: u64 = 12;
/// One figure in another unit, as 1.5吨 and 1500公斤, leaves two numbers unmatched.
const MIN_UNMATCHED_NUMBERS: usize = 3;
/// Figures stand in one place when no more than this lies between two tiles.
const MAX_GAP: usize = 40;

/// A pair whose tiles are laid.
pub(super) struct Screen<'a> {
    pub texts: [&'a str; 2],
    pub sides: &'a [Side; 2],
    pub tiling: &'a Tiling,
    pub recurring: &'a Recurring,
    /// The sentence of each text that was last asked about, and whether it is content.
    pub last_sentences: [RefCell<(Span, bool)>; 2],
}

fn is_digit(code: &u32) -> bool {
    code.wrapping_sub(b'0'.into()) < 10
}

/// The runs of digits among some symbols.
fn numbers(codes: &[u32], within: Range<usize>) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut at = within.start - codes[..within.start].iter().rev().take_while(|code| is_digit(code)).count();
    std::iter::from_fn(move || {
        let start = at + codes[at.min(within.end)..within.end].iter().position(is_digit)?;
        at = start + codes[start..].iter().take_while(|code| is_digit(code)).count();
        Some((value_of(codes[start..at].iter().copied()), start..at))
    })
}

/// Whether a number is too large to be spelled out, and is none of a text's sorted `values`.
fn is_absent(value: u64, values: &[u64]) -> bool {
    value > MAX_SMALL_NUMBER && values.binary_search(&value).is_err()
}

impl Screen<'_> {
    fn codes(&self, side: usize) -> &[u32] {
        &self.sides[side].symbols.codes
    }

    /// The stretches of a text that no tile covers.
    fn untiled(&self, side: usize) -> impl Iterator<Item = Range<usize>> {
        let tiles = self.tiling.along(side).iter().map(move |tile| tile.on(side));
        let (starts, ends) = (tiles.clone().map(|tile| tile.end), tiles.map(|tile| tile.start));
        std::iter::once(0).chain(starts).zip(ends.chain([self.codes(side).len()])).map(|(start, end)| start..end)
    }

    fn is_content(&self, side: usize, symbol: usize) -> bool {
        let (text, at) = (self.texts[side], self.sides[side].symbols.span(symbol..symbol + 1).start);
        let mut last = self.last_sentences[side].borrow_mut();
        if !last.0.contains(&at) {
            let sentence = sentence_at(text, at);
            *last = (sentence.clone(), !self.recurring.dismisses(&text[sentence]));
        }
        last.1
    }

    /// The values of a text's numbers, each once and in order.
    fn values(&self, side: usize) -> Vec<u64> {
        let mut values: Vec<u64> =
            numbers(self.codes(side), 0..self.codes(side).len()).map(|(value, _)| value).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    /// Whether each text has numbers that the other has nowhere, and enough of them that no translation explains it.
    pub fn have_other_figures(&self) -> bool {
        let all = [0, 1].map(|side| self.values(side));
        let is_loose = self.tiling.literal() * 2 < self.codes(0).len().min(self.codes(1).len());
        let count_absent = |side: usize, limit: usize| {
            let absent = self.untiled(side).flat_map(|stretch| numbers(self.codes(side), stretch));
            let absent = absent.filter(|(value, _)| is_absent(*value, &all[1 - side]));
            // Looking for boilerplate costs much, and none has more than a date and a few counts.
            let (mut all, mut certain) = (absent.take(MAX_NUMBERS_IN_BOILERPLATE + limit).collect::<Vec<_>>(), 0);
            if all.len() == MAX_NUMBERS_IN_BOILERPLATE + limit {
                return limit;
            }
            while certain < limit && certain + all.len() >= limit {
                certain += all.pop().map_or(0, |(_, digits)| usize::from(self.is_content(side, digits.start)));
            }
            certain
        };
        // A long rewrite that spells out its figures still has some in digits.
        let has_lost_most = |side: usize| {
            let most = (all[side].len() * 3 / 5).max(4);
            is_loose
                && self.codes(side).len() > MAX_REWRITE
                && !all[1 - side].is_empty()
                && count_absent(side, most) == most
        };
        (0..2).all(|side| count_absent(side, 2) == 2) || (0..2).any(has_lost_most)
    }

    /// Whether two short texts with little wording in common have several numbers between them that the other has in
    /// no form. Two articles on one topic do, and a rewrite does not.
    pub fn have_unmatched_numbers(&self) -> bool {
        let is_numeral = |code: &u32| char::from_u32(*code).is_some_and(|c| !c.is_ascii() && figure::is_numeral(c));
        let unmatched = |side: usize| {
            let (ours, theirs) = (numbers(self.codes(side), 0..self.codes(side).len()), self.values(1 - side));
            let mut absent: Vec<_> = ours.filter(|(value, _)| is_absent(*value, &theirs)).collect();
            absent.sort_unstable_by_key(|(value, _)| *value);
            absent.dedup_by_key(|(value, _)| *value);
            absent.retain(|(_, digits)| self.is_content(side, digits.start));
            // Any numeral of two characters, or with digits before it, may be one of them in another form: 3万 is 30000.
            let runs = self.codes(1 - side).chunk_by(|a, b| is_numeral(b) && (is_numeral(a) || is_digit(a)));
            absent.len().saturating_sub(runs.filter(|run| run.len() > 1).count())
        };
        unmatched(0) + unmatched(1) >= MIN_UNMATCHED_NUMBERS
    }

    /// Whether the texts share too little wording for one to stand for the other, or each has a long stretch of its
    /// own. `verbatim` is how much they share in passages.
    pub fn are_unlike(&self, grams: &mut Grams, verbatim: usize, is_short: bool) -> bool {
        let literal = self.tiling.literal();
        let len = [0, 1].map(|side| self.codes(side).len());
        let (shorter, is_loose) = (usize::from(len[1] < len[0]), literal * 2 < len[0].min(len[1]));
        if is_loose && len[shorter] * 9 < len[1 - shorter] * 5 {
            return true;
        }
        let mut has_own = true;
        for side in [1 - shorter, shorter] {
            let mut long = self.untiled(side).filter(|stretch| stretch.len() >= MIN_OWN_STRETCH).peekable();
            has_own &= !is_short && long.peek().is_some();
            if !is_loose && !has_own {
                return false;
            }
            grams.fill(self.codes(1 - side));
            if is_loose {
                let (shares, least) =
                    (grams.shares(self.codes(side)), if is_short { MIN_WORDING_OF_SHORT } else { MIN_WORDING });
                // Passages that are the same do not make the rest a rewrite.
                let same = verbatim.min(literal) as f32 / len[side] as f32;
                let is_rest_unlike =
                    same > MIN_VERBATIM_BESIDE_OWN && shares.pairs - same < MIN_WORDING_OF_REST * (1.0 - same);
                if shares.singles < least.singles || shares.pairs < least.pairs || is_rest_unlike {
                    return true;
                }
            }
            let is_own = |stretch: Range<usize>| {
                let text = &self.texts[side][self.sides[side].symbols.span(stretch.clone())];
                let said = || {
                    sentences(text).filter(|span| !self.recurring.dismisses(&text[span.clone()])).map(|span| span.len())
                };
                grams.shares(&self.codes(side)[stretch]).pairs < MAX_WORDING_OF_OWN
                    && said()
                        .scan(0, |sum, len| {
                            *sum += len;
                            Some(*sum)
                        })
                        .any(|sum| sum >= 2 * MIN_OWN_STRETCH)
            };
            has_own = has_own && !is_loose && long.any(is_own);
        }
        has_own
    }

    /// Whether the texts are the same but for some of their digits, which are no boilerplate.
    pub fn differ_in_digits_alone(&self) -> bool {
        let [a, b] = [0, 1].map(|side| self.codes(side));
        let differing = || (0..a.len()).filter(|&at| a[at] != b[at]);
        a.len() == b.len()
            && differing().all(|at| is_digit(&a[at]) && is_digit(&b[at]))
            && differing().next().is_some_and(|at| self.is_content(0, at) && self.is_content(1, at))
    }

    /// A whole figure, with its decimals and its unit, from one of its runs of digits.
    fn figure_at(&self, side: usize, digits: Range<usize>) -> Span {
        let (text, span) = (self.texts[side], self.sides[side].symbols.span(digits));
        let start = text[..span.start]
            .strip_suffix('.')
            .map(|before| before.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let start = start.filter(|start| start + 1 < span.start).unwrap_or(span.start);
        start..figure::read(text, start, |_| true).map_or(span.end, |figure| span.end.max(start + figure.len))
    }

    /// The first few figures that stand in the same place in both texts and differ.
    pub fn changed_figures(&self, limit: usize) -> Vec<Finding> {
        let tiles = self.tiling.along(0);
        let before = std::iter::once([0, 0]).chain(tiles.iter().map(|tile| [tile.on(0).end, tile.on(1).end]));
        let after = tiles.iter().map(|tile| tile.start).chain([[0, 1].map(|side| self.codes(side).len())]);
        let gaps =
            before.zip(after).filter(|(from, to)| (0..2).all(|side| to[side].wrapping_sub(from[side]) <= MAX_GAP));
        let changed = gaps.flat_map(|(from, to)| {
            let [a, b] =
                [0, 1].map(|side| numbers(self.codes(side), from[side]..(to[side] + 1).min(self.codes(side).len())));
            a.zip(b).filter(|(a, b)| a.0 != b.0 && self.is_content(0, a.1.start))
        });
        let findings = changed.map(|((_, a), (_, b))| {
            let spans = [self.figure_at(0, a), self.figure_at(1, b)];
            let keys = [0, 1].map(|side| crate::text::word_hash(&self.texts[side][spans[side].clone()]));
            Finding { kind: Kind::Figure, force: Force::Firm, spans, keys, may_be_slip: false, is_of_names: true }
        });
        findings.take(limit).collect()
    }
}
