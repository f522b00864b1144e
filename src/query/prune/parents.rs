//! What becomes of a parent whose subtests are all candidates. It goes with them, so it must have
//! no step of its own to lose. And then it does not matter what they share.

use std::collections::{BTreeMap, BTreeSet};

use super::answer::{Candidate, Grade};
use super::options::Purpose;
use super::package_tests::PackageTests;
use super::reason::Reason;
use crate::model::{NodeId, TestId};

/// Ties each candidate that cannot go alone to a parent that can go whole. Gives those that must
/// stay after all.
pub(super) fn settle(
    known: &PackageTests<'_>,
    candidates: &mut BTreeMap<TestId, Candidate>,
) -> BTreeMap<TestId, Reason> {
    let suite = known.session.suite();
    let parents_of = |test: TestId| {
        let lineage = suite.coverage.self_and_ancestors(suite.tests[test].node);
        lineage.skip(1)
    };
    let is_going = |test: TestId| candidates.contains_key(&test) && known.options.asks_for(test);
    let mut emptied: BTreeSet<NodeId> = candidates.keys().flat_map(|&it| parents_of(it)).collect();
    emptied.retain(|&parent| suite.under(parent).iter().all(is_going));

    let mut staying = BTreeMap::new();
    let mut wholes = BTreeMap::new();
    for parent in emptied {
        let tests = suite.under(parent);
        if known.steps(tests.start).is_none() {
            continue;
        }
        if can_go_whole(known, parent, candidates) {
            let weakest = tests.iter().map(|test| candidates[&test].grade).max();
            wholes.insert(parent, weakest.unwrap_or(Grade::Copy));
        } else if known.options.purpose == Purpose::Advice {
            staying.insert(tests.start, Reason::LastSubtest);
        }
    }
    for (&test, candidate) in candidates {
        let Some(reason) = known.why_not_alone(test) else {
            continue;
        };
        match parents_of(test).filter(|it| wholes.contains_key(it)).last() {
            Some(parent) => {
                candidate.goes_with = Some(parent);
                candidate.grade = wholes[&parent];
            }
            None => {
                staying.insert(test, reason);
            }
        }
    }
    staying
}

fn can_go_whole(
    known: &PackageTests<'_>,
    parent: NodeId,
    candidates: &BTreeMap<TestId, Candidate>,
) -> bool {
    let suite = known.session.suite();
    let traces = known.session.traces();
    let is_stood_in_for = |node: NodeId| {
        let own = traces.steps_of(&[node]);
        let stand_ins = suite
            .under(node)
            .iter()
            .map(|test| candidates[&test].stand_in);
        let mut theirs = stand_ins.filter_map(|stand_in| known.steps(stand_in));
        traces
            .of(node)
            .is_some_and(|trace| trace.changes.is_empty())
            && theirs.any(|steps| steps.first_missing(&own).is_none())
    };
    let mut inner = suite.coverage.subtree(parent).iter();
    traces.of(parent).is_some_and(|trace| !trace.is_needed)
        && inner.all(|node| suite.coverage.is_leaf(node) || is_stood_in_for(node))
}
