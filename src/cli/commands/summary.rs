//! `noren summary`.

use std::io::{self, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Class, Tally, Verdict, VerdictTally};
use crate::base::text;
use crate::base::text::count;
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::model::IdRange;
use crate::source::State;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Summary<'a> {
    tests: usize,
    blocks: usize,
    #[serde(flatten)]
    total: Statements,
    verdicts: VerdictTally,
    packages: Vec<PackageRow<'a>>,
    files: Vec<FileRow<'a>>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Statements {
    statements: u64,
    covered_statements: u64,
    classes: Tally,
}

#[derive(Serialize)]
struct PackageRow<'a> {
    package: &'a str,
    tests: usize,
    verdicts: VerdictTally,
}

#[derive(Serialize)]
struct FileRow<'a> {
    path: &'a str,
    name: &'a str,
    state: State,
    #[serde(flatten)]
    total: Statements,
}

impl From<Tally> for Statements {
    fn from(classes: Tally) -> Self {
        Self {
            statements: classes.statements(),
            covered_statements: classes.covered(),
            classes,
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    print(&arguments.inputs.open()?, &arguments.output)
}

pub fn print(session: &Session, output: &Output) -> Result<Status> {
    let Session { loaded, analysis } = session;
    let packages = loaded
        .coverage
        .packages
        .iter_enumerated()
        .map(|(id, package)| {
            let tests = &analysis.tests[analysis.suite.in_package(id).range()];
            PackageRow {
                package: &package.name,
                tests: tests.len(),
                verdicts: tests.iter().map(|test| test.verdict).collect(),
            }
        });
    let files = IdRange::of(&loaded.coverage.files)
        .par_iter()
        .zip(&loaded.coverage.files)
        .map(|(id, file)| FileRow {
            path: &file.recorded.path,
            name: &file.name,
            state: loaded.sources.read(id).state,
            total: analysis.files[id].into(),
        });
    let mut summary = Summary {
        tests: analysis.tests.len(),
        blocks: loaded.coverage.blocks.len(),
        total: analysis.total.into(),
        verdicts: analysis.verdicts,
        packages: packages.collect(),
        files: files.collect(),
        warnings: session.warnings(),
    };
    let left_out = (
        output.cut(&mut summary.packages),
        output.cut(&mut summary.files),
    );
    output.print(&summary, |summary, out| {
        describe(summary, &loaded.title, left_out, out)
    })?;
    Ok(session.status())
}

fn describe(
    summary: &Summary<'_>,
    title: &str,
    left_out: (usize, usize),
    out: &mut dyn Write,
) -> io::Result<()> {
    let (title, tests, total) = (
        text::clean(title),
        count(summary.tests, "test"),
        summary.total.classes,
    );
    if summary.blocks == 0 {
        return writeln!(out, "{title}: {tests}, no blocks");
    }
    let statements = count(total.statements(), "statement");
    writeln!(
        out,
        "{title}: {tests}, {} of {statements} covered, {} redundant\n",
        total.percent(),
        summary.verdicts.redundant()
    )?;
    let classes = Class::ALL.map(|class| format!("{} {}", total[class], class.name()));
    let verdicts =
        Verdict::ALL.map(|verdict| format!("{} {}", summary.verdicts[verdict], verdict.name()));
    writeln!(
        out,
        "Statements  {}\nTests       {}\n",
        classes.join(", "),
        verdicts.join(", ")
    )?;
    if !summary.packages.is_empty() {
        let packages = summary.packages.iter().map(|it| {
            row![
                it.package,
                it.tests,
                it.verdicts[Verdict::Essential],
                it.verdicts.redundant()
            ]
        });
        write_table(
            out,
            "<>>>",
            [row!["PACKAGE", "TESTS", "ESSENTIAL", "REDUNDANT"]]
                .into_iter()
                .chain(packages),
        )?;
        write_left_out(out, left_out.0)?;
        writeln!(out)?;
    }
    let files = summary.files.iter().map(|file| {
        let (tally, state) = (
            file.total.classes,
            if file.state == State::Found {
                ""
            } else {
                file.state.name()
            },
        );
        row![
            file.name,
            tally.percent(),
            tally.statements(),
            tally[Class::Unique],
            tally[Class::Redundant],
            tally[Class::Uncovered],
            state
        ]
    });
    write_table(
        out,
        "<>>>>><",
        [row![
            "FILE",
            "COVERED",
            "STATEMENTS",
            "UNIQUE",
            "REDUNDANT",
            "UNCOVERED"
        ]]
        .into_iter()
        .chain(files),
    )?;
    write_left_out(out, left_out.1)
}
