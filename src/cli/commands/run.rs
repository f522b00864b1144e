//! `noren run`, and the report of a run that `noren impact --run` shares.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use crate::analysis::{Analysis, Tally};
use crate::base::observer::{Observer, Progress};
use crate::base::paths;
use crate::base::shard::Shard;
use crate::base::text::{self, count};
use crate::cli::inputs::{LoadArguments, current_folder};
use crate::cli::output::{self, Output};
use crate::cli::progress::{StatusLine, cancel_on_signal};
use crate::cli::status::Status;
use crate::model::Level;
use crate::query::Conclusion;
use crate::session::GoArguments;
use crate::task;
use crate::task::run::{Recorder, RunOutcome, RunRequest, TestFailure, WantedProbes};
use crate::workspace::{LoadOptions, Loader};

/// The most failures that the summary shows. With the limits below, it stays within 40 lines.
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
    /// Also record how conditions came out and what kinds of values passed, for `noren prune`
    #[arg(long, conflicts_with = "isolated")]
    facts: bool,
    /// Also record which pairs of operations on shared data each test tries, for `noren pairs`
    #[arg(long, conflicts_with = "isolated")]
    pairs: bool,
    /// Do only the Ith of N shares of the packages
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Packages and flags, as for `go test`. -v streams all output [default: ./...]
    #[arg(
        value_name = "GO TEST ARGUMENTS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    go: Vec<String>,
    #[command(flatten)]
    reading: LoadArguments,
    #[command(flatten)]
    output: Output,
}

/// Follows a run, and prints its summary with the coverage before and after.
pub struct Reporter {
    pub options: LoadOptions,
    pub level: Level,
    pub output: Output,
    /// Whether to stream what the tests print.
    pub verbose: bool,
    /// Whether standard output is for the events of `go test -json`, unless it is for `--json`.
    pub prints_events: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    passed: usize,
    failed: usize,
    skipped: usize,
    unfinished: usize,
    not_run: usize,
    cached_packages: usize,
    log: Option<String>,
    seconds: f64,
    isolated: bool,
    interrupted: bool,
    failures: Vec<FailureRow<'a>>,
    errors: &'a [String],
    warnings: &'a [String],
    coverage: Option<Figures>,
    previous_coverage: Option<Figures>,
}

#[derive(Serialize)]
struct FailureRow<'a> {
    package: &'a str,
    name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    message: &'a str,
}

#[derive(Clone, Copy, Serialize)]
struct Figures {
    #[serde(flatten)]
    all: Share,
    redundant_tests: usize,
    /// The figures of the recorded packages alone, where the tests link others too.
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_packages: Option<Share>,
}

#[derive(Clone, Copy, Serialize)]
struct Share {
    statements: u64,
    covered_statements: u64,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let go = GoArguments::parse(&arguments.go)?;
    warn_of_misplaced_options(&arguments.go);
    let verbose = go.get("v").is_some();
    let prints_events = go.get("json").is_some();
    let mut request = RunRequest::new(&current_folder()?, go)?;
    request.shard = arguments.shard;
    request
        .expected_failure
        .clone_from(&arguments.expect_failure);
    if arguments.isolated {
        request.recorder = Recorder::Isolated;
    } else {
        request.recorder = Recorder::InProcess(WantedProbes {
            pairs: arguments.pairs,
            facts: arguments.facts,
        });
    }

    let mut output = arguments.output;
    output.json |= arguments.go.iter().any(|word| word == "--json");
    let reporter = Reporter {
        options: arguments.reading.options_in(request.folder.clone(), &[])?,
        level: arguments.reading.level,
        output,
        verbose,
        prints_events,
    };
    reporter.report(|observer| Ok(task::run::run(&request, observer)))
}

