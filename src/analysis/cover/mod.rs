//! Weighted set cover, solved exactly where a fixed amount of work allows.
//!
//! Work is counted, not timed, so the same input always gives the same answer.

mod bound;
mod improve;
mod matrix;
mod reduce;
mod search;

use std::cmp::Reverse;

use matrix::{Matrix, Row};
use rayon::prelude::*;

use crate::model::{BlockMask, BlockSet};

/// In visits to a cell of the matrix. About a second in all.
const REDUCING: usize = 400_000_000;
const SEARCHING: usize = 300_000_000;

#[derive(Debug)]
pub struct Solution {
    pub chosen: Vec<bool>,
    pub cost: u64,
    /// No cover costs less.
    pub lower_bound: u64,
}

struct Budget(usize);

impl Budget {
    /// Says whether there was enough.
    fn spend(&mut self, work: usize) -> bool {
        self.0 = self.0.saturating_sub(work);
        self.0 > 0
    }
}

/// The cheapest choice of `sets`, the `pinned` ones among them, that has every element of any. Costs are positive.
pub fn solve(sets: &[BlockSet], costs: &[u64], pinned: &[bool]) -> Solution {
    let size = sets
        .iter()
        .filter_map(BlockSet::last)
        .max()
        .map_or(0, |last| last.index() + 1);
    // Most of a real suite is settled here, a word at a time.
    let (_, shared) = BlockMask::once_and_twice(size, sets);
    let is_forced =
        |(set, &pinned): (&BlockSet, &bool)| pinned || set.count_inside(&shared) < set.len();
    let mut chosen: Vec<bool> = sets.par_iter().zip(pinned).map(is_forced).collect();
    let covered = BlockMask::union_of(
        size,
        sets.iter()
            .zip(&chosen)
            .filter(|row| *row.1)
            .map(|row| row.0),
    );

    // Earlier columns win ties, so a test goes before one that holds it.
    let mut order: Vec<usize> = (0..sets.len()).filter(|&set| !chosen[set]).collect();
    order.sort_by_cached_key(|&set| Reverse(sets[set].len()));
    let mut rows: Vec<Row> = vec![Row::new(); size];
    for (column, &set) in order.iter().enumerate() {
        sets[set]
            .outside(&covered)
            .iter()
            .for_each(|element| rows[element.index()].push(column));
    }
    rows.retain(|row| !row.is_empty());
    let column_costs: Vec<u64> = order.iter().map(|&set| costs[set]).collect();

    let (mut picked, rows) = reduce::reduce(rows, &column_costs, &mut Budget(REDUCING));
    let (mut gap, mut left) = (0, SEARCHING);
    for part in Matrix::components(rows, &column_costs) {
        // Half is held back for the larger parts that follow.
        let mut budget = Budget(left / 2);
        let (columns, lower_bound) = solve_part(&part, &mut budget);
        left -= left / 2 - budget.0;
        gap += part.cost_of(&columns) - lower_bound;
        picked.extend(columns.into_iter().map(|column| part.ids[column]));
    }
    picked
        .into_iter()
        .for_each(|column| chosen[order[column]] = true);
    let cost = costs
        .iter()
        .zip(&chosen)
        .filter(|row| *row.1)
        .map(|row| row.0)
        .sum();
    Solution {
        chosen,
        cost,
        lower_bound: cost - gap,
    }
}

fn solve_part(part: &Matrix, budget: &mut Budget) -> (Vec<usize>, u64) {
    let spare = budget.0 / 2;
    let (best, lower_bound) = search::branch_and_bound(part, improve::greedy(part), budget);
    if lower_bound == part.cost_of(&best) {
        return (best, lower_bound);
    }
    (
        improve::local_search(part, best, lower_bound, &mut Budget(spare)),
        lower_bound,
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn union(sets: &[BlockSet], chosen: impl Fn(usize) -> bool) -> BlockSet {
        (0..sets.len())
            .filter(|&set| chosen(set))
            .flat_map(|set| sets[set].iter())
            .collect()
    }

    /// Each element is in a few sets, which leaves the reductions little to do.
    fn any_problem() -> impl Strategy<Value = (Vec<BlockSet>, Vec<u64>, Vec<bool>)> {
        let rows = prop::collection::vec(prop::collection::vec(0..10usize, 2..5), 0..30);
        let costs = prop_oneof![Just(vec![1; 10]), prop::collection::vec(1..50u64, 10)];
        (
            rows,
            costs,
            prop::collection::vec(prop::bool::weighted(0.08), 10),
        )
            .prop_map(|(rows, costs, pinned)| {
                let set = |column| {
                    (0..rows.len())
                        .filter(|&row| rows[row].contains(&column))
                        .map(|row| crate::model::BlockId::new(row * 9))
                        .collect()
                };
                ((0..10).map(set).collect(), costs, pinned)
            })
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn it_equals_brute_force((sets, costs, pinned) in any_problem()) {
            let all = union(&sets, |_| true);
            let has = |choice: usize, set: usize| choice >> set & 1 == 1;
            let best = (0..1 << 10)
                .filter(|&choice| (0..10).all(|set| has(choice, set) || !pinned[set]))
                .filter(|&choice| union(&sets, |set| has(choice, set)) == all)
                .map(|choice| (0..10).filter(|&set| has(choice, set)).map(|set| costs[set]).sum::<u64>())
                .min()
                .unwrap();
            let solution = solve(&sets, &costs, &pinned);
            prop_assert_eq!((solution.cost, solution.lower_bound), (best, best));
            prop_assert_eq!(union(&sets, |set| solution.chosen[set]), all);
            prop_assert!((0..10).all(|set| solution.chosen[set] || !pinned[set]));
        }

        #[test]
        fn out_of_budget_it_still_covers_and_its_bound_holds((sets, costs, _) in any_problem(), work in 0..4000usize) {
            let rows = union(&sets, |_| true).iter().map(|element| (0..10).filter(|&set| sets[set].contains(element)).collect()).collect();
            let part = Matrix::new(rows, &costs);
            let (columns, lower_bound) = solve_part(&part, &mut Budget(work));
            prop_assert!(part.rows.iter().all(|row| row.iter().any(|column| columns.contains(column))));
            prop_assert!(lower_bound <= solve(&sets, &costs, &[false; 10]).cost);
        }
    }
}
