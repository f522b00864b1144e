//! Puts the recorder into a command of the project's that a test builds with `go build`, `run` or `install`.
//!
//! The recorder in the test's process starts noren in place of that `go`, and noren then becomes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::link::RECORDS_VARIABLE;
use super::probes::{PROBES_VARIABLE, ProbeMarks};
use crate::gotool::command_line::GoCommandLine;
use crate::gotool::toolexec::Mode;
use crate::gotool::{GoArguments, Invocation, Toolchain};
use crate::source::Project;

/// The word after `noren toolexec`, in place of a mode, that makes noren stand in for `go`.
pub const BUILD_WORD: &str = "go";
const SETTINGS: &str = "builds.json";
/// The flags that ask for a build which the recorder would spoil, or could not be part of.
const INCOMPATIBLE_FLAGS: &str =
    "buildmode compiler cover covermode coverpkg linkshared n overlay toolexec";

/// The settings for building a test's commands with the recorder. They are stored beside the
/// records, as a test may give `go` a fresh environment.
#[derive(Serialize, Deserialize)]
pub struct ChildBuildSettings {
    go: PathBuf,
    system: String,
    architecture: String,
    root: PathBuf,
    /// The folder of the probes, if the tests have any.
    probes: Option<PathBuf>,
    marks: ProbeMarks,
}

impl ChildBuildSettings {
    pub fn of(toolchain: &Toolchain) -> Self {
        let environment = &toolchain.environment;
        Self {
            go: environment.program(),
            system: environment.system.clone(),
            architecture: environment.architecture.clone(),
            root: toolchain.project.root.clone(),
            probes: None,
            marks: ProbeMarks::default(),
        }
    }

    pub fn with_probes(self, folder: &Path, marks: ProbeMarks) -> Self {
        Self {
            probes: Some(folder.to_owned()),
            marks,
            ..self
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

    /// The flags that put the recorder into a build. `None` to leave the command line as it is.
    fn flags_for(&self, go: &Path, line: &GoCommandLine<'_>) -> Option<Vec<String>> {
        let given = GoArguments::parse(line.rest).ok()?;
        let invocation = Invocation::resolve(&given, &variable("GOFLAGS"));
        let has_own_way = INCOMPATIBLE_FLAGS
            .split(' ')
            .any(|name| invocation.has(name));
        let would_lose_probes = !self.marks.is_empty() && invocation.has("gcflags");
        if has_own_way || would_lose_probes || !self.is_native_project_build(go, line) {
            return None;
        }
        let folder = Path::new(line.folder).canonicalize().ok()?;
        let mut flags = self.marks.flags(&folder, &BTreeMap::new());
        flags.push(format!("-toolexec={}", Mode::Tests.wrapper().ok()?));
        Some(flags)
    }

    /// Whether the command uses the tests' own `go`, in this project, to build for this machine.
    fn is_native_project_build(&self, go: &Path, line: &GoCommandLine<'_>) -> bool {
        let is_for_here = ["", &self.system].contains(&&*variable("GOOS"))
            && ["", &self.architecture].contains(&&*variable("GOARCH"));
        // What is installed in the user's own folder would stay there.
        let is_for_keeps = line.verb == "install" && variable("GOBIN").is_empty();
        let folder = Path::new(line.folder).canonicalize().unwrap_or_default();
        is_for_here
            && !is_for_keeps
            && go.canonicalize().ok() == self.go.canonicalize().ok()
            && Project::enclosing(&folder).is_some_and(|project| project.root == self.root)
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// The `go` command to run for a test, with the recorder where that fits. `words` are the path of
/// `go` and its arguments.
pub fn child_build(records: &Path, words: &[String]) -> Result<Command> {
    let (go, words) = words.split_first().context("no `go` is named")?;
    let mut command = Command::new(go);
    if let Some(builds) = ChildBuildSettings::read(records)
        && let Some(line) = GoCommandLine::of(words)
        && let Some(flags) = builds.flags_for(Path::new(go), &line)
    {
        fs::write(mark(records, std::process::id()), "")?;
        command.args(line.opening).args(flags).args(line.rest);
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
