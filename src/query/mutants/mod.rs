//! Which code is run, and checked by nobody. `docs/mutate.md` has the rules.

pub mod files;
mod filter;
mod former;
mod survivor;
mod untouched;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::Result;
pub use filter::{ChosenMutants, DiffPart, MutantFilter};
pub use former::{EditedTests, edited_tests, edits_helpers_or_data};
pub use survivor::{MutantDiff, Needs, Survivor, TriedMutant};

use super::weak::{WeakReason, noticing_nothing};
use super::{Conclusion, Doubt};
use crate::analysis::{Evidence, Mutant, MutantStatus, SetAsideCause, packages_of};
use crate::base::text::{count, percent, some_of};
use crate::model::{FileId, PackageId, Suite, TestId, function_of};
use crate::session::Session;

const SET_ASIDE_SHOWN: usize = 10;
const OF_EARLIER_RELEASE: &str =
    "Some results are an earlier release's; `noren mutate` tries them again.";

#[derive(Default)]
pub struct MutantResults {
    /// Every chosen mutant with its status, in the order of their files and places.
    pub all: Vec<TriedMutant>,
    /// The surviving mutants, the most telling first. A function's whole body stands for the others
    /// in it.
    pub survivors: Vec<Survivor>,
    pub counts: MutantTotals,
    /// The tests that notice nothing, of those whose mutants are all among the chosen.
    pub notices_nothing: BTreeMap<TestId, WeakReason>,
    /// Whether the mutants of some chosen code have not been listed, so that `all` lacks them.
    pub is_partial: bool,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MutantTotals {
    pub killed: usize,
    pub survived: usize,
    pub unresolved: usize,
    pub uncovered: usize,
    pub untried: usize,
}

/// The verdicts that are stored. With `--since`, those of the changed lines.
pub fn stored(session: &Session, choice: &MutantFilter) -> Result<MutantResults> {
    MutantResults::of(session, session.evidence()?, choice)
}

impl MutantResults {
    pub fn of(session: &Session, evidence: &Evidence, choice: &MutantFilter) -> Result<Self> {
        let chosen = ChosenMutants::new(session, evidence, choice)?;
        let suite = session.suite();
        let mut mutant_results = Self {
            is_partial: !chosen.is_listed(evidence),
            notes: chosen.notes.clone(),
            ..Self::default()
        };
        let mut blocks = BTreeMap::new();
        for mutant in chosen.mutants(evidence) {
            let status = evidence.status(suite, mutant);
            let counts = &mut mutant_results.counts;
            match status {
                MutantStatus::Killed(_) => counts.killed += 1,
                MutantStatus::Survived(_) => counts.survived += 1,
                MutantStatus::Unresolved(_) => counts.unresolved += 1,
                MutantStatus::Uncovered => counts.uncovered += 1,
                MutantStatus::Untried => counts.untried += 1,
            }
            blocks.insert(mutant.block, mutant);
            mutant_results
                .all
                .push(TriedMutant::new(evidence, mutant, status));
        }
        mutant_results
            .all
            .sort_by_key(|tried| (tried.mutant.file, tried.mutant.mutation.line));
        mutant_results.survivors = survivor::survivors(session, evidence, &mutant_results.all);

        let mut packages = evidence.packages.values();
        if packages.any(|results| !results.notices_nothing.is_empty()) {
            let tests = chosen.tests_to_ask_if_noticing();
            mutant_results.notices_nothing = noticing_nothing(session, evidence, &tests);
        }

        if let Some(since) = session.since()?
            && choice.shard.is_none()
            && choice.ids.is_empty()
            && !mutant_results.is_partial
        {
            let files = choice.scope.files(session)?;
            let names = untouched::untouched_edits(session, since, &files, &mutant_results.all);
            if !names.is_empty() {
                mutant_results.notes.push(format!(
                    "No mutant shows whether a test checks the change to {}.",
                    some_of(names, 5)
                ));
            }
        }

        if !evidence.set_aside.is_empty() {
            let reaching = blocks.values().map(|mutant| mutant.reaching(suite));
            let packages = reaching
                .flat_map(|tests| packages_of(suite, &tests))
                .collect();
            mutant_results
                .notes
                .extend(notes_of_set_aside(suite, evidence, &packages));
        }
        let mut tried = mutant_results.all.iter();
        if tried.any(|tried| evidence.is_from_earlier_release(&tried.mutant)) {
            mutant_results.notes.push(OF_EARLIER_RELEASE.to_owned());
        }
        Ok(mutant_results)
    }

