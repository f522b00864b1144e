//! A suite with a verdict for each test and a class for each block, and the reasons in words.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use oxc_index::index_vec;

use super::classes::classify;
use super::eligible_tests::EligibleTests;
use super::stand_ins::cover_of;
use super::tally::{Tally, VerdictTally};
use super::verdict::{Class, TestVerdict, Verdict};
use crate::base::text;
use crate::model::{
    BlockId, BlockSet, Coverage, FileId, IdVec, Level, NodeId, Suite, TestId, TestSet,
};

#[derive(Debug, Default)]
pub struct Analysis {
    pub suite: Arc<Suite>,
    pub tests: IdVec<TestId, TestVerdict>,
    pub classes: IdVec<BlockId, Class>,
    /// Statements per class, for each file.
    pub files: IdVec<FileId, Tally>,
    pub total: Tally,
    pub verdicts: VerdictTally,
    /// The tests that are supposed to be gone. They are still judged, against the others.
    pub dropped: IdVec<TestId, bool>,
    witnesses: EligibleTests,
}

impl Analysis {
    pub fn of(coverage: Arc<Coverage>, level: Level) -> Self {
        Self::new(Arc::new(Suite::new(coverage, level)))
    }

    pub fn new(suite: Arc<Suite>) -> Self {
        Self::without(index_vec![false; suite.tests.len()], suite)
    }

    pub fn without(dropped: IdVec<TestId, bool>, suite: Arc<Suite>) -> Self {
        let witnesses = EligibleTests::new(&suite, &dropped);
        let tests = witnesses.judge_all(&suite);
        let classes = classify(&suite, &tests, &dropped, &witnesses);
        let verdicts = tests
            .iter_enumerated()
            .filter(|&(test, _)| !dropped[test])
            .map(|(_, judged)| judged.verdict)
            .collect();
        let files: IdVec<FileId, Tally> = suite
            .coverage
            .files
            .iter()
            .map(|file| tally(&suite.coverage, &classes, file.blocks))
            .collect();
        let total = files.iter().copied().sum();
        Self {
            suite,
            tests,
            classes,
            files,
            total,
            verdicts,
            dropped,
            witnesses,
        }
    }

    pub fn coverage(&self) -> &Coverage {
        &self.suite.coverage
    }

    pub fn tally(&self, blocks: impl IntoIterator<Item = BlockId>) -> Tally {
        tally(self.coverage(), &self.classes, blocks)
    }

