//! Whether tests can be cut out of their package's files. The advice and the deletion both ask
//! here.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Doubt;
use crate::model::{Coverage, KeepReason, NodeId, PackageId, TestId, TestSet};
use crate::session::Session;
use crate::syntax::{DeleteWhen, PackageNames, Removal, RemovalTarget, TestIndex, WhyNotDeletable};

/// Why a test is not deleted.
#[derive(Clone, Debug)]
pub enum Refusal {
    InCode(WhyNotDeletable),
    /// The name of a test that stays, and is written in the same place.
    SharedWith(String),
    /// The name of a test that stays, and whose number would change.
    Renames(String),
    /// The name of the parent that must go whole for it to go.
    OnlyWith(String),
    PartOfOrdered,
    Stale(Doubt),
    Pinned,
    NotEditable,
}

pub(super) type Refusals = BTreeMap<TestId, Refusal>;

/// The tests of a deletion that the advice offers.
#[derive(Default, PartialEq)]
pub(super) struct Advised {
    pub tests: TestSet,
    /// The parent of each that cannot go alone. It is cut out whole.
    pub goes_with: BTreeMap<TestId, NodeId>,
}

impl Advised {
    pub fn each_alone(tests: TestSet) -> Self {
        Self {
            tests,
            ..Self::default()
        }
    }
}

/// The file and the bytes where a test is written.
type CodeRange = (String, Range<usize>);

/// Cuts tests out of one package's files, in memory.
pub(super) struct PackageRemover<'a> {
    session: &'a Session,
    package: PackageId,
    ranges: BTreeMap<NodeId, CodeRange>,
    nodes_by_range: FxHashMap<CodeRange, Vec<NodeId>>,
}

/// A package's test files without some tests.
pub(super) struct PackageRemoval {
    pub files: Removal,
    /// The tests that go because none of their subtests is left.
    pub parents: BTreeSet<NodeId>,
}

impl<'a> PackageRemover<'a> {
    pub fn new(session: &'a Session, package: PackageId) -> Self {
        let loaded = session.loaded();
        let mut ranges = BTreeMap::new();
        let mut nodes_by_range: FxHashMap<CodeRange, Vec<NodeId>> = FxHashMap::default();
        for node in loaded.coverage.packages[package].nodes {
            if let Some(site) = loaded.definition(node) {
                let range = (site.origin.path(), site.range);
                nodes_by_range.entry(range.clone()).or_default().push(node);
                ranges.insert(node, range);
            }
        }
        Self {
            session,
            package,
            ranges,
            nodes_by_range,
        }
    }

    /// The tests that cannot be cut out, whichever others go with them.
    pub fn refuse_each(&self, tests: &TestSet) -> Refusals {
        let tests = Vec::from_iter(tests);
        let targets = Vec::from_iter(tests.iter().map(|&test| self.target(self.node_of(test))));
        let may_exist = |name: &str| self.session.loaded().may_exist(self.package, name);
        let mut refusals_in_code = self.index().undeletable_targets(&targets, &may_exist);
        let coverage = self.coverage();
        let mut refusals = Refusals::new();
        for (number, &test) in tests.iter().enumerate() {
            let node = self.node_of(test);
            let is_unrelated = |other: NodeId| {
                !coverage.subtree(node).contains(other) && !coverage.subtree(other).contains(node)
            };
            let in_code = refusals_in_code.remove(&number).map(Refusal::InCode);
            if let Some(refusal) = in_code.or_else(|| self.shared_with(node, is_unrelated)) {
                refusals.insert(test, refusal);
            }
        }
        refusals
    }

    /// Cuts some tests out together.
    pub fn remove(
        &self,
        tests: &TestSet,
        advised: &Advised,
        imports: &PackageNames,
    ) -> Result<PackageRemoval, Refusals> {
        let loaded = self.session.loaded();
        let cut = self.outermost_to_cut(tests, advised)?;
        let is_inside_cut = |node: NodeId| {
            let mut lineage = self.coverage().self_and_ancestors(node);
            lineage.any(|outer| cut.binary_search(&outer).is_ok())
        };
        let emptied = self.emptied_parents(tests, &advised.tests).into_iter();
        let (inside, parents): (Vec<_>, Vec<_>) = emptied.partition(|&(it, _)| is_inside_cut(it));
        let mut targets = Vec::from_iter(cut.iter().map(|&node| self.target(node)));
        for &(node, delete_when) in &parents {
            let levels = loaded.levels(node);
            targets.push(RemovalTarget {
                levels,
                delete_when,
            });
        }
        let may_exist = |name: &str| loaded.may_exist(self.package, name);
        let files = match self.index().remove(&targets, &may_exist, imports) {
            Ok(files) => files,
            Err(refusals_in_code) => {
                let mut refusals = Refusals::new();
                for (number, why_not) in refusals_in_code {
                    for test in self.session.suite().under(cut[number]) {
                        refusals.insert(test, Refusal::InCode(why_not.clone()));
                    }
                }
                return Err(refusals);
            }
        };
        let parent_at = |target: &usize| parents[target - cut.len()].0;
        let mut parents: BTreeSet<NodeId> = files.parents.iter().map(parent_at).collect();
        parents.extend(inside.into_iter().map(|(node, _)| node));
        let refusals = self.refuse_by_recording(tests, &parents);
        if refusals.is_empty() {
            Ok(PackageRemoval { files, parents })
        } else {
            Err(refusals)
        }
    }

