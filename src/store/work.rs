//! The blobs of one job. They stay in memory until the budget, or some seconds of work, calls for a checkpoint.
//! From then on each is written as it is made, so a short job pays nothing for durability.

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Blob, Place};
use crate::error::Result;

/// Blobs this small are read by every task of a stage, so they may use the last of the memory.
const SMALL_BLOB: usize = 1 << 18;

/// The proof that a blob was stored.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Receipt {
    /// Its name, which is its path in the work folder.
    pub name: String,
    /// Its length in bytes.
    pub size: u64,
}

#[derive(Default)]
struct Memory {
    blobs: FxHashMap<String, Bytes>,
    bytes: usize,
}

/// Holds a job's blobs.
pub struct Store {
    folder: Place,
    capacity: usize,
    checkpoint_at: Instant,
    memory: RwLock<Memory>,
    /// The blobs that are not yet written, in the order they were made. `None` once checkpoints have begun.
    unwritten: Mutex<Option<Vec<String>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// A store that holds up to `capacity` bytes in memory, and writes to `folder` once `patience` has passed.
    pub fn new(folder: Place, capacity: usize, patience: Duration) -> Self {
        Self {
            folder,
            capacity,
            checkpoint_at: Instant::now() + patience,
            memory: RwLock::default(),
            unwritten: Mutex::new(Some(Vec::new())),
        }
    }

    /// Whether its folder is on an object store.
    pub fn is_remote(&self) -> bool {
        self.folder.local().is_none()
    }

    /// Stores a blob.
    pub fn put(&self, name: String, bytes: Vec<u8>) -> Result<Receipt> {
        let (receipt, held) = (Receipt { name: name.clone(), size: bytes.len() as u64 }, bytes.capacity());
        let bytes = Bytes::from(bytes);
        let fits = {
            let mut memory = self.memory.write().unwrap_or_else(PoisonError::into_inner);
            let room = if held <= SMALL_BLOB { self.capacity } else { self.capacity / 5 * 4 };
            let fits = memory.bytes + held <= room;
            if fits {
                memory.bytes += bytes.len();
                memory.blobs.insert(name.clone(), bytes.clone());
            }
            fits
        };
        let mut unwritten = locked(&self.unwritten);
        if let Some(names) = &mut *unwritten {
            if fits && Instant::now() < self.checkpoint_at {
                names.push(name);
                return Ok(receipt);
            }
            // In order, and under the lock, so that no task's marker reaches the disk before its blobs.
            for name in names.iter() {
                self.in_memory(name).map_or(Ok(()), |bytes| self.write(name, bytes))?;
            }
            *unwritten = None;
        }
        drop(unwritten);
        self.write(&name, bytes)?;
        Ok(receipt)
    }

    /// Work files are not flushed to the disk, so each ends in a checksum for a resume to check.
    fn write(&self, name: &str, bytes: Bytes) -> Result<()> {
        self.folder.join(name).write_parts(vec![bytes.clone(), Bytes::copy_from_slice(&xxh3_64(&bytes).to_le_bytes())])
    }

    fn in_memory(&self, name: &str) -> Option<Bytes> {
        self.memory.read().unwrap_or_else(PoisonError::into_inner).blobs.get(name).cloned()
    }

    /// A blob that was stored, by this process or another.
    pub fn get(&self, receipt: &Receipt) -> Result<Blob> {
        self.in_memory(&receipt.name)
            .map_or_else(|| Blob::open(&self.folder.join(&receipt.name), receipt.size), |bytes| Ok(bytes.into()))
    }

    /// The blob of this name, if it is there and whole.
    pub fn find(&self, name: &str) -> Result<Option<Bytes>> {
        if let Some(bytes) = self.in_memory(name) {
            return Ok(Some(bytes));
        }
        let stored = self.folder.join(name).read_if_present()?.unwrap_or_default();
        let whole = stored.split_last_chunk().filter(|(bytes, checksum)| xxh3_64(bytes).to_le_bytes() == **checksum);
        Ok(whole.map(|(bytes, _)| stored.slice(..bytes.len())))
    }

    /// Whether no blob's name starts with this folder, which spares looking for each one.
    pub fn is_fresh(&self, folder: &str) -> Result<bool> {
        let is_inside = |name: &String| name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        let is_in_memory = self.memory.read().unwrap_or_else(PoisonError::into_inner).blobs.keys().any(is_inside);
        Ok(!is_in_memory && self.folder.join(folder).list()?.is_empty())
    }

    /// Frees the memory of a blob that no task will read again.
    pub fn release(&self, receipt: &Receipt) {
        let mut memory = self.memory.write().unwrap_or_else(PoisonError::into_inner);
        memory.bytes -= memory.blobs.remove(&receipt.name).map_or(0, |bytes| bytes.len());
    }
}
