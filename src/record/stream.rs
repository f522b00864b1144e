//! Follows what `go test -json` prints: into the log, to the observer, and into a transcript of what failed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::base::observer::{Observer, Progress};
use crate::base::process::Group;

/// How much of one test's output is kept in memory and in the report. The log has all of it.
const OUTPUT_BYTES: usize = 16 << 10;
/// How long `go` gets to end by itself after an interrupt.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Event {
    pub action: String,
    pub package: String,
    pub test: String,
    pub output: String,
}

pub struct Transcript {
    log: BufWriter<File>,
    pub packages: BTreeMap<String, PackageTranscript>,
    /// Lines from the compiler, vet and `go` itself.
    pub complaints: Vec<String>,
    pub go_failed: bool,
    tests: usize,
    failed: usize,
    finished_packages: usize,
    all_packages: usize,
}

#[derive(Default)]
pub struct PackageTranscript {
    /// The output of each test that has not passed. The package's own is under `""`.
    pub outputs: BTreeMap<String, String>,
    pub failed: bool,
    /// It did not build, or vet refused it.
    pub broken: bool,
    /// Its tests all had their turn.
    pub ran_to_the_end: bool,
}

impl Transcript {
    pub fn new(log: File, all_packages: usize) -> Self {
        let (packages, complaints) = Default::default();
        Self {
            log: BufWriter::new(log),
            packages,
            complaints,
            go_failed: false,
            tests: 0,
            failed: 0,
            finished_packages: 0,
            all_packages,
        }
    }

    pub fn is_broken(&self, package: &str) -> bool {
        self.packages
            .get(package)
            .is_some_and(|package| package.broken)
    }

    /// Runs a command that prints events, to its end or until the observer cancels.
    pub fn follow(&mut self, mut command: Command, observer: Observer<'_>) -> Result<()> {
        let (reader, writer) = std::io::pipe()?;
        let mut child = Group::spawn(command.stdout(writer.try_clone()?).stderr(writer))
            .context("cannot start `go`")?;
        // The pipe ends only when no copy of its writer is left here.
        drop(command);
        let status = std::thread::scope(|scope| {
            scope.spawn(|| {
                BufReader::new(reader)
                    .split(b'\n')
                    .map_while(Result::ok)
                    .for_each(|line| self.take_line(&line, observer))
            });
            let mut status = child.wait_unless(|| observer.is_cancelled())?;
            if status.is_none() {
                child.interrupt();
                let since = Instant::now();
                status = child.wait_unless(|| since.elapsed() > GRACE)?;
            }
            drop(child);
            std::io::Result::Ok(status)
        })?;
        self.go_failed |= !status.is_some_and(|status| status.success());
        self.log.flush().context("cannot write the log")
    }

    fn take_line(&mut self, line: &[u8], observer: Observer<'_>) {
        let event = serde_json::from_slice(line).unwrap_or_else(|_| Event {
            output: format!("{}\n", String::from_utf8_lossy(line)),
            ..Event::default()
        });
        self.take(event, observer);
    }

    pub fn take(
        &mut self,
        Event {
            action,
            package,
            test,
            mut output,
        }: Event,
        observer: Observer<'_>,
    ) {
        // Go's own counters stay at zero under the recorder, so its figure would mislead.
        if let Some(at) = output
            .find("coverage: ")
            .filter(|_| test.is_empty() && !package.is_empty() && output.contains("statements"))
        {
            output.replace_range(
                output[..at].trim_end().len()..,
                if at == 0 { "" } else { "\n" },
            );
        }
        // A full disk shows when the log is flushed.
        let _ = self.log.write_all(output.as_bytes());
        if !output.is_empty() {
            (observer.tell)(Progress::Output(&output));
        }
        let line = output.trim_end();
        if let Some(broken) = line
            .strip_suffix(" [build failed]")
            .or(line.strip_suffix(" [setup failed]"))
            .filter(|_| test.is_empty())
        {
            self.packages
                .entry(broken.trim_start_matches("FAIL").trim().to_owned())
                .or_default()
                .broken = true;
        } else if package.is_empty() {
            let is_chatter = line.is_empty()
                || ["# ", "go: downloading", "warning: no packages being tested"]
                    .iter()
                    .any(|start| line.starts_with(start));
            // A package is compiled twice if it has tests, and so complained of twice.
            let is_new = !self
                .complaints
                .iter()
                .rev()
                .take(20)
                .any(|known| known == line);
            self.complaints
                .extend((!is_chatter && is_new).then(|| line.to_owned()));
        } else {
            self.take_for_package(&action, package, test, &output, observer);
        }
    }

    fn take_for_package(
        &mut self,
        action: &str,
        package: String,
        test: String,
        output: &str,
        observer: Observer<'_>,
    ) {
        let about = self.packages.entry(package).or_default();
        match (action, test.is_empty()) {
            ("output", is_own) => {
                about.ran_to_the_end |= is_own && matches!(output.trim_end(), "PASS" | "FAIL");
                let kept = about.outputs.entry(test).or_default();
                if !["=== ", "--- "]
                    .iter()
                    .any(|start| output.trim_start().starts_with(start))
                {
                    keep_both_ends(kept, output);
                }
                return;
            }
            ("pass" | "fail" | "skip", true) => {
                (about.failed, self.finished_packages) =
                    (action == "fail", self.finished_packages + 1)
            }
            ("fail", false) => (self.tests, self.failed) = (self.tests + 1, self.failed + 1),
            ("pass" | "skip", false) => {
                about.outputs.remove(&test);
                self.tests += 1;
            }
            _ => return,
        }
        (observer.tell)(Progress::Finished {
            tests: self.tests,
            failed: self.failed,
            packages: self.finished_packages,
            of_packages: self.all_packages,
        });
    }
}

/// A failure's cause is near the start of the output or near its end.
fn keep_both_ends(kept: &mut String, more: &str) {
    kept.push_str(more);
    if kept.len() > 2 * OUTPUT_BYTES {
        let (head, tail) = (
            kept.floor_char_boundary(OUTPUT_BYTES / 2),
            kept.floor_char_boundary(kept.len() - OUTPUT_BYTES / 2),
        );
        kept.replace_range(head..tail, "\n… (the log has the rest)\n");
    }
}
