//! Puts the recorder into a command of the project's that a test builds with `go build`, `run` or `install`.
//!
//! The recorder in the test's process starts noren in place of that `go`, and noren then becomes it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{PROBES_VARIABLE, RECORDS_VARIABLE};
use crate::gotool::{GoArguments, Invocation, Toolchain};
use crate::source::Project;

/// Follows `toolexec`, in place of a mode.
pub(super) const WORD: &str = "go";
const SETTINGS: &str = "builds.json";
/// With one of these, the test wants a build that the recorder would spoil, or could not be part of.
const OWN_WAYS: &str = "buildmode compiler cover covermode coverpkg linkshared n overlay toolexec";

/// How to build. It lies beside the records, as a test may give `go` a fresh environment.
#[derive(Serialize, Deserialize)]
pub struct Builds {
    go: PathBuf,
    system: String,
    architecture: String,
    root: PathBuf,
    flags: Vec<String>,
    probes: Option<PathBuf>,
}

impl Builds {
    /// `invocation` is that of the tests, with its `-coverpkg` and `-toolexec`.
    pub fn like(toolchain: &Toolchain, invocation: &Invocation, probes: Option<&Path>) -> Self {
        let environment = &toolchain.environment;
        let flag = |name: &str| format!("-{name}={}", invocation.get(name).unwrap_or_default());
        Self {
            go: environment.root.join("bin/go"),
            system: environment.system.clone(),
            architecture: environment.architecture.clone(),
            root: toolchain.project.root.clone(),
            flags: vec![flag("coverpkg"), flag("toolexec")],
            probes: probes.map(Path::to_owned),
        }
    }

    pub fn write(&self, records: &Path) -> Result<()> {
        Ok(fs::write(
            records.join(SETTINGS),
            serde_json::to_vec(self)?,
        )?)
    }

    fn read(records: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(records.join(SETTINGS)).ok()?).ok()
    }

    /// Whether it is our `go`, at work in our project, for this machine.
    fn apply_to(&self, go: &Path, line: &Line<'_>) -> bool {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let is_for_here = ["", &self.system].contains(&&*variable("GOOS"))
            && ["", &self.architecture].contains(&&*variable("GOARCH"));
        // What is installed in the user's own folder would stay there.
        let is_for_keeps = line.verb == "install" && variable("GOBIN").is_empty();
        let folder = Path::new(line.folder).canonicalize().unwrap_or_default();
        let Ok(given) = GoArguments::parse(line.rest) else {
            return false;
        };
        let invocation = Invocation::resolve(&given, &variable("GOFLAGS"));
        is_for_here
            && !is_for_keeps
            && go.canonicalize().ok() == self.go.canonicalize().ok()
            && Project::enclosing(&folder).is_some_and(|project| project.root == self.root)
            && !OWN_WAYS.split(' ').any(|name| invocation.has(name))
            && !given
                .packages
                .first()
                .is_some_and(|package| package.contains('@'))
    }
}

/// The words after `go`.
struct Line<'a> {
    verb: &'a str,
    folder: &'a str,
    /// The verb and any `-C`, which must come before other flags.
    opening: &'a [String],
    rest: &'a [String],
}

impl<'a> Line<'a> {
    fn of(words: &'a [String]) -> Option<Self> {
        let (verb, folder, length) = match words {
            [flag, folder, verb, ..] | [verb, flag, folder, ..] if flag == "-C" => {
                (verb, &**folder, 3)
            }
            [verb, flag, ..] if flag.starts_with("-C=") => {
                (verb, flag.trim_start_matches("-C="), 2)
            }
            [verb, ..] => (verb, ".", 1),
            [] => return None,
        };
        Some(Self {
            verb,
            folder,
            opening: &words[..length],
            rest: &words[length..],
        })
    }
}

/// `words` are the path of `go` and its arguments.
pub(super) fn command(records: &Path, words: &[String]) -> Result<Command> {
    let (go, words) = words.split_first().context("no `go` is named")?;
    let mut command = Command::new(go);
    if let Some(builds) = Builds::read(records)
        && let Some(line) = Line::of(words)
        && builds.apply_to(Path::new(go), &line)
    {
        fs::write(mark(records, std::process::id()), "")?;
        command
            .args(line.opening)
            .args(builds.flags)
            .args(line.rest);
        command.env(RECORDS_VARIABLE, records);
        command.envs(builds.probes.map(|folder| (PROBES_VARIABLE, folder)));
    } else {
        command.args(words);
    }
    Ok(command)
}

pub fn was_built_with_recorder(records: &Path, process: u32) -> bool {
    mark(records, process).exists()
}

fn mark(records: &Path, process: u32) -> PathBuf {
    records.join(format!("{process}.built"))
}
