//! Two tests or groups on the source: A stays put, and B is the selection.

use std::sync::Arc;

use crate::analysis::Selection;
use crate::base::text::count;
use crate::model::{BlockId, BlockMask, Suite, TestId, TestKey};

pub struct Comparison {
    pub anchor: Arc<Anchor>,
    /// What A runs.
    pub ran: BlockMask,
}

/// A, by name, so that it outlives a reload.
pub struct Anchor {
    pub label: String,
    keys: Vec<TestKey>,
}

/// In the order in which they win a line's glyph.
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
        }
    }

    /// Finds A's tests again.
    pub fn of_anchor(anchor: Arc<Anchor>, suite: &Suite) -> Self {
        let find = |key: &TestKey| suite.coverage.find_node(&key.package, &key.name);
        let nodes = anchor.keys.iter().filter_map(find);
        let ran = suite.union(nodes.flat_map(|node| suite.under(node)));
        Self { anchor, ran }
    }

    /// `None` if neither runs the block.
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

    /// The first block that only B runs, or failing that only A.
    pub fn first_difference(&self, b: &Selection) -> Option<BlockId> {
        let first_outside =
            |own: &BlockMask, other: &BlockMask| own.to_set().outside(other).iter().next();
        first_outside(&b.ran, &self.ran).or_else(|| first_outside(&self.ran, &b.ran))
    }
}
