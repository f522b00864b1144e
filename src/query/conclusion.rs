//! The result of a check or a run. It decides the exit status, the footer and the JSON alike.

use std::fmt::{self, Display};

use crate::base::text::{count, some_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Holds,
    /// There is a finding, such as a failed test or a missed threshold.
    Fails,
    /// noren could not tell, for these reasons. There is at least one.
    Undecided(Vec<Doubt>),
}

/// A reason why noren could not tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Something went wrong before there was anything to judge.
    Error(String),

    UnreadableInput(String),
    OlderSources {
        package: String,
    },
    PartlyRecorded {
        package: String,
    },
    BrokenPackage {
        package: String,
    },
    ChangedFile {
        name: String,
    },
    UnrecordedFile {
        name: String,
    },
    /// A file changed, and the recorded flags build it into no package of the project.
    UnmeasuredFile {
        name: String,
    },
    UnseenSubmodule {
        folder: String,
    },
    UnrecordedTest {
        name: String,
        folder: String,
    },
    /// A package outside the recording has a file or test with this name.
    UnrecordedPackage {
        name: String,
        folder: String,
    },
    /// A test adds no coverage, and the source does not show whether it is new.
    PerhapsNewTest {
        name: String,
    },
    /// A test is gone since the baseline, and its code cannot be found.
    UnreadGoneTest {
        name: String,
    },

    /// No file is left to measure.
    NoStatements,
    /// No package of the checkout is known to hold the tests of this input.
    UnplacedTests {
        input: String,
    },

    Interrupted,
    NotBuilt,
    NotRecorded,
    NoTestRan,
    NoTestRecorded,
    UnexpectedFailure,
    /// The names of affected tests that did not run.
    DidNotRun(Vec<String>),
    /// Recorded packages that were not deleted, and that `go` no longer finds.
    OutOfReach(Vec<String>),
    /// Packages that link a change, and are not among the recorded ones.
    OutsideRecording(Vec<String>),

    Stopped,
    NoMutantResult,
    NoMutant,
    UntriedMutants,
    /// This many mutants have no result, and the answer depends on them.
    UnresolvedMutants(usize),
}

impl Conclusion {
    pub fn unless(doubt: Option<Doubt>) -> Self {
        match doubt {
            Some(doubt) => Self::Undecided(vec![doubt]),
            None => Self::Holds,
        }
    }

    pub fn of_doubts(mut doubts: Vec<Doubt>) -> Self {
        doubts.sort_by_cached_key(Doubt::to_string);
        doubts.dedup();
        if doubts.is_empty() {
            Self::Holds
        } else {
            Self::Undecided(doubts)
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        Self::Undecided(vec![Doubt::Error(format!("{error:#}"))])
    }

    pub fn doubts(&self) -> &[Doubt] {
        match self {
            Self::Holds | Self::Fails => &[],
            Self::Undecided(doubts) => doubts,
        }
    }
}

impl Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AGAIN: &str = "record again with `noren run`";
        match self {
            Self::Error(message) | Self::UnreadableInput(message) => f.write_str(message),
            Self::OlderSources { package } => {
                write!(
                    f,
                    "some tests of {package} were recorded against older sources; {AGAIN}"
                )
            }
            Self::PartlyRecorded { package } => {
                write!(f, "only some tests of {package} were recorded; {AGAIN}")
            }
            Self::BrokenPackage { package } => write!(f, "{package} did not build; {AGAIN}"),
            Self::ChangedFile { name } => {
                write!(f, "{name} changed since it was recorded; {AGAIN}")
            }
            Self::UnrecordedFile { name } => write!(f, "{name} was not recorded; {AGAIN}"),
            Self::UnmeasuredFile { name } => write!(
                f,
                "{name} changed, and no recording covers it: it is in another module, for another \
                 system or tag, not checked out, or has //line directives; record it, or leave it out with --exclude"
            ),
            Self::UnseenSubmodule { folder } => write!(
                f,
                "the submodule {folder} changed, and git cannot show how; \
                 run `git submodule update --init`, and fetch its earlier commit"
            ),
            Self::UnrecordedTest { name, folder } => {
                write!(f, "{name} in ./{folder} was not recorded; {AGAIN}")
            }
            Self::UnrecordedPackage { name, folder } => write!(
                f,
                "{name} was not recorded; add its package with `noren run ./{folder}`"
            ),
            Self::PerhapsNewTest { name } => write!(
                f,
                "{name} adds no coverage, and may be new: its name is computed, and its test \
                 changed. If it checks something new, comment the test with //noren:keep and why"
            ),
            Self::UnreadGoneTest { name } => write!(
                f,
                "{name} is gone, and nothing shows what it checked; give --since, or a copy of \
                 the earlier .noren folder as the baseline"
            ),
            Self::NoStatements => f.write_str(
                "no statement is left to measure; look at --exclude, and at `exclude` in the config",
            ),
            Self::UnplacedTests { input } => write!(
                f,
                "the source of the tests in {input} was not found; run noren in their checkout, \
                 or put each package's report at PACKAGE/tobari/tobari.json"
            ),
            Self::Interrupted => f.write_str("interrupted; the tests that finished are kept"),
            Self::NotBuilt => f.write_str("not everything could be built and run"),
            Self::NoTestRan => f.write_str("no test ran"),
            Self::NoTestRecorded => {
                f.write_str("the recording names no test; record with `noren run`")
            }
            Self::UnexpectedFailure => f.write_str("no failure fits --expect-failure"),
            Self::NotRecorded => f.write_str("the tests ran, but the recorder failed"),
            Self::DidNotRun(names) => write!(
                f,
                "the change affects {}, which did not run; give --go-flags that let it run, \
                 or record the tests as you run them with `noren run`",
                some_of(names, 3)
            ),
            Self::OutOfReach(packages) => write!(
                f,
                "the recorded tests of {} cannot run: they are not checked out, behind a build tag \
                 or in another module; `noren run` accepts that",
                some_of(packages, 3)
            ),
            Self::OutsideRecording(packages) => write!(
                f,
                "the change also reaches {}, outside the recording; add with `noren run PACKAGE`, \
                 or accept that with --recorded-only",
                some_of(packages, 3)
            ),
            Self::Stopped => f.write_str("it was stopped before the end; run it again to go on"),
            Self::NoMutantResult => {
                f.write_str("no mutant in the code of those tests gave a result")
            }
            Self::NoMutant => f.write_str("there is no mutant in that code"),
            Self::UntriedMutants => f.write_str(
                "some mutants were not tried on the code as it is; run `noren mutate`, \
                 or name the stores of all its shards",
            ),
            Self::UnresolvedMutants(mutants) => write!(
                f,
                "the answer depends on {} with no result; `noren mutate --all` has each one's cause, --again tries them again, \
                 and //noren:ignore leaves a line out",
                count(*mutants, "mutant")
            ),
        }
    }
}
