//! Reads a file in pieces from several threads, and tells how far a load has come.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::format::json::scan::Pieces;

const STEPS: u64 = 20;

pub(super) struct Meter<'a> {
    pub total: u64,
    pub done: AtomicU64,
    /// Takes a percentage.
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
        if step(before) < step(before + bytes as u64) {
            (self.tell)((step(before + bytes as u64) * 100 / STEPS) as u8);
        }
    }
}

impl Pieces for MeteredFile<'_> {
    fn length(&self) -> usize {
        self.length
    }

    // A mapped file would be simpler, but tobari truncates reports in place, which kills whoever has one mapped.
    fn fill(&self, offset: usize, buffer: &mut [u8]) -> Option<()> {
        self.meter.advance(buffer.len());
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_exact_at(&self.file, buffer, offset as u64).ok();
        #[cfg(windows)]
        return (std::os::windows::fs::FileExt::seek_read(&self.file, buffer, offset as u64)
            .ok()?
            == buffer.len())
        .then_some(());
    }
}
