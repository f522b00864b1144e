//! Records per-test coverage with stock Go.
//!
//! `go test` runs each of its tools through noren, by `-toolexec`. noren steps in at three points:
//!
//! 1. As a package compiles, noren runs Go's `cover` on it, and turns each counter into a call
//!    into the runtime. That costs the inliner nothing, so `AllocsPerRun` tests still pass.
//!    Every package outside Go's library, the module cache and `vendor` gets counters. Go's own
//!    `-coverpkg` is not used, as any edit would then empty the test cache.
//! 2. As `runtime`, `testing` and `syscall` compile, copies of a few files get one-line patches,
//!    and the files in `assets/recorder/` are added.
//!    A child process prints nothing of coverage. Each goroutine then carries its test's number.
//!    Ginkgo and gocheck get their hooks in the same way.
//! 3. The linker puts the records' folder into the binary, so a child process needs no
//!    environment. Its process number tells which test started it.
//!
//! Counters live in a mapped file, so a process that dies loses nothing. This leans on Go's
//! internals, so each toolchain must first give a known answer for `assets/selfcheck/`.

mod absent;
mod called_by_go;
mod carry;
mod checks;
mod collect;
mod edited;
mod facts;
mod failure;
mod failure_message;
mod fallback;
mod follow;
mod gather;
mod isolated;
mod job;
mod not_run;
mod opened;
mod outcome;
mod overlay;
pub mod pairs;
mod probes;
mod process_tree;
pub mod program;
mod project_state;
mod records;
mod request;
mod run;
mod save;
mod self_check;
mod sources;
mod stamp;
mod start_file;
#[cfg(unix)]
mod supervisor;
mod test_cache;
pub mod toolexec;
mod traces;
mod transcript;
mod unsaved;
mod unsplit;
mod untested;
mod update;
mod vanished;

pub use called_by_go::run_for_go;
pub use gather::FactGatherer;
pub use outcome::{OutcomeCounts, RunSummary, TestFailure};
pub use request::{ExpectedTest, OmittedTests, RecordRequest, Recorder, TestCache, WantedProbes};
pub use run::{UnsavedRun, run_all, run_unsaved};
pub use traces::{TracedRun, trace};
