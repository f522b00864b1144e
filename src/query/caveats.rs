//! What a reader must know before following a plan.

use std::fmt::{self, Display};

use super::freshness;
use super::smallest_suite::{Planner, SmallestSuite};
use crate::analysis::Weight;
use crate::base::text::count;
use crate::model::Coverage;

/// A limit of a plan, which is printed below it. A number counts the tests that it holds of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    Pinned(usize),
    Scenarios(usize),
    Unmeasured(usize),
    NoDurations,
    Untimed(usize),
    Inferred(usize),
    Examples,
    NoTestSource,
    CreditedTwice,
    Verified { checked: usize },
    Expired,
    MutantsOnlySample,
    Unchecked,
}

pub fn caveats(planner: &Planner<'_>, advice: &SmallestSuite) -> Vec<Caveat> {
    let suite = planner.session().suite();
    let goal = planner.goal();
    let candidates = &advice.candidates;
    let mut caveats = Vec::new();

    let scenarios = goal.pinned.filter(|test| suite.is_scenario(test)).len();
    if scenarios > 0 {
        caveats.push(Caveat::Scenarios(scenarios));
    }
    if goal.pinned.len() > scenarios {
        caveats.push(Caveat::Pinned(goal.pinned.len() - scenarios));
    }
    let unmeasured = suite
        .tests
        .iter()
        .filter(|test| !test.sound || !test.has_own_blocks)
        .count();
    if unmeasured > 0 {
        caveats.push(Caveat::Unmeasured(unmeasured));
    }
    if goal.weigh != advice.plan.weigh {
        caveats.push(Caveat::NoDurations);
    }
    let untimed = suite
        .ids()
        .iter()
        .filter(|&test| suite.entry(test).seconds.is_none())
        .count();
    if advice.plan.weigh == Weight::Time && untimed > 0 {
        caveats.push(Caveat::Untimed(untimed));
    }
    let inferred = candidates
        .iter()
        .filter(|advised| advised.candidate.inferred)
        .count();
    if inferred > 0 {
        caveats.push(Caveat::Inferred(inferred));
    }
    if candidates
        .iter()
        .any(|advised| suite.name(advised.candidate.test).starts_with("Example"))
    {
        caveats.push(Caveat::Examples);
    }
    if !freshness::unplaced_tests(planner.session()).is_empty() {
        caveats.push(Caveat::NoTestSource);
    }
    if !candidates.is_empty() && credits_twice(&suite.coverage) {
        caveats.push(Caveat::CreditedTwice);
    }

    let checked = candidates
        .iter()
        .filter(|advised| advised.check.is_checked())
        .count();
    if planner.is_verified() {
        caveats.push(Caveat::Verified { checked });
    }
    let evidence = planner.session().evidence();
    if evidence.is_ok_and(|evidence| !evidence.expired.is_empty()) {
        caveats.push(Caveat::Expired);
    }
    if checked < candidates.len() {
        caveats.push(Caveat::Unchecked);
    } else if checked > 0 {
        caveats.push(Caveat::MutantsOnlySample);
    }
    caveats
}

/// Whether the entries claim more runs of some block than the process counted.
fn credits_twice(coverage: &Coverage) -> bool {
    let mut left = coverage.totals.clone();
    for (block, count) in coverage
        .nodes
        .iter()
        .flat_map(|node| node.entry.counts.iter())
    {
        match left[block].checked_sub(count) {
            Some(rest) => left[block] = rest,
            None => return true,
        }
    }
    false
}

impl Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Pinned(tests) => write!(f, "Kept because pinned: {}.", count(tests, "test")),
            Self::Scenarios(all) => write!(
                f,
                "Kept because they have no code to delete: {}.",
                count(all, "scenario")
            ),
            Self::Unmeasured(tests) => write!(
                f,
                "Kept because unmeasured or not passing: {}.",
                count(tests, "test")
            ),
            Self::NoDurations => f.write_str(
                "No durations are known, so tests were counted; `noren run` records them.",
            ),
            Self::Untimed(tests) => {
                write!(
                    f,
                    "Given the median duration for lack of their own: {}.",
                    count(tests, "test")
                )
            }
            Self::Inferred(claims) => write!(
                f,
                "Marked (inferred): {} resting on work in a shared goroutine or a sync.Once; \
                 `noren run --isolated` settles that.",
                count(claims, "claim")
            ),
            Self::Examples => {
                f.write_str("Examples are documentation too; --keep '^Example' keeps them.")
            }
            Self::NoTestSource => f.write_str(
                "The source of some tests was not found, so //noren:keep was not seen there.",
            ),
            Self::CreditedTwice => f.write_str(
                "Some runs of a block are credited to several tests, as with a shared goroutine, \
                 so tests may look more alike than they are.",
            ),
            Self::Verified { checked } => write!(
                f,
                "This preserves every kill that `noren verify` saw; \
                 it has checked {checked} of the candidates."
            ),
            Self::Expired => f.write_str(
                "Some of what `noren verify` found has expired, as the code changed; verify again.",
            ),
            Self::MutantsOnlySample => f.write_str(
                "Mutants sample only some faults: compare the assertions before you delete a test.",
            ),
            Self::Unchecked => f.write_str(
                "Equal coverage is not equal checking: compare the assertions, \
                 or run `noren verify`.",
            ),
        }
    }
}
