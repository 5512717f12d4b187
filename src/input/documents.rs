//! Reads a file that is one document: plain text, Markdown, Word or PDF.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, StringArray};
use quick_xml::events::Event;

use super::columns::{Wanted, batch_of};
use super::discover::extension;
use super::{Batch, Batches, InputFile, encoding, guarded};
use crate::document::MAX_TEXT_BYTES;
use crate::error::{Error, Result};

/// Pictures make a file large, so the limit on its size is far above that on its text.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// A PDF with less text a page than this is a scan with a stamp or page numbers on it.
const MIN_CHARACTERS_PER_PAGE: usize = 8;
/// The column that says which document could not be read, and why.
pub const STATUS_COLUMN: &str = "leitong:status";

fn word_text(bytes: &[u8]) -> Option<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(
        archive.by_name("word/document.xml").ok()?.take(2 * MAX_FILE_BYTES),
    ));
    let (mut text, mut buffer, mut is_in_text, mut fallbacks, mut has_pictures) =
        (String::new(), Vec::new(), false, 0, false);
    while text.len() <= MAX_TEXT_BYTES {
        // Word writes a text box twice, the second time as a fallback for older readers.
        let is_wanted = is_in_text && fallbacks == 0;
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = true,
                "Fallback" => fallbacks += 1,
                name => has_pictures |= name == "drawing" || name == "pict",
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = false,
                "Fallback" => fallbacks -= 1,
                "p" if fallbacks == 0 => text.push('\n'),
                _ => {}
            },
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "br" | "cr" => text.push('\n'),
                "tab" if tag.attributes().next().is_none() => text.push('\t'),
                _ => {}
            },
            Event::Text(run) if is_wanted => text.push_str(&run.xml10_content()),
            Event::GeneralRef(name) if is_wanted => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).ok()?)
            }
            Event::Eof => break,
            _ => {}
        }
        buffer.clear();
    }
    (!has_pictures || !text.trim().is_empty()).then(|| text.trim_end().to_owned())
}

fn pdf_text(bytes: &[u8]) -> Option<String> {
    let pages = pdf_extract::extract_text_from_mem_by_pages(bytes).ok()?;
    // A font without a map to Unicode gives control codes or private characters.
    let count = |page: &str, wanted: fn(char) -> bool| page.chars().filter(|&c| wanted(c)).count();
    let has_text = |page: &&String| {
        count(page, char::is_alphabetic)
            >= MIN_CHARACTERS_PER_PAGE.max(count(page, |c| {
                !c.is_whitespace() && (c.is_control() || c >= '\u{e000}' && c <= '\u{f8ff}' || c == '\u{fffd}')
            }))
    };
    (pages.iter().filter(has_text).count() * 2 >= pages.len().max(1)).then(|| join_lines(&pages.concat()))
}

/// A page breaks every line, so a break in the middle of a sentence of a full line is taken out.
fn join_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut widths: Vec<usize> = lines.iter().map(|line| line.len()).collect();
    widths.sort_unstable();
    let full = widths.get(widths.len() * 4 / 5).map_or(0, |usual| usual * 3 / 4);
    let endings = lines.iter().enumerate().map(|(at, line)| match lines.get(at + 1) {
        Some(_) if line.len() < full.max(45) || line.ends_with(['。', '！', '？', '：']) => "\n",
        Some(next) if line.ends_with(|c: char| c.is_ascii()) && next.starts_with(|c: char| c.is_ascii()) => " ",
        _ => "",
    });
    lines.iter().zip(endings).flat_map(|(line, ending)| [*line, ending]).collect()
}

/// The text of a document, or `None` if it has none that can be read.
fn extract(name: &str, bytes: &[u8], given: Option<&'static encoding_rs::Encoding>) -> Option<String> {
    let read = || match extension(name).as_str() {
        "txt" | "md" | "markdown" | "text" | "" => encoding::decode(bytes, given),
        "docx" | "doc" | "wps" | "docm" if !super::spreadsheet::unpacks_past(bytes, 1 << 32) => word_text(bytes),
        "pdf" => pdf_text(bytes),
        _ => None,
    };
    guarded(name, || Ok(read())).ok().flatten()
}

/// The text of a document that a setting names.
pub fn read_document(path: &Path, given: Option<&'static encoding_rs::Encoding>) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| Error::input(path.display(), error))?;
    extract(&path.to_string_lossy(), &bytes, given)
        .ok_or_else(|| Error::input(path.display(), "no text can be read from it; save it as .txt or .docx"))
}

pub(super) fn open(file: &InputFile, wanted: &Wanted) -> Result<Batches> {
    let (text_column, id_column) =
        (wanted.text.first().map_or("text", String::as_str).to_owned(), wanted.id.clone().unwrap_or("id".to_owned()));
    wanted.require(
        file,
        || vec!["id".to_owned(), "text".to_owned()],
        |name| name == id_column || wanted.text.iter().any(|text| text == name),
    )?;
    let (file, given, bytes) = (file.clone(), wanted.encoding, file.entry.size as usize);
    let make = Box::new(move || {
        let is_too_large = file.entry.size > MAX_FILE_BYTES;
        let bytes =
            match file.blob().and_then(|blob| blob.slice(0..if is_too_large { 0 } else { blob.size() }).read_all()) {
                Err(error) if file.entry.place.local().is_none() => return Err(error),
                bytes => bytes.ok().filter(|_| !is_too_large),
            };
        let text = bytes.and_then(|bytes| extract(&file.name, &bytes, given));
        let status = if text.is_some() { None } else { Some([u8::from(is_too_large)]) };
        let columns: [(String, ArrayRef); 3] = [
            (id_column, Arc::new(StringArray::from(vec![file.name]))),
            (text_column, Arc::new(StringArray::from(vec![text]))),
            (STATUS_COLUMN.to_owned(), Arc::new([status].into_iter().collect::<BinaryArray>())),
        ];
        batch_of(columns.into(), 1)
    });
    Ok(Box::new(std::iter::once(Ok(Batch { rows: 1, bytes, make }))))
}
