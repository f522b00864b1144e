//! The test functions of one package that can decide on mutants, and what each does with none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Context;
use super::binary::{Build, Conditions, PackageBinary, Ran, Until};
use super::probe::Probe;
use crate::analysis::sound_functions;
use crate::model::{NodeId, PackageId, TestId};

/// For tests that hold the probe's verdicts against a process for each mutant and function.
const THOROUGH_VARIABLE: &str = "NOREN_MUTANT_THOROUGH";

pub struct Jury<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) binary: PackageBinary,
    pub(super) jurors: BTreeMap<NodeId, Juror>,
    /// They fail with no mutant.
    pub set_aside: BTreeSet<NodeId>,
    /// What a process takes with no test, in seconds.
    pub(super) startup: f64,
    pub(super) is_thorough: bool,
}

/// A test function that passes with no mutant.
#[derive(Clone)]
pub(super) struct Juror {
    pub(super) needs_company: bool,
    /// Its own, or with company all of the package's. Ascending.
    pub(super) tests: Vec<TestId>,
    pub(super) probe: Probe,
    /// What its probe took, without the start of the process.
    pub(super) seconds: f64,
    /// A closer guess, as the start of a process varies by more than most tests take.
    pub(super) cost: f64,
    /// It passes twice in one process.
    is_repeatable: OnceLock<bool>,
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
        // It may have met another process at a file or a port.
        let mut dependent = Vec::new();
        for function in failing {
            match jury.swear_in(&all[&function])? {
                Some(juror) => {
                    jury.jurors.insert(function, juror);
                }
                None => dependent.push(function),
            }
        }
        jury.swear_in_together(dependent, &all)?;
        Ok(jury)
    }

    /// For the functions that fail alone. They may need what other tests leave behind.
    fn swear_in_together(
        &mut self,
        mut functions: Vec<NodeId>,
        all: &BTreeMap<NodeId, Vec<TestId>>,
    ) -> Result<()> {
        let mut company = all.clone();
        while !functions.is_empty() {
            let tests: Vec<TestId> = company.values().flatten().copied().collect();
            let ran = self.binary.run(self.context, &tests, Conditions::Plain)?;
            if ran.passed
                && let Some(mut juror) = self.swear_in(&tests)?
            {
                juror.needs_company = true;
                let sworn = functions.drain(..);
                self.jurors
                    .extend(sworn.map(|function| (function, juror.clone())));
                break;
            }
            let before = company.len();
            company.retain(|function, _| !ran.has_failed(*function));
            if company.len() == before {
                company.clear();
            }
            self.set_aside
                .extend(functions.extract_if(.., |function| !company.contains_key(function)));
        }
        Ok(())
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
        let suite = self.context.suite;
        let seconds = (ran.seconds - self.startup).max(0.0);
        let entries = tests
            .iter()
            .flat_map(|&test| suite.entries(test))
            .unique_by(|entry| &entry.name);
        let recorded: Option<f64> = entries.map(|entry| entry.seconds).sum();
        Ok(passes(&ran).then(|| Juror {
            needs_company: false,
            tests: tests.to_vec(),
            seconds,
            cost: recorded.unwrap_or(seconds),
            probe: ran.probe,
            is_repeatable: OnceLock::new(),
        }))
    }

    /// Those of some functions that fail now with no mutant.
    pub fn no_longer_passing(&self, functions: &BTreeSet<NodeId>) -> Result<BTreeSet<NodeId>> {
        let passes = |functions: &[NodeId]| -> Result<bool> {
            // One that is no juror failed as another's company.
            let tests_of = |function: &NodeId| match self.jurors.get(function) {
                Some(juror) => juror.tests.clone(),
                None => self
                    .jurors
                    .values()
                    .find(|juror| juror.needs_company)
                    .map(|juror| juror.tests.clone())
                    .unwrap_or_default(),
            };
            let tests: Vec<TestId> = functions
                .iter()
                .flat_map(tests_of)
                .sorted()
                .dedup()
                .collect();
            Ok(self
                .binary
                .run(self.context, &tests, Conditions::Plain)?
                .passed)
        };
        let functions = Vec::from_iter(functions.iter().copied());
        let mut failing = BTreeSet::new();
        if !functions.is_empty() && !passes(&functions)? {
            for function in functions {
                if !passes(&[function])? {
                    failing.insert(function);
                }
            }
        }
        Ok(failing)
    }

    pub(super) fn is_repeatable(&self, juror: &Juror) -> Result<bool> {
        if let Some(&known) = juror.is_repeatable.get() {
            return Ok(known);
        }
        let conditions = Conditions::Mutated {
            number: 0,
            limit: self.limit(juror.seconds),
            most_runs: None,
            until: Until::TheSecondEnd,
        };
        let ran = self.binary.run(self.context, &juror.tests, conditions)?;
        Ok(*juror
            .is_repeatable
            .get_or_init(|| ran.passed && ran.endings.len() == 2))
    }

    /// For a process with tests that take this long with no mutant.
    pub(super) fn limit(&self, seconds: f64) -> Duration {
        Duration::from_secs_f64(5.0 * (self.startup + seconds)).saturating_add(self.context.slack)
    }
}