/// Warns of each option of noren's that follows the arguments of `go test`. The tests may have a
/// flag of the same name, so it still goes to them.
fn warn_of_misplaced_options(go_words: &[String]) {
    let command = <Arguments as clap::Args>::augment_args(clap::Command::new("run"));
    for word in go_words.iter().take_while(|word| *word != "-args") {
        let name = word.split('=').next().unwrap_or_default();
        let mut own = command.get_arguments().filter_map(clap::Arg::get_long);
        if name != "--json" && own.any(|long| name.strip_prefix("--") == Some(long)) {
            output::warn(&format!(
                "{name} goes to the tests, as it follows the arguments of `go test`; \
                 for noren's own, write `noren run {word} …`"
            ));
        }
    }
}

impl Reporter {
    pub fn report(&self, run: impl FnOnce(Observer<'_>) -> Result<RunOutcome>) -> Result<Status> {
        let mut loader = Loader::new(self.options.clone())?;
        let previous_coverage = Figures::load(&mut loader, self.level);
        let printed_events = AtomicBool::new(false);
        let outcome = self.follow(run, &printed_events)?;
        let run = &outcome.run;
        let mut coverage = None;
        if run.counts.total() > 0 {
            coverage = Figures::load(&mut loader, self.level);
        }
        let summary = Summary {
            passed: run.counts.passed,
            failed: run.counts.failed,
            skipped: run.counts.skipped,
            unfinished: run.counts.unfinished,
            not_run: run.counts.not_run,
            cached_packages: run.cached_packages,
            log: run
                .log
                .is_file()
                .then(|| run.log.to_string_lossy().into_owned()),
            seconds: run.seconds,
            isolated: run.isolated,
            interrupted: run.interrupted,
            failures: run.failures.iter().map(FailureRow::of).collect(),
            errors: &run.errors,
            warnings: &run.warnings,
            coverage,
            previous_coverage,
        };
        if printed_events.into_inner() {
            if outcome.conclusion != Conclusion::Holds || io::stderr().is_terminal() {
                describe(&summary, &outcome, &mut io::stderr())?;
            }
        } else {
            self.output
                .print(&summary, |out| describe(&summary, &outcome, out))?;
        }
        Ok(Status::from(&outcome.conclusion))
    }

    /// Calls `run`, and shows its progress. If it prints the events of `go test -json`, they have
    /// standard output to themselves.
    fn follow(
        &self,
        run: impl FnOnce(Observer<'_>) -> Result<RunOutcome>,
        printed_events: &AtomicBool,
    ) -> Result<RunOutcome> {
        let cancel = cancel_on_signal()?;
        let status_line = StatusLine::default();
        // gotestsum counts each line on standard error as an error.
        let is_in_pipeline = self.prints_events && !self.output.json && !io::stderr().is_terminal();
        let tell = |progress: Progress<'_>| match progress {
            Progress::Json(line) if !self.output.json => {
                printed_events.store(true, Ordering::Relaxed);
                let _ = output::print(|out| writeln!(out, "{line}"));
            }
            _ if is_in_pipeline => {}
            Progress::Output(_) | Progress::Finished { .. }
                if printed_events.load(Ordering::Relaxed) => {}
            Progress::Output(lines) if self.verbose => self.stream(lines, &status_line),
            Progress::Finished { .. } if self.verbose => {}
            _ => status_line.follow(&progress),
        };
        if !self.verbose && !self.prints_events {
            status_line.show("Building…");
        }
        run(Observer {
            cancel: &cancel,
            tell: &tell,
        })
    }

    /// Prints the tests' own output. With `--json` it goes to standard error, as standard output is
    /// for the one object.
    fn stream(&self, lines: &str, status_line: &StatusLine) {
        for line in lines.lines() {
            if self.output.json {
                status_line.say(&line.replace('\t', "    "));
            } else {
                let cleaned = line.split('\t').map(text::printable).join("\t");
                let _ = output::print(|out| writeln!(out, "{cleaned}"));
            }
        }
    }
}

impl Figures {
    fn load(loader: &mut Loader, level: Level) -> Option<Self> {
        let loaded = loader.load();
        let analysis = Analysis::of(loaded.coverage.clone(), level);
        let figures = Self {
            all: Share::of(analysis.total),
            redundant_tests: analysis.verdicts.redundant(),
            recorded_packages: loaded.total_of_recorded_packages(&analysis).map(Share::of),
        };
        (figures.all.statements > 0).then_some(figures)
    }

