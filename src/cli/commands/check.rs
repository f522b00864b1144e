//! `noren check`: the gate's answer for people, scripts, a pull request and GitHub Actions.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::base::text::{count, percent};
use crate::cli::evidence_args::{ConfinementArguments, RunningArguments};
use crate::cli::findings::{FindingsFormat, FindingsReport, ReportItem, Severity};
use crate::cli::inputs::{self, Inputs};
use crate::cli::output::{self, Output};
use crate::cli::progress::{cancel_on_signal, with_status_line};
use crate::cli::status::Status;
use crate::cli::thresholds::ThresholdArguments;
use crate::model::TestKey;
use crate::query::Conclusion;
use crate::query::gate::{self, Accepted, Finding, Gate, Problem};
use crate::query::gone::GoneStatus;
use crate::query::new_tests::WhyAccepted;
use crate::query::prune::Grade;
use crate::task::{self, gate::GateRequest};
use crate::workspace::LoadOptions;

/// The most findings in text and Markdown. A pull request's comment and an agent's context are both
/// limited.
const FINDINGS_IN_TEXT: usize = 50;
const ACCEPTED_IN_TEXT: usize = 20;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Compare with this commit: judge the changed lines and the new tests
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Also find the coverage that was lost and the tests that are gone since this recording
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    thresholds: ThresholdArguments,
    #[command(flatten)]
    running: RunningArguments,
    #[command(flatten)]
    confinement: ConfinementArguments,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer {
    passed: bool,
    findings: Vec<FindingRow>,
    accepted: Vec<AcceptedRow>,
    notes: Vec<String>,
    undecided: Vec<String>,
    statements: u64,
    covered_statements: u64,
    #[serde(skip)]
    has_linked_packages: bool,
    changed_lines: Option<usize>,
    covered_changed_lines: Option<usize>,
    new_tests: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests_not_run: Option<usize>,
    left_out: usize,
    #[serde(skip)]
    accepted_left_out: usize,
}

#[derive(Serialize)]
struct FindingRow {
    kind: &'static str,
    message: String,
    file: Option<String>,
    line: Option<u32>,
    end_line: Option<u32>,
    test: Option<TestKey>,
    #[serde(flatten)]
    gone: Option<GoneFields>,
}

/// The extra JSON fields of a test that is gone since the baseline.
#[derive(Serialize)]
struct GoneFields {
    grade: Option<Grade>,
    stand_in: Option<TestKey>,
}

#[derive(Serialize)]
struct AcceptedRow {
    test: TestKey,
    kind: &'static str,
    reason: String,
    file: Option<String>,
    line: Option<u32>,
    #[serde(flatten)]
    gone: Option<GoneFields>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = arguments.inputs.options()?;
    let reading = &arguments.inputs.reading;
    let config = reading.config(&options)?;
    let thresholds = arguments.thresholds.or(config.check);
    let mut baseline = None;
    if let Some(path) = &arguments.baseline {
        let earlier = LoadOptions {
            inputs: vec![path.clone()],
            ..options.clone()
        };
        baseline = Some(inputs::open(earlier, reading.settings(None, None)?)?);
    }

    let go_flags = arguments.running.go_flags.as_deref();
    let session = inputs::open(
        options,
        reading.settings(arguments.since.as_deref(), go_flags)?,
    );
    let request = GateRequest {
        thresholds: thresholds.for_gate(),
        rule: thresholds.by.unwrap_or_default(),
        running: arguments.running.running(),
        limits: arguments.confinement.limits(&config),
        baseline: baseline.as_ref(),
    };
    let gate = match &session {
        Ok(session) => with_status_line(&*cancel_on_signal()?, |observer| {
            task::gate::gate(session, &request, observer)
        }),
        Err(error) => Gate::undecided(Conclusion::of_error(error)),
    };

    let format = arguments.format.or_json(arguments.output);
    let mut answer = Answer::of(&gate);
    let limited = match format {
        FindingsFormat::Text | FindingsFormat::Markdown => {
            arguments.output.or_text_limit(FINDINGS_IN_TEXT)
        }
        FindingsFormat::Json | FindingsFormat::Github => arguments.output,
    };
    answer.left_out = limited.cut(&mut answer.findings);
    answer.accepted_left_out = match format {
        FindingsFormat::Json => arguments.output.cut(&mut answer.accepted),
        _ => arguments
            .output
            .or_text_limit(ACCEPTED_IN_TEXT)
            .cut(&mut answer.accepted),
    };
    match format {
        FindingsFormat::Text => output::print(|out| answer.for_people().write_text(out))?,
        FindingsFormat::Json => output::print_json(&answer)?,
        FindingsFormat::Markdown => output::print(|out| answer.for_people().write_markdown(out))?,
        FindingsFormat::Github => {
            let prefix = session
                .as_ref()
                .map(gate::path_in_repository)
                .unwrap_or_default();
            output::print(|out| answer.for_people().write_annotations(&prefix, out))?;
        }
    }
    Ok(Status::from(&gate.conclusion))
}

