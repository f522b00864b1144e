//! Text as editors and Windows save it.

use std::borrow::Cow;

use anyhow::{Result, anyhow};

/// Drops a byte order mark, and converts UTF-16 with or without one.
pub fn to_utf8(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (body, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => return Ok(Cow::Borrowed(rest)),
        [0xff, 0xfe, rest @ ..] | rest @ [1..=255, 0, 1..=255, 0, ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=255, 0, 1..=255, ..] => (rest, u16::from_be_bytes),
        _ => return Ok(Cow::Borrowed(bytes)),
    };
    let (pairs, odd) = body.as_chunks();
    let text: Option<String> = char::decode_utf16(pairs.iter().copied().map(unit))
        .map(Result::ok)
        .collect();
    let text = text.filter(|_| odd.is_empty()).ok_or_else(|| {
        anyhow!("its UTF-16 text is damaged or cut short; save it again as UTF-8")
    })?;
    Ok(Cow::Owned(text.into_bytes()))
}
