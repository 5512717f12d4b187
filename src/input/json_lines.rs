//! Streams JSON Lines. Lines are only cut here; they are parsed by whichever worker takes their batch.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Float64Array, Int64Array, NullArray, RecordBatch, StringViewArray,
};
use serde_json::value::RawValue;

use super::columns::{Wanted, batch_of, position};
use super::rows::{has_replacement, status_column};
use super::{BATCH_BYTES, BATCH_ROWS, Batch, Batches, InputFile, delimited};
use crate::document::{MAX_TEXT_BYTES, Status};
use crate::error::{Error, Result};

/// Escapes make a text up to six times as long.
const MAX_LINE_BYTES: u64 = 8 * MAX_TEXT_BYTES as u64;

/// An object's keys in order, with their values still unparsed.
struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'de> serde::Deserialize<'de> for Object<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> serde::de::Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Object)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

impl<'a> Object<'a> {
    fn own(&self, name: &str) -> Option<&'a RawValue> {
        position(self.0.iter().map(|(key, _)| key.as_str()), name).map(|at| self.0[at].1)
    }

    /// The value of a column, through inner objects where its name has dots.
    fn get(&self, name: &str) -> Option<&'a RawValue> {
        let inner =
            |(dot, _)| serde_json::from_str::<Object>(self.own(&name[..dot])?.get()).ok()?.get(&name[dot + 1..]);
        self.own(name).or_else(|| name.match_indices('.').find_map(inner))
    }
}

/// A column of the narrowest type that holds `values`. Arrays and objects stay JSON text.
fn column(values: &[Option<&str>]) -> ArrayRef {
    fn all<T: std::str::FromStr>(values: &[Option<&str>]) -> Option<Vec<Option<T>>> {
        values.iter().map(|value| value.map(str::parse).transpose().ok()).collect()
    }
    let has_fraction = values.iter().flatten().any(|value| !value.starts_with('"') && value.contains(['.', 'e', 'E']));
    if values.iter().all(Option::is_none) {
        Arc::new(NullArray::new(values.len()))
    } else if let Some(numbers) = all(values) {
        Arc::new(Int64Array::from(numbers))
    } else if let Some(truths) = all(values) {
        Arc::new(BooleanArray::from(truths))
    } else if let Some(numbers) = all(values).filter(|_| has_fraction) {
        Arc::new(Float64Array::from(numbers))
    } else {
        // Half of a surrogate pair is valid JSON and no text; the row is then unreadable, not the file.
        let text = |value: &str| {
            if value.starts_with('"') { serde_json::from_str(value).ok() } else { Some(value.to_owned()) }
        };
        let texts: Vec<Option<Option<String>>> = values.iter().map(|value| value.map(text)).collect();
        if texts.contains(&Some(None)) {
            let bytes = texts.into_iter().zip(values).map(|(text, raw)| {
                Some(text?.map_or_else(|| [raw.unwrap_or("").as_bytes(), b"\xff"].concat(), String::into_bytes))
            });
            return Arc::new(bytes.collect::<BinaryViewArray>());
        }
        Arc::new(texts.into_iter().map(Option::flatten).collect::<StringViewArray>())
    }
}

fn parse(lines: &[u8], first_row: u64, file: &InputFile, wanted: &Wanted, was_converted: bool) -> Result<RecordBatch> {
    let text = simdutf8::basic::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Into::into);
    let objects = text.lines().zip(first_row..).map(|(line, row)| {
        serde_json::from_str::<Object>(line).map_err(|error| {
            let cause = error.to_string().replace("line 1 column", "character");
            // Python writes these unless told not to.
            let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            let remedy = match rest.starts_with("NaN") || rest.starts_with("Infinity") {
                true => "JSON has no NaN or Infinity, so write null",
                false => "JSON Lines has one whole object on each line",
            };
            Error::Row {
                file: file.shown.clone(),
                row,
                problem: format!("it is not a JSON object ({cause}); {remedy}"),
            }
        })
    });
    let objects = objects.collect::<Result<Vec<_>>>()?;
    let keys = || {
        let mut seen = std::collections::BTreeSet::new();
        objects
            .iter()
            .flat_map(|object| &object.0)
            .map(|(key, _)| key)
            .filter(|key| seen.insert(*key))
            .cloned()
            .collect::<Vec<_>>()
    };
    if first_row == 0 && !objects.is_empty() {
        wanted.require(file, keys, |name| objects.iter().any(|object| object.get(name).is_some()))?;
    }
    let mut names = if wanted.everything { keys() } else { Vec::new() };
    for (name, _) in wanted.named() {
        let is_listed = position(names.iter().map(String::as_str), name).is_some();
        names.extend((!is_listed && objects.iter().any(|object| object.get(name).is_some())).then(|| name.to_owned()));
    }
    let columns = names.into_iter().map(|name| {
        let values: Vec<_> = objects
            .iter()
            .map(|object| object.get(&name).map(RawValue::get).filter(|value| *value != "null"))
            .collect();
        (name, column(&values))
    });
    let is_damaged =
        |line: &[u8]| if was_converted { has_replacement(line) } else { simdutf8::basic::from_utf8(line).is_err() };
    let suspects = if was_converted || matches!(text, Cow::Owned(_)) { lines } else { &[] };
    let failures: Vec<_> = suspects
        .split_inclusive(|&byte| byte == b'\n')
        .map(|line| is_damaged(line).then_some(Status::Unreadable))
        .collect();
    batch_of(columns.chain(status_column(&failures)).collect(), objects.len())
}

pub(super) fn open(file: &InputFile, wanted: &Wanted) -> Result<Batches> {
    let delimited::Decoded { stream, was_converted, .. } = delimited::decoded(file, wanted)?;
    let mut stream = BufReader::with_capacity(1 << 18, stream);
    let (about, mut total, mut is_first) = (Arc::new((file.clone(), wanted.clone())), 0, true);
    Ok(Box::new(std::iter::from_fn(move || {
        let (mut lines, mut rows) = (Vec::with_capacity(BATCH_BYTES + BATCH_BYTES / 4), 0);
        while rows < BATCH_ROWS && lines.len() < BATCH_BYTES {
            let start = lines.len();
            let refuse =
                |problem| Some(Err(Error::Row { file: about.0.shown.clone(), row: total + rows as u64, problem }));
            match stream.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut lines) {
                Ok(0) => break,
                Ok(len) if len as u64 == MAX_LINE_BYTES => {
                    return refuse(format!(
                        "it is over {} MiB; JSON Lines has one object on each line",
                        MAX_LINE_BYTES >> 20
                    ));
                }
                Ok(_) if lines[start..].trim_ascii().is_empty() => lines.truncate(start),
                Ok(_) => rows += 1,
                Err(error) => return refuse(format!("the file cannot be read from here on: {error}")),
            }
        }
        let (about, first_row, bytes) = (Arc::clone(&about), total, lines.len());
        total += rows as u64;
        let make = Box::new(move || parse(&lines, first_row, &about.0, &about.1, was_converted));
        (std::mem::take(&mut is_first) || rows > 0).then_some(Ok(Batch { rows, bytes, make }))
    })))
}