impl Answer {
    fn of(gate: &Gate) -> Self {
        let diff = gate.figures.diff;
        Self {
            passed: gate.conclusion == Conclusion::Holds,
            findings: gate.findings.iter().map(FindingRow::of).collect(),
            accepted: gate.accepted.iter().map(AcceptedRow::of).collect(),
            notes: gate.notes.clone(),
            undecided: gate
                .conclusion
                .doubts()
                .iter()
                .map(ToString::to_string)
                .collect(),
            statements: gate.figures.statements,
            covered_statements: gate.figures.covered_statements,
            has_linked_packages: gate.figures.has_linked_packages,
            changed_lines: diff.map(|diff| diff.lines),
            covered_changed_lines: diff.map(|diff| diff.covered_lines),
            new_tests: diff.map(|diff| diff.new_tests),
            tests_not_run: Some(gate.figures.tests_left_out).filter(|&tests| tests > 0),
            left_out: 0,
            accepted_left_out: 0,
        }
    }

    fn headline(&self) -> String {
        if !self.undecided.is_empty() {
            return "noren check could not tell".to_owned();
        }
        let verdict = if self.passed {
            "passed".to_owned()
        } else {
            format!(
                "failed with {}",
                count(self.findings.len() + self.left_out, "finding")
            )
        };
        let covered = percent(self.covered_statements, self.statements);
        let mut headline = format!("noren check {verdict}: {covered} covered");
        if self.has_linked_packages {
            headline += " with linked packages";
        }
        if let (Some(covered), Some(all)) = (self.covered_changed_lines, self.changed_lines) {
            headline += &format!(", {covered} of {} covered", count(all, "changed line"));
        }
        if let Some(tests) = self.new_tests {
            headline += &format!(", {}", count(tests, "new test"));
        }
        if let Some(tests) = self.tests_not_run {
            headline += &format!("; -skip or TestMain left out {}", count(tests, "test"));
        }
        headline
    }

    /// The lines that say why each accepted test passed, and what the gate could not know.
    fn remarks(&self) -> Vec<String> {
        let accepted = self.accepted.iter();
        let mut lines: Vec<String> = accepted
            .map(|row| format!("accepted {}: {}", row.test.name, row.reason))
            .collect();
        if self.accepted_left_out > 0 {
            lines.push(format!(
                "accepted {} more; raise --limit to see why",
                self.accepted_left_out
            ));
        }
        lines.extend(self.notes.iter().cloned());
        lines
    }

    fn for_people(&self) -> FindingsReport<'_> {
        FindingsReport {
            headline: self.headline(),
            items: self.findings.iter().map(FindingRow::item).collect(),
            left_out: self.left_out,
            doubts: &self.undecided,
            remarks: self.remarks(),
            severity: Severity::Error,
        }
    }
}

impl AcceptedRow {
    fn of(accepted: &Accepted) -> Self {
        let place = accepted.place.as_ref();
        Self {
            test: accepted.test.clone(),
            kind: accepted.why_accepted.kind(),
            reason: accepted.why_accepted.to_string(),
            file: place.map(|place| place.file.clone()),
            line: place.map(|place| place.line),
            gone: match &accepted.why_accepted {
                WhyAccepted::Pruned(account) => Some(GoneFields::of(account)),
                _ => None,
            },
        }
    }
}

impl GoneFields {
    fn of(account: &GoneStatus) -> Self {
        Self {
            grade: account.grade(),
            stand_in: account.stand_in().cloned(),
        }
    }
}

impl FindingRow {
    fn of(finding: &Finding) -> Self {
        let place = finding.place.as_ref();
        Self {
            kind: finding.problem.kind(),
            message: finding.problem.to_string(),
            file: place.map(|place| place.file.clone()),
            line: place.map(|place| place.line),
            end_line: place.map(|place| place.end_line),
            test: finding.test.clone(),
            gone: match &finding.problem {
                Problem::TestGone(gone) => Some(GoneFields::of(&gone.status)),
                _ => None,
            },
        }
    }

    fn item(&self) -> ReportItem<'_> {
        ReportItem {
            kind: self.kind,
            message: self.message.clone(),
            file: self.file.as_deref(),
            line: self.line,
            end_line: self.end_line,
        }
    }
}
