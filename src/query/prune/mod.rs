//! The advice: which tests can go, each for one stand-in. `docs/prune.md` has the rules.

mod checks;
mod choose;
mod court;
mod note;
mod origin;
mod reason;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
pub use note::{Note, notes};
use rayon::prelude::*;
pub use reason::{Difference, Reason};
use regex::Regex;
use serde::Serialize;

use self::checks::Subject;
use self::court::Court;
use super::advice::{Pins, PlanRequest};
use super::history::{Gap, History, LinesOfFixes};
use super::{Doubt, freshness};
use crate::model::{PackageId, TestId};
use crate::session::Session;

/// What a deletion saves in reading is mostly worth more than what it saves in running.
const LINES_FOR_A_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Its stand-in has the same code and the same recording.
    Copy,
    /// Its stand-in runs all its blocks and has all its facts, and nothing known speaks for it.
    Contained,
}

#[derive(Clone, Debug)]
pub struct Offer {
    pub test: TestId,
    pub grade: Grade,
    pub stand_in: TestId,
    pub lines: Option<usize>,
    pub seconds: Option<f64>,
    /// Otherwise it rests on the weaker rule: the two run just the same blocks.
    pub by_facts: bool,
}

#[derive(Clone, Debug)]
pub struct Spared {
    pub test: TestId,
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub struct Pruning {
    /// Copies first, and of each grade those that save most.
    pub candidates: Vec<Offer>,
    /// Those with the weightiest reasons first.
    pub spared: Vec<Spared>,
}

pub struct Outlook {
    pub pruning: Pruning,
    /// Why some packages have no advice.
    pub doubts: Vec<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Advice,
    /// The author is at hand, so a test need not be simple to delete.
    Gate,
}

/// What to judge, and what is known beside the session.
pub struct Terms {
    purpose: Purpose,
    /// The tests to answer for, ascending.
    pub tests: Vec<TestId>,
    /// Ascending.
    pinned: Vec<TestId>,
    /// Those that did not pass when they were run again.
    pub not_passing: BTreeSet<TestId>,
    lines_of_fixes: LinesOfFixes,
    history_gap: Option<Gap>,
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
    pub(super) fn for_gate(session: &Session, old_tests: &[TestId]) -> Result<Self> {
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

    fn asks_for(&self, test: TestId) -> bool {
        self.tests.binary_search(&test).is_ok()
    }
}

pub fn prune(session: &Session, terms: &Terms) -> Result<Pruning> {
    let evidence = session.evidence()?;
    let subject = Subject::new(session.loaded());
    let in_package = |package: PackageId| {
        choose::choose(&Court::new(session, terms, evidence, &subject, package))
    };
    let packages = Vec::from_iter(terms.packages(session));
    let parts: Vec<Pruning> = packages.into_par_iter().map(in_package).collect();

    let mut pruning = Pruning::default();
    for part in parts {
        pruning.candidates.extend(part.candidates);
        pruning.spared.extend(part.spared);
    }
    pruning
        .candidates
        .retain(|offer| terms.asks_for(offer.test));
    pruning
        .candidates
        .sort_by_key(|offer| (offer.grade, Reverse(offer.saving())));
    pruning.spared.sort_by_key(|spared| spared.reason.rank());
    Ok(pruning)
}

/// The advice from what is recorded and stored. It takes one thread, and so holds up nothing else.
pub fn quietly(session: &Session) -> Result<Outlook> {
    let work = || {
        let terms = Terms::for_advice(session, session.suite().ids().iter().collect(), &[])?;
        Ok(Outlook {
            pruning: prune(session, &terms)?,
            doubts: terms.doubts,
        })
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    pool.install(work)
}

/// Those with a test that would be a candidate if another turned out to have all its facts.
pub(super) fn packages_that_facts_decide(
    session: &Session,
    terms: &Terms,
) -> Result<BTreeSet<PackageId>> {
    let evidence = session.evidence()?;
    let subject = Subject::new(session.loaded());
    let mut packages = terms.packages(session);
    packages.retain(|&package| {
        let court = Court::new(session, terms, evidence, &subject, package);
        let is_at_stake = |test: TestId| {
            let mut supersets = court.supersets(test);
            terms.asks_for(test)
                && court.is_redundant(test)
                && court.immunity(test).is_none()
                && supersets.any(|other| court.difference_in_checks(test, other).is_none())
        };
        court.tests.iter().any(is_at_stake)
    });
    Ok(packages)
}

impl Pruning {
    pub fn offer_of(&self, test: TestId) -> Option<&Offer> {
        self.candidates.iter().find(|offer| offer.test == test)
    }

    pub fn reason_for(&self, test: TestId) -> Option<&Reason> {
        let spared = self.spared.iter().find(|spared| spared.test == test)?;
        Some(&spared.reason)
    }

    /// Ascending.
    pub fn offered(&self) -> Vec<TestId> {
        let mut tests: Vec<TestId> = self.candidates.iter().map(|offer| offer.test).collect();
        tests.sort_unstable();
        tests
    }
}

impl Grade {
    /// It goes before the stand-in's name.
    pub fn relation(self) -> &'static str {
        match self {
            Self::Copy => "copy of",
            Self::Contained => "inside",
        }
    }
}

impl Offer {
    /// In whole lines, so that the jitter of quick tests does not reorder the list.
    fn saving(&self) -> usize {
        let of_time = self.seconds.unwrap_or(0.0) * LINES_FOR_A_SECOND;
        self.lines.unwrap_or(0) + of_time as usize
    }
}
