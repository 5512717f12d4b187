//! The `index` commands: describe, check, remove from and compact an index.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::{Index, Purpose, Released, Row, RowWriter, Writer, id_key, member_key};
use crate::document::{DocId, Id};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::store::Place;

/// Compacting joins small files of rows up to this size.
const ROW_FILE_BYTES: usize = 32 << 20;

/// One night, as `index info` shows it.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct BatchInfo {
    pub name: String,
    pub added: String,
    pub rows: u64,
}

/// What `index info` shows.
#[derive(Serialize)]
pub struct Info {
    /// The version of its format.
    pub format: u32,
    /// The rows that can be matched.
    pub documents: u64,
    /// The rows that are revised or removed, and whose text stays until `compact`.
    pub awaiting_compaction: u64,
    /// The size of its files.
    pub bytes: u64,
    /// Its segments of keys.
    pub segments: usize,
    /// Its nights.
    pub batches: Vec<BatchInfo>,
    /// The segmenter of its keys.
    pub segmenter: String,
    /// The settings of its last night.
    pub settings: Settings,
}

/// Describes an index.
pub fn info(place: &Place) -> Result<Info> {
    let Index { manifest, changes, .. } = Index::open(place)?;
    Ok(Info {
        format: super::FORMAT,
        documents: manifest.live_rows,
        awaiting_compaction: changes.values().filter(|change| change.is_dead).count() as u64,
        bytes: manifest.files().map(|file| file.size).sum(),
        segments: manifest.segments.len(),
        batches: manifest
            .batches
            .into_iter()
            .map(|batch| BatchInfo { name: batch.name, added: batch.added, rows: batch.rows })
            .collect(),
        segmenter: manifest.segmenter,
        settings: manifest.settings,
    })
}

/// Checks every file against its checksum. Returns how many there are, and what is wrong with each damaged one.
pub fn verify(place: &Place) -> Result<(usize, Vec<Error>)> {
    let manifest = Index::manifest_in(place)?;
    let files: Vec<_> = manifest.files().collect();
    Ok((files.len(), files.par_iter().filter_map(|file| file.read(place).err()).collect()))
}

/// What to remove.
pub enum Removal {
    /// The rows of some ids.
    Ids(Vec<String>),
    /// The rows of the nights of this name. The rows that they revised come back, if not yet compacted away.
    Batch(String),
}

fn rows_of_batch(index: &Index, name: &str) -> Result<(Vec<DocId>, Vec<DocId>)> {
    let batches: Vec<_> = index.manifest.batches.iter().filter(|batch| batch.name == name).collect();
    if batches.is_empty() {
        return Err(Error::setting(
            "--batch",
            format!("the index has no batch {name}; `leitong index info` lists those that it has"),
        ));
    }
    let is_in_batch = |doc: &DocId| batches.iter().any(|batch| batch.docs.contains(doc));
    let (mut docs, mut ids) = (Vec::new(), BTreeSet::new());
    for file in
        index.manifest.rows.iter().filter(|file| {
            batches.iter().any(|batch| file.docs.start < batch.docs.end && batch.docs.start < file.docs.end)
        })
    {
        file.scan(&index.place, |row, _| {
            if is_in_batch(&row.doc) && !index.is_dead(row.doc) {
                docs.push(row.doc);
                ids.insert(row.id.hash());
            }
            Ok(())
        })?;
    }
    // Of the versions that these nights replaced, the latest of each id that is from another night.
    let (mut restored, mut near, mut latest) = (Vec::new(), Vec::new(), std::collections::BTreeMap::new());
    for (&doc, change) in index.changes.iter().rev() {
        if change.is_dead && change.was_revised && is_in_batch(&change.at) && !is_in_batch(&doc) {
            let id = index.row(doc, &mut near)?.map(|row| row.id.hash()).filter(|id| ids.contains(id));
            restored.extend(id.filter(|&id| *latest.entry(id).or_insert(change.at) == change.at).map(|_| doc));
        }
    }
    Ok((docs, restored))
}

