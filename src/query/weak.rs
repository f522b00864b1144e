//! Which tests check nothing, and the words for why. `docs/weak-tests.md` has the rules.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::analysis::{ConcurrentUse, Evidence, MissedBy, TestLine, Weakness};
use crate::base::paths;
use crate::base::text::some_of;
use crate::model::{Outcome, TestId, TestSet};
use crate::session::Session;
use crate::source::FileRows;
use crate::syntax::{FunctionSkip, TestForm, function_skips};

/// What is said of a line that only weak tests run.
pub const HOLLOW_WORDS: &str = "only tests that check nothing run it";

#[derive(Clone, Debug)]
pub enum WeakReason {
    Recorded(Weakness),
    AlwaysSkipped(TestLine),
    /// No check of the test fails for any mutant of these functions, which it calls itself.
    NoticesNothing(Vec<String>),
    /// The test's checks are not recorded, and its text shows none. That is only a hint.
    NoneInText,
}

/// What has become of the tests that an earlier load showed to be weak.
#[derive(Default)]
pub struct WeakTestEdits {
    /// The tests that have not passed with their checks recorded since, as after an edit.
    pub untried: TestSet,
    /// How many tests have just passed with a check that ran.
    pub mended: usize,
}

impl WeakTestEdits {
    /// `skipping` has the tests that always skipped `before`.
    pub fn advance(&self, before: &Session, skipping: &TestSet, after: &Session) -> Self {
        let now = after.weak_tests();
        let mut next = Self::default();
        for old in &before
            .weak_tests()
            .tests()
            .union(skipping)
            .union(&self.untried)
        {
            let key = before.suite().key(old);
            let Some(test) = after.suite().find(&key.package, &key.name) else {
                continue;
            };
            let is_known = now.recorded.contains(test) && !now.unfollowed.contains(test);
            if !after.suite().tests[test].sound || !is_known {
                next.untried.extend([test]);
            } else if !now.weak.contains_key(&test) {
                next.mended += 1;
            }
        }
        next
    }
}

/// The weak tests among some: by their recorded checks, or by a skip in their text.
pub fn weak_among(session: &Session, tests: &TestSet) -> BTreeMap<TestId, WeakReason> {
    let mut found = always_skipped(session, tests);
    for (&test, weakness) in &session.weak_tests().weak {
        if tests.contains(test) {
            found.insert(test, WeakReason::Recorded(weakness.clone()));
        }
    }
    found
}

/// The tests among some that mutants have shown to notice nothing.
pub fn noticing_nothing(
    session: &Session,
    evidence: &Evidence,
    tests: &TestSet,
) -> BTreeMap<TestId, WeakReason> {
    let with_reason = |test: TestId| {
        let functions = evidence.unnoticed_by(session.suite(), test)?;
        Some((test, WeakReason::NoticesNothing(functions.to_vec())))
    };
    tests.iter().filter_map(with_reason).collect()
}

/// The rows among some tests that notice nothing whose checks another row shows to work. Such a row
/// is mostly a case with zero values.
pub fn rows_with_working_checks(session: &Session, unnoticing: &TestSet) -> TestSet {
    let suite = session.suite();
    unnoticing.filter(|test| {
        let node = suite.tests[test].node;
        let Some(parent) = suite.coverage.nodes[node].parent else {
            return false;
        };
        let site_of = |test: TestId| session.loaded().definition(suite.tests[test].node);
        // Rows whose names are computed all have the place of their one `t.Run`.
        let has_own_code = site_of(test).is_some_and(|own| {
            let mut siblings = suite.under(parent).iter().filter(|&other| other != test);
            own.form == TestForm::RunCall
                && !siblings.any(|other| site_of(other).is_some_and(|it| it.range == own.range))
        });
        !has_own_code
            && !suite
                .under(parent)
                .iter()
                .all(|row| unnoticing.contains(row))
    })
}

/// Why a test was recorded to be weak, if it was.
pub fn recorded_reason(session: &Session, test: TestId) -> Option<WeakReason> {
    let weakness = session.weak_tests().weak.get(&test)?;
    Some(WeakReason::Recorded(weakness.clone()))
}

/// Whether only weak tests run some of the code on a row of a file.
pub fn is_hollow(session: &Session, listing: &FileRows, row: usize) -> bool {
    let hollow = session.hollow_blocks();
    !hollow.is_empty()
        && listing
            .blocks_with_code(row)
            .any(|block| hollow.contains(block))
}

