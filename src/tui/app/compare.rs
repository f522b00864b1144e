//! Two tests or groups on the source: A stays put, and B is the selection.

use std::sync::Arc;

use super::App;
use super::jump::Sought;
use crate::base::text::count;
use crate::model::{BlockId, BlockMask, TestId, TestKey};
use crate::tui::keymap::Action;

pub struct Anchor {
    pub label: String,
    /// By name, so that it outlives a reload.
    keys: Vec<TestKey>,
    pub ran: BlockMask,
}

/// In the order in which they win a line's glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    OnlyA,
    OnlyB,
    Both,
}

impl App {
    /// `None` when nothing is being compared.
    pub fn side_of(&self, block: BlockId) -> Option<Option<Side>> {
        let in_b = self
            .selection
            .as_ref()
            .is_some_and(|selection| selection.ran.contains(block));
        Some(match (self.anchor.as_ref()?.ran.contains(block), in_b) {
            (true, true) => Some(Side::Both),
            (true, false) => Some(Side::OnlyA),
            (false, in_b) => in_b.then_some(Side::OnlyB),
        })
    }

    pub(super) fn toggle_comparison(&mut self) {
        if self.anchor.take().is_some() {
            return;
        }
        let tests = self.tests_meant();
        if tests.is_empty() || tests.len() == self.analysis.tests.len() {
            return self.say("Move to a test, or mark some, to compare with");
        }
        self.anchor_on(&tests);
        self.tests.marks.clear();
        self.focus = super::Pane::Tests;
        self.select();
        let keys = &self.settings.keymap;
        self.say(format!(
            "That is A. Move to B, or mark several; {} steps through the differences, {} ends",
            keys.key(Action::Next),
            keys.key(Action::Cancel)
        ));
    }

    pub(super) fn compare(&mut self, a: &[TestId], b: TestId) {
        self.remember_place();
        self.anchor_on(a);
        self.tests.marks.clear();
        self.select_node(self.analysis.suite.tests[b].node);
        self.show_selection();
    }

    /// The first block that only B runs, or failing that only A.
    pub(super) fn first_difference(&self) -> Option<BlockId> {
        let (a, b) = (&self.anchor.as_ref()?.ran, &self.selection.as_ref()?.ran);
        b.to_set()
            .outside(a)
            .iter()
            .next()
            .or_else(|| a.to_set().outside(b).iter().next())
    }

    /// Finds A's tests again after a reload.
    pub(super) fn renew_anchor(&mut self) {
        let suite = &self.analysis.suite;
        self.anchor = self.anchor.take().map(|anchor| {
            let nodes = anchor
                .keys
                .iter()
                .filter_map(|key| suite.coverage.find_node(&key.package, &key.name));
            Arc::new(Anchor {
                label: anchor.label.clone(),
                keys: anchor.keys.clone(),
                ran: suite.union(nodes.flat_map(|node| suite.under(node))),
            })
        });
    }

    fn anchor_on(&mut self, tests: &[TestId]) {
        let suite = &self.analysis.suite;
        let label = if let [only] = tests {
            suite.name(*only).to_owned()
        } else {
            count(tests.len(), "test")
        };
        let keys = tests.iter().map(|&test| suite.key(test)).collect();
        self.anchor = Some(Arc::new(Anchor {
            label,
            keys,
            ran: suite.union(tests.iter().copied()),
        }));
        (self.last_jump, self.search) = (Sought::Notable, String::new());
    }
}
