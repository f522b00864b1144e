//! Sets of blocks, counts and tables as short texts: LEB128 numbers, in Base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;

use crate::model::{Block, BlockId, BlockSet, Counts, FileId, Word};

fn put(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    None
}

/// Appends a set: the number of its words, then for each how far its first block is past the word
/// before, and its bits from there.
fn put_set(set: &BlockSet, bytes: &mut Vec<u8>) {
    put(set.words().len() as u64, bytes);
    let mut next = 0;
    for word in set.words() {
        let zeros = word.bits.trailing_zeros();
        put(
            ((word.index() - next) * 64) as u64 + u64::from(zeros),
            bytes,
        );
        put(word.bits >> zeros, bytes);
        next = word.index() + 1;
    }
}

fn take_set(bytes: &mut &[u8]) -> Option<BlockSet> {
    let count = usize::try_from(take(bytes)?).ok()?;
    let mut words = Vec::with_capacity(count.min(bytes.len()));
    let mut next = 0;
    for _ in 0..count {
        let distance = u32::try_from(take(bytes)?).ok()? as usize;
        let index = next + distance / 64;
        if index >= BlockId::MAX_INDEX / 64 {
            return None;
        }
        words.push(Word::new(index, take(bytes)? << (distance % 64)));
        next = index + 1;
    }
    Some(BlockSet::from_words(&words))
}

pub(super) fn pack_set(set: &BlockSet) -> String {
    let mut bytes = Vec::new();
    put_set(set, &mut bytes);
    BASE64.encode(bytes)
}

pub(super) fn unpack_set(text: &str) -> Option<BlockSet> {
    take_set(&mut &BASE64.decode(text).ok()?[..])
}

/// Packs counts as their set of blocks, then a count for each block.
pub(super) fn pack_counts(counts: &Counts) -> String {
    let mut bytes = Vec::new();
    put_set(counts.blocks(), &mut bytes);
    bytes.extend(counts.hits());
    BASE64.encode(bytes)
}

pub(super) fn unpack_counts(text: &str) -> Option<Counts> {
    let bytes = BASE64.decode(text).ok()?;
    let mut rest = &bytes[..];
    Counts::from_parts(take_set(&mut rest)?, rest)
}

/// Packs blocks as five numbers each, as in a coverprofile.
pub(super) fn pack_blocks(blocks: &[Block]) -> String {
    let mut bytes = Vec::new();
    for number in blocks.iter().flat_map(Block::numbers) {
        put(number.into(), &mut bytes);
    }
    BASE64.encode(bytes)
}

/// Unpacks a table of blocks. `None` if it is damaged or out of order.
pub(super) fn unpack_blocks(text: &str) -> Option<Vec<Block>> {
    let bytes = BASE64.decode(text).ok()?;
    let mut rest = &bytes[..];
    let mut blocks = Vec::new();
    while !rest.is_empty() {
        let mut numbers = [0; 5];
        for number in &mut numbers {
            *number = u32::try_from(take(&mut rest)?).ok()?;
        }
        blocks.push(Block::new(FileId::new(0), numbers));
    }
    blocks
        .is_sorted_by(|a, b| a.span < b.span)
        .then_some(blocks)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{counts, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn counts_come_back_as_they_were(rows in prop::collection::vec((0..900usize, any::<u64>()), 0..200)) {
            let counts = counts(&rows);
            prop_assert_eq!(unpack_counts(&pack_counts(&counts)), Some(counts));
        }

        #[test]
        fn any_bytes_are_refused_or_give_a_count_for_each_block(bytes in prop::collection::vec(any::<u8>(), 0..12)) {
            if let Some(counts) = unpack_counts(&BASE64.encode(bytes)) {
                prop_assert_eq!(counts.iter().count(), counts.blocks().len());
            }
        }
    }
}
