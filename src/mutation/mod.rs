//! Checks a plan with mutants, and solves it again until it loses no kill. `docs/verify.md` has the method.

mod baseline;
mod binary;
mod mutants;
mod stored;
mod trial;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use baseline::Rig;
use rayon::prelude::*;
use serde::Serialize;
use stored::Footprint;
pub use stored::read as stored_evidence;
use trial::Court;

use crate::analysis::{Evidence, Goal, Plan, SetAside, Trial};
use crate::base::hash::sha256;
use crate::base::observer::{Observer, Progress};
use crate::base::process;
use crate::gotool::graph::Graph;
use crate::gotool::inspect::scratch_folder;
use crate::gotool::{GoArguments, Toolchain};
use crate::model::{FileId, PackageId, Suite, TestId};

/// Results are stored after this many mutants, in case noren is killed outright.
const BETWEEN_SAVES: usize = 256;

#[derive(Clone, Debug)]
pub struct Settings {
    pub arguments: GoArguments,
    pub seed: u64,
    /// The percentage of mutants that only measure the result, and have no say in it.
    pub hold_out: u8,
    /// In bytes, for each test process.
    pub memory: u64,
}

pub struct Verification {
    /// By coverage alone.
    pub before: Plan,
    pub after: Plan,
    pub evidence: Evidence,
    /// The user or the budget stopped it.
    pub stopped: bool,
    /// How many mutants this run had to run, and how many it left out because they do not compile.
    pub tried: usize,
    pub not_compiling: usize,
    pub held_out: Option<HeldOut>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct HeldOut {
    pub killed: usize,
    pub lost_before: usize,
    pub lost_after: usize,
}

struct Job<'a> {
    toolchain: &'a Toolchain,
    suite: &'a Arc<Suite>,
    goal: &'a Goal,
    settings: &'a Settings,
    observer: Observer<'a>,
    scratch: tempfile::TempDir,
    /// Waiting for processes on the shared pool would hold up the explorer.
    pool: rayon::ThreadPool,
}

/// Everything built, and which number switches each of the evidence's mutants on.
struct Lab {
    rigs: BTreeMap<PackageId, Rig>,
    footprints: BTreeMap<PackageId, Footprint>,
    numbers: Vec<usize>,
    hidden: Vec<(usize, Trial)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            arguments: GoArguments::default(),
            seed: 1,
            hold_out: 0,
            memory: 2 << 30,
        }
    }
}

/// `files` are those to mutate, which must be as they were recorded.
pub fn verify(
    toolchain: &Toolchain,
    suite: &Arc<Suite>,
    files: &BTreeMap<PathBuf, FileId>,
    goal: &Goal,
    settings: &Settings,
    observer: Observer<'_>,
) -> Result<Verification> {
    let job = Job {
        toolchain,
        suite,
        goal,
        settings,
        observer,
        scratch: scratch_folder()?,
        pool: rayon::ThreadPoolBuilder::new().build()?,
    };
    let evidence = if settings.hold_out > 0 {
        Evidence::default()
    } else {
        stored::read(&toolchain.project.root, suite, Some(&job.build()))?
    };
    let mut result = Verification {
        before: evidence.plan_before(suite, goal),
        after: job.plan(&evidence, false),
        evidence,
        stopped: false,
        tried: 0,
        not_compiling: 0,
        held_out: None,
    };
    if result.before.drop().is_empty() || job.is_done(&result) {
        return Ok(result);
    }
    let outcome = job.run(files, &mut result);
    process::end_all_that_inherit(&format!("TMPDIR={}/", job.scratch.path().display()));
    match outcome {
        Err(_) if observer.is_cancelled() => {
            (result.stopped, result.after) = (true, job.plan(&result.evidence, false))
        }
        other => other?,
    }
    Ok(result)
}

