//! Finds the facts that lie in small words and marks: 可以 for 必须, and 3-6 for 3、6.

use super::facts::{Force, Reader};
use super::token::{Mark, Part, Token};
use super::verdict::Kind;
use crate::lexicon::{Classes, Steps};

/// In a longer gap, two small words may each belong to something else.
const MAX_GAP_WORDS: usize = 4;

fn is_a_point(token: &Token) -> bool {
    token.figure.is_some() || token.part == Part::Time
}

impl Reader<'_, '_> {
    /// A word for one on another step of its scale.
    pub(super) fn steps(&mut self, gap: usize) {
        let (links, words) = (self.links, self.links.gaps[gap].clone());
        if words.iter().any(|words| !(1..=MAX_GAP_WORDS).contains(&words.len())) {
            return;
        }
        let placed = |side: usize| {
            self.unused(side, words[side].clone()).filter_map(|(at, token)| Some((at, Steps::of(&token.word)?)))
        };
        // A step that the other side also has here, or right beside, was only put twice: 都 after 所有.
        let is_own = |side: usize, steps: Steps| {
            let (theirs, gap) = (&links.tokens[1 - side], &words[1 - side]);
            let near = &theirs[gap.start.saturating_sub(1)..(gap.end + 1).min(theirs.len())];
            near.iter().filter_map(|token| Steps::of(&token.word)).all(|other| !other.agree(steps))
        };
        let mut pairs = placed(0).flat_map(|ours| placed(1).map(move |theirs| (ours, theirs)));
        let found = pairs.find(|&((_, a), (_, b))| a.share_a_scale(b) && is_own(0, a) && is_own(1, b));
        drop(pairs);
        if let Some(((ours, _), (theirs, _))) = found {
            let force = if self.stands_out(0, gap) { Force::Pointed } else { Force::Plain };
            self.record(Kind::Term, force, 0, ours..ours + 1, theirs..theirs + 1);
        }
    }

    /// Two figures or times that are the ends of a range in one text, and a list in the other.
    pub(super) fn ranges(&mut self) {
        let links = self.links;
        for (side, other) in [(0, 1), (1, 0)] {
            let (ours, theirs) = (&links.tokens[side], &links.tokens[other]);
            for last in (1..ours.len()).filter(|&at| is_a_point(&ours[at])) {
                let first = match ours[last - 1].text {
                    "至" | "到" => last.saturating_sub(2),
                    _ if ours[last].mark == Mark::Range => last - 1,
                    _ => continue,
                };
                let (Some(from), Some(to)) = (links.standings[side][first].link, links.standings[side][last].link)
                else {
                    continue;
                };
                let is_listed = to == from + 1 && theirs[to].mark == Mark::Pause
                    || to == from + 2 && theirs[from + 1].is(Classes::COORDINATOR);
                if is_a_point(&ours[first]) && is_listed {
                    self.record(Kind::Figure, Force::Firm, side, first..last + 1, from..to + 1);
                }
            }
        }
    }
}
