//! A range of keys and their rows, laid out so that a look-up takes two small reads however large the file.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{Stored, damaged};
use crate::blocking::KEY_BITS;
use crate::document::{DOC_BITS, DocId};
use crate::error::Result;
use crate::store::{Blob, Place};

const ENTRY_BYTES: usize = ((KEY_BITS + DOC_BITS) / 8) as usize;
const ENTRIES_PER_BUCKET: u64 = 6;
/// A bucket's slot has where it starts and a checksum.
const SLOT_BYTES: u64 = 8;

/// What keys are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Finding like texts. Long lists are cut short.
    Blocking,
    /// Finding the rows of an id, or of a cluster. Lists are whole.
    LookUp,
}

/// A file of keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct KeyFile {
    /// The file.
    #[serde(flatten)]
    pub file: Stored,
    /// What its keys are for.
    pub purpose: Purpose,
    /// The range that they lie in.
    pub keys: Range<u64>,
    /// How many entries it has.
    pub entries: u64,
}

/// One of so many equal ranges of keys.
pub(super) fn key_range(partition: usize, partitions: usize) -> Range<u64> {
    let start = |partition: usize| ((partition as u128) << KEY_BITS).div_ceil(partitions as u128) as u64;
    start(partition)..start(partition + 1)
}

fn bucket_of(key: u64, keys: &Range<u64>, entries: u64) -> u64 {
    (u128::from(key - keys.start) * u128::from(entries / ENTRIES_PER_BUCKET + 1) / u128::from(keys.end - keys.start))
        as u64
}

/// Writes the entries of one of so many equal ranges of keys. No entries give no file.
pub fn write_keys(
    index: &Place,
    purpose: Purpose,
    (partition, partitions): (usize, usize),
    mut entries: Vec<(u64, DocId)>,
) -> Result<Option<KeyFile>> {
    if entries.is_empty() {
        return Ok(None);
    }
    entries.sort_unstable();
    let (keys, count) = (key_range(partition, partitions), entries.len() as u64);
    let mut bytes = Vec::with_capacity(entries.len() * (ENTRY_BYTES + 2));
    for &(key, doc) in &entries {
        bytes.extend_from_slice(&(u128::from(key) << DOC_BITS | u128::from(doc)).to_le_bytes()[..ENTRY_BYTES]);
    }
    let mut start = 0;
    for bucket in 0..count / ENTRIES_PER_BUCKET + 2 {
        let end =
            start + entries[start..].iter().take_while(|(key, _)| bucket_of(*key, &keys, count) == bucket).count();
        let checksum = xxh3_64(&bytes[start * ENTRY_BYTES..end * ENTRY_BYTES]) as u32;
        bytes.extend([start as u32, checksum].iter().flat_map(|number| number.to_le_bytes()));
        start = end;
    }
    Ok(Some(KeyFile { file: Stored::write(index, "keys", bytes)?, purpose, keys, entries: count }))
}

fn entries_in(bytes: &[u8]) -> impl Iterator<Item = (u64, DocId)> {
    bytes.as_chunks::<ENTRY_BYTES>().0.iter().map(|entry| {
        let mut wide = [0; 16];
        wide[..ENTRY_BYTES].copy_from_slice(entry);
        let both = u128::from_le_bytes(wide);
        ((both >> DOC_BITS) as u64, both as u64 & ((1 << DOC_BITS) - 1))
    })
}

impl KeyFile {
    fn bucket(&self, index: &Place, blob: &Blob, bucket: u64) -> Result<bytes::Bytes> {
        let slot = self.entries * ENTRY_BYTES as u64 + bucket * SLOT_BYTES;
        let slots = blob.read(slot..slot + SLOT_BYTES + 4)?;
        let [start, checksum, end] = [0, 1, 2].map(|at| u64::from(u32::from_le_bytes(slots.as_chunks().0[at])));
        let bytes = (start <= end && end <= self.entries)
            .then(|| blob.read(start * ENTRY_BYTES as u64..end * ENTRY_BYTES as u64))
            .transpose()?;
        bytes
            .filter(|bytes| u64::from(xxh3_64(bytes) as u32) == checksum)
            .ok_or_else(|| damaged(&self.file.place(index), "a checksum is wrong"))
    }

    /// Calls `found` with the position in `keys`, which are in order, and the row of each entry for one of them.
    pub(super) fn look_up(&self, index: &Place, keys: &[u64], mut found: impl FnMut(usize, DocId)) -> Result<()> {
        let ours = keys.partition_point(|&key| key < self.keys.start)..keys.partition_point(|&key| key < self.keys.end);
        if ours.is_empty() {
            return Ok(());
        }
        let blob = self.file.open(index)?.prepared_for(ours.len())?;
        for at in ours {
            let bucket = self.bucket(index, &blob, bucket_of(keys[at], &self.keys, self.entries))?;
            entries_in(&bucket).filter(|&(key, _)| key == keys[at]).for_each(|(_, doc)| found(at, doc));
        }
        Ok(())
    }

    /// Its entries with keys in a range.
    pub(super) fn scan(&self, index: &Place, keys: &Range<u64>, entries: &mut Vec<(u64, DocId)>) -> Result<()> {
        if keys.start < self.keys.end && self.keys.start < keys.end {
            let bytes = self.file.read(index)?;
            entries.extend(
                entries_in(&bytes[..self.entries as usize * ENTRY_BYTES]).filter(|(key, _)| keys.contains(key)),
            );
        }
        Ok(())
    }
}
