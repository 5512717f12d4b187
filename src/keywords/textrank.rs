//! TextRank (Mihalcea and Tarau, 2004) over chosen terms of a text.

use super::terms::{Occurrence, Terms};

const DAMPING: f32 = 0.85;
const TOLERANCE: f32 = 1e-4;
const MAX_ITERATIONS: usize = 100;
const ROUGH_ITERATIONS: usize = 3;
/// Stepping this far from the scores before last reaches the same fixed point in half the iterations. It is the limit
/// of Chebyshev's weights, 2 / (1 + √(1 − damping²)).
const MOMENTUM: f32 = 1.31;
/// Two terms are joined when they stand within a window of this many words.
const WINDOW: u32 = 5;
const UNCHOSEN: u32 = u32::MAX;

/// The co-occurrence graph, kept between texts for its buffers.
#[derive(Default)]
pub(super) struct Graph {
    node_of_term: Vec<u32>,
    occurrences: Vec<(u32, u32)>,
    edges: Vec<(u32, u32)>,
    inverse_degrees: Vec<f32>,
    scores: Vec<f32>,
    previous: Vec<f32>,
    shares: Vec<f32>,
    incoming: Vec<f32>,
}

impl Graph {
    /// The score of each of `chosen`, in their order. A rough ranking stops after a few iterations.
    pub fn rank(&mut self, terms: &Terms, chosen: impl ExactSizeIterator<Item = u32>, is_rough: bool) -> &[f32] {
        let nodes = chosen.len();
        self.connect(terms, chosen);
        // On an undirected graph the answer is close to the degrees, so starting there saves most iterations.
        let mean_degree = (2 * self.edges.len()).max(1) as f32 / nodes as f32;
        self.scores.clear();
        self.scores.extend(self.inverse_degrees.iter().map(|degree| 1.0 - DAMPING + DAMPING * degree / mean_degree));
        self.inverse_degrees.iter_mut().for_each(|degree| *degree = 1.0 / degree.max(1.0));
        self.previous.clone_from(&self.scores);
        for _ in 0..if is_rough { ROUGH_ITERATIONS } else { MAX_ITERATIONS } {
            self.shares.clear();
            self.shares.extend(self.scores.iter().zip(&self.inverse_degrees).map(|(score, inverse)| score * inverse));
            self.incoming.clear();
            self.incoming.resize(nodes, 0.0);
            for &(a, b) in &self.edges {
                self.incoming[a as usize] += self.shares[b as usize];
                self.incoming[b as usize] += self.shares[a as usize];
            }
            let mut has_moved = false;
            for ((score, previous), incoming) in self.scores.iter_mut().zip(&mut self.previous).zip(&self.incoming) {
                let next = 1.0 - DAMPING + DAMPING * incoming;
                has_moved |= (next - *score).abs() >= TOLERANCE;
                (*previous, *score) = (*score, if is_rough { next } else { *previous + MOMENTUM * (next - *previous) });
            }
            if !has_moved {
                break;
            }
        }
        &self.scores
    }

    /// Fills `edges`, one per co-occurrence, and leaves the degrees, not yet inverted, in `inverse_degrees`.
    fn connect(&mut self, terms: &Terms, chosen: impl ExactSizeIterator<Item = u32>) {
        self.inverse_degrees.clear();
        self.inverse_degrees.resize(chosen.len(), 0.0);
        self.node_of_term.clear();
        self.node_of_term.resize(terms.distinct().len(), UNCHOSEN);
        chosen.zip(0..).for_each(|(term, node)| self.node_of_term[term as usize] = node);
        self.occurrences.clear();
        // Written always and kept if chosen, since a branch here would be a coin toss.
        self.occurrences.resize(terms.sequence().len() + 1, (0, 0));
        let mut count = 0;
        for &Occurrence { position, term, .. } in terms.sequence() {
            self.occurrences[count] = (position, self.node_of_term[term as usize]);
            count += usize::from(self.occurrences[count].1 != UNCHOSEN);
        }
        self.occurrences.truncate(count);
        self.edges.clear();
        for (i, &(position, a)) in self.occurrences.iter().enumerate() {
            let near = self.occurrences[i + 1..].iter().take_while(|(later, _)| later - position < WINDOW);
            for &(_, b) in near.filter(|&&(_, b)| b != a) {
                self.edges.push((a, b));
                self.inverse_degrees[a as usize] += 1.0;
                self.inverse_degrees[b as usize] += 1.0;
            }
        }
    }
}
