//! What each package printed, and how it ended. It also goes into the log and to the observer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use regex::Regex;

use super::job::{NAMED_FILES, RecordingJob};
use crate::base::observer::{Observer, Progress};
use crate::base::process::ProcessGroup;
use crate::gotool::test_events::{self, TestAction, TestEvent};
use crate::model::Outcome;

/// How much of one test's output is kept in memory and in the report. The log has all of it.
const OUTPUT_BYTES: usize = 16 << 10;
/// How long `go` gets to end by itself after an interrupt.
const GRACE: Duration = Duration::from_secs(2);
/// The starts of Go's own lines among a test's. A diff's `--- Expected` is the test's.
const FRAMING: [&str; 4] = ["=== ", "--- PASS: ", "--- FAIL: ", "--- SKIP: "];
/// The starts of the lines from `go` that report no error.
const CHATTER: [&str; 3] = ["# ", "go: downloading", "warning: no packages being tested"];

/// The texts between which the recorder prints its reason for giving up.
const GIVING_UP: [&str; 2] = [
    "noren: ",
    "; the program runs on, but its coverage is incomplete",
];

pub(super) struct Transcript {
    log: BufWriter<File>,
    pub packages: BTreeMap<String, PackageTranscript>,
    /// The error lines from the compiler, vet and `go` itself.
    pub build_errors: Vec<String>,
    pub go_failed: bool,
    tests: usize,
    failed: usize,
    finished_packages: usize,
    all_packages: usize,
    /// The package of the files that were named one by one, if any were.
    named_files: Option<String>,
    wants_events: bool,
}

#[derive(Default)]
pub(super) struct PackageTranscript {
    /// The output of each test that has not passed. The package's own is under `""`.
    pub outputs: BTreeMap<String, String>,
    /// How the package ended. `None` if it never did.
    pub outcome: Option<Outcome>,
    pub started_tests: bool,
    /// Why the recorder gave up in one of its processes.
    pub recorder_trouble: Option<String>,
    /// Whether the package did not build, or vet refused it.
    pub broken: bool,
    /// Whether all its tests had their turn, so that the process did not crash.
    pub ran_to_the_end: bool,
    /// Whether Go took its result from the test cache, so that no process ran.
    pub cached: bool,
}

impl PackageTranscript {
    pub fn failed(&self) -> bool {
        self.outcome == Some(Outcome::Fail)
    }
}

impl Transcript {
    pub fn new(log: File, all_packages: usize) -> Self {
        Self {
            log: BufWriter::new(log),
            packages: BTreeMap::new(),
            build_errors: Vec::new(),
            go_failed: false,
            tests: 0,
            failed: 0,
            finished_packages: 0,
            all_packages,
            named_files: None,
            wants_events: false,
        }
    }

    pub fn of(job: &RecordingJob<'_>, log: File) -> Self {
        let mut transcript = Self::new(log, job.packages.len());
        transcript.wants_events = job.wants_events;
        if job.invocation.names_files()
            && let Some(package) = job.packages.first()
        {
            transcript.named_files = Some(package.import_path.clone());
        }
        transcript
    }

    /// Forgets the packages that are about to run again, and that `go` failed because of them.
    pub fn forget(&mut self, packages: &[String]) {
        self.packages.retain(|name, _| !packages.contains(name));
        self.finished_packages = self.finished_packages.saturating_sub(packages.len());
        self.go_failed = false;
    }

    pub fn is_broken(&self, package: &str) -> bool {
        self.packages
            .get(package)
            .is_some_and(|package| package.broken)
    }

    pub fn is_cached(&self, package: &str) -> bool {
        let printed = self.packages.get(package);
        printed.is_some_and(|printed| printed.cached)
    }

    pub fn package(&mut self, name: &str) -> &mut PackageTranscript {
        let name = match &self.named_files {
            Some(real) if name == NAMED_FILES => real,
            _ => name,
        };
        self.packages.entry(name.to_owned()).or_default()
    }

    /// Runs `go` to its end or until the observer cancels, and says whether it succeeded.
    pub fn follow(&mut self, mut command: Command, observer: Observer<'_>) -> Result<bool> {
        let (reader, writer) = std::io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        let child = ProcessGroup::spawn(&mut command).context("cannot start `go`")?;
        // The pipe ends only when no copy of its writer is left here.
        drop(command);
        let status = std::thread::scope(|scope| {
            scope.spawn(|| self.read(BufReader::new(reader), observer));
            wait_or_interrupt(child, observer)
        })?;
        let succeeded = status.is_some_and(|status| status.success());
        self.go_failed |= !succeeded;
        self.log.flush().context("cannot write the log")?;
        Ok(succeeded)
    }

    fn read(&mut self, input: impl BufRead, observer: Observer<'_>) -> std::io::Result<()> {
        for line in input.split(b'\n') {
            let line = line?;
            if self.wants_events && line.starts_with(b"{") {
                (observer.tell)(Progress::Json(&String::from_utf8_lossy(&line)));
            }
            test_events::read_json(&line[..], |event| self.take(&event, observer))?;
        }
        Ok(())
    }

    pub fn take(&mut self, event: &TestEvent<'_>, observer: Observer<'_>) {
        match event.action {
            TestAction::Started => {
                let package = self.package(event.package);
                package.started_tests = true;
                // A `TestMain` may run the tests twice.
                package.ran_to_the_end = false;
            }
            TestAction::Paused | TestAction::Resumed => {}
            TestAction::Printed(output) => self.take_output(event, output, observer),
            TestAction::ReachedTheEnd => self.package(event.package).ran_to_the_end = true,
            TestAction::Ended { outcome, .. } => self.take_ending(event, outcome, observer),
        }
    }

