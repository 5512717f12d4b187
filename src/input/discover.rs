//! Turns the inputs that a user names into a list of files, in the order that they are read.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::output::{TABLES, holds_output};
use crate::store::{Blob, Entry, Place};

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Parquet.
    Parquet,
    /// One JSON object a line.
    JsonLines,
    /// CSV or TSV.
    Delimited,
    /// An Excel or WPS workbook.
    Spreadsheet,
    /// The file is one document.
    Document,
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputFile {
    /// Its absolute place, size and version.
    #[serde(flatten)]
    pub entry: Entry,
    /// Its path as the user would write it: `source_file`.
    pub shown: String,
    /// Its path from the folder that the user named: a document's id.
    pub name: String,
    /// How it is read.
    pub format: Format,
    /// The columns that Hive's `key=value` folders give it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<(String, Option<String>)>,
}

impl InputFile {
    pub(super) fn blob(&self) -> Result<Blob> {
        Blob::open(&self.entry.place, self.entry.size).map_err(Error::as_bad_input)
    }

    /// Its bytes, unpacked if its name says so.
    pub(super) fn stream(&self) -> Result<Box<dyn Read + Send>> {
        let stream = self.blob()?.stream(if self.entry.place.local().is_some() { 1 << 18 } else { 8 << 20 });
        Ok(match extension(&self.name).as_str() {
            "gz" => Box::new(flate2::read::MultiGzDecoder::new(stream)),
            "zst" | "zstd" => Box::new(zstd::Decoder::new(stream).map_err(|error| Error::input(&self.shown, error))?),
            _ => Box::new(stream),
        })
    }
}

pub(super) fn extension(name: &str) -> String {
    Path::new(name).extension().map(|extension| extension.to_string_lossy().to_lowercase()).unwrap_or_default()
}

fn format_by_name(name: &str) -> Option<Format> {
    match extension(name).as_str() {
        "parquet" | "parq" | "pq" => Some(Format::Parquet),
        "jsonl" | "ndjson" | "json" => Some(Format::JsonLines),
        "csv" | "tsv" | "tab" => Some(Format::Delimited),
        "xlsx" | "xlsm" | "xls" | "et" | "ods" => Some(Format::Spreadsheet),
        "txt" | "md" | "markdown" | "docx" | "pdf" | "doc" | "wps" | "rtf" => Some(Format::Document),
        "gz" | "zst" | "zstd" => format_by_name(name.rsplit_once('.')?.0)
            .filter(|format| matches!(format, Format::JsonLines | Format::Delimited)),
        _ => None,
    }
}

/// Hive names its files `000000_0`, so a name without a known ending is looked into.
fn format_of(entry: &Entry, name: &str) -> Result<Option<Format>> {
    if let Some(format) = format_by_name(name) {
        return Ok(Some(format));
    }
    let start = Blob::open(&entry.place, entry.size)
        .and_then(|blob| blob.read(0..entry.size.min(4)))
        .map_err(Error::as_bad_input)?;
    Ok((&start[..] == b"PAR1").then_some(Format::Parquet))
}

/// Whether a path within a folder is a marker, a checksum, or what an editor or a job left behind.
fn is_clutter(name: &str) -> bool {
    let is_document = format_by_name(name) == Some(Format::Document);
    let is_hidden = |part: &str| {
        let is_marker = part.starts_with('_') && !part.contains('=') && (!is_document || part == "__MACOSX");
        is_marker || part.starts_with('.') || part.starts_with("~$") || part.ends_with("_$folder$")
    };
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let is_checksum =
        matches!(extension(name).as_str(), "crc" | "md5" | "sha1" | "sha256" | "sha512" | "done" | "success");
    name.split('/').any(is_hidden)
        || is_checksum
        || matches!(file.as_str(), "thumbs.db" | "desktop.ini" | "md5sums" | "sha256sums")
}

fn partitions(shown: &str) -> Vec<(String, Option<String>)> {
    let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = shown.rsplit(['/', '\\']).skip(1).filter_map(|folder| folder.split_once('='));
    let pairs =
        folders.map(|(key, value)| (decode(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value))));
    let mut pairs: Vec<_> = pairs.collect();
    pairs.reverse();
    pairs
}

/// The folder that a pattern starts from, and the files that it matches or that lie in folders which it matches.
fn expand(pattern: &str) -> Result<(Place, Vec<Entry>)> {
    let wildcard = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
    let split = pattern[..wildcard].rfind(std::path::is_separator).map_or(0, |slash| slash + 1);
    let base = Place::from(pattern[..split].to_owned());
    let malformed = |error| Error::input(pattern, format!("it is neither a file nor a valid pattern: {error}"));
    let mut entries = Vec::new();
    if base.local().is_some() {
        for path in glob::glob(pattern).map_err(malformed)? {
            let place = Place::Local(path.map_err(|error| Error::input(pattern, error))?);
            entries.extend(place.entry()?.map_or_else(|| place.list(), |entry| Ok(vec![entry]))?);
        }
        entries.sort_by(|a, b| a.place.cmp(&b.place));
        entries.dedup();
        // The library leaves a leading `./` off what it finds.
        let base =
            base.local().map(|path| Place::Local(path.strip_prefix(".").unwrap_or(path).to_owned())).unwrap_or(base);
        return Ok((base, entries));
    }
    let glob = glob::Pattern::new(pattern[split..].trim_end_matches('/')).map_err(malformed)?;
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let matches = |name: String| Path::new(&name).ancestors().any(|path| glob.matches_path_with(path, options));
    entries = base.list()?;
    entries.retain(|entry| entry.place.relative_to(&base).is_some_and(matches));
    Ok((base, entries))
}

