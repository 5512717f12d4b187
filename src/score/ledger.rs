//! Sums what the units of a pair showed, and decides what it amounts to.
//!
//! A lone changed word in equal wording is a changed fact. The same word among fifty other changes of wording, or
//! fifty typos, is noise. So the ledger first finds the pair's regime, and then weighs each finding by it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Finding, Force};
use super::verdict::Kind;
use crate::text::Span;

/// A text is garbled when it has this many slips, and they are most of what differs.
const MIN_SLIPS: usize = 3;
/// A text is reworded when this many different words were replaced by their like, one in so many characters.
const MIN_REWORDINGS: usize = 5;
const MAX_CHARACTERS_PER_REWORDING: usize = 110;
/// It must also have this many rewordings and gaps in all. A few synonyms are an editor's work, and then a word that
/// is no synonym was changed on purpose.
const MIN_CHANGES: usize = 16;
const MIN_CHANGES_OF_SHORT: usize = 20;
/// A rewritten text parts from its source about this often.
const MAX_CHARACTERS_PER_GAP: usize = 12;
/// Among this many gaps of a rewrite, one looks by chance like a changed negation, opposite or role.
const GAPS_PER_ACCIDENT: usize = 50;
/// Among this many slips, one makes another real word by chance.
const SLIPS_PER_ACCIDENT: usize = 30;
/// A shorter statement has no room for doubt.
const MIN_SENTENCE: usize = 16;
/// In a shorter text, a few changed clauses can look like a rewrite of the whole.
const MIN_TRANSLATION: usize = 350;
const MIN_SEMANTIC_OF_REWRITE: f32 = 0.64;
/// Shorter texts are too short for either: every word in them counts.
const MIN_NOISY_LENGTH: usize = 60;

/// What kind of difference runs through a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Regime {
    /// None: every difference means something.
    Clean,
    /// Stray characters, from typing or scanning.
    Garbled,
    /// Words swapped one for one, in sentences that are otherwise the same.
    Swapped,
    /// Sentences built anew, as by a second translator.
    Rewritten,
}

/// Words that one text has and the other lacks, making up whole clauses.
#[derive(Clone, Debug)]
pub(super) struct OwnContent {
    pub span: Span,
    pub size: usize,
    pub has_digits: bool,
}

/// Weighted sums over the pair, and what was found in it.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// Each text's length in symbols, boilerplate aside.
    pub len: [usize; 2],
    /// How much of that the other text has.
    pub found: [f32; 2],
    /// How much of both lies in sentences that are the same letter for letter.
    pub verbatim: usize,
    /// How much the texts share in stretches of several words.
    pub literal: usize,
    /// The size of the words with no counterpart at all.
    pub missing: [usize; 2],
    pub own: [Vec<OwnContent>; 2],
    pub findings: Vec<Finding>,
    /// How many of the findings no regime would excuse.
    pub certain_conflicts: usize,
    /// Headings that stand before each other's passages.
    pub traded_headings: Vec<Finding>,
    /// Gaps that a typo explains, and gaps of any kind.
    pub slips: FxHashSet<u64>,
    /// How many of the slips do not even sound right. Those make real words by chance more often.
    pub garbled: usize,
    pub strays: usize,
    pub gaps: usize,
    /// The pairs of different words that mean much the same.
    pub rewordings: FxHashSet<(u64, u64)>,
    /// The words among them that are listed synonyms, or no nouns.
    pub sure_rewordings: FxHashSet<u64>,
    /// Whether any word was replaced, added, or moved within its sentence.
    pub is_reworded_at_all: bool,
    /// The places where the wording differs and surely says the same.
    pub harmless: usize,
    /// Whether both texts are just a question, which states nothing that a small word could change.
    pub is_question: bool,
    /// Whether, if so, they are put too differently for that.
    pub asks_otherwise: bool,
    /// Whether both texts have full stops, which headlines and titles lack.
    pub is_prose: bool,
    /// The figures of the sentences that differ.
    pub figures: [FxHashSet<u64>; 2],
    /// Similarity, semantic, structure and word order, each times the length that it was measured on.
    pub sums: [f32; 4],
}

impl Ledger {
    pub fn add_measures(&mut self, measures: [f32; 4], len: usize) {
        self.sums.iter_mut().zip(measures).for_each(|(sum, measure)| *sum += measure * len as f32);
    }

