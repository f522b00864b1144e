//! Shrinks a covering problem without changing what its best solution costs.

use std::cmp::Reverse;

use super::budget::Budget;
use super::matrix::{Matrix, Row};

/// The work of sorting and indexing a cell, counted in visits to one.
const REBUILDING: usize = 16;

pub struct Reduced {
    /// Columns that some best solution has.
    pub forced: Vec<usize>,
    /// What is left to cover.
    pub rows: Vec<Row>,
}

pub fn reduce(mut rows: Vec<Row>, costs: &[u64], budget: &mut Budget) -> Reduced {
    let mut is_forced = vec![false; costs.len()];
    loop {
        for row in &rows {
            if let [only] = row[..] {
                is_forced[only] = true;
            }
        }
        rows.retain(|row| !row.iter().any(|&column| is_forced[column]));
        rows.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
        rows.dedup();

        let matrix = Matrix::new(rows, costs);
        let implied = implied_rows(&matrix, budget);
        let outdone = dominated_columns(&matrix, budget);
        rows = remaining_rows(&matrix, &implied, &outdone);

        let shrank = implied.contains(&true) || outdone.contains(&true);
        if !shrank || !budget.spend(matrix.cells * REBUILDING) {
            break;
        }
    }
    let forced = (0..costs.len())
        .filter(|&column| is_forced[column])
        .collect();
    Reduced { forced, rows }
}

/// The rows that are not implied, without the outdone columns, and with the caller's ids for the
/// rest.
fn remaining_rows(matrix: &Matrix, implied: &[bool], outdone: &[bool]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (row, &is_implied) in matrix.rows.iter().zip(implied) {
        if !is_implied {
            let columns = row.iter().filter(|&&column| !outdone[column]);
            rows.push(columns.map(|&column| matrix.ids[column]).collect());
        }
    }
    rows
}

/// The rows that whatever covers another row covers too. Rows are distinct, and shortest first.
fn implied_rows(matrix: &Matrix, budget: &mut Budget) -> Vec<bool> {
    let mut implied = vec![false; matrix.rows.len()];
    for (index, row) in matrix.rows.iter().enumerate() {
        if implied[index] {
            continue;
        }
        let rarest = row
            .iter()
            .map(|&column| &matrix.columns[column])
            .min_by_key(|rows| rows.len());
        if let Some(others) = rarest
            && budget.spend(others.len())
        {
            for &other in others.iter().filter(|&&other| other > index) {
                implied[other] = implied[other] || is_subset(row, &matrix.rows[other], budget);
            }
        }
    }
    implied
}

/// The columns whose rows another has too, at no greater cost.
fn dominated_columns(matrix: &Matrix, budget: &mut Budget) -> Vec<bool> {
    // The column's own number breaks ties, so that of two equal ones only one goes.
    let rank = |column: usize| {
        let rows = matrix.columns[column].len();
        (matrix.costs[column], Reverse(rows), column)
    };
    let mut outdone = Vec::with_capacity(matrix.columns.len());
    for (column, rows) in matrix.columns.iter().enumerate() {
        let rivals = &matrix.rows[rows[0]];
        let is_outdone = budget.spend(rivals.len())
            && rivals.iter().any(|&rival| {
                rank(rival) < rank(column) && is_subset(rows, &matrix.columns[rival], budget)
            });
        outdone.push(is_outdone);
    }
    outdone
}

fn is_subset(small: &[usize], large: &[usize], budget: &mut Budget) -> bool {
    small.len() <= large.len()
        && small
            .iter()
            .all(|item| budget.spend(4) && large.binary_search(item).is_ok())
}
