//! Puts the recorder into a command of the project's that a test builds with `go build`, `run` or `install`.
//!
//! The recorder in the test's process starts noren in place of that `go`, and noren then becomes it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{PROBES_VARIABLE, RECORDS_VARIABLE};
use crate::gotool::command::output;
use crate::gotool::{GoArguments, Invocation, Toolchain};
use crate::source::Project;

/// The word after `noren toolexec`, in place of a mode, that makes noren stand in for `go`.
pub(super) const WORD: &str = "go";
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
    /// The folder that the patterns of `covered` start from.
    folder: PathBuf,
    covered: String,
    wrapper: String,
    probes: Option<PathBuf>,
}

impl ChildBuildSettings {
    /// The settings for building as the tests were built. `invocation` is that of the tests, with
    /// its `-coverpkg` and `-toolexec`.
    pub fn like(toolchain: &Toolchain, invocation: &Invocation, probes: Option<&Path>) -> Self {
        let environment = &toolchain.environment;
        let flag = |name: &str| invocation.get(name).unwrap_or_default().to_owned();
        Self {
            go: environment.root.join("bin/go"),
            system: environment.system.clone(),
            architecture: environment.architecture.clone(),
            root: toolchain.project.root.clone(),
            folder: toolchain.folder.clone(),
            covered: flag("coverpkg"),
            wrapper: flag("toolexec"),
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

    /// The flags that put the recorder into a build. `None` to leave the command line as it is.
    fn flags_for(&self, go: &Path, line: &GoCommandLine<'_>) -> Option<[String; 2]> {
        let given = GoArguments::parse(line.rest).ok()?;
        let invocation = Invocation::resolve(&given, &variable("GOFLAGS"));
        let has_own_way = INCOMPATIBLE_FLAGS
            .split(' ')
            .any(|name| invocation.has(name));
        if has_own_way || !self.is_native_project_build(go, line) {
            return None;
        }
        let covered = self.covered_among(line, &invocation)?;
        Some([
            format!("-coverpkg={covered}"),
            format!("-toolexec={}", self.wrapper),
        ])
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

    /// The `-coverpkg` for a build: the covered packages that it links. They are named one by one,
    /// as Go warns of a pattern that fits none, and a test may mind that.
    fn covered_among(&self, line: &GoCommandLine<'_>, invocation: &Invocation) -> Option<String> {
        let list = |folder: &Path, how: &str, patterns: Vec<&str>| {
            let mut command = Command::new(&self.go);
            command
                .current_dir(folder)
                .args(["list", "-e", how, "-f", "{{.ImportPath}} {{.Dir}}"]);
            command
                .args(invocation.list_flags())
                .arg("--")
                .args(patterns);
            String::from_utf8(output(&mut command).ok()?).ok()
        };
        let covered = list(&self.folder, "-find", self.covered.split(',').collect())?;
        let folders: BTreeSet<&str> = covered
            .lines()
            .filter_map(|row| Some(row.split_once(' ')?.1))
            .collect();
        let linked = list(Path::new(line.folder), "-deps", line.packages(invocation))?;
        let rows = linked.lines().filter_map(|row| row.split_once(' '));
        let paths = rows
            .filter(|(_, folder)| folders.contains(folder))
            .map(|(path, _)| path)
            .join(",");
        (!paths.is_empty()).then_some(paths)
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// The words after `go`.
struct GoCommandLine<'a> {
    verb: &'a str,
    folder: &'a str,
    /// The verb and any `-C`, which must come before other flags.
    opening: &'a [String],
    rest: &'a [String],
}

impl<'a> GoCommandLine<'a> {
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

    /// The packages to build, without the arguments that `go run` hands to the program.
    fn packages<'i>(&self, invocation: &'i Invocation) -> Vec<&'i str> {
        let mut words: Vec<&str> = invocation.packages().iter().map(String::as_str).collect();
        if self.verb == "run" {
            let files = words
                .iter()
                .take_while(|word| word.ends_with(".go"))
                .count();
            words.truncate(files.max(1));
        }
        words
    }
}

/// The `go` command to run for a test, with the recorder where that fits. `words` are the path of
/// `go` and its arguments.
pub(super) fn command(records: &Path, words: &[String]) -> Result<Command> {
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
