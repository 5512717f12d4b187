//! Tells a harmless move of words from two words that trade places or roles.

use std::ops::Range;

use super::likeness::contrast;
use super::links::{Account, Links, Standing};
use super::roles::{Frame, Role};
use super::token::{Part, Token};
use crate::lexicon::Classes;

/// More blocks than this are a rewrite, in which some words are bound to pass each other.
const MAX_BLOCKS: usize = 40;

/// Linked words that stand together and in the same order on both sides.
struct Block {
    words: [Range<usize>; 2],
    /// Its place among the blocks of the second text.
    rank: usize,
}

/// Two stretches of the first text that the second has in each other's places.
pub(super) struct Exchange {
    /// From the first stretch to the second, on each side.
    pub words: [Range<usize>; 2],
    /// Whether what lies around and between them is unchanged, which leaves no other reading.
    pub is_clear: bool,
    /// Whether they are merely neighbours in another order, as in 文化旅游 and 旅游文化.
    pub is_adjacent: bool,
    /// The weight of the lighter stretch.
    pub weight: f32,
}

/// What word order says about a unit.
#[derive(Default)]
pub(super) struct Order {
    /// The share of pairs of linked words that keep their order.
    pub kept: f32,
    pub exchanges: Vec<Exchange>,
    /// The weight of the linked words whose neighbours are other linked words than before.
    pub displaced: f32,
}

/// The linked words that carry content or structure, as positions on both sides.
fn linked(links: &Links) -> Vec<(usize, usize)> {
    let all = links.standings[0].iter().enumerate().filter_map(|(at, standing)| Some((at, standing.link?)));
    let counts = |&(at, link): &(usize, usize)| {
        let (token, standing) = (&links.tokens[0][at], &links.standings[0][at]);
        let is_meant = !token.is_free() && (token.text == "谁" || !token.is(Classes::QUESTION | Classes::POLAR));
        let is_sure = standing.account > Account::Related || token.part == Part::Foreign || token.part == Part::Person;
        is_meant && is_sure && !token.is(Classes::COORDINATOR) && links.standings[1][link].link == Some(at)
    };
    all.filter(counts).collect()
}

fn blocks(links: &Links, linked: &[(usize, usize)]) -> Vec<Block> {
    let mut theirs: Vec<usize> = linked.iter().map(|&(_, link)| link).collect();
    theirs.sort_unstable();
    let mut blocks: Vec<Block> = Vec::new();
    let mut last_rank = usize::MAX - 1;
    for &(at, link) in linked {
        let rank = theirs.partition_point(|&other| other < link);
        match blocks.last_mut() {
            Some(block)
                if rank == last_rank + 1 && !is_divided(links, [block.words[0].end..at, block.words[1].end..link]) =>
            {
                (block.words[0].end, block.words[1].end) = (at + 1, link + 1);
            }
            _ => blocks.push(Block { words: [at..at + 1, link..link + 1], rank }),
        }
        last_rank = rank;
    }
    blocks
}

/// Whether two linked words have a conjunction between them on one side only, which makes them separate conjuncts.
fn is_divided(links: &Links, between: [Range<usize>; 2]) -> bool {
    joins(&links.tokens[0], between[0].clone()) != joins(&links.tokens[1], between[1].clone())
}

/// Whether the words `between` two others coordinate them.
fn joins(tokens: &[Token], between: Range<usize>) -> bool {
    tokens[between.start..=between.end].iter().any(|token| token.follows_list_mark)
        || tokens[between].iter().any(|token| token.is(Classes::COORDINATOR))
}

