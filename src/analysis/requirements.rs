//! What each test preserves under a criterion, as numbers that the solver need not understand.

use std::hash::Hash;

use oxc_index::{define_index_type, index_vec};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::facts::FactMatrix;
use super::goal::{Criterion, Goal};
use crate::model::{BitSet, IdVec, Suite, TestId};

define_index_type! {
    /// One thing that some kept test must do: run a block, run it so often, try an order, have a fact, kill a mutant.
    pub struct RequirementId = u32;
    DEFAULT = Self::new(0);
}

pub type RequirementSet = BitSet<RequirementId>;

/// The requirements that each test meets under the goal's criterion. An unsound or distrusted test has none, as
/// it stands in for nothing.
pub fn of_tests(suite: &Suite, goal: &Goal) -> IdVec<TestId, RequirementSet> {
    let mut met_by_test = match goal.by {
        Criterion::Blocks => suite.tests.iter().map(|test| test.blocks.cast()).collect(),
        Criterion::Hits => rough_counts(suite),
        Criterion::Counts => exact_counts(suite),
        Criterion::Pairs => blocks_and_orders(suite),
        Criterion::Facts => blocks_and_facts(suite, &goal.facts),
    };
    let unsound = suite.ids().iter().filter(|&test| !suite.tests[test].sound);
    for test in unsound.chain(goal.distrusted.iter().copied()) {
        met_by_test[test] = RequirementSet::default();
    }
    met_by_test
}

/// Gives the members of each group a new requirement in common.
pub fn add_groups(met_by_test: &mut IdVec<TestId, RequirementSet>, groups: &[Vec<TestId>]) {
    let first = count(met_by_test);
    let mut added: IdVec<TestId, Vec<RequirementId>> = index_vec![Vec::new(); met_by_test.len()];
    for (met, tests) in (first..).zip(groups) {
        for &test in tests {
            added[test].push(RequirementId::new(met));
        }
    }
    for (own, added) in met_by_test.iter_mut().zip(added) {
        *own = own.union(&RequirementSet::from_iter(added));
    }
}

fn for_each_test(
    suite: &Suite,
    met_by: impl Fn(TestId) -> RequirementSet + Send + Sync,
) -> IdVec<TestId, RequirementSet> {
    IdVec::from_vec(suite.ids().par_iter().map(met_by).collect())
}

/// One more than the highest requirement.
pub fn count(met_by_test: &IdVec<TestId, RequirementSet>) -> usize {
    let highest = met_by_test.iter().filter_map(RequirementSet::last).max();
    highest.map_or(0, |met| met.index() + 1)
}

fn rough_counts(suite: &Suite) -> IdVec<TestId, RequirementSet> {
    /// The lowest count of each bucket but the first.
    const STEPS: [u64; 7] = [2, 3, 4, 8, 16, 32, 128];
    const BUCKETS: usize = STEPS.len() + 1;

    let bucket = |count: u64| STEPS.partition_point(|&least| least <= count);
    let met_by = |test: TestId| {
        suite
            .counts(test)
            .iter()
            .map(|(block, count)| RequirementId::new(block.index() * BUCKETS + bucket(count)))
            .collect()
    };
    for_each_test(suite, met_by)
}

fn exact_counts(suite: &Suite) -> IdVec<TestId, RequirementSet> {
    let mut numbering = Numbering::starting_at(0);
    let mut met_by_test = IdVec::with_capacity(suite.tests.len());
    for test in suite.ids() {
        let counts = suite.counts(test);
        met_by_test.push(
            counts
                .iter()
                .map(|counted| numbering.id_of(counted))
                .collect(),
        );
    }
    met_by_test
}

fn blocks_and_orders(suite: &Suite) -> IdVec<TestId, RequirementSet> {
    let mut numbering = Numbering::starting_at(suite.coverage.blocks.len());
    let mut met_by_test = IdVec::with_capacity(suite.tests.len());
    for (id, test) in suite.tests.iter_enumerated() {
        let orders: RequirementSet = match suite.orders(id) {
            Some(orders) => orders.map(|order| numbering.id_of(order)).collect(),
            None => RequirementSet::default(),
        };
        met_by_test.push(test.blocks.cast().union(&orders));
    }
    met_by_test
}

fn blocks_and_facts(suite: &Suite, facts: &FactMatrix) -> IdVec<TestId, RequirementSet> {
    let first = suite.coverage.blocks.len();
    let met_by = |test: TestId| {
        let own = facts.tests[test].iter().flat_map(BitSet::iter);
        let own: RequirementSet = own
            .map(|fact| RequirementId::new(first + fact.index()))
            .collect();
        suite.tests[test].blocks.cast().union(&own)
    };
    for_each_test(suite, met_by)
}

/// Makes a requirement of each distinct value, in the order in which they turn up.
struct Numbering<T> {
    first: usize,
    ids: FxHashMap<T, RequirementId>,
}

impl<T: Eq + Hash> Numbering<T> {
    fn starting_at(first: usize) -> Self {
        Self {
            first,
            ids: FxHashMap::default(),
        }
    }

    fn id_of(&mut self, value: T) -> RequirementId {
        let next = RequirementId::new(self.first + self.ids.len());
        *self.ids.entry(value).or_insert(next)
    }
}
