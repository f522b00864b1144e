//! `noren gaps`.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::pairs::{PairRow, write_pairs};
use crate::analysis::{Class, DataPair, Gap, Trying, gaps_in};
use crate::base::text::count;
use crate::base::{paths, text};
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, PlacedTest, complain};
use crate::cli::progress::cancel_on_signal;
use crate::gotool::GoArguments;
use crate::model::{BlockId, FileId, IdRange};
use crate::query::freshness;
use crate::session::Since;
use crate::syntax::functions;

const GAPS_IN_TEXT: usize = 5;
const LINES_IN_TEXT: usize = 6;
const PAIRS: usize = 3;
const DOUBTS: usize = 3;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// List only the gaps in lines that are new since this commit
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    gaps: Vec<GapRow<'a>>,
    left_out: usize,
    left_out_statements: u64,
    /// The first untried ones. Empty where Go or the module is not to be had.
    pairs: Vec<PairRow<'a>>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct GapRow<'a> {
    #[serde(skip)]
    first_block: BlockId,
    file: &'a str,
    line: u32,
    end_line: u32,
    function: Option<String>,
    statements: u64,
    /// Empty where the recorded text is not to be had.
    source: Vec<String>,
    closest: Option<Closest<'a>>,
}

#[derive(Serialize)]
struct Closest<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reaches_line: u32,
    enters_function: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let since = arguments
        .since
        .as_ref()
        .map(|reference| Since::new(&session.loaded, reference))
        .transpose()?;
    let (changed, doubts) = (
        since.as_ref().map(Since::blocks),
        freshness::doubts(&session, since.as_ref()),
    );
    doubts
        .iter()
        .take(DOUBTS)
        .for_each(|doubt| complain("warning", doubt));
    let files = IdRange::of(&session.loaded.coverage.files)
        .par_iter()
        .filter(|&file| session.analysis.files[file][Class::Uncovered] > 0);
    let is_wanted = |gap: &Gap| {
        changed
            .as_ref()
            .is_none_or(|changed| gap.blocks.iter().any(|block| changed.contains(block)))
    };
    let mut gaps: Vec<GapRow<'_>> = files
        .flat_map_iter(|file| in_file(&session, file, &is_wanted))
        .collect();
    // Code that no test comes near is mostly `main` and its like.
    gaps.sort_by_key(|gap| {
        (
            gap.closest.is_none(),
            Reverse(gap.statements),
            gap.first_block,
        )
    });
    let all: u64 = gaps.iter().map(|gap| gap.statements).sum();
    let left_out = arguments.output.or_text_limit(GAPS_IN_TEXT).cut(&mut gaps);
    let suite = &session.analysis.suite;
    let shared = session
        .loaded
        .shared_data(suite, &GoArguments::default(), &*cancel_on_signal()?)
        .unwrap_or_default();
    let is_touched = |pair: &DataPair| {
        changed.as_ref().is_none_or(|changed| {
            shared
                .ends(pair)
                .iter()
                .any(|end| end.blocks.count_common(changed) > 0)
        })
    };
    // An end that never runs is a gap already.
    let is_run = |pair: &DataPair| {
        shared.ends(pair).iter().all(|end| {
            end.blocks
                .iter()
                .any(|block| session.analysis.classes[block] != Class::Uncovered)
        })
    };
    let untried = shared.pairs.iter().filter(|pair| {
        pair.trying == Trying::Untried && !shared.is_noise(pair) && is_run(pair) && is_touched(pair)
    });
    let listing = Listing {
        pairs: untried
            .take(PAIRS)
            .map(|pair| PairRow::of(&shared, suite, pair))
            .collect(),
        left_out,
        left_out_statements: all - gaps.iter().map(|gap| gap.statements).sum::<u64>(),
        gaps,
        warnings: [
            session.warnings(),
            doubts.iter().map(String::as_str).collect(),
        ]
        .concat(),
    };
    arguments.output.print(&listing, describe)?;
    Ok(session.status())
}