    /// Whether a test counts as "another test".
    pub fn can_stand_in(&self, test: TestId) -> bool {
        self.witnesses.contains(test)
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
    pub fn running(&self, blocks: &BlockSet) -> TestSet {
        let tests = self.suite.running(blocks);
        tests.filter(|test| !self.dropped[test])
    }

    /// The blocks of a test that no other sound test runs.
    pub fn unique_blocks(&self, test: TestId) -> BlockSet {
        let blocks = &self.suite.tests[test].blocks;
        blocks.outside(self.witnesses.run_by_others(test))
    }

    /// A few other tests that between them run all the blocks of a redundant one.
    pub fn stand_ins(&self, test: TestId) -> Vec<TestId> {
        if let Some(one) = self.tests[test].stand_in {
            return vec![one];
        }
        let blocks_of = |test: TestId| &self.suite.tests[test].blocks;
        let allowed = |other| other != test && self.can_stand_in(other);
        cover_of(blocks_of(test), &self.suite.runners, blocks_of, allowed)
    }

    /// The parent whose own body alone runs a block that several of its subtests share.
    pub fn sole_parent(&self, block: BlockId) -> Option<NodeId> {
        if self.classes[block] != Class::Unique {
            return None;
        }
        let running = self.running(&BlockSet::from_iter([block]));
        if running.len() < 2 {
            return None;
        }
        let first = running.first()?;
        let coverage = self.coverage();
        coverage
            .self_and_ancestors(self.suite.tests[first].node)
            .find(|&node| coverage.nodes[node].entry.counts.blocks().contains(block))
    }

    /// A verdict's reason, in a few words.
    pub fn reason(&self, test: TestId) -> String {
        let judged = self.tests[test];
        if self.dropped[test] {
            return match judged.unique_blocks {
                0 => "dropped".to_owned(),
                _ => format!("dropped, loses {}", unique_code(judged, "statement")),
            };
        }
        if let Some(flaw) = self.suite.unsound_reason(test) {
            return flaw.to_owned();
        }
        if judged.verdict != Verdict::Essential
            && let Some(caution) = self.suite.caution(test)
        {
            return caution.in_brief();
        }
        let stand_in = judged
            .stand_in
            .map(|other| self.name_seen_from(other, test))
            .unwrap_or_default();
        match judged.verdict {
            Verdict::Essential => unique_code(judged, "unique statement"),
            Verdict::Unmeasured => "nothing recorded".to_owned(),
            Verdict::Duplicate => format!("same lines as {stand_in}"),
            Verdict::Subsumed => format!("inside {stand_in}"),
            Verdict::Covered => "others cover it".to_owned(),
        }
    }

    /// The words that complete "This line …", given the blocks that touch it and the number of
    /// tests that run them.
    pub fn describe_line(&self, blocks: &BlockSet, tests: usize) -> String {
        if blocks.is_empty() {
            return "has no statement".to_owned();
        }
        let covered: Vec<BlockId> = blocks
            .iter()
            .filter(|&block| self.classes[block] != Class::Uncovered)
            .collect();
        match tests {
            0 if !self.suite.running(blocks).is_empty() => {
                "is lost with the dropped tests".to_owned()
            }
            0 if covered.is_empty() => "never ran".to_owned(),
            0 => "ran outside any test".to_owned(),
            1 => "is run by one test".to_owned(),
            _ => self.describe_shared_line(&covered, tests),
        }
    }

    fn describe_shared_line(&self, covered: &[BlockId], tests: usize) -> String {
        let mut parents = covered.iter().map(|&block| self.sole_parent(block));
        if let Some(Some(parent)) = parents.next()
            && parents.all(|other| other == Some(parent))
        {
            let name = &self.coverage().nodes[parent].entry.name;
            format!("is run by one parent test, {}", text::printable(name))
        } else if covered
            .iter()
            .all(|&block| self.classes[block] == Class::Redundant)
        {
            format!("is run by {tests} tests, all redundant")
        } else {
            format!("is run by {tests} tests")
        }
    }

    /// The shortest name of `test` that is clear to a reader who is looking at `from`.
    pub fn name_seen_from(&self, test: TestId, from: TestId) -> String {
        let coverage = self.coverage();
        let node = self.suite.tests[test].node;
        let theirs = &coverage.nodes[node];
        let ours = &coverage.nodes[self.suite.tests[from].node];
        if ours.package != theirs.package {
            let import_path = coverage.package_of(node);
            let package = import_path.rsplit('/').next().unwrap_or(import_path);
            format!("{package}.{}", theirs.entry.label())
        } else if ours.parent == theirs.parent {
            text::or_unnamed(coverage.short_name(node)).to_owned()
        } else {
            theirs.entry.label().to_owned()
        }
    }
}

/// Counts a test's unique statements in words, or else its empty blocks: a branch with no statement
/// in it still makes a test essential.
fn unique_code(judged: TestVerdict, noun: &str) -> String {
    match judged.unique_statements {
        0 => text::count(judged.unique_blocks, "empty block"),
        statements => text::count(statements, noun),
    }
}

fn tally(
    coverage: &Coverage,
    classes: &IdVec<BlockId, Class>,
    blocks: impl IntoIterator<Item = BlockId>,
) -> Tally {
    let mut tally = Tally::default();
    for block in blocks {
        tally.add(classes[block], coverage.blocks[block].statements);
    }
    tally
}
