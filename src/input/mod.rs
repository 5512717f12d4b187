//! Reads users' files as batches of Arrow columns, and those as rows of ids and texts.

mod columns;
mod delimited;
mod discover;
mod documents;
mod encoding;
mod grid;
mod json_lines;
mod lexicon_files;
mod parquet_file;
mod pdf;
mod rank;
mod rows;
mod spreadsheet;
mod types;

pub use columns::{Wanted, batch_of, column, position, strings};
pub use discover::{Format, InputFile, discover};
pub use documents::read_document;
pub use encoding::{encoding_named, read_text};
pub use lexicon_files::{Import, load_lexicon, store_lexicon};
pub use parquet_file::row_groups;
pub use rows::{RowReader, STATUS_COLUMN, Texts};
pub use types::{conform, portable, unify};

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::RecordBatch;

use crate::error::{Error, Result};

/// Readers cut their batches at about this many bytes, or this many rows.
const BATCH_BYTES: usize = 1 << 18;
const BATCH_ROWS: usize = 1024;

/// Some rows of a file. What can be left undone until [`Batch::columns`] is, so that any thread can do it.
pub struct Batch {
    /// How many rows it has.
    pub rows: usize,
    /// About how many bytes.
    pub bytes: usize,
    make: Box<dyn FnOnce() -> Result<RecordBatch> + Send>,
}

impl Batch {
    fn ready(columns: RecordBatch, bytes: usize) -> Self {
        Self { rows: columns.num_rows(), bytes, make: Box::new(|| Ok(columns)) }
    }

    /// Its columns.
    pub fn columns(self) -> Result<RecordBatch> {
        (self.make)()
    }
}

/// The batches of a file. One without rows still gives a batch, for its schema.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// Opens a file, or some row groups of a Parquet file.
pub fn open(file: &InputFile, row_groups: Option<Range<usize>>, wanted: &Wanted) -> Result<Batches> {
    let mut batches = guarded(file, || match file.format {
        Format::Parquet => parquet_file::open(file, row_groups, wanted),
        Format::JsonLines => json_lines::open(file, wanted),
        Format::Delimited => delimited::open(file, wanted),
        Format::Spreadsheet => spreadsheet::open(file, wanted),
        Format::Document => documents::open(file, wanted),
    })?;
    let file = file.clone();
    Ok(Box::new(std::iter::from_fn(move || {
        let batch = guarded(&file, || batches.next().transpose()).transpose()?;
        let partitions = file.partitions.clone();
        Some(batch.map(|Batch { rows, bytes, make }| Batch {
            rows,
            bytes,
            make: Box::new(move || columns::with_partitions(make()?, &partitions)),
        }))
    })))
}

/// The batches of some files, one after another, each with its file.
pub fn batches_in<'a>(
    files: &'a [InputFile],
    wanted: &'a Wanted,
) -> impl Iterator<Item = Result<(&'a InputFile, RecordBatch)>> + Send {
    files.iter().flat_map(|file| {
        let batches = open(file, None, wanted).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
        batches.map(move |batch| Ok((file, batch?.columns()?)))
    })
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread will be caught and reported as bad input, so that a hook need not print it.
pub fn panics_are_caught() -> bool {
    IS_GUARDED.get()
}

/// Runs a format's library, some of which panic on files that are malformed.
fn without_panic<T>(read: impl FnOnce() -> T) -> Option<T> {
    let was_guarded = IS_GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    result.ok()
}

/// Reads from a file, and blames a failure on the file or on its store: only the store's is worth another try.
fn guarded<T>(file: &InputFile, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let malformed = || Err(Error::input(&file.shown, "its contents are malformed; export it again"));
    without_panic(read).unwrap_or_else(malformed).map_err(|error| {
        // The formats' libraries pass the store's error on only as text.
        let (place, message) = (&file.entry.place, error.to_string());
        let after = |start: String| {
            let (_, rest) = message.split_once(&start).filter(|_| place.local().is_none())?;
            Some(rest.trim_end_matches(parquet_file::ADVICE))
        };
        let failure = after(format!("cannot read {place}: ")).map(|cause| Error::io("read", place, cause));
        let refusal =
            after(format!("{place}: the store")).map(|rest| Error::setting(place, format!("the store{rest}")));
        failure.or(refusal).unwrap_or(error)
    })
}
