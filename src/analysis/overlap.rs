//! How alike tests are: the blocks that both run, as a share of those that either runs.
//!
//! Blocks that most tests run count a tenth, or they would make all tests look alike. No table of pairs is built.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use oxc_index::index_vec;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::judge::Analysis;
use super::verdict::Verdict;
use crate::base::text;
use crate::model::{IdVec, Suite, TestId, Word};

/// How many tests are compared one by one before a pass over the index is cheaper.
const COMPARISONS: usize = 30;
/// That pass goes on until the rest is this much below the threshold. A test that shares only a word
/// or two then needs no comparing.
const MARGIN: f64 = 0.1;
/// Code that more tests run is not searched for a neighbour, as that would compare each with all.
const MOST_RUNNERS: usize = 3000;

#[derive(Debug)]
pub struct Overlap {
    analysis: Arc<Analysis>,
    scale: BlockWeights,
    /// The weight of each test's blocks. It is zero for a test that takes no part: an unsound one,
    /// or one without blocks of its own.
    weights: IdVec<TestId, u64>,
}

impl Overlap {
    pub fn new(analysis: Arc<Analysis>) -> Self {
        let scale = BlockWeights::new(&analysis.suite);
        let weights = analysis.suite.tests.par_iter().map(|test| {
            if test.sound && test.has_own_blocks {
                scale.weigh_all(test.blocks.words().iter().copied())
            } else {
                0
            }
        });
        let weights = IdVec::from_vec(weights.collect());
        Self {
            analysis,
            scale,
            weights,
        }
    }

    pub fn between(&self, first: TestId, second: TestId) -> SimilarTests {
        if !self.takes_part(first) || !self.takes_part(second) {
            return self.pair(first, second, 0);
        }
        let tests = &self.analysis.suite.tests;
        let shared = tests[first].blocks.common_words(&tests[second].blocks);
        self.pair(first, second, self.scale.weigh_all(shared))
    }

    /// The tests that are at least this like one test, most alike first.
    pub fn neighbours(&self, test: TestId, threshold: f64) -> Vec<SimilarTests> {
        if !self.takes_part(test) {
            return Vec::new();
        }
        let suite = &self.analysis.suite;
        let mut shared: IdVec<TestId, u64> = index_vec![0; self.weights.len()];
        for word in suite.tests[test].blocks.words() {
            for holder in suite.runners.holders(word.index()) {
                shared[holder.test] += self.scale.weigh(word.within(holder.bits));
            }
        }
        let mut pairs: Vec<SimilarTests> = suite
            .ids()
            .iter()
            .filter(|&other| other != test && shared[other] > 0 && self.takes_part(other))
            .map(|other| self.pair(test, other, shared[other]))
            .filter(|pair| pair.similarity >= threshold)
            .collect();
        pairs.sort_by(SimilarTests::most_alike_first);
        pairs
    }

    /// Each test with its nearest neighbour, once, most alike first.
    pub fn closest_pairs(&self, threshold: f64) -> Vec<SimilarTests> {
        let tests = self.analysis.suite.ids().par_iter();
        let mut pairs: Vec<SimilarTests> = tests
            .filter_map(|test| self.nearest(test, threshold))
            .map(SimilarTests::lower_test_first)
            .collect();
        pairs.sort_by(SimilarTests::most_alike_first);
        pairs.dedup();
        pairs
    }

