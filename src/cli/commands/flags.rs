//! `noren flags`.

use anyhow::Result;

use crate::cli::inputs::current_folder;
use crate::cli::output;
use crate::cli::status::Status;
use crate::task;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Also record how conditions came out and what kinds of values passed, for `noren prune`
    #[arg(long)]
    facts: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let goflags = task::flags::goflags(&current_folder()?, arguments.facts)?;
    output::print(|out| writeln!(out, "{goflags}"))?;
    Ok(Status::Fine)
}
