//! An inverted index from each 64-bit word of ids to the tests whose sets have any of them.

use std::marker::PhantomData;
use std::slice::IterMut;

use oxc_index::Idx;
use rayon::prelude::*;

use super::block_set::{BitSet, Word};
use super::ids::TestId;

/// A test, and what it has of one word.
#[derive(Clone, Copy, Debug)]
pub struct TestBits {
    pub test: TestId,
    pub bits: u64,
}

impl TestBits {
    #[inline]
    pub fn has_any(self, word: Word) -> bool {
        word.bits & self.bits != 0
    }

    #[inline]
    pub fn has_all(self, word: Word) -> bool {
        word.bits & !self.bits == 0
    }
}

/// A [`TestBits`] as plain numbers. The allocator hands out zeros of these without writing them, so the threads
/// that fill the index are the first to touch its pages.
type Slot = [u32; 3];

#[derive(Debug, Default)]
pub struct SetIndex<I> {
    slots: Vec<Slot>,
    /// Where each word's holders start, and lastly where they all end.
    starts: Vec<usize>,
    kind: PhantomData<I>,
}

impl<I: Idx + Send + Sync> SetIndex<I> {
    /// Indexes the sets of tests, which must come in ascending order.
    pub fn new<'a>(sets: impl Iterator<Item = (TestId, &'a BitSet<I>)>) -> Self {
        let sets: Vec<_> = sets.collect();
        let last_words = sets.iter().filter_map(|(_, set)| set.words().last());
        let words = last_words.map(|word| word.index() + 1).max().unwrap_or(0);

        // Each thread takes a share of the tests, and fills its own stretch of every word's list.
        let share_size = sets.len().div_ceil(rayon::current_num_threads()).max(1);
        let shares = sets.par_chunks(share_size);
        let sizes: Vec<Vec<usize>> = shares
            .clone()
            .map(|share| count_holders(share.iter().map(|&(_, set)| set), words))
            .collect();

        let mut starts = vec![0];
        for word in 0..words {
            let holders: usize = sizes.iter().map(|share| share[word]).sum();
            starts.push(starts[word] + holders);
        }

        let mut slots: Vec<Slot> = vec![[0; 3]; starts[words]];
        let stretches = split_into_stretches(&mut slots, &sizes, words);
        shares.zip(stretches).for_each(|(share, mut stretches)| {
            for &(test, set) in share {
                for word in set.words() {
                    if let Some(slot) = stretches[word.index()].next() {
                        *slot = [test.raw(), word.bits as u32, (word.bits >> 32) as u32];
                    }
                }
            }
        });
        Self {
            slots,
            starts,
            kind: PhantomData,
        }
    }

    /// The tests that have any of the word at an index, ascending.
    pub fn holders(&self, word: usize) -> impl ExactSizeIterator<Item = TestBits> + Clone + '_ {
        let slots = match self.starts.get(word + 1) {
            Some(&end) => &self.slots[self.starts[word]..end],
            None => &[],
        };
        slots.iter().map(|&[test, low, high]| TestBits {
            test: TestId::from_raw(test),
            bits: u64::from(high) << 32 | u64::from(low),
        })
    }

    pub fn rarest_word(&self, set: &BitSet<I>) -> Option<Word> {
        let words = set.words().iter().copied();
        words.min_by_key(|word| self.holders(word.index()).len())
    }

    /// The tests that may have all of `set`: a superset has its rarest word too. None for an empty set.
    pub fn possible_supersets(&self, set: &BitSet<I>) -> impl Iterator<Item = TestId> + '_ {
        let past_every_word = Word::new(self.starts.len(), 0);
        let rarest = self.rarest_word(set).unwrap_or(past_every_word);
        self.holders(rarest.index())
            .filter(move |holder| holder.has_all(rarest))
            .map(|holder| holder.test)
    }
}

/// How many of the sets have each word.
fn count_holders<'a, I: Idx>(
    sets: impl Iterator<Item = &'a BitSet<I>>,
    words: usize,
) -> Vec<usize> {
    let mut holders = vec![0; words];
    for word in sets.flat_map(BitSet::words) {
        holders[word.index()] += 1;
    }
    holders
}

/// For each share and word, the slots to fill. `sizes` is by share and word too.
fn split_into_stretches<'a>(
    mut slots: &'a mut [Slot],
    sizes: &[Vec<usize>],
    words: usize,
) -> Vec<Vec<IterMut<'a, Slot>>> {
    let mut shares: Vec<_> = sizes.iter().map(|_| Vec::with_capacity(words)).collect();
    for word in 0..words {
        for (stretches, sizes) in shares.iter_mut().zip(sizes) {
            let stretch = slots.split_off_mut(..sizes[word]).unwrap_or_default();
            stretches.push(stretch.iter_mut());
        }
    }
    shares
}
