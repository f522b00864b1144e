//! `noren impact`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::run::Reporter;
use crate::base::text::{count, some_of};
use crate::cli::inputs::{self, Inputs, current_folder};
use crate::cli::json;
use crate::cli::output::{self, Output, row, write_clean, write_left_out, write_table};
use crate::cli::status::Status;
use crate::query::affected::{AffectedTest, Impact, with_every_file};
use crate::session::Session;
use crate::task::rerun::{Basis, Rerun};

const LACKS_VARIABLES: &str = "the recording does not say which variables each test changes, \
    so more tests are selected; `noren run` records that";
const ROWS_IN_TEXT: usize = 40;
const OUTSIDE_IN_TEXT: usize = 5;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Compare with this commit, as well as with the recording
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Run those tests, as `noren run` does
    #[arg(long)]
    run: bool,
    /// Accept that packages outside the recording may link the change
    #[arg(long)]
    recorded_only: bool,
    /// Flags for `go test`, on top of the recorded ones, such as "-short -tags=db"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    go_flags: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    tests: Vec<TestRow<'a>>,
    /// The packages that changed code is built into, with the reason if one is selected whole.
    packages: Vec<PackageRow<'a>>,
    skipped: usize,
    left_out: usize,
    /// Packages with tests and no recording, whose tests are among those selected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unrecorded: Vec<&'a str>,
    /// Recorded packages whose tests can no longer run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    out_of_reach: Vec<String>,
    /// Packages outside the recording that link the change.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    outside: &'a [String],
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct TestRow<'a> {
    package: &'a str,
    name: String,
    reason: &'a str,
}

#[derive(Serialize)]
struct PackageRow<'a> {
    package: &'a str,
    whole: Option<&'a str>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let reading = &arguments.inputs.reading;
    let settings = reading.settings(arguments.since.as_deref(), arguments.go_flags.as_deref())?;
    let session = inputs::open(with_every_file(arguments.inputs.options()?), settings)?;
    let mut impact = Impact::of(&session)?;
    if arguments.recorded_only {
        impact.outside.clear();
        if arguments.run {
            Rerun::accept_outside(&session)?;
        }
    }

    let basis = if arguments.inputs.paths.is_empty() {
        Basis::Project
    } else {
        Basis::NamedInputs
    };
    if arguments.run
        && let Some(rerun) = Rerun::of_impact(&session, &impact, basis)
    {
        let reporter = Reporter {
            options: reading.options_in(current_folder()?, &[])?,
            level: reading.level,
            output: arguments.output,
            verbose: session.settings().go_flags.get("v").is_some(),
            prints_events: session.settings().go_flags.get("json").is_some(),
        };
        return reporter.report(|observer| rerun.run(&session, observer));
    }
    print(&session, &impact, arguments.output)?;
    Ok(Status::of_inputs(&session))
}

fn print(session: &Session, impact: &Impact, output: Output) -> Result<()> {
    let suite = session.suite();
    let mut tests = impact.tests(session);
    let affected = tests.len();
    let recorded = tests
        .iter()
        .filter(|test| suite.find(test.package, &test.name).is_some())
        .count();
    if !output.json {
        tests.retain(|test| impact.packages[test.package].whole.is_none());
    }
    let left_out = output.or_text_limit(ROWS_IN_TEXT).cut(&mut tests);

    let tests = tests.into_iter().map(
        |AffectedTest {
             package,
             name,
             reason,
         }| TestRow {
            package,
            name,
            reason,
        },
    );
    let packages = impact.packages.iter();
    let packages = packages.map(|(package, affected)| PackageRow {
        package,
        whole: affected.whole.as_deref(),
    });
    let mut warnings = json::warnings(session);
    let lacks_variables = impact.packages.values().any(|it| it.lacks_variables);
    warnings.extend(lacks_variables.then_some(LACKS_VARIABLES));
    let answer = Answer {
        tests: tests.collect(),
        packages: packages.collect(),
        skipped: suite.tests.len() - recorded,
        left_out,
        unrecorded: impact.unrecorded().collect(),
        out_of_reach: impact.out_of_reach(session),
        outside: &impact.outside,
        warnings,
    };
    if lacks_variables && !output.json {
        output::warn(LACKS_VARIABLES);
    }
    output.print(&answer, |out| describe(&answer, affected, out))
}

fn describe(answer: &Answer<'_>, affected: usize, out: &mut dyn Write) -> io::Result<()> {
    for PackageRow { package, whole } in &answer.packages {
        if let Some(reason) = whole
            && !answer.unrecorded.contains(package)
        {
            write_clean(out, &format!("All of {package}: {reason}"))?;
        }
    }
    for package in &answer.out_of_reach {
        write_clean(
            out,
            &format!("Could not tell of {package}: `go` no longer finds it"),
        )?;
    }
    let rows = answer
        .tests
        .iter()
        .map(|test| row![test.name, test.package, test.reason]);
    write_table(out, "<<<", rows)?;
    write_left_out(out, answer.left_out)?;
    if !answer.unrecorded.is_empty() {
        writeln!(
            out,
            "Never recorded, so selected whole; `noren run` records them:"
        )?;
        for package in &answer.unrecorded {
            write_clean(out, &format!("  {package}"))?;
        }
    }
    if !answer.outside.is_empty() {
        let names = some_of(answer.outside, OUTSIDE_IN_TEXT);
        write_clean(
            out,
            &format!("Outside the recording, and not selected: {names}"),
        )?;
    }
    writeln!(
        out,
        "{} affected; {} can be skipped.",
        count(affected, "test"),
        answer.skipped
    )
}
