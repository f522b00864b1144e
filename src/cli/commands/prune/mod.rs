//! `noren prune`.

mod advice;
mod deletion;
mod weak;

use std::sync::Arc;

use anyhow::{Result, ensure};
use regex::Regex;

use self::deletion::{Losses, PrintAs, Step};
use crate::cli::evidence_args::{MutantArguments, RunningArguments};
use crate::cli::inputs::{self, Inputs};
use crate::cli::output::Output;
use crate::cli::plan_args::warn_of_idle_patterns;
use crate::cli::progress::with_status_line;
use crate::cli::status::Status;
use crate::query::prune::{Grade, TestsToDelete};
use crate::query::scope::Scope;
use crate::session::Session;
use crate::task::prune::{PruneRequest, prune};
use crate::workspace::Loader;

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(
    after_help = "An INPUT that is a Go file or a package's folder names the code to look at."
)]
pub struct Arguments {
    /// First try mutants and past bugs on the candidates
    #[arg(long, conflicts_with = "no_run")]
    verify: bool,
    #[command(flatten)]
    mutants: MutantArguments,
    /// List every spared test, and not only the first few
    #[arg(long)]
    spared: bool,
    /// Keep the tests whose NAME or PACKAGE.NAME fits, with their subtests
    #[arg(long, value_name = "REGEX")]
    keep: Vec<Regex>,
    #[command(flatten)]
    running: RunningArguments,
    #[command(flatten)]
    deleting: Deleting,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
    /// How to write the answer
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Deleting")]
struct Deleting {
    /// Print the deletion as a patch for `git apply`
    #[arg(long)]
    diff: bool,
    /// Delete the tests and prove the result, or put every file back
    #[arg(long, conflicts_with_all = ["diff", "no_run"])]
    apply: bool,
    /// Which tests to take [default for deleting: copy]
    #[arg(long, value_enum)]
    grade: Option<GradeToTake>,
    /// Take the tests that were dropped in the explorer, and not the advice
    #[arg(long, conflicts_with = "grade")]
    drops: bool,
    /// Delete the dropped tests even if that loses coverage, a mutant or a past bug
    #[arg(long, requires = "drops")]
    allow_loss: bool,
    /// Put back what the last deletion removed
    #[arg(long, conflicts_with_all = ["diff", "apply", "grade", "drops", "verify", "keep", "spared"])]
    undo: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// The description of a pull request that deletes the tests
    Markdown,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum GradeToTake {
    /// Only copies
    Copy,
    /// Copies, and contained tests
    Contained,
    /// Only the tests that check nothing, and whose code others run
    Weak,
}

impl Arguments {
    pub fn undoes(&self) -> bool {
        self.deleting.undo
    }

    fn output(&self) -> Output {
        Output {
            json: self.output.json || self.format == Format::Json,
            ..self.output
        }
    }

    /// How far the flags take a deletion. `None` if only the advice is asked for.
    fn step(&self) -> Option<Step> {
        let deleting = &self.deleting;
        if deleting.apply {
            Some(Step::Apply)
        } else if deleting.diff {
            Some(Step::Diff)
        } else {
            (deleting.drops || self.format == Format::Markdown).then_some(Step::Preview)
        }
    }

    fn request(&self, scope: Scope) -> Result<PruneRequest> {
        let usual = match self.step() {
            Some(_) => Grade::Copy,
            None => Grade::Contained,
        };
        let selection = match self.deleting.grade {
            Some(GradeToTake::Copy) => TestsToDelete::Advice(Grade::Copy),
            Some(GradeToTake::Contained) => TestsToDelete::Advice(Grade::Contained),
            Some(GradeToTake::Weak) => TestsToDelete::Weak,
            None if self.deleting.drops => TestsToDelete::Chosen,
            None => TestsToDelete::Advice(usual),
        };
        ensure!(
            !self.verify || selection != TestsToDelete::Weak,
            "--verify compares a test with its stand-in, and a weak test has none; leave it out"
        );
        let limits = self.verify.then(|| self.mutants.limits(&self.inputs));
        Ok(PruneRequest {
            scope,
            keep: self.keep.clone(),
            selection,
            running: self.running.running(),
            verify: limits.transpose()?,
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, scope) = arguments.inputs.with_scope()?;
    let reading = &arguments.inputs.reading;
    let go_flags = arguments.running.go_flags.as_deref();
    let settings = reading.settings(None, go_flags)?;
    if arguments.undoes() {
        // The backups may outlive the recording.
        let session = Session::new(Arc::new(Loader::new(options)?.load()), settings);
        return deletion::undo(&session, arguments.running.running(), arguments.output());
    }
    let session = inputs::open(options, settings)?;
    warn_of_idle_patterns(&arguments.keep, &session);
    let status = advise(&session, scope, arguments)?;
    Ok(match Status::of_inputs(&session) {
        Status::Fine => status,
        other => other,
    })
}

fn advise(session: &Session, scope: Scope, arguments: &Arguments) -> Result<Status> {
    let cancel = arguments.mutants.cancel_on_signal_or_budget()?;
    let request = arguments.request(scope)?;
    let pruned = with_status_line(&cancel, |observer| prune(session, &request, observer))?;
    let output = arguments.output();
    let Some(step) = arguments.step() else {
        let shape = advice::PrintOptions {
            output,
            lists_all_spared: arguments.spared,
        };
        advice::print(&pruned, shape)?;
        return Ok(Status::from(&pruned.conclusion));
    };
    let shown = match arguments.format {
        Format::Markdown => PrintAs::Description,
        Format::Text | Format::Json => PrintAs::Listing(output),
    };
    let losses = if arguments.deleting.allow_loss {
        Losses::Allowed
    } else {
        Losses::Refused
    };
    deletion::run(&pruned, step, losses, shown)
}
