//! What a check with mutants found, and what that comes to.

use std::collections::BTreeMap;

use super::HeldOut;
use super::search::Search;
use crate::analysis::{Fate, PastBug, Rescue, SetAside, Trial};
use crate::model::TestId;
use crate::query::advice::Advice;
use crate::query::history::{Gap, History};
use crate::query::{Conclusion, Doubt};

pub struct Findings {
    /// With every kill preserved.
    pub advice: Advice,
    /// What coverage alone keeps, and does without.
    pub kept_by_coverage: usize,
    pub candidates_by_coverage: usize,
    pub rescued: Vec<Rescue>,
    pub set_aside: BTreeMap<TestId, SetAside>,
    /// Those that have a result, or that the plan still waits for.
    pub trials: Vec<Tried>,
    pub mutants: MutantCounts,
    pub held_out: Option<HeldOut>,
    /// In the order in which they are tried.
    pub bugs: Vec<PastBug>,
    pub history_gap: Option<Gap>,
    /// A rescue is a finding in spite of it.
    pub doubt: Option<Doubt>,
}

pub struct Tried {
    pub trial: Trial,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MutantCounts {
    pub killed: usize,
    pub survived: usize,
    pub unresolved: usize,
    /// Candidates run them, but the check stopped first.
    pub untried: usize,
    pub not_compiling: usize,
    /// The others' results were stored.
    pub run_now: usize,
}

impl Findings {
    pub(super) fn of(search: Search<'_>, history: &History) -> Self {
        let suite = search.suite;
        let evidence = &search.evidence;
        let mut mutants = MutantCounts {
            not_compiling: search.not_compiling,
            run_now: search.run_now.len(),
            ..MutantCounts::default()
        };
        let mut trials = Vec::new();
        for trial in &evidence.trials {
            let fate = evidence.fate(suite, trial);
            match fate {
                Fate::Killed => mutants.killed += 1,
                Fate::Survived => mutants.survived += 1,
                Fate::Unresolved => mutants.unresolved += 1,
                Fate::Untried if evidence.settles(suite, trial, &search.after) => continue,
                Fate::Untried => mutants.untried += 1,
            }
            trials.push(Tried {
                trial: trial.clone(),
                fate,
            });
        }

        let rescued = evidence.rescued(&search.before, &search.after);
        let advice = Advice::of(search.after, suite, evidence);
        let none_is_checked = !advice.candidates.is_empty()
            && !advice
                .candidates
                .iter()
                .any(|advised| advised.check.is_checked());
        let doubt = if search.stopped {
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
            advice,
            kept_by_coverage: search.before.keep().len(),
            candidates_by_coverage: search.before.drop().len(),
            rescued,
            set_aside: search.evidence.set_aside,
            trials,
            mutants,
            held_out: search.held_out,
            bugs,
            history_gap: history.gap.clone(),
            doubt,
        }
    }

    pub fn fate_of(&self, trial: &Trial) -> Fate {
        match self
            .trials
            .binary_search_by_key(&trial.key(), |tried| tried.trial.key())
        {
            Ok(at) => self.trials[at].fate,
            Err(_) => Fate::Untried,
        }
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
