//! Runs some tests of one built package, within limits, and says how each ended.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::Job;
use crate::base::process::Group;
use crate::gotool::inspect::{finish, first_lines};
use crate::gotool::selector;
use crate::model::{NodeId, Outcome, PackageId, TestId};

/// A mutant can print for ever.
const OUTPUT_BYTES: u64 = 128 << 20;
/// `-test.v=test2json` starts the lines of package `testing` with this, so a test's own output cannot pass for them.
const MARK: u8 = 0x16;

pub(super) struct Binary {
    path: PathBuf,
    folder: PathBuf,
    package: PackageId,
}

#[derive(Clone, Copy)]
pub(super) struct Conditions {
    /// From 1. With 0, no mutant is on.
    pub mutant: usize,
    pub limit: Duration,
    pub stop_at_failure: bool,
    pub profile: bool,
}

#[derive(Default)]
pub(super) struct Ran {
    /// The tests and parents that started.
    pub nodes: BTreeMap<NodeId, (Outcome, f64)>,
    pub passed: bool,
    pub timed_out: bool,
    pub seconds: f64,
    /// The blocks that ran, as a coverprofile spells them.
    pub blocks: Vec<String>,
}

impl Conditions {
    pub const PLAIN: Self = Self {
        mutant: 0,
        limit: Duration::from_secs(600),
        stop_at_failure: false,
        profile: false,
    };
}

impl Binary {
    pub fn build(
        job: &Job<'_>,
        package: PackageId,
        folder: &Path,
        kind: &str,
        flags: &[String],
    ) -> Result<Self> {
        let (name, path) = (
            &job.suite.coverage.packages[package].name,
            job.scratch
                .path()
                .join(format!("{}-{kind}.test.exe", package.index())),
        );
        let mut command = job.toolchain.go();
        command
            .args(["test", "-c", "-vet=off", "-o"])
            .arg(&path)
            .args(job.settings.arguments.build_flags())
            .args(flags)
            .arg(name);
        finish(&mut command, job.observer)?
            .map_err(|said| anyhow!("the tests of {name} do not build: {}", first_lines(&said)))?;
        ensure!(
            path.exists(),
            "{name} has no tests any more; record again with `noren run`"
        );
        Ok(Self {
            path,
            folder: folder.to_owned(),
            package,
        })
    }

    /// `tests` are ascending. An error means that the user or the budget stopped it.
    pub fn run(&self, job: &Job<'_>, tests: &[TestId], conditions: Conditions) -> Result<Ran> {
        let coverage = &job.suite.coverage;
        let names = selector::subtrees(job.suite, self.package, tests)
            .into_iter()
            .map(|node| coverage.nodes[node].entry.name.as_str());
        let mut patterns = selector::patterns(names);
        patterns.extend(patterns.is_empty().then(|| "^$".to_owned()));
        let mut ran = Ran {
            passed: true,
            ..Ran::default()
        };
        for pattern in patterns {
            self.run_once(job, &pattern, conditions, &mut ran)?;
        }
        Ok(ran)
    }

    fn run_once(
        &self,
        job: &Job<'_>,
        pattern: &str,
        conditions: Conditions,
        ran: &mut Ran,
    ) -> Result<()> {
        let scratch = tempfile::tempdir_in(job.scratch.path())?;
        let (log, profile) = (scratch.path().join("log"), scratch.path().join("profile"));
        // A test that starts itself again may clear the environment, but not its own name.
        let link = scratch
            .path()
            .join(format!("noren-mutant-{}-.test.exe", conditions.mutant));
        let program = if fs::hard_link(&self.path, &link).is_ok() {
            &link
        } else {
            &self.path
        };
        let (out, mut command) = (File::create(&log)?, Command::new(program));
        command
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .env("TMPDIR", scratch.path())
            .env("NOREN_MUTANT", conditions.mutant.to_string());
        command.args([
            "-test.v=test2json",
            "-test.paniconexit0",
            &format!("-test.run={pattern}"),
        ]);
        // Should noren be killed outright, this still ends the process.
        command.arg(format!("-test.timeout={}s", conditions.limit.as_secs() + 5));
        command.args(conditions.stop_at_failure.then_some("-test.failfast"));
        command.args(
            conditions
                .profile
                .then(|| format!("-test.coverprofile={}", profile.display())),
        );
        command
            .args(job.settings.arguments.binary_flags())
            .stdin(Stdio::null())
            .stdout(out.try_clone()?)
            .stderr(out.try_clone()?);
        let (began, mut child) = (Instant::now(), Group::spawn(&mut command)?);
        // The race detector maps far more than it uses.
        if job.settings.arguments.get("race").is_none() {
            child.cap_memory(job.settings.memory);
        }
        let is_runaway = || {
            began.elapsed() > conditions.limit
                || out.metadata().is_ok_and(|about| about.len() > OUTPUT_BYTES)
        };
        let status = child.wait_unless(|| job.observer.is_cancelled() || is_runaway())?;
        drop(child);
        ensure!(!job.observer.is_cancelled(), "stopped");
        ran.seconds += began.elapsed().as_secs_f64();
        ran.timed_out |= status.is_none();
        ran.passed &=
            self.read_log(job, &log, ran)? && status.is_some_and(|status| status.success());
        let profile = fs::read_to_string(profile).unwrap_or_default();
        ran.blocks.extend(
            profile
                .lines()
                .skip(1)
                .filter_map(|row| row.rsplit_once(' '))
                .filter(|row| row.1 != "0")
                .map(|row| row.0.to_owned()),
        );
        Ok(())
    }

    /// Says whether the run reached its end.
    fn read_log(&self, job: &Job<'_>, log: &Path, ran: &mut Ran) -> Result<bool> {
        let (coverage, mut ended) = (&job.suite.coverage, false);
        for line in BufReader::new(File::open(log)?).split(b'\n') {
            let line = line?;
            let Some(at) = memchr::memrchr(MARK, &line) else {
                continue;
            };
            let line = String::from_utf8_lossy(&line[at + 1..]);
            let (outcome, name, time) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["===", "RUN", name] => (Outcome::Unfinished, name, ""),
                ["---", "PASS:", name, time] => (Outcome::Pass, name, time),
                ["---", "SKIP:", name, time] => (Outcome::Skip, name, time),
                ["---", "FAIL:", name, time] => (Outcome::Fail, name, time),
                ref other => {
                    ended |= other == ["PASS"];
                    continue;
                }
            };
            let node = coverage.find_node(&coverage.packages[self.package].name, name);
            ran.nodes.extend(node.map(|node| {
                (
                    node,
                    (
                        outcome,
                        time.trim_matches(['(', 's', ')']).parse().unwrap_or(0.0),
                    ),
                )
            }));
        }
        Ok(ended)
    }
}

impl Ran {
    /// A test fails too if a parent fails for a reason of its own. `None` if it never started.
    pub fn outcome(&self, job: &Job<'_>, test: TestId) -> Option<Outcome> {
        let (coverage, node) = (&job.suite.coverage, job.suite.tests[test].node);
        let fails_by_itself = |parent: NodeId| {
            let mut below = self
                .nodes
                .range(parent..coverage.nodes[parent].end)
                .filter(|row| row.1.0 == Outcome::Fail);
            below.next().is_some_and(|row| *row.0 == parent) && below.next().is_none()
        };
        if coverage.lineage(node).any(fails_by_itself) {
            Some(Outcome::Fail)
        } else {
            self.nodes.get(&node).map(|row| row.0)
        }
    }
}
