//! The plain way to record, which needs none of Go's internals: one stock process per test.

mod alone;
mod roll;
mod runner;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::runner::Runner;
use super::Run;
use super::job::{Job, Recordings};
use super::transcript::Transcript;
use crate::base::disk::write_atomically;
use crate::base::scratch::scratch_folder;
use crate::base::text::some_of;
use crate::format::coverprofile;
use crate::gotool::test_binary::{TestBinary, usual_name};

pub(super) fn record(
    job: &Job<'_>,
    transcript: &mut Transcript,
    run: &mut Run,
) -> Result<Recordings> {
    ensure!(
        !job.invocation.has("o"),
        "-o cannot be used with one process per test; build the binary with `go test -c`"
    );
    // A test's own blocks come from subtracting counts.
    let mode = if stated_mode(job) == "atomic" {
        "atomic"
    } else {
        "count"
    };
    let mut flags = vec![format!("-covermode={mode}")];
    if let Some(checks) = job.invocation.get("vet") {
        flags.push(format!("-vet={checks}"));
    }

    let mut recordings = Recordings::new();
    for package in &job.packages {
        let name = &package.import_path;
        let has_failure = transcript.packages.values().any(|printed| printed.failed());
        if job.observer.is_cancelled() || (has_failure && job.invocation.has("failfast")) {
            break;
        }
        let scratch = scratch_folder()?;
        let binary = TestBinary {
            path: scratch.path().join(usual_name(name)),
            package: name.clone(),
            folder: package.dir.clone(),
            invocation: job.invocation.clone(),
        };
        let built = transcript.follow(binary.build_command(job.toolchain, &flags), job.observer)?;
        transcript.package(name).broken = !built;
        if !built || !binary.path.exists() {
            continue;
        }

        let runner = Runner::new(job, binary, scratch.path());
        let together = runner.run_together(transcript)?;
        let counted = alone::count_each(&runner, together)?;
        if !counted.unmeasured.is_empty() {
            run.warnings.push(format!(
                "{name}: {} did not run alone as among the others, so nothing is recorded for it",
                some_of(&counted.unmeasured, 3)
            ));
        }
        recordings.insert(name.clone(), counted.report);
    }
    Ok(recordings)
}

/// Writes what `-coverprofile` asks for, as `go test` does from its packages' profiles.
pub(super) fn write_profile(job: &Job<'_>, recordings: &Recordings) -> Result<()> {
    let Some(name) = job.invocation.get("coverprofile") else {
        return Ok(());
    };
    let path: PathBuf = runner::output_folder(job).join(name);
    let mode = stated_mode(job);
    let most = if mode == "set" { 1 } else { u64::MAX };
    write_atomically(&path, |out| {
        writeln!(out, "mode: {mode}")?;
        for report in recordings.values() {
            coverprofile::write_rows(report, most, out)?;
        }
        Ok(())
    })
}

fn stated_mode<'a>(job: &'a Job<'_>) -> &'a str {
    let default = if job.invocation.has("race") {
        "atomic"
    } else {
        "set"
    };
    job.invocation.get("covermode").unwrap_or(default)
}
