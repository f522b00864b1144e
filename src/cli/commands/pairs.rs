//! `noren pairs`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::analysis::{Access, DataPair, Operation, SharedData, Trying};
use crate::base::text;
use crate::base::text::count;
use crate::cli::Status;
use crate::cli::inputs::Inputs;
use crate::cli::output::{Output, TestName, complain, row, write_left_out, write_table};
use crate::cli::progress::cancel_on_signal;
use crate::gotool::GoArguments;
use crate::model::Suite;
use crate::source::State;

const PAIRS_IN_TEXT: usize = 12;
const TABLES_IN_TEXT: usize = 2;
const FUNCTIONS_IN_TEXT: usize = 8;
const COLUMNS: usize = 12;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Keep to the variables and fields whose name has this in it
    #[arg(long, value_name = "TEXT")]
    data: Option<String>,
    /// Flags that decide which files are built, such as "-tags=db"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    go_flags: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing<'a> {
    pairs: Vec<PairRow<'a>>,
    matrix: Vec<Cell<'a>>,
    left_out: usize,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct PairRow<'a> {
    data: &'a str,
    first: End<'a>,
    second: End<'a>,
    status: Trying,
    tests: Vec<TestName<'a>>,
}

#[derive(Serialize)]
struct End<'a> {
    function: &'a str,
    operation: Operation,
    package: &'a str,
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct Cell<'a> {
    data: &'a str,
    #[serde(flatten)]
    end: End<'a>,
}

impl<'a> From<&'a Access> for End<'a> {
    fn from(it: &'a Access) -> Self {
        Self {
            function: &it.function,
            operation: it.operation,
            package: &it.package,
            file: &it.file,
            line: it.line,
        }
    }
}

impl<'a> PairRow<'a> {
    pub fn of(shared: &'a SharedData, suite: &'a Suite, pair: &DataPair) -> Self {
        let [first, second] = shared.ends(pair);
        Self {
            data: &first.data,
            first: first.into(),
            second: second.into(),
            status: pair.trying,
            tests: TestName::all(suite, &pair.tests),
        }
    }
}

pub fn write_pairs<'a>(
    pairs: impl Iterator<Item = &'a PairRow<'a>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let end = |end: &End<'_>| {
        [
            format!("{} {}s", end.function, end.operation.name()),
            format!("{}:{}", end.file, end.line),
        ]
    };
    let rows = pairs.map(|it| {
        [
            &[format!("  {}", crate::base::paths::file_name(it.data))][..],
            &end(&it.first),
            &["then".to_owned()],
            &end(&it.second),
        ]
        .concat()
    });
    write_table(out, "<<<<<<", rows)
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments.inputs.open()?;
    let (loaded, suite, output) = (&session.loaded, &session.analysis.suite, arguments.output);
    let shared = loaded.shared_data(
        suite,
        &GoArguments::from_line(arguments.go_flags.as_deref())?,
        &*cancel_on_signal()?,
    )?;
    if let Some(stale) = loaded
        .coverage
        .files
        .indices()
        .find(|&file| loaded.sources.known_state(file) == Some(State::Stale))
    {
        complain(
            "warning",
            &format!(
                "{} changed since it was recorded; run `noren run --pairs`",
                loaded.coverage.files[stale].name
            ),
        );
    }
    let is_wanted = |access: &Access| {
        arguments
            .data
            .as_ref()
            .is_none_or(|wanted| access.data.contains(wanted))
    };
    let all: Vec<&DataPair> = shared
        .pairs
        .iter()
        .filter(|pair| is_wanted(&shared.accesses[pair.first]))
        .collect();
    let mut shown: Vec<&DataPair> = all
        .iter()
        .copied()
        .filter(|pair| output.json || pair.trying != Trying::Tried)
        .collect();
    let left_out = output.or_text_limit(PAIRS_IN_TEXT).cut(&mut shown);
    let listing = Listing {
        pairs: shown
            .iter()
            .map(|pair| PairRow::of(&shared, suite, pair))
            .collect(),
        matrix: shared
            .accesses
            .iter()
            .filter(|access| is_wanted(access))
            .map(|access| Cell {
                data: &access.data,
                end: access.into(),
            })
            .collect(),
        left_out,
        warnings: session.warnings(),
    };
    output.print(&listing, |listing, out| {
        for (status, heading) in [
            (Trying::Untried, "No test tries"),
            (Trying::OrderUnknown, "A test runs both ends, order unknown"),
        ] {
            if listing.pairs.iter().any(|pair| pair.status == status) {
                writeln!(out, "{heading}")?;
                write_pairs(
                    listing.pairs.iter().filter(|pair| pair.status == status),
                    out,
                )?;
            }
        }
        write_left_out(out, left_out)?;
        write_matrices(&shared, &all, &is_wanted, output, out)?;
        let [untried, unknown, tried] = [Trying::Untried, Trying::OrderUnknown, Trying::Tried]
            .map(|status| all.iter().filter(|pair| pair.trying == status).count());
        let unknown = if suite.has_orders() && unknown == 0 {
            String::new()
        } else {
            format!(", {unknown} with the order unknown; `noren run --pairs` records it")
        };
        writeln!(
            out,
            "\n{}: {tried} tried, {untried} untried{unknown}.",
            count(all.len(), "pair")
        )
    })?;
    Ok(session.status())
}

