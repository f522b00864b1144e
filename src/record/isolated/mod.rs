//! The plain way to record, which can do without Go's internals: one process per test.

mod alone;
mod needs;
mod runner;
mod test_tree;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use self::runner::Runner;
use super::job::{RecordingJob, Recordings};
use super::records::record_into;
use super::toolexec::{ChildBuildSettings, Mode};
use super::transcript::Transcript;
use super::{RunSummary, self_check};
use crate::base::disk::write_atomically;
use crate::base::scratch::scratch_folder;
use crate::base::text::some_of;
use crate::format::coverprofile;
use crate::gotool::test_binary::{TestBinary, usual_name};

pub(super) fn record(
    job: &RecordingJob<'_>,
    transcript: &mut Transcript,
    run: &mut RunSummary,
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

    let has_byte_order_mark = needs::has_byte_order_mark(job)?;
    let mut recordings = Recordings::new();
    for package in &job.packages {
        let name = &package.import_path;
        let has_failure = transcript.packages.values().any(|printed| printed.failed());
        if job.observer.is_cancelled() || (has_failure && job.invocation.has("failfast")) {
            break;
        }
        let scratch = scratch_folder()?;
        let needs_recorder = needs::needs_recorder(job, package)?;
        let mut invocation = job.invocation.clone();
        invocation.set_default("coverpkg", &job.toolchain.project_coverpkg());
        let mut records = None;
        if (needs_recorder || has_byte_order_mark) && can_use_recorder(job) {
            let folder = scratch_folder()?;
            invocation.set("toolexec", &Mode::Tests.wrapper()?);
            ChildBuildSettings::of(job.toolchain).write(folder.path())?;
            records = Some(folder);
        }
        let records = records.as_ref().map(TempDir::path);
        let binary = TestBinary {
            path: scratch.path().join(usual_name(name)),
            package: name.clone(),
            folder: package.dir.clone(),
            invocation,
        };
        let mut build = binary.build_command(job.toolchain, &flags);
        if let Some(records) = records {
            record_into(&mut build, records);
        }
        let built = transcript.follow(build, job.observer)?;
        transcript.package(name).broken = !built;
        if !built || !binary.path.exists() {
            continue;
        }

        let runner = Runner::new(job, binary, scratch.path(), records);
        let together = runner.run_together(transcript)?;
        let mut counted = alone::count_each(&runner, together)?;
        if needs_recorder && records.is_none() {
            needs::mark_starters(package, &mut counted.report.entries);
        }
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

fn can_use_recorder(job: &RecordingJob<'_>) -> bool {
    !job.invocation.has("toolexec")
        && self_check::ensure_works(job.toolchain, Mode::Tests, job.observer).is_ok()
}

/// Writes what `-coverprofile` asks for, as `go test` does from its packages' profiles.
pub(super) fn write_profile(job: &RecordingJob<'_>, recordings: &Recordings) -> Result<()> {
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

fn stated_mode<'a>(job: &'a RecordingJob<'_>) -> &'a str {
    let default = if job.invocation.has("race") {
        "atomic"
    } else {
        "set"
    };
    job.invocation.get("covermode").unwrap_or(default)
}
