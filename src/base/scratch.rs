//! Folders that go when they are dropped.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// Only this process's folders start with it. Containers that share a folder may share ids too.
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
