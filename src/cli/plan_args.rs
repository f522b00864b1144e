//! The arguments that say what a smallest suite must preserve.

use anyhow::Result;
use regex::Regex;

use super::inputs::Inputs;
use super::output::warn;
use crate::analysis::{Criterion, Weight};
use crate::query::commands::FilterFlag;
use crate::query::pins::unmatched_patterns;
use crate::query::smallest_suite::PlanRequest;
use crate::session::Session;

#[derive(Debug, clap::Args)]
pub struct PlanArguments {
    /// What the kept tests must preserve
    #[arg(long, value_enum, default_value_t, value_name = "WHAT")]
    by: Criterion,
    /// What to make smallest
    #[arg(long, value_enum, default_value_t, value_name = "COST")]
    weigh: Weight,
    /// Keep the tests whose NAME or PACKAGE.NAME fits, with their subtests
    #[arg(long, value_name = "REGEX")]
    keep: Vec<Regex>,
    /// Compare with this commit: keep its tests, and judge only the new ones
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum PrintForm {
    /// Name the tests to run
    Run,
    /// Name the tests to leave out, so that new ones run too
    Skip,
}

impl PlanArguments {
    pub fn open(&self, inputs: &Inputs, go_flags: Option<&str>) -> Result<Session> {
        inputs.open_with(self.since.as_deref(), go_flags)
    }

    pub fn request(&self, session: &Session) -> PlanRequest {
        warn_of_idle_patterns(&self.keep, session);
        PlanRequest {
            by: self.by,
            weigh: self.weigh,
            keep: self.keep.clone(),
        }
    }
}

pub fn warn_of_idle_patterns(keep: &[Regex], session: &Session) {
    for pattern in unmatched_patterns(keep, session) {
        warn(&format!(
            "--keep {pattern} fits no test; `noren tests` lists their names"
        ));
    }
}

impl From<PrintForm> for FilterFlag {
    fn from(form: PrintForm) -> Self {
        match form {
            PrintForm::Run => Self::Run,
            PrintForm::Skip => Self::Skip,
        }
    }
}
