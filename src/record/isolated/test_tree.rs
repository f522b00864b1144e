//! The tests that one process says it ran, with their parents and outcomes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gotool::test_events::{TestAction, TestEvent};
use crate::model::{Entry, Outcome, names_above};

#[derive(Default)]
pub(super) struct ProcessTestTree {
    /// The number of events so far, which serves as the time.
    clock: usize,
    /// The tests in the order in which they started, so parents come first.
    tests: Vec<Test>,
    places: FxHashMap<String, usize>,
    /// Every test name in the events, also those that never started.
    pub mentioned: FxHashSet<String>,
}

struct Test {
    name: String,
    /// The tests with a name above its own that were not paused when it started, the nearest first.
    above: Vec<usize>,
    /// When the test's latest round started, by `ProcessTestTree::clock`.
    started_at: usize,
    changed_at: usize,
    state: TestState,
    /// The worst outcome of its earlier rounds, which come from `-count`, `-cpu`, or a test of the
    /// same name in an external test file.
    earlier: Option<Outcome>,
    seconds: Option<f64>,
    starts: usize,
    /// The number of its starts less that of its endings. It is over 1 while the test prints those
    /// of a copy of itself.
    open: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TestState {
    Running,
    Paused,
    Ended(Outcome),
}

impl ProcessTestTree {
    /// Takes in one event. A test may print lines like those of package `testing`, and its real
    /// ending comes after them, so the last ending counts.
    pub fn take(&mut self, event: &TestEvent<'_>) {
        let mut seconds = None;
        let state = match event.action {
            // A benchmark starts like a test, and has no ending.
            _ if event.test.starts_with("Benchmark") => return,
            TestAction::Printed(_) | TestAction::ReachedTheEnd => return,
            TestAction::Started => self.start(event.test),
            TestAction::Resumed => TestState::Running,
            TestAction::Paused => TestState::Paused,
            TestAction::Ended {
                outcome,
                seconds: stated,
            } => {
                seconds = stated;
                TestState::Ended(outcome)
            }
        };
        self.mentioned.insert(event.test.to_owned());
        if let Some(&at) = self.places.get(event.test) {
            let test = &mut self.tests[at];
            if let TestState::Ended(_) = state {
                test.open = test.open.saturating_sub(1);
            }
            test.state = state;
            test.seconds = seconds;
            test.changed_at = self.clock;
        }
        self.clock += 1;
    }

    /// Notes that a test has started, and gives its state after that.
    fn start(&mut self, name: &str) -> TestState {
        let known = names_above(name).filter_map(|above| self.places.get(above).copied());
        let above: Vec<usize> = known
            .filter(|&at| self.tests[at].state != TestState::Paused)
            .collect();
        let Some(&at) = self.places.get(name) else {
            self.places.insert(name.to_owned(), self.tests.len());
            self.tests.push(Test {
                name: name.to_owned(),
                above,
                started_at: self.clock,
                changed_at: self.clock,
                state: TestState::Running,
                earlier: None,
                seconds: None,
                starts: 1,
                open: 1,
            });
            return TestState::Running;
        };
        let test = &mut self.tests[at];
        test.starts += 1;
        test.open += 1;
        let TestState::Ended(outcome) = test.state else {
            return test.state;
        };
        if test.open == 1 {
            test.earlier = test.earlier.max(Some(outcome));
            test.above = above;
            test.started_at = self.clock;
        }
        TestState::Running
    }

    /// The index of a test's parent. `a/b` may be a sibling of `a`, which had then ended or was
    /// paused.
    fn parent_of(&self, test: &Test) -> Option<usize> {
        let outlasts = |at: &usize| {
            let other = &self.tests[*at];
            !matches!(other.state, TestState::Ended(_)) || other.changed_at > test.started_at
        };
        test.above.iter().copied().find(outlasts)
    }

    pub fn starts_of(&self, name: &str) -> usize {
        self.places.get(name).map_or(0, |&at| self.tests[at].starts)
    }

    /// An entry for each test, without counts.
    pub fn entries(&self) -> Vec<Entry> {
        self.tests.iter().map(|test| self.entry(test)).collect()
    }

    pub fn entry_of(&self, name: &str) -> Option<Entry> {
        Some(self.entry(&self.tests[*self.places.get(name)?]))
    }

    fn entry(&self, test: &Test) -> Entry {
        let last = match test.state {
            TestState::Ended(outcome) => outcome,
            TestState::Running | TestState::Paused => Outcome::Unfinished,
        };
        let parent = self.parent_of(test).map(|at| self.tests[at].name.clone());
        Entry {
            name: test.name.clone(),
            parent: Some(parent.unwrap_or_default()),
            outcome: test.earlier.max(Some(last)),
            seconds: test.seconds,
            ..Entry::default()
        }
    }
}
