//! Branch and bound, on the row with the fewest columns left.

use super::matrix::Matrix;
use super::{Budget, bound};

/// Halved at each level, as a bound saves most near the root.
const PRICING_STEPS: usize = 256;
/// Keeps the stack small. No search this deep would finish.
const DEEPEST: usize = 500;

struct Search<'a> {
    matrix: &'a Matrix,
    budget: &'a mut Budget,
    allowed: Vec<bool>,
    prices: Vec<f64>,
    taken: Vec<usize>,
    best: Vec<usize>,
}

/// The best cover found, starting from `known`, and a lower bound that equals its cost if it is proven.
pub(super) fn branch_and_bound(
    matrix: &Matrix,
    known: Vec<usize>,
    budget: &mut Budget,
) -> (Vec<usize>, u64) {
    let (allowed, prices) = (vec![true; matrix.costs.len()], vec![0.0; matrix.rows.len()]);
    let mut search = Search {
        matrix,
        budget,
        allowed,
        prices,
        taken: Vec::new(),
        best: known,
    };
    let lower_bound = search
        .explore((0..matrix.rows.len()).collect(), 0)
        .min(matrix.cost_of(&search.best));
    (search.best, lower_bound)
}

impl Search<'_> {
    /// Covers `open` in every way that could beat the best, and gives a bound on the ways that it had no budget for.
    fn explore(&mut self, mut open: Vec<usize>, depth: usize) -> u64 {
        let matrix = self.matrix;
        let (cost, best) = (matrix.cost_of(&self.taken), matrix.cost_of(&self.best));
        if open.is_empty() && cost < best {
            self.best.clone_from(&self.taken);
        }
        open.sort_by_cached_key(|&row| self.choices(row).count());
        let Some(&narrowest) = open.first().filter(|_| cost < best) else {
            return u64::MAX;
        };
        let mut choices: Vec<usize> = self.choices(narrowest).collect();
        let work = matrix.costs.len()
            + open
                .iter()
                .map(|&row| 2 * matrix.rows[row].len())
                .sum::<usize>();
        let mut least = cost + bound::by_packing(matrix, &open, &self.allowed);
        if least < best && choices.len() > 1 {
            let steps = PRICING_STEPS
                .unbounded_shr(depth as u32)
                .min(self.budget.0 / work);
            self.budget.spend(steps * work);
            least = least.max(
                cost + bound::by_prices(
                    matrix,
                    &open,
                    &self.allowed,
                    &mut self.prices,
                    best - cost,
                    steps,
                ),
            );
        }
        if least >= best {
            return u64::MAX;
        }
        if !self.budget.spend(work) || self.taken.len() > DEEPEST {
            return least;
        }
        let covers = |column: usize, row: usize| matrix.rows[row].binary_search(&column).is_ok();
        choices.sort_by_cached_key(|&column| {
            (u128::from(matrix.costs[column]) << 32)
                / open.iter().filter(|&&row| covers(column, row)).count() as u128
        });
        let mut unexplored = u64::MAX;
        for &column in &choices {
            if self.budget.0 == 0 {
                unexplored = least;
                break;
            }
            self.taken.push(column);
            let rest = open
                .iter()
                .copied()
                .filter(|&row| !covers(column, row))
                .collect();
            unexplored = unexplored.min(self.explore(rest, depth + usize::from(choices.len() > 1)));
            self.taken.pop();
            // Every cover with this column has now been seen.
            self.allowed[column] = false;
        }
        choices
            .iter()
            .for_each(|&column| self.allowed[column] = true);
        unexplored.max(least)
    }

    fn choices(&self, row: usize) -> impl Iterator<Item = usize> + '_ {
        self.matrix.rows[row]
            .iter()
            .copied()
            .filter(|&column| self.allowed[column])
    }
}
