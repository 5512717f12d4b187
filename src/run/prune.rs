//! The stages that turn hits into candidates. A row's best matches go to the shards that have them, which compare
//! their alphabets if there is doubt, and send their texts along if reading those one by one would be slow.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{ALPHABETS, DESCRIPTIONS, FIRSTS, HITS, KEPT};
use super::judge::Fetcher;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::blocking::{Alphabet, Evidence, Hit, Mark, Posting, choose, doubtful, trust, window, work_kept};
use crate::document::{DocId, Origin};
use crate::error::Result;

/// What a row asks of the shard that has one of its matches.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Inquiry {
    doc: DocId,
    earlier: DocId,
    /// What the match is to be sifted by; none if it is a candidate already.
    doubt: Option<(Evidence, Box<Alphabet>)>,
    wants_text: bool,
}

pub(super) const INQUIRIES: Channel<Inquiry> = Channel::new("inquiries");
/// Rows, each with an earlier one that is worth scoring.
pub(super) const CANDIDATES: Channel<(DocId, (DocId, Evidence))> = Channel::new("candidates");
pub(super) const PARCELS: Channel<(DocId, [Vec<u8>; 2])> = Channel::new("parcels");
pub(super) const ASKED: &str = "inquiries";

/// The evidence on each pair whose later row is in the task's shard, in order.
fn gather_evidence(task: &mut Task, marks: &[(Mark, String)]) -> Result<Vec<((DocId, DocId), Evidence)>> {
    let (job, mut evidence) = (task.job, FxHashMap::<(DocId, DocId), Evidence>::default());
    let mut add = |hit: Hit| {
        evidence.entry((hit.doc, hit.earlier)).or_default().add(&hit);
        Ok(())
    };
    task.receive(&[Stage::Block], &HITS, &mut add)?;
    let mut firsts = FxHashMap::default();
    task.receive(&[Stage::Block], &FIRSTS, |first| Ok(_ = firsts.insert(first.key.value(), first)))?;
    let (index, window) = (job.revised_index()?, window(job.plan.settings.matches));
    let (start, mut probes) = (task.layout.shards[task.number].docs.start, Vec::new());
    let crowded = work_kept(
        &job.left(Stage::Keys, task.number, &KEPT)?,
        window,
        |key, doc| Posting::new(key, doc, marks[(doc - start) as usize].0),
        |key| firsts.get(&key.value()).copied(),
        |postings| probes.extend(postings.iter().filter(|_| index.is_some())),
        |hit| _ = add(hit),
    );
    index.map(|index| index.probe(&probes, window, &mut add)).transpose()?;
    task.report.count("crowded_keys", crowded);
    let mut evidence: Vec<_> = evidence.into_iter().collect();
    evidence.sort_unstable_by_key(|(pair, _)| *pair);
    Ok(evidence)
}

pub(super) fn prune(task: &mut Task) -> Result<()> {
    let (job, layout, settings) = (task.job, task.layout, &task.job.plan.settings);
    let (docs, descriptions) =
        (layout.shards[task.number].docs.clone(), job.left(Stage::Keys, task.number, &DESCRIPTIONS)?);
    let evidence = gather_evidence(task, &descriptions)?;
    let (index, alphabets) = (job.revised_index()?, job.left(Stage::Keys, task.number, &ALPHABETS)?);
    let (mut candidates, mut inquiries) = (task.outbox(&CANDIDATES), task.outbox(&INQUIRIES));
    let (mut found, mut slots, mut capped, mut asked) = (Vec::new(), Default::default(), 0, 0);
    // This bounds the scoring task's memory; it reads any other texts one by one.
    let mut parcels_left = if job.plan.is_remote() { 4 * docs.clone().count() } else { 0 };
    for pairs in evidence.chunk_by(|a, b| a.0.0 == b.0.0) {
        let (doc, row) = (pairs[0].0.0, (pairs[0].0.0 - docs.start) as usize);
        found.clear();
        found.extend(pairs.iter().map(|&((_, earlier), evidence)| (earlier, evidence)));
        if let Some(index) = index {
            index.compare_marks(&mut found, &descriptions[row].0, settings.matches, &mut slots)?;
        }
        let is_ours = |earlier: DocId| layout.origin(earlier) != Origin::Index;
        let has_alphabet = |earlier: DocId| alphabets[row].is_some() && is_ours(earlier);
        let sifted = doubtful(&mut found, settings.matches, settings.seeks_only_copies(), has_alphabet);
        trust(&mut found);
        capped += u64::from(choose(&mut found, settings.matches, settings.passages));
        found.iter().try_for_each(|&candidate| candidates.send(task.number, &(doc, candidate)))?;
        let doubts =
            sifted.into_iter().map(|(earlier, evidence)| (earlier, Some(evidence).zip(alphabets[row].clone())));
        for (earlier, doubt) in found.iter().map(|&(earlier, _)| (earlier, None)).chain(doubts) {
            let wants_text = parcels_left > 0 && is_ours(earlier) && !docs.contains(&earlier);
            if wants_text || doubt.is_some() {
                (parcels_left, asked) = (parcels_left - usize::from(wants_text), asked + 1);
                inquiries.send_to(earlier, &Inquiry { doc, earlier, doubt, wants_text })?;
            }
        }
    }
    task.report.count("pairs_sharing_a_key", evidence.len() as u64);
    task.report.count(ASKED, asked);
    task.report.count("rows_with_more_matches", capped);
    task.post(candidates)?;
    task.post(inquiries)
}

pub(super) fn sift(task: &mut Task) -> Result<()> {
    let (job, layout) = (task.job, task.layout);
    let (alphabets, first) = (job.left(Stage::Keys, task.number, &ALPHABETS)?, layout.shards[task.number].docs.start);
    let (mut candidates, mut parcels) = (task.outbox(&CANDIDATES), task.outbox(&PARCELS));
    let (mut fetcher, mut sent, only_copies) =
        (Fetcher::new(task), FxHashSet::default(), job.plan.settings.seeks_only_copies());
    task.receive(&[Stage::Prune], &INQUIRIES, |Inquiry { doc, earlier, doubt, wants_text }| {
        if let Some((evidence, theirs)) = doubt {
            if !evidence.allows(alphabets[(earlier - first) as usize].as_deref(), &theirs, only_copies) {
                return Ok(());
            }
            candidates.send_to(doc, &(doc, (earlier, evidence)))?;
        }
        if wants_text && sent.insert((earlier, layout.shard_of(doc))) {
            parcels.send_to(doc, &(earlier, [fetcher.cell(earlier, 0)?.into(), fetcher.cell(earlier, 1)?.into()]))?;
        }
        Ok(())
    })?;
    task.post(candidates)?;
    task.post(parcels)
}
