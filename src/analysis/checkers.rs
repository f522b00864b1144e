//! Which tests check each line. A test does if one of its checks fails for a mutant of that line.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Evidence, Mutant, MutantResult, TestReaction};
use crate::model::{FileId, Suite, TestId, TestSet};

#[derive(Debug, Default)]
pub struct Checkers {
    /// The lines on which a mutant was tried, by the numbers that the recording has for them.
    lines: BTreeMap<(FileId, u32), LineCheckers>,
    /// The tests that notice nothing, each with the functions that it calls.
    pub notices_nothing: BTreeMap<TestId, Vec<String>>,
}

/// The tests that get to a line's mutants. Each is in just one of the sets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineCheckers {
    pub checking: TestSet,
    /// The tests that crash or hang for some mutant, and fail no check for any.
    crashing: TestSet,
    passing: TestSet,
    /// The tests that may yet turn out to check the line.
    pub unknown: TestSet,
}

/// How many tests check a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckerCount {
    Exactly(usize),
    /// Some tests have no result yet. The number is above zero.
    AtLeast(usize),
}

/// What some tests do for a line that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionCheck {
    /// The tests check the line, and no other test does.
    Only,
    Checks,
    OnlyRuns,
}

impl Checkers {
    pub fn of(evidence: &Evidence, suite: &Suite) -> Self {
        let mut by_line: BTreeMap<(FileId, u32), Vec<&Mutant>> = BTreeMap::new();
        for mutant in evidence.mutants() {
            let place = (mutant.file, mutant.mutation.line);
            by_line.entry(place).or_default().push(mutant);
        }
        let is_tried = |mutant: &&Mutant| evidence.results(mutant).next().is_some();
        by_line.retain(|_, mutants| mutants.iter().any(is_tried));
        let of_line = |(place, mutants): ((FileId, u32), Vec<&Mutant>)| {
            Some((place, LineCheckers::of(evidence, suite, &mutants)?))
        };
        let packages = evidence.packages.values();
        Self {
            lines: by_line.into_par_iter().filter_map(of_line).collect(),
            notices_nothing: packages
                .flat_map(|results| results.notices_nothing.clone())
                .collect(),
        }
    }

    pub fn on(&self, file: FileId, line: u32) -> Option<&LineCheckers> {
        self.lines.get(&(file, line))
    }

    /// A file's lines on which a mutant was tried, in their order.
    pub fn in_file(&self, file: FileId) -> impl DoubleEndedIterator<Item = (u32, &LineCheckers)> {
        let own = self.lines.range((file, 0)..=(file, u32::MAX));
        own.map(|(&(_, line), checkers)| (line, checkers))
    }

    pub fn all(&self) -> impl Iterator<Item = &LineCheckers> {
        self.lines.values()
    }
}

impl LineCheckers {
    /// `None` if no test that can be trusted gets to any of the mutants.
    fn of(evidence: &Evidence, suite: &Suite, mutants: &[&Mutant]) -> Option<Self> {
        let mut line = Self::default();
        for mutant in mutants {
            let own = Self::of_mutant(evidence, suite, mutant);
            line.checking = line.checking.union(&own.checking);
            line.crashing = line.crashing.union(&own.crashing);
            line.passing = line.passing.union(&own.passing);
            line.unknown = line.unknown.union(&own.unknown);
        }
        line.unknown = line.unknown.minus(&line.checking);
        let not_harmless = line.checking.union(&line.unknown);
        line.crashing = line.crashing.minus(&not_harmless);
        line.passing = line.passing.minus(&not_harmless).minus(&line.crashing);
        (line != Self::default()).then_some(line)
    }

    fn of_mutant(evidence: &Evidence, suite: &Suite, mutant: &Mutant) -> Self {
        let trusts = |test: TestId| evidence.trusts(suite, test);
        let reaching = mutant.reaching(suite).filter(trusts);
        let mut checking = TestSet::default();
        let mut crashing = TestSet::default();
        let mut passing = TestSet::default();
        for result in evidence.results(mutant).filter(|it| !it.needs_retry) {
            checking = checking.union(&result.checking().filter(trusts));
            crashing = crashing.union(&result.crashing());
            passing = passing.union(&result.passed.minus(&in_unexplained_kills(result)));
        }
        // A test that never gets to the mutant fails for what another did, such as fill a cache.
        if checking.count_common(&reaching) > 0 {
            checking = checking.intersection(&reaching);
        }
        let others = reaching.minus(&checking);
        Self {
            crashing: others.intersection(&crashing),
            passing: others.intersection(&passing).minus(&crashing),
            unknown: others.minus(&crashing).minus(&passing),
            checking,
        }
    }

