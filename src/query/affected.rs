//! The tests that a change affects.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::impact::{Affected, Build, impact};
use crate::git::NotCheckedOut;
use crate::gotool::Invocations;
use crate::gotool::graph::ImportGraph;
use crate::model::{Outcome, TestKey, function_of};
use crate::record::ExpectedTest;
use crate::session::Session;
use crate::source::{Origin, Project, TestFiles};
use crate::store::{Store, untested};
use crate::workspace::LoadOptions;

pub struct Impact {
    /// What to run of each package that the change reaches, by import path.
    pub packages: BTreeMap<String, Affected>,
    /// The packages outside the recording that link a change. None of their tests is selected.
    pub outside: Vec<String>,
    graph: ImportGraph,
    invocations: Invocations,
}

pub struct AffectedTest<'a> {
    pub package: &'a str,
    pub name: String,
    pub reason: &'a str,
}

/// The load options with no file hidden, as a hidden file can still break tests.
pub fn with_every_file(options: LoadOptions) -> LoadOptions {
    LoadOptions {
        excludes: Vec::new(),
        hide_generated: false,
        ..options
    }
}

impl Impact {
    pub fn of(session: &Session) -> Result<Self> {
        let since = session.since()?;
        let toolchain = session.toolchain()?;
        let invocations = session.invocations(&toolchain);
        let graph = ImportGraph::of(&toolchain, &invocations)?;
        let build = Build {
            graph: &graph,
            invocations: &invocations,
            go_version: &toolchain.environment.version,
        };
        let loaded = session.loaded();
        let reached = impact(loaded, session.analysis(), build, since);
        let mut outside = untested::read(&Store::of(&loaded.root))?;
        outside.retain(|name| {
            graph.packages.contains_key(name) && !loaded.recorded_packages.includes(name)
        });
        outside.extend(reached.outside);
        Ok(Self {
            packages: reached.inside,
            outside: Vec::from_iter(outside),
            graph,
            invocations,
        })
    }

