//! Picks a few tests that between them have what another has.

use std::cmp::Reverse;

use oxc_index::Idx;

use crate::model::{BitSet, SetIndex, TestId};

/// How many tests are compared for each word. Looking at all holders of a crowded word would find
/// little better.
const HOLDERS_TRIED: usize = 64;

/// Picks allowed tests that between them have `wanted`, passing over elements that none has. It is
/// greedy: among the holders of the rarest word that is left, it takes the one that leaves least.
pub fn cover_of<'a, I: Idx + Send + Sync>(
    wanted: &BitSet<I>,
    index: &SetIndex<I>,
    set_of: impl Fn(TestId) -> &'a BitSet<I>,
    allowed: impl Fn(TestId) -> bool,
) -> Vec<TestId> {
    let mut left = wanted.clone();
    let mut cover = Vec::new();
    while let Some(rarest) = index.rarest_word(&left) {
        let holders = index
            .holders(rarest.index())
            .filter(|holder| holder.has_any(rarest) && allowed(holder.test));
        let has_all_that_is_left = holders
            .clone()
            .find(|holder| holder.has_all(rarest) && left.is_subset(set_of(holder.test)));
        let best = has_all_that_is_left.or_else(|| {
            holders
                .take(HOLDERS_TRIED)
                .min_by_key(|holder| Reverse(left.count_common(set_of(holder.test))))
        });
        if let Some(holder) = best {
            cover.push(holder.test);
            left = left.minus(set_of(holder.test));
        } else {
            left = left.minus(&BitSet::from_words(&[rarest]));
        }
    }
    cover
}
