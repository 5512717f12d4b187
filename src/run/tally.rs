//! The stages that turn decisions into clusters: each member goes to its keeper, and comes back with the cluster's
//! size. Both stream their records, so a cluster of millions takes no more memory than one of two.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::block::DESCRIPTIONS;
use super::identity::{COPIES, Exemption, exemptions};
use super::judge::Fetcher;
use super::rounds::DROPS;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::cluster::MAX_ROUNDS;
use crate::document::{DocId, Origin, Pair, Party};
use crate::error::Result;
use crate::score::{Relation, Verdict};

/// A row's place in a cluster.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(super) struct Membership {
    /// The cluster's kept row.
    pub keeper: DocId,
    /// For a row that is dropped tonight, its merge. The `b` of an exact copy's is the row that stood for it.
    pub merge: Option<Pair>,
    /// For an exact copy, the keywords of that row.
    pub keywords: Option<String>,
}

/// What a row hears of its cluster.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) enum News {
    /// It is in one of this size.
    Member(Box<Membership>, u64),
    /// It is kept, in one of this size.
    Keeper(u64),
    /// This earlier row was dropped for it, and so lists their pair.
    Absorbed(DocId),
}

pub(super) const MEMBERS: Channel<(DocId, Membership)> = Channel::new("members");
pub(super) const NEWS: Channel<(DocId, News)> = Channel::new("news");

pub(super) fn settle(task: &mut Task) -> Result<()> {
    let (job, layout, mut members) = (task.job, task.layout, task.outbox(&MEMBERS));
    let merges = task.inbox(task.number, &(0..MAX_ROUNDS).map(Stage::Cluster).collect::<Vec<_>>(), &DROPS)?;
    for (&doc, merge) in &merges {
        members.send_to(
            merge[0].a.doc,
            &(doc, Membership { keeper: merge[0].a.doc, merge: Some(merge[0].clone()), keywords: None }),
        )?;
    }
    let (mut fetcher, mut descriptions, first) =
        (Fetcher::new(task), Vec::new(), layout.shards[task.number].docs.start);
    task.receive(&[Stage::Copies], &COPIES, |(leader, doc)| {
        if descriptions.is_empty() {
            descriptions = job.left(Stage::Keys, task.number, &DESCRIPTIONS)?;
        }
        let merge = match merges.get(&leader) {
            Some(merge) => merge[0].clone(),
            None => {
                let a = Party { doc: leader, id: fetcher.head(leader)?.id, origin: layout.origin(leader) };
                Pair {
                    b: a.clone(),
                    a,
                    verdict: Verdict::flat(Relation::Exact, 1.0),
                    fields: vec![1.0; layout.tables.fields.len()],
                }
            }
        };
        let keywords = Some(descriptions[(leader - first) as usize].1.clone());
        members.send_to(merge.a.doc, &(doc, Membership { keeper: merge.a.doc, merge: Some(merge), keywords }))
    })?;
    if let Some(index) = job.revised_index()? {
        let known = exemptions(task, task.number)?
            .into_iter()
            .filter_map(|(doc, why)| if let Exemption::Known(stored) = why { Some((stored, doc)) } else { None });
        let mut near = Vec::new();
        for (stored, doc) in known.collect::<std::collections::BTreeMap<_, _>>() {
            let keeper =
                index.row(stored, &mut near)?.and_then(|row| index.keeper_of(row)).map_or(stored, |keeper| keeper.doc);
            members.send_to(keeper, &(doc, Membership { keeper, merge: None, keywords: None }))?;
        }
    }
    task.post(members)
}

pub(super) fn tally(task: &mut Task) -> Result<()> {
    let (layout, mut sizes) = (task.layout, FxHashMap::<DocId, u64>::default());
    task.receive(&[Stage::Settle], &MEMBERS, |(_, member)| {
        *sizes.entry(member.keeper).or_insert(1) += u64::from(member.merge.is_some());
        Ok(())
    })?;
    let mut keepers: Vec<DocId> = sizes.keys().copied().collect();
    keepers.sort_unstable();
    if let Some(index) = task.job.revised_index()? {
        // A night that is run again reports its clusters as they were then.
        let horizon = task.job.replayed()?.map_or(DocId::MAX, |batch| batch.docs.end);
        let old = &keepers[..keepers.partition_point(|&keeper| layout.origin(keeper) == Origin::Index)];
        index
            .members(old)?
            .into_iter()
            .filter(|&(_, member)| member < horizon)
            .for_each(|(at, _)| *sizes.entry(old[at]).or_default() += 1);
    }
    let mut news = task.outbox(&NEWS);
    for &keeper in keepers.iter().filter(|&&keeper| layout.origin(keeper) == Origin::Input) {
        news.send_to(keeper, &(keeper, News::Keeper(sizes[&keeper])))?;
    }
    task.receive(&[Stage::Settle], &MEMBERS, |(doc, member)| {
        let keeper = member.keeper;
        if doc < keeper && member.keywords.is_none() {
            news.send_to(keeper, &(keeper, News::Absorbed(doc)))?;
        }
        news.send_to(doc, &(doc, News::Member(Box::new(member), sizes[&keeper])))
    })?;
    task.post(news)
}
