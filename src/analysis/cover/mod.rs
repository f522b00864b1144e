//! Weighted set cover, solved exactly where a fixed amount of work allows.
//!
//! Work is counted, not timed, so the same input always gives the same answer.

mod bound;
mod budget;
mod improve;
mod matrix;
mod reduce;
mod search;

use std::cmp::Reverse;

use rayon::prelude::*;

use self::budget::Budget;
use self::matrix::{Matrix, Row};
use self::search::Cover;
use super::requirements::{self, RequirementSet};
use crate::model::{BitMask, IdVec, Occurrences, TestId};

/// The budgets for reducing and for searching, in visits to a cell of the matrix. They take about a
/// second in all.
const REDUCING: usize = 400_000_000;
const SEARCHING: usize = 300_000_000;

#[derive(Debug)]
pub struct Solution {
    pub chosen: IdVec<TestId, bool>,
    pub cost: u64,
    /// A cost that no cover can be below.
    pub lower_bound: u64,
}

/// The cheapest choice of tests, the `pinned` ones among them, that meets every requirement that any test meets. Costs are positive.
pub fn solve(
    met_by_test: &IdVec<TestId, RequirementSet>,
    costs: &IdVec<TestId, u64>,
    pinned: &IdVec<TestId, bool>,
) -> Solution {
    let mut chosen = forced(met_by_test, pinned);

    // The other tests are the columns. Earlier ones win ties, so a test goes before one that holds it.
    let mut columns: Vec<TestId> = met_by_test
        .indices()
        .filter(|&test| !chosen[test])
        .collect();
    columns.sort_by_cached_key(|&test| Reverse(met_by_test[test].len()));
    let column_costs: Vec<u64> = columns.iter().map(|&test| costs[test]).collect();

    let rows = open_rows(met_by_test, &chosen, &columns);
    let reduced = reduce::reduce(rows, &column_costs, &mut Budget::new(REDUCING));
    for column in reduced.forced {
        chosen[columns[column]] = true;
    }

    let mut unproven_cost = 0;
    let mut work_left = SEARCHING;
    for part in Matrix::components(reduced.rows, &column_costs) {
        // Half is held back for the larger parts that follow.
        let granted = work_left / 2;
        let mut budget = Budget::new(granted);
        let cover = solve_part(&part, &mut budget);
        work_left -= granted - budget.left();
        unproven_cost += part.cost_of(&cover.columns) - cover.lower_bound;
        for column in cover.columns {
            chosen[columns[part.ids[column]]] = true;
        }
    }

    let cost = costs
        .iter_enumerated()
        .filter(|&(test, _)| chosen[test])
        .map(|(_, cost)| cost)
        .sum();
    Solution {
        chosen,
        cost,
        lower_bound: cost - unproven_cost,
    }
}

/// The tests that are pinned or alone in meeting a requirement. Most of a real suite is settled here, a word at a time.
fn forced(
    met_by_test: &IdVec<TestId, RequirementSet>,
    pinned: &IdVec<TestId, bool>,
) -> IdVec<TestId, bool> {
    let shared = Occurrences::among(requirements::count(met_by_test), met_by_test).twice;
    let forced = met_by_test
        .par_iter()
        .zip(pinned)
        .map(|(own, &pinned)| pinned || own.count_inside(&shared) < own.len());
    IdVec::from_vec(forced.collect())
}

/// A row for each requirement that no chosen test meets.
fn open_rows(
    met_by_test: &IdVec<TestId, RequirementSet>,
    chosen: &IdVec<TestId, bool>,
    columns: &[TestId],
) -> Vec<Row> {
    let size = requirements::count(met_by_test);
    let of_chosen = met_by_test
        .iter_enumerated()
        .filter(|&(test, _)| chosen[test])
        .map(|(_, own)| own);
    let covered = BitMask::union_of(size, of_chosen);
    let mut rows = vec![Row::new(); size];
    for (column, &test) in columns.iter().enumerate() {
        for met in met_by_test[test].outside(&covered).iter() {
            rows[met.index()].push(column);
        }
    }
    rows.retain(|row| !row.is_empty());
    rows
}

