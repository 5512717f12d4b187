//! Splits the lists of hot keys, so that no task gets a posting from every document of a template.
//!
//! In a crowded list, a document meets the first member and its own nearest predecessors. Nearly all of those are
//! in its own shard. So a shard sends only the two ends of its part of the list, and works the middle itself once it
//! is told who the first member is. The hits are those of the whole list, whichever keys are taken for hot.

use super::{Hit, Key, Lists, Posting};
use crate::document::DocId;

/// A key may be hot once a shard has this many postings whose keys share its last bits.
const HOT: u8 = 64;

/// Holds back the postings of one shard whose keys may be hot.
pub struct Splitter {
    counts: Vec<u8>,
    held: Vec<(Key, DocId)>,
}

impl Default for Splitter {
    fn default() -> Self {
        Self { counts: vec![0; 1 << 16], held: Vec::new() }
    }
}

fn is_same_list(a: &(Key, DocId), b: &(Key, DocId)) -> bool {
    (a.0.value(), a.0.only_probes()) == (b.0.value(), b.0.only_probes())
}

impl Splitter {
    /// Takes a document's key, and returns whether it can be sent at once.
    #[inline]
    pub fn passes(&mut self, key: Key, doc: DocId) -> bool {
        let count = &mut self.counts[usize::from(key.value() as u16)];
        if *count == HOT {
            self.held.push((key, doc));
            return false;
        }
        *count += 1;
        true
    }

    /// Returns the postings that are still to be sent, and those that the shard keeps.
    pub fn finish(mut self, window: usize) -> [Vec<(Key, DocId)>; 2] {
        self.held.sort_unstable_by_key(|&(key, doc)| (key.value(), key.only_probes(), doc));
        let (mut sent, mut kept) = (Vec::new(), Vec::new());
        for list in self.held.chunk_by(is_same_list) {
            if list.len() <= 2 * window + 1 {
                sent.extend(list);
            } else if list[0].0.only_probes() {
                kept.extend(list);
            } else {
                sent.extend(&list[..=window]);
                sent.extend(list[list.len() - window..].iter().map(|&(key, doc)| (key.silenced(), doc)));
                kept.extend(&list[1..]);
            }
        }
        [sent, kept]
    }
}

/// Works the lists that a shard `kept`. Calls `meet` with each hit, and `probe` with each posting that no other task
/// has looked up in the index. Returns how many postings met only a part of their list.
pub fn work_kept(
    kept: &[(Key, DocId)],
    window: usize,
    posting_of: impl Fn(Key, DocId) -> Posting,
    first_of: impl Fn(Key) -> Option<Posting>,
    mut probe: impl FnMut(&[(Key, DocId)]),
    mut meet: impl FnMut(Hit),
) -> u64 {
    let mut crowded = 0;
    for list in kept.chunk_by(is_same_list) {
        let Some(first) = first_of(list[0].0).filter(|_| !list[0].0.only_probes()) else {
            probe(list);
            continue;
        };
        let ((predecessors, own), mut lists) = (list.split_at(window), Lists::new(window, 0));
        let predecessors = predecessors.iter().map(|&(key, doc)| posting_of(key, doc));
        std::iter::once(first).chain(predecessors).for_each(|posting| lists.add(posting, drop));
        own.iter().for_each(|&(key, doc)| lists.add(posting_of(key, doc), &mut meet));
        probe(own);
        crowded += lists.crowded;
    }
    crowded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::blocking::Mark;

    #[test]
    fn split_lists_give_the_hits_of_whole_ones_and_send_little() {
        let posting = |key, doc| Posting::new(key, doc, Mark { signature: crate::text::mix(doc, 1).into(), side: 0 });
        let keys = |doc: DocId| [Key::new(7, 2), Key::new(7 + (1 + doc % 9) * 65536, 2), Key::new(100 + doc / 3, 2)];
        let (mut whole, mut expected) = (Lists::new(16, 0), Vec::new());
        for (key, doc) in (0..3000).flat_map(|doc| keys(doc).map(|key| (key, doc))) {
            whole.add(posting(key, doc), |hit| expected.push((hit.doc, hit.earlier)));
        }
        let (mut lists, mut hits, mut under_the_hot_key) = (Lists::new(16, 0), Vec::new(), 0);
        for shard in [0..1000, 1000..1040, 1040..3000] {
            let mut splitter = Splitter::default();
            let mut all: Vec<_> = shard.flat_map(|doc| keys(doc).map(|key| (key, doc))).collect();
            all.retain(|&(key, doc)| splitter.passes(key, doc));
            let [sent, kept] = splitter.finish(16);
            for (key, doc) in all.into_iter().chain(sent) {
                under_the_hot_key += usize::from(key.value() == 7);
                lists.add(posting(key, doc), |hit| hits.push((hit.doc, hit.earlier)));
            }
            work_kept(&kept, 16, posting, |key| lists.first(key), |_| {}, |hit| hits.push((hit.doc, hit.earlier)));
        }
        hits.sort_unstable();
        expected.sort_unstable();
        assert!(hits == expected);
        assert!(under_the_hot_key < 200, "{under_the_hot_key}");
    }
}
