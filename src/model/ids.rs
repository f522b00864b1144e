//! Indexes that cannot be mistaken for one another.
//!
//! Making an id from a number past `u32::MAX` panics, so check a number from an input against its list first.

use std::marker::PhantomData;
use std::ops::Range;

use oxc_index::{Idx, define_index_type};
use rayon::prelude::*;

define_index_type! {
    /// Indexes the `blocks` of one report or coverage, and means nothing outside it.
    pub struct BlockId = u32;
    DEFAULT = Self::new(0);
}

define_index_type! {
    /// Indexes the `files` of one report or coverage.
    pub struct FileId = u32;
    DEFAULT = Self::new(0);
}

define_index_type! {
    /// Indexes a coverage's `packages`.
    pub struct PackageId = u32;
    DEFAULT = Self::new(0);
}

define_index_type! {
    /// Indexes a coverage's `nodes`.
    pub struct NodeId = u32;
    DEFAULT = Self::new(0);
}

define_index_type! {
    /// Indexes a suite's `tests`.
    pub struct TestId = u32;
    DEFAULT = Self::new(0);
}

define_index_type! {
    /// Indexes one list of facts.
    pub struct FactId = u32;
    DEFAULT = Self::new(0);
}

/// A list that only one kind of id can index.
pub type IdVec<I, T> = oxc_index::IndexVec<I, T>;

/// The ids from `start` up to, but without, `end`. A `Range` of ids cannot be iterated in stable Rust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct IdRange<I> {
    pub start: I,
    pub end: I,
}

impl<I: Idx> IdRange<I> {
    pub fn new(start: I, end: I) -> Self {
        Self { start, end }
    }

    /// Every id of a list.
    pub fn of<T>(list: &IdVec<I, T>) -> Self {
        Self::new(I::from_usize(0), list.next_idx())
    }

    pub fn iter(self) -> Ids<I> {
        Ids {
            indexes: self.indexes(),
            kind: PhantomData,
        }
    }

    pub fn par_iter(self) -> impl IndexedParallelIterator<Item = I>
    where
        I: Send,
    {
        self.indexes().into_par_iter().map(I::from_usize)
    }

    pub fn len(self) -> usize {
        self.indexes().len()
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn contains(self, id: I) -> bool {
        self.range().contains(&id)
    }

    /// The ids as a `Range`, for slicing an [`IdVec`] and for `BTreeMap::range`. The ids of such a
    /// slice start again at zero.
    pub fn range(self) -> Range<I> {
        self.start..self.end
    }

    fn indexes(self) -> Range<usize> {
        self.start.index()..self.end.index()
    }
}

impl<I: Idx> IntoIterator for IdRange<I> {
    type Item = I;
    type IntoIter = Ids<I>;

    fn into_iter(self) -> Ids<I> {
        self.iter()
    }
}

/// Iterates over an [`IdRange`].
#[derive(Clone, Debug)]
pub struct Ids<I> {
    indexes: Range<usize>,
    kind: PhantomData<I>,
}

impl<I: Idx> Iterator for Ids<I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.indexes.next().map(I::from_usize)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indexes.size_hint()
    }

    fn nth(&mut self, skipped: usize) -> Option<I> {
        self.indexes.nth(skipped).map(I::from_usize)
    }
}

impl<I: Idx> DoubleEndedIterator for Ids<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I> {
        self.indexes.next_back().map(I::from_usize)
    }
}

impl<I: Idx> ExactSizeIterator for Ids<I> {}
