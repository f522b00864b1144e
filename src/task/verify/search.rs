//! Solves, tries the mutants that the plan leaves open, and solves again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use super::confirm::confirm;
use super::past_bugs::OpenBugs;
use super::{HeldOut, VerifyRequest};
use crate::analysis::{Evidence, Goal, Mutation, Plan, SetAside, Standing, Trial, Trust};
use crate::base::hash::sha256;
use crate::gotool::graph::Graph;
use crate::model::{FileId, PackageId, Suite, TestId};
use crate::mutation::{Context, MutantRunner, Switchable};
use crate::store::evidence::{self, Digests};

/// Results are stored after this many mutants, in case noren is killed outright.
const BETWEEN_SAVES: usize = 256;
const BUGS_BETWEEN_SAVES: usize = 16;

pub(super) struct Search<'a> {
    pub suite: &'a Arc<Suite>,
    goal: &'a Goal,
    request: &'a VerifyRequest,
    digests: Digests<'a>,
    pub evidence: Evidence,
    /// By coverage alone.
    pub before: Plan,
    pub after: Plan,
    /// The user or the budget stopped it.
    pub stopped: bool,
    /// The number that switches on each of the evidence's trials.
    numbers: Vec<usize>,
    /// The trials that this run had to run, by their place in the evidence.
    pub run_now: BTreeSet<usize>,
    pub not_compiling: usize,
    pub held_out: Option<HeldOut>,
}

impl<'a> Search<'a> {
    pub fn new(
        suite: &'a Arc<Suite>,
        goal: &'a Goal,
        request: &'a VerifyRequest,
        evidence: Evidence,
        digests: Digests<'a>,
    ) -> Self {
        Self {
            suite,
            goal,
            request,
            digests,
            before: evidence.plan_before(suite, goal),
            after: evidence.plan(suite, goal, Trust::Seen),
            evidence,
            stopped: false,
            numbers: Vec::new(),
            run_now: BTreeSet::new(),
            not_compiling: 0,
            held_out: None,
        }
    }

    /// Whether there is no candidate, or what is stored answers everything.
    pub fn is_done(&self) -> bool {
        let is_confirmed = |package: PackageId| {
            let kept = self
                .suite
                .in_package(package)
                .iter()
                .filter(|&test| self.after.kept[test]);
            let enough = self
                .evidence
                .packages
                .get(&package)
                .and_then(Option::as_ref);
            enough.is_some_and(|enough| enough.iter().copied().eq(kept))
        };
        let all_confirmed = self.suite.coverage.packages.indices().all(is_confirmed);
        self.before.drop().is_empty() || (all_confirmed && self.open_trials(&self.after).is_empty())
    }

    /// Being stopped is no error: what was learnt until then stands.
    pub fn run(
        &mut self,
        context: &Context<'_>,
        graph: &Graph,
        files: &BTreeMap<PathBuf, FileId>,
        bugs: &OpenBugs<'_>,
    ) -> Result<()> {
        let outcome = self.run_to_the_end(context, graph, files, bugs);
        if outcome.is_err() && context.observer.is_cancelled() {
            self.stopped = true;
            self.after = self.plan(Trust::Seen);
            return Ok(());
        }
        outcome
    }

    fn run_to_the_end(
        &mut self,
        context: &Context<'_>,
        graph: &Graph,
        files: &BTreeMap<PathBuf, FileId>,
        bugs: &OpenBugs<'_>,
    ) -> Result<()> {
        let runner = MutantRunner::build(context, graph, files)?;
        let hidden = self.take_up_mutants(&runner);
        self.take_up_baseline(&runner)?;
        self.before = self.evidence.plan_before(self.suite, self.goal);

        let outcome = self
            .replay(&runner, bugs)
            .and_then(|()| self.converge(&runner));
        self.save(&runner)?;
        outcome?;
        if !self.request.keeps_results() {
            self.held_out = Some(HeldOut::measure(
                &runner,
                &hidden,
                &self.evidence,
                &self.before,
                &self.after,
            )?);
        }
        Ok(())
    }

    /// Lists the mutants in the evidence, with the results that are known. Gives those held out.
    fn take_up_mutants(&mut self, runner: &MutantRunner<'_>) -> Vec<Switchable> {
        let known = std::mem::take(&mut self.evidence.trials);
        let mut hidden = Vec::new();
        for mutant in &runner.mutants {
            if self.seeded_rank(&mutant.trial) % 100 < u64::from(self.request.hold_out) {
                hidden.push(mutant.clone());
                continue;
            }
            let trial = match known.binary_search_by_key(&mutant.trial.key(), Trial::key) {
                Ok(at) => &known[at],
                Err(_) => &mutant.trial,
            };
            self.evidence.trials.push(trial.clone());
            self.numbers.push(mutant.number);
        }
        self.not_compiling = runner.not_compiling;
        hidden
    }

    fn take_up_baseline(&mut self, runner: &MutantRunner<'_>) -> Result<()> {
        let evidence = &mut self.evidence;
        // A test that failed last time may have been unlucky, or have lacked a service.
        evidence.set_aside.clear();
        for id in self.suite.coverage.packages.indices() {
            if let Some(package) = runner.packages.get(&id) {
                evidence.set_aside.extend(package.unreliable.clone());
                evidence.packages.insert(id, None);
                continue;
            }
            let tests = self.suite.in_package(id);
            for test in tests {
                let reason = "`go test` cannot run it in this module".to_owned();
                evidence.set_aside.insert(
                    test,
                    SetAside {
                        reason,
                        standing: Standing::Foreign,
                    },
                );
            }
            evidence.packages.insert(id, Some(tests.iter().collect()));
        }
        ensure!(
            self.suite
                .ids()
                .iter()
                .any(|test| evidence.trusts(self.suite, test)),
            "no recorded test passes here; record again with `noren run`"
        );
        Ok(())
    }

