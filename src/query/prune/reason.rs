//! The reasons to keep a test that coverage calls redundant. A person can check each reason.

use std::fmt::{self, Display};

use itertools::Itertools;

use crate::analysis::{Commit, Mutation, TestLine};
use crate::base::{paths, text};
use crate::model::{Fact, Obstacle, TestId};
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
    Scenario,
    NotDeletable(Refusal),
    UsedElsewhere,
    MayShareState,
    Prepared,
    /// The test's parent, or another subtest, uses something that it writes or gives to the project.
    Needed,
    /// The test does not leave this package variable as it found it.
    Changes(String),
    CannotCompare {
        obstacle: Obstacle,
        at: Option<TestLine>,
    },
    /// The test is the last one of a parent that does something of its own.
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
        other: TestId,
        name: String,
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
    /// The steps of one of them are not known.
    NotCompared,
    /// The other is built only for some systems or tags.
    NotAlwaysBuilt,
    Parallel,
    /// The other does the same, and no third test runs that code at the same time.
    OnlyPartner,
    File(String),
    Call {
        name: String,
        line: TestLine,
    },
    CallInRow {
        name: String,
        line: TestLine,
    },
    /// The other makes such a call less often, or at another point.
    Order {
        name: String,
        line: TestLine,
    },
    Check(TestLine),
    /// No value that is written differs, and yet the calls do.
    State,
    /// The test is similar to the other.
    Values(DifferingValues),
}

/// The values that only a similar test has, and those that only its neighbour has, as they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DifferingValues {
    pub own: Vec<String>,
    pub theirs: Vec<String>,
    /// Whether the neighbour is known to fail a check for each mutant for which the test does.
    pub checks_no_more: bool,
}

impl DifferingValues {
    pub(super) fn is_empty(&self) -> bool {
        self.own.is_empty() && self.theirs.is_empty()
    }

    /// A sort key, lowest where the test is most likely one sample too many. Another number is
    /// seldom another case, as another word often is.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_number =
            |value: &String| value.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        (
            !self.checks_no_more,
            self.own.is_empty() || self.theirs.is_empty(),
            !self.own.iter().all(is_number),
            self.own.len(),
        )
    }
}

impl Reason {
    /// The reason's name in JSON. Scripts depend on these names.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Pinned | Self::Comment(_) => "pin",
            Self::Example => "example",
            Self::FuzzSeed => "fuzz_seed",
            Self::FromData => "data_file",
            Self::NotWritten | Self::Scenario | Self::NotDeletable(_) | Self::UsedElsewhere => {
                "no_place"
            }
            Self::MayShareState
            | Self::Prepared
            | Self::Needed
            | Self::Changes(_)
            | Self::CannotCompare { .. }
            | Self::LastSubtest
            | Self::SetAside(_) => "set_aside",
            Self::CatchesBug(_) => "past_bug",
            Self::KillsMutant { .. } => "mutant",
            Self::CameWithFix(_) | Self::CalledRegression(_) => "regression_test",
            Self::OnlyFact(_) => "fact",
            Self::NoSingleStandIn => "no_stand_in",
            Self::Unlike { difference, .. } => match difference {
                Difference::Blocks | Difference::NotCompared | Difference::NotAlwaysBuilt => {
                    "no_stand_in"
                }
                Difference::Parallel | Difference::OnlyPartner => "set_aside",
                Difference::File(_) => "data_file",
                Difference::Values(_) => "other_input",
                Difference::Fact(_) => "fact",
                Difference::Bug(_) => "past_bug",
                Difference::Call { .. }
                | Difference::CallInRow { .. }
                | Difference::Order { .. }
                | Difference::State
                | Difference::Check(_) => "check",
            },
        }
    }

    /// For a similar test, its neighbour and the values that differ.
    pub fn similar_to(&self) -> Option<(TestId, &DifferingValues)> {
        match self {
            Self::Unlike {
                other,
                difference: Difference::Values(values),
                ..
            } => Some((*other, values)),
            _ => None,
        }
    }

    /// A sort key, lowest for the reason that is most worth reading.
    pub(super) fn rank(&self) -> usize {
        const KINDS: [&str; 7] = [
            "other_input",
            "past_bug",
            "mutant",
            "regression_test",
            "check",
            "fact",
            "set_aside",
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
            Self::Scenario => f.write_str("it is a scenario, which has no code to delete"),
            Self::NotWritten => f.write_str("its code cannot be found or read"),
            Self::NotDeletable(refusal) => refusal.fmt(f),
            Self::UsedElsewhere => f.write_str("other test code uses its table or its function"),
            Self::MayShareState => {
                f.write_str("other subtests may need its position, or the state that it leaves")
            }
            Self::Prepared => f.write_str("code around its t.Run call does a part of its work"),
            Self::LastSubtest => {
                f.write_str("its parent has calls or checks, and would go with it")
            }
            Self::Needed => f.write_str("its parent or another subtest uses an object after it"),
            Self::Changes(name) => write!(
                f,
                "it changes `{}`, which other tests may use",
                paths::file_name(name)
            ),
            Self::CannotCompare { obstacle, at } => {
                write!(f, "it cannot be compared: {}", words_for(*obstacle))?;
                at.iter().try_for_each(|line| write!(f, ", at {line}"))
            }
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
            Self::NoSingleStandIn => {
                f.write_str("no one test that stays in its package runs all its blocks")
            }
            Self::Unlike {
                name, difference, ..
            } => difference.describe(name, f),
        }
    }
}

