//! `noren overlap`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::show::find_test;
use crate::analysis::{Overlap, Pair};
use crate::cli::Status;
use crate::cli::inputs::Inputs;
use crate::cli::output::{Output, TestName, row, write_left_out, write_table};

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
struct Listing<'a> {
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
    let (analysis, suite) = (&session.analysis, &session.analysis.suite);
    let (overlap, threshold) = (
        Overlap::new(Arc::clone(analysis)),
        f64::from(arguments.threshold) / 100.0,
    );
    let mut pairs = match &arguments.test {
        None => overlap.closest_pairs(threshold),
        Some(name) => {
            let tests = suite.under(find_test(&session, name)?);
            ensure!(
                tests.len() == 1,
                "{name} has {} subtests; name one, or add --level top",
                tests.len()
            );
            overlap.neighbours(tests.start, threshold)
        }
    };
    let left_out = arguments.output.or_text_limit(ROWS_IN_TEXT).cut(&mut pairs);
    let describe = |pair: &Pair| {
        let [only_first, both, only_second] = pair.blocks(analysis);
        let (first, second) = (
            TestName::of(suite, pair.first),
            TestName::of(suite, pair.second),
        );
        PairRow {
            first,
            second,
            similarity: pair.similarity,
            only_first,
            both,
            only_second,
        }
    };
    let listing = Listing {
        pairs: pairs.iter().map(describe).collect(),
        left_out,
        warnings: session.warnings(),
    };
    arguments.output.print(&listing, |listing, out| {
        if pairs.is_empty() && left_out == 0 {
            return writeln!(
                out,
                "No two tests are {}% alike; lower --threshold.",
                arguments.threshold
            );
        }
        let rows = pairs.iter().zip(&listing.pairs).map(|(pair, it)| {
            row![
                pair.percent(),
                it.only_first,
                it.both,
                it.only_second,
                it.first.name,
                analysis.name_seen_from(pair.second, pair.first),
                it.first.package
            ]
        });
        write_table(
            out,
            ">>>><<<",
            [row![
                "ALIKE",
                "ONLY A",
                "BOTH",
                "ONLY B",
                "A",
                "B",
                "PACKAGE OF A"
            ]]
            .into_iter()
            .chain(rows),
        )?;
        write_left_out(out, left_out)
    })?;
    Ok(session.status())
}
