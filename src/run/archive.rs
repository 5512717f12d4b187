//! What a night reads from its index beside candidates, and what it adds to it.

use std::ops::Range;

use super::identity::{IdsNote, RELEASED, REVISED, UNKNOWN};
use super::job::Job;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::document::{DocId, Origin, Pair};
use crate::error::Result;
use crate::index::{Batch, Purpose, Released, Row, Writer, write_keys};

/// The keys that find a row by its id or its keeper. They go to one partition for each part.
pub(super) const LOOK_UPS: Channel<(u64, DocId)> = Channel::new("look-ups");

fn contents(job: &Job) -> Result<String> {
    Ok(format!(
        "{:032x}",
        job.notes::<IdsNote>(Stage::Ids)?.iter().fold(0u128, |sum, note| sum.wrapping_add(note.contents))
    ))
}

/// The earlier night that this one repeats, if it does.
pub(super) fn find_replayed(job: &Job) -> Result<Option<Batch>> {
    let (contents, adds_nothing) = (contents(job)?, job.counted(Stage::Ids, UNKNOWN) == 0);
    let batches = job.index.iter().flat_map(|index| &index.manifest.batches);
    Ok(batches.rev().find(|batch| adds_nothing && batch.contents == contents).cloned())
}

/// Gives a row that the index has what its night decided, as far as the rows concerned are still there.
pub(super) fn recall(
    job: &Job,
    stored: DocId,
    row: &mut Row,
    covered: &mut Vec<Range<u32>>,
    near: &mut Vec<Row>,
) -> Result<()> {
    let Some(index) = job.revised_index()? else { return Ok(()) };
    let Some(known) = index.row(stored, near)? else { return Ok(()) };
    let is_tonight = job.replayed()?.is_some_and(|batch| batch.docs.contains(&stored));
    (row.keeper, row.keywords, *covered) =
        (index.keeper_of(known).cloned(), known.keywords.clone(), known.covered.clone());
    let pairs = known.pairs.iter().skip(usize::from(known.keeper.is_some() && row.keeper.is_none()));
    row.pairs = pairs.filter(|pair| !index.is_dead(pair.a.doc) && !index.is_dead(pair.b.doc)).cloned().collect();
    for party in row.pairs.iter_mut().flat_map(|Pair { a, b, .. }| [a, b]) {
        if party.origin == Origin::Input && party.doc != stored && !is_tonight {
            party.origin = Origin::Index;
        }
    }
    Ok(())
}

/// The rows of tonight's `released` table: those that tonight's revisions release, or did when this night first
/// ran, and those that removals have released since the last night.
pub(super) fn released(job: &Job) -> Result<Vec<Released>> {
    let Some(index) = job.revised_index()? else { return Ok(Vec::new()) };
    let mut rows = job.replayed()?.map_or(Ok(Vec::new()), |batch| index.released(&batch.released))?;
    rows.extend(index.released(&index.manifest.pending)?);
    rows.extend(job.left(Stage::Release, 0, &RELEASED)?);
    rows.retain(|row| !index.is_dead(row.doc));
    Ok(rows)
}

pub(super) fn write_look_ups(task: &mut Task) -> Result<()> {
    let mut entries = Vec::new();
    task.receive(&[Stage::Write], &LOOK_UPS, |entry| {
        entries.push(entry);
        Ok(())
    })?;
    if let Some(index) = &task.job.index {
        task.report.key_files.extend(write_keys(
            &index.place,
            Purpose::LookUp,
            (task.number, task.layout.parts.len()),
            entries,
        )?);
    }
    Ok(())
}

/// Adds the night to its index, unless it has nothing to add.
pub(super) fn commit(job: &Job, writer: &mut Writer) -> Result<()> {
    let (Some(night), Some(revised), rows @ 1..) =
        (&job.plan.night, job.revised_index()?, job.counted(Stage::Write, "new"))
    else {
        return writer.sweep();
    };
    let (layout, released, done) = (job.layout()?, released(job)?, job.done());
    let reports = || done.iter().flat_map(|(_, sealed)| &sealed.reports);
    let batch = Batch {
        name: night.batch.clone().unwrap_or_else(|| format!("night-{}", night.manifest.generation + 1)),
        added: super::commit::timestamp(),
        docs: layout.reference.start..layout.input().end,
        rows,
        contents: contents(job)?,
        files: job.plan.files_hash.clone(),
        released: if released.is_empty() { None } else { writer.store("released", &released)? },
    };
    let (knowledge, language) =
        (writer.store("knowledge", &job.corpus()?.knowledge)?, writer.store("language", &job.plan.additions)?);
    let lexicon = &job.plan.additions.lexicon;
    writer.index.manifest.lexicon = if lexicon.is_empty() { None } else { writer.store("lexicon", &**lexicon)? };
    writer.index.changes = revised.changes.clone();
    let manifest = &mut writer.index.manifest;
    (manifest.settings, manifest.knowledge, manifest.language, manifest.pending) =
        (job.plan.settings.clone(), knowledge, language, None);
    manifest.next_doc = batch.docs.end;
    manifest.live_rows = manifest.live_rows + rows - job.counted(Stage::Ids, REVISED);
    manifest.has_integer_ids &= layout.tables.any_id_type.is_integer();
    manifest.batches.push(batch);
    manifest.rows.extend(reports().flat_map(|report| report.row_files.clone()));
    manifest.segments.push(reports().flat_map(|report| report.key_files.clone()).collect());
    writer.merge_small_segments()?;
    writer.commit()
}