    /// The line's answer, were these tests gone.
    pub fn without(&self, gone: &TestSet) -> Self {
        Self {
            checking: self.checking.minus(gone),
            crashing: self.crashing.minus(gone),
            passing: self.passing.minus(gone),
            unknown: self.unknown.minus(gone),
        }
    }

    /// `None` while no test is known to check the line, and some test may.
    pub fn count(&self) -> Option<CheckerCount> {
        match (self.checking.len(), self.unknown.is_empty()) {
            (known, true) => Some(CheckerCount::Exactly(known)),
            (0, false) => None,
            (known, false) => Some(CheckerCount::AtLeast(known)),
        }
    }

    /// The tests that are known to run the line and not to check it.
    pub fn only_running(&self) -> TestSet {
        self.passing.union(&self.crashing)
    }

    pub fn reaction_of(&self, test: TestId) -> Option<TestReaction> {
        if self.checking.contains(test) {
            Some(TestReaction::Checks)
        } else if self.crashing.contains(test) {
            Some(TestReaction::Crashes)
        } else {
            self.passing.contains(test).then_some(TestReaction::Passes)
        }
    }

    /// `None` if the tests do not run the line, or if it is not known what they do for it.
    pub fn of_selection(&self, tests: &TestSet) -> Option<SelectionCheck> {
        if self.is_checked_by(tests)? {
            let is_alone = self.checking.is_subset(tests) && self.unknown.is_subset(tests);
            return Some(if is_alone {
                SelectionCheck::Only
            } else {
                SelectionCheck::Checks
            });
        }
        let runs = self.passing.count_common(tests) + self.crashing.count_common(tests) > 0;
        runs.then_some(SelectionCheck::OnlyRuns)
    }

    /// Whether one of these tests checks the line. `None` if that is not known.
    pub fn is_checked_by(&self, tests: &TestSet) -> Option<bool> {
        if self.checking.count_common(tests) > 0 {
            return Some(true);
        }
        (self.unknown.count_common(tests) == 0).then_some(false)
    }

    /// Whether tests check the line, and none is known to once these are gone.
    pub fn is_at_stake_without(&self, gone: &TestSet) -> bool {
        !self.checking.is_empty() && self.checking.is_subset(gone)
    }
}

/// The tests that killed a mutant together, where none of them is known to do so by itself.
fn in_unexplained_kills(result: &MutantResult) -> TestSet {
    let singles = result.single_killers(|_| true);
    let groups = result.kills.iter().map(|kill| &kill.tests);
    let unexplained = groups.filter(|tests| tests.count_common(&singles) == 0);
    unexplained.flat_map(TestSet::iter).collect()
}

/// Whether a test has met each listed mutant of its code, and `other` checks all that it does.
pub fn checks_no_more(evidence: &Evidence, suite: &Suite, test: TestId, other: TestId) -> bool {
    let blocks = &suite.tests[test].blocks;
    let files = blocks.iter().map(|block| suite.coverage.blocks[block].file);
    let listed = files.dedup().filter_map(|file| evidence.files.get(&file));
    let mut mutants = listed
        .flat_map(|file| &file.mutants)
        .filter(|mutant| mutant.left_out.is_none() && blocks.contains(mutant.block))
        .peekable();
    let is_no_more = |mutant: &Mutant| {
        let Some(result) = evidence.result(suite.package_id(test), mutant) else {
            return false;
        };
        let checking = result.checking();
        if checking.contains(test) {
            return checking.contains(other);
        }
        result.passed.contains(test) || result.crashing().contains(test)
    };
    mutants.peek().is_some() && mutants.all(is_no_more)
}

impl CheckerCount {
    pub fn known(self) -> usize {
        match self {
            Self::Exactly(tests) | Self::AtLeast(tests) => tests,
        }
    }

    pub fn is_exact(self) -> bool {
        matches!(self, Self::Exactly(_))
    }

    /// The count in a column of figures: `4`, or `4+`.
    pub fn figure(self) -> String {
        match self {
            Self::Exactly(tests) => tests.to_string(),
            Self::AtLeast(tests) => format!("{tests}+"),
        }
    }
}

impl Display for CheckerCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(0) => f.write_str("checked by none"),
            Self::Exactly(tests) => write!(f, "checked by {tests}"),
            Self::AtLeast(tests) => write!(f, "checked by at least {tests}"),
        }
    }
}

impl SelectionCheck {
    pub fn glyph(self) -> &'static str {
        match self {
            Self::Only => "◆",
            Self::Checks => "✓",
            Self::OnlyRuns => "!",
        }
    }
}
