//! `noren show FILE`.

use std::io::{self, Write};

use anyhow::{Result, bail};
use serde::Serialize;

use crate::analysis::{Class, Reach, Selection};
use crate::base::{paths, text};
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, write_left_out};
use crate::model::{BlockId, NodeId};
use crate::source::{Listing, State};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A path, or any ending of a recorded path
    file: String,
    /// Show what this test runs. Write PACKAGE.NAME where several packages have the name
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Annotated<'a> {
    path: &'a str,
    state: State,
    lines: Vec<Line>,
    blocks: Vec<BlockRow>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    text: Option<String>,
    /// Null where no block touches the line.
    tests: Option<usize>,
    class: Option<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Reach>,
    #[serde(skip)]
    printable: String,
}

#[derive(Serialize)]
struct BlockRow {
    start: [u32; 2],
    end: [u32; 2],
    statements: u32,
    class: Class,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Reach>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let Session { loaded, analysis } = &session;
    let tab_width = arguments
        .inputs
        .reading
        .config(&arguments.inputs.options()?)?
        .tab_width
        .unwrap_or(4);
    let file = loaded.find_file(&arguments.file)?;
    let nodes = arguments
        .test
        .iter()
        .map(|name| find_test(&session, name))
        .collect::<Result<Vec<_>>>()?;
    let selection = (!nodes.is_empty()).then(|| {
        Selection::new(
            analysis,
            nodes
                .iter()
                .flat_map(|&node| analysis.suite.under(node))
                .collect(),
        )
    });
    let reach = |block: BlockId| selection.as_ref()?.reach(block);
    let listing = Listing::new(&loaded.coverage, file, loaded.sources.open(file));
    let line = |row: usize| {
        let (line, blocks) = (listing.number(row), listing.blocks(row));
        Line {
            line,
            text: listing
                .text
                .as_ref()
                .and_then(|text| text.line(line))
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            tests: (!blocks.is_empty()).then(|| analysis.suite.running(&blocks).len()),
            class: listing
                .telling_blocks(row)
                .map(|block| analysis.classes[block])
                .min(),
            selection: listing.telling_blocks(row).filter_map(reach).min(),
            printable: listing.text.as_ref().map_or_else(
                || listing.describe(row),
                |text| text.printable(line, tab_width),
            ),
        }
    };
    let block = |id: BlockId| {
        let [line, column, end_line, end_column, statements] = loaded.coverage.blocks[id].numbers();
        BlockRow {
            start: [line, column],
            end: [end_line, end_column],
            statements,
            class: analysis.classes[id],
            selection: reach(id),
        }
    };
    let mut lines = (0..listing.rows()).map(line).collect();
    let annotated = Annotated {
        path: &loaded.coverage.files[file].recorded.path,
        state: listing.state,
        left_out: arguments.output.cut(&mut lines),
        lines,
        blocks: loaded.coverage.files[file]
            .blocks
            .iter()
            .map(block)
            .collect(),
        warnings: session.warnings(),
    };
    arguments.output.print(&annotated, |annotated, out| {
        let (name, tally) = (
            text::clean(&loaded.coverage.files[file].name),
            analysis.files[file],
        );
        match &selection {
            None => writeln!(out, "{name}  {}", tally.percent())?,
            Some(selection) => {
                let ran = loaded.coverage.files[file]
                    .blocks
                    .iter()
                    .filter(|&block| selection.ran.contains(block));
                let share = text::percent(loaded.coverage.statements(ran), tally.statements());
                let names = text::some_of(
                    selection
                        .tests
                        .iter()
                        .map(|&test| analysis.suite.name(test)),
                    3,
                );
                writeln!(out, "{name}  {share} run by {}", text::clean(&names))?;
            }
        }
        listing
            .caveat()
            .into_iter()
            .try_for_each(|caveat| writeln!(out, "{caveat}"))?;
        describe(annotated, selection.is_some(), out)
    })?;
    Ok(session.status())
}

fn describe(annotated: &Annotated<'_>, selected: bool, out: &mut dyn Write) -> io::Result<()> {
    let legend = match selected {
        true => "◆ only this runs it  │ it runs it  ✗ it could reach it, and did not",
        false => "◆ one test  ≈ only redundant tests  │ shared  ○ outside any test  ✗ never run",
    };
    writeln!(out, "{legend}\n\n LINE TESTS")?;
    for line in &annotated.lines {
        let glyph = if selected {
            line.selection.map(Reach::glyph)
        } else {
            line.class.map(Class::glyph)
        };
        let tests = line
            .tests
            .map(|tests| tests.to_string())
            .unwrap_or_default();
        writeln!(
            out,
            "{}",
            format!(
                "{:>5} {tests:>5} {} {}",
                line.line,
                glyph.unwrap_or(" "),
                line.printable
            )
            .trim_end()
        )?;
    }
    write_left_out(out, annotated.left_out)
}

/// Finds `NAME` or `PACKAGE.NAME`, where any ending of the package's path will do.
pub fn find_test(session: &Session, given: &str) -> Result<NodeId> {
    let coverage = &session.loaded.coverage;
    let spelled_by_go = given.replace(' ', "_");
    let fits = |&node: &NodeId| {
        [given, &spelled_by_go]
            .into_iter()
            .filter_map(|given| given.strip_suffix(&coverage.nodes[node].entry.name))
            .any(|head| {
                head.is_empty()
                    || head
                        .strip_suffix('.')
                        .is_some_and(|package| paths::ends_with(coverage.package_of(node), package))
            })
    };
    let found: Vec<NodeId> = coverage.nodes.indices().filter(fits).collect();
    let in_full = |&node: &NodeId| {
        format!(
            "{}.{}",
            coverage.package_of(node),
            coverage.nodes[node].entry.name
        )
    };
    match (
        found.as_slice(),
        found.iter().find(|node| in_full(node) == given),
    ) {
        ([node], _) | (_, Some(node)) => Ok(*node),
        ([], _) => bail!("{given}: no test has this name; `noren tests` lists them"),
        _ => bail!(
            "{given} fits several tests: {}; give one of these",
            text::some_of(found.iter().map(in_full), 10)
        ),
    }
}
