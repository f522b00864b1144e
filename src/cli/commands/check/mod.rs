//! `noren check`.

mod findings;
use crate::query::freshness;
mod render;

use std::path::PathBuf;

use anyhow::Result;
use findings::Finding;
use serde::{Deserialize, Serialize};

use crate::cli::inputs::{Inputs, Session};
use crate::cli::output::Output;
use crate::cli::{Status, output};
use crate::session::Since;
use crate::workspace::Options;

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
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

/// From flags, or from `[check]` in a config file.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    /// The least share of all statements that must be covered
    #[arg(long, value_name = "PERCENT")]
    min_coverage: Option<Percent>,
    /// The least share of the changed lines that must be covered [default: 100]
    #[arg(long, value_name = "PERCENT")]
    min_changed_coverage: Option<Percent>,
    /// The most tests that a smallest suite may do without
    #[arg(long, value_name = "N")]
    max_redundant: Option<usize>,
    /// The most new tests that may add no coverage [default: 0]
    #[arg(long, value_name = "N")]
    max_new_redundant: Option<usize>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Percent(f64);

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
    findings: Vec<Finding>,
    /// Why it could not decide.
    undecided: Vec<String>,
    statements: u64,
    covered_statements: u64,
    changed_lines: Option<usize>,
    covered_changed_lines: Option<usize>,
    new_tests: Option<usize>,
    left_out: usize,
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=100.0)
            .contains(&number)
            .then_some(Self(number))
            .ok_or("give a percentage from 0 to 100")
    }
}

impl std::str::FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_end_matches('%')
            .parse()
            .unwrap_or(f64::NAN)
            .try_into()
    }
}

impl Thresholds {
    pub fn or(self, other: Self) -> Self {
        Self {
            min_coverage: self.min_coverage.or(other.min_coverage),
            min_changed_coverage: self.min_changed_coverage.or(other.min_changed_coverage),
            max_redundant: self.max_redundant.or(other.max_redundant),
            max_new_redundant: self.max_new_redundant.or(other.max_new_redundant),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, reading) = (arguments.inputs.options()?, &arguments.inputs.reading);
    let thresholds = arguments.thresholds.or(reading.config(&options)?.check);
    let baseline = arguments
        .baseline
        .clone()
        .map(|path| {
            Session::open(
                Options {
                    inputs: vec![path],
                    ..options.clone()
                },
                reading.level,
            )
        })
        .transpose()?;
    let mut prefix = String::new();
    let judge = || {
        let session = Session::open(options, reading.level)?;
        prefix = crate::git::Git::open(&session.loaded.root)
            .map(|git| git.prefix)
            .unwrap_or_default();
        let since = arguments
            .since
            .as_ref()
            .map(|reference| Since::new(&session.loaded, reference))
            .transpose()?;
        match freshness::doubts(&session, since.as_ref()) {
            undecided if undecided.is_empty() => {
                findings::judge(&session, since.as_ref(), baseline.as_ref(), thresholds)
            }
            undecided => Ok(Answer {
                undecided,
                ..Answer::default()
            }),
        }
    };
    let mut answer = { judge }().unwrap_or_else(|error| Answer {
        undecided: vec![format!("{error:#}")],
        ..Answer::default()
    });
    answer.passed = answer.findings.is_empty() && answer.undecided.is_empty();
    let format = if arguments.output.json {
        Format::Json
    } else {
        arguments.format
    };
    // A comment on a pull request has a limit of its own, and an agent's context does.
    answer.left_out = Output {
        json: matches!(format, Format::Json | Format::Github),
        ..arguments.output
    }
    .or_text_limit(50)
    .cut(&mut answer.findings);
    output::print(|out| match format {
        Format::Text => render::text(&answer, out),
        Format::Json => crate::format::json::write_value(&answer, out),
        Format::Markdown => render::markdown(&answer, out),
        Format::Github => render::github(&answer, &prefix, out),
    })?;
    Ok(match (answer.passed, answer.undecided.is_empty()) {
        (true, _) => Status::Fine,
        (false, true) => Status::Finding,
        (false, false) => Status::Undecided,
    })
}