/// A table for each struct, or package of variables, in the order of their first pairs.
fn write_matrices(
    shared: &SharedData,
    pairs: &[&DataPair],
    is_wanted: &dyn Fn(&Access) -> bool,
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    fn halves(access: &Access) -> (&str, &str) {
        access.data.rsplit_once('.').unwrap_or_default()
    }
    let (mut seen, mut owners) = (BTreeSet::new(), Vec::new());
    owners.extend(
        pairs
            .iter()
            .map(|pair| halves(&shared.accesses[pair.first]).0)
            .filter(|owner| seen.insert(*owner)),
    );
    let left_out = output.or_text_limit(TABLES_IN_TEXT).cut(&mut owners);
    for owner in owners {
        let mut cells: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
        for access in shared
            .accesses
            .iter()
            .filter(|access| halves(access).0 == owner && is_wanted(access))
        {
            cells
                .entry(halves(access).1)
                .or_default()
                .entry(&access.function)
                .or_default()
                .push_str(access.operation.letter());
        }
        for columns in Vec::from_iter(&cells).chunks(COLUMNS) {
            let functions: BTreeSet<&str> = columns
                .iter()
                .flat_map(|column| column.1.keys().copied())
                .collect();
            let mut functions = Vec::from_iter(functions);
            let only_reads = |function: &&str| {
                columns
                    .iter()
                    .all(|column| column.1.get(function).is_none_or(|letters| letters == "R"))
            };
            functions.sort_by_key(only_reads);
            let more = output.or_text_limit(FUNCTIONS_IN_TEXT).cut(&mut functions);
            let head = [
                row![crate::base::paths::file_name(owner)],
                columns.iter().map(|column| column.0.to_string()).collect(),
            ]
            .concat();
            let line = |function: &str| {
                [
                    row![format!("  {function}")],
                    columns
                        .iter()
                        .map(|column| column.1.get(function).map_or("·".to_owned(), String::clone))
                        .collect(),
                ]
                .concat()
            };
            writeln!(out)?;
            write_table(
                out,
                &"<".repeat(head.len()),
                [head].into_iter().chain(functions.into_iter().map(line)),
            )?;
            write_left_out(out, more)?;
        }
    }
    if left_out > 0 {
        writeln!(
            out,
            "… and {}; raise --limit, or use --data",
            text::count(left_out, "more table")
        )
    } else {
        Ok(())
    }
}
