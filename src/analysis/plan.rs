//! A smallest suite: which tests to keep, and what stands in for each of the others.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::stand_ins::cover_of;
use super::{Analysis, Verdict, cover};
use crate::base::text;
use crate::model::{BlockId, BlockSet, IdVec, SetIndex, Suite, TestId};

/// What the kept tests must preserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    /// Every block that runs
    #[default]
    Blocks,
    /// Also roughly how often: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 or more times
    Hits,
    /// Also exactly how often
    Counts,
    /// Every block, and every order of operations on shared data that `noren run --pairs` saw
    Pairs,
}

/// What to make smallest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    /// The number of tests
    #[default]
    Tests,
    /// Their recorded durations
    Time,
}

#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub by: Criterion,
    pub weigh: Weight,
    pub pinned: Vec<TestId>,
    /// Kept like unsound tests, and like them standing in for nothing.
    pub distrusted: Vec<TestId>,
    /// Groups of sound tests of which one each must stay, such as those that kill one mutant.
    pub one_of: Vec<Vec<TestId>>,
}

#[derive(Debug)]
pub struct Plan {
    suite: Arc<Suite>,
    pub kept: IdVec<TestId, bool>,
    /// `Tests` where time was asked for but no duration is known.
    pub weigh: Weight,
    /// In tests, or in microseconds.
    pub cost: u64,
    pub lower_bound: u64,
    /// What each test preserves. Empty for an unsound one, which stands in for nothing.
    duties: IdVec<TestId, BlockSet>,
}

/// A test that the plan drops.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub test: TestId,
    /// Its verdict against the kept tests alone.
    pub claim: Verdict,
    /// Never empty.
    pub covered_by: Vec<TestId>,
    /// Its twin also runs each block as often.
    pub same_counts: bool,
    /// The claim rests on work that a shared goroutine did.
    pub inferred: bool,
}

impl Criterion {
    pub fn name(self) -> &'static str {
        ["blocks", "hits", "counts", "pairs"][self as usize]
    }

    pub fn stricter(self) -> Option<Self> {
        match self {
            Self::Blocks => Some(Self::Hits),
            Self::Hits => Some(Self::Counts),
            Self::Counts | Self::Pairs => None,
        }
    }
}

impl Plan {
    pub fn new(suite: &Arc<Suite>, goal: &Goal) -> Self {
        let mut duties = duties(suite, goal);
        let mut pinned: IdVec<TestId, bool> = suite
            .tests
            .iter()
            .map(|test| !test.sound || !test.has_own_blocks)
            .collect();
        if goal.by == Criterion::Pairs {
            suite
                .ids()
                .iter()
                .for_each(|test| pinned[test] |= suite.entry(test).orders.is_none());
        }
        goal.pinned
            .iter()
            .chain(&goal.distrusted)
            .for_each(|&test| pinned[test] = true);
        let durations = durations(suite).filter(|_| goal.weigh == Weight::Time);
        let weigh = if durations.is_some() {
            Weight::Time
        } else {
            Weight::Tests
        };
        let costs = durations.unwrap_or_else(|| vec![1; duties.len()]);
        let mut solution = cover::solve(&duties.raw, &costs, &pinned.raw);
        add_groups(&mut duties, &goal.one_of);
        // Groups that are met anyway should not reshuffle a plan.
        if !goal
            .one_of
            .iter()
            .all(|tests| tests.iter().any(|&test| solution.chosen[test.index()]))
        {
            solution = cover::solve(&duties.raw, &costs, &pinned.raw);
        }
        Self {
            suite: suite.clone(),
            kept: solution.chosen.into(),
            weigh,
            cost: solution.cost,
            lower_bound: solution.lower_bound,
            duties,
        }
    }

    pub fn is_proven(&self) -> bool {
        self.cost == self.lower_bound
    }

    pub fn keep(&self) -> Vec<TestId> {
        self.suite
            .ids()
            .iter()
            .filter(|&test| self.kept[test])
            .collect()
    }

    pub fn drop(&self) -> Vec<TestId> {
        self.suite
            .ids()
            .iter()
            .filter(|&test| !self.kept[test])
            .collect()
    }

