//! The tests that run all of another's blocks, nearest first. Tests with the same blocks and facts
//! are looked at as one group, so that a table of thousands of rows is not compared row by row.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::package_tests::PackageTests;
use crate::model::TestId;

pub(super) struct Neighbours<'a> {
    package: &'a PackageTests<'a>,
    groups: Vec<CoverageGroup>,
    group_of: BTreeMap<TestId, usize>,
}

struct CoverageGroup {
    /// Any one of the tests with these blocks and facts.
    example: TestId,
    /// The tests of the group that may be neighbours.
    members: BTreeSet<TestId>,
    /// The groups that run all of these blocks.
    supersets: OnceCell<Vec<usize>>,
}

impl<'a> Neighbours<'a> {
    /// At first no test is a neighbour.
    pub fn new(package: &'a PackageTests<'a>) -> Self {
        let session = package.session;
        let mut groups = Vec::new();
        let mut group_of = BTreeMap::new();
        let mut by_coverage = FxHashMap::default();
        for test in package.tests {
            let blocks = &session.suite().tests[test].blocks;
            let facts = &session.facts().tests[test];
            let group = *by_coverage.entry((blocks, facts)).or_insert(groups.len());
            if group == groups.len() {
                groups.push(CoverageGroup {
                    example: test,
                    members: BTreeSet::new(),
                    supersets: OnceCell::new(),
                });
            }
            group_of.insert(test, group);
        }
        Self {
            package,
            groups,
            group_of,
        }
    }

    /// Lets a test be a neighbour, if it may stand in.
    pub fn add(&mut self, test: TestId) {
        if self.package.may_stand_in(test) {
            self.groups[self.group_of[&test]].members.insert(test);
        }
    }

    /// The neighbours by `rank`, and then by their distance. `rank` is asked for one test of each
    /// group, and leaves the group out with `None`.
    pub fn nearest(
        &self,
        test: TestId,
        rank: impl Fn(TestId) -> Option<usize>,
    ) -> impl Iterator<Item = TestId> {
        let mut of_groups = Vec::new();
        for &group in self.supersets(test) {
            let group = &self.groups[group];
            if !group.members.is_empty()
                && let Some(rank) = rank(group.example)
            {
                let with_key = move |other| (rank, self.package.distance(test, other), other);
                of_groups.push(self.nearest_in(group, test).map(with_key));
            }
        }
        of_groups.into_iter().kmerge().map(|(_, _, other)| other)
    }

    fn supersets(&self, test: TestId) -> &[usize] {
        let group = &self.groups[self.group_of[&test]];
        group.supersets.get_or_init(|| {
            let blocks = &self.package.session.suite().tests[test].blocks;
            let tests = self.package.running_all(blocks);
            tests.map(|other| self.group_of[&other]).unique().collect()
        })
    }

    /// The other members, with those of the test's own function first.
    fn nearest_in(&self, group: &'a CoverageGroup, test: TestId) -> impl Iterator<Item = TestId> {
        let suite = self.package.session.suite();
        let own = suite.under(suite.function(test));
        let members = &group.members;
        let is_nearer = move |a: &&TestId, b: &&TestId| {
            a.index().abs_diff(test.index()) <= b.index().abs_diff(test.index())
        };
        let before = members.range(own.start..test).rev();
        let inside = before.merge_by(members.range(test..own.end), is_nearer);
        let before = members.range(..own.start).rev();
        let outside = before.merge_by(members.range(own.end..), is_nearer);
        let all = inside.chain(outside).copied();
        all.filter(move |&other| other != test)
    }
}
