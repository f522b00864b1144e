//! `noren check`: the gate's answer for people, scripts, a pull request and GitHub Actions.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::base::text::{clean, code_span, count, percent};
use crate::cli::evidence_args::RunningArguments;
use crate::cli::inputs::{self, Inputs};
use crate::cli::output::{self, Output, write_clean, write_left_out, write_lines};
use crate::cli::progress::{cancel_on_signal, with_status_line};
use crate::cli::status::Status;
use crate::cli::thresholds::Thresholds;
use crate::model::TestKey;
use crate::query::Conclusion;
use crate::query::gate::{self, Accepted, Finding, Gate, Problem};
use crate::query::gone::Account;
use crate::query::new_tests::Merit;
use crate::query::prune::Grade;
use crate::task::{self, gate::GateRequest};
use crate::workspace::Options;

/// A comment on a pull request has a limit of its own, and an agent's context does.
const FINDINGS_IN_TEXT: usize = 50;
const ACCEPTED_IN_TEXT: usize = 20;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Judge the lines and tests that are new since this commit
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Also find the coverage that was lost and the tests that are gone since this recording
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    running: RunningArguments,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
    /// Annotations, in GitHub Actions
    Github,
}

#[derive(Default, Serialize)]
struct Answer {
    passed: bool,
    findings: Vec<FindingRow>,
    accepted: Vec<AcceptedRow>,
    notes: Vec<String>,
    undecided: Vec<String>,
    statements: u64,
    covered_statements: u64,
    changed_lines: Option<usize>,
    covered_changed_lines: Option<usize>,
    new_tests: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests_not_run: Option<usize>,
    left_out: usize,
    #[serde(skip)]
    accepted_left_out: usize,
}

#[derive(Default, Serialize)]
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

/// Of a test that is gone since the baseline.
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
    let thresholds = arguments.thresholds.or(reading.config(&options)?.check);
    let mut baseline = None;
    if let Some(path) = &arguments.baseline {
        let earlier = Options {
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
        baseline: baseline.as_ref(),
    };
    let gate = match &session {
        Ok(session) => with_status_line(&*cancel_on_signal()?, |observer| {
            task::gate::gate(session, &request, observer)
        }),
        Err(error) => Gate::undecided(Conclusion::of_error(error)),
    };

    let format = if arguments.output.json {
        Format::Json
    } else {
        arguments.format
    };
    let mut answer = Answer::of(&gate);
    let limited = match format {
        Format::Text | Format::Markdown => arguments.output.or_text_limit(FINDINGS_IN_TEXT),
        Format::Json | Format::Github => arguments.output,
    };
    answer.left_out = limited.cut(&mut answer.findings);
    answer.accepted_left_out = match format {
        Format::Json => arguments.output.cut(&mut answer.accepted),
        _ => arguments
            .output
            .or_text_limit(ACCEPTED_IN_TEXT)
            .cut(&mut answer.accepted),
    };
    match format {
        Format::Text => output::print(|out| answer.write_text(out))?,
        Format::Json => output::print_json(&answer)?,
        Format::Markdown => output::print(|out| answer.write_markdown(out))?,
        Format::Github => {
            let prefix = session
                .as_ref()
                .map(gate::path_in_repository)
                .unwrap_or_default();
            output::print(|out| answer.write_annotations(&prefix, out))?;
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

    /// Why each new test passed, and what the gate could not know.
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

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        write_lines(out, &self.remarks())?;
        for finding in &self.findings {
            match finding.place() {
                Some(place) => write_clean(out, &format!("{place}: {}", finding.message))?,
                None => write_clean(out, &finding.message)?,
            }
        }
        write_lines(out, &self.undecided)?;
        write_left_out(out, self.left_out)?;
        writeln!(out, "{}", self.headline())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "**{}**\n", self.headline())?;
        for finding in &self.findings {
            let message = code_span(&finding.message);
            match finding.place() {
                Some(place) => writeln!(out, "- {}: {message}", code_span(&place))?,
                None => writeln!(out, "- {message}")?,
            }
        }
        for doubt in &self.undecided {
            writeln!(out, "- {}", code_span(doubt))?;
        }
        if self.left_out > 0 {
            writeln!(out, "- and {} more", self.left_out)?;
        }
        for remark in self.remarks() {
            writeln!(out, "- {}", code_span(&remark))?;
        }
        Ok(())
    }

    /// GitHub wants paths from the top of the repository, which `prefix` leads from.
    fn write_annotations(&self, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
        for finding in &self.findings {
            write!(out, "::error ")?;
            if let (Some(file), Some(line)) = (&finding.file, finding.line) {
                let file = annotation_property(&format!("{prefix}{file}"));
                write!(
                    out,
                    "file={file},line={line},endLine={},",
                    finding.end_line.unwrap_or(line)
                )?;
            }
            let title = finding.kind.replace('_', " ");
            // GitHub keeps ten annotations of a step, and its log shows only their messages.
            let message = match finding.place() {
                Some(place) => format!("{prefix}{place}: {}", finding.message),
                None => finding.message.clone(),
            };
            writeln!(out, "title=noren%3A {title}::{}", annotation_data(&message))?;
        }
        for doubt in &self.undecided {
            writeln!(
                out,
                "::error title=noren could not tell::{}",
                annotation_data(doubt)
            )?;
        }
        for remark in self.remarks() {
            writeln!(out, "::notice title=noren::{}", annotation_data(&remark))?;
        }
        writeln!(out, "{}", self.headline())
    }
}

