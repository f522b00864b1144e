//! The structures within a record, which is addressed in 32-bit words.
//!
//! The process may still be writing, or have been killed, so anything that points past the end reads as zero.

use crate::format::limits;

/// The size of the top table of counters. Counter `n` is at `[n >> 12][n >> 5 & 127][n & 31]`.
pub const TOP_SLOTS: usize = 256;
const MIDDLE_SLOTS: usize = 128;
const PAGE_SLOTS: usize = 32;
pub const MOST_COUNTERS: usize = TOP_SLOTS * MIDDLE_SLOTS * PAGE_SLOTS;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub file: &'a [u8],
}

/// A slot that is not zero.
#[derive(Clone, Copy)]
pub struct Slot {
    pub number: usize,
    /// The word that holds it.
    pub place: usize,
    pub value: usize,
}

impl Slot {
    /// Numbers the slots of the table that this one points to, counting on through all tables of that `size`.
    fn entries(self, slots: impl Iterator<Item = Self>, size: usize) -> impl Iterator<Item = Self> {
        slots.map(move |slot| Self {
            number: self.number * size + slot.number,
            ..slot
        })
    }
}

impl<'a> Words<'a> {
    pub fn at(self, place: usize) -> usize {
        let word = self.file.get(4 * place..).and_then(<[u8]>::first_chunk);
        word.map_or(0, |word| u32::from_le_bytes(*word) as usize)
    }

    /// Reads a pointer to another word. Zero points nowhere, and gives `None`.
    pub fn pointer(self, place: usize) -> Option<usize> {
        Some(self.at(place)).filter(|&target| target != 0)
    }

    /// Reads a 64-bit number from two words, the lower first.
    pub fn wide(self, place: usize) -> u64 {
        (self.at(place + 1) as u64) << 32 | self.at(place) as u64
    }

    /// Reads the bytes that two words describe: where they start, and how many they are.
    pub fn bytes(self, place: usize) -> &'a [u8] {
        let start = 4 * self.at(place);
        let length = self.at(place + 1);
        self.file
            .get(start..)
            .and_then(|rest| rest.get(..length))
            .unwrap_or_default()
    }

    pub fn text(self, place: usize) -> String {
        let bytes = self.bytes(place);
        // It must stay within the limit even if every byte becomes a replacement character.
        let length = bytes.len().min(limits::NAME_BYTES / 4);
        String::from_utf8_lossy(&bytes[..length]).into_owned()
    }

    /// The items of a list, oldest first. Each points to an earlier one, which rules out cycles.
    pub fn list(self, head: usize) -> Vec<usize> {
        let earlier = |&item: &usize| self.pointer(item).filter(|&next| next < item);
        let mut items: Vec<usize> = std::iter::successors(self.pointer(head), earlier).collect();
        items.reverse();
        items
    }

    /// The counters of a table that are not zero. Those far beyond `most` are not looked for.
    pub fn counters(self, table: usize, most: usize) -> impl Iterator<Item = Slot> + 'a {
        let tops = most.div_ceil(MIDDLE_SLOTS * PAGE_SLOTS).min(TOP_SLOTS);
        self.subtables(table, tops)
            .flat_map(move |top| top.entries(self.subtables(top.value, MIDDLE_SLOTS), MIDDLE_SLOTS))
            .flat_map(move |middle| {
                middle.entries(self.filled(middle.value, PAGE_SLOTS), PAGE_SLOTS)
            })
    }

    /// The slots of a table that point to another, which is always allocated later.
    fn subtables(self, table: usize, slots: usize) -> impl Iterator<Item = Slot> + 'a {
        self.filled(table, slots)
            .filter(move |slot| slot.value > table)
    }

    fn filled(self, table: usize, slots: usize) -> impl Iterator<Item = Slot> + 'a {
        let slot = move |number: usize| Slot {
            number,
            place: table + number,
            value: self.at(table + number),
        };
        (0..slots).map(slot).filter(|slot| slot.value != 0)
    }
}
