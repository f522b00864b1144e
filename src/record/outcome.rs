//! What came of a run.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::model::{Entry, Outcome, TestKey};

#[derive(Debug, Default)]
pub struct RunSummary {
    pub counts: OutcomeCounts,
    pub failures: Vec<TestFailure>,
    /// What kept tests from running or from being recorded, such as the compiler's errors.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The packages whose tests ran and left no record.
    pub unrecorded: Vec<String>,
    /// The expected tests that were skipped, or never started.
    pub missed: Vec<TestKey>,
    /// The missed subtests that their parents did not start, and that may have other names now.
    pub vanished: Vec<TestKey>,
    /// How many packages Go called cached. They kept their recordings, and are in `counts`.
    pub cached_packages: usize,
    pub interrupted: bool,
    pub isolated: bool,
    pub log: PathBuf,
    pub seconds: f64,
}

/// Leaf tests by outcome. A parent that fails by itself counts as one more failure.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutcomeCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub unfinished: usize,
    /// Tests that never started, as their process ended first.
    pub not_run: usize,
}

#[derive(Debug, Default)]
pub struct TestFailure {
    pub package: String,
    /// The test's name. Empty when the package failed outside any test.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    pub output: String,
}

impl OutcomeCounts {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let failed = innermost(entries, |entry| entry.outcome == Some(Outcome::Fail)).len();
        let mut counts = Self {
            failed,
            ..Self::default()
        };
        for leaf in innermost(entries, |_| true) {
            match leaf.outcome {
                // A suite whose cases were all left out is no test.
                Some(Outcome::Pass) if leaf.marks.framework.is_some() => {}
                Some(Outcome::Pass) => counts.passed += 1,
                Some(Outcome::Skip) => counts.skipped += 1,
                Some(Outcome::Unfinished) => counts.unfinished += 1,
                Some(Outcome::Fail) | None => {}
            }
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.skipped + self.unfinished
    }

    pub(super) fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.unfinished += other.unfinished;
        self.not_run += other.not_run;
    }
}

impl std::fmt::Display for OutcomeCounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} passed, {} failed, {} skipped",
            self.passed, self.failed, self.skipped
        )?;
        if self.unfinished > 0 {
            write!(f, ", {} unfinished", self.unfinished)?;
        }
        if self.not_run > 0 {
            write!(f, ", {} not run", self.not_run)?;
        }
        Ok(())
    }
}

pub(super) fn went_wrong(entry: &Entry) -> bool {
    matches!(entry.outcome, Some(Outcome::Fail | Outcome::Unfinished))
}

/// The entries for which `holds`, unless it holds for one of their subtests too.
pub(super) fn innermost(entries: &[Entry], holds: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
    let names: FxHashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let mut found: Vec<&Entry> = entries.iter().filter(|entry| holds(entry)).collect();
    let parents: FxHashSet<&str> = found
        .iter()
        .filter_map(|entry| entry.parent_among(|name| names.contains(name)))
        .collect();
    found.retain(|entry| !parents.contains(entry.name.as_str()));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_counts_only_where_it_fails_by_itself() {
        let outcomes = [
            ("A", Outcome::Fail),
            ("A/x", Outcome::Fail),
            ("A/y", Outcome::Skip),
            ("B", Outcome::Fail),
            ("B/x", Outcome::Pass),
            ("C", Outcome::Unfinished),
        ];
        let entries = outcomes.map(|(name, outcome)| Entry {
            name: name.to_owned(),
            outcome: Some(outcome),
            ..Entry::default()
        });
        assert_eq!(
            OutcomeCounts::of(&entries).to_string(),
            "1 passed, 2 failed, 1 skipped, 1 unfinished"
        );
    }
}
