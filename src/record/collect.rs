//! Runs `go test` with the recorder in its processes.

use anyhow::Result;

use super::job::{Job, Recordings};
use super::orders::Probes;
use super::records::{record_into, reports_in};
use super::toolexec::PAIRS_VARIABLE;
use super::transcript::Transcript;
use crate::base::scratch::scratch_folder;

pub(super) fn record(
    job: &Job<'_>,
    probes: Option<&Probes>,
    transcript: &mut Transcript,
) -> Result<Recordings> {
    let scratch = scratch_folder()?;
    let invocation = &job.invocation;
    let mut command = job.toolchain.go();
    command
        .args(["test", "-json", "-cover"])
        .args(invocation.flags());
    command.args(invocation.packages()).args(invocation.rest());
    record_into(&mut command, scratch.path());
    if let Some(probes) = probes {
        let path = scratch.path().join("probes");
        std::fs::write(&path, serde_json::to_vec(&probes.edits)?)?;
        command.env(PAIRS_VARIABLE, path);
    }
    transcript.follow(command, job.observer)?;

    let mut by_folder = reports_in(scratch.path(), probes)?;
    let mut recordings = Recordings::new();
    for package in &job.packages {
        if let Some(report) = by_folder.remove(&*package.dir.to_string_lossy()) {
            recordings.insert(package.import_path.clone(), report);
        }
    }
    Ok(recordings)
}
