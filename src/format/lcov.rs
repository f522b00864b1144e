//! Writes lcov: for each file a nameless record of all its lines, then a record per test and file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::base::text;
use crate::model::{BlockId, IdVec, Report};

/// Each line's count: that of its busiest block. `lines` has the lines of each block.
pub(super) fn line_hits(
    rows: impl IntoIterator<Item = (BlockId, u64)>,
    lines: &IdVec<BlockId, Vec<u32>>,
) -> BTreeMap<u32, u64> {
    let mut hits = BTreeMap::new();
    for (block, count) in rows {
        for &line in &lines[block] {
            hits.entry(line)
                .and_modify(|most: &mut u64| *most = count.max(*most))
                .or_insert(count);
        }
    }
    hits
}

pub fn write(
    report: &Report,
    lines: &IdVec<BlockId, Vec<u32>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut record = |name: &str, rows: &[(BlockId, u64)]| -> io::Result<()> {
        for rows in rows.chunk_by(|a, b| report.blocks[a.0].file == report.blocks[b.0].file) {
            let hits = line_hits(rows.iter().copied(), lines);
            writeln!(
                out,
                "TN:{name}\nSF:{}",
                text::clean(&report.files[report.blocks[rows[0].0].file].path)
            )?;
            hits.iter()
                .try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
            writeln!(
                out,
                "LF:{}\nLH:{}\nend_of_record",
                hits.len(),
                hits.values().filter(|&&count| count > 0).count()
            )?;
        }
        Ok(())
    };
    // Readers add records up, so this one counts only what no test accounts for.
    let in_tests = report.sum(&report.entries);
    let outside = report
        .totals_or_sum()
        .into_iter()
        .zip(in_tests)
        .map(|(total, tests)| if tests == 0 { total } else { 0 });
    record(
        "",
        &report.blocks.indices().zip(outside).collect::<Vec<_>>(),
    )?;
    for entry in &report.entries {
        let name = entry.package.as_ref().map_or_else(
            || entry.name.clone(),
            |package| format!("{package}.{}", entry.name),
        );
        record(&test_name(&name), &entry.counts.iter().collect::<Vec<_>>())?;
    }
    Ok(())
}

/// lcov allows only letters, digits and `_`. Any other byte becomes `__` and its hexadecimal.
fn test_name(name: &str) -> String {
    let plain = |at: usize, byte: u8| {
        byte.is_ascii_alphanumeric()
            || (byte == b'_'
                && name
                    .as_bytes()
                    .get(at + 1)
                    .is_none_or(u8::is_ascii_alphanumeric))
    };
    name.bytes()
        .enumerate()
        .map(|(at, byte)| {
            if plain(at, byte) {
                char::from(byte).to_string()
            } else {
                format!("__{byte:02x}")
            }
        })
        .collect()
}
