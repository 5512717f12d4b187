//! The stage of `--write-kept`: reads a split again with all its columns, and writes the rows that stay.

use std::sync::Arc;

use arrow::array::{BooleanArray, new_empty_array};

use super::read::batches_of;
use super::stage::Stage;
use super::task::Task;
use super::write::KEEPS;
use crate::error::{Error, Result};
use crate::input::{Wanted, batch_of, column, conform};
use crate::output::PartWriter;

/// A part is built in memory, so a large split makes several.
const PART_BYTES: usize = 16 << 20;

pub(super) fn write(task: &mut Task) -> Result<()> {
    let (job, layout, plan) = (task.job, task.layout, &task.job.plan);
    let split = plan.reference_splits() + task.number;
    let changed =
        |file: usize| Error::input(&plan.files[file].shown, "it changed while the job ran; run the command again");
    if let Some(file) = plan.splits[split]
        .files
        .clone()
        .find(|&file| plan.files[file].entry.place.entry().ok().flatten().as_ref() != Some(&plan.files[file].entry))
    {
        return Err(changed(file));
    }
    let docs = layout.split_starts[split]..layout.split_starts[split + 1];
    let span =
        |part: &std::ops::Range<usize>| layout.shards[part.start].docs.start..layout.shards[part.end - 1].docs.end;
    let mut keeps = Vec::new();
    for (part, span) in
        layout.parts.iter().map(span).enumerate().filter(|(_, span)| span.start < docs.end && docs.start < span.end)
    {
        let flags = job.left(Stage::Write, part, &KEEPS)?.into_iter().zip(span);
        keeps.extend(flags.filter(|(_, doc)| docs.contains(doc)).map(|(keep, _)| keep));
    }

    let schema =
        batch_of(layout.kept.iter().map(|(name, data_type)| (name.clone(), new_empty_array(data_type))).collect(), 0)?
            .schema();
    let (mut part, mut keeps, number) = (PartWriter::new(schema.clone())?, &keeps[..], task.number);
    let mut finish = |part: PartWriter| {
        let name = format!("kept/part-{number:05}-{:04}.parquet", task.report.written.len());
        part.finish(&plan.staged(), name).map(|written| task.report.written.push(written))
    };
    for batch in batches_of(plan, split, Arc::new(Wanted { everything: true, ..plan.wanted(plan.reference_files)? })) {
        let (file, _, batch) = batch?;
        let stay = BooleanArray::from(keeps.split_off(..batch.rows).ok_or_else(|| changed(file))?.to_vec());
        let batch = arrow::compute::filter_record_batch(&batch.columns()?, &stay)?;
        let columns = layout.kept.iter().map(|(name, data_type)| {
            let problem = |error| Error::input(&plan.files[file].shown, format!("column {name:?} cannot be written as {data_type}, which the files have between them ({error}); give it one type in all"));
            Ok((name.clone(), conform(&column(&batch, name), data_type).map_err(problem)?))
        });
        if part.size() >= PART_BYTES {
            finish(std::mem::replace(&mut part, PartWriter::new(schema.clone())?))?;
        }
        part.write(&batch_of(columns.collect::<Result<_>>()?, batch.num_rows())?)?;
    }
    finish(part)
}
