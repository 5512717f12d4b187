//! The stage that scores the candidates, and the one that fetches their texts ahead of it.

use super::block::CANDIDATES;
use super::judge::{Fetcher, Judge};
use super::overlap::COVERED;
use super::rounds::{MESSAGES, link};
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::document::{DocId, Origin, Pair};
use crate::error::Result;

/// A row, and a task that will score it.
pub(super) const WANTED: Channel<(DocId, usize)> = Channel::new("wanted");
pub(super) const PARCELS: Channel<(DocId, [Vec<u8>; 2])> = Channel::new("parcels");
/// The related pairs, each under the later of its rows.
pub(super) const RELATED: Channel<(DocId, Pair)> = Channel::new("related");
pub(super) const LINKS: &str = "links";

pub(super) fn gather(task: &mut Task) -> Result<()> {
    let (mut fetcher, mut parcels) = (Fetcher::new(task), task.outbox(&PARCELS));
    task.receive(&[Stage::Prune], &WANTED, |(doc, by)| {
        parcels.send(by, &(doc, [fetcher.cell(doc, 0)?.into(), fetcher.cell(doc, 1)?.into()]))
    })?;
    task.post(parcels)
}

pub(super) fn score(task: &mut Task) -> Result<()> {
    let mut judge = Judge::new(task)?;
    task.receive(&[Stage::Gather], &PARCELS, |(doc, cells)| {
        Ok(_ = judge.fetcher.parcels.insert(doc, cells.map(Into::into)))
    })?;
    let (mut related, mut messages, mut covered) =
        (task.outbox(&RELATED), task.outbox(&MESSAGES), task.outbox(&COVERED));
    let (mut scored, mut listed, mut links, mut tried) = (0, 0, 0, Vec::new());
    for (doc, candidates) in task.job.left(Stage::Prune, task.number, &CANDIDATES)? {
        let Some(row) = judge.fetch(doc)? else { continue };
        tried.clear();
        for candidate in candidates {
            let mut earlier = judge.fetch(candidate)?;
            // A row of the index that was dropped only points the way to its keeper.
            if let Some(keeper) = earlier
                .as_ref()
                .and_then(|earlier| earlier.keeper.as_ref())
                .filter(|keeper| keeper.origin != Origin::Reference)
            {
                earlier = judge.fetch(keeper.doc)?;
            }
            let Some(earlier) = earlier.filter(|earlier| !tried.contains(&earlier.party.doc)) else { continue };
            tried.push(earlier.party.doc);
            scored += 1;
            let Some(ruling) = judge.rule(&earlier, &row)? else { continue };
            let Pair { a, b, verdict, .. } = &ruling.pair;
            for passage in &verdict.passages {
                for (party, span) in [(a, passage.start_a..passage.end_a), (b, passage.start_b..passage.end_b)] {
                    if party.origin == Origin::Input {
                        covered.send_to(party.doc, &(party.doc, span))?;
                    }
                }
            }
            related.send(task.number, &(doc, ruling.pair.clone()))?;
            listed += 1;
            if ruling.drops {
                links += 1;
                link(&mut messages, ruling.pair.clone(), if a.doc == doc { row.rank.clone() } else { earlier.rank })?;
            }
        }
    }
    task.report.count("scored", scored);
    task.report.count("related", listed);
    task.report.count(LINKS, links);
    task.post(related)?;
    task.post(covered)?;
    task.post(messages)
}
