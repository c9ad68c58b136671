//! From bytes, as editors save them, to clean text.

use crate::error::{LoadError, LoadErrorKind};

/// Takes UTF-8 or UTF-16, with or without a byte-order mark, and any line ends.
pub(super) fn decode(bytes: Vec<u8>) -> Result<String, LoadError> {
    // A scene starts with an ASCII character, so a zero beside it tells UTF-16 without a mark.
    let text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [1..=0x7F, 0, 0, 0, ..] => {
            return Err(malformed("", "this is UTF-32. Save the file as UTF-8"));
        }
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => utf8(bytes)?,
    };
    let clean = text.trim_start_matches('\u{FEFF}');
    if clean.trim().is_empty() {
        return Err(LoadError::new(
            LoadErrorKind::Malformed,
            "the file is empty",
        ));
    }
    if clean.len() == text.len() && !text.contains('\r') {
        return Ok(text);
    }
    Ok(unify_line_ends(clean))
}

fn unify_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn utf8(bytes: Vec<u8>) -> Result<String, LoadError> {
    String::from_utf8(bytes).map_err(|error| {
        let fault = error.utf8_error();
        let before = String::from_utf8_lossy(&error.as_bytes()[..fault.valid_up_to()]);
        let cause = match fault.error_len() {
            Some(_) => "this is not UTF-8 text. Save the file as UTF-8",
            None => "the file is cut off in the middle of a character",
        };
        malformed(&before, cause)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, LoadError> {
    let (units, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    for character in char::decode_utf16(units.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => {
                return Err(malformed(
                    &text,
                    "this is broken UTF-16. Save the file as UTF-8",
                ));
            }
        }
    }
    if !rest.is_empty() {
        return Err(malformed(
            &text,
            "this UTF-16 file is cut off in the middle of a character",
        ));
    }
    Ok(text)
}

fn malformed(text_before: &str, cause: &str) -> LoadError {
    LoadError::new(LoadErrorKind::Malformed, cause).after(unify_line_ends(text_before).as_bytes())
}