impl AcceptedRow {
    fn of(accepted: &Accepted) -> Self {
        let place = accepted.place.as_ref();
        Self {
            test: accepted.test.clone(),
            kind: accepted.merit.kind(),
            reason: accepted.merit.to_string(),
            file: place.map(|place| place.file.clone()),
            line: place.map(|place| place.line),
            gone: match &accepted.merit {
                Merit::Pruned(account) => Some(GoneFields::of(account)),
                _ => None,
            },
        }
    }
}

impl GoneFields {
    fn of(account: &Account) -> Self {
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
                Problem::TestGone(gone) => Some(GoneFields::of(&gone.account)),
                _ => None,
            },
        }
    }

    fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        let line = self.line?;
        Some(match self.end_line {
            Some(end) if end > line => format!("{file}:{line}-{end}"),
            _ => format!("{file}:{line}"),
        })
    }
}

fn annotation_data(words: &str) -> String {
    let escaped = words
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    clean(&escaped).into_owned()
}

fn annotation_property(words: &str) -> String {
    annotation_data(words)
        .replace(':', "%3A")
        .replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown_and_in_annotations() {
        let finding = FindingRow {
            kind: "a_b",
            message: "T/``@all<b>\n::stop-commands::50%".to_owned(),
            file: Some("a,b:c%.go".to_owned()),
            line: Some(3),
            ..FindingRow::default()
        };
        let answer = Answer {
            findings: vec![finding],
            ..Answer::default()
        };

        let mut page = Vec::new();
        answer.write_markdown(&mut page).unwrap();
        assert!(
            page.ends_with(
                "- ` a,b:c%.go:3 `: ``` T/``@all<b>␊::stop-commands::50% ```\n".as_bytes()
            )
        );

        let mut log = Vec::new();
        answer.write_annotations("sub/", &mut log).unwrap();
        assert!(log.starts_with(
            b"::error file=sub/a%2Cb%3Ac%25.go,line=3,endLine=3,title=noren%3A a b\
              ::sub/a,b:c%25.go:3: T/``@all<b>%0A::stop-commands::50%25\n"
        ));
    }

    #[test]
    fn the_message_of_an_annotation_has_its_place() {
        let finding = |file: Option<&str>, end_line| FindingRow {
            message: "wrong".to_owned(),
            file: file.map(str::to_owned),
            line: Some(3),
            end_line: Some(end_line),
            ..FindingRow::default()
        };
        let answer = Answer {
            findings: vec![
                finding(Some("a.go"), 3),
                finding(Some("p/b.go"), 5),
                finding(None, 3),
            ],
            ..Answer::default()
        };
        let mut log = Vec::new();
        answer.write_annotations("", &mut log).unwrap();
        let log = String::from_utf8(log).unwrap();
        let messages: Vec<&str> = log
            .lines()
            .filter_map(|line| line.splitn(3, "::").nth(2))
            .collect();
        assert_eq!(messages, ["a.go:3: wrong", "p/b.go:3-5: wrong", "wrong"]);
    }
}
