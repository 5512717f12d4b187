//! Where each row is, once the inputs are read: chunks, the shards that tasks work on, and the output's parts.
//! None of this changes a result, since rows are known by their positions.

use std::ops::Range;

use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

use super::plan::Plan;
use super::read::{Columns, ReadNote, unpack};
use crate::document::{DocId, Head, Origin};
use crate::error::{Error, Result};
use crate::input::portable;
use crate::output::Tables;
use crate::store::{Receipt, Store, Table, USUAL_SHARD_BYTES, decode};
use crate::text::Folded;

/// What a row costs a task beside its text: its keys, mostly.
pub(super) const ROW_BYTES: u64 = 400;
const MIN_SHARD_BYTES: u64 = 1 << 20;
/// Enough shards to keep many cores busy; fewer where each pair of shards costs a read over the network.
const LOCAL_SHARDS: u64 = 128;
const DISTRIBUTED_SHARDS: u64 = 8;
const PART_BYTES: u64 = 8 << 20;

/// Some consecutive rows in one blob: a table of folded texts, one of heads, and one of batches of carried columns.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(super) struct Chunk {
    pub blob: Receipt,
    pub rows: usize,
    pub text_bytes: u64,
    pub heads: Range<u64>,
    pub carried_batches: usize,
}

impl Chunk {
    pub fn heads(&self, store: &Store) -> Result<Table> {
        Ok(Table::new(store.get(&self.blob)?.slice(self.heads.clone()), self.rows))
    }

    pub fn texts(&self, store: &Store) -> Result<Table> {
        Ok(Table::new(store.get(&self.blob)?.slice(0..self.heads.start), self.rows))
    }

    pub fn carried(&self, store: &Store) -> Result<Vec<RecordBatch>> {
        let table = Table::new(store.get(&self.blob)?.slice(self.heads.end..self.blob.size), self.carried_batches);
        (0..self.carried_batches).map(|batch| unpack(&table.cell(batch)?)).collect()
    }

    pub fn all_heads(&self, store: &Store) -> Result<Vec<Head>> {
        let heads = self.heads(store)?.load()?;
        (0..self.rows).map(|row| decode(&heads.cell(row)?)).collect()
    }
}

/// The text in a cell of a chunk.
pub(super) fn text_in(cell: &Bytes) -> Result<Folded<'_>> {
    Folded::unpack(cell).ok_or_else(|| Error::failed("a work file is damaged; run the command again"))
}

/// The rows that one task works on.
pub(super) struct Shard {
    pub chunks: Range<usize>,
    pub docs: Range<DocId>,
}

pub(super) struct Layout {
    pub chunks: Vec<Chunk>,
    /// The number of each chunk's first row, and then the end of the last.
    pub starts: Vec<DocId>,
    /// The first number of each split.
    pub split_starts: Vec<DocId>,
    /// The numbers of the reference set's rows. The index's come before, and the input's after.
    pub reference: Range<DocId>,
    pub shards: Vec<Shard>,
    pub shard_bytes: u64,
    /// The shards of each part of the output.
    pub parts: Vec<Range<usize>>,
    pub text_bytes: u64,
    pub tables: Tables,
    /// The columns of the `kept` table.
    pub kept: Vec<(String, DataType)>,
}

/// Cuts items into runs that each weigh at least `target`, but for the last.
fn runs(items: Range<usize>, target: u64, weight: impl Fn(usize) -> u64) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), items.start, 0);
    for item in items.clone() {
        total += weight(item);
        if total >= target || item + 1 == items.end {
            runs.push(start..item + 1);
            (start, total) = (item + 1, 0);
        }
    }
    runs
}

/// The size of the shards of a corpus of this weight. Each shard reads from each, so past some gigabytes they grow
/// with its square root, as far as is `affordable`. That keeps the number of reads in proportion to the corpus.
fn shard_bytes(weight: u64, wanted: u64, affordable: u64) -> u64 {
    let grown = (u128::from(weight) * u128::from(USUAL_SHARD_BYTES / LOCAL_SHARDS)).isqrt() as u64;
    (weight / wanted).clamp(MIN_SHARD_BYTES, grown.min(affordable).max(USUAL_SHARD_BYTES))
}

