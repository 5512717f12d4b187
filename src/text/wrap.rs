//! Tells the line breaks that a fixed page width made from those that an author meant.

/// Narrower lines are verse or table rows; wider ones are paragraphs.
const WIDTHS: std::ops::RangeInclusive<usize> = 15..=160;
/// No line of a wrapped text is longer than this, which dismisses most texts at their first paragraph.
const MAX_LINE_BYTES: usize = 3 * *WIDTHS.end();

/// The width at which a text was wrapped.
pub(super) struct HardWrap {
    measure: fn(&str) -> usize,
    full: usize,
}

fn characters(line: &str) -> usize {
    count(line, |byte| byte & 0xc0 != 0x80)
}

/// A line is short enough for 16 bits, in which this is counted many bytes at a time.
fn count(line: &str, test: impl Fn(u8) -> bool) -> usize {
    line.bytes().fold(0u16, |count, byte| count.wrapping_add(test(byte).into())).into()
}

/// Width on a terminal, in Chinese characters, rounded up because a wide character cannot be split.
fn columns(line: &str) -> usize {
    count(line, |byte| byte >= 0xc0) + count(line, |byte| byte.is_ascii()).div_ceil(2)
}

impl HardWrap {
    /// A text counts as wrapped when most of its lines have one same, greatest width and are mostly Chinese. Text
    /// in spaced scripts wraps at spaces, so its breaks must stay.
    pub fn detect(text: &str) -> Option<Self> {
        let (mut breaks, mut start, mut longest) = (0, 0, 0);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            if end - start > MAX_LINE_BYTES {
                return None;
            }
            (breaks, longest) = (breaks + usize::from(end < text.len()), longest.max(end - start));
            start = end;
        }
        // A wrapped text's lines are mostly full, which its size shows without counting any characters.
        if breaks < 2 || text.len() * 2 < longest * breaks {
            return None;
        }
        [characters, columns].into_iter().find_map(|measure: fn(&str) -> usize| {
            let (mut full, mut at_full, mut unfinished) = (0, 0, 0);
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
                let line = &text[std::mem::replace(&mut start, end + 1)..end];
                let line = line.strip_suffix('\r').filter(|_| end < text.len()).unwrap_or(line);
                let width = measure(line);
                if width > full {
                    (full, at_full, unfinished) = (width, 0, 0);
                }
                at_full += usize::from(width == full);
                unfinished += usize::from(width == full && !line.ends_with(|c: char| c.is_ascii_digit()));
            }
            // Rows of a table also have one width, but end in figures.
            let is_wrapped =
                WIDTHS.contains(&full) && at_full >= 2 && at_full * 2 > breaks && unfinished * 2 >= at_full;
            (is_wrapped && text.chars().count() * 3 <= text.len() * 2).then_some(Self { measure, full })
        })
    }

    /// Whether the line-break character at byte `at` ends a full line.
    pub fn breaks_at(&self, text: &str, at: usize) -> bool {
        let before = text[..at].strip_suffix('\r').unwrap_or(&text[..at]);
        (self.measure)(before.rsplit('\n').next().unwrap_or(before)) == self.full
    }
}
