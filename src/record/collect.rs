//! Runs `go test` with the recorder in its processes.

use anyhow::Result;

use super::RunSummary;
use super::job::{RecordingJob, Recordings};
use super::opened::OpenedFiles;
use super::probes::Probes;
use super::records::{record_into, reports_in};
use super::toolexec::{ChildBuildSettings, hand_probes_to, hand_test_probes_to};
use super::transcript::Transcript;
use crate::base::scratch::scratch_folder;

pub(super) fn record(
    job: &RecordingJob<'_>,
    probes: &Probes,
    transcript: &mut Transcript,
    run: &mut RunSummary,
) -> Result<Recordings> {
    let scratch = scratch_folder()?;
    let invocation = &job.invocation;
    let mut command = job.toolchain.go();
    command
        .args(["test", "-json", "-cover"])
        .args(invocation.flags());
    record_into(&mut command, scratch.path());
    let probe_folder = scratch_folder()?;
    hand_probes_to(&mut command, &probes.edits, probe_folder.path())?;
    hand_test_probes_to(&mut command, &probes.checks.files, probe_folder.path())?;
    command.args(invocation.packages()).args(invocation.rest());
    let probed = (!probes.edits.is_empty()).then(|| probe_folder.path());
    ChildBuildSettings::like(job.toolchain, invocation, probed).write(scratch.path())?;
    transcript.follow(command, job.observer)?;

    let opened = OpenedFiles::new(job.toolchain, job.began);
    let mut by_folder = reports_in(scratch.path(), probes, opened)?;
    let mut recordings = Recordings::new();
    for package in &job.packages {
        let name = &package.import_path;
        let report = by_folder.remove(&*package.dir.to_string_lossy());
        let printed = transcript.packages.get(name);
        let trouble = printed.and_then(|printed| printed.recorder_trouble.as_deref());
        if let Some(mut report) = report {
            probes.drop_partial_facts(&mut report);
            recordings.insert(name.clone(), report);
            if let Some(trouble) = trouble {
                run.warnings.push(format!(
                    "{name}: a process that its tests started was not recorded: {trouble}"
                ));
            }
        } else if trouble.is_some() || printed.is_some_and(|printed| printed.started_tests) {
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