impl Layout {
    pub fn new(plan: &Plan, notes: Vec<ReadNote>) -> Result<Self> {
        let first = plan.night.as_ref().map_or(0, |night| night.manifest.next_doc);
        let (mut chunks, mut starts, mut split_starts) = (Vec::new(), vec![first], Vec::new());
        let (mut columns, mut reference_chunks, mut any_text_ids) = (Columns::default(), 0, false);
        let affordable = notes.iter().map(|note| note.largest_shard).min().unwrap_or(0);
        for (split, note) in notes.into_iter().enumerate() {
            split_starts.push(starts[chunks.len()]);
            for chunk in note.chunks.into_iter().filter(|chunk| chunk.rows > 0) {
                starts.push(starts[chunks.len()] + chunk.rows as u64);
                chunks.push(chunk);
            }
            let found = Columns::from_bytes(&note.columns)?;
            any_text_ids |= found.id_type() == DataType::Utf8;
            if split < plan.reference_splits() { reference_chunks = chunks.len() } else { columns.absorb(found) }
        }
        split_starts.push(starts[chunks.len()]);

        let weight = |chunk: usize| chunks[chunk].text_bytes + ROW_BYTES * chunks[chunk].rows as u64;
        let wanted = if plan.is_distributed || plan.is_remote() { DISTRIBUTED_SHARDS } else { LOCAL_SHARDS };
        let target = shard_bytes((0..chunks.len()).map(weight).sum(), wanted, affordable);
        let mut shards = runs(0..reference_chunks, target, weight);
        let reference_shards = shards.len();
        shards.extend(runs(reference_chunks..chunks.len(), target, weight));
        if shards.len() == reference_shards {
            shards.push(chunks.len()..chunks.len());
        }
        let parts = runs(reference_shards..shards.len(), PART_BYTES, |shard| shards[shard].clone().map(weight).sum());

        let (id_type, settings) = (columns.id_type(), &plan.settings);
        let has_others = plan.night.is_some() || plan.reference_files > 0;
        let any_id_type = match any_text_ids || plan.night.as_ref().is_some_and(|night| !night.manifest.has_integer_ids)
        {
            true => DataType::Utf8,
            false if has_others => DataType::Int64,
            false => id_type.clone(),
        };
        // Bytes that are no text must come out as they went in.
        let holds_bad_text = |name: &String| {
            columns.has_bad_text && settings.text_columns.iter().any(|text| text.eq_ignore_ascii_case(name))
        };
        let finish = |types: &[(String, DataType)]| {
            types
                .iter()
                .map(|(name, found)| {
                    (name.clone(), if holds_bad_text(name) { DataType::Binary } else { portable(found) })
                })
                .collect()
        };
        Ok(Self {
            reference: first..starts[reference_chunks],
            shards: shards
                .into_iter()
                .map(|chunks| Shard { docs: starts[chunks.start]..starts[chunks.end], chunks })
                .collect(),
            shard_bytes: target,
            text_bytes: chunks.iter().map(|chunk| chunk.text_bytes).sum(),
            tables: Tables {
                id_type,
                any_id_type,
                is_audit: settings.passages,
                fields: settings.fields.keys().cloned().collect(),
                carried: finish(&columns.carried),
            },
            kept: finish(&columns.all),
            chunks,
            starts,
            split_starts,
            parts,
        })
    }

    /// The numbers of the input's rows.
    pub fn input(&self) -> Range<DocId> {
        self.reference.end..self.starts[self.chunks.len()]
    }

    /// How many rows were read.
    pub fn rows(&self) -> u64 {
        self.input().end - self.reference.start
    }

    pub fn origin(&self, doc: DocId) -> Origin {
        match doc {
            _ if doc < self.reference.start => Origin::Index,
            _ if doc < self.reference.end => Origin::Reference,
            _ => Origin::Input,
        }
    }

    /// The shard that has a row. Those of the index are spread over all.
    #[inline]
    pub fn shard_of(&self, doc: DocId) -> usize {
        if doc < self.reference.start {
            doc as usize % self.shards.len()
        } else {
            self.shards.partition_point(|shard| shard.docs.end <= doc)
        }
    }

    /// The chunk that has a row, and its place in it.
    pub fn locate(&self, doc: DocId) -> (usize, usize) {
        let chunk = self.starts.partition_point(|&start| start <= doc) - 1;
        (chunk, (doc - self.starts[chunk]) as usize)
    }

    /// Calls `visit` with each row of a shard and its folded text, in order.
    pub fn each_row(
        &self,
        store: &Store,
        shard: usize,
        mut visit: impl FnMut(DocId, Head, Folded) -> Result<()>,
    ) -> Result<()> {
        for chunk in self.shards[shard].chunks.clone() {
            let texts = self.chunks[chunk].texts(store)?.load()?;
            for (row, head) in self.chunks[chunk].all_heads(store)?.into_iter().enumerate() {
                visit(self.starts[chunk] + row as u64, head, text_in(&texts.cell(row)?)?)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_between_shards_grow_no_faster_than_the_corpus() {
        let reads_per_gib = |gib: u64| ((gib << 30) / shard_bytes(gib << 30, LOCAL_SHARDS, u64::MAX)).pow(2) / gib;
        assert_eq!([2, 32, 8192].map(reads_per_gib), [8192; 3]);
        assert_eq!(shard_bytes(1 << 40, LOCAL_SHARDS, 100 << 20), 100 << 20);
    }
}
