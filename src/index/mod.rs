//! The lasting index of `--index`: immutable files, and one manifest that is replaced atomically.
//! `docs/index-format.md` describes the bytes.

mod key_file;
mod maintain;
mod manifest;
mod query;
mod reader;
mod row_file;
mod writer;

pub use key_file::{KeyFile, Purpose, write_keys};
pub use maintain::{Info, Removal, compact, info, remove, verify};
pub use manifest::{Batch, FORMAT, MANIFEST, Manifest, Stored};
pub use query::{Match, query};
pub use reader::{Change, Index, Knowledge, Released, Slots, id_key, member_key};
pub use row_file::{Row, RowFile, RowWriter};
pub use writer::Writer;
