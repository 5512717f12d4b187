//! Finds the stretches that two texts share letter for letter, wherever they have moved, in linear time.

use std::ops::Range;

/// Seeds are this long and are taken from every `STRIDE`th place of one text, which finds every match of `MIN_TILE`.
const SEED: usize = 6;
const STRIDE: usize = 3;
const MIN_TILE: usize = SEED + STRIDE - 1;
/// Bounds the work on text that repeats itself.
const MAX_TRIES: usize = 8;
const NONE: u32 = u32::MAX;

/// A stretch of `len` symbols that starts at `start[0]` in one text and at `start[1]` in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tile {
    pub start: [usize; 2],
    pub len: usize,
}

impl Tile {
    pub fn on(&self, side: usize) -> Range<usize> {
        self.start[side]..self.start[side] + self.len
    }
}

/// Tiles that overlap in neither text.
#[derive(Default)]
pub(super) struct Tiling {
    /// The tiles, in the order of each text.
    in_order: [Vec<Tile>; 2],
    first_seed: Vec<u32>,
    next_seed: Vec<u32>,
    taken: Vec<bool>,
}

fn seed_hash(seed: &[u32], bits: u32) -> usize {
    // Four of its symbols tell seeds apart well enough, and all are compared afterwards.
    let packed = u64::from(seed[0]) | u64::from(seed[2]) << 16 | u64::from(seed[3]) << 32 | u64::from(seed[5]) << 48;
    (packed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}

fn common_length<'a>(a: impl Iterator<Item = &'a u32>, b: impl Iterator<Item = &'a u32>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl Tiling {
    /// Tiles `a` and `b`, in place of the pair before.
    pub fn lay(&mut self, a: &[u32], b: &[u32]) {
        // A title has no passage to move, and its words are compared one by one anyway.
        let mut tiles = if a.len().min(b.len()) < super::units::LONG_TILE { Vec::new() } else { self.matches(a, b) };
        // Where two stretches of `a` claim the same stretch of `b`, the longer keeps it.
        tiles.sort_by_key(|tile| std::cmp::Reverse(tile.len));
        self.taken.clear();
        self.taken.resize(b.len(), false);
        self.in_order[0].clear();
        for tile in tiles {
            let mut offset = 0;
            for run in self.taken[tile.on(1)].chunk_by_mut(|x, y| x == y) {
                if !run[0] && (run.len() >= MIN_TILE || run.len() == tile.len) {
                    run.fill(true);
                    self.in_order[0].push(Tile { start: tile.start.map(|start| start + offset), len: run.len() });
                }
                offset += run.len();
            }
        }
        let [first, second] = &mut self.in_order;
        second.clone_from(first);
        first.sort_unstable_by_key(|tile| tile.start[0]);
        second.sort_unstable_by_key(|tile| tile.start[1]);
    }

    /// The longest match at each place of `a` that an earlier match has not covered.
    fn matches(&mut self, a: &[u32], b: &[u32]) -> Vec<Tile> {
        // Texts that differ only by characters in place of others need no search, which a repeat could mislead.
        if a.len() == b.len() && a.iter().zip(b).filter(|(x, y)| x != y).count() * 7 <= a.len() {
            let stops = (0..a.len()).filter(|&at| a[at] != b[at]).chain([a.len()]);
            let runs = stops.scan(0, |start, stop| Some(std::mem::replace(start, stop + 1)..stop));
            return runs
                .filter(|run| run.len() >= MIN_TILE)
                .map(|run| Tile { start: [run.start; 2], len: run.len() })
                .collect();
        }
        let bits = (b.len() + 64).ilog2() + if b.len() < 1 << 16 { 2 } else { 0 };
        self.first_seed.clear();
        self.first_seed.resize(1 << bits, NONE);
        self.next_seed.clear();
        self.next_seed.resize(b.len() / STRIDE + 1, NONE);
        for (number, seed) in b.windows(SEED).step_by(STRIDE).enumerate().rev() {
            self.next_seed[number] = std::mem::replace(&mut self.first_seed[seed_hash(seed, bits)], number as u32);
        }
        let (mut tiles, mut at, mut covered, mut expected) = (Vec::new(), 0, 0, 0);
        while at + SEED <= a.len() {
            // Going on where the last tile left off comes first, which keeps repeated text in its order.
            let onward = expected + (at - covered);
            if self.first_seed[seed_hash(&a[at..], bits)] == NONE && b.get(onward..onward + 2) != Some(&a[at..at + 2]) {
                at += 1;
                continue;
            }
            let mut best = Tile { start: [at, 0], len: 0 };
            let mut consider = |from: usize, to: usize| {
                let ahead = common_length(a[from..].iter(), b.get(to..).unwrap_or_default().iter());
                if ahead >= SEED {
                    let behind = common_length(a[covered..from].iter().rev(), b[..to].iter().rev());
                    if ahead + behind > best.len {
                        best = Tile { start: [from - behind, to - behind], len: ahead + behind };
                    }
                }
            };
            for from in at..(at + STRIDE).min(a.len() + 1 - SEED) {
                consider(from, onward + (from - at));
                let first = self.first_seed[seed_hash(&a[from..], bits)];
                let seeds = std::iter::successors(Some(first), |&seed| self.next_seed.get(seed as usize).copied());
                seeds
                    .take(MAX_TRIES)
                    .take_while(|&seed| seed != NONE)
                    .for_each(|seed| consider(from, seed as usize * STRIDE));
            }
            if best.len >= MIN_TILE {
                (at, covered, expected) = (best.on(0).end, best.on(0).end, best.on(1).end);
                tiles.push(best);
            } else {
                at += 1;
            }
        }
        tiles
    }

    /// The tiles in the order of one text.
    pub fn along(&self, side: usize) -> &[Tile] {
        &self.in_order[side]
    }

    /// How many symbols the texts share.
    pub fn literal(&self) -> usize {
        self.in_order[0].iter().map(|tile| tile.len).sum()
    }

    /// The tiles that touch some symbols of one text.
    pub fn touching(&self, side: usize, symbols: &Range<usize>) -> &[Tile] {
        let tiles = &self.in_order[side];
        let rest = &tiles[tiles.partition_point(|tile| tile.on(side).end <= symbols.start)..];
        &rest[..rest.iter().take_while(|tile| tile.start[side] < symbols.end).count()]
    }

    /// The one tile that holds all of some symbols, if there is one.
    pub fn holding(&self, side: usize, symbols: &Range<usize>) -> Option<&Tile> {
        let first = self.touching(side, symbols).first();
        first.filter(|tile| tile.start[side] <= symbols.start && symbols.end <= tile.on(side).end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_goes_on_after_a_typo_though_its_words_stand_elsewhere_too() {
        let rows = |times: u32| (0..times).flat_map(|row| (0..12).chain([100 + row]));
        let b: Vec<u32> = rows(40).chain([900]).collect();
        let mut a: Vec<u32> = rows(40).collect();
        a[13 * 30] = 999;
        let mut tiling = Tiling::default();
        tiling.lay(&a, &b);
        assert_eq!(tiling.along(0), [Tile { start: [0, 0], len: 390 }, Tile { start: [391, 391], len: 129 }]);
    }

    #[test]
    fn moved_stretches_are_found_whole() {
        let a: Vec<u32> = (0..60).collect();
        let b: Vec<u32> = (25..60).chain([900, 901]).chain(0..25).collect();
        let mut tiling = Tiling::default();
        tiling.lay(&a, &b);
        assert_eq!(tiling.along(0), [Tile { start: [0, 37], len: 25 }, Tile { start: [25, 0], len: 35 }]);
    }
}
