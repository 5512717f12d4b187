//! Shares `--memory` out between the program itself, its workers, its blobs and its largest documents.

use std::sync::{Condvar, Mutex, PoisonError};

use bytesize::ByteSize;

use crate::error::{Error, Result};

const MIB: usize = 1 << 20;
/// The program, its dictionaries and the allocator's slack.
const BASE: usize = 112 * MIB;
/// What one task needs at most, large documents aside.
const PER_WORKER: usize = 56 * MIB;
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
            in_use: Mutex::new(0),
            freed: Condvar::new(),
        })
    }

    /// Waits until `bytes` are free for work on a large document, which `describe` names if they never can be.
    pub fn reserve(&self, bytes: usize, describe: impl FnOnce() -> String) -> Result<Option<Reservation<'_>>> {
        if bytes <= ORDINARY_WORK {
            return Ok(None);
        }
        if bytes > self.for_large_work + PER_WORKER / 2 {
            let needed = ByteSize((self.total + 2 * (bytes - self.for_large_work)) as u64);
            return Err(Error::io(
                "find the memory for",
                describe(),
                format!("run the same command with --memory {:.0}MiB or more, and it resumes", needed.as_mib() + 64.0),
            ));
        }
        let in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |in_use: &mut usize| *in_use > 0 && *in_use + bytes > self.for_large_work;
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
