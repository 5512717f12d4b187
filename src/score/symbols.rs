//! A folded text as a run of the characters that carry content.

use std::ops::Range;

use crate::text::{Span, is_punctuation};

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
        let (bytes, mut at) = (folded.as_bytes(), 0);
        self.codes.clear();
        self.offsets.clear();
        while at < bytes.len() {
            // A run of Chinese characters needs no look at each one's kind.
            let run = bytes[at..].as_chunks::<3>().0;
            let run = &run[..run
                .iter()
                .position(|c| !matches!(c[0], 0xe5..=0xe9) && (c[0] != 0xe4 || c[1] < 0xb8))
                .unwrap_or(run.len())];
            self.codes.extend(
                run.iter().map(|&[a, b, c]| u32::from(a & 0xf) << 12 | u32::from(b & 0x3f) << 6 | u32::from(c & 0x3f)),
            );
            self.offsets.extend((0..run.len() as u32).map(|step| at as u32 + 3 * step));
            at += 3 * run.len();
            let Some(c) = folded[at..].chars().next() else { break };
            if let Some(code) = if is_punctuation(c) { mark_in_figure(folded, at, c) } else { Some(c) } {
                self.codes.push(code as u32);
                self.offsets.push(at as u32);
            }
            at += c.len_utf8();
        }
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
        // A comma stands for a separator of any width, so a span stops short of it.
        let last = char::from_u32(self.codes[symbols.end - 1]).filter(|&c| c != ',').map_or(0, char::len_utf8);
        self.offsets[symbols.start] as usize..self.offsets[symbols.end - 1] as usize + last
    }
}

fn mark_in_figure(folded: &str, at: usize, mark: char) -> Option<char> {
    let bytes = folded.as_bytes();
    if !bytes.get(at + mark.len_utf8()).is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let before = folded[..at].strip_suffix([',', ';', ':', '.', '。']).filter(|_| mark == ' ' || mark == '\n');
    let follows_digit = before.unwrap_or(&folded[..at]).ends_with(|c: char| c.is_ascii_digit());
    match mark {
        '-' => Some(mark),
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
