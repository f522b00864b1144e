//! `noren sources`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::base::text::{count, printable};
use crate::cli::inputs::Inputs;
use crate::cli::json;
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::cli::status::Status;
use crate::query::sources::{SourceFile, sources};
use crate::source::{Origin, SourceState};
use crate::task::unpack::{Existing, write_sources};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write the sources below this folder, keeping their own folders
    #[arg(short, long = "output", alias = "out", value_name = "PATH")]
    out: Option<PathBuf>,
    /// Let --output replace files that differ
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    files: Vec<FileRow>,
    left_out: usize,
    /// The number of files that a binary names, but whose text could not be told for certain.
    unpaired: usize,
    written: Option<usize>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct FileRow {
    path: String,
    name: String,
    state: SourceState,
    from: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let mut files = sources(&session);
    let mut written = None;
    if let Some(folder) = &arguments.out {
        let existing = if arguments.force {
            Existing::Replace
        } else {
            Existing::Refuse
        };
        written = Some(write_sources(&files, folder, existing)?);
    }
    let listing = Answer {
        left_out: arguments.output.cut(&mut files),
        files: files.into_iter().map(FileRow::of).collect(),
        unpaired: session
            .loaded()
            .bundles
            .iter()
            .map(|bundle| bundle.unpaired.len())
            .sum(),
        written,
        warnings: json::warnings(&session),
    };
    arguments.output.print(&listing, |out| {
        describe(&listing, arguments.out.as_deref(), out)
    })?;
    Ok(Status::of_inputs(&session))
}

impl FileRow {
    fn of(file: SourceFile) -> Self {
        Self {
            path: file.path,
            name: file.name,
            state: file.state,
            from: file.origin.as_ref().map(Origin::describe),
        }
    }
}

fn describe(listing: &Answer<'_>, folder: Option<&Path>, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = vec![row!["FILE", "STATE", "FROM"]];
    for file in &listing.files {
        rows.push(row![
            file.name,
            file.state.name(),
            file.from.as_ref().unwrap_or(&file.path)
        ]);
    }
    write_table(out, "<<<", rows)?;
    write_left_out(out, listing.left_out)?;
    if let (Some(written), Some(folder)) = (listing.written, folder) {
        writeln!(
            out,
            "\nWrote {} below {}",
            count(written, "file"),
            printable(&folder.to_string_lossy())
        )?;
    }
    Ok(())
}