fn solve_part(part: &Matrix, budget: &mut Budget) -> Cover {
    let mut spare = Budget::new(budget.left() / 2);
    let mut cover = search::branch_and_bound(part, improve::greedy(part), budget);
    if cover.lower_bound != part.cost_of(&cover.columns) {
        cover.columns = improve::local_search(part, cover.columns, cover.lower_bound, &mut spare);
    }
    cover
}

#[cfg(test)]
mod tests {
    use oxc_index::index_vec;
    use proptest::prelude::*;

    use super::*;
    use crate::analysis::requirements::RequirementId;
    use crate::testing::seeded;

    const TESTS: usize = 10;

    #[derive(Debug)]
    struct Problem {
        met_by_test: IdVec<TestId, RequirementSet>,
        costs: IdVec<TestId, u64>,
        pinned: IdVec<TestId, bool>,
    }

    impl Problem {
        fn met_by_all(&self, tests: &[TestId]) -> RequirementSet {
            tests
                .iter()
                .flat_map(|&test| self.met_by_test[test].iter())
                .collect()
        }

        fn tests_where(&self, wanted: impl Fn(TestId) -> bool) -> Vec<TestId> {
            self.met_by_test
                .indices()
                .filter(|&test| wanted(test))
                .collect()
        }

        fn all_requirements(&self) -> RequirementSet {
            self.met_by_test
                .iter()
                .flat_map(RequirementSet::iter)
                .collect()
        }

        fn is_solved_by(&self, tests: &[TestId]) -> bool {
            let pinned = self.tests_where(|test| self.pinned[test]);
            pinned.iter().all(|test| tests.contains(test))
                && self.met_by_all(tests) == self.all_requirements()
        }

        fn least_cost_by_brute_force(&self) -> u64 {
            (0..1 << TESTS)
                .map(|bits| self.tests_where(|test| bits >> test.index() & 1 == 1))
                .filter(|tests| self.is_solved_by(tests))
                .map(|tests| tests.iter().map(|&test| self.costs[test]).sum())
                .min()
                .unwrap()
        }

        fn unreduced_matrix(&self) -> Matrix {
            let row = |met| {
                let tests = self.tests_where(|test| self.met_by_test[test].contains(met));
                tests.into_iter().map(TestId::index).collect()
            };
            Matrix::new(
                self.all_requirements().iter().map(row).collect(),
                &self.costs.raw,
            )
        }
    }

    /// A random problem in which a few tests meet each requirement, so that reductions do little.
    fn any_problem() -> impl Strategy<Value = Problem> {
        let rows = prop::collection::vec(prop::collection::vec(0..TESTS, 2..5), 0..30);
        let costs = prop_oneof![Just(vec![1; TESTS]), prop::collection::vec(1..50u64, TESTS)];
        let pinned = prop::collection::vec(prop::bool::weighted(0.08), TESTS);
        (rows, costs, pinned).prop_map(|(rows, costs, pinned)| {
            // Spread out, so that they fill several words.
            let met_by = |test| {
                (0..rows.len())
                    .filter(|&row| rows[row].contains(&test))
                    .map(|row| RequirementId::new(row * 9))
                    .collect()
            };
            Problem {
                met_by_test: (0..TESTS).map(met_by).collect(),
                costs: costs.into(),
                pinned: pinned.into(),
            }
        })
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn it_equals_brute_force(problem in any_problem()) {
            let solution = solve(&problem.met_by_test, &problem.costs, &problem.pinned);
            prop_assert_eq!(solution.cost, problem.least_cost_by_brute_force());
            prop_assert_eq!(solution.lower_bound, solution.cost);
            prop_assert!(problem.is_solved_by(&problem.tests_where(|test| solution.chosen[test])));
        }

        #[test]
        fn out_of_budget_it_still_covers_and_its_bound_holds(
            problem in any_problem(),
            work in 0..4000usize,
        ) {
            let matrix = problem.unreduced_matrix();
            let cover = solve_part(&matrix, &mut Budget::new(work));
            for row in &matrix.rows {
                prop_assert!(row.iter().any(|column| cover.columns.contains(column)));
            }
            let best = solve(&problem.met_by_test, &problem.costs, &index_vec![false; TESTS]);
            prop_assert!(cover.lower_bound <= best.cost);
        }
    }
}
