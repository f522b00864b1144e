//! Takes in one package's results as they come. A kill counts only once its killer has passed again
//! with no mutant, as an earlier mutant may have left a file behind that fails it for good.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::analysis::{Mutant, MutantResults, Showing, Trouble};
use crate::model::{NodeId, PackageId};
use crate::mutation::Jury;

/// An open explorer shows what is stored, and noren may be killed outright.
const BETWEEN_SAVES: Duration = Duration::from_millis(700);
/// Confirming and saving take at most one part in so many of the time.
const SAVING_SHARE: u32 = 10;
/// Of the killers of the mutants before, within one function.
const KILLERS_REMEMBERED: usize = 6;

pub(super) struct Ledger<'a> {
    pub results: &'a mut MutantResults,
    package: PackageId,
    jury: Option<&'a Jury<'a>>,
    /// By the function that was mutated, the latest first.
    killers: BTreeMap<String, Vec<NodeId>>,
    /// By their killers.
    unconfirmed: BTreeMap<NodeId, Vec<(String, Showing)>>,
    next_save: Instant,
}

impl<'a> Ledger<'a> {
    pub fn new(
        results: &'a mut MutantResults,
        package: PackageId,
        jury: Option<&'a Jury<'a>>,
    ) -> Self {
        Self {
            results,
            package,
            jury,
            killers: BTreeMap::new(),
            unconfirmed: BTreeMap::new(),
            next_save: Instant::now() + BETWEEN_SAVES,
        }
    }

    pub fn likely_killers(&self, mutant: &Mutant) -> Vec<NodeId> {
        let known = self.results.packages.get(&self.package);
        let earlier = known.and_then(|known| known.earlier_killers.get(&mutant.id));
        let nearby = self.killers.get(&mutant.function).into_iter().flatten();
        earlier.into_iter().chain(nearby).copied().collect()
    }

    pub fn note(&mut self, mutant: &Mutant, showing: Showing) {
        let known = self.results.packages.entry(self.package).or_default();
        let Some(kill) = showing.kill else {
            known.mutants.insert(mutant.id.clone(), showing);
            return;
        };
        // If the run is stopped now, the next one starts with this killer.
        known
            .earlier_killers
            .insert(mutant.id.clone(), kill.function);
        self.unconfirmed
            .entry(kill.function)
            .or_default()
            .push((mutant.id.clone(), showing));
        let killers = self.killers.entry(mutant.function.clone()).or_default();
        killers.retain(|&killer| killer != kill.function);
        killers.insert(0, kill.function);
        killers.truncate(KILLERS_REMEMBERED);
    }

    pub fn save_if_due(&mut self, save: &dyn Fn(&MutantResults) -> Result<()>) -> Result<()> {
        let began = Instant::now();
        if began >= self.next_save {
            self.confirm_kills()?;
            save(self.results)?;
            self.next_save = Instant::now() + BETWEEN_SAVES.max(began.elapsed() * SAVING_SHARE);
        }
        Ok(())
    }

    /// It is an error if the user or the budget stops it.
    pub fn confirm_kills(&mut self) -> Result<()> {
        let Some(jury) = self.jury else {
            return Ok(());
        };
        let killers: BTreeSet<NodeId> = self.unconfirmed.keys().copied().collect();
        let spoilt = jury.no_longer_passing(&killers)?;
        let known = self.results.packages.entry(self.package).or_default();
        for (killer, kills) in std::mem::take(&mut self.unconfirmed) {
            for (id, mut showing) in kills {
                if spoilt.contains(&killer) {
                    showing = Showing::default();
                    showing.troubled.insert(killer, Trouble::Spoilt);
                    known.set_aside.insert(killer);
                }
                known.mutants.insert(id, showing);
            }
        }
        Ok(())
    }
}
