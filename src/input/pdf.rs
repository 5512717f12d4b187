//! Reads the text layer of a PDF as its author typed it: without the page's line breaks, headers and footers.

use std::collections::{BTreeMap, BTreeSet};

use pdf_extract::{Dictionary, Document, Object, PlainTextOutput, Stream};

use super::documents::MIN_LETTERS_PER_PAGE;

/// Headers and footers are looked for in this many lines at each end of a page.
const MARGIN_LINES: usize = 3;
/// The map to Unicode of a font whose codes are Unicode's own.
const UNICODE_MAP: &[u8] = b"begincmap\n1 beginbfrange\n<0020> <FFFD> <0020>\nendbfrange\nendcmap\n";

/// Chinese web forms print with Adobe's STSong, in an encoding that the library refuses although it is Unicode.
fn map_standard_fonts(document: &mut Document) {
    let map = document.add_object(Stream::new(Dictionary::new(), UNICODE_MAP.to_vec()));
    for font in document.objects.values_mut().filter_map(|object| object.as_dict_mut().ok()) {
        let encoding = font.get(b"Encoding").and_then(Object::as_name).unwrap_or_default();
        if matches!(encoding, b"UniGB-UCS2-H" | b"UniGB-UTF16-H" | b"UniCNS-UCS2-H" | b"UniCNS-UTF16-H") {
            font.set("Encoding", "Identity-H");
            font.set("ToUnicode", map);
        }
    }
}

/// The text of every page. The library's own loop over them stops without a word at one that it cannot read.
fn pages(bytes: &[u8]) -> Option<Vec<String>> {
    let mut document = Document::load_mem(bytes).ok()?;
    // A file that only forbids printing or copying has the empty password.
    if document.is_encrypted() {
        document.decrypt("").ok()?;
    }
    map_standard_fonts(&mut document);
    let pages = document.get_pages().into_keys().map(|number| {
        let mut text = String::new();
        pdf_extract::output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number).ok()?;
        Some(text)
    });
    pages.collect()
}

/// What a header has in common with that of other pages: all of it, or all but a number that rises with the page.
fn signatures(line: &str, page: usize) -> BTreeSet<(String, i64)> {
    let line: String = line.split_whitespace().collect();
    let numbers = line.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| {
        Some((
            line.replace(|c: char| c.is_ascii_digit(), "") + "#",
            i64::from(digits.parse::<u16>().ok()?) - page as i64,
        ))
    });
    numbers.chain([(line.clone(), 0)]).collect()
}

/// Takes out what most pages have in their margins. It would cut into sentences, and count as figures of the text.
fn remove_headers(pages: &mut [Vec<&str>]) {
    let least = (pages.len() / 2 + 1).max(2);
    for is_top in [true, false].repeat(MARGIN_LINES) {
        let edge = |lines: &[&str]| if is_top { 0 } else { lines.len().saturating_sub(1) };
        let edges = pages.iter().enumerate().map(|(page, lines)| Some(signatures(lines.get(edge(lines))?, page)));
        let edges: Vec<_> = edges.map(Option::unwrap_or_default).collect();
        let mut counts = BTreeMap::<_, usize>::new();
        edges.iter().flatten().for_each(|signature| *counts.entry(signature).or_default() += 1);
        for (lines, signatures) in pages.iter_mut().zip(&edges) {
            if signatures.iter().any(|signature| counts[signature] >= least) {
                lines.remove(edge(lines));
            }
        }
    }
}

fn has_text(lines: &[&str]) -> bool {
    let characters = || lines.iter().flat_map(|line| line.chars()).filter(|c| !c.is_whitespace());
    let letters: Vec<char> = characters().filter(|c| c.is_alphabetic()).collect();
    // A font without a map to Unicode gives control codes or private characters.
    let unmapped = characters().filter(|c| c.is_control() || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fffd}'));
    letters.len() >= unmapped.count() && BTreeSet::from_iter(letters).len() >= MIN_LETTERS_PER_PAGE
}

/// A page breaks every line, so a break in the middle of a sentence of a full line is taken out.
fn join_lines(lines: &[&str]) -> String {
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

/// The text of a PDF, unless it is damaged or mostly scans.
pub(super) fn text(bytes: &[u8]) -> Option<String> {
    let pages = pages(bytes)?;
    let mut pages: Vec<Vec<&str>> =
        pages.iter().map(|page| page.lines().map(str::trim).filter(|line| !line.is_empty()).collect()).collect();
    remove_headers(&mut pages);
    (pages.iter().filter(|lines| has_text(lines)).count() * 2 >= pages.len().max(1))
        .then(|| join_lines(&pages.concat()))
}
