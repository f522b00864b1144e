//! What is known of the tests of one package: what protects each, and which can stand in for which.

use std::collections::BTreeMap;

use super::options::{PruneOptions, Purpose};
use super::reason::Reason;
use super::regression_tests::RegressionTests;
use crate::analysis::{Evidence, TestSteps, Traced};
use crate::model::{BlockSet, IdRange, PackageId, TestId, TestSet};
use crate::query::from_data::comes_from_data;
use crate::query::removal::{Advised, PackageRemover, Refusals};
use crate::query::weak::{WeakReason, weak_among};
use crate::session::Session;
use crate::source::{Definition, TestFiles};
use crate::syntax::{Coupling, PackageNames, TestForm};

pub(super) struct PackageTests<'a> {
    pub session: &'a Session,
    pub options: &'a PruneOptions,
    pub evidence: &'a Evidence,
    pub tests: IdRange<TestId>,
    pub files: &'a TestFiles,
    traced: Vec<Traced<'a>>,
    origins: RegressionTests<'a>,
    sites: BTreeMap<TestId, Definition>,
    /// What tells whether tests can be cut out. `None` for the gate, which deletes nothing, and for
    /// a report without the tests' source.
    remover: Option<PackageRemover<'a>>,
    /// The weak tests among those that are asked for.
    pub weak: BTreeMap<TestId, WeakReason>,
    /// The redundant and weak tests that cannot be cut out.
    pub refusals: Refusals,
}

impl<'a> PackageTests<'a> {
    pub fn new(
        session: &'a Session,
        options: &'a PruneOptions,
        evidence: &'a Evidence,
        package: PackageId,
    ) -> Self {
        let loaded = session.loaded();
        let tests = session.suite().in_package(package);
        let mut sites = BTreeMap::new();
        for test in tests {
            if let Some(site) = loaded.definition(session.suite().tests[test].node) {
                sites.insert(test, site);
            }
        }
        let is_deleting = options.purpose == Purpose::Advice && !sites.is_empty();
        let remover = is_deleting.then(|| PackageRemover::new(session, package));
        let is_redundant = |test: &TestId| session.analysis().tests[*test].verdict.is_redundant();
        let mut weak = BTreeMap::new();
        if options.lists_weak_tests() {
            weak = weak_among(session, &options.tests.within(tests));
        }
        let mut may_go: TestSet = tests.iter().filter(is_redundant).collect();
        may_go.extend(weak.keys().copied());
        let refusals = remover.as_ref().map(|remover| remover.refuse_each(&may_go));
        let suite = session.suite();
        let traced = |test: TestId| {
            session
                .traces()
                .traced(&suite.coverage, suite.tests[test].node)
        };
        Self {
            session,
            options,
            evidence,
            tests,
            files: loaded.test_files(package),
            traced: tests.iter().map(traced).collect(),
            origins: RegressionTests::new(&options.lines_of_fixes, loaded.test_files(package)),
            sites,
            remover,
            weak,
            refusals: refusals.unwrap_or_default(),
        }
    }

    pub fn site(&self, test: TestId) -> Option<&Definition> {
        self.sites.get(&test)
    }

    pub fn redundant_tests(&self) -> Vec<TestId> {
        let judged = &self.session.analysis().tests;
        let tests = self.tests.iter();
        tests
            .filter(|&test| judged[test].verdict.is_redundant())
            .collect()
    }

    pub fn may_stand_in(&self, test: TestId) -> bool {
        let suite = self.session.suite();
        suite.tests[test].has_own_blocks
            && self.evidence.trusts(suite, test)
            && !self.options.not_passing.contains(test)
            && (self.sites.is_empty() || self.sites.contains_key(&test))
    }

    /// Why a test is never offered, even as a copy.
    pub fn reason_to_always_keep(&self, test: TestId) -> Option<Reason> {
        let suite = self.session.suite();
        let name = suite.name(test);
        if self.options.is_pinned(test) || self.options.passes_over(test) {
            let comment = self.site(test).and_then(|site| site.keep.clone());
            return Some(comment.map_or(Reason::Pinned, Reason::Comment));
        }
        if let Some(caution) = suite.caution(test) {
            return Some(Reason::SetAside(caution.to_string()));
        }
        if suite.is_scenario(test) {
            return Some(Reason::Scenario);
        }
        if name.starts_with("Example") {
            return Some(Reason::Example);
        }
        if name.starts_with("Fuzz") {
            return Some(Reason::FuzzSeed);
        }
        if let Some(aside) = self.evidence.set_aside.get(&test) {
            return Some(Reason::SetAside(aside.reason.clone()));
        }
        if self.options.not_passing.contains(test) && self.options.purpose == Purpose::Advice {
            let words = "it did not pass when it was run for its facts";
            return Some(Reason::SetAside(words.to_owned()));
        }
        if self.site(test).zip(self.session.code_of(test)).is_none() {
            return Some(Reason::NotWritten);
        }
        let own = suite.coverage.subtree(suite.tests[test].node).iter();
        let traces = own.filter_map(|node| self.session.traces().of(node));
        let mut changes = traces.flat_map(|trace| &trace.changes);
        changes.next().cloned().map(Reason::Changes)
    }

