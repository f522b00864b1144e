//! Which tests of one package go, each for one that stays, and why the others are spared.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::answer::{Candidate, Grade, Pruning, Spared};
use super::options::{Purpose, TestsToDelete};
use super::package_tests::PackageTests;
use super::reason::Reason;
use crate::analysis::Killers;
use crate::model::{BitSet, TestId, TestSet};
use crate::query::removal::Refusals;

/// The most stand-ins that are tried for one test. Each comparison reads both tests' code, and a
/// far test seldom passes where the near ones fail.
const MOST_COMPARED: usize = 200;

struct CandidateSearch<'a> {
    package: &'a PackageTests<'a>,
    kept: BTreeSet<TestId>,
    candidates: BTreeMap<TestId, Candidate>,
    stand_ins: BTreeSet<TestId>,
    /// The reason to keep each test that has one, whatever the others do.
    reasons: BTreeMap<TestId, Reason>,
    undeletable_copies: Refusals,
}

pub(super) fn choose(known: &PackageTests<'_>, killers: &[Killers<'_>]) -> Pruning {
    let mut choice = CandidateSearch {
        package: known,
        kept: known.tests.iter().collect(),
        candidates: BTreeMap::new(),
        stand_ins: BTreeSet::new(),
        reasons: BTreeMap::new(),
        undeletable_copies: Refusals::new(),
    };
    let redundant: Vec<TestId> = known
        .tests
        .iter()
        .filter(|&test| known.is_redundant(test))
        .collect();
    for &test in &redundant {
        if let Some(reason) = known.reason_to_always_keep(test) {
            choice.reasons.insert(test, reason);
        }
    }
    choice.add_copies(&redundant);
    choice.add_contained(&redundant);
    for killers in killers {
        choice.keep_killer_of(killers);
    }
    if known.options.selection != TestsToDelete::Chosen {
        choice.keep_those_refused_together();
    }

    let mut spared = Vec::new();
    for test in redundant {
        if choice.kept.contains(&test)
            && known.options.asks_for(test)
            && let Some(reason) = choice.reason_for(test)
        {
            spared.push(Spared { test, reason });
        }
    }
    Pruning {
        candidates: choice.candidates.into_values().collect(),
        spared,
        undeletable_copies: choice.undeletable_copies,
        ..Pruning::default()
    }
}

