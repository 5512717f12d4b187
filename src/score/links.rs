//! Links the words of a unit: first those in the same order, then those that moved, then those that are alike.

use std::ops::Range;

use super::likeness::{Kin, Likeness, UNRELATED, is_transcribed, likeness, spelling_bits, transcribe_alike};
use super::slips::{Slip, slip};
use super::token::{Part, Token};
use crate::lexicon::imported::Lexicon;

/// Among more open words than this, a repeated one makes no difference.
const MAX_REPEATS_SOUGHT: usize = 24;

/// Why a word counts as present in the other text, or that it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Account {
    #[default]
    Missing,
    /// A word of related meaning stands for it.
    Related,
    /// A word that can replace it does.
    Close,
    /// It is a foreign name, and the other text has one that sounds much the same.
    Transcribed,
    /// A listed synonym, or the same figure spelled otherwise, does.
    Synonym,
    /// It is mistyped in one of the texts.
    Typo,
    /// It is outside the unit, in a moved passage or in boilerplate.
    Excused,
    Same,
}

/// How one word of a unit stands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Standing {
    pub account: Account,
    /// The word of the other side that it corresponds to.
    pub link: Option<usize>,
    /// The gap that it lies in, unless it is in the same order on both sides.
    pub gap: Option<usize>,
    /// Its similarity to the best word of the other side, from 0 to 1.
    pub support: f32,
    /// Whether a stray character could be all that is wrong with it.
    pub may_be_slip: bool,
}

impl Standing {
    /// Whether nothing on the other side is the same word.
    pub fn is_open(&self) -> bool {
        self.account <= Account::Close
    }
}

/// The words of each side between two words that keep their order.
pub(super) type Gap = [Range<usize>; 2];

/// The words of a unit and how they correspond.
#[derive(Default)]
pub(super) struct Links<'a> {
    pub tokens: [Vec<Token<'a>>; 2],
    pub standings: [Vec<Standing>; 2],
    pub gaps: Vec<Gap>,
    /// For each gap, whether it looks like a slip of the pen.
    pub slips: Vec<Option<Slip>>,
    table: Vec<u16>,
}

impl<'a> Links<'a> {
    /// Links `self.tokens`. `is_excused` names the words that need no counterpart here.
    pub fn link(&mut self, lexicon: &Lexicon, is_excused: impl Fn(usize, &Token) -> bool) {
        for side in 0..2 {
            self.standings[side].clear();
            self.standings[side].resize(self.tokens[side].len(), Standing::default());
        }
        let in_order = self.pairs_by_position().unwrap_or_else(|| self.pairs_in_order());
        self.cut_gaps(in_order);
        self.slips.clear();
        for gap in 0..self.gaps.len() {
            self.read_spelling(gap);
        }
        self.link_moved();
        self.link_split();
        (0..self.gaps.len()).for_each(|gap| self.link_respelled(gap));
        for side in 0..2 {
            for (token, standing) in self.tokens[side].iter().zip(&mut self.standings[side]) {
                if standing.is_open() && is_excused(side, token) {
                    (standing.account, standing.support) = (Account::Excused, 1.0);
                }
            }
        }
        self.link_alike(lexicon);
    }

    fn join(&mut self, a: usize, b: usize, account: Account, support: f32) {
        for (side, at, link) in [(0, a, b), (1, b, a)] {
            let standing = &mut self.standings[side][at];
            (standing.account, standing.link, standing.support) = (account, Some(link), support);
        }
    }

    fn join_equal(&mut self, a: usize, b: usize) {
        let is_same = self.tokens[0][a].text == self.tokens[1][b].text;
        self.join(a, b, if is_same { Account::Same } else { Account::Synonym }, 1.0);
    }

