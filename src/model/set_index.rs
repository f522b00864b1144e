//! From a word of elements back to the tests that have any of it.

use rayon::prelude::*;

use super::{BlockSet, TestId, Word};

#[derive(Debug, Default)]
pub struct SetIndex {
    holders: Vec<(TestId, u64)>,
    /// Where each word's holders start, and lastly where they all end.
    starts: Vec<usize>,
}

impl SetIndex {
    /// Takes tests in ascending order.
    pub fn new<'a>(sets: impl Iterator<Item = (TestId, &'a BlockSet)>) -> Self {
        let sets: Vec<_> = sets.collect();
        let words = sets
            .iter()
            .filter_map(|(_, set)| set.words().last())
            .map(|word| word.index + 1)
            .max()
            .unwrap_or(0);
        // Each thread takes a share of the tests, and fills its own stretch of every word's list.
        let shares = sets.par_chunks(sets.len().div_ceil(rayon::current_num_threads()).max(1));
        let count = |share: &[(TestId, &BlockSet)]| {
            let mut sizes = vec![0; words];
            share
                .iter()
                .flat_map(|(_, set)| set.words())
                .for_each(|word| sizes[word.index] += 1);
            sizes
        };
        let sizes: Vec<Vec<usize>> = shares.clone().map(count).collect();
        let (mut holders, mut starts) = (
            vec![(TestId::new(0), 0); sizes.iter().flatten().sum()],
            vec![0],
        );
        let (mut rest, mut stretches) = (
            &mut holders[..],
            Vec::from_iter(sizes.iter().map(|_| Vec::with_capacity(words))),
        );
        for word in 0..words {
            for (stretches, sizes) in stretches.iter_mut().zip(&sizes) {
                stretches.push(
                    rest.split_off_mut(..sizes[word])
                        .unwrap_or_default()
                        .iter_mut(),
                );
            }
            starts.push(starts[word] + sizes.iter().map(|sizes| sizes[word]).sum::<usize>());
        }
        shares.zip(stretches).for_each(|(share, mut stretches)| {
            for &(test, set) in share {
                for word in set.words() {
                    stretches[word.index]
                        .next()
                        .into_iter()
                        .for_each(|slot| *slot = (test, word.bits));
                }
            }
        });
        Self { holders, starts }
    }

    /// The tests that have any of a word, ascending, with their bits.
    pub fn holders(&self, word: usize) -> &[(TestId, u64)] {
        self.starts
            .get(word + 1)
            .map_or(&[], |&end| &self.holders[self.starts[word]..end])
    }

    pub fn rarest_word(&self, set: &BlockSet) -> Option<Word> {
        set.words()
            .iter()
            .copied()
            .min_by_key(|word| self.holders(word.index).len())
    }

    /// The tests that may have all of `set`: a superset has its rarest word too.
    pub fn possible_supersets(&self, set: &BlockSet) -> impl Iterator<Item = TestId> + '_ {
        self.rarest_word(set).into_iter().flat_map(|rarest| {
            self.holders(rarest.index)
                .iter()
                .filter(move |row| rarest.bits & !row.1 == 0)
                .map(|row| row.0)
        })
    }
}
