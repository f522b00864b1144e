//! Bounds on input, far above real use, so that a bad file is refused before it exhausts the machine.
//! `docs/inputs.md` lists them.

use anyhow::{Result, ensure};

use crate::base::text;
use crate::model::Report;

pub const INPUT_BYTES: u64 = 4 << 30;
pub const INFLATED_BYTES: u64 = 4 << 30;
/// How many times its own size an input may inflate to. Reports reach about 20.
pub const INFLATION_RATIO: u64 = 500;
/// The size that any input may inflate to, whatever the ratio.
pub const INFLATION_ALLOWANCE: u64 = 256 << 20;
pub const SOURCE_BYTES: u64 = 64 << 20;
pub const ENTRIES: usize = 5_000_000;
pub const NAME_BYTES: usize = 64 << 10;
pub const NAME_DEPTH: usize = 1_000;
/// The longest line in TOON or a coverprofile. JSON has no such limit, as it is all one line.
pub const LINE_BYTES: usize = 16 << 20;

pub fn size(bytes: u64) -> String {
    if bytes >= 1 << 30 {
        format!("{} GiB", bytes >> 30)
    } else if bytes >= 1 << 20 {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{} KiB", bytes >> 10)
    }
}

/// Fails unless this process can get `bytes` of memory. An input takes about its own size, and
/// asking for that first gives an error in place of an abort.
pub fn check_memory(bytes: u64) -> Result<()> {
    let mut room: Vec<u8> = Vec::new();
    let is_granted = room.try_reserve_exact(usize::try_from(bytes)?).is_ok();
    std::hint::black_box(room);
    ensure!(
        is_granted,
        "it takes about {} of memory, which this process cannot get; raise `ulimit -v`, or split it up",
        size(bytes)
    );
    Ok(())
}

/// How much may be inflated in a search through a binary.
pub(super) fn inflated_from_binary(file: &[u8]) -> u64 {
    (file.len() as u64 * 20).min(INFLATED_BYTES)
}

pub fn check_name(name: &str) -> Result<()> {
    let shown = || text::truncate(name, 40);
    ensure!(
        name.len() <= NAME_BYTES,
        "the name {} is over the limit of {}; shorten it",
        shown(),
        size(NAME_BYTES as u64)
    );
    let depth = memchr::memchr_iter(b'/', name.as_bytes()).count();
    ensure!(
        depth < NAME_DEPTH,
        "the name {} nests deeper than the limit of {NAME_DEPTH} levels; shorten it",
        shown()
    );
    Ok(())
}

pub fn check_entries(entries: usize) -> Result<()> {
    ensure!(
        entries <= ENTRIES,
        "it has more entries than the limit of {ENTRIES}; split it up"
    );
    Ok(())
}

pub fn check_report(report: &Report) -> Result<()> {
    check_entries(report.entries.len())?;
    for entry in &report.entries {
        check_name(&entry.name)?;
    }
    for file in &report.files {
        check_name(&file.path)?;
    }
    Ok(())
}
