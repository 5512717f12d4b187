//! A path on disk or a key in S3, and the few things that leitong does with either.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::faults::before_change;
use super::s3::Object;
use crate::error::{Error, Result};

/// A file is written under a name with this start and this end, and then renamed.
const ATTEMPT: [&str; 2] = [".leitong-", ".tmp"];

/// A file or a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum Place {
    /// On a disk, or on a mount that all machines of a cluster share.
    Local(PathBuf),
    /// `bucket/key`, without the scheme.
    S3(String),
}

/// A file that was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Where it is.
    pub place: Place,
    /// Its length in bytes.
    pub size: u64,
    /// Its time of change or its entity tag.
    pub version: String,
}

/// Keeps other processes out of a folder until it is dropped, or the process ends in any way.
pub struct Lock {
    _file: File,
}

impl From<String> for Place {
    fn from(text: String) -> Self {
        match text.strip_prefix("s3://").or_else(|| text.strip_prefix("s3a://")) {
            Some(key) => Self::S3(key.trim_end_matches('/').to_owned()),
            None => Self::Local(text.into()),
        }
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.to_string()
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(formatter),
            Self::S3(key) => write!(formatter, "s3://{key}"),
        }
    }
}

fn or_absent<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

fn local_entry(path: PathBuf, size: u64, modified: std::io::Result<std::time::SystemTime>) -> Entry {
    let age = modified.ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Entry { place: Place::Local(path), size, version: age.unwrap_or_default().as_nanos().to_string() }
}

impl Place {
    /// Something inside this folder. `name` may have slashes.
    pub fn join(&self, name: &str) -> Self {
        match self {
            Self::Local(path) => Self::Local(name.split('/').fold(path.clone(), |path, part| path.join(part))),
            Self::S3(key) => Self::S3(format!("{key}/{name}")),
        }
    }

    /// The path, if it is on disk.
    pub fn local(&self) -> Option<&Path> {
        if let Self::Local(path) = self { Some(path) } else { None }
    }

    /// The same place, in a form that means the same in any process.
    pub fn absolute(&self) -> Self {
        self.local().and_then(|path| std::path::absolute(path).ok()).map_or_else(|| self.clone(), Self::Local)
    }

    /// The path from `folder` to here, with slashes.
    pub fn relative_to(&self, folder: &Self) -> Option<String> {
        match (self, folder) {
            (Self::Local(path), Self::Local(folder)) => Some(
                path.strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"),
            ),
            (Self::S3(key), Self::S3(folder)) if key == folder => Some(String::new()),
            (Self::S3(key), Self::S3(folder)) => Some(key.strip_prefix(folder)?.strip_prefix('/')?.to_owned()),
            _ => None,
        }
    }

    /// The file here, if there is one.
    pub fn entry(&self) -> Result<Option<Entry>> {
        match self {
            Self::S3(key) => Object::at(key)?.entry(),
            Self::Local(path) => {
                let metadata = or_absent(fs::metadata(path)).map_err(|error| Error::io("look at", self, error))?;
                Ok(metadata
                    .filter(|found| !found.is_dir())
                    .map(|found| local_entry(path.clone(), found.len(), found.modified())))
            }
        }
    }

