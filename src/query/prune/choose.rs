//! Which tests of one package go, each for one that stays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::answer::{Candidate, Grade, Pruning, advised};
use super::keeper::keeper_ranks;
use super::killers::{only_killers, stand_ins_of};
use super::options::TestsToDelete;
use super::package_tests::PackageTests;
use super::reason::Reason;
use super::stand_in_index::StandInIndex;
use super::{parents, spared};
use crate::analysis::Killers;
use crate::model::{BlockSet, TestId, TestSet};
use crate::query::removal::Refusals;

struct CandidateSearch<'a> {
    package: &'a PackageTests<'a>,
    ranks: BTreeMap<TestId, usize>,
    /// The tests that could stand in for each test that has any, the best to keep first.
    stand_ins: BTreeMap<TestId, Vec<(TestId, Grade)>>,
    candidates: BTreeMap<TestId, Candidate>,
    /// The tests that must stay for a candidate to go.
    relied_on: BTreeSet<TestId>,
    /// The partner that was last chosen for a parallel test with these blocks.
    partners: FxHashMap<&'a BlockSet, TestId>,
    /// The reason to keep each test that has one, whatever the others do.
    reasons: BTreeMap<TestId, Reason>,
    undeletable_copies: Refusals,
}

pub(super) fn choose(known: &PackageTests<'_>, killers: &[Killers<'_>]) -> Pruning {
    let search = finished_search(known, killers);
    Pruning {
        spared: spared::explain(known, &search.candidates, &search.reasons, killers),
        candidates: search.candidates.into_values().collect(),
        undeletable_copies: search.undeletable_copies,
        ..Pruning::default()
    }
}

/// The candidates alone, without the reasons why the others stay.
pub(super) fn candidate_tests(known: &PackageTests<'_>, killers: &[Killers<'_>]) -> TestSet {
    let search = finished_search(known, killers);
    search.candidates.into_keys().collect()
}

fn finished_search<'a>(
    known: &'a PackageTests<'a>,
    killers: &[Killers<'_>],
) -> CandidateSearch<'a> {
    let mut search = CandidateSearch::new(known);
    search.find_candidates();
    let mut stand_ins = stand_ins_of(&search.candidates);
    for killers in killers {
        for (test, reason) in only_killers(known, &stand_ins, killers) {
            stand_ins.remove(&test);
            search.spare(test, reason);
        }
    }
    if known.options.selection != TestsToDelete::Chosen {
        search.keep_those_refused_together();
    }
    search.forget_refusals_of_stand_ins();
    search
}

impl<'a> CandidateSearch<'a> {
    fn new(known: &'a PackageTests<'a>) -> Self {
        let mut search = Self {
            package: known,
            ranks: keeper_ranks(known),
            stand_ins: BTreeMap::new(),
            candidates: BTreeMap::new(),
            relied_on: BTreeSet::new(),
            partners: FxHashMap::default(),
            reasons: BTreeMap::new(),
            undeletable_copies: Refusals::new(),
        };
        let mut open = Vec::new();
        for test in known.redundant_tests() {
            let mut reason = known.reason_to_always_keep(test);
            if known.steps(test).is_none() {
                reason = reason.or_else(|| known.reason_in_code(test));
            }
            match reason {
                Some(reason) => search.spare(test, reason),
                None => open.push(test),
            }
        }
        let preferred = known
            .tests
            .iter()
            .sorted_by_cached_key(|test| (!search.reasons.contains_key(test), search.ranks[test]));
        let index = StandInIndex::new(known, preferred);
        for test in open {
            let best = index.stand_ins(test);
            if !best.is_empty() {
                search.stand_ins.insert(test, best);
            }
        }
        search
    }

    /// Starts again whenever a candidate must stay, as its copy may then go in its place.
    fn find_candidates(&mut self) {
        loop {
            self.candidates.clear();
            self.relied_on.clear();
            self.partners.clear();
            self.add_copies();
            self.add_contained();
            let staying = parents::settle(self.package, &mut self.candidates);
            if staying.is_empty() {
                return;
            }
            for (test, reason) in staying {
                self.spare(test, reason);
            }
        }
    }

    fn add_copies(&mut self) {
        let mut keys = BTreeMap::new();
        for (&test, stand_ins) in &self.stand_ins {
            for test in stand_ins.iter().map(|&(other, _)| other).chain([test]) {
                keys.entry(test).or_insert_with(|| self.keeper_key(test));
            }
        }
        let tests = self.stand_ins.keys().copied();
        for test in tests.sorted_by_key(|test| keys[test]) {
            let originals = self.open_stand_ins(test, Grade::Copy);
            let originals = originals.filter(|other| keys[other] < keys[&test]);
            let originals = Vec::from_iter(originals.sorted_by_key(|other| keys[other]));
            self.add_candidate(test, Grade::Copy, &originals);
        }
    }