/// Whether two stretches of one text are items of one list, or clauses side by side.
fn are_coordinated(tokens: &[Token], first: &Range<usize>, second: &Range<usize>) -> bool {
    let is_break = |at: usize| {
        let (before, after) = (&tokens[at - 1], &tokens[at]);
        after.follows_list_mark
            || before.clause != after.clause
            || before.is(Classes::COORDINATOR)
            || after.is(Classes::COORDINATOR)
    };
    let is_filler = |token: &Token| token.is_free() && !token.is(Classes::COORDINATOR);
    let after_first =
        (first.end..second.start).find(|&at| is_break(at) || !is_filler(&tokens[at])).unwrap_or(second.start);
    let before_second =
        (first.end + 1..=second.start).rfind(|&at| is_break(at) || !is_filler(&tokens[at - 1])).unwrap_or(first.end);
    is_break(after_first) && is_break(before_second) && !tokens.iter().any(|token| token.is(Classes::RESPECTIVE))
}

/// What two words must share to be able to trade places.
fn sort_of(token: &Token) -> Option<(u8, Option<&'static str>)> {
    match token.part {
        _ if token.is(Classes::POLAR | Classes::NEGATOR) || token.is_free() => None,
        Part::Number if token.figure.is_some() => Some((0, token.figure.and_then(|figure| figure.dimension))),
        Part::Time => Some((1, None)),
        Part::Adverb | Part::Preposition | Part::Other | Part::Verb if token.is_slight() => None,
        Part::Adverb | Part::Preposition | Part::Other if !token.is_single() => None,
        _ => Some((2, None)),
    }
}

/// Whether two lone words mean much the same, so that each may just have been swapped for a synonym.
fn are_alike(a: &[Token], b: &[Token]) -> bool {
    let is_ordinary = |token: &Token| !matches!(token.part, Part::Person | Part::Place | Part::Number);
    matches!((a, b), ([a], [b]) if is_ordinary(a) && contrast([a, b]).is_none() && (a.vector().cosine(&b.vector()) > 0.65 || a.text.contains(b.text) || b.text.contains(a.text)))
}

/// How the words of a unit have moved.
pub(super) fn read(links: &Links) -> Order {
    let linked = linked(links);
    let mut order = Order { kept: 1.0, ..Order::default() };
    let passed: usize =
        (0..linked.len()).map(|i| linked[i + 1..].iter().filter(|later| later.1 < linked[i].1).count()).sum();
    if passed > 0 {
        order.kept -= passed as f32 / (linked.len() * (linked.len() - 1) / 2) as f32;
        let blocks = blocks(links, &linked);
        order.displaced = blocks.windows(2).filter(|pair| pair[1].rank < pair[0].rank).count() as f32;
        if blocks.len() <= MAX_BLOCKS {
            traded_places(links, &blocks, &mut order.exchanges);
        }
    }
    if order.exchanges.iter().all(|exchange| exchange.is_adjacent) {
        let traded = traded_roles(links, &linked).or_else(|| traded_figures(links, &linked));
        order.exchanges.extend(traded.or_else(|| refilled_place(links)).or_else(|| changed_conjunct(links, &linked)));
    }
    order
}