    pub fn measures(&self) -> [f32; 4] {
        self.sums.map(|sum| (sum / (self.len[0] + self.len[1]).max(1) as f32).clamp(0.0, 1.0))
    }

    pub fn coverage(&self, side: usize) -> f32 {
        (self.found[side] / self.len[side].max(1) as f32).clamp(0.0, 1.0)
    }

    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.certain_conflicts +=
            findings.iter().filter(|finding| finding.force == Force::Firm && !finding.may_be_slip).count();
        self.findings.extend(findings);
    }

    pub fn regime(&self) -> Regime {
        let len = self.len[0].min(self.len[1]);
        if len < MIN_NOISY_LENGTH {
            return Regime::Clean;
        }
        let replaced: FxHashSet<_> =
            self.findings.iter().filter(|finding| finding.force > Force::Suspect).map(|finding| finding.keys).collect();
        if self.slips.len() >= MIN_SLIPS
            && (self.slips.len() + self.strays) * 10 >= self.gaps * 7
            && self.slips.len() * 3 >= self.strays
        {
            Regime::Garbled
        } else if self.rewordings.len() < MIN_REWORDINGS
            || self.rewordings.len() + self.gaps
                < if len < MIN_TRANSLATION { MIN_CHANGES_OF_SHORT } else { MIN_CHANGES }
            || self.rewordings.len() * 5 < replaced.len()
            || self.sure_rewordings.len() * 4 < self.rewordings.len().max(8)
        {
            Regime::Clean
        } else if self.gaps * MAX_CHARACTERS_PER_GAP >= len
            || self.literal * 4 < len && self.rewordings.len() * 14 >= len
        {
            Regime::Rewritten
        } else if self.rewordings.len() * MAX_CHARACTERS_PER_REWORDING >= len.min(20_000)
            && self.rewordings.len() * 3 >= replaced.len()
            && self.verbatim * 5 <= (self.len[0] + self.len[1]) * 4
        {
            Regime::Swapped
        } else {
            Regime::Clean
        }
    }

    /// In a noisy pair, drops what only seems to be missing because sentences repeat or were cut differently:
    /// the words whose character pairs `is_elsewhere` in the other text.
    pub fn forgive_misalignment(&mut self, texts: [&str; 2], mut is_elsewhere: impl FnMut(usize, &Span) -> bool) {
        for side in 0..2 {
            let mut is_found = |span: &Span| {
                let mut numbers = texts[side][span.clone()].split(|c: char| !c.is_ascii_digit() && c != '.');
                is_elsewhere(side, span)
                    && numbers.all(|number| number.len() < 2 || near(texts[1 - side], span.start).contains(number))
            };
            self.own[side].retain(|own| !is_found(&own.span));
            for finding in self.findings.iter_mut().filter(|finding| finding.force == Force::Phrase) {
                if finding.spans[side].len() > finding.spans[1 - side].len() && is_found(&finding.spans[side]) {
                    finding.force = Force::Doubtful;
                }
            }
        }
    }

    /// The findings that count as conflicting facts in this regime, the most telling first.
    pub fn conflicts(&self, regime: Regime, texts: [&str; 2]) -> Vec<&Finding> {
        let mut repeats = FxHashMap::<[u64; 2], usize>::default();
        self.findings.iter().for_each(|finding| *repeats.entry(finding.keys).or_default() += 1);
        let lacks = |side: usize, finding: &Finding| {
            let words = &texts[side][finding.spans[side].clone()];
            match finding.kind {
                _ if words.is_empty() => false,
                Kind::Figure => !self.figures[1 - side].contains(&finding.keys[side]),
                // 孙女 is not elsewhere for being in the 外孙女 that faces it.
                _ if finding.kind == Kind::Term && texts[1 - side][finding.spans[1 - side].clone()].contains(words) => {
                    true
                }
                _ => !near(texts[1 - side], finding.spans[1 - side].start).contains(words),
            }
        };
        let is_nowhere = |finding: &Finding| match finding.kind {
            Kind::Figure => lacks(0, finding) || lacks(1, finding),
            _ => lacks(0, finding) && lacks(1, finding),
        };
        let is_short = self.len[0].min(self.len[1]) < MIN_TRANSLATION;
        let counts = |finding: &&Finding| {
            let is_consistent = |times: usize| repeats[&finding.keys] >= times && is_nowhere(finding);
            match (regime, finding.force) {
                (Regime::Garbled, _) if finding.may_be_slip && finding.keys.contains(&0) => false,
                (Regime::Garbled, _) if finding.may_be_slip => {
                    is_consistent(3) || finding.kind == Kind::Name && is_consistent(2)
                }
                (_, Force::Firm) => true,
                (Regime::Clean, Force::Suspect) => self.harmless < 2 || !self.is_prose,
                (Regime::Clean, force) => force > Force::Doubtful,
                (Regime::Garbled, Force::Doubtful) => false,
                (Regime::Garbled, Force::UnlessElsewhere) => is_nowhere(finding),
                (Regime::Garbled, _) => finding.kind != Kind::Term || !is_debris(finding),
                (_, Force::UnlessElsewhere) => is_nowhere(finding),
                (_, Force::Specific) => is_short && (regime == Regime::Swapped || self.literal * 3 > self.len[0] * 2),
                (_, Force::Pointed) => regime == Regime::Swapped || is_short,
                (_, force) => regime == Regime::Swapped && force == Force::Phrase,
            }
        };
        let is_in_a_cycle = |heading: &&Finding| {
            let faces =
                |side: usize| self.traded_headings.iter().any(|other| other.keys[1 - side] == heading.keys[side]);
            faces(0) && faces(1)
        };
        let mut conflicts: Vec<_> = self.findings.iter().filter(counts).collect();
        let is_hard = |finding: &&Finding| {
            let has_digits =
                (0..2).any(|side| texts[side][finding.spans[side].clone()].bytes().any(|b| b.is_ascii_digit()));
            let is_paired = !finding.keys.contains(&0);
            finding.kind == Kind::Figure && has_digits && is_paired
                || finding.kind == Kind::Name && (finding.force == Force::Firm || repeats[&finding.keys] > 2)
        };
        if regime == Regime::Rewritten && self.len[0].min(self.len[1]) > 2 * MIN_NOISY_LENGTH {
            // One translator numbers a list or writes 1轮 where the other does not.
            let is_digit = |text: &str| {
                text.bytes().filter(u8::is_ascii_digit).count() == 1
                    && text.len() <= 4
                    && !text.ends_with(['%', '年', '月', '元'])
            };
            conflicts.retain(|finding| {
                !(finding.keys.contains(&0) && (0..2).any(|side| is_digit(&texts[side][finding.spans[side].clone()])))
            });
        }
        // Two words that were each swapped for a synonym can seem to have traded places.
        let is_of_words = |finding: &&Finding| {
            matches!(finding.kind, Kind::Role | Kind::Term) && finding.force > Force::Phrase && !finding.is_of_names
        };
        if regime == Regime::Swapped
            && conflicts.len() <= self.gaps / GAPS_PER_ACCIDENT
            && conflicts.iter().all(is_of_words)
        {
            conflicts.clear();
        }
        if regime == Regime::Rewritten
            && conflicts.len() <= self.gaps / GAPS_PER_ACCIDENT
            && !conflicts.iter().any(is_hard)
        {
            conflicts.clear();
        }
        // Where no mark ends a sentence, a slip can move the cut, and leave a word on the other side of it.
        let most_excess = if self.is_prose { 6 } else { 12 };
        let could_be_garbled = |finding: &&Finding| {
            let excess = finding.spans[0].len().abs_diff(finding.spans[1].len());
            (Force::Plain..=Force::Pointed).contains(&finding.force) && excess <= most_excess
                || finding.force == Force::Suspect && excess == 0
        };
        if regime == Regime::Garbled
            && conflicts.len() <= (self.slips.len() + 2 * self.garbled) / SLIPS_PER_ACCIDENT
            && conflicts.iter().all(could_be_garbled)
        {
            conflicts.clear();
        }
        conflicts.extend(self.traded_headings.iter().take(200).filter(is_in_a_cycle));
        conflicts.sort_by_key(|finding| finding.kind == Kind::Term);
        conflicts
    }

    /// Whether a text has more of its own than the regime explains.
    pub fn has_own_content(&self, side: usize, regime: Regime) -> bool {
        let own = &self.own[side];
        let total: usize = own.iter().map(|content| content.size).sum();
        let longest = own.iter().map(|content| content.size).max().unwrap_or(0);
        let has_digits = own.iter().any(|content| content.has_digits);
        match regime {
            Regime::Clean => total > 0,
            Regime::Garbled => has_digits || longest > 4,
            Regime::Swapped => has_digits || longest > 11 || total > 12 + self.len[side] / 100,
            // A translator adds a heading, and puts a clause so differently that no word of it is recognised.
            Regime::Rewritten => {
                let is_stated = own.iter().any(|content| content.has_digits && content.size > self.len[side] / 25);
                is_stated || longest > (self.len[side] / 13).clamp(14, 70) || total * 9 > self.len[side] * 2
            }
        }
    }

    /// Whether hardly a phrase is left as it was, and yet neither text has anything of its own, and there is not even
    /// a faint sign of another name or a reversed claim. Models overlook just those.
    pub fn is_free_rewrite(&self, regime: Regime) -> bool {
        let is_telling = |finding: &Finding| match finding.kind {
            Kind::Negation => !finding.keys.contains(&0),
            kind => matches!(kind, Kind::Name | Kind::Opposite),
        };
        regime == Regime::Rewritten
            && !self.findings.iter().any(is_telling)
            && self.literal * 6 < self.len[0].min(self.len[1])
            && (0..2).all(|side| !self.has_own_content(side, regime))
    }

    /// Whether a finding is only more of what the `holder` has of its own, at an end of the other text.
    pub fn adjoins_own_content(&self, holder: usize, finding: &Finding, texts: [&str; 2]) -> bool {
        let (held, span) = (texts[1 - holder], &finding.spans[1 - holder]);
        let is_blank = |text: &str| text.chars().all(crate::text::is_punctuation);
        let is_at_an_end = is_blank(&held[..span.start]) || is_blank(&held[span.end..]);
        let is_fragment = texts[holder][finding.spans[holder].clone()].contains(&held[span.clone()]);
        is_at_an_end && is_fragment && finding.kind != Kind::Negation && self.len[1 - holder] >= MIN_NOISY_LENGTH
    }

    /// Whether no finding touches a word of this text.
    pub fn has_no_doubts_about(&self, side: usize) -> bool {
        self.findings.iter().all(|finding| finding.spans[side].len() <= 3)
    }

    /// Whether the pair, though without conflict, is too loosely matched to drop one text for the other.
    pub fn is_in_doubt(&self, regime: Regime) -> bool {
        match regime {
            // A sentence that is put differently throughout earns the benefit of some doubts.
            Regime::Clean => {
                let cost = |finding: &Finding| if finding.force == Force::Suspect { 2 } else { 1 };
                let is_sentence = self.len[0].min(self.len[1]) >= MIN_SENTENCE && self.is_prose;
                let allowance = if self.is_question {
                    usize::from(!self.asks_otherwise) * (3 + self.harmless)
                } else {
                    usize::from(is_sentence) * if self.verbatim > 0 { self.harmless / 2 } else { self.harmless * 3 }
                };
                // In a headline, what looks like a typo is as often a word that the dictionary lacks: 行拘 is not 刑拘.
                let typos = if self.is_prose || self.len[0] >= MIN_NOISY_LENGTH { 0 } else { self.slips.len() };
                self.findings.iter().map(cost).sum::<usize>() + typos > allowance
            }
            Regime::Garbled => false,
            Regime::Swapped => (0..2).any(|side| self.missing[side] * 100 > self.len[side] * 7),
            // The more of it stayed as it was, the less of the rest can be put down to rewording.
            Regime::Rewritten => {
                {
                    // A short text is soon made to say something else, so it must be matched more closely.
                    let is_short = self.len[0].min(self.len[1]) < MIN_TRANSLATION;
                    let is_loose = (self.missing[0] + self.missing[1]) * 1000 > (self.len[0] + self.len[1]) * 135;
                    let unchanged = if is_short { self.literal * 3 / 2 } else { self.literal / 2 };
                    self.measures()[1] < MIN_SEMANTIC_OF_REWRITE
                        || is_short && is_loose
                        || (0..2).any(|side| (self.missing[side] * 4 + unchanged) * 100 > self.len[side] * 108)
                }
            }
        }
    }
}

/// The part of a text round a byte, which bounds the search for a word in a book.
fn near(text: &str, at: usize) -> &str {
    const REACH: usize = 20_000;
    &text[text.floor_char_boundary(at.saturating_sub(REACH))..text.floor_char_boundary(at + REACH)]
}

/// Whether a finding is a lone character, such as garbling leaves where the alignment slipped.
fn is_debris(finding: &Finding) -> bool {
    let [a, b] = finding.spans.each_ref().map(|span| span.len() / 3);
    a.min(b) <= 1 && a.max(b) <= 2 && a + b != 2 || a == 1 && b == 1
}
