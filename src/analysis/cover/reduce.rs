//! Shrinks a covering problem without changing what its best solution costs.

use super::Budget;
use super::matrix::{Matrix, Row};

/// The columns that some best solution has, and the rows that are left to cover.
pub(super) fn reduce(
    mut rows: Vec<Row>,
    costs: &[u64],
    budget: &mut Budget,
) -> (Vec<usize>, Vec<Row>) {
    /// Sorting and indexing a cell, against merely visiting it.
    const REBUILDING: usize = 16;
    let mut is_forced = vec![false; costs.len()];
    loop {
        rows.iter()
            .filter(|row| row.len() == 1)
            .for_each(|row| is_forced[row[0]] = true);
        rows.retain(|row| !row.iter().any(|&column| is_forced[column]));
        rows.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
        rows.dedup();
        let matrix = Matrix::new(rows, costs);
        let (implied, outdone) = (
            implied_rows(&matrix, budget),
            outdone_columns(&matrix, budget),
        );
        let remaining = |row: &Row| {
            row.iter()
                .filter(|&&column| !outdone[column])
                .map(|&column| matrix.ids[column])
                .collect()
        };
        rows = matrix
            .rows
            .iter()
            .zip(&implied)
            .filter(|row| !row.1)
            .map(|row| remaining(row.0))
            .collect();
        if !(implied.contains(&true) || outdone.contains(&true))
            || !budget.spend(matrix.cells * REBUILDING)
        {
            return (
                (0..costs.len())
                    .filter(|&column| is_forced[column])
                    .collect(),
                rows,
            );
        }
    }
}

/// The rows that whatever covers another row covers too. Rows are distinct, and shortest first.
fn implied_rows(matrix: &Matrix, budget: &mut Budget) -> Vec<bool> {
    let mut implied = vec![false; matrix.rows.len()];
    for (index, row) in matrix.rows.iter().enumerate() {
        let rarest = row
            .iter()
            .map(|&column| &matrix.columns[column])
            .min_by_key(|rows| rows.len());
        if let Some(others) = rarest.filter(|others| !implied[index] && budget.spend(others.len()))
        {
            for &other in others.iter().filter(|&&other| other > index) {
                implied[other] = implied[other] || is_subset(row, &matrix.rows[other], budget);
            }
        }
    }
    implied
}

/// The columns whose rows another has too, at no greater cost.
fn outdone_columns(matrix: &Matrix, budget: &mut Budget) -> Vec<bool> {
    let merit = |column: usize| {
        (
            matrix.costs[column],
            std::cmp::Reverse(matrix.columns[column].len()),
            column,
        )
    };
    let is_outdone = |(column, rows): (usize, &Vec<usize>)| {
        let rivals = &matrix.rows[rows[0]];
        budget.spend(rivals.len())
            && rivals.iter().any(|&rival| {
                merit(rival) < merit(column) && is_subset(rows, &matrix.columns[rival], budget)
            })
    };
    matrix.columns.iter().enumerate().map(is_outdone).collect()
}

fn is_subset(small: &[usize], large: &[usize], budget: &mut Budget) -> bool {
    small.len() <= large.len()
        && small
            .iter()
            .all(|item| budget.spend(4) && large.binary_search(item).is_ok())
}
