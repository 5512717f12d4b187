//! Changes an index. Files are written first and named by a new manifest last, so a crash changes nothing.

use std::collections::BTreeSet;

use borsh::BorshSerialize;

use super::key_file::key_range;
use super::manifest::{SEGMENTS, damaged};
use super::{Index, KeyFile, MANIFEST, Manifest, Purpose, Stored, write_keys};
use crate::error::{Error, Result};
use crate::lexicon::Additions;
use crate::settings::Settings;
use crate::store::{Lock, Place, encode};
use crate::text::Segmenter;

/// The underscore keeps it from being read, where the index lies in a folder of inputs.
const LOCK: &str = "_leitong.lock";
/// Every look-up reads each segment, so this many of one size are merged into one.
const SEGMENTS_PER_MERGE: usize = 4;
const ENTRIES_PER_FILE: u64 = 1 << 19;

/// The one process that may change an index.
pub struct Writer {
    /// The index as it will be after the next commit.
    pub index: Index,
    _lock: Option<Lock>,
}

fn lock(place: &Place, is_sole_writer: bool) -> Result<Option<Lock>> {
    match place.lock(LOCK)? {
        None if !is_sole_writer => Err(Error::setting(
            place,
            "this store cannot lock the index. Make sure that only one job writes to it at a time, and say so with --single-writer",
        )),
        lock => Ok(lock),
    }
}

/// The first setting that keys or earlier decisions depend on, and that differs from the index's.
fn mismatch(index: &Settings, tonight: &Settings) -> Option<String> {
    const FIXED: [&str; 8] = ["method", "merge", "drop", "keywords", "passages", "within", "across", "fields"];
    let [index, tonight] = [index, tonight].map(|settings| serde_json::to_value(settings).unwrap_or_default());
    let key = FIXED.into_iter().find(|key| index[key] != tonight[key])?;
    Some(format!("it was made with {key} = {}, and this run has {}", index[key], tonight[key]))
}

impl Writer {
    /// Locks an index that exists.
    pub fn open(place: &Place, is_sole_writer: bool) -> Result<Self> {
        Index::manifest_in(place)?;
        let lock = lock(place, is_sole_writer)?;
        Ok(Self { index: Index::open(place)?, _lock: lock })
    }

    /// Locks the index that a night extends, or starts one.
    pub fn for_night(place: &Place, is_sole_writer: bool, settings: &Settings, additions: &Additions) -> Result<Self> {
        if Manifest::read(place)?.is_none() {
            let names: Vec<String> = place.list()?.iter().filter_map(|entry| entry.place.relative_to(place)).collect();
            if names.iter().any(|name| name.ends_with(".ltx")) {
                return Err(damaged(&place.join(MANIFEST), "it is missing"));
            } else if names.iter().any(|name| name != LOCK && !name.starts_with('.')) {
                return Err(Error::setting(
                    "--index",
                    format!("{place} holds other files and no index; name an empty or a new folder"),
                ));
            }
        }
        let lock = lock(place, is_sole_writer)?;
        let found = Manifest::read(place)?;
        let is_new = found.is_none();
        let Some(manifest) = found.filter(|manifest| manifest.generation > 0) else {
            let manifest = Manifest {
                generation: 0,
                segmenter: Segmenter::VERSION.to_owned(),
                settings: settings.clone(),
                format: super::FORMAT,
                language: None,
                lexicon: None,
                opening: crate::blocking::Opening::Counted,
                knowledge: None,
                next_doc: 0,
                live_rows: 0,
                has_integer_ids: true,
                batches: Vec::new(),
                rows: Vec::new(),
                segments: Vec::new(),
                changes: None,
                pending: None,
            };
            // Written before any other file, so that files without a manifest always mean a lost one.
            if is_new {
                manifest.write(place)?;
            }
            return Ok(Self { index: Index::new(place.clone(), manifest)?, _lock: lock });
        };
        let index = Index::new(place.clone(), manifest)?;
        index.check_sizes()?;
        let (stored, before) = (index.additions()?, &index.manifest.settings);
        let lists = [
            ("--dictionary", stored.words != additions.words, &before.dictionary),
            ("--stop-words", stored.stop_words != additions.stop_words, &before.stop_words),
            ("--lexicon", stored.lexicon != additions.lexicon, &before.lexicon),
        ];
        let other_words = lists.into_iter().find(|(_, differs, _)| *differs).map(|(flag, _, path)| match path {
            Some(path) => format!("it was made with {flag} {}, and this run lacks those words", path.display()),
            None => format!("it was made without {flag}"),
        });
        let (theirs, ours) = (&index.manifest.segmenter, Segmenter::VERSION);
        if theirs != ours {
            let problem = format!("its keys were made with {theirs}, and this leitong has {ours}; build it anew");
            return Err(Error::setting(format!("--index {place}"), problem));
        }
        match mismatch(&index.manifest.settings, settings).or(other_words) {
            Some(problem) => Err(Error::setting(
                format!("--index {place}"),
                format!("{problem}. Use the same settings, or another index"),
            )),
            None => Ok(Self { index, _lock: lock }),
        }
    }

