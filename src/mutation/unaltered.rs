//! The first runs of a package's tests, on the unaltered code, which make its [`Baseline`].

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::baseline::{Baseline, Measured, TestReliability};
use super::binary::{BuildOptions, PackageBinary};
use super::context::MutationContext;
use super::rewriting;
use super::runner::{Concurrency, RunResult, Switch, TestRunRequest, TestRunner, Until};
use super::workers::Workers;
use crate::analysis::{SetAsideCause, by_function};
use crate::gotool::test_binary::USUAL_TIMEOUT;
use crate::model::{NodeId, Outcome, PackageId, Suite, TestId, TestSet};

/// The most rounds of taking out tests that fail side by side. After that, all run alone.
const MAX_ROUNDS_SIDE_BY_SIDE: usize = 3;
/// The time limit for a run side by side, beyond ten times the recorded time of its tests. A test
/// may wait for ever for a port that another process holds.
const PATIENCE_SIDE_BY_SIDE: Duration = Duration::from_secs(60);

/// Which tests to measure, and with what.
pub(super) struct BaselinePlan<'a, 'w> {
    pub suite: &'a Suite,
    pub workers: &'w Workers<'w>,
    pub slack: Duration,
    pub tests: &'w TestSet,
    /// The tests whose functions also get a probe of their own. That saves time where many mutants
    /// reach them.
    pub probed: &'w TestSet,
    /// Whether the tests build a command, for which each worker must first fill its own cache.
    pub builds: bool,
}

struct FirstRuns<'a, 'w> {
    plan: &'w BaselinePlan<'a, 'w>,
    runner: &'w dyn TestRunner,
    startup: f64,
    set_aside: BTreeMap<TestId, String>,
    runs_alone: BTreeSet<NodeId>,
}

/// Builds a package's tests with an overlay, and runs `tests` with no mutant on.
pub fn measure_baseline<'a>(
    context: &'a MutationContext<'a>,
    package: PackageId,
    build: BuildOptions<'_>,
    tests: &TestSet,
    probed: &TestSet,
) -> Result<Baseline<'a>> {
    let name = context.name_of(package);
    context
        .observer
        .status(&format!("Building the tests of {name}…"));
    let binary = PackageBinary::build(context, package, build)?;
    context
        .observer
        .status(&format!("Running {name} with no mutant…"));
    let plan = BaselinePlan {
        suite: context.suite,
        workers: &context.workers,
        slack: context.slack,
        tests,
        probed,
        builds: context.suite.has_mark(package, |marks| marks.builds),
    };
    let mut found = plan.measure(&binary)?;
    if rewriting::leave_out_flags(context, package, &binary, &found.in_order)? {
        found = plan.measure(&binary)?;
    }
    if build.overlay.is_some() {
        blame_the_switches(context, package, tests, &mut found.set_aside)?;
    }
    let mut baseline = found.into_baseline(&plan, Box::new(binary));
    rewriting::set_aside_rewriters(context, &mut baseline);
    Ok(baseline)
}

/// Corrects the reason of each failed test that passes with no mutant compiled in.
fn blame_the_switches(
    context: &MutationContext<'_>,
    package: PackageId,
    tests: &TestSet,
    set_aside: &mut BTreeMap<TestId, String>,
) -> Result<()> {
    let mut failing = Vec::from_iter(set_aside.iter_mut());
    failing.retain(|(_, reason)| SetAsideCause::Fails.is_given_in(reason));
    if failing.is_empty() {
        return Ok(());
    }
    let ran =
        PackageBinary::build(context, package, BuildOptions::default())?.run_plainly(tests)?;
    for (&test, reason) in failing {
        if ran.passes(test) {
            *reason = reason.replacen(
                &SetAsideCause::Fails.to_string(),
                &SetAsideCause::Switches.to_string(),
                1,
            );
        }
    }
    Ok(())
}

/// The measurements of a [`Baseline`], without its binary.
#[derive(Default)]
pub(super) struct Measurements {
    startup: f64,
    in_order: Measured,
    functions: BTreeMap<NodeId, Measured>,
    set_aside: BTreeMap<TestId, String>,
    runs_alone: BTreeSet<NodeId>,
}

impl Measurements {
    pub fn into_baseline<'a>(
        self,
        plan: &BaselinePlan<'a, '_>,
        runner: Box<dyn TestRunner + 'a>,
    ) -> Baseline<'a> {
        let passing = self.functions.values().chain([&self.in_order]);
        let learnt = TestReliability {
            runs_alone: self.runs_alone,
            passing: passing
                .map(|measured| ((measured.tests.clone(), Until::TheEnd), true))
                .collect(),
            ..TestReliability::default()
        };
        Baseline {
            suite: plan.suite,
            external: plan.external_tests(),
            runner,
            slack: plan.slack,
            startup: self.startup,
            in_order: self.in_order,
            functions: self.functions,
            set_aside: self.set_aside,
            learnt: Mutex::new(learnt),
        }
    }
}

