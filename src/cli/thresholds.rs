//! The gate's thresholds, from flags or from `[check]` in a config file.

use serde::Deserialize;

use crate::query::gate;
use crate::task::gate::Rule;

#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThresholdArguments {
    /// The least share of all statements that must be covered
    #[arg(long, value_name = "PERCENT")]
    min_coverage: Option<Percent>,
    /// The least share of the changed lines that must be covered [default: 100]
    #[arg(long, value_name = "PERCENT")]
    min_changed_coverage: Option<Percent>,
    /// The most tests that a smallest suite may do without
    #[arg(long, value_name = "N")]
    max_redundant: Option<usize>,
    /// The most new tests that may add nothing [default: 0]
    #[arg(long, value_name = "N")]
    max_new_redundant: Option<usize>,
    /// Also try mutants on the changed lines, and allow this many survivors
    #[arg(long, value_name = "N", requires = "since")]
    max_survivors: Option<usize>,
    /// What a new test must add [default: facts]
    #[arg(long, value_enum, value_name = "WHAT")]
    pub by: Option<Rule>,
    /// Accept a test that is gone since the baseline, if it was a copy or contained there
    #[arg(long)]
    #[serde(default)]
    allow_pruned: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent {
    pub value: f64,
}

impl ThresholdArguments {
    pub fn or(self, other: Self) -> Self {
        Self {
            min_coverage: self.min_coverage.or(other.min_coverage),
            min_changed_coverage: self.min_changed_coverage.or(other.min_changed_coverage),
            max_redundant: self.max_redundant.or(other.max_redundant),
            max_new_redundant: self.max_new_redundant.or(other.max_new_redundant),
            max_survivors: self.max_survivors.or(other.max_survivors),
            by: self.by.or(other.by),
            allow_pruned: self.allow_pruned || other.allow_pruned,
        }
    }

    pub fn for_gate(self) -> gate::Thresholds {
        gate::Thresholds {
            min_coverage: self.min_coverage.map(|percent| percent.value),
            min_changed_coverage: self.min_changed_coverage.map(|percent| percent.value),
            max_redundant: self.max_redundant,
            max_new_redundant: self.max_new_redundant,
            max_survivors: self.max_survivors,
            allows_pruned: self.allow_pruned,
        }
    }
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        if !(0.0..=100.0).contains(&value) {
            return Err("give a percentage from 0 to 100");
        }
        Ok(Self { value })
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
