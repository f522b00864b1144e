//! `--run-to-extract`: tobari's own way of getting sources, which runs the binary. Nothing else ever does.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::base::process::ProcessGroup;
use crate::base::text;
use crate::format;
use crate::format::{EXTRACT_VARIABLE, InputContent};

const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn by_running(binary: &Path) -> Result<InputContent> {
    let knows_protocol =
        memchr::memmem::find(&std::fs::read(binary)?, EXTRACT_VARIABLE.as_bytes()).is_some();
    ensure!(
        knows_protocol,
        "it was not built with --embed-code, so running it would only start the program; use --source PATH"
    );
    let scratch = tempfile::tempdir()?;
    let archive = scratch.path().join("sources.tar.gz");
    let stderr_file = scratch.path().join("stderr");
    let mut command = Command::new(binary);
    command
        .env(EXTRACT_VARIABLE, &archive)
        .current_dir(scratch.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(&stderr_file)?);
    let mut child = ProcessGroup::spawn(&mut command)
        .context("cannot run it here; extract its sources on the system that it was built for")?;
    let began = Instant::now();
    let status = child.wait_unless(|| began.elapsed() > TIMEOUT)?;
    let status = status.with_context(|| {
        format!(
            "it gave no sources within {} seconds and was stopped; use --source PATH",
            TIMEOUT.as_secs()
        )
    })?;
    let said = std::fs::read_to_string(stderr_file).unwrap_or_default();
    ensure!(
        status.success() && archive.is_file(),
        "it gave no sources ({status}) {}; use --source PATH",
        text::truncate(said.trim(), 200)
    );
    format::read(std::fs::read(archive)?)
}
