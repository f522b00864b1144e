//! Which code is run, and checked by nobody. `docs/mutate.md` has the method.

mod choice;
mod former;
mod ignored;
mod survivor;
mod untouched;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::Result;
pub use choice::{Choice, Chosen, DiffPart};
pub use former::{EditedTests, edited_tests};
pub use survivor::{Diff, Judged, Needs, Survivor};

use super::{Conclusion, Doubt};
use crate::analysis::{Ending, Mutant, MutantResults};
use crate::base::text::{count, percent, some_of};
use crate::model::FileId;
use crate::session::Session;

#[derive(Default)]
pub struct Verdicts {
    /// In the order of their files and places.
    pub all: Vec<Judged>,
    /// The most telling first. A function's whole body stands for the others in it.
    pub survivors: Vec<Survivor>,
    pub counts: Counts,
    /// Some of the chosen code has not been looked into, so `all` is not all.
    pub is_partial: bool,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub killed: usize,
    pub survived: usize,
    pub unresolved: usize,
    pub uncovered: usize,
    pub untried: usize,
}

/// Of what `mutate` has stored. With `--since`, of the changed lines.
pub fn stored(session: &Session, choice: &Choice) -> Result<Verdicts> {
    Verdicts::of(session, session.mutants()?, choice)
}

impl Verdicts {
    pub fn of(session: &Session, results: &MutantResults, choice: &Choice) -> Result<Self> {
        let chosen = Chosen::new(session, results, choice)?;
        let suite = session.suite();
        let mut verdicts = Self {
            is_partial: !chosen.is_listed(results),
            notes: chosen.notes.clone(),
            ..Self::default()
        };
        let mut judges = BTreeSet::new();
        for mutant in chosen.mutants(results) {
            let ending = results.ending(suite, mutant);
            let counts = &mut verdicts.counts;
            match ending {
                Ending::Killed(_) => counts.killed += 1,
                Ending::Survived(_) => counts.survived += 1,
                Ending::Unresolved(_) => counts.unresolved += 1,
                Ending::Uncovered => counts.uncovered += 1,
                Ending::Untried => counts.untried += 1,
            }
            if !matches!(ending, Ending::Killed(_)) {
                judges.extend(mutant.judges(suite));
            }
            let mutant = mutant.clone();
            verdicts.all.push(Judged { mutant, ending });
        }
        verdicts
            .all
            .sort_by_key(|judged| (judged.mutant.file, judged.mutant.mutation.line));
        verdicts.survivors = survivor::survivors(session, &verdicts.all);

        if let Some(since) = session.since()?
            && choice.shard.is_none()
            && choice.ids.is_empty()
            && !verdicts.is_partial
        {
            let files = choice.scope.files(session)?;
            let names = untouched::untouched_edits(session, since, &files, &verdicts.all);
            if !names.is_empty() {
                verdicts.notes.push(format!(
                    "No mutant shows whether a test checks the change to {}.",
                    some_of(names, 5)
                ));
            }
        }

        let judges = judges
            .iter()
            .filter_map(|package| results.packages.get(package));
        let set_aside = judges.flat_map(|package| &package.set_aside);
        let names: Vec<&String> = set_aside
            .map(|&node| &suite.coverage.nodes[node].entry.name)
            .collect();
        if !names.is_empty() {
            verdicts.notes.push(format!(
                "Set aside, for failing here with no mutant: {}.",
                some_of(names, 3)
            ));
        }
        Ok(verdicts)
    }

    /// All that start on some lines, also those that a whole body stands for.
    pub fn survivors_on(
        &self,
        file: FileId,
        lines: &RangeInclusive<u32>,
    ) -> impl Iterator<Item = &Mutant> {
        let place = |judged: &Judged| (judged.mutant.file, judged.mutant.mutation.line);
        let start = self
            .all
            .partition_point(|judged| place(judged) < (file, *lines.start()));
        let end = self
            .all
            .partition_point(|judged| place(judged) <= (file, *lines.end()));
        let on_lines = self.all.get(start..end).unwrap_or_default().iter();
        on_lines
            .filter(|judged| matches!(judged.ending, Ending::Survived(_)))
            .map(|judged| &judged.mutant)
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_partial || self.counts.untried > 0
    }

    /// `least` is a score in percent. A mutant with no result may go either way.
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

impl Counts {
    pub fn all(&self) -> usize {
        self.killed + self.survived + self.unresolved + self.uncovered + self.untried
    }

    /// The share that was seen to be killed.
    pub fn score(&self) -> String {
        percent(self.killed as u64, self.all() as u64)
    }
}

impl std::fmt::Display for Counts {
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
        let verdicts = Verdicts {
            counts: Counts {
                killed: 6,
                survived: 1,
                uncovered: 1,
                unresolved: 2,
                untried: 0,
            },
            ..Verdicts::default()
        };
        let unresolved = Conclusion::unless(Some(Doubt::UnresolvedMutants(2)));
        assert_eq!(verdicts.conclusion(None), Conclusion::Holds);
        assert_eq!(verdicts.conclusion(Some(60.0)), Conclusion::Holds);
        assert_eq!(verdicts.conclusion(Some(61.0)), unresolved);
        assert_eq!(verdicts.conclusion(Some(80.0)), unresolved);
        assert_eq!(verdicts.conclusion(Some(81.0)), Conclusion::Fails);
    }
}
