//! Which of a change's new tests the gate refuses, and why it accepts the others.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use anyhow::Result;

use super::gone::GoneStatus;
use super::pins::Pins;
use super::prune::{Grade, PruneOptions, Pruning, Reason, packages_in_question, prune};
use super::smallest_suite::{PlanRequest, Planner};
use super::weak::{WeakReason, weak_among};
use crate::analysis::Verdict;
use crate::base::text::some_of;
use crate::model::{BlockSet, NodeId, PackageId, TestId, TestSet};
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
    /// The test is contained or similar, and was not seen to pass on the base's code.
    Untried {
        stand_in: String,
    },
    Unmeasured,
    /// The test is not new but gone, and it was a candidate.
    Pruned(GoneStatus),
}

/// How a new test does on the code before the change.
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
    repeats: BTreeMap<TestId, Repeat>,
    reasons: BTreeMap<TestId, Reason>,
    /// The new tests that check nothing, and have no `//noren:keep`.
    weak: BTreeMap<TestId, WeakReason>,
    not_passing: TestSet,
}

/// A new test that does what another does.
struct Repeat {
    other: TestId,
    likeness: Likeness,
}

enum Likeness {
    Copy,
    Contained,
    /// `values` tells how they differ. Without facts, the two run just the same blocks.
    Similar {
        values: String,
        by_facts: bool,
    },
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

/// What the gate must gather before it judges.
pub struct NeededEvidence {
    /// The new tests, for their checks, and all tests of the packages in question, for their facts.
    pub tests: TestSet,
    /// The packages with a new test that only its calls can tell from another.
    pub packages: BTreeSet<PackageId>,
}

pub fn needed_evidence(session: &Session, old_tests: &TestSet) -> Result<NeededEvidence> {
    let options = PruneOptions::for_gate(session, old_tests)?;
    let packages = packages_in_question(session, &options)?;
    let mut tests = options.tests.filter(|test| !options.is_pinned(test));
    for &package in &packages {
        tests.extend(session.suite().in_package(package));
    }
    Ok(NeededEvidence { tests, packages })
}

fn repeats_in(session: &Session, pruning: &Pruning) -> BTreeMap<TestId, Repeat> {
    let mut repeats = BTreeMap::new();
    for candidate in &pruning.candidates {
        let likeness = match candidate.grade {
            Grade::Copy => Likeness::Copy,
            Grade::Contained => Likeness::Contained,
        };
        let other = candidate.stand_in;
        repeats.insert(candidate.test, Repeat { other, likeness });
    }
    for spared in &pruning.spared {
        if let Some((other, _)) = spared.reason.similar_to() {
            let facts = &session.facts().tests;
            let likeness = Likeness::Similar {
                values: spared.reason.to_string(),
                by_facts: facts[spared.test].is_some() && facts[other].is_some(),
            };
            repeats.insert(spared.test, Repeat { other, likeness });
        }
    }
    repeats
}

impl<'a> NewTestReview<'a> {
    pub fn new(session: &'a Session, old_tests: &TestSet, not_passing: &TestSet) -> Result<Self> {
        let mut options = PruneOptions::for_gate(session, old_tests)?;
        options.not_passing.clone_from(not_passing);
        let pruning = prune(session, &options)?;
        let repeats = repeats_in(session, &pruning);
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
            repeats,
            reasons: spared.map(|spared| (spared.test, spared.reason)).collect(),
            not_passing: options.not_passing,
        })
    }

    /// The tests that would be refused unless they fail on the base's code.
    pub fn tests_to_try_on_base(&self) -> TestSet {
        let refused = self.decide(&|_| OnBase::Passes).refused;
        let mut tests: TestSet = refused.into_keys().collect();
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
        decisions.notes.extend(self.note_on_unfollowed());
        decisions.hollow_blocks = session
            .weak_tests()
            .hollow_blocks(session.suite(), &excused);
        decisions
    }

    /// A note on the new tests that were run for their checks, and could not be followed.
    fn note_on_unfollowed(&self) -> Option<String> {
        let suite = self.session.suite();
        let unfollowed = &self.session.weak_tests().unfollowed;
        let tests = self.new_tests.filter(|test| unfollowed.contains(test));
        (!tests.is_empty()).then(|| {
            format!(
                "The gate could not tell whether {} checks anything, as it could not follow the test's code.",
                some_of(tests.iter().map(|test| suite.name(test)), 3)
            )
        })
    }

    fn decide_by_coverage(&self, on_base: &dyn Fn(TestId) -> OnBase) -> NewTestDecisions {
        let suite = self.session.suite();
        let mut decisions = NewTestDecisions::default();
        for test in &self.new_tests {
            if !self.repeats.contains_key(&test) {
                decisions.accepted.insert(test, self.why_accepted(test));
            } else if on_base(test) == OnBase::Fails {
                decisions.accepted.insert(test, WhyAccepted::FailsBefore);
            }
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
        for (&test, repeat) in &self.repeats {
            let result = on_base(test);
            if result == OnBase::Fails {
                continue;
            }
            let sibling = self.new_table_of(test).and_then(|table| adding.get(&table));
            let is_copy = matches!(repeat.likeness, Likeness::Copy);
            if !is_copy && let Some(&sibling) = sibling {
                let other = suite.label(sibling).to_owned();
                decisions
                    .accepted
                    .insert(test, WhyAccepted::InTable { other });
            } else if let Some(reason) = self.why_refused(test, repeat, result) {
                decisions.refused.insert(test, reason);
            } else {
                let stand_in = suite.label(repeat.other).to_owned();
                decisions
                    .accepted
                    .insert(test, WhyAccepted::Untried { stand_in });
            }
        }
        decisions
    }

    /// `None` for a test that may still show the change, as it was not seen to pass without it.
    fn why_refused(&self, test: TestId, repeat: &Repeat, on_base: OnBase) -> Option<String> {
        let suite = self.session.suite();
        let other = suite.label(repeat.other);
        let has_same_blocks = suite.tests[test].blocks == suite.tests[repeat.other].blocks;
        match &repeat.likeness {
            Likeness::Copy => Some(format!("it is a copy of {other}")),
            _ if on_base == OnBase::DoesNotBuild => None,
            Likeness::Contained => Some(format!("{other} makes all its calls and checks")),
            Likeness::Similar { values, by_facts } if *by_facts && on_base == OnBase::Passes => {
                Some(format!(
                    "only its values differ ({values}), and it passes before this change"
                ))
            }
            Likeness::Similar { .. } => has_same_blocks.then(|| format!("same blocks as {other}")),
        }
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
