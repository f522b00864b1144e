//! Compares tests by their steps: the calls and checks that each was recorded to make.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::weak::TestLine;
use crate::model::{Coverage, NodeId, Obstacle, Step, StepKind, Trace};

#[derive(Debug, Default)]
pub struct Traces {
    pub by_node: BTreeMap<NodeId, Arc<Trace>>,
}

/// What is known of one test's steps.
pub enum Traced<'a> {
    /// No traced run has seen the test.
    Unknown,
    Stopped {
        obstacle: Obstacle,
        at: Option<TestLine>,
    },
    Followed(TestSteps<'a>),
}

pub struct TestSteps<'a> {
    /// The steps that go with the test, in order.
    pub own: Vec<PlacedStep<'a>>,
    /// Those, and the steps of its parents.
    pub all: Vec<PlacedStep<'a>>,
}

#[derive(Clone, Copy)]
pub struct PlacedStep<'a> {
    pub step: &'a Step,
    pub trace: &'a Trace,
}

impl Traces {
    pub fn of(&self, node: NodeId) -> Option<&Trace> {
        self.by_node.get(&node).map(Arc::as_ref)
    }

    /// The steps of an entry with its subtests. They are known only if its parents' are too.
    pub fn traced(&self, coverage: &Coverage, node: NodeId) -> Traced<'_> {
        let own = Vec::from_iter(coverage.subtree(node));
        let mut all = Vec::from_iter(coverage.self_and_ancestors(node).skip(1));
        all.extend(&own);
        let mut is_seen = true;
        for &node in &all {
            match self.of(node).map(|trace| (trace, trace.obstacle)) {
                None | Some((_, Some(Obstacle::NotSeen))) => is_seen = false,
                Some((trace, Some(obstacle))) => {
                    let at = trace.stopped_at.map(|line| line_in(trace, line));
                    return Traced::Stopped { obstacle, at };
                }
                Some(_) => {}
            }
        }
        if !is_seen {
            return Traced::Unknown;
        }
        Traced::Followed(TestSteps {
            own: self.steps_of(&own),
            all: self.steps_of(&all),
        })
    }

    /// The own steps of some entries of one test function, in order.
    pub fn steps_of(&self, nodes: &[NodeId]) -> Vec<PlacedStep<'_>> {
        let mut steps = Vec::new();
        for trace in nodes.iter().filter_map(|&node| self.of(node)) {
            steps.extend(trace.steps.iter().map(|step| PlacedStep { step, trace }));
        }
        steps.sort_by_key(|placed| placed.step.order);
        steps
    }

    pub fn is_parallel(&self, coverage: &Coverage, node: NodeId) -> bool {
        let mut related = coverage
            .self_and_ancestors(node)
            .chain(coverage.subtree(node));
        related.any(|node| self.calls_parallel(node))
    }

    /// Whether Go may run two entries at the same time.
    pub fn can_overlap(&self, coverage: &Coverage, a: NodeId, b: NodeId) -> bool {
        let outermost_without = |own: NodeId, other: NodeId| {
            let lineage = coverage.self_and_ancestors(own);
            lineage
                .take_while(|&node| !coverage.subtree(node).contains(other))
                .last()
        };
        [outermost_without(a, b), outermost_without(b, a)]
            .iter()
            .all(|node| node.is_some_and(|node| self.calls_parallel(node)))
    }

    fn calls_parallel(&self, node: NodeId) -> bool {
        self.of(node).is_some_and(|trace| trace.is_parallel)
    }
}

impl<'a> TestSteps<'a> {
    /// The first of some steps that this test does not make.
    pub fn first_missing<'s>(&self, steps: &[PlacedStep<'s>]) -> Option<PlacedStep<'s>> {
        self.first_unmatched(steps, |own, step| own.id == step.id)
    }

    /// This test must match the calls in their order, and each check and read after the call that
    /// comes before it.
    fn first_unmatched<'s>(
        &self,
        steps: &[PlacedStep<'s>],
        matches: impl Fn(&Step, &Step) -> bool,
    ) -> Option<PlacedStep<'s>> {
        let mut rest = &self.all[..];
        for placed in steps {
            match rest.iter().position(|own| matches(own.step, placed.step)) {
                None => return Some(*placed),
                Some(at) if placed.step.kind == StepKind::Call => rest = &rest[at + 1..],
                Some(_) => {}
            }
        }
        None
    }

    /// Whether no bug can fail another test and not this one.
    pub fn contains(&self, other: &Self) -> bool {
        !other.own.is_empty() && self.first_missing(&other.own).is_none()
    }

    /// The first call or check of another test that is more than a step of this one with other
    /// values.
    pub fn first_of_another_kind(&self, other: &Self) -> Option<PlacedStep<'a>> {
        let of_kinds = |kinds: &[StepKind]| {
            let steps = other.own.iter().copied();
            Vec::from_iter(steps.filter(|placed| kinds.contains(&placed.step.kind)))
        };
        let steps = of_kinds(&[StepKind::Call, StepKind::Check]);
        // With the same input, another expected value is a check of something else.
        if self.first_missing(&of_kinds(&[StepKind::Call])).is_none() {
            return self.first_missing(&steps);
        }
        // What a row ran is not among its blocks, so other values there may run other code.
        self.first_unmatched(&steps, |own, step| {
            let is_call_in_row = step.is_of_row && step.kind == StepKind::Call;
            own.id == step.id || (own.form == step.form && !is_call_in_row)
        })
    }

    pub fn has_form(&self, step: &Step) -> bool {
        self.all.iter().any(|own| own.step.form == step.form)
    }
}

impl PlacedStep<'_> {
    pub fn line(&self) -> TestLine {
        line_in(self.trace, self.step.line)
    }
}

fn line_in(trace: &Trace, (file, line): (usize, u32)) -> TestLine {
    TestLine {
        file: trace.files.get(file).cloned().unwrap_or_default(),
        line,
    }
}
