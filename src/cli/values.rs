//! How the command line spells and explains the values of the layers below, which know nothing of clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::analysis::{Criterion, Verdict, Weight};
use crate::model::Level;
use crate::task::gate::Rule;

impl ValueEnum for Level {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Leaf, Self::Top]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Leaf => "leaf",
            Self::Top => "top",
        }))
    }
}

impl ValueEnum for Verdict {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl ValueEnum for Criterion {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Blocks,
            Self::Hits,
            Self::Counts,
            Self::Pairs,
            Self::Facts,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let help = match self {
            Self::Blocks => "Every block that runs",
            Self::Hits => "Also roughly how often: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 or more times",
            Self::Counts => "Also exactly how often",
            Self::Pairs => {
                "Every block, and every pair of operations on shared data that `noren run --pairs` saw"
            }
            Self::Facts => "Every block, and every fact that `noren run --facts` saw",
        };
        Some(PossibleValue::new(self.name()).help(help))
    }
}

impl ValueEnum for Weight {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Tests, Self::Time]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Tests => PossibleValue::new("tests").help("The number of tests"),
            Self::Time => PossibleValue::new("time").help("Their recorded durations"),
        })
    }
}

impl ValueEnum for Rule {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Facts, Self::Blocks]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Facts => PossibleValue::new("facts")
                .help("A block, a fact or a check, or a failure on the code before the change"),
            Self::Blocks => PossibleValue::new("blocks").help("A block. No test is run"),
        })
    }
}
