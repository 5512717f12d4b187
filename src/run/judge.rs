//! Fetches two rows from wherever they are, scores them, and says whether one may be dropped for the other.

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::job::Job;
use super::layout::{Layout, text_in};
use super::task::{Report, Task};
use crate::document::{DocId, Head, Id, Origin, Pair, Party, Traits};
use crate::error::Result;
use crate::index::{Index, Row};
use crate::referee::{Means, Referee};
use crate::score::{Interest, Relation, Scorer};
use crate::store::{Table, decode};
use crate::text::Folder;

/// Reads rows of this run by their numbers.
pub(super) struct Fetcher<'a> {
    job: &'a Job,
    layout: &'a Layout,
    /// The chunks of the task's own shard are read whole where reads are slow.
    own_chunks: std::ops::Range<usize>,
    loaded: FxHashMap<usize, [Table; 2]>,
    /// Heads and texts that were sent ahead.
    pub parcels: FxHashMap<DocId, [Bytes; 2]>,
}

impl<'a> Fetcher<'a> {
    pub fn new(task: &Task<'a>) -> Self {
        let own = task.layout.shards.get(task.number).filter(|_| task.job.plan.is_remote());
        Self {
            job: task.job,
            layout: task.layout,
            own_chunks: own.map_or(0..0, |shard| shard.chunks.clone()),
            loaded: FxHashMap::default(),
            parcels: FxHashMap::default(),
        }
    }

    /// The bytes of a row's head (0) or text (1).
    pub fn cell(&mut self, doc: DocId, part: usize) -> Result<Bytes> {
        if let Some(parcel) = self.parcels.get(&doc) {
            return Ok(parcel[part].clone());
        }
        let ((number, row), store) = (self.layout.locate(doc), &self.job.store);
        let chunk = &self.layout.chunks[number];
        if self.own_chunks.contains(&number) && !self.loaded.contains_key(&number) {
            self.loaded.insert(number, [chunk.heads(store)?.load()?, chunk.texts(store)?.load()?]);
        }
        match self.loaded.get(&number) {
            Some(tables) => tables[part].cell(row),
            None => if part == 0 { chunk.heads(store) } else { chunk.texts(store) }?.cell(row),
        }
    }

    pub fn head(&mut self, doc: DocId) -> Result<Head> {
        decode(&self.cell(doc, 0)?)
    }
}

/// A row, ready to be scored.
pub(super) struct Contender {
    pub party: Party,
    pub rank: Vec<u8>,
    traits: Traits,
    text: Bytes,
    /// For a row of the index that was dropped: its keeper, if that still is one, and else its former keeper's id.
    pub keeper: Option<Party>,
    released_from: Option<Id>,
}

impl Contender {
    /// The lesser stays. Rows of the index and the reference set are there to stay.
    fn claim(&self) -> impl Ord {
        (self.party.origin == Origin::Input, &self.rank, self.party.doc)
    }
}

/// A scored pair.
pub(super) struct Ruling {
    pub pair: Pair,
    /// Whether the pair's `b` may be dropped for its `a`.
    pub drops: bool,
}

