//! `noren clean`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::base::paths;
use crate::cli::inputs::Inputs;
use crate::cli::output::{Output, row, write_table};
use crate::cli::status::Status;
use crate::task::clean::{self, DataKind, Extent};
use crate::workspace::Loader;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Remove what is listed
    #[arg(long)]
    apply: bool,
    /// Take the recording, the latest records and the mutants' results too
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Answer {
    data: Vec<DataRow>,
    applied: bool,
}

#[derive(Serialize)]
struct DataRow {
    kind: DataKind,
    bytes: u64,
    paths: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let loaded = Loader::new(Inputs::default().options()?)?.load();
    let extent = if arguments.all {
        Extent::AllResults
    } else {
        Extent::Unused
    };
    let found = clean::find(&loaded, extent);
    if arguments.apply {
        clean::remove(&loaded.root, &found)?;
    }
    let rows = found.iter().map(|data| DataRow {
        kind: data.kind,
        bytes: data.bytes,
        paths: data.paths.iter().map(|it| paths::for_display(it)).collect(),
    });
    let answer = Answer {
        data: rows.collect(),
        applied: arguments.apply,
    };
    let output = Output {
        json: arguments.json,
        limit: None,
    };
    output.print(&answer, |out| describe(&answer, extent, out))?;
    Ok(Status::Fine)
}

fn describe(answer: &Answer, extent: Extent, out: &mut dyn Write) -> io::Result<()> {
    let rows = answer.data.iter();
    let rows = rows.map(|data| row![megabytes(data.bytes), data.kind.description()]);
    write_table(out, "><", rows)?;
    let size = megabytes(answer.data.iter().map(|data| data.bytes).sum());
    match extent {
        Extent::Unused if answer.data.is_empty() => writeln!(
            out,
            "All that is stored is in use. `noren clean --all` lists that too."
        ),
        Extent::AllResults if answer.data.is_empty() => writeln!(out, "No results are stored."),
        _ if answer.applied => writeln!(out, "Removed {size}."),
        _ => writeln!(out, "With --apply, this removes those {size} for good."),
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", (bytes as f64 / 1e6).max(0.1))
}