fn in_file<'a>(
    session: &'a Session,
    file: FileId,
    is_wanted: &impl Fn(&Gap) -> bool,
) -> Vec<GapRow<'a>> {
    let Session { loaded, analysis } = session;
    let (coverage, source) = (&loaded.coverage, loaded.sources.read(file));
    let text = source.text.filter(|_| source.fits);
    let mut parts: Vec<(Option<String>, IdRange<BlockId>)> = Vec::new();
    let mut next = coverage.files[file].blocks.start;
    for function in text.iter().flat_map(|text| functions(text)) {
        let blocks = coverage.blocks_within(file, &function.lines);
        parts.extend([
            (None, IdRange::new(next, blocks.start)),
            (
                Some(function.name),
                IdRange::new(blocks.start.max(next), blocks.end),
            ),
        ]);
        next = blocks.end;
    }
    parts.push((None, IdRange::new(next, coverage.files[file].blocks.end)));
    let folder = paths::folder(&coverage.files[file].name);
    let is_local = |test| paths::ends_with(analysis.suite.package(test), folder);
    let row = |function: &Option<String>, within: &IdRange<BlockId>, gap: Gap| {
        let (line, end_line) = (
            coverage.blocks[gap.blocks.start].span.start.line,
            *coverage.blocks[gap.blocks.end - 1].span.lines().end(),
        );
        GapRow {
            first_block: gap.blocks.start,
            file: &coverage.files[file].name,
            line,
            end_line,
            function: function.clone(),
            statements: gap.statements,
            source: text
                .iter()
                .flat_map(|text| {
                    (line..=end_line.min(text.line_count())).map(|line| text.printable(line, 4))
                })
                .collect(),
            closest: gap.closest.map(|(test, block)| Closest {
                test: PlacedTest::of(loaded, analysis.suite.tests[test].node),
                reaches_line: *coverage.blocks[block].span.lines().end(),
                enters_function: within.contains(block),
            }),
        }
    };
    parts
        .iter()
        .flat_map(|(function, blocks)| {
            gaps_in(analysis, *blocks, is_local)
                .into_iter()
                .filter(is_wanted)
                .map(|gap| row(function, blocks, gap))
        })
        .collect()
}

fn describe(listing: &Listing<'_>, out: &mut dyn Write) -> io::Result<()> {
    for gap in &listing.gaps {
        let end = if gap.end_line > gap.line {
            format!("-{}", gap.end_line)
        } else {
            String::new()
        };
        let function = gap
            .function
            .as_ref()
            .map(|name| format!(" in {name}"))
            .unwrap_or_default();
        writeln!(
            out,
            "{}",
            text::clean(&format!(
                "{}:{}{end}{function}: {}",
                gap.file,
                gap.line,
                count(gap.statements, "statement")
            ))
        )?;
        (gap.line..)
            .zip(&gap.source)
            .take(LINES_IN_TEXT)
            .try_for_each(|(number, line)| {
                writeln!(out, "{number:>6}  {}", text::fit(line, 120))
            })?;
        if gap.source.len() > LINES_IN_TEXT {
            writeln!(
                out,
                "        … and {}",
                count(gap.source.len() - LINES_IN_TEXT, "more line")
            )?;
        }
        let advice =
            gap.closest
                .as_ref()
                .map_or(
                    "No test runs anything in this file".to_owned(),
                    |it| match it.enters_function {
                        true => format!(
                            "Extend {} ({}), which gets as far as line {}",
                            it.test.test.name,
                            it.test.place(),
                            it.reaches_line
                        ),
                        false => format!(
                            "No test calls it. Nearest: {} ({})",
                            it.test.test.name,
                            it.test.place()
                        ),
                    },
                );
        writeln!(out, "  {}\n", text::clean(&advice))?;
    }
    match (listing.left_out, listing.gaps.len()) {
        (0, 0) => writeln!(out, "Every recorded statement runs."),
        (0, _) => Ok(()),
        (more, _) => writeln!(
            out,
            "… and {} with {}; raise --limit to see them",
            count(more, "more gap"),
            count(listing.left_out_statements, "statement")
        ),
    }?;
    if !listing.pairs.is_empty() {
        writeln!(
            out,
            "\nOrders that no test tries; `noren pairs` has them all"
        )?;
    }
    write_pairs(listing.pairs.iter(), out)
}
