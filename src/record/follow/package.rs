//! Stores the recording of one package of a plain `go test`, before `go` hears that it has ended.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, bail};

use super::go_test::GoTest;
use super::started::StartedRun;
use crate::base::observer::Observer;
use crate::gotool::test_events::{self, TestAction, TestEvent};
use crate::model::Outcome;
use crate::record::job::RecordingJob;
use crate::record::probes::Probes;
use crate::record::start_file::StartFile;
use crate::record::transcript::Transcript;
use crate::record::unsaved::UnsavedRequest;
use crate::record::{RunSummary, WantedProbes, collect};

pub struct EndedBinary<'a> {
    /// The folder that it ran in.
    pub folder: &'a Path,
    pub output: File,
    /// Whether it printed for `go test -json`.
    pub is_framed: bool,
    pub has_passed: bool,
    pub interrupted: &'a AtomicBool,
}

/// Does nothing for a run of noren's own, or for a package that is not the project's.
pub fn save(start: &StartFile, ended: EndedBinary<'_>) -> Result<()> {
    let Some(followed) = &start.supervision.followed else {
        return Ok(());
    };
    let mut started = StartedRun::read(&followed.folder)?;
    let toolchain = started.toolchain()?;
    let packages = &mut started.listing.packages;
    packages.retain(|package| {
        package
            .dir
            .canonicalize()
            .is_ok_and(|dir| dir == ended.folder)
    });
    let Some(name) = packages.first().map(|package| package.import_path.clone()) else {
        return Ok(());
    };
    let go_test = GoTest::expect(followed.id, &toolchain.environment.flags)?;
    let request = go_test.request(WantedProbes::default());
    let observer = Observer::silent(ended.interrupted);
    let mut job = RecordingJob::of_one_package(&toolchain, &request, started.listing, observer)?;
    job.began = started.began;
    if !start.supervision.has_probes {
        started.probes = Probes::default();
    }

    let mut transcript = transcript_of(&job, &name, ended)?;
    let mut run = RunSummary::default();
    let recordings = collect::read(
        &job,
        &start.records,
        &started.probes,
        &mut transcript,
        &mut run,
    )?;
    let mut unsaved = UnsavedRequest {
        job,
        project: started.project,
        transcript,
        recordings,
    };
    unsaved.conclude(&mut run);
    unsaved.save(&mut run)?;
    match run.errors.first() {
        Some(error) => bail!("{error}"),
        None => Ok(()),
    }
}

fn transcript_of(
    job: &RecordingJob<'_>,
    package: &str,
    mut ended: EndedBinary<'_>,
) -> Result<Transcript> {
    let mut transcript = Transcript::of(job, tempfile::tempfile()?);
    ended.output.rewind()?;
    let output = BufReader::new(ended.output);
    let mut take = |event: TestEvent<'_>| transcript.take(&event, job.observer);
    if ended.is_framed {
        test_events::read_framed(package, output, &mut take)?;
    } else {
        test_events::read_plain(package, output, &mut take)?;
    }
    let outcome = if ended.has_passed {
        Outcome::Pass
    } else {
        Outcome::Fail
    };
    take(TestEvent {
        package,
        test: "",
        action: TestAction::Ended {
            outcome,
            seconds: None,
        },
    });
    Ok(transcript)
}
