//! `noren clean`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::base::paths;
use crate::base::text::{printable, some_of};
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use crate::cli::status::Status;
use crate::task::clean::{self, DataKind, Extent};
use crate::workspace::Loader;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Remove what is listed
    #[arg(long)]
    apply: bool,
    /// Take all results: the tests' recording and logs, programs' records, and mutants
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
    for data in &answer.data {
        writeln!(
            out,
            "{:>8}  {}",
            size_of(data.bytes),
            data.kind.description()
        )?;
        writeln!(out, "{:>8}  {}", "", printable(&some_of(&data.paths, 2)))?;
    }
    let size = size_of(answer.data.iter().map(|data| data.bytes).sum());
    match extent {
        Extent::Unused if answer.data.is_empty() => writeln!(
            out,
            "Nothing unused is stored. `noren clean --all` lists the rest."
        ),
        Extent::AllResults if answer.data.is_empty() => writeln!(out, "No results are stored."),
        _ if answer.applied => writeln!(out, "Removed {size}."),
        _ => writeln!(out, "With --apply, this removes those {size} for good."),
    }
}

fn size_of(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
