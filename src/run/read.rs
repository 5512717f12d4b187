//! The first stage: reads the inputs into chunks, and folds their texts.
//!
//! Open readers circulate through a bounded channel. A worker takes one, pulls a chunk's worth of batches, hands the
//! reader back and only then builds the chunk. So one huge row group keeps every worker busy, and nothing piles up.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError};

use arrow::array::{RecordBatch, new_empty_array};
use arrow::datatypes::DataType;
use arrow::ipc::{reader::StreamReader, writer::StreamWriter};
use borsh::{BorshDeserialize, BorshSerialize};

use super::job::{Job, now};
use super::layout::{Chunk, ROW_BYTES};
use super::plan::Plan;
use super::progress::Progress;
use super::stage::Stage;
use super::task::Report;
use crate::document::{Id, Status};
use crate::error::{Error, Result};
use crate::input::{self, Batch, Batches, Format, RowReader, STATUS_COLUMN, Wanted, batch_of, column, portable, unify};
use crate::keywords::Method;
use crate::store::{TableWriter, append, decode, encode};
use crate::text::Folder;

/// A chunk weighs about this much; more where each costs a request.
const CHUNK_BYTES: u64 = 1 << 20;
const REMOTE_CHUNK_BYTES: u64 = 8 << 20;

fn pack(batch: &RecordBatch) -> Result<Vec<u8>> {
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(batch)?;
    Ok(writer.into_inner()?)
}

pub(super) fn unpack(bytes: &[u8]) -> Result<RecordBatch> {
    Ok(StreamReader::try_new(bytes, None)?.next().ok_or_else(|| Error::failed("a work file has no batch"))??)
}

/// The types that the columns of some files have between them.
#[derive(Default)]
pub(super) struct Columns {
    id: Vec<(String, DataType)>,
    pub carried: Vec<(String, DataType)>,
    pub all: Vec<(String, DataType)>,
    has_text_ids: bool,
    pub has_bad_text: bool,
}

fn merge(ours: &mut Vec<(String, DataType)>, theirs: impl IntoIterator<Item = (String, DataType)>) {
    let before = ours.len();
    for (name, data_type) in theirs {
        match input::position(ours[..before].iter().map(|(name, _)| name.as_str()), &name) {
            Some(at) => ours[at].1 = unify(&ours[at].1, &data_type),
            None => ours.push((name, data_type)),
        }
    }
}

impl Columns {
    pub fn absorb(&mut self, other: Self) {
        merge(&mut self.id, other.id);
        merge(&mut self.carried, other.carried);
        merge(&mut self.all, other.all);
        self.has_text_ids |= other.has_text_ids;
        self.has_bad_text |= other.has_bad_text;
    }

    pub fn id_type(&self) -> DataType {
        match self.id.first().map(|(_, found)| portable(found)).filter(|_| !self.has_text_ids) {
            Some(integer) if integer.is_integer() => integer,
            Some(DataType::Decimal128(20, 0)) => DataType::Int64,
            _ => DataType::Utf8,
        }
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let empty = |types: &Vec<(String, DataType)>| {
            pack(&batch_of(types.iter().map(|(name, of)| (name.clone(), new_empty_array(of))).collect(), 0)?)
        };
        Ok(encode(&(
            [empty(&self.id)?, empty(&self.carried)?, empty(&self.all)?],
            self.has_text_ids,
            self.has_bad_text,
        )))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (batches, has_text_ids, has_bad_text): ([Vec<u8>; 3], _, _) = decode(bytes)?;
        let [id, carried, all] = batches.map(|bytes| unpack(&bytes).map(|batch| types_of(&batch)));
        Ok(Self { id: id?, carried: carried?, all: all?, has_text_ids, has_bad_text })
    }
}

fn types_of(batch: &RecordBatch) -> Vec<(String, DataType)> {
    let fields = batch.schema_ref().fields().iter().filter(|field| field.name() != STATUS_COLUMN);
    fields.map(|field| (field.name().clone(), field.data_type().clone())).collect()
}

/// What a task of this stage found.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct ReadNote {
    pub chunks: Vec<Chunk>,
    pub columns: Vec<u8>,
    /// What the process that read it could afford. Noting it gives a resume the same shards, whatever its budget.
    pub largest_shard: u64,
}

/// A batch with its file and its first row there.
type Placed = (usize, u64, Batch);

