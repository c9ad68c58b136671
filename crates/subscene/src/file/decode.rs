//! From bytes, as editors save them, to clean text.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::foreign::no_scene_file;
use crate::error::{LoadError, LoadErrorKind};

/// Takes UTF-8 or UTF-16, with or without a byte-order mark, and any line ends.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, LoadError> {
    // A scene starts with an ASCII character, so a zero beside it tells UTF-16 without a mark.
    let unmarked = match bytes {
        [1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (mut text, _, is_broken) = unmarked.decode(bytes);
    if text.contains('\r') || text.starts_with('\u{FEFF}') {
        let clean = text.trim_start_matches('\u{FEFF}');
        text = clean.replace("\r\n", "\n").replace('\r', "\n").into();
    }

    let malformed = |cause| LoadError::new(LoadErrorKind::Malformed, cause);
    if text.chars().take(2).any(|character| character == '\0') {
        let cause =
            "this is UTF-32, or no scene file at all. Save a scene as UTF-8 `.scn.ron` text";
        return Err(malformed(cause).after(b""));
    }
    match text.split_once('\u{FFFD}').filter(|_| is_broken) {
        Some(_) if text.contains('\0') => Err(no_scene_file(&text)),
        Some((before, "")) => Err(
            malformed("the file is cut off in the middle of a character").after(before.as_ref()),
        ),
        Some((before, _)) => {
            let cause = "this is not UTF-8 or UTF-16 text. Save the file as UTF-8";
            Err(malformed(cause).after(before.as_ref()))
        }
        None if text.trim().is_empty() => Err(malformed("the file is empty")),
        None => Ok(text),
    }
}
