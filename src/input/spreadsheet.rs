//! Reads Excel and WPS workbooks: every sheet that has the wanted columns, in order.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, DataType, Reader, Sheets, XlsxError};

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

/// A cell as its user sees it: 12 and not 12.0, 0012 in the number format `0000`, and a date as a date.
fn shown(cell: &Data, format: &str) -> String {
    match cell {
        Data::Float(number) if number.fract() == 0.0 && format.bytes().all(|byte| byte == b'0') => {
            format!("{number:0width$}", width = format.len())
        }
        Data::DateTime(date) if date.is_datetime() => cell
            .as_datetime()
            .map_or_else(|| cell.to_string(), |time| time.to_string().trim_end_matches(" 00:00:00").to_owned()),
        Data::Error(_) => String::new(),
        _ => cell.to_string(),
    }
}

/// The rows of a sheet that have anything in them. One stray cell far away costs no more than any other.
fn rows(workbook: &mut Sheets<Cursor<bytes::Bytes>>, sheet: &str) -> Result<Vec<Row>, calamine::Error> {
    let mut cells = BTreeMap::<(u32, u32), String>::new();
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader = match workbook.worksheet_cells_reader(sheet) {
            Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
            reader => reader?,
        };
        while let Some((cell, style)) = reader.next_cell_with_style_id()? {
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let text = shown(&cell.get_value().clone().into(), format.map_or("", |format| &format.format_code));
            cells.extend((!text.is_empty()).then_some((cell.get_position(), text)));
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        cells.extend(range.used_cells().map(|(row, column, cell)| ((row as u32, column as u32), shown(cell, ""))));
    }
    let mut rows = BTreeMap::<u32, Row>::new();
    for ((row, column), text) in cells {
        let row = rows.entry(row).or_default();
        (row.len()..column as usize).for_each(|_| row.push_field(b""));
        row.push_field(text.as_bytes());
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
        let header = Header::find(rows.iter().cloned(), wanted);
        // A sheet of notes is passed over, but none that has texts: its rows would go unchecked.
        if wanted.text.iter().any(|text| header.has(text)) {
            header.require(&InputFile { shown: format!("{} (sheet {name})", file.shown), ..file.clone() }, wanted)?;
        }
        sheets.push((header, rows));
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
