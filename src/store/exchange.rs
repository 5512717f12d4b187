//! Sends records from the tasks of one stage to those of a later one. A task writes one blob, with a cell for each
//! receiver, and more only when that grows large.

use std::marker::PhantomData;
use std::panic::resume_unwind;

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

use super::{Receipt, Store, Table, TableWriter, USUAL_SHARD_BYTES, append, damaged_work};
use crate::error::Result;

/// An object store takes long over each request, so it is asked for this many cells at once.
const CELLS_AT_ONCE: usize = 16;
/// A partition starts with this much room, which spares it the many small steps of growing.
const FIRST_BYTES: usize = 1 << 10;

/// Collects one task's records of one kind.
pub struct Sender<'a, T> {
    store: &'a Store,
    name: String,
    partitions: Vec<Vec<u8>>,
    buffered: usize,
    limit: usize,
    receipts: Vec<Receipt>,
    records: PhantomData<T>,
}

impl<'a, T: BorshSerialize> Sender<'a, T> {
    /// A sender to so many partitions, whose blobs' names start with `name`, and which are about as large as a shard.
    pub fn new(store: &'a Store, name: String, partitions: usize, shard_bytes: u64) -> Self {
        Self {
            store,
            name,
            partitions: vec![Vec::new(); partitions],
            buffered: 0,
            limit: shard_bytes.max(USUAL_SHARD_BYTES) as usize,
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
        if self.buffered > self.limit { self.flush() } else { Ok(()) }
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
pub fn read_partition<T: BorshDeserialize>(
    store: &Store,
    blobs: &[Receipt],
    (partition, partitions): (usize, usize),
    mut receive: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let cell = |receipt: &Receipt| Table::new(store.get(receipt)?, partitions).cell(partition);
    let mut deliver = |bytes: Bytes| {
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            receive(T::deserialize(&mut rest).map_err(damaged_work)?)?;
        }
        Ok(())
    };
    if !store.is_remote() {
        return blobs.iter().try_for_each(|receipt| deliver(cell(receipt)?));
    }
    blobs.chunks(CELLS_AT_ONCE).try_for_each(|some| {
        std::thread::scope(|scope| {
            let readers: Vec<_> = some.iter().map(|receipt| scope.spawn(|| cell(receipt))).collect();
            let mut cells =
                readers.into_iter().map(|reader| reader.join().unwrap_or_else(|panic| resume_unwind(panic)));
            cells.try_for_each(|bytes| deliver(bytes?))
        })
    })
}
