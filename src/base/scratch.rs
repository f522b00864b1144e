//! Folders and files that go when they are dropped.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// The start of the names of this process's scratch folders. It is random, as containers that share
/// a folder may share process ids too.
pub(super) static PREFIX: LazyLock<String> = LazyLock::new(|| {
    format!(
        "noren-{:016x}-",
        RandomState::new().hash_one(std::process::id())
    )
});

pub fn scratch_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix(&*PREFIX).tempdir();
    folder.context("cannot make a temporary folder; set TMPDIR")
}

/// A file with no name, for a child's output. Linux keeps it in memory, and other systems in `folder`.
pub fn scratch_file(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) = rustix::fs::memfd_create("noren", rustix::fs::MemfdFlags::CLOEXEC) {
        return Ok(file.into());
    }
    tempfile::tempfile_in(folder)
}
