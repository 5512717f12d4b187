//! A text that is folded once and for all, and the way back to the user's own characters.

use std::ops::Range;

use super::fold::fold_reporting;
use super::scan::accelerated;

/// A record of a change counts the unchanged bytes before it in one byte, and its two lengths in half a byte each.
const MAX_UNCHANGED: usize = 255;
const MAX_CHANGED: usize = 15;

/// A folded text, with the changes that undo the folding. Together they are about a tenth longer than the original.
#[derive(Clone, Copy)]
pub struct Folded<'a> {
    /// The folded text.
    pub text: &'a str,
    changes: &'a [u8],
}

/// Folds one text after another, reusing its buffers.
#[derive(Default)]
pub struct Folder {
    text: String,
    changes: Vec<u8>,
}

#[inline(always)]
fn record(changes: &mut Vec<u8>, unchanged: usize, folded: usize, original: &str) {
    // Nearly all are a wide mark or a traditional character.
    if let (..=MAX_UNCHANGED, ..=MAX_CHANGED, &[a, b, c]) = (unchanged, folded, original.as_bytes()) {
        changes.extend_from_slice(&[unchanged as u8, (folded << 4 | 3) as u8, a, b, c]);
    } else {
        record_in_pieces(changes, unchanged, folded, original);
    }
}

fn record_in_pieces(changes: &mut Vec<u8>, mut unchanged: usize, mut folded: usize, mut original: &str) {
    while unchanged > MAX_UNCHANGED {
        changes.extend([MAX_UNCHANGED as u8, 0]);
        unchanged -= MAX_UNCHANGED;
    }
    while unchanged + folded + original.len() > 0 {
        let (some, (piece, rest)) =
            (folded.min(MAX_CHANGED), original.split_at(original.floor_char_boundary(MAX_CHANGED)));
        changes.extend([unchanged as u8, (some << 4 | piece.len()) as u8]);
        changes.extend(piece.bytes());
        (unchanged, folded, original) = (0, folded - some, rest);
    }
}

impl Folder {
    /// Folds `original`, in place of the text before.
    pub fn fold(&mut self, original: &str) -> Folded<'_> {
        self.changes.clear();
        accelerated(
            #[inline(always)]
            || {
                let mut end = 0;
                fold_reporting(
                    original,
                    &mut self.text,
                    #[inline(always)]
                    |folded, source| {
                        record(
                            &mut self.changes,
                            folded.start - std::mem::replace(&mut end, folded.end),
                            folded.len(),
                            &original[source],
                        )
                    },
                )
            },
        );
        Folded { text: &self.text, changes: &self.changes }
    }
}

impl<'a> Folded<'a> {
    /// Appends it to `bytes`, and returns where it ends.
    pub fn pack(self, bytes: &mut Vec<u8>) -> usize {
        bytes.extend((self.text.len() as u32).to_le_bytes());
        bytes.extend_from_slice(self.text.as_bytes());
        bytes.extend_from_slice(self.changes);
        bytes.len()
    }

    /// What [`Self::pack`] wrote, unless the bytes are something else.
    pub fn unpack(bytes: &'a [u8]) -> Option<Self> {
        let (len, rest) = bytes.split_first_chunk()?;
        let (text, changes) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        Some(Self { text: simdutf8::basic::from_utf8(text).ok()?, changes })
    }

    /// The text as the user wrote it.
    pub fn original(self) -> String {
        Origin::new(self).original
    }
}

/// Maps bytes of a folded text to bytes of its original.
pub struct Origin {
    /// The original text, or as much of it as was asked for.
    pub original: String,
    /// The places where lengths change.
    changes: Vec<(Range<u32>, Range<u32>)>,
}

impl Origin {
    /// Undoes the folding, which the texts that never need explaining are spared.
    pub fn new(folded: Folded) -> Self {
        Self::up_to(folded, folded.text.len())
    }

    /// Like [`Self::new`], for ranges that end by folded byte `reach`.
    pub fn up_to(folded: Folded, reach: usize) -> Self {
        let (text, mut records) = (folded.text.as_bytes(), folded.changes);
        let (mut original, mut changes, mut at) = (Vec::with_capacity(reach + reach / 4), Vec::new(), 0);
        while let [unchanged, lengths, rest @ ..] = records
            && let start = at + usize::from(*unchanged)
            && let Some((source, rest)) = rest.split_at_checked(usize::from(lengths & 15))
            && let Some(unchanged) = text.get(at..start).filter(|_| start <= reach)
        {
            original.extend_from_slice(unchanged);
            (at, records) = (start + usize::from(lengths >> 4), rest);
            if at - start != source.len() {
                changes.push((start as u32..at as u32, original.len() as u32..(original.len() + source.len()) as u32));
            }
            original.extend_from_slice(source);
        }
        original.extend_from_slice(text.get(at..folded.text.ceil_char_boundary(reach.max(at))).unwrap_or_default());
        // A record can end inside a character, and so can what lies past the reach.
        let whole =
            simdutf8::compat::from_utf8(&original).or_else(|error| str::from_utf8(&original[..error.valid_up_to()]));
        Self { original: whole.unwrap_or_default().to_owned(), changes }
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
    pub fn slice(&self, folded: Range<usize>) -> &str {
        &self.original[self.range(folded)]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_folded_word_leads_to_its_original_spelling() {
        let mut folder = Folder::default();
        let folded = folder.fold("　　售價\u{200b}爲 ３５００ 元，\r\nＡＢＣ ㎏ 公司");
        for (word, source) in
            [("售价", "售價"), ("3500", "３５００"), ("abc", "ＡＢＣ"), ("kg", "㎏"), ("公司", "公司")]
        {
            let span = folded.text.find(word).map(|start| start..start + word.len()).unwrap();
            assert_eq!(Origin::up_to(folded, span.end).slice(span), source);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn folding_loses_nothing(text in "([雷同]{0,99}[　 \r\n\u{200b}]{0,9}[發著，A㌖ﷺÉ𠮷é5m]{0,3}(5mW)?\\PC?){0,6}") {
            let mut bytes = Vec::new();
            Folder::default().fold(&text).pack(&mut bytes);
            prop_assert_eq!(Folded::unpack(&bytes).unwrap().original(), text);
        }
    }
}
