//! The `index` commands: describe, check, remove from and compact an index.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::{Change, Index, Purpose, Released, Row, RowWriter, Writer, id_key, member_key};
use crate::document::{DocId, Id};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::store::Place;

/// Compacting joins small files of rows up to this size.
const ROW_FILE_BYTES: usize = 32 << 20;
/// A number without a row costs a slot, so a longer gap than this starts a new file.
const MAX_GAP: u64 = 4096;

/// One night, as `index info` shows it.
#[derive(Serialize)]
pub struct BatchInfo {
    /// Its `--batch` name.
    pub name: String,
    /// When it was added.
    pub added: String,
    /// How many rows it added.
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
        format: manifest.format,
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

/// Takes the nights of a name out of the manifest, and brings back the rows that they revised. Returns their own
/// live rows.
fn undo(index: &mut Index, name: &str) -> Result<Vec<DocId>> {
    let undone = index.manifest.batches.extract_if(.., |batch| batch.name == name);
    let spans: Vec<_> = undone.map(|batch| batch.docs).collect();
    if spans.is_empty() {
        return Err(Error::setting(
            "--batch",
            format!("the index has no batch {name}; `leitong index info` lists those that it has"),
        ));
    }
    let is_undone = |doc: DocId| spans.iter().any(|span| span.contains(&doc));
    // For each id, what became of its latest version in these nights; `None` if that is live.
    let (mut docs, mut fates) = (Vec::new(), BTreeMap::new());
    for file in &index.manifest.rows {
        if spans.iter().any(|span| file.docs.start < span.end && span.start < file.docs.end) {
            file.scan(&index.place, |row, _| {
                if is_undone(row.doc) {
                    let fate = index.changes.get(&row.doc).copied().filter(|change| change.is_dead);
                    docs.extend(fate.is_none().then_some(row.doc));
                    fates.insert(row.id.hash(), fate);
                }
                Ok(())
            })?;
        }
    }
    let replaced = index.changes.iter().rev().filter(|(_, change)| change.is_dead && change.was_revised);
    let replaced: Vec<_> = replaced.map(|(&doc, &change)| (doc, change)).collect();
    let (mut near, mut latest) = (Vec::new(), BTreeMap::new());
    for (doc, change) in replaced {
        if is_undone(doc) {
            // Undoing the night that revised it must not bring it back.
            index.changes.insert(doc, Change { was_revised: false, ..change });
        } else if is_undone(change.at)
            && let Some(id) = index.row(doc, &mut near)?.map(|row| row.id.hash())
            && *latest.entry(id).or_insert(change.at) == change.at
            && let Some(&fate) = fates.get(&id)
        {
            // It takes the place of the undone version, be that live, revised by a later night, or removed.
            index.changes.insert(doc, fate.unwrap_or(Change { is_dead: false, ..change }));
            index.manifest.live_rows += u64::from(fate.is_none());
        }
    }
    Ok(docs)
}

/// Removes rows. `deliver` gets the rows that this releases before the index changes, so that none is lost to a
/// crash. Returns how many rows were removed and released, and the ids that the index does not have.
pub fn remove(
    mut writer: Writer,
    removal: &Removal,
    deliver: impl FnOnce(&Index, &[Released]) -> Result<()>,
) -> Result<(usize, usize, Vec<String>)> {
    let index = &mut writer.index;
    let (mut docs, unknown) = match removal {
        Removal::Batch(name) => (undo(index, name)?, Vec::new()),
        Removal::Ids(ids) => {
            let found = index.look_up(
                Purpose::LookUp,
                &ids.iter().map(|id| id_key(Id::Text(id.clone()).hash())).collect::<Vec<_>>(),
            )?;
            let unknown =
                ids.iter().enumerate().filter(|(at, _)| found.binary_search_by_key(at, |&(at, _)| at).is_err());
            (found.iter().map(|&(_, doc)| doc).collect(), unknown.map(|(_, id)| id.clone()).collect())
        }
    };
    docs.sort_unstable();
    docs.dedup();
    let released = index.bury(&docs, false)?;
    index.manifest.live_rows -= docs.len() as u64;
    let mut pending = index.released(&index.manifest.pending)?;
    if matches!(removal, Removal::Ids(_)) && docs.is_empty() {
        return writer.sweep().map(|()| (0, 0, unknown));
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
    // An index that no night has added to is not yet bound to any settings, which a commit would change.
    if index.manifest.generation == 0 {
        return writer.sweep().map(|()| 0);
    }
    let (mut files, mut rows, mut freed, mut last) = (Vec::new(), RowWriter::default(), BTreeSet::new(), 0);
    for file in &index.manifest.rows {
        file.scan(&index.place, |row, mark| {
            if index.is_dead(row.doc) {
                return Ok(());
            } else if row.doc > std::mem::replace(&mut last, row.doc) + MAX_GAP || rows.size() >= ROW_FILE_BYTES {
                files.extend(std::mem::take(&mut rows).finish(&index.place)?);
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
    // Once the changes are forgotten, nothing else could tell that a released row has since gone.
    let still_live = |table| {
        let mut rows = index.released(table)?;
        rows.retain(|row| !index.is_dead(row.doc));
        if rows.is_empty() { Ok(None) } else { writer.store("released", &rows) }
    };
    let mut batches = index.manifest.batches.clone();
    for (batch, old) in batches.iter_mut().zip(&index.manifest.batches) {
        batch.released = still_live(&old.released)?;
    }
    let pending = still_live(&index.manifest.pending)?;
    let gone = index.changes.values().filter(|change| change.is_dead).count();
    (writer.index.manifest.pending, writer.index.manifest.batches) = (pending, batches);
    (writer.index.manifest.rows, writer.index.manifest.segments) = (files, vec![keys]);
    writer.index.changes.clear();
    writer.commit()?;
    Ok(gone)
}
