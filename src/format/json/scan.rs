//! The fast way through a third-generation report as tobari and noren write it: on one line, with no spaces.
//!
//! Threads read a piece each and take the rows, which are nearly all of the file, straight from the bytes.
//! Everything else goes through `indexed`, which also takes over at the first surprise and words every error.

use memchr::memmem;
use rayon::prelude::*;

use super::indexed::{Document, RawEntry, Rows};
use crate::model::{BlockId, Report, RowSink};

const COUNTS: &[u8] = br#","counts":["#;
const TABLE: &[u8] = br#","all":[["#;
const ENTRY: &[u8] = br#"{"name":""#;
const ROWS: &[u8] = br#","coverprofile":["#;

/// Bytes that can be read at any place, from any thread.
pub trait Pieces: Sync {
    fn length(&self) -> usize;
    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()>;
}

impl Pieces for &[u8] {
    fn length(&self) -> usize {
        self.len()
    }

    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()> {
        self.get(offset..offset + buffer.len())
            .map(|bytes| buffer.copy_from_slice(bytes))
    }
}

/// The entries that start within one piece, and where the first starts and the last ends.
struct Run {
    entries: Vec<RawEntry>,
    start: usize,
    end: usize,
    closes: bool,
}

#[derive(Default)]
struct Scratch {
    window: Vec<u8>,
    sink: RowSink,
    rest: Vec<u8>,
}

pub fn read(input: &dyn Pieces) -> Option<Report> {
    // Small enough to stay in the processor's cache between being read and being scanned.
    read_in_pieces_of(input, 512 << 10)
}

fn read_in_pieces_of(input: &dyn Pieces, piece: usize) -> Option<Report> {
    let mut head = head(input, piece)?;
    let first = head.len() + COUNTS.len();
    head.push(b'}');
    let scan = || {
        let starts = (first..input.length()).into_par_iter().step_by(piece);
        starts
            .map_init(Scratch::default, |scratch, start| {
                scratch.scan(input, start, piece)
            })
            .collect::<Option<Vec<_>>>()
    };
    let (document, runs) = rayon::join(|| document_of(head), scan);
    let runs: Vec<Run> = runs?.into_iter().flatten().collect();
    let (mut entries, mut at, mut closed) = (
        Vec::with_capacity(runs.iter().map(|run| run.entries.len()).sum()),
        first,
        false,
    );
    for run in runs {
        // Only an unbroken chain shows that each piece began at a real entry.
        (!closed && run.start == at).then_some(())?;
        entries.extend(run.entries);
        (at, closed) = (run.end, run.closes);
    }
    let mut tail = br#"{"metadata":{},"counts":[]"#.to_vec();
    append(input, &mut tail, at, input.length() - at).filter(|()| closed)?;
    let (document, tail): (_, Document) = (document?, serde_json::from_slice(&tail).ok()?);
    Document {
        counts: Some(entries),
        allcounts: tail.allcounts,
        ..document
    }
    .into_report()
    .ok()
    .filter(|_| tail.noren.is_none())
}

fn append(input: &dyn Pieces, onto: &mut Vec<u8>, offset: usize, length: usize) -> Option<()> {
    let before = onto.len();
    onto.resize(before + length.min(input.length() - offset), 0);
    input.fill(offset, &mut onto[before..])
}

