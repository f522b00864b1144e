//! `noren overlap`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::analysis::{Analysis, Overlap, SimilarTests};
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, TestName};
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::cli::status::Status;
use crate::query::test_list::find_test;

const ROWS_IN_TEXT: usize = 40;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// List this test's neighbours, not each test's nearest
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// Leave out pairs that are less alike than this
    #[arg(long, value_name = "PERCENT", default_value_t = 50, value_parser = clap::value_parser!(u8).range(0..=100))]
    threshold: u8,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    pairs: Vec<PairRow<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct PairRow<'a> {
    first: TestName<'a>,
    second: TestName<'a>,
    similarity: f64,
    only_first: usize,
    both: usize,
    only_second: usize,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let analysis = session.analysis();
    let overlap = Overlap::new(analysis.clone());
    let threshold = f64::from(arguments.threshold) / 100.0;
    let mut pairs = match &arguments.test {
        None => overlap.closest_pairs(threshold),
        Some(name) => {
            let tests = session.suite().under(find_test(&session, name)?);
            ensure!(
                tests.len() == 1,
                "{name} has {} subtests; name one, or add --level top",
                tests.len()
            );
            overlap.neighbours(tests.start, threshold)
        }
    };
    let left_out = arguments.output.or_text_limit(ROWS_IN_TEXT).cut(&mut pairs);
    let listing = Answer {
        pairs: pairs
            .iter()
            .map(|pair| PairRow::of(analysis, pair))
            .collect(),
        left_out,
        warnings: json::warnings(&session),
    };
    arguments.output.print(&listing, |out| {
        if pairs.is_empty() && left_out == 0 {
            return writeln!(
                out,
                "No two tests are {}% alike; lower --threshold.",
                arguments.threshold
            );
        }
        write_pairs(analysis, &pairs, out)?;
        write_left_out(out, left_out)
    })?;
    Ok(Status::of_inputs(&session))
}

impl<'a> PairRow<'a> {
    fn of(analysis: &'a Analysis, pair: &SimilarTests) -> Self {
        let blocks = pair.blocks(analysis);
        Self {
            first: TestName::of(&analysis.suite, pair.first),
            second: TestName::of(&analysis.suite, pair.second),
            similarity: pair.similarity,
            only_first: blocks.only_first,
            both: blocks.both,
            only_second: blocks.only_second,
        }
    }
}

fn write_pairs(analysis: &Analysis, pairs: &[SimilarTests], out: &mut dyn Write) -> io::Result<()> {
    let mut rows = vec![row![
        "ALIKE",
        "ONLY A",
        "BOTH",
        "ONLY B",
        "A",
        "B",
        "PACKAGE OF A"
    ]];
    for pair in pairs {
        let PairRow {
            first,
            only_first,
            both,
            only_second,
            ..
        } = PairRow::of(analysis, pair);
        let second = analysis.name_seen_from(pair.second, pair.first);
        rows.push(row![
            pair.percent(),
            only_first,
            both,
            only_second,
            analysis.suite.label(pair.first),
            second,
            first.package
        ]);
    }
    write_table(out, ">>>><<<", rows)?;
    writeln!(out, "ONLY A, BOTH and ONLY B count blocks.")
}
