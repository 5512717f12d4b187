//! Streams a Parquet file in batches that are sized in bytes.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchReader};
use arrow::datatypes::{DataType, FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::columns::{self, Wanted};
use super::{BATCH_BYTES, BATCH_ROWS, Batch, Batches, InputFile, guarded};
use crate::error::{Error, Result};
use crate::store::Blob;

/// A page is unpacked whole, so a file whose average row is larger than this is refused.
const MAX_ROW_BYTES: i64 = 256 << 20;

/// How the message about a damaged file ends.
pub(super) const ADVICE: &str = "); copy or export it again";

struct Chunks(Blob);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Chunks {
    type T = Box<dyn Read + Send>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(Box::new(self.0.slice(start..self.0.size()).stream(1 << 12)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.0.read(start..start.saturating_add(length as u64)).map_err(|error| ParquetError::External(error.into()))
    }
}

fn unreadable(name: &str, error: impl std::fmt::Display) -> Error {
    Error::input(name, format!("it is not a whole, readable Parquet file ({error}{ADVICE}"))
}

fn footer(file: &InputFile, blob: &Blob) -> Result<ParquetMetaData> {
    ParquetMetaDataReader::new().parse_and_finish(&Chunks(blob.clone())).map_err(|error| unreadable(&file.shown, error))
}

/// The rows and the unpacked bytes of each row group.
pub fn row_groups(file: &InputFile) -> Result<Vec<(u64, u64)>> {
    let footer = guarded(file, || footer(file, &file.blob()?))?;
    Ok(footer
        .row_groups()
        .iter()
        .map(|group| (group.num_rows().max(0) as u64, group.total_byte_size().max(0) as u64))
        .collect())
}

/// The type with the leaf at `path` no longer marked as text, so that one bad byte cannot fail a whole file.
fn unmarked(node: &TypePtr, path: &[usize]) -> parquet::errors::Result<TypePtr> {
    let about = node.get_basic_info();
    Ok(Arc::new(match path.split_first() {
        Some((&at, rest)) => {
            let mut fields = node.get_fields().to_vec();
            fields[at] = unmarked(&fields[at], rest)?;
            Type::GroupType { basic_info: about.clone(), fields }
        }
        None if node.is_primitive() && about.converted_type() == ConvertedType::UTF8 => {
            Type::primitive_type_builder(node.name(), node.get_physical_type())
                .with_repetition(about.repetition())
                .build()?
        }
        None => node.as_ref().clone(),
    }))
}

/// The field with its strings as views, which neither overflow at 2 GiB nor repeat a dictionary's values.
fn viewed(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        DataType::Binary => DataType::BinaryView,
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(viewed).collect()),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

fn row_bytes(column: &ArrayRef, row: usize) -> usize {
    match column.data_type() {
        DataType::BinaryView => column.as_binary_view().views()[row] as u32 as usize,
        DataType::Utf8View => column.as_string_view().views()[row] as u32 as usize,
        DataType::Struct(_) => column.as_struct().columns().iter().map(|inner| row_bytes(inner, row)).sum(),
        _ => 8,
    }
}

/// Cuts a batch where its rows turn out larger than the file's average.
fn in_pieces(batch: &RecordBatch) -> Vec<Result<Batch>> {
    let (mut pieces, mut start, mut bytes) = (Vec::new(), 0, 0);
    for row in 0..batch.num_rows() {
        bytes += batch.columns().iter().map(|column| row_bytes(column, row)).sum::<usize>();
        if bytes >= 2 * BATCH_BYTES || row + 1 == batch.num_rows() {
            pieces.push(Ok(Batch::ready(batch.slice(start, row + 1 - start), bytes)));
            (start, bytes) = (row + 1, 0);
        }
    }
    pieces
}

pub(super) fn open(file: &InputFile, groups: Option<Range<usize>>, wanted: &Wanted) -> Result<Batches> {
    let (name, blob) = (file.shown.clone(), file.blob()?.prepared_for(16)?);
    let fail = |error: ParquetError| unreadable(&file.shown, error);
    let footer = Arc::new(footer(file, &blob)?);
    // Arrow's own schema in the file only says how to hold the values in memory.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let declared =
        Arc::clone(ArrowReaderMetadata::try_new(Arc::clone(&footer), options.clone()).map_err(fail)?.schema());
    let path = |name: &str| columns::path(declared.fields(), name);
    wanted.require(file, || columns::dotted_names(declared.fields()), |name| path(name).is_some())?;

    let about = footer.file_metadata();
    let text_paths: Vec<_> = wanted.text.iter().filter_map(|name| path(name)).collect();
    let root = text_paths
        .iter()
        .try_fold(about.schema_descr().root_schema_ptr(), |root, path| unmarked(&root, path))
        .map_err(fail)?;
    let about =
        FileMetaData::new(about.version(), about.num_rows(), None, None, Arc::new(SchemaDescriptor::new(root)), None);
    let groups = groups.unwrap_or(0..footer.num_row_groups());
    let chosen =
        footer.row_groups().get(groups).ok_or_else(|| unreadable(&name, "it changed while it was being read"))?;
    let footer = Arc::new(ParquetMetaData::new(about, chosen.to_vec()));
    let raw = Arc::clone(ArrowReaderMetadata::try_new(Arc::clone(&footer), options).map_err(fail)?.schema());
    let schema = Schema::new(raw.fields().iter().map(viewed).collect::<Vec<_>>());
    let metadata =
        ArrowReaderMetadata::try_new(Arc::clone(&footer), ArrowReaderOptions::new().with_schema(Arc::new(schema)))
            .map_err(fail)?;

    let roots: Vec<usize> = wanted.named().filter_map(|(name, _)| Some(path(name)?[0])).collect();
    let mask =
        if wanted.everything { ProjectionMask::all() } else { ProjectionMask::roots(metadata.parquet_schema(), roots) };
    let widest = chosen.iter().map(|group| {
        let leaves = group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf));
        leaves.map(|(_, leaf)| leaf.uncompressed_size()).sum::<i64>() / group.num_rows().max(1)
    });
    let widest = widest.max().unwrap_or(0).max(1);
    if widest > MAX_ROW_BYTES {
        return Err(Error::input(
            name,
            format!(
                "its rows average {} MiB, over the limit of {} MiB; split the long values",
                widest >> 20,
                MAX_ROW_BYTES >> 20
            ),
        ));
    }
    let rows = (BATCH_BYTES / widest as usize).clamp(1, BATCH_ROWS);
    let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(Chunks(blob.read_ahead()), metadata);
    let reader = reader.with_projection(mask).with_batch_size(rows).build().map_err(fail)?;

    // An empty batch comes first, with the types as the file declares them.
    let in_file = reader
        .schema()
        .fields()
        .iter()
        .filter_map(|field| declared.field_with_name(field.name()).ok().cloned())
        .collect::<Vec<_>>();
    let first = Batch::ready(RecordBatch::new_empty(Arc::new(Schema::new(in_file))), 0);
    let batches = reader.flat_map(move |batch| {
        batch.map_or_else(|error| vec![Err(unreadable(&name, error))], |batch| in_pieces(&batch))
    });
    Ok(Box::new(std::iter::once(Ok(first)).chain(batches)))
}
