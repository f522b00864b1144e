//! Takes one mutant through the test functions for which it changes something, until one kills it.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use itertools::Itertools;

use super::binary::{Breakdown, Conditions, Ran, Until};
use super::jury::Jury;
use crate::analysis::{Death, Effect, Kill, Showing, Trouble};
use crate::model::{BlockId, BlockSet, NodeId, Outcome, TestId};

/// Each costs a wait.
const MOST_HANGS: usize = 2;
/// Each batch of functions may take this many times as long as the one before.
const GROWTH: f64 = 4.0;

pub struct Case<'a> {
    pub number: usize,
    pub block: BlockId,
    /// The functions to ask.
    pub open: &'a BTreeSet<NodeId>,
    /// The likeliest killer first.
    pub likely: &'a [NodeId],
}

struct Hearing<'a> {
    jury: &'a Jury<'a>,
    case: &'a Case<'a>,
    waiting: VecDeque<NodeId>,
    showing: Showing,
    hangs: usize,
}

/// How two runs of one function in one process went.
enum Twice {
    Passed,
    Failed,
    /// In the first.
    Crashed,
    Troubled(Trouble),
    Unknown,
}

impl Jury<'_> {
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
                (juror.cost * 1e6) as u64,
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
        if let Some(&first) = self.waiting.front()
            && (is_likely(&first) || self.waiting.len() == 1)
        {
            match self.try_twice(first)? {
                Twice::Failed => return Ok(killed(first, Death::Failure)),
                Twice::Passed => {
                    self.note_pass(first);
                    self.waiting.pop_front();
                }
                Twice::Crashed => {
                    let again = self.run(&[first], Until::FirstFailure)?;
                    if !again.passed && trouble_of(&again).is_none() {
                        return Ok(killed(first, death_in(&again)));
                    }
                    self.note_trouble(&[first], trouble_of(&again).unwrap_or(Trouble::Flaky));
                    self.waiting.pop_front();
                }
                Twice::Troubled(trouble) => {
                    self.note_trouble(&[first], trouble);
                    self.waiting.pop_front();
                }
                // Alone, so that one more run confirms it.
                Twice::Unknown => seconds = 0.0,
            }
        }
        while !self.waiting.is_empty() && self.hangs < MOST_HANGS {
            let batch = self.next_batch(seconds);
            seconds = (seconds * GROWTH).max(self.jury.startup);
            if let Some(kill) = self.try_batch(&batch)? {
                return Ok(killed(kill.function, kill.by));
            }
        }
        for function in self.waiting {
            self.showing.troubled.insert(function, Trouble::Limit);
        }
        Ok(self.showing)
    }

    /// Starting a process takes longer than most tests do, so both runs that a kill needs share one.
    fn try_twice(&self, function: NodeId) -> Result<Twice> {
        let jury = self.jury;
        let juror = &jury.jurors[&function];
        if jury.is_thorough
            || juror.needs_company
            || juror.cost > jury.startup
            || !jury.is_repeatable(juror)?
        {
            return Ok(Twice::Unknown);
        }
        let ran = self.run(&[function], Until::TheSecondEnd)?;
        // The first run is as in a process of its own. The second may meet what that left behind.
        Ok(match (&ran.endings[..], trouble_of(&ran)) {
            _ if ran.passed => Twice::Passed,
            ([], Some(trouble)) => Twice::Troubled(trouble),
            ([Outcome::Fail, Outcome::Fail], None) => Twice::Failed,
            ([] | [Outcome::Fail], None) => Twice::Crashed,
            _ => Twice::Unknown,
        })
    }

    fn next_batch(&mut self, mut seconds: f64) -> Vec<NodeId> {
        let mut batch = Vec::new();
        while let Some(&function) = self.waiting.front() {
            seconds -= self.jury.jurors[&function].cost;
            if !batch.is_empty() && (seconds < 0.0 || self.jury.is_thorough) {
                break;
            }
            batch.extend(self.waiting.pop_front());
        }
        // These run the same tests.
        let needs_company = |function: &NodeId| self.jury.jurors[function].needs_company;
        if batch.iter().any(needs_company) {
            batch.extend(self.waiting.iter().copied().filter(needs_company));
            self.waiting.retain(|function| !needs_company(function));
        }
        batch
    }

    /// A kill needs two failures, and the last is of its function alone.
    fn try_batch(&mut self, batch: &[NodeId]) -> Result<Option<Kill>> {
        let ran = self.run(batch, Until::FirstFailure)?;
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
            let mut again = self.run(&[function], Until::FirstFailure)?;
            if !has_failed && !again.passed && trouble_of(&again).is_none() {
                again = self.run(&[function], Until::FirstFailure)?;
            }
            if let Some(trouble) = trouble_of(&again) {
                self.note_trouble(&[function], trouble);
            } else if !again.passed {
                // In company, another may be the one that fails. The kill must expire with that.
                let mut started = again.nodes.keys().copied();
                let culprit = started.find(|&node| again.has_failed(node));
                return Ok(Some(Kill {
                    function: culprit.unwrap_or(function),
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

    fn run(&self, batch: &[NodeId], until: Until) -> Result<Ran> {
        let jury = self.jury;
        let jurors = || batch.iter().map(|function| &jury.jurors[function]);
        let tests = jurors().flat_map(|juror| juror.tests.iter().copied());
        let tests: Vec<TestId> = tests.sorted().dedup().collect();
        let seconds = jurors().map(|juror| juror.seconds).sum();
        let conditions = Conditions::Mutated {
            number: self.case.number,
            limit: jury.limit(seconds),
            most_runs: jurors()
                .map(|juror| juror.probe.most_runs(self.case.number))
                .sum(),
            until,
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

fn killed(function: NodeId, by: Death) -> Showing {
    Showing {
        kill: Some(Kill { function, by }),
        ..Showing::default()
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
