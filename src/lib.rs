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
mod html;
mod lsp;
mod model;
mod mutation;
mod project_files;
mod query;
mod record;
mod sandbox;
mod session;
mod source;
mod store;
mod syntax;
mod task;
#[cfg(test)]
mod testing;
mod tui;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use record::toolexec::ToolOutcome;

/// Runs noren with a command line, the program's name first, and gives its exit status.
///
/// To record, noren has `go` start the current executable, with arguments that begin with
/// `toolexec` or with one of its tools. A program that embeds noren must pass those on to this
/// function.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    // Go starts noren once for each of its tools, so that comes before any other work.
    let Some(done) = record::run_for_go(arguments.get(1..).unwrap_or_default()) else {
        return cli::run(arguments);
    };
    match done {
        Ok(ToolOutcome::Print(line)) => {
            println!("{line}");
            ExitCode::SUCCESS
        }
        Ok(ToolOutcome::Exit(status)) => ExitCode::from(status as u8),
        Err(error) => cli::fail(&error),
    }
}
