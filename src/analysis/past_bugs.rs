//! What undoing an earlier fix has shown.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{PackageId, TestId};

const SHORT_HASH: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

#[derive(Clone, Debug)]
pub struct PastBug {
    pub commit: Commit,
    /// The result of undoing the fix, for each package that links the changed code and was tried.
    pub replays: BTreeMap<PackageId, Replay>,
}

#[derive(Clone, Debug, Default)]
pub struct Replay {
    /// The tests that failed twice with the bug put back.
    pub caught_by: BTreeSet<TestId>,
    /// Why the other tests are not known to miss it.
    pub trouble: Option<String>,
    /// Whether some tests have yet to be run with the bug.
    pub has_untried_tests: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BugStatus {
    Caught,
    NotCaught,
    CouldNotTell,
}

impl Commit {
    pub fn short(&self) -> &str {
        self.hash.get(..SHORT_HASH).unwrap_or(&self.hash)
    }
}

impl Replay {
    pub fn in_trouble(trouble: impl Into<String>) -> Self {
        Self {
            trouble: Some(trouble.into()),
            ..Self::default()
        }
    }
}

impl PastBug {
    /// The tests that catch the bug, ascending.
    pub fn caught_by(&self) -> impl Iterator<Item = TestId> + '_ {
        let replays = self.replays.values();
        replays.flat_map(|replay| replay.caught_by.iter().copied())
    }

    pub fn trouble(&self) -> Option<&str> {
        self.replays.values().find_map(|replay| {
            let untried = replay
                .has_untried_tests
                .then_some("some tests have not met it yet");
            replay.trouble.as_deref().or(untried)
        })
    }

    pub fn catch(&self) -> BugStatus {
        if self.caught_by().next().is_some() {
            BugStatus::Caught
        } else if self.trouble().is_some() {
            BugStatus::CouldNotTell
        } else {
            BugStatus::NotCaught
        }
    }
}
