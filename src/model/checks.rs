//! What a test's own code did: the checks that it executed, and what explains a lack of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// How many digits of a test file's SHA-256 are kept.
pub const TEST_FILE_HASH_DIGITS: usize = 16;

/// One entry's events, by the name of their test file in the package's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Checks {
    pub by_file: BTreeMap<String, FileEvents>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEvents {
    /// The start of the hash of the text that the events' lines are in.
    pub sha256: String,
    pub events: BTreeSet<TestEvent>,
}

/// A place in test code that a test executed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestEvent {
    pub line: u32,
    pub kind: EventKind,
    /// The line of the first assertion in a loop, a condition or a callback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assertion_line: Option<u32>,
    /// Whether it ran after one of the test's subtests had begun, and so may check their work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after_subtest: bool,
}

/// What a place in test code does. `assets/inspect/checks.go` finds the places, and reports store
/// these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// A condition whose other outcome could have led to a failure.
    Comparison,
    /// A call of a library that can fail the test.
    Assertion,
    /// Something that can fail the test later, such as a mock, or a callback that must not run.
    Expectation,

    /// The start of the test's own function. Without it, the test's code was not followed.
    Start,
    /// A call of `t.Run`.
    Subtest,
    /// A use of one of the project's constants, variables, functions or types.
    Read,
    /// An assignment to a variable that other test code may check.
    Write,
    Log,
    Goroutine,
    /// A wait for a channel, a `WaitGroup` or a condition.
    Wait,

    /// A loop with an assertion in it.
    Loop,
    /// A function literal with an assertion in it.
    Callback,
    /// The start of the body of the `Loop` or `Callback` on the same line. A report has neither.
    Entered,
    /// A condition on a table's row, which decides whether an assertion runs.
    Condition,
}

impl EventKind {
    pub fn is_check(self) -> bool {
        matches!(self, Self::Comparison | Self::Assertion | Self::Expectation)
    }
}

impl Checks {
    /// Each event, with the name of its file.
    pub fn events(&self) -> impl Iterator<Item = (&str, &TestEvent)> {
        self.by_file
            .iter()
            .flat_map(|(name, file)| file.events.iter().map(|event| (name.as_str(), event)))
    }

    pub fn has(&self, kind: EventKind) -> bool {
        self.events().any(|(_, event)| event.kind == kind)
    }

    /// The events of two runs of one test. `None` if they are of different texts.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let mut all = self.clone();
        for (name, theirs) in &other.by_file {
            let ours = all
                .by_file
                .entry(name.clone())
                .or_insert_with(|| theirs.clone());
            if ours.sha256 != theirs.sha256 {
                return None;
            }
            ours.events.extend(&theirs.events);
        }
        Some(all)
    }
}
