//! `noren mutate`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::analysis::MutantStatus;
use crate::base::shard::Shard;
use crate::base::text::count;
use crate::cli::evidence_args::{MutantArguments, RunningArguments};
use crate::cli::findings::{FindingsFormat, FindingsReport, ReportItem, Severity};
use crate::cli::inputs::{self, Inputs};
use crate::cli::json::{self, PlacedTest, TestName};
use crate::cli::output::{
    self, Output, row, write_clean, write_left_out, write_lines, write_table,
};
use crate::cli::progress::with_status_line;
use crate::cli::status::Status;
use crate::cli::survivors::SurvivorRow;
use crate::cli::thresholds::Percent;
use crate::model::{TestId, TestSet};
use crate::query::mutants::{DiffPart, MutantFilter, MutantTotals, Survivor, TriedMutant};
use crate::query::{Conclusion, gate};
use crate::session::Session;
use crate::task::mutate::{EarlierResults, MutateRequest, Mutated, TestsToTry, mutate};

const SURVIVORS_IN_TEXT: usize = 10;
const SURVIVORS_IN_MARKDOWN: usize = 50;
const UNNOTICING_IN_TEXT: usize = 10;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Compare with this commit: mutate the changed lines, and what deleted or edited tests ran
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Try only this mutant, even if it has a result
    #[arg(long, value_name = "ID")]
    id: Vec<String>,
    /// Do only the Ith of N shares of the mutants
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Fail if tests kill less than this share of the mutants
    #[arg(long, value_name = "PERCENT")]
    min_score: Option<Percent>,
    /// Try each mutant on every test that it could affect, to learn which tests check each line
    #[arg(long)]
    each_test: bool,
    /// Show every survivor of every line, and the unresolved mutants
    #[arg(long)]
    all: bool,
    /// Reuse no earlier result
    #[arg(long, conflicts_with = "no_run")]
    again: bool,
    #[command(flatten)]
    mutants: MutantArguments,
    #[command(flatten)]
    running: RunningArguments,
    /// How to write the survivors
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    passed: bool,
    #[serde(with = "CountsJson")]
    mutants: MutantTotals,
    /// The share of the mutants that were killed, in percent. `None` until all have been tried.
    score: Option<f64>,
    run_now: usize,
    survivors: Vec<SurvivorRow<'a>>,
    left_out: usize,
    notices_nothing: Vec<UnnoticingRow<'a>>,
    results: Vec<ResultRow<'a>>,
    notes: &'a [String],
    undecided: &'a [String],
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(remote = "MutantTotals")]
struct CountsJson {
    killed: usize,
    survived: usize,
    unresolved: usize,
    uncovered: usize,
    untried: usize,
}

#[derive(Serialize)]
struct UnnoticingRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reason: String,
}

/// The tests that are each known to fail with a mutant, by how they do.
#[derive(Serialize)]
struct FailingTests<'a> {
    checked_by: Vec<TestName<'a>>,
    crashed: Vec<TestName<'a>>,
}

#[derive(Serialize)]
struct ResultRow<'a> {
    id: &'a str,
    file: &'a str,
    line: u32,
    operator: &'static str,
    original: &'a str,
    replacement: &'a str,
    result: &'static str,
    killed_by: Option<PlacedTest<'a>>,
    /// How the mutant was killed, or why it is unresolved.
    cause: Option<String>,
    /// Only with `--each-test`, as a mutant otherwise meets no test after its first killer.
    #[serde(flatten)]
    failing: Option<FailingTests<'a>>,
}

