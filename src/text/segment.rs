//! Cuts folded text into words. This is the only file that knows jieba.

use std::sync::OnceLock;

use jieba_rs::Jieba;

use super::{Span, is_spaced_letter};

/// jieba's working memory grows with its input, so a book is fed in pieces of this many bytes.
const PIECE_BYTES: usize = 1 << 16;

/// An entry of a user dictionary.
#[derive(
    Clone, Debug, PartialEq, borsh::BorshSerialize, borsh::BorshDeserialize, serde::Serialize, serde::Deserialize,
)]
pub struct UserWord {
    /// The folded word.
    pub word: String,
    /// Its count, on the scale of jieba's dictionary. Without one it gets enough to stay whole.
    pub frequency: Option<usize>,
    /// Its jieba part-of-speech tag.
    pub tag: Option<String>,
}

/// Segments text. The dictionary takes a tenth of a second to load, so that happens at first use.
#[derive(Default)]
pub struct Segmenter {
    user_words: Vec<UserWord>,
    jieba: OnceLock<Jieba>,
}

impl Segmenter {
    /// The segmenter and dictionary that keys are made with. An index records it.
    pub const VERSION: &str = "jieba-rs 0.12.1";

    /// A segmenter that also knows `user_words`.
    pub fn new(user_words: Vec<UserWord>) -> Self {
        Self { user_words, jieba: OnceLock::new() }
    }

    fn jieba(&self) -> &Jieba {
        self.jieba.get_or_init(|| {
            let mut jieba = Jieba::new();
            for entry in &self.user_words {
                jieba.add_word(&entry.word, entry.frequency, Some(entry.tag.as_deref().unwrap_or("n")));
            }
            jieba
        })
    }

    /// Loads the dictionary now, for a caller that has other work to overlap it with.
    pub fn warm_up(&self) {
        self.jieba();
    }

    /// Whether the dictionary has `word`.
    pub fn knows(&self, word: &str) -> bool {
        self.jieba().has_word(word)
    }

    /// Calls `emit` with each word and mark in turn. `guess_names` joins characters into words that the
    /// dictionary lacks, for a sixth more time.
    pub fn cut(&self, folded: &str, guess_names: bool, mut emit: impl FnMut(Span)) {
        for piece in pieces(folded) {
            let tokens = self.jieba().cut(&folded[piece.clone()], guess_names);
            let spans = tokens.iter().map(|token| (piece.start + token.byte_start..piece.start + token.byte_end, ()));
            join_letters(folded, spans, |span, ()| emit(span));
        }
    }

    /// Like [`Self::cut`], with each word's part-of-speech tag. It guesses no names, so a typo stays a stray character.
    pub fn tag<'a>(&'a self, folded: &'a str, mut emit: impl FnMut(Span, &'a str)) {
        for piece in pieces(folded) {
            let tags = self.jieba().tag(&folded[piece.clone()], false);
            let spans = tags.iter().map(|tag| (piece.start + tag.byte_start..piece.start + tag.byte_end, tag.tag));
            join_letters(folded, spans, &mut emit);
        }
    }
}

fn pieces(folded: &str) -> impl Iterator<Item = Span> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let mut end = folded.floor_char_boundary(start + PIECE_BYTES);
        if end < folded.len() {
            end = folded[start..end].rfind([',', '\n', ' ']).map_or(end, |mark| start + mark + 1);
        }
        let piece = start..end;
        start = end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// jieba takes Cyrillic, Greek, Hangul and accented words apart letter by letter; this puts them together again.
#[inline]
fn join_letters<T>(folded: &str, spans: impl Iterator<Item = (Span, T)>, mut emit: impl FnMut(Span, T)) {
    let mut spans = spans.peekable();
    while let Some((mut span, label)) = spans.next() {
        let may_be_letters = !matches!(folded.as_bytes()[span.start], 0xe3..=0xe9 | ..b'a');
        while may_be_letters
            && folded[..span.end].ends_with(is_spaced_letter)
            && let Some((next, _)) = spans.next_if(|(next, _)| folded[next.start..].starts_with(is_spaced_letter))
        {
            span.end = next.end;
        }
        emit(span, label);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fold;

    fn words(segmenter: &Segmenter, text: &str) -> Vec<String> {
        let (folded, mut words) = (fold(text), Vec::new());
        segmenter.cut(&folded, false, |span| words.push(folded[span].to_owned()));
        words.retain(|word| word != " ");
        words
    }

    #[test]
    fn other_scripts_are_words() {
        assert_eq!(
            words(&Segmenter::default(), "学习Москва和naïve 서울"),
            ["学习", "москва", "和", "nai\u{308}ve", "서울"]
        );
    }

    #[test]
    fn a_user_word_stays_whole() {
        let segmenter = Segmenter::new(vec![UserWord { word: "雷同检测".into(), frequency: None, tag: None }]);
        assert_eq!(words(&segmenter, "雷同检测很快"), ["雷同检测", "很快"]);
    }
}
