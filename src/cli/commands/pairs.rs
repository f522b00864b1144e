//! `noren pairs`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::{DataAccess, DataPair, Operation, PairStatus, SharedData};
use crate::base::observer::Observer;
use crate::base::paths::file_name;
use crate::base::text::count;
use crate::cli::inputs::Inputs;
use crate::cli::json::{self, TestName};
use crate::cli::output::{Output, row, warn, write_left_out, write_table};
use crate::cli::progress::cancel_on_signal;
use crate::cli::status::Status;
use crate::model::Suite;
use crate::source::SourceState;
use crate::task::shared_data::shared_data;
use crate::workspace::Loaded;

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
    status: PairStatus,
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

/// One field or variable, with the letters of what each function does to it.
struct Column<'a> {
    field: &'a str,
    letters: BTreeMap<&'a str, String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let session = arguments
        .inputs
        .open_with(None, arguments.go_flags.as_deref())?;
    let output = arguments.output;
    let cancel = cancel_on_signal()?;
    let shared = shared_data(&session, Observer::silent(&cancel))?;
    warn_of_stale_file(session.loaded());

    let is_wanted = |access: &DataAccess| {
        arguments
            .data
            .as_ref()
            .is_none_or(|part| access.data.contains(part))
    };
    let all: Vec<&DataPair> = shared
        .pairs
        .iter()
        .filter(|pair| is_wanted(&shared.accesses[pair.first]))
        .collect();
    let mut shown = all.clone();
    if !output.json {
        shown.retain(|pair| pair.trying != PairStatus::Tried);
    }
    let left_out = output.or_text_limit(PAIRS_IN_TEXT).cut(&mut shown);
    let accesses = shared.accesses.iter().filter(|access| is_wanted(access));
    let listing = Answer {
        pairs: shown
            .iter()
            .map(|pair| PairRow::of(&shared, session.suite(), pair))
            .collect(),
        matrix: accesses
            .map(|access| Cell {
                data: &access.data,
                end: End::of(access),
            })
            .collect(),
        left_out,
        warnings: json::warnings(&session),
    };

    output.print(&listing, |out| {
        write_untried(&listing, out)?;
        let owners = all
            .iter()
            .map(|pair| owner_of(&shared.accesses[pair.first].data));
        write_matrices(owners.unique().collect(), &listing.matrix, output, out)?;
        write_totals(&all, session.suite(), out)
    })?;
    Ok(Status::of_inputs(&session))
}

fn warn_of_stale_file(loaded: &Loaded) {
    let mut files = loaded.coverage.files.iter_enumerated();
    if let Some((_, file)) =
        files.find(|(id, _)| loaded.sources.known_state(*id) == Some(SourceState::Stale))
    {
        warn(&format!(
            "{} changed since it was recorded; run `noren run --pairs`",
            file.name
        ));
    }
}

impl<'a> End<'a> {
    fn of(access: &'a DataAccess) -> Self {
        Self {
            function: &access.function,
            operation: access.operation,
            package: &access.package,
            file: &access.file,
            line: access.line,
        }
    }

    fn action(&self) -> String {
        format!("{} {}s", self.function, self.operation.name())
    }

    fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl<'a> PairRow<'a> {
    pub fn of(shared: &'a SharedData, suite: &'a Suite, pair: &DataPair) -> Self {
        let first = &shared.accesses[pair.first];
        Self {
            data: &first.data,
            first: End::of(first),
            second: End::of(&shared.accesses[pair.second]),
            status: pair.trying,
            tests: TestName::all(suite, &pair.tests),
        }
    }
}

pub fn write_pairs<'a>(
    pairs: impl IntoIterator<Item = &'a PairRow<'a>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rows = Vec::new();
    for PairRow {
        data,
        first,
        second,
        ..
    } in pairs
    {
        let data = format!("  {}", file_name(data));
        rows.push(row![
            data,
            first.action(),
            first.place(),
            "then",
            second.action(),
            second.place()
        ]);
    }
    write_table(out, "<<<<<<", rows)
}

fn write_untried(listing: &Answer<'_>, out: &mut dyn Write) -> io::Result<()> {
    let sections = [
        (PairStatus::Untried, "No test tries"),
        (
            PairStatus::OrderUnknown,
            "A test runs both, in an order that is not known",
        ),
    ];
    for (status, heading) in sections {
        let pairs = Vec::from_iter(listing.pairs.iter().filter(|pair| pair.status == status));
        if !pairs.is_empty() {
            writeln!(out, "{heading}")?;
            write_pairs(pairs, out)?;
        }
    }
    write_left_out(out, listing.left_out)
}

fn write_totals(pairs: &[&DataPair], suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    let with = |status: PairStatus| pairs.iter().filter(|pair| pair.trying == status).count();
    let all = count(pairs.len(), "pair");
    write!(
        out,
        "\n{all}: {} tried, {} untried",
        with(PairStatus::Tried),
        with(PairStatus::Untried)
    )?;
    let unknown = with(PairStatus::OrderUnknown);
    if unknown > 0 || !suite.has_orders() {
        write!(
            out,
            ", {unknown} with the order unknown; `noren run --pairs` records it"
        )?;
    }
    writeln!(out, ".")
}

/// The struct of a field, or the package of a variable.
fn owner_of(data: &str) -> &str {
    data.rsplit_once('.').map_or("", |(owner, _)| owner)
}

fn write_matrices(
    mut owners: Vec<&str>,
    cells: &[Cell<'_>],
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let left_out = output.or_text_limit(TABLES_IN_TEXT).cut(&mut owners);
    for owner in owners {
        for columns in columns_of(owner, cells).chunks(COLUMNS) {
            writeln!(out)?;
            write_matrix(owner, columns, output, out)?;
        }
    }
    if left_out > 0 {
        writeln!(
            out,
            "… and {}; raise --limit, or use --data",
            count(left_out, "more table")
        )?;
    }
    Ok(())
}

fn columns_of<'a>(owner: &str, cells: &[Cell<'a>]) -> Vec<Column<'a>> {
    let mut columns: BTreeMap<&str, Column<'_>> = BTreeMap::new();
    for cell in cells.iter().filter(|cell| owner_of(cell.data) == owner) {
        let field = cell.data.rsplit('.').next().unwrap_or_default();
        let column = columns.entry(field).or_insert(Column {
            field,
            letters: BTreeMap::new(),
        });
        column
            .letters
            .entry(cell.end.function)
            .or_default()
            .push_str(cell.end.operation.letter());
    }
    columns.into_values().collect()
}

fn write_matrix(
    owner: &str,
    columns: &[Column<'_>],
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let functions: BTreeSet<&str> = columns
        .iter()
        .flat_map(|column| column.letters.keys().copied())
        .collect();
    let mut functions = Vec::from_iter(functions);
    let only_reads = |function: &&str| {
        let mut letters = columns
            .iter()
            .filter_map(|column| column.letters.get(function));
        letters.all(|letters| letters == "R")
    };
    functions.sort_by_key(only_reads);
    let left_out = output.or_text_limit(FUNCTIONS_IN_TEXT).cut(&mut functions);

    let mut head = row![file_name(owner)];
    head.extend(columns.iter().map(|column| column.field.to_owned()));
    let mut rows = vec![head];
    for function in functions {
        let mut cells = row![format!("  {function}")];
        for column in columns {
            cells.push(
                column
                    .letters
                    .get(function)
                    .map_or("·", String::as_str)
                    .to_owned(),
            );
        }
        rows.push(cells);
    }
    write_table(out, &"<".repeat(columns.len() + 1), rows)?;
    write_left_out(out, left_out)
}
