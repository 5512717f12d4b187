//! Streams CSV and TSV files, whatever their separator and encoding.

use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::columns::{Wanted, batch_of};
use super::grid::{Header, Row, is_blank};
use super::{Batch, Batches, InputFile, encoding};
use crate::document::MAX_TEXT_BYTES;
use crate::error::{Error, Result};

/// The encoding and the header are looked for in this much of a file.
const SAMPLE_BYTES: u64 = 1 << 20;

fn peek<R: Read>(mut stream: R, name: &str) -> Result<(Vec<u8>, R)> {
    let mut sample = Vec::new();
    stream.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(|error| Error::input(name, error))?;
    Ok((sample, stream))
}

/// A text file as UTF-8. Bytes that are no text in UTF-8 itself pass as they are.
pub(super) struct Decoded {
    /// How it starts.
    sample: Vec<u8>,
    pub stream: Box<dyn Read + Send>,
    /// Whether a replacement character stands for bad bytes. In UTF-8 it is the user's own, as crawled text often has.
    pub was_converted: bool,
}

pub(super) fn decoded(file: &InputFile, wanted: &Wanted) -> Result<Decoded> {
    let refuse = || {
        let problem = "it is damaged, or is not text in an encoding that can be told from its bytes; \
                       name one with --encoding, such as utf-8, gb18030 or utf-16le";
        Error::input(&file.shown, problem)
    };
    let (sample, rest) = peek(file.stream()?, &file.shown)?;
    let encoding = encoding::encoding_of(&sample, wanted.encoding).ok_or_else(refuse)?;
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(sample).chain(rest));
    let (sample, rest) = peek(text, &file.shown)?;
    if sample.iter().take(1 << 10).filter(|&&byte| byte == 0).count() > 2 {
        return Err(refuse());
    }
    let stream = Box::new(Cursor::new(sample.clone()).chain(rest));
    Ok(Decoded { sample, stream, was_converted: encoding != UTF_8 })
}

fn reader<R: Read>(stream: R, separator: u8, quoting: bool) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .quoting(quoting)
        .buffer_capacity(1 << 16)
        .from_reader(stream)
}

/// Whether quotes in a file of tab-separated values enclose cells, as Excel's do, or are only characters of the text.
fn quotes_enclose(sample: &[u8]) -> bool {
    let mut rest = sample;
    while let Some(open) = rest.windows(2).position(|pair| matches!(pair, [b'\t' | b'\n', b'"'])) {
        rest = &rest[open + 2..];
        loop {
            let Some(quote) = memchr::memchr(b'"', rest) else { return sample.len() as u64 == SAMPLE_BYTES };
            match rest.get(quote + 1) {
                Some(b'"') => rest = &rest[quote + 2..],
                None | Some(b'\t' | b'\r' | b'\n') => break rest = &rest[quote + 1..],
                Some(_) => return false,
            }
        }
    }
    true
}

pub(super) fn open(file: &InputFile, wanted: &Wanted) -> Result<Batches> {
    let Decoded { sample, stream, was_converted } = decoded(file, wanted)?;
    // A job that had no rows for one of its parts leaves it without even a header.
    if sample.trim_ascii().is_empty() {
        return Ok(Box::new(std::iter::once(batch_of(Vec::new(), 0).map(|columns| Batch::ready(columns, 0)))));
    }
    let tried = [b'|', b';', b'\t', b','].map(|separator| {
        let quoting = separator != b'\t' || quotes_enclose(&sample);
        (
            Header::find(reader(&sample[..], separator, quoting).into_byte_records().map_while(|row| row.ok()), wanted),
            separator,
            quoting,
        )
    });
    let [first, others @ ..] = tried;
    let (header, separator, quoting) =
        others.into_iter().fold(first, |best, next| if next.0.merit >= best.0.merit { next } else { best });
    header.require(file, wanted)?;
    // After the file's last line comes one that no file has. A quote that is never closed swallows it.
    const LAST_LINE: &[u8] = b"\n\x00\n";
    let (name, mut rows) = (
        file.shown.clone(),
        reader(stream.chain(LAST_LINE), separator, quoting).into_byte_records().skip(header.position + 1),
    );
    let mut count = 0;
    let rows = std::iter::from_fn(move || {
        let refuse =
            |problem: &str| Some(Err(Error::Row { file: name.clone(), row: count, problem: problem.to_owned() }));
        let row: Row = match rows.next()? {
            Ok(row) => row,
            Err(error) => return refuse(&format!("the file cannot be read from here on: {error}")),
        };
        match row.as_slice() {
            b"\x00" => None,
            cells if cells.ends_with(LAST_LINE) || cells.len() > 8 * MAX_TEXT_BYTES => {
                refuse("a quote opens here and is never closed; the file may be cut short")
            }
            _ => {
                count += u64::from(!is_blank(&row));
                Some(Ok(row))
            }
        }
    });
    Ok(header.batches(file, wanted, rows.fuse(), was_converted))
}
