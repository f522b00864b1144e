//! What one `go test` has recorded, from the end of its processes to the store.

use anyhow::Result;

use super::job::{RecordingJob, Recordings};
use super::project_state::ProjectState;
use super::transcript::Transcript;
use super::{RunSummary, failure, not_run, save, unsplit};
use crate::store::Store;

pub(super) struct UnsavedRequest<'a> {
    pub job: RecordingJob<'a>,
    /// The project's files before the tests were built.
    pub project: ProjectState,
    pub transcript: Transcript,
    pub recordings: Recordings,
}

impl UnsavedRequest<'_> {
    /// Adds the outcomes to `run`, and completes the recordings with what the tests printed and
    /// opened.
    pub fn conclude(&mut self, run: &mut RunSummary) {
        let job = &self.job;
        let store = Store::of(&job.toolchain.project.root);
        if let Err(error) = self.project.note_outputs(job.toolchain, &self.recordings) {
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
            &self.project.manifest,
            self.recordings,
            &self.transcript,
            &absences,
            run,
        )
    }
}
