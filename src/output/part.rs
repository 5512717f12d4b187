//! One Parquet file of a table.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use borsh::{BorshDeserialize, BorshSerialize};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use crate::error::Result;
use crate::store::{Blob, Entry, Place};

/// Left to itself, the library would hold a million rows before it wrote any.
const ROW_GROUP_BYTES: usize = 16 << 20;
/// The key in a footer that tells our files from the user's.
const SIGNATURE: &str = "written_by_leitong";
/// Only columns with few different values gain from a dictionary.
const REPETITIVE: [&str; 5] = ["relation", "status", "source_file", "origin_a", "origin_b"];

/// A file of the output.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize, serde::Serialize, serde::Deserialize)]
pub struct Written {
    /// Its path within the output folder.
    pub name: String,
    /// Its length in bytes.
    pub size: u64,
}

/// Builds a Parquet file in memory.
pub struct PartWriter(ArrowWriter<Vec<u8>>);

impl PartWriter {
    /// A file with this schema, and so far no rows.
    pub fn new(schema: SchemaRef) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(Some(vec![KeyValue::new(
                SIGNATURE.to_owned(),
                env!("CARGO_PKG_VERSION").to_owned(),
            )]))
            .set_dictionary_enabled(false);
        let properties = REPETITIVE.iter().fold(properties, |properties, name| {
            properties.set_column_dictionary_enabled(ColumnPath::from(*name), true)
        });
        Ok(Self(ArrowWriter::try_new(Vec::new(), schema, Some(properties.build()))?))
    }

    /// Whether leitong wrote a file.
    pub fn wrote(file: &Entry) -> bool {
        let end =
            Blob::open(&file.place, file.size).and_then(|blob| blob.read(file.size.saturating_sub(1 << 16)..file.size));
        end.is_ok_and(|end| end.ends_with(b"PAR1") && memchr::memmem::find(&end, SIGNATURE.as_bytes()).is_some())
    }

    /// Adds rows.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.0.write(batch)?;
        if self.0.memory_size() >= ROW_GROUP_BYTES {
            self.0.flush()?;
        }
        Ok(())
    }

    /// The bytes of the row groups that are complete.
    pub fn size(&self) -> usize {
        self.0.bytes_written()
    }

    /// The file's bytes.
    pub fn into_bytes(self) -> Result<bytes::Bytes> {
        Ok(self.0.into_inner()?.into())
    }

    /// Writes the file as `name` in a folder.
    pub fn finish(self, folder: &Place, name: String) -> Result<Written> {
        let bytes = self.into_bytes()?;
        let size = bytes.len() as u64;
        folder.join(&name).write_durably(bytes)?;
        Ok(Written { name, size })
    }
}
