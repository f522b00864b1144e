//! Totals by class and by verdict.

use std::ops::Index;

use serde::{Serialize, Serializer};

use super::{Class, Verdict};
use crate::base::text;

/// Statements per class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([u64; 5]);

impl Tally {
    pub fn add(&mut self, class: Class, statements: u32) {
        self.0[class as usize] += u64::from(statements);
    }

    pub fn statements(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn covered(&self) -> u64 {
        self.statements() - self[Class::Uncovered]
    }

    pub fn percent(&self) -> String {
        text::percent(self.covered(), self.statements())
    }

    /// The covered share, from 0 to 1. With no statements, nothing is left to cover.
    pub fn share(&self) -> f64 {
        if self.statements() == 0 {
            1.0
        } else {
            self.covered() as f64 / self.statements() as f64
        }
    }
}

impl Index<Class> for Tally {
    type Output = u64;

    fn index(&self, class: Class) -> &u64 {
        &self.0[class as usize]
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| {
            Self(std::array::from_fn(|class| sum.0[class] + next.0[class]))
        })
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Class::ALL.map(|class| (class, self[class])))
    }
}

/// Tests per verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerdictTally([usize; 5]);

impl VerdictTally {
    pub fn redundant(&self) -> usize {
        Verdict::ALL
            .into_iter()
            .filter(|verdict| verdict.is_redundant())
            .map(|verdict| self[verdict])
            .sum()
    }
}

impl Index<Verdict> for VerdictTally {
    type Output = usize;

    fn index(&self, verdict: Verdict) -> &usize {
        &self.0[verdict as usize]
    }
}

impl FromIterator<Verdict> for VerdictTally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        verdicts
            .into_iter()
            .for_each(|verdict| tally.0[verdict as usize] += 1);
        tally
    }
}

impl Serialize for VerdictTally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Verdict::ALL.map(|verdict| (verdict, self[verdict])))
    }
}
