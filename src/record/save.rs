//! Completes fresh recordings with their sources, and puts them in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::stream::Transcript;
use super::{Job, Recordings, Run, carry, failure};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::model::{
    About, BlockId, BlockSet, Entry, FileId, IdRange, IdVec, Outcome, Part, Placement,
    RecordedFile, Report, merge,
};
use crate::store::Store;
use crate::store::manifest::Snapshot;
use crate::syntax::{SourceText, functions};

/// A source as it was when the tests ran.
struct Text {
    recorded: RecordedFile,
    /// The first line of each function, and the line after it.
    boundaries: Vec<u32>,
    edited_meanwhile: bool,
}

pub(super) fn save(
    job: &Job<'_>,
    store: &Store,
    snapshot: &Snapshot,
    recordings: Recordings,
    transcript: &Transcript,
    run: &mut Run,
) -> Result<()> {
    let _lock = store.lock()?;
    let known_texts = store.text_count();
    let (texts, snapshot) = (
        read_texts(job, store, &recordings)?,
        snapshot.keep(store, &job.toolchain.project.root)?,
    );
    let now = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis() as u64;
    let save_one = |(package, mut report): (String, Report)| -> Result<Vec<String>> {
        complete(&mut report, &texts);
        let mut earlier = Store::read(&store.report_path(&package)).unwrap_or_default();
        let cut_short = !report.entries.is_empty()
            && !transcript
                .packages
                .get(&package)
                .is_some_and(|about| about.ran_to_the_end);
        let stops_early = job.arguments.get("failfast").is_some()
            && report
                .entries
                .iter()
                .any(|entry| entry.outcome == Some(Outcome::Fail));
        let failed = transcript
            .packages
            .get(&package)
            .is_some_and(|about| about.failed)
            && report
                .entries
                .iter()
                .all(|entry| entry.outcome < Some(Outcome::Unfinished));
        let has_tests = job
            .packages
            .iter()
            .any(|known| known.import_path == package && known.has_tests());
        let crashed_at_once = has_tests
            && report.entries.is_empty()
            && transcript
                .packages
                .get(&package)
                .is_none_or(|about| !about.ran_to_the_end);
        let mut warnings = if job.is_selective() {
            Vec::new()
        } else {
            compare(&package, &earlier, &report)
        };
        let (mut partial, mut snapshot) = (
            has_tests && (job.is_selective() || cut_short || stops_early || crashed_at_once),
            Some(snapshot.clone()),
        );
        if partial && !earlier.entries.is_empty() {
            partial = earlier.about.partial;
            if job.rest_unaffected && !cut_short && !stops_early && !crashed_at_once {
                carry::onto(&report, &mut earlier, store);
            } else {
                snapshot = earlier.about.snapshot.clone();
            }
            let subtests_all_ran = !cut_short
                && !stops_early
                && job.arguments.get("skip").is_none()
                && !job
                    .arguments
                    .get("run")
                    .is_some_and(|run| run.contains('/'));
            report = updated(earlier, &report, subtests_all_ran);
            let outdated = report.entries.iter().filter(|entry| entry.outdated).count();
            warnings.extend((outdated > 0).then(|| {
                format!(
                    "{package}: the sources changed, so {} did not carry over; run the whole package",
                    count(outdated, "earlier test")
                )
            }));
        }
        report.about = About {
            package: Some(package.clone()),
            go_version: Some(job.toolchain.environment.version.clone()),
            recorded_at: Some(now),
            snapshot,
            partial,
            failed,
            tags: job.arguments.get("tags").map(str::to_owned),
        };
        store.write(&package, &report).map(|()| warnings)
    };
    run.warnings.extend(
        recordings
            .into_par_iter()
            .map(save_one)
            .collect::<Result<Vec<_>>>()?
            .concat(),
    );
    let edited: Vec<&str> = texts
        .values()
        .filter(|text| text.edited_meanwhile)
        .map(|text| text.recorded.path.as_str())
        .collect();
    run.warnings.extend((!edited.is_empty()).then(|| {
        format!(
            "{} changed while the tests ran; run them again",
            some_of(edited, 3)
        )
    }));
    let gone = drop_vanished_packages(job, store);
    run.warnings.extend((!gone.is_empty()).then(|| {
        format!(
            "dropped the recording of {}, which no longer exists",
            some_of(gone, 3)
        )
    }));
    if store.text_count() > known_texts {
        store.drop_unused_texts();
    }
    Ok(())
}

