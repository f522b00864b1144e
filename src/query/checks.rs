//! Who checks this line? `docs/checks.md` has the rules.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use crate::analysis::{
    Analysis, CheckerCount, Checkers, Evidence, LineCheckers, Mutant, Operator, SelectionCheck,
};
use crate::base::text::count;
use crate::model::{BlockId, BlockSet, FileId, IdVec, Suite, TestId, TestSet};
use crate::session::Session;
use crate::source::FileRows;
use crate::syntax::lines_with_statements;

/// What a user asks about.
#[derive(Clone, Debug)]
pub enum CheckQuestion {
    /// A line, by its recorded number. A function's first line, and one with no mutant, stand for
    /// the whole function.
    Line {
        file: FileId,
        line: u32,
    },
    Files(BTreeSet<FileId>),
    /// All lines that these tests run, and only these tests.
    Tests(TestSet),
}

/// How many of some lines with a mutant are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CheckedLines {
    pub checked: usize,
    pub unchecked: usize,
    /// The lines on which some mutant was tried, and that have no answer yet.
    pub unknown: usize,
}

impl CheckQuestion {
    /// The files that have the question's mutants.
    pub fn files(&self, suite: &Suite) -> BTreeSet<FileId> {
        match self {
            Self::Line { file, .. } => BTreeSet::from([*file]),
            Self::Files(files) => files.clone(),
            Self::Tests(tests) => {
                let blocks = suite.union(tests).to_set();
                let file_of = |block: BlockId| suite.coverage.blocks[block].file;
                blocks.iter().map(file_of).collect()
            }
        }
    }

    /// The tests to try.
    pub fn tests(&self, suite: &Suite) -> TestSet {
        match self {
            Self::Line { .. } | Self::Files(_) => suite.all_tests(),
            Self::Tests(tests) => tests.clone(),
        }
    }

    /// The mutants to try, among those that `evidence` lists.
    pub fn mutants<'e>(&self, session: &Session, evidence: &'e Evidence) -> Vec<&'e Mutant> {
        let suite = session.suite();
        let files = self.files(suite);
        let mut mutants: Vec<&Mutant> = evidence.mutants().collect();
        mutants.retain(|mutant| files.contains(&mutant.file));
        match self {
            Self::Line { file, line } => {
                let lines = lines_meant(session, *file, *line, &mutants);
                mutants.retain(|mutant| lines.contains(&mutant.mutation.line));
            }
            Self::Files(_) => {}
            Self::Tests(tests) => {
                let blocks = suite.union(tests);
                mutants.retain(|mutant| blocks.contains(mutant.block));
            }
        }
        mutants
    }

    /// What `evidence` says of the question's lines.
    pub fn answer(&self, session: &Session, evidence: &Evidence) -> CheckedLines {
        let checkers = Checkers::of(evidence, session.suite());
        let tests = self.tests(session.suite());
        let mutants = self.mutants(session, evidence).into_iter();
        let places: BTreeSet<(FileId, u32)> =
            mutants.map(|it| (it.file, it.mutation.line)).collect();
        let mut lines = CheckedLines::default();
        for (file, line) in places {
            lines.add(
                checkers
                    .on(file, line)
                    .and_then(|it| it.of_selection(&tests)),
            );
        }
        lines
    }
}

fn lines_meant(
    session: &Session,
    file: FileId,
    line: u32,
    mutants: &[&Mutant],
) -> RangeInclusive<u32> {
    let mut own = mutants
        .iter()
        .filter(|it| it.mutation.line == line)
        .peekable();
    if own.peek().is_some() && own.all(|mutant| mutant.operator != Operator::Body) {
        return line..=line;
    }
    let text = session.loaded().sources.open(file).recorded_text();
    let mut functions = text
        .map(lines_with_statements)
        .unwrap_or_default()
        .into_iter();
    let around = functions.find(|lines| lines.contains(&line));
    around.unwrap_or(line..=line)
}

impl CheckedLines {
    /// The lines of each test, by what is known of it.
    pub fn of_each_test(checkers: &Checkers, suite: &Suite) -> IdVec<TestId, Self> {
        let mut all: IdVec<TestId, Self> = suite.ids().iter().map(|_| Self::default()).collect();
        for line in checkers.all() {
            for test in &line.checking {
                all[test].checked += 1;
            }
            for test in &line.only_running() {
                all[test].unchecked += 1;
            }
            for test in &line.unknown {
                all[test].unknown += 1;
            }
        }
        all
    }

    pub fn total(self) -> usize {
        self.checked + self.unchecked
    }

    fn add(&mut self, check: Option<SelectionCheck>) {
        match check {
            Some(SelectionCheck::Only | SelectionCheck::Checks) => self.checked += 1,
            Some(SelectionCheck::OnlyRuns) => self.unchecked += 1,
            None => {}
        }
    }
}

impl Display for CheckedLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let checked = count(self.checked, "line");
        write!(f, "{checked} checked, {} only run", self.unchecked)
    }
}

pub fn checkers_of_row<'a>(
    checkers: &'a Checkers,
    listing: &FileRows,
    row: usize,
) -> Option<&'a LineCheckers> {
    checkers.on(listing.file, listing.recorded_line(row)?)
}

/// The words that complete "This line …", for a line that `running` tests run.
pub fn describe_line(
    analysis: &Analysis,
    blocks: &BlockSet,
    running: usize,
    checking: Option<CheckerCount>,
) -> String {
    match checking {
        Some(checking) if running > 0 => format!("is run by {running}, {checking}"),
        Some(checking) if checking.known() > 0 => {
            format!("{}, {checking}", analysis.describe_line(blocks, running))
        }
        _ => analysis.describe_line(blocks, running),
    }
}

/// A sort key for a line's tests, which is lowest for those that check it.
pub fn checkers_first(checkers: Option<&LineCheckers>, test: TestId) -> bool {
    !checkers.is_some_and(|checkers| checkers.checking.contains(test))
}
