//! Records per-test coverage with stock Go. `docs/recorder.md` explains the mechanism.

mod absent;
mod carry;
mod checks;
mod collect;
mod edited;
mod facts;
mod failure;
mod failure_message;
mod fallback;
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
mod records;
mod request;
mod run;
mod save;
mod self_check;
mod sources;
pub mod toolexec;
mod transcript;
mod unsplit;
mod untested;
mod update;
mod vanished;

pub use gather::FactGatherer;
pub use outcome::{OutcomeCounts, RunSummary, TestFailure};
pub use request::{ExpectedTest, OmittedTests, RecordRequest, Recorder, WantedProbes};
pub use run::{UnsavedRun, run_all, run_unsaved};