    fn leading(self) -> Share {
        self.recorded_packages.unwrap_or(self.all)
    }

    fn describe(self, before: Option<Self>) -> String {
        let now = self.leading();
        let statements = count(now.statements, "statement");
        let mut line = format!("coverage: {} of {statements}", now.percent());
        if let Some(before) = before.map(Self::leading) {
            let gained = now.covered_statements as i64 - before.covered_statements as i64;
            if gained == 0 && now.statements == before.statements {
                line += " (unchanged)";
            } else {
                line += &format!(" (was {}, {gained:+} covered)", before.percent());
            }
        }
        format!("{line}, {}", count(self.redundant_tests, "redundant test"))
    }
}

impl Share {
    fn of(tally: Tally) -> Self {
        Self {
            statements: tally.statements(),
            covered_statements: tally.covered(),
        }
    }

    fn percent(self) -> String {
        text::percent(self.covered_statements, self.statements)
    }
}

impl<'a> FailureRow<'a> {
    fn of(failure: &'a TestFailure) -> Self {
        Self {
            package: &failure.package,
            name: &failure.name,
            file: failure.file.as_deref(),
            line: failure.line,
            message: &failure.message,
        }
    }

    fn lines(&self) -> Vec<String> {
        let name = if self.name.is_empty() {
            "(outside any test)"
        } else {
            self.name
        };
        let mut lines = vec![format!("FAIL {name}  {}", self.package)];
        if let (Some(file), Some(line)) = (self.file, self.line) {
            lines[0] += &format!("  {file}:{line}");
        }
        for line in self.message.lines().take(MESSAGE_LINES) {
            lines.push(format!("    {}", line.replace('\t', " ")));
        }
        lines
    }
}

fn describe(summary: &Summary<'_>, outcome: &RunOutcome, out: &mut dyn Write) -> io::Result<()> {
    let errors = summary
        .errors
        .iter()
        .map(|error| vec![format!("error: {}", error.trim())]);
    let failures = summary.failures.iter().map(FailureRow::lines);
    let warnings = summary
        .warnings
        .iter()
        .map(|warning| vec![format!("warning: {warning}")]);
    let mut lines = first_of(errors, ERRORS_SHOWN, "more error");
    lines.extend(first_of(failures, FAILURES_SHOWN, "more failure"));
    lines.extend(first_of(warnings, WARNINGS_SHOWN, "more warning"));
    for doubt in outcome.conclusion.doubts() {
        lines.push(format!("could not tell: {doubt}"));
    }
    if let Some(log) = &summary.log {
        lines.push(format!("log: {}", paths::for_display(log.as_ref())));
    }
    if let Some(coverage) = summary.coverage {
        lines.push(coverage.describe(summary.previous_coverage));
    }
    let mut counts = outcome.run.counts.to_string();
    if summary.cached_packages > 0 {
        counts += &format!(" ({} cached)", count(summary.cached_packages, "package"));
    }
    lines.push(counts);
    for line in lines {
        writeln!(out, "{}", text::truncate(&line, LINE_CELLS))?;
    }
    Ok(())
}

/// The lines of the first items, and one that counts the others.
fn first_of(
    items: impl ExactSizeIterator<Item = Vec<String>>,
    shown: usize,
    noun: &str,
) -> Vec<String> {
    let others = items.len().saturating_sub(shown);
    let mut lines: Vec<String> = items.take(shown).flatten().collect();
    if others > 0 {
        lines.push(format!("… and {}", count(others, noun)));
    }
    lines
}
