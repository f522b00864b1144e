//! What a report holds for one test, subtest or scenario.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block_set::BlockSet;
use super::counts::Counts;
use super::facts::{AccessOrder, Facts};
use super::marks::Marks;
use super::trace::Trace;
use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    // Ordered so that the greater of two runs stands for both.
    Skip,
    Pass,
    Unfinished,
    Fail,
}

/// The record of one test, subtest or scenario. Its counts hold neither its parent's nor its
/// subtests'.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    pub package: Option<String>,
    /// The program that ran the entry, as an index into
    /// [`Report::programs`](super::Report::programs).
    pub program: usize,
    /// The stated parent, or `""` for none. Where nothing is stated, the name tells.
    pub parent: Option<String>,
    pub counts: Counts,
    /// Blocks with a zero row. `None` when the report lists passed blocks only.
    pub reachable: Option<BlockSet>,
    /// Blocks credited only because a shared goroutine ran them while this test was running.
    pub inferred: BlockSet,
    pub outcome: Option<Outcome>,
    pub seconds: Option<f64>,
    /// What the test printed, if it failed.
    pub output: Option<String>,
    /// Whether the entry was recorded against an older text of a file that it runs.
    pub outdated: bool,
    /// The orders of operations on shared data that it tried, sorted. `None` if they were not recorded.
    pub orders: Option<Arc<[AccessOrder]>>,
    /// The facts that the test showed, or `None` if they were not recorded.
    pub facts: Option<Facts>,
    /// The test's calls and checks with their values, or `None` if no traced run has looked.
    pub trace: Option<Arc<Trace>>,
    /// When the entry was recorded, in milliseconds since 1970, if that is not its report's time.
    pub recorded_at: Option<u64>,
    pub marks: Marks,
}

/// The test function in a test's name: the part before the first `/`.
pub fn function_of(name: &str) -> &str {
    name.split_once('/').map_or(name, |(function, _)| function)
}

/// Whether a name starts as that of a Go test, example or fuzz target does.
pub fn has_test_name(name: &str) -> bool {
    let mut prefixes = ["Test", "Example", "Fuzz"].iter();
    prefixes.any(|prefix| name.starts_with(prefix))
}

/// The prefixes of a name that end before a `/`, longest first: `A/b` and `A` for `A/b/c`.
pub fn names_above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(slash, _)| &name[..slash])
}

impl Entry {
    /// What the test printed, without the indents that would crowd a narrow pane.
    pub fn message_lines(&self) -> impl Iterator<Item = String> {
        let lines = self
            .output
            .as_deref()
            .unwrap_or_default()
            .lines()
            .map(str::trim);
        lines
            .filter(|line| !line.is_empty())
            .map(|line| line.replace('\t', " "))
    }

    /// Whether the name is that of a Go test, example or fuzz target. Any other is a scenario's,
    /// which has no function.
    pub fn is_go_test(&self) -> bool {
        has_test_name(&self.name)
    }

    /// The entry's name for display, which is never empty.
    pub fn label(&self) -> &str {
        text::or_unnamed(&self.name)
    }

    /// Adds another run under the same name.
    pub fn absorb(&mut self, other: &Self) {
        let certain = self.certain_blocks().union(&other.certain_blocks());
        self.inferred = self.inferred.union(&other.inferred).minus(&certain);
        self.counts = self.counts.plus(&other.counts);
        self.reachable = match (&self.reachable, &other.reachable) {
            (Some(ours), Some(theirs)) => Some(ours.union(theirs)),
            _ => None,
        };
        self.outcome = self.outcome.max(other.outcome);
        self.seconds = match (self.seconds, other.seconds) {
            (Some(ours), Some(theirs)) => Some(ours.max(theirs)),
            (ours, theirs) => ours.or(theirs),
        };
        if self.output.is_none() {
            self.output.clone_from(&other.output);
        }
        self.outdated |= other.outdated;
        self.marks.absorb(&other.marks);
        if let Some(theirs) = &other.orders {
            let all: BTreeSet<&AccessOrder> =
                self.known_orders().iter().chain(theirs.iter()).collect();
            self.orders = Some(all.into_iter().cloned().collect());
        }
        // Some of the facts must not pass for all.
        let both = self.facts.as_ref().zip(other.facts.as_ref());
        self.facts = both.map(|(ours, theirs)| ours.union(theirs));
        self.trace = None;
    }

    /// The blocks that it ran itself, and not by inference.
    pub(super) fn certain_blocks(&self) -> BlockSet {
        self.counts.blocks().minus(&self.inferred)
    }

    /// The entry's orders of operations, or none if they were not recorded.
    pub fn known_orders(&self) -> &[AccessOrder] {
        self.orders.as_deref().unwrap_or_default()
    }

    /// The stated parent if it exists, else the nearest name that this one continues after a `/`.
    pub fn parent_among(&self, exists: impl Fn(&str) -> bool) -> Option<&str> {
        match self.parent.as_deref() {
            Some("") => None,
            // A parent's name is shorter, which rules out cycles.
            Some(stated) if stated.len() < self.name.len() && exists(stated) => Some(stated),
            _ => names_above(&self.name)
                // An unnamed scope is not the parent of `/health`.
                .find(|name| !name.is_empty() && exists(name)),
        }
    }

    /// The name of the entry's top-level test function.
    pub fn function(&self) -> &str {
        function_of(&self.name)
    }

    /// Whether running it again would tell more. A skipped test would be skipped again.
    pub fn needs_rerun(&self) -> bool {
        self.outdated && self.outcome != Some(Outcome::Skip)
    }

    pub fn is_sound(&self) -> bool {
        !self.outdated && matches!(self.outcome, None | Some(Outcome::Pass))
    }
}
