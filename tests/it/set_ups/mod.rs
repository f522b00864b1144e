//! Tables of set-ups, each held against stock `go test`. A new set-up is one more row.

mod as_go_test;
mod changes;
mod git;
mod go_test;
mod isolated;
mod partial_runs;
mod processes;
mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, NOREN, Ran};

/// A project, and where and how commands run in it.
struct Site {
    folder: Folder,
    /// From the folder.
    current: &'static str,
    /// `$TOP` in a value stands for the folder.
    environment: Vec<(&'static str, &'static str)>,
}

/// Each test's outcome, by package and name.
type Outcomes = BTreeMap<String, String>;

impl Site {
    fn new(folder: Folder) -> Self {
        Self {
            folder,
            current: "",
            environment: Vec::new(),
        }
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = self.folder.command(program, &[]);
        command.args(shlex::split(line).unwrap());
        command.current_dir(self.folder.path(self.current));
        // noren is `$NOREN` in scripts, where git needs an author and no settings of the user's.
        command
            .env("NOREN", NOREN)
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        for (name, value) in &self.environment {
            command.env(
                name,
                value.replace("$TOP", &self.folder.root().to_string_lossy()),
            );
        }
        command
    }

    fn noren(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(NOREN, line))
    }

    fn go(&self, line: &str) -> Ran {
        Ran::of(&mut self.command("go", line))
    }

    /// Runs `go` with the `GOFLAGS` that `noren flags` prints, given some options.
    fn go_with_flags(&self, options: &str, line: &str) -> Ran {
        let flags = self.noren(&format!("flags {options}")).ok().out;
        Ran::of(self.command("go", line).env("GOFLAGS", flags.trim()))
    }

    /// Runs a script at the top.
    fn shell(&self, script: &str) -> Ran {
        let mut command = self.command("sh", "-ec");
        Ran::of(command.arg(script).current_dir(self.folder.root()))
    }

    /// The entries of every recorded package.
    fn entries(&self) -> Vec<Value> {
        let report = self.noren("export --format tobari").ok().json();
        report["counts"].as_array().unwrap().clone()
    }

    fn outcomes(&self) -> Outcomes {
        let mut outcomes = Outcomes::new();
        for entry in self.entries() {
            let [package, outcome] = ["package", "outcome"].map(|key| text(&entry["noren"][key]));
            outcomes.insert(format!("{package} {}", text(&entry["name"])), outcome);
        }
        outcomes
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// From the output of `go test -json`.
fn outcomes_in(events: &str) -> Outcomes {
    let mut outcomes = Outcomes::new();
    for line in events.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let [action, package, test] = ["Action", "Package", "Test"].map(|key| text(&event[key]));
        if !test.is_empty() && ["pass", "fail", "skip"].contains(&action.as_str()) {
            outcomes.insert(format!("{package} {test}"), action);
        }
    }
    outcomes
}

/// The blocks of a coverprofile, without their folders, and whether each ran.
fn blocks_in(profile: &str) -> BTreeSet<(String, bool)> {
    let mut blocks = BTreeMap::new();
    for row in profile.lines().skip(1) {
        let (block, count) = row.rsplit_once(' ').unwrap();
        let block = block.rsplit('/').next().unwrap();
        *blocks.entry(block.to_owned()).or_default() |= count != "0";
    }
    blocks.into_iter().collect()
}
