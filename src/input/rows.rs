//! Reads a batch of columns as documents: an id, a text, a status and the values that rank and group each.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};

use super::columns::{Wanted, column, strings};
use super::{Format, InputFile, rank};
use crate::document::{Head, Id, MAX_TEXT_BYTES, Status, Traits};
use crate::error::{Error, Result};
use crate::settings::{Keep, Settings};

/// The column in which a reader marks the rows that it could not read: true where one is too large.
pub const STATUS_COLUMN: &str = "leitong:status";

/// That column, unless every row was read.
pub(super) fn status_column(failures: &[Option<Status>]) -> Option<(String, ArrayRef)> {
    let marks = failures.iter().map(|failure| failure.map(|status| status == Status::TooLarge));
    failures
        .iter()
        .any(Option::is_some)
        .then(|| (STATUS_COLUMN.to_owned(), Arc::new(marks.collect::<BooleanArray>()) as _))
}

pub(super) fn has_replacement(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, "\u{fffd}".as_bytes()).is_some()
}

/// The texts of a batch.
pub struct Texts {
    columns: Vec<BinaryViewArray>,
    failures: Option<BooleanArray>,
}

impl Texts {
    /// The texts that the columns `names` make, a line each.
    pub fn new(batch: &RecordBatch, names: &[String], file: &InputFile) -> Result<Self> {
        let columns = names.iter().map(|name| {
            let column = column(batch, name);
            let bytes = match column.data_type() {
                DataType::Utf8 | DataType::Utf8View | DataType::Binary | DataType::BinaryView | DataType::Null => {
                    column
                }
                DataType::FixedSizeBinary(_) => cast(&column, &DataType::Binary)?,
                other if file.format != Format::Parquet && !other.is_nested() => cast(&column, &DataType::Utf8)?,
                other => {
                    return Err(Error::input(
                        &file.shown,
                        format!("column {name:?} holds {other}, not text; name another with --text-column"),
                    ));
                }
            };
            Ok(cast(&bytes, &DataType::BinaryView)?.as_binary_view().clone())
        });
        let failures = batch.column_by_name(STATUS_COLUMN).and_then(|marks| marks.as_boolean_opt()).cloned();
        Ok(Self { columns: columns.collect::<Result<_>>()?, failures })
    }

    /// A row's text, or why it cannot be compared.
    pub fn get(&self, row: usize) -> Result<Cow<'_, str>, Status> {
        if let Some(marks) = self.failures.as_ref().filter(|marks| marks.is_valid(row)) {
            return Err(if marks.value(row) { Status::TooLarge } else { Status::Unreadable });
        }
        let mut text = Cow::Borrowed("");
        for bytes in self.columns.iter().filter(|column| column.is_valid(row)).map(|column| column.value(row)) {
            if text.len() + bytes.len() > MAX_TEXT_BYTES {
                return Err(Status::TooLarge);
            }
            let part = simdutf8::basic::from_utf8(bytes).map_err(|_| Status::Unreadable)?;
            text = if text.is_empty() { part.into() } else { format!("{text}\n{part}").into() };
        }
        Ok(text)
    }
}

fn ids(column: &ArrayRef) -> Result<Vec<Option<Id>>> {
    let numbers = column.data_type().is_integer().then(|| cast(column, &DataType::Int64)).transpose()?;
    if let Some(numbers) = numbers.filter(|numbers| numbers.null_count() == column.null_count()) {
        return Ok(numbers.as_primitive::<Int64Type>().iter().map(|number| number.map(Id::Number)).collect());
    }
    Ok(strings(column)?.into_iter().map(|text| text.map(Id::Text)).collect())
}

/// Reads the rows of one file's batches.
pub struct RowReader<'a> {
    /// The run's settings.
    pub settings: &'a Settings,
    /// The columns of the file's set: the input's or the reference's.
    pub wanted: &'a Wanted,
    /// The file, and its number in the plan.
    pub file: (&'a InputFile, u32),
}

impl RowReader<'_> {
    /// Calls `emit` with each row of a batch that starts at the file's `first_row`.
    pub fn read(&self, batch: &RecordBatch, first_row: u64, mut emit: impl FnMut(Head, &str)) -> Result<()> {
        let (file, settings) = (self.file.0, self.settings);
        let texts = Texts::new(batch, &self.wanted.text, file)?;
        let mut ids = self.wanted.id.as_ref().map(|name| ids(&column(batch, name))).transpose()?;
        let keep = if self.wanted.is_reference { &Keep::First } else { &settings.keep };
        let mut ranks =
            keep.column().map(|name| rank::ranks(&column(batch, name), matches!(keep, Keep::Max(_)))).transpose()?;
        let values = |name: &String| strings(&column(batch, name));
        let (within, across) =
            (settings.within.as_ref().map(values).transpose()?, settings.across.as_ref().map(values).transpose()?);
        let fields = settings.fields.keys().map(values).collect::<Result<Vec<_>>>()?;
        for (at, row) in (0..batch.num_rows()).zip(first_row..) {
            let refuse = |problem: String| Error::Row { file: file.shown.clone(), row, problem };
            let id = match &mut ids {
                Some(ids) => {
                    ids[at].take().ok_or_else(|| refuse("it has no id; fill it in, or use --row-ids".to_owned()))?
                }
                None => Id::Text(format!("{}#{row}", file.shown)),
            };
            let (text, status) =
                texts.get(at).map_or_else(|status| (Cow::Borrowed(""), status), |text| (text, Status::Ok));
            let rank = match &mut ranks {
                Some(ranks) => std::mem::replace(&mut ranks[at], Ok(Vec::new())).map_err(refuse)?,
                None if *keep == Keep::Longest => (!(text.chars().count() as u32)).to_be_bytes().to_vec(),
                None => Vec::new(),
            };
            let [within, across] = [&within, &across]
                .map(|values| values.as_ref().map_or(0, |values| Traits::group_hash(values[at].as_deref())));
            let traits = Traits {
                within,
                across,
                fields: fields.iter().map(|values| values[at].clone().unwrap_or_default()).collect(),
            };
            emit(Head { id, status, file: self.file.1, row, rank, traits }, &text);
        }
        Ok(())
    }
}
