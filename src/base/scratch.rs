//! Folders that go when they are dropped.

use anyhow::{Context, Result};
use tempfile::TempDir;

pub fn scratch_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("noren-").tempdir();
    folder.context("cannot make a temporary folder; set TMPDIR")
}
