//! Reads a file in pieces from several threads, and tells how far a load has come.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::format::json::scan::ReadAt;

const STEPS: u64 = 20;

pub(super) struct Meter<'a> {
    pub total: u64,
    pub done: AtomicU64,
    /// The function that is told each new percentage.
    pub tell: &'a (dyn Fn(u8) + Sync),
}

pub(super) struct MeteredFile<'a> {
    pub file: File,
    pub length: usize,
    pub meter: &'a Meter<'a>,
}

impl Meter<'_> {
    pub fn advance(&self, bytes: usize) {
        let step = |done: u64| (done * STEPS / self.total.max(1)).min(STEPS);
        let before = self.done.fetch_add(bytes as u64, Ordering::Relaxed);
        let reached = step(before + bytes as u64);
        if step(before) < reached {
            (self.tell)((reached * 100 / STEPS) as u8);
        }
    }
}

impl ReadAt for MeteredFile<'_> {
    fn length(&self) -> usize {
        self.length
    }

    // A mapped file would be simpler, but tobari truncates reports in place, which kills whoever has one mapped.
    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()> {
        self.meter.advance(buffer.len());
        read_at(&self.file, offset as u64, buffer)
    }
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> Option<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset).ok()
}

#[cfg(windows)]
fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> Option<()> {
    let length = std::os::windows::fs::FileExt::seek_read(file, buffer, offset).ok()?;
    (length == buffer.len()).then_some(())
}
