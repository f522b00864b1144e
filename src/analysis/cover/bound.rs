//! What covering the open rows with the allowed columns must cost at least.

use super::matrix::Matrix;

/// Gives each row as much as all its columns can still pay. With equal costs, this counts rows that share no column.
pub fn by_packing(matrix: &Matrix, open: &[usize], allowed: &[bool]) -> u64 {
    let (mut left, mut bound) = (matrix.costs.clone(), 0);
    for &row in open {
        let columns = || matrix.rows[row].iter().filter(|&&column| allowed[column]);
        if let Some(price @ 1..) = columns().map(|&column| left[column]).min() {
            columns().for_each(|&column| left[column] -= price);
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
    const PATIENCE: usize = 5;
    let (mut best, mut stride, mut stalled) = (0.0_f64, 1.0, 0);
    for _ in 0..steps {
        let mut reduced: Vec<f64> = matrix.costs.iter().map(|&cost| cost as f64).collect();
        for &row in open {
            matrix.rows[row]
                .iter()
                .filter(|&&column| allowed[column])
                .for_each(|&column| reduced[column] -= prices[row]);
        }
        let bound = open.iter().map(|&row| prices[row]).sum::<f64>()
            + reduced.iter().map(|cost| cost.min(0.0)).sum::<f64>();
        stalled = if bound > best { 0 } else { stalled + 1 };
        best = best.max(bound);
        if stalled == PATIENCE {
            (stride, stalled) = (stride / 2.0, 0);
        }
        let slope = |&row: &usize| {
            let slope = 1.0
                - matrix.rows[row]
                    .iter()
                    .filter(|&&column| reduced[column] < 0.0)
                    .count() as f64;
            if prices[row] == 0.0 {
                slope.max(0.0)
            } else {
                slope
            }
        };
        let slopes: Vec<f64> = open.iter().map(slope).collect();
        let steepness: f64 = slopes.iter().map(|slope| slope * slope).sum();
        if steepness == 0.0 || rounded_up(best) >= target {
            break;
        }
        for (&row, slope) in open.iter().zip(slopes) {
            prices[row] =
                (prices[row] + stride * (target as f64 - bound) / steepness * slope).max(0.0);
        }
    }
    rounded_up(best)
}

/// Costs are whole, but a rounding error must not raise the bound.
fn rounded_up(bound: f64) -> u64 {
    (bound * (1.0 - 1e-9) - 1e-6).ceil() as u64
}
