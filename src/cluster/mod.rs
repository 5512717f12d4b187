//! Decides which rows are dropped, in a fixed number of rounds of messages. No I/O happens here.
//!
//! A row is kept if no better-ranked row matches it. It is dropped only for a row that is confirmed as kept, and
//! that it was itself scored against, so there are no chains. A row whose better matches were all dropped is scored
//! against their keepers, which joins a large family without scoring all its pairs.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::document::{DocId, Origin, Pair};
use crate::error::Result;

/// Rows still undecided after this many rounds are kept.
pub const MAX_ROUNDS: u8 = 10;
/// In one round, a row is scored against this many of its matches' keepers at most.
const MAX_TRIES: usize = 3;

/// What one row learns in a round.
#[derive(BorshSerialize, BorshDeserialize)]
pub enum Message {
    /// This row, the pair's `b`, may be dropped for its `a`, which has this rank.
    Better(Box<Pair>, Vec<u8>),
    /// That row waits to hear what becomes of this one.
    Worse(DocId),
    /// A better match was decided: its keeper is itself if it was kept.
    Decided {
        /// The match.
        doc: DocId,
        /// The row that it was dropped for.
        keeper: DocId,
    },
}

/// What becomes of a row in a round.
pub enum Decision {
    /// It stays.
    Kept,
    /// It is dropped for the pair's `a`.
    Dropped(Box<Pair>),
    /// A better match is itself undecided. These are the messages to keep for the next round.
    Waiting(Vec<Message>),
}

/// The order in which a row prefers its better matches: a duplicate before a container, and then by rank.
fn preference<'a>(pair: &Pair, rank: &'a [u8]) -> impl Ord + use<'a> {
    (!pair.verdict.relation.is_duplicate(), pair.a.origin == Origin::Input, rank, pair.a.doc)
}

/// The introductions that a row with these better matches makes: each of them is to meet the best. Otherwise two
/// rows that both beat all the rows they were compared with would both be kept.
pub fn introductions(messages: &[Message]) -> Vec<(DocId, DocId)> {
    let better = || {
        messages.iter().filter_map(|message| match message {
            Message::Better(pair, rank) if pair.verdict.relation.is_duplicate() => Some((pair, rank)),
            _ => None,
        })
    };
    let Some((best, _)) = better().min_by_key(|(pair, rank)| preference(pair, rank)) else { return Vec::new() };
    let others = better().filter(|(pair, _)| pair.a.doc != best.a.doc && pair.a.origin == Origin::Input);
    others.map(|(pair, _)| (pair.a.doc, best.a.doc)).collect()
}

/// Decides a row from its messages. `try_keeper` scores it against a keeper, and gives the pair if it may be
/// dropped for that one.
pub fn decide(messages: Vec<Message>, mut try_keeper: impl FnMut(DocId) -> Result<Option<Pair>>) -> Result<Decision> {
    let (mut better, mut decided) = (Vec::new(), Vec::new());
    for message in messages {
        match message {
            Message::Better(pair, rank) => better.push((pair, rank)),
            Message::Decided { doc, keeper } => decided.push((doc, keeper)),
            Message::Worse(_) => {}
        }
    }
    better.sort_by(|(a, rank_a), (b, rank_b)| preference(a, rank_a).cmp(&preference(b, rank_b)));
    decided.sort_unstable();
    // Rows of an index or a reference set are kept whatever happens tonight.
    let keeper_of = |pair: &Pair| match decided.binary_search_by_key(&pair.a.doc, |&(doc, _)| doc) {
        _ if pair.a.origin != Origin::Input => Some(pair.a.doc),
        found => found.ok().map(|at| decided[at].1),
    };
    if let Some(at) = better.iter().position(|(pair, _)| keeper_of(pair) == Some(pair.a.doc)) {
        return Ok(Decision::Dropped(better.swap_remove(at).0));
    }
    let mut tried = Vec::new();
    for keeper in better.iter().filter_map(|(pair, _)| keeper_of(pair)) {
        if tried.len() < MAX_TRIES && !tried.contains(&keeper) {
            tried.push(keeper);
            if let Some(pair) = try_keeper(keeper)? {
                return Ok(Decision::Dropped(Box::new(pair)));
            }
        }
    }
    better.retain(|(pair, _)| keeper_of(pair).is_none());
    Ok(match better.is_empty() {
        true => Decision::Kept,
        false => Decision::Waiting(better.into_iter().map(|(pair, rank)| Message::Better(pair, rank)).collect()),
    })
}
