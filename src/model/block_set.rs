//! Sets of blocks as bits. A test runs whole functions, whose blocks are neighbours, so a few words hold it.

use std::sync::Arc;

use super::BlockId;

/// Blocks `64 * index` up to `64 * index + 63`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word {
    pub index: usize,
    pub bits: u64,
}

impl Word {
    pub fn of(block: BlockId) -> Self {
        Self {
            index: block.index() / 64,
            bits: 1 << (block.index() % 64),
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = BlockId> {
        let mut bits = self.bits;
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(BlockId::new(self.index * 64 + bit))
        })
    }

    /// Adds to a list of words, joining the last one if it has the same index.
    #[inline]
    pub fn push_onto(self, words: &mut Vec<Word>) {
        match words.last_mut() {
            Some(last) if last.index == self.index => last.bits |= self.bits,
            _ => words.push(self),
        }
    }
}

/// A sparse, immutable set: only its non-empty words, ascending. Cloning is free.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockSet(Arc<[Word]>);

impl BlockSet {
    /// Takes words in any order, repeated or empty.
    pub fn from_words(words: &[Word]) -> Self {
        if words.is_sorted_by(|a, b| a.index < b.index) && words.iter().all(|word| word.bits != 0) {
            return Self(words.into());
        }
        let mut sorted = words.to_vec();
        sorted.sort_by_key(|word| word.index);
        let mut joined = Vec::with_capacity(sorted.len());
        sorted
            .into_iter()
            .filter(|word| word.bits != 0)
            .for_each(|word| word.push_onto(&mut joined));
        Self(joined.into())
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0
            .iter()
            .map(|word| word.bits.count_ones() as usize)
            .sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = BlockId> + '_ {
        self.0.iter().flat_map(|word| word.blocks())
    }

    pub fn last(&self) -> Option<BlockId> {
        self.0
            .last()
            .map(|word| BlockId::new(word.index * 64 + word.bits.ilog2() as usize))
    }

    pub fn contains(&self, block: BlockId) -> bool {
        let wanted = Word::of(block);
        let found = self
            .0
            .binary_search_by_key(&wanted.index, |word| word.index);
        found.is_ok_and(|at| self.0[at].bits & wanted.bits != 0)
    }

    pub fn union(&self, other: &Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => Self::from_words(&[self.words(), other.words()].concat()),
        }
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::from_nonempty(self.beside(other).map(|(word, bits)| Word {
            bits: word.bits & !bits,
            ..word
        }))
    }

    pub fn common_words<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Word> + 'a {
        self.beside(other).map(|(word, bits)| Word {
            bits: word.bits & bits,
            ..word
        })
    }

    pub fn count_common(&self, other: &Self) -> usize {
        self.beside(other)
            .map(|(word, bits)| (word.bits & bits).count_ones() as usize)
            .sum()
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self
                .beside(other)
                .all(|(word, bits)| word.bits & !bits == 0)
    }

    pub fn outside(&self, mask: &BlockMask) -> Self {
        Self::from_nonempty(self.0.iter().map(|&word| Word {
            bits: word.bits & !mask.0[word.index],
            ..word
        }))
    }

    pub fn count_inside(&self, mask: &BlockMask) -> usize {
        self.0
            .iter()
            .map(|word| (word.bits & mask.0[word.index]).count_ones() as usize)
            .sum()
    }

    /// Each word of this set, with the other set's bits at the same index.
    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Word, u64)> + 'a {
        let mut theirs = other.0.iter().peekable();
        self.0.iter().map(move |&word| {
            while theirs.next_if(|next| next.index < word.index).is_some() {}
            (
                word,
                theirs
                    .next_if(|next| next.index == word.index)
                    .map_or(0, |next| next.bits),
            )
        })
    }

    fn from_nonempty(ascending: impl Iterator<Item = Word>) -> Self {
        Self(ascending.filter(|word| word.bits != 0).collect())
    }
}

impl FromIterator<BlockId> for BlockSet {
    fn from_iter<I: IntoIterator<Item = BlockId>>(blocks: I) -> Self {
        let mut words = Vec::new();
        blocks
            .into_iter()
            .for_each(|block| Word::of(block).push_onto(&mut words));
        Self::from_words(&words)
    }
}

/// A dense, mutable set with a bit for every block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockMask(Vec<u64>);

impl BlockMask {
    pub fn new(blocks: usize) -> Self {
        Self(vec![0; blocks.div_ceil(64)])
    }

    pub fn union_of<'a>(blocks: usize, sets: impl IntoIterator<Item = &'a BlockSet>) -> Self {
        let mut mask = Self::new(blocks);
        sets.into_iter().for_each(|set| mask.add(set));
        mask
    }

    /// The blocks in at least one of `sets`, and those in at least two.
    pub fn once_and_twice<'a>(
        blocks: usize,
        sets: impl IntoIterator<Item = &'a BlockSet>,
    ) -> (Self, Self) {
        let (mut once, mut twice) = (Self::new(blocks), Self::new(blocks));
        for word in sets.into_iter().flat_map(BlockSet::words) {
            twice.0[word.index] |= once.0[word.index] & word.bits;
            once.0[word.index] |= word.bits;
        }
        (once, twice)
    }

    pub fn add(&mut self, set: &BlockSet) {
        set.words()
            .iter()
            .for_each(|word| self.0[word.index] |= word.bits);
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.0
            .get(block.index() / 64)
            .is_some_and(|bits| bits >> (block.index() % 64) & 1 == 1)
    }

    pub fn words(&self) -> impl Iterator<Item = Word> + '_ {
        self.0
            .iter()
            .enumerate()
            .filter(|(_, bits)| **bits != 0)
            .map(|(index, &bits)| Word { index, bits })
    }

    pub fn to_set(&self) -> BlockSet {
        BlockSet(self.words().collect())
    }
}
