//! `noren export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::base::text::some_of;
use crate::base::{disk, paths};
use crate::cli::inputs::{Inputs, Session};
use crate::cli::{Status, output};
use crate::format::{cobertura, coverprofile, json, lcov};
use crate::model::{BlockId, Entry, IdRange, IdVec, Report};
use crate::source::{Listing, Origin, Project, State};
use crate::workspace::{Loaded, Warning};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The format to write
    #[arg(long, value_enum)]
    format: Format,
    /// Write to this file, atomically [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write paths relative to the module or workspace
    #[arg(long)]
    relative: bool,
    /// With -o, print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// All inputs merged into one tobari.json, with nothing lost
    Tobari,
    /// Go's own format, without tests
    Coverprofile,
    /// A record per test
    Lcov,
    /// XML, without tests
    Cobertura,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let loaded = &session.loaded;
    if loaded
        .warnings
        .iter()
        .any(|warning| !matches!(warning, Warning::Note(_)))
    {
        bail!(
            "nothing was exported, as it would lack an input that could not be read; repair or remove that input"
        );
    }
    if let Some(path) = arguments
        .output
        .as_deref()
        .filter(|_| arguments.format != Format::Tobari)
    {
        ensure!(
            !loaded.inputs.contains(&paths::absolute(path)),
            "{} is one of the inputs, and this format would lose its tests; write to another file",
            path.display()
        );
    }
    let stale: Vec<&str> = IdRange::of(&loaded.coverage.files)
        .par_iter()
        .zip(&loaded.coverage.files)
        .filter(|(id, _)| loaded.sources.read(*id).state == State::Stale)
        .map(|(_, file)| file.name.as_str())
        .collect();
    if !stale.is_empty() {
        output::complain(
            "warning",
            &format!(
                "{} changed since the recording, so the exported lines may not fit; run the tests again",
                some_of(stale, 3)
            ),
        );
    }
    let report = prepare(&session, arguments);
    let write = |out: &mut dyn Write| match arguments.format {
        Format::Tobari => json::write(&report, out),
        Format::Coverprofile => coverprofile::write(&report, out),
        Format::Lcov => lcov::write(&report, &lines_of_blocks(loaded), out),
        Format::Cobertura => cobertura::write(
            &report,
            &lines_of_blocks(loaded),
            &if arguments.relative {
                ".".to_owned()
            } else {
                paths::slashed(&loaded.root)
            },
            out,
        ),
    };
    match arguments
        .output
        .as_deref()
        .filter(|path| path.as_os_str() != "-")
    {
        Some(path) => {
            disk::write_atomically(path, write)?;
            if arguments.json {
                let written = serde_json::json!({ "path": path.to_string_lossy(), "tests": session.analysis.tests.len(), "blocks": report.blocks.len() });
                output::print(|out| json::write_value(&written, out))?;
            }
        }
        None if arguments.json && arguments.format != Format::Tobari => {
            bail!("this format is not JSON; add -o FILE, or leave out --json")
        }
        None => output::print(write)?,
    }
    Ok(Status::Fine)
}

fn prepare(session: &Session, arguments: &Arguments) -> Report {
    let Session { loaded, analysis } = session;
    let mut report = loaded.coverage.to_report();
    let project = Project::enclosing(&loaded.root);
    for (id, file) in report.files.iter_mut_enumerated() {
        let on_disk = loaded.sources.origin(id).and_then(Origin::on_disk);
        file.import_path = file
            .import_path
            .take()
            .or_else(|| project.as_ref()?.import_path(on_disk?));
        let name = &loaded.coverage.files[id].name;
        file.path = match (arguments.format, &file.import_path, on_disk) {
            (Format::Coverprofile, Some(import_path), _) => import_path.clone(),
            (Format::Cobertura, ..) => name.clone(),
            _ if arguments.relative => name.clone(),
            (_, _, Some(path)) => path.to_string_lossy().into_owned(),
            _ => std::mem::take(&mut file.path),
        };
    }
    report.about.recorded_at = loaded.recorded_at;
    report.entries.iter_mut().for_each(|entry| {
        _ = entry
            .recorded_at
            .take_if(|time| Some(*time) == loaded.recorded_at)
    });
    if arguments.format == Format::Lcov {
        let suite = &analysis.suite;
        let whole_test = |test| Entry {
            name: suite.name(test).to_owned(),
            package: Some(suite.package(test).to_owned()),
            counts: suite.counts(test),
            ..Entry::default()
        };
        report.entries = suite.ids().iter().map(whole_test).collect();
    }
    report
}

/// The lines on which each block has code. Without its text, every line that it touches.
fn lines_of_blocks(loaded: &Loaded) -> IdVec<BlockId, Vec<u32>> {
    /// A damaged report can claim a block of four billion lines.
    const LONGEST_BLOCK: usize = 100_000;
    let coverage = &loaded.coverage;
    let mut lines = IdVec::<BlockId, _>::from_vec(vec![Vec::new(); coverage.blocks.len()]);
    for (id, file) in coverage.files.iter_enumerated() {
        let source = loaded.sources.read(id);
        if source.fits {
            let listing = Listing::new(coverage, id, &source);
            (0..listing.rows()).for_each(|row| {
                listing
                    .telling_blocks(row)
                    .for_each(|block| lines[block].push(listing.number(row)))
            });
        } else {
            file.blocks.iter().for_each(|block| {
                lines[block].extend(
                    coverage.blocks[block]
                        .span
                        .lines()
                        .filter(|&line| line > 0)
                        .take(LONGEST_BLOCK),
                )
            });
        }
    }
    lines
}
