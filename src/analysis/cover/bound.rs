//! What covering the open rows with the allowed columns must cost at least.

use super::matrix::Matrix;

/// A lower bound that gives each row as much as all its columns can still pay. With equal costs,
/// this counts rows that share no column.
pub fn by_packing(matrix: &Matrix, open: &[usize], allowed: &[bool]) -> u64 {
    let mut left = matrix.costs.clone();
    let mut bound = 0;
    for &row in open {
        let cheapest = matrix
            .choices(row, allowed)
            .map(|column| left[column])
            .min();
        if let Some(price @ 1..) = cheapest {
            for column in matrix.choices(row, allowed) {
                left[column] -= price;
            }
            bound += price;
        }
    }
    bound
}

/// The Lagrangian bound, climbing from `prices` towards `target` by subgradient steps.
pub fn by_prices(
    matrix: &Matrix,
    open: &[usize],
    allowed: &[bool],
    prices: &mut [f64],
    target: u64,
    steps: usize,
) -> u64 {
    /// How many steps may gain nothing before the stride is halved.
    const PATIENCE: usize = 5;

    let mut best = 0.0_f64;
    let mut stride = 1.0;
    let mut stalled = 0;
    for _ in 0..steps {
        let reduced = reduced_costs(matrix, open, allowed, prices);
        let paid: f64 = open.iter().map(|&row| prices[row]).sum();
        let overpaid: f64 = reduced.iter().map(|cost| cost.min(0.0)).sum();
        let bound = paid + overpaid;

        stalled = if bound > best { 0 } else { stalled + 1 };
        best = best.max(bound);
        if stalled == PATIENCE {
            stride /= 2.0;
            stalled = 0;
        }

        let slopes: Vec<f64> = open
            .iter()
            .map(|&row| slope(&matrix.rows[row], &reduced, prices[row]))
            .collect();
        let steepness: f64 = slopes.iter().map(|slope| slope * slope).sum();
        if steepness == 0.0 || rounded_up(best) >= target {
            break;
        }
        let step = stride * (target as f64 - bound) / steepness;
        for (&row, slope) in open.iter().zip(slopes) {
            prices[row] = (prices[row] + step * slope).max(0.0);
        }
    }
    rounded_up(best)
}

/// Each column's cost, less the prices of its open rows.
fn reduced_costs(matrix: &Matrix, open: &[usize], allowed: &[bool], prices: &[f64]) -> Vec<f64> {
    let mut reduced: Vec<f64> = matrix.costs.iter().map(|&cost| cost as f64).collect();
    for &row in open {
        for column in matrix.choices(row, allowed) {
            reduced[column] -= prices[row];
        }
    }
    reduced
}

/// The subgradient of a row's price. The price should rise if no column is worth taking for the
/// row, and fall if several are, but not below zero.
fn slope(columns: &[usize], reduced: &[f64], price: f64) -> f64 {
    let worth_taking = columns.iter().filter(|&&column| reduced[column] < 0.0);
    let slope = 1.0 - worth_taking.count() as f64;
    if price == 0.0 { slope.max(0.0) } else { slope }
}

/// Rounds a bound up, as costs are whole. A floating-point error must not raise it.
fn rounded_up(bound: f64) -> u64 {
    (bound * (1.0 - 1e-9) - 1e-6).ceil() as u64
}
