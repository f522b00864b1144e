//! Running `go` and its tools for their answer.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::base::job_control;
use crate::base::observer::{Cancelled, Observer};
use crate::base::process::ProcessGroup;
use crate::base::scratch::scratch_folder;
use crate::base::text;

/// The result of a command that ran to its end: its output, or its standard error if it failed.
pub enum CommandResult {
    Succeeded(Vec<u8>),
    Failed(String),
}

impl CommandResult {
    /// The command's output, or an error that starts with `trouble`.
    pub fn or_fail(self, trouble: &str) -> Result<Vec<u8>> {
        match self {
            Self::Succeeded(output) => Ok(output),
            Self::Failed(stderr) => bail!("{trouble}: {}", first_lines(&stderr)),
        }
    }
}

/// Runs a quick command and gives its output. If it fails, the error has its standard error.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    output_for(command, Stdio::null())
}

pub fn output_for(command: &mut Command, input: Stdio) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let done = job_control::output(command, input)
        .with_context(|| format!("cannot start `{program}`; install Go and put it on the PATH"))?;
    if !done.status.success() {
        let verb = command
            .get_args()
            .next()
            .unwrap_or_default()
            .to_string_lossy();
        let complaint = String::from_utf8_lossy(&done.stderr)
            .lines()
            .take(6)
            .join("; ");
        bail!(
            "`{program} {verb}` failed: {}",
            text::truncate(&complaint, 600)
        );
    }
    Ok(done.stdout)
}

/// Runs a slow command to its end. It is an error if the observer cancels first.
pub fn run_to_end(command: &mut Command, observer: Observer<'_>) -> Result<CommandResult> {
    let scratch = scratch_folder()?;
    let printed = scratch.path().join("out");
    let stderr = scratch.path().join("err");
    // What a killed `go` leaves behind goes with the folder.
    command.env("GOTMPDIR", scratch.path());
    command
        .stdin(Stdio::null())
        .stdout(File::create(&printed)?)
        .stderr(File::create(&stderr)?);
    let status = ProcessGroup::spawn(command)?.wait_unless(|| observer.is_cancelled())?;
    if status.ok_or(Cancelled)?.success() {
        return Ok(CommandResult::Succeeded(fs::read(printed)?));
    }
    Ok(CommandResult::Failed(
        String::from_utf8_lossy(&fs::read(stderr)?).into_owned(),
    ))
}

pub fn first_lines(stderr: &str) -> String {
    let lines = stderr.lines().filter(|line| !line.starts_with('#'));
    text::truncate(&lines.take(3).join("; "), 400)
}
