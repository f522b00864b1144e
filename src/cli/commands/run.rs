//! `noren run`.

use std::io::{self, Write};

use anyhow::Result;
use regex::Regex;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::base::observer::{Observer, Progress};
use crate::base::text::count;
use crate::base::{paths, text};
use crate::cli::inputs::Reading;
use crate::cli::output::Output;
use crate::cli::progress::{StatusLine, cancel_on_signal};
use crate::cli::{Status, output};
use crate::gotool::{GoArguments, Toolchain};
use crate::record;
use crate::record::{Counts, Failure, Request, Run};
use crate::workspace::{Loader, Options};

/// With the lines around them, these keep the summary within 40 lines.
const FAILURES_SHOWN: usize = 5;
const MESSAGE_LINES: usize = 3;
const ERRORS_SHOWN: usize = 7;
const WARNINGS_SHOWN: usize = 4;
const LINE_CELLS: usize = 240;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Exit with 1 only for a failure whose name or output fits, and with 125 for any other
    #[arg(long, value_name = "REGEX")]
    expect_failure: Option<Regex>,
    /// Run one stock process per test: slow, but it needs none of Go's internals
    #[arg(long)]
    isolated: bool,
    /// Also record the order of operations on shared data, for `noren pairs`
    #[arg(long, conflicts_with = "isolated")]
    pairs: bool,
    /// Run only the Ith of N shares of the packages
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// Packages and flags, as for `go test`. -v streams all output [default: ./...]
    #[arg(
        value_name = "GO TEST ARGUMENTS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    go: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    counts: Counts,
    log: Option<String>,
    seconds: f64,
    isolated: bool,
    interrupted: bool,
    failures: &'a [Failure],
    errors: &'a [String],
    warnings: &'a [String],
    coverage: Option<Figures>,
    previous_coverage: Option<Figures>,
}

#[derive(Clone, Copy, Serialize)]
struct Figures {
    statements: u64,
    covered_statements: u64,
    redundant_tests: usize,
}

fn parse_shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text
        .split_once('/')
        .and_then(|(shard, shards)| Some((shard.parse().ok()?, shards.parse().ok()?)));
    numbers
        .filter(|(shard, shards)| (1..=*shards).contains(shard))
        .ok_or_else(|| "write it as I/N, with I from 1 to N".to_owned())
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let request = Request {
        arguments: GoArguments::parse(&arguments.go)?,
        isolated: arguments.isolated,
        pairs: arguments.pairs,
        rest_unaffected: false,
        shard: arguments.shard,
    };
    let output = Output {
        json: arguments.output.json || arguments.go.iter().any(|word| word == "--json"),
        ..arguments.output
    };
    record_and_report(
        vec![request],
        &arguments.reading,
        output,
        arguments.expect_failure.as_ref(),
        arguments.shard.is_some(),
    )
}

pub fn record_and_report(
    mut requests: Vec<Request>,
    reading: &Reading,
    output: Output,
    expected: Option<&Regex>,
    may_be_empty: bool,
) -> Result<Status> {
    let (mut options, mut verbose) = (reading.options(&[])?, false);
    for request in &mut requests {
        request.check()?;
        request.arguments.take("json");
        verbose |= request.arguments.take("v").is_some();
        options.folder = paths::absolute(
            &options
                .folder
                .join(request.arguments.take("C").unwrap_or_default()),
        );
    }
    let mut loader = Loader::new(options.clone())?;
    let mut figures = || {
        let analysis = Analysis::of(loader.load().coverage, reading.level);
        let figures = Figures {
            statements: analysis.total.statements(),
            covered_statements: analysis.total.covered(),
            redundant_tests: analysis.verdicts.redundant(),
        };
        (figures.statements > 0).then_some(figures)
    };
    let previous_coverage = figures();
    let run = follow(&options, &requests, verbose, output.json).unwrap_or_else(|error| Run {
        errors: vec![format!("{error:#}")],
        ..Run::default()
    });
    let summary = Summary {
        counts: run.counts,
        log: run
            .log
            .is_file()
            .then(|| run.log.to_string_lossy().into_owned()),
        seconds: run.seconds,
        isolated: run.isolated,
        interrupted: run.interrupted,
        failures: &run.failures,
        errors: &run.errors,
        warnings: &run.warnings,
        coverage: figures().filter(|_| run.counts.total() > 0),
        previous_coverage,
    };
    let is_expected = |failure: &Failure| {
        let names = [
            failure.name.clone(),
            format!("{}.{}", failure.package, failure.name),
            failure.output.clone(),
        ];
        expected.is_none_or(|pattern| names.iter().any(|text| pattern.is_match(text)))
    };

    let doubt = match () {
        () if run.failures.iter().any(is_expected) => None,
        () if !run.failures.is_empty() => Some("no failure fits --expect-failure"),
        () if run.interrupted => Some("interrupted; the tests that finished are kept"),
        () if !run.errors.is_empty() => Some("not everything could be built and run"),
        () if run.counts.total() == 0 && !may_be_empty => Some("no test ran"),
        () => None,
    };
    output.print(&summary, |summary, out| describe(summary, doubt, out))?;
    Ok(if doubt.is_some() {
        Status::Undecided
    } else if run.failures.is_empty() {
        Status::Fine
    } else {
        Status::Finding
    })
}

