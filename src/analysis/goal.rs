//! What a plan is asked to achieve.

use std::sync::Arc;

use serde::Serialize;
use strum::IntoStaticStr;

use super::facts::FactMatrix;
use crate::model::{TestId, TestSet};

#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub by: Criterion,
    pub weigh: Weight,
    pub pinned: TestSet,
    /// Tests that are treated as unsound: they are kept, and stand in for nothing.
    pub distrusted: Vec<TestId>,
    /// Groups of sound tests of which one each must stay, such as those that kill one mutant.
    pub one_of: Vec<Vec<TestId>>,
    /// The facts of all tests, which only [`Criterion::Facts`] needs.
    pub facts: Arc<FactMatrix>,
}

/// What the kept tests must preserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Criterion {
    #[default]
    Blocks,
    /// Every block, and roughly how often it runs.
    Hits,
    /// Every block, and exactly how often it runs.
    Counts,
    /// Every block, and every order of operations on shared data.
    Pairs,
    /// Every block, and every fact.
    Facts,
}

impl Criterion {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn stricter(self) -> Option<Self> {
        match self {
            Self::Blocks => Some(Self::Hits),
            Self::Hits => Some(Self::Counts),
            Self::Counts | Self::Pairs | Self::Facts => None,
        }
    }
}

/// What to make smallest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    #[default]
    Tests,
    /// The sum of their recorded durations.
    Time,
}
