//! Turns the bytes of text files into text.

use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::error::{Error, Result};

/// The encoding that `--encoding` names.
pub fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let label = name.to_lowercase().replace('_', "-").replace("-sig", "").replace("cp936", "gbk");
    Encoding::for_label(label.as_bytes())
        .ok_or_else(|| Error::setting("--encoding", format!("{name} is unknown; try utf-8, gb18030, big5 or utf-16le")))
}

/// The encoding of a file that starts with `bytes`: its byte-order mark's, the user's, or the detector's.
pub(super) fn encoding_of(bytes: &[u8], given: Option<&'static Encoding>) -> &'static Encoding {
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(given).unwrap_or_else(|| {
        // The detector is slow, and would take one damaged byte in UTF-8 for another encoding.
        let bytes = &bytes[Encoding::ascii_valid_up_to(bytes)..];
        let sample = &bytes[..bytes.len().min(1 << 12)];
        if sample.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>() * 20 <= sample.len() {
            return UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, false);
        detector.guess(Some(b"cn"), Utf8Detection::Deny)
    })
}

/// The text of a whole file, unless its bytes are not text in its encoding.
pub(super) fn decode(bytes: &[u8], given: Option<&'static Encoding>) -> Option<String> {
    let (text, _, had_errors) = encoding_of(bytes, given).decode(bytes);
    (!had_errors && !text.contains('\0')).then(|| text.into_owned())
}

/// The text of a file that a setting names.
pub fn read_text(path: &Path, given: Option<&'static Encoding>) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| Error::input(path.display(), error))?;
    decode(&bytes, given)
        .ok_or_else(|| Error::input(path.display(), "it is not text in a known encoding; save it as UTF-8"))
}
