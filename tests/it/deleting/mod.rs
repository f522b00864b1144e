//! `noren prune --diff` and `--apply`, held against `git apply` and stock Go.

mod baseline;
mod cuts;
mod generated;
mod proof;
mod refusals;

use std::collections::BTreeSet;

use crate::support::Folder;
use crate::support::shop::check;

/// TestB is a copy of TestA, and TestFree alone runs `return 0`.
fn with_a_copy() -> Folder {
    Folder::shop(&[
        check("TestA", "Fee(10)", "5"),
        check("TestB", "Fee(10)", "5"),
        check("TestFree", "Fee(90)", "0"),
    ])
}

impl Folder {
    /// The tests and subtests that stock `go test` passes.
    fn passing(&self) -> BTreeSet<String> {
        let log = self.run("go", &["test", "-v", "."]).ok().out;
        let passes = log
            .lines()
            .filter_map(|line| line.trim().strip_prefix("--- PASS: "));
        passes
            .map(|rest| rest.split(' ').next().unwrap().to_owned())
            .collect()
    }

    /// Has `git apply` make a patch.
    fn apply_patch(&self, patch: &str) {
        self.write(".noren/patch", patch)
            .git(&["apply", ".noren/patch"]);
    }
}
