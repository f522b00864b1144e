//! Records per-test coverage with stock Go. `docs/recorder.md` explains the mechanism.

mod absent;
mod carry;
mod collect;
mod complaint;
mod edited;
mod facts;
mod failure;
mod fallback;
mod family;
mod gather;
mod isolated;
mod job;
mod not_run;
mod opened;
pub mod orders;
mod outcome;
mod overlay;
mod probes;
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

pub use gather::Gatherer;
pub use outcome::{Counts, Failure, Run};
pub use request::{Expected, LeftOut, Recorder, Request, Wanted};
pub use run::{Rehearsal, rehearse, run_all};
