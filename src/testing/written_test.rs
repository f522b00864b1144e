//! One row of a written matrix: a test, and what it is said to have run.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::model::{EventKind, Observation, Outcome, Step, StepKind, TestEvent, Trace};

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
    /// Its steps, as [`Self::made`] takes them. `None` if it is not traced.
    pub(super) steps: Option<String>,
    pub(super) opened: Vec<&'static str>,
    pub(super) changed: Vec<&'static str>,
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
        steps: None,
        opened: Vec::new(),
        changed: Vec::new(),
        outcome: Outcome::Pass,
    }
}

impl WrittenTest {
    /// It did not run the lines that hold this code.
    pub fn except(mut self, code: &'static str) -> Self {
        self.lines_not_run.push(code);
        self
    }

    /// It left these variables of the module's first package changed. Spaces part their names.
    pub fn changed(mut self, variables: &'static str) -> Self {
        self.changed.extend(variables.split_whitespace());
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

    /// It is traced, and made these steps. Spaces part them: `Fee:80` is a call, and `!=:0` a check
    /// of the last call's result. Each value must be in `a_test.go`.
    pub fn made(mut self, steps: &str) -> Self {
        self.steps = Some(steps.to_owned());
        self
    }

    /// Its trace, for a test file with this text. One with no steps has none, like a parent.
    pub(super) fn trace(&self, tests: &str) -> Trace {
        let number_of = |words: &str| FxBuildHasher.hash_one(words);
        let mut steps = Vec::new();
        let mut last_call = "";
        for word in self.steps.iter().flat_map(|steps| steps.split(' ')) {
            let (name, value) = word.split_once(':').unwrap();
            let mut kind = StepKind::Check;
            if name.starts_with(char::is_alphabetic) {
                kind = StepKind::Call;
                last_call = word;
            }
            let start = tests.find(value).unwrap();
            steps.push(Step {
                kind,
                name: name.to_owned(),
                id: number_of(&format!("{last_call} {word}")),
                form: number_of(name) as u32,
                order: steps.len() as u32,
                line: (0, 1),
                literals: vec![(0, start, start + value.len())],
                ..Step::default()
            });
        }
        Trace {
            files: vec!["a_test.go".to_owned()],
            steps,
            ..Trace::default()
        }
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
