//! The tests that one process says it ran, with their parents and outcomes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gotool::test_events::{Action, Event};
use crate::model::{Entry, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounds {
    One,
    /// By `-count` or `-cpu`.
    Several,
}

pub(super) struct Roll {
    rounds: Rounds,
    /// In the order in which they started, so parents come first.
    tests: Vec<Test>,
    places: FxHashMap<String, usize>,
    /// Also the names that never started.
    pub mentioned: FxHashSet<String>,
}

struct Test {
    name: String,
    parent: Option<usize>,
    state: State,
    /// The worst of its earlier rounds.
    earlier: Option<Outcome>,
    seconds: Option<f64>,
    starts: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Paused,
    Ended(Outcome),
}

/// The nearest first.
pub(super) fn names_above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(slash, _)| &name[..slash])
}

impl Roll {
    pub fn new(rounds: Rounds) -> Self {
        Self {
            rounds,
            tests: Vec::new(),
            places: FxHashMap::default(),
            mentioned: FxHashSet::default(),
        }
    }

    /// A test may print lines like those of package `testing`. The real ending comes after them,
    /// so the last one counts.
    pub fn take(&mut self, event: &Event<'_>) {
        let mut seconds = None;
        let state = match event.action {
            Action::Printed(_) | Action::ReachedTheEnd => return,
            Action::Started | Action::Resumed => State::Running,
            Action::Paused => State::Paused,
            Action::Ended {
                outcome,
                seconds: stated,
            } => {
                seconds = stated;
                State::Ended(outcome)
            }
        };
        self.mentioned.insert(event.test.to_owned());
        if event.action == Action::Started {
            self.start(event.test);
        }
        if let Some(&at) = self.places.get(event.test) {
            self.tests[at].state = state;
            self.tests[at].seconds = seconds;
        }
    }

    fn start(&mut self, name: &str) {
        if let Some(&at) = self.places.get(name) {
            let test = &mut self.tests[at];
            test.starts += 1;
            if let State::Ended(outcome) = test.state
                && self.rounds == Rounds::Several
            {
                test.earlier = test.earlier.max(Some(outcome));
            }
            return;
        }
        // `a/b` may be a sibling of `a`, which has then ended or is waiting.
        let mut above = names_above(name).filter_map(|above| self.places.get(above).copied());
        let parent = above.find(|&at| self.tests[at].state == State::Running);
        self.places.insert(name.to_owned(), self.tests.len());
        self.tests.push(Test {
            name: name.to_owned(),
            parent,
            state: State::Running,
            earlier: None,
            seconds: None,
            starts: 1,
        });
    }

    pub fn starts_of(&self, name: &str) -> usize {
        self.places.get(name).map_or(0, |&at| self.tests[at].starts)
    }

    /// Without counts.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = self.tests.iter().map(|test| self.entry(test)).collect();
        // A test has failed as soon as a subtest has, even if it never ends.
        for (at, test) in self.tests.iter().enumerate().rev() {
            if let Some(parent) = test.parent
                && entries[at].outcome == Some(Outcome::Fail)
                && entries[parent].outcome == Some(Outcome::Unfinished)
            {
                entries[parent].outcome = Some(Outcome::Fail);
            }
        }
        entries
    }

    pub fn entry_of(&self, name: &str) -> Option<Entry> {
        Some(self.entry(&self.tests[*self.places.get(name)?]))
    }

    fn entry(&self, test: &Test) -> Entry {
        let last = match test.state {
            State::Ended(outcome) => outcome,
            State::Running | State::Paused => Outcome::Unfinished,
        };
        let parent = test.parent.map(|at| self.tests[at].name.clone());
        Entry {
            name: test.name.clone(),
            parent: Some(parent.unwrap_or_default()),
            outcome: test.earlier.max(Some(last)),
            seconds: test.seconds,
            ..Entry::default()
        }
    }
}
