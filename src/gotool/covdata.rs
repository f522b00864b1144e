//! Go's `covdata`, which reads the files in a `GOCOVERDIR`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::command::output;
use crate::base::scratch::scratch_folder;

/// The coverprofile of some files of metadata and counters. covdata reads only whole folders, so
/// it is given a copy of just these.
pub fn coverprofile(files: &[&PathBuf]) -> Result<Vec<u8>> {
    let scratch = scratch_folder()?;
    for path in files {
        let copy = scratch.path().join(path.file_name().unwrap_or_default());
        fs::copy(path, copy).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let mut command = Command::new("go");
    // With an empty value, `go` would take the flags from `go env -w`.
    command.current_dir(scratch.path()).env("GOFLAGS", " ");
    output(command.args(["tool", "covdata", "textfmt", "-i=.", "-o=profile"]))
        .context("Go's covdata cannot read it")?;
    Ok(fs::read(scratch.path().join("profile"))?)
}
