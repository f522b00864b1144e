//! Text as editors and Windows save it. Go sources never come through here: their columns count bytes.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};

/// Decodes text to UTF-8 by its byte order mark, which it drops. Text without one is UTF-8, which
/// is neither copied nor checked: its readers check it, and can say which line is at fault.
pub fn to_utf8(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let body = &bytes[mark_length..];
    if encoding == UTF_8 {
        // Every text that noren reads starts with ASCII, which in UTF-16 is half zero.
        ensure!(
            !matches!(body, [0, 1..=0x7f, ..] | [1..=0x7f, 0, ..]),
            "it is UTF-16 without a byte order mark; save it as UTF-8"
        );
        return Ok(Cow::Borrowed(body));
    }
    let text = encoding
        .decode_without_bom_handling_and_without_replacement(body)
        .context("its UTF-16 text is damaged or cut short; save it again as UTF-8")?;
    Ok(Cow::Owned(text.into_owned().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::utf16;

    const TEXT: &str = "#日本語 🙂\nkey = 1\n";

    fn refusal(bytes: &[u8]) -> String {
        to_utf8(bytes).unwrap_err().to_string()
    }

    #[test]
    fn utf8_is_not_copied_with_a_mark_or_without() {
        for text in [TEXT.to_owned(), format!("\u{feff}{TEXT}")] {
            let read = to_utf8(text.as_bytes()).unwrap();
            assert!(matches!(read, Cow::Borrowed(_)));
            assert_eq!(read, TEXT.as_bytes());
        }
    }

    #[test]
    fn utf16_needs_its_mark() {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let marked = utf16(&format!("\u{feff}{TEXT}"), unit);
            assert_eq!(to_utf8(&marked).unwrap(), TEXT.as_bytes());
            assert_eq!(
                refusal(&utf16(TEXT, unit)),
                "it is UTF-16 without a byte order mark; save it as UTF-8"
            );
        }
    }

    #[test]
    fn damaged_utf16_is_refused() {
        let whole = utf16("\u{feff}a🙂", u16::to_le_bytes);
        let half_a_unit = &whole[..whole.len() - 1];
        let half_a_pair = &whole[..whole.len() - 2];
        for bytes in [half_a_unit, half_a_pair] {
            assert!(refusal(bytes).contains("UTF-16 text is damaged or cut short"));
        }
    }
}
