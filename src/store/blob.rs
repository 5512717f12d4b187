//! Bytes that can be read by range, wherever they are.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::{Buf, Bytes};

use super::Place;
use crate::error::{Error, Result};

/// Reading ahead fetches this much at a time, and remembers one stretch for each of so many columns.
const READ_AHEAD_BYTES: u64 = 2 << 20;
const READ_AHEAD_STRETCHES: usize = 8;

#[derive(Clone)]
enum Holder {
    Memory(Bytes),
    File(Arc<(File, Place)>),
    Remote(Place),
    /// A remote object, with the stretches of it that were last fetched, each with its start.
    Buffered(Place, Arc<Mutex<VecDeque<(u64, Bytes)>>>),
}

/// Immutable bytes. Clones are cheap and share no cursor.
#[derive(Clone)]
pub struct Blob {
    holder: Holder,
    range: Range<u64>,
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}

impl From<Bytes> for Blob {
    fn from(bytes: Bytes) -> Self {
        Self { range: 0..bytes.len() as u64, holder: Holder::Memory(bytes) }
    }
}

impl Blob {
    /// The file at `place`, which is known to have `len` bytes.
    pub fn open(place: &Place, len: u64) -> Result<Self> {
        let holder = match place.local() {
            Some(path) => {
                let file = File::open(path).map_err(|error| Error::io("open", place, error))?;
                Holder::File(Arc::new((file, place.clone())))
            }
            None => Holder::Remote(place.clone()),
        };
        Ok(Self { holder, range: 0..len })
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// A part of it.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let clamp = |at: u64| self.range.start.saturating_add(at).min(self.range.end);
        Self { holder: self.holder.clone(), range: clamp(range.start)..clamp(range.end.max(range.start)) }
    }

    /// Reads some of its bytes.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.size() {
            return Err(Error::io("read", "a file", "it is shorter than its own offsets say"));
        }
        let range = self.range.start + range.start..self.range.start + range.end;
        match &self.holder {
            _ if range.is_empty() => Ok(Bytes::new()),
            Holder::Memory(bytes) => Ok(bytes.slice(range.start as usize..range.end as usize)),
            Holder::Remote(place) => place.read_remote(range),
            Holder::Buffered(place, stretches) => {
                let mut stretches = stretches.lock().unwrap_or_else(PoisonError::into_inner);
                let holds =
                    |(start, bytes): &(u64, Bytes)| *start <= range.start && range.end <= start + bytes.len() as u64;
                let (start, bytes) = match stretches.iter().position(holds).and_then(|at| stretches.remove(at)) {
                    Some(stretch) => stretch,
                    None => (
                        range.start,
                        place.read_remote(range.start..(range.end + READ_AHEAD_BYTES).min(self.range.end))?,
                    ),
                };
                stretches.truncate(READ_AHEAD_STRETCHES - 1);
                stretches.push_front((start, bytes.clone()));
                Ok(bytes.slice((range.start - start) as usize..(range.end - start) as usize))
            }
            Holder::File(opened) => {
                let (mut buffer, mut filled) = (vec![0; (range.end - range.start) as usize], 0);
                while filled < buffer.len() {
                    match read_at(&opened.0, &mut buffer[filled..], range.start + filled as u64) {
                        Ok(0) => return Err(Error::io("read", &opened.1, "it ends too soon")),
                        Ok(count) => filled += count,
                        Err(error) => return Err(Error::io("read", &opened.1, error)),
                    }
                }
                Ok(buffer.into())
            }
        }
    }

    /// Reads all of it.
    pub fn read_all(&self) -> Result<Bytes> {
        self.read(0..self.size())
    }

    /// The blob, in memory if reading it whole costs less than `reads` small reads.
    pub fn prepared_for(&self, reads: usize) -> Result<Self> {
        let bytes_per_read = if matches!(self.holder, Holder::Remote(_)) { 1 << 18 } else { 1 << 7 };
        Ok(if self.size() <= reads as u64 * bytes_per_read { self.read_all()?.into() } else { self.clone() })
    }

    /// The blob, for reading in many small steps forward. An object store then gets few large requests.
    pub fn read_ahead(self) -> Self {
        match self.holder {
            Holder::Remote(place) => Self { holder: Holder::Buffered(place, Arc::default()), range: self.range },
            _ => self,
        }
    }

    /// Reads it from start to end, `step` bytes at a time.
    pub fn stream(&self, step: u64) -> impl Read + Send + use<> {
        Stream { rest: self.clone(), step, ready: Bytes::new() }
    }
}

struct Stream {
    rest: Blob,
    step: u64,
    ready: Bytes,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.ready.is_empty() {
            let len = self.step.min(self.rest.size());
            self.ready = self.rest.read(0..len).map_err(std::io::Error::other)?;
            self.rest.range.start += len;
        }
        let count = buffer.len().min(self.ready.len());
        self.ready.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}
