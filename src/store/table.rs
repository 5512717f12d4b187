//! Cells of bytes that can be read by number: the cells, then where each one starts.

use std::ops::Range;

use bytes::Bytes;

use super::Blob;
use crate::error::Result;

const OFFSET_BYTES: u64 = 8;

/// Writes a table.
#[derive(Default)]
pub struct TableWriter {
    /// The bytes so far. What is appended belongs to the next cell.
    pub bytes: Vec<u8>,
    ends: Vec<u64>,
}

impl TableWriter {
    /// Ends a cell.
    pub fn end_cell(&mut self) {
        self.ends.push(self.bytes.len() as u64);
    }

    /// Adds a whole cell.
    pub fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.end_cell();
    }

    /// The table's bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.reserve_exact((self.ends.len() + 1) * OFFSET_BYTES as usize);
        self.bytes.extend([0].iter().chain(&self.ends).flat_map(|end| end.to_le_bytes()));
        self.bytes
    }
}

/// Reads a table.
#[derive(Clone)]
pub struct Table {
    blob: Blob,
    cells: usize,
}

impl Table {
    /// The table in `blob`, which has `cells` cells.
    pub fn new(blob: Blob, cells: usize) -> Self {
        Self { blob, cells }
    }

    /// The same table in memory, for reading most of its cells.
    pub fn load(&self) -> Result<Self> {
        Ok(Self::new(self.blob.read_all()?.into(), self.cells))
    }

    fn range(&self, cell: usize) -> Result<Range<u64>> {
        let at = self.blob.size().saturating_sub((self.cells + 1 - cell) as u64 * OFFSET_BYTES);
        let offsets = self.blob.read(at..at + 2 * OFFSET_BYTES)?;
        let (offsets, _) = offsets.as_chunks();
        Ok(u64::from_le_bytes(offsets[0])..u64::from_le_bytes(offsets[1]))
    }

    /// The bytes of a cell.
    pub fn cell(&self, cell: usize) -> Result<Bytes> {
        self.blob.read(self.range(cell)?)
    }
}
