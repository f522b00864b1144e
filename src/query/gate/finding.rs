//! What the gate can find, and its words for that.

use std::fmt::{self, Display};

use super::lost_checks::LostCheck;
use crate::base::text::count;
use crate::model::TestKey;
use crate::query::gone::GoneTest;
use crate::query::weak::{HOLLOW_WORDS, WeakReason};

pub struct Finding {
    pub problem: Problem,
    pub place: Option<FindingLocation>,
    pub test: Option<TestKey>,
}

pub struct FindingLocation {
    /// The file's path from the root of the module or workspace.
    pub file: String,
    pub line: u32,
    pub end_line: u32,
}

pub enum Problem {
    FailedTest {
        name: String,
    },
    FailedPackage {
        name: String,
    },
    LowCoverage {
        covered: String,
        least: f64,
    },
    LowChangedCoverage {
        covered: String,
        least: f64,
    },
    TooManyRedundant {
        found: usize,
        allowed: usize,
    },
    NewRedundantTest {
        name: String,
        reason: String,
    },
    NewWeakTest {
        name: String,
        reason: WeakReason,
    },
    UncoveredChange,
    /// Changed lines that only weak tests run.
    HollowChange,
    CoverageLost,
    TestGone(GoneTest),
    Survivor {
        message: String,
    },
    CheckLost(Box<LostCheck>),
}

impl Problem {
    /// The problem's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::FailedTest { .. } | Self::FailedPackage { .. } => "failed_test",
            Self::LowCoverage { .. } => "total_coverage",
            Self::LowChangedCoverage { .. } => "changed_coverage",
            Self::TooManyRedundant { .. } => "redundant_tests",
            Self::NewRedundantTest { .. } => "new_redundant_test",
            Self::NewWeakTest { .. } => "new_weak_test",
            Self::UncoveredChange | Self::HollowChange => "uncovered_change",
            Self::CoverageLost => "coverage_lost",
            Self::TestGone(_) => "test_gone",
            Self::Survivor { .. } => "survivor",
            Self::CheckLost(_) => "check_lost",
        }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FailedTest { name } => write!(f, "{name} did not pass"),
            Self::FailedPackage { name } => write!(f, "{name} failed outside any test"),
            Self::LowCoverage { covered, least } => {
                write!(f, "coverage is {covered}, below {least}%")
            }
            Self::LowChangedCoverage { covered, least } => {
                write!(
                    f,
                    "{covered} of the changed lines are covered, below {least}%"
                )
            }
            Self::TooManyRedundant { found, allowed } => write!(
                f,
                "a smallest suite does without {}, more than {allowed}; \
                 `noren redundant` lists them",
                count(*found, "test")
            ),
            Self::NewRedundantTest { name, reason } => write!(
                f,
                "{name} adds no coverage: {reason}. \
                 If it checks something new, comment it with //noren:keep and why"
            ),
            Self::NewWeakTest { name, reason } => write!(
                f,
                "{name} checks nothing: {reason}. Make it fail on a wrong result of the project's code. \
                 If it is right as it is, comment it with //noren:keep and why"
            ),
            Self::HollowChange => write!(f, "changed, and {HOLLOW_WORDS}"),
            Self::UncoveredChange => f.write_str("changed, and no test runs it"),
            Self::Survivor { message } => f.write_str(message),
            Self::CheckLost(lost) => lost.fmt(f),
            Self::CoverageLost => f.write_str("was covered in the baseline, and is not now"),
            Self::TestGone(GoneTest {
                test,
                status: account,
            }) => {
                write!(f, "{} of {} is gone; {account}", test.name, test.package)
            }
        }
    }
}