/// The results of `noren mutate` that are to be printed, in any format.
struct MutatePrinter<'a> {
    session: &'a Session,
    arguments: &'a Arguments,
    mutated: &'a Mutated,
    shown: Vec<&'a Survivor>,
    left_out: usize,
    doubts: Vec<String>,
    min_score: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, scope) = arguments.inputs.with_scope()?;
    let reading = &arguments.inputs.reading;
    let min_score = arguments.min_score.or(reading.config(&options)?.min_score);
    let settings = reading.settings(
        arguments.since.as_deref(),
        arguments.running.go_flags.as_deref(),
    )?;
    let session = inputs::open(options, settings)?;
    let request = MutateRequest {
        choice: MutantFilter {
            scope,
            ids: arguments.id.clone(),
            shard: arguments.shard,
            diff_part: DiffPart::WithFormerTests,
        },
        tests_to_try: if arguments.each_test {
            TestsToTry::Each
        } else {
            TestsToTry::UntilOneKills
        },
        running: arguments.running.running(),
        earlier_results: if arguments.again || !arguments.id.is_empty() {
            EarlierResults::TriedAgain
        } else {
            EarlierResults::Reused
        },
        min_score: min_score.map(|percent| percent.value),
        limits: arguments.mutants.limits(&arguments.inputs)?,
    };
    let cancel = arguments.mutants.cancel_on_signal_or_budget()?;
    let mutated = with_status_line(&cancel, |observer| mutate(&session, &request, observer))?;

    let format = arguments.format.or_json(arguments.output);
    let mut shown: Vec<&Survivor> = mutated.mutant_results.survivors.iter().collect();
    let mut limited = arguments.output;
    if !arguments.all && arguments.id.is_empty() && format != FindingsFormat::Json {
        shown.retain(|survivor| survivor.leads_its_line);
        match format {
            FindingsFormat::Text => limited = limited.or_text_limit(SURVIVORS_IN_TEXT),
            FindingsFormat::Markdown => limited = limited.or_text_limit(SURVIVORS_IN_MARKDOWN),
            FindingsFormat::Json | FindingsFormat::Github => {}
        }
    }
    let sheet = MutatePrinter {
        session: &session,
        arguments,
        mutated: &mutated,
        left_out: limited.cut(&mut shown),
        shown,
        doubts: mutated
            .conclusion
            .doubts()
            .iter()
            .map(ToString::to_string)
            .collect(),
        min_score: request.min_score,
    };
    match format {
        FindingsFormat::Text => output::print(|out| sheet.describe(out))?,
        FindingsFormat::Json => output::print_json(&sheet.answer())?,
        FindingsFormat::Markdown => output::print(|out| sheet.findings().write_markdown(out))?,
        FindingsFormat::Github => {
            let prefix = gate::path_in_repository(&session);
            output::print(|out| sheet.findings().write_annotations(&prefix, out))?;
        }
    }
    Ok(Status::from(&mutated.conclusion))
}

