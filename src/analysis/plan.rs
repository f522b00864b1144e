//! A smallest suite: which tests to keep, and what stands in for each of the others.

use std::sync::Arc;

use oxc_index::index_vec;
use rayon::prelude::*;

use super::cover;
use super::goal::{Criterion, Goal, Weight};
use super::judge::Analysis;
use super::requirements::{self, RequirementId, RequirementSet};
use super::stand_ins::cover_of;
use super::verdict::Verdict;
use crate::base::text;
use crate::model::{IdVec, SetIndex, Suite, TestId, TestSet};

#[derive(Debug)]
pub struct Plan {
    suite: Arc<Suite>,
    pub kept: IdVec<TestId, bool>,
    /// What the plan makes smallest. It is `Tests` where time was asked for but no duration is
    /// known.
    pub weigh: Weight,
    /// The cost of the kept tests, as their number or in microseconds.
    pub cost: u64,
    pub lower_bound: u64,
    met_by_test: IdVec<TestId, RequirementSet>,
}

impl Plan {
    pub fn new(suite: &Arc<Suite>, goal: &Goal) -> Self {
        let mut met_by_test = requirements::of_tests(suite, goal);
        let pinned = pinned(suite, goal);
        let durations = match goal.weigh {
            Weight::Tests => None,
            Weight::Time => durations(suite),
        };
        let weigh = if durations.is_some() {
            Weight::Time
        } else {
            Weight::Tests
        };
        let costs = durations.unwrap_or_else(|| index_vec![1; met_by_test.len()]);

        let mut solution = cover::solve(&met_by_test, &costs, &pinned);
        requirements::add_groups(&mut met_by_test, &goal.one_of);
        // Groups that are met anyway should not reshuffle a plan.
        let is_met = |group: &Vec<TestId>| group.iter().any(|&test| solution.chosen[test]);
        if !goal.one_of.iter().all(is_met) {
            solution = cover::solve(&met_by_test, &costs, &pinned);
        }
        Self {
            suite: suite.clone(),
            kept: solution.chosen,
            weigh,
            cost: solution.cost,
            lower_bound: solution.lower_bound,
            met_by_test,
        }
    }

    pub fn is_proven(&self) -> bool {
        self.cost == self.lower_bound
    }

    pub fn keep(&self) -> TestSet {
        let tests = self.suite.ids().iter();
        tests.filter(|&test| self.kept[test]).collect()
    }

    pub fn left_out(&self) -> TestSet {
        let tests = self.suite.ids().iter();
        tests.filter(|&test| !self.kept[test]).collect()
    }

    /// How sure the plan is, in words: "proven minimum", or the bounds that the minimum lies
    /// between.
    pub fn proof(&self) -> String {
        let amount = |cost: u64| match self.weigh {
            Weight::Tests => cost.to_string(),
            Weight::Time => text::seconds(cost as f64 / 1e6),
        };
        let cost = amount(self.cost);
        if !self.is_proven() {
            let least = amount(self.lower_bound);
            return format!("not proven: the minimum is between {least} and {cost}");
        }
        match self.weigh {
            Weight::Tests => "proven minimum".to_owned(),
            Weight::Time => format!("{cost}, proven minimum"),
        }
    }

    /// The tests that the plan leaves out, each with its stand-ins, in the order of the tests.
    pub fn candidates(&self) -> Vec<LeftOutTest> {
        let kept = self
            .met_by_test
            .iter_enumerated()
            .filter(|&(test, _)| self.kept[test]);
        let index = SetIndex::new(kept);
        let sizes = IdVec::from_vec(
            self.met_by_test
                .par_iter()
                .map(RequirementSet::len)
                .collect(),
        );
        Vec::from_iter(&self.left_out())
            .into_par_iter()
            .map(|test| LeftOutTest::new(&self.suite, test, self.stand_ins(test, &index, &sizes)))
            .collect()
    }

    /// The smallest and nearest kept test that meets all the requirements of a dropped one, or else a few that share them.
    fn stand_ins(
        &self,
        test: TestId,
        kept: &SetIndex<RequirementId>,
        sizes: &IdVec<TestId, usize>,
    ) -> Vec<TestId> {
        let met_by_test = &self.met_by_test[test];
        let superset = kept
            .possible_supersets(met_by_test)
            .filter(|&other| met_by_test.is_subset(&self.met_by_test[other]))
            .min_by_key(|&other| (sizes[other], other.index().abs_diff(test.index())));
        match superset {
            Some(one) => vec![one],
            None => cover_of(
                met_by_test,
                kept,
                |other| &self.met_by_test[other],
                |_| true,
            ),
        }
    }
}

/// The tests that stay because they were asked for, or because too little is known of them.
fn pinned(suite: &Suite, goal: &Goal) -> IdVec<TestId, bool> {
    let lacks_record = |test: TestId| match goal.by {
        Criterion::Pairs => suite.entry(test).orders.is_none(),
        Criterion::Facts => goal.facts.tests[test].is_none(),
        Criterion::Blocks | Criterion::Hits | Criterion::Counts => false,
    };
    let mut pinned: IdVec<TestId, bool> = suite
        .tests
        .iter_enumerated()
        .map(|(id, test)| !test.sound || !test.has_own_blocks || lacks_record(id))
        .collect();
    for test in goal.pinned.iter().chain(goal.distrusted.iter().copied()) {
        pinned[test] = true;
    }
    pinned
}

