//! The fast way through a third-generation report as tobari and noren write it: on one line, with no spaces.
//!
//! Threads read a piece each and take the rows, which are nearly all of the file, straight from the bytes.
//! Everything else goes through `indexed`, which also takes over at the first surprise and words every error.

use memchr::memmem;
use rayon::prelude::*;

use super::indexed::{IndexedDocument, RawEntry};
use super::tokens;
use crate::model::{Report, RowSink};

const COUNTS: &[u8] = br#","counts":["#;
const TABLE: &[u8] = br#","all":[["#;
const ENTRY: &[u8] = br#"{"name":""#;
const ROWS: &[u8] = br#","coverprofile":["#;

/// Bytes that can be read at any place, from any thread.
pub trait ReadAt: Sync {
    fn length(&self) -> usize;
    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()>;
}

impl ReadAt for &[u8] {
    fn length(&self) -> usize {
        self.len()
    }

    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()> {
        buffer.copy_from_slice(self.get(offset..offset + buffer.len())?);
        Some(())
    }
}

pub fn read(input: &dyn ReadAt) -> Option<Report> {
    // Small enough to stay in the processor's cache between being read and being scanned.
    read_in_pieces_of(input, 512 << 10)
}

fn read_in_pieces_of(input: &dyn ReadAt, piece: usize) -> Option<Report> {
    let head = head(input, piece)?;
    let first_entry = head.len() + COUNTS.len();
    let scan = || {
        (first_entry..input.length())
            .into_par_iter()
            .step_by(piece)
            .map_init(Scanner::default, |scanner, start| {
                scanner.scan(input, start, piece)
            })
            .collect::<Option<Vec<Stretch>>>()
    };
    let (document, stretches) = rayon::join(|| parse_head(head), scan);
    let all = Stretch::join(stretches?, first_entry)?;
    let tail = parse_tail(input, all.end)?;
    if tail.noren.is_some() {
        return None;
    }
    let document = IndexedDocument {
        counts: Some(all.entries),
        allcounts: tail.allcounts,
        ..document?
    };
    document.into_report().ok()
}

/// Adds up to `length` bytes of the input to a buffer.
fn append(input: &dyn ReadAt, onto: &mut Vec<u8>, offset: usize, length: usize) -> Option<()> {
    let before = onto.len();
    onto.resize(before + length.min(input.length() - offset), 0);
    input.fill(offset, &mut onto[before..])
}

/// Everything before the entries.
fn head(input: &dyn ReadAt, piece: usize) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    append(input, &mut head, 0, 16)?;
    if !head.starts_with(br#"{"metadata":{""#) && !head.starts_with(br#"{"noren":{""#) {
        return None;
    }
    while head.len() < input.length() {
        let read = head.len();
        append(input, &mut head, read, piece)?;
        // The key may lie across two pieces.
        let from = read.saturating_sub(COUNTS.len());
        if let Some(at) = memmem::find(&head[from..], COUNTS) {
            head.truncate(from + at);
            let has = |key: &str| memmem::find(&head, key.as_bytes()).is_some();
            let has_counts = has(r#""allcounts""#) || has(r#""counts""#);
            return if has_counts { None } else { Some(head) };
        }
    }
    None
}

