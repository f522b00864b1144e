//! Takes in one package's results as they come. A kill counts only once its killer has passed again
//! with no mutant, as an earlier mutant may have spoilt a service that the killer needs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::baseline::Baseline;
use crate::analysis::{Evidence, Mutant, MutantResult, SetAside, SetAsideCause};
use crate::model::{NodeId, PackageId, TestSet};

/// The shortest time between saves. It is short, as an open explorer shows what is stored and noren
/// may be killed outright.
const BETWEEN_SAVES: Duration = Duration::from_millis(700);
/// How many times as long as the last save the next one waits, at least.
const SAVING_SHARE: u32 = 10;
/// How many killers of a function's earlier mutants are tried first on its next one.
const KILLERS_REMEMBERED: usize = 6;

pub(super) struct PackageProgress<'a> {
    evidence: &'a mut Evidence,
    package: PackageId,
    baseline: &'a Baseline<'a>,
    /// The latest killers in each function that was mutated, the latest first.
    killers: BTreeMap<String, Vec<NodeId>>,
    /// The results with a new kill, by the mutant's id.
    unconfirmed: Vec<(String, MutantResult)>,
    /// The ids of the mutants whose kills were taken back.
    pub voided: BTreeSet<String>,
    next_save: Instant,
}

impl<'a> PackageProgress<'a> {
    pub fn new(evidence: &'a mut Evidence, package: PackageId, baseline: &'a Baseline<'a>) -> Self {
        Self {
            evidence,
            package,
            baseline,
            killers: BTreeMap::new(),
            unconfirmed: Vec::new(),
            voided: BTreeSet::new(),
            next_save: Instant::now() + BETWEEN_SAVES,
        }
    }

    pub fn earlier_result(&self, mutant: &Mutant) -> MutantResult {
        self.evidence
            .result(self.package, mutant)
            .cloned()
            .unwrap_or_default()
    }

    pub fn likely_killers(&self, mutant: &Mutant) -> Vec<NodeId> {
        let known = self.evidence.packages.get(&self.package);
        let earlier = known.and_then(|known| known.earlier_killers.get(&mutant.id));
        let nearby = self.killers.get(&mutant.function).into_iter().flatten();
        earlier.into_iter().chain(nearby).copied().collect()
    }

    pub fn note(&mut self, mutant: &Mutant, result: MutantResult) {
        let known_kills = self
            .evidence
            .result(self.package, mutant)
            .map_or(0, |known| known.kills.len());
        let known = self.evidence.packages.entry(self.package).or_default();
        let Some(kill) = result.kills.get(known_kills) else {
            known.mutants.insert(mutant.id.clone(), result);
            return;
        };
        let killer = kill.function(self.baseline.suite);
        // If the run is stopped now, the next one starts with this killer.
        known.earlier_killers.insert(mutant.id.clone(), killer);
        let killers = self.killers.entry(mutant.function.clone()).or_default();
        killers.retain(|&other| other != killer);
        killers.insert(0, killer);
        killers.truncate(KILLERS_REMEMBERED);
        self.unconfirmed.push((mutant.id.clone(), result));
    }

    pub fn save_if_due(&mut self, save: impl FnOnce(&Evidence) -> Result<()>) -> Result<()> {
        let began = Instant::now();
        if began >= self.next_save {
            self.confirm_kills()?;
            save(self.evidence)?;
            self.next_save = Instant::now() + BETWEEN_SAVES.max(began.elapsed() * SAVING_SHARE);
        }
        Ok(())
    }

    /// Stores the new kills, and takes back those whose killers are flaky or fail with no mutant.
    /// It is an error if the user or the budget stops it.
    pub fn confirm_kills(&mut self) -> Result<()> {
        let kills = self
            .unconfirmed
            .iter()
            .flat_map(|(_, result)| &result.kills);
        let killers: TestSet = kills.flat_map(|kill| kill.tests.iter()).collect();
        self.baseline
            .recheck_killers(&killers.intersection(&self.baseline.usable()))?;

        let learnt = self.baseline.learnt();
        let known = self.evidence.packages.entry(self.package).or_default();
        for (id, mut result) in self.unconfirmed.drain(..) {
            if result.void_kills_by(&learnt.stopped_passing) {
                self.voided.insert(id.clone());
            }
            known.mutants.insert(id, result);
        }
        if !learnt.flaky.is_empty() {
            for (id, result) in &mut known.mutants {
                if result.void_kills_by(&learnt.flaky) {
                    self.voided.insert(id.clone());
                }
            }
        }
        for (tests, cause) in [
            (&learnt.stopped_passing, SetAsideCause::StoppedPassing),
            (&learnt.flaky, SetAsideCause::Flaky),
        ] {
            for test in tests.iter() {
                self.evidence
                    .set_aside
                    .insert(test, SetAside::unreliable(cause.to_string()));
            }
        }
        Ok(())
    }
}
