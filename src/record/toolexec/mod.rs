//! What `go` runs in place of each of its tools while it builds with the recorder.

mod alignment;
mod arguments;
mod builds;
mod compile;
mod counters;
mod cover;
mod link;
mod patches;
mod probes;
mod test_probes;
mod tool;
mod variables;

pub use builds::{BUILD_WORD, ChildBuildSettings, child_build, was_built_with_recorder};
pub use cover::{MAIN_VARIABLE, addition_to_main, is_beneath_recorder};
pub use link::{Link, RECORDS_VARIABLE, START_VARIABLE};
pub use probes::{PROBES_VARIABLE, ProbeEdits, ProbeMarks, TRACE_LOG_VARIABLE};
pub use test_probes::{ProbedTestFile, write_test_probes};
pub use tool::{Tool, ToolOutcome, fingerprint, hand_over};

pub use crate::gotool::toolexec::Mode;
