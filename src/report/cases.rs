//! Chooses what a page shows: totals over everything, and the most telling pairs, clusters and documents.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::rows::{Document, Pair, Tables};
use super::workbook::MAX_ROWS;
use crate::error::Result;

/// The page has this many pairs, shared out among the relations.
const PAIRS: usize = 1200;
const CLUSTERS: usize = 30;
const MEMBERS_PER_CLUSTER: usize = 6;
const DOCUMENTS: usize = 1000;
/// Scores are counted in hundredths.
const BINS: usize = 101;

/// The items with the greatest merit so far. Ties go to the first.
struct Best<T> {
    limit: usize,
    items: Vec<(f64, T)>,
}

impl<T> Best<T> {
    fn new(limit: usize) -> Self {
        Self { limit, items: Vec::new() }
    }

    fn offer(&mut self, merit: f64, item: T) {
        self.items.push((merit, item));
        if self.items.len() >= 4 * self.limit {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.items.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.items.truncate(self.limit);
    }

    fn finish(mut self) -> Vec<T> {
        self.trim();
        self.items.into_iter().map(|(_, item)| item).collect()
    }
}

/// What a page shows.
#[derive(Default, Serialize)]
pub(super) struct Cases {
    /// For each relation, how many pairs have each score.
    histogram: BTreeMap<String, Vec<u64>>,
    /// The same, for the pairs that only the threshold decides.
    undisputed: Vec<u64>,
    #[serde(skip)]
    pub pairs: Vec<Pair>,
    /// The largest clusters: the kept row's id, the size, and a few members.
    clusters: Vec<(String, i64, Vec<String>)>,
    by_overlap: Vec<Document>,
    unread: Vec<Document>,
    /// The rows of the input that the pairs and clusters name.
    pub documents: HashMap<String, Document>,
}

impl Cases {
    pub fn choose(tables: &Tables) -> Result<Self> {
        let mut cases = Self { undisputed: vec![0; BINS], ..Self::default() };
        let mut best = BTreeMap::<String, Best<Pair>>::new();
        tables.each_pair(|pair| {
            let bin = ((pair.score * 100.0 + 1e-6) as usize).min(BINS - 1);
            cases.histogram.entry(pair.relation.clone()).or_insert_with(|| vec![0; BINS])[bin] += 1;
            let is_duplicate = matches!(pair.relation.as_str(), "exact" | "near_copy" | "paraphrase");
            cases.undisputed[bin] +=
                u64::from(is_duplicate || pair.relation == "similar" && pair.differences.is_empty());
            // A merge is most worth a look when it was least sure; any other pair when the texts share most.
            let merit = if is_duplicate && !tables.record.settings.passages {
                -pair.score
            } else {
                pair.score + pair.coverage[0].max(pair.coverage[1])
            };
            best.entry(pair.relation.clone()).or_insert_with(|| Best::new(PAIRS)).offer(merit, pair);
            Ok(())
        })?;
        let mut queues: Vec<_> = best.into_values().map(|best| best.finish().into_iter()).collect();
        for _ in 0..PAIRS {
            cases.pairs.extend(queues.iter_mut().filter_map(Iterator::next));
        }
        cases.pairs.truncate(PAIRS);

        let (mut sizes, mut by_overlap, mut unread) = (Best::new(CLUSTERS), Best::new(DOCUMENTS), Best::new(DOCUMENTS));
        let mut counted = std::collections::HashSet::new();
        tables.each_document(|document| {
            // A cluster's kept row may be in an index or a reference set, so its members speak for it.
            if !document.keep && document.size > 1 && counted.insert(crate::text::word_hash(&document.cluster_id)) {
                sizes.offer(document.size as f64, (document.cluster_id.clone(), document.size, Vec::new()));
            }
            match (document.status.as_str(), document.rate) {
                ("ok", Some(rate)) if rate > 0.0 => by_overlap.offer(rate, document),
                ("ok" | "superseded", _) => {}
                (status, _) => unread.offer(f64::from(status != "empty"), document),
            }
        })?;
        (cases.clusters, cases.by_overlap, cases.unread) = (sizes.finish(), by_overlap.finish(), unread.finish());

        let in_pairs = cases
            .pairs
            .iter()
            .flat_map(|pair| pair.ids.iter().zip(&pair.origins))
            .filter(|(_, origin)| *origin == "input");
        let named: std::collections::HashSet<String> =
            in_pairs.map(|(id, _)| id).chain(cases.clusters.iter().map(|(id, ..)| id)).cloned().collect();
        tables.each_document(|document| {
            let cluster = cases.clusters.iter_mut().find(|(id, _, members)| {
                !document.keep && members.len() < MEMBERS_PER_CLUSTER && *id == document.cluster_id
            });
            cluster.into_iter().for_each(|(.., members)| members.push(document.id.clone()));
            if named.contains(&document.id) && document.status == "ok" {
                cases.documents.entry(document.id.clone()).or_insert(document);
            }
        })?;
        Ok(cases)
    }

    /// The least score at which the pairs still fit a worksheet.
    pub fn export_floor(&self) -> f64 {
        let from = |bin: usize| self.histogram.values().flat_map(|counts| &counts[bin..]).sum::<u64>();
        (0..BINS).find(|&bin| from(bin) <= u64::from(MAX_ROWS)).unwrap_or(BINS - 1) as f64 / 100.0
    }
}
