//! The audit's overlap rate (查重率): the share of a document that others have too, a form's wording aside.

use std::ops::Range;

use super::task::Channel;
use crate::document::DocId;
use crate::score::Recurring;
use crate::text::{Origin, fold, sentences};

/// The passages that each row shares with others, in code points.
pub(super) const COVERED: Channel<(DocId, Range<u32>)> = Channel::new("covered");

/// The share of a text's letters and digits that lie in `covered`. Each sentence of the form is passed to `ignored`.
pub(super) fn rate(
    text: &str,
    mut covered: Vec<Range<u32>>,
    recurring: &Recurring,
    mut ignored: impl FnMut(&str),
) -> f32 {
    let mut form: Vec<Range<usize>> = Vec::new();
    if recurring.has_form() {
        let folded = fold(text);
        form.extend(sentences(&folded).filter(|span| recurring.is_form(&folded[span.clone()])));
        let origin = Origin::up_to(text, form.last().map_or(0, |last| last.end));
        form.iter_mut().for_each(|span| *span = origin.range(span.clone()));
        form.iter().for_each(|sentence| ignored(&text[sentence.clone()]));
    }
    if covered.is_empty() {
        return 0.0;
    }
    covered.sort_unstable_by_key(|span| span.start);
    let (mut form, mut covered, mut covered_to) = (form.iter().peekable(), covered.iter().peekable(), 0);
    let (mut shared, mut total) = (0u32, 0u32);
    for ((byte, c), point) in text.char_indices().zip(0u32..) {
        while form.next_if(|sentence| sentence.end <= byte).is_some() {}
        while let Some(span) = covered.next_if(|span| span.start <= point) {
            covered_to = covered_to.max(span.end);
        }
        if (crate::text::is_han(c) || c.is_alphanumeric()) && form.peek().is_none_or(|sentence| byte < sentence.start) {
            (shared, total) = (shared + u32::from(point < covered_to), total + 1);
        }
    }
    shared as f32 / total.max(1) as f32
}