/// Tells the files that leitong wrote from the user's own.
struct Ours<'a> {
    /// This run's tables, index and work folder.
    current: &'a [Place],
    outputs: BTreeMap<Place, bool>,
}

impl Ours<'_> {
    fn is_current(&self, place: &Place) -> bool {
        let real = |place: &Place| {
            place.local().and_then(|path| path.canonicalize().ok()).map_or_else(|| place.absolute(), Place::Local)
        };
        self.current.iter().any(|folder| real(place).relative_to(&real(folder)).is_some())
    }

    fn has(&mut self, base: &Place, name: &str) -> Result<bool> {
        let parts: Vec<&str> = name.split('/').collect();
        let folder = |len: usize| parts[..len].iter().fold(base.clone(), |folder, part| folder.join(part));
        let depth = match parts[..] {
            [.., "run.json" | "report.html" | "pairs.xlsx"] => parts.len() - 1,
            [.., table, _] if TABLES.contains(&table) => parts.len() - 2,
            _ => return Ok(name.ends_with(".ltx") || name.ends_with(crate::index::MANIFEST)),
        };
        let folder = folder(depth);
        if !self.outputs.contains_key(&folder) {
            let is_ours = holds_output(&folder)? || folder.join(crate::index::MANIFEST).entry()?.is_some();
            self.outputs.insert(folder.clone(), is_ours);
        }
        Ok(self.outputs[&folder])
    }
}

/// The files of `inputs`, and the names of those that were passed over. Nothing under `written` is read.
pub fn discover(inputs: &[String], written: &[Place]) -> Result<(Vec<InputFile>, Vec<String>)> {
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    let mut ours = Ours { current: written, outputs: BTreeMap::new() };
    let describe = |entry: Entry, name: String, format| {
        let shown = entry.place.to_string();
        InputFile {
            entry: Entry { place: entry.place.absolute(), ..entry },
            partitions: partitions(&shown),
            shown,
            name,
            format,
        }
    };
    for input in inputs {
        let place = Place::from(input.clone());
        if ours.is_current(&place) {
            return Err(Error::input(input, "it is this run's own output; choose another --out"));
        }
        let is_pattern = input.contains(['*', '?', '[']) && place.local().is_none_or(|path| !path.exists());
        if !is_pattern && let Some(entry) = place.entry().map_err(Error::as_bad_input)? {
            let known = "Parquet, JSON Lines, CSV, TSV, xlsx, txt, md, docx or PDF";
            let format = format_of(&entry, input)?
                .ok_or_else(|| Error::input(input, format!("it is not {known}, by its name or its first bytes")))?;
            files.push(describe(entry, input.replace('\\', "/"), format));
            continue;
        }
        let (base, entries) =
            if is_pattern { expand(input) } else { place.list().map(|entries| (place.clone(), entries)) }
                .map_err(Error::as_bad_input)?;
        let (was_empty, mut found) = (entries.is_empty(), Vec::new());
        for entry in entries {
            let name = entry.place.relative_to(&base).unwrap_or_else(|| entry.place.to_string());
            if !is_clutter(&name) && !ours.has(&base, &name)? {
                found.push((format_of(&entry, &name)?, entry, name));
            }
        }
        // A folder holds tables, with the odd README, or documents, with the odd list of them.
        let count = |wanted: &[Format]| {
            found.iter().filter(|(format, ..)| format.is_some_and(|format| wanted.contains(&format))).count()
        };
        let tables = count(&[Format::JsonLines, Format::Delimited, Format::Spreadsheet]);
        let has_parquet = count(&[Format::Parquet]) > 0;
        let holds_tables = has_parquet || tables > 0 && tables >= count(&[Format::Document]);
        let before = files.len();
        for (format, entry, name) in found {
            match format {
                _ if !holds_tables => files.push(describe(entry, name, Format::Document)),
                // Beside Parquet files, a .json file describes them.
                Some(Format::JsonLines) if has_parquet && extension(&name) == "json" => {
                    skipped.push(entry.place.to_string())
                }
                Some(format) if format != Format::Document => files.push(describe(entry, name, format)),
                _ => skipped.push(entry.place.to_string()),
            }
        }
        if files.len() == before {
            return Err(Error::input(
                input,
                match was_empty {
                    true if is_pattern => "no file matches this pattern",
                    true if place.local().is_some_and(|path| !path.exists()) => "there is no such file or folder",
                    _ => {
                        "it holds no input files. leitong passes over its own output: to read the kept rows, name the kept folder itself"
                    }
                },
            ));
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    files.retain(|file| seen.insert(file.entry.place.clone()));
    Ok((files, skipped))
}