    /// The tests to cut out, in order, with each parent that goes whole in place of its subtests.
    fn outermost_to_cut(
        &self,
        tests: &TestSet,
        advised: &Advised,
    ) -> Result<Vec<NodeId>, Refusals> {
        let mut wholes = BTreeSet::new();
        let mut refusals = Refusals::new();
        for (&test, &parent) in &advised.goes_with {
            let subtests = self.session.suite().under(parent);
            if tests.within(subtests).len() == subtests.len() {
                wholes.insert(parent);
            } else {
                refusals.insert(test, Refusal::OnlyWith(self.name_of(parent)));
            }
        }
        if !refusals.is_empty() {
            return Err(refusals);
        }
        let outermost = |test: TestId| {
            let lineage = self.coverage().self_and_ancestors(self.node_of(test));
            let whole = lineage.filter(|node| wholes.contains(node)).last();
            whole.unwrap_or(self.node_of(test))
        };
        Ok(tests.iter().map(outermost).dedup().collect())
    }

    /// What only the recording shows to be wrong with deleting these tests and parents.
    fn refuse_by_recording(&self, tests: &TestSet, parents: &BTreeSet<NodeId>) -> Refusals {
        let coverage = self.coverage();
        let mut gone = parents.clone();
        for test in tests {
            gone.extend(coverage.subtree(self.node_of(test)));
        }
        let stays = |node: NodeId| !gone.contains(&node);

        let mut refusals = Refusals::new();
        for test in tests {
            let node = self.node_of(test);
            let deleted_levels = coverage
                .self_and_ancestors(node)
                .filter(|&outer| !stays(outer));
            let mut namesakes =
                deleted_levels.flat_map(|outer| coverage.later_with_same_name(outer));
            if self
                .session
                .suite()
                .ordered_container(test)
                .is_some_and(stays)
            {
                refusals.insert(test, Refusal::PartOfOrdered);
            } else if let Some(refusal) = self.shared_with(node, stays) {
                refusals.insert(test, refusal);
            } else if let Some(renamed) = namesakes.find(|&later| stays(later)) {
                refusals.insert(test, Refusal::Renames(self.name_of(renamed)));
            }
        }
        refusals
    }

    fn shared_with(&self, node: NodeId, stays: impl Fn(NodeId) -> bool) -> Option<Refusal> {
        let written_there = &self.nodes_by_range[self.ranges.get(&node)?];
        let other = written_there.iter().rfind(|&&other| stays(other))?;
        Some(Refusal::SharedWith(self.name_of(*other)))
    }

    /// The parents that would have no recorded subtest, each before its own parent.
    fn emptied_parents(&self, tests: &TestSet, advised: &TestSet) -> Vec<(NodeId, DeleteWhen)> {
        let ancestors_of = |test: TestId| {
            self.coverage()
                .self_and_ancestors(self.node_of(test))
                .skip(1)
        };
        let ancestors = tests.iter().flat_map(ancestors_of).sorted().dedup();
        let mut parents = Vec::new();
        for node in Vec::from_iter(ancestors).into_iter().rev() {
            let subtests = self.session.suite().under(node);
            // The advice has weighed a parent's own code with each of its subtests.
            if advised.within(subtests).len() == subtests.len() {
                parents.push((node, DeleteWhen::IfChildless));
            } else if tests.within(subtests).len() == subtests.len() {
                parents.push((node, DeleteWhen::IfNoChecksLeft));
            }
        }
        parents
    }

    fn target(&self, node: NodeId) -> RemovalTarget<'a> {
        let is_leaf = self.coverage().is_leaf(node);
        RemovalTarget {
            levels: self.session.loaded().levels(node),
            delete_when: if is_leaf {
                DeleteWhen::IfLeaf
            } else {
                DeleteWhen::Always
            },
        }
    }

    fn node_of(&self, test: TestId) -> NodeId {
        self.session.suite().tests[test].node
    }

    fn name_of(&self, node: NodeId) -> String {
        self.coverage().nodes[node].entry.name.clone()
    }

    fn index(&self) -> &'a TestIndex {
        self.session.loaded().test_files(self.package).index()
    }

    fn coverage(&self) -> &'a Coverage {
        &self.session.loaded().coverage
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InCode(why_not) => why_not.fmt(f),
            Self::SharedWith(other) => write!(f, "its row or call is shared with {other}"),
            Self::Renames(other) => write!(
                f,
                "Go numbers the tests of one name, so {other} would be renamed"
            ),
            Self::OnlyWith(parent) => write!(f, "it can go only with all of {parent}"),
            Self::PartOfOrdered => KeepReason::Ordered.fmt(f),
            Self::Stale(doubt) => doubt.fmt(f),
            Self::Pinned => f.write_str("it is pinned, by a //noren:keep comment or by --keep"),
            Self::NotEditable => {
                f.write_str("a file that would change is read-only, a link, or outside the project")
            }
        }
    }
}