impl MutatePrinter<'_> {
    fn answer(&self) -> Answer<'_> {
        let mutant_results = &self.mutated.mutant_results;
        let counts = mutant_results.counts;
        let has_score = counts.all() > 0 && !mutant_results.is_unfinished();
        let rows = mutant_results.all.iter().map(|tried| ResultRow {
            failing: self.arguments.each_test.then(|| self.failing_tests(tried)),
            ..ResultRow::of(self.session, tried)
        });
        let mut results = rows.collect();
        self.arguments.output.cut(&mut results);
        Answer {
            passed: self.mutated.conclusion == Conclusion::Holds,
            mutants: counts,
            score: has_score.then(|| 100.0 * counts.killed as f64 / counts.all() as f64),
            run_now: self.mutated.run_now,
            survivors: self
                .shown
                .iter()
                .map(|survivor| SurvivorRow::of(self.session, survivor))
                .collect(),
            left_out: self.left_out,
            notices_nothing: self.unnoticing_rows(),
            results,
            notes: &mutant_results.notes,
            undecided: &self.doubts,
            warnings: json::warnings(self.session),
        }
    }

    fn failing_tests(&self, tried: &TriedMutant) -> FailingTests<'_> {
        let names = |tests: &TestSet| {
            let name = |test: TestId| TestName::of(self.session.suite(), test);
            tests.iter().map(name).collect()
        };
        FailingTests {
            checked_by: names(&tried.checking),
            crashed: names(&tried.crashing),
        }
    }

    fn unnoticing_rows(&self) -> Vec<UnnoticingRow<'_>> {
        let tests = self.mutated.mutant_results.notices_nothing.iter();
        let rows = tests.map(|(&test, reason)| UnnoticingRow {
            test: PlacedTest::of(self.session, test),
            reason: reason.to_string(),
        });
        rows.collect()
    }

    fn write_unnoticing(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut tests = self.unnoticing_rows();
        if tests.is_empty() {
            return Ok(());
        }
        writeln!(out, "Tests that notice nothing ({}):", tests.len())?;
        let mut limited = self.arguments.output;
        if !self.arguments.all {
            limited = limited.or_text_limit(UNNOTICING_IN_TEXT);
        }
        let left_out = limited.cut(&mut tests);
        let cells = |one: &UnnoticingRow<'_>| {
            row![
                format!("  {}", one.test.label()),
                one.test.place(),
                one.reason
            ]
        };
        write_table(out, "<<<", tests.iter().map(cells))?;
        write_left_out(out, left_out)?;
        writeln!(out)
    }

    fn headline(&self) -> String {
        let mutant_results = &self.mutated.mutant_results;
        let counts = mutant_results.counts;
        let score = counts.score();
        match (&self.mutated.conclusion, self.min_score) {
            (Conclusion::Undecided(_), _) if counts.all() == 0 => {
                "noren mutate could not tell".to_owned()
            }
            (Conclusion::Undecided(_), _) => format!("noren mutate could not tell. {counts}"),
            (Conclusion::Fails, Some(least)) => {
                format!("{counts}. The score is {score}, below {least}%")
            }
            _ if counts.all() == 0 => "There is no mutant to try".to_owned(),
            _ => format!("{counts}. The score is {score}"),
        }
    }

    fn findings(&self) -> FindingsReport<'_> {
        let item = |survivor: &&Survivor| ReportItem {
            kind: "survivor",
            message: survivor.message(self.session),
            file: Some(&self.session.loaded().coverage.files[survivor.mutant.file].name),
            line: Some(survivor.mutant.mutation.line),
            end_line: None,
        };
        FindingsReport {
            headline: self.headline(),
            items: self.shown.iter().map(item).collect(),
            left_out: self.left_out,
            doubts: &self.doubts,
            remarks: self.mutated.mutant_results.notes.clone(),
            severity: match self.mutated.conclusion {
                Conclusion::Fails => Severity::Error,
                Conclusion::Holds | Conclusion::Undecided(_) => Severity::Warning,
            },
        }
    }

    fn describe(&self, out: &mut dyn Write) -> io::Result<()> {
        let mutant_results = &self.mutated.mutant_results;
        for survivor in &self.shown {
            SurvivorRow::of(self.session, survivor).describe(out)?;
            writeln!(out)?;
        }
        for tried in &mutant_results.all {
            let is_wanted = match &tried.status {
                MutantStatus::Survived(_) => false,
                MutantStatus::Unresolved(_) if self.arguments.all => true,
                _ => !self.arguments.id.is_empty(),
            };
            if is_wanted {
                ResultRow::of(self.session, tried).describe(tried, out)?;
            }
        }
        let hidden = mutant_results.survivors.len() - self.shown.len();
        if hidden > 0 {
            let more = count(hidden, "more survivor");
            writeln!(
                out,
                "… and {more}; name a file, raise --limit, or give --all"
            )?;
        }
        self.write_unnoticing(out)?;
        write_lines(out, &mutant_results.notes)?;
        write_lines(out, &self.doubts)?;
        writeln!(out, "{}", self.headline())
    }
}

impl<'a> ResultRow<'a> {
    fn of(session: &'a Session, tried: &'a TriedMutant) -> Self {
        let mutant = &tried.mutant;
        let mut row = Self {
            id: &mutant.id,
            file: &session.loaded().coverage.files[mutant.file].name,
            line: mutant.mutation.line,
            operator: mutant.operator.into(),
            original: &mutant.mutation.original,
            replacement: &mutant.mutation.replacement,
            result: (&tried.status).into(),
            killed_by: None,
            cause: None,
            failing: None,
        };
        match &tried.status {
            MutantStatus::Killed(kill) => {
                row.killed_by = Some(PlacedTest::of_node(session, kill.function(session.suite())));
                row.cause = Some(kill.by.to_string());
            }
            MutantStatus::Unresolved(trouble) => row.cause = Some(trouble.to_string()),
            MutantStatus::Survived(_) | MutantStatus::Uncovered | MutantStatus::Untried => {}
        }
        row
    }

    fn describe(&self, tried: &TriedMutant, out: &mut dyn Write) -> io::Result<()> {
        let Self {
            file,
            line,
            result,
            id,
            ..
        } = self;
        let mut words = format!("{file}:{line}: {} is {result}", tried.mutant.change());
        if let Some(test) = &self.killed_by {
            words += &format!(" by {}", test.label());
        }
        if let Some(cause) = &self.cause {
            words += &format!(": {cause}");
        }
        write_clean(out, &format!("{words} ({id})"))
    }
}
