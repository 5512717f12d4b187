//! Aligns the sentences that differ into units: groups, one from each text, that should say the same.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::grams::Grams;
use super::recurring::Recurring;
use super::side::{Excuse, Side};
use super::tiles::Tiling;
use crate::lexicon::{Cue, cue};
use crate::text::word_hash;

/// Texts of up to this many symbols are one unit. So are somewhat longer ones that share few sentences, since a
/// free rewrite moves clauses from one sentence to another.
pub(super) const SHORT: usize = 130;
pub(super) const MAX_REWRITE: usize = 420;
/// A tile this long is the same passage, not a shared phrase.
pub(super) const LONG_TILE: usize = 20;
/// A shorter sentence, such as a heading or a cell, is read together with the next, which gives it its meaning.
const MIN_STRETCH: usize = 8;
/// Bounds the quadratic work inside a unit.
const MAX_UNIT: usize = 900;
/// With no more stretches than this, each is tried against all; with more, against those near its tiles.
const FEW_STRETCHES: usize = 48;
const NEARBY: usize = 3;
/// Below this share of its characters and pairs, a stretch has no counterpart.
const MIN_SHARE: f32 = 0.24;
/// Text this short is all content, whatever it sounds like.
const MIN_TEXT_WITH_BOILERPLATE: usize = 40;

/// Sentences that correspond. One side is empty where a text has content of its own.
#[derive(Default)]
pub(super) struct Unit {
    /// Runs of sentences of each text, in order.
    pub stretches: [Vec<Range<usize>>; 2],
    /// Each side's length in symbols.
    pub len: [usize; 2],
    /// About how many of those symbols the other side shares.
    pub shared: [f32; 2],
}

impl Unit {
    /// Two whole texts as one unit.
    pub fn whole(sides: &[Side; 2]) -> Self {
        let stretches = [0, 1].map(|side| std::iter::once(0..sides[side].sentences.len()).collect());
        Self { stretches, len: [0, 1].map(|side| sides[side].symbols.len()), shared: [0.0; 2] }
    }
}

/// Marks the sentences that lie within a long tile as the same in both texts.
pub(super) fn mark_differences(sides: &mut [Side; 2], tiling: &Tiling) {
    for (number, side) in sides.iter_mut().enumerate() {
        let mut follows_heading = false;
        for sentence in &mut side.sentences {
            let is_held = tiling.holding(number, &sentence.symbols).is_some_and(|tile| tile.len >= LONG_TILE);
            sentence.differs = !is_held || follows_heading;
            follows_heading = !is_held && sentence.symbols.len() < MIN_STRETCH;
        }
    }
    // A sentence can lie within a tile while its counterpart has a word more at one end.
    let mut counterparts = [Vec::new(), Vec::new()];
    for (side, other) in [(0, 1), (1, 0)] {
        for sentence in sides[side].sentences.iter().filter(|sentence| sentence.differs) {
            for tile in tiling.touching(side, &sentence.symbols).iter().filter(|tile| tile.len >= LONG_TILE) {
                let across =
                    |at: usize| at.clamp(tile.start[side], tile.on(side).end) - tile.start[side] + tile.start[other];
                counterparts[other]
                    .extend(sides[other].touching(&(across(sentence.symbols.start)..across(sentence.symbols.end))));
            }
        }
    }
    for (side, positions) in sides.iter_mut().zip(counterparts) {
        positions.into_iter().for_each(|position| side.sentences[position].differs = true);
    }
}

