//! Takes JSON without spaces straight from the bytes. Each function gives `None` for anything that it does not
//! expect, valid or not, and otherwise the place after what it took.

use crate::model::{BlockId, RowSink};

/// Takes `[block,count],…]`.
pub fn rows(bytes: &[u8], mut at: usize, sink: &mut RowSink) -> Option<usize> {
    if *bytes.get(at)? == b']' {
        return Some(at + 1);
    }
    loop {
        if *bytes.get(at)? != b'[' {
            return None;
        }
        let block = number(bytes, at + 1)?;
        let count = number(bytes, block.end + 1)?;
        if bytes[block.end] != b',' || block.value >= u64::from(u32::MAX) {
            return None;
        }
        sink.push(BlockId::from_raw(block.value as u32), count.value);

        let width = block.end - at - 1;
        at = count.end + 2;
        match bytes.get(count.end..at)? {
            b"]," => {}
            b"]]" => return Some(at),
            _ => return None,
        }
        while let Some(window) = bytes[at..].first_chunk()
            && let Some(row) = usual_row(window, width)
        {
            sink.push(row.block, row.count);
            at += row.length;
        }
    }
}

struct Row {
    block: BlockId,
    count: u64,
    /// The row's length in bytes.
    length: usize,
}

/// Parses the common row: `[block,count],` with `width` digits of block and one or two of count.
/// Knowing the width spares the processor a wait for it, so it can work on several rows at once.
#[inline]
fn usual_row(row: &[u8; 16], width: usize) -> Option<Row> {
    const EACH_BYTE: u64 = u64::MAX / 255;

    let eight_bytes = |at: usize| Some(u64::from_le_bytes(*row.get(at..)?.first_chunk()?));
    let after_block = eight_bytes(1 + width)?;
    // A digit to a byte, with zeros in front.
    let digits = (eight_bytes(1)? ^ (EACH_BYTE * u64::from(b'0'))) << (64 - 8 * width);
    let [comma, first, second, ..] = after_block.to_le_bytes();
    let first = u64::from(first ^ b'0');
    let second = u64::from(second ^ b'0');
    let has_second = second < 10;

    let all_are_digits = (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xf0) == 0;
    let after_count = (after_block >> (16 + 8 * u32::from(has_second))) as u16;
    // `&` and not `&&`, so that there is one branch to predict.
    let well_formed = (row[0] == b'[')
        & (row[1] != b'0')
        & all_are_digits
        & (comma == b',')
        & (u64::from(has_second)..10).contains(&first)
        & (after_count == u16::from_le_bytes(*b"],"));
    if !well_formed {
        return None;
    }

    let hundreds = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let myriads = (hundreds * 100 + (hundreds >> 16)) & 0x0000_ffff_0000_ffff;
    let block = (myriads & 0xffff) * 10_000 + (myriads >> 32);
    Some(Row {
        block: BlockId::from_raw(block as u32),
        count: if has_second {
            first * 10 + second
        } else {
            first
        },
        length: width + 5 + usize::from(has_second),
    })
}

/// Takes `[six,numbers],…]`, of which there is at least one.
pub fn table(bytes: &[u8], mut at: usize, table: &mut Vec<[u32; 6]>) -> Option<usize> {
    loop {
        if *bytes.get(at)? != b'[' {
            return None;
        }
        let mut row = [0; 6];
        for (cell, &ending) in row.iter_mut().zip(b",,,,,]") {
            let number = number(bytes, at + 1)?;
            if bytes[number.end] != ending {
                return None;
            }
            *cell = number.value.try_into().ok()?;
            at = number.end;
        }
        table.push(row);
        at += 2;
        match bytes.get(at - 1)? {
            b',' => {}
            b']' => return Some(at),
            _ => return None,
        }
    }
}

struct Number {
    value: u64,
    /// The offset of the byte after the number. That byte exists.
    end: usize,
}

#[inline]
fn number(bytes: &[u8], start: usize) -> Option<Number> {
    /// The most digits that cannot overflow a `u64`.
    const SAFE_DIGITS: usize = 19;

    let mut value = 0u64;
    let mut end = start;
    while let digit @ 0..10 = bytes.get(end)? ^ b'0' {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        end += 1;
    }
    let digits = end - start;
    let is_valid = digits == 1 || ((2..=SAFE_DIGITS).contains(&digits) && bytes[start] != b'0');
    is_valid.then_some(Number { value, end })
}

/// The place after the quote that ends a string.
pub fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The place after the brace that ends the object which `at` is directly in.
pub fn object_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 1;
    while depth > 0 {
        at += memchr::memchr3(b'"', b'{', b'}', bytes.get(at..)?)? + 1;
        match bytes[at - 1] {
            b'"' => at = string_end(bytes, at)?,
            b'{' => depth += 1,
            _ => depth -= 1,
        }
    }
    Some(at)
}
