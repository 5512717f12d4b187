//! The similarity of two HowNet senses, after Liu and Li (2002).

use crate::lexicon::imported::{HowNet, Meeting, Sense, Slot};

const ALPHA: f32 = 1.6;
const BETAS: [f32; 4] = [0.5, 0.2, 0.17, 0.13];
/// What a literal scores against a sememe, and what anything scores against nothing.
const GAMMA: f32 = 0.2;
const DELTA: f32 = 0.2;
/// The paper does not say how far apart two trees are. This gives its values.
const DISTANCE_BETWEEN_TREES: f32 = 20.0;

/// Liu and Li's similarity of two nodes: by the edges between them.
pub(super) fn by_distance(meeting: Option<Meeting>) -> f32 {
    ALPHA / (ALPHA + meeting.map_or(DISTANCE_BETWEEN_TREES, |meeting| meeting.distance.into()))
}

/// That of Liao et al. (2013), reconstructed: a distance counts for less deep down in the tree.
pub(super) fn by_depth(meeting: Option<Meeting>) -> f32 {
    meeting.map_or(0.0, |Meeting { depth, distance, .. }| {
        ALPHA * f32::from(depth) / (ALPHA * f32::from(depth) + f32::from(distance))
    })
}

type Items = [(Slot, u32)];

/// Compares the senses of one HowNet.
#[derive(Clone, Copy)]
pub(super) struct Senses<'a> {
    pub hownet: &'a HowNet,
    pub of_nodes: fn(Option<Meeting>) -> f32,
}

fn within(sense: &Sense, is_wanted: impl Fn(Slot) -> bool) -> &Items {
    let rest = &sense.items[sense.items.iter().take_while(|(slot, _)| !is_wanted(*slot)).count()..];
    &rest[..rest.iter().take_while(|(slot, _)| is_wanted(*slot)).count()]
}

impl<'a> Senses<'a> {
    fn of_sememes(self, a: u32, b: u32) -> f32 {
        match self.hownet.tree.meet(a, b) {
            None if self.hownet.is_literal(a) && self.hownet.is_literal(b) => 0.0,
            None if self.hownet.is_literal(a) || self.hownet.is_literal(b) => GAMMA,
            meeting => (self.of_nodes)(meeting),
        }
    }

    /// Pairs the sememes off, best pair first.
    fn of_sets(self, a: &Items, b: &Items) -> f32 {
        match (a, b) {
            ([], []) => return 1.0,
            ([], _) | (_, []) => return DELTA,
            ([a], [b]) => return self.of_sememes(a.1, b.1),
            _ => {}
        }
        let pairs =
            (0..a.len()).flat_map(|x| (0..b.len()).map(move |y| (self.of_sememes(a[x].1, b[y].1), x, a.len() + y)));
        let (mut pairs, mut is_taken, mut sum) = (pairs.collect::<Vec<_>>(), vec![false; a.len() + b.len()], 0.0);
        pairs.sort_by(|x, y| y.0.total_cmp(&x.0));
        for (similarity, x, y) in pairs {
            if !is_taken[x] && !is_taken[y] {
                (is_taken[x], is_taken[y], sum) = (true, true, sum + similarity);
            }
        }
        (sum + DELTA * a.len().abs_diff(b.len()) as f32) / a.len().max(b.len()) as f32
    }

    /// The mean over the slots that both have, or 1 if there are none.
    fn of_slots(self, a: &Items, b: &Items) -> f32 {
        let by_slot = |x: &(Slot, u32), y: &(Slot, u32)| x.0 == y.0;
        let shared = a.chunk_by(by_slot).filter_map(|ours| {
            b.chunk_by(by_slot).find(|theirs| theirs[0].0 == ours[0].0).map(|theirs| self.of_sets(ours, theirs))
        });
        let (sum, count) = shared.fold((0.0, 0.0), |(sum, count), similarity| (sum + similarity, count + 1.0));
        if count > 0.0 { sum / count } else { 1.0 }
    }

    /// The similarity of two senses, or anything up to `floor` if it is no more than that.
    pub fn of_senses(self, a: &Sense, b: &Sense, floor: f32) -> f32 {
        let parts = |is_wanted: fn(Slot) -> bool| (within(a, is_wanted), within(b, is_wanted));
        let firsts = parts(|slot| slot == Slot::First);
        let first = self.of_sets(firsts.0, firsts.1);
        if a.is_functional != b.is_functional || first <= floor {
            return 0.0;
        }
        let (basics, roles) = (parts(|slot| slot == Slot::Basic), parts(|slot| matches!(slot, Slot::Role(_))));
        if firsts.0.is_empty() && firsts.1.is_empty() && !basics.0.is_empty() {
            return self.of_sets(basics.0, basics.1);
        }
        let symbols = parts(|slot| matches!(slot, Slot::Symbol(_)));
        let parts = [
            first,
            self.of_sets(basics.0, basics.1),
            self.of_slots(roles.0, roles.1),
            self.of_slots(symbols.0, symbols.1),
        ];
        let products = parts.into_iter().scan(1.0, |product, part| {
            *product *= part;
            Some(*product)
        });
        products.zip(BETAS).map(|(product, beta)| beta * product).sum::<f32>().min(1.0)
    }

    /// The closest senses of two words, if it has both.
    pub fn closest(self, a: u64, b: u64) -> Option<(f32, [&'a Sense; 2])> {
        let pairs = self.hownet.senses(a).flat_map(|a| self.hownet.senses(b).map(move |b| [a, b]));
        pairs.fold(None, |best, [a, b]| {
            let similarity = self.of_senses(a, b, best.map_or(0.0, |(best, _)| best));
            best.filter(|(best, _)| *best >= similarity).or(Some((similarity, [a, b])))
        })
    }

    /// How much of their definitions two senses share, rare sememes counting most; and whether they have opposites.
    pub fn overlap(self, [a, b]: [&Sense; 2]) -> (f32, bool) {
        let found = |ours: &Sense, theirs: &Sense| {
            let matches = ours.items.iter().map(|&(_, sememe)| {
                let best = theirs.items.iter().map(|&(_, other)| by_distance(self.hownet.tree.meet(sememe, other)));
                (self.hownet.rarity(sememe), best.fold(0.0, f32::max))
            });
            super::texts::weighted_mean(matches)
        };
        let has = |sense: &Sense, sememe: u32| sense.items.iter().any(|item| item.1 == sememe);
        let are_opposed = a
            .items
            .iter()
            .any(|&(_, x)| b.items.iter().any(|&(_, y)| self.hownet.are_opposites(x, y) && !has(b, x) && !has(a, y)));
        ((found(a, b) + found(b, a)) / 2.0, are_opposed)
    }
}
