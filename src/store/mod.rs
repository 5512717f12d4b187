//! Where bytes live: places on disk or in S3, and the store through which tasks exchange immutable blobs.

mod blob;
mod budget;
mod download;
mod exchange;
mod faults;
mod place;
mod s3;
mod table;
mod work;

pub use blob::Blob;
pub use budget::{Budget, USUAL_SHARD_BYTES};
pub use download::download;
pub use exchange::{Sender, read_partition};
pub use place::{Entry, Lock, Place};
pub use s3::traffic;
pub use table::{Table, TableWriter};
pub use work::{Receipt, Store};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::error::{Error, Result};

/// The bytes of a record.
pub fn encode(record: &impl BorshSerialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, record);
    bytes
}

/// Appends the bytes of a record.
#[inline]
pub fn append(bytes: &mut Vec<u8>, record: &impl BorshSerialize) {
    record
        .serialize(bytes)
        .unwrap_or_else(|error| unreachable!("records hold no NaN, and memory takes any write: {error}"));
}

/// The record that a work file holds.
pub fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T> {
    borsh::from_slice(bytes).map_err(damaged_work)
}

fn damaged_work(problem: impl ToString) -> Error {
    let remedy = "Run the command again, which checks the work files and redoes what is wrong.";
    Error::Damaged { file: "a work file".into(), problem: problem.to_string(), remedy }
}
