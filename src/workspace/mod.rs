//! Finding, loading and watching inputs. Knows nothing of terminals.

mod assemble;
mod binary_beside;
mod cover_folder;
mod deleted_tests;
mod discover;
mod excludes;
mod extract;
mod input;
mod input_state;
mod loaded;
mod loader;
mod meter;
mod notes;
mod options;
mod programs;
mod recorded_packages;
mod running;
mod test_packages;
#[cfg(test)]
mod tests;
mod tobari;
mod watch;

pub use discover::SearchScope;
#[cfg(test)]
pub use loaded::RecordPaths;
pub use loaded::{Loaded, Warning};
pub use loader::{Generated, Loader};
pub use options::LoadOptions;
pub use tobari::CoverDir;
pub use watch::{Changes, Watcher};

/// The command to suggest when there is nothing to open.
pub const HOW_TO_RECORD: &str = "noren run ./...";
pub const HOW_TO_RECORD_WITH_GO: &str = "GOFLAGS=\"$(noren flags)\" go test ./...";
pub const HOW_TO_RECORD_WITH_TOBARI: &str = "GOFLAGS=\"$(tobari flags)\" go test -count=1 ./...";
