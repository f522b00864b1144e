//! Records per-test coverage with stock Go. `docs/recording.md` explains the mechanism.

mod carry;
mod collect;
mod failure;
mod isolated;
pub mod orders;
pub mod program;
mod save;
pub mod self_check;
mod stream;
pub mod toolexec;
mod untested;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use anyhow::{Result, bail};
pub use failure::Failure;
use orders::Sites;
use stream::Transcript;
use toolexec::Mode;

use crate::base::observer::Observer;
use crate::gotool::packages::GoPackage;
use crate::gotool::{GoArguments, Toolchain};
use crate::model::Report;
use crate::store::Store;
use crate::store::manifest::Snapshot;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub arguments: GoArguments,
    pub isolated: bool,
    /// Also record the order of operations on shared data.
    pub pairs: bool,
    /// The tests that it leaves out are known to be unaffected by what changed since they ran.
    pub rest_unaffected: bool,
    /// This machine's number, from 1, and how many there are.
    pub shard: Option<(usize, usize)>,
}

/// Leaf tests by outcome. A parent that fails by itself counts as one more failure.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub unfinished: usize,
}

#[derive(Debug, Default)]
pub struct Run {
    pub counts: Counts,
    pub failures: Vec<Failure>,
    /// What kept tests from running: the compiler's and vet's complaints.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub interrupted: bool,
    pub isolated: bool,
    pub log: PathBuf,
    pub seconds: f64,
}

/// What one run has to work with.
struct Job<'a> {
    toolchain: &'a Toolchain,
    arguments: GoArguments,
    packages: Vec<GoPackage>,
    observer: Observer<'a>,
    began: SystemTime,
    rest_unaffected: bool,
}

/// Each package's report, by import path, with files named as Go names them.
type Recordings = BTreeMap<String, Report>;

impl Counts {
    pub fn total(&self) -> usize {
        self.passed + self.failed + self.skipped + self.unfinished
    }

    pub fn add(&mut self, other: Self) {
        (self.passed, self.failed) = (self.passed + other.passed, self.failed + other.failed);
        (self.skipped, self.unfinished) = (
            self.skipped + other.skipped,
            self.unfinished + other.unfinished,
        );
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} passed, {} failed, {} skipped",
            self.passed, self.failed, self.skipped
        )?;
        if self.unfinished > 0 {
            write!(f, ", {} unfinished", self.unfinished)
        } else {
            Ok(())
        }
    }
}

impl Request {
    /// Requests like this one for packages with their `-run` patterns. Whole packages share one.
    pub fn for_each<'a>(
        &self,
        batches: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Vec<Self> {
        let mut by_pattern: BTreeMap<Option<&str>, Self> = BTreeMap::new();
        for (package, pattern) in batches {
            let request = by_pattern.entry(pattern).or_insert_with(|| self.clone());
            pattern
                .into_iter()
                .for_each(|pattern| request.arguments.set("run", pattern));
            request.arguments.packages.push(package.to_owned());
        }
        by_pattern.into_values().collect()
    }

    /// Refuses the flags with which `go test` does something other than run tests.
    pub fn check(&self) -> Result<()> {
        match ["c", "n", "list", "fuzz"]
            .into_iter()
            .find(|flag| self.arguments.get(flag).is_some())
        {
            Some(flag) => {
                bail!("-{flag} runs no tests that noren could record; use `go test` for it")
            }
            None => Ok(()),
        }
    }
}

/// Runs the requests in turn, as one run with one log.
pub fn run_all(toolchain: &Toolchain, requests: &[Request], observer: Observer<'_>) -> Result<Run> {
    let (clock, store) = (Instant::now(), Store::of(&toolchain.project.root));
    let (log, file) = store.new_log()?;
    let mut run = Run {
        log,
        ..Run::default()
    };
    for request in requests.iter().take_while(|_| !observer.is_cancelled()) {
        run_one(
            Job::new(toolchain, request, observer)?,
            request,
            &store,
            file.try_clone()?,
            &mut run,
        )?;
    }
    (run.interrupted, run.seconds) = (observer.is_cancelled(), clock.elapsed().as_secs_f64());
    Ok(run)
}

