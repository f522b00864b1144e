//! The result of pruning: the candidates, and the spared tests with their reasons.

use std::collections::BTreeMap;

use serde::Serialize;

use super::reason::Reason;
use super::remedy::{CrashTest, Remedy, WeakTest};
use crate::analysis::Verdict;
use crate::model::{NodeId, TestId, TestSet};
use crate::query::removal::{Advised, Refusal};
use crate::session::Session;

/// How many deleted lines are worth one second of test time. What a deletion saves in reading is
/// mostly worth more than what it saves in running.
const LINES_FOR_A_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// The test's stand-in makes the same calls and the same checks.
    Copy,
    /// The stand-in makes all its calls and checks with the same values, and more.
    Contained,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub test: TestId,
    pub grade: Grade,
    pub stand_in: TestId,
    /// The parent without which it cannot go.
    pub goes_with: Option<NodeId>,
    pub lines: Option<usize>,
    pub seconds: Option<f64>,
    /// Whether the facts of both tests are known.
    pub by_facts: bool,
    /// Whether the calls and checks of both were compared. Otherwise it rests on the weaker rule:
    /// the two have the same code and the same recording.
    pub by_calls: bool,
}

#[derive(Clone, Debug)]
pub struct Spared {
    pub test: TestId,
    pub reason: Reason,
}

/// Tests whose code differs only in its values.
#[derive(Clone, Debug)]
pub struct NearCopies {
    pub tests: TestSet,
    /// An estimate, for a table with one line to a row.
    pub lines_saved: usize,
}

#[derive(Debug, Default)]
pub struct Pruning {
    /// The tests that can go: copies first, and of each grade those that save most.
    pub candidates: Vec<Candidate>,
    /// The redundant tests that stay, the similar ones first, and then those with the weightiest reasons.
    pub spared: Vec<Spared>,
    /// The spared tests that would be copies, if they could be deleted.
    pub undeletable_copies: BTreeMap<TestId, Refusal>,
    /// The tests that check nothing: first those that alone run most.
    pub weak: Vec<WeakTest>,
    pub crash_tests: Vec<CrashTest>,
    /// The groups that could each be a table, those that save most first.
    pub near_copies: Vec<NearCopies>,
}

/// Some candidates, as a deletion takes them.
pub(in crate::query) fn advised<'a>(candidates: impl Iterator<Item = &'a Candidate>) -> Advised {
    let mut tests = Vec::new();
    let mut goes_with = BTreeMap::new();
    for candidate in candidates {
        tests.push(candidate.test);
        goes_with.extend(candidate.goes_with.map(|parent| (candidate.test, parent)));
    }
    Advised {
        tests: tests.into_iter().collect(),
        goes_with,
    }
}

impl Pruning {
    pub fn candidate_of(&self, test: TestId) -> Option<&Candidate> {
        self.candidates
            .iter()
            .find(|candidate| candidate.test == test)
    }

    pub fn weak_test(&self, test: TestId) -> Option<&WeakTest> {
        self.weak.iter().find(|weak| weak.test == test)
    }

    /// The weak tests that `--grade weak` deletes.
    pub fn deletable_weak_tests(&self) -> TestSet {
        let deletable = self
            .weak
            .iter()
            .filter(|weak| matches!(weak.remedy, Remedy::Delete));
        deletable.map(|weak| weak.test).collect()
    }

    pub fn reason_for(&self, test: TestId) -> Option<&Reason> {
        let spared = self.spared.iter().find(|spared| spared.test == test)?;
        Some(&spared.reason)
    }

    /// Why a test that was judged is no candidate, in words.
    pub fn why_not(&self, session: &Session, test: TestId) -> String {
        if let Some(weak) = self.weak_test(test) {
            return format!("{}; {}", weak.reason, weak.remedy);
        }
        if let Some(reason) = self.reason_for(test) {
            return reason.to_string();
        }
        match session.analysis().tests[test].verdict {
            Verdict::Essential => "it runs code that no other test runs",
            Verdict::Unmeasured => "it did not pass, or nothing of its own was recorded",
            _ => "it is the stand-in of another test that goes",
        }
        .to_owned()
    }

    pub fn candidate_tests(&self) -> TestSet {
        self.candidates
            .iter()
            .map(|candidate| candidate.test)
            .collect()
    }
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Contained => "contained",
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Copy => "Copies",
            Self::Contained => "Contained",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Copy => "another test makes the same calls and checks",
            Self::Contained => "another test makes all their calls and checks, and more",
        }
    }

    /// The words that go before the stand-in's name, such as "copy of".
    pub fn relation(self) -> &'static str {
        match self {
            Self::Copy => "copy of",
            Self::Contained => "inside",
        }
    }
}

impl Candidate {
    /// What deleting the test saves, with its time counted as lines. It is a whole number, so that
    /// the jitter of quick tests does not reorder the list.
    pub(super) fn saving(&self) -> usize {
        let of_time = self.seconds.unwrap_or(0.0) * LINES_FOR_A_SECOND;
        self.lines.unwrap_or(0) + of_time as usize
    }
}