    /// The surviving mutants that start on some lines, also those that a whole body stands for.
    pub fn survivors_on(
        &self,
        file: FileId,
        lines: &RangeInclusive<u32>,
    ) -> impl Iterator<Item = &Mutant> {
        let place = |tried: &TriedMutant| (tried.mutant.file, tried.mutant.mutation.line);
        let start = self
            .all
            .partition_point(|tried| place(tried) < (file, *lines.start()));
        let end = self
            .all
            .partition_point(|tried| place(tried) <= (file, *lines.end()));
        let on_lines = self.all.get(start..end).unwrap_or_default().iter();
        on_lines
            .filter(|tried| matches!(tried.status, MutantStatus::Survived(_)))
            .map(|tried| &tried.mutant)
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_partial || self.counts.untried > 0
    }

    /// Whether the score reaches `least`, in percent. A mutant with no result may go either way.
    pub fn conclusion(&self, least: Option<f64>) -> Conclusion {
        let counts = self.counts;
        let reaches = |killed: usize| {
            least.is_none_or(|least| killed as f64 * 100.0 >= least * counts.all() as f64)
        };
        let has_no_result = counts.killed + counts.survived == 0 && counts.unresolved > 0;
        if !self.is_partial && !reaches(counts.killed + counts.unresolved + counts.untried) {
            Conclusion::Fails
        } else if self.is_unfinished() {
            Conclusion::unless(Some(Doubt::UntriedMutants))
        } else if has_no_result || !reaches(counts.killed) {
            Conclusion::unless(Some(Doubt::UnresolvedMutants(counts.unresolved)))
        } else {
            Conclusion::Holds
        }
    }
}

/// Names the test functions of some packages whose results do not count, each with the cause.
fn notes_of_set_aside(
    suite: &Suite,
    evidence: &Evidence,
    packages: &BTreeSet<PackageId>,
) -> Vec<String> {
    let mut notes = Vec::new();
    let unreliable = evidence.set_aside.iter().filter(|&(&test, _)| {
        evidence.is_unreliable(test) && packages.contains(&suite.package_id(test))
    });
    let all = Vec::from_iter(unreliable);
    for cases in all.chunk_by(|(a, _), (b, _)| suite.function(**a) == suite.function(**b)) {
        let (&test, aside) = cases[0];
        let name = match cases.len() {
            1 => suite.name(test),
            _ => function_of(suite.name(test)),
        };
        let package = suite.package(test);
        notes.push(format!("Set aside {name} in {package}: {}", aside.reason));
    }
    if notes.len() > SET_ASIDE_SHOWN {
        let more = notes.split_off(SET_ASIDE_SHOWN).len();
        notes.push(format!("Set aside {more} more; `noren verify` lists all."));
    }
    if all
        .iter()
        .any(|(_, aside)| SetAsideCause::Refused.is_given_in(&aside.reason))
    {
        notes.push("--writable FOLDER lets tests write outside the copy.".to_owned());
    }
    notes
}

impl MutantTotals {
    pub fn all(&self) -> usize {
        self.killed + self.survived + self.unresolved + self.uncovered + self.untried
    }

    /// The share of the mutants that were killed, as a percentage.
    pub fn score(&self) -> String {
        percent(self.killed as u64, self.all() as u64)
    }
}

impl std::fmt::Display for MutantTotals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}: {} killed, {} survived",
            count(self.all(), "mutant"),
            self.killed,
            self.survived
        )?;
        for (number, word) in [
            (self.unresolved, "unresolved"),
            (self.uncovered, "uncovered"),
            (self.untried, "untried"),
        ] {
            if number > 0 {
                write!(f, ", {number} {word}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_is_met_or_missed_only_whatever_the_unresolved_would_do() {
        let mutant_results = MutantResults {
            counts: MutantTotals {
                killed: 6,
                survived: 1,
                uncovered: 1,
                unresolved: 2,
                untried: 0,
            },
            ..MutantResults::default()
        };
        let unresolved = Conclusion::unless(Some(Doubt::UnresolvedMutants(2)));
        assert_eq!(mutant_results.conclusion(None), Conclusion::Holds);
        assert_eq!(mutant_results.conclusion(Some(60.0)), Conclusion::Holds);
        assert_eq!(mutant_results.conclusion(Some(61.0)), unresolved);
        assert_eq!(mutant_results.conclusion(Some(80.0)), unresolved);
        assert_eq!(mutant_results.conclusion(Some(81.0)), Conclusion::Fails);
    }
}
