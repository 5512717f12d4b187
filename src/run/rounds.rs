//! The stages of clustering, which carry the messages of [`crate::cluster`] between shards.

use super::judge::Judge;
use super::stage::Stage;
use super::task::{Channel, Outbox, Task};
use crate::cluster::{Decision, Message, decide, introductions};
use crate::document::{DocId, Origin, Pair};
use crate::error::Result;

/// A row is scored against this many of the rows that it is introduced to.
const MAX_INTRODUCTIONS: usize = 2;

pub(super) const MESSAGES: Channel<(DocId, Message)> = Channel::new("messages");
const STRANGERS: Channel<(DocId, DocId)> = Channel::new("strangers");
/// Each dropped row, with its merge.
pub(super) const DROPS: Channel<(DocId, Pair)> = Channel::new("drops");
pub(super) const INTRODUCTIONS: &str = "introductions";
pub(super) const WAITING: &str = "waiting";

/// Tells both rows of a pair that its `b` may be dropped for its `a`, which has this rank.
pub(super) fn link(messages: &mut Outbox<(DocId, Message)>, pair: Pair, rank: Vec<u8>) -> Result<()> {
    let (better, worse) = (pair.a.doc, pair.b.doc);
    if pair.a.origin == Origin::Input {
        messages.send_to(better, &(better, Message::Worse(worse)))?;
    }
    messages.send_to(worse, &(worse, Message::Better(Box::new(pair), rank)))
}

pub(super) fn introduce(task: &mut Task) -> Result<()> {
    let (mut strangers, mut count) = (task.outbox(&STRANGERS), 0);
    for messages in task.inbox(task.number, &[Stage::Score], &MESSAGES)?.values() {
        for (doc, best) in introductions(messages) {
            strangers.send_to(doc, &(doc, best))?;
            count += 1;
        }
    }
    task.report.count(INTRODUCTIONS, count);
    task.post(strangers)
}

pub(super) fn rescore(task: &mut Task) -> Result<()> {
    let (mut judge, mut messages, mut scored) = (Judge::new(task)?, task.outbox(&MESSAGES), 0);
    let known = task.inbox(task.number, &[Stage::Score], &MESSAGES)?;
    for (doc, mut strangers) in task.inbox(task.number, &[Stage::Introduce], &STRANGERS)? {
        let is_known = |other: DocId| {
            known
                .get(&doc)
                .into_iter()
                .flatten()
                .any(|message| matches!(message, Message::Better(pair, _) if pair.a.doc == other))
        };
        strangers.sort_unstable();
        let mut by_frequency: Vec<&[DocId]> = strangers.chunk_by(|a, b| a == b).collect();
        by_frequency.sort_by_key(|same| std::cmp::Reverse(same.len()));
        for stranger in
            by_frequency.iter().take(MAX_INTRODUCTIONS).map(|same| same[0]).filter(|&stranger| !is_known(stranger))
        {
            scored += 1;
            judge.try_to_drop(doc, stranger)?.map(|(pair, rank)| link(&mut messages, pair, rank)).transpose()?;
        }
    }
    judge.account(&mut task.report, scored);
    task.post(messages)
}

pub(super) fn round(task: &mut Task, round: u8) -> Result<()> {
    let senders = if round == 0 { vec![Stage::Score, Stage::Rescore] } else { vec![Stage::Cluster(round - 1)] };
    let (mut judge, mut outbox, mut drops) = (Judge::new(task)?, task.outbox(&MESSAGES), task.outbox(&DROPS));
    let (mut scored, mut waiting) = (0, 0);
    for (doc, messages) in task.inbox(task.number, &senders, &MESSAGES)? {
        let worse: Vec<DocId> = messages
            .iter()
            .filter_map(|message| if let Message::Worse(worse) = message { Some(*worse) } else { None })
            .collect();
        let try_keeper = |keeper| {
            scored += 1;
            Ok(judge.try_to_drop(doc, keeper)?.map(|(pair, _)| pair))
        };
        let keeper = match decide(messages, try_keeper)? {
            Decision::Kept => doc,
            Decision::Dropped(pair) => {
                let keeper = pair.a.doc;
                drops.send(task.number, &(doc, *pair))?;
                keeper
            }
            Decision::Waiting(messages) => {
                waiting += 1;
                messages
                    .into_iter()
                    .chain(worse.into_iter().map(Message::Worse))
                    .try_for_each(|message| outbox.send(task.number, &(doc, message)))?;
                continue;
            }
        };
        worse.into_iter().try_for_each(|worse| outbox.send_to(worse, &(worse, Message::Decided { doc, keeper })))?;
    }
    judge.account(&mut task.report, scored);
    task.report.count(WAITING, waiting);
    task.post(drops)?;
    task.post(outbox)
}
