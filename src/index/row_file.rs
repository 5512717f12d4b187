//! A run of rows with their texts, compressed in small blocks so that one row costs two small reads.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::manifest::{Stored, damaged};
use crate::blocking::Mark;
use crate::document::{DocId, Id, Pair, Party, Status, Traits};
use crate::error::{Error, Result};
use crate::store::{Blob, Place, append, encode};

const BLOCK_BYTES: usize = 24 << 10;
const ZSTD_LEVEL: i32 = 1;
const SLOT_BYTES: usize = 32;

/// A row of the archive, with what its night decided.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Row {
    /// Its number.
    pub doc: DocId,
    /// Its id.
    pub id: Id,
    /// Whether it could be compared.
    pub status: Status,
    /// The hash of its folded text, which tells a revision from a repeat.
    pub text_hash: u128,
    /// Its grouping values.
    pub traits: Traits,
    /// The row that it was dropped for.
    pub keeper: Option<Party>,
    /// Its rows of the `pairs` table. If it was dropped, the merge is the first.
    pub pairs: Vec<Pair>,
    /// Its keywords, a line each.
    pub keywords: String,
    /// In an audit, the passages that its night found in other rows.
    pub covered: Vec<Range<u32>>,
    /// Its text as the user wrote it.
    pub text: String,
}

/// A file of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct RowFile {
    /// The file.
    #[serde(flatten)]
    pub file: Stored,
    /// The numbers that it has a slot for.
    pub docs: Range<DocId>,
}

/// Where a row's block is, and its mark. A number without a row has an empty block.
#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize)]
struct Slot {
    start: u32,
    len: u32,
    mark: Mark,
}

/// Writes a file of rows, which must come in order of their numbers.
#[derive(Default)]
pub struct RowWriter {
    first: DocId,
    slots: Vec<Slot>,
    /// The rows that are not yet compressed, and their slots' positions.
    block: Vec<u8>,
    waiting: Vec<usize>,
    bytes: Vec<u8>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl RowWriter {
    /// Adds a row.
    pub fn add(&mut self, row: &Row, mark: Mark) -> Result<()> {
        if self.slots.is_empty() {
            self.first = row.doc;
        }
        self.waiting.push((row.doc - self.first) as usize);
        self.slots.resize((row.doc - self.first) as usize, Slot::default());
        self.slots.push(Slot { mark, ..Slot::default() });
        append(&mut self.block, row);
        if self.block.len() >= BLOCK_BYTES { self.end_block() } else { Ok(()) }
    }

    /// The size of the file so far.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.slots.len() * SLOT_BYTES
    }

    fn end_block(&mut self) -> Result<()> {
        self.compressor
            .set_compression_level(ZSTD_LEVEL)
            .and_then(|()| self.compressor.include_checksum(true))
            .map_err(Error::failed)?;
        let packed = self.compressor.compress(&self.block).map_err(Error::failed)?;
        for at in self.waiting.drain(..) {
            (self.slots[at].start, self.slots[at].len) = (self.bytes.len() as u32, packed.len() as u32);
        }
        self.bytes.extend(packed);
        self.block.clear();
        Ok(())
    }

    /// Writes the file, unless it has no rows.
    pub fn finish(mut self, index: &Place) -> Result<Option<RowFile>> {
        if self.slots.is_empty() {
            return Ok(None);
        } else if !self.block.is_empty() {
            self.end_block()?;
        }
        for (slot, doc) in self.slots.iter().zip(self.first..) {
            let slot = encode(slot);
            self.bytes.extend(slot.iter().chain(&(xxh3_64_with_seed(&slot, doc) as u32).to_le_bytes()));
        }
        let docs = self.first..self.first + self.slots.len() as u64;
        Ok(Some(RowFile { file: Stored::write(index, "rows", self.bytes)?, docs }))
    }
}

impl RowFile {
    fn slot(&self, index: &Place, blob: &Blob, doc: DocId) -> Result<Slot> {
        let at = blob.size().saturating_sub((self.docs.end - doc) * SLOT_BYTES as u64);
        let bytes = blob.read(at..at + SLOT_BYTES as u64)?;
        let checked = bytes
            .split_last_chunk()
            .filter(|(slot, checksum)| (xxh3_64_with_seed(slot, doc) as u32).to_le_bytes() == **checksum);
        checked
            .and_then(|(slot, _)| borsh::from_slice(slot).ok())
            .ok_or_else(|| damaged(&self.file.place(index), "a checksum is wrong"))
    }

    fn block(&self, index: &Place, blob: &Blob, slot: Slot) -> Result<Vec<Row>> {
        let packed = blob.read(slot.start.into()..u64::from(slot.start) + u64::from(slot.len))?;
        let unpack = || {
            let (bytes, mut rows) = (zstd::decode_all(&packed[..])?, Vec::new());
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                rows.push(Row::deserialize(&mut rest)?);
            }
            Ok(rows)
        };
        if packed.is_empty() {
            Ok(Vec::new())
        } else {
            unpack().map_err(|error: std::io::Error| damaged(&self.file.place(index), error))
        }
    }

    /// A row's mark. `opened` keeps the file's slots for the next, since on an object store each read is a request.
    pub(super) fn mark(&self, index: &Place, doc: DocId, opened: &mut Option<Blob>) -> Result<Mark> {
        if index.local().is_some() {
            return Ok(self.slot(index, &self.file.open(index)?, doc)?.mark);
        }
        let slots =
            self.file.size.saturating_sub((self.docs.end - self.docs.start) * SLOT_BYTES as u64)..self.file.size;
        let slots = opened.take().map_or_else(|| self.file.open(index)?.read(slots).map(Blob::from), Ok)?;
        Ok(self.slot(index, opened.insert(slots), doc)?.mark)
    }

    /// The row of this number and those stored with it, in order.
    pub(super) fn rows_around(&self, index: &Place, doc: DocId) -> Result<Vec<Row>> {
        let blob = self.file.open(index)?;
        self.block(index, &blob, self.slot(index, &blob, doc)?)
    }

    /// Calls `visit` with each row and its mark, in order.
    pub(super) fn scan(&self, index: &Place, mut visit: impl FnMut(Row, Mark) -> Result<()>) -> Result<()> {
        let (blob, mut doc) = (Blob::from(self.file.read(index)?), self.docs.start);
        while doc < self.docs.end {
            let rows = self.block(index, &blob, self.slot(index, &blob, doc)?)?;
            doc = rows.last().map_or(doc, |last| last.doc) + 1;
            for row in rows {
                let mark = self.slot(index, &blob, row.doc)?.mark;
                visit(row, mark)?;
            }
        }
        Ok(())
    }
}
