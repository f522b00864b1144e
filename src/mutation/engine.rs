//! Runs mutants against each package that could kill them, their own first, and keeps the results.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::baseline::Baseline;
use super::catalogue::{Compiled, MutantCatalogue};
use super::context::MutationContext;
use super::each_test::each_test;
use super::first_kill::{self, MutantRequest};
use super::former::{self, FormerResults};
use super::kill::{Alteration, AlteredRun};
use super::noticing::{CompiledMutant, tests_that_notice_nothing};
use super::progress::PackageProgress;
use super::runner::Until;
use super::unaltered::{external_among, measure_baseline};
use crate::analysis::{
    Evidence, FileMutants, IgnoredCalls, Killers, Mutant, MutantExclusion, MutantListState,
    MutantResult, SetAside, SetAsideKind, packages_of, sound_tests,
};
use crate::gotool::overlay::Replacements;
use crate::model::{FileId, PackageId, TestSet};

/// What to find out of a mutant.
#[derive(Clone, Copy)]
pub enum MutantQuestion<'a> {
    /// Does any test kill it? If none does, all have passed in order, as `go test` runs them.
    AnyTest,
    /// Does one of these tests kill it? The answer goes down to the subtest.
    AnyOf(&'a TestSet),
    /// Which of these tests miss it?
    WhichPass(&'a TestSet),
    /// What does each of these tests do with it?
    EachOf(&'a TestSet),
}

/// A function that stores the evidence so far.
pub type Save<'a> = &'a (dyn Fn(&Evidence) -> Result<()> + Sync);

pub struct Engine<'a> {
    pub context: &'a MutationContext<'a>,
    pub evidence: &'a mut Evidence,
    save: Save<'a>,
    catalogue: MutantCatalogue,
    compiled: Compiled,
    /// The tests that the compiled mutants reach.
    reached: TestSet,
    /// The tests that are not run at all.
    left_out: TestSet,
    /// The baseline of each prepared package. `None` for one that `go test` cannot run here.
    baselines: BTreeMap<PackageId, Option<Baseline<'a>>>,
    /// The tests that had passed with each mutant that is being tried again. They are restored
    /// beside a kill, so that a test which was written for a survivor is still known to be needed.
    passed_before: BTreeMap<(PackageId, String), TestSet>,
    /// The ids of the mutants that were tried in this run.
    pub run_now: BTreeSet<String>,
}

/// A mutant, and the packages whose tests are still to be tried on it.
struct PendingMutant<'m> {
    mutant: &'m Mutant,
    reaching: TestSet,
    packages: Vec<PackageId>,
}

impl<'a> Engine<'a> {
    /// Lists the mutants of some files in the evidence. The files must be as they were recorded.
    pub fn new(
        context: &'a MutationContext<'a>,
        files: &BTreeMap<PathBuf, FileId>,
        ignored: &IgnoredCalls,
        evidence: &'a mut Evidence,
        save: Save<'a>,
    ) -> Result<Self> {
        context.observer.status("Finding the mutants…");
        let catalogue = MutantCatalogue::of(context, files)?;
        let broken = evidence.files.values().flat_map(|file| &file.mutants);
        let broken =
            broken.filter(|mutant| mutant.left_out == Some(MutantExclusion::DoesNotCompile));
        let broken: BTreeSet<String> = broken.map(|mutant| mutant.id.clone()).collect();
        for &file in files.values() {
            let mut mutants = catalogue.mutants_in(file);
            let is_known = evidence
                .files
                .get(&file)
                .is_some_and(|known| known.list_state == MutantListState::Current);
            for mutant in mutants
                .iter_mut()
                .filter(|mutant| is_known && broken.contains(&mutant.id))
            {
                mutant.left_out = Some(MutantExclusion::DoesNotCompile);
            }
            let listing = MutantListState::Current;
            evidence.files.insert(
                file,
                FileMutants {
                    mutants,
                    list_state: listing,
                },
            );
        }
        evidence.ignore(ignored);
        Ok(Self {
            context,
            evidence,
            save,
            catalogue,
            compiled: Compiled::default(),
            reached: TestSet::default(),
            left_out: TestSet::default(),
            baselines: BTreeMap::new(),
            passed_before: BTreeMap::new(),
            run_now: BTreeSet::new(),
        })
    }