/// Reads and stores every file that the recordings name, keyed by Go's name for it.
fn read_texts(
    job: &Job<'_>,
    store: &Store,
    recordings: &Recordings,
) -> Result<BTreeMap<String, Text>> {
    let project = &job.toolchain.project;
    let names: BTreeSet<&str> = recordings
        .values()
        .flat_map(|report| &report.files)
        .map(|file| file.path.as_str())
        .collect();
    let mut folders: BTreeMap<String, PathBuf> = job
        .packages
        .iter()
        .map(|package| (package.import_path.clone(), package.dir.clone()))
        .collect();
    let mut unknown = BTreeSet::new();
    for package in names
        .iter()
        .filter(|name| !paths::is_absolute(name))
        .map(|name| paths::folder(name))
    {
        match project.folder_of(package).filter(|folder| folder.is_dir()) {
            _ if folders.contains_key(package) => {}
            Some(folder) => _ = folders.insert(package.to_owned(), folder),
            None => _ = unknown.insert(package.to_owned()),
        }
    }
    if !unknown.is_empty() {
        folders.extend(
            job.toolchain
                .list(&job.arguments, &Vec::from_iter(unknown))?
                .into_iter()
                .map(|package| (package.import_path, package.dir)),
        );
    }
    let read = |name: &str| -> Result<(String, Text)> {
        let path = folders.get(paths::folder(name)).map_or_else(
            || PathBuf::from(name),
            |folder| folder.join(paths::file_name(name)),
        );
        let edited_meanwhile = path
            .metadata()
            .and_then(|about| about.modified())
            .is_ok_and(|time| time > job.began && time <= SystemTime::now());
        let text = std::fs::read(&path)
            .ok()
            .filter(|_| !edited_meanwhile)
            .map(SourceText::new);
        let hash = text.as_ref().map(|text| sha256(text.bytes()));
        text.iter()
            .zip(&hash)
            .try_for_each(|(text, hash)| store.keep_text(hash, text.bytes()))?;
        let boundaries = text
            .iter()
            .flat_map(functions)
            .flat_map(|function| [*function.lines.start(), function.lines.end() + 1])
            .collect();
        // Relative, so that a recording moves with its checkout.
        let shown = paths::slashed(path.strip_prefix(&project.root).unwrap_or(&path));
        let recorded = RecordedFile {
            path: shown,
            hash,
            import_path: (!Path::new(name).is_absolute()).then(|| name.to_owned()),
        };
        Ok((
            name.to_owned(),
            Text {
                recorded,
                boundaries,
                edited_meanwhile,
            },
        ))
    };
    names.into_par_iter().map(read).collect()
}

/// Gives files their paths and hashes, and tests a zero row for what they missed in the functions that they entered.
fn complete(report: &mut Report, texts: &BTreeMap<String, Text>) {
    let texts: IdVec<FileId, &Text> = report.files.iter().map(|file| &texts[&file.path]).collect();
    report.files = texts.iter().map(|text| text.recorded.clone()).collect();
    let function_of = |block: &crate::model::Block| {
        (
            block.file,
            texts[block.file]
                .boundaries
                .partition_point(|&line| line <= block.span.start.line),
        )
    };
    let mut functions = IdVec::<BlockId, _>::with_capacity(report.blocks.len());
    for blocks in report
        .blocks
        .raw
        .chunk_by(|a, b| function_of(a) == function_of(b))
    {
        let range = IdRange::new(functions.next_idx(), functions.next_idx() + blocks.len());
        functions.extend(std::iter::repeat_n(range, blocks.len()));
    }
    for entry in &mut report.entries {
        let mut entered: Vec<_> = entry
            .counts
            .blocks()
            .iter()
            .map(|block| functions[block])
            .collect();
        entered.dedup();
        entry.outdated = entered
            .iter()
            .any(|function| texts[report.blocks[function.start].file].edited_meanwhile);
        entry.reachable = Some(
            entered
                .into_iter()
                .flatten()
                .collect::<BlockSet>()
                .minus(entry.counts.blocks()),
        );
    }
}

/// A short summary can hide trouble that is not a failure.
fn compare(package: &str, earlier: &Report, now: &Report) -> Vec<String> {
    let (before, now) = (
        failure::count(&earlier.entries),
        failure::count(&now.entries),
    );
    let fewer = (now.total() < before.total()).then(|| {
        format!(
            "{package}: fewer tests ran than last time, {} against {}",
            now.total(),
            before.total()
        )
    });
    let skips = (before.total() > 0 && now.skipped > before.skipped).then(|| {
        format!(
            "{package}: more tests were skipped than last time, {} against {}",
            now.skipped, before.skipped
        )
    });
    fewer.into_iter().chain(skips).collect()
}

/// The earlier report with the tests that ran replaced.
fn updated(mut earlier: Report, fresh: &Report, subtests_all_ran: bool) -> Report {
    if subtests_all_ran {
        let ran: FxHashSet<&str> = fresh
            .entries
            .iter()
            .map(|entry| entry.name.as_str())
            .collect();
        earlier
            .remove_entries(|entry| ran.contains(entry.name.split('/').next().unwrap_or_default()));
    }
    earlier.about.package = None;
    let part = |report| Part {
        report,
        placement: Placement::Package(String::new()),
        file_names: Report::paths(report),
        recorded_at: None,
    };
    let mut coverage = merge(&[part(fresh), part(&earlier)]);
    // A parent that passed with one case has not passed with a failing one that was left out.
    for node in coverage.nodes.indices().rev() {
        if let (Some(Outcome::Fail), Some(parent)) = (
            coverage.nodes[node].entry.outcome,
            coverage.nodes[node].parent,
        ) {
            coverage.nodes[parent].entry.outcome = Some(Outcome::Fail);
        }
    }
    let merged = coverage.to_report();
    Report {
        entries: merged
            .entries
            .into_iter()
            .map(|entry| Entry {
                package: None,
                ..entry
            })
            .collect(),
        programs: Vec::new(),
        ..merged
    }
}

fn drop_vanished_packages(job: &Job<'_>, store: &Store) -> Vec<String> {
    let listed: FxHashSet<PathBuf> = job
        .packages
        .iter()
        .filter(|package| package.dir.is_dir())
        .map(|package| store.report_path(&package.import_path))
        .collect();
    let vanished = |path: PathBuf| {
        let package = Store::package_in(&path)?;
        let folder = job.toolchain.project.folder_of(&package)?;
        let has_go = crate::base::disk::files_in(&folder)
            .iter()
            .any(|file| file.extension().is_some_and(|extension| extension == "go"));
        (!has_go && std::fs::remove_file(path).is_ok()).then_some(package)
    };
    store
        .reports()
        .into_iter()
        .filter(|path| !listed.contains(path))
        .filter_map(vanished)
        .collect()
}
