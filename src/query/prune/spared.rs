//! Why each redundant test that is no candidate stays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::answer::{Candidate, Spared};
use super::killers::{only_killers, stand_ins_of};
use super::neighbours::Neighbours;
use super::options::Purpose;
use super::package_tests::PackageTests;
use super::reason::{Difference, Reason};
use crate::analysis::{Killers, Traced};
use crate::model::{BitSet, TestId};

/// How many of the nearest tests are compared, to find the one to name.
const MOST_COMPARED: usize = 4;
/// How many are searched for a similar one, and how many of those are ranked.
const MOST_SEARCHED: usize = 200;
const MOST_SIMILAR: usize = 8;

struct Explainer<'a> {
    package: &'a PackageTests<'a>,
    candidates: &'a BTreeMap<TestId, Candidate>,
    reasons: &'a BTreeMap<TestId, Reason>,
    stand_ins: BTreeSet<TestId>,
    /// The tests that another may be compared with.
    neighbours: Neighbours<'a>,
}

/// `reasons` has those that hold whatever the other tests do.
pub(super) fn explain(
    known: &PackageTests<'_>,
    candidates: &BTreeMap<TestId, Candidate>,
    reasons: &BTreeMap<TestId, Reason>,
    killers: &[Killers<'_>],
) -> Vec<Spared> {
    let mut tests = known.redundant_tests();
    tests.retain(|test| known.options.asks_for(*test) && !candidates.contains_key(test));
    let mut explainer = Explainer {
        package: known,
        candidates,
        reasons,
        stand_ins: candidates.values().map(|it| it.stand_in).collect(),
        neighbours: Neighbours::new(known),
    };
    let mut unsettled: BTreeSet<TestId> = BTreeSet::new();
    // The gate refuses a similar test, so of two new ones it must accept the stronger.
    if known.options.purpose == Purpose::Gate {
        tests.sort_by_cached_key(|&test| Reverse(explainer.strength(test)));
        unsettled.extend(&tests);
    }
    for test in known.tests {
        if explainer.stays(test) && !unsettled.contains(&test) {
            explainer.neighbours.add(test);
        }
    }
    let mut spared = Vec::new();
    for test in tests {
        let reason = explainer.reason_for(test);
        if reason.as_ref().and_then(Reason::similar_to).is_none() {
            explainer.neighbours.add(test);
        }
        spared.extend(reason.map(|reason| Spared { test, reason }));
    }
    add_killers(known, candidates, killers, &mut spared);
    spared
}

/// Gives a better reason to each similar test that notices a mutant which its neighbour misses.
fn add_killers(
    known: &PackageTests<'_>,
    candidates: &BTreeMap<TestId, Candidate>,
    killers: &[Killers<'_>],
    spared: &mut [Spared],
) {
    let mut replaced_by = stand_ins_of(candidates);
    for one in &*spared {
        replaced_by.extend(one.reason.similar_to().map(|(other, _)| (one.test, other)));
    }
    for killers in killers {
        for (test, reason) in only_killers(known, &replaced_by, killers) {
            replaced_by.remove(&test);
            if let Some(one) = spared.iter_mut().find(|one| one.test == test) {
                one.reason = reason;
            }
        }
    }
}

impl Explainer<'_> {
    /// `None` for a stand-in that has no other reason.
    fn reason_for(&self, test: TestId) -> Option<Reason> {
        let known = self.package;
        let is_only_catcher = |catchers: &[TestId]| {
            let mut kept = catchers.iter().filter(|&&other| self.stays(other));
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
        // No one should be led to drop a stand-in.
        if self.stand_ins.contains(&test) && known.options.purpose == Purpose::Advice {
            return self
                .nearest_miss(test)
                .filter(|it| it.similar_to().is_none());
        }
        if let Some(similar) = self.similar(test) {
            return known.regression_reason(test).or(Some(similar));
        }
        let nearest_miss = self.nearest_miss(test);
        match (known.traced(test), nearest_miss) {
            (_, None) => Some(Reason::NoSingleStandIn),
            (Traced::Stopped { obstacle, at }, Some(_)) => Some(Reason::CannotCompare {
                obstacle: *obstacle,
                at: at.clone(),
            }),
            (_, nearest_miss) => nearest_miss,
        }
    }

    fn stays(&self, test: TestId) -> bool {
        !self.candidates.contains_key(&test)
    }

    fn similar(&self, test: TestId) -> Option<Reason> {
        let known = self.package;
        let with_all_facts = |other: TestId| known.has_all_facts(test, other).then_some(0);
        let nearest = self
            .neighbours
            .nearest(test, with_all_facts)
            .take(MOST_SEARCHED);
        let similar = nearest.filter_map(|other| Some((other, known.similarity(test, other)?)));
        let (other, values) = similar
            .take(MOST_SIMILAR)
            .min_by_key(|(_, values)| values.rank())?;
        // What noren could not compare is not known to be similar. The gate asks the author.
        let is_told_apart = !values.is_empty() || known.options.purpose == Purpose::Gate;
        is_told_apart.then(|| self.unlike(other, Difference::Values(values)))
    }

    fn nearest_miss(&self, test: TestId) -> Option<Reason> {
        let known = self.package;
        let facts = &known.session.facts().tests;
        let missing = |other: TestId| match facts[test].as_ref().zip(facts[other].as_ref()) {
            Some((own, theirs)) => own.len() - own.count_common(theirs),
            None => 0,
        };
        let nearest = self.neighbours.nearest(test, |other| Some(missing(other)));
        let nearest = nearest.take(MOST_COMPARED);
        let differences = nearest.filter_map(|other| Some((other, known.difference(test, other)?)));
        let (other, difference) =
            differences.min_by_key(|(_, difference)| Reverse(difference.nearness()))?;
        Some(self.unlike(other, difference))
    }

    fn unlike(&self, other: TestId, difference: Difference) -> Reason {
        Reason::Unlike {
            other,
            name: self.package.session.suite().label(other).to_owned(),
            difference,
        }
    }

    fn strength(&self, test: TestId) -> impl Ord + use<> {
        let session = self.package.session;
        (
            session.suite().tests[test].blocks.len(),
            session.facts().tests[test].as_ref().map(BitSet::len),
            self.package.steps(test).map(|steps| steps.own.len()),
        )
    }
}
