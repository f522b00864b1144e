//! What a run adds to the sources, to record more than blocks.

use super::WantedProbes;
use super::checks::CheckSites;
use super::facts::FactSites;
use super::job::{RecordingJob, RequestedPackages};
use super::pairs::{AccessNames, AccessSites};
use super::toolexec::ProbeEdits;
use super::transcript::Transcript;
use crate::git::Git;
use crate::gotool::packages;
use crate::model::Report;
use crate::project_files::ProjectFiles;
use crate::source::is_test_file;
use crate::store::manifest::{is_code, is_module_file};

#[derive(Default)]
pub(super) struct Probes {
    pub edits: ProbeEdits,
    pub pairs: Option<AccessNames>,
    pub facts: Option<FactSites>,
    pub checks: CheckSites,
    /// Whether only the packages that the tests link have probes, so that a command which they
    /// build may lack them.
    only_linked_packages: bool,
    /// Why some of what was wanted has no probes.
    failures: Vec<anyhow::Error>,
}

impl Probes {
    /// Finds the wanted probes. A failure is only noted, as blocks are still worth recording.
    pub fn find(job: &RecordingJob<'_>, wanted: WantedProbes) -> Self {
        let mut probes = Self::default();
        if wanted == WantedProbes::default() {
            return probes;
        }
        let linked = linked_packages(job);
        probes.only_linked_packages = linked.is_some();
        let packages = linked.unwrap_or_else(|| job.toolchain.project_patterns());
        // Where both wrap one expression, the earlier is outside: an access is noted before it happens.
        if wanted.pairs {
            let builds = std::slice::from_ref(&job.invocation);
            let sites = AccessSites::find(job.toolchain, builds, &packages, job.observer);
            match sites.and_then(|sites| sites.add_probes(&mut probes.edits)) {
                Ok(names) => probes.pairs = Some(names),
                Err(error) => probes
                    .failures
                    .push(error.context("pairs were not recorded")),
            }
        }
        if wanted.facts {
            let edits = &mut probes.edits;
            match FactSites::add_probes(
                job.toolchain,
                &job.invocation,
                &packages,
                &|| state_of_sources(job, |name| !is_test_file(name)),
                job.observer,
                edits,
            ) {
                Ok(sites) => probes.facts = Some(sites),
                Err(error) => probes
                    .failures
                    .push(error.context("facts were not recorded")),
            }
        }
        if probes.facts.is_some() {
            match CheckSites::find(job, &|| state_of_sources(job, |_| true)) {
                Ok(sites) => probes.checks = sites,
                Err(error) => probes
                    .failures
                    .push(error.context("checks were not recorded")),
            }
        }
        probes
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.checks.files.is_empty()
    }

    /// Says what has no probes. The cause is left out where `go` has reported a build error itself.
    pub fn warnings(&self, transcript: &Transcript) -> Vec<String> {
        let has_build_error = transcript.packages.values().any(|package| package.broken);
        let describe = |failure: &anyhow::Error| {
            if has_build_error {
                failure.to_string()
            } else {
                format!("{failure:#}")
            }
        };
        self.failures.iter().map(describe).collect()
    }

    /// Drops a report's facts if a test built a command that may lack probes. The test would seem
    /// to check less than it does.
    pub fn drop_partial_facts(&self, report: &mut Report) {
        let builds = report.entries.iter().any(|entry| entry.marks.builds);
        if self.only_linked_packages && builds {
            for entry in &mut report.entries {
                entry.facts = None;
            }
        }
    }
}

/// A text that changes with the module files, and with the code files that `counts` takes.
fn state_of_sources(job: &RecordingJob<'_>, counts: fn(&str) -> bool) -> String {
    let root = &job.toolchain.project.root;
    let git = Git::open(root).ok();
    let mut hashes = ProjectFiles::of(root, git.as_ref()).manifest().files;
    hashes.retain(|name, _| (is_code(name) && counts(name)) || is_module_file(name));
    format!("{hashes:?}")
}

/// The project's packages that the tests link. Finding the probes compiles each package that gets
/// them. `None` if the run is of all packages, or a test may start `go`.
fn linked_packages(job: &RecordingJob<'_>) -> Option<Vec<String>> {
    if job.breadth == RequestedPackages::Project
        || job.invocation.names_files()
        || job.tests_mention("\"go\"")
    {
        return None;
    }
    let tested = Vec::from_iter(
        job.packages
            .iter()
            .map(|package| package.import_path.clone()),
    );
    packages::linked_in_project(job.toolchain, &job.invocation, &tested).ok()
}
