//! Gives each test its verdict and each block its class. `docs/concepts.md` has the definitions.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::stand_ins::cover_of;
use super::{Tally, VerdictTally};
use crate::model::{
    BlockId, BlockMask, BlockSet, Coverage, FileId, IdRange, IdVec, Level, NodeId, Suite, TestId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Essential,
    Unmeasured,
    Duplicate,
    Subsumed,
    Covered,
}

/// In the order in which they win a line's glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Uncovered,
    Unique,
    Redundant,
    Shared,
    Outside,
}

impl Verdict {
    pub const ALL: [Self; 5] = [
        Self::Essential,
        Self::Unmeasured,
        Self::Duplicate,
        Self::Subsumed,
        Self::Covered,
    ];

    pub fn is_redundant(self) -> bool {
        self >= Self::Duplicate
    }

    pub fn name(self) -> &'static str {
        [
            "essential",
            "unmeasured",
            "duplicate",
            "subsumed",
            "covered",
        ][self as usize]
    }

    pub fn glyph(self) -> &'static str {
        ["◆", "?", "=", "⊂", "≈"][self as usize]
    }
}

impl Class {
    pub const ALL: [Self; 5] = [
        Self::Unique,
        Self::Shared,
        Self::Redundant,
        Self::Outside,
        Self::Uncovered,
    ];