    /// The first of [`Self::neighbours`], found from the test's rarest words: a test that has none of
    /// them can share only the rest, which is soon too little.
    fn nearest(&self, test: TestId, threshold: f64) -> Option<SimilarTests> {
        let suite = &self.analysis.suite;
        let judged = self.analysis.tests[test];
        if judged.verdict == Verdict::Duplicate
            && let Some(twin) = judged.stand_in
            && self.takes_part(twin)
        {
            return Some(self.between(test, twin));
        }

        let words = self.rarest_first(test);
        let mut best = self.nearest_beside(test, threshold);
        let mut seen = vec![test];
        let mut rest = self.weights[test];
        for word in words {
            let to_beat = best.map_or(threshold, |best| best.similarity);
            if rest == 0 || (rest as f64 / self.weights[test] as f64) < to_beat {
                break;
            }
            for holder in suite.runners.holders(word.index()) {
                if !holder.has_any(word) || !self.takes_part(holder.test) {
                    continue;
                }
                // A test that is new here has none of the words before, so it shares at most the rest.
                let most = self.pair(test, holder.test, rest.min(self.weights[holder.test]));
                if most.similarity < best.map_or(threshold, |best| best.similarity) {
                    continue;
                }
                if seen.len() > COMPARISONS {
                    let to_beat = best.map_or(threshold, |best| best.similarity);
                    let found = best
                        .into_iter()
                        .chain(self.nearest_among_many(test, to_beat));
                    return found.min_by(SimilarTests::most_alike_first);
                }
                if seen.contains(&holder.test) {
                    continue;
                }
                seen.push(holder.test);
                let pair = self.between(test, holder.test);
                let is_best = best.is_none_or(|best| pair.most_alike_first(&best).is_lt());
                if pair.similarity >= threshold && is_best {
                    best = Some(pair);
                }
            }
            rest -= self.scale.weigh(word);
        }
        best
    }

    /// The nearer of the tests before and after one. Rows of a table are alike, so that rules out
    /// most others at once.
    fn nearest_beside(&self, test: TestId, threshold: f64) -> Option<SimilarTests> {
        let beside = [test.index().wrapping_sub(1), test.index() + 1].into_iter();
        let beside = beside.filter(|&index| index < self.weights.len());
        beside
            .map(|index| self.between(test, TestId::new(index)))
            .filter(|pair| pair.similarity > 0.0 && pair.similarity >= threshold)
            .min_by(SimilarTests::most_alike_first)
    }

    /// The nearest neighbour of a test that has too many to compare one by one. It adds up what
    /// others share of the test's rarer words, and compares only those that could still be alike
    /// enough.
    fn nearest_among_many(&self, test: TestId, threshold: f64) -> Option<SimilarTests> {
        let runners = &self.analysis.suite.runners;
        let mut shared: FxHashMap<TestId, u64> = FxHashMap::default();
        let mut rest = self.weights[test];
        let mut most_compared = usize::MAX;
        for word in self.rarest_first(test) {
            if (rest as f64 / self.weights[test] as f64) < threshold - MARGIN {
                break;
            }
            if runners.holders(word.index()).len() > MOST_RUNNERS {
                most_compared = COMPARISONS;
                break;
            }
            for holder in runners
                .holders(word.index())
                .filter(|holder| holder.has_any(word))
            {
                *shared.entry(holder.test).or_default() +=
                    self.scale.weigh(word.within(holder.bits));
            }
            rest -= self.scale.weigh(word);
        }
        let may_do = |&(other, known): &(TestId, u64)| {
            let most = (known + rest).min(self.weights[other]);
            other != test
                && self.takes_part(other)
                && self.pair(test, other, most).similarity >= threshold
        };
        let mut others = Vec::from_iter(shared.into_iter().filter(may_do));
        if others.len() > most_compared {
            others.select_nth_unstable_by_key(most_compared, |&(other, known)| {
                (Reverse(known), other)
            });
            others.truncate(most_compared);
        }
        let pairs = others.iter().map(|&(other, _)| self.between(test, other));
        pairs
            .filter(|pair| pair.similarity >= threshold)
            .min_by(SimilarTests::most_alike_first)
    }

    fn rarest_first(&self, test: TestId) -> Vec<Word> {
        let suite = &self.analysis.suite;
        let mut words = suite.tests[test].blocks.words().to_vec();
        words.sort_by_key(|word| suite.runners.holders(word.index()).len());
        words
    }

    fn takes_part(&self, test: TestId) -> bool {
        self.weights[test] > 0
    }

    fn pair(&self, first: TestId, second: TestId, shared: u64) -> SimilarTests {
        let either = self.weights[first] + self.weights[second] - shared;
        SimilarTests {
            first,
            second,
            similarity: shared as f64 / either.max(1) as f64,
        }
    }
}

/// What blocks weigh.
#[derive(Debug)]
struct BlockWeights {
    /// For each word, the blocks that most tests run.
    common: Vec<u64>,
}

