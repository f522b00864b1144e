//! One row of a written matrix: a test, and what it is said to have run.

use crate::model::{EventKind, Observation, Outcome, TestEvent};

/// The name of the row for code that runs in no test, as `init` does.
pub const OUTSIDE_TESTS: &str = "";

#[derive(Clone)]
pub struct WrittenTest {
    pub(super) name: String,
    pub(super) functions: Vec<&'static str>,
    pub(super) lines_not_run: Vec<&'static str>,
    pub(super) facts: Vec<(&'static str, Observation)>,
    /// What its own code in `a_test.go` did. Empty if its checks are not recorded.
    pub(super) events: Vec<TestEvent>,
    pub(super) opened: Vec<&'static str>,
    pub(super) outcome: Outcome,
}

/// A test that passed, and ran all of some functions. Spaces part their names.
pub fn ran(name: &str, functions: &'static str) -> WrittenTest {
    WrittenTest {
        name: name.to_owned(),
        functions: functions.split_whitespace().collect(),
        lines_not_run: Vec::new(),
        facts: Vec::new(),
        events: Vec::new(),
        opened: Vec::new(),
        outcome: Outcome::Pass,
    }
}

impl WrittenTest {
    /// It did not run the lines that hold this code.
    pub fn except(mut self, code: &'static str) -> Self {
        self.lines_not_run.push(code);
        self
    }

    /// It has a fact about this code, which must be on a line that it ran.
    pub fn saw(mut self, code: &'static str, seen: Observation) -> Self {
        self.facts.push((code, seen));
        self
    }

    /// Its checks are recorded, and its own code did these things before any subtest began.
    pub fn did(mut self, kinds: &[EventKind]) -> Self {
        for &kind in [EventKind::Start].iter().chain(kinds) {
            self.events.push(TestEvent {
                line: 1,
                kind,
                assertion_line: None,
                after_subtest: false,
            });
        }
        self
    }

    pub fn opened(mut self, file: &'static str) -> Self {
        self.opened.push(file);
        self
    }

    pub fn failed(mut self) -> Self {
        self.outcome = Outcome::Fail;
        self
    }
}
