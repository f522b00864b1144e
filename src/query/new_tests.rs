//! Which of a change's new tests the gate refuses, and why it accepts the others.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::Result;

use super::gone::GoneStatus;
use super::pins::Pins;
use super::prune::{Candidate, Grade, PruneOptions, Reason, prune};
use super::smallest_suite::{PlanRequest, Planner};
use super::weak::{WeakReason, weak_among};
use crate::analysis::Verdict;
use crate::model::{BlockSet, NodeId, TestId, TestSet};
use crate::session::Session;

#[derive(Default)]
pub struct NewTestDecisions {
    /// The refused tests, each with the reason.
    pub refused: BTreeMap<TestId, String>,
    /// The tests that are refused as they check nothing. No threshold allows them.
    pub weak: BTreeMap<TestId, WeakReason>,
    pub accepted: BTreeMap<TestId, WhyAccepted>,
    /// The blocks that only weak tests run, old or new. They count as not covered.
    pub hollow_blocks: BlockSet,
    /// Notes on the evidence that could not be gathered.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum WhyAccepted {
    OwnCode,
    FailsBefore,
    Spared(Reason),
    /// Another case of the test's new table adds something.
    InTable {
        other: String,
    },
    /// The test is contained, and was not seen to pass on the base's code.
    Untried {
        stand_in: String,
    },
    Unmeasured,
    /// The test is not new but gone, and it was a candidate.
    Pruned(GoneStatus),
}

/// How a contained test does on the code before the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnBase {
    Fails,
    Passes,
    /// The test does not build there. It may be a regression test that uses something new, so it
    /// counts as untried.
    DoesNotBuild,
    Unknown,
}

/// What is known of the new tests before any is run on the base's code.
pub struct NewTestReview<'a> {
    session: &'a Session,
    /// The tests to judge. Some may only be taken for new.
    new_tests: TestSet,
    /// The tests that are not known to be new.
    old_tests: TestSet,
    candidates: Vec<Candidate>,
    reasons: BTreeMap<TestId, Reason>,
    /// The new tests that check nothing, and have no `//noren:keep`.
    weak: BTreeMap<TestId, WeakReason>,
    not_passing: TestSet,
}

impl NewTestDecisions {
    /// The rule of `--by blocks`: refuses what a smallest suite does without.
    pub fn by_blocks(session: &Session, old_tests: &TestSet) -> Result<Self> {
        let planner = Planner::with_pins(session, &PlanRequest::default(), Pins::Given(old_tests))?;
        let mut decisions = Self::default();
        for candidate in planner.plan().candidates() {
            let reason = candidate.reason(session.analysis());
            decisions.refused.insert(candidate.test, reason);
        }
        Ok(decisions)
    }
}

/// The new tests, whose checks are needed, and all tests of each package with a new test that facts
/// could refuse or save.
pub fn tests_needing_facts(session: &Session, old_tests: &TestSet) -> Result<TestSet> {
    let options = PruneOptions::for_gate(session, old_tests)?;
    let mut tests = options.tests.filter(|test| !options.is_pinned(test));
    for package in super::prune::packages_that_facts_decide(session, &options)? {
        tests.extend(session.suite().in_package(package));
    }
    Ok(tests)
}

impl<'a> NewTestReview<'a> {
    pub fn new(session: &'a Session, old_tests: &TestSet, not_passing: &TestSet) -> Result<Self> {
        let mut options = PruneOptions::for_gate(session, old_tests)?;
        options.not_passing.clone_from(not_passing);
        let pruning = prune(session, &options)?;
        let spared = pruning.spared.into_iter();
        let unpinned = options.tests.filter(|test| !options.is_pinned(test));
        Ok(Self {
            session,
            weak: weak_among(session, &unpinned),
            new_tests: options.tests,
            old_tests: session
                .changed()?
                .map(|changed| changed.old_tests.clone())
                .unwrap_or_default(),
            candidates: pruning.candidates,
            reasons: spared.map(|spared| (spared.test, spared.reason)).collect(),
            not_passing: options.not_passing,
        })
    }

    /// The tests that would be refused unless they fail on the base's code.
    pub fn tests_to_try_on_base(&self) -> TestSet {
        let refused = self.decide(&|_| OnBase::Passes).refused;
        let contained = self
            .candidates
            .iter()
            .filter(|candidate| candidate.grade == Grade::Contained);
        let tests: TestSet = contained.map(|candidate| candidate.test).collect();
        let mut tests = tests.filter(|test| refused.contains_key(&test));
        let has_passed = |test: &TestId| self.session.suite().tests[*test].sound;
        tests.extend(self.weak.keys().copied().filter(has_passed));
        tests.minus(&self.not_passing)
    }