fn traded_places(links: &Links, blocks: &[Block], exchanges: &mut Vec<Exchange>) {
    let [ours, theirs] = &links.tokens;
    for (i, first) in blocks.iter().enumerate() {
        for (j, second) in blocks.iter().enumerate().skip(i + 1).filter(|(_, second)| second.rank < first.rank) {
            let is_inside = |block: &Block| second.rank < block.rank && block.rank < first.rank;
            let pivots = blocks[i + 1..j].iter().filter(|block| is_inside(block)).count();
            let crossers = j - i - 1 + blocks.iter().filter(|block| is_inside(block)).count() - 2 * pivots;
            let between = [first.words[0].end..second.words[0].start, second.words[1].end..first.words[1].start];
            let sorts = [first, second].map(|block| ours[block.words[0].clone()].iter().rev().find_map(sort_of));
            let is_slight = |block: &Block| {
                ours[block.words[0].clone()].iter().all(|token| token.is_slight() && token.part != Part::Pronoun)
            };
            let is_asked_about =
                (is_slight(first) || is_slight(second)) && ours.iter().any(|token| token.is(Classes::QUESTION));
            if is_asked_about || crossers > pivots.min(2) || sorts[0].is_none() || sorts[0] != sorts[1] {
                continue;
            }
            let is_list = are_coordinated(ours, &first.words[0], &second.words[0])
                || are_coordinated(theirs, &second.words[1], &first.words[1]);
            let is_passive = |side: usize| links.tokens[side].iter().any(|token| token.is(Classes::PASSIVE));
            let is_adjacent = between.iter().any(Range::is_empty);
            let is_figure = sorts[0].is_some_and(|(sort, _)| sort == 0);
            let is_head = |block: &Block| {
                ours[block.words[0].end - 1].part.is_nominal()
                    && ours[block.words[0].clone()].iter().all(|token| token.role != Role::Predicate)
            };
            let is_within_a_phrase = is_adjacent
                && [first, second]
                    .iter()
                    .all(|block| matches!(&ours[block.words[0].clone()], [only] if !only.is_slight()));
            let is_telling = is_figure || is_within_a_phrase || is_head(first) && is_head(second);
            let is_voice = is_passive(0) != is_passive(1)
                && [first, second]
                    .iter()
                    .all(|block| ours[block.words[0].end - 1].role == theirs[block.words[1].end - 1].role);
            if is_list && !(is_figure && is_adjacent) || is_voice || pivots == 0 && !is_telling {
                continue;
            }
            let words = [first.words[0].start..second.words[0].end, second.words[1].start..first.words[1].end];
            let is_unchanged =
                |side: usize| links.standings[side][between[side].clone()].iter().all(|standing| !standing.is_open());
            let is_framed = |side: usize| {
                let around = [words[side].start.wrapping_sub(1), words[side].end];
                around.iter().all(|&at| links.standings[side].get(at).is_none_or(|standing| standing.gap.is_none()))
            };
            let weigh =
                |block: &Block| ours[block.words[0].clone()].iter().map(|token| token.weight).fold(0.0, f32::max);
            exchanges.push(Exchange {
                is_clear: crossers == 0
                    && !are_alike(&ours[first.words[0].clone()], &ours[second.words[0].clone()])
                    && (is_figure || !is_adjacent)
                    && (0..2).all(|side| is_unchanged(side) && is_framed(side)),
                is_adjacent: is_adjacent && !is_figure,
                weight: weigh(first).min(weigh(second)),
                words,
            });
        }
    }
}

/// Two figures of one unit that pass each other while all the words keep their order, and so count other things.
fn traded_figures(links: &Links, linked: &[(usize, usize)]) -> Option<Exchange> {
    let ours = &links.tokens[0];
    let (figures, words): (Vec<&(usize, usize)>, Vec<_>) =
        linked.iter().partition(|&&(at, _)| ours[at].figure.is_some());
    let [x, y] = figures.array_windows().find(|[x, y]| {
        x.1 > y.1
            && ours[x.0].key != ours[y.0].key
            && sort_of(&ours[x.0]) == sort_of(&ours[y.0])
            && !are_coordinated(ours, &(x.0..x.0 + 1), &(y.0..y.0 + 1))
    })?;
    words.is_sorted_by_key(|&&(_, link)| link).then(|| Exchange {
        words: [x.0..y.0 + 1, y.1..x.1 + 1],
        is_clear: (0..2).all(|side| links.open(side).all(|at| links.tokens[side][at].is_free())),
        is_adjacent: false,
        weight: ours[x.0].weight.min(ours[y.0].weight),
    })
}

/// A noun that passes a conjunction which nothing passes the other way, and so belongs to another of the things
/// that it joins: 企业改革与治理结构 is not 企业与治理结构改革.
fn changed_conjunct(links: &Links, linked: &[(usize, usize)]) -> Option<Exchange> {
    let ours = &links.tokens[0];
    let conjunctions = (0..ours.len()).filter(|&at| ours[at].is(Classes::COORDINATOR));
    conjunctions.filter_map(|at| Some((at, links.standings[0][at].link?))).find_map(|(at, link)| {
        let mut passers = linked.iter().filter(|word| (word.0 < at) != (word.1 < link));
        let &(word, there) =
            passers.next().filter(|word| ours[word.0].part.is_nominal() && passers.next().is_none())?;
        let words = [word.min(at)..word.max(at) + 1, there.min(link)..there.max(link) + 1];
        Some(Exchange { words, is_clear: false, is_adjacent: true, weight: 0.0 })
    })
}

