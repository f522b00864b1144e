//! Dropping and pinning tests, with undo. The choices are stored as they are made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::{App, Effect, Lane, Pane};
use crate::analysis::{Change, WhatIf};
use crate::base::text::{count, some_of};
use crate::model::{BlockId, TestId, TestKey};
use crate::store::Choices;
use crate::tui::keymap::Action;

const UNDO_STEPS: usize = 100;

pub struct Chooser {
    pub now: Arc<Choices>,
    earlier: Vec<Arc<Choices>>,
    saver: Arc<Saver>,
}

/// Writes whatever is newest, so that it does not matter which thread gets there first.
struct Saver {
    root: PathBuf,
    newest: Mutex<Arc<Choices>>,
    stored: Mutex<Arc<Choices>>,
}

impl Chooser {
    pub fn new(root: &Path, stored: Choices) -> Self {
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
        }
    }
}

impl Drop for Chooser {
    fn drop(&mut self) {
        let _ = self.saver.save();
    }
}

impl Saver {
    fn save(&self) -> Result<()> {
        if let (Ok(mut stored), Some(newest)) = (
            self.stored.lock(),
            self.newest.lock().ok().map(|newest| newest.clone()),
        ) && !Arc::ptr_eq(&stored, &newest)
        {
            newest.save_since(&stored, &self.root)?;
            *stored = newest;
        }
        Ok(())
    }
}

impl App {
    /// How a block differs: because of the drops, or else since the last reload.
    pub fn change_at(&self, block: BlockId) -> Option<Change> {
        WhatIf::change(&self.base, &self.analysis, block).or(self.delta.blocks.get(&block).copied())
    }

    pub fn is_pinned(&self, test: TestId) -> bool {
        self.pinned.binary_search(&test).is_ok()
    }

    /// Drops or pins the tests meant, or takes that back if they all are.
    pub(super) fn toggle_choice(&mut self, drop: bool) {
        let mut tests = self.tests_meant();
        // Pinning a group without its keeper would make the keeper a candidate.
        tests.extend(
            self.redundancy
                .rows()
                .get(self.redundancy.cursor.row)
                .filter(|_| !drop && self.focus == Pane::Candidates)
                .and_then(|row| row.stand_in),
        );
        if tests.is_empty() {
            return self.say("No test here");
        }
        let (keys, mut choices) = (self.leaf_keys(&tests), Choices::clone(&self.chooser.now));
        let (own, other) = if drop {
            (&mut choices.dropped, &mut choices.pinned)
        } else {
            (&mut choices.pinned, &mut choices.dropped)
        };
        if keys.is_subset(own) {
            own.retain(|key| !keys.contains(key));
        } else {
            other.retain(|key| !keys.contains(key));
            own.extend(keys);
            if !drop {
                // In the list of candidates its row is about to vanish.
                let names = some_of(tests.iter().map(|&test| self.analysis.suite.name(test)), 2);
                self.say(format!(
                    "Pinned {names}, so the plan keeps it; {} undoes that",
                    self.settings.keymap.key(Action::Undo)
                ));
            }
            if drop && self.focus == Pane::Candidates {
                self.act(Action::Down);
            }
        }
        self.choose(choices);
    }

    pub(super) fn apply_plan(&mut self) {
        let advice = &self.redundancy.advice;
        self.redundancy.apply = !advice.is_current();
        let Some(plan) = advice
            .value
            .as_ref()
            .filter(|_| advice.is_current())
            .map(|advice| &advice.plan)
        else {
            return self.say("Solving…");
        };
        let (dropped, proof) = (plan.drop(), plan.proof());
        self.choose(Choices {
            dropped: self.leaf_keys(&dropped),
            pinned: self.chooser.now.pinned.clone(),
        });
        self.say(format!(
            "Dropped the plan's {} ({proof}). No file is changed",
            count(dropped.len(), "candidate")
        ));
    }

    /// Takes back the drops, and once there are none, the pins.
    pub(super) fn reset_choices(&mut self) {
        let now = &self.chooser.now;
        let (what, pinned) = if now.dropped.is_empty() {
            ("pins", BTreeSet::new())
        } else {
            ("drops", now.pinned.clone())
        };
        self.choose(Choices {
            dropped: BTreeSet::new(),
            pinned,
        });
        self.say(format!(
            "Cleared the {what}; {} undoes that",
            self.settings.keymap.key(Action::Undo)
        ));
    }

    pub(super) fn undo_choice(&mut self) {
        match self.chooser.earlier.pop() {
            Some(earlier) => self.take_up(earlier),
            None => self.say("Nothing to undo"),
        }
    }

    pub(super) fn copy_drops(&mut self) {
        let lines: Vec<String> = self
            .chooser
            .now
            .dropped
            .iter()
            .map(|key| {
                format!(
                    "{}\t{}",
                    crate::base::text::clean(&key.package),
                    crate::base::text::clean(&key.name)
                )
            })
            .collect();
        self.say(format!(
            "Copied {}; `noren drops` lists them with their places",
            count(lines.len(), "dropped test")
        ));
        self.effects.push(Effect::Copy(lines.join("\n")));
    }

    pub(super) fn leaf_keys(&self, tests: &[TestId]) -> BTreeSet<TestKey> {
        let suite = &self.analysis.suite;
        tests
            .iter()
            .flat_map(|&test| suite.leaves(test))
            .map(|leaf| suite.coverage.key(leaf))
            .collect()
    }

    fn choose(&mut self, choices: Choices) {
        let Chooser { now, earlier, .. } = &mut self.chooser;
        if **now != choices {
            earlier.push(now.clone());
            earlier.drain(..earlier.len().saturating_sub(UNDO_STEPS));
            self.take_up(Arc::new(choices));
        }
    }

    fn take_up(&mut self, choices: Arc<Choices>) {
        let saver = self.chooser.saver.clone();
        saver
            .newest
            .lock()
            .into_iter()
            .for_each(|mut newest| *newest = choices.clone());
        self.chooser.now = choices;
        self.judge();
        self.work(
            Lane::Save,
            move || saver.save(),
            |app, saved| {
                saved
                    .err()
                    .into_iter()
                    .for_each(|error| app.warn(format!("Your choices are not saved: {error:#}")));
            },
        );
    }
}