    /// Every file under this folder, in path order. A folder that does not exist has none.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = match self {
            Self::S3(key) => Object::at(key)?.list()?,
            Self::Local(path) if !path.is_dir() => Vec::new(),
            Self::Local(path) => {
                let found = walkdir::WalkDir::new(path).follow_links(true).into_iter().filter_map(|entry| {
                    let entry = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
                    entry
                        .map(|(about, path)| about.is_file().then(|| local_entry(path, about.len(), about.modified())))
                        .transpose()
                });
                // Another process may rename a file meanwhile. A link that leads nowhere is still an error.
                let has_vanished = |error: &walkdir::Error| {
                    error.path().is_some_and(|path| matches!(or_absent(fs::symlink_metadata(path)), Ok(None)))
                };
                let found = found.filter(|entry| !entry.as_ref().is_err_and(has_vanished));
                found.collect::<Result<_, _>>().map_err(|error| Error::io("list", self, error))?
            }
        };
        // Part by part, so that a folder and a bucket give one order.
        entries.sort_by_cached_key(|entry| PathBuf::from(entry.place.to_string()));
        Ok(entries)
    }

    /// The whole file, if there is one.
    pub fn read_if_present(&self) -> Result<Option<Bytes>> {
        match self {
            Self::S3(key) => Object::at(key)?.read(None),
            Self::Local(path) => {
                Ok(or_absent(fs::read(path)).map_err(|error| Error::io("read", self, error))?.map(Bytes::from))
            }
        }
    }

    /// The whole file.
    pub fn read(&self) -> Result<Bytes> {
        self.read_if_present()?.ok_or_else(|| Error::io("read", self, "there is no such file"))
    }

    pub(super) fn read_remote(&self, range: Range<u64>) -> Result<Bytes> {
        let found = if let Self::S3(key) = self { Object::at(key)?.read(Some(range))? } else { None };
        found.ok_or_else(|| Error::io("read", self, "there is no such object"))
    }

    /// Writes the file whole or not at all. Two processes may do so at once.
    pub fn write(&self, bytes: Bytes) -> Result<()> {
        self.write_parts(vec![bytes])
    }

    /// Like [`Self::write`], for a file in several pieces.
    pub fn write_parts(&self, parts: Vec<Bytes>) -> Result<()> {
        self.write_with(parts, false)
    }

    /// Like [`Self::write`], and the file then survives a power cut.
    pub fn write_durably(&self, bytes: Bytes) -> Result<()> {
        self.write_with(vec![bytes], true)
    }

    fn write_with(&self, parts: Vec<Bytes>, is_durable: bool) -> Result<()> {
        static ATTEMPTS: AtomicU64 = AtomicU64::new(0);
        let path = match self {
            Self::S3(key) => return Object::at(key)?.write(parts),
            Self::Local(path) => path,
        };
        // Machines that share a folder can have one process id, so the name takes the time as well.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let [start, end] = ATTEMPT;
        let attempt = format!("{start}{}-{now}-{}{end}", std::process::id(), ATTEMPTS.fetch_add(1, Ordering::Relaxed));
        let temporary = path.with_file_name(attempt);
        let write = || {
            before_change()?;
            let mut file =
                File::create(&temporary).or_else(|_| make_parent(path).and_then(|()| File::create(&temporary)))?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            if is_durable {
                file.sync_data()?;
            }
            drop(file);
            rename(&temporary, path)?;
            path.parent().filter(|_| is_durable).map(flush_folder);
            std::io::Result::Ok(())
        };
        write().map_err(|error| {
            _ = fs::remove_file(&temporary);
            Error::io("write", self, error)
        })
    }

    /// Moves the file, over any that is there. It may stay here too, where moving means copying.
    pub fn move_to(&self, target: &Self) -> Result<()> {
        match (self, target) {
            (Self::Local(from), Self::Local(to)) => match make_parent(to).and_then(|()| rename(from, to)) {
                Err(error) if error.kind() == ErrorKind::CrossesDevices => target.write_durably(self.read()?),
                result => result.map_err(|error| Error::io("write", target, error)),
            },
            (Self::S3(from), Self::S3(to)) if from.split('/').next() == to.split('/').next() => {
                Object::at(from)?.copy_to(&Object::at(to)?)
            }
            _ => target.write_durably(self.read()?),
        }
    }

    fn remove_locally(&self, remove: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
        or_absent(before_change().and_then(|()| remove())).map(drop).map_err(|error| Error::io("remove", self, error))
    }

    /// Removes the file, if it is there.
    pub fn remove(&self) -> Result<()> {
        match self {
            Self::S3(key) => Object::at(key)?.remove(),
            Self::Local(path) => self.remove_locally(|| fs::remove_file(path)),
        }
    }

    /// Removes the folder and all that it holds.
    pub fn remove_all(&self) -> Result<()> {
        match self {
            Self::S3(key) => Object::at(key)?.remove_all(),
            Self::Local(path) => self.remove_locally(|| {
                // Freeing gigabytes takes seconds, which the cores can share. What fails here is tried again.
                let files: Vec<_> =
                    walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten().collect();
                if files.len() > 100 {
                    files
                        .par_iter()
                        .filter(|file| file.file_type().is_file())
                        .for_each(|file| _ = fs::remove_file(file.path()));
                }
                fs::remove_dir_all(path)
            }),
        }
    }

    /// Removes the half-written files that a killed process left in this very folder, which must be locked.
    pub fn remove_attempts(&self) -> Result<()> {
        let entries = self.local().and_then(|path| fs::read_dir(path).ok()).into_iter().flatten().flatten();
        let is_attempt = |name: &str| name.starts_with(ATTEMPT[0]) && name.ends_with(ATTEMPT[1]);
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_attempt))
            .try_for_each(|entry| Self::Local(entry.path()).remove())
    }

    /// Makes the moves into this folder survive a power cut.
    pub fn flush_folder(&self) {
        self.local().map(flush_folder);
    }

    /// Removes the folder if it is empty.
    pub fn remove_if_empty(&self) {
        self.local().map(fs::remove_dir);
    }

    /// Locks this folder through a file in it. An object store cannot be locked, and gives `None`.
    pub fn lock(&self, name: &str) -> Result<Option<Lock>> {
        let Some(path) = self.local().map(|folder| folder.join(name)) else { return Ok(None) };
        let opened = make_parent(&path).and_then(|()| File::options().append(true).create(true).open(&path));
        let file = opened.map_err(|error| Error::io("write in", self, error))?;
        // The last holder may have removed the file after it was opened here, and a lock on that keeps no one out.
        let age = |about: std::io::Result<fs::Metadata>| about.ok().map(|about| about.modified().ok());
        match file.try_lock() {
            Ok(()) if age(file.metadata()) == age(fs::metadata(&path)) => Ok(Some(Lock { _file: file })),
            Ok(()) | Err(fs::TryLockError::WouldBlock) => Err(Error::Busy { place: self.to_string() }),
            Err(fs::TryLockError::Error(_)) => Ok(None),
        }
    }
}

fn make_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    before_change()?;
    fs::rename(from, to)
}

/// Windows cannot open a folder, and needs no such flush.
fn flush_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}
