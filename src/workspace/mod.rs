//! Finding, loading and watching inputs. Knows nothing of terminals.

mod discover;
mod excludes;
mod extract;
mod input;
mod loaded;
mod loader;
mod meter;
mod notes;
mod programs;
mod slot;
mod watch;

use std::path::PathBuf;

pub use discover::Scope;
pub use loaded::{Loaded, Warning};
pub use loader::Loader;
pub use watch::{Changes, Watcher};

/// What to load, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The absolute folder that relative paths start from.
    pub folder: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub maps: Vec<(String, String)>,
    pub excludes: Vec<String>,
    pub hide_generated: bool,
    pub profile_per_test: bool,
    pub run_to_extract: bool,
}

/// What to say when there is nothing to open.
pub const HOW_TO_RECORD: &str = "noren run ./...";
pub const HOW_TO_RECORD_WITH_TOBARI: &str = "GOFLAGS=\"$(tobari flags)\" go test -count=1 ./...";
