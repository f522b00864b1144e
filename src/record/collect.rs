//! Runs `go test` with the recorder in its processes, and reads their records.

use std::path::Path;

use anyhow::Result;

use super::job::{RecordingJob, Recordings};
use super::opened::OpenedFiles;
use super::probes::Probes;
use super::records::{RecordReader, record_into};
use super::stamp::token_path;
use super::toolexec::Link;
use super::transcript::Transcript;
use super::{RunSummary, TestCache};
use crate::base::scratch::scratch_folder;

pub(super) fn record(
    job: &RecordingJob<'_>,
    probes: &Probes,
    transcript: &mut Transcript,
    run: &mut RunSummary,
) -> Result<Recordings> {
    let scratch = scratch_folder()?;
    let records = scratch.path();
    let probe_folder = scratch_folder()?;
    let written = probes.write(job, probe_folder.path())?;
    written
        .settings_for_children(job.toolchain)
        .write(records)?;

    let invocation = &job.invocation;
    let mut command = job.toolchain.go();
    command.args(["test", "-json"]).args(invocation.flags());
    command.args(&written.flags);
    command.args(invocation.packages()).args(invocation.rest());
    record_into(&mut command, records);
    written.hand_to(&mut command);
    let is_cacheable = job.test_cache == TestCache::Used && !invocation.has("exec");
    let link = Link {
        records: Some(records.to_owned()),
        supervision: is_cacheable.then(|| probes.supervision(job)),
    };
    link.hand_to(&mut command)?;
    transcript.follow(command, job.observer)?;
    read(job, records, probes, transcript, run)
}

/// The report of each of the job's packages that has left records in a folder.
pub(super) fn read(
    job: &RecordingJob<'_>,
    records: &Path,
    probes: &Probes,
    transcript: &mut Transcript,
    run: &mut RunSummary,
) -> Result<Recordings> {
    let reader = RecordReader {
        probes,
        opened: OpenedFiles::new(job.toolchain, job.began),
        is_covered: &|package| job.covers(package),
        only_folder: match &job.packages[..] {
            [only] => only.dir.to_str(),
            _ => None,
        },
    };
    let mut found = reader.read(records)?;
    let mut recordings = Recordings::new();
    for package in &job.packages {
        let name = &package.import_path;
        let folder = &*package.dir.to_string_lossy();
        if let Some(uncounted) = found.uncounted.get(folder) {
            transcript.package(name).broken = true;
            let error = format!("{uncounted} does not compile with noren's counters");
            transcript.build_errors.push(error);
            continue;
        }
        let printed = transcript.packages.get(name);
        let trouble = printed.and_then(|printed| printed.recorder_trouble.as_deref());
        if let Some(mut report) = found.reports.remove(folder) {
            probes.drop_partial_facts(&mut report);
            // Go gives such a package another name, and so its variables.
            if job.invocation.names_files() {
                report.about.variables = None;
            }
            report.about.stamp = std::fs::read_to_string(token_path(records, &package.dir)).ok();
            if let Some(trouble) = trouble {
                run.warnings.push(format!(
                    "{name}: a process that its tests started was not recorded: {trouble}"
                ));
            }
            let printed = transcript.package(name);
            // Without `-v`, a test that passes prints nothing.
            printed.started_tests |= !report.entries.is_empty();
            printed.cached = false;
            recordings.insert(name.clone(), report);
        } else if !transcript.is_cached(name)
            && (trouble.is_some() || printed.is_some_and(|printed| printed.started_tests))
        {
            run.errors
                .push(format!("{name} was not recorded: {}", explain(trouble)));
            run.unrecorded.push(name.clone());
        }
    }
    Ok(recordings)
}

fn explain(trouble: Option<&str>) -> String {
    match trouble {
        Some(trouble) if trouble.contains("map") => {
            format!("{trouble}; raise `ulimit -v`, or use --isolated")
        }
        Some(trouble) => format!(
            "{trouble}; make room in {}, set TMPDIR, or use --isolated",
            std::env::temp_dir().display()
        ),
        None => "its tests ran without noren's environment, as -exec may cause; use --isolated"
            .to_owned(),
    }
}
