//! What every stage knows of a row: its number, its id and the values that rank and group it.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::text::{exact_hash, fold};

/// A row's position. Rows of the index come first, then those of the reference set, then the input's, each in order.
pub type DocId = u64;

/// Numbers are stored in this many bits, which allows a million million rows.
pub const DOC_BITS: u32 = 40;

/// The largest text that is compared. It holds any book: 10 million Chinese characters.
pub const MAX_TEXT_BYTES: usize = 32 << 20;

/// The user's id of a row.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, serde::Serialize)]
#[serde(untagged)]
pub enum Id {
    /// From an integer column.
    Number(i64),
    /// From any other.
    Text(String),
}

impl Id {
    /// The hash of the id as written, so that 7 in Parquet is the 7 of a CSV file.
    pub fn hash(&self) -> u128 {
        match self {
            Self::Number(number) => xxhash_rust::xxh3::xxh3_128(number.to_string().as_bytes()),
            Self::Text(text) => xxhash_rust::xxh3::xxh3_128(text.as_bytes()),
        }
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// Whether a row could be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Status {
    /// It was.
    Ok,
    /// Its text is null or blank.
    Empty,
    /// Its text is over [`MAX_TEXT_BYTES`].
    TooLarge,
    /// Its bytes are not text, or its file has none.
    Unreadable,
    /// A later row has its id and another text, and `--on-duplicate-id last` was given.
    Superseded,
}

impl Status {
    /// Its name in the output tables.
    pub fn name(self) -> &'static str {
        ["ok", "empty", "too_large", "unreadable", "superseded"][self as usize]
    }
}

/// Where a row of a pair comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Origin {
    /// This run's input.
    Input,
    /// An earlier run's, through `--index`.
    Index,
    /// `--against`.
    Reference,
}

impl Origin {
    /// Its name in the output tables.
    pub fn name(self) -> &'static str {
        ["input", "index", "reference"][self as usize]
    }
}

/// The values of a row that decide whom it is compared with, and how.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Traits {
    /// The hash of its `--within` value; 0 without that flag.
    pub within: u64,
    /// The hash of its `--across` value; 0 without that flag or for a null, which differs from everything.
    pub across: u64,
    /// Its `--field` values, in the order of their columns' names.
    pub fields: Vec<String>,
}

impl Traits {
    /// Values that differ only in width, script, case or spacing are one group. A null or a blank gives 0.
    pub fn group_hash(value: Option<&str>) -> u64 {
        value.map(fold).filter(|folded| !folded.is_empty()).map_or(0, |folded| exact_hash(&folded) as u64 | 1)
    }
}

/// A row without its text.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Head {
    /// The user's id.
    pub id: Id,
    /// What reading it showed. A blank text is only found out when it is folded.
    pub status: Status,
    /// The number of its file in the plan.
    pub file: u32,
    /// Its row in that file, from 0.
    pub row: u64,
    /// Its claim to be kept: of two rows, the one with the lesser bytes stays, and then the earlier one.
    pub rank: Vec<u8>,
    /// Its grouping values.
    pub traits: Traits,
}

/// One row of a pair.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Party {
    /// Its number.
    pub doc: DocId,
    /// Its id.
    pub id: Id,
    /// Where it comes from.
    pub origin: Origin,
}

/// A judged pair: a row of the `pairs` table.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Pair {
    /// In a merge, the kept row; in `contains`, the one that holds the other.
    pub a: Party,
    /// The other row.
    pub b: Party,
    /// What the score says.
    pub verdict: crate::score::Verdict,
    /// The similarity of each `--field`.
    pub fields: Vec<f32>,
}

impl Pair {
    /// The pair with row `doc` as its `a`.
    pub fn led_by(self, doc: DocId) -> Self {
        if self.a.doc == doc {
            self
        } else {
            Self { a: self.b, b: self.a, verdict: self.verdict.reversed(), fields: self.fields }
        }
    }
}