/// Parses everything before the entries. It takes the table of blocks straight from the bytes too,
/// as with a report per package that is most of the file.
fn parse_head(mut head: Vec<u8>) -> Option<IndexedDocument> {
    /// A low guess at the size of one row of the table, for reserving memory.
    const BYTES_PER_BLOCK: usize = 20;

    head.push(b'}');
    let start = match memmem::find(&head, TABLE) {
        Some(key) if memmem::find_iter(&head, br#""all""#).count() == 1 => key + TABLE.len() - 1,
        _ => return serde_json::from_slice(&head).ok(),
    };
    let mut table = Vec::with_capacity((head.len() - start) / BYTES_PER_BLOCK);
    let end = tokens::table(&head, start, &mut table)?;

    // An empty list stays behind. If serde finds it in the metadata, the table was the right one.
    head.drain(start..end - 1);
    let mut document: IndexedDocument = serde_json::from_slice(&head).ok()?;
    *document.metadata.all.as_mut()? = table;
    Some(document)
}

/// Everything after the entries, as a document of its own.
fn parse_tail(input: &dyn ReadAt, start: usize) -> Option<IndexedDocument> {
    let mut tail = br#"{"metadata":{},"counts":[]"#.to_vec();
    append(input, &mut tail, start, input.length() - start)?;
    serde_json::from_slice(&tail).ok()
}

/// Entries that follow each other, and where in the input the first starts and the last ends.
#[derive(Default)]
struct Stretch {
    entries: Vec<RawEntry>,
    start: usize,
    end: usize,
    closes_list: bool,
}

impl Stretch {
    fn starting_at(start: usize) -> Self {
        Self {
            start,
            end: start,
            ..Self::default()
        }
    }

    /// Joins the stretches into the whole list of entries. `None` unless they form an unbroken
    /// chain, which alone shows that each piece began at a real entry.
    fn join(stretches: Vec<Self>, start: usize) -> Option<Self> {
        let mut all = Self::starting_at(start);
        all.entries
            .reserve_exact(stretches.iter().map(|stretch| stretch.entries.len()).sum());
        for stretch in stretches {
            if stretch.entries.is_empty() {
                continue;
            }
            if all.closes_list || stretch.start != all.end {
                return None;
            }
            all.entries.extend(stretch.entries);
            all.end = stretch.end;
            all.closes_list = stretch.closes_list;
        }
        all.closes_list.then_some(all)
    }
}

/// One thread's buffers.
#[derive(Default)]
struct Scanner {
    window: Vec<u8>,
    sink: RowSink,
    /// An entry without its rows, for serde.
    rest: Vec<u8>,
}

impl Scanner {
    /// The entries that start within one piece, which may be none.
    fn scan(&mut self, input: &dyn ReadAt, start: usize, piece: usize) -> Option<Stretch> {
        let left = input.length() - start;
        self.window
            .resize(left.min(piece + piece / 16 + ENTRY.len()), 0);
        input.fill(start, &mut self.window)?;

        let mut at = memmem::find(&self.window, ENTRY).unwrap_or(piece);
        let mut stretch = Stretch::starting_at(start + at);
        while at < piece && !stretch.closes_list {
            if let Some(end) = self.take_entry(at, &mut stretch.entries) {
                at = end + 1;
                stretch.end = start + at;
                stretch.closes_list = self.window[end] == b']';
                continue;
            }
            // It may only run past the window. Trouble well before the window's end is real.
            let read = self.window.len();
            if read >= left || memmem::find(&self.window[at + 1..], ENTRY).is_some() {
                return None;
            }
            // The entry is read again from its start, so the rows so far must go.
            self.sink.take();
            let more = (read - at).max(piece / 4);
            append(input, &mut self.window, start + read, more)?;
        }
        Some(stretch)
    }

    /// Takes the entry at a place in the window, and says where the comma or bracket after it is.
    fn take_entry(&mut self, start: usize, entries: &mut Vec<RawEntry>) -> Option<usize> {
        let bytes = self.window.as_slice();
        if !bytes[start..].starts_with(ENTRY) {
            return None;
        }
        let name_end = tokens::string_end(bytes, start + ENTRY.len())?;
        let has_rows = bytes[name_end..].starts_with(ROWS);
        let rows_end = if has_rows {
            tokens::rows(bytes, name_end + ROWS.len(), &mut self.sink)?
        } else {
            name_end
        };
        let end = tokens::object_end(bytes, rows_end)?;
        if !matches!(bytes.get(end), Some(b',' | b']')) {
            return None;
        }

        self.rest.clear();
        self.rest.extend_from_slice(&bytes[start..name_end]);
        if has_rows {
            // The key stays, so that serde refuses a second one.
            self.rest.extend_from_slice(br#","coverprofile":null"#);
        }
        self.rest.extend_from_slice(&bytes[rows_end..end]);
        let mut entry: RawEntry = serde_json::from_slice(&self.rest).ok()?;
        if has_rows {
            entry.coverprofile = self.sink.take();
        }
        entries.push(entry);
        Some(end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::json::indexed;
    use crate::format::json::write::write;
    use crate::model::Entry;
    use crate::testing::{any_report, counts, seeded};

    /// The report and one more entry, whose rows have several widths of block and count.
    fn written(mut report: Report, name: &str, count: u64) -> Vec<u8> {
        report.entries.push(Entry {
            name: name.to_owned(),
            output: Some(name.to_owned()),
            counts: counts(&[
                (3, count),
                (4, count % 120),
                (99, count % 11),
                (100, count % 100),
                (101, 1),
            ]),
            ..Entry::default()
        });
        let mut bytes = Vec::new();
        write(&report, &mut bytes).unwrap();
        bytes
    }

    /// An edit that puts one byte of JSON's syntax in place of none or one.
    #[derive(Debug)]
    struct Edit {
        from_end: usize,
        byte: u8,
        removed: usize,
    }

    fn any_edit() -> impl Strategy<Value = Edit> {
        let byte = prop::sample::select(br#"0019,[]{}"\ :/-"#.to_vec());
        (250..3750usize, byte, 0..=1usize).prop_map(|(from_end, byte, removed)| Edit {
            from_end,
            byte,
            removed,
        })
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn it_equals_the_plain_reader(
            report in any_report(),
            name in r#"(\{"name":"|[\\"{}\],a日]){0,6}"#,
            count: u64,
            shift in 1..64u32,
            piece in 1..400usize,
        ) {
            let bytes = written(report, &name, count >> shift);
            let fast = read_in_pieces_of(&bytes.as_slice(), piece);
            prop_assert_eq!(fast, Some(indexed::read(&bytes).unwrap()));
        }

        #[test]
        fn it_accepts_no_damage_that_the_plain_reader_reads_otherwise(
            report in any_report(),
            edits in prop::collection::vec(any_edit(), 1..3),
            piece in 1..400usize,
        ) {
            let mut bytes = written(report, "Z", 7);
            for edit in edits {
                let at = bytes.len().saturating_sub(edit.from_end);
                bytes.splice(at..at + edit.removed, [edit.byte]);
            }
            let fast = read_in_pieces_of(&bytes.as_slice(), piece);
            prop_assert!(fast.is_none() || fast == indexed::read(&bytes).ok());
        }
    }
}
