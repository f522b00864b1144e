//! What a run adds to the sources, to record more than blocks.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::WantedProbes;
use super::checks::CheckSites;
use super::facts::FactSites;
use super::job::{RecordingJob, RequestedPackages};
use super::pairs::{AccessNames, AccessSites};
use super::project_state::ProjectState;
use super::start_file::Supervision;
use super::toolexec::{
    ChildBuildSettings, PROBES_VARIABLE, ProbeEdits, ProbeMarks, write_test_probes,
};
use super::transcript::Transcript;
use crate::gotool::{Toolchain, packages};
use crate::model::Report;
use crate::source::is_test_file;
use crate::store::manifest::{is_code, is_module_file};

/// The probes of a run. Only what it takes to read the records of `--facts` is serialised.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Probes {
    #[serde(skip)]
    edits: ProbeEdits,
    #[serde(skip)]
    pub pairs: Option<AccessNames>,
    pub facts: Option<FactSites>,
    pub checks: CheckSites,
    /// Whether only the packages that the tests link have probes, so that a command which they
    /// build may lack them.
    only_linked_packages: bool,
    /// Why some of what was wanted has no probes.
    #[serde(skip)]
    failures: Vec<anyhow::Error>,
}

/// Probes that lie in a folder, for the tools that `go` starts.
#[derive(Serialize, Deserialize)]
pub(super) struct WrittenProbes {
    folder: PathBuf,
    marks: ProbeMarks,
    /// The flags that `go test` needs for them, after the user's own.
    pub flags: Vec<String>,
}

impl WrittenProbes {
    pub fn hand_to(&self, go: &mut Command) {
        if !self.flags.is_empty() {
            go.env(PROBES_VARIABLE, &self.folder);
        }
    }

    pub fn settings_for_children(&self, toolchain: &Toolchain) -> ChildBuildSettings {
        let settings = ChildBuildSettings::of(toolchain);
        if self.marks.is_empty() {
            return settings;
        }
        settings.with_probes(&self.folder, self.marks.clone())
    }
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

    pub fn write(&self, job: &RecordingJob<'_>, folder: &Path) -> Result<WrittenProbes> {
        let marks = ProbeMarks::write(&self.edits, folder)?;
        let mut flags = Vec::new();
        if !marks.is_empty() {
            let given = packages::compiler_flags(job.toolchain, &job.invocation)?;
            flags = marks.flags(&job.toolchain.folder, &given);
        }
        flags.extend(write_test_probes(&self.checks.files, folder)?);
        Ok(WrittenProbes {
            folder: folder.to_owned(),
            marks,
            flags,
        })
    }

    /// What the supervisors of a job's test binaries are told, if those have these probes.
    pub fn supervision(&self, job: &RecordingJob<'_>) -> Supervision {
        Supervision {
            root: job.toolchain.project.root.clone(),
            go_cache: job.toolchain.environment.cache.clone(),
            settings: job.settings(),
            has_probes: self.facts.is_some() || self.pairs.is_some(),
            followed: None,
        }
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
    let mut hashes = ProjectState::now(job.toolchain).manifest.files;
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