    /// Writes a record as a file of the index, which the next manifest may name.
    pub fn store(&self, kind: &str, record: &impl BorshSerialize) -> Result<Option<Stored>> {
        Stored::write(&self.index.place, kind, encode(record)).map(Some)
    }

    /// Writes one segment with the entries of `segments` that `is_wanted`.
    pub(super) fn merge(
        &self,
        segments: &[Vec<KeyFile>],
        is_wanted: impl Fn(Purpose, u64, u64) -> bool,
    ) -> Result<Vec<KeyFile>> {
        let mut merged = Vec::new();
        for purpose in [Purpose::Blocking, Purpose::LookUp] {
            let files = || segments.iter().flatten().filter(|file| file.purpose == purpose);
            let partitions = files().map(|file| file.entries).sum::<u64>().div_ceil(ENTRIES_PER_FILE) as usize;
            for partition in 0..partitions {
                let mut entries = Vec::new();
                files().try_for_each(|file| {
                    file.scan(&self.index.place, &key_range(partition, partitions), &mut entries)
                })?;
                entries.retain(|&(key, doc)| is_wanted(purpose, key, doc));
                merged.extend(write_keys(&self.index.place, purpose, (partition, partitions), entries)?);
            }
        }
        Ok(merged)
    }

    /// Merges the newest segments while several are of about one size. Each entry is so rewritten only a few times.
    pub fn merge_small_segments(&mut self) -> Result<()> {
        let size = |segment: &Vec<KeyFile>| segment.iter().map(|file| file.entries).sum::<u64>();
        while let Some(first) = self.index.manifest.segments.len().checked_sub(SEGMENTS_PER_MERGE) {
            let newest = &self.index.manifest.segments[first..];
            if size(&newest[0]) > newest[1..].iter().map(size).sum::<u64>() {
                break;
            }
            let merged = self.merge(newest, |_, _, _| true)?;
            self.index.manifest.segments.splice(first.., [merged]);
        }
        Ok(())
    }

    /// Makes the changes count, and deletes the files that no longer do.
    pub fn commit(&mut self) -> Result<()> {
        let changes = &self.index.changes;
        self.index.manifest.changes = if changes.is_empty() { None } else { self.store("changes", changes)? };
        self.index.manifest.generation += 1;
        self.index.check_sizes()?;
        self.index.manifest.write(&self.index.place)?;
        self.sweep()
    }

    /// Deletes the files that the manifest does not name: those that were merged away, or that a killed run left.
    pub fn sweep(&self) -> Result<()> {
        let Index { place, manifest, .. } = &self.index;
        place.remove_attempts()?;
        place.join("released").remove_attempts()?;
        let named: BTreeSet<Place> = manifest.files().map(|file| file.place(place)).collect();
        let is_ours = |name: String| name.ends_with(".ltx") || name.starts_with(".leitong-");
        let folder = place.join(SEGMENTS);
        let stale = folder
            .list()?
            .into_iter()
            .filter(|entry| !named.contains(&entry.place) && entry.place.relative_to(&folder).is_some_and(is_ours));
        stale.into_iter().try_for_each(|entry| entry.place.remove())
    }
}
