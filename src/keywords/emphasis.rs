//! The weights that a word's place gives it: in the title, the first paragraph, or a paragraph's first sentence.

use super::Terms;
use crate::text::sentences;

const IN_TITLE: f32 = 3.0;
const IN_LEAD: f32 = 2.0;
/// A longer first line is a paragraph.
const MAX_TITLE_BYTES: usize = 150;

/// The stretches of a folded text, each as the byte that it ends at and its weight, in order.
fn stretches(folded: &str) -> Vec<(usize, f32)> {
    let first = folded.split_once('\n').map(|(first, _)| first);
    let has_title = first.is_some_and(|first| first.len() <= MAX_TITLE_BYTES && !first.ends_with('。'));
    let (mut stretches, mut start) = (Vec::new(), 0);
    for (number, line) in folded.split_inclusive('\n').enumerate() {
        let end = start + line.len();
        if number == 0 && has_title {
            stretches.push((end, IN_TITLE));
        } else if number == usize::from(has_title) && end < folded.len() {
            stretches.push((end, IN_LEAD));
        } else {
            stretches.extend([(start + sentences(line).next().map_or(0, |first| first.end), IN_LEAD), (end, 1.0)]);
        }
        start = end;
    }
    stretches
}

/// For each term, what its places add to its count.
pub(super) fn extra_counts(folded: &str, terms: &Terms) -> Vec<f32> {
    let (mut extra, mut stretches) = (vec![0.0; terms.distinct().len()], stretches(folded).into_iter().peekable());
    for occurrence in terms.sequence() {
        while stretches.next_if(|&(end, _)| end <= occurrence.byte as usize).is_some() {}
        extra[occurrence.term as usize] += stretches.peek().map_or(0.0, |(_, weight)| weight - 1.0);
    }
    extra
}