    pub fn name(self) -> &'static str {
        ["uncovered", "unique", "redundant", "shared", "outside"][self as usize]
    }

    pub fn glyph(self) -> &'static str {
        ["✗", "◆", "≈", "│", "○"][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Judged {
    pub verdict: Verdict,
    pub blocks: usize,
    /// Blocks that no other sound test runs.
    pub unique_blocks: usize,
    /// The twin of a duplicate, or the smallest test that holds a subsumed one.
    pub stand_in: Option<TestId>,
}

#[derive(Debug, Default)]
pub struct Analysis {
    pub suite: Arc<Suite>,
    pub tests: IdVec<TestId, Judged>,
    pub classes: IdVec<BlockId, Class>,
    /// Statements per class, for each file.
    pub files: IdVec<FileId, Tally>,
    pub total: Tally,
    pub verdicts: VerdictTally,
    /// The tests that are supposed to be gone. They are still judged, against the others.
    pub dropped: IdVec<TestId, bool>,
    /// Whether each test counts as "another test".
    witnesses: IdVec<TestId, bool>,
    /// The blocks that at least one witness runs, and at least two.
    once: BlockMask,
    twice: BlockMask,
}

impl Analysis {
    pub fn of(coverage: Arc<Coverage>, level: Level) -> Self {
        Self::new(Arc::new(Suite::new(coverage, level)))
    }

    pub fn new(suite: Arc<Suite>) -> Self {
        Self::without(vec![false; suite.tests.len()].into(), suite)
    }

    pub fn without(dropped: IdVec<TestId, bool>, suite: Arc<Suite>) -> Self {
        let witnesses: IdVec<TestId, bool> = suite
            .ids()
            .iter()
            .map(|test| suite.tests[test].sound && !dropped[test])
            .collect();
        let sets = suite
            .ids()
            .iter()
            .filter(|&test| witnesses[test])
            .map(|test| &suite.tests[test].blocks);
        let ((once, twice), twins) = rayon::join(
            || BlockMask::once_and_twice(suite.coverage.blocks.len(), sets),
            || twins(&suite, &witnesses),
        );
        let mut analysis = Self {
            suite,
            dropped,
            witnesses,
            once,
            twice,
            ..Self::default()
        };
        analysis.tests = analysis.judge_tests(&twins);
        analysis.classes = analysis.classify_blocks();
        analysis.verdicts = analysis
            .remaining()
            .map(|test| analysis.tests[test].verdict)
            .collect();
        analysis.files = analysis
            .coverage()
            .files
            .iter()
            .map(|file| analysis.tally(file.blocks))
            .collect();
        analysis.total = analysis.files.iter().copied().sum();
        analysis
    }

    pub fn coverage(&self) -> &Coverage {
        &self.suite.coverage
    }

    pub fn tally(&self, blocks: impl IntoIterator<Item = BlockId>) -> Tally {
        let mut tally = Tally::default();
        blocks
            .into_iter()
            .for_each(|id| tally.add(self.classes[id], self.coverage().blocks[id].statements));
        tally
    }

    pub fn is_witness(&self, test: TestId) -> bool {
        self.witnesses[test]
    }

    pub fn redundant_tests(&self) -> impl Iterator<Item = TestId> + '_ {
        self.remaining()
            .filter(|&test| self.tests[test].verdict.is_redundant())
    }

    /// The tests that are not dropped.
    pub fn remaining(&self) -> impl Iterator<Item = TestId> + '_ {
        self.suite.ids().iter().filter(|&test| !self.dropped[test])
    }

    /// The remaining tests that run any of `blocks`.
    pub fn running(&self, blocks: &BlockSet) -> Vec<TestId> {
        let mut tests = self.suite.running(blocks);
        tests.retain(|&test| !self.dropped[test]);
        tests
    }

    /// The blocks of a test that no other sound test runs.
    pub fn unique_blocks(&self, test: TestId) -> BlockSet {
        self.suite.tests[test]
            .blocks
            .outside(self.run_by_others(test))
    }

    /// A few other tests that between them run all the blocks of a redundant one.
    pub fn stand_ins(&self, test: TestId) -> Vec<TestId> {
        let blocks = &self.suite.tests[test].blocks;
        self.tests[test].stand_in.map_or_else(
            || {
                cover_of(
                    blocks,
                    &self.suite.runners,
                    |other| &self.suite.tests[other].blocks,
                    |other| other != test && self.witnesses[other],
                )
            },
            |one| vec![one],
        )
    }

    /// The parent whose own body alone runs a block that several of its subtests share.
    pub fn sole_parent(&self, block: BlockId) -> Option<NodeId> {
        let tests = self.running(&BlockSet::from_iter([block]));
        let first = tests
            .first()
            .filter(|_| tests.len() > 1 && self.classes[block] == Class::Unique)?;
        let coverage = self.coverage();
        let mut lineage = coverage.lineage(self.suite.tests[*first].node);
        lineage.find(|&node| coverage.nodes[node].entry.counts.blocks().contains(block))
    }

    /// A verdict's reason, in a few words.
    pub fn reason(&self, test: TestId) -> String {
        let Judged {
            verdict,
            unique_blocks,
            stand_in,
            ..
        } = self.tests[test];
        let other = stand_in
            .map(|other| self.name_seen_from(other, test))
            .unwrap_or_default();
        match (verdict, self.suite.flaw(test)) {
            (Verdict::Essential, _) if self.dropped[test] => {
                format!(
                    "dropped, loses {}",
                    crate::base::text::count(unique_blocks, "block")
                )
            }
            _ if self.dropped[test] => "dropped".to_owned(),
            (_, Some(flaw)) => flaw.to_owned(),
            (Verdict::Essential, _) => format!("{unique_blocks} unique"),
            (Verdict::Unmeasured, _) => "nothing recorded".to_owned(),
            (Verdict::Duplicate, _) => format!("same as {other}"),
            (Verdict::Subsumed, _) => format!("inside {other}"),
            (Verdict::Covered, _) => "others cover it".to_owned(),
        }
    }

    /// Completes "This line …", for the blocks that touch it and the number of tests that run them.
    pub fn describe_line(&self, blocks: &BlockSet, tests: usize) -> String {
        let classes = || {
            blocks
                .iter()
                .map(|block| self.classes[block])
                .filter(|class| *class != Class::Uncovered)
        };
        let parents: Vec<_> = blocks
            .iter()
            .filter(|&block| self.classes[block] != Class::Uncovered)
            .map(|block| self.sole_parent(block))
            .collect();
        match (tests, parents.first()) {
            _ if blocks.is_empty() => "has no statement".to_owned(),
            (0, _) if !self.suite.running(blocks).is_empty() => {
                "is lost with the dropped tests".to_owned()
            }
            (0, None) => "never ran".to_owned(),
            (0, _) => "ran outside any test".to_owned(),
            (1, _) => "is run by one test".to_owned(),
            (_, Some(&Some(parent))) if parents.iter().all(|other| *other == Some(parent)) => {
                format!(
                    "is run by only {}'s body",
                    crate::base::text::clean(&self.coverage().nodes[parent].entry.name)
                )
            }
            _ if classes().all(|class| class == Class::Redundant) => {
                format!("is run by {tests} tests, all redundant")
            }
            _ => format!("is run by {tests} tests"),
        }
    }

    /// The shortest name of `test` that is clear to a reader who is looking at `from`.
    pub fn name_seen_from(&self, test: TestId, from: TestId) -> String {
        let (coverage, node) = (self.coverage(), self.suite.tests[test].node);
        let (ours, theirs) = (
            &coverage.nodes[self.suite.tests[from].node],
            &coverage.nodes[node],
        );
        if ours.package != theirs.package {
            let package = coverage.package_of(node);
            format!(
                "{}.{}",
                package.rsplit('/').next().unwrap_or(package),
                theirs.entry.name
            )
        } else if ours.parent == theirs.parent {
            crate::base::text::or_unnamed(coverage.short_name(node)).to_owned()
        } else {
            theirs.entry.name.clone()
        }
    }

    fn run_by_others(&self, test: TestId) -> &BlockMask {
        if self.witnesses[test] {
            &self.twice
        } else {
            &self.once
        }
    }

    fn judge_tests(&self, twins: &IdVec<TestId, Option<TestId>>) -> IdVec<TestId, Judged> {
        let tests = &self.suite.tests;
        let measure = |id: TestId| {
            (
                tests[id].blocks.len(),
                tests[id].blocks.count_inside(self.run_by_others(id)),
            )
        };
        let (sizes, shared): (Vec<usize>, Vec<usize>) =
            self.suite.ids().par_iter().map(measure).unzip();
        let judge = |id: TestId| {
            let unique_blocks = sizes[id.index()] - shared[id.index()];
            let (verdict, stand_in) = if unique_blocks > 0 {
                (Verdict::Essential, None)
            } else if !tests[id].has_own_blocks || !tests[id].sound {
                (Verdict::Unmeasured, None)
            } else if let Some(twin) = twins[id] {
                (Verdict::Duplicate, Some(twin))
            } else {
                let superset = self.smallest_superset(id, &sizes);
                (
                    if superset.is_some() {
                        Verdict::Subsumed
                    } else {
                        Verdict::Covered
                    },
                    superset,
                )
            };
            Judged {
                verdict,
                blocks: sizes[id.index()],
                unique_blocks,
                stand_in,
            }
        };
        self.suite
            .ids()
            .par_iter()
            .map(judge)
            .collect::<Vec<_>>()
            .into()
    }

    fn smallest_superset(&self, test: TestId, sizes: &[usize]) -> Option<TestId> {
        let (suite, blocks) = (&self.suite, &self.suite.tests[test].blocks);
        let mut best: Option<TestId> = None;
        for other in suite.runners.possible_supersets(blocks) {
            if sizes[other.index()] > sizes[test.index()]
                && self.witnesses[other]
                && best.is_none_or(|best| sizes[other.index()] < sizes[best.index()])
                && blocks.is_subset(&suite.tests[other].blocks)
            {
                best = Some(other);
            }
        }
        best
    }

    fn classify_blocks(&self) -> IdVec<BlockId, Class> {
        let (suite, coverage) = (&self.suite, self.coverage());
        let size = coverage.blocks.len();
        let (by_one, by_several) = match self.remaining().all(|test| self.witnesses[test]) {
            true => (self.once.clone(), self.twice.clone()),
            false => BlockMask::once_and_twice(
                size,
                self.remaining().map(|test| &suite.tests[test].blocks),
            ),
        };
        let by_dropped = suite.union(suite.ids().iter().filter(|&test| self.dropped[test]));
        let mut is_run = vec![false; coverage.nodes.len()];
        for node in self.remaining().map(|test| suite.tests[test].node) {
            coverage
                .lineage(node)
                .chain(IdRange::new(node, coverage.nodes[node].end))
                .for_each(|node| is_run[node.index()] = true);
        }
        let entries = coverage
            .nodes
            .iter()
            .zip(is_run)
            .filter(|row| row.1)
            .map(|row| row.0.entry.counts.blocks());
        let ((_, by_several_entries), by_needed) = rayon::join(
            || BlockMask::once_and_twice(size, entries),
            || {
                suite.union(
                    self.remaining()
                        .filter(|&test| !self.tests[test].verdict.is_redundant()),
                )
            },
        );
        let classify = |block: BlockId| match by_one.contains(block) {
            false if coverage.totals[block] > 0 && !by_dropped.contains(block) => Class::Outside,
            false => Class::Uncovered,
            true if !by_several.contains(block) || !by_several_entries.contains(block) => {
                Class::Unique
            }
            true if by_needed.contains(block) => Class::Shared,
            true => Class::Redundant,
        };
        IdRange::of(&coverage.blocks).iter().map(classify).collect()
    }
}

/// For each test, the first other witness that has exactly its blocks.
fn twins(suite: &Suite, witnesses: &IdVec<TestId, bool>) -> IdVec<TestId, Option<TestId>> {
    let mut groups: FxHashMap<&BlockSet, usize> =
        FxHashMap::with_capacity_and_hasher(witnesses.len(), Default::default());
    let group_of: IdVec<TestId, usize> = suite
        .ids()
        .iter()
        .map(|id| *groups.entry(&suite.tests[id].blocks).or_insert(id.index()))
        .collect();
    // Two witnesses of a group are enough to give every member a twin.
    let mut firsts = vec![[None; 2]; witnesses.len()];
    for id in suite.ids().iter().filter(|&id| witnesses[id]) {
        firsts[group_of[id]]
            .iter_mut()
            .find(|slot| slot.is_none())
            .into_iter()
            .for_each(|slot| *slot = Some(id));
    }
    suite
        .ids()
        .iter()
        .map(|id| {
            firsts[group_of[id]]
                .into_iter()
                .flatten()
                .find(|&other| other != id)
        })
        .collect()
}

#[cfg(test)]
mod tests;
