//! Good covers without proof: one to start from, and a better one for when the search gives up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Budget;
use super::matrix::Matrix;

/// A choice of columns, with a weight for each row.
struct Choice<'a> {
    matrix: &'a Matrix,
    columns: Vec<usize>,
    coverers: Vec<usize>,
    weights: Vec<u64>,
}

impl<'a> Choice<'a> {
    fn of(matrix: &'a Matrix, columns: &[usize]) -> Self {
        let rows = matrix.rows.len();
        let mut choice = Self {
            matrix,
            columns: Vec::new(),
            coverers: vec![0; rows],
            weights: vec![1; rows],
        };
        columns.iter().for_each(|&column| choice.add(column));
        choice
    }

    fn add(&mut self, column: usize) {
        self.columns.push(column);
        self.matrix.columns[column]
            .iter()
            .for_each(|&row| self.coverers[row] += 1);
    }

    fn remove(&mut self, column: usize) {
        self.columns.retain(|&other| other != column);
        self.matrix.columns[column]
            .iter()
            .for_each(|&row| self.coverers[row] -= 1);
    }

    /// Per cost, the weight of a column's rows that have this many coverers: 0 for its gain, 1 for its loss.
    fn worth(&self, column: usize, coverers: usize) -> u128 {
        let rows = self.matrix.columns[column]
            .iter()
            .filter(|&&row| self.coverers[row] == coverers);
        (u128::from(rows.map(|&row| self.weights[row]).sum::<u64>()) << 64)
            / u128::from(self.matrix.costs[column])
    }

    fn without_needless(mut self) -> Vec<usize> {
        let mut dearest_first = self.columns.clone();
        dearest_first.sort_by_key(|&column| Reverse((self.matrix.costs[column], column)));
        for column in dearest_first {
            if self.worth(column, 1) == 0 {
                self.remove(column);
            }
        }
        self.columns
    }
}

pub fn greedy(matrix: &Matrix) -> Vec<usize> {
    let mut choice = Choice::of(matrix, &[]);
    let mut heap: BinaryHeap<_> = (0..matrix.costs.len())
        .map(|column| (u128::MAX, Reverse(column)))
        .collect();
    // A gain only ever falls, so one that is still as listed is the greatest.
    while let Some((listed, Reverse(column))) = heap.pop() {
        match choice.worth(column, 0) {
            0 => {}
            gain if gain == listed => choice.add(column),
            gain => heap.push((gain, Reverse(column))),
        }
    }
    choice.without_needless()
}

/// Swaps columns while staying cheaper than `best`. Rows that stay open gain weight, which leads out of dead ends.
pub(super) fn local_search(
    matrix: &Matrix,
    mut best: Vec<usize>,
    lower_bound: u64,
    budget: &mut Budget,
) -> Vec<usize> {
    let mut choice = Choice::of(matrix, &best);
    let mut last_moved = vec![0; matrix.costs.len()];
    for step in 1.. {
        let open: Vec<usize> = (0..matrix.rows.len())
            .filter(|&row| choice.coverers[row] == 0)
            .collect();
        if open.is_empty() {
            best.clone_from(&choice.columns);
        } else {
            open.iter().for_each(|&row| choice.weights[row] += 1);
            let columns = matrix.rows[open[step * 7919 % open.len()]].iter().copied();
            let merit = |&column: &usize| {
                (
                    last_moved[column] + 1 < step,
                    choice.worth(column, 0),
                    Reverse(last_moved[column]),
                )
            };
            if let Some(column) = columns.max_by_key(merit) {
                choice.add(column);
                last_moved[column] = step;
            }
        }
        if matrix.cost_of(&best) <= lower_bound || !budget.spend(matrix.cells) {
            break;
        }
        while matrix.cost_of(&choice.columns) >= matrix.cost_of(&best) {
            let loss = |&column: &usize| {
                (
                    last_moved[column] == step,
                    choice.worth(column, 1),
                    last_moved[column],
                )
            };
            let Some(column) = choice.columns.iter().copied().min_by_key(loss) else {
                break;
            };
            choice.remove(column);
            last_moved[column] = step;
        }
    }
    Choice::of(matrix, &best).without_needless()
}
