//! One consistent, immutable state: a recording, and all that is numbered like it.

mod changed;
mod commit_diff;
mod differences;
mod drift;
mod edited_rows;
pub mod lanes;
mod lazy;
mod live;
mod state;
mod traces;
mod weak;

pub use changed::{Changed, ensure_commit_exists};
pub use commit_diff::CommitDiff;
pub use drift::{ChangesSinceRecording, Drift, RecordedState};
pub use live::{Live, LiveUpdate, LoadId, Reload};
pub use state::{Session, Settings};
pub use traces::hash_of_tests;

pub use crate::gotool::{Downloads, GoArguments};
pub use crate::store::DropsAndPins;
