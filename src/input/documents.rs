//! Reads a file that is one document: plain text, Markdown, Word or PDF.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use quick_xml::events::Event;

use super::columns::{Wanted, batch_of};
use super::discover::extension;
use super::rows::status_column;
use super::{Batch, Batches, InputFile, encoding, pdf, without_panic};
use crate::document::{MAX_TEXT_BYTES, Status};
use crate::error::{Error, Result};

/// Pictures make a file large, so the limit on its size is far above that on its text.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// A page with fewer different letters than this is a scan, with a watermark, a title or a page number on it.
pub(super) const MIN_LETTERS_PER_PAGE: usize = 20;
/// Word keeps text here that is not part of the wording: a text box's second copy for older readers, the old place
/// of a tracked move, and the pinyin over a character.
const HIDDEN_TAGS: [&str; 3] = ["Fallback", "moveFrom", "rt"];

fn word_text(bytes: &[u8]) -> Option<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    // Word on the web gives the second name.
    let body = ["word/document.xml", "word/document2.xml"].iter().find_map(|name| archive.index_for_name(name))?;
    let mut reader =
        quick_xml::Reader::from_reader(BufReader::new(archive.by_index(body).ok()?.take(2 * MAX_FILE_BYTES)));
    let (mut text, mut buffer, mut is_in_text, mut hidden, mut pictures) = (String::new(), Vec::new(), false, 0, 0);
    while text.len() <= MAX_TEXT_BYTES {
        let (event, is_wanted) = (reader.read_event_into(&mut buffer).ok()?, is_in_text && hidden == 0);
        if let (Event::Start(tag) | Event::Empty(tag), 0) = (&event, hidden) {
            match tag.local_name().as_ref() {
                "blip" | "imagedata" => pictures += 1,
                // Part of the text is in another file, in HTML or RTF.
                "altChunk" => return None,
                "br" | "cr" => text.push('\n'),
                "tab" if tag.attributes().next().is_none() => text.push('\t'),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            }
        }
        match event {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = true,
                name => hidden += i32::from(HIDDEN_TAGS.contains(&name)),
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = false,
                "p" if hidden == 0 => text.push('\n'),
                name => hidden -= i32::from(HIDDEN_TAGS.contains(&name)),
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
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    (letters >= pictures * MIN_LETTERS_PER_PAGE).then(|| text.trim_end().to_owned())
}

/// The text of a document, or `None` if it has none that can be read.
fn extract(name: &str, bytes: &[u8], given: Option<&'static encoding_rs::Encoding>) -> Option<String> {
    let read = || match extension(name).as_str() {
        "txt" | "md" | "markdown" | "text" | "" => encoding::decode(bytes, given),
        "docx" | "doc" | "wps" | "docm" if !super::spreadsheet::unpacks_past(bytes, 1 << 32) => word_text(bytes),
        "pdf" => pdf::text(bytes),
        _ => None,
    };
    without_panic(read).flatten()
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
                // On a machine that lacks the shared folder, every document would otherwise pass for a bad one.
                Err(error) if file.entry.place.local().is_none_or(|path| !path.exists()) => return Err(error),
                bytes => bytes.ok().filter(|_| !is_too_large),
            };
        let text = bytes.and_then(|bytes| extract(&file.name, &bytes, given));
        let failure = text.is_none().then_some(if is_too_large { Status::TooLarge } else { Status::Unreadable });
        let columns: [(String, ArrayRef); 2] = [
            (id_column, Arc::new(StringArray::from(vec![file.name]))),
            (text_column, Arc::new(StringArray::from(vec![text]))),
        ];
        batch_of(columns.into_iter().chain(status_column(&[failure])).collect(), 1)
    });
    Ok(Box::new(std::iter::once(Ok(Batch { rows: 1, bytes, make }))))
}
