//! Picks a few tests that between them run some blocks.

use std::cmp::Reverse;

use crate::model::{BlockSet, Suite, TestId};

/// Greedy: among the runners of the rarest word that is left, the one that leaves least.
/// Blocks that no allowed test runs are passed over.
pub fn cover_of(suite: &Suite, blocks: &BlockSet, allowed: impl Fn(TestId) -> bool) -> Vec<TestId> {
    /// Looking at every runner of a crowded word would find little better.
    const TRIED: usize = 256;
    let (mut left, mut cover) = (blocks.clone(), Vec::new());
    while let Some(&rarest) = left.words().iter().min_by_key(|word| suite.runners_of_word(word.index).len()) {
        let runners = || {
            suite
                .runners_of_word(rarest.index)
                .iter()
                .filter(|row| row.1 & rarest.bits != 0 && allowed(row.0))
        };
        let holds_all =
            runners().find(|row| rarest.bits & !row.1 == 0 && left.is_subset(&suite.tests[row.0].blocks));
        let best = holds_all.or_else(|| {
            runners().take(TRIED).min_by_key(|row| Reverse(left.count_common(&suite.tests[row.0].blocks)))
        });
        left = left.minus(
            &best.map_or_else(|| BlockSet::from_words(&[rarest]), |row| suite.tests[row.0].blocks.clone()),
        );
        cover.extend(best.map(|row| row.0));
    }
    cover
}
