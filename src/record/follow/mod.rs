//! Records a plain `go test` that has the flag of `noren flags`. `docs/recorder.md` has the steps.

mod go_test;
mod package;
mod started;
mod tools;

#[cfg(unix)]
pub(super) use package::{EndedBinary, save};
pub(super) use started::report_trouble;
pub(super) use tools::run_tool;
