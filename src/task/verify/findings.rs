//! What a check with mutants found, and its conclusion.

use std::collections::BTreeMap;

use super::HeldOut;
use crate::analysis::{
    Evidence, ExtraKeptTest, Killers, Mutant, MutantExclusion, MutantStatus, PastBug, Plan,
    SetAside,
};
use crate::model::{Suite, TestId, TestSet};
use crate::query::history::{FixHistory, WhyHistoryIncomplete};
use crate::query::smallest_suite::SmallestSuite;
use crate::query::{Conclusion, Doubt};

pub struct VerifyFindings {
    /// The smallest suite that preserves every kill.
    pub smallest_suite: SmallestSuite,
    /// How many tests a plan by coverage alone keeps. The next field is how many it leaves out.
    pub kept_by_coverage: usize,
    pub candidates_by_coverage: usize,
    pub rescued: Vec<ExtraKeptTest>,
    pub set_aside: BTreeMap<TestId, SetAside>,
    /// The mutants that have a result, or that the plan still waits for.
    pub tried: Vec<MutantTrial>,
    pub mutants: MutantCounts,
    pub held_out: Option<HeldOut>,
    /// The past bugs, in the order in which they are tried.
    pub bugs: Vec<PastBug>,
    pub history_gap: Option<WhyHistoryIncomplete>,
    /// Why the check is incomplete. A rescue is a finding in spite of it.
    pub doubt: Option<Doubt>,
}

pub struct MutantTrial {
    pub mutant: Mutant,
    pub status: MutantStatus,
    pub killers: TestSet,
}

/// Where the search for a plan that loses nothing has got to.
pub(super) struct SearchProgress {
    pub evidence: Evidence,
    /// The plan by coverage alone.
    pub before: Plan,
    pub after: Plan,
    /// Whether the user or the budget stopped the search.
    pub is_stopped: bool,
    pub run_now: usize,
    pub held_out: Option<HeldOut>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MutantCounts {
    pub killed: usize,
    pub survived: usize,
    pub unresolved: usize,
    /// The mutants that candidates run, and that the check stopped before trying.
    pub untried: usize,
    pub not_compiling: usize,
    /// The mutants that were tried in this run. The others' results were stored.
    pub run_now: usize,
}

impl VerifyFindings {
    pub(super) fn of(suite: &Suite, search: SearchProgress, history: &FixHistory) -> Self {
        let evidence = &search.evidence;
        let all = evidence.files.values().flat_map(|file| &file.mutants);
        let mut mutants = MutantCounts {
            not_compiling: all
                .filter(|mutant| mutant.left_out == Some(MutantExclusion::DoesNotCompile))
                .count(),
            run_now: search.run_now,
            ..MutantCounts::default()
        };
        let kept = search.after.keep();
        let mut tried = Vec::new();
        for killers in Killers::of_all(evidence, suite) {
            match killers.status() {
                MutantStatus::Killed(_) => mutants.killed += 1,
                MutantStatus::Survived(_) => mutants.survived += 1,
                MutantStatus::Unresolved(_) => mutants.unresolved += 1,
                MutantStatus::Untried if !killers.is_settled_for(&kept) => mutants.untried += 1,
                MutantStatus::Untried | MutantStatus::Uncovered => continue,
            }
            tried.push(MutantTrial {
                mutant: killers.mutant.clone(),
                status: killers.status().clone(),
                killers: killers.all(),
            });
        }

        let rescued = evidence.rescued(suite, &search.before, &search.after);
        let advice = SmallestSuite::of(search.after, suite, evidence);
        let none_is_checked = !advice.candidates.is_empty()
            && !advice
                .candidates
                .iter()
                .any(|advised| advised.check.is_checked());
        let doubt = if search.is_stopped {
            Some(Doubt::Stopped)
        } else if none_is_checked && search.held_out.is_none() {
            Some(Doubt::NoMutantResult)
        } else {
            None
        };
        let mut bugs = search.evidence.bugs;
        let age = |bug: &PastBug| {
            history
                .fixes
                .iter()
                .position(|fix| fix.commit == bug.commit)
        };
        bugs.sort_by_cached_key(|bug| age(bug).unwrap_or(usize::MAX));
        Self {
            smallest_suite: advice,
            kept_by_coverage: search.before.keep().len(),
            candidates_by_coverage: search.before.left_out().len(),
            rescued,
            set_aside: search.evidence.set_aside,
            tried,
            mutants,
            held_out: search.held_out,
            bugs,
            history_gap: history.gap.clone(),
            doubt,
        }
    }

    pub fn result_of(&self, mutant: &Mutant) -> Option<&MutantTrial> {
        self.tried.iter().find(|tried| tried.mutant.id == mutant.id)
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        if self.rescued.is_empty() {
            return Conclusion::unless(self.doubt.clone());
        }
        Conclusion::Fails
    }
}

impl MutantCounts {
    pub fn with_a_result(&self) -> usize {
        self.killed + self.survived
    }
}