    /// Why its name or its place may change what a test does. Where its calls are recorded, they
    /// show that instead.
    pub fn reason_in_code(&self, test: TestId) -> Option<Reason> {
        let code = self.session.code_of(test)?;
        if comes_from_data(self.session, test) {
            return Some(Reason::FromData);
        }
        let is_step = self.site(test)?.form == TestForm::RunCall
            && self.options.purpose == Purpose::Advice
            && self
                .files
                .index()
                .has_fixture(self.session.suite().name(test));
        match code.coupling {
            Some(Coupling::UsedElsewhere | Coupling::ByIndex) => Some(Reason::UsedElsewhere),
            Some(Coupling::InSequence) => Some(Reason::MayShareState),
            Some(Coupling::Prepared) => Some(Reason::Prepared),
            None => is_step.then_some(Reason::MayShareState),
        }
    }

    /// Why a test can go only with its parent.
    pub fn why_not_alone(&self, test: TestId) -> Option<Reason> {
        let trace = self
            .session
            .traces()
            .of(self.session.suite().tests[test].node);
        if trace.is_some_and(|trace| trace.is_needed) {
            return Some(Reason::Needed);
        }
        self.refusals.get(&test).cloned().map(Reason::NotDeletable)
    }

    /// Why a test is offered only as a copy. The gate asks the base's code instead.
    pub fn regression_reason(&self, test: TestId) -> Option<Reason> {
        match self.options.purpose {
            Purpose::Advice => {
                let name = self.session.suite().name(test);
                self.origins.of(name, self.site(test))
            }
            Purpose::Gate => None,
        }
    }

    /// The tests that a deletion of just these would refuse.
    pub fn refusals_together(&self, advised: &Advised) -> Refusals {
        let Some(remover) = &self.remover else {
            return Refusals::new();
        };
        // The names of imports decide only which imports go.
        let removal = remover.remove(&advised.tests, advised, &PackageNames::new());
        removal.err().unwrap_or_default()
    }

    /// The tests that run all of some blocks, and may stand in.
    pub fn running_all<'s>(&'s self, blocks: &'s BlockSet) -> impl Iterator<Item = TestId> + 's {
        let suite = self.session.suite();
        suite
            .runners
            .possible_supersets(blocks)
            .filter(move |&other| {
                self.tests.contains(other)
                    && blocks.is_subset(&suite.tests[other].blocks)
                    && self.may_stand_in(other)
            })
    }

    /// The blocks of a test's own entries, which a stand-in must run. Its parent's blocks may come
    /// from other rows, and its steps show what it needs of those.
    pub fn own_blocks(&self, test: TestId) -> BlockSet {
        let suite = self.session.suite();
        let own = suite.coverage.subtree(suite.tests[test].node).iter();
        let sets = own.map(|node| suite.coverage.nodes[node].entry.counts.blocks());
        sets.fold(BlockSet::default(), |all, blocks| all.union(blocks))
    }

    pub fn has_possible_stand_in(&self, test: TestId) -> bool {
        let blocks = self.own_blocks(test);
        self.running_all(&blocks).any(|other| other != test)
    }

    pub fn knows_facts(&self, test: TestId, other: TestId) -> bool {
        let facts = &self.session.facts().tests;
        facts[test].is_some() && facts[other].is_some()
    }

    /// A sort key for the tests to set beside one, the best first: a case of the same function, and
    /// then a test that runs little more.
    pub fn distance(&self, test: TestId, other: TestId) -> impl Ord + use<> {
        let suite = self.session.suite();
        (
            suite.function(test) != suite.function(other),
            suite.tests[other].blocks.len(),
            test.index().abs_diff(other.index()),
        )
    }

    pub fn traced(&self, test: TestId) -> &Traced<'a> {
        &self.traced[test.index() - self.tests.start.index()]
    }

    pub fn steps(&self, test: TestId) -> Option<&TestSteps<'a>> {
        match self.traced(test) {
            Traced::Followed(steps) => Some(steps),
            Traced::Unknown | Traced::Stopped { .. } => None,
        }
    }

    pub fn is_parallel(&self, test: TestId) -> bool {
        let suite = self.session.suite();
        let traces = self.session.traces();
        traces.is_parallel(&suite.coverage, suite.tests[test].node)
    }

    pub fn can_overlap(&self, test: TestId, other: TestId) -> bool {
        let suite = self.session.suite();
        let [own, theirs] = [test, other].map(|test| suite.tests[test].node);
        let traces = self.session.traces();
        traces.can_overlap(&suite.coverage, own, theirs)
    }
}