    /// "proven minimum", or both bounds.
    pub fn proof(&self) -> String {
        let seconds = |microseconds: u64| text::seconds(microseconds as f64 / 1e6);
        match (self.weigh, self.is_proven()) {
            (Weight::Tests, true) => "proven minimum".to_owned(),
            (Weight::Time, true) => format!("{}, proven minimum", seconds(self.cost)),
            (Weight::Tests, false) => {
                format!(
                    "not proven: the minimum is between {} and {}",
                    self.lower_bound, self.cost
                )
            }
            (Weight::Time, false) => format!(
                "not proven: the minimum is between {} and {}",
                seconds(self.lower_bound),
                seconds(self.cost)
            ),
        }
    }

    /// In the order of the tests.
    pub fn candidates(&self) -> Vec<Candidate> {
        let (suite, duties) = (&self.suite, &self.duties);
        let index = SetIndex::new(duties.iter_enumerated().filter(|row| self.kept[row.0]));
        let sizes: IdVec<TestId, usize> =
            IdVec::from_vec(duties.par_iter().map(BlockSet::len).collect());
        let describe = |test: TestId| {
            let holders = index
                .possible_supersets(&duties[test])
                .filter(|&other| duties[test].is_subset(&duties[other]));
            let covered_by = holders
                .min_by_key(|&other| (sizes[other], other.index().abs_diff(test.index())))
                .map_or_else(
                    || cover_of(&duties[test], &index, |other| &duties[other], |_| true),
                    |one| vec![one],
                );
            let blocks = &suite.tests[test].blocks;
            let claim = match covered_by[..] {
                [one] if suite.tests[one].blocks == *blocks => Verdict::Duplicate,
                [_] => Verdict::Subsumed,
                _ => Verdict::Covered,
            };
            let inferred = covered_by
                .iter()
                .chain([&test])
                .any(|&other| suite.inferred(other).count_common(blocks) > 0);
            Candidate {
                test,
                claim,
                same_counts: claim == Verdict::Duplicate
                    && suite.counts(test) == suite.counts(covered_by[0]),
                inferred,
                covered_by,
            }
        };
        self.drop().into_par_iter().map(describe).collect()
    }
}

impl Candidate {
    /// Lowest for the strongest claim.
    pub fn rank(&self) -> (bool, Verdict, bool, usize) {
        (
            self.inferred,
            self.claim,
            !self.same_counts,
            self.covered_by.len(),
        )
    }

    pub fn reason(&self, analysis: &Analysis) -> String {
        let names = self
            .covered_by
            .iter()
            .map(|&other| analysis.name_seen_from(other, self.test));
        let relation = match self.claim {
            Verdict::Duplicate if self.same_counts => "same blocks and counts as",
            Verdict::Duplicate => "same blocks as",
            Verdict::Subsumed => "inside",
            _ => "covered by",
        };
        format!(
            "{relation} {}{}",
            text::some_of(names, 3),
            if self.inferred { " (inferred)" } else { "" }
        )
    }
}

fn duties(suite: &Suite, goal: &Goal) -> IdVec<TestId, BlockSet> {
    let mut duties: IdVec<TestId, BlockSet> = match goal.by {
        Criterion::Blocks => suite.tests.iter().map(|test| test.blocks.clone()).collect(),
        Criterion::Hits => {
            let bucket =
                |count: u64| [2, 3, 4, 8, 16, 32, 128].partition_point(|&least| least <= count);
            let of = |test| {
                suite
                    .counts(test)
                    .iter()
                    .map(|(block, count)| BlockId::new(block.index() * 8 + bucket(count)))
                    .collect()
            };
            suite.ids().par_iter().map(of).collect::<Vec<_>>().into()
        }
        Criterion::Pairs => {
            let mut ids = FxHashMap::default();
            let mut id = |order| {
                let next = suite.coverage.blocks.len() + ids.len();
                *ids.entry(order).or_insert(BlockId::new(next))
            };
            suite
                .ids()
                .iter()
                .map(|test| {
                    suite.tests[test].blocks.union(
                        &suite
                            .orders(test)
                            .into_iter()
                            .flatten()
                            .map(&mut id)
                            .collect(),
                    )
                })
                .collect()
        }
        Criterion::Counts => {
            let mut ids = FxHashMap::default();
            let mut id = |row| {
                let next = ids.len();
                *ids.entry(row).or_insert(BlockId::new(next))
            };
            suite
                .ids()
                .iter()
                .map(|test| suite.counts(test).iter().map(&mut id).collect())
                .collect()
        }
    };
    for test in suite
        .ids()
        .iter()
        .filter(|&test| !suite.tests[test].sound)
        .chain(goal.distrusted.iter().copied())
    {
        duties[test] = BlockSet::default();
    }
    duties
}

