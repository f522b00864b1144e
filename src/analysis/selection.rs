//! What a chosen group of tests runs, runs alone, and misses.

use serde::Serialize;

use super::judge::Analysis;
use super::scopes::Scopes;
use crate::model::{BlockId, BlockMask, BlockSet, IdVec, Suite, TestId, TestSet, Word};

/// How a selection relates to a block, in the order in which they win a line's glyph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// The selected tests could have got to the block, and did not.
    Missed,
    /// No sound test outside the selection runs it.
    Only,
    Ran,
}

impl Reach {
    pub fn glyph(self) -> &'static str {
        match self {
            Self::Missed => "◇",
            Self::Only => "◆",
            Self::Ran => "│",
        }
    }
}

#[derive(Debug)]
pub struct Selection {
    pub tests: TestSet,
    pub ran: BlockMask,
    pub only: BlockSet,
    reachable: BlockMask,
}

impl Selection {
    /// A selection that has its tests, but nothing yet of their blocks.
    pub fn pending(analysis: &Analysis, tests: TestSet) -> Self {
        let blocks = analysis.classes.len();
        Self {
            tests,
            ran: BlockMask::new(blocks),
            only: BlockSet::default(),
            reachable: BlockMask::new(blocks),
        }
    }

    pub fn new(analysis: &Analysis, scopes: &Scopes, tests: TestSet) -> Self {
        let suite = &analysis.suite;
        let mut selection = Self::pending(analysis, tests);
        let mut is_other: IdVec<TestId, bool> = suite
            .ids()
            .iter()
            .map(|test| analysis.can_stand_in(test))
            .collect();
        for test in &selection.tests {
            is_other[test] = false;
            selection.ran.add(&suite.tests[test].blocks);
        }
        selection.reachable = scopes.reachable(suite, &selection.tests);
        let only: Vec<Word> = selection
            .ran
            .words()
            .map(|word| run_by_no_other(suite, word, &is_other))
            .collect();
        selection.only = BlockSet::from_words(&only);
        selection
    }

    pub fn contains(&self, test: TestId) -> bool {
        self.tests.contains(test)
    }

    pub fn reach(&self, block: BlockId) -> Option<Reach> {
        if !self.ran.contains(block) {
            self.reachable.contains(block).then_some(Reach::Missed)
        } else if self.only.contains(block) {
            Some(Reach::Only)
        } else {
            Some(Reach::Ran)
        }
    }

    /// The block that says most about the selection: one that only it runs, else its least crowded.
    pub fn most_telling(&self, analysis: &Analysis) -> Option<BlockId> {
        let has_code = |&block: &BlockId| analysis.coverage().blocks[block].statements > 0;
        self.only
            .iter()
            .find(has_code)
            .or_else(|| self.only.iter().next())
            .or_else(|| self.least_crowded(&analysis.suite))
    }

    fn least_crowded(&self, suite: &Suite) -> Option<BlockId> {
        const WORDS_TRIED: usize = 8;

        let mut words: Vec<Word> = self.ran.words().collect();
        words.sort_by_key(|word| suite.runners.holders(word.index()).len());
        words
            .into_iter()
            .take(WORDS_TRIED)
            .flat_map(Word::blocks)
            .min_by_key(|&block| suite.running(&BlockSet::from_iter([block])).len())
    }
}

fn run_by_no_other(suite: &Suite, mut word: Word, is_other: &IdVec<TestId, bool>) -> Word {
    for holder in suite.runners.holders(word.index()) {
        if is_other[holder.test] {
            word = word.without(holder.bits);
            if word.bits == 0 {
                break;
            }
        }
    }
    word
}