    /// The equal words at equal places, if the sides differ only by characters put in place of others. A common
    /// subsequence would pair up stray characters, and so hide that.
    fn pairs_by_position(&self) -> Option<Vec<(usize, usize)>> {
        let [a, b] = &self.tokens;
        let len = |tokens: &[Token]| tokens.iter().map(|token| token.text.len()).sum::<usize>();
        if len(a) != len(b) {
            return None;
        }
        let [ours, theirs] = [a, b].map(|tokens| tokens.iter().flat_map(|token| token.text.chars()));
        if ours.zip(theirs).filter(|(x, y)| x != y).count() * 9 > len(a) {
            return None;
        }
        let (mut pairs, mut at, mut offsets) = (Vec::new(), (0, 0), (0, 0));
        while let (Some(x), Some(y)) = (a.get(at.0), b.get(at.1)) {
            pairs.extend((offsets.0 == offsets.1 && x.key == y.key && x.text.len() == y.text.len()).then_some(at));
            if offsets.0 <= offsets.1 {
                (at.0, offsets.0) = (at.0 + 1, offsets.0 + x.text.len());
            } else {
                (at.1, offsets.1) = (at.1 + 1, offsets.1 + y.text.len());
            }
        }
        Some(pairs)
    }

    /// The heaviest common subsequence.
    fn pairs_in_order(&mut self) -> Vec<(usize, usize)> {
        let [a, b] = &self.tokens;
        let same = |(a, b): &(&Token, &Token)| a.key == b.key;
        let head = a.iter().zip(b).take_while(same).count();
        let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(same).count();
        let (rows, columns) = (a.len() - head - tail, b.len() - head - tail);
        let keys: Vec<u64> = b[head..head + columns].iter().map(|token| token.key).collect();
        let width = columns + 1;
        self.table.clear();
        self.table.resize((rows + 1) * width, 0);
        for (row, token) in a[head..head + rows].iter().enumerate().rev() {
            let gain = if token.is_free() { 1 } else { 1 + token.size().min(4) as u16 };
            let (this, below) = self.table[row * width..].split_at_mut(width);
            let mut right = 0;
            for column in (0..columns).rev() {
                let diagonal = if keys[column] == token.key { below[column + 1] + gain } else { 0 };
                right = diagonal.max(below[column]).max(right);
                this[column] = right;
            }
        }
        let mut pairs: Vec<(usize, usize)> = (0..head).map(|at| (at, at)).collect();
        let (mut row, mut column) = (0, 0);
        while row < rows && column < columns {
            let (below, right) = (self.table[(row + 1) * width + column], self.table[row * width + column + 1]);
            if a[head + row].key == keys[column] {
                pairs.push((head + row, head + column));
                (row, column) = (row + 1, column + 1);
            } else if below > right || below == right && rows - row > columns - column {
                row += 1;
            } else {
                column += 1;
            }
        }
        pairs.extend((0..tail).map(|at| (head + rows + at, head + columns + at)));
        pairs
    }

    /// Joins the words that keep their order. What they leave over are the gaps.
    fn cut_gaps(&mut self, pairs: Vec<(usize, usize)>) {
        let (ends, mut from) = ((self.tokens[0].len(), self.tokens[1].len()), (0, 0));
        self.gaps.clear();
        for (a, b) in pairs.into_iter().chain([ends]) {
            if (a, b) != from {
                self.standings[0][from.0..a].iter_mut().for_each(|standing| standing.gap = Some(self.gaps.len()));
                self.standings[1][from.1..b].iter_mut().for_each(|standing| standing.gap = Some(self.gaps.len()));
                self.gaps.push([from.0..a, from.1..b]);
            }
            if (a, b) != ends {
                self.join_equal(a, b);
            }
            from = (a + 1, b + 1);
        }
    }

    /// Settles a gap whose two sides are the same characters, cut differently or mistyped.
    fn read_spelling(&mut self, gap: usize) {
        let ranges = self.gaps[gap].clone();
        let found = slip([0, 1].map(|side| &self.tokens[side][ranges[side].clone()]));
        for (side, range) in ranges.into_iter().enumerate().filter(|_| found.is_some()) {
            for standing in &mut self.standings[side][range] {
                standing.may_be_slip = true;
                match found {
                    Some(Slip::Recut) => (standing.account, standing.support) = (Account::Same, 1.0),
                    Some(Slip::Typo) => (standing.account, standing.support) = (Account::Typo, 0.95),
                    _ => {}
                }
            }
        }
        self.slips.push(found);
    }