fn add_groups(duties: &mut IdVec<TestId, BlockSet>, groups: &[Vec<TestId>]) {
    let first = duties
        .iter()
        .filter_map(BlockSet::last)
        .max()
        .map_or(0, |last| last.index() + 1);
    let mut extra = vec![Vec::new(); duties.len()];
    for (duty, tests) in (first..).zip(groups) {
        tests
            .iter()
            .for_each(|&test| extra[test.index()].push(BlockId::new(duty)));
    }
    duties
        .iter_mut()
        .zip(extra)
        .for_each(|(own, extra)| *own = own.union(&BlockSet::from_iter(extra)));
}

/// In microseconds. A test without one is taken to be typical.
fn durations(suite: &Suite) -> Option<Vec<u64>> {
    /// Keeps the sum of millions of tests exact in an `f64`.
    const LONGEST: u64 = 3_600_000_000;
    let known = |test: TestId| {
        suite
            .entry(test)
            .seconds
            .map(|seconds| ((seconds * 1e6) as u64).clamp(1, LONGEST))
    };
    let mut sorted: Vec<u64> = suite.ids().iter().filter_map(known).collect();
    sorted.sort_unstable();
    let median = *sorted.get(sorted.len() / 2)?;
    Some(
        suite
            .ids()
            .iter()
            .map(|test| known(test).unwrap_or(median))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Level, Report};
    use crate::testing::{any_report, coverage_of, report, seeded};

    fn kept(report: &Report, goal: &Goal) -> String {
        let suite = Arc::new(Suite::new(coverage_of(report), Level::Leaf));
        Plan::new(&suite, goal)
            .keep()
            .into_iter()
            .map(|test| suite.name(test))
            .collect()
    }

    #[test]
    fn each_criterion_tells_more_tests_apart() {
        let mut report = report(1, &[("A", &[]), ("B", &[]), ("C", &[])]);
        for (entry, count) in report.entries.iter_mut().zip([3, 4, 7]) {
            entry.counts = [(BlockId::new(0), count)].into_iter().collect();
        }
        let by = |by| {
            kept(
                &report,
                &Goal {
                    by,
                    ..Goal::default()
                },
            )
        };
        assert_eq!(
            [Criterion::Blocks, Criterion::Hits, Criterion::Counts].map(by),
            ["A", "AB", "ABC"]
        );
    }

    #[test]
    fn time_pins_and_groups_steer_the_choice() {
        let mut report = report(2, &[("A", &[0, 1]), ("B", &[0]), ("C", &[1])]);
        for (entry, seconds) in report.entries.iter_mut().zip([5.0, 1.0, 1.0]) {
            entry.seconds = Some(seconds);
        }
        assert_eq!(kept(&report, &Goal::default()), "A");
        assert_eq!(
            kept(
                &report,
                &Goal {
                    weigh: Weight::Time,
                    ..Goal::default()
                }
            ),
            "BC"
        );
        assert_eq!(
            kept(
                &report,
                &Goal {
                    pinned: vec![TestId::new(1)],
                    ..Goal::default()
                }
            ),
            "AB"
        );
        assert_eq!(
            kept(
                &report,
                &Goal {
                    one_of: vec![vec![TestId::new(1)], vec![TestId::new(2)]],
                    ..Goal::default()
                }
            ),
            "BC"
        );
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn only_redundant_tests_go_and_sound_kept_ones_stand_in(report in any_report(), hits: bool) {
            let analysis = Analysis::of(coverage_of(&report), Level::Leaf);
            let suite = &analysis.suite;
            let plan = Plan::new(suite, &Goal { by: if hits { Criterion::Hits } else { Criterion::Blocks }, ..Goal::default() });
            for Candidate { test, covered_by, .. } in plan.candidates() {
                prop_assert!(analysis.tests[test].verdict.is_redundant());
                prop_assert!(covered_by.iter().all(|&other| plan.kept[other] && suite.tests[other].sound));
                prop_assert!(suite.tests[test].blocks.is_subset(&suite.union(covered_by).to_set()));
            }
        }
    }
}
