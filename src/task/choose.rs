//! Dropping and pinning tests, with undo. The choices are stored as they are made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use crate::model::{Suite, TestId, TestKey};
use crate::session::DropsAndPins;
use crate::session::lanes::{Lane, Lanes, Mailbox};

const SAVE: Lane = Lane::named("save");
const UNDO_STEPS: usize = 100;

/// The dropped and pinned tests, with their undo history. It holds names and no ids, so it outlives
/// every session, and it saves what is unsaved on `drop`.
pub struct Chooser {
    now: Arc<DropsAndPins>,
    earlier: Vec<Arc<DropsAndPins>>,
    saver: Arc<Saver>,
    lanes: Lanes,
    failures: Mailbox<anyhow::Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropOrPin {
    Drop,
    Pin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toggled {
    Chosen,
    TakenBack,
}

/// Stores the newest choices, so that it does not matter which thread gets there first.
struct Saver {
    root: PathBuf,
    newest: Mutex<Arc<DropsAndPins>>,
    stored: Mutex<Arc<DropsAndPins>>,
}

impl Chooser {
    /// Starts from the stored choices.
    pub fn open(root: &Path, lanes: &Lanes) -> Result<Self> {
        Ok(Self::starting_from(DropsAndPins::read(root)?, root, lanes))
    }

    /// Starts with no choices, for when the stored ones cannot be read. Saving then fails too, and
    /// leaves them alone.
    pub fn empty(root: &Path, lanes: &Lanes) -> Self {
        Self::starting_from(DropsAndPins::default(), root, lanes)
    }

    fn starting_from(stored: DropsAndPins, root: &Path, lanes: &Lanes) -> Self {
        let now = Arc::new(stored);
        let saver = Saver {
            root: root.to_owned(),
            newest: Mutex::new(now.clone()),
            stored: Mutex::new(now.clone()),
        };
        Self {
            now,
            earlier: Vec::new(),
            saver: Arc::new(saver),
            lanes: lanes.clone(),
            failures: Mailbox::default(),
        }
    }

    pub fn choices(&self) -> &Arc<DropsAndPins> {
        &self.now
    }

    /// Why a save failed, once for each that did.
    pub fn take_failure(&self) -> Option<anyhow::Error> {
        self.failures.take()
    }

    /// Drops or pins the tests, or takes that back if they all are. No test is both.
    pub fn toggle(&mut self, choice: DropOrPin, suite: &Suite, tests: &[TestId]) -> Toggled {
        let keys = leaf_keys(suite, tests);
        let mut choices = DropsAndPins::clone(&self.now);
        let (own, other) = match choice {
            DropOrPin::Drop => (&mut choices.dropped, &mut choices.pinned),
            DropOrPin::Pin => (&mut choices.pinned, &mut choices.dropped),
        };
        let toggled = if keys.is_subset(own) {
            own.retain(|key| !keys.contains(key));
            Toggled::TakenBack
        } else {
            other.retain(|key| !keys.contains(key));
            own.extend(keys);
            Toggled::Chosen
        };
        self.choose(choices);
        toggled
    }

    /// Drops a plan's candidates, and no other test.
    pub fn apply_plan(&mut self, suite: &Suite, candidates: &[TestId]) {
        self.choose(DropsAndPins {
            dropped: leaf_keys(suite, candidates),
            pinned: self.now.pinned.clone(),
        });
    }

    /// Takes back the drops, and once there are none, the pins. Says which.
    pub fn reset(&mut self) -> DropOrPin {
        if self.now.dropped.is_empty() {
            self.choose(DropsAndPins::default());
            return DropOrPin::Pin;
        }
        self.choose(DropsAndPins {
            dropped: BTreeSet::new(),
            pinned: self.now.pinned.clone(),
        });
        DropOrPin::Drop
    }

    /// Removes the drops of tests that were deleted. No undo brings them back.
    pub fn forget_drops_of(&mut self, tests: &BTreeSet<TestKey>) {
        self.earlier.clear();
        self.take_up(Arc::new(self.now.without_drops_of(tests)));
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.earlier.pop() {
            self.take_up(earlier);
        }
    }

    fn choose(&mut self, choices: DropsAndPins) {
        if *self.now == choices {
            return;
        }
        if self.earlier.len() == UNDO_STEPS {
            self.earlier.remove(0);
        }
        self.earlier.push(self.now.clone());
        self.take_up(Arc::new(choices));
    }

    fn take_up(&mut self, choices: Arc<DropsAndPins>) {
        *lock(&self.saver.newest) = choices.clone();
        self.now = choices;

        let saver = self.saver.clone();
        let failures = self.failures.address(&self.lanes);
        self.lanes.start(SAVE, move || {
            if let Err(error) = saver.save() {
                failures.send(error);
            }
        });
    }
}

impl Drop for Chooser {
    fn drop(&mut self) {
        let _ = self.saver.save();
    }
}

impl Saver {
    fn save(&self) -> Result<()> {
        let mut stored = lock(&self.stored);
        let newest = lock(&self.newest).clone();
        if !Arc::ptr_eq(&stored, &newest) {
            newest.save_since(&stored, &self.root)?;
            *stored = newest;
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn leaf_keys(suite: &Suite, tests: &[TestId]) -> BTreeSet<TestKey> {
    let leaves = tests.iter().flat_map(|&test| suite.leaves(test));
    leaves.map(|leaf| suite.coverage.key(leaf)).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::model::Level;
    use crate::session::lanes::{Job, Scheduler};
    use crate::testing::{coverage_of, report};

    /// Workers that never run their jobs.
    struct Stalled;

    impl Scheduler for Stalled {
        fn start(&self, _: Lane, _: Job) {}
        fn deliver(&self, _: Job) {}
    }

    fn describe(choices: &DropsAndPins) -> String {
        let names = |keys: &BTreeSet<TestKey>| keys.iter().map(|key| &key.name).join(" ");
        format!(
            "-[{}] +[{}]",
            names(&choices.dropped),
            names(&choices.pinned)
        )
    }

    #[test]
    fn choices_are_of_leaves_can_be_undone_and_are_saved_at_the_end() {
        let root = tempfile::tempdir().unwrap();
        let tests = report(1, &[("A", &[]), ("A/x", &[0]), ("A/y", &[0]), ("B", &[0])]);
        let suite = Suite::new(coverage_of(&tests), Level::Top);
        let [a, b] = [0, 1].map(TestId::new);
        let mut chooser = Chooser::open(root.path(), &Lanes::new(Arc::new(Stalled))).unwrap();
        assert!(!chooser.can_undo());

        assert_eq!(
            chooser.toggle(DropOrPin::Drop, &suite, &[a, b]),
            Toggled::Chosen
        );
        assert_eq!(
            chooser.toggle(DropOrPin::Pin, &suite, &[b]),
            Toggled::Chosen
        );
        assert_eq!(describe(chooser.choices()), "-[A/x A/y] +[B]");
        assert_eq!(
            chooser.toggle(DropOrPin::Drop, &suite, &[a]),
            Toggled::TakenBack
        );
        chooser.apply_plan(&suite, &[a]);
        assert_eq!(chooser.reset(), DropOrPin::Drop);
        assert_eq!(chooser.reset(), DropOrPin::Pin);
        assert_eq!(describe(chooser.choices()), "-[] +[]");

        chooser.undo();
        chooser.undo();
        drop(chooser);
        assert_eq!(
            describe(&DropsAndPins::read(root.path()).unwrap()),
            "-[A/x A/y] +[B]"
        );
    }
}
