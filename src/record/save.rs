//! Puts fresh recordings in the store.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use super::absent::Absences;
use super::edited::Edited;
use super::job::{RecordingJob, Recordings, RequestedPackages};
use super::sources::RecordedSources;
use super::transcript::Transcript;
use super::update::Update;
use super::{RunSummary, vanished};
use crate::base::disk::milliseconds;
use crate::base::paths;
use crate::base::text::some_of;
use crate::gotool::kept_flags;
use crate::gotool::packages::GoPackage;
use crate::model::{Report, ReportMetadata};
use crate::source::{Origin, TestFiles};
use crate::store::manifest::Manifest;
use crate::store::tables::Catalogue;
use crate::store::{Lock, Store, Stored, migrate, reports, texts};
use crate::syntax::SourceText;

struct Saver<'a> {
    job: &'a RecordingJob<'a>,
    transcript: &'a Transcript,
    absences: &'a BTreeMap<&'a str, Absences>,
    manifest: &'a Manifest,
    lock: &'a Lock,
    catalogue: &'a Catalogue,
    /// The metadata that all reports of this run share.
    about: ReportMetadata,
}

/// The warnings and errors from saving one report.
#[derive(Default)]
struct Remarks {
    warnings: Vec<String>,
    errors: Vec<String>,
}

pub(super) fn save(
    job: &RecordingJob<'_>,
    store: &Store,
    manifest: &Manifest,
    recordings: Recordings,
    transcript: &Transcript,
    absences: &BTreeMap<&str, Absences>,
    run: &mut RunSummary,
) -> Result<()> {
    let lock = store.lock()?;
    let known_texts = texts::count(store);
    if !recordings.is_empty() {
        save_reports(job, &lock, manifest, recordings, transcript, absences, run)?;
    }
    for package in &job.packages {
        if transcript.is_broken(&package.import_path) {
            note_broken(&lock, package)?;
        }
    }
    let gone = vanished::drop_reports(job, &lock, manifest);
    if !gone.is_empty() {
        run.warnings.push(format!(
            "dropped the recording of {}, which no longer exists",
            some_of(gone, 3)
        ));
    }
    if texts::count(store) > known_texts {
        texts::remove_unused(&lock);
    }
    Ok(())
}

fn save_reports(
    job: &RecordingJob<'_>,
    lock: &Lock,
    manifest: &Manifest,
    mut recordings: Recordings,
    transcript: &Transcript,
    absences: &BTreeMap<&str, Absences>,
    run: &mut RunSummary,
) -> Result<()> {
    let root = &job.toolchain.project.root;
    let sources = RecordedSources::keep(job, lock, &recordings)?;
    let snapshot = match manifest.stored_hash(&lock.store) {
        // An earlier package of the run has stored it, with its texts.
        Some(hash) if job.breadth == RequestedPackages::OneOfPlainRun => hash,
        _ => manifest.keep(lock, root)?,
    };
    let about = ReportMetadata {
        go_version: Some(job.toolchain.environment.version.clone()),
        recorded_at: milliseconds(SystemTime::now()),
        snapshot: Some(snapshot),
        sharded: job.breadth == RequestedPackages::ShareOfProject,
        flags: kept_flags::to_store(&job.invocation, &job.toolchain.folder, root),
        ..ReportMetadata::default()
    };

    migrate::rewrite_old_reports(lock)?;
    recordings
        .par_iter_mut()
        .for_each(|(_, report)| sources.complete(report));
    let catalogue = Catalogue::keep(lock, recordings.par_iter().map(|(_, report)| report))?;
    let saver = Saver {
        job,
        transcript,
        absences,
        manifest,
        lock,
        catalogue: &catalogue,
        about,
    };
    let mut recorded = Vec::new();
    for package in &job.packages {
        if let Some(report) = recordings.remove(&package.import_path) {
            recorded.push((package, report));
        }
    }
    let saved = recorded
        .into_par_iter()
        .map(|(package, report)| saver.save(package, report));
    for remarks in saved.collect::<Result<Vec<Remarks>>>()? {
        run.warnings.extend(remarks.warnings);
        run.errors.extend(remarks.errors);
    }

    let edited = sources.edited_meanwhile();
    if !edited.is_empty() {
        run.warnings.push(format!(
            "{} changed while the tests ran; run them again",
            some_of(edited, 3)
        ));
    }
    Ok(())
}

impl Saver<'_> {
    fn save(&self, listed: &GoPackage, mut fresh: Report) -> Result<Remarks> {
        let package = listed.import_path.as_str();
        fresh.about = ReportMetadata {
            package: Some(package.to_owned()),
            failed: self
                .transcript
                .packages
                .get(package)
                .is_some_and(|printed| printed.failed()),
            opens: fresh.about.opens,
            variables: fresh.about.variables.take(),
            stamp: fresh.about.stamp.take(),
            ..self.about.clone()
        };
        let written = LazyCell::new(|| TestFiles::read(&Origin::Disk(listed.dir.clone())));
        let root = &self.job.toolchain.project.root;
        let folder = paths::from_root(&listed.dir, root);
        let update = Update {
            package,
            filter: &self.job.filter,
            names_files: self.job.invocation.names_files(),
            absences: &self.absences[package],
            is_written: &|function| written.index().has_function(function),
            edited_since: &|snapshot| {
                Edited::since(
                    snapshot,
                    self.manifest,
                    &self.lock.store,
                    &folder,
                    written.index(),
                )
            },
            left_out: self.job.left_out,
            text_of: &|hash| texts::read(&self.lock.store, hash).map(SourceText::new),
        };

        let mut remarks = Remarks::default();
        let earlier = reports::update(self.lock, package, Some(self.catalogue), |earlier| {
            let earlier = earlier.unwrap_or_default();
            let patterns = &earlier.about.patterns | &self.job.patterns_of(package);
            let mut report = update.apply(earlier, fresh, &mut remarks.warnings);
            report.about.patterns = patterns;
            report
        })?;
        match earlier {
            Stored::Missing | Stored::Found(()) => {}
            Stored::Damaged(_) => {
                remarks.warnings.push(format!(
                    "{package}: its earlier recording was damaged, and is replaced"
                ));
            }
            Stored::TooNew(message) => remarks
                .errors
                .push(format!("{package} was not recorded: {message}")),
        }
        Ok(remarks)
    }
}

/// Marks the report of a package that did not build as broken, if it has no tests. A package with
/// tests needs no mark, as its older recording shows that it is behind.
pub(super) fn note_broken(lock: &Lock, package: &GoPackage) -> Result<()> {
    let name = &package.import_path;
    if !package.has_tests() && package.sources().next().is_some() {
        reports::update(lock, name, None, |earlier| {
            let mut report = earlier.unwrap_or_default();
            report.about.package = Some(name.clone());
            report.about.broken = true;
            report
        })?;
    }
    Ok(())
}
