//! The reasons to keep a test that coverage calls redundant. A person can check each reason.

use std::fmt::{self, Display};

use crate::analysis::{Commit, Mutation};
use crate::base::text;
use crate::model::Fact;
use crate::query::removal::Refusal;

const QUOTE_CELLS: usize = 48;

#[derive(Clone, Debug)]
pub enum Reason {
    Pinned,
    /// The test has a `//noren:keep` comment, with these words.
    Comment(String),
    Example,
    FuzzSeed,
    FromData,
    NotWritten,
    NotDeletable(Refusal),
    UsedElsewhere,
    SharesState,
    Prepared,
    /// A weak subtest is the last one of a parent that has checks of its own.
    LastSubtest,
    /// Running the test again has shown this reason to keep it.
    SetAside(String),

    CatchesBug(Commit),
    KillsMutant {
        place: String,
        mutation: Mutation,
    },
    CameWithFix(Commit),
    /// The test's name or comment calls it a regression test, in these words.
    CalledRegression(String),
    OnlyFact(Fact),

    /// Another test runs all the test's blocks, and is still no stand-in.
    Unlike {
        other: String,
        difference: Difference,
    },
    NoSingleStandIn,
}

/// What a test has, and one that runs all its blocks lacks.
#[derive(Clone, Debug)]
pub enum Difference {
    /// Facts are not known, and the other runs more.
    Blocks,
    Fact(Fact),
    Bug(Commit),
    /// The other's code cannot be read.
    Unread,
    /// The other may skip itself, or is built only for some systems or tags.
    NotAlwaysRun,
    Scrutiny,
    Absence,
    Types,
    Name(String),
    /// A field that the test gives its zero value, and the other something else.
    Zero(String),
    /// A name that the test uses directly, and the other only in a helper.
    Subject(String),
    Result {
        function: String,
        position: usize,
    },
    /// A string that only this test has, and that the code under test has at `place`.
    Quote {
        words: String,
        place: String,
    },
    Value(String),
    Expectation(String),
}

impl Reason {
    /// The reason's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Pinned | Self::Comment(_) => "pin",
            Self::Example => "example",
            Self::FuzzSeed => "fuzz_seed",
            Self::FromData => "data_file",
            Self::NotWritten | Self::NotDeletable(_) | Self::UsedElsewhere => "no_place",
            Self::SharesState | Self::Prepared | Self::LastSubtest | Self::SetAside(_) => {
                "set_aside"
            }
            Self::CatchesBug(_) => "past_bug",
            Self::KillsMutant { .. } => "mutant",
            Self::CameWithFix(_) | Self::CalledRegression(_) => "regression_test",
            Self::OnlyFact(_) => "fact",
            Self::NoSingleStandIn => "no_stand_in",
            Self::Unlike { difference, .. } => match difference {
                Difference::Blocks | Difference::Unread | Difference::NotAlwaysRun => "no_stand_in",
                Difference::Fact(_) => "fact",
                Difference::Bug(_) => "past_bug",
                _ => "check",
            },
        }
    }

    /// A sort key, lowest for the reason that is most worth reading.
    pub(super) fn rank(&self) -> usize {
        const KINDS: [&str; 6] = [
            "past_bug",
            "mutant",
            "set_aside",
            "regression_test",
            "check",
            "fact",
        ];
        let rank = KINDS.iter().position(|&kind| kind == self.kind());
        rank.unwrap_or(KINDS.len())
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pinned => f.write_str("pinned"),
            Self::Comment(words) if words.is_empty() => f.write_str("has a //noren:keep comment"),
            Self::Comment(words) => write!(f, "kept by its comment: {words}"),
            Self::Example => f.write_str("an Example is documentation"),
            Self::FuzzSeed => f.write_str("a seed for fuzzing"),
            Self::FromData => f.write_str("its case comes from a data file"),
            Self::NotWritten => f.write_str("its code cannot be found or read"),
            Self::NotDeletable(refusal) => refusal.fmt(f),
            Self::UsedElsewhere => f.write_str("other test code uses its table or its function"),
            Self::SharesState => {
                f.write_str("other subtests may need its position, or the state that it leaves")
            }
            Self::Prepared => f.write_str("code around its t.Run call does a part of its work"),
            Self::LastSubtest => f.write_str("its parent has checks, and would go with it"),
            Self::SetAside(words) => f.write_str(words),
            Self::CatchesBug(commit) => write!(f, "fails when {} is undone", commit.short()),
            Self::KillsMutant { place, mutation } => {
                write!(f, "notices {mutation}, {place}, and its stand-in does not")
            }
            Self::CameWithFix(commit) => write!(
                f,
                "came with the fix {} ({})",
                commit.short(),
                text::truncate(&commit.subject, QUOTE_CELLS)
            ),
            Self::CalledRegression(words) => {
                write!(f, "a regression test, by its own word: \"{words}\"")
            }
            Self::OnlyFact(fact) => write!(f, "only test with {fact}, {}", fact.place()),
            Self::NoSingleStandIn => f.write_str("no one test of its package runs all its blocks"),
            Self::Unlike { other, difference } => difference.describe(other, f),
        }
    }
}

impl Difference {
    fn describe(&self, other: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |words: &str| text::truncate(&format!("{words:?}"), QUOTE_CELLS);
        match self {
            Self::Blocks => write!(f, "{other} runs more, and without facts that is not enough"),
            Self::Fact(fact) => {
                write!(
                    f,
                    "runs with {fact}, {}, and {other} does not",
                    fact.place()
                )
            }
            Self::Bug(commit) => write!(
                f,
                "fails when {} is undone, and {other} does not",
                commit.short()
            ),
            Self::Unread => write!(f, "what {other} checks cannot be read"),
            Self::NotAlwaysRun => write!(
                f,
                "{other} may be skipped, or left out of a build, where this one runs"
            ),
            Self::Scrutiny => write!(f, "checks its results more closely than {other}"),
            Self::Absence => write!(
                f,
                "checks that something is absent or different, and {other} does not"
            ),
            Self::Types => write!(f, "has the compiler check other types than {other}"),
            Self::Name(name) => write!(
                f,
                "uses `{}`, and {other} does not",
                text::truncate(name, QUOTE_CELLS)
            ),
            Self::Zero(field) => {
                write!(f, "gives `{field}` its zero value, and {other} does not")
            }
            Self::Subject(name) => {
                write!(f, "uses `{name}` directly, and {other} only in a helper")
            }
            Self::Result { function, position } => write!(
                f,
                "uses result {position} of `{function}`, and {other} does not"
            ),
            Self::Quote { words, place } => write!(
                f,
                "has {}, as in {place}, and {other} does not",
                quoted(words)
            ),
            Self::Expectation(words) => {
                write!(f, "expects {}, and {other} does not", quoted(words))
            }
            Self::Value(words) => write!(
                f,
                "has {} in its strings, and {other} does not",
                quoted(words)
            ),
        }
    }

    /// How near the other test comes to standing in. Higher is nearer.
    pub(super) fn nearness(&self) -> u8 {
        match self {
            Self::Unread | Self::NotAlwaysRun => 0,
            Self::Blocks => 1,
            Self::Fact(_) => 2,
            Self::Scrutiny | Self::Absence | Self::Types | Self::Name(_) => 3,
            Self::Subject(_) | Self::Result { .. } | Self::Value(_) | Self::Expectation(_) => 4,
            Self::Zero(_) | Self::Quote { .. } => 5,
            Self::Bug(_) => 6,
        }
    }
}