fn follow(options: &Options, requests: &[Request], verbose: bool, json: bool) -> Result<Run> {
    let (cancel, status) = (cancel_on_signal()?, StatusLine::default());
    let tell = |progress: Progress<'_>| match progress {
        Progress::Notice(notice) => status.say(notice),
        Progress::Output(lines) if verbose && json => lines
            .lines()
            .for_each(|line| status.say(&line.replace('\t', "    "))),
        Progress::Output(lines) if verbose => {
            let cleaned = |line: &str| {
                line.split('\t')
                    .map(text::clean)
                    .collect::<Vec<_>>()
                    .join("\t")
            };
            let _ = output::print(|out| {
                lines
                    .lines()
                    .try_for_each(|line| writeln!(out, "{}", cleaned(line)))
            });
        }
        Progress::Finished { .. } if !verbose => status.show(&progress.to_string()),
        _ => {}
    };
    if !verbose {
        status.show("Building…");
    }
    record::run_all(
        &Toolchain::find(&options.folder)?,
        requests,
        Observer {
            cancel: &cancel,
            tell: &tell,
        },
    )
}

fn describe(summary: &Summary<'_>, doubt: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = Vec::new();
    let mut section = |all: Vec<Vec<String>>, shown: usize, noun: &str| {
        let more = all.len().saturating_sub(shown);
        lines.extend(all.into_iter().take(shown).flatten());
        lines.extend((more > 0).then(|| format!("… and {}", count(more, &format!("more {noun}")))));
    };
    section(
        summary
            .errors
            .iter()
            .map(|error| vec![format!("error: {}", error.trim())])
            .collect(),
        ERRORS_SHOWN,
        "error",
    );
    let failure = |failure: &Failure| {
        let name = if failure.name.is_empty() {
            "(outside any test)"
        } else {
            &failure.name
        };
        let place = failure
            .file
            .as_ref()
            .zip(failure.line)
            .map(|(file, line)| format!("  {file}:{line}"))
            .unwrap_or_default();
        let message = failure
            .message
            .lines()
            .take(MESSAGE_LINES)
            .map(|line| format!("    {}", line.replace('\t', " ")));
        std::iter::once(format!("FAIL {name}  {}{place}", failure.package))
            .chain(message)
            .collect()
    };
    section(
        summary.failures.iter().map(failure).collect(),
        FAILURES_SHOWN,
        "failure",
    );
    section(
        summary
            .warnings
            .iter()
            .map(|warning| vec![format!("warning: {warning}")])
            .collect(),
        WARNINGS_SHOWN,
        "warning",
    );
    lines.extend(doubt.map(|doubt| format!("could not tell: {doubt}")));
    lines.extend(
        summary
            .log
            .as_ref()
            .map(|log| format!("log: {}", paths::shown(log.as_ref()))),
    );
    lines.extend(summary.coverage.map(|now| {
        let share =
            |figures: Figures| text::percent(figures.covered_statements, figures.statements);
        let change = summary.previous_coverage.map(|before| {
            match (
                now.covered_statements as i64 - before.covered_statements as i64,
                now.statements == before.statements,
            ) {
                (0, true) => " (unchanged)".to_owned(),
                (gained, _) => format!(" (was {}, {gained:+} covered)", share(before)),
            }
        });
        format!(
            "coverage: {} of {}{}, {}",
            share(now),
            count(now.statements, "statement"),
            change.unwrap_or_default(),
            count(now.redundant_tests, "redundant test")
        )
    }));
    lines.push(summary.counts.to_string());
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "{}", text::fit(line, LINE_CELLS)))
}
