//! Pairs of operations on shared data, and the tests that try each.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::model::{BlockId, BlockSet, Suite, TestId, TestSet};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    Create,
    Read,
    Update,
    Delete,
}

/// What one function does to one variable or field, wherever in it that is.
#[derive(Clone, Debug)]
pub struct DataAccess {
    /// The name of the variable or field, with its package's import path.
    pub data: String,
    pub package: String,
    pub function: String,
    pub operation: Operation,
    /// The file of the first such operation, by its path from the root.
    pub file: String,
    pub line: u32,
    pub blocks: BlockSet,
    /// Whether the function only ever makes a new value of the struct, as a constructor does.
    pub fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PairStatus {
    Untried,
    /// Some tests run both ends, and their report does not say in which order.
    OrderUnknown,
    Tried,
}

/// How likely an untried pair is to hide a bug. The riskiest is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    AfterDelete,
    AfterWrite,
    /// One end makes a new value of a struct, which says little about an old one.
    NewValue,
}

#[derive(Debug)]
pub struct DataPair {
    /// The write, as an index into [`SharedData::accesses`]. `second` is the access that follows
    /// it.
    pub first: usize,
    pub second: usize,
    pub trying: PairStatus,
    pub tests: TestSet,
}

#[derive(Debug, Default)]
pub struct SharedData {
    /// All accesses to shared data, sorted by data and function.
    pub accesses: Vec<DataAccess>,
    /// The possible pairs, starting with those that are most worth a new test.
    pub pairs: Vec<DataPair>,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Create, Self::Read, Self::Update, Self::Delete];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn letter(self) -> &'static str {
        match self {
            Self::Create => "C",
            Self::Read => "R",
            Self::Update => "U",
            Self::Delete => "D",
        }
    }
}

impl DataAccess {
    /// The name that recordings give this access.
    pub fn key(&self) -> String {
        format!(
            "{} {}.{} {}",
            self.data,
            self.package,
            self.function,
            self.operation.name()
        )
    }

    /// The data's name without the folders of its import path.
    pub fn short_data(&self) -> &str {
        self.data.rsplit('/').next().unwrap_or_default()
    }

    pub fn same_function(&self, other: &Self) -> bool {
        self.package == other.package && self.function == other.function
    }

    fn is_exported(&self) -> bool {
        self.function
            .split('.')
            .all(|part| part.starts_with(char::is_uppercase))
    }
}

impl SharedData {
    /// Finds and ranks the pairs among `accesses`, which must be sorted by data and function.
    pub fn new(accesses: Vec<DataAccess>, suite: &Suite) -> Self {
        let trials = PairCoverage::new(&accesses, suite);
        let mut shared = Self {
            accesses,
            pairs: Vec::new(),
        };
        let mut pairs: Vec<DataPair> = shared
            .data()
            .into_par_iter()
            .flat_map_iter(|data| shared.possible_pairs(data))
            .map(|ends| trials.describe(ends))
            .collect();
        pairs.par_sort_by_cached_key(|pair| shared.rank(pair));
        for equals in pairs.chunk_by_mut(|a, b| shared.rank(a) == shared.rank(b)) {
            interleave_by_write(equals);
        }
        shared.pairs = pairs;
        shared
    }

