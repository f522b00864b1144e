//! Which tests to judge, and for what.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use crate::model::{PackageId, TestId};
use crate::query::advice::{Pins, PlanRequest};
use crate::query::history::{Gap, History, LinesOfFixes};
use crate::query::{Doubt, freshness};
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Advice,
    /// The author is at hand, so a test need not be simple to delete.
    Gate,
}

/// What to judge, and what is known beside the session.
pub struct Terms {
    pub(super) purpose: Purpose,
    /// The tests to answer for, ascending.
    pub tests: Vec<TestId>,
    /// Ascending.
    pub(super) pinned: Vec<TestId>,
    /// Those that did not pass when they were run again.
    pub not_passing: BTreeSet<TestId>,
    pub(super) lines_of_fixes: LinesOfFixes,
    pub(super) history_gap: Option<Gap>,
    /// Why some of the tests that were asked for are not among `tests`.
    pub doubts: Vec<Doubt>,
}

impl Terms {
    /// It reads the project's history, and leaves out the packages whose recording is stale. `keep` pins the tests that it fits.
    pub fn for_advice(session: &Session, mut tests: Vec<TestId>, keep: &[Regex]) -> Result<Self> {
        let suite = session.suite();
        let stale = freshness::stale_packages(session);
        let mut doubts = freshness::unreadable_inputs(session.loaded());
        for of_package in tests.chunk_by(|&a, &b| suite.package_id(a) == suite.package_id(b)) {
            doubts.extend(stale.get(&suite.package_id(of_package[0])).cloned());
        }
        tests.retain(|&test| !stale.contains_key(&suite.package_id(test)));
        if suite.tests.is_empty() {
            doubts.push(Doubt::NoTestRecorded);
        }

        let request = PlanRequest {
            keep: keep.to_vec(),
            ..PlanRequest::default()
        };
        let mut history = History::of(&session.loaded().root);
        let lines_of_fixes = history.lines_of_fixes().unwrap_or_else(|error| {
            history.gap = Some(Gap::Unreadable(format!("{error:#}")));
            LinesOfFixes::default()
        });
        Ok(Self {
            purpose: Purpose::Advice,
            tests,
            pinned: request.goal(session)?.pinned,
            not_passing: BTreeSet::new(),
            lines_of_fixes,
            history_gap: history.gap,
            doubts,
        })
    }

    /// Judges all but the old tests, which are ascending.
    pub fn for_gate(session: &Session, old_tests: &[TestId]) -> Result<Self> {
        let all = session.suite().ids().iter();
        let goal = PlanRequest::default().goal_with(session, Pins::Given(old_tests))?;
        Ok(Self {
            purpose: Purpose::Gate,
            tests: all
                .filter(|test| old_tests.binary_search(test).is_err())
                .collect(),
            pinned: goal.pinned,
            not_passing: BTreeSet::new(),
            lines_of_fixes: LinesOfFixes::default(),
            history_gap: None,
            doubts: Vec::new(),
        })
    }

    /// Those in which it may find a candidate.
    pub fn packages(&self, session: &Session) -> BTreeSet<PackageId> {
        let is_redundant = |test: &&TestId| session.analysis().tests[**test].verdict.is_redundant();
        let tests = self.tests.iter().filter(is_redundant);
        tests
            .map(|&test| session.suite().package_id(test))
            .collect()
    }

    pub(super) fn asks_for(&self, test: TestId) -> bool {
        self.tests.binary_search(&test).is_ok()
    }
}
