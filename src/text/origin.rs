//! The way back from folded text to the user's own characters.

use std::ops::Range;

use super::fold::fold_reporting;

/// Maps bytes of a folded text to bytes of its original. It records only the places where lengths change.
pub struct Origin<'a> {
    original: &'a str,
    changes: Vec<(Range<u32>, Range<u32>)>,
}

impl<'a> Origin<'a> {
    /// Folds `original` again, so that the texts that never need explaining pay nothing.
    pub fn new(original: &'a str) -> Self {
        Self::up_to(original, usize::MAX)
    }

    /// Like [`Self::new`], for ranges that end by folded byte `reach`.
    pub fn up_to(original: &'a str, reach: usize) -> Self {
        let mut changes = Vec::new();
        let narrow = |range: Range<usize>| range.start as u32..range.end as u32;
        fold_reporting::<true>(original, &mut String::new(), reach, |folded, source| {
            changes.push((narrow(folded), narrow(source)))
        });
        Self { original, changes }
    }

    /// The original bytes that the folded byte at `at` came from.
    fn source_of(&self, at: u32) -> Range<u32> {
        let passed = self.changes.partition_point(|(folded, _)| folded.start <= at);
        let start = match passed.checked_sub(1).map(|last| &self.changes[last]) {
            Some((folded, source)) if at < folded.end => return source.clone(),
            Some((folded, source)) => source.end + (at - folded.end),
            None => at,
        };
        start..start + 1
    }

    /// The original bytes behind a range of folded bytes.
    pub fn range(&self, folded: Range<usize>) -> Range<usize> {
        let start = self.original.floor_char_boundary(self.source_of(folded.start as u32).start as usize);
        if folded.is_empty() {
            return start..start;
        }
        start..self.original.ceil_char_boundary(self.source_of(folded.end as u32 - 1).end as usize)
    }

    /// The original characters behind a range of folded bytes.
    pub fn slice(&self, folded: Range<usize>) -> &'a str {
        &self.original[self.range(folded)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fold;

    #[test]
    fn a_folded_word_leads_to_its_original_spelling() {
        let original = "　　售價\u{200b}爲 ３５００ 元，\r\nＡＢＣ ㎏ 公司";
        let (folded, origin) = (fold(original), Origin::new(original));
        for (word, source) in
            [("售价", "售價"), ("3500", "３５００"), ("abc", "ＡＢＣ"), ("kg", "㎏"), ("公司", "公司")]
        {
            let start = folded.find(word).unwrap();
            assert_eq!(origin.slice(start..start + word.len()), source);
        }
    }
}
