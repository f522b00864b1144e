//! How alike tests are: the blocks that both run, as a share of those that either runs.
//!
//! Blocks that most tests run count a tenth, or they would make all tests look alike. No table of pairs is built.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Analysis, Verdict};
use crate::model::{BlockSet, IdVec, TestId, Word};

/// Past this many direct comparisons, one pass over the index is cheaper.
const COMPARISONS: usize = 300;

#[derive(Debug)]
pub struct Overlap {
    analysis: Arc<Analysis>,
    /// For each word, the blocks that most tests run.
    common: Vec<u64>,
    /// Zero for a test that takes no part: an unsound one, or one without blocks of its own.
    weights: IdVec<TestId, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    pub first: TestId,
    pub second: TestId,
    /// From 0 to 1.
    pub similarity: f64,
}

impl Overlap {
    pub fn new(analysis: Arc<Analysis>) -> Self {
        let suite = analysis.suite.clone();
        let most = (suite.tests.len() / 2).max(2);
        let common_in = |index: usize| {
            let runners = suite.runners_of_word(index);
            let is_common =
                |bit: &u32| runners.iter().filter(|row| row.1 >> bit & 1 == 1).count() > most;
            (0..64)
                .filter(|_| runners.len() > most)
                .filter(is_common)
                .map(|bit| 1 << bit)
                .sum()
        };
        let common = (0..suite.coverage.blocks.len().div_ceil(64))
            .into_par_iter()
            .map(common_in)
            .collect();
        let mut overlap = Self {
            analysis,
            common,
            weights: IdVec::new(),
        };
        overlap.weights.raw = (suite.tests.par_iter())
            .map(|test| {
                if test.sound && test.has_own_blocks {
                    overlap.weigh_all(&test.blocks)
                } else {
                    0
                }
            })
            .collect();
        overlap
    }

    pub fn between(&self, first: TestId, second: TestId) -> Pair {
        let tests = &self.analysis.suite.tests;
        let shared = tests[first]
            .blocks
            .common_words(&tests[second].blocks)
            .map(|word| self.weigh(word))
            .sum();
        self.pair(
            first,
            second,
            if self.weights[first].min(self.weights[second]) == 0 {
                0
            } else {
                shared
            },
        )
    }

    /// The tests that are at least this like one test, most alike first.
    pub fn neighbours(&self, test: TestId, threshold: f64) -> Vec<Pair> {
        let suite = &self.analysis.suite;
        let mut shared = IdVec::<TestId, u64>::from_vec(vec![0; self.weights.len()]);
        for word in suite.tests[test]
            .blocks
            .words()
            .iter()
            .filter(|_| self.weights[test] > 0)
        {
            for &(other, bits) in suite.runners_of_word(word.index) {
                shared[other] += self.weigh(Word {
                    bits: word.bits & bits,
                    ..*word
                });
            }
        }
        let others = suite
            .ids()
            .iter()
            .filter(|&other| other != test && shared[other] > 0 && self.weights[other] > 0);
        let mut pairs: Vec<Pair> = others
            .map(|other| self.pair(test, other, shared[other]))
            .filter(|pair| pair.similarity >= threshold)
            .collect();
        pairs.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        pairs
    }

    /// Each test with its nearest neighbour, once, most alike first.
    pub fn closest_pairs(&self, threshold: f64) -> Vec<Pair> {
        let ordered = |pair: Pair| Pair {
            first: pair.first.min(pair.second),
            second: pair.first.max(pair.second),
            ..pair
        };
        let mut pairs: Vec<Pair> = self
            .analysis
            .suite
            .ids()
            .par_iter()
            .filter_map(|test| self.nearest(test, threshold))
            .map(ordered)
            .collect();
        pairs.sort_by(|a, b| {
            b.similarity
                .total_cmp(&a.similarity)
                .then((a.first, a.second).cmp(&(b.first, b.second)))
        });
        pairs.dedup();
        pairs
    }