/// Scores pairs for one task.
pub(super) struct Judge<'a> {
    pub fetcher: Fetcher<'a>,
    index: Option<&'a Index>,
    near: Vec<Row>,
    referee: Referee<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(task: &Task<'a>) -> Result<Self> {
        let (job, corpus) = (task.job, task.job.corpus()?);
        let (settings, models, rarities) = (&job.plan.settings, job.models()?, corpus.rarities.first());
        let mut referee =
            Referee::new(Means { settings, language: &job.language, models, recurring: &corpus.recurring, rarities });
        referee.consults_on_all = false;
        referee.scorer.interest = if settings.seeks_only_copies() { Interest::Copies } else { Interest::Related };
        referee.scorer.lists_passages = settings.passages;
        Ok(Self { fetcher: Fetcher::new(task), index: job.revised_index()?, near: Vec::new(), referee })
    }

    /// Enters in a task's report that it `scored` so many pairs, and how many of them a model saw.
    pub fn account(&self, report: &mut Report, scored: u64) {
        report.count("scored", scored);
        if self.referee.consulted > 0 {
            report.count("sent_to_model", self.referee.consulted);
        }
    }

    pub fn fetch(&mut self, doc: DocId) -> Result<Option<Contender>> {
        let origin = self.fetcher.layout.origin(doc);
        if let Some(index) = self.index.filter(|_| origin == Origin::Index) {
            return Ok(index.row(doc, &mut self.near)?.filter(|_| !index.is_dead(doc)).map(|row| {
                let keeper = index.keeper_of(row).cloned();
                let released_from = row
                    .keeper
                    .as_ref()
                    .filter(|former| {
                        keeper.is_none() && index.changes.get(&former.doc).is_some_and(|change| change.was_revised)
                    })
                    .map(|former| former.id.clone());
                let mut text = Vec::new();
                Folder::default().fold(&row.text).pack(&mut text);
                Contender {
                    party: row.party(),
                    rank: Vec::new(),
                    traits: row.traits.clone(),
                    text: text.into(),
                    keeper,
                    released_from,
                }
            }));
        }
        let (Head { id, rank, traits, .. }, text) = (self.fetcher.head(doc)?, self.fetcher.cell(doc, 1)?);
        Ok(Some(Contender { party: Party { doc, id, origin }, rank, traits, text, keeper: None, released_from: None }))
    }

    /// Scores two rows, unless they are unrelated or may not be compared.
    pub fn rule(&mut self, x: &Contender, y: &Contender) -> Result<Option<Ruling>> {
        let (job, settings) = (self.fetcher.job, &self.fetcher.job.plan.settings);
        if x.traits.within != y.traits.within || x.traits.across != 0 && x.traits.across == y.traits.across {
            return Ok(None);
        }
        let (mut a, mut b) = if x.claim() < y.claim() { (x, y) } else { (y, x) };
        let (text_a, text_b) = (text_in(&a.text)?, text_in(&b.text)?);
        let _room = job.budget.reserve(Scorer::memory_for(text_a.text, text_b.text), || {
            format!("comparing {} with {}", a.party.id, b.party.id)
        })?;
        let mut verdict = self.referee.judge(&[[text_a, text_b]])?.remove(0);
        if verdict.relation == Relation::Different {
            return Ok(None);
        }
        let (threshold, scorer) = (settings.threshold as f32, &mut self.referee.scorer);
        let interest = std::mem::replace(&mut scorer.interest, Interest::All);
        let fields: Vec<f32> =
            a.traits.fields.iter().zip(&b.traits.fields).map(|(a, b)| scorer.compare(a, b).semantic).collect();
        scorer.interest = interest;
        if !fields.is_empty() {
            // Fields can keep two rows apart, but cannot make one a duplicate of the other.
            let text_score = verdict.score;
            verdict.score += settings
                .fields
                .values()
                .zip(&fields)
                .map(|(&weight, similarity)| weight as f32 * (similarity - text_score))
                .sum::<f32>();
            if verdict.relation.is_duplicate() && verdict.score < threshold {
                verdict.relation = Relation::Similar;
            }
        }
        if verdict.second_holds_first {
            (a, b, verdict) = (b, a, verdict.reversed());
        }
        // A revision is not dropped for a row that was only ever a copy of its own old text.
        let is_own_copy = a.released_from.as_ref().is_some_and(|former| former.hash() == b.party.id.hash());
        let drops =
            settings.drops(verdict.relation) && b.party.origin == Origin::Input && a.keeper.is_none() && !is_own_copy;
        Ok(Some(Ruling { pair: Pair { a: a.party.clone(), b: b.party.clone(), verdict, fields }, drops }))
    }

    /// The pair, if row `doc` may be dropped for row `keeper`, and the keeper's rank.
    pub fn try_to_drop(&mut self, doc: DocId, keeper: DocId) -> Result<Option<(Pair, Vec<u8>)>> {
        let (Some(row), Some(rival)) = (self.fetch(doc)?, self.fetch(keeper)?.filter(|_| doc != keeper)) else {
            return Ok(None);
        };
        Ok(self
            .rule(&rival, &row)?
            .filter(|ruling| ruling.drops && ruling.pair.b.doc == doc)
            .map(|ruling| (ruling.pair, rival.rank)))
    }
}