impl BlockWeights {
    fn new(suite: &Suite) -> Self {
        let words = suite.coverage.blocks.len().div_ceil(64);
        let common = (0..words)
            .into_par_iter()
            .map(|word| run_by_most(suite, word))
            .collect();
        Self { common }
    }

    /// The weight of a word's blocks: one for each common block, and ten for any other.
    fn weigh(&self, word: Word) -> u64 {
        let rare = word.without(self.common[word.index()]);
        (word.count() + 9 * rare.count()) as u64
    }

    fn weigh_all(&self, words: impl Iterator<Item = Word>) -> u64 {
        words.map(|word| self.weigh(word)).sum()
    }
}

fn run_by_most(suite: &Suite, word: usize) -> u64 {
    let half = (suite.tests.len() / 2).max(2);
    let holders = suite.runners.holders(word);
    if holders.len() <= half {
        return 0;
    }
    let runners = |bit: u64| {
        holders
            .clone()
            .filter(|holder| holder.bits & bit != 0)
            .count()
    };
    (0..64)
        .map(|place| 1 << place)
        .filter(|&bit| runners(bit) > half)
        .sum()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimilarTests {
    pub first: TestId,
    pub second: TestId,
    /// How alike the two tests are, from 0 to 1.
    pub similarity: f64,
}

impl SimilarTests {
    fn lower_test_first(self) -> Self {
        Self {
            first: self.first.min(self.second),
            second: self.first.max(self.second),
            ..self
        }
    }

    /// Orders pairs by falling similarity, and then by their tests.
    fn most_alike_first(&self, other: &Self) -> Ordering {
        other
            .similarity
            .total_cmp(&self.similarity)
            .then(self.first.cmp(&other.first))
            .then(self.second.cmp(&other.second))
    }

    pub fn percent(&self) -> String {
        const WHOLE: u64 = 1 << 40;
        text::percent((self.similarity * WHOLE as f64) as u64, WHOLE)
    }

    pub fn blocks(&self, analysis: &Analysis) -> BlockSplit {
        let tests = &analysis.suite.tests;
        let both = tests[self.first]
            .blocks
            .count_common(&tests[self.second].blocks);
        BlockSplit {
            only_first: analysis.tests[self.first].blocks - both,
            both,
            only_second: analysis.tests[self.second].blocks - both,
        }
    }
}

/// How many blocks each test of a pair runs without the other, and how many they share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSplit {
    pub only_first: usize,
    pub both: usize,
    pub only_second: usize,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Level, Report};
    use crate::testing::{any_report, coverage_of, report, seeded};

    fn overlap_in(report: &Report) -> Overlap {
        Overlap::new(Arc::new(Analysis::of(coverage_of(report), Level::Leaf)))
    }

    #[test]
    fn code_that_most_tests_run_counts_a_tenth() {
        let report = report(4, &[("A", &[0, 1]), ("B", &[0, 2]), ("C", &[0, 3])]);
        let overlap = overlap_in(&report);
        assert_eq!(
            overlap.between(TestId::new(0), TestId::new(1)).similarity,
            1.0 / 21.0
        );
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_search_among_many_finds_the_first_neighbour(report in any_report(), threshold in 0.0..1.0) {
            let overlap = overlap_in(&report);
            for test in overlap.analysis.suite.ids().iter().filter(|&test| overlap.takes_part(test)) {
                let first = overlap.neighbours(test, threshold).first().copied();
                prop_assert_eq!(overlap.nearest_among_many(test, threshold), first);
            }
        }

        #[test]
        fn the_shortcuts_equal_comparing_all_pairs(report in any_report(), threshold in 0.0..1.0) {
            let overlap = overlap_in(&report);
            let tests = overlap.analysis.suite.ids();
            for test in tests {
                let mut all: Vec<SimilarTests> = tests
                    .iter()
                    .filter(|&other| other != test)
                    .map(|other| overlap.between(test, other))
                    .filter(|pair| pair.similarity >= threshold && pair.similarity > 0.0)
                    .collect();
                all.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
                prop_assert_eq!(overlap.nearest(test, threshold), all.first().copied());
                prop_assert_eq!(overlap.neighbours(test, threshold), all);
            }
        }
    }
}
