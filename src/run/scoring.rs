//! The stage that scores the candidates.

use super::judge::Judge;
use super::overlap::COVERED;
use super::prune::{CANDIDATES, PARCELS};
use super::rounds::{MESSAGES, link};
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::blocking::choose;
use crate::document::{DocId, Origin, Pair};
use crate::error::Result;

/// The related pairs, each under the later of its rows.
pub(super) const RELATED: Channel<(DocId, Pair)> = Channel::new("related");
pub(super) const LINKS: &str = "links";

pub(super) fn score(task: &mut Task) -> Result<()> {
    let (mut judge, settings) = (Judge::new(task)?, &task.job.plan.settings);
    task.receive(&[Stage::Sift], &PARCELS, |(doc, cells)| {
        Ok(_ = judge.fetcher.parcels.insert(doc, cells.map(Into::into)))
    })?;
    let (mut related, mut messages, mut covered) =
        (task.outbox(&RELATED), task.outbox(&MESSAGES), task.outbox(&COVERED));
    let (mut scored, mut listed, mut links, mut tried) = (0, 0, 0, Vec::new());
    for (doc, mut candidates) in task.inbox(task.number, &[Stage::Prune, Stage::Sift], &CANDIDATES)? {
        choose(&mut candidates, settings.matches, settings.passages);
        let Some(row) = judge.fetch(doc)? else { continue };
        tried.clear();
        for (position, (candidate, evidence)) in candidates.into_iter().enumerate() {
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
                // Clustering joins a family through its head, so the other members could tell this row nothing new.
                if position == 0 && evidence.is_of_a_family() && verdict.relation.is_duplicate() {
                    break;
                }
            }
        }
    }
    judge.account(&mut task.report, scored);
    task.report.count("related", listed);
    task.report.count(LINKS, links);
    task.post(related)?;
    task.post(covered)?;
    task.post(messages)
}
