//! Records a plain `go test` that has the flag of `noren flags`.
//!
//! noren reads the command line of the `go` that has started it. Unless that is a run of tests,
//! each tool runs unchanged.
//!
//! 1. When `go` asks the compiler for its version, noren lists the packages, hashes the project's
//!    files and checks the stamps.
//! 2. With `--facts`, noren builds the test binary with probes in place of linking it.
//! 3. The supervisor copies the binary's output, and stores the package's report.

mod go_test;
mod package;
mod started;
mod tools;

#[cfg(unix)]
pub(super) use package::{EndedBinary, save};
pub(super) use started::report_trouble;
pub(super) use tools::run_tool;
