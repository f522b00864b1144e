//! The advice: which tests can go, each for one stand-in. `docs/prune.md` has the rules.

mod answer;
mod checks;
mod choose;
mod note;
mod options;
mod package_tests;
mod reason;
mod regression_tests;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeSet;

pub use answer::{Candidate, Grade, Pruning, Spared};
use anyhow::Result;
pub use note::{Note, notes};
pub use options::{PruneOptions, TestsToDelete};
use rayon::prelude::*;
pub use reason::Reason;

use self::checks::Subject;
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
    /// Why some packages have no advice.
    pub doubts: Vec<Doubt>,
}

pub fn prune(session: &Session, options: &PruneOptions) -> Result<Pruning> {
    let evidence = session.evidence()?;
    let subject = Subject::new(session.loaded());
    let mut killers = Killers::of_all(evidence, session.suite());
    killers.retain(|killers| !killers.groups.is_empty() || !killers.unresolved.is_empty());
    let in_package = |package: PackageId| {
        let known = PackageTests::new(session, options, evidence, &subject, package);
        choose::choose(&known, &killers)
    };
    let packages = Vec::from_iter(options.packages(session));
    let parts: Vec<Pruning> = packages.into_par_iter().map(in_package).collect();

    let mut pruning = Pruning::default();
    for part in parts {
        pruning.candidates.extend(part.candidates);
        pruning.spared.extend(part.spared);
        pruning.undeletable_copies.extend(part.undeletable_copies);
    }
    pruning
        .candidates
        .retain(|candidate| options.asks_for(candidate.test) && options.takes(candidate.grade));
    pruning
        .candidates
        .sort_by_key(|candidate| (candidate.grade, Reverse(candidate.saving())));
    pruning.spared.sort_by_key(|spared| spared.reason.rank());
    Ok(pruning)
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
        pruning,
        doubts: options.doubts.clone(),
        options,
    })
}

/// As [`report`], on one thread so that it holds up nothing else.
pub fn report_on_one_thread(session: &Session) -> Result<PruneReport> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    pool.install(|| report(session))
}

/// The packages with a test that would be a candidate if another turned out to have all its facts.
pub(super) fn packages_that_facts_decide(
    session: &Session,
    options: &PruneOptions,
) -> Result<BTreeSet<PackageId>> {
    let evidence = session.evidence()?;
    let subject = Subject::new(session.loaded());
    let mut packages = options.packages(session);
    packages.retain(|&package| {
        let known = PackageTests::new(session, options, evidence, &subject, package);
        let is_at_stake = |test: TestId| {
            let mut supersets = known.supersets(test);
            options.asks_for(test)
                && known.is_redundant(test)
                && known.reason_to_always_keep(test).is_none()
                && supersets.any(|other| known.difference_in_checks(test, other).is_none())
        };
        known.tests.iter().any(is_at_stake)
    });
    Ok(packages)
}
