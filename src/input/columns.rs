//! Finds the columns that a user names, whatever their case or padding, and reads them as text.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow::datatypes::{DataType, Field, Fields, Schema};
use arrow::util::display::{ArrayFormatter, FormatOptions};

use crate::error::{Error, Result};

/// The columns that a reader must provide.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The columns with the documents' text.
    pub text: Vec<String>,
    /// The id column, unless ids come from files and rows.
    pub id: Option<String>,
    /// Any others, each with the advice to give if it is missing.
    pub others: Vec<(String, &'static str)>,
    /// Whether all the remaining columns are read too.
    pub everything: bool,
    /// The encoding of text files, if the user gave one.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Whether these are the columns of the reference set, whose flags are others.
    pub is_reference: bool,
}

impl Wanted {
    /// Every named column, with the advice to give if it is missing.
    pub fn named(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let (for_text, for_id) = match self.is_reference {
            false => ("Name the text with --text-column.", "Name the ids with --id-column, or use --row-ids."),
            true => (
                "Name the text with --against-text-column.",
                "Name the ids with --against-id-column, or use --against-row-ids.",
            ),
        };
        let text = self.text.iter().map(move |name| (name.as_str(), for_text));
        text.chain(self.id.as_deref().map(|name| (name, for_id)))
            .chain(self.others.iter().map(|(name, advice)| (name.as_str(), *advice)))
    }

    /// The error for the first named column that `has` denies, in a file whose columns are `existing`.
    pub(super) fn require(
        &self,
        file: &super::InputFile,
        existing: impl FnOnce() -> Vec<String>,
        has: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let is_partition = |name: &str| position(file.partitions.iter().map(|(key, _)| key.as_str()), name).is_some();
        let Some((column, remedy)) = self.named().find(|(name, _)| !has(name) && !is_partition(name)) else {
            return Ok(());
        };
        let existing = existing().into_iter().chain(file.partitions.iter().map(|(key, _)| key.clone())).collect();
        Err(Error::MissingColumn { file: file.shown.clone(), column: column.to_owned(), existing, remedy })
    }
}

/// The position of the name that is `wanted`, or else that differs from it only in case, width or spacing.
pub fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    let loosely = |name: &str| crate::text::exact_hash(&crate::text::fold(name));
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = loosely(wanted);
        names.map(loosely).position(|name| name == wanted)
    })
}

/// The positions that lead to a column, through structs where its name has dots.
pub(super) fn path(fields: &Fields, name: &str) -> Option<Vec<usize>> {
    let names = || fields.iter().map(|field| field.name().as_str());
    if let Some(at) = position(names(), name) {
        return Some(vec![at]);
    }
    name.match_indices('.').find_map(|(dot, _)| {
        let at = position(names(), &name[..dot])?;
        let DataType::Struct(inner) = fields[at].data_type() else { return None };
        Some([vec![at], path(inner, &name[dot + 1..])?].concat())
    })
}

/// The names of all columns, with dots for those inside structs.
pub(super) fn dotted_names(fields: &Fields) -> Vec<String> {
    let names = fields.iter().flat_map(|field| match field.data_type() {
        DataType::Struct(inner) => dotted_names(inner).iter().map(|name| format!("{}.{name}", field.name())).collect(),
        _ => vec![field.name().clone()],
    });
    names.collect()
}

/// The column of this name. One that a batch lacks, as one of JSON Lines may, is all nulls.
pub fn column(batch: &RecordBatch, name: &str) -> ArrayRef {
    let found = path(batch.schema_ref().fields(), name).map(|path| {
        path[1..]
            .iter()
            .fold(Arc::clone(batch.column(path[0])), |parent, &at| Arc::clone(parent.as_struct().column(at)))
    });
    found.unwrap_or_else(|| arrow::array::new_null_array(&DataType::Null, batch.num_rows()))
}

/// A column's values as text. Bytes that are not text come out in hexadecimal.
pub fn strings(column: &ArrayRef) -> Result<Vec<Option<String>>> {
    let as_text = match column.data_type() {
        DataType::Binary | DataType::BinaryView | DataType::LargeBinary | DataType::Utf8 | DataType::Utf8View => {
            Some(arrow::compute::cast(column, &DataType::Utf8View)?)
        }
        _ => None,
    };
    let (formatter, nulls) = (ArrayFormatter::try_new(column, &FormatOptions::default())?, column.logical_nulls());
    let values = (0..column.len()).map(|row| match &as_text {
        _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => Ok(None),
        Some(text) if text.is_valid(row) => Ok(Some(text.as_string_view().value(row).to_owned())),
        _ => Ok(Some(formatter.value(row).try_to_string()?)),
    });
    values.collect()
}

/// A batch of named columns.
pub fn batch_of(columns: Vec<(String, ArrayRef)>, rows: usize) -> Result<RecordBatch> {
    let (fields, columns): (Vec<_>, Vec<_>) =
        columns.into_iter().map(|(name, column)| (Field::new(name, column.data_type().clone(), true), column)).unzip();
    Ok(RecordBatch::try_new_with_options(
        Arc::new(Schema::new(fields)),
        columns,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )?)
}

/// Adds the columns that a file's folders give it, unless it has them itself.
pub(super) fn with_partitions(batch: RecordBatch, partitions: &[(String, Option<String>)]) -> Result<RecordBatch> {
    if partitions.is_empty() {
        return Ok(batch);
    }
    let own = batch.schema_ref().fields().iter().map(|field| field.name().clone()).zip(batch.columns().iter().cloned());
    let added = partitions.iter().filter(|(key, _)| batch.column_by_name(key).is_none()).map(|(key, value)| {
        (
            key.clone(),
            Arc::new(std::iter::repeat_n(value.as_deref(), batch.num_rows()).collect::<StringArray>()) as ArrayRef,
        )
    });
    batch_of(own.chain(added).collect(), batch.num_rows())
}