/// The tests among some whose checks are not recorded, and whose text shows no assertion.
pub(super) fn weak_by_text(session: &Session, tests: &TestSet) -> TestSet {
    let suite = session.suite();
    let unrecorded = tests.minus(&session.weak_tests().recorded);
    unrecorded.filter(|test| {
        let has_none = || {
            let code = session.code_of(test);
            code.is_some_and(|code| !code.may_fail)
        };
        suite.tests[test].sound && suite.name(test).starts_with("Test") && has_none()
    })
}

fn always_skipped(session: &Session, tests: &TestSet) -> BTreeMap<TestId, WeakReason> {
    let suite = session.suite();
    let mut by_file: BTreeMap<String, Vec<FunctionSkip>> = BTreeMap::new();
    let mut found = BTreeMap::new();
    for test in tests {
        if suite.entry(test).outcome != Some(Outcome::Skip) || suite.entry(test).outdated {
            continue;
        }
        let Some(site) = session.loaded().definition(suite.tests[test].node) else {
            continue;
        };
        // A file for some builds only may stand in for a test that other builds have.
        let is_own_function = match site.form {
            TestForm::Function => suite.function(test) == suite.tests[test].node,
            form => form == TestForm::RunCall,
        };
        if !is_own_function || site.build_constraint().is_some() {
            continue;
        }
        let path = site.origin.path();
        let functions = by_file
            .entry(path.clone())
            .or_insert_with(|| function_skips(site.text.clone()));
        let mut inside = functions.iter();
        let own = inside.find(|function| site.range.contains(&function.bytes.start));
        if let Some(line) = own.and_then(|function| function.skip_line) {
            let file = paths::file_name(&path).to_owned();
            found.insert(test, WeakReason::AlwaysSkipped(TestLine { file, line }));
        }
    }
    found
}

impl WeakReason {
    /// The line of the test that is at fault, if one is.
    pub fn line(&self) -> Option<&TestLine> {
        match self {
            Self::Recorded(Weakness::OnlyLogs(line))
            | Self::Recorded(Weakness::MissedAssertion {
                assertion: line, ..
            })
            | Self::AlwaysSkipped(line) => Some(line),
            Self::Recorded(_) | Self::NoticesNothing(_) | Self::NoneInText => None,
        }
    }

    /// The kind's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Recorded(Weakness::RunsNothing) => "runs_nothing",
            Self::Recorded(_) | Self::NoneInText => "cannot_fail",
            Self::AlwaysSkipped(_) => "always_skipped",
            Self::NoticesNothing(_) => "notices_nothing",
        }
    }
}

impl Display for WeakReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recorded(Weakness::RunsNothing) => f.write_str("it runs no code of the project"),
            Self::Recorded(Weakness::NoAssertion) => f.write_str("it runs no assertion"),
            Self::Recorded(Weakness::OnlyLogs(log)) => write!(f, "it only logs, at {log}"),
            Self::Recorded(Weakness::MissedAssertion {
                assertion,
                cause,
                cause_line,
            }) => {
                write!(f, "its assertion at {assertion} never ran: ")?;
                match cause {
                    MissedBy::EmptyLoop => {
                        write!(f, "the loop on line {cause_line} had no element")
                    }
                    MissedBy::UncalledFunction => {
                        write!(f, "nothing called the function on line {cause_line}")
                    }
                    MissedBy::Condition => {
                        write!(f, "the condition on line {cause_line} ruled it out")
                    }
                }
            }
            Self::AlwaysSkipped(skip) => write!(f, "it always skips, at {skip}"),
            Self::NoticesNothing(functions) => {
                write!(f, "no mutant of {} fails its checks", some_of(functions, 2))
            }
            Self::NoneInText => f.write_str("its text shows no assertion"),
        }
    }
}

/// Why a test that executes no check is not weak, in words.
pub(super) fn concurrent_reason(usage: &ConcurrentUse) -> String {
    match usage {
        ConcurrentUse::Goroutine(start) => {
            format!("it starts a goroutine at {start}, so the race detector can fail it")
        }
        ConcurrentUse::Wait(receive) => format!("it waits at {receive}, so a hang fails it"),
    }
}
