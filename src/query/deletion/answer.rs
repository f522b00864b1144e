//! A planned deletion of tests: what goes, what is refused, and how the files change.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::sync::Arc;

use super::loss::Loss;
use crate::analysis::packages_of;
use crate::base::text::{self, count};
use crate::format::patch::{self, Realigned};
use crate::model::{NodeId, PackageId, Suite, TestId, TestKey, TestSet};
use crate::query::prune::Candidate;
use crate::query::removal::Refusal;
use crate::query::weak::WeakReason;
use crate::session::Session;
use crate::syntax::SourceText;

#[derive(Default)]
pub struct Deletion {
    /// The session that the ids belong to, kept so that the deletion can outlive a reload.
    pub session: Session,
    /// The tests that go, in the order of their ids.
    pub removed: Vec<Removed>,
    pub refused: BTreeMap<TestId, Refusal>,
    /// The tests that go because none of their subtests is left.
    pub parents: BTreeSet<NodeId>,
    /// The package-level names that only deleted code used.
    pub helpers: Vec<String>,
    pub files: Vec<FileEdit>,
    pub loss: Loss,
    pub notes: Vec<String>,
    /// The path from the top of the repository to the root.
    pub(super) prefix: String,
}

pub struct Removed {
    pub test: TestId,
    pub why_deleted: WhyDeleted,
}

#[derive(Clone)]
pub enum WhyDeleted {
    Advice(Candidate),
    Weak(WeakReason),
    OwnChoice {
        /// Why the test is no candidate.
        caution: String,
    },
}

pub struct FileEdit {
    /// The file's path from the root.
    pub name: String,
    pub before: Arc<SourceText>,
    /// The new text, or `None` if the file is deleted.
    pub after: Option<SourceText>,
}

/// What running the remaining tests showed, after the files were changed.
#[derive(Clone, Debug)]
pub struct Proof {
    pub passed: usize,
    /// How many tests were not run, as they had not passed before.
    pub failing_before: usize,
    /// Whether some package has tests that were never recorded, and so were not run.
    pub is_partial: bool,
}

impl Deletion {
    pub fn tests(&self) -> TestSet {
        self.removed.iter().map(|removed| removed.test).collect()
    }

    pub fn packages(&self) -> Vec<PackageId> {
        packages_of(self.session.suite(), &self.tests())
    }

    /// The name of each test and subtest that goes.
    pub fn keys(&self) -> BTreeSet<TestKey> {
        let coverage = &self.session.suite().coverage;
        let nodes = coverage.nodes.indices().filter(|&node| self.takes(node));
        nodes.map(|node| coverage.key(node)).collect()
    }

    pub fn patch(&self, realigned: Realigned) -> Vec<u8> {
        let of_file = |file: &FileEdit| {
            let name = format!("{}{}", self.prefix, file.name);
            let after = file.after.as_ref().map(SourceText::bytes);
            patch::patch(&name, file.before.bytes(), after, realigned)
        };
        self.files.iter().flat_map(of_file).collect()
    }

    pub fn lines_saved(&self) -> u32 {
        let saved = |file: &FileEdit| {
            let left = file.after.as_ref().map_or(0, SourceText::line_count);
            file.before.line_count().saturating_sub(left)
        };
        self.files.iter().map(saved).sum()
    }

    pub fn seconds_saved(&self) -> Option<f64> {
        let suite = self.session.suite();
        let tests = self.removed.iter();
        tests.map(|removed| suite.entry(removed.test).seconds).sum()
    }

    /// The deletion's size in words, such as "3 tests: 40 lines in 2 files, and 1ms of test time".
    pub fn size(&self) -> String {
        let mut words = format!(
            "{}: {} in {}",
            count(self.removed.len(), "test"),
            count(self.lines_saved(), "line"),
            count(self.files.len(), "file")
        );
        if let Some(seconds) = self.seconds_saved() {
            words += &format!(", and {} of test time", text::seconds(seconds));
        }
        words
    }

    /// The names of the parents, helpers and files that only the tests needed.
    pub fn unused_names(&self) -> Vec<&str> {
        let nodes = &self.session.suite().coverage.nodes;
        let parents = self.parents.iter().map(|&node| nodes[node].entry.label());
        let helpers = self.helpers.iter().map(String::as_str);
        let files = self.files.iter().filter(|file| file.after.is_none());
        parents
            .chain(helpers)
            .chain(files.map(|file| file.name.as_str()))
            .collect()
    }

    /// The parents that stay, and lose a subtest that had passed.
    pub(super) fn staying_parents(&self) -> BTreeSet<NodeId> {
        let suite = self.session.suite();
        let tests = self.tests().filter(|test| suite.tests[test].sound);
        let lineage = |test: TestId| suite.coverage.self_and_ancestors(suite.tests[test].node);
        let nodes = tests.iter().flat_map(lineage);
        nodes.filter(|&node| !self.takes(node)).collect()
    }

    /// Whether a node is a deleted test, is in one, or goes with its subtests.
    pub fn takes(&self, node: NodeId) -> bool {
        let suite = self.session.suite();
        let is_removed = |outer: NodeId| {
            let node_of = |removed: &Removed| suite.tests[removed.test].node;
            self.removed.binary_search_by_key(&outer, node_of).is_ok()
        };
        self.parents.contains(&node) || suite.coverage.self_and_ancestors(node).any(is_removed)
    }
}

impl WhyDeleted {
    pub fn candidate(&self) -> Option<&Candidate> {
        match self {
            Self::Advice(candidate) => Some(candidate),
            Self::Weak(_) | Self::OwnChoice { .. } => None,
        }
    }

    /// The grade's name in JSON. `None` for a test that a person chose.
    pub fn grade(&self) -> Option<&'static str> {
        match self {
            Self::Advice(candidate) => Some(candidate.grade.name()),
            Self::Weak(_) => Some("weak"),
            Self::OwnChoice { .. } => None,
        }
    }

    pub fn describe(&self, suite: &Suite) -> String {
        match self {
            Self::Advice(candidate) => {
                format!(
                    "{} {}",
                    candidate.grade.relation(),
                    suite.label(candidate.stand_in)
                )
            }
            Self::Weak(reason) => reason.to_string(),
            Self::OwnChoice { caution } => format!("not advised: {caution}"),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The changed packages build, go vet finds nothing new, and what remains of their tests \
             passes and runs the same blocks ({}).",
            count(self.passed, "test")
        )?;
        if self.failing_before > 0 {
            let tests = count(self.failing_before, "test");
            write!(f, " Not run: {tests} that did not pass before.")?;
        }
        if self.is_partial {
            f.write_str(" Not run: the tests that were never recorded.")?;
        }
        Ok(())
    }
}