    fn take_output(&mut self, event: &TestEvent<'_>, output: &str, observer: Observer<'_>) {
        if event.test.is_empty() && is_cached_result(output, event.package) {
            self.package(event.package).cached = true;
        }
        // A full disk shows when the log is flushed.
        let _ = self.log.write_all(output.as_bytes());
        if !output.is_empty() {
            (observer.tell)(Progress::Output(output));
        }

        let line = output.trim_end();
        if let Some(reason) = reason_for_giving_up(line) {
            self.package(event.package).recorder_trouble = Some(reason.to_owned());
        }
        if let Some(package) = package_not_built(line)
            && event.test.is_empty()
            && ["", package].contains(&event.package)
            && !self.package(package).started_tests
        {
            self.package(package).broken = true;
        } else if event.package.is_empty() {
            self.take_build_error(line);
        } else {
            let kept = self
                .package(event.package)
                .outputs
                .entry(event.test.to_owned())
                .or_default();
            let line = line.trim_start();
            if !FRAMING.iter().any(|start| line.starts_with(start)) {
                keep_both_ends(kept, &without_colours(output));
            }
        }
    }

    fn take_build_error(&mut self, line: &str) {
        let is_chatter = line.is_empty() || CHATTER.iter().any(|start| line.starts_with(start));
        // A package is compiled twice if it has tests, and so complained of twice.
        let is_repeat = self
            .build_errors
            .iter()
            .rev()
            .take(20)
            .any(|known| known == line);
        if !is_chatter && !is_repeat {
            self.build_errors.push(line.to_owned());
        }
    }

    fn take_ending(&mut self, event: &TestEvent<'_>, outcome: Outcome, observer: Observer<'_>) {
        if event.test.is_empty() {
            self.package(event.package).outcome = Some(outcome);
            self.finished_packages += 1;
        } else if outcome == Outcome::Fail {
            self.tests += 1;
            self.failed += 1;
        } else {
            self.package(event.package).outputs.remove(event.test);
            self.tests += 1;
        }
        (observer.tell)(Progress::Finished {
            tests: self.tests,
            failed: self.failed,
            packages: self.finished_packages,
            of_packages: self.all_packages,
        });
    }
}

fn is_cached_result(line: &str, package: &str) -> bool {
    let rest = line.strip_prefix("ok  \t");
    let rest = rest.and_then(|rest| rest.strip_prefix(package));
    rest.is_some_and(|rest| rest.starts_with("\t(cached)"))
}

fn package_not_built(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("FAIL\t")?;
    rest.strip_suffix(" [build failed]")
        .or(rest.strip_suffix(" [setup failed]"))
}

fn reason_for_giving_up(line: &str) -> Option<&str> {
    let [opening, ending] = GIVING_UP;
    let (_, reason) = line.strip_suffix(ending)?.rsplit_once(opening)?;
    Some(reason)
}

fn wait_or_interrupt(
    mut child: ProcessGroup,
    observer: Observer<'_>,
) -> std::io::Result<Option<ExitStatus>> {
    if let Some(status) = child.wait_unless(|| observer.is_cancelled())? {
        return Ok(Some(status));
    }
    child.interrupt();
    let interrupted = Instant::now();
    child.wait_unless(|| interrupted.elapsed() > GRACE)
}

/// The output without colour codes, which Ginkgo prints even into a pipe.
fn without_colours(output: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("a valid pattern"));
    COLOUR.replace_all(output, "")
}

/// Appends output, and cuts out the middle if that gets too long. A failure's cause is near the
/// start of the output or near its end.
fn keep_both_ends(kept: &mut String, more: &str) {
    kept.push_str(more);
    if kept.len() > 2 * OUTPUT_BYTES {
        let head = kept.floor_char_boundary(OUTPUT_BYTES / 2);
        let tail = kept.floor_char_boundary(kept.len() - OUTPUT_BYTES / 2);
        kept.replace_range(head..tail, "\n… (the log has the rest)\n");
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    fn transcript_of(json: &str) -> Transcript {
        let mut transcript = Transcript::new(tempfile::tempfile().unwrap(), 1);
        let cancel = AtomicBool::new(false);
        let take = |event: TestEvent<'_>| transcript.take(&event, Observer::silent(&cancel));
        test_events::read_json(json.as_bytes(), take).unwrap();
        transcript
    }

    #[test]
    fn only_the_output_of_tests_that_did_not_pass_is_kept() {
        let transcript = transcript_of(
            r#"{"Action":"output","Package":"m","Test":"A","Output":"fine\n"}
            {"Action":"pass","Package":"m","Test":"A"}
            {"Action":"output","Package":"m","Test":"B","Output":"=== RUN   B\n"}
            {"Action":"output","Package":"m","Test":"B","Output":"--- Expected\n"}
            {"Action":"output","Package":"m","Test":"B","Output":"--- FAIL: B (0.00s)\n"}
            {"Action":"fail","Package":"m"}"#,
        );
        let package = &transcript.packages["m"];
        assert_eq!(
            format!("{:?}", package.outputs),
            r#"{"B": "--- Expected\n"}"#
        );
        assert!(package.failed() && !package.ran_to_the_end);
    }

    #[test]
    fn a_build_error_is_given_once() {
        let transcript =
            transcript_of("# m\na.go:1: bad\n# m.test\na.go:1: bad\nFAIL\tm [build failed]");
        assert_eq!(transcript.build_errors, ["a.go:1: bad"]);
        assert!(transcript.is_broken("m"));
    }
}
