//! An output folder. Its tables count once `_SUCCESS` is there, and nothing in it that leitong did not write is
//! ever overwritten or deleted.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::{Record, TABLES, Written};
use crate::error::{Error, Result};
use crate::store::{Lock, Place};

const SUCCESS: &str = "_SUCCESS";
const RECORD: &str = "run.json";
/// Warehouses pass over names that start with an underscore.
const PRIVATE: &str = "_leitong";
/// The names of all files that a publication under way may have touched.
const OWNED: &str = "_leitong/publishing.json";
const LOCK: &str = "_leitong/lock";

/// As much of `run.json` as every version has.
#[derive(Deserialize)]
struct Stamp {
    program: String,
    job: String,
    files: Vec<Written>,
}

fn stamp(folder: &Place) -> Result<Option<Stamp>> {
    let bytes = folder.join(RECORD).read_if_present()?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).filter(|stamp: &Stamp| stamp.program == "leitong"))
}

/// Whether leitong has published in a folder, or begun to.
pub fn holds_output(folder: &Place) -> Result<bool> {
    Ok(stamp(folder)?.is_some() || folder.join(OWNED).entry()?.is_some())
}

/// An output folder that this process may write in.
pub struct Folder {
    place: Place,
    lock: Option<Lock>,
    /// Whether this process made it.
    is_new: bool,
}

impl Folder {
    /// Keeps other jobs out of the folder.
    pub fn lock(place: &Place) -> Result<Self> {
        if place.entry()?.is_some() {
            return Err(Error::setting("--out", format!("{place} is a file; name a folder")));
        }
        let is_new = place.local().is_some_and(|path| !path.exists());
        Ok(Self { place: place.clone(), lock: place.lock(LOCK)?, is_new })
    }

    /// The places in a folder that a job writes to.
    pub fn written_places(place: &Place) -> Vec<Place> {
        TABLES.iter().chain([&PRIVATE]).map(|name| place.join(name)).collect()
    }

    /// Where work files go, unless the user names a place.
    pub fn default_work(place: &Place) -> Place {
        place.join(PRIVATE).join("work")
    }

    /// The record of the finished run in a folder.
    pub fn record(place: &Place) -> Result<Record> {
        if place.join(SUCCESS).entry()?.is_none() || stamp(place)?.is_none() {
            return Err(Error::input(
                place,
                "it holds no finished output; name the --out folder of a `leitong dedup` run",
            ));
        }
        serde_json::from_slice(&place.join(RECORD).read()?).map_err(|error| Error::input(place.join(RECORD), error))
    }

    fn owned(&self) -> Result<BTreeSet<String>> {
        let unfinished =
            self.place.join(OWNED).read_if_present()?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let finished = stamp(&self.place)?
            .map(|stamp| stamp.files.into_iter().map(|file| file.name).chain([RECORD, SUCCESS].map(String::from)));
        Ok(unfinished.unwrap_or_else(BTreeSet::new).into_iter().chain(finished.into_iter().flatten()).collect())
    }

    /// Checks that the job with this hash may publish here. Returns whether it has done so already.
    pub fn admit(&self, job: &str, overwrite: bool) -> Result<bool> {
        let mut found = Vec::new();
        for name in TABLES.iter().chain([&RECORD, &SUCCESS]) {
            found.extend(self.place.join(name).entry()?.into_iter().chain(self.place.join(name).list()?));
        }
        let found: Vec<Written> = found
            .iter()
            .filter_map(|entry| Some(Written { name: entry.place.relative_to(&self.place)?, size: entry.size }))
            .collect();
        let owned = self.owned()?;
        if let Some(foreign) = found.iter().find(|file| !owned.contains(&file.name) && !file.name.contains("/.")) {
            let problem = format!(
                "{} was not written by leitong, which never replaces such a file; move it, or name another folder",
                self.place.join(&foreign.name)
            );
            return Err(Error::setting("--out", problem));
        }
        match stamp(&self.place)?.filter(|_| found.iter().any(|file| file.name == SUCCESS)) {
            Some(stamp) if stamp.job == job => Ok(!overwrite && stamp.files.iter().all(|file| found.contains(file))),
            Some(_) if !overwrite => Err(Error::setting(
                "--out",
                format!(
                    "{} holds the output of other inputs or settings; add --overwrite to replace it, or name another folder",
                    self.place
                ),
            )),
            _ => Ok(false),
        }
    }

    /// Moves a run's files here from `staged`, in place of any earlier run's. After a crash, it can be called again.
    pub fn publish(&self, staged: &Place, record: &Record) -> Result<()> {
        let (old, is_new) = (self.owned()?, |name: &String| record.files.iter().any(|file| file.name == *name));
        let all: BTreeSet<&str> = old
            .iter()
            .chain(record.files.iter().map(|file| &file.name))
            .map(String::as_str)
            .chain([RECORD, SUCCESS])
            .collect();
        self.place.join(OWNED).write_durably(serde_json::to_vec(&all).map_err(Error::failed)?.into())?;
        self.place.join(SUCCESS).remove()?;
        old.iter().filter(|name| !is_new(name)).try_for_each(|name| self.place.join(name).remove())?;
        crate::report::remove_stale(&self.place)?;
        for file in &record.files {
            let (from, to) = (staged.join(&file.name), self.place.join(&file.name));
            if from.local().is_none()
                || from.entry()?.is_some()
                || to.entry()?.is_none_or(|moved| moved.size != file.size)
            {
                from.move_to(&to)?;
            }
        }
        for table in TABLES.map(|table| self.place.join(table)) {
            table.remove_attempts()?;
            table.flush_folder();
            table.remove_if_empty();
        }
        self.place.join(RECORD).write_durably(serde_json::to_vec_pretty(record).map_err(Error::failed)?.into())?;
        self.place.join(SUCCESS).write_durably(Default::default())?;
        self.forget_publication()
    }

    /// Removes the note of a publication, once `run.json` names its files, and what a killed one left half written.
    pub fn forget_publication(&self) -> Result<()> {
        self.place.remove_attempts()?;
        self.place.join(PRIVATE).remove_attempts()?;
        self.place.join(OWNED).remove()
    }
}

impl Drop for Folder {
    /// Leaves no trace of a run that wrote nothing.
    fn drop(&mut self) {
        if let (Some(lock), Some(path)) = (self.lock.take(), self.place.join(LOCK).local()) {
            _ = std::fs::remove_file(path);
            drop(lock);
            self.place.join(PRIVATE).remove_if_empty();
            if self.is_new {
                self.place.remove_if_empty();
            }
        }
    }
}
