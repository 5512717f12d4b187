//! Reads the words that a unit leaves unlinked for changed facts: figures, opposites, names and terms.
//! `negation` and `qualifiers` add to its reader.

use std::ops::Range;

use super::likeness::{are_only_akin, are_other_particulars, contrast, is_like_a_full_name, is_name, spelling_overlap};
use super::links::{Account, Links};
use super::token::{Part, Token};
use super::verdict::Kind;
use crate::lexicon::Classes;
use crate::text::figure::is_unit;
use crate::text::{Span, mix};

/// Swapping words for synonyms changes no more than this many characters in one place.
const MAX_SWAPPED: usize = 9;

const MAX_SCATTERED_PAIRS: usize = 100;
/// With this many unchanged characters round it, a change stands out.
const MIN_CONTEXT: usize = 5;

/// How much rewording around a finding it takes to doubt it. The closer the wording, the more a difference means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Force {
    /// Even in equal wording it may be only another way to say the same.
    Doubtful,
    /// It puts a related thing for another, which in equal wording is a changed fact.
    Suspect,
    /// It counts in equal wording, but is what any rewrite is full of.
    Plain,
    /// It puts one uncommon noun for another amid unchanged words. Spinners and translators do that too, so it counts
    /// beside other rewording only in a text that is too short to show them at work.
    Specific,
    /// It is a word for a word that no one would take for its synonym, so it counts unless the text is long and
    /// freely rewritten.
    Pointed,
    /// It is more than a word for a word, so it counts unless the whole text is freely rewritten.
    Phrase,
    /// It counts unless the other text has the same word elsewhere.
    UnlessElsewhere,
    /// It counts anywhere.
    Firm,
}

/// Something that one text says otherwise than the other.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub kind: Kind,
    pub force: Force,
    /// Its bytes in each folded text. An empty span marks where a text lacks it.
    pub spans: [Span; 2],
    /// The hash of each side's words; 0 for none.
    pub keys: [u64; 2],
    /// Whether a stray character could explain it.
    pub may_be_slip: bool,
    /// Whether it starts with a name or a figure, which has no synonyms.
    pub is_of_names: bool,
}

/// Collects the findings of one unit, each word in at most one.
pub(super) struct Reader<'a, 'b> {
    pub links: &'b Links<'a>,
    pub used: [Vec<bool>; 2],
    pub findings: Vec<Finding>,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(links: &'b Links<'a>) -> Self {
        Self { links, used: [0, 1].map(|side| vec![false; links.tokens[side].len()]), findings: Vec::new() }
    }

    /// Leaves some words out of all findings.
    pub fn skip(&mut self, side: usize, words: Range<usize>) {
        self.used[side][words].fill(true);
    }

    pub fn read(&mut self) {
        self.figures();
        self.ranges();
        self.negations();
        self.lone_passive();
        for gap in 0..self.links.gaps.len() {
            self.contrasts(gap);
            self.steps(gap);
            self.names(gap);
        }
        self.scattered_contrasts();
        for gap in 0..self.links.gaps.len() {
            self.terms(gap);
        }
    }

    /// Those of some words that have no equal in the other text, and are in no finding yet.
    pub fn unused(&self, side: usize, words: Range<usize>) -> impl Iterator<Item = (usize, &'b Token<'a>)> {
        let open = words.filter(move |&at| self.links.standings[side][at].is_open() && !self.used[side][at]);
        open.map(move |at| (at, &self.links.tokens[side][at]))
    }

    fn all_unused(&self, side: usize) -> impl Iterator<Item = (usize, &'b Token<'a>)> {
        self.unused(side, 0..self.links.tokens[side].len())
    }

    /// The words of the other side that stand where this one does.
    pub fn facing(&self, side: usize, at: usize) -> Range<usize> {
        self.links.standings[side][at].gap.map_or(0..0, |gap| self.links.gaps[gap][1 - side].clone())
    }

