//! Finds the tests that can stand in for one, without comparing it with all the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::answer::Grade;
use super::package_tests::PackageTests;
use crate::analysis::Traced;
use crate::model::TestId;

/// The most stand-ins that are given for one test. A table may have thousands of equal rows.
const MOST_STAND_INS: usize = 50;

pub(super) struct StandInIndex<'a> {
    package: &'a PackageTests<'a>,
    /// The tests that make each step, by the step's id.
    by_step: FxHashMap<u64, Vec<TestId>>,
    /// The tests whose steps are not known, by their code.
    by_code: FxHashMap<&'a str, Vec<TestId>>,
}

impl<'a> StandInIndex<'a> {
    /// `tests` are in the order in which they are to be preferred.
    pub fn new(package: &'a PackageTests<'a>, tests: impl Iterator<Item = TestId>) -> Self {
        let mut by_step: FxHashMap<_, Vec<TestId>> = FxHashMap::default();
        let mut by_code: FxHashMap<_, Vec<TestId>> = FxHashMap::default();
        for test in tests.filter(|&test| package.may_stand_in(test)) {
            if let Some(steps) = package.steps(test) {
                for id in steps.all.iter().map(|placed| placed.step.id).unique() {
                    by_step.entry(id).or_default().push(test);
                }
            } else if let Some(code) = package.session.code_of(test) {
                by_code.entry(code.digest.as_str()).or_default().push(test);
            }
        }
        Self {
            package,
            by_step,
            by_code,
        }
    }

    /// The best stand-ins of a test, with its copies first.
    pub fn stand_ins(&self, test: TestId) -> Vec<(TestId, Grade)> {
        let package = self.package;
        let blocks = package.own_blocks(test);
        let mut found = Vec::new();
        let mut copies = 0;
        for &other in self.possible(test).unwrap_or_default() {
            let theirs = &package.session.suite().tests[other].blocks;
            if other == test || blocks.is_empty() || !blocks.is_subset(theirs) {
                continue;
            }
            let grade = package.grade(test, other);
            found.extend(grade.map(|grade| (other, grade)));
            copies += usize::from(grade == Some(Grade::Copy));
            if copies == MOST_STAND_INS {
                break;
            }
        }
        found.sort_by_key(|&(_, grade)| grade);
        found.truncate(MOST_STAND_INS);
        found
    }

    /// A stand-in makes all of a test's steps, so those that make its rarest one are enough.
    fn possible(&self, test: TestId) -> Option<&[TestId]> {
        match self.package.traced(test) {
            Traced::Followed(steps) => {
                let making = |id: u64| self.by_step.get(&id).map_or(&[][..], Vec::as_slice);
                let all = steps.own.iter().map(|placed| making(placed.step.id));
                all.min_by_key(|tests| tests.len())
            }
            Traced::Unknown => {
                let code = self.package.session.code_of(test)?;
                self.by_code.get(code.digest.as_str()).map(Vec::as_slice)
            }
            Traced::Stopped { .. } => None,
        }
    }
}
