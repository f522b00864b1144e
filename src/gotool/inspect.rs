//! Asks `assets/inspect`, a small Go program, what only Go's type checker knows.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::command::finish;
use super::toolchain::command_in;
use super::{Invocation, Toolchain};
use crate::base::disk;
use crate::base::hash::sha256;
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;

const FILES: &[(&str, &str)] = &[
    ("main.go", include_str!("../../assets/inspect/main.go")),
    ("data.go", include_str!("../../assets/inspect/data.go")),
    ("probes.go", include_str!("../../assets/inspect/probes.go")),
    ("facts.go", include_str!("../../assets/inspect/facts.go")),
    (
        "harmless.go",
        include_str!("../../assets/inspect/harmless.go"),
    ),
    (
        "mutants.go",
        include_str!("../../assets/inspect/mutants.go"),
    ),
];

/// A package that does not compile may lack only a download, so such an answer is not kept.
#[derive(Deserialize)]
struct Extent {
    whole: bool,
}

pub fn inspect<T: DeserializeOwned>(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    packages: &[String],
    observer: Observer<'_>,
) -> Result<T> {
    parse(&ask(toolchain, question, invocation, packages, observer)?)
}

/// Asks of the whole project, unless the last answer still holds. `sources` tells the state of
/// what Go compiles.
pub fn inspect_or_recall<T: DeserializeOwned>(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    sources: &dyn Fn() -> String,
    observer: Observer<'_>,
) -> Result<T> {
    let go = &toolchain.environment;
    let packages = toolchain.project_patterns();
    let flags = invocation.list_flags();
    let project = format!("{question} {:?} {flags:?}", toolchain.project.root);
    let path = go.cache.join(format!(
        "noren-answer-{}",
        &sha256(project.as_bytes())[..16]
    ));
    let state = || {
        let build = [
            &go.version,
            &go.system,
            &go.architecture,
            &go.cgo,
            &go.experiments,
        ];
        sha256(format!("{build:?} {packages:?} {FILES:?} {}", sources()).as_bytes())
    };
    let before = state();
    if let Some(answer) = fs::read(&path)
        .unwrap_or_default()
        .strip_prefix(before.as_bytes())
        && let Ok(answer) = parse(answer)
    {
        return Ok(answer);
    }
    let answer = ask(toolchain, question, invocation, &packages, observer)?;
    if parse::<Extent>(&answer)?.whole && state() == before {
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

fn ask(
    toolchain: &Toolchain,
    question: &str,
    invocation: &Invocation,
    packages: &[String],
    observer: Observer<'_>,
) -> Result<Vec<u8>> {
    let mut command = command_in(&inspector(toolchain, observer)?, &toolchain.folder);
    command
        .arg(question)
        .args(invocation.list_flags())
        .arg("--")
        .args(packages);
    finish(&mut command, observer)?.or_fail("the packages do not compile")
}

/// It reads the compiler's own output, so each toolchain builds its own, and keeps it beside the
/// build cache.
fn inspector(toolchain: &Toolchain, observer: Observer<'_>) -> Result<PathBuf> {
    let go = &toolchain.environment;
    let identity = sha256(format!("{} {FILES:?}", go.version).as_bytes());
    let kept = go
        .cache
        .join(format!("noren-inspect-{}.exe", &identity[..16]));
    if kept.is_file() {
        return Ok(kept);
    }

    let scratch = scratch_folder()?;
    for (name, text) in FILES {
        fs::write(scratch.path().join(name), text)?;
    }
    let release = go.version.split("go1.").nth(1).unwrap_or("20");
    let minor: String = release.chars().take_while(char::is_ascii_digit).collect();
    fs::write(
        scratch.path().join("go.mod"),
        format!("module inspect\n\ngo 1.{minor}\n"),
    )?;

    let built = kept.with_extension(format!("{}.exe", std::process::id()));
    let mut command = toolchain.go_apart(scratch.path());
    command.args(["build", "-o"]).arg(&built);
    finish(&mut command, observer)?
        .or_fail(&format!("{} cannot build noren's Go helper", go.version))?;
    fs::rename(built, &kept)?;
    Ok(kept)
}
