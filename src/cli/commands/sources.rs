//! `noren sources`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::text::count;
use crate::base::{disk, text};
use crate::cli::Status;
use crate::cli::inputs::Inputs;
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::model::IdRange;
use crate::source::{Origin, State};
use crate::workspace::Loaded;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write the sources below this folder, keeping their own folders
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Let --out replace files that differ
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    files: Vec<FileRow>,
    left_out: usize,
    /// Files that a binary names, but whose text could not be told for certain.
    unpaired: usize,
    written: Option<usize>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct FileRow {
    path: String,
    name: String,
    state: State,
    from: Option<String>,
    #[serde(skip)]
    origin: Option<Origin>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let mut files = list(&session.loaded);
    let written = arguments
        .out
        .as_deref()
        .map(|folder| write_out(&files, folder, arguments.force))
        .transpose()?;
    let unpaired = session
        .loaded
        .bundles
        .iter()
        .map(|bundle| bundle.unpaired.len())
        .sum();
    let listing = Listing {
        left_out: arguments.output.cut(&mut files),
        files,
        unpaired,
        written,
        warnings: session.warnings(),
    };
    arguments.output.print(&listing, |listing, out| {
        let rows = listing.files.iter().map(|file| {
            row![
                file.name,
                file.state.name(),
                file.from.as_ref().unwrap_or(&file.path)
            ]
        });
        write_table(
            out,
            "<<<",
            [row!["FILE", "STATE", "FROM"]].into_iter().chain(rows),
        )?;
        write_left_out(out, listing.left_out)?;
        match written.zip(arguments.out.as_ref()) {
            Some((written, folder)) => writeln!(
                out,
                "\nWrote {} below {}",
                count(written, "file"),
                text::clean(&folder.to_string_lossy())
            ),
            None => Ok(()),
        }
    })?;
    Ok(session.status())
}

/// The recorded files, then those of archives and binaries that have no blocks.
fn list(loaded: &Loaded) -> Vec<FileRow> {
    let row = |path: &str, name: &str, state, origin: Option<Origin>| FileRow {
        path: path.to_owned(),
        name: name.to_owned(),
        state,
        from: origin.as_ref().map(Origin::describe),
        origin,
    };
    let recorded = IdRange::of(&loaded.coverage.files)
        .par_iter()
        .zip(&loaded.coverage.files);
    let mut files: Vec<FileRow> = recorded
        .map(|(id, file)| {
            row(
                &file.recorded.path,
                &file.name,
                loaded.sources.read(id).state,
                loaded.sources.origin(id).cloned(),
            )
        })
        .collect();
    let mut seen: BTreeSet<String> = files
        .iter()
        .filter_map(|file| file.origin.as_ref().map(Origin::path))
        .collect();
    for origin in loaded
        .bundles
        .iter()
        .flat_map(|bundle| bundle.origins())
        .filter(|origin| seen.insert(origin.path()))
    {
        let state = if origin.read().is_some() {
            State::Found
        } else {
            State::Missing
        };
        files.push(row(&origin.path(), &origin.path(), state, Some(origin)));
    }
    files
}

/// Checks every place before it writes any, so that a refusal leaves nothing half done.
fn write_out(files: &[FileRow], folder: &Path, force: bool) -> Result<usize> {
    let mut planned: BTreeMap<PathBuf, Vec<u8>> = BTreeMap::new();
    for (file, origin) in files
        .iter()
        .filter_map(|file| Some((file, file.origin.as_ref()?)))
    {
        let Some(bytes) = origin.read() else { continue };
        let name = if origin.on_disk().is_some() {
            file.name.clone()
        } else {
            origin.path()
        };
        let place = disk::place_below(folder, &name)?;
        let replaces = place.exists() && std::fs::read(&place).ok().as_ref() != Some(&bytes);
        ensure!(
            force || !replaces,
            "{} already exists and differs; choose an empty folder, or add --force",
            place.display()
        );
        ensure!(
            planned.get(&place).is_none_or(|other| *other == bytes),
            "two different sources would be written to {}; give one input at a time",
            place.display()
        );
        planned.insert(place, bytes);
    }
    for (place, bytes) in &planned {
        disk::make_folder(place.parent().unwrap_or(folder))?;
        disk::write_atomically(place, |out| out.write_all(bytes))?;
    }
    Ok(planned.len())
}
