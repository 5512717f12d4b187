//! The words of a sentence, with what the lexicon knows of each. Figures and negators become words of their own.

use super::roles::{Frame, Role};
use crate::lexicon::{Classes, Language, Vector, Vocabulary, Word};
use crate::text::figure::{self, Figure};
use crate::text::{Span, is_han, is_punctuation, word_hash};

/// A part of speech, as coarse as the parse needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Noun,
    Person,
    Place,
    /// A word in a spaced script.
    Foreign,
    Pronoun,
    Time,
    Number,
    Verb,
    /// A verb that is as often a noun: 研究, 影响.
    Gerund,
    Adjective,
    Adverb,
    Preposition,
    Locative,
    Other,
}

impl Part {
    fn from_tag(tag: &str) -> Self {
        match tag.as_bytes() {
            [b'n', b'r', ..] => Self::Person,
            b"ns" => Self::Place,
            [b'n' | b'j' | b's' | b'x' | b'l' | b'g', ..] | b"an" | b"zg" => Self::Noun,
            b"vn" => Self::Gerund,
            [b'v' | b'i', ..] => Self::Verb,
            [b'd', ..] | b"ad" => Self::Adverb,
            [b'a' | b'b' | b'z', ..] => Self::Adjective,
            [b'r', ..] => Self::Pronoun,
            [b't', ..] => Self::Time,
            [b'm' | b'q', ..] => Self::Number,
            b"p" => Self::Preposition,
            b"f" => Self::Locative,
            _ => Self::Other,
        }
    }

    /// Whether it can head a noun phrase.
    pub fn is_nominal(self) -> bool {
        matches!(self, Self::Noun | Self::Person | Self::Place | Self::Foreign | Self::Pronoun | Self::Gerund)
    }
}

/// The punctuation before a word, as far as it says something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    /// None such.
    #[default]
    None,
    /// A dash or a tilde.
    Range,
    /// A comma or 、.
    Pause,
}

/// A word in its sentence.
#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// The folded word.
    pub text: &'a str,
    /// Its first byte in the folded text.
    pub start: usize,
    /// What the lexicon knows of it.
    pub word: Word,
    /// What it shares with words that mean just the same.
    pub key: u64,
    /// The keys of the words that a team's list sets against it.
    pub opposites: &'a [u64],
    /// Its part of speech.
    pub part: Part,
    /// Its value, if it is a figure.
    pub figure: Option<Figure>,
    /// How much it says, by its rarity.
    pub weight: f32,
    /// The number of its clause.
    pub clause: u32,
    /// Whether 、 or a slash stands before it.
    pub follows_list_mark: bool,
    /// The last mark before it.
    pub mark: Mark,
    /// Its role in the clause.
    pub role: Role,
    /// Its clause's place in a chain of cause or sequence.
    pub frame: Frame,
}

impl Token<'_> {
    /// Its bytes in the folded text.
    pub fn span(&self) -> Span {
        self.start..self.start + self.text.len()
    }

    /// Whether it is in any of `classes`.
    pub fn is(&self, classes: Classes) -> bool {
        self.word.classes.has(classes)
    }

    /// Its length in characters, counting a foreign word or a number as a Chinese word of that weight would.
    pub fn size(&self) -> usize {
        self.text.len().div_ceil(3)
    }

    /// Whether leaving it out changes nothing.
    pub fn is_free(&self) -> bool {
        self.figure.map_or(self.is(Classes::FREE), |figure| figure.is_article)
    }

    /// Whether it says little or nothing.
    pub fn is_slight(&self) -> bool {
        self.is_free() || self.is(Classes::LIGHT | Classes::POLITE) && !self.is(Classes::LIMITING)
    }

    /// Whether it is one Chinese character.
    pub fn is_single(&self) -> bool {
        self.text.len() == 3 && self.text.starts_with(is_han)
    }

    /// Whether it is a figure that states something.
    pub fn stated_figure(&self) -> Option<Figure> {
        self.figure.filter(|figure| !figure.is_article)
    }

    /// Its meaning as a vector.
    pub fn vector(&self) -> Vector {
        Vocabulary::get().vector(self.text, &self.word)
    }
}

