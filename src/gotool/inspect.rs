//! Asks noren's small Go programs what only Go's type checker knows.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::command::run_to_end;
use super::helper::Helper;
use super::{Invocation, Toolchain, cache_files};
use crate::base::disk;
use crate::base::hash::sha256;
use crate::base::observer::Observer;

/// The character that the Go helper writes where a site's number belongs.
pub const NUMBER_MARK: char = '\x03';

/// The part of a helper's answer that says whether all packages compiled. One that did not may lack
/// only a download, so such an answer is not cached.
#[derive(Deserialize)]
struct Completeness {
    whole: bool,
}

pub fn inspect<T: DeserializeOwned>(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    packages: &[String],
    observer: Observer<'_>,
) -> Result<T> {
    let mut command = command_for(toolchain, question, invocation, packages, observer)?;
    parse(&ask(&mut command, observer)?)
}

/// Replays the tracer's logs in a folder. Each package's is named by the hash of its import path.
pub fn replay_logs<T: DeserializeOwned>(
    toolchain: &Toolchain,
    logs: &Path,
    invocation: &Invocation,
    packages: &[String],
    observer: Observer<'_>,
) -> Result<T> {
    let mut command = command_for(toolchain, "traces", invocation, packages, observer)?;
    parse(&ask(command.env("NOREN_TRACE_LOGS", logs), observer)?)
}

/// As [`inspect`], but gives the cached answer if that still holds. `sources` gives the state of
/// what Go compiles.
pub fn inspect_cached<T: DeserializeOwned>(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    packages: &[String],
    sources: &dyn Fn() -> String,
    observer: Observer<'_>,
) -> Result<T> {
    let go = &toolchain.environment;
    let flags = invocation.list_flags();
    let project = format!("{question} {:?} {flags:?}", toolchain.project.root);
    let path = cache_files::path_of(go, "answer", &project);
    let state = || {
        let build = [
            &go.version,
            &go.system,
            &go.architecture,
            &go.cgo,
            &go.experiments,
        ];
        sha256(
            format!(
                "{build:?} {packages:?} {:?} {}",
                Helper::answering(question, toolchain),
                sources()
            )
            .as_bytes(),
        )
    };
    let before = state();
    if let Some(answer) = fs::read(&path)
        .unwrap_or_default()
        .strip_prefix(before.as_bytes())
        && let Ok(answer) = parse(answer)
    {
        return Ok(answer);
    }
    let mut command = command_for(toolchain, question, invocation, packages, observer)?;
    let answer = ask(&mut command, observer)?;
    if parse::<Completeness>(&answer)?.whole && state() == before {
        // It only saves time.
        let _ = disk::write_atomically(&path, |out| {
            out.write_all(&[before.as_bytes(), &answer].concat())
        });
    }
    parse(&answer)
}

fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T> {
    serde_json::from_slice(answer).context("cannot read the answer of noren's Go helper")
}

fn ask(command: &mut Command, observer: Observer<'_>) -> Result<Vec<u8>> {
    run_to_end(command, observer)?.or_fail("the packages do not compile")
}

fn command_for(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    packages: &[String],
    observer: Observer<'_>,
) -> Result<Command> {
    let helper = Helper::answering(question, toolchain);
    let mut command = toolchain.command(&helper.program(toolchain, observer)?);
    // go/packages asks `go` for its version in a way that switches to no other toolchain.
    command.env("PATH", toolchain.path_for_tests()?);
    command
        .arg(question)
        .args(invocation.list_flags())
        .arg("--")
        .args(packages);
    Ok(command)
}
