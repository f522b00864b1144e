//! Has the test functions of one package decide on mutants, in as few processes as it can.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Context;
use super::binary::{Breakdown, Build, Conditions, PackageBinary, Ran, Until};
use super::probe::Probe;
use crate::analysis::{Death, Effect, Kill, Showing, Trouble, sound_functions};
use crate::model::{BlockId, BlockSet, NodeId, Outcome, PackageId, TestId};

/// Each costs a wait.
const MOST_HANGS: usize = 2;
/// Each batch of functions may take this many times as long as the one before.
const GROWTH: f64 = 4.0;
/// For tests that hold the probe's verdicts against a process for each mutant and function.
const THOROUGH_VARIABLE: &str = "NOREN_MUTANT_THOROUGH";

pub struct Jury<'a> {
    context: &'a Context<'a>,
    binary: PackageBinary,
    jurors: BTreeMap<NodeId, Juror>,
    /// They fail with no mutant.
    pub set_aside: BTreeSet<NodeId>,
    /// What a process takes with no test, in seconds.
    startup: f64,
    is_thorough: bool,
}

/// A test function that passes with no mutant.
struct Juror {
    /// Its own, and those before it if it needs them. Ascending.
    tests: Vec<TestId>,
    probe: Probe,
    /// Without the start of the process.
    seconds: f64,
}

pub struct Case<'a> {
    pub number: usize,
    pub block: BlockId,
    /// The functions to ask.
    pub open: &'a BTreeSet<NodeId>,
    /// The likeliest killer first.
    pub likely: &'a [NodeId],
}

/// One mutant's way through the functions for which it changes something.
struct Hearing<'a> {
    jury: &'a Jury<'a>,
    case: &'a Case<'a>,
    waiting: VecDeque<NodeId>,
    showing: Showing,
    hangs: usize,
}

impl<'a> Jury<'a> {
    /// Builds the package's tests, and probes each of `functions` in a process of its own.
    pub fn gather(
        context: &'a Context<'a>,
        package: PackageId,
        folder: &Path,
        overlay: &Path,
        functions: &BTreeSet<NodeId>,
    ) -> Result<Self> {
        let binary = PackageBinary::build(context, package, folder, Build::Mutated(overlay))?;
        let idle = binary.run(context, &[], Conditions::Plain)?;
        ensure!(
            idle.passed,
            "{} fails outside any test; repair that first, or raise --memory",
            context.name_of(package)
        );
        let mut jury = Self {
            context,
            binary,
            jurors: BTreeMap::new(),
            set_aside: BTreeSet::new(),
            startup: idle.seconds,
            is_thorough: std::env::var_os(THOROUGH_VARIABLE).is_some(),
        };

        let all = sound_functions(context.suite, package);
        let functions = Vec::from_iter(functions.iter().copied());
        let sworn = context.on_all_cores(&functions, |function| jury.swear_in(&all[function]));
        ensure!(!context.observer.is_cancelled(), "stopped");
        let mut failing = Vec::new();
        for (function, juror) in functions.into_iter().zip(sworn) {
            match juror? {
                Some(juror) => {
                    jury.jurors.insert(function, juror);
                }
                None => failing.push(function),
            }
        }
        // It may have met another process at a file or a port, or may need the tests before it.
        for function in failing {
            let company = all.range(..=function);
            let company = company.filter(|(other, _)| !jury.set_aside.contains(other));
            let company: Vec<TestId> = company.flat_map(|(_, tests)| tests.clone()).collect();
            let mut juror = jury.swear_in(&all[&function])?;
            if juror.is_none() {
                juror = jury.swear_in(&company)?;
            }
            match juror {
                Some(juror) => {
                    jury.jurors.insert(function, juror);
                }
                None => {
                    jury.set_aside.insert(function);
                }
            }
        }
        Ok(jury)
    }

    /// `None` if the tests do not pass.
    fn swear_in(&self, tests: &[TestId]) -> Result<Option<Juror>> {
        let passes = |ran: &Ran| {
            ran.passed
                && tests
                    .iter()
                    .any(|&test| ran.passes(self.context.suite, test))
        };
        let mut ran = self.binary.run(self.context, tests, Conditions::Probed)?;
        if !passes(&ran) {
            // A probe takes time and memory, which a test may measure.
            ran = self.binary.run(self.context, tests, Conditions::Plain)?;
        }
        Ok(passes(&ran).then(|| Juror {
            tests: tests.to_vec(),
            seconds: (ran.seconds - self.startup).max(self.startup / 20.0),
            probe: ran.probe,
        }))
    }

    /// It is an error if the user or the budget stops it.
    pub fn decide(&self, case: &Case<'_>) -> Result<Showing> {
        let suite = self.context.suite;
        let running = suite.running(&BlockSet::from_iter([case.block]));
        let running: BTreeSet<NodeId> = running.iter().map(|&test| suite.function(test)).collect();
        let mut showing = Showing::default();
        let mut waiting = Vec::new();
        for &function in case.open {
            let matters = running.is_empty() || running.contains(&function);
            let Some(juror) = self.jurors.get(&function) else {
                if matters {
                    showing.troubled.insert(function, Trouble::NoTest);
                }
                continue;
            };
            let is_touched = if juror.probe.has_answered {
                juror.probe.effect(case.number).is_some()
            } else {
                matters
            };
            if is_touched || self.is_thorough {
                waiting.push(function);
            }
        }
        waiting.sort_by_cached_key(|function| {
            let juror = &self.jurors[function];
            let rank = case.likely.iter().position(|likely| likely == function);
            (
                rank.unwrap_or(usize::MAX),
                juror.probe.effect(case.number) != Some(Effect::Changes),
                Duration::from_secs_f64(juror.seconds),
            )
        });
        let hearing = Hearing {
            jury: self,
            case,
            waiting: waiting.into(),
            showing,
            hangs: 0,
        };
        hearing.hold()
    }
}

