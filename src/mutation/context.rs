//! What all work with mutants has at hand.

use std::time::Duration;

use tempfile::TempDir;

use crate::base::observer::Observer;
use crate::base::process;
use crate::gotool::{Invocation, Invocations, Toolchain};
use crate::model::{PackageId, Suite};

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
}

impl Context<'_> {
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