impl BaselinePlan<'_, '_> {
    pub fn measure(&self, runner: &dyn TestRunner) -> Result<Measurements> {
        let mut runs = FirstRuns {
            plan: self,
            runner,
            startup: 0.0,
            set_aside: BTreeMap::new(),
            runs_alone: BTreeSet::new(),
        };
        let idle = runs.run(&TestSet::default(), Switch::Off, Concurrency::Exclusive)?;
        if !idle.has_passed() {
            let reason = SetAsideCause::FailsOutsideTests.explain(idle.messages.get(&None));
            return Ok(Measurements {
                set_aside: self
                    .tests
                    .iter()
                    .map(|test| (test, reason.clone()))
                    .collect(),
                ..Measurements::default()
            });
        }
        runs.startup = idle.seconds;
        let in_order = runs.measure_in_order()?;
        // Only a function's own process shows which one writes over a file.
        let probed = if in_order.overwritten.is_empty() {
            self.probed.union(&self.external_tests())
        } else {
            self.tests.clone()
        };
        let functions = runs.measure_functions(&in_order.tests, &probed)?;
        Ok(Measurements {
            startup: runs.startup,
            in_order,
            functions,
            set_aside: runs.set_aside,
            runs_alone: runs.runs_alone,
        })
    }

    fn external_tests(&self) -> TestSet {
        external_among(self.suite, self.tests)
    }
}

/// The test functions that run no code of the project, and only start other programs.
pub(super) fn external_among(suite: &Suite, tests: &TestSet) -> TestSet {
    let is_external = |test: TestId| {
        let mut marks = suite.entries(test).map(|entry| &entry.marks);
        suite.tests[test].blocks.is_empty()
            && marks.any(|marks| marks.builds || marks.unfollowed.is_some())
    };
    let functions = by_function(suite, tests).into_values();
    let external = functions.filter(|tests| tests.iter().all(is_external));
    external.fold(TestSet::default(), |all, tests| all.union(&tests))
}

impl FirstRuns<'_, '_> {
    fn measure_in_order(&mut self) -> Result<Measured> {
        let all = self.plan.tests;
        let mut together = self.run_side_by_side(all)?;
        if together.iter().all(|ran| all_pass(ran, all)) {
            return Ok(self.measured(all, together.swap_remove(0)));
        }

        let passed_once = all.filter(|test| together.iter().any(|ran| ran.passes(test)));
        let (mut tests, mut plain) = self.passing_in_order(all, &passed_once)?;
        // A test that failed a moment ago and passes now either met another process, or is flaky.
        if together
            .iter()
            .any(|ran| ran.suspects().count_common(&tests) > 0)
        {
            (tests, plain) = self.passing_in_order(&tests, all)?;
        }
        self.find_those_that_run_alone(&tests, together)?;
        let probed = self.run(&tests, Switch::Probe, Concurrency::Exclusive)?;
        // A probe takes time and memory, which a test may measure.
        let ran = if all_pass(&probed, &tests) {
            probed
        } else {
            plain
        };
        Ok(self.measured(&tests, ran))
    }

    /// Runs the tests in several processes at once, the first as a probe. One is refused all that
    /// processes can share, which shows a fixed port even if they happen not to meet at it.
    fn run_side_by_side(&self, tests: &TestSet) -> Result<Vec<RunResult>> {
        let workers = self.plan.workers;
        let mut kinds = vec![(Switch::Probe, Concurrency::Shared)];
        if workers.count() > 1 {
            kinds.extend([
                (Switch::Off, Concurrency::Shared),
                (Switch::Off, Concurrency::SharedIsolated),
            ]);
        }
        if self.plan.builds && workers.count() > kinds.len() {
            kinds.resize(workers.count(), (Switch::Off, Concurrency::Shared));
        }
        let limit = match self.recorded_seconds(tests) {
            Some(seconds) => Duration::from_secs_f64(10.0 * seconds) + PATIENCE_SIDE_BY_SIDE,
            None => USUAL_TIMEOUT,
        };
        workers.side_by_side(&kinds, |&(switch, concurrency)| {
            self.runner.run(&TestRunRequest {
                tests,
                switch,
                until: Until::TheEnd,
                limit,
                concurrency,
            })
        })
    }

    /// Sets aside the tests that do not pass, until the others do. Gives those, with their run.
    fn passing_in_order(
        &mut self,
        tests: &TestSet,
        passed_before: &TestSet,
    ) -> Result<(TestSet, RunResult)> {
        let mut tests = tests.clone();
        loop {
            let ran = self.run(&tests, Switch::Off, Concurrency::Exclusive)?;
            if all_pass(&ran, &tests) {
                return Ok((tests, ran));
            }
            // A crash ends the process, so a test that has not started may yet pass.
            let mut bad = ran.suspects().union(&ran.tests_with(&[Outcome::Skip]));
            if bad.is_empty() {
                bad = tests.filter(|test| !ran.passes(test));
            }
            if bad.is_empty() {
                bad = tests.clone();
            }
            for test in bad.iter() {
                let reason = self.reason_for(test, &ran, passed_before);
                self.set_aside.insert(test, reason);
            }
            tests = tests.minus(&bad);
            if tests.is_empty() {
                return Ok((tests, RunResult::default()));
            }
        }
    }