/// A split's batches.
pub(super) fn batches_of<'a>(
    plan: &'a Plan,
    split: usize,
    wanted: Arc<Wanted>,
) -> impl Iterator<Item = Result<Placed>> + Send + 'a {
    let split = &plan.splits[split];
    split.files.clone().flat_map(move |file| {
        let batches = input::open(&plan.files[file], split.row_groups.clone(), &wanted)
            .unwrap_or_else(|error| Box::new(std::iter::once(Err(error))) as Batches);
        batches.scan(split.first_row, move |row, batch| {
            Some(batch.map(|batch| (file, std::mem::replace(row, *row + batch.rows as u64), batch)))
        })
    })
}

/// A split's chunks so far, by their place in it.
#[derive(Default)]
struct Tally {
    chunks: BTreeMap<usize, (Chunk, Columns)>,
    expected: Option<usize>,
    started: u64,
}

struct Reader<'a> {
    split: usize,
    wanted: Arc<Wanted>,
    batches: Box<dyn Iterator<Item = Result<Placed>> + Send + 'a>,
    chunks_taken: usize,
    tally: Arc<Mutex<Tally>>,
}

impl<'a> Reader<'a> {
    fn new(plan: &'a Plan, split: usize) -> Result<Self> {
        let (files, mut wanted) = (&plan.splits[split].files, plan.wanted(plan.splits[split].files.start)?);
        // Only a Parquet file can tell its columns' types without their being read.
        wanted.everything = plan.settings.write_kept
            && !wanted.is_reference
            && plan.files[files.clone()].iter().any(|file| file.format != Format::Parquet);
        let (wanted, tally) = (Arc::new(wanted), Arc::new(Mutex::new(Tally { started: now(), ..Tally::default() })));
        Ok(Self {
            split,
            batches: Box::new(batches_of(plan, split, Arc::clone(&wanted))),
            wanted,
            chunks_taken: 0,
            tally,
        })
    }

    /// A chunk's worth of batches, and whether they are the last.
    fn take(&mut self, target: u64) -> Result<(Vec<Placed>, bool)> {
        let (mut batches, mut weight) = (Vec::new(), 0);
        self.chunks_taken += 1;
        while weight < target {
            let Some(batch) = self.batches.next().transpose()? else { return Ok((batches, true)) };
            weight += batch.2.bytes as u64 + ROW_BYTES * batch.2.rows as u64;
            batches.push(batch);
        }
        Ok((batches, false))
    }
}

fn build(job: &Job, name: String, wanted: &Wanted, batches: Vec<Placed>) -> Result<(Chunk, Columns)> {
    let (plan, mut columns) = (&job.plan, Columns::default());
    let [mut texts, mut heads, mut carried]: [TableWriter; 3] = Default::default();
    let (bytes, rows) =
        batches.iter().fold((0, 0), |(bytes, rows), (.., batch)| (bytes + batch.bytes, rows + batch.rows));
    let _room = job
        .budget
        .reserve(4 * bytes.min(crate::document::MAX_TEXT_BYTES), || plan.files[batches[0].0].shown.clone())?;
    texts.bytes.reserve(bytes.min(64 << 20) / 16 * 19 + rows * 80);
    let (mut folder, mut text_bytes) = (Folder::default(), 0);
    let (carry, mut carried_batches) = (if wanted.is_reference { &[][..] } else { &plan.settings.carry }, 0);
    for (number, first_row, batch) in batches {
        let (file, batch) = (&plan.files[number], batch.columns()?);
        RowReader { settings: &plan.settings, wanted, file: (file, number as u32) }.read(
            &batch,
            first_row,
            |head, text| {
                columns.has_text_ids |= matches!(head.id, Id::Text(_));
                columns.has_bad_text |= head.status == Status::Unreadable && file.format == Format::Parquet;
                append(&mut heads.bytes, &head);
                heads.end_cell();
                folder.fold(text).pack(&mut texts.bytes);
                texts.end_cell();
                text_bytes += text.len() as u64;
            },
        )?;
        // A Parquet file's first batch is empty, and has the types that the file declares.
        if file.format != Format::Parquet || batch.num_rows() == 0 {
            let typed = |name: &String| (name.clone(), column(&batch, name).data_type().clone());
            merge(&mut columns.id, wanted.id.iter().map(typed));
            merge(&mut columns.carried, carry.iter().map(typed));
            if wanted.everything {
                merge(&mut columns.all, types_of(&batch));
            } else if plan.settings.write_kept && !wanted.is_reference {
                let whole = input::open(file, Some(0..0), &Wanted { everything: true, ..wanted.clone() })?
                    .next()
                    .transpose()?;
                merge(&mut columns.all, whole.map(Batch::columns).transpose()?.iter().flat_map(types_of));
            }
        }
        if !carry.is_empty() && batch.num_rows() > 0 {
            // Views would bring along the whole page that they point into.
            let values =
                carry.iter().map(|name| (name, column(&batch, name))).map(|(name, values)| match values.data_type() {
                    DataType::Null => Ok((name.clone(), values)),
                    found => Ok((name.clone(), input::conform(&values, &portable(found))?)),
                });
            carried.push(&pack(&batch_of(values.collect::<Result<_>>()?, batch.num_rows())?)?);
            carried_batches += 1;
        }
    }
    let mut bytes = texts.finish();
    let heads_start = bytes.len() as u64;
    bytes.extend(heads.finish());
    let heads: Range<u64> = heads_start..bytes.len() as u64;
    bytes.extend(carried.finish());
    Ok((Chunk { blob: job.store.put(name, bytes)?, rows, text_bytes, heads, carried_batches }, columns))
}

