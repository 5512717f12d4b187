//! `leitong report`: one self-contained page about a finished run, and its pairs as a workbook.
//!
//! The tables are streamed, and only the most telling cases are kept, so the page is small however large the run.

mod cases;
mod marking;
mod rows;
mod texts;
mod workbook;

use serde_json::json;

use crate::error::{Error, Result};
use crate::output::Folder;
use crate::store::Place;

const PAGE: &str = "report.html";
const WORKBOOK: &str = "pairs.xlsx";
/// How our page starts, which tells it from one of the user's.
const SIGNATURE: &str = "<!doctype html><!-- leitong report -->";

/// The language that a report opens in.
#[derive(Clone, Copy, Debug, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Chinese.
    Zh,
    /// English.
    En,
}

/// For the page and the workbook: `None` if there is none, or else whether leitong wrote it.
fn ownership(folder: &Place) -> Result<[(Place, Option<bool>); 2]> {
    let (page, workbook) = (folder.join(PAGE), folder.join(WORKBOOK));
    let (has_page, has_workbook) = (page.read_if_present()?, workbook.read_if_present()?);
    Ok([
        (page, has_page.map(|bytes| bytes.starts_with(SIGNATURE.as_bytes()))),
        (workbook, has_workbook.map(|bytes| workbook::is_ours(&bytes))),
    ])
}

/// Removes the report of an output that is being replaced.
pub fn remove_stale(folder: &Place) -> Result<()> {
    ownership(folder)?.iter().filter(|(_, is_ours)| *is_ours == Some(true)).try_for_each(|(file, _)| file.remove())
}

/// Writes the report of the run in a folder, in the reader's language unless one is given. Returns the page, the
/// workbook, and the inputs that have changed since the run.
pub fn write(folder: &Place, language: Option<Language>) -> Result<(Place, Place, Vec<String>)> {
    let record = Folder::record(folder)?;
    if !record.files.iter().any(|file| file.name.starts_with("documents/")) {
        return Err(Error::input(folder, "it holds keywords; a report needs the output of `leitong dedup`"));
    }
    let files = ownership(folder)?;
    if let Some((file, _)) = files.iter().find(|(_, is_ours)| *is_ours == Some(false)) {
        return Err(Error::input(
            file,
            "leitong did not write it as it is now, and never replaces such a file; move it away",
        ));
    }
    let tables = rows::Tables { folder, record: &record };
    let mut cases = cases::Cases::choose(&tables)?;
    let (exported, workbook) = workbook::build(&tables, cases.export_floor())?;
    let found = texts::Texts::fetch(&record, &cases)?;
    let funnel = ["pairs_sharing_a_key", "scored", "related"].map(|name| record.stage_count(name));
    let data = json!({
        "language": language,
        "finished": record.finished,
        "version": record.version,
        "inputs": record.inputs.iter().take(3).map(|file| &file.shown).collect::<Vec<_>>(),
        "inputCount": record.inputs.len(),
        "settings": record.settings,
        "counts": record.counts,
        "caps": record.caps,
        "skipped": record.skipped.iter().take(20).collect::<Vec<_>>(),
        "template": record.template,
        "funnel": funnel,
        "changed": found.changed.iter().take(20).collect::<Vec<_>>(),
        "exported": exported,
        "pairs": marking::describe(std::mem::take(&mut cases.pairs), &found),
        "cases": cases,
    });
    // Inside a script element only `<` can end the data early, and JSON may spell it as an escape.
    let data = serde_json::to_string(&data).map_err(Error::failed)?.replace('<', "\\u003c");
    let (style, script) = (include_str!("page.css"), [include_str!("words.js"), include_str!("page.js")].concat());
    let page = format!(
        "{SIGNATURE}\n<html><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>leitong</title><style>{style}</style></head><body><main></main>\
         <script id=\"data\" type=\"application/json\">{data}</script><script>{script}</script></body></html>\n"
    );
    let [(page_file, _), (workbook_file, _)] = files;
    workbook_file.write(workbook.into())?;
    page_file.write(page.into())?;
    Ok((page_file, workbook_file, found.changed))
}
