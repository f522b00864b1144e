//! Pairs of operations on shared data, and the tests that try each.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::{BlockSet, Suite, TestId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Create,
    Read,
    Update,
    Delete,
}

/// What one function does to one variable or field, wherever in it that is.
#[derive(Clone, Debug)]
pub struct Access {
    /// With its package's import path.
    pub data: String,
    pub package: String,
    pub function: String,
    pub operation: Operation,
    /// The first place, by path from the root.
    pub file: String,
    pub line: u32,
    pub blocks: BlockSet,
    /// It only ever makes a new value of the struct, as a constructor does.
    pub fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trying {
    Untried,
    /// Some tests run both ends, and their report does not say in which order.
    OrderUnknown,
    Tried,
}

#[derive(Debug)]
pub struct DataPair {
    /// Both index [`SharedData::accesses`].
    pub first: usize,
    pub second: usize,
    pub trying: Trying,
    pub tests: Vec<TestId>,
}

#[derive(Debug, Default)]
pub struct SharedData {
    /// Sorted by data and function.
    pub accesses: Vec<Access>,
    /// Those that are most worth a new test come first.
    pub pairs: Vec<DataPair>,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Create, Self::Read, Self::Update, Self::Delete];

    pub fn name(self) -> &'static str {
        ["create", "read", "update", "delete"][self as usize]
    }

    pub fn letter(self) -> &'static str {
        ["C", "R", "U", "D"][self as usize]
    }
}

impl Access {
    /// How recordings name it.
    pub fn key(&self) -> String {
        format!(
            "{} {}.{} {}",
            self.data,
            self.package,
            self.function,
            self.operation.name()
        )
    }

    /// Without the folders of its import path.
    pub fn short_data(&self) -> &str {
        self.data.rsplit('/').next().unwrap_or_default()
    }

    pub fn same_function(&self, other: &Self) -> bool {
        (&self.package, &self.function) == (&other.package, &other.function)
    }

    fn is_exported(&self) -> bool {
        self.function
            .split('.')
            .all(|part| part.starts_with(char::is_uppercase))
    }
}

impl SharedData {
    /// Takes the accesses to shared data, sorted by data and function.
    pub fn new(accesses: Vec<Access>, suite: &Suite) -> Self {
        let ids: FxHashMap<String, usize> = accesses.iter().map(Access::key).zip(0..).collect();
        let mut tried: BTreeMap<[usize; 2], Vec<TestId>> = BTreeMap::new();
        for test in suite
            .ids()
            .iter()
            .filter(|&test| !suite.entry(test).outdated)
        {
            let orders = suite.orders(test).into_iter().flatten();
            orders
                .filter_map(|[write, next]| Some([*ids.get(&**write)?, *ids.get(&**next)?]))
                .for_each(|pair| tried.entry(pair).or_default().push(test));
        }
        tried.values_mut().for_each(Vec::dedup);
        let unordered = |access: &Access| {
            suite
                .running(&access.blocks)
                .into_iter()
                .filter(|&test| suite.entry(test).orders.is_none())
                .collect()
        };
        let unordered: Vec<Vec<TestId>> = accesses.par_iter().map(unordered).collect();
        let pair = |(first, second): (usize, usize)| {
            let both = || {
                unordered[first]
                    .iter()
                    .copied()
                    .filter(|test| unordered[second].binary_search(test).is_ok())
                    .collect()
            };
            let (trying, tests): (_, Vec<TestId>) = tried.get(&[first, second]).map_or_else(
                || (Trying::OrderUnknown, both()),
                |tests| (Trying::Tried, tests.clone()),
            );
            DataPair {
                first,
                second,
                trying: if tests.is_empty() {
                    Trying::Untried
                } else {
                    trying
                },
                tests,
            }
        };
        let mut all = Self {
            accesses,
            pairs: Vec::new(),
        };
        let ends = |data: Range<usize>| {
            data.clone()
                .flat_map(move |first| data.clone().map(move |second| (first, second)))
        };
        let is_pair = |&(first, second): &(usize, usize)| {
            all.accesses[first].operation != Operation::Read
                && !all.accesses[first].same_function(&all.accesses[second])
        };
        let mut pairs: Vec<DataPair> = all
            .data()
            .into_par_iter()
            .flat_map_iter(ends)
            .filter(is_pair)
            .map(pair)
            .collect();
        pairs.par_sort_by_cached_key(|pair| all.rank(pair));
        // Among equals the writes take turns, so that one of them does not fill the first screen.
        for equals in pairs.chunk_by_mut(|a, b| all.rank(a) == all.rank(b)) {
            let mut seen = FxHashMap::default();
            let turns: FxHashMap<_, usize> = equals
                .iter()
                .map(|pair| {
                    (
                        (pair.first, pair.second),
                        *seen
                            .entry(pair.first)
                            .and_modify(|turn| *turn += 1)
                            .or_default(),
                    )
                })
                .collect();
            equals.sort_by_key(|pair| turns[&(pair.first, pair.second)]);
        }
        all.pairs = pairs;
        all
    }

    /// The accesses of each variable or field.
    pub fn data(&self) -> Vec<Range<usize>> {
        let sizes = self
            .accesses
            .chunk_by(|a, b| a.data == b.data)
            .map(<[Access]>::len);
        sizes
            .scan(0, |start, size| {
                Some(std::mem::replace(start, *start + size)..*start)
            })
            .collect()
    }

    pub fn ends(&self, pair: &DataPair) -> [&Access; 2] {
        [&self.accesses[pair.first], &self.accesses[pair.second]]
    }

    /// A new value of a struct says little about an old one.
    pub fn is_noise(&self, pair: &DataPair) -> bool {
        self.ends(pair).iter().any(|end| end.fresh)
    }

    fn rank(&self, pair: &DataPair) -> impl Ord + Send + use<> {
        let [first, second] = self.ends(pair);
        let hidden = u8::from(!first.is_exported()) + u8::from(!second.is_exported());
        (
            pair.trying,
            second.fresh,
            first.fresh,
            first.operation != Operation::Delete,
            hidden,
            second.operation != Operation::Read,
        )
    }
}
