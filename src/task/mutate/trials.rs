//! Takes the open mutants to each package that could kill them, their own first.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};

use super::ledger::Ledger;
use crate::analysis::{Death, Kill, Mutant, MutantResults, Showing, Trouble, sound_functions};
use crate::base::paths;
use crate::gotool::graph::Graph;
use crate::model::{NodeId, PackageId};
use crate::mutation::{Case, Catalogue, Context, Jury, describe_build, footprint};
use crate::query::mutants::Chosen;
use crate::session::Session;
use crate::store::evidence::{self, Builds};
use crate::store::{Footprint, mutants};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlierResults {
    Reused,
    TriedAgain,
}

pub(super) struct Trials<'a> {
    session: &'a Session,
    context: &'a Context<'a>,
    graph: &'a Graph,
    /// From before anything of the package was built.
    footprints: BTreeMap<PackageId, Footprint>,
    run_now: AtomicUsize,
}

struct Open<'a> {
    number: usize,
    mutant: &'a Mutant,
    /// The packages that are still to be asked, its own first.
    judges: Vec<PackageId>,
}

impl<'a> Trials<'a> {
    pub fn new(session: &'a Session, context: &'a Context<'a>, graph: &'a Graph) -> Self {
        Self {
            session,
            context,
            graph,
            footprints: BTreeMap::new(),
            run_now: AtomicUsize::new(0),
        }
    }

    /// Only the results of a package that has one are stored.
    pub fn take_footprint(&mut self, package: PackageId) {
        let take = || footprint(self.context, self.graph, package);
        self.footprints.entry(package).or_insert_with(take);
    }

    pub fn run_now(&self) -> usize {
        self.run_now.load(Ordering::Relaxed)
    }

    pub fn save(&self, results: &MutantResults) -> Result<()> {
        self.session
            .with_present(|present| mutants::write(present, results, &self.footprints))
    }

    /// What was learnt stands, even if it ends in an error.
    pub fn run(
        &mut self,
        catalogue: &Catalogue,
        chosen: &Chosen<'_>,
        earlier: EarlierResults,
        results: &mut MutantResults,
    ) -> Result<()> {
        let ids: BTreeSet<String> = chosen
            .mutants(results)
            .iter()
            .map(|mutant| mutant.id.clone())
            .collect();
        match earlier {
            EarlierResults::Reused => self.take_kills_of_verify(catalogue, results),
            EarlierResults::TriedAgain => self.forget(&ids, results),
        }
        let mut open = Vec::new();
        for (number, found) in (1..).zip(&catalogue.all) {
            let mutant = &found.mutant;
            if ids.contains(&mutant.id) && !results.is_settled(self.session.suite(), mutant) {
                let judges = self.judges_of(mutant, results);
                open.push(Open {
                    number,
                    mutant,
                    judges,
                });
            }
        }
        for &package in open.iter().flat_map(|open| &open.judges) {
            self.take_footprint(package);
        }

        self.context.observer.status("Building the mutants…");
        let compiled =
            catalogue.compile(self.context, &open.iter().map(|open| open.number).collect())?;
        for broken in open.extract_if(.., |open| compiled.left_out.contains(&open.number)) {
            let of_file = results.files.entry(broken.mutant.file).or_default();
            for mutant in of_file
                .iter_mut()
                .filter(|mutant| mutant.id == broken.mutant.id)
            {
                mutant.is_left_out = true;
            }
        }

        // A package is built only once a mutant has got past those before it.
        let mut juries: BTreeMap<PackageId, Option<Jury<'_>>> = BTreeMap::new();
        let total = open.len();
        while let Some(package) = open.first().map(|first| first.judges[0]) {
            if let Entry::Vacant(place) = juries.entry(package) {
                let mut functions = BTreeSet::new();
                for open in open.iter().filter(|open| open.judges.contains(&package)) {
                    functions.extend(self.open_functions(results, package, open.mutant));
                }
                let jury = self.gather(package, &compiled.overlays[&package], &functions)?;
                let known = results.packages.entry(package).or_default();
                known.set_aside = &known.set_aside - &functions;
                known
                    .set_aside
                    .extend(jury.as_ref().map_or(&functions, |jury| &jury.set_aside));
                place.insert(jury);
            }
            let due: Vec<&Open<'_>> = open
                .iter()
                .filter(|open| open.judges[0] == package)
                .collect();
            self.hear(juries[&package].as_ref(), package, &due, total, results)?;
            for open in open.iter_mut().filter(|open| open.judges[0] == package) {
                open.judges.remove(0);
            }
            open.retain(|open| !open.judges.is_empty() && results.kill_of(open.mutant).is_none());
        }
        Ok(())
    }

