//! Asks `assets/inspect`, a small Go program, what only Go's type checker knows.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use super::{GoArguments, Toolchain};
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::base::process::Group;
use crate::base::text;

const FILES: &[(&str, &str)] = &[
    ("main.go", include_str!("../../assets/inspect/main.go")),
    ("data.go", include_str!("../../assets/inspect/data.go")),
    ("probes.go", include_str!("../../assets/inspect/probes.go")),
    (
        "mutants.go",
        include_str!("../../assets/inspect/mutants.go"),
    ),
];

impl Toolchain {
    pub fn inspect<T: DeserializeOwned>(
        &self,
        question: &str,
        arguments: &GoArguments,
        packages: &[String],
        observer: Observer<'_>,
    ) -> Result<T> {
        let scratch = scratch_folder()?;
        let mut command = Command::new(self.inspector(&scratch, observer)?);
        command
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .arg(question)
            .args(arguments.list_flags())
            .arg("--")
            .args(packages);
        let answer = finish(&mut command, observer)?.map_err(|said| {
            anyhow::anyhow!("the packages do not compile: {}", first_lines(&said))
        })?;
        serde_json::from_slice(&answer).context("cannot read the answer of noren's Go helper")
    }

    /// It reads the compiler's own output, so each toolchain builds its own, and keeps it beside the build cache.
    fn inspector(&self, scratch: &tempfile::TempDir, observer: Observer<'_>) -> Result<PathBuf> {
        let go = &self.environment;
        let kept = go.cache.join(format!(
            "noren-inspect-{}.exe",
            &sha256(format!("{} {FILES:?}", go.version).as_bytes())[..16]
        ));
        if kept.is_file() {
            return Ok(kept);
        }
        FILES
            .iter()
            .try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
        let minor: String = go
            .version
            .split("go1.")
            .nth(1)
            .unwrap_or("20")
            .chars()
            .take_while(char::is_ascii_digit)
            .collect();
        fs::write(
            scratch.path().join("go.mod"),
            format!("module inspect\n\ngo 1.{minor}\n"),
        )?;
        let built = kept.with_extension(format!("{}.exe", std::process::id()));
        finish(
            self.go_apart(scratch.path())
                .args(["build", "-o"])
                .arg(&built),
            observer,
        )?
        .map_err(|said| {
            anyhow::anyhow!(
                "{} cannot build noren's Go helper: {}",
                go.version,
                first_lines(&said)
            )
        })?;
        fs::rename(built, &kept)?;
        Ok(kept)
    }
}

pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix("noren-")
        .tempdir()
        .context("cannot make a temporary folder; set TMPDIR")
}

/// Runs a command unless the observer cancels. Gives its output, or its complaints if it failed.
pub fn finish(command: &mut Command, observer: Observer<'_>) -> Result<Result<Vec<u8>, String>> {
    let scratch = scratch_folder()?;
    let (out, err) = (scratch.path().join("out"), scratch.path().join("err"));
    // What a killed `go` leaves behind goes with the folder.
    command
        .env("GOTMPDIR", scratch.path())
        .stdin(std::process::Stdio::null());
    let status = Group::spawn(
        command
            .stdout(fs::File::create(&out)?)
            .stderr(fs::File::create(&err)?),
    )?
    .wait_unless(|| observer.is_cancelled())?;
    ensure!(status.is_some(), "stopped while building");
    Ok(if status.is_some_and(|status| status.success()) {
        Ok(fs::read(out)?)
    } else {
        Err(String::from_utf8_lossy(&fs::read(err)?).into_owned())
    })
}

pub fn first_lines(complaints: &str) -> String {
    text::fit(
        &complaints
            .lines()
            .filter(|line| !line.starts_with('#'))
            .take(3)
            .collect::<Vec<_>>()
            .join("; "),
        400,
    )
}
