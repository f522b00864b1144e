//! Records some tests again, each package with the flags that it was recorded with.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::run::{NoTests, RunOutcome, ensure_runs_tests};
use super::setup::{RecordedRunFlag, RerunSetup};
use super::unrecorded_run::UnrecordedRun;
use crate::base::observer::Observer;
use crate::gotool::{Filter, Invocation, NO_TEST, packages, selector};
use crate::model::{Outcome, PackageId, TestKey, TestSet};
use crate::query::affected::Impact;
use crate::query::{Conclusion, Doubt};
use crate::record::{
    self, ExpectedTest, OmittedTests, RecordRequest, Recorder, RunSummary, TestCache, WantedProbes,
};
use crate::session::Session;
use crate::store::{Store, untested};
use crate::workspace::Loaded;

/// The tests to record again. It holds names and no ids, as a reload may come before it starts.
#[derive(Clone, Debug)]
pub struct Rerun {
    batches: BTreeSet<Batch>,
    trigger: Trigger,
    /// The tests that must be seen to run, for the change to count as tested.
    expected: Vec<ExpectedTest>,
    /// The recorded packages whose tests `go` cannot run.
    out_of_reach: Vec<String>,
    /// The packages outside the recording that link the change.
    outside: Vec<String>,
}

/// Which recording an answer of `impact` came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The project's whole recording, so the answer holds for the tests in its store.
    Project,
    NamedInputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trigger {
    Requested,
    RequestedWithFacts,
    /// An early run of the tests that failed last time. It is not stored, as the rest of the
    /// affected tests follows.
    FailedBefore,
    /// A file was saved. The run is stored only if it comes to its end, so that the next one starts
    /// from the same recording.
    Saved,
    Impact(Basis),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Batch {
    target: Target,
    /// The `-run` pattern. `None` for all of the target's tests.
    pattern: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// All packages inside the recording. It also stands for tests whose package is not known.
    Recording,
    Package(String),
}

/// Packages that one `go test` can run together.
struct TestRun {
    invocation: Invocation,
    packages: Vec<String>,
    pattern: Option<String>,
}

impl Rerun {
    pub fn everything() -> Self {
        let all = Batch {
            target: Target::Recording,
            pattern: None,
        };
        Self {
            batches: BTreeSet::from([all]),
            trigger: Trigger::Requested,
            expected: Vec::new(),
            out_of_reach: Vec::new(),
            outside: Vec::new(),
        }
    }

    /// Accepts that the packages outside the recording have not run for the changes so far.
    pub fn accept_outside(session: &Session) -> Result<()> {
        untested::replace(&Store::of(&session.loaded().root), &[])
    }

    pub fn everything_with_facts() -> Self {
        Self {
            trigger: Trigger::RequestedWithFacts,
            ..Self::everything()
        }
    }

    /// A rerun of some tests. `None` if `go test` can run none of them, as with scenarios.
    pub fn of_tests(session: &Session, tests: &TestSet) -> Option<Self> {
        if tests.len() == session.suite().tests.len() {
            return Some(Self::everything());
        }
        let batches = selector::batches(session.suite(), tests)
            .into_iter()
            .map(|batch| Batch {
                target: Target::of(session.loaded(), batch.package),
                pattern: batch.pattern,
            });
        Self::of(batches.collect(), Trigger::Requested)
    }

    /// A rerun of whole packages. `None` if there are none.
    pub fn of_packages(packages: impl Iterator<Item = String>) -> Option<Self> {
        let batches = packages.map(|package| Batch {
            target: Target::Package(package),
            pattern: None,
        });
        Self::of(batches.collect(), Trigger::Requested)
    }

    pub fn after_saving(session: &Session, impact: &Impact) -> Option<Self> {
        let Some(rerun) = Self::of_impact(session, impact, Basis::Project) else {
            // Only a run drops the recording of a deleted package.
            let build = Batch {
                target: Target::Recording,
                pattern: Some(NO_TEST.to_owned()),
            };
            let batches = impact.misses_a_package(session).then_some(build);
            return Self::of(BTreeSet::from_iter(batches), Trigger::Saved);
        };
        Some(Self {
            trigger: Trigger::Saved,
            ..rerun
        })
    }

    /// A rerun of the affected tests that failed last time. `None` if there are none, or they are
    /// all that is affected.
    pub fn of_last_failures(session: &Session, impact: &Impact) -> Option<Self> {
        let suite = session.suite();
        let affected = impact.tests(session);
        let recorded = affected
            .iter()
            .filter_map(|test| suite.find(test.package, &test.name));
        let failed: TestSet = recorded
            .filter(|&test| suite.entry(test).outcome >= Some(Outcome::Unfinished))
            .collect();
        if failed.len() == affected.len() {
            return None;
        }
        Some(Self {
            trigger: Trigger::FailedBefore,
            ..Self::of_tests(session, &failed)?
        })
    }

    pub fn of_impact(session: &Session, impact: &Impact, basis: Basis) -> Option<Self> {
        let mut batches = BTreeSet::new();
        for (package, affected) in &impact.packages {
            let mut add = |pattern: Option<String>| {
                batches.insert(Batch {
                    target: Target::Package(package.clone()),
                    pattern,
                });
            };
            if affected.whole.is_some() {
                add(None);
            } else if affected.tests.is_empty() {
                // It must still build.
                add(Some(NO_TEST.to_owned()));
            } else {
                for pattern in selector::patterns(affected.outermost()) {
                    add(Some(pattern));
                }
            }
        }
        let out_of_reach = impact.out_of_reach(session);
        if batches.is_empty() && out_of_reach.is_empty() && impact.outside.is_empty() {
            return None;
        }
        Some(Self {
            batches,
            trigger: Trigger::Impact(basis),
            expected: impact.expected(session),
            out_of_reach,
            outside: impact.outside.clone(),
        })
    }

    fn of(batches: BTreeSet<Batch>, trigger: Trigger) -> Option<Self> {
        (!batches.is_empty()).then_some(Self {
            batches,
            trigger,
            expected: Vec::new(),
            out_of_reach: Vec::new(),
            outside: Vec::new(),
        })
    }

    /// Runs and records the tests. It is an error only if the session's own flags are bad.
    pub fn run(&self, session: &Session, observer: Observer<'_>) -> Result<RunOutcome> {
        ensure_runs_tests(&session.settings().go_flags)?;
        let no_tests = match self.trigger {
            Trigger::Requested | Trigger::RequestedWithFacts => NoTests::Doubtful,
            Trigger::FailedBefore | Trigger::Saved | Trigger::Impact(_) => NoTests::Fine,
        };
        if matches!(self.trigger, Trigger::Saved | Trigger::Impact(_)) {
            untested::replace(&Store::of(&session.loaded().root), &self.outside)?;
        }
        let mut result = self.record(session, observer);
        if let Ok(run) = &result
            && run.failures.is_empty()
            && !run.interrupted
            && let Some(wider) = self.with_whole_packages_for(&run.vanished)
        {
            observer.notice(
                "Some subtests were not found by their names: running their packages whole",
            );
            result = wider.record(session, observer);
        }
        let mut outcome = RunOutcome::of(result, no_tests, None);
        if outcome.conclusion == Conclusion::Holds {
            let mut doubts = Vec::new();
            if !self.out_of_reach.is_empty() {
                doubts.push(Doubt::OutOfReach(self.out_of_reach.clone()));
            }
            if !self.outside.is_empty() && self.trigger != Trigger::Saved {
                doubts.push(Doubt::OutsideRecording(self.outside.clone()));
            }
            outcome.conclusion = Conclusion::of_doubts(doubts);
        }
        Ok(outcome)
    }

    /// Runs the tests, and stores nothing.
    pub(super) fn run_unrecorded(
        &self,
        session: &Session,
        observer: Observer<'_>,
    ) -> Result<UnrecordedRun> {
        // Only the recorder can choose among a framework's cases.
        if session.suite().has_frameworks() {
            let run = self.record(session, observer)?;
            return Ok(UnrecordedRun {
                passed: run.counts.passed,
                is_unclear: run.interrupted || !run.errors.is_empty(),
                failed: run.failures.into_iter().map(|test| test.name).collect(),
            });
        }
        let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
        let mut look = UnrecordedRun::default();
        for mut group in self.groups(&setup)? {
            if group.pattern.as_deref() != Some(NO_TEST) {
                group.invocation.set_packages(group.packages);
                look.add(&setup.toolchain, &group.invocation, observer)?;
            }
        }
        Ok(look)
    }

    /// This rerun with whole packages in place of the subtests that were asked for and not found,
    /// as they may have other names. `None` if there are none.
    fn with_whole_packages_for(&self, vanished: &[TestKey]) -> Option<Self> {
        let mut wider = self.clone();
        for test in vanished {
            let target = Target::Package(test.package.clone());
            let asked_for = selector::pattern_of(&test.name);
            let names_it = |batch: &Batch| {
                batch.target == target
                    && batch
                        .pattern
                        .as_ref()
                        .is_some_and(|pattern| pattern.contains(&asked_for))
            };
            if wider.batches.iter().any(names_it) {
                wider.batches.retain(|batch| batch.target != target);
                wider.batches.insert(Batch {
                    target,
                    pattern: None,
                });
            }
        }
        (wider.batches != self.batches).then_some(wider)
    }

    fn record(&self, session: &Session, observer: Observer<'_>) -> Result<RunSummary> {
        let run_flag = match self.trigger {
            // A test that was never recorded may be affected too.
            Trigger::Saved | Trigger::Impact(_) => RecordedRunFlag::Dropped,
            _ => RecordedRunFlag::Repeated,
        };
        let setup = RerunSetup::new(session, run_flag)?;
        let toolchain = &setup.toolchain;
        let recorder = Recorder::InProcess(WantedProbes {
            pairs: session.suite().has_orders(),
            facts: match self.trigger {
                Trigger::RequestedWithFacts => true,
                Trigger::Requested => session.suite().has_facts(),
                // An edit renumbers the probes, so every package would be compiled again.
                Trigger::FailedBefore | Trigger::Saved | Trigger::Impact(_) => false,
            },
        });
        let left_out = match self.trigger {
            Trigger::Saved | Trigger::Impact(Basis::Project) => OmittedTests::Unaffected,
            _ => OmittedTests::Unknown,
        };

        let groups = self.groups(&setup)?;
        let packages = groups.iter().flat_map(|group| &group.packages);
        setup.announce_flags(packages.map(String::as_str), observer);
        // The names of thousands of packages may not fit on a command line.
        let recorded = &session.loaded().recorded_packages;
        let is_all_alike = groups.len() <= 1
            && recorded.includes_all_of(&toolchain.project)
            && self
                .batches
                .iter()
                .any(|batch| batch.target == Target::Recording);
        let mut requests = Vec::new();
        for TestRun {
            mut invocation,
            packages,
            pattern,
        } in groups
        {
            let chosen = Filter::new(pattern.as_deref(), None);
            let mut expected = self.expected.clone();
            expected.retain(|ExpectedTest { test, .. }| {
                packages.contains(&test.package) && chosen.admits(&test.name)
            });
            invocation.set_packages(if is_all_alike {
                toolchain.project_patterns()
            } else {
                packages
            });
            requests.push(RecordRequest {
                invocation,
                recorder,
                left_out,
                expected,
                shard: None,
                test_cache: TestCache::Bypassed,
            });
        }
        if !matches!(self.trigger, Trigger::FailedBefore | Trigger::Saved) {
            return record::run_all(toolchain, &requests, observer);
        }
        let unsaved_run = record::run_unsaved(toolchain, &requests, observer)?;
        if self.trigger == Trigger::FailedBefore || unsaved_run.run.interrupted {
            return Ok(unsaved_run.run);
        }
        unsaved_run.save()
    }

    /// The batches, grouped into `go test` commands. Whole packages come first.
    fn groups(&self, setup: &RerunSetup<'_>) -> Result<Vec<TestRun>> {
        let mut groups = BTreeMap::new();
        for batch in &self.batches {
            for package in batch.target.packages(setup)? {
                let mut invocation = setup.invocations.of(&package);
                if let Some(pattern) = &batch.pattern {
                    invocation.select(pattern);
                }
                let key = (&batch.pattern, invocation.flags(), invocation.rest());
                let group = groups.entry(key).or_insert(TestRun {
                    invocation,
                    packages: Vec::new(),
                    pattern: batch.pattern.clone(),
                });
                group.packages.push(package);
            }
        }
        Ok(groups.into_values().collect())
    }
}

impl Target {
    fn of(loaded: &Loaded, package: PackageId) -> Self {
        loaded.packages[package]
            .target
            .clone()
            .map_or(Self::Recording, Self::Package)
    }

    fn packages(&self, setup: &RerunSetup<'_>) -> Result<Vec<String>> {
        Ok(match self {
            Self::Package(name) => vec![name.clone()],
            Self::Recording => {
                let listed = packages::list_as_recorded(&setup.toolchain, &setup.invocations)?;
                let recorded = &setup.session.loaded().recorded_packages;
                let names = listed.into_iter().map(|package| package.import_path);
                names.filter(|name| recorded.includes(name)).collect()
            }
        })
    }
}
