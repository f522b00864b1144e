//! Runs some of a suite's tests in their package's binary, and says how each ended.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::Context;
use super::probe::Probe;
use crate::gotool::command::{Answer, finish, first_lines};
use crate::gotool::test_binary::{
    Ended, Exit, Launch, Limits, TestBinary, USUAL_TIMEOUT, usual_name,
};
use crate::gotool::test_events::Action;
use crate::gotool::toolexec::Mode;
use crate::gotool::{NO_TEST, selector};
use crate::model::{NodeId, Outcome, PackageId, Suite, TestId};

const PATH_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };
/// What the switch prints.
const ENDLESS_LOOP: &str = "noren: the mutant makes an endless loop";
/// What Go's runtime prints.
const OUT_OF_MEMORY: [&str; 2] = ["fatal error: out of memory", "fatal error: runtime: "];

pub(super) struct PackageBinary {
    binary: TestBinary,
    package: PackageId,
    goflags: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Build<'a> {
    /// With the mutants of this overlay, all switched off until one is asked for.
    Mutated(&'a Path),
    Covered,
    /// With this overlay. The binary goes beside it.
    Altered(&'a Path),
    AlteredAndCovered(&'a Path),
}

pub(super) enum Built {
    Binary(Box<PackageBinary>),
    /// What the compiler said.
    Refused(String),
}

#[derive(Clone, Copy)]
pub(super) enum Conditions {
    Plain,
    /// For a [`Build::Covered`].
    Profiled,
    Limited(Duration),
    /// For a [`Build::Mutated`], with no mutant on.
    Probed,
    Mutated {
        number: usize,
        limit: Duration,
        /// Of its site.
        most_runs: Option<u64>,
        until: Until,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    FirstFailure,
    TheEnd,
    /// Each test runs twice, whatever it does.
    TheSecondEnd,
}

#[derive(Default)]
pub struct Ran {
    /// The tests and parents that started.
    pub(super) nodes: BTreeMap<NodeId, NodeResult>,
    /// How each run of a test function ended, in their order.
    pub(super) endings: Vec<Outcome>,
    pub passed: bool,
    pub(super) timed_out: bool,
    /// Why it ended before its tests did, if it did so by itself.
    pub(super) breakdown: Option<Breakdown>,
    pub(super) seconds: f64,
    pub(super) probe: Probe,
    /// The names of the tests that passed, and that the suite does not have.
    pub(super) strangers: BTreeSet<String>,
    /// The blocks that ran, as a coverprofile spells them.
    pub blocks: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Breakdown {
    Crash,
    OutOfMemory,
    EndlessLoop,
}

#[derive(Clone, Copy)]
pub(super) struct NodeResult {
    pub outcome: Outcome,
    pub seconds: f64,
}

impl PackageBinary {
    pub fn build(
        context: &Context<'_>,
        package: PackageId,
        folder: &Path,
        build: Build<'_>,
    ) -> Result<Self> {
        match Self::try_to_build(context, package, folder, build)? {
            Built::Binary(binary) => Ok(*binary),
            Built::Refused(complaints) => bail!(
                "the tests of {} do not build: {}",
                context.name_of(package),
                first_lines(&complaints)
            ),
        }
    }

    pub fn try_to_build(
        context: &Context<'_>,
        package: PackageId,
        folder: &Path,
        build: Build<'_>,
    ) -> Result<Built> {
        let name = context.name_of(package);
        let file = |kind: &str| format!("{}-{kind}.test.exe", package.index());
        let scratch = context.scratch.path();
        let path = match build {
            Build::Mutated(_) => scratch.join(file("mutated")),
            Build::Covered => scratch.join(file("covered")),
            Build::Altered(overlay) | Build::AlteredAndCovered(overlay) => {
                overlay.with_file_name(file("altered"))
            }
        };
        let binary = TestBinary {
            path,
            package: name.to_owned(),
            folder: folder.to_owned(),
            invocation: context.invocation_of(package),
        };
        let mut goflags = None;
        let mut flags = vec!["-vet=off".to_owned()];
        if let Build::Mutated(overlay)
        | Build::Altered(overlay)
        | Build::AlteredAndCovered(overlay) = build
        {
            let flag = format!("-overlay={}", overlay.display());
            // A command that the tests build must be of the same code as they are.
            if context.suite.has_mark(package, |marks| marks.builds) {
                goflags = Some(format!("{} '{flag}'", context.toolchain.environment.flags));
            }
            flags.push(flag);
        }
        if let Build::Covered | Build::AlteredAndCovered(_) = build {
            flags.push(format!("-coverpkg={}", context.toolchain.whole_project()));
        }
        // The hooks come with the recorder, which has no folder here and so records nothing.
        if context
            .suite
            .has_mark(package, |marks| marks.framework.is_some())
        {
            flags.push(format!("-toolexec={}", Mode::TestsAndStock.wrapper()?));
        }
        let mut command = binary.build_command(context.toolchain, &flags);
        if let Answer::Complained(complaints) = finish(&mut command, context.observer)? {
            return Ok(Built::Refused(complaints));
        }
        ensure!(
            binary.path.exists(),
            "{name} has no tests any more; record again with `noren run`"
        );
        Ok(Built::Binary(Box::new(Self {
            binary,
            package,
            goflags,
        })))
    }

    /// `tests` are ascending. It is an error if the user or the budget stops it.
    pub fn run(
        &self,
        context: &Context<'_>,
        tests: &[TestId],
        conditions: Conditions,
    ) -> Result<Ran> {
        let names = selector::names_for(context.suite, self.package, tests);
        self.run_by_name(context, &names, conditions)
    }

    /// It is an error if the user or the budget stops it.
    pub fn run_by_name(
        &self,
        context: &Context<'_>,
        names: &[&str],
        conditions: Conditions,
    ) -> Result<Ran> {
        let mut patterns = selector::quick_patterns(names);
        if patterns.is_empty() {
            patterns.push(NO_TEST.to_owned());
        }
        let mut ran = Ran {
            passed: true,
            ..Ran::default()
        };
        for pattern in patterns {
            let scratch = tempfile::tempdir_in(context.scratch.path())?;
            let ended = self.start(context, scratch.path(), &pattern, conditions)?;
            ensure!(!context.observer.is_cancelled(), "stopped");
            ran.add(context.suite, &ended)?;
            if let Conditions::Probed = conditions {
                let log = std::fs::read_to_string(scratch.path().join("probe"));
                ran.probe.add(&log.unwrap_or_default());
            }
        }
        Ok(ran)
    }

    fn start(
        &self,
        context: &Context<'_>,
        scratch: &Path,
        pattern: &str,
        conditions: Conditions,
    ) -> Result<Ended> {
        let mut mutant = 0;
        let mut order = "0-0".to_owned();
        let mut limits = Limits {
            time: USUAL_TIMEOUT,
            memory_bytes: context.memory_bytes,
        };
        let mut launch = Launch {
            scratch,
            pattern: Some(pattern),
            flags: Vec::new(),
            environment: Vec::new(),
            limits: None,
        };
        match conditions {
            Conditions::Plain => {}
            Conditions::Limited(limit) => limits.time = limit,
            Conditions::Profiled => launch.ask_for_profile(),
            Conditions::Probed => order = "probe-0".to_owned(),
            Conditions::Mutated {
                number,
                limit,
                most_runs,
                until,
            } => {
                mutant = number;
                order = format!("{number}-{}", most_runs.unwrap_or(0));
                limits.time = limit;
                match until {
                    Until::FirstFailure => launch.flags.push("-test.failfast".to_owned()),
                    Until::TheEnd => {}
                    Until::TheSecondEnd => launch.flags.push("-test.count=2".to_owned()),
                }
            }
        }
        launch.limits = Some(limits);
        let order = scratch.join(format!("noren-mutant-{order}-"));
        launch.environment = vec![
            ("NOREN_MUTANT_ORDER", order.clone().into()),
            ("TMPDIR", scratch.into()),
            ("NOREN_MUTANT", mutant.to_string().into()),
        ];

        if let Some(goflags) = &self.goflags {
            launch.environment.push(("GOFLAGS", goflags.into()));
        }

        // A test that starts itself again may clear the environment, but not its own name. testscript
        // changes that too, and passes on only PATH.
        let mut path = std::env::var_os("PATH").unwrap_or_default();
        path.push(PATH_SEPARATOR.to_string());
        path.push(&order);
        launch.environment.push(("PATH", path));
        let mut binary = self.binary.clone();
        std::fs::create_dir(&order)?;
        let link = order.join(usual_name(&binary.package));
        if std::fs::hard_link(&binary.path, &link).is_ok() {
            binary.path = link;
        }
        binary.run(&launch, context.observer)
    }
}

impl Ran {
    /// A test fails too if a parent fails for a reason of its own. `None` if it never started.
    pub fn outcome(&self, suite: &Suite, test: TestId) -> Option<Outcome> {
        let coverage = &suite.coverage;
        let node = suite.tests[test].node;
        let fails_by_itself = |parent: NodeId| {
            let subtree = self.nodes.range(parent..coverage.nodes[parent].end);
            let failed = subtree.filter(|(_, result)| result.outcome == Outcome::Fail);
            failed.map(|(&node, _)| node).eq([parent])
        };
        if coverage.lineage(node).any(fails_by_itself) {
            return Some(Outcome::Fail);
        }
        Some(self.nodes.get(&node)?.outcome)
    }

    /// Whether a test failed, or was under way when the process ended.
    pub(super) fn has_failed(&self, node: NodeId) -> bool {
        let outcome = self.nodes.get(&node).map(|result| result.outcome);
        matches!(outcome, Some(Outcome::Fail | Outcome::Unfinished))
    }

    pub fn passes(&self, suite: &Suite, test: TestId) -> bool {
        self.outcome(suite, test) == Some(Outcome::Pass)
    }

    fn add(&mut self, suite: &Suite, ended: &Ended) -> Result<()> {
        let mut reached_the_end = false;
        let mut breakdown = Breakdown::Crash;
        ended.read_events(|event| {
            let result = match event.action {
                Action::Started => NodeResult {
                    outcome: Outcome::Unfinished,
                    seconds: 0.0,
                },
                Action::Ended { outcome, seconds } => NodeResult {
                    outcome,
                    seconds: seconds.unwrap_or(0.0),
                },
                Action::ReachedTheEnd => {
                    reached_the_end = true;
                    return;
                }
                Action::Printed(text) => {
                    if text.starts_with(ENDLESS_LOOP) {
                        breakdown = Breakdown::EndlessLoop;
                    } else if OUT_OF_MEMORY.iter().any(|words| text.starts_with(words)) {
                        breakdown = Breakdown::OutOfMemory;
                    }
                    return;
                }
                Action::Paused | Action::Resumed => return,
            };
            if let Some(node) = suite.coverage.find_node(event.package, event.test) {
                if result.outcome != Outcome::Unfinished
                    && suite.coverage.nodes[node].parent.is_none()
                {
                    self.endings.push(result.outcome);
                }
                // Under `-cpu` or `-count` a test runs again, which does not undo a failure.
                let known = self.nodes.entry(node).or_insert(result);
                if known.outcome != Outcome::Fail {
                    *known = result;
                }
            } else if result.outcome == Outcome::Pass {
                self.strangers.insert(event.test.to_owned());
            }
        })?;
        if !reached_the_end && ended.exit == Exit::Failure {
            self.breakdown = self.breakdown.max(Some(breakdown));
        }
        if self.breakdown == Some(Breakdown::EndlessLoop) {
            for result in self.nodes.values_mut() {
                if result.outcome == Outcome::Unfinished {
                    result.outcome = Outcome::Fail;
                }
            }
        }
        // A `TestMain` may exit with 0 whatever its tests did.
        let any_failed = self
            .nodes
            .values()
            .any(|result| result.outcome == Outcome::Fail);
        self.passed &= reached_the_end && !any_failed && ended.exit == Exit::Success;
        self.timed_out |= ended.exit == Exit::Stopped;
        self.seconds += ended.seconds;

        for row in String::from_utf8_lossy(&ended.profile().unwrap_or_default())
            .lines()
            .skip(1)
        {
            if let Some((block, count)) = row.rsplit_once(' ')
                && count != "0"
            {
                self.blocks.push(block.to_owned());
            }
        }
        Ok(())
    }
}