impl Difference {
    fn describe(&self, other: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
            Self::NotCompared => {
                write!(
                    f,
                    "{other} runs all its blocks, but their calls were not compared"
                )
            }
            Self::NotAlwaysBuilt => write!(f, "{other} is left out of some builds"),
            Self::Parallel => write!(f, "runs in parallel, and {other} does not"),
            Self::OnlyPartner => write!(f, "runs in parallel like {other}, and a race needs two"),
            Self::File(name) => write!(f, "opens {name}, and {other} does not"),
            Self::Call { name, line }
            | Self::Order { name, line }
            | Self::CallInRow { name, line }
                if name.is_empty() =>
            {
                write!(f, "sets something at {line}, and {other} does not")
            }
            Self::Call { name, line } => {
                write!(f, "calls `{name}` at {line}, and {other} does not")
            }
            Self::CallInRow { name, line } => {
                write!(
                    f,
                    "its row calls `{name}` at {line}, with other values than {other}"
                )
            }
            Self::Order { name, line } => {
                write!(
                    f,
                    "calls `{name}` at {line} more often than {other}, or in another order"
                )
            }
            Self::State => write!(
                f,
                "its calls run in another setting than those of {other}: other state, objects or conditions"
            ),
            Self::Check(line) => write!(f, "has a check at {line} that {other} lacks"),
            Self::Values(values) => {
                match (&values.own[..], &values.theirs[..]) {
                    ([], []) => write!(f, "written like {other}"),
                    (own, []) => write!(f, "like {other}, with {}", listed(own)),
                    ([], theirs) => write!(f, "like {other}, without {}", listed(theirs)),
                    (own, theirs) => {
                        write!(f, "{} against {} in {other}", listed(own), listed(theirs))
                    }
                }?;
                if values.checks_no_more {
                    f.write_str(", and checks nothing more")?;
                }
                Ok(())
            }
        }
    }

    /// How near the other test comes to standing in. Higher is nearer.
    pub(super) fn nearness(&self) -> u8 {
        match self {
            Self::NotCompared | Self::NotAlwaysBuilt => 0,
            Self::Blocks => 1,
            Self::Fact(_) => 2,
            Self::Call { .. } | Self::Parallel | Self::File(_) => 3,
            Self::CallInRow { .. } | Self::Order { .. } | Self::Check(_) => 4,
            Self::Values(_) | Self::State | Self::OnlyPartner => 5,
            Self::Bug(_) => 6,
        }
    }
}

/// The first few values, each on one line.
fn listed(values: &[String]) -> String {
    const MOST_VALUES: usize = 3;

    let shown = values.iter().take(MOST_VALUES).map(|value| {
        let words = value.split_whitespace().join(" ");
        text::truncate(&words, QUOTE_CELLS / 2)
    });
    let rest = (values.len() > MOST_VALUES).then(|| "…".to_owned());
    shown.chain(rest).join(", ")
}

fn words_for(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Concurrency => "it works with goroutines",
        Obstacle::TooLarge => "it makes too many calls, or has too large a value",
        Obstacle::NotPassed => "it did not pass while its calls were recorded",
        Obstacle::UnknownCode | Obstacle::NotSeen => "noren cannot follow its code",
    }
}