impl Hearing<'_> {
    fn hold(mut self) -> Result<Showing> {
        let mut seconds = self.jury.startup;
        let is_likely = |function: &NodeId| self.case.likely.contains(function);
        // A likely killer goes alone, so that one more run confirms it.
        if self.waiting.front().is_some_and(is_likely) {
            seconds = 0.0;
        }
        while !self.waiting.is_empty() && self.hangs < MOST_HANGS {
            let batch = self.next_batch(seconds);
            seconds = (seconds * GROWTH).max(self.jury.startup);
            if let Some(kill) = self.try_batch(&batch)? {
                return Ok(Showing {
                    kill: Some(kill),
                    ..Showing::default()
                });
            }
        }
        for function in self.waiting {
            self.showing.troubled.insert(function, Trouble::Limit);
        }
        Ok(self.showing)
    }

    fn next_batch(&mut self, mut seconds: f64) -> Vec<NodeId> {
        let mut batch = Vec::new();
        while let Some(&function) = self.waiting.front() {
            seconds -= self.jury.jurors[&function].seconds;
            if !batch.is_empty() && (seconds < 0.0 || self.jury.is_thorough) {
                break;
            }
            batch.extend(self.waiting.pop_front());
        }
        batch
    }

    /// A kill needs two failures, and the last is of its function alone.
    fn try_batch(&mut self, batch: &[NodeId]) -> Result<Option<Kill>> {
        let ran = self.run(batch)?;
        if ran.passed {
            for &function in batch {
                self.note_pass(function);
            }
            return Ok(None);
        }

        let outcome = |function: NodeId| Some(ran.nodes.get(&function)?.outcome);
        let with = |wanted: Outcome| -> Vec<NodeId> {
            let all = batch.iter().copied();
            all.filter(|&function| outcome(function) == Some(wanted))
                .collect()
        };
        let mut suspects = with(Outcome::Fail);
        if suspects.is_empty() || ran.timed_out {
            suspects.extend(with(Outcome::Unfinished));
        }
        // It broke down before the first test, or after the last.
        if suspects.is_empty() {
            suspects = batch.to_vec();
        }
        for &function in batch
            .iter()
            .rev()
            .filter(|function| !suspects.contains(function))
        {
            match outcome(function) {
                Some(Outcome::Pass | Outcome::Skip) => self.note_pass(function),
                _ => self.waiting.push_front(function),
            }
        }
        if let Some(trouble) = trouble_of(&ran) {
            self.note_trouble(&suspects, trouble);
            return Ok(None);
        }

        for &function in &suspects {
            if self.hangs >= MOST_HANGS {
                break;
            }
            let has_failed = suspects.len() == 1 || outcome(function) == Some(Outcome::Fail);
            let mut again = self.run(&[function])?;
            if !has_failed && !again.passed && trouble_of(&again).is_none() {
                again = self.run(&[function])?;
            }
            if let Some(trouble) = trouble_of(&again) {
                self.note_trouble(&[function], trouble);
            } else if !again.passed {
                return Ok(Some(Kill {
                    function,
                    by: death_in(&again),
                }));
            }
        }
        for function in suspects {
            self.showing
                .troubled
                .entry(function)
                .or_insert(Trouble::Flaky);
        }
        Ok(None)
    }

    fn run(&self, batch: &[NodeId]) -> Result<Ran> {
        let jury = self.jury;
        let jurors = || batch.iter().map(|function| &jury.jurors[function]);
        let tests = jurors().flat_map(|juror| juror.tests.iter().copied());
        let tests: Vec<TestId> = tests.sorted().dedup().collect();
        let seconds = jury.startup + jurors().map(|juror| juror.seconds).sum::<f64>();
        let conditions = Conditions::Mutated {
            number: self.case.number,
            limit: Duration::from_secs_f64(5.0 * seconds).saturating_add(jury.context.slack),
            most_runs: jurors()
                .map(|juror| juror.probe.most_runs(self.case.number))
                .sum(),
            until: Until::FirstFailure,
        };
        jury.binary.run(jury.context, &tests, conditions)
    }

    fn note_pass(&mut self, function: NodeId) {
        if let Some(effect) = self.jury.jurors[&function].probe.effect(self.case.number) {
            self.showing.passed.insert(function, effect);
        }
    }

    fn note_trouble(&mut self, functions: &[NodeId], trouble: Trouble) {
        self.hangs += 1;
        for &function in functions {
            self.showing.troubled.insert(function, trouble);
        }
    }
}

fn trouble_of(ran: &Ran) -> Option<Trouble> {
    if ran.timed_out {
        return Some(Trouble::Limit);
    }
    (ran.breakdown == Some(Breakdown::OutOfMemory)).then_some(Trouble::Memory)
}

fn death_in(ran: &Ran) -> Death {
    match ran.breakdown {
        Some(Breakdown::EndlessLoop) => Death::EndlessLoop,
        Some(Breakdown::Crash | Breakdown::OutOfMemory) => Death::Crash,
        None => Death::Failure,
    }
}