/// Appends the words of one sentence of a folded text.
pub fn tokenise<'a>(language: &'a Language, folded: &'a str, sentence: Span, tokens: &mut Vec<Token<'a>>) {
    let text = &folded[sentence.clone()];
    let (mut words, first_new) = (Vec::with_capacity(text.len() / 4), tokens.len());
    language.segmenter.tag(text, |span, tag| words.push((span, tag)));
    let mut writer = Writer {
        language,
        text,
        offset: sentence.start,
        clause: 0,
        follows_list_mark: false,
        mark: Mark::None,
        tokens,
    };
    writer.clause = writer.tokens.last().map_or(0, |last| last.clause + 1);
    let (mut at, terms) = (0, language.terms_in(text).collect::<Vec<_>>());
    for (span, tag) in &words {
        while at < span.end {
            if let Some(term) = terms.iter().find(|term| term.start == at) {
                writer.push(term.clone(), language.word(word_hash(&text[term.clone()])), Part::Noun, None);
                at = term.end;
                continue;
            }
            let rest = &text[at..span.end];
            let first = rest.chars().next().unwrap_or(' ');
            let mut word = language.word(word_hash(rest));
            let is_number_word =
                !is_han(first) || rest.len() == 3 || matches!(Part::from_tag(tag), Part::Number | Part::Time);
            let may_be_figure = figure::may_start(first)
                && !word.classes.has(Classes::IDIOMATIC)
                && (is_number_word || rest.trim_start_matches(figure::is_numeral).is_empty() || is_counted(rest));
            let splits_no_word = |end: usize| {
                let holder = words.iter().find(|(span, _)| span.start < end && end < span.end);
                holder.is_none_or(|(held, _)| {
                    held.start <= at || !matches!(language.word(word_hash(&text[held.clone()])).rarity(), ..11.5)
                })
            };
            if may_be_figure && let Some(figure) = figure::read(text, at, splits_no_word) {
                writer.push(at..at + figure.len, Word::default(), Part::Number, Some(figure));
                at += figure.len;
                continue;
            }
            if is_punctuation(first) {
                writer.mark(first);
                at += first.len_utf8();
                continue;
            }
            let (mut end, mut part) = (span.end, Part::from_tag(tag));
            if !is_han(first) {
                // jieba keeps letters, digits and some marks in one word; the figures must come out.
                let is_letter = |c: char| !c.is_ascii() || c.is_ascii_alphabetic() || c == '+' || c == '#';
                end = at + rest.find(|c| !is_letter(c)).unwrap_or(rest.len()).max(first.len_utf8());
                (word, part) = (language.word(word_hash(&text[at..end])), Part::Foreign);
            } else if is_negated(rest, &word) {
                end = at + 3;
                (word, part) = (language.word(word_hash(&text[at..end])), Part::Adverb);
            } else if let Some(head) = compound_head(rest, &word, tag) {
                end = at + head;
                word = language.word(word_hash(&text[at..end]));
            } else if at > span.start
                && writer.tokens.last().is_some_and(|last| last.figure.is_some() || last.is(Classes::NEGATOR))
            {
                part = if writer.tokens.last().is_some_and(|last| last.figure.is_some()) {
                    Part::Noun
                } else {
                    Part::Verb
                };
            }
            writer.push(at..end, word, part, None);
            at = end;
        }
    }
    // 一 is a number where it opens a title (一人一句) or stands before nothing (数学一).
    let is_title = first_new == 0 && sentence.len() == folded.len() && sentence.len() <= 36;
    for at in [0, tokens.len().saturating_sub(1)].into_iter().skip(usize::from(!is_title)) {
        tokens
            .get_mut(at)
            .and_then(|token| token.figure.as_mut())
            .into_iter()
            .for_each(|figure| figure.is_article = false);
    }
}

/// Whether a dictionary word is a numeral and a unit, as 三家 is.
fn is_counted(word: &str) -> bool {
    figure::is_unit(word.trim_start_matches(['第', '半']).trim_start_matches(figure::is_numeral))
}

/// Whether a dictionary word is a negator and what it denies, as 不能 and 未经 are.
fn is_negated(spelling: &str, word: &Word) -> bool {
    let whole = Classes::AFFIRMATIVE | Classes::NEGATOR | Classes::POLAR;
    let rest = spelling.strip_prefix(['不', '没', '未', '无', '非', '勿']).unwrap_or_default();
    !rest.is_empty() && !word.classes.has(whole) && Vocabulary::get().word(word_hash(rest)).is_common()
}

/// The length of the first part of a dictionary word that is two words, as 汽车产业, 该款 and 我要 are. The other text
/// may well have only one of them, or have them apart.
fn compound_head(spelling: &str, word: &Word, tag: &str) -> Option<usize> {
    let known = |part: &str| Vocabulary::get().word(word_hash(part));
    if word.is_listed() || !spelling.is_char_boundary(3) {
        return None;
    } else if spelling.len() == 6 {
        let (first, second) = spelling.split_at(3);
        let points = figure::is_counter(second) && known(first).classes.has(Classes::POINTER);
        let is_modal = matches!(first, "我" | "你" | "他" | "她") && known(second).classes.has(Classes::AUXILIARY);
        return (points || is_modal).then_some(3);
    }
    let is_whole = matches!(tag, "i" | "nr" | "nrt" | "nrfg");
    let splits = [6, 9, 12].into_iter().filter(|&head| !is_whole && head + 6 <= spelling.len());
    splits.into_iter().find(|&head| {
        spelling.split_at_checked(head).is_some_and(|(a, b)| known(a).is_common() && known(b).is_common())
    })
}

struct Writer<'a, 'b> {
    language: &'a Language,
    text: &'a str,
    offset: usize,
    clause: u32,
    follows_list_mark: bool,
    mark: Mark,
    tokens: &'b mut Vec<Token<'a>>,
}

