//! What one run with no mutant shows of all mutants at once. `assets/mutant/switch.go` writes it.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::ValueEffect;

/// The number of runs at which a site is first logged. It is logged again at each power of two.
const FEW_RUNS: u64 = 128;
/// How many times as often as with no mutant a site must run to count as an endless loop.
const ENDLESS: u64 = 100;

/// What a run with no mutant on showed of each mutant, by its number.
#[derive(Clone, Default)]
pub struct Probe {
    /// Whether the mutant switch wrote a log. Without one, a missing effect means nothing.
    pub has_answered: bool,
    effects: BTreeMap<usize, ValueEffect>,
    /// An upper bound on how often each mutant's code ran.
    runs: BTreeMap<usize, u64>,
    /// The mutants of whole bodies whose functions were called from outside the project's code.
    called: BTreeSet<usize>,
    /// The mutants of whole bodies whose functions ran, and return an error.
    fallible: BTreeSet<usize>,
}

impl Probe {
    pub fn add(&mut self, log: &str) {
        for line in log.lines() {
            self.has_answered |= line == "ready";
            let Some((number, word)) = line.split_once(' ') else {
                continue;
            };
            let Ok(number) = number.parse() else {
                continue;
            };
            if let Ok(runs) = word.parse::<u64>() {
                let known = self.runs.entry(number).or_default();
                *known = runs.saturating_mul(2).max(*known);
            } else if word == "fallible" {
                self.fallible.insert(number);
            } else if word == "called" {
                self.called.insert(number);
            } else if word == "changed" {
                self.effects.insert(number, ValueEffect::Changes);
            } else {
                self.effects.entry(number).or_insert(ValueEffect::MayChange);
            }
        }
    }

    /// The effect that a mutant would have had. `None` if it would have changed nothing.
    pub fn effect(&self, number: usize) -> Option<ValueEffect> {
        if !self.has_answered {
            return Some(ValueEffect::MayChange);
        }
        self.effects.get(&number).copied()
    }

    /// Whether the tests themselves call the function whose whole body this mutant removes.
    pub fn is_called_by_tests(&self, number: usize) -> bool {
        self.called.contains(&number)
    }

    /// Whether the function whose whole body this mutant removes returns an error.
    pub fn returns_error(&self, number: usize) -> bool {
        self.fallible.contains(&number)
    }

    /// How often a mutant's code may run before it counts as an endless loop, if that is known.
    pub fn max_hits(&self, number: usize) -> Option<u64> {
        let usual = self.runs.get(&number).copied().unwrap_or(FEW_RUNS);
        self.has_answered.then(|| usual.saturating_mul(ENDLESS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_clears_a_mutant_only_if_the_probe_was_there() {
        let mut probe = Probe::default();
        assert_eq!(probe.effect(1), Some(ValueEffect::MayChange));
        assert_eq!(probe.max_hits(1), None);

        probe.add("ready\n2 changed\n2 unsure\n3 unsure\n3 128\n3 256\n");
        assert_eq!(probe.effect(1), None);
        assert_eq!(probe.effect(2), Some(ValueEffect::Changes));
        assert_eq!(probe.effect(3), Some(ValueEffect::MayChange));
        assert_eq!(probe.max_hits(2), Some(12_800));
        assert_eq!(probe.max_hits(3), Some(51_200));
    }
}