fn run_one(
    mut job: Job<'_>,
    request: &Request,
    store: &Store,
    log: std::fs::File,
    run: &mut Run,
) -> Result<()> {
    if job.arguments.packages.is_empty() {
        run.warnings.push("this shard has no packages".to_owned());
        return Ok(());
    }
    let mut transcript = Transcript::new(log, job.packages.len());
    let why_isolated = if request.isolated {
        Some("as asked".to_owned())
    } else {
        job.obstacle()
    };
    if job.observer.is_cancelled() {
        return Ok(());
    }
    run.isolated = why_isolated.is_some();
    run.warnings
        .extend(why_isolated.map(|why| format!("recorded with one process per test, {why}")));
    if !run.isolated {
        job.arguments.set("toolexec", &job.mode().wrapper()?);
    }
    let probes = || Sites::find(job.toolchain, &job.arguments, job.observer)?.probes();
    let probes = (request.pairs && !run.isolated)
        .then(probes)
        .transpose()
        .unwrap_or_else(|error| {
            run.warnings
                .push(format!("pairs were not recorded: {error:#}"));
            None
        });
    run.warnings.extend(
        (request.pairs && run.isolated)
            .then(|| "pairs cannot be recorded with one process per test".to_owned()),
    );
    let (recorded, (snapshot, untested)) = std::thread::scope(|scope| {
        let untested = scope.spawn(|| {
            (
                Snapshot::take(&job.toolchain.project.root),
                untested::record(&job, store),
            )
        });
        let recorded = if run.isolated {
            isolated::record(&job, &mut transcript)
        } else {
            collect::record(&job, probes.as_ref(), &mut transcript)
        };
        (recorded, untested.join().unwrap_or_default())
    });
    let mut recordings = recorded?;
    run.interrupted = job.observer.is_cancelled();
    failure::judge(&job, &transcript, &mut recordings, run);
    recordings.extend(
        untested
            .into_iter()
            .filter(|(package, _)| !transcript.is_broken(package)),
    );
    save::save(&job, store, &snapshot, recordings, &transcript, run)
}

impl<'a> Job<'a> {
    fn new(toolchain: &'a Toolchain, request: &Request, observer: Observer<'a>) -> Result<Self> {
        let (mut arguments, began) = (request.arguments.clone(), SystemTime::now());
        if arguments.packages.is_empty() {
            arguments.packages.push("./...".to_owned());
        }
        arguments.set_default("count", "1");
        arguments.set_default("coverpkg", &toolchain.whole_project());
        let mut packages = toolchain.list(&arguments, &arguments.packages)?;
        if let Some((shard, shards)) = request.shard {
            // Those with tests are dealt first, so that each machine gets its share of the work.
            packages.sort_by_key(|package| !package.has_tests());
            packages = packages
                .into_iter()
                .skip(shard - 1)
                .step_by(shards)
                .collect();
            arguments.packages = packages
                .iter()
                .map(|package| package.import_path.clone())
                .collect();
        }
        Ok(Self {
            toolchain,
            arguments,
            packages,
            observer,
            began,
            rest_unaffected: request.rest_unaffected,
        })
    }

    /// Why the recorder cannot be used, if it cannot.
    fn obstacle(&self) -> Option<String> {
        if self.arguments.get("toolexec").is_some()
            || self.toolchain.environment.flags.contains("-toolexec")
        {
            return Some("because -toolexec is in use".to_owned());
        }
        self_check::ensure_works(self.toolchain, Mode::Tests, self.observer)
            .err()
            .map(|error| format!("because {error:#}"))
    }

    fn mode(&self) -> Mode {
        let reads_coverage = |path: PathBuf| {
            std::fs::read(path)
                .is_ok_and(|text| memchr::memmem::find(&text, b"testing.Coverage(").is_some())
        };
        let wants_stock = self.arguments.get("coverprofile").is_some()
            || self
                .packages
                .iter()
                .flat_map(GoPackage::test_files)
                .any(reads_coverage);
        if wants_stock {
            Mode::TestsAndStock
        } else {
            Mode::Tests
        }
    }

    /// Whether the arguments leave some of a package's tests out.
    fn is_selective(&self) -> bool {
        self.arguments
            .get("run")
            .is_some_and(|pattern| pattern != ".")
            || self.arguments.get("skip").is_some()
    }
}