impl Writer<'_, '_> {
    fn mark(&mut self, mark: char) {
        self.follows_list_mark |= matches!(mark, '、' | '/');
        self.mark = match mark {
            '-' | '~' | '—' => Mark::Range,
            ',' | '、' => Mark::Pause,
            _ => self.mark,
        };
        self.clause += u32::from(matches!(mark, ',' | ':' | '—' | '…'));
    }

    /// Whether a word is free here, though it is not everywhere: 款 in 这款, 上 in 在淘宝上, and 呢 after 了.
    fn is_filler(&self, spelling: &str) -> bool {
        let mut clause = self.tokens.iter().rev().take_while(|token| token.clause == self.clause);
        match spelling {
            "呢" => clause.next().is_some_and(|last| last.is(Classes::ASPECT)),
            "上" | "中" | "里" => {
                clause.take(8).skip(1).any(|token| matches!(token.text, "在" | "从" | "于" | "位于"))
            }
            _ => {
                spelling.len() == 3
                    && clause.next().is_some_and(|last| last.is(Classes::POINTER))
                    && figure::is_counter(spelling)
            }
        }
    }

    fn push(&mut self, mut span: Span, mut word: Word, mut part: Part, figure: Option<Figure>) {
        let spelling = &self.text[span.clone()];
        // 好不好 asks; it denies nothing.
        if let [.., asked, negator] = &self.tokens[..]
            && negator.is(Classes::NEGATOR)
            && negator.start == asked.span().end
            && negator.span().end == self.offset + span.start
            && spelling.starts_with(asked.text)
        {
            let polar = Vocabulary::get().word(word_hash("吗"));
            let (start, len) = (asked.start - self.offset, asked.text.len() + negator.text.len());
            self.tokens.truncate(self.tokens.len() - 2);
            self.push(start..start + len, polar, Part::Other, None);
        } else if spelling.len() >= 9
            && let Some((asked, again)) = spelling.split_once(['不', '没'])
            && asked == again
            && !asked.is_empty()
            && !word.classes.has(Classes::POLAR)
        {
            let again = span.end - again.len();
            self.push(span.start..again, Vocabulary::get().word(word_hash("吗")), Part::Other, None);
            (span.start, word) = (again, Vocabulary::get().word(word_hash(asked)));
        }
        // 谁知道 and 谁能 only open a question.
        if let Some(last) = self
            .tokens
            .last_mut()
            .filter(|last| last.text == "谁" && matches!(spelling, "知道" | "能" | "有" | "帮" | "可以" | "给"))
        {
            (last.word.classes, last.weight) = (Classes::FREE | Classes::QUESTION, 0.12);
        }
        if self.is_filler(spelling) {
            word.classes = word.classes | Classes::FREE;
        }
        match self.tokens.last_mut() {
            // Here 对 is "right", and marks nothing.
            Some(last) if last.text == "对" && matches!(spelling, "的" | "了" | "吗" | "么") => {
                (last.word.classes, last.part, last.weight) = (Classes::default(), Part::Adjective, 0.62);
            }
            // 有什么用 asks what a thing is for.
            Some(last) if spelling == "用" && matches!(last.text, "什么" | "啥") => {
                word.classes = Classes::default()
            }
            // 每人 and 每户 are rates of different things.
            Some(last) if last.text == "每" && spelling != "个" && figure::is_counter(spelling) => {
                word.classes = Classes::default()
            }
            // After who does it, 还是 is "still", not "or".
            Some(last)
                if spelling == "还是" && last.part == Part::Pronoun && !self.text.contains(['?', '吗', '呢']) =>
            {
                word = Vocabulary::get().word(word_hash("仍然"));
            }
            _ => {}
        }
        // With nothing before it, 地 is no particle, but part of a name.
        if spelling == "地" && self.tokens.last().is_none_or(|last| last.clause != self.clause) {
            word.classes = Classes::default();
        }
        if word.classes.has(Classes::PLACE) {
            part = Part::Place;
        }
        let mut token = Token {
            text: &self.text[span.clone()],
            start: self.offset + span.start,
            word,
            key: figure.map_or(word.meaning, |figure| figure.quantity),
            opposites: self.language.opposites(&word),
            part,
            figure,
            weight: 0.0,
            clause: self.clause,
            follows_list_mark: std::mem::take(&mut self.follows_list_mark),
            mark: std::mem::take(&mut self.mark),
            role: Role::None,
            frame: Frame::None,
        };
        token.weight = match figure {
            _ if token.is_free() => 0.12,
            Some(_) => 1.0,
            None if token.is_slight() => 0.22,
            None if token.is_single() => ((word.rarity() - 1.0) / 11.0).clamp(0.62, 0.9),
            None => ((word.rarity() - 1.0) / 11.0).clamp(0.3, 1.25),
        };
        self.tokens.push(token);
    }
}
