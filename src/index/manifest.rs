//! The one file of an index that changes: which files make it up, and the settings that they were made with.

use std::ops::Range;

use borsh::BorshDeserialize;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{KeyFile, RowFile};
use crate::blocking::Opening;
use crate::document::DocId;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::store::{Blob, Place};

/// The manifest's name in an index folder.
pub const MANIFEST: &str = "leitong-index.json";
/// The version of the format that this release writes.
pub const FORMAT: u32 = 2;
/// The folder of the immutable files.
pub(super) const SEGMENTS: &str = "segments";

pub(super) fn damaged(file: &Place, problem: impl ToString) -> Error {
    let remedy = "Restore the index from a backup, or build it anew; `leitong index verify` lists what is damaged.";
    Error::Damaged { file: file.to_string(), problem: problem.to_string(), remedy }
}

/// An immutable file of an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, borsh::BorshSerialize, BorshDeserialize)]
pub struct Stored {
    /// Its name in the `segments` folder.
    pub name: String,
    /// Its length in bytes.
    pub size: u64,
    /// The XXH3 hash of its bytes, in hexadecimal.
    pub checksum: String,
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

impl Stored {
    /// Writes a file, named for its kind and contents. Two attempts at one task so write one file.
    pub(super) fn write(index: &Place, kind: &str, bytes: Vec<u8>) -> Result<Self> {
        let checksum = checksum(&bytes);
        let stored = Self { name: format!("{kind}-{checksum}.ltx"), size: bytes.len() as u64, checksum };
        // A file that is there is whole, and a night's statistics are mostly the last night's.
        if index.local().is_none() || stored.place(index).entry()?.is_none_or(|entry| entry.size != stored.size) {
            stored.place(index).write_durably(bytes.into())?;
        }
        Ok(stored)
    }

    /// Where it is.
    pub fn place(&self, index: &Place) -> Place {
        index.join(SEGMENTS).join(&self.name)
    }

    pub(super) fn open(&self, index: &Place) -> Result<Blob> {
        Blob::open(&self.place(index), self.size)
    }

    /// All its bytes, checked.
    pub(super) fn read(&self, index: &Place) -> Result<bytes::Bytes> {
        let place = self.place(index);
        let bytes = place.read_if_present()?.ok_or_else(|| damaged(&place, "it is missing"))?;
        if checksum(&bytes) == self.checksum { Ok(bytes) } else { Err(damaged(&place, "its checksum is wrong")) }
    }

    /// The record that a file holds, or an empty one for no file.
    pub(super) fn record<T: BorshDeserialize + Default>(file: &Option<Self>, index: &Place) -> Result<T> {
        file.as_ref().map_or(Ok(T::default()), |file| {
            borsh::from_slice(&file.read(index)?).map_err(|error| damaged(&file.place(index), error))
        })
    }
}

/// One night's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Its `--batch` name.
    pub name: String,
    /// When it was added.
    pub added: String,
    /// The numbers that its rows have, with gaps where a row was known already.
    pub docs: Range<DocId>,
    /// How many rows it added.
    pub rows: u64,
    /// The hash of all its ids and texts, by which it is known when it is run again.
    pub contents: String,
    /// The hash of its input files' places and versions, by which it is known before they are read.
    pub files: String,
    /// Its `released` table.
    pub released: Option<Stored>,
}

/// The state of an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The format that it was read in.
    #[serde(skip)]
    pub format: u32,
    /// How many times it was replaced.
    pub generation: u64,
    /// The segmenter that its keys were made with.
    pub segmenter: String,
    /// The settings of its last night.
    pub settings: Settings,
    /// The user's dictionary and stop words.
    pub language: Option<Stored>,
    /// The user's lexicon.
    #[serde(default)]
    pub lexicon: Option<Stored>,
    /// Where its keywords come from.
    #[serde(default = "opening_of_format_1")]
    pub opening: Opening,
    /// The statistics that its keys depend on, and its boilerplate.
    pub knowledge: Option<Stored>,
    /// The number of the next row.
    pub next_doc: DocId,
    /// How many rows can be matched.
    pub live_rows: u64,
    /// Whether all its ids are integers.
    pub has_integer_ids: bool,
    /// Its nights, oldest first.
    pub batches: Vec<Batch>,
    /// Its rows, in order of their numbers.
    pub rows: Vec<RowFile>,
    /// Its segments of keys, oldest first. The files of one cover all keys between them, in order.
    pub segments: Vec<Vec<KeyFile>>,
    /// The rows that were revised or removed since it was last compacted.
    pub changes: Option<Stored>,
    /// The rows that removals released, and that no night has yet delivered.
    pub pending: Option<Stored>,
}

fn opening_of_format_1() -> Opening {
    Opening::Sampled
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    checksum: String,
    #[serde(borrow)]
    index: &'a serde_json::value::RawValue,
}

impl Manifest {
    /// The manifest in a folder, if it has one.
    pub fn read(index: &Place) -> Result<Option<Self>> {
        let place = index.join(MANIFEST);
        let Some(bytes) = place.read_if_present()? else { return Ok(None) };
        let envelope: Envelope = serde_json::from_slice(&bytes).map_err(|error| damaged(&place, error))?;
        if envelope.format > FORMAT {
            return Err(Error::input(
                index,
                format!("it has format {}, and this leitong reads up to {FORMAT}; upgrade leitong", envelope.format),
            ));
        } else if envelope.checksum != checksum(envelope.index.get().as_bytes()) {
            return Err(damaged(&place, "its checksum is wrong"));
        }
        let manifest = serde_json::from_str(envelope.index.get()).map_err(|error| damaged(&place, error))?;
        Ok(Some(Self { format: envelope.format, ..manifest }))
    }

    pub(super) fn write(&self, index: &Place) -> Result<()> {
        let body = serde_json::to_string_pretty(self)
            .and_then(serde_json::value::RawValue::from_string)
            .map_err(Error::failed)?;
        let envelope = Envelope { format: FORMAT, checksum: checksum(body.get().as_bytes()), index: &body };
        index.join(MANIFEST).write_durably(serde_json::to_vec_pretty(&envelope).map_err(Error::failed)?.into())
    }

    /// Every file that it names.
    pub fn files(&self) -> impl Iterator<Item = &Stored> {
        let singles = [&self.language, &self.lexicon, &self.knowledge, &self.changes, &self.pending].into_iter();
        let singles = singles.chain(self.batches.iter().map(|batch| &batch.released)).flatten();
        singles
            .chain(self.rows.iter().map(|rows| &rows.file))
            .chain(self.segments.iter().flatten().map(|keys| &keys.file))
    }
}
