//! The values of Go's literals.

use super::tree::Node;

/// The value of a string literal. `None` for any other node.
pub(super) fn string(node: Node<'_>) -> Option<Vec<u8>> {
    match node.bytes() {
        _ if !node.is_string() => None,
        [b'`', inner @ .., b'`'] => Some(inner.iter().copied().filter(|&b| b != b'\r').collect()),
        [b'"', inner @ .., b'"'] => unescape(inner),
        _ => None,
    }
}

pub(super) fn rune(literal: &[u8]) -> Option<u32> {
    let [b'\'', inner @ .., b'\''] = literal else {
        return None;
    };
    match &unescape(inner)?[..] {
        [byte] => Some(u32::from(*byte)),
        bytes => str::from_utf8(bytes).ok()?.chars().next().map(u32::from),
    }
}

pub(super) fn integer(literal: &str) -> Option<i128> {
    let digits = literal.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', ..] => (8, &digits[..]),
        _ => (10, &digits[..]),
    };
    i128::from_str_radix(digits, radix).ok()
}

fn unescape(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut value = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        value.extend_from_slice(&rest[..at]);
        let escape = &rest[at + 1..];
        let length = push_escape(escape, &mut value)?;
        rest = &escape[length..];
    }
    value.extend_from_slice(rest);
    Some(value)
}

/// Appends the value of an escape, which starts after the backslash. Gives the number of its bytes
/// that were used.
fn push_escape(escape: &[u8], value: &mut Vec<u8>) -> Option<usize> {
    let number = |digits: std::ops::Range<usize>, radix: u32| {
        u32::from_str_radix(str::from_utf8(escape.get(digits)?).ok()?, radix).ok()
    };
    let (byte, length) = match *escape.first()? {
        b'a' => (0x07, 1),
        b'b' => (0x08, 1),
        b'f' => (0x0c, 1),
        b'n' => (b'\n', 1),
        b'r' => (b'\r', 1),
        b't' => (b'\t', 1),
        b'v' => (0x0b, 1),
        mark @ (b'\\' | b'\'' | b'"') => (mark, 1),
        b'x' => (u8::try_from(number(1..3, 16)?).ok()?, 3),
        b'0'..=b'7' => (u8::try_from(number(0..3, 8)?).ok()?, 3),
        letter @ (b'u' | b'U') => {
            let length = if letter == b'u' { 5 } else { 9 };
            let character = char::from_u32(number(1..length, 16)?)?;
            value.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(length);
        }
        _ => return None,
    };
    value.push(byte);
    Some(length)
}