    /// Records a finding on words `ours` of `side` and `theirs` of the other side. Either may be empty.
    pub fn record(&mut self, kind: Kind, force: Force, side: usize, ours: Range<usize>, theirs: Range<usize>) {
        let words = if side == 0 { [ours, theirs] } else { [theirs, ours] };
        let tokens = [0, 1].map(|side| &self.links.tokens[side][words[side].clone()]);
        let spans = [0, 1].map(|side| match (tokens[side], &self.links.tokens[side]) {
            ([first, ..], _) => first.start..tokens[side][tokens[side].len() - 1].span().end,
            (_, all) => {
                let at =
                    all.get(words[side].start).map_or(all.last().map_or(0, |last| last.span().end), |next| next.start);
                at..at
            }
        });
        let standings = || (0..2).flat_map(|side| &self.links.standings[side][words[side].clone()]);
        self.findings.push(Finding {
            kind,
            force,
            spans,
            keys: tokens.map(|tokens| tokens.iter().map(|token| token.key).reduce(mix).unwrap_or(0)),
            is_of_names: tokens.iter().filter_map(|words| words.first()).any(|first| {
                matches!(first.part, Part::Person | Part::Place | Part::Foreign | Part::Number | Part::Pronoun)
            }),
            may_be_slip: standings().any(|standing| standing.may_be_slip),
        });
        (0..2).for_each(|side| self.skip(side, words[side].clone()));
    }

    fn figures(&mut self) {
        for in_place in [true, false] {
            for side in 0..2 {
                let stated = self.all_unused(side).filter_map(|(at, token)| Some((at, token.stated_figure()?)));
                for (at, figure) in stated.collect::<Vec<_>>() {
                    let facing = self.facing(side, at);
                    let place = if in_place { facing.clone() } else { 0..self.links.tokens[1 - side].len() };
                    let rivals = self.unused(1 - side, place).filter_map(|(at, token)| Some((at, token.figure?)));
                    let rival = rivals
                        .filter(|(_, rival)| in_place || rival.dimension == figure.dimension && !rival.is_article)
                        .min_by_key(|(_, rival)| (rival.is_article, rival.dimension != figure.dimension));
                    if let Some((theirs, rival)) = rival {
                        let is_clear =
                            rival.number != figure.number && rival.dimension == figure.dimension && !rival.is_article;
                        let force = match figure.in_digits || rival.in_digits {
                            true if in_place && !rival.is_article => Force::Firm,
                            _ if is_clear && in_place && self.is_tight(side, at) => Force::Firm,
                            true => Force::UnlessElsewhere,
                            _ if is_clear => Force::UnlessElsewhere,
                            _ => Force::Plain,
                        };
                        self.record(Kind::Figure, force, side, at..at + 1, theirs..theirs + 1);
                    } else if !in_place {
                        let (force, theirs) = if figure.in_digits {
                            (Force::UnlessElsewhere, facing.start..facing.start)
                        } else if let Some(theirs) = self.vague_rival(side, at) {
                            (Force::Pointed, theirs..theirs + 1)
                        } else {
                            (Force::Plain, facing.start..facing.start)
                        };
                        self.record(Kind::Figure, force, side, at..at + 1, theirs);
                    }
                }
            }
        }
        for (at, standing) in self.links.standings[0].iter().enumerate() {
            let figures = standing
                .link
                .and_then(|link| self.links.tokens[0][at].stated_figure().zip(self.links.tokens[1][link].figure));
            if let (Some((a, b)), Some(link)) = (figures, standing.link)
                && a.counts_other_things(&b)
            {
                self.record(Kind::Figure, Force::Plain, 0, at..at + 1, link..link + 1);
            }
        }
    }

