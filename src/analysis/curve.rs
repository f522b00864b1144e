//! Coverage against the number of tests kept.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::judge::Analysis;
use super::verdict::Class;
use crate::model::{BlockMask, TestId};

/// The statements run by the first 0, 1, 2… tests, taking next the one that adds most, until none adds any.
/// It starts with what runs outside the tests, so that it ends at the coverage of the whole.
pub fn curve(analysis: &Analysis) -> Vec<u64> {
    let suite = &analysis.suite;
    let coverage = analysis.coverage();
    let mut covered = BlockMask::new(coverage.blocks.len());
    let gain = |test: TestId, covered: &BlockMask| {
        coverage.statements(suite.tests[test].blocks.outside(covered).iter())
    };
    let tests: Vec<TestId> = analysis.remaining().collect();
    let mut heap: BinaryHeap<_> = tests
        .into_par_iter()
        .map(|test| (gain(test, &covered), Reverse(test)))
        .collect();
    let mut total = analysis.total[Class::Outside];
    let mut curve = vec![total];
    // A gain only ever falls, so one that is still as listed is the greatest.
    while let Some((listed, Reverse(test))) = heap.pop() {
        match gain(test, &covered) {
            0 => {}
            gain if gain == listed => {
                covered.add(&suite.tests[test].blocks);
                total += gain;
                curve.push(total);
            }
            gain => heap.push((gain, Reverse(test))),
        }
    }
    curve
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Level;
    use crate::testing::{coverage_of, report};

    #[test]
    fn the_test_that_adds_most_comes_next() {
        let report = report(
            7,
            &[
                ("A", &[0, 1, 5]),
                ("B", &[0, 1, 2, 6]),
                ("C", &[3, 4]),
                ("D", &[3]),
            ],
        );
        assert_eq!(
            curve(&Analysis::of(coverage_of(&report), Level::Leaf)),
            [0, 4, 6, 7]
        );
    }

    #[test]
    fn code_that_runs_outside_the_tests_needs_none() {
        let mut report = report(3, &[("A", &[0])]);
        report.totals = Some(vec![1, 1, 0].into());
        assert_eq!(
            curve(&Analysis::of(coverage_of(&report), Level::Leaf)),
            [1, 2]
        );
    }
}
