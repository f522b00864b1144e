//! Puts fresh recordings in the store.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Run;
use super::job::{Job, Recordings};
use super::sources::Sources;
use super::transcript::Transcript;
use super::update::{Process, Update};
use crate::base::disk::{files_in, milliseconds};
use crate::base::text::some_of;
use crate::gotool::kept_flags;
use crate::model::{About, Report};
use crate::store::manifest::Manifest;
use crate::store::{Lock, Store, Stored, reports, texts};
use crate::syntax::SourceText;

struct Saver<'a> {
    job: &'a Job<'a>,
    transcript: &'a Transcript,
    lock: &'a Lock,
    sources: &'a Sources,
    /// What all reports of this run state.
    about: About,
}

/// What saving one report gave cause to say.
#[derive(Default)]
struct Remarks {
    warnings: Vec<String>,
    errors: Vec<String>,
}

pub(super) fn save(
    job: &Job<'_>,
    store: &Store,
    manifest: &Manifest,
    recordings: Recordings,
    transcript: &Transcript,
    run: &mut Run,
) -> Result<()> {
    let lock = store.lock()?;
    let root = &job.toolchain.project.root;
    let known_texts = texts::count(store);
    let sources = Sources::keep(job, &lock, &recordings)?;
    let about = About {
        go_version: Some(job.toolchain.environment.version.clone()),
        recorded_at: milliseconds(SystemTime::now()),
        snapshot: Some(manifest.keep(&lock, root)?),
        flags: kept_flags::of(&job.invocation, &job.toolchain.folder, root),
        ..About::default()
    };

    let saver = Saver {
        job,
        transcript,
        lock: &lock,
        sources: &sources,
        about,
    };
    let saved = recordings
        .into_par_iter()
        .map(|(package, report)| saver.save(&package, report));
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
    let gone = drop_vanished_packages(job, &lock);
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

impl Saver<'_> {
    fn save(&self, package: &str, mut fresh: Report) -> Result<Remarks> {
        self.sources.complete(&mut fresh);
        fresh.about = About {
            package: Some(package.to_owned()),
            failed: self
                .transcript
                .packages
                .get(package)
                .is_some_and(|printed| printed.failed),
            ..self.about.clone()
        };
        let update = Update {
            package,
            invocation: &self.job.invocation,
            process: self.process_of(package),
            left_out: self.job.left_out,
            text_of: &|hash| texts::read(&self.lock.store, hash).map(SourceText::new),
        };

        let mut remarks = Remarks::default();
        let earlier = reports::update(self.lock, package, |earlier| {
            update.apply(earlier.unwrap_or_default(), fresh, &mut remarks.warnings)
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

    fn process_of(&self, package: &str) -> Process {
        let mut listed = self.job.packages.iter();
        if !listed.any(|known| known.import_path == package && known.has_tests()) {
            return Process::NotNeeded;
        }
        match self.transcript.packages.get(package) {
            Some(printed) if printed.ran_to_the_end => Process::ReachedTheEnd,
            _ => Process::EndedEarly,
        }
    }
}

/// Gives the names of the packages whose reports went.
fn drop_vanished_packages(job: &Job<'_>, lock: &Lock) -> Vec<String> {
    let present = job.packages.iter().filter(|package| package.dir.is_dir());
    let listed: FxHashSet<PathBuf> = present
        .map(|package| lock.store.report_path(&package.import_path))
        .collect();
    let is_go = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "go");
    let mut gone = Vec::new();
    for path in lock.store.reports() {
        if !listed.contains(&path)
            && let Some(package) = reports::package_in(&path)
            && let Some(folder) = job.toolchain.project.folder_of(&package)
            && !files_in(&folder).iter().any(is_go)
            && reports::remove(lock, &path)
        {
            gone.push(package);
        }
    }
    gone
}
