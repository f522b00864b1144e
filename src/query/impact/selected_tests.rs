//! The tests of one package that are selected so far, and those that must run with them.

use std::collections::BTreeMap;

use crate::model::{NodeId, Suite, TestId, names_above};
use crate::syntax::{RowSource, TestIndex};

pub(super) struct SelectedTests<'c> {
    suite: &'c Suite,
    files: &'c TestIndex,
    /// Each test's name, and why. The first reason stands.
    pub reasons: BTreeMap<String, String>,
    /// What each test function was found to do, as a cache.
    habits: BTreeMap<NodeId, FunctionTraits>,
    /// Whether each of a framework's containers has state, as a cache.
    containers: BTreeMap<NodeId, bool>,
}

#[derive(Clone, Copy)]
struct FunctionTraits {
    has_fixture: bool,
    rows: Option<RowSource>,
    counts_allocations: bool,
}

impl<'c> SelectedTests<'c> {
    pub fn new(suite: &'c Suite, files: &'c TestIndex) -> Self {
        Self {
            suite,
            files,
            reasons: BTreeMap::new(),
            habits: BTreeMap::new(),
            containers: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, name: &str, why: &str) {
        self.reasons
            .entry(name.to_owned())
            .or_insert_with(|| why.to_owned());
    }

    pub fn has(&self, test: TestId) -> bool {
        let name = self.suite.name(test);
        self.reasons.contains_key(name)
            || names_above(name).any(|above| self.reasons.contains_key(above))
    }

    /// Selects a test, unless its function was deleted.
    pub fn add_if_written(&mut self, name: &str, why: &str) {
        if self.files.has_function(name) {
            self.add(name, why);
        }
    }

    /// Selects a test, and its siblings too if it could leave something behind for them. Gives the
    /// node of all that is added; `why` must start with "it".
    pub fn add_with_siblings(&mut self, test: TestId, why: &str) -> NodeId {
        let suite = self.suite;
        let name = suite.name(test);
        self.add(name, why);
        let node = if self.shares_fixture(test) {
            suite.function(test)
        } else {
            self.container_with_state(test)
                .unwrap_or(suite.tests[test].node)
        };
        let reason = why.strip_prefix("it ").unwrap_or(why);
        self.add(
            &suite.coverage.nodes[node].entry.name,
            &format!("it may share a fixture with its sibling {name}, which {reason}"),
        );
        node
    }

    /// Whether a test may use `AllocsPerRun`. An edit anywhere in a function can change what
    /// escapes to the heap.
    pub fn counts_allocations(&mut self, test: TestId) -> bool {
        self.habits(test).counts_allocations
    }

    fn habits(&mut self, test: TestId) -> FunctionTraits {
        let suite = self.suite;
        *self
            .habits
            .entry(suite.function(test))
            .or_insert_with(|| FunctionTraits {
                has_fixture: self.files.has_fixture(suite.name(test)),
                rows: self.files.row_source(suite.name(test)),
                counts_allocations: self.files.may_use(suite.name(test), "AllocsPerRun"),
            })
    }

    /// Whether a subtest could leave something behind for its siblings or its parent.
    fn shares_fixture(&mut self, test: TestId) -> bool {
        let suite = self.suite;
        let nodes = &suite.coverage.nodes;
        let habits = self.habits(test);
        let own = suite.tests[test].node;
        if !habits.has_fixture && nodes[own].parent == Some(suite.function(test)) {
            match habits.rows {
                Some(RowSource::Literal) => return false,
                Some(RowSource::Computed) => return true,
                None => {}
            }
        }
        let mut parents = suite.coverage.self_and_ancestors(own).skip(1);
        habits.has_fixture || parents.any(|node| !nodes[node].entry.counts.blocks().is_empty())
    }

    /// For a framework's case, its outermost container if that has state.
    fn container_with_state(&mut self, test: TestId) -> Option<NodeId> {
        let suite = self.suite;
        let nodes = &suite.coverage.nodes;
        let function = suite.function(test);
        nodes[function].entry.marks.framework.as_ref()?;
        let mut lineage = suite.coverage.self_and_ancestors(suite.tests[test].node);
        let container = lineage.find(|&node| nodes[node].parent == Some(function))?;
        let has_state = self
            .containers
            .entry(container)
            .or_insert_with(|| self.files.container_has_state(&nodes[container].entry.name));
        has_state.then_some(container)
    }
}
