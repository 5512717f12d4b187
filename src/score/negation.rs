//! Finds a negator that one text lacks, has inside a word, or has in another place.

use super::facts::{Force, Reader};
use super::token::{Part, Token};
use super::verdict::Kind;
use crate::lexicon::{Classes, Steps};

impl Reader<'_, '_> {
    /// A negator that has changed places with the adverb or the auxiliary beside it: 不都 and 都不.
    fn moved_negators(&mut self) {
        let links = self.links;
        for (side, other) in [(0, 1), (1, 0)] {
            let (ours, theirs) = (&links.tokens[side], &links.tokens[other]);
            for (at, [negator, word]) in ours.array_windows().enumerate() {
                let Some(link) = links.standings[side][at].link.filter(|_| negator.is(Classes::NEGATOR)) else {
                    continue;
                };
                let is_word = |token: Option<&Token>| token.is_some_and(|token| token.key == word.key);
                let qualifies =
                    word.part == Part::Adverb || word.is(Classes::AUXILIARY) || Steps::of(&word.word).is_some();
                if qualifies
                    && !matches!(word.text, "也" | "还" | "又" | "就")
                    && is_word(theirs[..link].last())
                    && !is_word(theirs.get(link + 1))
                    && !is_word(ours[..at].last())
                {
                    self.record(Kind::Negation, Force::Firm, side, at..at + 2, link - 1..link + 1);
                }
            }
        }
    }

    /// The word that a negator denies.
    fn scope(&self, side: usize, negator: usize) -> Option<usize> {
        let tokens = &self.links.tokens[side];
        let clause = (negator + 1..tokens.len()).take_while(|&at| tokens[at].clause == tokens[negator].clause);
        clause.clone().find(|&at| !tokens[at].is_free()).or(clause.last())
    }

    /// Finds a gap whose sides are the same but for a negator inside a word: 可不是 and 可是, or 很不 and 不很.
    fn buried_negation(&mut self, gap: usize) {
        let words = self.links.gaps[gap].clone();
        let spelled =
            |side: usize| self.links.tokens[side][words[side].clone()].iter().flat_map(|token| token.text.chars());
        let is_negator = |c: &char| matches!(c, '不' | '没' | '未' | '无' | '非');
        let counts = [0, 1].map(|side| spelled(side).filter(is_negator).count());
        let has_moved = || spelled(0).position(|c| is_negator(&c)) != spelled(1).position(|c| is_negator(&c));
        let is_idiom = |side: usize| {
            self.links.tokens[side][words[side].clone()]
                .iter()
                .any(|token| token.is(Classes::AFFIRMATIVE | Classes::POLAR))
        };
        let is_unread = (0..2).all(|side| {
            !words[side].is_empty() && !is_idiom(side) && !self.used[side][words[side].clone()].contains(&true)
        });
        if (counts[0].abs_diff(counts[1]) == 1 || counts == [1, 1] && has_moved())
            && is_unread
            && spelled(0).filter(|c| !is_negator(c)).eq(spelled(1).filter(|c| !is_negator(c)))
        {
            self.record(Kind::Negation, Force::Firm, 0, words[0].clone(), words[1].clone());
        }
    }

    /// Finds all three kinds.
    pub(super) fn negations(&mut self) {
        self.moved_negators();
        (0..self.links.gaps.len()).for_each(|gap| self.buried_negation(gap));
        for (side, other) in [(0, 1), (1, 0)] {
            let (ours, theirs) = (&self.links.tokens[side], &self.links.tokens[other]);
            for at in (0..ours.len()).filter(|&at| ours[at].is(Classes::NEGATOR)) {
                let standing = self.links.standings[side][at];
                if self.used[side][at] || standing.gap.is_none() || standing.link.is_none() && !standing.is_open() {
                    continue;
                }
                let (facing, scope) = (self.facing(side, at), self.scope(side, at));
                let counterpart = scope.and_then(|scope| self.links.standings[side][scope].link);
                let is_denied = |word: usize| {
                    let before = theirs[..word].iter().rev().filter(|token| !token.is_free()).take(1);
                    before.chain(&theirs[facing.clone()]).any(|token| token.is(Classes::NEGATOR))
                };
                if counterpart.map_or(standing.link.is_some(), is_denied) {
                    continue;
                }
                let is_alone = self.is_tight(side, at) && theirs[facing.clone()].iter().all(Token::is_free);
                let clause = counterpart.map(|word| theirs[word].clause);
                let is_offset = (0..theirs.len()).any(|word| {
                    let is_near = Some(theirs[word].clause) == clause || facing.contains(&word);
                    is_near
                        && theirs[word].is(Classes::DENYING | Classes::NEGATOR)
                        && self.links.standings[other][word].gap.is_some()
                });
                let force = if is_alone && !is_offset { Force::Firm } else { Force::Plain };
                // The words after the negator are shown too, since 不 alone tells a reader nothing.
                let (end, shown) = match (scope, counterpart) {
                    (Some(scope), Some(word)) if word >= facing.start && word <= facing.end + 3 => {
                        (scope + 1, facing.start..word + 1)
                    }
                    _ => (at + 1, facing.start..facing.start),
                };
                self.record(Kind::Negation, force, side, at..end, shown);
            }
        }
    }
}
