//! The stages that find rows which need no scoring: repeats of an id, rows that the index has, and exact copies.

use std::collections::hash_map::Entry;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Job;
use super::judge::Fetcher;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::document::DocId;
use crate::error::{Error, Result};
use crate::index::{Change, Index, Purpose, Released, id_key};
use crate::settings::OnDuplicateId;
use crate::store::encode;
use crate::text::mix;

/// A row, as far as its identity goes.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Identity {
    pub id: u128,
    pub text: u128,
    pub group: u64,
    pub doc: DocId,
    pub is_comparable: bool,
    pub is_reference: bool,
    pub rank: Vec<u8>,
}

/// Why a row is not scored.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(super) enum Exemption {
    /// A later row, or a later night, has its id.
    Superseded,
    /// The index has it, under this number.
    Known(DocId),
    /// It is an exact copy, and the so manyth of its text.
    Copy(u32),
}

/// What a task of `Ids` found.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(super) struct IdsNote {
    /// The sum of a hash of each row's id and text.
    pub contents: u128,
    /// The rows of the index that tonight's replace.
    pub revised: Vec<DocId>,
}

pub(super) const BY_ID: Channel<Identity> = Channel::new("ids");
pub(super) const BY_TEXT: Channel<(u128, DocId, Vec<u8>)> = Channel::new("texts");
pub(super) const EXEMPTIONS: Channel<(DocId, Exemption)> = Channel::new("exemptions");
/// A row that stands for its exact copies, and one of them.
pub(super) const COPIES: Channel<(DocId, DocId)> = Channel::new("copies");
pub(super) const RELEASED: Channel<Vec<Released>> = Channel::new("released");
pub(super) const UNKNOWN: &str = "unknown_to_index";
pub(super) const REVISED: &str = "revised";

fn conflict(task: &Task, first: DocId, second: DocId) -> Result<Error> {
    let mut fetcher = Fetcher::new(task);
    let (first, second) = (fetcher.head(first)?, fetcher.head(second)?);
    let name = |file: u32| task.job.plan.files[file as usize].shown.clone();
    let problem = format!(
        "id {:?} has another text in {}, row {}. Use --row-ids if ids are not unique, or --on-duplicate-id last if the later row is the newer version",
        second.id.to_string(),
        name(first.file),
        first.row + 1
    );
    Ok(Error::Row { file: name(second.file), row: second.row, problem })
}

/// What the index has under tonight's ids.
#[derive(Default)]
struct Known {
    /// For each id, its live rows with tonight's text.
    rows: FxHashMap<u128, Vec<DocId>>,
    /// The rows with another text, which tonight's replace.
    revised: Vec<DocId>,
    /// The ids that were revised after this night first ran. Running it again must not bring the old text back.
    overtaken: FxHashSet<u128>,
}

fn known_rows(job: &Job, latest: &FxHashMap<u128, (u128, DocId)>) -> Result<Known> {
    let Some(index) = &job.index else { return Ok(Known::default()) };
    let first_later_row = job.plan.first_run().map_or(DocId::MAX, |batch| batch.docs.end);
    let ids: Vec<u128> = latest.keys().copied().collect();
    let mut found = index.look_up(Purpose::LookUp, &ids.iter().map(|&id| id_key(id)).collect::<Vec<_>>())?;
    found.sort_unstable_by_key(|&(_, doc)| std::cmp::Reverse(doc));
    let (mut known, mut near) = (Known::default(), Vec::new());
    for (at, doc) in found {
        match index.row(doc, &mut near)?.filter(|row| row.id.hash() == ids[at]) {
            Some(row) if row.text_hash == latest[&ids[at]].0 => known.rows.entry(ids[at]).or_default().push(doc),
            Some(_) if doc >= first_later_row => _ = known.overtaken.insert(ids[at]),
            Some(_) => known.revised.push(doc),
            None => {}
        }
    }
    Ok(known)
}