    /// The word that faces a figure and counts otherwise without being one: 多次 for 两次, or 首套 for 二套.
    fn vague_rival(&self, side: usize, at: usize) -> Option<usize> {
        let facing = Some(self.facing(side, at)).filter(|facing| facing.len() <= 2)?;
        let is_first = self.links.tokens[side][at].text.trim_start_matches('第').starts_with(['一', '1']);
        let is_count = |c: char| matches!(c, '多' | '数' | '几') || c == '首' && !is_first;
        let is_vague =
            |token: &Token| token.text.strip_prefix(is_count).is_some_and(|rest| rest.is_empty() || is_unit(rest));
        self.unused(1 - side, facing).find(|(_, token)| is_vague(token)).map(|(theirs, _)| theirs)
    }

    /// Whether a word is all that its gap has to say, and the words around the gap are the same in both texts.
    pub fn is_tight(&self, side: usize, at: usize) -> bool {
        let Some(gap) = self.links.standings[side][at].gap else { return false };
        let says = |side: usize| {
            self.links.tokens[side][self.links.gaps[gap][side].clone()].iter().filter(|token| !token.is_free()).count()
        };
        says(0) <= 1 && says(1) <= 1 && self.stands_out(side, gap)
    }

    /// Whether enough characters stand unchanged right before and after a gap. An end of the unit counts as three.
    pub fn stands_out(&self, side: usize, gap: usize) -> bool {
        let words = &self.links.gaps[gap][side];
        let (tokens, standings) = (&self.links.tokens[side], &self.links.standings[side]);
        let run = |places: &mut dyn Iterator<Item = usize>| {
            let mut size = 0;
            for at in places {
                if standings[at].gap.is_some() || size >= 4 {
                    return size.min(4);
                }
                size += tokens[at].size();
            }
            (size + 3).min(4)
        };
        run(&mut (0..words.start).rev()) + run(&mut (words.end..tokens.len())) >= MIN_CONTEXT
    }

    fn contrasts(&mut self, gap: usize) {
        let [ours, theirs] = self.links.gaps[gap].clone();
        if ours.len() * theirs.len() > MAX_SCATTERED_PAIRS {
            return;
        }
        for (at, token) in self.unused(0, ours).collect::<Vec<_>>() {
            let found =
                self.unused(1, theirs.clone()).find_map(|(link, other)| Some((link, contrast([token, other])?)));
            if let Some((link, kind)) = found {
                let force = match kind {
                    Kind::Name => Force::Firm,
                    _ if token.is_slight() && kind == Kind::Term
                        || token.is_free()
                        || token.is_single() && kind == Kind::Term
                        || !self.is_tight(0, at) =>
                    {
                        Force::Plain
                    }
                    Kind::Term => Force::UnlessElsewhere,
                    _ => Force::Firm,
                };
                self.record(kind, force, 0, at..at + 1, link..link + 1);
            }
        }
    }

    /// Contrasts between words that do not stand in the same place.
    fn scattered_contrasts(&mut self) {
        // Among the many open words of a rewrite, only the names that the lists know mean anything.
        let [ours, theirs] = [0, 1].map(|side| self.all_unused(side).collect::<Vec<_>>());
        let are_few = ours.len() * theirs.len() <= MAX_SCATTERED_PAIRS;
        for (at, token) in ours.into_iter().filter(|(_, token)| are_few || token.is(Classes::PLACE)) {
            let mut free = theirs.iter().filter(|(link, _)| !self.used[1][*link]);
            let found = free.find_map(|&(link, other)| Some((link, contrast([token, other])?)));
            if let Some((link, kind)) = found {
                let force = if kind == Kind::Name { Force::UnlessElsewhere } else { Force::Plain };
                self.record(kind, force, 0, at..at + 1, link..link + 1);
            }
        }
    }

