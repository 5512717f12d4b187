//! Shares `--memory` out between the program itself, its workers, its blobs and its largest documents.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use bytesize::ByteSize;

use crate::error::{Error, Result};

const MIB: usize = 1 << 20;
/// The program, its dictionaries and the allocator's slack.
const BASE: usize = 112 * MIB;
/// What one task needs at most, large documents aside, on a shard of the usual size.
const PER_WORKER: usize = 56 * MIB;
/// Only a corpus of gigabytes has larger shards.
pub const USUAL_SHARD_BYTES: u64 = 16 << 20;
/// Work of up to this size fits in a worker's own share.
const ORDINARY_WORK: usize = 16 * MIB;
const MIN_MEMORY: usize = 256 * MIB;

/// A memory budget.
pub struct Budget {
    /// How many tasks may run at once.
    pub workers: usize,
    /// How many bytes of blobs may stay in memory.
    pub blobs: usize,
    total: usize,
    for_large_work: usize,
    /// The part of that which the tasks on large shards have.
    lent: AtomicUsize,
    in_use: Mutex<usize>,
    freed: Condvar,
}

/// Memory that is set aside until this is dropped.
pub struct Reservation<'a>(&'a Budget, usize);

impl Budget {
    /// Shares out `memory` bytes, less those that are `taken` already, among up to `threads` workers.
    pub fn new(memory: u64, taken: u64, threads: usize) -> Result<Self> {
        let [total, free] =
            [memory, memory.saturating_sub(taken)].map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        if free < MIN_MEMORY {
            let problem = format!(
                "{} is too little to work in; give at least {}",
                ByteSize(memory),
                ByteSize::mib(taken.div_ceil(128 << 20) * 128 + (MIN_MEMORY / MIB) as u64)
            );
            return Err(Error::setting("--memory", problem));
        }
        let workers = threads.clamp(1, ((free - BASE) / 2 / PER_WORKER).max(1));
        let rest = free - BASE - workers * PER_WORKER;
        Ok(Self {
            workers,
            blobs: rest / 5 * 2,
            total,
            for_large_work: rest / 2,
            lent: AtomicUsize::new(0),
            in_use: Mutex::new(0),
            freed: Condvar::new(),
        })
    }

    fn for_tasks(&self) -> usize {
        self.workers * PER_WORKER + self.for_large_work / 2
    }

    fn lacks(&self, more: usize, what: String) -> Error {
        let needed = ByteSize((self.total + more) as u64).as_mib() + 64.0;
        Error::io(
            "find the memory for",
            what,
            format!("run the same command with --memory {needed:.0}MiB or more, and it resumes"),
        )
    }

    /// The largest shards that all workers can take at once.
    pub fn largest_shard(&self) -> u64 {
        (self.for_tasks() / self.workers / MIB) as u64 * USUAL_SHARD_BYTES / (PER_WORKER / MIB) as u64
    }

    /// Sets memory aside for tasks on shards of this size, and returns how many may run at once. That is fewer than
    /// all only if the job began with a larger budget.
    pub fn share_among(&self, shard_bytes: u64) -> Result<usize> {
        let each = (shard_bytes.max(USUAL_SHARD_BYTES) * (PER_WORKER / MIB) as u64 / USUAL_SHARD_BYTES) as usize * MIB;
        let tasks = (self.for_tasks() / each).min(self.workers);
        self.lent.store((tasks * each).saturating_sub(self.workers * PER_WORKER), Ordering::Relaxed);
        if tasks == 0 {
            Err(self.lacks(4 * (each - self.for_tasks()), "this job's shards".to_owned()))
        } else {
            Ok(tasks)
        }
    }

    /// Waits until `bytes` are free for work on a large document, which `describe` names if they never can be.
    pub fn reserve(&self, bytes: usize, describe: impl FnOnce() -> String) -> Result<Option<Reservation<'_>>> {
        if bytes <= ORDINARY_WORK {
            return Ok(None);
        }
        let room = self.for_large_work - self.lent.load(Ordering::Relaxed);
        if bytes > room + PER_WORKER / 2 {
            return Err(self.lacks(2 * (bytes - room), describe()));
        }
        let in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |in_use: &mut usize| *in_use > 0 && *in_use + bytes > room;
        *self.freed.wait_while(in_use, is_full).unwrap_or_else(PoisonError::into_inner) += bytes;
        Ok(Some(Reservation(self, bytes)))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.0.in_use.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_shards_fit_the_budget_that_chose_them_and_a_smaller_one_runs_fewer() {
        let budget = |memory: u64| Budget::new(memory << 20, 0, 4).unwrap();
        let shard = budget(8192).largest_shard();
        assert!(shard > 8 * USUAL_SHARD_BYTES && budget(256).largest_shard() >= USUAL_SHARD_BYTES);
        assert_eq!([8192, 4096].map(|memory| budget(memory).share_among(shard).unwrap()), [4, 2]);
        assert!(budget(512).share_among(shard).unwrap_err().to_string().contains("--memory"));
    }
}
