//! The audit's overlap rate (查重率): the share of a document that others have too, a form's wording aside.

use std::ops::Range;

use super::task::Channel;
use crate::document::DocId;
use crate::score::Recurring;
use crate::text::{Folded, Origin, Span, sentences};

/// `run.json` shows this many sentences of a form.
pub(super) const MAX_FORM_SENTENCES: usize = 300;

/// The passages that each row shares with others, in code points.
pub(super) const COVERED: Channel<(DocId, Range<u32>)> = Channel::new("covered");

/// The sentences of a text that are a form's wording.
fn form_in<'a>(folded: &'a str, recurring: &'a Recurring) -> impl Iterator<Item = Span> + 'a {
    sentences(if recurring.has_form() { folded } else { "" }).filter(|span| recurring.is_form(&folded[span.clone()]))
}

/// Adds to `wording` the sentences of a form that a text has, as the user wrote them, until it has enough.
pub(super) fn collect_form(folded: Folded, recurring: &Recurring, wording: &mut Vec<String>) {
    let origin = std::cell::LazyCell::new(|| Origin::new(folded));
    for sentence in form_in(folded.text, recurring).map(|span| origin.slice(span)) {
        if wording.len() < MAX_FORM_SENTENCES && !wording.iter().any(|known| known == sentence) {
            wording.push(sentence.to_owned());
        }
    }
}

/// The share of a text's letters and digits that lie in `covered`.
pub(super) fn rate(folded: Folded, mut covered: Vec<Range<u32>>, recurring: &Recurring) -> f32 {
    if covered.is_empty() {
        return 0.0;
    }
    let origin = Origin::new(folded);
    let form: Vec<_> = form_in(folded.text, recurring).map(|span| origin.range(span)).collect();
    covered.sort_unstable_by_key(|span| span.start);
    let (mut form, mut covered, mut covered_to) = (form.iter().peekable(), covered.iter().peekable(), 0);
    let (mut shared, mut total) = (0u32, 0u32);
    for ((byte, c), point) in origin.original.char_indices().zip(0u32..) {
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
