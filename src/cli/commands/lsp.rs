//! `noren lsp`.

use std::path::Path;

use anyhow::Result;

use crate::cli::inputs::LoadArguments;
use crate::cli::status::Status;
use crate::lsp::{self, ServerExit};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Changes nothing. Some editors add it
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    reading: LoadArguments,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let reading = &arguments.reading;
    let options_in = |root: &Path| reading.options_in(root.to_owned(), &[]);
    // The protocol asks for 1 from a server that was not shut down first.
    Ok(match lsp::serve(&options_in, reading.level) {
        ServerExit::ShutDown => Status::Fine,
        ServerExit::Abrupt => Status::Finding,
    })
}
