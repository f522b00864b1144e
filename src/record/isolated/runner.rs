//! Starts one package's test binary as `go test` would.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::test_tree::ProcessTestTree;
use crate::base::disk::files_in;
use crate::base::observer::Progress;
use crate::format::{self, InputContent, record};
use crate::gotool::test_binary::{Exit, FinishedProcess, Launch, TestBinary};
use crate::gotool::test_events::{TestAction, TestEvent};
use crate::model::{Outcome, Report};
use crate::record::job::RecordingJob;
use crate::record::probes::Probes;
use crate::record::records::{RecordReader, environment_for};
use crate::record::transcript::Transcript;

pub(super) struct Runner<'a> {
    pub job: &'a RecordingJob<'a>,
    together: TestBinary,
    alone: TestBinary,
    scratch: &'a Path,
    /// The folder that the recorder writes to, if it is in the binary.
    records: Option<&'a Path>,
}

/// The tests and the coverage of one process.
pub(super) struct ProcessResult {
    pub test_tree: ProcessTestTree,
    /// The coverage, or `None` after a crash. Only its totals and its entries' marks count.
    pub profile: Option<Report>,
}

/// The folder where `go test` puts profiles.
pub(super) fn output_folder(job: &RecordingJob<'_>) -> PathBuf {
    job.toolchain
        .folder
        .join(job.invocation.get("outputdir").unwrap_or_default())
}

impl<'a> Runner<'a> {
    pub fn new(
        job: &'a RecordingJob<'a>,
        binary: TestBinary,
        scratch: &'a Path,
        records: Option<&'a Path>,
    ) -> Self {
        Self {
            job,
            alone: TestBinary {
                invocation: binary.invocation.for_tests_alone(),
                ..binary.clone()
            },
            together: binary,
            scratch,
            records,
        }
    }

    /// Makes the run that the user asked for, which gives the names and outcomes.
    pub fn run_together(&self, transcript: &mut Transcript) -> Result<ProcessResult> {
        let observer = self.job.observer;
        let mut launch = self.launch(self.job.invocation.run_pattern())?;
        launch
            .flags
            .extend(self.job.invocation.further_binary_flags());
        launch.flags.push(format!(
            "-test.outputdir={}",
            output_folder(self.job).display()
        ));
        let ended = self.together.run(&launch, observer)?;

        ended.read_events(|event| transcript.take(&event, observer))?;
        let outcome = if ended.exit == Exit::Success {
            Outcome::Pass
        } else {
            Outcome::Fail
        };
        let ending = TestEvent {
            package: &self.together.package,
            test: "",
            action: TestAction::Ended {
                outcome,
                seconds: Some(ended.seconds),
            },
        };
        transcript.take(&ending, observer);

        let seen = self.read(&ended)?;
        if self.job.wants_events {
            for line in ended.as_json(self.job.toolchain)?.lines() {
                (observer.tell)(Progress::Json(line));
            }
        }
        Ok(seen)
    }

    pub fn run_alone(&self, pattern: &str) -> Result<ProcessResult> {
        self.read(
            &self
                .alone
                .run(&self.launch(Some(pattern))?, self.job.observer)?,
        )
    }

    fn launch<'l>(&'l self, pattern: Option<&'l str>) -> Result<Launch<'l>> {
        let mut launch = Launch {
            scratch: self.scratch,
            pattern,
            flags: Vec::new(),
            environment: vec![("PATH".into(), self.job.toolchain.path_for_tests()?)],
            limits: None,
            confinement: None,
        };
        launch.ask_for_profile();
        if let Some(records) = self.records {
            for (name, value) in environment_for(records) {
                launch.environment.push((name.into(), value));
            }
        }
        Ok(launch)
    }

    fn read(&self, ended: &FinishedProcess) -> Result<ProcessResult> {
        let mut test_tree = ProcessTestTree::default();
        ended.read_events(|event| test_tree.take(&event))?;
        let profile = match (self.records, ended.profile().map(format::read)) {
            (Some(records), _) => self.take_records(records)?,
            (None, Some(Ok(InputContent::Profile(report)))) => Some(report),
            (None, _) => None,
        };
        Ok(ProcessResult { test_tree, profile })
    }

    /// Reads the records into a report, and removes them. Its totals include those of child
    /// processes, which Go's own profile lacks.
    fn take_records(&self, records: &Path) -> Result<Option<Report>> {
        let reader = RecordReader {
            probes: &Probes::default(),
            opened: None,
            is_covered: &|package| self.job.covers(package),
            only_folder: None,
        };
        let mut reports = reader.read(records)?.reports;
        for path in files_in(records) {
            if path
                .extension()
                .is_some_and(|ending| ending == record::EXTENSION)
            {
                std::fs::remove_file(path)?;
            }
        }
        Ok(reports.remove(&*self.together.folder.to_string_lossy()))
    }
}
