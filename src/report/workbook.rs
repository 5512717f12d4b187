//! All pairs as an Excel workbook. Ids and texts are cells of text, so none is a formula or loses its zeros.

use std::collections::HashMap;

use rust_xlsxwriter::{DocProperties, Format, Workbook};

use super::rows::Tables;
use crate::error::{Error, Result};

/// The rows of a worksheet, under its header.
pub(super) const MAX_ROWS: u32 = (1 << 20) - 1;
const MAX_CELL_CHARACTERS: usize = 2000;
/// Excel puts its user's name here when it saves, so a workbook with their notes in it is no longer ours.
const SIGNATURE: &str = "<cp:lastModifiedBy>leitong</cp:lastModifiedBy>";

pub(super) fn is_ours(bytes: &[u8]) -> bool {
    let properties =
        |mut archive: zip::ZipArchive<_>| std::io::read_to_string(archive.by_name("docProps/core.xml").ok()?).ok();
    zip::ZipArchive::new(std::io::Cursor::new(bytes))
        .ok()
        .and_then(properties)
        .is_some_and(|text| text.contains(SIGNATURE))
}

/// The workbook of the pairs that score at least `floor`, and how many they are.
pub(super) fn build(tables: &Tables, floor: f64) -> Result<(u32, Vec<u8>)> {
    let (carry, mut labels) = (&tables.record.settings.carry, HashMap::new());
    if !carry.is_empty() {
        tables.each_pair(|pair| {
            labels.extend(pair.ids.into_iter().filter(|_| pair.score >= floor).map(|id| (id, Vec::new())));
            Ok(())
        })?;
        tables.each_document(|document| {
            labels.get_mut(&document.id).into_iter().for_each(|known| known.clone_from(&document.labels))
        })?;
    }
    let mut workbook = Workbook::new();
    workbook.set_properties(&DocProperties::new().set_author("leitong"));
    let sheet = workbook
        .add_worksheet_with_constant_memory()
        .and_then(|sheet| sheet.set_name("pairs"))
        .map_err(Error::failed)?;
    let fixed =
        ["id_a", "id_b", "origin_a", "origin_b", "relation", "differences", "score", "coverage_a", "coverage_b"];
    let names: Vec<String> = fixed
        .map(String::from)
        .into_iter()
        .chain(carry.iter().flat_map(|name| [format!("{name}_a"), format!("{name}_b")]))
        .collect();
    sheet
        .set_column_range_width(0, names.len() as u16, 14)
        .and_then(|sheet| sheet.set_column_width(5, 48)?.set_freeze_panes(1, 0))
        .map_err(Error::failed)?;
    sheet.write_row_with_format(0, 0, &names, &Format::new().set_bold()).map_err(Error::failed)?;
    let mut row = 0;
    tables.each_pair(|pair| {
        if pair.score < floor || row == MAX_ROWS {
            return Ok(());
        }
        row += 1;
        let differences =
            pair.differences.iter().map(|[kind, a, b]| format!("{kind}: {a} | {b}")).collect::<Vec<_>>().join("; ");
        let label = |side: usize, at: usize| {
            labels.get(&pair.ids[side]).filter(|_| pair.origins[side] == "input").and_then(|all| all.get(at))
        };
        let carried = (0..carry.len()).flat_map(|at| [label(0, at), label(1, at)]).zip(fixed.len() as u16..);
        let own = pair.ids.iter().chain(&pair.origins).chain([&pair.relation, &differences]).map(Some).zip(0..);
        for (text, column) in own.chain(carried).filter_map(|(text, column)| Some((text?, column))) {
            sheet
                .write_string(row, column, text.chars().take(MAX_CELL_CHARACTERS).collect::<String>())
                .map_err(Error::failed)?;
        }
        sheet.write_row(row, 6, [pair.score, pair.coverage[0], pair.coverage[1]]).map(drop).map_err(Error::failed)
    })?;
    sheet.autofilter(0, 0, row, names.len() as u16 - 1).map_err(Error::failed)?;
    Ok((row, workbook.save_to_buffer().map_err(Error::failed)?))
}