/// Removes rows. `deliver` gets the rows that this releases before the index changes, so that none is lost to a
/// crash. Returns how many rows were removed and released, and the ids that the index does not have.
pub fn remove(
    mut writer: Writer,
    removal: &Removal,
    deliver: impl FnOnce(&Index, &[Released]) -> Result<()>,
) -> Result<(usize, usize, Vec<String>)> {
    let index = &mut writer.index;
    let (mut docs, restored, unknown) = match removal {
        Removal::Batch(name) => rows_of_batch(index, name).map(|(docs, restored)| (docs, restored, Vec::new()))?,
        Removal::Ids(ids) => {
            let found = index.look_up(
                Purpose::LookUp,
                &ids.iter().map(|id| id_key(Id::Text(id.clone()).hash())).collect::<Vec<_>>(),
            )?;
            let unknown =
                ids.iter().enumerate().filter(|(at, _)| found.binary_search_by_key(at, |&(at, _)| at).is_err());
            (found.iter().map(|&(_, doc)| doc).collect(), Vec::new(), unknown.map(|(_, id)| id.clone()).collect())
        }
    };
    docs.sort_unstable();
    docs.dedup();
    let released = index.bury(&docs, false)?;
    restored.iter().for_each(|doc| _ = index.changes.entry(*doc).and_modify(|change| change.is_dead = false));
    index.manifest.live_rows = index.manifest.live_rows + restored.len() as u64 - docs.len() as u64;
    let mut pending = index.released(&index.manifest.pending)?;
    if let Removal::Batch(name) = removal {
        index.manifest.batches.retain(|batch| batch.name != *name);
    } else if docs.is_empty() {
        return Ok((0, 0, unknown));
    }
    deliver(index, &released)?;
    pending.extend(released.iter().cloned());
    writer.index.manifest.pending = writer.store("released", &pending)?;
    writer.commit()?;
    Ok((docs.len(), released.len(), unknown))
}

/// Rewrites an index without its revised and removed rows, and with one segment of keys. Returns how many rows went.
pub fn compact(mut writer: Writer) -> Result<usize> {
    let index = &writer.index;
    let (mut files, mut rows, mut freed) = (Vec::new(), RowWriter::default(), BTreeSet::new());
    for (at, file) in index.manifest.rows.iter().enumerate() {
        // A gap in the numbers would cost a slot for each.
        let follows_a_gap = at > 0 && file.docs.start > index.manifest.rows[at - 1].docs.end + 1000;
        if rows.size() >= ROW_FILE_BYTES || follows_a_gap {
            files.extend(std::mem::take(&mut rows).finish(&index.place)?);
        }
        file.scan(&index.place, |row, mark| {
            if index.is_dead(row.doc) {
                return Ok(());
            }
            let keeper = index.keeper_of(&row).cloned();
            freed.extend(
                row.keeper
                    .as_ref()
                    .filter(|_| keeper.is_none())
                    .map(|former| (member_key(former.doc).value(), row.doc)),
            );
            // A pair quotes both its texts, so those with a dead row go too.
            let is_former_merge = |at: usize| at == 0 && row.keeper.is_some() && keeper.is_none();
            let pairs =
                row.pairs.iter().enumerate().filter(|(at, pair)| {
                    !is_former_merge(*at) && !index.is_dead(pair.a.doc) && !index.is_dead(pair.b.doc)
                });
            let pairs = pairs.map(|(_, pair)| pair.clone()).collect();
            rows.add(&Row { keeper, pairs, ..row }, mark)
        })?;
    }
    files.extend(rows.finish(&index.place)?);
    let keys = writer.merge(&index.manifest.segments, |purpose, key, doc| {
        !index.is_dead(doc) && (purpose == Purpose::Blocking || !freed.contains(&(key, doc)))
    })?;
    let mut pending = index.released(&index.manifest.pending)?;
    pending.retain(|row| !index.is_dead(row.doc));
    let gone = index.changes.values().filter(|change| change.is_dead).count();
    writer.index.manifest.pending = if pending.is_empty() { None } else { writer.store("released", &pending)? };
    (writer.index.manifest.rows, writer.index.manifest.segments) = (files, vec![keys]);
    writer.index.changes.clear();
    writer.commit()?;
    Ok(gone)
}