    /// The words of one side of a gap that spell a name, with the family name before the gap if that is shared.
    fn name_in(&self, side: usize, gap: usize) -> Option<Range<usize>> {
        let (tokens, words) = (&self.links.tokens[side], self.links.gaps[gap][side].clone());
        let missing = |&(at, _): &(usize, &Token)| self.links.standings[side][at].account == Account::Missing;
        // The commonest names are too common for `is_name`. Here they count, as the other side must have one too.
        let is_named = |token: &Token| is_name(token) || words.len() == 1 && is_like_a_full_name(token);
        if let Some((at, _)) = self.unused(side, words.clone()).filter(missing).find(|(_, token)| is_named(token)) {
            return Some(at..at + 1);
        }
        let is_given = |token: &Token| token.is_single() && !token.is_slight() && token.word.rarity() > 8.0;
        let is_family = |token: &Token| token.is(Classes::SURNAME) && !token.is_slight();
        let has_own_family = tokens[words.clone()].first().is_some_and(is_family);
        let start = if has_own_family { words.start } else { words.start.checked_sub(1)? };
        let is_open = self.unused(side, words.clone()).count() == words.len();
        let is_spelled = matches!(&tokens[start..words.end], [family, given @ ..] if is_family(family)
            && (1..=2).contains(&given.len())
            && (given.iter().all(is_given) || matches!(given, [both] if both.part == Part::Person && both.size() == 2)));
        (is_open && is_spelled).then_some(start..words.end)
    }

    fn names(&mut self, gap: usize) {
        if let (Some(ours), Some(theirs)) = (self.name_in(0, gap), self.name_in(1, gap)) {
            let [a, b] = [(0, &ours), (1, &theirs)].map(|(side, words)| &self.links.tokens[side][words.clone()]);
            let is_other_family =
                a[0].key != b[0].key && [a, b].iter().all(|name| name[0].is(Classes::SURNAME) && name.len() == 3);
            let is_wholly_other = is_other_family && a.iter().zip(b).all(|(x, y)| x.key != y.key);
            self.record(Kind::Name, Force::UnlessElsewhere, 0, ours, theirs);
            if let Some(finding) = self.findings.last_mut() {
                finding.may_be_slip &= !is_wholly_other;
            }
        }
    }

    /// Whether a word that the other side lacks would be missed.
    fn is_missed(&self, side: usize, at: usize) -> bool {
        let token = &self.links.tokens[side][at];
        let is_repeat = || {
            !is_name(token)
                && !token.is(Classes::NEGATOR)
                && self.links.tokens[1 - side].iter().any(|other| other.key == token.key)
        };
        // 有什么好歌 and 有好歌吗 ask the same, but only if no other kind of question stands in its place.
        let mut theirs = self.links.tokens[1 - side].iter().zip(&self.links.standings[1 - side]);
        let is_asked = matches!(token.text, "什么" | "啥" | "哪些" | "哪个" | "怎么样")
            && !theirs.any(|(other, standing)| other.is(Classes::QUESTION) && standing.is_open());
        self.links.standings[side][at].account == Account::Missing && !token.is_slight() && !is_asked && !is_repeat()
    }

    /// 被 added and nothing moved: the doer has become the one done to.
    fn lone_passive(&mut self) {
        let has_moved = self.links.standings[0]
            .iter()
            .any(|standing| standing.gap.is_some() && standing.account >= Account::Synonym);
        for side in (0..2).filter(|_| !has_moved) {
            let found =
                self.all_unused(side).find(|&(at, token)| token.text == "被" && self.facing(side, at).is_empty());
            if let Some((at, _)) = found {
                self.record(Kind::Role, Force::Suspect, side, at..at + 1, self.facing(side, at));
            }
        }
    }

    /// A conjunction where the other text has nothing: 经营与监管 is two things, and 经营监管 one.
    fn conjunction(&mut self, gap: usize) {
        let words = self.links.gaps[gap].clone();
        for (side, other) in [(0, 1), (1, 0)] {
            let (theirs, at) = (&self.links.tokens[other], words[other].start);
            let runs_on = words[other].is_empty()
                && at > 0
                && theirs.get(at).is_some_and(|next| !next.follows_list_mark && next.clause == theirs[at - 1].clause);
            let found = self
                .unused(side, words[side].clone())
                .find(|(_, token)| matches!(token.text, "和" | "与" | "及" | "以及"));
            if let Some((word, _)) = found.filter(|_| runs_on) {
                self.record(Kind::Term, Force::Doubtful, side, word..word + 1, at..at);
            }
        }
    }

