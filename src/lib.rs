//! A terminal explorer for per-test Go coverage.
//!
//! The product is the `noren` command; [`run`] is the whole public surface.
//! `docs/architecture.md` tours the modules.

mod analysis;
mod base;
mod cli;
mod format;
mod git;
mod gotool;
mod model;
mod mutation;
mod query;
mod record;
mod session;
mod source;
mod store;
mod syntax;
mod task;
#[cfg(test)]
mod testing;
mod tui;
mod workspace;

pub use cli::run;
