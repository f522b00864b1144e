//! What a test did besides run blocks.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use super::block::Position;
use super::block_set::{BitSet, Word};
use super::checks::Checks;
use super::ids::{FactId, IdVec};
use crate::base::text;

const CODE_CELLS: usize = 48;

pub type FactSet = BitSet<FactId>;

/// A write and the access that followed it, each named by its data, function and operation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccessOrder {
    pub write: Arc<str>,
    pub next: Arc<str>,
}

/// One thing that the code did at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub site: Arc<FactSite>,
    pub seen: Observation,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FactSite {
    /// The file's path from the root of the module or workspace.
    #[serde(default)]
    pub file: String,
    pub start: Position,
    pub role: SiteRole,
    /// The source text at the site, on one line, and cut if it is long.
    pub code: String,
    /// The left and right operands, if the site is an ordered comparison such as `a < b`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operands: Option<[String; 2]>,
}

/// The kind of code at a site. Earlier variants tell a reader more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SiteRole {
    Condition,
    /// One value of a `case` list.
    Case,
    /// A division of integers by a constant.
    Division,
    /// The value that a type switch inspects.
    Subject,
    Parameter,
    Result,
    /// An argument of a call that leaves the project, or whose callee is not known.
    Argument,
}

/// The kind of value or outcome that was seen at a site. The variants are in the order of the bits
/// in `assets/recorder/seen.go`, and reports store their names.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Observation {
    False,
    True,
    FarBelow,
    JustBelow,
    Equal,
    JustAbove,
    FarAbove,
    Below,
    Above,
    Matched,
    Nil,
    NotNil,
    Empty,
    Single,
    Many,
    Negative,
    Zero,
    One,
    Positive,
    Fraction,
    NotFinite,
    UpperCase,
    LowerCase,
    Digit,
    Space,
    Punctuation,
    BeyondAscii,
    NoRest,
    SmallRest,
    HalfRest,
    LargeRest,
    /// The dynamic type in an interface.
    #[strum(default)]
    Type(String),
}

/// An entry's facts. Those of one report share their list.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub list: Arc<IdVec<FactId, Fact>>,
    pub ids: FactSet,
    /// What the test's own code did. `None` in a report from before checks were recorded.
    pub checks: Option<Arc<Checks>>,
}

/// One sorted list for the facts of many entries.
pub struct FactNumbering {
    pub list: Arc<IdVec<FactId, Fact>>,
    /// The new id of each fact in use, by the address of the list that it came from.
    targets: FxHashMap<*const IdVec<FactId, Fact>, IdVec<FactId, FactId>>,
}

impl Observation {
    pub fn of_bits(bits: usize) -> impl Iterator<Item = Self> {
        static KINDS: LazyLock<Vec<Observation>> = LazyLock::new(|| {
            Observation::iter()
                .filter(|seen| !matches!(seen, Observation::Type(_)))
                .collect()
        });
        let word = Word::new(0, bits as u64);
        word.ids()
            .filter_map(|bit: FactId| KINDS.get(bit.index()).cloned())
    }

    pub fn word(&self) -> &str {
        match self {
            Self::Type(name) => name,
            _ => self.into(),
        }
    }
}

impl Fact {
    /// A sort key that is lowest for the fact that tells a reader most: a boundary, and then a
    /// condition.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            self.seen != Observation::Equal,
            self.site.role,
            self.site.code.len(),
        )
    }

    /// The fact's place, as `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.site.file, self.site.start.line)
    }
}

