//! One consistent, immutable state: a recording, and all that is numbered like it.

mod changed;
mod diff;
mod differences;
mod drift;
mod edited_rows;
pub mod lanes;
mod lazy;
mod live;
mod state;

pub use changed::{Changed, ensure_commit_exists};
pub use diff::Since;
pub use drift::{ChangesSinceRecording, Drift, Recorded};
pub use live::{Live, News, Reload, Ticket};
pub use state::{Session, Settings};

pub use crate::gotool::GoArguments;
pub use crate::store::Choices;
