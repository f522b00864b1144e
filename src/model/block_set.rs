//! Sets of ids as bits. A test runs whole functions, whose blocks are neighbours, so a few words hold it.

use std::marker::PhantomData;
use std::sync::Arc;

use itertools::Itertools;
use oxc_index::Idx;

use super::ids::{BlockId, IdRange, TestId};

pub type BlockSet = BitSet<BlockId>;
pub type TestSet = BitSet<TestId>;
pub type BlockMask = BitMask<BlockId>;

/// One 64-bit word of a set, which stands for the ids `64 * index` up to `64 * index + 63`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, packed(4))] // Words are most of a large suite's memory, and padding would add a third.
pub struct Word {
    index: u32,
    pub bits: u64,
}

impl Word {
    #[inline]
    pub fn new(index: usize, bits: u64) -> Self {
        Self {
            index: index as u32,
            bits,
        }
    }

    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }

    #[inline]
    pub fn of(id: impl Idx) -> Self {
        Self::new(id.index() / 64, 1 << (id.index() % 64))
    }

    pub fn blocks(self) -> impl Iterator<Item = BlockId> {
        self.ids()
    }

    pub(super) fn ids<I: Idx>(self) -> impl Iterator<Item = I> {
        let mut bits = self.bits;
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let lowest = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(I::from_usize(self.index() * 64 + lowest))
        })
    }

    #[inline]
    pub fn count(self) -> usize {
        self.bits.count_ones() as usize
    }

    #[inline]
    pub fn within(self, bits: u64) -> Self {
        Self::new(self.index(), self.bits & bits)
    }

    #[inline]
    pub fn without(self, bits: u64) -> Self {
        self.within(!bits)
    }

    /// Adds to a list of words, joining the last one if it has the same index.
    #[inline]
    pub fn push_onto(self, words: &mut Vec<Word>) {
        match words.last_mut() {
            Some(last) if last.index() == self.index() => last.bits |= self.bits,
            _ => words.push(self),
        }
    }
}

/// A sparse set of ids, which it gives in ascending order. Cloning is free.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitSet<I> {
    /// The set's non-empty words, ascending by index.
    words: Arc<[Word]>,
    kind: PhantomData<I>,
}

impl<I: Idx> BitSet<I> {
    /// Makes a set from words, which may be in any order, repeated or empty.
    pub fn from_words(words: &[Word]) -> Self {
        let ascending = words.is_sorted_by(|a, b| a.index() < b.index());
        if ascending && words.iter().all(|word| word.bits != 0) {
            return Self::from_tidy(words.into());
        }
        let mut sorted = words.to_vec();
        sorted.sort_by_key(|word| word.index());
        let mut joined = Vec::with_capacity(sorted.len());
        for word in sorted {
            if word.bits != 0 {
                word.push_onto(&mut joined);
            }
        }
        Self::from_tidy(joined.into())
    }

    fn from_ascending(words: impl Iterator<Item = Word>) -> Self {
        Self::from_tidy(words.filter(|word| word.bits != 0).collect())
    }

    fn from_tidy(words: Arc<[Word]>) -> Self {
        Self {
            words,
            kind: PhantomData,
        }
    }

