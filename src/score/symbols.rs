//! A folded text as a run of the characters that carry content.

use std::ops::Range;
use std::sync::LazyLock;

use crate::text::scan::{OTHER_WIDTH, accelerated, each_code};
use crate::text::{Span, is_punctuation};

static IS_CONTENT: LazyLock<Box<[bool; 0x10000]>> =
    LazyLock::new(|| Box::new(std::array::from_fn(|code| !char::from_u32(code as u32).is_some_and(is_punctuation))));

/// The content characters of a text, each with its place.
#[derive(Default)]
pub(super) struct Symbols {
    pub codes: Vec<u32>,
    offsets: Vec<u32>,
}

impl Symbols {
    /// Reads `folded`, in place of what was read before. Punctuation is left out, except where it is part of a
    /// figure: between digits, and as a sign.
    pub fn read(&mut self, folded: &str) {
        accelerated(
            #[inline(always)]
            || self.read_inlined(folded),
        );
    }

    #[inline(always)]
    fn read_inlined(&mut self, folded: &str) {
        let (is_content, room) = (&**IS_CONTENT, folded.chars().count() + 1);
        self.codes.resize(room, 0);
        self.offsets.resize(room, 0);
        let (codes, offsets) = (&mut self.codes[..room], &mut self.offsets[..room]);
        let (mut len, mut follows_mark) = (0, false);
        each_code(
            folded,
            #[inline(always)]
            |at, code| {
                let (mut counts, mut code) = (is_content[usize::from(code)], u32::from(code));
                if code == u32::from(OTHER_WIDTH) {
                    let c = folded[at..].chars().next().unwrap_or_default();
                    (counts, code) = (!is_punctuation(c), c.into());
                } else if follows_mark & (code.wrapping_sub(b'0'.into()) < 10)
                    && let Some(mark) = mark_in_figure(folded, offsets[len] as usize)
                {
                    codes[len] = mark.into();
                    len += 1;
                }
                // Written always and kept if it counts, since a branch here would fail at every comma.
                (codes[len], offsets[len], follows_mark) = (code, at as u32, !counts);
                len += usize::from(counts);
            },
        );
        self.truncate(len);
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Moves some symbols forward to position `to`, and returns their new positions.
    pub fn move_to(&mut self, symbols: Range<usize>, to: usize) -> Range<usize> {
        self.codes.copy_within(symbols.clone(), to);
        self.offsets.copy_within(symbols.clone(), to);
        to..to + symbols.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.codes.truncate(len);
        self.offsets.truncate(len);
    }

    /// The first symbol that starts at or after a byte, searching a sentence's length on from symbol `from`.
    pub fn first_from(&self, from: usize, byte: usize) -> usize {
        let reach = self.offsets.get(from).map_or(0, |&offset| byte.saturating_sub(offset as usize));
        let near = &self.offsets[from..(from + reach).min(self.len())];
        from + near.partition_point(|&offset| (offset as usize) < byte)
    }

    /// The symbols that start within some bytes of the text.
    pub fn within(&self, span: &Span) -> Range<usize> {
        let first_from = |byte: usize| self.offsets.partition_point(|&offset| (offset as usize) < byte);
        first_from(span.start)..first_from(span.end)
    }

    /// The bytes of the text from the first of some symbols to the last. The range must not be empty.
    pub fn span(&self, symbols: Range<usize>) -> Span {
        // A comma or a hyphen stands for a mark of any width, so a span stops short of it.
        let last =
            char::from_u32(self.codes[symbols.end - 1]).filter(|&c| c != ',' && c != '-').map_or(0, char::len_utf8);
        self.offsets[symbols.start] as usize..self.offsets[symbols.end - 1] as usize + last
    }
}

/// What the mark at byte `at`, which stands before a digit, counts as.
fn mark_in_figure(folded: &str, at: usize) -> Option<char> {
    let mark = folded[at..].chars().next()?;
    let before = folded[..at].strip_suffix([',', ';', ':', '.', '。']).filter(|_| mark == ' ' || mark == '\n');
    let follows_digit = before.unwrap_or(&folded[..at]).ends_with(|c: char| c.is_ascii_digit());
    match mark {
        '-' | '~' | '—' => Some('-'),
        '.' | ':' | '/' | '*' | '^' if follows_digit => Some(mark),
        _ => follows_digit.then_some(','),
    }
}

#[cfg(test)]
mod tests {
    use super::Symbols;

    #[test]
    fn every_span_lies_between_characters() {
        let (text, mut symbols) = ("比分1、2和3。4,5 6—7,气温-8度𠮷é9.5", Symbols::default());
        symbols.read(text);
        for end in 1..=symbols.len() {
            assert!((0..end).all(|start| text.get(symbols.span(start..end)).is_some()), "{end}");
        }
    }
}
