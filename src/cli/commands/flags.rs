//! `noren flags`.

use anyhow::Result;

use crate::cli::inputs::current_folder;
use crate::cli::output;
use crate::cli::status::Status;
use crate::task;
use crate::task::flags::WantedProbes;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Also record how conditions came out and what kinds of values passed, for `noren prune`
    #[arg(long)]
    facts: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let probes = WantedProbes {
        facts: arguments.facts,
        pairs: false,
    };
    let goflags = task::flags::goflags(&current_folder()?, probes)?;
    output::print(|out| writeln!(out, "{goflags}"))?;
    Ok(Status::Fine)
}