/// Enters a chunk, and marks its split as done if that was the last.
fn enter(
    job: &Job,
    split: usize,
    tally: &Mutex<Tally>,
    place: usize,
    is_last: bool,
    built: (Chunk, Columns),
) -> Result<()> {
    let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
    tally.chunks.insert(place, built);
    tally.expected = tally.expected.or(is_last.then_some(place + 1));
    if tally.expected != Some(tally.chunks.len()) {
        return Ok(());
    }
    let (mut report, mut columns, mut chunks) =
        (Report { time: (tally.started, 0), ..Report::default() }, Columns::default(), Vec::new());
    for (chunk, found) in std::mem::take(&mut tally.chunks).into_values() {
        report.count("rows", chunk.rows as u64);
        report.count("text_bytes", chunk.text_bytes);
        report.blobs.push(("rows".to_owned(), chunk.blob.clone()));
        columns.absorb(found);
        chunks.push(chunk);
    }
    report.note = encode(&ReadNote { chunks, columns: columns.to_bytes()?, largest_shard: job.budget.largest_shard() });
    job.finish(Stage::Read, split, report)
}

/// Reads some splits.
pub(super) fn run(job: &Job, splits: &[usize], progress: &Progress) -> Result<()> {
    let (plan, workers) = (&job.plan, job.budget.workers);
    let (total, left) = (
        plan.splits.iter().map(|split| split.bytes).sum::<u64>(),
        splits.iter().map(|&split| plan.splits[split].bytes).sum::<u64>(),
    );
    let (bar, target) = (
        progress.start(Stage::Read, total.saturating_sub(left), total),
        if plan.is_remote() { REMOTE_CHUNK_BYTES } else { CHUNK_BYTES },
    );
    // `None` tells a worker that there is no more to read.
    let (hand_back, readers) = crossbeam_channel::bounded::<Option<Reader>>(2 * workers);
    let (opened, unfinished, arrivals) = (AtomicUsize::new(0), AtomicUsize::new(splits.len()), AtomicUsize::new(0));
    let open_next =
        || splits.get(opened.fetch_add(1, Ordering::Relaxed)).map(|&split| Reader::new(plan, split)).transpose();
    // Only once: if each failing worker filled the channel, one that hands a reader back would wait for ever.
    let dismissal = Once::new();
    let dismiss_all = || dismissal.call_once(|| (0..workers).for_each(|_| _ = hand_back.send(None)));
    for _ in 0..workers {
        open_next()?.map(|reader| hand_back.send(Some(reader)));
    }
    job.on_all_workers(|| {
        // The dictionary loads while the others read.
        if arrivals.fetch_add(1, Ordering::Relaxed) == 0
            && !plan.is_distributed
            && (plan.settings.keywords != Method::None || total > 8 * CHUNK_BYTES)
        {
            job.language.segmenter.warm_up();
        }
        while let Some(mut reader) = readers.recv().ok().flatten() {
            let (split, place, wanted, tally) =
                (reader.split, reader.chunks_taken, Arc::clone(&reader.wanted), Arc::clone(&reader.tally));
            let step = || {
                let (batches, is_last) = reader.take(target)?;
                if let Some(next) = if is_last { open_next()? } else { Some(reader) } {
                    _ = hand_back.send(Some(next));
                }
                if is_last && unfinished.fetch_sub(1, Ordering::Relaxed) == 1 {
                    dismiss_all();
                }
                bar.advance(batches.iter().map(|(.., batch)| batch.bytes as u64).sum());
                enter(
                    job,
                    split,
                    &tally,
                    place,
                    is_last,
                    build(job, format!("read/{split}.rows.{place}"), &wanted, batches)?,
                )
            };
            step().map_err(|error| (split << 24 | place, error)).inspect_err(|_| dismiss_all())?;
        }
        Ok(())
    })
}
