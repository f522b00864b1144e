//! Branch and bound, on the row with the fewest columns left.

use super::bound;
use super::budget::Budget;
use super::matrix::Matrix;

/// How many subgradient steps a bound gets at the root. It is halved at each level, as a bound
/// saves most near the root.
const PRICING_STEPS: usize = 256;
/// The depth at which the search stops, to keep the stack small. No search this deep would finish.
const DEEPEST: usize = 500;
/// The bound on a branch in which nothing is left that could beat the best.
const EXHAUSTED: u64 = u64::MAX;

pub struct Cover {
    pub columns: Vec<usize>,
    /// A cost that no cover can be below. It equals that of `columns` if they are proven to be the
    /// cheapest.
    pub lower_bound: u64,
}

/// The best cover found, starting from `known`.
pub fn branch_and_bound(matrix: &Matrix, known: Vec<usize>, budget: &mut Budget) -> Cover {
    let mut search = Search {
        matrix,
        budget,
        allowed: vec![true; matrix.costs.len()],
        prices: vec![0.0; matrix.rows.len()],
        taken: Vec::new(),
        best: known,
    };
    let unexplored = search.explore((0..matrix.rows.len()).collect(), 0);
    Cover {
        lower_bound: unexplored.min(matrix.cost_of(&search.best)),
        columns: search.best,
    }
}

struct Search<'a> {
    matrix: &'a Matrix,
    budget: &'a mut Budget,
    allowed: Vec<bool>,
    prices: Vec<f64>,
    taken: Vec<usize>,
    best: Vec<usize>,
}

impl Search<'_> {
    /// Covers `open` in every way that could beat the best, and gives a bound on the ways that it had no budget for.
    fn explore(&mut self, mut open: Vec<usize>, depth: usize) -> u64 {
        let matrix = self.matrix;
        let cost = matrix.cost_of(&self.taken);
        let best = matrix.cost_of(&self.best);
        if cost >= best {
            return EXHAUSTED;
        }
        if open.is_empty() {
            self.best.clone_from(&self.taken);
            return EXHAUSTED;
        }

        open.sort_by_cached_key(|&row| matrix.choices(row, &self.allowed).count());
        let choices: Vec<usize> = matrix.choices(open[0], &self.allowed).collect();
        let open_cells: usize = open.iter().map(|&row| matrix.rows[row].len()).sum();
        let work = matrix.costs.len() + 2 * open_cells;

        let mut least = cost + bound::by_packing(matrix, &open, &self.allowed);
        if least < best && choices.len() > 1 {
            let steps = PRICING_STEPS
                .unbounded_shr(depth as u32)
                .min(self.budget.left() / work);
            self.budget.spend(steps * work);
            let target = best - cost;
            let priced = bound::by_prices(
                matrix,
                &open,
                &self.allowed,
                &mut self.prices,
                target,
                steps,
            );
            least = least.max(cost + priced);
        }
        if least >= best {
            return EXHAUSTED;
        }
        if !self.budget.spend(work) || self.taken.len() > DEEPEST {
            return least;
        }
        self.branch(&open, choices, depth).max(least)
    }

    /// Takes each of one row's `choices` in turn. Gives a bound as [`Self::explore`] does, which is zero if the
    /// budget ends before the last.
    fn branch(&mut self, open: &[usize], mut choices: Vec<usize>, depth: usize) -> u64 {
        let matrix = self.matrix;
        // The lowest cost per row first.
        choices.sort_by_cached_key(|&column| {
            let rows = open.iter().filter(|&&row| matrix.covers(column, row));
            (u128::from(matrix.costs[column]) << 32) / rows.count() as u128
        });
        let depth = if choices.len() > 1 { depth + 1 } else { depth };

        let mut unexplored = EXHAUSTED;
        for &column in &choices {
            if self.budget.left() == 0 {
                unexplored = 0;
                break;
            }
            let rest = open
                .iter()
                .copied()
                .filter(|&row| !matrix.covers(column, row));
            self.taken.push(column);
            unexplored = unexplored.min(self.explore(rest.collect(), depth));
            self.taken.pop();
            // Every cover with this column has now been seen.
            self.allowed[column] = false;
        }
        for column in choices {
            self.allowed[column] = true;
        }
        unexplored
    }
}
