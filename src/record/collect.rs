//! Runs `go test` with the recorder, and turns the processes' records into a report per package.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::orders::Probes;
use super::stream::Transcript;
use super::toolexec::PAIRS_VARIABLE;
use super::{Job, Recordings};
use crate::base::disk::files_in;
use crate::format::record;
use crate::format::record::Record;
use crate::gotool::inspect::scratch_folder;
use crate::model::{Entry, Report};

pub(super) fn record(
    job: &Job<'_>,
    probes: Option<&Probes>,
    transcript: &mut Transcript,
) -> Result<Recordings> {
    let scratch = scratch_folder()?;
    let mut command = job.toolchain.go();
    command
        .args(["test", "-json", "-cover"])
        .args(job.arguments.flags())
        .args(&job.arguments.packages)
        .args(&job.arguments.rest);
    record_into(&mut command, scratch.path());
    if let Some(probes) = probes {
        let path = scratch.path().join("probes");
        std::fs::write(&path, serde_json::to_vec(&probes.edits)?)?;
        command.env(PAIRS_VARIABLE, path);
    }
    transcript.follow(command, job.observer)?;
    let mut by_folder = reports_in(scratch.path(), probes)?;
    Ok(job
        .packages
        .iter()
        .filter_map(|package| {
            Some((
                package.import_path.clone(),
                by_folder.remove(&*package.dir.to_string_lossy())?,
            ))
        })
        .collect())
}

pub(super) fn record_into(command: &mut Command, folder: &Path) {
    command
        .env("NOREN_RECORDS", folder)
        .env("NOREN_STARTER", "")
        .env_remove(PAIRS_VARIABLE);
}

/// A report for each folder that tests ran in. What a child process ran goes to the test that started it.
pub(super) fn reports_in(
    folder: &Path,
    probes: Option<&Probes>,
) -> Result<BTreeMap<String, Report>> {
    let mut reports: BTreeMap<String, Report> = BTreeMap::new();
    // For each file and scope: the folder, and the entry that stands for it there.
    let mut owners: FxHashMap<(u32, usize), (String, Option<String>)> = FxHashMap::default();
    for path in files_in(folder) {
        let bytes = std::fs::read(&path)?;
        // A process that was killed at once has written nothing.
        if !record::is_record(&bytes) {
            continue;
        }
        let Record {
            mut report,
            scopes,
            orders,
            starter,
            label,
            incomplete,
        } = record::read(&bytes)?;
        report
            .entries
            .iter_mut()
            .zip(orders)
            .for_each(|(entry, numbers)| entry.orders = probes.map(|probes| probes.name(&numbers)));
        ensure!(
            !incomplete,
            "the recording is incomplete, so it was not kept; make room in {}, or narrow -coverpkg",
            std::env::temp_dir().display()
        );
        let number = path
            .file_stem()
            .and_then(|stem| u32::from_str_radix(stem.to_str()?, 16).ok())
            .unwrap_or_default();
        let started_by = starter.and_then(|starter| owners.get(&starter).cloned());
        let names = report.entries.iter().map(|entry| Some(entry.name.clone()));
        for (scope, name) in scopes.into_iter().zip(names).chain([(0, None)]) {
            owners.insert(
                (number, scope),
                started_by.clone().unwrap_or((label.clone(), name)),
            );
        }
        if let Some((_, test)) = &started_by {
            let counts = report.totals_or_sum().into_iter_enumerated().collect();
            report.entries = Vec::from_iter(test.clone().map(|name| Entry {
                name,
                counts,
                ..Entry::default()
            }));
        }
        let label = started_by.map_or(label, |owner| owner.0);
        reports
            .entry(label)
            .or_insert_with(|| Report {
                whole_files: true,
                ..Report::default()
            })
            .append(report);
    }
    Ok(reports
        .into_iter()
        .map(|(label, report)| (label, report.normalised()))
        .collect())
}
