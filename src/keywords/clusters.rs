//! Keywords by k-means over a text's word vectors: the word nearest each centre stands for its cluster.

use super::Keyword;
use crate::lexicon::{Vector, Vocabulary, Word};

const MAX_ROUNDS: usize = 10;

fn nearest(to: &Vector, among: impl Iterator<Item = (usize, Vector)>) -> usize {
    let cosines = among.map(|(at, vector)| (at, to.cosine(&vector)));
    cosines.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |(at, _)| at)
}

/// Leaves one of some keywords, which come best first, for each of `count` clusters, with its cluster's weight.
pub(super) fn reduce(folded: &str, keywords: &mut Vec<Keyword>, count: usize) {
    if keywords.len() <= count {
        return;
    }
    let all = Vocabulary::get();
    let words: Vec<(&str, Word)> =
        keywords.iter().map(|keyword| (&folded[keyword.span.clone()], all.word(keyword.hash))).collect();
    let vectors: Vec<Vector> = words.iter().map(|(spelling, word)| all.vector(spelling, word)).collect();
    // As in k-means++, with the likeliest choice in place of a random one.
    let (mut centres, mut distances, mut homes) = (Vec::new(), vec![2.0f32; words.len()], vec![0; words.len()]);
    for cluster in 0..count {
        let merit = |at: usize| keywords[at].weight * distances[at];
        let seed =
            (0..words.len()).reduce(|best, next| if merit(next) > merit(best) { next } else { best }).unwrap_or(0);
        distances
            .iter_mut()
            .zip(&vectors)
            .for_each(|(distance, vector)| *distance = distance.min(1.0 - vector.cosine(&vectors[seed])));
        (distances[seed], homes[seed]) = (-1.0, cluster);
        centres.push(vectors[seed]);
    }
    // A seed stays in its cluster, so none is ever empty.
    let free: Vec<usize> = (0..words.len()).filter(|&at| distances[at] != -1.0).collect();
    let members =
        |homes: &[usize], cluster: usize| (0..words.len()).filter(|&at| homes[at] == cluster).collect::<Vec<_>>();
    for round in 0..MAX_ROUNDS {
        let before = homes.clone();
        free.iter().for_each(|&at| homes[at] = nearest(&vectors[at], centres.iter().copied().enumerate()));
        if round > 0 && homes == before {
            break;
        }
        for (cluster, centre) in centres.iter_mut().enumerate() {
            let weighed = members(&homes, cluster)
                .into_iter()
                .map(|at| (words[at].0, &words[at].1, (keywords[at].weight / keywords[0].weight).max(0.02)));
            *centre = all.gist(weighed);
        }
    }
    let chosen = centres.iter().enumerate().map(|(cluster, centre)| {
        let members = members(&homes, cluster);
        let weight = members.iter().map(|&at| keywords[at].weight).sum();
        Keyword { weight, ..keywords[nearest(centre, members.into_iter().map(|at| (at, vectors[at])))].clone() }
    });
    *keywords = chosen.collect();
}
