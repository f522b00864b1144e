//! What a deletion is known to lose: covered statements, killed mutants and caught past bugs.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::analysis::{Analysis, BlockChange, Commit, Killers, Mutant, WhatIf};
use crate::base::text::count;
use crate::model::{BlockId, BlockMask, NodeId, Suite, TestId, TestSet};
use crate::query::lines::LineRange;
use crate::session::Session;

#[derive(Default)]
pub struct Loss {
    pub statements: u64,
    /// The place of each run of lines that no test would run.
    places: Vec<String>,
    mutants: Vec<Mutant>,
    bugs: Vec<Commit>,
}

impl Loss {
    pub(super) fn of(
        session: &Session,
        going: &TestSet,
        staying_parents: &BTreeSet<NodeId>,
    ) -> Result<Self> {
        let suite = session.suite();
        let coverage = &suite.coverage;
        let goes = |test: TestId| going.contains(test);
        let after = Analysis::without(suite.ids().iter().map(goes).collect(), suite.clone());
        // A parent runs its own code even with no subtest left.
        let own_blocks = |&node: &NodeId| coverage.nodes[node].entry.counts.blocks();
        let of_parents = BlockMask::union_of(
            coverage.blocks.len(),
            staying_parents.iter().map(own_blocks),
        );
        let is_lost = |&block: &BlockId| {
            WhatIf::change(session.analysis(), &after, block) == Some(BlockChange::Lost)
                && !of_parents.contains(block)
        };
        let blocks: Vec<BlockId> = coverage.blocks.indices().filter(is_lost).collect();
        let lines = LineRange::of_blocks(coverage, blocks.iter().copied());

        let evidence = session.evidence()?;
        let kept = suite.all_tests().minus(going);
        let all = Killers::of_all(evidence, suite).into_iter();
        let mutants = all.filter(|killers| killers.is_missed_by(&kept));
        let bugs = evidence.bugs.iter();
        let bugs = bugs.filter(|bug| bug.caught_by().next().is_some() && bug.caught_by().all(goes));
        Ok(Self {
            statements: coverage.statements(blocks),
            places: lines.iter().map(|lines| lines.place(coverage)).collect(),
            mutants: mutants.map(|killers| killers.mutant.clone()).collect(),
            bugs: bugs.map(|bug| bug.commit.clone()).collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.mutants.is_empty() && self.bugs.is_empty()
    }

    pub(super) fn mutants(&self) -> usize {
        self.mutants.len()
    }

    pub(super) fn bugs(&self) -> usize {
        self.bugs.len()
    }

    /// The loss in words, such as "3 statements, 1 past bug".
    pub fn size(&self) -> String {
        let mut parts = Vec::new();
        if !self.places.is_empty() {
            parts.push(count(self.statements, "statement"));
        }
        if !self.bugs.is_empty() {
            parts.push(count(self.bugs.len(), "past bug"));
        }
        if !self.mutants.is_empty() {
            parts.push(count(self.mutants.len(), "mutant"));
        }
        parts.join(", ")
    }

    /// A line of text for each place, past bug and mutant that is lost.
    pub fn list(&self, suite: &Suite) -> Vec<String> {
        let mut lines = Vec::new();
        for place in &self.places {
            lines.push(format!("{place}: no test that stays runs it"));
        }
        for commit in &self.bugs {
            let hash = commit.short();
            let subject = &commit.subject;
            lines.push(format!(
                "{hash} ({subject}): no test that stays fails when it is undone"
            ));
        }
        for mutant in &self.mutants {
            let place = mutant.place(suite);
            let change = mutant.change();
            lines.push(format!("{place}: no test that stays notices {change}"));
        }
        lines
    }
}
