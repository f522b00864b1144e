//! `noren impact`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::run::record_and_report;
use crate::base::text;
use crate::base::text::count;
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::gotool::graph::Graph;
use crate::gotool::{GoArguments, Toolchain, selector};
use crate::query::impact::{Affected, impact};
use crate::record::Request;
use crate::session::Since;
use crate::source::{Origin, TestFiles};
use crate::workspace::Options;

const ROWS_IN_TEXT: usize = 40;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Add what changed since this commit to what changed since the recording
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Run those tests, as `noren run` does
    #[arg(long)]
    run: bool,
    /// Flags for `go test`, such as "-short -tags=db"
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
    /// Those that changed code is built into, with why if they are selected whole.
    packages: Vec<PackageRow<'a>>,
    skipped: usize,
    left_out: usize,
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
    // A file that is hidden from view still breaks tests.
    let options = Options {
        excludes: Vec::new(),
        hide_generated: false,
        ..arguments.inputs.options()?
    };
    let session = Session::open(options, arguments.inputs.reading.level)?;
    let Session { loaded, analysis } = &session;
    let flags = loaded.as_recorded(GoArguments::from_line(arguments.go_flags.as_deref())?);
    let since = arguments
        .since
        .as_ref()
        .map(|reference| Since::new(loaded, reference))
        .transpose()?;
    let graph = Graph::of(&Toolchain::find(&loaded.root)?, &flags)?;
    let affected = impact(loaded, analysis, &graph, since.as_ref());
    if arguments.run && !affected.is_empty() {
        return record_and_report(
            requests(
                &affected,
                Request {
                    arguments: flags,
                    pairs: analysis.suite.has_orders(),
                    rest_unaffected: arguments.inputs.paths.is_empty(),
                    ..Request::default()
                },
            ),
            &arguments.inputs.reading,
            arguments.output,
            None,
            true,
        );
    }
    let tests: Vec<TestRow<'_>> = affected
        .iter()
        .flat_map(|(package, affected)| rows(&session, &graph, package, affected))
        .collect();
    let selected = tests
        .iter()
        .filter(|test| analysis.suite.find(test.package, &test.name).is_some())
        .count();
    let (all, packages) = (
        tests.len(),
        affected
            .iter()
            .map(|(package, it)| PackageRow {
                package,
                whole: it.whole.as_deref(),
            })
            .collect(),
    );
    let mut answer = Answer {
        tests,
        packages,
        skipped: analysis.tests.len() - selected,
        left_out: 0,
        warnings: session.warnings(),
    };
    if !arguments.output.json {
        answer
            .tests
            .retain(|test| affected[test.package].whole.is_none());
    }
    answer.left_out = arguments
        .output
        .or_text_limit(ROWS_IN_TEXT)
        .cut(&mut answer.tests);
    arguments.output.print(&answer, |answer, out| {
        for it in &answer.packages {
            it.whole.iter().try_for_each(|why| {
                writeln!(
                    out,
                    "{}",
                    text::clean(&format!("All of {}: {why}", it.package))
                )
            })?;
        }
        write_table(
            out,
            "<<<",
            answer
                .tests
                .iter()
                .map(|it| row![it.name, it.package, it.reason]),
        )?;
        write_left_out(out, answer.left_out)?;
        writeln!(
            out,
            "{} affected; {} can be skipped.",
            count(all, "test"),
            answer.skipped
        )
    })?;
    Ok(session.status())
}

/// A selected function stands for its recorded cases, and for itself if it has none.
fn rows<'a>(
    session: &Session,
    graph: &Graph,
    package: &'a str,
    affected: &'a Affected,
) -> Vec<TestRow<'a>> {
    let (suite, mut reasons) = (&session.analysis.suite, BTreeMap::new());
    let mut add = |name: &str, reason: &'a str| {
        let recorded = suite.coverage.find_node(package, name).map(|node| {
            suite
                .under(node)
                .iter()
                .map(|test| suite.name(test))
                .collect()
        });
        recorded
            .unwrap_or_else(|| vec![name])
            .into_iter()
            .for_each(|name| _ = reasons.entry(name.to_owned()).or_insert(reason));
    };
    if let Some(why) = &affected.whole {
        let written = TestFiles::read(&Origin::Disk(graph.0[package].dir.clone()));
        written.tests().into_iter().for_each(|name| add(name, why));
    }
    affected.tests.iter().for_each(|(name, why)| add(name, why));
    reasons
        .into_iter()
        .map(|(name, reason)| TestRow {
            package,
            name,
            reason,
        })
        .collect()
}

fn requests(affected: &BTreeMap<String, Affected>, like: Request) -> Vec<Request> {
    let mut batches: BTreeSet<(&str, Option<String>)> = BTreeSet::new();
    for (package, it) in affected {
        match (&it.whole, it.tests.is_empty()) {
            (Some(_), _) => _ = batches.insert((package, None)),
            (None, true) => _ = batches.insert((package, Some("^$".to_owned()))),
            (None, false) => batches.extend(
                selector::patterns(it.tests.keys().map(String::as_str))
                    .into_iter()
                    .map(|pattern| (&**package, Some(pattern))),
            ),
        }
    }
    like.for_each(
        batches
            .iter()
            .map(|(package, pattern)| (*package, pattern.as_deref())),
    )
}
