//! `noren summary`.

use std::io::{self, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Class, Tally, Verdict, VerdictTally};
use crate::base::text::{count, printable};
use crate::cli::inputs::Inputs;
use crate::cli::json;
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::cli::status::Status;
use crate::model::{FileId, PackageId};
use crate::session::Session;
use crate::source::SourceState;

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
    /// The statements of the recorded packages alone, where the tests link others too.
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_packages: Option<Statements>,
    verdicts: VerdictTally,
    /// How many tests check nothing, and how many statements only those run. `None` unless some
    /// test's checks are recorded.
    weak_tests: Option<usize>,
    hollow_statements: Option<u64>,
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
    state: SourceState,
    #[serde(flatten)]
    total: Statements,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    print(&arguments.inputs.open()?, arguments.output)
}

pub fn print(session: &Session, output: Output) -> Result<Status> {
    let loaded = session.loaded();
    let coverage = &loaded.coverage;
    let mut files = Vec::from_iter(coverage.files.indices());
    files.sort_by_key(|&file| loaded.recorded_packages.only_links(file));
    let analysis = session.analysis();
    let weak = session.weak_tests();
    let has_checks = !weak.recorded.is_empty();
    let mut summary = Summary {
        tests: analysis.tests.len(),
        blocks: coverage.blocks.len(),
        total: Statements::of(analysis.total),
        recorded_packages: (loaded.total_of_recorded_packages(analysis)).map(Statements::of),
        verdicts: analysis.verdicts,
        weak_tests: has_checks.then_some(weak.weak.len()),
        hollow_statements: has_checks.then(|| coverage.statements(session.hollow_blocks().iter())),
        packages: coverage
            .packages
            .indices()
            .map(|id| PackageRow::of(session, id))
            .collect(),
        files: files
            .into_par_iter()
            .map(|id| FileRow::of(session, id))
            .collect(),
        warnings: json::warnings(session),
    };
    let more_packages = output.cut(&mut summary.packages);
    let more_files = output.cut(&mut summary.files);
    output.print(&summary, |out| {
        let title = printable(&session.loaded().title);
        if summary.blocks == 0 {
            return writeln!(out, "{title}: {}, no blocks", count(summary.tests, "test"));
        }
        write_totals(&summary, &title, out)?;
        write_packages(&summary.packages, more_packages, out)?;
        write_files(&summary.files, more_files, out)
    })?;
    Ok(Status::of_inputs(session))
}

impl Statements {
    fn of(classes: Tally) -> Self {
        Self {
            statements: classes.statements(),
            covered_statements: classes.covered(),
            classes,
        }
    }
}

impl<'a> PackageRow<'a> {
    fn of(session: &'a Session, id: PackageId) -> Self {
        let tests = session.suite().in_package(id);
        Self {
            package: &session.loaded().coverage.packages[id].name,
            tests: tests.len(),
            verdicts: tests
                .iter()
                .map(|test| session.analysis().tests[test].verdict)
                .collect(),
        }
    }
}

impl<'a> FileRow<'a> {
    fn of(session: &'a Session, id: FileId) -> Self {
        let loaded = session.loaded();
        let file = &loaded.coverage.files[id];
        Self {
            path: &file.recorded.path,
            name: &file.name,
            state: loaded.sources.read(id).state,
            total: Statements::of(session.analysis().files[id]),
        }
    }
}

fn write_totals(summary: &Summary<'_>, title: &str, out: &mut dyn Write) -> io::Result<()> {
    let own = summary.recorded_packages.as_ref();
    let total = own.unwrap_or(&summary.total).classes;
    writeln!(
        out,
        "{title}: {}, {} of {} covered, {} redundant\n",
        count(summary.tests, "test"),
        total.percent(),
        count(total.statements(), "statement"),
        summary.verdicts.redundant()
    )?;
    let classes = Class::ALL.map(|class| format!("{} {}", total[class], class.name()));
    let verdicts =
        Verdict::ALL.map(|verdict| format!("{} {}", summary.verdicts[verdict], verdict.name()));
    writeln!(out, "Statements  {}", classes.join(", "))?;
    writeln!(out, "Tests       {}", verdicts.join(", "))?;
    if own.is_some() {
        let all = summary.total.classes;
        let statements = count(all.statements(), "statement");
        writeln!(
            out,
            "Linked      {} of {statements} covered, with the other packages that the tests link",
            all.percent()
        )?;
    }
    if let Some((tests @ 1.., hollow)) = summary.weak_tests.zip(summary.hollow_statements) {
        writeln!(
            out,
            "Weak        {}, and {} that only those run; `noren prune` says what to do",
            count(tests, "test"),
            count(hollow, "statement")
        )?;
    }
    writeln!(out)
}

fn write_packages(
    packages: &[PackageRow<'_>],
    left_out: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let mut rows = vec![row!["PACKAGE", "TESTS", "ESSENTIAL", "REDUNDANT"]];
    for PackageRow {
        package,
        tests,
        verdicts,
    } in packages
    {
        rows.push(row![
            package,
            tests,
            verdicts[Verdict::Essential],
            verdicts.redundant()
        ]);
    }
    write_table(out, "<>>>", rows)?;
    write_left_out(out, left_out)?;
    writeln!(out)
}

fn write_files(files: &[FileRow<'_>], left_out: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = vec![row![
        "FILE",
        "COVERED",
        "STATEMENTS",
        "UNIQUE",
        "REDUNDANT",
        "UNCOVERED"
    ]];
    for file in files {
        let tally = file.total.classes;
        let state = if file.state == SourceState::Found {
            ""
        } else {
            file.state.name()
        };
        rows.push(row![
            file.name,
            tally.percent(),
            tally.statements(),
            tally[Class::Unique],
            tally[Class::Redundant],
            tally[Class::Uncovered],
            state
        ]);
    }
    write_table(out, "<>>>>><", rows)?;
    write_left_out(out, left_out)
}
