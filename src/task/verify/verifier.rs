//! What `verify` and `prune --verify` both do: find out what is lost if only some tests stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::confirm::Confirmer;
use super::past_bugs::OpenBugs;
use crate::analysis::{Evidence, Killers, Mutant, MutantListState, SetAsideKind, Verification};
use crate::base::observer::Observer;
use crate::base::text::some_of;
use crate::gotool::graph::ImportGraph;
use crate::model::{FileId, PackageId, Suite, TestSet};
use crate::mutation::{Engine, MutantQuestion, SandboxLimits};
use crate::query::history::FixHistory;
use crate::query::mutants::files;
use crate::task::setup::RerunSetup;

/// The packages from which tests may go, and all that can be known of them without running any.
pub(super) struct VerifyScope<'a> {
    setup: &'a RerunSetup<'a>,
    graph: ImportGraph,
    packages: Vec<PackageId>,
    /// The files that their tests run, and that can be mutated.
    files: BTreeMap<PathBuf, FileId>,
    bugs: OpenBugs<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Results {
    Stored,
    Discarded,
}

/// The engine, with the subject's mutants built and its past bugs tried.
pub(super) struct Verifier<'a> {
    pub engine: Engine<'a>,
    /// The mutants to ask about, in the order in which they are tried.
    pub mutants: Vec<Mutant>,
    confirmer: Confirmer<'a>,
}

impl<'a> VerifyScope<'a> {
    /// Finds the files and the open past bugs of some packages. It fails if a file that the tests
    /// run is not as it was recorded.
    pub fn new(
        setup: &'a RerunSetup<'a>,
        packages: Vec<PackageId>,
        history: &'a FixHistory,
        evidence: &Evidence,
    ) -> Result<Self> {
        let loaded = setup.session.loaded();
        let suite = setup.session.suite();
        let mut run = BTreeSet::new();
        for &package in &packages {
            let blocks = suite.union(suite.in_package(package)).to_set();
            run.extend(
                blocks
                    .iter()
                    .map(|block| loaded.coverage.blocks[block].file),
            );
            // Code that only `init` runs comes before each test.
            let has_run = |file: &&FileId| {
                loaded.coverage.files[**file]
                    .blocks
                    .iter()
                    .any(|block| loaded.coverage.totals[block] > 0)
            };
            run.extend(
                loaded.coverage.packages[package]
                    .files
                    .iter()
                    .filter(has_run),
            );
        }
        let changed = files::changed(loaded, &run);
        ensure!(
            changed.is_empty(),
            "{} is not on disk as it was recorded; record again with `noren run`",
            some_of(
                changed
                    .iter()
                    .map(|&file| &loaded.coverage.files[file].name),
                3
            )
        );

        let graph = setup.graph()?;
        let root = &setup.toolchain.project.root;
        Ok(Self {
            bugs: OpenBugs::find(history, &graph, suite, &packages, root, evidence),
            files: files::to_mutate(loaded, &run),
            setup,
            graph,
            packages,
        })
    }

    pub fn has_open_bugs(&self) -> bool {
        !self.bugs.is_empty()
    }