pub(super) fn ids(task: &mut Task) -> Result<()> {
    let (plan, mut note, mut latest) =
        (&task.job.plan, IdsNote::default(), FxHashMap::<u128, (u128, DocId)>::default());
    task.receive(&[Stage::Normalise], &BY_ID, |row| match latest.insert(row.id, (row.text, row.doc)) {
        // The reference set has ids of its own, and comes first.
        _ if row.is_reference => {
            latest.remove(&row.id);
            Ok(())
        }
        Some((text, first)) if text != row.text && plan.settings.on_duplicate_id == OnDuplicateId::Error => {
            Err(conflict(task, first, row.doc)?)
        }
        _ => Ok(()),
    })?;
    let mut known = known_rows(task.job, &latest)?;
    note.revised = known.revised;
    let (mut exemptions, mut by_text, mut unknown) = (task.outbox(&EXEMPTIONS), task.outbox(&BY_TEXT), 0);
    task.receive(&[Stage::Normalise], &BY_ID, |row| {
        if !row.is_reference {
            note.contents = note.contents.wrapping_add(row.id.rotate_left(64).wrapping_mul(row.text | 1) ^ row.text);
            if latest[&row.id].0 != row.text || known.overtaken.contains(&row.id) {
                return exemptions.send_to(row.doc, &(row.doc, Exemption::Superseded));
            } else if let Some(stored) = known.rows.get_mut(&row.id).and_then(Vec::pop) {
                return exemptions.send_to(row.doc, &(row.doc, Exemption::Known(stored)));
            }
            unknown += 1;
        }
        let text = row.text ^ u128::from(mix(row.group, 11));
        if row.is_comparable && plan.collapses_copies() {
            by_text.send_by(text, &(text, row.doc, row.rank))
        } else {
            Ok(())
        }
    })?;
    task.report.count(UNKNOWN, unknown);
    task.report.count(REVISED, note.revised.len() as u64);
    task.report.note = encode(&note);
    task.post(exemptions)?;
    task.post(by_text)
}

pub(super) fn revised(job: &Job) -> Result<Vec<DocId>> {
    Ok(job.notes::<IdsNote>(Stage::Ids)?.into_iter().flat_map(|note| note.revised).collect())
}

pub(super) fn revised_index(job: &Job) -> Result<Option<Index>> {
    let Some(mut index) = job.index.clone() else { return Ok(None) };
    let change = Change { is_dead: true, at: index.manifest.next_doc, was_revised: true };
    index.changes.extend(revised(job)?.into_iter().map(|doc| (doc, change)));
    Ok(Some(index))
}

pub(super) fn release(task: &mut Task) -> Result<()> {
    let released = task.job.index.clone().map(|mut index| index.bury(&revised(task.job)?, true)).transpose()?;
    task.leave(&RELEASED, &released.unwrap_or_default())
}

pub(super) fn copies(task: &mut Task) -> Result<()> {
    // For each text: its best row, with a rank that puts the reference set first, and how many copies were seen.
    let (mut best, input) = (FxHashMap::<u128, ((bool, Vec<u8>, DocId), u32)>::default(), task.layout.input());
    task.receive(&[Stage::Ids], &BY_TEXT, |(text, doc, rank)| {
        let row = (input.contains(&doc), rank, doc);
        match best.entry(text) {
            Entry::Occupied(mut leader) if row < leader.get().0 => leader.get_mut().0 = row,
            entry => _ = entry.or_insert((row, 0)),
        }
        Ok(())
    })?;
    let (mut exemptions, mut copies, mut count) = (task.outbox(&EXEMPTIONS), task.outbox(&COPIES), 0);
    task.receive(&[Stage::Ids], &BY_TEXT, |(text, doc, _)| {
        let Some(((.., leader), seen)) = best.get_mut(&text).filter(|((.., leader), _)| *leader != doc) else {
            return Ok(());
        };
        (*seen, count) = (seen.saturating_add(1), count + 1);
        exemptions.send_to(doc, &(doc, Exemption::Copy(*seen)))?;
        if input.contains(&doc) { copies.send_to(*leader, &(*leader, doc)) } else { Ok(()) }
    })?;
    task.report.count("exact_copies", count);
    task.post(exemptions)?;
    task.post(copies)
}

/// The rows of a shard that are not scored, and why.
pub(super) fn exemptions(task: &Task, shard: usize) -> Result<FxHashMap<DocId, Exemption>> {
    let mut exemptions = FxHashMap::default();
    task.receive_as(shard, &[Stage::Ids, Stage::Copies], &EXEMPTIONS, |(doc, exemption)| {
        exemptions.insert(doc, exemption);
        Ok(())
    })?;
    Ok(exemptions)
}