/// Words a fact so that it can follow "with", as in "with `err` nil".
impl Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = text::truncate(&self.site.code, CODE_CELLS);
        let operands = self.site.operands.clone().unwrap_or_default();
        let [left, right] = operands.map(|operand| text::truncate(&operand, CODE_CELLS / 2));
        match &self.seen {
            Observation::False => write!(f, "`{code}` false"),
            Observation::True => write!(f, "`{code}` true"),
            Observation::FarBelow => write!(f, "`{left}` far below `{right}`"),
            Observation::JustBelow => write!(f, "`{left}` one below `{right}`"),
            Observation::Equal => write!(f, "`{left} == {right}`"),
            Observation::JustAbove => write!(f, "`{left}` one above `{right}`"),
            Observation::FarAbove => write!(f, "`{left}` far above `{right}`"),
            Observation::Below => write!(f, "`{left} < {right}`"),
            Observation::Above => write!(f, "`{left} > {right}`"),
            Observation::Matched => write!(f, "`case {code}`"),
            Observation::Nil => write!(f, "`{code}` nil"),
            Observation::NotNil => write!(f, "`{code}` not nil"),
            Observation::Empty => write!(f, "`{code}` empty"),
            Observation::Single => write!(f, "`{code}` of length 1"),
            Observation::Many => write!(f, "`{code}` longer than 1"),
            Observation::Negative => write!(f, "`{code}` negative"),
            Observation::Zero => write!(f, "`{code}` at 0"),
            Observation::One => write!(f, "`{code}` at 1"),
            Observation::Positive => write!(f, "`{code}` positive and not 1"),
            Observation::Fraction => write!(f, "a fraction in `{code}`"),
            Observation::NotFinite => write!(f, "NaN or infinity in `{code}`"),
            Observation::UpperCase => write!(f, "upper case in `{code}`"),
            Observation::LowerCase => write!(f, "lower case in `{code}`"),
            Observation::Digit => write!(f, "a digit in `{code}`"),
            Observation::Space => write!(f, "white space in `{code}`"),
            Observation::Punctuation => write!(f, "punctuation in `{code}`"),
            Observation::BeyondAscii => write!(f, "more than ASCII in `{code}`"),
            Observation::NoRest => write!(f, "nothing left over in `{code}`"),
            Observation::SmallRest => write!(f, "under a half left over in `{code}`"),
            Observation::HalfRest => write!(f, "just a half left over in `{code}`"),
            Observation::LargeRest => write!(f, "over a half left over in `{code}`"),
            Observation::Type(name) => {
                write!(f, "`{code}` of type {}", text::truncate(name, CODE_CELLS))
            }
        }
    }
}

impl Facts {
    pub fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.ids.iter().map(|id| &self.list[id])
    }

    pub fn union(&self, other: &Self) -> Self {
        let both = self.checks.as_ref().zip(other.checks.as_ref());
        let checks = both.and_then(|(ours, theirs)| ours.union(theirs).map(Arc::new));
        if Arc::ptr_eq(&self.list, &other.list) {
            return Self {
                list: self.list.clone(),
                ids: self.ids.union(&other.ids),
                checks,
            };
        }
        let numbering = FactNumbering::of([self, other]);
        Self {
            ids: numbering.ids_of(self).union(&numbering.ids_of(other)),
            list: numbering.list,
            checks,
        }
    }
}

impl PartialEq for Facts {
    fn eq(&self, other: &Self) -> bool {
        BTreeSet::from_iter(self.iter()) == BTreeSet::from_iter(other.iter())
            && self.checks == other.checks
    }
}

impl FactNumbering {
    /// Numbers the facts that occur in any of `all`.
    pub fn of<'a>(all: impl IntoIterator<Item = &'a Facts>) -> Self {
        let mut used: FxHashMap<_, Facts> = FxHashMap::default();
        for facts in all {
            let known = used.entry(Arc::as_ptr(&facts.list));
            known
                .and_modify(|known| known.ids = known.ids.union(&facts.ids))
                .or_insert_with(|| facts.clone());
        }
        let sorted: BTreeSet<&Fact> = used.values().flat_map(Facts::iter).collect();
        let list: IdVec<FactId, Fact> = sorted.into_iter().cloned().collect();

        let mut targets = FxHashMap::default();
        for (&address, facts) in &used {
            let mut ids = IdVec::from_vec(vec![FactId::default(); facts.list.len()]);
            for id in facts.ids.iter() {
                ids[id] = list.binary_search(&facts.list[id]).unwrap_or_default();
            }
            targets.insert(address, ids);
        }
        Self {
            list: Arc::new(list),
            targets,
        }
    }

    /// The new ids of `facts`, which must be among those that the numbering was made of.
    pub fn ids_of(&self, facts: &Facts) -> FactSet {
        let targets = &self.targets[&Arc::as_ptr(&facts.list)];
        facts.ids.iter().map(|id| targets[id]).collect()
    }
}
