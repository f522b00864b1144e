//! `noren demo`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::explore::{self, ExplorerArguments};
use crate::base::shell::quote;
use crate::cli::inputs::LoadArguments;
use crate::cli::status::Status;
use crate::task::unpack::write_demo;
use crate::workspace::CoverDir;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write the demo module into this folder, to play with
    #[arg(short, long = "output", alias = "out", value_name = "PATH")]
    out: Option<PathBuf>,
    #[command(flatten)]
    screen: ExplorerArguments,
    #[command(flatten)]
    reading: LoadArguments,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    if let Some(folder) = &arguments.out {
        write_demo(folder)?;
        let folder = folder.to_string_lossy();
        arguments
            .screen
            .output
            .print(&serde_json::json!({ "folder": folder }), |out| {
                writeln!(
                    out,
                    "Wrote the demo module. Explore it with: cd {} && noren",
                    quote(&folder)
                )
            })?;
        return Ok(Status::Fine);
    }
    // Real files, so that editing and rerunning work as they do on any module.
    let scratch = tempfile::Builder::new()
        .prefix("noren-demo-")
        .tempdir()
        .context("cannot make a temporary folder; set TMPDIR")?;
    write_demo(scratch.path())?;
    let mut options = arguments
        .reading
        .options_in(scratch.path().to_owned(), &[])?;
    // The user's own reports are no part of the demo.
    options.cover_dir = CoverDir::default();
    explore::open(options, &arguments.reading, &arguments.screen)
}