/// Finds the excuse, if any, of each sentence that differs.
pub(super) fn find_excuses(sides: &mut [Side; 2], texts: [&str; 2], recurring: &Recurring) {
    if sides.iter().all(|side| side.sentences.len() == 1) {
        return;
    }
    let hashes = [0, 1].map(|side| -> FxHashSet<u64> {
        sides[side].sentences.iter().map(|sentence| word_hash(&texts[side][sentence.span.clone()])).collect()
    });
    for (number, side) in sides.iter_mut().enumerate() {
        let (mut content, count) = (side.symbols.len(), side.sentences.len());
        for sentence in side.sentences.iter_mut().filter(|sentence| sentence.differs) {
            let text = &texts[number][sentence.span.clone()];
            let cue = cue(text);
            sentence.excuse = if count > 1 && cue == Cue::Sure {
                Excuse::Boilerplate
            } else if hashes[1 - number].contains(&word_hash(text)) {
                Excuse::Echo
            } else if count > 1 && recurring.is_boilerplate(text, cue) {
                Excuse::Recurring
            } else {
                Excuse::None
            };
            if matches!(sentence.excuse, Excuse::Boilerplate | Excuse::Recurring) {
                content -= sentence.symbols.len();
            }
        }
        if content < MIN_TEXT_WITH_BOILERPLATE.min(side.symbols.len() / 4).max(MIN_STRETCH) {
            side.sentences.iter_mut().for_each(|sentence| sentence.excuse = Excuse::None);
        }
    }
}

/// The runs of differing sentences that are aligned as a whole.
fn stretches(side: &Side) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for (position, _) in side.sentences.iter().enumerate().filter(|(_, sentence)| sentence.differs) {
        match stretches.last_mut() {
            Some(last) if last.end == position && side.symbols_of(last).len() < MIN_STRETCH => last.end += 1,
            _ => stretches.push(position..position + 1),
        }
    }
    if let [.., before, last] = &mut stretches[..]
        && before.end == last.start
        && side.symbols_of(last).len() < MIN_STRETCH
    {
        before.end = last.end;
        stretches.pop();
    }
    stretches
}

/// For each stretch of one text, the stretch of the other that has most of its wording, and how much.
fn best_partners(
    sides: &[Side; 2],
    stretches: &[Vec<Range<usize>>; 2],
    tiling: &Tiling,
    side: usize,
) -> Vec<Option<(usize, f32)>> {
    let (other, mut grams, mut last, mut tried) = (1 - side, Grams::default(), 0usize, Vec::new());
    let theirs = &stretches[other];
    let partners = stretches[side].iter().map(|stretch| {
        let symbols = sides[side].symbols_of(stretch);
        tried.clear();
        for tile in tiling.touching(side, &symbols) {
            let across = symbols.start.max(tile.start[side]) - tile.start[side] + tile.start[other];
            let first = theirs.partition_point(|theirs| sides[other].symbols_of(theirs).end <= across);
            tried.extend(first..(first + 2).min(theirs.len()));
        }
        tried.extend(last.saturating_sub(NEARBY)..(last + NEARBY + 2).min(theirs.len()));
        tried.sort_unstable();
        tried.dedup();
        grams.fill(sides[side].codes(stretch));
        let rate = |candidate: usize| {
            let codes = sides[other].codes(&theirs[candidate]);
            let share_of_theirs = grams.shares(codes).mean();
            let share = (share_of_theirs * codes.len() as f32 / symbols.len() as f32).min(1.0);
            // Among equals, the one of like length, and then the next in order: rows of a table look alike.
            let across = sides[other].symbols_of(&theirs[candidate]);
            let is_tiled = tiling.touching(side, &symbols).iter().any(|tile| {
                let middle = (symbols.start.max(tile.start[side]) + symbols.end.min(tile.on(side).end)) / 2;
                across.contains(&(middle - tile.start[side] + tile.start[other]))
            });
            let merit = share
                + 0.1 * f32::from(is_tiled)
                + 0.3 * f32::from(across == symbols)
                + 0.15 * f32::from(across.len().abs_diff(symbols.len()) * 6 <= symbols.len())
                + 0.3 * share_of_theirs
                - 0.004 * candidate.abs_diff(last).min(8) as f32;
            (candidate, share, merit)
        };
        let better = |a: (usize, f32, f32), b: (usize, f32, f32)| if b.2 > a.2 { b } else { a };
        let mut best = tried.iter().copied().map(rate).reduce(better)?;
        if best.1 < 0.5 && theirs.len() <= FEW_STRETCHES {
            best = (0..theirs.len()).filter(|candidate| !tried.contains(candidate)).map(rate).fold(best, better);
        }
        last = if best.1 >= 0.35 { best.0 + 1 } else { last + 1 };
        (best.1 >= MIN_SHARE).then_some((best.0, best.1))
    });
    partners.collect()
}