    /// Real bugs come first, as they say more than mutants.
    fn replay(&mut self, runner: &MutantRunner<'_>, bugs: &OpenBugs<'_>) -> Result<()> {
        let done = AtomicUsize::new(0);
        for share in bugs.all.chunks(BUGS_BETWEEN_SAVES) {
            bugs.replay(share, runner, &mut self.evidence, &done)?;
            ensure!(!runner.context.observer.is_cancelled(), "stopped");
            self.save(runner)?;
        }
        Ok(())
    }

    /// A hopeful plan is as small as any could be. Once nothing in it is unknown, the same holds of
    /// the plan that trusts only what was seen.
    fn converge(&mut self, runner: &MutantRunner<'_>) -> Result<()> {
        runner
            .context
            .observer
            .status("Running the kept tests without the others…");
        while !confirm(runner, &self.plan(Trust::Seen), &mut self.evidence)? {}

        for round in 1.. {
            let mut plan = self.plan(Trust::Hoped);
            let mut open = self.open_trials(&plan);
            if open.is_empty() {
                plan = self.plan(Trust::Seen);
                open = self.open_trials(&plan);
            }
            if open.is_empty() && confirm(runner, &plan, &mut self.evidence)? {
                self.after = plan;
                break;
            }
            open.sort_by_cached_key(|&at| self.seeded_rank(&self.evidence.trials[at]));
            let done = AtomicUsize::new(0);
            let count_one = || {
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                runner
                    .context
                    .observer
                    .status(&format!("Round {round}: {done} of {} mutants", open.len()));
            };
            for share in open.chunks(BETWEEN_SAVES) {
                self.settle_all(runner, share, &plan, &count_one)?;
                self.save(runner)?;
            }
        }
        Ok(())
    }

    /// The trials that finished are noted even if another ends in an error.
    fn settle_all(
        &mut self,
        runner: &MutantRunner<'_>,
        places: &[usize],
        plan: &Plan,
        count_one: &(dyn Fn() + Sync),
    ) -> Result<()> {
        let settled = runner.context.on_all_cores(places, |&at| {
            let trial = self.settle(runner, at, plan);
            count_one();
            (at, trial)
        });
        let mut outcome = Ok(());
        for (at, trial) in settled {
            match trial {
                Ok(trial) => {
                    self.evidence.trials[at] = trial;
                    self.run_now.insert(at);
                }
                Err(error) => outcome = Err(error),
            }
        }
        for test in runner
            .packages
            .values()
            .flat_map(|package| package.known_to_fail_alone())
        {
            let aside = self.evidence.set_aside.entry(test);
            aside
                .or_insert(SetAside::unreliable("it fails when run alone"))
                .standing = Standing::Unreliable;
        }
        outcome?;
        ensure!(!runner.context.observer.is_cancelled(), "stopped");
        Ok(())
    }

    /// Tries the kept tests, and if they miss the mutant, the others. If one of those kills it, the
    /// plan must choose among all that do, so all are tried.
    fn settle(&self, runner: &MutantRunner<'_>, at: usize, plan: &Plan) -> Result<Trial> {
        let mut mutant = Switchable {
            number: self.numbers[at],
            trial: self.evidence.trials[at].clone(),
        };
        let reaching = self.evidence.reaching(self.suite, &mutant.trial);
        let (kept, dropped): (Vec<TestId>, Vec<TestId>) =
            reaching.iter().partition(|&&test| plan.kept[test]);
        if !runner.is_killed_by(&mut mutant, &kept)?
            && runner.is_killed_by(&mut mutant, &dropped)?
        {
            runner.rule_out(&mut mutant, &dropped)?;
        }
        Ok(mutant.trial)
    }

    fn plan(&self, trust: Trust) -> Plan {
        self.evidence.plan(self.suite, self.goal, trust)
    }

    /// The places of the trials with which a plan might still lose a kill.
    fn open_trials(&self, plan: &Plan) -> Vec<usize> {
        let trials = self.evidence.trials.iter().enumerate();
        let open = trials.filter(|(_, trial)| !self.evidence.settles(self.suite, trial, plan));
        open.map(|(at, _)| at).collect()
    }

    fn seeded_rank(&self, trial: &Trial) -> u64 {
        let file = &self.suite.coverage.files[trial.file].name;
        rank(self.request.seed, file, &trial.mutation)
    }

    fn save(&self, runner: &MutantRunner<'_>) -> Result<()> {
        if !self.request.keeps_results() {
            return Ok(());
        }
        let root = &runner.context.toolchain.project.root;
        evidence::write(
            root,
            self.suite,
            &self.evidence,
            &runner.footprints,
            self.digests,
        )
    }
}

/// A number that the seed and the mutant decide. The text is fixed, so that a seed holds out the
/// same mutants in every release.
fn rank(seed: u64, file: &str, mutation: &Mutation) -> u64 {
    let Mutation {
        line,
        start,
        original,
        replacement,
        statement,
    } = mutation;
    let identity = format!(
        "{seed} {file} Mutation {{ line: {line}, start: {start}, original: {original:?}, \
         replacement: {replacement:?}, statement: [{}, {}] }}",
        statement.line, statement.column
    );
    u64::from_str_radix(&sha256(identity.as_bytes())[..15], 16).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_ranks_a_mutant_as_the_first_release_did() {
        let mutation = Mutation {
            line: 4,
            start: 30,
            original: "<".to_owned(),
            replacement: "<=".to_owned(),
            statement: [4, 2].into(),
        };
        assert_eq!(rank(7, "ex.com/m/a.go", &mutation), 549_199_041_216_235_265);
    }
}
