//! Turns the bytes of text files into text.

use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::error::{Error, Result};

/// The detector is slow, so it sees only this much, from where the ASCII ends.
const DETECTED_BYTES: usize = 1 << 10;

/// The encoding that `--encoding` names.
pub fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let label = name.to_lowercase().replace('_', "-").replace("-sig", "").replace("cp936", "gbk");
    Encoding::for_label(label.as_bytes())
        .ok_or_else(|| Error::setting("--encoding", format!("{name} is unknown; try utf-8, gb18030, big5 or utf-16le")))
}

/// The encoding of a file that starts with `bytes`: its byte-order mark's, the user's, or the detector's. The detector
/// has a guess even for a damaged file, whose garbage would look original: an alphabet's encoding, or one that fails.
pub(super) fn encoding_of(bytes: &[u8], given: Option<&'static Encoding>) -> Option<&'static Encoding> {
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(given).or_else(|| {
        let bytes = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(1)..];
        let (sample, mut detector) =
            (&bytes[..bytes.len().min(DETECTED_BYTES)], EncodingDetector::new(Iso2022JpDetection::Deny));
        detector.feed(sample, false);
        let guess = detector.guess(Some(b"cn"), Utf8Detection::Allow);
        // The sample may end within a character.
        let fits = || !guess.decode(sample).0.trim_end_matches('\u{fffd}').contains('\u{fffd}');
        (guess == UTF_8 || !guess.is_single_byte() && fits()).then_some(guess)
    })
}

/// The text of a whole file, unless its bytes are not text in its encoding.
pub(super) fn decode(bytes: &[u8], given: Option<&'static Encoding>) -> Option<String> {
    let (text, _, had_errors) = encoding_of(bytes, given)?.decode(bytes);
    (!had_errors && !text.contains('\0')).then(|| text.into_owned())
}

/// The text of a file that a setting names.
pub fn read_text(path: &Path, given: Option<&'static Encoding>) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| Error::input(path.display(), error))?;
    decode(&bytes, given)
        .ok_or_else(|| Error::input(path.display(), "it is not text in a known encoding; save it as UTF-8"))
}
