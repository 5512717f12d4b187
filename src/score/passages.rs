//! The passages that two texts share, and their places in the original texts.

use std::ops::Range;

use super::Recurring;
use super::side::Side;
use super::tiles::Tiling;
use super::units::LONG_TILE;
use crate::text::{Folded, Origin, Span, is_punctuation, sentence_at, sentences};

/// Tiles this close together, in both texts, are one passage with a small edit in it.
const MAX_EDIT: usize = 24;

/// Shared passages, as symbols of each text, in the order of the first.
pub(super) fn shared(tiling: &Tiling) -> Vec<[Range<usize>; 2]> {
    let mut passages: Vec<([Range<usize>; 2], usize)> = Vec::new();
    for tile in tiling.along(0) {
        let follows = |last: &[Range<usize>; 2]| {
            let [a, b] = [0, 1].map(|side| tile.start[side].wrapping_sub(last[side].end));
            a <= MAX_EDIT && b <= MAX_EDIT && a.abs_diff(b) <= MAX_EDIT / 3
        };
        match passages.last_mut() {
            Some((last, matched)) if follows(last) => {
                (last[0].end, last[1].end, *matched) = (tile.on(0).end, tile.on(1).end, *matched + tile.len);
            }
            _ => passages.push(([tile.on(0), tile.on(1)], tile.len)),
        }
    }
    passages.into_iter().filter(|(_, matched)| *matched >= LONG_TILE).map(|(passage, _)| passage).collect()
}

/// Whether a passage has more in it than boilerplate.
pub(super) fn says_something(side: &Side, folded: &str, symbols: &Range<usize>, recurring: &Recurring) -> bool {
    // No run of boilerplate is this long, and looking costs more than all else that most pairs need.
    if symbols.len() > 8 * LONG_TILE {
        return true;
    }
    let (span, mut said) = (side.symbols.span(symbols.clone()), 0);
    let start = sentence_at(folded, span.start).start;
    let sentences = sentences(&folded[start..]).map(|sentence| start + sentence.start..start + sentence.end);
    let content = sentences
        .take_while(|sentence| sentence.start < span.end)
        .filter(|sentence| !recurring.dismisses(&folded[sentence.clone()]));
    content
        .map(|sentence| {
            side.symbols.within(&(sentence.start.max(span.start)..sentence.end.min(span.end).max(span.start))).len()
        })
        .any(|len| {
            said += len;
            said >= LONG_TILE * 3 / 4
        })
}

/// The parts of a passage between the places where a form's wording was left out.
pub(super) fn unbroken(sides: &[Side; 2], passage: &[Range<usize>; 2]) -> Vec<[Range<usize>; 2]> {
    let inner = |side: usize| {
        sides[side].seams.iter().filter(move |&&seam| passage[side].start < seam && seam < passage[side].end)
    };
    let mut cuts: Vec<[usize; 2]> = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        for &seam in inner(side) {
            let level = (seam - passage[side].start + passage[other].start).min(passage[other].end);
            let across = inner(other).copied().find(|near| near.abs_diff(level) <= MAX_EDIT).unwrap_or(level);
            cuts.push(if side == 0 { [seam, across] } else { [across, seam] });
        }
    }
    cuts.extend([passage.each_ref().map(|range| range.start), passage.each_ref().map(|range| range.end)]);
    cuts.sort_unstable();
    let parts = cuts.windows(2).map(|ends| [0, 1].map(|side| ends[0][side]..ends[1][side]));
    parts.filter(|part| !part.iter().any(Range::is_empty)).collect()
}

/// The bytes of a passage in a folded text, with the punctuation that closes it.
pub(super) fn span(side: &Side, folded: &str, symbols: Range<usize>) -> Span {
    let span = side.symbols.span(symbols);
    let closing = folded[span.end..].chars().take(2).take_while(|&c| is_punctuation(c) && c != '\n' && c != ' ');
    span.start..span.end + closing.map(char::len_utf8).sum::<usize>()
}

/// Finds folded spans in an original text, as characters and as code points.
pub(super) struct Locator {
    origin: Origin,
    /// The last place counted, in bytes and in code points. Spans come mostly in order.
    cursor: (usize, usize),
}

impl Locator {
    /// A locator of spans that end by folded byte `reach`.
    pub fn new(text: Folded, reach: usize) -> Self {
        Self { origin: Origin::up_to(text, reach), cursor: (0, 0) }
    }

    pub fn locate(&mut self, span: Span) -> (&str, Range<u32>) {
        let bytes = self.origin.range(span);
        let (byte, point) = self.cursor;
        let start = match bytes.start >= byte {
            true => point + self.origin.original[byte..bytes.start].chars().count(),
            false => point - self.origin.original[bytes.start..byte].chars().count(),
        };
        self.cursor = (bytes.start, start);
        let text = &self.origin.original[bytes];
        (text, start as u32..(start + text.chars().count()) as u32)
    }
}
