//! From a word of elements back to the tests that have any of it.

use super::{BlockSet, TestId, Word};

#[derive(Debug, Default)]
pub struct SetIndex(Vec<Vec<(TestId, u64)>>);

impl SetIndex {
    /// Takes tests in ascending order.
    pub fn new<'a>(sets: impl Iterator<Item = (TestId, &'a BlockSet)> + Clone) -> Self {
        let words = sets.clone().filter_map(|(_, set)| set.words().last()).map(|word| word.index + 1).max();
        let mut sizes = vec![0; words.unwrap_or(0)];
        sets.clone().flat_map(|(_, set)| set.words()).for_each(|word| sizes[word.index] += 1);
        let mut holders: Vec<Vec<_>> = sizes.into_iter().map(Vec::with_capacity).collect();
        for (test, set) in sets {
            set.words().iter().for_each(|word| holders[word.index].push((test, word.bits)));
        }
        Self(holders)
    }

    /// The tests that have any of a word, ascending, with their bits.
    pub fn holders(&self, word: usize) -> &[(TestId, u64)] {
        self.0.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn rarest_word(&self, set: &BlockSet) -> Option<Word> {
        set.words().iter().copied().min_by_key(|word| self.holders(word.index).len())
    }

    /// The tests that may have all of `set`: a superset has its rarest word too.
    pub fn possible_supersets(&self, set: &BlockSet) -> impl Iterator<Item = TestId> + '_ {
        self.rarest_word(set).into_iter().flat_map(|rarest| {
            self.holders(rarest.index).iter().filter(move |row| rarest.bits & !row.1 == 0).map(|row| row.0)
        })
    }
}
