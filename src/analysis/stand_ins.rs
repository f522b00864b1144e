//! Picks a few tests that between them have what another has.

use std::cmp::Reverse;

use crate::model::{BlockSet, SetIndex, TestId};

/// Greedy: among the holders of the rarest word that is left, the one that leaves least.
/// Elements that no allowed test has are passed over.
pub fn cover_of<'a>(
    wanted: &BlockSet,
    index: &SetIndex,
    set_of: impl Fn(TestId) -> &'a BlockSet,
    allowed: impl Fn(TestId) -> bool,
) -> Vec<TestId> {
    /// Looking at every holder of a crowded word would find little better.
    const TRIED: usize = 64;
    let (mut left, mut cover) = (wanted.clone(), Vec::new());
    while let Some(rarest) = index.rarest_word(&left) {
        let holders = || {
            index
                .holders(rarest.index)
                .iter()
                .filter(|row| row.1 & rarest.bits != 0 && allowed(row.0))
        };
        let holds_all =
            holders().find(|row| rarest.bits & !row.1 == 0 && left.is_subset(set_of(row.0)));
        let best = holds_all.or_else(|| {
            holders()
                .take(TRIED)
                .min_by_key(|row| Reverse(left.count_common(set_of(row.0))))
        });
        left = left.minus(&best.map_or_else(
            || BlockSet::from_words(&[rarest]),
            |row| set_of(row.0).clone(),
        ));
        cover.extend(best.map(|row| row.0));
    }
    cover
}
