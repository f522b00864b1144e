//! What all work with mutants has at hand.

use std::time::Duration;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::base::observer::Observer;
use crate::base::process;
use crate::base::scratch::scratch_folder;
use crate::gotool::{Invocation, Invocations, Toolchain};
use crate::model::{PackageId, Suite};

/// For a machine so busy that a harmless mutant could pass for an endless loop.
const SLACK_VARIABLE: &str = "NOREN_MUTANT_SLACK";
const USUAL_SLACK: Duration = Duration::from_millis(500);
pub const USUAL_MEMORY_BYTES: u64 = 2 << 30;

pub struct Context<'a> {
    pub toolchain: &'a Toolchain,
    pub invocations: &'a Invocations,
    pub suite: &'a Suite,
    /// For each test process.
    pub memory_bytes: u64,
    /// What a run with a mutant may take beyond several times its usual time.
    pub slack: Duration,
    pub observer: Observer<'a>,
    pub scratch: TempDir,
    /// Waiting for processes on the shared pool would hold up the explorer.
    pool: rayon::ThreadPool,
}

impl<'a> Context<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        invocations: &'a Invocations,
        suite: &'a Suite,
        observer: Observer<'a>,
    ) -> Result<Self> {
        Ok(Self {
            toolchain,
            invocations,
            suite,
            memory_bytes: USUAL_MEMORY_BYTES,
            slack: slack()?,
            observer,
            scratch: scratch_folder()?,
            pool: rayon::ThreadPoolBuilder::new()
                .num_threads(workers())
                .build()?,
        })
    }

    /// Does `work` for each item on all cores, and leaves out those that cancelling forestalls.
    pub fn on_all_cores<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let unless_cancelled = |item: &T| (!self.observer.is_cancelled()).then(|| work(item));
        self.pool.install(|| {
            items
                .par_iter()
                .with_max_len(1)
                .filter_map(unless_cancelled)
                .collect()
        })
    }

    pub(super) fn name_of(&self, package: PackageId) -> &str {
        &self.suite.coverage.packages[package].name
    }

    pub(super) fn invocation_of(&self, package: PackageId) -> Invocation {
        self.invocations.of(self.name_of(package))
    }
}

impl Drop for Context<'_> {
    /// Each test process has a temporary folder in ours, which tells its strays from others'.
    fn drop(&mut self) {
        process::end_all_that_inherit(&format!("TMPDIR={}/", self.scratch.path().display()));
    }
}

/// A worker also waits, for its process to start and to be noticed, so there are more than cores.
fn workers() -> usize {
    let cores = rayon::current_num_threads();
    cores + cores / 2
}

fn slack() -> Result<Duration> {
    match std::env::var(SLACK_VARIABLE) {
        Ok(given) if !given.is_empty() => humantime::parse_duration(&given)
            .map_err(|_| anyhow!("{SLACK_VARIABLE} is {given}; set it to a time, such as 5s")),
        _ => Ok(USUAL_SLACK),
    }
}