/// A place in a sentence that another of its words has taken, as when three names move round in a ring.
fn refilled_place(links: &Links) -> Option<Exchange> {
    links.gaps.iter().enumerate().find_map(|(number, gap)| {
        let [a, b] = [0, 1].map(|side| {
            let (tokens, words) = (&links.tokens[side], gap[side].clone());
            let has_moved = |at: usize| {
                let standing = &links.standings[side][at];
                standing.account >= Account::Synonym
                    && standing.link.is_some_and(|link| links.standings[1 - side][link].gap != Some(number))
            };
            let is_item = |at: usize| {
                tokens.get(at).is_some_and(|token| token.follows_list_mark || token.is(Classes::COORDINATOR))
            };
            let is_plain = !(words.start.saturating_sub(1)..=words.end).any(is_item)
                && words.clone().all(|at| has_moved(at) && !tokens[at].is_free());
            tokens[words].last().filter(|last| is_plain && !last.is_slight() && last.part != Part::Verb)
        });
        let (a, b) = a.zip(b).filter(|(a, b)| sort_of(a).is_some() && sort_of(a) == sort_of(b) && a.role == b.role)?;
        Some(Exchange { words: gap.clone(), is_clear: false, is_adjacent: false, weight: a.weight.min(b.weight) })
    })
}

/// Two words of one clause with each other's roles, or two steps of a chain in each other's places.
fn traded_roles(links: &Links, linked: &[(usize, usize)]) -> Option<Exchange> {
    let pair = |&(at, link): &(usize, usize)| (&links.tokens[0][at], &links.tokens[1][link]);
    let markers =
        Classes::PASSIVE | Classes::DISPOSAL | Classes::RECIPIENT | Classes::SOURCE | Classes::GOAL | Classes::STANDARD;
    let markers = markers | Classes::CAUSE | Classes::EFFECT | Classes::EARLIER | Classes::LATER;
    let is_other_marker = |(token, standing): (&Token, &Standing)| {
        token.is(markers) && standing.gap.is_some() && standing.account != Account::Typo
    };
    let has_other_markers =
        (0..2).any(|side| links.tokens[side].iter().zip(&links.standings[side]).any(is_other_marker));
    let changed: Vec<_> =
        linked.iter().filter(|link| matches!(pair(link), (a, b) if a.role != b.role || a.frame != b.frame)).collect();
    let mut pairs = changed.iter().enumerate().flat_map(|(i, x)| changed[i + 1..].iter().map(move |y| (**x, **y)));
    let (x, y) = pairs.find(|(x, y)| {
        let ((xa, xb), (ya, yb)) = (pair(x), pair(y));
        let in_one_clause =
            xa.clause == ya.clause && xb.clause == yb.clause && xa.part.is_nominal() && ya.part.is_nominal();
        let trade_roles = xa.role.is_argument()
            && ya.role.is_argument()
            && xa.role != ya.role
            && (xa.role, ya.role) == (yb.role, xb.role);
        let are_framed = xa.frame != Frame::None && ya.frame != Frame::None && xa.frame != ya.frame;
        // With the same words in the same order, only a marker can have changed their roles.
        let has_cause = x.1 > y.1 || has_other_markers;
        has_cause && in_one_clause && trade_roles
            || has_cause && are_framed && (xa.frame, ya.frame) == (yb.frame, xb.frame)
    })?;
    let is_clear = (0..2).all(|side| links.open(side).all(|at| links.tokens[side][at].is_free()));
    let weight = links.tokens[0][x.0].weight.min(links.tokens[0][y.0].weight);
    Some(Exchange { words: [x.0..y.0 + 1, x.1.min(y.1)..x.1.max(y.1) + 1], is_clear, is_adjacent: false, weight })
}
