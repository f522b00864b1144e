//! A file per piece of work that runs the user's code or writes files.

mod altered;
pub mod build;
pub mod call_graph;
pub mod checks;
pub mod choose;
pub mod clean;
pub mod delete;
mod facts;
pub mod flags;
pub mod gate;
pub mod mutate;
pub mod prune;
pub mod rerun;
pub mod run;
pub mod saves;
mod setup;
pub mod shared_data;
mod traces;
pub mod unpack;
mod unrecorded_run;
pub mod verify;
pub mod watch;

pub use facts::RunPermission;

pub use crate::mutation::SandboxLimits;
pub use crate::sandbox::{Enforcement, Policy};
