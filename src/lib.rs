//! A terminal explorer for per-test Go coverage.
//!
//! The product is the `noren` command; [`run`] is the whole public surface.
//! `docs/architecture.md` tours the modules.

mod analysis;
mod cli;
mod disk;
mod format;
mod git;
mod gotool;
mod model;
mod process;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod tui;
mod workspace;

pub use cli::run;
