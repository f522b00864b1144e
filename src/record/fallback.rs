//! Records a package again in a plainer way, if noren's probes or counters were what broke it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::job::{RecordingJob, Recordings};
use super::probes::Probes;
use super::transcript::Transcript;
use super::{RecordRequest, Recorder, RunSummary, TestCache, collect, isolated};
use crate::base::observer::Observer;
use crate::base::scratch::scratch_folder;
use crate::base::text::some_of;
use crate::gotool::command::{CommandResult, run_to_end};
use crate::gotool::selector;
use crate::gotool::test_binary::TestBinary;
use crate::model::{Entry, Outcome, Report};

/// A run's results so far, in which some packages may have to be recorded again.
pub(super) struct Fallback<'a> {
    pub job: &'a RecordingJob<'a>,
    pub probes: &'a Probes,
    pub transcript: &'a mut Transcript,
    pub recordings: &'a mut Recordings,
    pub run: &'a mut RunSummary,
}

#[derive(Clone, Copy)]
enum RetryMethod {
    WithoutProbes,
    Isolated,
}

impl Fallback<'_> {
    pub fn apply(mut self) -> Result<()> {
        let has_probes = !self.probes.is_empty();
        if self.is_broken_by_noren()? {
            if has_probes {
                self.record_broken(RetryMethod::WithoutProbes)?;
            }
            // One process per test writes no binary.
            if !self.job.invocation.has("o") {
                self.record_broken(RetryMethod::Isolated)?;
            }
        }
        if has_probes {
            self.record_those_that_probes_fail()?;
        }
        Ok(())
    }

    fn all_packages(&self) -> impl Iterator<Item = &String> {
        self.job.packages.iter().map(|package| &package.import_path)
    }

    fn broken(&self) -> Vec<String> {
        let broken = self
            .all_packages()
            .filter(|name| self.transcript.is_broken(name));
        broken.cloned().collect()
    }

    /// Whether a package that did not build does so without the recorder. Only the first is tried,
    /// as an ordinary mistake may break hundreds.
    fn is_broken_by_noren(&self) -> Result<bool> {
        let Some(package) = self.broken().into_iter().next() else {
            return Ok(false);
        };
        let scratch = scratch_folder()?;
        let mut invocation = self.job.invocation.clone();
        for name in ["toolexec", "cover", "coverpkg", "covermode"] {
            invocation.remove(name);
        }
        let vet = invocation.get("vet").map(|checks| format!("-vet={checks}"));
        let binary = TestBinary {
            path: scratch.path().join("test.exe"),
            folder: self.job.toolchain.folder.clone(),
            package,
            invocation,
        };
        let mut command = binary.build_command(self.job.toolchain, vet.as_slice());
        let answer = run_to_end(&mut command, self.job.observer);
        Ok(answer.is_ok_and(|answer| !matches!(answer, CommandResult::Failed(_))))
    }

    fn record_broken(&mut self, way: RetryMethod) -> Result<()> {
        let mut packages = self.broken();
        if packages.is_empty() {
            return Ok(());
        }
        let repeated = some_of(self.record_again(&packages, way)?, 3);
        packages.retain(|name| !self.transcript.is_broken(name));
        if !packages.is_empty() {
            let names = some_of(&packages, 3);
            self.run.warnings.push(match way {
                RetryMethod::WithoutProbes => format!(
                    "{names} did not build with noren's probes, so {repeated} has no facts or pairs"
                ),
                RetryMethod::Isolated => format!(
                    "{names} did not build with noren's counters, so {repeated} was recorded with \
                     one process per test"
                ),
            });
        }
        Ok(())
    }

    /// Records a package again without probes if they are what fails its tests. Such a test passes
    /// without them and then fails with them again, so it is no flake.
    fn record_those_that_probes_fail(&mut self) -> Result<()> {
        let failing = self.recordings.iter();
        let failing = failing.map(|(package, report)| (package.clone(), failed_functions(report)));
        let failing = Vec::from_iter(failing.filter(|(_, functions)| !functions.is_empty()));
        for (package, functions) in failing {
            let has_passed = |probes: &Probes| self.have_passed(&package, &functions, probes);
            if has_passed(&Probes::default())? && !has_passed(self.probes)? {
                let repeated = self.record_again(&[package], RetryMethod::WithoutProbes)?;
                self.run.warnings.push(format!(
                    "{} fails only with noren's probes, so {} has no facts or pairs",
                    some_of(&functions, 3),
                    some_of(repeated, 3)
                ));
                if self.writes_profile() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs some test functions, and says whether they passed. It keeps no recording.
    fn have_passed(&self, package: &str, functions: &[String], probes: &Probes) -> Result<bool> {
        if self.job.observer.is_cancelled() {
            return Ok(false);
        }
        let mut request = self.request_for(&[package.to_owned()]);
        for name in ["coverprofile", "o"] {
            request.invocation.remove(name);
        }
        let patterns = Vec::from_iter(functions.iter().map(|name| selector::pattern_of(name)));
        request.invocation.select(&patterns.join("|"));
        let observer = Observer::silent(self.job.observer.cancel);
        let job = RecordingJob::new(self.job.toolchain, &request, observer)?;
        let mut transcript = Transcript::of(&job, tempfile::tempfile()?);
        collect::record(&job, probes, &mut transcript, &mut RunSummary::default())?;
        Ok(!transcript.go_failed)
    }

    fn writes_profile(&self) -> bool {
        self.job.invocation.has("coverprofile")
    }

    /// Records some packages again, and gives those that ran. A coverprofile is written anew, so
    /// with one all packages run.
    fn record_again(&mut self, packages: &[String], way: RetryMethod) -> Result<Vec<String>> {
        let mut packages = packages.to_vec();
        if self.writes_profile() {
            packages = self.all_packages().cloned().collect();
        }
        if self.job.observer.is_cancelled() {
            return Ok(packages);
        }
        let mut request = self.request_for(&packages);
        if matches!(way, RetryMethod::Isolated) {
            request.invocation.remove("toolexec");
        }
        let job = RecordingJob::new(self.job.toolchain, &request, self.job.observer)?;
        self.transcript.forget(&packages);
        self.recordings.retain(|name, _| !packages.contains(name));
        let recordings = match way {
            RetryMethod::WithoutProbes => {
                collect::record(&job, &Probes::default(), self.transcript, self.run)?
            }
            RetryMethod::Isolated => {
                let recordings = isolated::record(&job, self.transcript, self.run)?;
                isolated::write_profile(&job, &recordings)?;
                recordings
            }
        };
        self.recordings.extend(recordings);
        Ok(packages)
    }

    fn request_for(&self, packages: &[String]) -> RecordRequest {
        let mut invocation = self.job.invocation.clone();
        if !invocation.names_files() {
            invocation.set_packages(packages.to_vec());
        }
        RecordRequest {
            invocation,
            recorder: Recorder::Isolated,
            left_out: self.job.left_out,
            expected: Vec::new(),
            shard: None,
            test_cache: TestCache::Bypassed,
        }
    }
}

fn failed_functions(report: &Report) -> Vec<String> {
    let has_failed = |entry: &&Entry| entry.outcome == Some(Outcome::Fail);
    let failed = report.entries.iter().filter(has_failed);
    let functions: BTreeSet<&str> = failed.map(Entry::function).collect();
    functions.into_iter().map(str::to_owned).collect()
}
