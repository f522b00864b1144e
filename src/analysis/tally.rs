//! Totals by class and by verdict.

use std::iter::Sum;
use std::ops::Index;

use serde::{Serialize, Serializer};

use super::verdict::{Class, Verdict};
use crate::base::text;

/// Statements per class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    by_class: [u64; Class::ALL.len()],
}

impl Tally {
    pub fn add(&mut self, class: Class, statements: u32) {
        self.by_class[class as usize] += u64::from(statements);
    }

    pub fn statements(&self) -> u64 {
        self.by_class.iter().sum()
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
        &self.by_class[class as usize]
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            for (total, statements) in sum.by_class.iter_mut().zip(tally.by_class) {
                *total += statements;
            }
        }
        sum
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Class::ALL.map(|class| (class, self[class])))
    }
}

/// Tests per verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerdictTally {
    by_verdict: [usize; Verdict::ALL.len()],
}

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
        &self.by_verdict[verdict as usize]
    }
}

impl FromIterator<Verdict> for VerdictTally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            tally.by_verdict[verdict as usize] += 1;
        }
        tally
    }
}

impl Serialize for VerdictTally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Verdict::ALL.map(|verdict| (verdict, self[verdict])))
    }
}
