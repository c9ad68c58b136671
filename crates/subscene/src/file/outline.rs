//! What can be told of a text without parsing it.

use crate::error::{LoadError, LoadErrorKind};

/// Options whose own limit lies safely behind that of [`check_nesting`].
pub(crate) fn ron_options(max_nesting: usize) -> ron::Options {
    ron::Options::default().with_recursion_limit(max_nesting.saturating_mul(4))
}

pub(crate) struct Nesting {
    pub deepest: usize,
    /// Whether all that opens is closed.
    pub is_closed: bool,
}

/// Refuses brackets that nest past `limit`.
///
/// `ron` has a limit too, but counts a level once or twice depending on the type.
pub(crate) fn check_nesting(text: &str, limit: usize) -> Result<Nesting, LoadError> {
    let mut rest = text.as_bytes();
    let (mut depth, mut deepest) = (0usize, 0);
    while let [first, after @ ..] = rest {
        depth = match first {
            b'(' | b'[' | b'{' => depth + 1,
            b')' | b']' | b'}' => depth.saturating_sub(1),
            _ => depth,
        };
        deepest = deepest.max(depth);
        if depth > limit {
            let cause = format!(
                "values nest deeper than the limit of {limit} (`SubSceneSettings::max_nesting`)"
            );
            let before = &text.as_bytes()[..text.len() - rest.len()];
            return Err(LoadError::new(LoadErrorKind::PastLimit, cause).after(before));
        }
        let next = match rest {
            // `ron` needs no escape for a quote in a char.
            [b'\'', b'\'', b'\'', next @ ..] => Some(next),
            [quote @ (b'"' | b'\''), ..] => skip_quoted(after, *quote),
            [b'r', b'"' | b'#', ..] => skip_raw(after),
            [b'/', b'/', ..] => Some(skip_past(after, b"\n").unwrap_or_default()),
            [b'/', b'*', inside @ ..] => skip_comment(inside),
            _ => Some(after),
        };
        match next {
            Some(next) => rest = next,
            None => break,
        }
    }
    let is_closed = depth == 0 && rest.is_empty();
    Ok(Nesting { deepest, is_closed })
}

fn skip_past<'a>(text: &'a [u8], end: &[u8]) -> Option<&'a [u8]> {
    let at = text.windows(end.len()).position(|window| window == end)?;
    Some(&text[at + end.len()..])
}

fn skip_quoted(mut text: &[u8], quote: u8) -> Option<&[u8]> {
    loop {
        text = match text {
            [] => return None,
            [last, rest @ ..] if *last == quote => return Some(rest),
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}

/// A raw string, or else a raw identifier.
fn skip_raw(text: &[u8]) -> Option<&[u8]> {
    let count_hashes =
        |text: &[u8], most| text.iter().take(most).take_while(|&&b| b == b'#').count();
    let hashes = count_hashes(text, usize::MAX);
    let Some(mut rest) = text[hashes..].strip_prefix(b"\"") else {
        return Some(&text[hashes..]);
    };
    loop {
        rest = skip_past(rest, b"\"")?;
        if count_hashes(rest, hashes) == hashes {
            return Some(&rest[hashes..]);
        }
    }
}

fn skip_comment(mut text: &[u8]) -> Option<&[u8]> {
    let mut open = 1usize;
    while open > 0 {
        (open, text) = match text {
            [] => return None,
            [b'/', b'*', rest @ ..] => (open + 1, rest),
            [b'*', b'/', rest @ ..] => (open - 1, rest),
            [_, rest @ ..] => (open, rest),
        };
    }
    Some(text)
}