impl Job<'_> {
    fn build(&self) -> String {
        let arguments = &self.settings.arguments;
        [
            vec![self.toolchain.environment.version.clone()],
            arguments.flags(),
            arguments.rest.clone(),
        ]
        .concat()
        .join(" ")
    }

    fn plan(&self, evidence: &Evidence, hopeful: bool) -> Plan {
        Plan::new(
            self.suite,
            &evidence.tighten(self.suite, self.goal, hopeful),
        )
    }

    fn say(&self, status: &str) {
        (self.observer.tell)(Progress::Status(status));
    }

    fn is_done(
        &self,
        Verification {
            after, evidence, ..
        }: &Verification,
    ) -> bool {
        let is_confirmed = |package: PackageId| {
            let kept = self
                .suite
                .in_package(package)
                .iter()
                .filter(|&test| after.kept[test]);
            evidence
                .packages
                .get(&package)
                .and_then(Option::as_ref)
                .is_some_and(|enough| enough.iter().copied().eq(kept))
        };
        self.suite.coverage.packages.indices().all(is_confirmed)
            && evidence
                .trials
                .iter()
                .all(|trial| evidence.settles(self.suite, trial, after))
    }

    fn run(&self, files: &BTreeMap<PathBuf, FileId>, result: &mut Verification) -> Result<()> {
        let lab = self.prepare(files, result)?;
        result.before = result.evidence.plan_before(self.suite, self.goal);
        let outcome = self.converge(&lab, result);
        self.save(&lab, &result.evidence)?;
        outcome?;
        result.held_out = (self.settings.hold_out > 0)
            .then(|| self.audit(&lab, result))
            .transpose()?;
        Ok(())
    }

    fn prepare(&self, files: &BTreeMap<PathBuf, FileId>, result: &mut Verification) -> Result<Lab> {
        self.say("Building the mutants…");
        let (graph, evidence, root) = (
            Graph::of(self.toolchain, &self.settings.arguments)?,
            &mut result.evidence,
            &self.toolchain.project.root,
        );
        let packages = self.suite.coverage.packages.iter_enumerated();
        let footprints = packages
            .clone()
            .map(|(id, package)| {
                (
                    id,
                    Footprint::new(&graph, &package.name, root, &self.build()),
                )
            })
            .collect();
        let in_project = |path: &PathBuf| {
            graph
                .0
                .values()
                .any(|vertex| !vertex.dep_only && path.parent() == Some(&vertex.dir))
        };
        let files = files
            .iter()
            .map(|(path, &file)| (path.canonicalize().unwrap_or_else(|_| path.clone()), file))
            .filter(|file| in_project(&file.0));
        let mutants = mutants::build(self, &files.collect())?;
        let (hidden, shown): (Vec<_>, Vec<_>) = mutants
            .trials
            .into_iter()
            .partition(|(_, trial)| self.lot(trial) % 100 < u64::from(self.settings.hold_out));
        let with_results = |(number, trial): (usize, Trial)| {
            let known = evidence.trials.binary_search_by(|known| {
                (known.file, &known.mutation).cmp(&(trial.file, &trial.mutation))
            });
            (
                number,
                known.map_or(trial, |at| evidence.trials[at].clone()),
            )
        };
        let (numbers, trials) = shown.into_iter().map(with_results).unzip();
        (evidence.trials, result.not_compiling) = (trials, mutants.not_compiling);
        // A test that failed last time may have been unlucky, or have lacked a service.
        evidence.set_aside.clear();
        let mut rigs = BTreeMap::new();
        for (id, package) in packages {
            self.say(&format!("Running {} with no mutant…", package.name));
            let Some(vertex) = graph
                .0
                .get(&package.name)
                .filter(|vertex| vertex.has_tests())
            else {
                let aside = SetAside {
                    foreign: true,
                    ..SetAside::unsound("`go test` cannot run it in this module")
                };
                evidence
                    .packages
                    .insert(id, Some(self.suite.in_package(id).iter().collect()));
                evidence.set_aside.extend(
                    self.suite
                        .in_package(id)
                        .iter()
                        .map(|test| (test, aside.clone())),
                );
                continue;
            };
            rigs.insert(
                id,
                Rig::new(self, id, &vertex.dir, &mutants.overlay, evidence)?,
            );
            evidence.packages.insert(id, None);
        }
        ensure!(
            self.suite
                .ids()
                .iter()
                .any(|test| evidence.trusts(self.suite, test)),
            "no recorded test passes here; record again with `noren run`"
        );
        Ok(Lab {
            rigs,
            footprints,
            numbers,
            hidden,
        })
    }

    /// A number that the seed and the mutant decide.
    fn lot(&self, trial: &Trial) -> u64 {
        let identity = format!(
            "{} {} {:?}",
            self.settings.seed, self.suite.coverage.files[trial.file].name, trial.mutation
        );
        u64::from_str_radix(&sha256(identity.as_bytes())[..15], 16).unwrap_or_default()
    }

    /// A hopeful plan is as small as any could be. Once nothing in it is unknown, the same holds of the plan that trusts only what was seen.
    fn converge(&self, lab: &Lab, result: &mut Verification) -> Result<()> {
        let mut was_run = vec![false; lab.numbers.len()];
        self.say("Running the kept tests without the others…");
        while !baseline::confirm(
            self,
            &lab.rigs,
            &self.plan(&result.evidence, false),
            &mut result.evidence,
        )? {}
        for round in 1.. {
            let evidence = &mut result.evidence;
            let open_under = |plan: Plan| {
                let open: Vec<usize> = (0..lab.numbers.len())
                    .filter(|&at| !evidence.settles(self.suite, &evidence.trials[at], &plan))
                    .collect();
                (plan, open)
            };
            let (mut plan, mut open) = open_under(self.plan(evidence, true));
            if open.is_empty() {
                (plan, open) = open_under(self.plan(evidence, false));
            }
            if open.is_empty() && baseline::confirm(self, &lab.rigs, &plan, evidence)? {
                result.after = plan;
                break;
            }
            open.sort_by_cached_key(|&at| self.lot(&evidence.trials[at]));
            let done = AtomicUsize::new(0);
            for share in open.chunks(BETWEEN_SAVES) {
                let settle = |&at: &usize| {
                    let mut trial = evidence.trials[at].clone();
                    let reaching = evidence.reaching(self.suite, &trial);
                    let outcome = Court {
                        job: self,
                        rigs: &lab.rigs,
                        mutant: lab.numbers[at],
                    }
                    .settle(&mut trial, &reaching, &plan.kept);
                    self.say(&format!(
                        "Round {round}: {} of {} mutants",
                        done.fetch_add(1, Ordering::Relaxed) + 1,
                        open.len()
                    ));
                    outcome.map(|()| (at, trial))
                };
                let settled: Vec<_> = self.pool.install(|| {
                    share
                        .par_iter()
                        .with_max_len(1)
                        .filter(|_| !self.observer.is_cancelled())
                        .map(settle)
                        .collect()
                });
                let mut trouble = None;
                for outcome in settled {
                    match outcome {
                        Ok((at, trial)) => (evidence.trials[at], was_run[at]) = (trial, true),
                        Err(error) => trouble = Some(error),
                    }
                }
                result.tried = was_run.iter().filter(|run| **run).count();
                for test in lab.rigs.values().flat_map(Rig::failing_alone) {
                    let aside = evidence
                        .set_aside
                        .entry(test)
                        .or_insert(SetAside::unsound("it fails when run alone"));
                    aside.sound = false;
                }
                trouble.map_or(Ok(()), Err)?;
                ensure!(!self.observer.is_cancelled(), "stopped");
                self.save(lab, evidence)?;
            }
        }
        Ok(())
    }

    /// Results that some mutants were kept from must not pass for whole ones.
    fn save(&self, lab: &Lab, evidence: &Evidence) -> Result<()> {
        if self.settings.hold_out > 0 {
            Ok(())
        } else {
            stored::write(
                &self.toolchain.project.root,
                self.suite,
                evidence,
                &lab.footprints,
            )
        }
    }

    fn audit(&self, lab: &Lab, result: &Verification) -> Result<HeldOut> {
        let done = AtomicUsize::new(0);
        let kills = |(number, trial): &(usize, Trial)| -> Result<[bool; 3]> {
            let (court, mut trial) = (
                Court {
                    job: self,
                    rigs: &lab.rigs,
                    mutant: *number,
                },
                trial.clone(),
            );
            let reaching = result.evidence.reaching(self.suite, &trial);
            let kept_by = |plan: &Plan| {
                reaching
                    .iter()
                    .copied()
                    .filter(|&test| plan.kept[test])
                    .collect::<Vec<TestId>>()
            };
            let (before, after) = (
                court.is_killed_by(&mut trial, &kept_by(&result.before))?,
                court.is_killed_by(&mut trial, &kept_by(&result.after))?,
            );
            let whole = court.is_killed_by(&mut trial, &reaching)? && !trial.unresolved;
            self.say(&format!(
                "Held out: {} of {} mutants",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                lab.hidden.len()
            ));
            Ok([whole, whole && !before, whole && !after])
        };
        let all: Vec<[bool; 3]> = self.pool.install(|| {
            lab.hidden
                .par_iter()
                .with_max_len(1)
                .map(kills)
                .collect::<Result<_>>()
        })?;
        let [killed, lost_before, lost_after] =
            [0, 1, 2].map(|column| all.iter().filter(|row| row[column]).count());
        Ok(HeldOut {
            killed,
            lost_before,
            lost_after,
        })
    }
}