    /// Builds the mutants that can be asked about, once. It takes out those that do not compile.
    pub fn compile(&mut self, mutants: &mut Vec<Mutant>) -> Result<()> {
        self.context.observer.status("Building the mutants…");
        self.compiled = self.catalogue.compile(self.context, mutants)?;
        let is_broken = |mutant: &Mutant| self.compiled.left_out.contains(&mutant.id);
        mutants.retain(|mutant| !is_broken(mutant));
        for mutant in self
            .evidence
            .files
            .values_mut()
            .flat_map(|file| &mut file.mutants)
        {
            if is_broken(mutant) {
                mutant.left_out = Some(MutantExclusion::DoesNotCompile);
            }
        }
        let of_blocks: BTreeMap<_, &Mutant> = mutants
            .iter()
            .map(|mutant| (mutant.block, mutant))
            .collect();
        for mutant in of_blocks.into_values() {
            self.reached = self.reached.union(&mutant.reaching(self.context.suite));
        }
        Ok(())
    }

    /// Has these tests probed too, although no compiled mutant is recorded in their code.
    pub fn also_probe(&mut self, tests: &TestSet) {
        self.reached = self.reached.union(tests);
    }

    /// Leaves out the tests that run no code of the project and only start other programs. They are
    /// slow and check no line, but without them no mutant is known to survive.
    pub fn leave_out_external_tests(&mut self) {
        let suite = self.context.suite;
        self.left_out = external_among(suite, &suite.all_tests());
    }

    /// Forgets the results of those mutants that should be tried again.
    pub fn forget_outdated(&mut self, mutants: &[Mutant]) {
        for mutant in mutants {
            if self.evidence.needs_retry(mutant) {
                self.forget(mutant);
            }
        }
    }

    /// Forgets what the tests did with a mutant. Its killers go first next time.
    pub fn forget(&mut self, mutant: &Mutant) {
        for (&package, known) in &mut self.evidence.packages {
            let Some(result) = known.mutants.get_mut(&mutant.id).map(std::mem::take) else {
                continue;
            };
            if let Some(kill) = result.kills.first() {
                known
                    .earlier_killers
                    .insert(mutant.id.clone(), kill.function(self.context.suite));
            }
            self.passed_before
                .insert((package, mutant.id.clone()), result.passed);
        }
    }

    /// Builds a package's tests and runs them with no mutant, unless that is done.
    pub fn prepare(&mut self, package: PackageId) -> Result<()> {
        let Entry::Vacant(place) = self.baselines.entry(package) else {
            return Ok(());
        };
        let suite = self.context.suite;
        let set_aside = &mut self.evidence.set_aside;
        self.evidence.packages.entry(package).or_default();
        if self.context.folder_of(package).is_none() {
            let aside = SetAside {
                reason: "`go test` cannot run it in this module".to_owned(),
                kind: SetAsideKind::Foreign,
            };
            set_aside.extend(
                suite
                    .in_package(package)
                    .iter()
                    .map(|test| (test, aside.clone())),
            );
            place.insert(None);
            return Ok(());
        }

        let build = self.compiled.build_options(package);
        let tests = sound_tests(suite, package).minus(&self.left_out);
        let baseline = measure_baseline(self.context, package, build, &tests, &self.reached)?;
        // What a test passed while it rewrote its expected results is no evidence.
        let reinstated = tests.filter(|test| {
            set_aside.get(&test).is_some_and(SetAside::is_unreliable)
                && !baseline.set_aside.contains_key(&test)
        });
        let known = self.evidence.packages.entry(package).or_default();
        for result in known.mutants.values_mut() {
            result.passed = result.passed.minus(&reinstated);
            result.passed_in_order = result.passed_in_order.minus(&reinstated);
        }
        // A test that failed last time may have been unlucky, or have lacked a service.
        set_aside
            .retain(|&test, aside| !tests.contains(test) || aside.kind == SetAsideKind::Needed);
        for (&test, reason) in &baseline.set_aside {
            set_aside.insert(test, SetAside::unreliable(reason));
        }
        place.insert(Some(baseline));
        Ok(())
    }

