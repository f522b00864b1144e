//! What a chosen group of tests runs, runs alone, and misses.

use super::Analysis;
use crate::model::{BlockId, BlockMask, BlockSet, IdVec, TestId, Word};

/// How a selection relates to a block, in the order in which they win a line's glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// It could have got here, and did not.
    Missed,
    /// No sound test outside the selection runs it.
    Only,
    Ran,
}

impl Reach {
    pub fn glyph(self) -> &'static str {
        ["✗", "◆", "│"][self as usize]
    }
}

#[derive(Debug)]
pub struct Selection {
    /// Ascending.
    pub tests: Vec<TestId>,
    pub ran: BlockMask,
    pub only: BlockSet,
    reachable: BlockMask,
}

impl Selection {
    /// Knows its tests, but nothing yet of their blocks.
    pub fn pending(analysis: &Analysis, mut tests: Vec<TestId>) -> Self {
        tests.sort_unstable();
        tests.dedup();
        let nothing = BlockMask::new(analysis.classes.len());
        Self {
            tests,
            ran: nothing.clone(),
            only: BlockSet::default(),
            reachable: nothing,
        }
    }

    pub fn new(analysis: &Analysis, tests: Vec<TestId>) -> Self {
        let tests = Self::pending(analysis, tests).tests;
        let suite = &analysis.suite;
        let mut is_other: IdVec<TestId, bool> = suite
            .ids()
            .iter()
            .map(|test| analysis.is_witness(test))
            .collect();
        tests.iter().for_each(|&test| is_other[test] = false);
        let ran = suite.union(tests.iter().copied());
        let alone = |mut word: Word| {
            for (_, bits) in suite
                .runners_of_word(word.index)
                .iter()
                .filter(|row| is_other[row.0])
            {
                word.bits &= !bits;
                if word.bits == 0 {
                    break;
                }
            }
            word
        };
        let only = BlockSet::from_words(&ran.words().map(alone).collect::<Vec<_>>());
        let zero_rows = tests
            .iter()
            .flat_map(|&test| suite.entries(test))
            .flat_map(|entry| &entry.reachable);
        let reachable = BlockMask::union_of(analysis.classes.len(), zero_rows);
        Self {
            tests,
            ran,
            only,
            reachable,
        }
    }

    pub fn contains(&self, test: TestId) -> bool {
        self.tests.binary_search(&test).is_ok()
    }

    pub fn reach(&self, block: BlockId) -> Option<Reach> {
        match self.ran.contains(block) {
            true if self.only.contains(block) => Some(Reach::Only),
            true => Some(Reach::Ran),
            false => self.reachable.contains(block).then_some(Reach::Missed),
        }
    }

    /// The block that says most about the selection: one that only it runs, else its least crowded.
    pub fn most_telling(&self, analysis: &Analysis) -> Option<BlockId> {
        let has_code = |&block: &BlockId| analysis.coverage().blocks[block].statements > 0;
        let suite = &analysis.suite;
        self.only
            .iter()
            .find(has_code)
            .or_else(|| self.only.iter().next())
            .or_else(|| {
                let mut words: Vec<Word> = self.ran.words().collect();
                words.sort_by_key(|word| suite.runners_of_word(word.index).len());
                let runners = |&block: &BlockId| suite.running(&BlockSet::from_iter([block])).len();
                words
                    .into_iter()
                    .take(8)
                    .flat_map(Word::blocks)
                    .min_by_key(runners)
            })
    }
}
