//! What CSV files and worksheets have in common: a header somewhere near the top, and empty rows anywhere.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewBuilder};
use arrow::datatypes::DataType;

use super::columns::{Wanted, batch_of, position};
use super::rows::{has_replacement, status_column};
use super::{BATCH_BYTES, BATCH_ROWS, Batch, Batches, Format, InputFile};
use crate::document::Status;
use crate::error::{Error, Result};

/// The header is looked for among this many rows, under any titles and notes.
pub(super) const HEADER_ROWS: usize = 30;

/// The cells of a row, as UTF-8.
pub(super) type Row = csv::ByteRecord;

pub(super) fn is_blank(row: &Row) -> bool {
    row.iter().all(|cell| cell.trim_ascii().is_empty())
}

/// A row that may be the header.
pub(super) struct Header {
    /// How many rows stand above it.
    pub position: usize,
    names: Vec<String>,
    /// How many of the wanted columns it has, and how many cells. The likeliest header has the most.
    pub merit: (usize, usize),
}

impl Header {
    /// The likeliest header among the first rows.
    pub fn find(rows: impl Iterator<Item = Row>, wanted: &Wanted) -> Self {
        let candidates = rows.take(HEADER_ROWS).enumerate().map(|(at, row)| {
            let names: Vec<String> = row
                .iter()
                .map(|cell| String::from_utf8_lossy(&cell[..cell.len().min(300)]).trim().to_owned())
                .collect();
            let has = |name: &str| position(names.iter().map(String::as_str), name).is_some();
            let merit = (
                wanted.named().filter(|(name, _)| has(name)).count(),
                names.iter().filter(|name| !name.is_empty()).count(),
            );
            Self { position: at, names, merit }
        });
        let best = candidates.reduce(|best, next| {
            if next.merit.0 > best.merit.0 || best.merit.1 < 2 && next.merit > best.merit { next } else { best }
        });
        best.unwrap_or(Self { position: 0, names: Vec::new(), merit: (0, 0) })
    }

    /// Whether it has a column.
    pub fn has(&self, name: &str) -> bool {
        position(self.names.iter().map(String::as_str), name).is_some()
    }

    /// Fails unless it has every wanted column, once.
    pub fn require(&self, file: &InputFile, wanted: &Wanted) -> Result<()> {
        let names = || self.names.iter().map(String::as_str);
        wanted.require(
            file,
            || names().filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            |name| self.has(name),
        )?;
        match wanted
            .named()
            .find(|(name, _)| position(names(), name).is_some_and(|at| self.names[at + 1..].contains(&self.names[at])))
        {
            Some((name, _)) => Err(Error::input(&file.shown, format!("two columns are named {name:?}; rename one"))),
            None => Ok(()),
        }
    }

    /// Batches of the rows under the header. Every cell is text, so that ids keep their leading zeros.
    pub fn batches(
        self,
        file: &InputFile,
        wanted: &Wanted,
        mut rows: impl Iterator<Item = Result<Row>> + Send + 'static,
        was_converted: bool,
    ) -> Batches {
        let place = |name: &str| position(self.names.iter().map(String::as_str), name);
        let is_read = |at: usize| wanted.everything || wanted.named().any(|(name, _)| place(name) == Some(at));
        let name_of = |at: usize| match &self.names[at] {
            name if name.is_empty() || self.names[..at].contains(name) => format!("{name}_{}", at + 1),
            name => name.clone(),
        };
        let width = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let is_text = |at: usize| wanted.text.iter().any(|name| place(name) == Some(at));
        let chosen: Vec<_> = (0..width).filter(|&at| is_read(at)).map(|at| (at, name_of(at), is_text(at))).collect();
        let refuses_extra_cells = file.format == Format::Delimited;
        let (name, mut total, mut is_first) = (file.shown.clone(), 0, true);
        Box::new(std::iter::from_fn(move || {
            let mut builders: Vec<_> = chosen.iter().map(|_| BinaryViewBuilder::new()).collect();
            let (mut count, mut bytes, mut failures) = (0, 0, Vec::new());
            while count < BATCH_ROWS && bytes < BATCH_BYTES {
                let row = match rows.next() {
                    Some(Ok(row)) if is_blank(&row) => continue,
                    Some(Ok(row)) => row,
                    Some(Err(error)) => return Some(Err(error)),
                    None => break,
                };
                if refuses_extra_cells && row.iter().skip(self.names.len()).any(|cell| !cell.trim_ascii().is_empty()) {
                    let problem = format!(
                        "it has {} cells where the header has {}; quote the cells that hold the separator",
                        row.len(),
                        self.names.len()
                    );
                    return Some(Err(Error::Row { file: name.clone(), row: total + count as u64, problem }));
                }
                for (builder, (at, _, is_text)) in builders.iter_mut().zip(&chosen) {
                    let cell = row.get(*at).map(|cell| if *is_text { cell } else { cell.trim_ascii() });
                    builder.append_option(cell.filter(|cell| !cell.is_empty()));
                }
                failures.push((was_converted && has_replacement(row.as_slice())).then_some(Status::Unreadable));
                (count, bytes) = (count + 1, bytes + row.as_slice().len());
            }
            total += count as u64;
            let columns = builders.iter_mut().zip(&chosen).map(|(builder, (_, name, _))| {
                let bytes: ArrayRef = Arc::new(builder.finish());
                (name.clone(), super::conform(&bytes, &DataType::Utf8View).unwrap_or(bytes))
            });
            (std::mem::take(&mut is_first) || count > 0)
                .then(|| Ok(Batch::ready(batch_of(columns.chain(status_column(&failures)).collect(), count)?, bytes)))
        }))
    }
}
