//! The comparison of two tests or groups on the source: A is fixed, and B is the selection.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::analysis::{FactMatrix, Selection};
use crate::base::text::count;
use crate::model::{BlockId, BlockMask, BlockSet, FactId, FileId, Suite, TestId, TestKey, TestSet};
use crate::tui::scene::Scene;

pub struct Comparison {
    pub anchor: Arc<Anchor>,
    /// The blocks that A runs.
    pub ran: BlockMask,
    pub tests: TestSet,
    pub facts: FactDifferences,
}

/// The facts that only one side has, in code that both run. It is empty if a side has no facts.
#[derive(Default)]
pub struct FactDifferences {
    /// The tests of B that the differences were worked out for.
    selected: TestSet,
    by_line: BTreeMap<(FileId, u32), Vec<Differing>>,
    pub blocks: BlockSet,
}

#[derive(Clone, Copy)]
pub struct Differing {
    pub side: Side,
    pub fact: FactId,
}

pub enum Spot {
    Block(BlockId),
    Line { file: FileId, line: u32 },
}

/// Side A of a comparison. It holds its tests by name, so that it outlives a reload.
pub struct Anchor {
    pub label: String,
    keys: Vec<TestKey>,
}

/// Which side of a comparison has a block or a fact, in the order in which the sides win a line's
/// glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    OnlyA,
    OnlyB,
    Both,
}

impl Comparison {
    pub fn of_tests(tests: &[TestId], suite: &Suite) -> Self {
        let label = match tests {
            [only] => suite.label(*only).to_owned(),
            _ => count(tests.len(), "test"),
        };
        let keys = tests.iter().map(|&test| suite.key(test)).collect();
        Self {
            anchor: Arc::new(Anchor { label, keys }),
            ran: suite.union(tests.iter().copied()),
            tests: tests.iter().copied().collect(),
            facts: FactDifferences::default(),
        }
    }

    /// Makes a comparison from a saved A, by finding its tests in `suite`.
    pub fn of_anchor(anchor: Arc<Anchor>, suite: &Suite) -> Self {
        let find = |key: &TestKey| suite.coverage.find_node(&key.package, &key.name);
        let nodes = anchor.keys.iter().filter_map(find);
        let tests: Vec<TestId> = nodes.flat_map(|node| suite.under(node)).collect();
        Self {
            anchor,
            ..Self::of_tests(&tests, suite)
        }
    }

    /// Works out the facts in which A and `b` differ, unless that is done for this `b`.
    pub fn update_fact_differences(&mut self, b: Option<&Selection>, scene: &Scene) {
        let Some(b) = b else {
            self.facts = FactDifferences::default();
            return;
        };
        if self.facts.selected == b.tests {
            return;
        }
        let matrix = scene.session.facts();
        let mut differing = Vec::new();
        if let Some((own, theirs)) = matrix.union(&self.tests).zip(matrix.union(&b.tests)) {
            let on = |side: Side| move |fact: FactId| Differing { side, fact };
            differing.extend(own.minus(&theirs).iter().map(on(Side::OnlyA)));
            differing.extend(theirs.minus(&own).iter().map(on(Side::OnlyB)));
        }

        let mut by_line: BTreeMap<(FileId, u32), Vec<Differing>> = BTreeMap::new();
        let mut blocks = Vec::new();
        for one in differing {
            if let Some(line) = matrix.line_of(one.fact)
                && let Some(block) = matrix.block_of(one.fact, scene.coverage())
                && self.side_of(block, Some(b)) == Some(Side::Both)
            {
                by_line.entry(line).or_default().push(one);
                blocks.push(block);
            }
        }
        self.facts = FactDifferences {
            selected: b.tests.clone(),
            by_line,
            blocks: BlockSet::from_iter(blocks),
        };
    }

    /// Which of A and B run a block. `None` if neither does.
    pub fn side_of(&self, block: BlockId, b: Option<&Selection>) -> Option<Side> {
        let in_a = self.ran.contains(block);
        let in_b = b.is_some_and(|b| b.ran.contains(block));
        if in_a && in_b {
            Some(Side::Both)
        } else if in_a {
            Some(Side::OnlyA)
        } else {
            in_b.then_some(Side::OnlyB)
        }
    }

    /// The place that most sets B apart from A: B's own blocks, then its own facts, and failing
    /// those A's.
    pub fn first_difference(&self, b: &Selection, scene: &Scene) -> Option<Spot> {
        let first_outside = |own: &BlockMask, other: &BlockMask| {
            own.to_set().outside(other).iter().next().map(Spot::Block)
        };
        let facts = scene.session.facts();
        first_outside(&b.ran, &self.ran)
            .or_else(|| self.facts.most_telling(Side::OnlyB, facts))
            .or_else(|| first_outside(&self.ran, &b.ran))
            .or_else(|| self.facts.most_telling(Side::OnlyA, facts))
    }
}

impl FactDifferences {
    pub fn on(&self, file: FileId, line: u32) -> &[Differing] {
        self.by_line.get(&(file, line)).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self, side: Side) -> usize {
        let all = self.by_line.values().flatten();
        all.filter(|differing| differing.side == side).count()
    }

    fn most_telling(&self, side: Side, matrix: &FactMatrix) -> Option<Spot> {
        let own = self
            .by_line
            .values()
            .flatten()
            .filter(|one| one.side == side);
        let best = own.min_by_key(|one| matrix.list[one.fact].rank())?;
        let (file, line) = matrix.line_of(best.fact)?;
        Some(Spot::Line { file, line })
    }
}
