//! Runs some tests for their facts, and leaves the store as it is.

use std::collections::{BTreeMap, btree_map};
use std::fs::File;

use anyhow::{Result, bail, ensure};

use super::job::RecordingJob;
use super::probes::Probes;
use super::run::reason_to_isolate;
use super::toolexec::Mode;
use super::transcript::Transcript;
use super::{OmittedTests, RecordRequest, Recorder, RunSummary, TestCache, WantedProbes, collect};
use crate::base::observer::{Observer, Progress};
use crate::base::scratch::scratch_folder;
use crate::gotool::{Invocation, Toolchain};
use crate::model::Entry;

const FACTS: WantedProbes = WantedProbes {
    pairs: false,
    facts: true,
};

pub struct FactGatherer<'a> {
    toolchain: &'a Toolchain,
    observer: Observer<'a>,
    /// Every package that the gatherer will be asked to run. They share their probes, and so Go's
    /// build cache.
    packages: Vec<String>,
    /// The probes, by the flags that decide which files are built.
    probes: BTreeMap<Vec<String>, Probes>,
}

impl<'a> FactGatherer<'a> {
    pub fn new(toolchain: &'a Toolchain, packages: Vec<String>, observer: Observer<'a>) -> Self {
        Self {
            packages,
            toolchain,
            observer,
            probes: BTreeMap::new(),
        }
    }

    /// Runs an invocation, and gives its tests' entries. Their block ids mean nothing outside that
    /// run.
    pub fn run(&mut self, mut invocation: Invocation) -> Result<Vec<Entry>> {
        invocation.set("vet", "off");
        let request = RecordRequest {
            invocation,
            recorder: Recorder::InProcess(FACTS),
            left_out: OmittedTests::Unknown,
            expected: Vec::new(),
            shard: None,
            test_cache: TestCache::Bypassed,
        };
        let tell = |progress: Progress<'_>| {
            if let Progress::Notice(words) = progress {
                self.observer.notice(words);
            }
        };
        let observer = Observer {
            cancel: self.observer.cancel,
            tell: &tell,
        };
        let mut job = RecordingJob::new(self.toolchain, &request, observer)?;
        if let Some(reason) = reason_to_isolate(&job, request.recorder) {
            bail!("the tests must run with one process each, {reason}");
        }
        job.invocation.set("toolexec", &Mode::Tests.wrapper()?);

        let mut run = RunSummary::default();
        let probes = match self.probes.entry(job.invocation.list_flags()) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            btree_map::Entry::Vacant(unknown) => {
                let mut for_all = request.clone();
                for_all.invocation.set_packages(self.packages.clone());
                let job_for_all = RecordingJob::new(self.toolchain, &for_all, observer)?;
                unknown.insert(Probes::find(&job_for_all, FACTS))
            }
        };
        ensure!(probes.facts.is_some(), "the packages do not compile");

        let scratch = scratch_folder()?;
        let mut transcript = Transcript::of(&job, File::create(scratch.path().join("log"))?);
        let recordings = collect::record(&job, probes, &mut transcript, &mut run)?;
        observer.ensure_not_cancelled()?;
        let reports = recordings.into_values();
        let entries: Vec<Entry> = reports.flat_map(|report| report.entries).collect();
        if entries.is_empty() {
            let mut causes = run.errors.iter().chain(&transcript.build_errors);
            bail!(
                "{}",
                causes.next().map_or("no test ran", |cause| cause.trim())
            );
        }
        Ok(entries)
    }
}
