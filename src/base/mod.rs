//! Text, paths, files, processes and progress. Knows nothing of coverage.

pub mod confinement;
pub mod disk;
pub mod hash;
pub mod job_control;
pub mod leftover_processes;
pub mod named_folder;
pub mod observer;
pub mod paths;
pub mod process;
pub mod scratch;
pub mod shard;
pub mod shell;
pub mod text;
#[cfg(unix)]
mod watchdog;