    /// A package's baseline. `None` unless the package has been prepared, and can run here.
    pub fn baseline(&self, package: PackageId) -> Option<&Baseline<'a>> {
        self.baselines.get(&package)?.as_ref()
    }

    pub fn save(&self) -> Result<()> {
        (self.save)(self.evidence)
    }

    /// Runs tests on the mutants until the question is answered for each. The results stay in the
    /// evidence even after an error. `activity` names the work for the user.
    pub fn ask(
        &mut self,
        mutants: &[Mutant],
        question: MutantQuestion<'_>,
        activity: &str,
    ) -> Result<()> {
        let mut open: Vec<PendingMutant<'_>> = mutants
            .iter()
            .map(|mutant| self.open(mutant, question))
            .collect();
        open.retain(|open| !open.packages.is_empty());
        let counter = Counter {
            activity,
            done: AtomicUsize::new(0),
            total: open.len(),
        };
        // A package is built only once a mutant has got past those before it.
        while let Some(package) = open.first().map(|first| first.packages[0]) {
            self.prepare(package)?;
            let mut due: Vec<&PendingMutant<'_>> = open
                .iter()
                .filter(|open| open.packages[0] == package)
                .collect();
            while !due.is_empty() {
                let voided = self.ask_package(package, &due, question, &counter)?;
                due.retain(|open| voided.contains(&open.mutant.id));
            }
            for open in open.iter_mut().filter(|open| open.packages[0] == package) {
                open.packages.remove(0);
                if self.is_answered(open.mutant, question) {
                    open.packages.clear();
                }
            }
            open.retain(|open| !open.packages.is_empty());
            // An open explorer shows each package's part of the answer before the next is built.
            if matches!(question, MutantQuestion::EachOf(_)) && !open.is_empty() {
                self.save()?;
            }
        }
        Ok(())
    }

    /// Finds which of one package's tests notice nothing. `mutants` must have all those of the code
    /// that they run.
    pub fn ask_if_noticing(
        &mut self,
        package: PackageId,
        tests: &TestSet,
        mutants: &[Mutant],
    ) -> Result<()> {
        self.prepare(package)?;
        let mut found = BTreeMap::new();
        if let Some(baseline) = self.baseline(package) {
            let name = self.context.name_of(package);
            let status = format!("Looking for tests of {name} that notice nothing…");
            self.context.observer.status(&status);
            let mut compiled = Vec::new();
            for (mutant, number) in self.numbered(mutants) {
                let known = self.evidence.result(package, mutant);
                compiled.push(CompiledMutant {
                    mutant,
                    number,
                    known: known.cloned().unwrap_or_default(),
                });
            }
            found = tests_that_notice_nothing(baseline, &self.context.workers, &compiled, tests)?;
        }
        let known = self.evidence.packages.entry(package).or_default();
        known.asked_if_noticing = known.asked_if_noticing.union(tests);
        known
            .notices_nothing
            .retain(|&test, _| !tests.contains(test));
        known.notices_nothing.append(&mut found);
        Ok(())
    }

    /// Tries mutants on tests that a package had at an earlier commit. `replacements` has its test
    /// files of then, and `names` the tests.
    pub fn ask_former_tests(
        &self,
        package: PackageId,
        replacements: &Replacements,
        names: &[String],
        mutants: &[Mutant],
    ) -> Result<FormerResults> {
        let build = self.compiled.build_options(package);
        let mutants = self.numbered(mutants);
        former::try_mutants(self.context, package, build, replacements, names, &mutants)
    }

    /// The mutants that are compiled in, each with the number that switches it on.
    fn numbered<'m>(&self, mutants: &'m [Mutant]) -> Vec<(&'m Mutant, usize)> {
        let with_number = |mutant| Some((mutant, self.compiled.number_of(mutant)?));
        mutants.iter().filter_map(with_number).collect()
    }

    /// The tests that a mutant could affect. Beside those that the recording names, these are the
    /// ones in which a probe saw it change a value, as when an earlier test had filled a cache.
    pub fn affected_by(&self, mutant: &Mutant) -> TestSet {
        let mut tests = mutant.reaching(self.context.suite);
        let Some(number) = self.compiled.number_of(mutant) else {
            return tests;
        };
        let baselines = self.baselines.values().flatten();
        for function in baselines.flat_map(|baseline| baseline.functions.values()) {
            let has_effect = function.probe.has_answered && function.probe.effect(number).is_some();
            if has_effect && function.tests.count_common(&tests) == 0 {
                tests = tests.union(&function.tests);
            }
        }
        tests
    }

    /// Whether just these tests of one package fail with a mutant, in one process.
    pub fn fails_with(&self, package: PackageId, mutant: &Mutant, tests: &TestSet) -> Result<bool> {
        let Some((baseline, number)) = self.baseline(package).zip(self.compiled.number_of(mutant))
        else {
            return Ok(false);
        };
        let mut run = AlteredRun::new(
            baseline,
            Alteration::Mutant(number),
            MutantResult::default(),
        );
        Ok(!run.run(tests, Until::FirstFailure)?.has_passed())
    }

    fn open<'m>(&self, mutant: &'m Mutant, question: MutantQuestion<'_>) -> PendingMutant<'m> {
        let suite = self.context.suite;
        let reaching = self.affected_by(mutant);
        let mut packages = packages_of(suite, &reaching);
        packages.retain(|&package| match question {
            MutantQuestion::AnyTest => !self.evidence.is_settled_in(suite, package, mutant),
            MutantQuestion::AnyOf(tests) | MutantQuestion::WhichPass(tests) => {
                let own = reaching
                    .intersection(tests)
                    .filter(|test| suite.package_id(test) == package);
                let known = self.evidence.result(package, mutant);
                !known
                    .map_or(own.clone(), |known| known.untried_among(&own))
                    .is_empty()
            }
            MutantQuestion::EachOf(tests) => {
                let own = reaching
                    .intersection(tests)
                    .within(suite.in_package(package));
                let known = self.evidence.result(package, mutant);
                !known
                    .map_or(own.clone(), |known| known.unanswered_among(&own))
                    .is_empty()
            }
        });
        if self.is_answered(mutant, question) || self.compiled.number_of(mutant).is_none() {
            packages.clear();
        }
        let folder = self.catalogue.folder_of(mutant.file);
        packages.sort_by_key(|&package| self.context.folder_of(package) != folder);
        PendingMutant {
            mutant,
            reaching,
            packages,
        }
    }

    fn is_answered(&self, mutant: &Mutant, question: MutantQuestion<'_>) -> bool {
        match question {
            MutantQuestion::AnyTest => self.evidence.is_killed(mutant),
            MutantQuestion::AnyOf(tests) => {
                Killers::of(self.evidence, self.context.suite, mutant).is_killed_by(tests)
            }
            MutantQuestion::WhichPass(_) | MutantQuestion::EachOf(_) => false,
        }
    }

    /// Tries some mutants on one package's tests. Gives the ids of those whose kills had to be
    /// taken back.
    fn ask_package(
        &mut self,
        package: PackageId,
        due: &[&PendingMutant<'_>],
        question: MutantQuestion<'_>,
        counter: &Counter<'_>,
    ) -> Result<BTreeSet<String>> {
        let Some(baseline) = &self.baselines[&package] else {
            let known = self.evidence.packages.entry(package).or_default();
            for open in due {
                known.mutants.entry(open.mutant.id.clone()).or_default();
            }
            return Ok(BTreeSet::new());
        };
        let progress = Mutex::new(PackageProgress::new(self.evidence, package, baseline));
        let lock = || progress.lock().unwrap_or_else(PoisonError::into_inner);
        let run_now = Mutex::new(&mut self.run_now);
        let ask_one = |open: &&PendingMutant<'_>| -> Result<()> {
            let mutant = open.mutant;
            let likely = lock().likely_killers(mutant);
            let request = MutantRequest {
                number: self.compiled.number_of(mutant).unwrap_or_default(),
                reaching: &open.reaching,
                likely: &likely,
                earlier: lock().earlier_result(mutant),
            };
            let mut result = match question {
                MutantQuestion::AnyTest => first_kill::any_test(baseline, request)?,
                MutantQuestion::AnyOf(tests) => first_kill::any_of(baseline, request, tests)?,
                MutantQuestion::WhichPass(tests) => {
                    first_kill::which_pass(baseline, request, tests)?
                }
                MutantQuestion::EachOf(tests) => each_test(baseline, request, tests)?,
            };
            if !result.kills.is_empty()
                && let Some(passed) = self.passed_before.get(&(package, mutant.id.clone()))
            {
                result.passed = result.passed.union(&passed.minus(&result.killers()));
            }
            let ends_with_kill = !matches!(question, MutantQuestion::EachOf(_));
            if (ends_with_kill && !result.kills.is_empty()) || open.packages.len() == 1 {
                self.context.observer.status(&counter.count_one());
            }
            run_now
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(mutant.id.clone());

            let mut progress = lock();
            progress.note(mutant, result);
            progress.save_if_due(self.save)
        };
        let outcome = self.context.workers.try_map(due, ask_one);
        let mut progress = lock();
        progress.confirm_kills()?;
        outcome?;
        Ok(std::mem::take(&mut progress.voided))
    }
}

struct Counter<'a> {
    activity: &'a str,
    done: AtomicUsize,
    total: usize,
}

impl Counter<'_> {
    fn count_one(&self) -> String {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        format!(
            "{}: {} of {}",
            self.activity,
            done.min(self.total),
            self.total
        )
    }
}
