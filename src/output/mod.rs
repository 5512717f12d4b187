//! Writes the output tables, and publishes them whole or not at all.

mod folder;
mod part;
mod record;
mod tables;

pub use folder::{Folder, holds_output};
pub use part::{PartWriter, Written};
pub use record::{Record, StageRecord};
pub use tables::{DocumentRow, Tables, WeightedWord, verdict_columns};

/// The folders that tables lie in.
pub const TABLES: [&str; 5] = ["documents", "pairs", "kept", "released", "keywords"];