    pub fn decide(&self, on_base: &dyn Fn(TestId) -> OnBase) -> NewTestDecisions {
        let session = self.session;
        let mut decisions = self.decide_by_coverage(on_base);
        let mut excused = session.loaded().kept_by_comment(session.suite());
        for (&test, reason) in &self.weak {
            // Only a crash can have failed it there, and that is what it is for.
            if on_base(test) == OnBase::Fails {
                excused.extend([test]);
                if !decisions.refused.contains_key(&test) {
                    decisions.accepted.insert(test, WhyAccepted::FailsBefore);
                }
            } else {
                decisions.accepted.remove(&test);
                decisions.refused.remove(&test);
                decisions.weak.insert(test, reason.clone());
            }
        }
        decisions.hollow_blocks = session
            .weak_tests()
            .hollow_blocks(session.suite(), &excused);
        decisions
    }

    fn decide_by_coverage(&self, on_base: &dyn Fn(TestId) -> OnBase) -> NewTestDecisions {
        let suite = self.session.suite();
        let mut decisions = NewTestDecisions::default();
        for candidate in &self.candidates {
            if candidate.grade == Grade::Contained && on_base(candidate.test) == OnBase::Fails {
                decisions
                    .accepted
                    .insert(candidate.test, WhyAccepted::FailsBefore);
            }
        }
        let offered: TestSet = self
            .candidates
            .iter()
            .map(|candidate| candidate.test)
            .collect();
        for test in &self.new_tests.minus(&offered) {
            decisions.accepted.insert(test, self.why_accepted(test));
        }

        let mut adding: BTreeMap<NodeId, TestId> = BTreeMap::new();
        for (&test, why_accepted) in &decisions.accepted {
            if let Some(table) = self.new_table_of(test)
                && !matches!(why_accepted, WhyAccepted::Unmeasured)
                && !self.weak.contains_key(&test)
            {
                adding.entry(table).or_insert(test);
            }
        }
        for candidate in &self.candidates {
            let test = candidate.test;
            let stand_in = suite.label(candidate.stand_in).to_owned();
            let sibling = self.new_table_of(test).and_then(|table| adding.get(&table));
            let has_same_blocks =
                suite.tests[test].blocks == suite.tests[candidate.stand_in].blocks;
            let result = on_base(test);
            if candidate.grade == Grade::Copy {
                decisions
                    .refused
                    .insert(test, format!("it is a copy of {stand_in}"));
            } else if result == OnBase::Fails {
                continue;
            } else if let Some(&sibling) = sibling {
                let other = suite.label(sibling).to_owned();
                decisions
                    .accepted
                    .insert(test, WhyAccepted::InTable { other });
            } else if result == OnBase::Passes && candidate.by_facts {
                let reason = format!(
                    "{stand_in} has all its blocks and facts, and it passes before this change"
                );
                decisions.refused.insert(test, reason);
            } else if has_same_blocks && result != OnBase::DoesNotBuild {
                let reason = format!("same blocks as {stand_in}");
                decisions.refused.insert(test, reason);
            } else {
                decisions
                    .accepted
                    .insert(test, WhyAccepted::Untried { stand_in });
            }
        }
        decisions
    }

    fn why_accepted(&self, test: TestId) -> WhyAccepted {
        match self.reasons.get(&test) {
            Some(reason) => WhyAccepted::Spared(reason.clone()),
            None if self.session.analysis().tests[test].verdict == Verdict::Essential => {
                WhyAccepted::OwnCode
            }
            None => WhyAccepted::Unmeasured,
        }
    }

    /// The outermost of a case's parents under which every test is new.
    fn new_table_of(&self, test: TestId) -> Option<NodeId> {
        let suite = self.session.suite();
        let is_new = |parent: &NodeId| self.old_tests.within(suite.under(*parent)).is_empty();
        let parents = suite
            .coverage
            .self_and_ancestors(suite.tests[test].node)
            .skip(1);
        parents.take_while(is_new).last()
    }
}

impl WhyAccepted {
    /// The reason's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::OwnCode => "coverage",
            Self::FailsBefore => "fails_before",
            Self::Spared(reason) => reason.kind(),
            Self::InTable { .. } => "table",
            Self::Untried { .. } => "untried",
            Self::Unmeasured => "unmeasured",
            Self::Pruned(_) => "pruned",
        }
    }
}

impl Display for WhyAccepted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OwnCode => f.write_str("runs code that no other test runs"),
            Self::FailsBefore => f.write_str("fails before this change"),
            Self::Spared(reason) => reason.fmt(f),
            Self::InTable { other } => {
                write!(
                    f,
                    "a plain case of a new table, in which {other} adds something"
                )
            }
            Self::Untried { stand_in } => write!(
                f,
                "{stand_in} runs all its blocks, but it was not tried on the code before this change"
            ),
            Self::Pruned(account) => write!(f, "it is gone; {account}"),
            Self::Unmeasured => {
                f.write_str("it was skipped, or ran nothing that could be measured")
            }
        }
    }
}
