//! One package's tests, built, and what they do with no mutant.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Context;
use super::binary::{Build, Conditions, PackageBinary, Ran};
use super::probe::Probe;
use crate::analysis::SetAside;
use crate::model::{NodeId, Outcome, PackageId, Suite, TestId};

pub struct PackageRunner {
    pub(super) mutated: PackageBinary,
    covered: PackageBinary,
    /// Of all tests together.
    pub(super) probe: Probe,
    /// What its tests ran both times, as a coverprofile spells it.
    pub blocks: BTreeSet<String>,
    /// The tests that fail or vary.
    pub unreliable: BTreeMap<TestId, SetAside>,
    times: Times,
    passes_alone: BTreeMap<TestId, OnceLock<bool>>,
}

/// In seconds, with no mutant.
#[derive(Default)]
struct Times {
    startup: f64,
    whole: f64,
    nodes: BTreeMap<NodeId, f64>,
}

/// All tests, run once.
struct Round {
    outcomes: BTreeMap<TestId, Outcome>,
    /// The process that no test brought down.
    last: Ran,
}

impl PackageRunner {
    pub(super) fn new(
        context: &Context<'_>,
        package: PackageId,
        folder: &Path,
        overlay: &Path,
    ) -> Result<Self> {
        let suite = context.suite;
        let mutated = PackageBinary::build(context, package, folder, Build::Mutated(overlay))?;
        let covered = PackageBinary::build(context, package, folder, Build::Covered)?;
        let idle = mutated.run(context, &[], Conditions::Plain)?;
        ensure!(
            idle.passed,
            "{} fails outside any test; repair that first, or raise --memory",
            context.name_of(package)
        );

        let all = suite.in_package(package);
        let tests: Vec<TestId> = all.iter().filter(|&test| suite.tests[test].sound).collect();
        let plain = Round::run(context, &mutated, &tests, Conditions::Plain)?;
        let probed = mutated.run(context, &tests, Conditions::Probed)?;
        let first = Round::run(context, &covered, &tests, Conditions::Profiled)?;
        let second = Round::run(context, &covered, &tests, Conditions::Profiled)?;
        let rounds = [&plain, &first, &second];

        let mut times = Times {
            startup: idle.seconds,
            ..Times::default()
        };
        for round in rounds {
            times.whole = times.whole.max(round.last.seconds);
            times.nodes.extend(
                round
                    .last
                    .nodes
                    .iter()
                    .map(|(&node, result)| (node, result.seconds)),
            );
        }
        let mut unreliable = BTreeMap::new();
        for test in tests {
            if let Some(flaw) = flaw(&rounds.map(|round| round.outcomes.get(&test).copied())) {
                unreliable.insert(test, SetAside::unreliable(flaw));
            }
        }
        Ok(Self {
            mutated,
            covered,
            probe: if probed.breakdown.is_none() {
                probed.probe
            } else {
                Probe::default()
            },
            blocks: &BTreeSet::from_iter(first.last.blocks)
                & &BTreeSet::from_iter(second.last.blocks),
            unreliable,
            times,
            passes_alone: all.iter().map(|test| (test, OnceLock::new())).collect(),
        })
    }

    /// Runs some tests, which are ascending, with no mutant, and notes the blocks that they run.
    pub fn run_covered(&self, context: &Context<'_>, tests: &[TestId]) -> Result<Ran> {
        self.covered.run(context, tests, Conditions::Profiled)
    }

    /// Several times what these tests took unmutated.
    pub fn limit(&self, suite: &Suite, tests: &[TestId]) -> Duration {
        let functions: BTreeSet<NodeId> = tests.iter().map(|&test| suite.function(test)).collect();
        let mut seconds = self.times.startup;
        for function in functions {
            // A parent's time leaves out its parallel subtests, so theirs is added.
            let subtree = self
                .times
                .nodes
                .range(function..suite.coverage.nodes[function].end);
            seconds += subtree.map(|(_, seconds)| seconds).sum::<f64>();
        }
        Duration::from_secs_f64(5.0 * seconds.min(self.times.whole))
    }

    pub(super) fn passes_alone(&self, context: &Context<'_>, test: TestId) -> Result<bool> {
        if let Some(&known) = self.passes_alone[&test].get() {
            return Ok(known);
        }
        let ran = self.mutated.run(context, &[test], Conditions::Plain)?;
        Ok(*self.passes_alone[&test].get_or_init(|| ran.passed && ran.passes(context.suite, test)))
    }

    pub fn note_fails_alone(&self, test: TestId) {
        let _ = self.passes_alone[&test].set(false);
    }

    pub fn is_known_to_fail_alone(&self, test: TestId) -> bool {
        self.passes_alone[&test].get() == Some(&false)
    }

    pub fn known_to_fail_alone(&self) -> impl Iterator<Item = TestId> + '_ {
        self.passes_alone
            .keys()
            .copied()
            .filter(|&test| self.is_known_to_fail_alone(test))
    }
}

impl Round {
    /// A panic ends the process, so the tests after it are run again without the one that panicked.
    fn run(
        context: &Context<'_>,
        binary: &PackageBinary,
        tests: &[TestId],
        conditions: Conditions,
    ) -> Result<Self> {
        let mut outcomes = BTreeMap::new();
        let mut tests = tests.to_vec();
        loop {
            let ran = binary.run(context, &tests, conditions)?;
            for &test in &tests {
                if let Some(outcome) = ran.outcome(context.suite, test) {
                    outcomes.insert(test, outcome);
                }
            }
            let before = tests.len();
            tests.retain(|test| {
                !matches!(
                    outcomes.get(test),
                    Some(Outcome::Fail | Outcome::Unfinished)
                )
            });
            if tests.len() == before {
                return Ok(Self {
                    outcomes,
                    last: ran,
                });
            }
        }
    }
}

/// Why a test with these outcomes, one for each round, cannot be relied on.
fn flaw(outcomes: &[Option<Outcome>]) -> Option<&'static str> {
    let passes = outcomes
        .iter()
        .filter(|outcome| **outcome == Some(Outcome::Pass))
        .count();
    if passes == outcomes.len() {
        None
    } else if outcomes.iter().all(Option::is_none) {
        Some("it did not run; record again with `noren run`")
    } else if outcomes[0] == Some(Outcome::Skip) {
        Some("it is skipped")
    } else if passes > 0 {
        Some("it passes only sometimes")
    } else {
        Some("it fails with no mutant")
    }
}
