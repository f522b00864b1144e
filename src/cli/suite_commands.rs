//! `--print`: the `go test` commands that run a suite without some of its tests.

use crate::base::text::{clean, some_of};
use crate::gotool::selector;
use crate::gotool::selector::command_line;
use crate::model::{PackageId, Suite, TestId};
use crate::workspace::Loaded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// Name the tests to run
    Run,
    /// Name the tests to leave out, so that new ones run too
    Skip,
}

/// `dropped` is ascending.
pub fn commands(loaded: &Loaded, suite: &Suite, dropped: &[TestId], form: Form) -> Vec<String> {
    let for_package = |package: PackageId| {
        let target = loaded.target(package);
        let kept: Vec<TestId> = suite
            .in_package(package)
            .iter()
            .filter(|test| dropped.binary_search(test).is_err())
            .collect();
        if suite.coverage.packages[package].has_scenarios() {
            let names = some_of(kept.iter().map(|&test| suite.name(test)), 20);
            return vec![
                clean(&format!(
                    "# Not for go test: {names}, of {}",
                    suite.coverage.packages[package].name
                ))
                .into_owned(),
            ];
        }
        match (form == Form::Skip)
            .then(|| selector::skip_pattern(suite, package, dropped))
            .flatten()
        {
            Some(pattern) => vec![command_line(
                "-skip",
                Some(&*pattern).filter(|it| !it.is_empty()),
                target,
            )],
            // Its `init` and `TestMain` still add coverage.
            None if kept.is_empty() => vec![command_line("-run", Some("^$"), target)],
            None => selector::batches(suite, &kept)
                .iter()
                .map(|batch| loaded.command_line(batch))
                .collect(),
        }
    };
    suite
        .coverage
        .packages
        .indices()
        .flat_map(for_package)
        .collect()
}
