//! Sends records from the tasks of one stage to those of a later one. A task writes one blob, with a cell for each
//! receiver, and more only when that grows large.

use std::marker::PhantomData;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Receipt, Store, Table, TableWriter, append, damaged_work};
use crate::error::Result;

const MAX_BUFFERED_BYTES: usize = 16 << 20;
/// A partition starts with this much room, which spares it the many small steps of growing.
const FIRST_BYTES: usize = 1 << 10;

/// Collects one task's records of one kind.
pub struct Sender<'a, T> {
    store: &'a Store,
    name: String,
    partitions: Vec<Vec<u8>>,
    buffered: usize,
    receipts: Vec<Receipt>,
    records: PhantomData<T>,
}

impl<'a, T: BorshSerialize> Sender<'a, T> {
    /// A sender to so many partitions, whose blobs' names start with `name`.
    pub fn new(store: &'a Store, name: String, partitions: usize) -> Self {
        Self {
            store,
            name,
            partitions: vec![Vec::new(); partitions],
            buffered: 0,
            receipts: Vec::new(),
            records: PhantomData,
        }
    }

    /// Sends a record.
    #[inline]
    pub fn send(&mut self, partition: usize, record: &T) -> Result<()> {
        let bytes = &mut self.partitions[partition];
        let before = bytes.len();
        if before == 0 {
            bytes.reserve(FIRST_BYTES);
        }
        append(bytes, record);
        self.buffered += bytes.len() - before;
        if self.buffered > MAX_BUFFERED_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let mut table = TableWriter::default();
        table.bytes.reserve_exact(std::mem::take(&mut self.buffered) + 8 * (self.partitions.len() + 1));
        self.partitions.iter_mut().for_each(|partition| table.push(&std::mem::take(partition)));
        self.receipts.push(self.store.put(format!("{}.{}", self.name, self.receipts.len()), table.finish())?);
        Ok(())
    }

    /// Writes what is left, and returns the receipts of all blobs.
    pub fn finish(mut self) -> Result<Vec<Receipt>> {
        if self.buffered > 0 {
            self.flush()?;
        }
        Ok(self.receipts)
    }
}

/// Calls `receive` with each record that `blobs` hold for one of so many partitions, in the order of sending.
pub fn read_partition<'a, T: BorshDeserialize>(
    store: &Store,
    blobs: impl Iterator<Item = &'a Receipt>,
    (partition, partitions): (usize, usize),
    mut receive: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for receipt in blobs {
        let bytes = Table::new(store.get(receipt)?, partitions).cell(partition)?;
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            receive(T::deserialize(&mut rest).map_err(damaged_work)?)?;
        }
    }
    Ok(())
}