/// Each test's duration in microseconds, or `None` if none is known. A test without one gets the
/// median.
fn durations(suite: &Suite) -> Option<IdVec<TestId, u64>> {
    /// The cap on one duration, which keeps the sum of millions of tests exact in an `f64`.
    const LONGEST: u64 = 3_600_000_000;

    let known = |test: TestId| {
        let seconds = suite.entry(test).seconds?;
        Some(((seconds * 1e6) as u64).clamp(1, LONGEST))
    };
    let mut sorted: Vec<u64> = suite.ids().iter().filter_map(known).collect();
    sorted.sort_unstable();
    let median = *sorted.get(sorted.len() / 2)?;
    let durations = suite.ids().iter().map(|test| known(test).unwrap_or(median));
    Some(durations.collect())
}

/// A test that the plan drops.
#[derive(Clone, Debug)]
pub struct LeftOutTest {
    pub test: TestId,
    /// The test's verdict against the kept tests alone.
    pub claim: Verdict,
    /// The kept tests that stand in for it. Never empty.
    pub covered_by: Vec<TestId>,
    /// Whether it is a duplicate whose stand-in also runs each block as often.
    pub same_counts: bool,
    /// Whether the claim rests on work that a shared goroutine did.
    pub inferred: bool,
}

/// A sort key that is lowest for the strongest claim. Earlier fields weigh more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    inferred: bool,
    claim: Verdict,
    counts_differ: bool,
    stand_ins: usize,
}

impl LeftOutTest {
    fn new(suite: &Suite, test: TestId, covered_by: Vec<TestId>) -> Self {
        let blocks = &suite.tests[test].blocks;
        let claim = match covered_by[..] {
            [one] if suite.tests[one].blocks == *blocks => Verdict::Duplicate,
            [_] => Verdict::Subsumed,
            _ => Verdict::Covered,
        };
        let same_counts =
            claim == Verdict::Duplicate && suite.counts(test) == suite.counts(covered_by[0]);
        let inferred = covered_by
            .iter()
            .chain([&test])
            .any(|&other| suite.inferred(other).count_common(blocks) > 0);
        Self {
            test,
            claim,
            covered_by,
            same_counts,
            inferred,
        }
    }

    pub fn rank(&self) -> Rank {
        Rank {
            inferred: self.inferred,
            claim: self.claim,
            counts_differ: !self.same_counts,
            stand_ins: self.covered_by.len(),
        }
    }

    pub fn reason(&self, analysis: &Analysis) -> String {
        let relation = match self.claim {
            Verdict::Duplicate if self.same_counts => "same blocks and counts as",
            Verdict::Duplicate => "same blocks as",
            Verdict::Subsumed => "inside",
            _ => "covered by",
        };
        let names = self
            .covered_by
            .iter()
            .map(|&other| analysis.name_seen_from(other, self.test));
        let doubt = if self.inferred { " (inferred)" } else { "" };
        format!("{relation} {}{doubt}", text::some_of(names, 3))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Level, Report};
    use crate::testing::{any_report, counts, coverage_of, report, seeded};

    /// The names of the kept tests, run together.
    fn kept(report: &Report, goal: &Goal) -> String {
        let suite = Arc::new(Suite::new(coverage_of(report), Level::Leaf));
        let kept = Plan::new(&suite, goal).keep();
        kept.into_iter().map(|test| suite.name(test)).collect()
    }

    fn by(by: Criterion) -> Goal {
        Goal {
            by,
            ..Goal::default()
        }
    }

    #[test]
    fn each_criterion_tells_more_tests_apart() {
        let mut report = report(1, &[("A", &[]), ("B", &[]), ("C", &[])]);
        for (entry, count) in report.entries.iter_mut().zip([3, 4, 7]) {
            entry.counts = counts(&[(0, count)]);
        }
        assert_eq!(kept(&report, &by(Criterion::Blocks)), "A");
        assert_eq!(kept(&report, &by(Criterion::Hits)), "AB");
        assert_eq!(kept(&report, &by(Criterion::Counts)), "ABC");
    }

    #[test]
    fn time_pins_and_groups_steer_the_choice() {
        let mut report = report(2, &[("A", &[0, 1]), ("B", &[0]), ("C", &[1])]);
        for (entry, seconds) in report.entries.iter_mut().zip([5.0, 1.0, 1.0]) {
            entry.seconds = Some(seconds);
        }
        let test_b = TestId::new(1);
        let test_c = TestId::new(2);
        let fastest = Goal {
            weigh: Weight::Time,
            ..Goal::default()
        };
        let with_pin = Goal {
            pinned: TestSet::from_iter([test_b]),
            ..Goal::default()
        };
        let with_groups = Goal {
            one_of: vec![vec![test_b], vec![test_c]],
            ..Goal::default()
        };
        assert_eq!(kept(&report, &Goal::default()), "A");
        assert_eq!(kept(&report, &fastest), "BC");
        assert_eq!(kept(&report, &with_pin), "AB");
        assert_eq!(kept(&report, &with_groups), "BC");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn only_redundant_tests_go_and_sound_kept_ones_stand_in(
            report in any_report(),
            criterion in prop_oneof![Just(Criterion::Blocks), Just(Criterion::Hits)],
        ) {
            let analysis = Analysis::of(coverage_of(&report), Level::Leaf);
            let suite = &analysis.suite;
            let plan = Plan::new(suite, &by(criterion));
            for LeftOutTest { test, covered_by, .. } in plan.candidates() {
                prop_assert!(analysis.tests[test].verdict.is_redundant());
                for &other in &covered_by {
                    prop_assert!(plan.kept[other] && suite.tests[other].sound);
                }
                let covered = suite.union(covered_by).to_set();
                prop_assert!(suite.tests[test].blocks.is_subset(&covered));
            }
        }
    }
}
