//! The advice: which tests can go, each for one stand-in. `docs/prune.md` has the rules.

mod answer;
mod choose;
mod comparison;
mod keeper;
mod killers;
mod near_copies;
mod neighbours;
mod note;
mod options;
mod package_tests;
mod parents;
mod reason;
mod regression_tests;
mod remedy;
mod spared;
mod stand_in_index;
#[cfg(test)]
mod tests;
mod values;
mod weak;

use std::cmp::Reverse;
use std::collections::BTreeSet;

pub(super) use answer::advised;
pub use answer::{Candidate, Grade, NearCopies, Pruning, Spared};
use anyhow::Result;
pub use note::{Note, notes};
pub use options::{PruneOptions, TestsToDelete};
use rayon::prelude::*;
pub use reason::Reason;
pub use remedy::{CrashTest, Remedy, WeakTest};

use self::package_tests::PackageTests;
use super::Doubt;
use crate::analysis::{self, Killers};
use crate::model::{PackageId, TestId, TestSet};
use crate::session::Session;

pub struct PruneReport {
    pub pruning: Pruning,
    pub checked: TestSet,
    pub options: PruneOptions,
    pub notes: Vec<Note>,
    /// Whether a run that records the tests' calls could find more.
    pub lacks_calls: bool,
    /// Why some packages have no advice.
    pub doubts: Vec<Doubt>,
}

pub fn prune(session: &Session, options: &PruneOptions) -> Result<Pruning> {
    let evidence = session.evidence()?;
    let killers = killers_with_failures(session)?;
    let in_package = |package: PackageId| {
        let known = PackageTests::new(session, options, evidence, package);
        let mut part = Pruning::default();
        if options.selection != TestsToDelete::Weak {
            part = choose::choose(&known, &killers);
        }
        if options.lists_weak_tests() {
            add_weak_tests(&known, &mut part);
        }
        part
    };
    let packages = Vec::from_iter(options.judged_packages(session));
    let parts: Vec<Pruning> = packages.into_par_iter().map(in_package).collect();

    let mut pruning = Pruning::default();
    for part in parts {
        pruning.candidates.extend(part.candidates);
        pruning.spared.extend(part.spared);
        pruning.undeletable_copies.extend(part.undeletable_copies);
        pruning.weak.extend(part.weak);
        pruning.crash_tests.extend(part.crash_tests);
        pruning.near_copies.extend(part.near_copies);
    }
    pruning
        .candidates
        .retain(|candidate| options.asks_for(candidate.test) && options.takes(candidate.grade));
    pruning
        .candidates
        .sort_by_key(|candidate| (candidate.grade, Reverse(candidate.saving())));
    pruning.spared.sort_by_cached_key(|spared| {
        let values = spared.reason.similar_to().map(|(_, values)| values.rank());
        (spared.reason.rank(), values, spared.test)
    });
    pruning.weak.sort_by_key(|weak| match weak.remedy {
        Remedy::AddCheck { statements } => Reverse(statements),
        _ => Reverse(0),
    });
    pruning
        .near_copies
        .sort_by_key(|group| (Reverse(group.lines_saved), group.tests.iter().next()));
    Ok(pruning)
}

/// The tests of one package that could go, which take less time to find than a whole report.
pub(super) fn tests_that_can_go(session: &Session, package: PackageId) -> Result<TestSet> {
    let options = PruneOptions::for_estimate(session)?;
    let known = PackageTests::new(session, &options, session.evidence()?, package);
    Ok(choose::candidate_tests(
        &known,
        &killers_with_failures(session)?,
    ))
}

fn killers_with_failures(session: &Session) -> Result<Vec<Killers<'_>>> {
    let mut killers = Killers::of_all(session.evidence()?, session.suite());
    killers.retain(|killers| !killers.groups.is_empty() || !killers.unresolved.is_empty());
    Ok(killers)
}

/// Adds one package's weak tests and near-copies.
fn add_weak_tests(known: &PackageTests<'_>, part: &mut Pruning) {
    let advice = weak::advise(known);
    let weak: TestSet = advice.weak.iter().map(|weak| weak.test).collect();
    part.weak = advice.weak;
    part.crash_tests = advice.crash_tests;
    if known.options.selection != TestsToDelete::Weak {
        let copies = part
            .candidates
            .iter()
            .filter(|candidate| candidate.grade == Grade::Copy);
        let copies: TestSet = copies.map(|candidate| candidate.test).collect();
        part.near_copies = near_copies::groups(known, &copies.union(&weak));
    }
}

/// The tests among `going` in whose code mutants showed no difference.
pub fn checked(session: &Session, going: &TestSet) -> Result<TestSet> {
    let kept = session.suite().all_tests().minus(going);
    let checks = analysis::checks(session.evidence()?, session.suite(), &kept);
    Ok(going.filter(|test| checks[test].is_checked()))
}

/// The advice from what is recorded and stored.
pub fn report(session: &Session) -> Result<PruneReport> {
    let all = session.suite().all_tests();
    let options =
        PruneOptions::for_advice(session, all, &[], TestsToDelete::Advice(Grade::Contained))?;
    let pruning = prune(session, &options)?;
    Ok(PruneReport {
        checked: checked(session, &pruning.candidate_tests())?,
        notes: notes(session, &options, &pruning),
        lacks_calls: lacks_calls(session, &pruning),
        pruning,
        doubts: options.doubts.clone(),
        options,
    })
}

fn lacks_calls(session: &Session, pruning: &Pruning) -> bool {
    let spared = pruning.spared.iter();
    let compared = spared.filter(|spared| matches!(spared.reason, Reason::Unlike { .. }));
    let mut tests = compared
        .map(|spared| spared.test)
        .chain(pruning.candidates.iter().map(|it| it.test));
    tests.any(|test| {
        session
            .traces()
            .of(session.suite().tests[test].node)
            .is_none()
    })
}

/// As [`report`], on one thread so that it holds up nothing else.
pub fn report_on_one_thread(session: &Session) -> Result<PruneReport> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    pool.install(|| report(session))
}

/// The packages in which only its calls can tell whether a test can go: it is redundant, and one
/// other test runs all its own blocks.
pub fn packages_in_question(
    session: &Session,
    options: &PruneOptions,
) -> Result<BTreeSet<PackageId>> {
    let evidence = session.evidence()?;
    let packages = options.packages(session).into_par_iter();
    let packages = packages.filter(|&package| {
        let known = PackageTests::new(session, options, evidence, package);
        let is_in_question = |test: TestId| {
            options.asks_for(test)
                && known.reason_to_always_keep(test).is_none()
                && known.has_possible_stand_in(test)
        };
        known.redundant_tests().into_iter().any(is_in_question)
    });
    Ok(packages.collect())
}
