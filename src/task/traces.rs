//! Gathers the traces that a recording lacks, by running again the tests that passed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;

use anyhow::Result;

use super::facts::{RunPermission, keep_in_reports};
use super::setup::{RecordedRunFlag, RerunSetup};
use crate::base::disk::files_in;
use crate::base::observer::Observer;
use crate::base::text::count;
use crate::gotool::overlay::Replacements;
use crate::gotool::selector;
use crate::model::{NodeId, Obstacle, PackageId, TestId, TestSet, Trace};
use crate::record::{self, TracedRun};
use crate::session::{Session, hash_of_tests};
use crate::source::{Origin, is_test_file};

#[derive(Default)]
pub(super) struct GatheredTraces {
    pub traces: BTreeMap<NodeId, Arc<Trace>>,
    /// Why some package's traces are still missing.
    pub trouble: Option<String>,
}

/// Traces those of some packages in which a test has no trace. All their tests run, as an earlier
/// one may leave what a later one finds.
pub(super) fn gather_traces(
    session: &Session,
    packages: &BTreeSet<PackageId>,
    running: RunPermission,
    observer: Observer<'_>,
) -> GatheredTraces {
    let suite = session.suite();
    let lacks_traces = |package: &PackageId| {
        let mut tests = passed_in(session, *package).into_iter();
        !suite.coverage.packages[*package].has_scenarios()
            && session.loaded().packages[*package].target.is_some()
            && tests.any(|test| session.traces().of(suite.tests[test].node).is_none())
    };
    let packages = Vec::from_iter(packages.iter().copied().filter(lacks_traces));
    let mut gathered = GatheredTraces::default();
    if !packages.is_empty()
        && let Err(error) = gathered.run(session, &packages, running, observer)
    {
        gathered.trouble = Some(format!("{error:#}"));
    }
    gathered
}

fn passed_in(session: &Session, package: PackageId) -> Vec<TestId> {
    let suite = session.suite();
    let tests = suite.in_package(package).iter();
    tests.filter(|&test| suite.tests[test].sound).collect()
}

/// What makes a package's folder hold the session's test files. A baseline has those of its time.
fn test_files_unlike_disk(session: &Session, package: PackageId) -> Replacements {
    let loaded = session.loaded();
    let folder = loaded.packages[package].folder.as_ref();
    let on_disk = folder
        .and_then(Origin::on_disk)
        .into_iter()
        .flat_map(files_in);
    let on_disk = on_disk.filter(|path| is_test_file(&path.to_string_lossy()));
    let mut replacements: Replacements = on_disk.map(|path| (path, None)).collect();
    for file in loaded.test_files(package).files() {
        let Some(path) = file.origin.on_disk() else {
            continue;
        };
        replacements.remove(path);
        if fs::read(path).ok().as_deref() != Some(file.text.bytes()) {
            replacements.insert(path.to_owned(), Some(file.text.bytes().to_vec()));
        }
    }
    replacements
}

impl GatheredTraces {
    fn run(
        &mut self,
        session: &Session,
        packages: &[PackageId],
        running: RunPermission,
        observer: Observer<'_>,
    ) -> Result<()> {
        running.ensure_allowed()?;
        let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
        observer.notice(&format!(
            "Running the tests that passed in {} again, to compare their calls",
            count(packages.len(), "package")
        ));
        let names = packages.iter().map(|&package| setup.package_name(package));
        setup.announce_flags(names, observer);

        let mut runs_by_build: BTreeMap<Vec<String>, Vec<TracedRun>> = BTreeMap::new();
        let mut test_files = Replacements::new();
        for &package in packages {
            test_files.extend(test_files_unlike_disk(session, package));
            let name = setup.package_name(package);
            let tests = TestSet::from_iter(passed_in(session, package));
            for pattern in selector::patterns_for(session.suite(), package, &tests) {
                let mut invocation = setup.invocations.of(name);
                invocation.select(&pattern);
                let target = session.loaded().packages[package].target.clone();
                invocation.set_packages(Vec::from_iter(target));
                let runs = runs_by_build.entry(invocation.list_flags()).or_default();
                runs.push(TracedRun {
                    import_path: name.to_owned(),
                    invocation,
                });
            }
        }
        let mut found = BTreeMap::new();
        for runs in runs_by_build.values() {
            found.extend(record::trace(
                &setup.toolchain,
                runs,
                &test_files,
                observer,
            )?);
        }
        for &package in packages {
            let name = setup.package_name(package);
            match found.remove(name) {
                Some(Ok(traces)) => self.add(session, package, traces),
                Some(Err(trouble)) => self.trouble = Some(format!("{name}: {trouble}")),
                None => self.trouble = Some(format!("{name}: its tests do not compile")),
            }
        }
        Ok(())
    }

    /// Gives every entry of a package a trace, so that the package is not run again in vain.
    fn add(&mut self, session: &Session, package: PackageId, mut found: BTreeMap<String, Trace>) {
        let coverage = &session.suite().coverage;
        let tests = hash_of_tests(session.loaded(), package);
        for node in coverage.packages[package].nodes {
            let not_seen = || Trace {
                obstacle: Some(Obstacle::NotSeen),
                ..Trace::default()
            };
            let trace = found.remove(&coverage.nodes[node].entry.name);
            let trace = Trace {
                tests: tests.clone(),
                ..trace.unwrap_or_else(not_seen)
            };
            self.traces.insert(node, Arc::new(trace));
        }
    }

    pub fn keep(&self, session: &Session) -> Result<()> {
        keep_in_reports(session, &self.traces, |entry, trace| {
            entry.trace = Some(trace.clone());
        })
    }
}
