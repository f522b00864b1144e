//! What the advice would have said of the tests that a baseline has, and the project no longer
//! does.

mod earlier_code;

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use anyhow::Result;

use super::prune::{self, Grade, PruneOptions, Pruning};
use crate::analysis::packages_of;
use crate::model::{PackageId, TestId, TestKey, TestSet};
use crate::session::Session;

pub struct GoneTest {
    pub test: TestKey,
    pub status: GoneStatus,
}

#[derive(Clone, Debug)]
pub enum GoneStatus {
    /// The test was a candidate, and its stand-in is still there, unchanged, and passes.
    Pruned {
        grade: Grade,
        stand_in: TestKey,
    },
    StandInLost {
        stand_in: TestKey,
    },
    /// The test was no candidate, for this reason.
    NotAdvised(String),
    /// The earlier test code was not found. `stand_in` would stand in by the recording alone.
    Unread {
        stand_in: TestKey,
    },
}

/// The baseline's tests that are gone. Nothing else may have read the baseline's test files yet, as
/// this gives it those of its own time.
fn find_gone(baseline: &Session, session: &Session) -> TestSet {
    let suite = baseline.suite();
    let now = &session.suite().coverage;
    // A test that only gained subtests is still there.
    let is_gone = |&test: &TestId| {
        now.find_node(suite.package(test), suite.name(test))
            .is_none()
    };
    let tests: TestSet = suite.ids().iter().filter(is_gone).collect();
    for package in packages_of(suite, &tests) {
        let files = earlier_code::test_files(baseline, package, session);
        baseline
            .loaded()
            .take_test_files(package, files.unwrap_or_default());
    }
    tests
}

/// The baseline's packages in which only its calls can tell whether a test that is gone could go.
pub fn packages_in_question(baseline: &Session, session: &Session) -> Result<BTreeSet<PackageId>> {
    let tests = find_gone(baseline, session);
    if tests.is_empty() {
        return Ok(BTreeSet::new());
    }
    prune::packages_in_question(baseline, &PruneOptions::for_deleted(baseline, tests)?)
}

/// Finds the baseline's tests that are gone, and whether each could go.
pub fn gone_tests(baseline: &Session, session: &Session) -> Result<Vec<GoneTest>> {
    let suite = baseline.suite();
    let tests = find_gone(baseline, session);
    let mut gone_tests = Vec::new();
    if tests.is_empty() {
        return Ok(gone_tests);
    }
    let pruning = prune::prune(
        baseline,
        &PruneOptions::for_deleted(baseline, tests.clone())?,
    )?;
    for test in &tests {
        gone_tests.push(GoneTest {
            test: suite.key(test),
            status: status_of(test, &pruning, baseline, session),
        });
    }
    Ok(gone_tests)
}

fn status_of(test: TestId, pruning: &Pruning, baseline: &Session, session: &Session) -> GoneStatus {
    if baseline.code_of(test).is_none()
        && let [stand_in] = baseline.analysis().stand_ins(test)[..]
    {
        let stand_in = baseline.suite().key(stand_in);
        return GoneStatus::Unread { stand_in };
    }
    let Some(candidate) = pruning.candidate_of(test) else {
        return GoneStatus::NotAdvised(pruning.why_not(baseline, test));
    };
    let stand_in = baseline.suite().key(candidate.stand_in);
    let now = session.suite().find(&stand_in.package, &stand_in.name);
    let Some(now) = now.filter(|&now| session.suite().tests[now].sound) else {
        return GoneStatus::StandInLost { stand_in };
    };
    let before = baseline.code_of(candidate.stand_in);
    let codes = before.zip(session.code_of(now));
    if codes.is_none_or(|(before, now)| before.digest != now.digest) {
        return GoneStatus::StandInLost { stand_in };
    }
    GoneStatus::Pruned {
        grade: candidate.grade,
        stand_in,
    }
}

impl GoneStatus {
    pub fn stand_in(&self) -> Option<&TestKey> {
        match self {
            Self::Pruned { stand_in, .. } | Self::Unread { stand_in } => Some(stand_in),
            Self::StandInLost { .. } | Self::NotAdvised(_) => None,
        }
    }

    pub fn grade(&self) -> Option<Grade> {
        match self {
            Self::Pruned { grade, .. } => Some(*grade),
            _ => None,
        }
    }
}

impl Display for GoneStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pruned { grade, stand_in } => {
                let relation = match grade {
                    Grade::Copy => "a copy of",
                    Grade::Contained => "contained in",
                };
                write!(
                    f,
                    "it was {relation} {}, which stands in for it",
                    stand_in.name
                )
            }
            Self::StandInLost { stand_in } => write!(
                f,
                "its stand-in {} is gone too, has changed or does not pass",
                stand_in.name
            ),
            Self::NotAdvised(reason) => write!(f, "it had no stand-in: {reason}"),
            Self::Unread { stand_in } => write!(
                f,
                "{} ran all that it ran, but its code is not in the baseline or in git",
                stand_in.name
            ),
        }
    }
}