    /// The words of one side that have no equal on the other.
    pub fn open(&self, side: usize) -> impl Iterator<Item = usize> + Clone {
        self.standings[side].iter().enumerate().filter(|(_, standing)| standing.is_open()).map(|(at, _)| at)
    }

    fn link_moved(&mut self) {
        // A figure has several spellings, so all figures are tried with each other.
        let sort = |token: &Token| if token.figure.is_some() { 0 } else { token.key };
        let theirs: Vec<(u64, usize)> = self.open(1).map(|at| (sort(&self.tokens[1][at]), at)).collect();
        for a in self.open(0).collect::<Vec<_>>() {
            let [ours, all] = &self.tokens;
            let is_equal = |&b: &usize| {
                self.standings[1][b].is_open()
                    && (ours[a].key == all[b].key
                        || ours[a].figure.zip(all[b].figure).is_some_and(|(a, b)| a.agrees_with(&b)))
            };
            // Of several, the one with the same neighbours, and then the nearest.
            let distance = |&b: &usize| {
                let key = |tokens: &[Token], at: usize| tokens.get(at).map(|token| token.key);
                let differs = |step| key(ours, a.wrapping_add_signed(step)) != key(all, b.wrapping_add_signed(step));
                (u8::from(differs(-1)) + u8::from(differs(1)), (a * all.len()).abs_diff(b * ours.len()))
            };
            if let Some(b) = theirs
                .iter()
                .filter(|(theirs, _)| *theirs == sort(&ours[a]))
                .map(|&(_, b)| b)
                .filter(is_equal)
                .min_by_key(distance)
            {
                self.join_equal(a, b);
            }
        }
    }

    /// Links a word to the run of words that spell it on the other side, as 微信号 to 微信 and 号.
    fn link_split(&mut self) {
        for (side, other) in [(0, 1), (1, 0)] {
            let opening = |token: &Token| token.text.chars().next();
            let starts: Vec<_> = self.open(other).map(|at| (opening(&self.tokens[other][at]), at)).collect();
            for at in self.open(side).filter(|&at| self.tokens[side][at].text.len() > 3).collect::<Vec<_>>() {
                let (whole, theirs) = (&self.tokens[side][at], &self.tokens[other]);
                let run_from = |start: usize| {
                    let (mut rest, mut end) = (whole.text, start);
                    while !rest.is_empty() {
                        let part = theirs
                            .get(end)
                            .filter(|part| self.standings[other][end].is_open() && part.figure.is_none())?;
                        (rest, end) = (rest.strip_prefix(part.text)?, end + 1);
                    }
                    Some(start..end)
                };
                let first = opening(whole);
                let run = starts
                    .iter()
                    .filter(|(start, _)| *start == first)
                    .find_map(|&(_, at)| run_from(at))
                    .filter(|_| whole.figure.is_none());
                for part in run.into_iter().flatten().rev() {
                    let (a, b) = if side == 0 { (at, part) } else { (part, at) };
                    self.join(a, b, Account::Same, 1.0);
                }
            }
        }
    }