    /// The two words, if all that a gap has `said` is one for the other amid unchanged ones.
    fn lone_swap(&self, gap: usize, said: &[Vec<usize>; 2]) -> Option<[&'b Token<'a>; 2]> {
        let (&[a], &[b]) = (&said[0][..], &said[1][..]) else { return None };
        self.stands_out(0, gap).then(|| [&self.links.tokens[0][a], &self.links.tokens[1][b]])
    }

    /// Whatever else a gap says on one side only.
    fn terms(&mut self, gap: usize) {
        let words = self.links.gaps[gap].clone();
        if self.links.standings[0][words[0].clone()].iter().any(|standing| standing.account == Account::Transcribed) {
            return self.record(Kind::Name, Force::Doubtful, 0, words[0].clone(), words[1].clone());
        }
        let said = [0, 1].map(|side| {
            self.unused(side, words[side].clone())
                .filter(|(_, token)| !token.is_free())
                .map(|(at, _)| at)
                .collect::<Vec<_>>()
        });
        let all = || (0..2).flat_map(|side| said[side].iter().map(move |&at| (side, at)));
        if all().next().is_none() {
            return self.conjunction(gap);
        }
        let missed = [0, 1].map(|side| -> usize {
            said[side]
                .iter()
                .filter(|&&at| self.is_missed(side, at))
                .map(|&at| self.links.tokens[side][at].size())
                .sum()
        });
        // Single verbs apart: 怎么用 is not 怎么下.
        let are_both_slight = all().all(|(side, at)| {
            let token = &self.links.tokens[side][at];
            token.is_slight() && (token.part != Part::Verb || !token.is_single()) || token.text == "怎么样"
        });
        let is_other_thing = |(side, at): (usize, usize)| {
            let (token, standing) = (&self.links.tokens[side][at], &self.links.standings[side][at]);
            let other = standing.link.map(|link| &self.links.tokens[1 - side][link]);
            // A noun without a partner of its own must be spelled in one that stands for two: 吃零食 has no 糖果.
            let mut theirs = self.links.open(1 - side).map(|at| self.links.tokens[1 - side][at].text);
            let is_form_of = match other {
                Some(other) => other.text.contains(token.text) || token.text.contains(other.text),
                None => !token.part.is_nominal() || theirs.any(|other| spelling_overlap(token.text, other) > 0.0),
            };
            let is_replaced = standing.account == Account::Missing
                && said.iter().all(|said| said.len() == 1)
                && token.part != Part::Pronoun
                && !are_both_slight;
            let is_telling = token.part.is_nominal()
                || token.part == Part::Time
                || token.is_single()
                || standing.account == Account::Related && token.part == Part::Verb;
            is_replaced || standing.account > Account::Missing && is_telling && !token.is_slight() && !is_form_of
        };
        let swap = self.lone_swap(gap, &said);
        let force = match missed[0].max(missed[1]) {
            _ if all()
                .filter(|&(side, at)| self.links.tokens[side][at].text.starts_with(['不', '没', '未']))
                .count()
                == 1 =>
            {
                Force::Plain
            }
            _ if swap.is_some_and(are_other_particulars) => Force::Specific,
            0 if !all().any(is_other_thing) => Force::Doubtful,
            0 if swap.is_some_and(are_only_akin) => Force::Plain,
            0 => Force::Suspect,
            most if most > MAX_SWAPPED || missed[0].abs_diff(missed[1]) > MAX_SWAPPED - 3 => Force::Phrase,
            _ => Force::Plain,
        };
        let kind = if all().any(|(side, at)| is_name(&self.links.tokens[side][at])) { Kind::Name } else { Kind::Term };
        let [ours, theirs] = [0, 1].map(|side| match said[side][..] {
            [] => words[side].start..words[side].start,
            [first, ..] => first..said[side][said[side].len() - 1] + 1,
        });
        self.record(kind, force, 0, ours, theirs);
    }
}