    /// Each write to one variable or field, with each access to it by another function.
    fn possible_pairs(&self, data: Range<usize>) -> impl Iterator<Item = Ends> + '_ {
        let writes = data
            .clone()
            .filter(|&first| self.accesses[first].operation != Operation::Read);
        writes.flat_map(move |first| {
            data.clone()
                .filter(move |&second| !self.accesses[first].same_function(&self.accesses[second]))
                .map(move |second| Ends { first, second })
        })
    }

    /// The range of `accesses` that belongs to each variable or field.
    pub fn data(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut start = 0;
        for accesses in self.accesses.chunk_by(|a, b| a.data == b.data) {
            let end = start + accesses.len();
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    pub fn ends(&self, pair: &DataPair) -> [&DataAccess; 2] {
        [&self.accesses[pair.first], &self.accesses[pair.second]]
    }

    /// Whether an end of the pair only makes a new value of a struct, which says little about an
    /// old one.
    pub fn is_noise(&self, pair: &DataPair) -> bool {
        self.ends(pair).iter().any(|end| end.fresh)
    }

    pub fn risk(&self, pair: &DataPair) -> Risk {
        if self.is_noise(pair) {
            Risk::NewValue
        } else if self.accesses[pair.first].operation == Operation::Delete {
            Risk::AfterDelete
        } else {
            Risk::AfterWrite
        }
    }

    fn rank(&self, pair: &DataPair) -> Rank {
        let first = &self.accesses[pair.first];
        let second = &self.accesses[pair.second];
        Rank {
            trying: pair.trying,
            second_is_fresh: second.fresh,
            first_is_fresh: first.fresh,
            first_keeps_data: first.operation != Operation::Delete,
            unexported_ends: u8::from(!first.is_exported()) + u8::from(!second.is_exported()),
            second_writes: second.operation != Operation::Read,
        }
    }
}

/// A sort key that is lowest for the pair that is most worth a new test. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    trying: PairStatus,
    second_is_fresh: bool,
    first_is_fresh: bool,
    first_keeps_data: bool,
    unexported_ends: u8,
    second_writes: bool,
}

/// Interleaves pairs of equal rank by their write, so that one write does not fill the first
/// screen.
fn interleave_by_write(equals: &mut [DataPair]) {
    let mut turns_taken: FxHashMap<usize, usize> = FxHashMap::default();
    let mut turns = FxHashMap::default();
    for pair in equals.iter() {
        let taken = turns_taken.entry(pair.first).or_default();
        turns.insert((pair.first, pair.second), *taken);
        *taken += 1;
    }
    equals.sort_by_key(|pair| turns[&(pair.first, pair.second)]);
}

/// A write and the access that follows it, as indexes into the accesses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ends {
    first: usize,
    second: usize,
}

/// What the tests are known to do with the accesses.
struct PairCoverage {
    /// The tests that were seen to try each pair.
    tried: BTreeMap<Ends, Vec<TestId>>,
    /// For each access, the tests that run it and were recorded without orders.
    unordered: Vec<TestSet>,
    /// For each access, whether it ran outside the tests, as in `init`, and so before any of them.
    at_start: Vec<bool>,
}

impl PairCoverage {
    fn new(accesses: &[DataAccess], suite: &Suite) -> Self {
        let ids: FxHashMap<String, usize> = accesses.iter().map(DataAccess::key).zip(0..).collect();
        let mut tried: BTreeMap<Ends, Vec<TestId>> = BTreeMap::new();
        for test in suite.ids() {
            if suite.entry(test).outdated {
                continue;
            }
            let Some(orders) = suite.orders(test) else {
                continue;
            };
            for order in orders {
                if let (Some(&first), Some(&second)) =
                    (ids.get(&*order.write), ids.get(&*order.next))
                {
                    tried.entry(Ends { first, second }).or_default().push(test);
                }
            }
        }

        let unordered_runners = |access: &DataAccess| {
            let tests = suite.running(&access.blocks);
            tests.filter(|test| suite.entry(test).orders.is_none())
        };
        let unordered = accesses.par_iter().map(unordered_runners).collect();
        let ran_outside = |block: BlockId| {
            suite.coverage.totals[block] > 0
                && suite.running(&BlockSet::from_iter([block])).is_empty()
        };
        let at_start = accesses
            .par_iter()
            .map(|access| access.blocks.iter().any(ran_outside))
            .collect();
        Self {
            tried,
            unordered,
            at_start,
        }
    }

    fn describe(&self, ends: Ends) -> DataPair {
        let Ends { first, second } = ends;
        let pair = |trying, tests| DataPair {
            first,
            second,
            trying,
            tests,
        };
        if let Some(tests) = self.tried.get(&ends) {
            return pair(PairStatus::Tried, tests.iter().copied().collect());
        }
        let run_both = if self.at_start[first] {
            self.unordered[second].clone()
        } else {
            self.unordered[second].intersection(&self.unordered[first])
        };
        if run_both.is_empty() {
            pair(PairStatus::Untried, run_both)
        } else {
            pair(PairStatus::OrderUnknown, run_both)
        }
    }
}