    /// A sort key, lowest for the copy to keep.
    fn keeper_key(&self, test: TestId) -> (bool, usize) {
        let known = self.package;
        let stays = self.reasons.contains_key(&test) || !self.stand_ins.contains_key(&test);
        let is_protected = stays || known.regression_reason(test).is_some();
        (!is_protected, self.ranks[&test])
    }

    /// The largest tests come first, so that none is relied on which could go itself.
    fn add_contained(&mut self) {
        let known = self.package;
        let size = |test: TestId| known.steps(test).map_or(0, |steps| steps.own.len());
        let tests = self.stand_ins.keys().copied();
        for test in tests.sorted_by_key(|&test| (Reverse(size(test)), self.ranks[&test])) {
            let larger = self.open_stand_ins(test, Grade::Contained);
            let larger = Vec::from_iter(larger.sorted_by_key(|&it| known.distance(test, it)));
            if larger.is_empty() {
                continue;
            }
            match known.regression_reason(test) {
                Some(reason) => self.spare(test, reason),
                None => self.add_candidate(test, Grade::Contained, &larger),
            }
        }
    }

    /// Gives none for a test that stays or goes already.
    fn open_stand_ins(&self, test: TestId, grade: Grade) -> impl Iterator<Item = TestId> {
        let is_open = !self.reasons.contains_key(&test)
            && !self.relied_on.contains(&test)
            && !self.candidates.contains_key(&test);
        let all = self.stand_ins[&test].iter();
        all.filter(move |(other, own)| {
            is_open && *own == grade && !self.candidates.contains_key(other)
        })
        .map(|&(other, _)| other)
    }

    /// Makes a test a candidate for the first of some others that will do.
    fn add_candidate(&mut self, test: TestId, grade: Grade, stand_ins: &[TestId]) {
        let known = self.package;
        let with_partner = |&stand_in: &TestId| Some((stand_in, self.partner(test, stand_in)?));
        let Some((stand_in, partner)) = stand_ins.iter().find_map(with_partner) else {
            return;
        };
        let site = known.site(test);
        let candidate = Candidate {
            test,
            grade,
            stand_in,
            goes_with: None,
            lines: site.map(|site| site.text.lines_of(&site.range).count()),
            seconds: known.session.suite().entry(test).seconds,
            by_facts: known.knows_facts(test, stand_in),
            by_calls: known.steps(test).is_some(),
        };
        self.relied_on.extend([stand_in, partner]);
        if partner != stand_in {
            let blocks = &known.session.suite().tests[test].blocks;
            self.partners.insert(blocks, partner);
        }
        self.candidates.insert(test, candidate);
    }

    /// A race needs two tests. So for a parallel test, another must stay that runs all its code at
    /// the same time as the stand-in. For any other, the stand-in is enough.
    fn partner(&self, test: TestId, stand_in: TestId) -> Option<TestId> {
        let known = self.package;
        if !known.is_parallel(test) {
            return Some(stand_in);
        }
        let blocks = &known.session.suite().tests[test].blocks;
        let will_do = |other: &TestId| {
            *other != test
                && !self.candidates.contains_key(other)
                && known.can_overlap(stand_in, *other)
        };
        if let Some(last) = self.partners.get(blocks).copied().filter(will_do) {
            return Some(last);
        }
        let partners = known.running_all(blocks).filter(will_do);
        partners.min_by_key(|other| {
            let could_go = self.stand_ins.contains_key(other) && !self.relied_on.contains(other);
            (could_go, self.ranks[other])
        })
    }

    /// Spares the candidates that a deletion would refuse, of the copies alone or of all. Each test
    /// that stays can be the reason why another must.
    fn keep_those_refused_together(&mut self) {
        while let Some(refusals) = self.first_refusals() {
            for (test, refusal) in refusals {
                self.spare(test, Reason::NotDeletable(refusal));
            }
        }
    }

    fn first_refusals(&self) -> Option<Refusals> {
        let options = self.package.options;
        let deleted_with = |weakest: Grade| {
            let candidates = self.candidates.values();
            advised(candidates.filter(|it| it.grade <= weakest && options.asks_for(it.test)))
        };
        let deletions = [Grade::Copy, Grade::Contained].map(deleted_with);
        let deletions = deletions.iter().dedup().filter(|it| !it.tests.is_empty());
        let mut refusals = deletions.map(|advised| self.package.refusals_together(advised));
        refusals.find(|refusals| !refusals.is_empty())
    }

    /// A copy that cannot be cut out is no loss if its twin goes in its place.
    fn forget_refusals_of_stand_ins(&mut self) {
        for candidate in self.candidates.values() {
            self.undeletable_copies.remove(&candidate.stand_in);
        }
    }

    fn spare(&mut self, test: TestId, reason: Reason) {
        let was_copy = self
            .candidates
            .remove(&test)
            .is_some_and(|it| it.grade == Grade::Copy);
        if let Reason::NotDeletable(refusal) = &reason
            && was_copy
            && self.package.options.asks_for(test)
        {
            self.undeletable_copies.insert(test, refusal.clone());
        }
        self.reasons.insert(test, reason);
    }
}