    /// `verify` has seen each of them twice, as is asked here.
    fn take_kills_of_verify(&mut self, catalogue: &Catalogue, results: &mut MutantResults) {
        let Context {
            toolchain,
            invocations,
            suite,
            ..
        } = *self.context;
        let build_of = |package: &str| describe_build(toolchain, &invocations.of(package));
        let digests = |package: PackageId| self.session.digests(package);
        let root = &toolchain.project.root;
        // It only saves time, and `verify` reports a damaged file.
        let evidence =
            evidence::read(root, suite, Builds::Only(&build_of), &digests).unwrap_or_default();
        for found in &catalogue.all {
            let key = (found.mutant.file, &found.bare);
            if let Ok(at) = evidence
                .trials
                .binary_search_by_key(&key, |trial| trial.key())
                && let Some(&test) = evidence.trials[at]
                    .killers
                    .iter()
                    .find(|&&test| evidence.trusts(suite, test))
                && results.kill_of(&found.mutant).is_none()
            {
                let kill = Kill {
                    function: suite.function(test),
                    by: Death::Failure,
                };
                let showing = Showing {
                    kill: Some(kill),
                    ..Showing::default()
                };
                let package = suite.package_id(test);
                results
                    .packages
                    .entry(package)
                    .or_default()
                    .mutants
                    .insert(found.mutant.id.clone(), showing);
                self.take_footprint(package);
            }
        }
    }

    fn forget(&mut self, ids: &BTreeSet<String>, results: &mut MutantResults) {
        for (&package, known) in &mut results.packages {
            let functions = sound_functions(self.session.suite(), package);
            for (id, showing) in known.mutants.iter_mut().filter(|(id, _)| ids.contains(*id)) {
                known
                    .earlier_killers
                    .extend(showing.kill.map(|kill| (id.clone(), kill.function)));
                *showing = Showing {
                    untried: functions.keys().copied().collect(),
                    has_survived: showing.has_survived,
                    ..Showing::default()
                };
                self.take_footprint(package);
            }
        }
    }

    fn judges_of(&self, mutant: &Mutant, results: &MutantResults) -> Vec<PackageId> {
        let loaded = self.session.loaded();
        let mut judges = mutant.judges(self.session.suite());
        judges.retain(|&package| {
            let showing = results.showing(package, mutant);
            showing.is_none_or(|showing| !showing.open().is_empty())
        });
        let file = loaded.relative(loaded.sources.origin(mutant.file));
        judges.sort_by_cached_key(|&package| {
            let folder = loaded.relative(loaded.packages[package].folder.as_ref());
            folder.as_deref() != file.as_deref().map(paths::folder)
        });
        judges
    }

    fn open_functions(
        &self,
        results: &MutantResults,
        package: PackageId,
        mutant: &Mutant,
    ) -> BTreeSet<NodeId> {
        match results.showing(package, mutant) {
            Some(showing) => showing.open(),
            None => sound_functions(self.session.suite(), package)
                .into_keys()
                .collect(),
        }
    }

    /// `None` if `go test` cannot run the package here.
    fn gather(
        &self,
        package: PackageId,
        overlay: &std::path::Path,
        functions: &BTreeSet<NodeId>,
    ) -> Result<Option<Jury<'a>>> {
        let name = &self.session.suite().coverage.packages[package].name;
        self.context
            .observer
            .status(&format!("Running {name} with no mutant…"));
        let vertex = self
            .graph
            .packages
            .get(name)
            .filter(|vertex| vertex.has_tests());
        vertex
            .map(|vertex| Jury::gather(self.context, package, &vertex.dir, overlay, functions))
            .transpose()
    }

    fn hear(
        &self,
        jury: Option<&Jury<'_>>,
        package: PackageId,
        due: &[&Open<'_>],
        total: usize,
        results: &mut MutantResults,
    ) -> Result<()> {
        let all: BTreeSet<NodeId> = sound_functions(self.session.suite(), package)
            .into_keys()
            .collect();
        let ledger = Mutex::new(Ledger::new(results, package, jury));
        let lock = || ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let hear_one = |open: &&Open<'_>| -> Result<()> {
            let mutant = open.mutant;
            let earlier = lock().results.showing(package, mutant).cloned();
            let functions = earlier.as_ref().map(Showing::open);
            let functions = functions.as_ref().unwrap_or(&all);
            let likely = lock().likely_killers(mutant);
            let case = Case {
                number: open.number,
                block: mutant.block,
                open: functions,
                likely: &likely,
            };
            let mut showing = Showing::default();
            match jury {
                Some(jury) => showing = jury.decide(&case)?,
                None => showing.troubled.extend(
                    functions
                        .iter()
                        .map(|&function| (function, Trouble::NoTest)),
                ),
            }
            showing.has_survived = (showing.kill.is_none() && showing.troubled.is_empty())
                || earlier.as_ref().is_some_and(|earlier| earlier.has_survived);
            if showing.kill.is_none()
                && let Some(earlier) = earlier
            {
                showing.passed.extend(earlier.passed);
                let troubled = earlier.troubled.into_iter();
                showing
                    .troubled
                    .extend(troubled.filter(|(function, _)| !functions.contains(function)));
            }
            if showing.kill.is_some() || open.judges.len() == 1 {
                let done = self.run_now.fetch_add(1, Ordering::Relaxed) + 1;
                self.context
                    .observer
                    .status(&format!("Trying mutants: {done} of {total}"));
            }

            let mut ledger = lock();
            ledger.note(mutant, showing);
            ledger.save_if_due(&|results| self.save(results))
        };
        let outcome: Result<()> = self
            .context
            .on_all_cores(due, hear_one)
            .into_iter()
            .collect();
        lock().confirm_kills()?;
        outcome?;
        ensure!(!self.context.observer.is_cancelled(), "stopped");
        Ok(())
    }
}