impl CandidateSearch<'_> {
    fn add_copies(&mut self, redundant: &[TestId]) {
        let known = self.package;
        let session = known.session;
        let mut groups: BTreeMap<_, Vec<TestId>> = BTreeMap::new();
        for &test in redundant {
            if let Some(code) = session.code_of(test) {
                let blocks = &session.suite().tests[test].blocks;
                groups.entry((&code.digest, blocks)).or_default().push(test);
            }
        }
        for mut group in groups.into_values().filter(|group| group.len() > 1) {
            group.sort_by_cached_key(|&test| {
                let is_protected =
                    self.reasons.contains_key(&test) || known.regression_reason(test).is_some();
                let constraint = known.site(test).and_then(|site| site.build_constraint());
                (!is_protected, constraint.is_some(), self.written_at(test))
            });
            for (index, &test) in group.iter().enumerate() {
                let is_original = |&&other: &&TestId| {
                    self.kept.contains(&other)
                        && known.may_stand_in(other)
                        && known.runs_alike(other, test)
                        && known.difference(test, other).is_none()
                };
                let original = || group[..index].iter().find(is_original);
                let reason = self.reasons.get(&test);
                if reason.is_none()
                    && let Some(&original) = original()
                {
                    self.add_candidate(test, Grade::Copy, original);
                } else if matches!(
                    reason,
                    Some(Reason::NotDeletable(_) | Reason::UsedElsewhere)
                ) && known.options.asks_for(test)
                    && let Some(refusal) = known.refusals.get(&test)
                    && original().is_some()
                {
                    self.undeletable_copies.insert(test, refusal.clone());
                }
            }
        }
        // The gate refuses both of two new twins that add nothing.
        if known.options.purpose == Purpose::Gate {
            self.stand_ins.clear();
        }
    }

    /// Finds the contained tests. The strongest tests are kept first, and one may still go for a
    /// later one.
    fn add_contained(&mut self, redundant: &[TestId]) {
        let mut open: Vec<TestId> = redundant.to_vec();
        open.retain(|test| {
            self.kept.contains(test)
                && !self.reasons.contains_key(test)
                && !self.stand_ins.contains(test)
        });
        open.sort_by_cached_key(|&test| (Reverse(self.strength(test)), self.written_at(test)));
        for test in &open {
            self.kept.remove(test);
        }
        for &test in &open {
            self.kept.insert(test);
            self.add_if_contained(test);
        }
        for &test in open.iter().rev() {
            if self.kept.contains(&test) && !self.stand_ins.contains(&test) {
                self.add_if_contained(test);
            }
        }
    }

    fn add_if_contained(&mut self, test: TestId) {
        let known = self.package;
        let alike = self.kept_supersets(test);
        let alike = alike.filter(|&other| known.runs_alike(test, other));
        let mut nearest =
            alike.k_smallest_by_key(MOST_COMPARED, |&other| self.distance(test, other));
        let Some(stand_in) = nearest.find(|&other| known.difference(test, other).is_none()) else {
            return;
        };
        match known.regression_reason(test) {
            Some(reason) => {
                self.reasons.insert(test, reason);
            }
            None => self.add_candidate(test, Grade::Contained, stand_in),
        }
    }

    /// Spares the candidates that notice a mutant which their stand-ins were seen to miss. An
    /// untried stand-in shows nothing, as a mutant is tried only until one test kills it.
    fn keep_killer_of(&mut self, killers: &Killers<'_>) {
        let known = self.package;
        let is_kept = |test: TestId| self.kept.contains(&test) && known.may_stand_in(test);
        if killers.groups.iter().any(|group| group.iter().all(is_kept)) {
            return;
        }
        let misses =
            |test: TestId| killers.passed.contains(test) || killers.unresolved.contains(test);
        let stand_in_misses = |test: TestId| {
            self.candidates
                .get(&test)
                .is_some_and(|candidate| misses(candidate.stand_in))
        };
        let irreplaceable_in = |group: &TestSet| {
            // Where each case passed alone, it takes all of them to kill it.
            let suspects = group.minus(&killers.passed);
            (if suspects.is_empty() {
                group
            } else {
                &suspects
            })
            .filter(stand_in_misses)
        };
        let mut needed = killers
            .groups
            .iter()
            .map(irreplaceable_in)
            .find(|tests| !tests.is_empty());
        // A test that hangs with a mutant notices it too, although that is no kill.
        let others_pass = || killers.reaching.filter(is_kept).is_subset(&killers.passed);
        if killers.groups.is_empty() && others_pass() {
            let first = killers
                .unresolved
                .iter()
                .find(|&test| stand_in_misses(test));
            needed = first.map(|test| TestSet::from_iter([test]));
        }
        for test in needed.unwrap_or_default().iter() {
            let reason = Reason::KillsMutant {
                place: killers.mutant.place(known.session.suite()),
                mutation: killers.mutant.mutation.clone(),
            };
            self.spare(test, reason);
        }
    }

    /// Spares the candidates that a deletion would refuse, of the copies alone or of all. Each test
    /// that stays can be the reason why another must.
    fn keep_those_refused_together(&mut self) {
        while let Some(refusals) = self.first_refusals() {
            for (test, refusal) in refusals {
                if self.candidates[&test].grade == Grade::Copy {
                    self.undeletable_copies.insert(test, refusal.clone());
                }
                self.spare(test, Reason::NotDeletable(refusal));
            }
        }
    }

    fn first_refusals(&self) -> Option<Refusals> {
        let options = self.package.options;
        let deleted_with = |weakest: Grade| -> TestSet {
            let candidates = self.candidates.values();
            let taken = candidates
                .filter(|candidate| candidate.grade <= weakest && options.asks_for(candidate.test));
            taken.map(|candidate| candidate.test).collect()
        };
        let deletions = [Grade::Copy, Grade::Contained].map(deleted_with);
        let deletions = deletions.iter().dedup().filter(|tests| !tests.is_empty());
        let mut refusals = deletions.map(|tests| self.package.refusals_together(tests));
        refusals.find(|refusals| !refusals.is_empty())
    }

    /// Keeps a candidate after all, for a reason.
    fn spare(&mut self, test: TestId, reason: Reason) {
        self.candidates.remove(&test);
        self.kept.insert(test);
        self.reasons.insert(test, reason);
    }

    fn add_candidate(&mut self, test: TestId, grade: Grade, stand_in: TestId) {
        let site = self.package.site(test);
        let candidate = Candidate {
            test,
            grade,
            stand_in,
            lines: site.map(|site| site.text.lines_of(&site.range).count()),
            seconds: self.package.session.suite().entry(test).seconds,
            by_facts: self.package.knows_facts(test, stand_in),
        };
        self.kept.remove(&test);
        self.stand_ins.insert(stand_in);
        self.candidates.insert(test, candidate);
    }

    /// Why a redundant test stays. `None` for a stand-in that has no other reason.
    fn reason_for(&self, test: TestId) -> Option<Reason> {
        let known = self.package;
        let is_only_catcher = |catchers: &[TestId]| {
            let mut kept = catchers
                .iter()
                .filter(|other| !self.candidates.contains_key(other));
            kept.next() == Some(&test) && kept.next().is_none()
        };
        let mut bugs = known.evidence.bugs.iter();
        if let Some(bug) = bugs.find(|bug| is_only_catcher(&Vec::from_iter(bug.caught_by()))) {
            return Some(Reason::CatchesBug(bug.commit.clone()));
        }
        if let Some(reason) = self.reasons.get(&test) {
            return Some(reason.clone());
        }
        if let Some(fact) = known.session.facts().only_of(test) {
            return Some(Reason::OnlyFact(fact.clone()));
        }
        if self.stand_ins.contains(&test) && known.options.purpose == Purpose::Advice {
            return self.nearest_miss(test);
        }
        Some(self.nearest_miss(test).unwrap_or(Reason::NoSingleStandIn))
    }

    fn nearest_miss(&self, test: TestId) -> Option<Reason> {
        const COMPARED: usize = 4;

        let known = self.package;
        let facts = &known.session.facts().tests;
        let missing = |other: TestId| match facts[test].as_ref().zip(facts[other].as_ref()) {
            Some((own, theirs)) => own.len() - own.count_common(theirs),
            None => 0,
        };
        let others = self.kept_supersets(test);
        let nearest = others.k_smallest_by_key(COMPARED, |&other| {
            (missing(other), self.distance(test, other))
        });
        let differences = nearest.filter_map(|other| Some((other, known.difference(test, other)?)));
        let (other, difference) =
            differences.min_by_key(|(_, difference)| Reverse(difference.nearness()))?;
        Some(Reason::Unlike {
            other: known.session.suite().label(other).to_owned(),
            difference,
        })
    }

    fn kept_supersets(&self, test: TestId) -> impl Iterator<Item = TestId> + '_ {
        let supersets = self.package.supersets(test);
        supersets.filter(|other| self.kept.contains(other))
    }

    /// A sort key for stand-ins, the best first: a case of the same function, and then a test that
    /// runs little more.
    fn distance(&self, test: TestId, other: TestId) -> impl Ord + use<> {
        let suite = self.package.session.suite();
        (
            suite.function(test) != suite.function(other),
            suite.tests[other].blocks.len(),
            test.index().abs_diff(other.index()),
        )
    }

    fn strength(&self, test: TestId) -> impl Ord + use<> {
        let session = self.package.session;
        let code = session.code_of(test);
        (
            session.suite().tests[test].blocks.len(),
            session.facts().tests[test].as_ref().map(BitSet::len),
            code.map(|code| (code.scrutiny, code.assertions)),
        )
    }

    fn written_at(&self, test: TestId) -> Option<(String, u32)> {
        let site = self.package.site(test)?;
        Some((site.origin.path(), site.line))
    }
}
