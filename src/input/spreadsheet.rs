//! Reads Excel and WPS workbooks: every sheet that has the wanted columns, in order.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, DataType, Reader, Sheets};

use super::columns::Wanted;
use super::grid::{Header, Row};
use super::{Batches, InputFile};
use crate::error::{Error, Result};

/// A workbook is held in memory, so one that unpacks to more is refused.
const MAX_UNPACKED_BYTES: u128 = 1 << 30;

/// Whether a zip file, if it is one, says that it unpacks to more than `limit`.
pub(super) fn unpacks_past(bytes: &[u8], limit: u128) -> bool {
    zip::ZipArchive::new(Cursor::new(bytes))
        .ok()
        .and_then(|archive| archive.decompressed_size())
        .is_some_and(|size| size > limit)
}

/// A cell as its user sees it: 12 and not 12.0, and a date as a date.
fn shown(cell: &Data) -> String {
    match cell {
        Data::DateTime(date) if date.is_datetime() => cell
            .as_datetime()
            .map_or_else(|| cell.to_string(), |time| time.to_string().trim_end_matches(" 00:00:00").to_owned()),
        Data::Error(_) => String::new(),
        _ => cell.to_string(),
    }
}

/// The rows of a sheet that have anything in them. One stray cell far away costs no more than any other.
fn rows(workbook: &mut Sheets<Cursor<bytes::Bytes>>, sheet: &str) -> Result<Vec<Row>, calamine::Error> {
    let mut rows = BTreeMap::<u32, Row>::new();
    let mut add = |(row, column): (u32, u32), cell: &Data| {
        if !cell.is_empty() {
            let row = rows.entry(row).or_default();
            (row.len()..column as usize).for_each(|_| row.push_field(b""));
            row.push_field(shown(cell).as_bytes());
        }
    };
    if let Sheets::Xlsx(workbook) = workbook {
        let Ok(mut cells) = workbook.worksheet_cells_reader(sheet) else { return Ok(Vec::new()) };
        while let Some(cell) = cells.next_cell()? {
            add(cell.get_position(), &cell.get_value().clone().into());
        }
    } else {
        workbook
            .worksheet_range(sheet)?
            .used_cells()
            .for_each(|(row, column, cell)| add((row as u32, column as u32), cell));
    }
    Ok(rows.into_values().collect())
}

pub(super) fn open(file: &InputFile, wanted: &Wanted) -> Result<Batches> {
    let too_large = || Error::input(&file.shown, "it unpacks to over 1 GiB; save it as CSV, which is read as a stream");
    let bytes = Some(file)
        .filter(|file| u128::from(file.entry.size) <= MAX_UNPACKED_BYTES)
        .ok_or_else(too_large)?
        .blob()?
        .read_all()?;
    if unpacks_past(&bytes, MAX_UNPACKED_BYTES) {
        return Err(too_large());
    }
    let unreadable = |error| {
        Error::input(
            &file.shown,
            format!("it is not a readable workbook ({error}); save it again as .xlsx, without a password"),
        )
    };
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        let rows = rows(&mut workbook, &name).map_err(unreadable)?;
        sheets.push((Header::find(rows.iter().cloned(), wanted), rows));
    }
    if !sheets.iter().any(|(header, _)| header.require(file, wanted).is_ok()) {
        let likeliest = sheets.iter().rev().max_by_key(|(header, _)| header.merit);
        return likeliest
            .map_or(Ok(()), |(header, _)| header.require(file, wanted))
            .and(Err(Error::input(&file.shown, "it has no sheet")));
    }
    sheets.retain(|(header, _)| header.require(file, wanted).is_ok());
    let batches = sheets.into_iter().map(|(header, rows)| {
        let rows = rows.into_iter().skip(header.position + 1).map(Ok);
        header.batches(file, wanted, rows, false)
    });
    Ok(Box::new(batches.collect::<Vec<_>>().into_iter().flatten()))
}
