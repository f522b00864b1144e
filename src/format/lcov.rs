//! Writes lcov: for each file a nameless record of all its lines, then a record per test and file.

use std::io::{self, Write};

use super::line_hits::LineHits;
use crate::base::text;
use crate::model::{BlockId, IdVec, Report};

/// Writes a report as lcov. `lines` has the lines of each block.
pub fn write(
    report: &Report,
    lines: &IdVec<BlockId, Vec<u32>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // Readers add records up, so the nameless ones count only what no test accounts for.
    let in_tests = report.sum(&report.entries);
    let outside_tests = report
        .totals_or_sum()
        .into_iter_enumerated()
        .map(|(block, total)| (block, if in_tests[block] == 0 { total } else { 0 }));
    write_records("", outside_tests, report, lines, out)?;

    for entry in &report.entries {
        let name = match &entry.package {
            Some(package) => test_name(&format!("{package}.{}", entry.name)),
            None => test_name(&entry.name),
        };
        write_records(&name, entry.counts.iter(), report, lines, out)?;
    }
    Ok(())
}

/// Writes a record for each file that the ascending `counts` touch.
fn write_records(
    name: &str,
    counts: impl Iterator<Item = (BlockId, u64)>,
    report: &Report,
    lines: &IdVec<BlockId, Vec<u32>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let file_of = |&(block, _): &(BlockId, u64)| report.blocks[block].file;
    let counts: Vec<_> = counts.collect();
    for in_file in counts.chunk_by(|a, b| file_of(a) == file_of(b)) {
        let file = &report.files[file_of(&in_file[0])];
        let hits = LineHits::new(in_file.iter().copied(), lines);
        writeln!(out, "TN:{name}")?;
        writeln!(out, "SF:{}", text::printable(&file.path))?;
        for (line, count) in &hits.by_line {
            writeln!(out, "DA:{line},{count}")?;
        }
        writeln!(out, "LF:{}", hits.lines())?;
        writeln!(out, "LH:{}", hits.covered_lines())?;
        writeln!(out, "end_of_record")?;
    }
    Ok(())
}

/// Escapes a test's name for lcov, which allows only letters, digits and `_`. Any other byte
/// becomes `__` and its hexadecimal.
fn test_name(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    let mut bytes = name.bytes().peekable();
    while let Some(byte) = bytes.next() {
        // Before another underscore or an escape, an underscore would look like the start of one.
        let is_lone_underscore = byte == b'_' && bytes.peek().is_none_or(u8::is_ascii_alphanumeric);
        if byte.is_ascii_alphanumeric() || is_lone_underscore {
            escaped.push(char::from(byte));
        } else {
            escaped.push_str(&format!("__{byte:02x}"));
        }
    }
    escaped
}
