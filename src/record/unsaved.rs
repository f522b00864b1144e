//! What one `go test` has recorded, from the end of its processes to the store.

use anyhow::Result;

use super::job::{RecordingJob, Recordings};
use super::transcript::Transcript;
use super::{RunSummary, failure, not_run, save, unsplit};
use crate::git::Git;
use crate::project_files::ProjectFiles;
use crate::store::manifest::Manifest;
use crate::store::{Store, opened};

pub(super) struct UnsavedRequest<'a> {
    pub job: RecordingJob<'a>,
    /// The project's files before the tests were built.
    pub manifest: Manifest,
    pub transcript: Transcript,
    pub recordings: Recordings,
}

impl UnsavedRequest<'_> {
    /// Adds the outcomes to `run`, and completes the recordings with what the tests printed and
    /// opened.
    pub fn conclude(&mut self, run: &mut RunSummary) {
        let job = &self.job;
        let store = Store::of(&job.toolchain.project.root);
        if let Err(error) = note_outputs(job, &store, &self.recordings, &mut self.manifest) {
            run.errors.push(format!("{error:#}"));
        }
        run.interrupted = job.observer.is_cancelled();
        let recordings = &mut self.recordings;
        failure::note_outcomes(job, &self.transcript, recordings, run);
        run.warnings.extend(unsplit::warnings(job, recordings));
        not_run::add_those_that_ran_nothing(job, &store, &self.transcript, recordings, run);
        not_run::count_cached(job, &store, &self.transcript, run);
    }

    /// Stores the recordings, which are those of packages without tests, while the others are
    /// still to run.
    pub fn save_untested(mut self, run: &mut RunSummary) -> Result<()> {
        for package in self
            .job
            .packages
            .iter()
            .filter(|package| package.has_tests())
        {
            self.transcript.package(&package.import_path).cached = true;
        }
        self.save(run)
    }

    pub fn save(self, run: &mut RunSummary) -> Result<()> {
        let job = &self.job;
        let store = Store::of(&job.toolchain.project.root);
        let absences = not_run::note_absences(job, &store, &self.transcript, &self.recordings, run);
        save::save(
            job,
            &store,
            &self.manifest,
            self.recordings,
            &self.transcript,
            &absences,
            run,
        )
    }
}

/// Brings the manifest up to date with the files that the tests opened, or may have written.
fn note_outputs(
    job: &RecordingJob<'_>,
    store: &Store,
    recordings: &Recordings,
    manifest: &mut Manifest,
) -> Result<()> {
    if recordings.is_empty() {
        return Ok(());
    }
    let root = &job.toolchain.project.root;
    let mut project_files = ProjectFiles::of(root, Git::open(root).ok().as_ref());
    let entries = recordings.values().flat_map(|report| &report.entries);
    let names = entries.flat_map(|entry| &entry.marks.opened).cloned();
    let new_names = project_files.add_opened(names.collect());
    project_files.update_outputs(manifest);
    opened::add(store, new_names)
}
