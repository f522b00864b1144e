//! Good covers without proof: one to start from, and a better one for when the search gives up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::budget::Budget;
use super::matrix::Matrix;

/// A choice of columns, with a weight for each row.
struct PartialCover<'a> {
    matrix: &'a Matrix,
    columns: Vec<usize>,
    /// How many of the columns cover each row.
    coverers: Vec<usize>,
    weights: Vec<u64>,
}

impl<'a> PartialCover<'a> {
    fn of(matrix: &'a Matrix, columns: &[usize]) -> Self {
        let rows = matrix.rows.len();
        let mut choice = Self {
            matrix,
            columns: Vec::new(),
            coverers: vec![0; rows],
            weights: vec![1; rows],
        };
        for &column in columns {
            choice.add(column);
        }
        choice
    }

    fn add(&mut self, column: usize) {
        self.columns.push(column);
        for &row in &self.matrix.columns[column] {
            self.coverers[row] += 1;
        }
    }

    fn remove(&mut self, column: usize) {
        self.columns.retain(|&other| other != column);
        for &row in &self.matrix.columns[column] {
            self.coverers[row] -= 1;
        }
    }

    /// What adding a column would cover, per cost.
    fn gain(&self, column: usize) -> u128 {
        self.worth(column, 0)
    }

    /// What removing a column would leave open, per cost.
    fn loss(&self, column: usize) -> u128 {
        self.worth(column, 1)
    }

    /// Per cost, the weight of a column's rows that have this many coverers.
    fn worth(&self, column: usize, coverers: usize) -> u128 {
        let rows = self.matrix.columns[column]
            .iter()
            .filter(|&&row| self.coverers[row] == coverers);
        let weight: u64 = rows.map(|&row| self.weights[row]).sum();
        (u128::from(weight) << 64) / u128::from(self.matrix.costs[column])
    }

    fn cost(&self) -> u64 {
        self.matrix.cost_of(&self.columns)
    }

    fn open_rows(&self) -> Vec<usize> {
        (0..self.coverers.len())
            .filter(|&row| self.coverers[row] == 0)
            .collect()
    }

    fn without_needless(mut self) -> Vec<usize> {
        let mut dearest_first = self.columns.clone();
        dearest_first.sort_by_key(|&column| Reverse((self.matrix.costs[column], column)));
        for column in dearest_first {
            if self.loss(column) == 0 {
                self.remove(column);
            }
        }
        self.columns
    }
}

pub fn greedy(matrix: &Matrix) -> Vec<usize> {
    let mut choice = PartialCover::of(matrix, &[]);
    let mut heap: BinaryHeap<_> = (0..matrix.costs.len())
        .map(|column| (u128::MAX, Reverse(column)))
        .collect();
    // A gain only ever falls, so one that is still as listed is the greatest.
    while let Some((listed, Reverse(column))) = heap.pop() {
        match choice.gain(column) {
            0 => {}
            gain if gain == listed => choice.add(column),
            gain => heap.push((gain, Reverse(column))),
        }
    }
    choice.without_needless()
}

/// Swaps columns while staying cheaper than `best`. Rows that stay open gain weight, which leads out of dead ends.
pub fn local_search(
    matrix: &Matrix,
    mut best: Vec<usize>,
    lower_bound: u64,
    budget: &mut Budget,
) -> Vec<usize> {
    let mut walk = LocalSearch {
        choice: PartialCover::of(matrix, &best),
        step: 0,
        last_moved: vec![0; matrix.costs.len()],
    };
    loop {
        walk.step += 1;
        let open = walk.choice.open_rows();
        if open.is_empty() {
            best.clone_from(&walk.choice.columns);
        } else {
            walk.cover_one_of(&open);
        }
        let best_cost = matrix.cost_of(&best);
        if best_cost <= lower_bound || !budget.spend(matrix.cells) {
            break;
        }
        walk.shed_to_below(best_cost);
    }
    PartialCover::of(matrix, &best).without_needless()
}

/// The state of a local search. It avoids undoing its latest moves.
struct LocalSearch<'a> {
    choice: PartialCover<'a>,
    step: usize,
    /// The step at which each column was last added or removed.
    last_moved: Vec<usize>,
}

impl LocalSearch<'_> {
    fn cover_one_of(&mut self, open: &[usize]) {
        /// A prime, which scatters the steps over the rows without chance.
        const SCATTER: usize = 7919;

        for &row in open {
            self.choice.weights[row] += 1;
        }
        let row = open[self.step * SCATTER % open.len()];
        let score = |&column: &usize| {
            let moved = self.last_moved[column];
            let has_rested = moved + 1 < self.step;
            (has_rested, self.choice.gain(column), Reverse(moved))
        };
        let columns = self.choice.matrix.rows[row].iter().copied();
        if let Some(column) = columns.max_by_key(score) {
            self.choice.add(column);
            self.last_moved[column] = self.step;
        }
    }

    fn shed_to_below(&mut self, cost: u64) {
        while self.choice.cost() >= cost {
            let score = |&column: &usize| {
                let moved = self.last_moved[column];
                let just_added = moved == self.step;
                (just_added, self.choice.loss(column), moved)
            };
            let Some(column) = self.choice.columns.iter().copied().min_by_key(score) else {
                break;
            };
            self.choice.remove(column);
            self.last_moved[column] = self.step;
        }
    }
}
