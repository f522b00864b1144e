//! Reads what a test binary printed as the outcome of each test.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::runner::End;
use crate::analysis::is_refusal;
use crate::base::text;
use crate::gotool::test_binary::{Exit, FinishedProcess};
use crate::gotool::test_events::TestAction;
use crate::model::{NodeId, Outcome, Suite, TestId, TestSet, function_of};

/// The line that the mutant switch prints when it ends an endless loop.
const ENDLESS_LOOP: &str = "noren: the mutant makes an endless loop";
/// The starts of the lines that Go's runtime prints when memory runs out.
const OUT_OF_MEMORY: [&str; 2] = ["fatal error: out of memory", "fatal error: runtime: "];
const STACK_OVERFLOW: &str = "fatal error: stack overflow";
const LONGEST_MESSAGE: usize = 200;

/// What one process printed, or several that shared some tests between them.
#[derive(Default)]
pub(super) struct TestBinaryOutput {
    /// The outcome of each test and parent that started.
    nodes: BTreeMap<NodeId, Outcome>,
    /// The tests and parents that a panic failed, and no check.
    panicked: BTreeSet<NodeId>,
    pub function_outcomes: Vec<Outcome>,
    /// The names of the tests that passed, and that the suite does not have.
    pub unknown_tests: BTreeSet<String>,
    pub end: End,
}

impl TestBinaryOutput {
    pub fn add(&mut self, suite: &Suite, ended: &FinishedProcess) -> Result<()> {
        let mut reached_the_end = false;
        let mut breakdown = End::Crashed;
        // A panic fails its test and that test's parents, and then nothing else starts.
        let mut failed_last = Vec::new();
        ended.read_events(|event| match event.action {
            TestAction::Started => {
                failed_last.clear();
                self.note(suite, event.package, event.test, Outcome::Unfinished);
            }
            TestAction::Ended { outcome, .. } => {
                if outcome == Outcome::Fail {
                    failed_last.extend(suite.coverage.find_node(event.package, event.test));
                }
                self.note(suite, event.package, event.test, outcome);
            }
            TestAction::ReachedTheEnd => reached_the_end = true,
            TestAction::Printed(text) if text.starts_with(ENDLESS_LOOP) => {
                breakdown = End::EndlessLoop
            }
            TestAction::Printed(text) if text.starts_with(STACK_OVERFLOW) => {
                breakdown = End::StackOverflow
            }
            TestAction::Printed(text)
                if OUT_OF_MEMORY.iter().any(|words| text.starts_with(words)) =>
            {
                breakdown = End::OutOfMemory;
            }
            TestAction::Printed(_) | TestAction::Paused | TestAction::Resumed => {}
        })?;
        // A `TestMain` may exit with 0 whatever its tests did.
        let has_failure = self.nodes.values().any(|&outcome| outcome == Outcome::Fail);
        let end = match ended.exit {
            Exit::Stopped => End::PastLimit,
            Exit::Failure if !reached_the_end => breakdown,
            Exit::Failure => End::Failed,
            Exit::Success if has_failure => End::Failed,
            Exit::Success => End::Passed,
        };
        if end == End::Crashed {
            self.panicked.extend(failed_last);
        }
        self.end = self.end.max(end);
        Ok(())
    }

    fn note(&mut self, suite: &Suite, package: &str, name: &str, outcome: Outcome) {
        let Some(node) = suite.coverage.find_node(package, name) else {
            if outcome == Outcome::Pass {
                self.unknown_tests.insert(name.to_owned());
            }
            return;
        };
        if outcome != Outcome::Unfinished && suite.coverage.nodes[node].parent.is_none() {
            self.function_outcomes.push(outcome);
        }
        // Under `-cpu` or `-count` a test runs again, which does not undo a failure.
        let known = self.nodes.entry(node).or_insert(outcome);
        if *known != Outcome::Fail {
            *known = outcome;
        }
    }

    pub fn has_skipped(&self) -> bool {
        self.nodes.values().any(|&outcome| outcome == Outcome::Skip)
    }

    pub fn passed_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        let passed = self
            .nodes
            .iter()
            .filter(|(_, outcome)| **outcome == Outcome::Pass);
        passed.map(|(&node, _)| node)
    }

    /// The tests among `tests` that a panic failed: their own, or a parent's before they had a result.
    pub fn panicked(&self, suite: &Suite, tests: &TestSet) -> TestSet {
        tests.filter(|test| {
            let mut lineage = suite.coverage.self_and_ancestors(suite.tests[test].node);
            let failed = lineage.find(|node| self.nodes.get(node) == Some(&Outcome::Fail));
            failed.is_some_and(|node| self.panicked.contains(&node))
        })
    }

    /// The outcome of each of these tests. One takes that of a parent which failed or broke off by
    /// itself. One that a passing parent never started has passed, as its name may differ in each
    /// run.
    pub fn outcomes(&self, suite: &Suite, tests: &TestSet) -> BTreeMap<TestId, Outcome> {
        let coverage = &suite.coverage;
        let is_bad = |outcome: &Outcome| matches!(outcome, Outcome::Fail | Outcome::Unfinished);
        let mut to_blame = BTreeMap::new();
        for (&node, &outcome) in self.nodes.iter().filter(|(_, outcome)| is_bad(outcome)) {
            let mut below = self.nodes.range(node + 1..coverage.nodes[node].end);
            if !below.any(|(_, inner)| is_bad(inner)) {
                to_blame.insert(node, outcome);
            }
        }
        let outcome_of = |test: TestId| {
            let node = suite.tests[test].node;
            let mut lineage = coverage.self_and_ancestors(node);
            let blamed = lineage.find_map(|node| to_blame.get(&node));
            let of_parent = || {
                let nearest = coverage
                    .self_and_ancestors(node)
                    .find_map(|node| self.nodes.get(&node));
                nearest.filter(|outcome| !is_bad(outcome))
            };
            Some((test, *blamed.or(self.nodes.get(&node)).or_else(of_parent)?))
        };
        tests.iter().filter_map(outcome_of).collect()
    }
}

/// The line of each test function's output that best says why it did not pass. What was printed
/// outside any test is under `None`.
pub(super) fn messages(
    suite: &Suite,
    ended: &FinishedProcess,
) -> Result<BTreeMap<Option<NodeId>, String>> {
    let mut best: BTreeMap<Option<NodeId>, (u8, String)> = BTreeMap::new();
    ended.read_events(|event| {
        let TestAction::Printed(line) = event.action else {
            return;
        };
        let node = suite
            .coverage
            .find_node(event.package, function_of(event.test));
        let is_logged = match node {
            Some(_) => line.starts_with(' ') && line.contains(".go:"),
            None => !line.trim().is_empty(),
        };
        let weight = if is_refusal(line) {
            3
        } else if line.starts_with("panic: ") {
            2
        } else {
            u8::from(is_logged)
        };
        if weight > 0 && best.get(&node).is_none_or(|(known, _)| *known <= weight) {
            best.insert(node, (weight, line.trim().to_owned()));
        }
    })?;
    Ok(best
        .into_iter()
        .map(|(node, (_, line))| (node, line))
        .collect())
}

pub(super) fn shortened(message: &str) -> String {
    text::truncate(message, LONGEST_MESSAGE)
}