    /// Whether what is stored shows that keeping only these tests loses no mutant.
    pub fn is_settled_for(&self, evidence: &Evidence, kept: &TestSet) -> bool {
        let suite = self.setup.session.suite();
        let is_listed = |file: &FileId| {
            evidence
                .files
                .get(file)
                .is_some_and(|known| known.list_state == MutantListState::Current)
        };
        let is_confirmed = |package: &PackageId| {
            let kept = kept_in(suite, *package, kept);
            evidence
                .packages
                .get(package)
                .is_some_and(|known| known.verification == Verification::Confirmed { kept })
        };
        let is_settled = |killers: &Killers<'_>| {
            !self.has_file(killers.mutant.file)
                || (killers.is_settled_for(kept) && !evidence.needs_retry(killers.mutant))
        };
        self.files.values().all(is_listed)
            && self.packages.iter().all(is_confirmed)
            && Killers::of_all(evidence, suite).iter().all(is_settled)
    }

    /// Prepares a verifier, tries the past bugs and runs `work` with it. What was learnt stands,
    /// even if that ends in an error.
    pub fn verify(
        &self,
        evidence: &mut Evidence,
        limits: &SandboxLimits,
        results: Results,
        observer: Observer<'_>,
        work: impl FnOnce(&mut Verifier<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut involved = self
            .setup
            .packages_linking(&Vec::from_iter(self.files.values().copied()));
        involved.extend(&self.packages);
        let saver = self.setup.saver(&self.graph, &involved);
        let save = |evidence: &Evidence| match results {
            Results::Stored => saver.save(evidence),
            Results::Discarded => Ok(()),
        };
        let context = self.setup.start(&self.graph, &involved, limits, observer)?;
        let ignored = self.setup.session.ignored_calls()?;
        let mut verifier = Verifier {
            engine: Engine::new(&context, &self.files, &ignored, evidence, &save)?,
            mutants: Vec::new(),
            confirmer: Confirmer::new(&context, self.packages.clone()),
        };
        self.prepare(&mut verifier)?;
        // Real bugs come first, as they say more than mutants.
        let outcome = self
            .bugs
            .replay(&mut verifier.engine)
            .and_then(|()| work(&mut verifier));
        verifier.engine.save()?;
        outcome
    }

    fn prepare(&self, verifier: &mut Verifier<'_>) -> Result<()> {
        let Verifier {
            engine, mutants, ..
        } = verifier;
        let suite = engine.context.suite;
        let is_wanted = |mutant: &&Mutant| {
            self.has_file(mutant.file) && suite.coverage.totals[mutant.block] > 0
        };
        *mutants = engine
            .evidence
            .mutants()
            .filter(is_wanted)
            .cloned()
            .collect();
        engine.forget_outdated(mutants);
        engine.compile(mutants)?;

        let tests: TestSet = self
            .packages
            .iter()
            .flat_map(|&package| suite.in_package(package))
            .collect();
        engine.also_probe(&tests);
        // Which tests need others depends on which ones stay.
        engine
            .evidence
            .set_aside
            .retain(|&test, aside| !tests.contains(test) || aside.kind != SetAsideKind::Needed);
        for &package in &self.packages {
            engine.prepare(package)?;
            engine
                .evidence
                .packages
                .entry(package)
                .or_default()
                .verification = Verification::MutantsListed;
        }
        ensure!(
            tests.iter().any(|test| engine.evidence.trusts(suite, test)),
            "no recorded test passes here{}",
            engine
                .evidence
                .set_aside
                .iter()
                .find(|(test, _)| tests.contains(**test))
                .map_or(
                    "; record again with `noren run`".to_owned(),
                    |(&test, aside)| format!("; {}: {}", suite.label(test), aside.reason)
                )
        );
        Ok(())
    }

    fn has_file(&self, file: FileId) -> bool {
        self.files.values().any(|&own| own == file)
    }
}

impl Verifier<'_> {
    /// Runs the kept tests without the others, and sets aside what they need. Says whether they
    /// were enough as they are.
    pub fn confirm(&mut self, kept: &TestSet) -> Result<bool> {
        self.confirmer
            .confirm(&mut self.engine, &self.mutants, kept)
    }

    /// Tries each mutant that a dropped test might be the only one to kill: first on the kept
    /// tests, and if they miss it, on the others.
    pub fn try_mutants(&mut self, kept: &TestSet, activity: &str) -> Result<()> {
        let suite = self.engine.context.suite;
        let dropped = TestSet::from_iter(suite.ids()).minus(kept);
        let mut open = self.mutants.clone();
        open.retain(|mutant| {
            let killers = Killers::of(self.engine.evidence, suite, mutant);
            let unrecorded = self
                .engine
                .affected_by(mutant)
                .minus(&killers.reaching)
                .minus(&killers.passed);
            !killers.is_settled_for(kept)
                || (killers.groups.is_empty() && unrecorded.count_common(&dropped) > 0)
        });
        for question in [
            MutantQuestion::AnyOf(kept),
            MutantQuestion::AnyOf(&dropped),
            MutantQuestion::AnyTest,
        ] {
            self.engine.ask(&open, question, activity)?;
            open.retain(|mutant| {
                !Killers::of(self.engine.evidence, suite, mutant).is_killed_by(kept)
            });
        }
        Ok(())
    }

    /// For the mutants that the kept tests miss, learns which other tests miss them too. A plan can
    /// then choose among all that might kill them.
    pub fn find_other_killers(&mut self, kept: &TestSet, activity: &str) -> Result<()> {
        let suite = self.engine.context.suite;
        let dropped = TestSet::from_iter(suite.ids()).minus(kept);
        let mut missed = self.mutants.clone();
        missed.retain(|mutant| Killers::of(self.engine.evidence, suite, mutant).is_missed_by(kept));
        self.engine
            .ask(&missed, MutantQuestion::WhichPass(&dropped), activity)
    }
}

fn kept_in(suite: &Suite, package: PackageId, kept: &TestSet) -> TestSet {
    kept.filter(|test| suite.package_id(test) == package)
}
