//! Runs tests without recording them, which gives their result much sooner.

use std::collections::BTreeSet;
use std::io::{self, BufReader, PipeReader};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::base::observer::{Observer, Progress};
use crate::base::process::ProcessGroup;
use crate::base::scratch::scratch_folder;
use crate::gotool::test_events::{self, TestAction};
use crate::gotool::{Invocation, Toolchain};
use crate::model::{Outcome, TestKey, names_above};

/// The result of a run that was not recorded. It counts tests that have no subtests, and names
/// those that failed for a reason of their own.
#[derive(Default)]
pub struct UnrecordedRun {
    pub passed: usize,
    pub failed: Vec<String>,
    /// Whether something failed besides tests, such as a build, or the run was cancelled.
    pub is_unclear: bool,
}

#[derive(Default)]
struct Ended {
    passed: BTreeSet<TestKey>,
    failed: BTreeSet<TestKey>,
    packages: usize,
}

impl UnrecordedRun {
    pub(super) fn add(
        &mut self,
        toolchain: &Toolchain,
        invocation: &Invocation,
        observer: Observer<'_>,
    ) -> Result<()> {
        let scratch = scratch_folder()?;
        let (events, printed) = io::pipe()?;
        let mut command = toolchain.go();
        command.args(["test", "-json", "-count=1"]);
        command.args(invocation.flags()).args(invocation.packages());
        command
            .args(invocation.rest())
            .env("GOTMPDIR", scratch.path())
            .stdin(Stdio::null())
            .stdout(printed)
            .stderr(Stdio::null());
        let mut child = ProcessGroup::spawn(&mut command).context("cannot start `go`")?;
        // It holds the pipe open.
        drop(command);

        let mut ended = Ended::default();
        let status = std::thread::scope(|scope| {
            scope.spawn(|| ended.follow(events, invocation.packages().len(), observer));
            let status = child.wait_unless(|| observer.is_cancelled());
            drop(child);
            status
        })?;
        self.is_unclear |= status.is_none_or(|status| !status.success() && ended.failed.is_empty());
        self.passed += innermost(&ended.passed).len();
        self.failed.extend(innermost(&ended.failed));
        Ok(())
    }
}

impl Ended {
    fn follow(&mut self, events: PipeReader, of_packages: usize, observer: Observer<'_>) {
        let _ = test_events::read_json(BufReader::new(events), |event| {
            let TestAction::Ended { outcome, .. } = event.action else {
                return;
            };
            let test = TestKey {
                package: event.package.to_owned(),
                name: event.test.to_owned(),
            };
            if test.name.is_empty() {
                self.packages += 1;
            } else if outcome == Outcome::Pass {
                self.passed.insert(test);
            } else if outcome == Outcome::Fail {
                self.failed.insert(test);
            }
            (observer.tell)(Progress::Finished {
                tests: self.passed.len() + self.failed.len(),
                failed: self.failed.len(),
                packages: self.packages,
                of_packages,
            });
        });
    }
}

fn innermost(tests: &BTreeSet<TestKey>) -> Vec<String> {
    let mut parents = BTreeSet::new();
    for test in tests {
        parents.extend(names_above(&test.name).map(|name| (&test.package, name)));
    }
    let leaves = tests
        .iter()
        .filter(|test| !parents.contains(&(&test.package, test.name.as_str())));
    leaves.map(|test| test.name.clone()).collect()
}
