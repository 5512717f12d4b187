//! Cuts folded text into sentences and clauses.

use std::ops::Range;

/// A range of bytes in a folded text.
pub type Span = Range<usize>;

/// A sentence longer than this is cut further, so that text without punctuation costs no more than any other.
const MAX_SENTENCE_BYTES: usize = 480;

/// The sentences of a folded text, without their closing marks. A heading or a line of a list is one too.
pub fn sentences(folded: &str) -> impl Iterator<Item = Span> {
    let bytes = folded.as_bytes();
    let (mut start, mut stop) = (0, (0, 0));
    std::iter::from_fn(move || {
        while start < bytes.len() {
            if stop.1 <= start {
                stop = next_stop(bytes, start);
            }
            let (end, next) =
                if stop.0.saturating_sub(start) > MAX_SENTENCE_BYTES { soft_cut(folded, start) } else { stop };
            let mut span = start..end.max(start);
            start = next;
            // A closing quote follows the full stop of the sentence before.
            while span.start < span.end && matches!(bytes[span.start], b'"' | b'\'' | b' ' | b')') {
                span.start += 1;
            }
            if !span.is_empty() {
                return Some(span);
            }
        }
        None
    })
}

/// The sentence that holds a byte, or as much of it as lies near.
pub fn sentence_at(folded: &str, at: usize) -> Span {
    let near = folded.floor_char_boundary(at.saturating_sub(MAX_SENTENCE_BYTES))
        ..folded.floor_char_boundary(at + MAX_SENTENCE_BYTES);
    let line =
        memchr::memrchr(b'\n', &folded.as_bytes()[near.start..at]).map_or(near.start, |before| near.start + before + 1);
    let mut spans = sentences(&folded[line..near.end]).map(|span| line + span.start..line + span.end);
    spans.find(|span| at < span.end).unwrap_or(at..at)
}

/// Where the sentence that holds byte `at` ends, and where the next one starts.
fn next_stop(bytes: &[u8], mut at: usize) -> (usize, usize) {
    loop {
        at = super::scan::next_closing_mark(bytes, at);
        match bytes[at..] {
            [] => return (at, at),
            [b'\n' | b'!' | b'?' | b';', ..] | [b'.'] | [b'.', b' ' | b'\n' | 0x80.., ..] => return (at, at + 1),
            // 。 and the 】 that closes a label.
            [0xe3, 0x80, 0x82 | 0x91, ..] => return (at, at + 3),
            _ => at += 1,
        }
    }
}

/// Cuts an overlong sentence at a place that its content chooses, so that two copies soon cut at the same places.
fn soft_cut(folded: &str, start: usize) -> (usize, usize) {
    let from = folded.ceil_char_boundary(start + MAX_SENTENCE_BYTES / 8);
    let window = &folded[from..folded.floor_char_boundary(start + MAX_SENTENCE_BYTES)];
    let mut recent = 0u64;
    let ranked = window.char_indices().map(|(offset, c)| {
        recent = recent << 16 | c as u64;
        let splits_a_word = c.is_ascii_alphanumeric() || c == '.';
        (c != ',' && c != ' ', splits_a_word, super::mix(recent, 0), offset + c.len_utf8())
    });
    let cut = from + ranked.skip(4).min().map_or(window.len(), |best| best.3);
    (cut, cut)
}

/// The comma-separated parts of a sentence.
pub fn clauses(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split(',').filter(|clause| !clause.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_and_addresses_do_not_end_a_sentence() {
        let text = "标题\n他说:\"涨了1.5元。\"见a.cn!it works. 好.完";
        let found: Vec<_> = sentences(text).map(|span| &text[span]).collect();
        assert_eq!(found, ["标题", "他说:\"涨了1.5元", "见a.cn", "it works", "好", "完"]);
    }

    #[test]
    fn text_without_punctuation_is_cut_and_loses_nothing() {
        let text: String = (0..3000u32).filter_map(|i| char::from_u32(0x4e00 + i * 7 % 2000)).collect();
        let spans: Vec<_> = sentences(&text).collect();
        assert!(spans.iter().all(|span| span.len() <= MAX_SENTENCE_BYTES));
        assert_eq!(spans.into_iter().map(|span| &text[span]).collect::<String>(), text);
    }
}