    /// The affected tests with their reasons, sorted by package and name.
    pub fn tests(&self, session: &Session) -> Vec<AffectedTest<'_>> {
        let mut tests = Vec::new();
        for (package, affected) in &self.packages {
            let mut reasons = BTreeMap::new();
            for (name, reason) in self.selected(package, affected) {
                for case in recorded_cases(session, package, &name) {
                    // A subtest comes after its parent, and knows better.
                    reasons.insert(case, reason);
                }
            }
            tests.extend(reasons.into_iter().map(|(name, reason)| AffectedTest {
                package,
                name,
                reason,
            }));
        }
        tests
    }

    /// The packages that are selected whole, and were never recorded.
    pub fn unrecorded(&self) -> impl Iterator<Item = &str> {
        let all = self.packages.iter();
        all.filter(|(_, affected)| affected.is_unrecorded && affected.whole.is_some())
            .map(|(package, _)| package.as_str())
    }

    /// Leaves out the packages that are selected only for want of a recording: none of these files
    /// is built into their tests.
    pub fn spare_unrecorded_packages(&mut self, files: &[PathBuf]) {
        let folders = files
            .iter()
            .filter_map(|file| file.parent()?.canonicalize().ok());
        let folders: BTreeSet<PathBuf> = folders.collect();
        self.packages.retain(|package, affected| {
            let mut linked = self.graph.linked(package).into_iter();
            !affected.is_unrecorded || linked.any(|linked| folders.contains(&linked.dir))
        });
    }

    /// The affected tests that a run must be seen to run. One that never ran counts only if it was
    /// edited, and the user does not skip it now.
    pub fn expected(&self, session: &Session) -> Vec<ExpectedTest> {
        let suite = session.suite();
        let given_skipping = self.invocations.given_skipping();
        let mut expected = BTreeSet::new();
        for tests in self.tests(session).chunk_by(|a, b| a.package == b.package) {
            let package = tests[0].package;
            let written = TestFiles::read(&Origin::Disk(self.graph.packages[package].dir.clone()));
            let skipping = self.invocations.recorded_skipping(package);
            let has_run = |name: &&String| {
                suite
                    .find(package, name)
                    .is_some_and(|test| match suite.entry(test).outcome {
                        Some(Outcome::Pass) => true,
                        Some(Outcome::Skip) => false,
                        Some(Outcome::Fail | Outcome::Unfinished) => skipping.admits(name),
                        None => !suite.tests[test].blocks.is_empty(),
                    })
            };
            let names = tests.iter().map(|test| &test.name).filter(has_run);
            let edited = self.packages[package].edited.iter();
            for name in names.chain(edited.filter(|name| given_skipping.admits(name))) {
                if written.index().has_function(name) {
                    expected.insert(ExpectedTest {
                        test: TestKey {
                            package: package.to_owned(),
                            name: name.clone(),
                        },
                        enough_subtests: self.enough_subtests(session, package, name),
                    });
                }
            }
        }
        Vec::from_iter(expected)
    }

    /// How many subtests a test's function must run: as many as it had, or 0 if the change may have
    /// deleted some.
    fn enough_subtests(&self, session: &Session, package: &str, name: &str) -> usize {
        let coverage = &session.suite().coverage;
        let affected = &self.packages[package];
        let function = function_of(name);
        if affected.has_other_cases || affected.edited.contains(function) {
            return 0;
        }
        coverage
            .find_node(package, function)
            .map_or(0, |node| coverage.descendants(node).len())
    }

    pub fn misses_a_package(&self, session: &Session) -> bool {
        let mut recorded = session.loaded().coverage.packages.iter();
        recorded.any(|package| {
            package.about.snapshot.is_some() && !self.graph.packages.contains_key(&package.name)
        })
    }

    /// The recorded packages whose tests were not deleted, and whose tests `go` no longer finds.
    pub fn out_of_reach(&self, session: &Session) -> Vec<String> {
        let loaded = session.loaded();
        let Some(project) = Project::enclosing(&loaded.root) else {
            return Vec::new();
        };
        let not_checked_out = LazyCell::new(|| NotCheckedOut::below(&loaded.root));
        let mut packages = Vec::new();
        for package in &loaded.coverage.packages {
            let is_lost = match self.graph.packages.get(&package.name) {
                Some(found) => !found.has_tests() && !package.nodes.is_empty(),
                None => true,
            };
            if package.about.snapshot.is_some()
                && is_lost
                && let Some(folder) = project.folder_of(&package.name)
                && (!TestFiles::read(&Origin::Disk(folder.clone()))
                    .tests()
                    .is_empty()
                    || not_checked_out.has(&folder))
            {
                packages.push(package.name.clone());
            }
        }
        packages
    }

    /// The name of each selected test of a package, with the reason.
    fn selected<'a>(&self, package: &str, affected: &'a Affected) -> Vec<(String, &'a str)> {
        let mut selected = Vec::new();
        if let Some(reason) = &affected.whole {
            let written = TestFiles::read(&Origin::Disk(self.graph.packages[package].dir.clone()));
            selected.extend(
                written
                    .tests()
                    .into_iter()
                    .map(|name| (name.to_owned(), reason.as_str())),
            );
        }
        selected.extend(
            affected
                .tests
                .iter()
                .map(|(name, reason)| (name.clone(), reason.as_str())),
        );
        selected
    }
}

/// The names of the recorded cases below a selected test, or its own name if it has none.
fn recorded_cases(session: &Session, package: &str, name: &str) -> Vec<String> {
    let suite = session.suite();
    match suite.coverage.find_node(package, name) {
        Some(node) => suite
            .under(node)
            .iter()
            .map(|test| suite.name(test).to_owned())
            .collect(),
        None => vec![name.to_owned()],
    }
}