/// Groups each differing stretch with its best partner, so that split and merged sentences fall into one unit.
pub(super) fn align(sides: &[Side; 2], tiling: &Tiling) -> Vec<Unit> {
    let units = group(sides, tiling, [stretches(&sides[0]), stretches(&sides[1])]);
    // Where a text repeats itself, both copies choose one partner, and the second choice is still free.
    let (lone, mut units): (Vec<_>, Vec<_>) = units.into_iter().partition(|unit| unit.len.contains(&0));
    units.extend(group(
        sides,
        tiling,
        [0, 1].map(|side| lone.iter().flat_map(|unit| unit.stretches[side].clone()).collect()),
    ));
    units
}

fn group(sides: &[Side; 2], tiling: &Tiling, stretches: [Vec<Range<usize>>; 2]) -> Vec<Unit> {
    let partners = [0, 1].map(|side| best_partners(sides, &stretches, tiling, side));
    let node = |side: usize, stretch: usize| side * stretches[0].len() + stretch;
    let nodes = || (0..2).flat_map(|side| (0..stretches[side].len()).map(move |stretch| (side, stretch)));
    let size = |(side, at): (usize, usize)| {
        [0, 1].map(|on| if on == side { sides[side].symbols_of(&stretches[side][at]).len() } else { 0 })
    };
    let mut sizes: Vec<[usize; 2]> = nodes().map(size).collect();
    let mut parents: Vec<usize> = (0..sizes.len()).collect();
    let root = |parents: &[usize], node: usize| {
        std::iter::successors(Some(node), |&node| Some(parents[node]).filter(|&up| up != node)).last().unwrap_or(node)
    };
    let mut links: Vec<_> =
        nodes().filter_map(|(side, at)| partners[side][at].map(|(to, share)| (share, side, at, to))).collect();
    links.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, side, at, to) in links {
        let (a, b) = (root(&parents, node(side, at)), root(&parents, node(1 - side, to)));
        // A partner that is spoken for has no room for another sentence that only resembles it.
        let is_matched = partners[1 - side][to].is_some_and(|(back, theirs)| back != at && theirs > 0.6);
        let is_full =
            sizes[b][side] > 0 && sizes[b][1 - side] + sizes[a][1 - side] < sizes[b][side] + sizes[a][side] / 3;
        let joined = [0, 1].map(|side| sizes[a][side] + sizes[b][side]);
        if a != b && !(is_matched && is_full && sizes[a][side] > 2 * MIN_STRETCH) && joined[0] + joined[1] <= MAX_UNIT {
            (parents[a.max(b)], sizes[a.min(b)]) = (a.min(b), joined);
        }
    }
    let (mut units, mut unit_of_root) = (Vec::<Unit>::new(), vec![0; parents.len()]);
    for (side, at) in nodes() {
        let root = root(&parents, node(side, at));
        if root == node(side, at) {
            unit_of_root[root] = units.len();
            units.push(Unit::default());
        }
        let (unit, len) = (&mut units[unit_of_root[root]], sides[side].symbols_of(&stretches[side][at]).len());
        unit.stretches[side].push(stretches[side][at].clone());
        unit.len[side] += len;
        unit.shared[side] += len as f32 * partners[side][at].map_or(0.0, |(_, share)| share);
    }
    units
}