    /// The same numbers as ids of another kind, without copying them.
    pub fn cast<J: Idx>(&self) -> BitSet<J> {
        BitSet::from_tidy(self.words.clone())
    }

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = I> + '_ {
        self.words.iter().flat_map(|word| word.ids())
    }

    pub fn first(&self) -> Option<I> {
        self.iter().next()
    }

    pub fn last(&self) -> Option<I> {
        let word = self.words.last()?;
        Some(I::from_usize(
            word.index() * 64 + word.bits.ilog2() as usize,
        ))
    }

    pub fn contains(&self, id: I) -> bool {
        let wanted = Word::of(id);
        self.words
            .binary_search_by_key(&wanted.index(), |word| word.index())
            .is_ok_and(|at| self.words[at].bits & wanted.bits != 0)
    }

    pub fn union(&self, other: &Self) -> Self {
        if self.is_empty() {
            other.clone()
        } else if other.is_empty() {
            self.clone()
        } else {
            let mut words = Vec::with_capacity(self.words.len() + other.words.len());
            for word in self.words.iter().merge(other.words()) {
                word.push_onto(&mut words);
            }
            Self::from_tidy(words.into())
        }
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::from_ascending(self.zip_words(other).map(|(word, bits)| word.without(bits)))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self::from_ascending(self.common_words(other))
    }

    /// The members in a range of ids.
    pub fn within(&self, range: IdRange<I>) -> Self {
        let start = self
            .words
            .partition_point(|word| word.index() < range.start.index() / 64);
        let end = self
            .words
            .partition_point(|word| word.index() <= range.end.index() / 64);
        let near = self.words[start..end].iter().flat_map(|word| word.ids());
        near.filter(|&id| range.contains(id)).collect()
    }

    /// Splits the set wherever the key changes from one member to the next.
    pub fn split_by<K: PartialEq>(&self, key: impl Fn(I) -> K) -> Vec<(K, Self)> {
        let chunks = self.iter().chunk_by(|&id| key(id));
        let chunks = chunks.into_iter();
        chunks.map(|(key, ids)| (key, ids.collect())).collect()
    }

    /// The members for which `is_kept` holds.
    pub fn filter(&self, mut is_kept: impl FnMut(I) -> bool) -> Self {
        self.iter().filter(|&id| is_kept(id)).collect()
    }

    /// The words of the intersection with `other`. Some of them may be empty.
    pub fn common_words<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Word> + 'a {
        self.zip_words(other).map(|(word, bits)| word.within(bits))
    }

    pub fn count_common(&self, other: &Self) -> usize {
        self.common_words(other).map(Word::count).sum()
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.words.len() <= other.words.len()
            && self
                .zip_words(other)
                .all(|(word, bits)| word.bits & !bits == 0)
    }

    pub fn outside(&self, mask: &BitMask<I>) -> Self {
        let words = self.words.iter();
        Self::from_ascending(words.map(|word| word.without(mask.bits[word.index()])))
    }

    pub fn count_inside(&self, mask: &BitMask<I>) -> usize {
        self.words
            .iter()
            .map(|word| word.within(mask.bits[word.index()]).count())
            .sum()
    }

    /// Each word of this set, zipped with the other set's bits at the same index.
    fn zip_words<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Word, u64)> + 'a {
        let mut theirs = other.words.iter().peekable();
        self.words.iter().map(move |&word| {
            while theirs.next_if(|next| next.index() < word.index()).is_some() {}
            let same_index = theirs.next_if(|next| next.index() == word.index());
            (word, same_index.map_or(0, |next| next.bits))
        })
    }
}

impl<'a, I: Idx> IntoIterator for &'a BitSet<I> {
    type Item = I;
    type IntoIter = Box<dyn Iterator<Item = I> + 'a>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new(self.iter())
    }
}

/// Each call copies the set, so one call should bring many ids.
impl<I: Idx> Extend<I> for BitSet<I> {
    fn extend<Ids: IntoIterator<Item = I>>(&mut self, ids: Ids) {
        *self = self.union(&ids.into_iter().collect());
    }
}

impl<I: Idx> FromIterator<I> for BitSet<I> {
    fn from_iter<Ids: IntoIterator<Item = I>>(ids: Ids) -> Self {
        let mut words = Vec::new();
        for id in ids {
            Word::of(id).push_onto(&mut words);
        }
        Self::from_words(&words)
    }
}

/// A dense, mutable set with a bit for every id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BitMask<I> {
    bits: Vec<u64>,
    kind: PhantomData<I>,
}

impl<I: Idx> BitMask<I> {
    /// An empty mask with room for `size` ids.
    pub fn new(size: usize) -> Self {
        Self {
            bits: vec![0; size.div_ceil(64)],
            kind: PhantomData,
        }
    }

    pub fn union_of<'a>(size: usize, sets: impl IntoIterator<Item = &'a BitSet<I>>) -> Self {
        let mut mask = Self::new(size);
        for set in sets {
            mask.add(set);
        }
        mask
    }

    pub fn add(&mut self, set: &BitSet<I>) {
        for word in set.words() {
            self.bits[word.index()] |= word.bits;
        }
    }

    pub fn contains(&self, id: I) -> bool {
        let wanted = Word::of(id);
        self.bits
            .get(wanted.index())
            .is_some_and(|bits| bits & wanted.bits != 0)
    }

    /// The mask's non-empty words.
    pub fn words(&self) -> impl Iterator<Item = Word> + '_ {
        self.bits
            .iter()
            .enumerate()
            .map(|(index, &bits)| Word::new(index, bits))
            .filter(|word| word.bits != 0)
    }

    pub fn to_set(&self) -> BitSet<I> {
        BitSet::from_tidy(self.words().collect())
    }
}

/// The ids that are in at least one of some sets, and those in at least two.
#[derive(Clone, Debug, Default)]
pub struct Occurrences<I> {
    pub once: BitMask<I>,
    pub twice: BitMask<I>,
}

impl<I: Idx> Occurrences<I> {
    pub fn among<'a>(size: usize, sets: impl IntoIterator<Item = &'a BitSet<I>>) -> Self {
        let mut once = BitMask::new(size);
        let mut twice = BitMask::new(size);
        for word in sets.into_iter().flat_map(BitSet::words) {
            twice.bits[word.index()] |= once.bits[word.index()] & word.bits;
            once.bits[word.index()] |= word.bits;
        }
        Self { once, twice }
    }
}
