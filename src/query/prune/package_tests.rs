//! What is known of the tests of one package: what protects each, and which can stand in for which.

use std::collections::BTreeMap;

use super::checks::Subject;
use super::options::{PruneOptions, Purpose};
use super::reason::{Difference, Reason};
use super::regression_tests::RegressionTests;
use crate::analysis::Evidence;
use crate::model::{IdRange, PackageId, TestId, TestSet};
use crate::query::extend::comes_from_data;
use crate::query::removal::{PackageRemover, Refusals};
use crate::query::weak::{WeakReason, weak_among};
use crate::session::Session;
use crate::source::Definition;
use crate::syntax::{Coupling, PackageNames, TestForm};

pub(super) struct PackageTests<'a> {
    pub session: &'a Session,
    pub options: &'a PruneOptions,
    pub evidence: &'a Evidence,
    pub tests: IdRange<TestId>,
    subject: &'a Subject<'a>,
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
        subject: &'a Subject<'a>,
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
        Self {
            session,
            options,
            evidence,
            tests,
            subject,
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

    pub fn is_redundant(&self, test: TestId) -> bool {
        self.session.analysis().tests[test].verdict.is_redundant()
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
        if name.starts_with("Example") {
            return Some(Reason::Example);
        }
        if name.starts_with("Fuzz") {
            return Some(Reason::FuzzSeed);
        }
        if let Some(aside) = self.evidence.set_aside.get(&test) {
            return Some(Reason::SetAside(aside.reason.clone()));
        }
        if comes_from_data(self.session, test) {
            return Some(Reason::FromData);
        }
        match self.session.code_of(test).and_then(|code| code.coupling) {
            Some(Coupling::UsedElsewhere | Coupling::ByIndex) => Some(Reason::UsedElsewhere),
            Some(Coupling::InSequence) => Some(Reason::SharesState),
            Some(Coupling::Prepared) => Some(Reason::Prepared),
            None if self.options.purpose == Purpose::Advice => self.why_not_deletable(test),
            None => None,
        }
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

    fn why_not_deletable(&self, test: TestId) -> Option<Reason> {
        if self.options.not_passing.contains(test) {
            let words = "it did not pass when it was run for its facts";
            return Some(Reason::SetAside(words.to_owned()));
        }
        // A report may come without any sources.
        if self.sites.is_empty() {
            return None;
        }
        let Some((site, _)) = self.site(test).zip(self.session.code_of(test)) else {
            return Some(Reason::NotWritten);
        };
        if let Some(refusal) = self.refusals.get(&test) {
            return Some(Reason::NotDeletable(refusal.clone()));
        }
        let suite = self.session.suite();
        let files = self.session.loaded().test_files(suite.package_id(test));
        let is_a_step =
            site.form == TestForm::RunCall && files.index().has_fixture(suite.name(test));
        is_a_step.then_some(Reason::SharesState)
    }

    /// The tests that a deletion of just these would refuse.
    pub fn refusals_together(&self, tests: &TestSet) -> Refusals {
        let Some(remover) = &self.remover else {
            return Refusals::new();
        };
        // The names of imports decide only which imports go.
        let removal = remover.remove(tests, tests, &PackageNames::new());
        removal.err().unwrap_or_default()
    }

    /// The other tests that run all of one's blocks, and may stand in.
    pub fn supersets(&self, test: TestId) -> impl Iterator<Item = TestId> + '_ {
        let suite = self.session.suite();
        let blocks = &suite.tests[test].blocks;
        suite
            .runners
            .possible_supersets(blocks)
            .filter(move |&other| {
                other != test
                    && self.tests.contains(other)
                    && blocks.is_subset(&suite.tests[other].blocks)
                    && self.may_stand_in(other)
            })
    }

    pub fn knows_facts(&self, test: TestId, other: TestId) -> bool {
        let facts = &self.session.facts().tests;
        facts[test].is_some() && facts[other].is_some()
    }

    /// Whether a superset has all of a test's facts. Without facts, only the same blocks will do.
    pub fn runs_alike(&self, test: TestId, other: TestId) -> bool {
        let facts = &self.session.facts().tests;
        let suite = self.session.suite();
        match facts[test].as_ref().zip(facts[other].as_ref()) {
            Some((own, theirs)) => own.is_subset(theirs),
            None => suite.tests[test].blocks == suite.tests[other].blocks,
        }
    }

    /// What keeps one of its supersets from standing in for a test.
    pub fn difference(&self, test: TestId, other: TestId) -> Option<Difference> {
        let facts = self.session.facts();
        if !self.runs_alike(test, other) {
            let both = facts.tests[test].as_ref().zip(facts.tests[other].as_ref());
            let missing = both.and_then(|(own, theirs)| facts.most_telling(&own.minus(theirs)));
            return Some(
                missing
                    .cloned()
                    .map_or(Difference::Blocks, Difference::Fact),
            );
        }
        let package = self.session.suite().package_id(test);
        for bug in &self.evidence.bugs {
            if let Some(replay) = bug.replays.get(&package)
                && replay.caught_by.contains(&test)
                && !replay.caught_by.contains(&other)
            {
                return Some(Difference::Bug(bug.commit.clone()));
            }
        }
        self.difference_in_checks(test, other)
    }

    pub fn difference_in_checks(&self, test: TestId, other: TestId) -> Option<Difference> {
        let own = self.session.code_of(test)?;
        let Some(theirs) = self.session.code_of(other) else {
            return Some(Difference::Unread);
        };
        let constraint_of = |test: TestId| self.site(test)?.build_constraint();
        if constraint_of(other).is_some_and(|theirs| Some(theirs) != constraint_of(test)) {
            return Some(Difference::NotAlwaysRun);
        }
        let ran = &self.session.suite().tests[test].blocks;
        let difference = self.subject.difference(own, theirs, ran);
        match self.options.purpose {
            Purpose::Advice => difference.or_else(|| self.subject.sign_of_difference(own, theirs)),
            Purpose::Gate => difference,
        }
    }
}