    /// The first of [`Self::neighbours`], found from the test's rarest words: a test that has none of
    /// them can share only the rest, which is soon too little.
    fn nearest(&self, test: TestId, threshold: f64) -> Option<Pair> {
        let (suite, judged) = (&self.analysis.suite, self.analysis.tests[test]);
        if let Some(twin) = judged
            .stand_in
            .filter(|&twin| judged.verdict == Verdict::Duplicate && self.weights[twin] > 0)
        {
            return Some(self.between(test, twin));
        }
        let mut words = suite.tests[test].blocks.words().to_vec();
        words.sort_by_key(|word| suite.runners_of_word(word.index).len());
        let (mut best, mut seen, mut rest) = (None::<Pair>, vec![test], self.weights[test]);
        for word in words {
            if rest == 0
                || (rest as f64 / self.weights[test] as f64)
                    < best.map_or(threshold, |best| best.similarity)
            {
                break;
            }
            for &(other, _) in suite
                .runners_of_word(word.index)
                .iter()
                .filter(|row| row.1 & word.bits != 0 && self.weights[row.0] > 0)
            {
                if seen.len() > COMPARISONS {
                    return self.neighbours(test, threshold).first().copied();
                } else if !seen.contains(&other) {
                    seen.push(other);
                    let pair = self.between(test, other);
                    if pair.similarity >= threshold
                        && best.is_none_or(|best| {
                            (pair.similarity, best.second) > (best.similarity, other)
                        })
                    {
                        best = Some(pair);
                    }
                }
            }
            rest -= self.weigh(word);
        }
        best
    }

    fn pair(&self, first: TestId, second: TestId, shared: u64) -> Pair {
        let either = self.weights[first] + self.weights[second] - shared;
        Pair {
            first,
            second,
            similarity: shared as f64 / either.max(1) as f64,
        }
    }

    fn weigh(&self, word: Word) -> u64 {
        u64::from(word.bits.count_ones() + 9 * (word.bits & !self.common[word.index]).count_ones())
    }

    fn weigh_all(&self, blocks: &BlockSet) -> u64 {
        blocks.words().iter().map(|&word| self.weigh(word)).sum()
    }
}

impl Pair {
    pub fn percent(&self) -> String {
        const WHOLE: u64 = 1 << 40;
        crate::base::text::percent((self.similarity * WHOLE as f64) as u64, WHOLE)
    }

    /// The blocks that only the first runs, that both run, and that only the second runs.
    pub fn blocks(&self, analysis: &Analysis) -> [usize; 3] {
        let tests = &analysis.suite.tests;
        let both = tests[self.first]
            .blocks
            .count_common(&tests[self.second].blocks);
        [
            analysis.tests[self.first].blocks - both,
            both,
            analysis.tests[self.second].blocks - both,
        ]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Level;
    use crate::testing::{any_report, coverage_of, report, seeded};

    #[test]
    fn code_that_most_tests_run_counts_a_tenth() {
        let report = report(4, &[("A", &[0, 1]), ("B", &[0, 2]), ("C", &[0, 3])]);
        let overlap = Overlap::new(Arc::new(Analysis::of(coverage_of(&report), Level::Leaf)));
        assert_eq!(
            overlap.between(TestId::new(0), TestId::new(1)).similarity,
            1.0 / 21.0
        );
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_shortcuts_equal_comparing_all_pairs(report in any_report(), threshold in 0.0..1.0) {
            let overlap = Overlap::new(Arc::new(Analysis::of(coverage_of(&report), Level::Leaf)));
            let ids = overlap.analysis.suite.ids();
            for test in ids.iter() {
                let mut all: Vec<Pair> = ids.iter().filter(|&other| other != test).map(|other| overlap.between(test, other)).collect();
                all.retain(|pair| pair.similarity >= threshold && pair.similarity > 0.0);
                all.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
                prop_assert_eq!(overlap.nearest(test, threshold), all.first().copied());
                prop_assert_eq!(overlap.neighbours(test, threshold), all);
            }
        }
    }
}
