//! One consistent state of a recording and the files around it.

mod diff;
mod drift;

pub use diff::Since;
pub use drift::{ChangesSinceRecording, Drift};