    /// Links the sides of a gap that are a short and a long form (年报, 年度报告), or one foreign name written twice.
    fn link_respelled(&mut self, gap: usize) {
        let words = self.gaps[gap].clone();
        let [a, b] = [0, 1].map(|side| &self.tokens[side][words[side].clone()]);
        let is_open = |side: usize| self.standings[side][words[side].clone()].iter().all(Standing::is_open);
        if a.is_empty() || b.is_empty() || a.len().max(b.len()) > 6 || !is_open(0) || !is_open(1) {
            return;
        }
        let abbreviates = |short: &[Token], long: &[Token]| match short {
            [short] if long.len() > 1 && long.len() == short.size() && short.figure.is_none() => short
                .text
                .chars()
                .zip(long)
                .all(|(c, word)| word.size() == 2 && word.part != Part::Place && word.text.contains(c)),
            _ => false,
        };
        // A Chinese name is short, and differs by just such a character; a foreign one goes on.
        let around = words[0].start.saturating_sub(1)..(words[0].end + 1).min(self.tokens[0].len());
        let name = self.tokens[0][around].iter().filter(|token| is_transcribed(std::slice::from_ref(token)));
        let account = match () {
            () if abbreviates(a, b) || abbreviates(b, a) => Account::Synonym,
            () if name.map(Token::size).sum::<usize>() >= 3 && transcribe_alike(a, b) => Account::Transcribed,
            () => return,
        };
        for (side, words) in words.into_iter().enumerate() {
            self.standings[side][words]
                .iter_mut()
                .for_each(|standing| (standing.account, standing.support) = (account, 0.9));
        }
    }

    /// Gives each word that is left its best support, and pairs off the words that stand for each other.
    fn link_alike(&mut self, lexicon: &Lexicon) {
        let open = [0, 1].map(|side| {
            let words = self.open(side).filter(|&at| self.tokens[side][at].figure.is_none());
            words
                .map(|at| (at, self.tokens[side][at].vector(), spelling_bits(self.tokens[side][at].text)))
                .collect::<Vec<_>>()
        });
        // Saying a word twice adds little to saying it once.
        for (side, words) in open.iter().enumerate().filter(|(_, words)| words.len() <= MAX_REPEATS_SOUGHT) {
            for &(at, ..) in words
                .iter()
                .filter(|(at, ..)| self.tokens[1 - side].iter().any(|other| other.key == self.tokens[side][*at].key))
            {
                self.standings[side][at].support = 0.8;
            }
        }
        let mut candidates: Vec<(Likeness, usize, usize)> = Vec::new();
        let mut cosines = vec![0.0; open[1].len()];
        let kin = lexicon.knows_kinship().then(|| {
            [0, 1].map(|side| {
                open[side].iter().map(|&(at, ..)| Kin::of(&self.tokens[side][at], lexicon)).collect::<Vec<_>>()
            })
        });
        for (row, (a, vector_a, bits_a)) in open[0].iter().enumerate() {
            vector_a.cosines(open[1].iter().map(|(_, vector, _)| vector), &mut cosines);
            if let Some([ours, theirs]) = &kin {
                cosines.iter_mut().zip(theirs).for_each(|(cosine, theirs)| *cosine = ours[row].amend(theirs, *cosine));
            }
            for ((b, _, bits_b), &cosine) in open[1].iter().zip(&cosines) {
                // Most words have nothing to do with each other, which this finds out fast.
                if cosine < UNRELATED && bits_a & bits_b == 0 {
                    continue;
                }
                let in_place = self.standings[0][*a].gap == self.standings[1][*b].gap;
                let found = likeness([&self.tokens[0][*a], &self.tokens[1][*b]], cosine, in_place);
                for standing in self.standings.iter_mut().zip([*a, *b]).map(|(standings, at)| &mut standings[at]) {
                    standing.support = standing.support.max(found.similarity);
                }
                if found.account > Account::Missing {
                    candidates.push((found, *a, *b));
                }
            }
        }
        candidates.sort_by(|(a, ..), (b, ..)| b.account.cmp(&a.account).then(b.similarity.total_cmp(&a.similarity)));
        for (found, a, b) in candidates {
            match [self.standings[0][a].link, self.standings[1][b].link] {
                [None, None] => self.join(a, b, found.account, found.similarity),
                // One word often stands for two.
                [None, _] => self.standings[0][a].account = Account::Related,
                [_, None] => self.standings[1][b].account = Account::Related,
                _ => {}
            }
        }
    }
}