/// Everything before the entries.
fn head(input: &dyn Pieces, piece: usize) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    append(input, &mut head, 0, 16)?;
    (head.starts_with(br#"{"metadata":{""#) || head.starts_with(br#"{"noren":{""#)).then_some(())?;
    while head.len() < input.length() {
        let (read, from) = (head.len(), head.len().saturating_sub(COUNTS.len()));
        append(input, &mut head, read, piece)?;
        if let Some(at) = memmem::find(&head[from..], COUNTS) {
            head.truncate(from + at);
            let has = |key: &str| memmem::find(&head, key.as_bytes()).is_some();
            return (!has(r#""allcounts""#) && !has(r#""counts""#)).then_some(head);
        }
    }
    None
}

/// Takes the table of blocks straight from the bytes too, as with a report per package it is most of the file.
fn document_of(mut head: Vec<u8>) -> Option<Document> {
    let start =
        memmem::find(&head, TABLE).filter(|_| memmem::find_iter(&head, br#""all""#).count() == 1);
    let Some(start) = start.map(|at| at + TABLE.len() - 1) else {
        return serde_json::from_slice(&head).ok();
    };
    let (mut all, mut at) = (Vec::with_capacity((head.len() - start) / 20), start);
    while head[at - 1] != b']' {
        let mut row = [0; 6];
        (*head.get(at)? == b'[').then_some(())?;
        for (cell, ending) in row.iter_mut().zip(b",,,,,]") {
            let (value, end) = number(&head, at + 1)?;
            (*cell, at) = (value.try_into().ok().filter(|_| head[end] == *ending)?, end);
        }
        all.push(row);
        at = matches!(head.get(at + 1)?, b',' | b']').then_some(at + 2)?;
    }
    head.drain(start..at - 1);
    let mut document: Document = serde_json::from_slice(&head).ok()?;
    document.metadata.all.replace(all).map(|_| document)
}

impl Scratch {
    /// `Some(None)` if no entry starts in the piece.
    fn scan(&mut self, input: &dyn Pieces, start: usize, piece: usize) -> Option<Option<Run>> {
        let left = input.length() - start;
        self.window
            .resize(left.min(piece + piece / 16 + ENTRY.len()), 0);
        input.fill(start, &mut self.window)?;
        let Some(mut at) = memmem::find(&self.window, ENTRY).filter(|&at| at < piece) else {
            return Some(None);
        };
        let mut run = Run {
            entries: Vec::new(),
            start: start + at,
            end: 0,
            closes: false,
        };
        while at < piece && !run.closes {
            let Some((entry, end)) = self.entry(at) else {
                // It may only run past the window. Trouble well before the window's end is real.
                let read = self.window.len();
                (read < left && memmem::find(&self.window[at + 1..], ENTRY).is_none())
                    .then_some(())?;
                self.sink.take();
                append(
                    input,
                    &mut self.window,
                    start + read,
                    (read - at).max(piece / 4),
                )?;
                continue;
            };
            run.entries.push(entry);
            (at, run.closes) = (end + 1, self.window[end] == b']');
        }
        Some(Some(Run {
            end: start + at,
            ..run
        }))
    }

    /// The entry at a place in the window, and where the comma or bracket after it is.
    fn entry(&mut self, start: usize) -> Option<(RawEntry, usize)> {
        let bytes = &self.window[..];
        bytes[start..].starts_with(ENTRY).then_some(())?;
        let name_end = string_end(bytes, start + ENTRY.len())?;
        let has_rows = bytes[name_end..].starts_with(ROWS);
        let rows_end = if has_rows {
            rows(bytes, name_end + ROWS.len(), &mut self.sink)?
        } else {
            name_end
        };
        let end = object_end(bytes, rows_end)
            .filter(|&end| matches!(bytes.get(end), Some(b',' | b']')))?;
        self.rest.clear();
        let placeholder: &[u8] = if has_rows {
            br#","coverprofile":null"#
        } else {
            b""
        };
        [&bytes[start..name_end], placeholder, &bytes[rows_end..end]]
            .iter()
            .for_each(|part| self.rest.extend_from_slice(part));
        let mut entry: RawEntry = serde_json::from_slice(&self.rest).ok()?;
        if has_rows {
            let (counts, zero_rows) = self.sink.take();
            entry.coverprofile = Some(Rows(counts, zero_rows));
        }
        Some((entry, end))
    }
}

/// Takes `[block,count],…]`, and gives the place after it.
fn rows(bytes: &[u8], mut at: usize, sink: &mut RowSink) -> Option<usize> {
    if *bytes.get(at)? == b']' {
        return Some(at + 1);
    }
    loop {
        (*bytes.get(at)? == b'[').then_some(())?;
        let (block, comma) = number(bytes, at + 1)?;
        let (count, close) = number(bytes, comma + 1)?;
        (bytes[comma] == b',' && block < u64::from(u32::MAX)).then_some(())?;
        sink.push(BlockId::new(block as usize), count);
        let width = comma - at - 1;
        at = close + 2;
        match bytes.get(close..at)? {
            b"]," => {}
            b"]]" => return Some(at),
            _ => return None,
        }
        while let Some((block, count, length)) = bytes[at..]
            .first_chunk()
            .and_then(|row| usual_row(row, width))
        {
            sink.push(BlockId::new(block), count);
            at += length;
        }
    }
}

/// `[block,count],` with `width` digits of block and one or two of count, and its length.
/// Knowing the width spares the processor a wait for it, so it can work on several rows at once.
#[inline]
fn usual_row(row: &[u8; 16], width: usize) -> Option<(usize, u64, usize)> {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let eight = |at: usize| {
        row.get(at..)?
            .first_chunk()
            .map(|bytes| u64::from_le_bytes(*bytes))
    };
    let rest = eight(1 + width)?;
    let ones = (eight(1)? ^ (EACH_BYTE * u64::from(b'0'))) << (64 - 8 * width);
    let [comma, first, second, ..] = rest.to_le_bytes();
    let (first, second) = (u64::from(first ^ b'0'), u64::from(second ^ b'0'));
    let two = second < 10;
    let well_formed = (row[0] == b'[')
        & (row[1] != b'0')
        & ((ones | ones.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xf0) == 0)
        & (comma == b',')
        & (u64::from(two)..10).contains(&first)
        & ((rest >> (16 + 8 * u32::from(two))) as u16 == u16::from_le_bytes(*b"],"));
    well_formed.then(|| {
        let hundreds = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
        let myriads = (hundreds * 100 + (hundreds >> 16)) & 0x0000_ffff_0000_ffff;
        let block = (myriads & 0xffff) * 10_000 + (myriads >> 32);
        (
            block as usize,
            if two { first * 10 + second } else { first },
            width + 5 + usize::from(two),
        )
    })
}

/// A number and the place after it.
#[inline]
fn number(bytes: &[u8], start: usize) -> Option<(u64, usize)> {
    const SAFE_DIGITS: usize = 19;
    let (mut value, mut at) = (0u64, start);
    while let digit @ 0..10 = bytes.get(at)? ^ b'0' {
        (value, at) = (value.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
    }
    (at == start + 1 || ((2..=SAFE_DIGITS).contains(&(at - start)) && bytes[start] != b'0'))
        .then_some((value, at))
}

/// The place after the quote that ends a string.
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The place after the brace that ends the object which `at` is directly in.
fn object_end(bytes: &[u8], mut at: usize) -> Option<usize> {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::{indexed, write};
    use crate::testing::{any_report, seeded};

    fn written(mut report: Report, name: &str, count: u64) -> Vec<u8> {
        report.entries.push(crate::model::Entry {
            name: name.to_owned(),
            output: Some(name.to_owned()),
            counts: [
                (3, count),
                (4, count % 120),
                (99, count % 11),
                (100, count % 100),
                (101, 1),
            ]
            .map(|(block, count)| (BlockId::new(block), count))
            .into_iter()
            .collect(),
            ..Default::default()
        });
        let mut bytes = Vec::new();
        write(&report, &mut bytes).unwrap();
        bytes
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn it_equals_the_plain_reader(report in any_report(), name in r#"(\{"name":"|[\\"{}\],a日]){0,6}"#, count: u64, shift in 1..64u32, piece in 1..400usize) {
            let bytes = written(report, &name, count >> shift);
            prop_assert_eq!(read_in_pieces_of(&&bytes[..], piece), Some(indexed::read(&bytes).unwrap()));
        }

        #[test]
        fn it_accepts_no_damage_that_the_plain_reader_reads_otherwise(
            report in any_report(),
            edits in prop::collection::vec((0..3500usize, prop::sample::select(br#"0019,[]{}"\ :/-"#.to_vec()), any::<bool>()), 1..3),
            piece in 1..400usize,
        ) {
            let mut bytes = written(report, "Z", 7);
            for (from_end, byte, replaces) in edits {
                let at = bytes.len().saturating_sub(from_end + 250);
                bytes.splice(at..at + usize::from(replaces), [byte]);
            }
            let fast = read_in_pieces_of(&&bytes[..], piece);
            prop_assert!(fast.is_none() || fast == indexed::read(&bytes).ok());
        }
    }
}
