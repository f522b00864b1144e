//! Gathers the facts that a recording lacks, by running again the tests that passed.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::setup::{RecordedRunFlag, RerunSetup};
use crate::analysis::packages_of;
use crate::base::observer::Observer;
use crate::base::text::count;
use crate::gotool::{Invocations, selector};
use crate::model::{Entry, Facts, NodeId, Outcome, PackageId, TestId, TestSet};
use crate::record::FactGatherer;
use crate::session::Session;
use crate::store::{Store, reports};

/// Whether a command may run tests to gather evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunPermission {
    Allowed,
    Forbidden,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub facts: BTreeMap<NodeId, Facts>,
    pub not_passing: TestSet,
    /// Why some package's facts are still missing.
    pub trouble: Option<String>,
}

impl RunPermission {
    pub(super) fn ensure_allowed(self) -> Result<()> {
        anyhow::ensure!(self == Self::Allowed, "--no-run forbids running the tests");
        Ok(())
    }
}

/// Gathers the facts and checks of some tests, in each package where one of them lacks those.
pub(super) fn gather(
    session: &Session,
    tests: &TestSet,
    running: RunPermission,
    observer: Observer<'_>,
) -> Gathered {
    let suite = session.suite();
    let can_run = |test: TestId| {
        suite.tests[test].sound && !suite.coverage.packages[suite.package_id(test)].has_scenarios()
    };
    let tests = tests.filter(can_run);
    let lacking = tests.filter(|test| {
        session.facts().tests[test].is_none() || !session.weak_tests().recorded.contains(test)
    });
    let packages = packages_of(suite, &lacking);
    let mut gathered = Gathered::default();
    if !packages.is_empty()
        && let Err(error) = gathered.run(session, &packages, &tests, running, observer)
    {
        gathered.trouble = Some(format!("{error:#}"));
    }
    gathered
}

impl Gathered {
    fn run(
        &mut self,
        session: &Session,
        packages: &[PackageId],
        tests: &TestSet,
        running: RunPermission,
        observer: Observer<'_>,
    ) -> Result<()> {
        running.ensure_allowed()?;
        let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
        let name_of = |package: &PackageId| setup.package_name(*package);
        observer.notice(&format!(
            "Running the tests that passed in {} again, for their facts",
            count(packages.len(), "package")
        ));
        setup.announce_flags(packages.iter().map(name_of), observer);

        let target_of = |package: &PackageId| session.loaded().packages[*package].target.clone();
        let targets = packages.iter().filter_map(target_of).collect();
        let mut gatherer = FactGatherer::new(&setup.toolchain, targets, observer);
        for package in packages {
            observer.status(&format!("Recording the facts of {}…", name_of(package)));
            let own = tests.within(session.suite().in_package(*package));
            if let Err(error) =
                self.run_package(session, *package, &own, &setup.invocations, &mut gatherer)
            {
                self.trouble = Some(format!("{}: {error:#}", name_of(package)));
            }
            observer.ensure_not_cancelled()?;
        }
        Ok(())
    }

    fn run_package(
        &mut self,
        session: &Session,
        package: PackageId,
        tests: &TestSet,
        invocations: &Invocations,
        gatherer: &mut FactGatherer<'_>,
    ) -> Result<()> {
        let suite = session.suite();
        let name = &suite.coverage.packages[package].name;
        let target = session.loaded().packages[package].target.clone();
        let target = target.context("`go test` cannot run it here")?;
        let mut outcomes = BTreeMap::new();
        for pattern in selector::patterns_for(suite, package, tests) {
            let mut invocation = invocations.of(name);
            invocation.select(&pattern);
            invocation.set_packages(vec![target.clone()]);
            for entry in gatherer.run(invocation)? {
                let Some(node) = suite.coverage.find_node(name, &entry.name) else {
                    continue;
                };
                outcomes.insert(node, entry.outcome);
                // A parent fails with any of its cases, and has still done its part for the others.
                let has_ended = entry.outcome != Some(Outcome::Unfinished);
                let is_parent = !suite.coverage.is_leaf(node);
                let recorded = suite.coverage.nodes[node].entry.outcome;
                if entry.outcome == recorded.or(Some(Outcome::Pass)) || (is_parent && has_ended) {
                    self.facts.extend(entry.facts.map(|facts| (node, facts)));
                }
            }
        }
        let has_passed =
            |test: TestId| outcomes.get(&suite.tests[test].node) == Some(&Some(Outcome::Pass));
        self.not_passing
            .extend(&tests.filter(|test| !has_passed(test)));
        Ok(())
    }

    pub fn keep(&self, session: &Session) -> Result<()> {
        keep_in_reports(session, &self.facts, |entry, facts| {
            entry.facts = Some(facts.clone());
        })
    }
}

/// Adds what was gathered for some entries to the project's own reports, where the session was read
/// from those.
pub(super) fn keep_in_reports<T>(
    session: &Session,
    gathered: &BTreeMap<NodeId, T>,
    add: impl Fn(&mut Entry, &T),
) -> Result<()> {
    let loaded = session.loaded();
    let store = Store::of(&loaded.root);
    for package in &loaded.coverage.packages {
        let is_gathered = gathered.range(package.nodes.range()).next().is_some();
        if !is_gathered || !loaded.inputs.contains(&store.report_path(&package.name)) {
            continue;
        }
        reports::amend(&store.lock()?, &package.name, |report| {
            // Another run may have replaced it meanwhile.
            if report.about != package.about {
                return;
            }
            for entry in &mut report.entries {
                let node = loaded.coverage.find_node(&package.name, &entry.name);
                if let Some(found) = node.and_then(|node| gathered.get(&node)) {
                    add(entry, found);
                }
            }
        })?;
    }
    Ok(())
}