    fn reason_for(&self, test: TestId, ran: &RunResult, passed_before: &TestSet) -> String {
        let own = ran.messages.get(&Some(self.plan.suite.function(test)));
        match ran.outcomes.get(&test) {
            None => SetAsideCause::DidNotRun.explain(None),
            Some(_) if passed_before.contains(test) => SetAsideCause::Flaky.explain(own),
            Some(Outcome::Pass) => {
                SetAsideCause::FailsOutsideTests.explain(ran.messages.get(&None))
            }
            Some(Outcome::Skip) => SetAsideCause::Skipped.explain(own),
            Some(Outcome::Fail | Outcome::Unfinished) => SetAsideCause::Fails.explain(own),
        }
    }

    /// Finds the functions that fail beside other processes. `tests` pass when no other process
    /// runs. `first` is what they did side by side.
    fn find_those_that_run_alone(&mut self, tests: &TestSet, first: Vec<RunResult>) -> Result<()> {
        let suite = self.plan.suite;
        if self.plan.workers.count() == 1 {
            return Ok(());
        }
        let mut together = first;
        let mut others = tests.clone();
        for _ in 0..MAX_ROUNDS_SIDE_BY_SIDE {
            for ran in &together {
                let bad = ran.suspects().union(&ran.tests_with(&[Outcome::Skip]));
                self.runs_alone.extend(
                    bad.intersection(tests)
                        .iter()
                        .map(|test| suite.function(test)),
                );
            }
            others = others.filter(|test| !self.runs_alone.contains(&suite.function(test)));
            together = self.run_side_by_side(&others)?;
            if together.iter().all(|ran| all_pass(ran, &others)) {
                return Ok(());
            }
        }
        self.runs_alone
            .extend(others.iter().map(|test| suite.function(test)));
        Ok(())
    }

    /// Measures each probed function in a process of its own. One that fails there gets no entry,
    /// as it needs the tests before it.
    fn measure_functions(
        &mut self,
        passing: &TestSet,
        probed: &TestSet,
    ) -> Result<BTreeMap<NodeId, Measured>> {
        let mut all = Vec::from_iter(by_function(self.plan.suite, passing));
        all.retain(|(_, tests)| tests.count_common(probed) > 0);
        let measured = self.plan.workers.try_map(&all, |(function, tests)| {
            let runs_alone = self.runs_alone.contains(function);
            self.measure_function(
                tests,
                if runs_alone {
                    Concurrency::Exclusive
                } else {
                    Concurrency::Shared
                },
            )
        })?;
        let mut functions = BTreeMap::new();
        for ((function, tests), mut measured) in all.into_iter().zip(measured) {
            if measured.is_none() && !self.runs_alone.contains(&function) {
                // It may have met another test's process.
                measured = self.measure_function(&tests, Concurrency::Exclusive)?;
                self.runs_alone
                    .extend(measured.is_some().then_some(function));
            }
            functions.extend(measured.map(|measured| (function, measured)));
        }
        Ok(functions)
    }

    fn measure_function(
        &self,
        tests: &TestSet,
        concurrency: Concurrency,
    ) -> Result<Option<Measured>> {
        // A probe takes time and memory, which a test may measure.
        for switch in [Switch::Probe, Switch::Off] {
            let ran = self.run(tests, switch, concurrency)?;
            if all_pass(&ran, tests) {
                return Ok(Some(self.measured(tests, ran)));
            }
        }
        Ok(None)
    }

    fn measured(&self, tests: &TestSet, ran: RunResult) -> Measured {
        let seconds = (ran.seconds - self.startup).max(0.0);
        Measured {
            tests: tests.clone(),
            probe: ran.probe,
            seconds,
            cost: self.recorded_seconds(tests).unwrap_or(seconds),
            overwritten: ran.overwritten,
        }
    }

    fn recorded_seconds(&self, tests: &TestSet) -> Option<f64> {
        let entries = tests.iter().flat_map(|test| self.plan.suite.entries(test));
        entries
            .unique_by(|entry| &entry.name)
            .map(|entry| entry.seconds)
            .sum()
    }

    fn run(&self, tests: &TestSet, switch: Switch, concurrency: Concurrency) -> Result<RunResult> {
        self.runner.run(&TestRunRequest {
            tests,
            switch,
            until: Until::TheEnd,
            limit: USUAL_TIMEOUT,
            concurrency,
        })
    }
}

fn all_pass(ran: &RunResult, tests: &TestSet) -> bool {
    ran.has_passed() && tests.iter().all(|test| ran.passes(test))
}
