//! Go's `covdata`, which reads the files in a `GOCOVERDIR`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail};

use super::command::{CommandResult, first_lines, run_to_end};
use crate::base::observer::Observer;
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
    command.args(["tool", "covdata", "textfmt", "-i=.", "-o=profile"]);
    if let CommandResult::Failed(stderr) =
        run_to_end(&mut command, Observer::silent(&AtomicBool::new(false)))
            .context("only Go's covdata can read it; install Go and put it on the PATH")?
    {
        let cause = first_lines(&stderr).replace("error: ", "");
        bail!(
            "Go's covdata cannot read it: {cause}; copy the folder again, or empty it and run the program"
        );
    }
    Ok(fs::read(scratch.path().join("profile"))?)
}
