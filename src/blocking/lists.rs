//! The inverted index of one range of keys. Postings arrive in document order, and each meets a bounded number of
//! earlier ones, so a list of a million costs no more time for each member, and no more memory, than one of twenty.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::{Crowd, Hit, Key, Mark};
use crate::document::{DOC_BITS, DocId};
use crate::text::scan::accelerated;

/// How many earlier members of a list a posting meets, when each document keeps so many `matches`. A longer list
/// is crowded: its key says little.
pub fn window(matches: usize) -> usize {
    (matches + 1).clamp(16, 256)
}

/// A document under a key.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Posting {
    /// The key.
    pub key: Key,
    doc_and_side: u64,
    signature: u128,
}

impl Posting {
    /// Lists a document under a key.
    pub fn new(key: Key, doc: DocId, mark: Mark) -> Self {
        Self { key, doc_and_side: doc | u64::from(mark.side) << DOC_BITS, signature: mark.signature }
    }

    /// The document.
    pub fn doc(&self) -> DocId {
        self.doc_and_side & ((1 << DOC_BITS) - 1)
    }

    /// Its mark.
    pub fn mark(&self) -> Mark {
        Mark { signature: self.signature, side: (self.doc_and_side >> DOC_BITS) as u32 }
    }
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    last: u32,
    len: u32,
}

/// For each key, its first posting and its latest few.
pub struct Lists {
    window: usize,
    lists: FxHashMap<u64, List>,
    /// Each posting, with the position of the one before it in its list.
    postings: Vec<(Posting, u32)>,
    /// How many postings met only a part of their list.
    pub crowded: u64,
}

impl Lists {
    /// Empty lists, with room for about so many postings.
    pub fn new(window: usize, expected: usize) -> Self {
        let lists = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        Self { window, lists, postings: Vec::with_capacity(expected), crowded: 0 }
    }

    /// Adds a posting, and calls `meet` with each earlier document that it may match.
    #[inline]
    pub fn add(&mut self, posting: Posting, mut meet: impl FnMut(Hit)) {
        let fresh = self.postings.len() as u32;
        let list = self.lists.entry(posting.key.value()).or_insert(List { first: fresh, last: fresh, len: 0 });
        let (mut slot, before) = (fresh, list.last);
        if posting.key.is_silent() {
            slot = (1..self.window).fold(list.last, |at, _| self.postings[at as usize].1);
        } else if list.len > 0 {
            let (crowd, mark) = (Crowd::of(list.len as usize, self.window), posting.mark());
            let (postings, latest) = (&self.postings, (list.len as usize - 1).min(self.window));
            accelerated(
                #[inline(always)]
                || {
                    let (mut at, mut best) = (list.last, None::<Hit>);
                    for step in 0..=latest {
                        // Every member of a family meets its first, which is what holds the family together.
                        let (earlier, before) = &postings[if step == latest { list.first } else { at } as usize];
                        let hit =
                            Hit::new(posting.doc(), earlier.doc(), posting.key, crowd).between(&mark, &earlier.mark());
                        if crowd != Crowd::Crowded || step == latest {
                            best.take().into_iter().chain(hit).for_each(&mut meet);
                        } else {
                            best = hit.filter(|hit| best.is_none_or(|best| hit.likeness > best.likeness)).or(best);
                            // The oldest of the window gives up its place.
                            slot = at;
                        }
                        at = *before;
                    }
                },
            );
            self.crowded += u64::from(crowd == Crowd::Crowded);
        }
        (list.last, list.len) = (slot, list.len.saturating_add(1));
        match self.postings.get_mut(slot as usize) {
            Some(reused) => *reused = (posting, before),
            None => self.postings.push((posting, before)),
        }
    }

    /// The first posting under a key.
    pub fn first(&self, key: Key) -> Option<Posting> {
        self.lists.get(&key.value()).map(|list| self.postings[list.first as usize].0)
    }

    /// The keys and documents that a later posting could still meet.
    pub fn entries(&self) -> impl Iterator<Item = (u64, DocId)> {
        self.postings.iter().map(|(posting, _)| (posting.key.value(), posting.doc()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowded_list_costs_two_hits_a_member_and_keeps_its_first() {
        let (mut lists, mut hits) = (Lists::new(16, 0), Vec::new());
        let mark = Mark { signature: 0xffff, side: 0 };
        (0..1000).for_each(|doc| {
            lists.add(Posting::new(Key::new(7, 2), doc, mark), |hit| hits.push((hit.doc, hit.earlier)))
        });
        assert_eq!(hits.iter().filter(|(doc, _)| *doc == 16).count(), 16);
        assert_eq!(hits[hits.len() - 2..], [(999, 998), (999, 0)]);
        let mut stored: Vec<_> = lists.entries().map(|(_, doc)| doc).collect();
        stored.sort_unstable();
        assert_eq!(stored, std::iter::once(0).chain(984..1000).collect::<Vec<_>>());
    }
}
