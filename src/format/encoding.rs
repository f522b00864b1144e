//! Text as editors and Windows save it.

use std::borrow::Cow;

use anyhow::{Result, anyhow, ensure};

use super::limits;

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

/// The lines that are not blank, numbered from 1, without trailing space.
pub fn lines(bytes: &[u8]) -> Result<Vec<(usize, &str)>> {
    let text = str::from_utf8(bytes).map_err(|error| {
        anyhow!(
            "line {} is not UTF-8; save the file as UTF-8",
            1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count()
        )
    })?;
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let lines = (1..)
        .zip(text.split(ending))
        .map(|(number, line)| (number, line.trim_start_matches('\u{feff}').trim_end()));
    let check = |(number, line): (usize, &str)| {
        ensure!(
            line.len() <= limits::LINE_BYTES,
            "line {number} is over the limit of {}; check that this is the right file",
            limits::size(limits::LINE_BYTES as u64)
        );
        Ok(())
    };
    lines
        .filter(|line| !line.1.is_empty())
        .map(|line| check(line).map(|()| line))
        .collect()
}
