//! Rows that several commands' JSON has. Their fields are part of the command contract.

use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::Verdict;
use crate::base::text::or_unnamed;
use crate::model::{NodeId, Suite, TestId};
use crate::query::smallest_suite::LeftOutAdvice;
use crate::session::Session;
use crate::workspace::Warning;

#[derive(Serialize)]
pub struct TestName<'a> {
    pub package: &'a str,
    pub name: &'a str,
}

/// A test with where it is written, as far as that can be found.
#[derive(Serialize)]
pub struct PlacedTest<'a> {
    pub package: &'a str,
    pub name: &'a str,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Serialize)]
pub struct Dropped<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    verdict: Verdict,
    reason: String,
    covered_by: Vec<TestName<'a>>,
    inferred: bool,
    whole_function: bool,
    /// Whether the test reaches some mutants, and `verify` tried them all on the current code.
    checked: bool,
}

pub fn warnings(session: &Session) -> Vec<&str> {
    session
        .loaded()
        .warnings
        .iter()
        .map(Warning::text)
        .collect()
}

impl<'a> TestName<'a> {
    pub fn of(suite: &'a Suite, test: TestId) -> Self {
        Self {
            package: suite.package(test),
            name: suite.name(test),
        }
    }

    pub fn all(suite: &'a Suite, tests: impl IntoIterator<Item = TestId>) -> Vec<Self> {
        tests
            .into_iter()
            .map(|test| Self::of(suite, test))
            .collect()
    }
}

impl<'a> PlacedTest<'a> {
    pub fn of(session: &'a Session, test: TestId) -> Self {
        Self::of_node(session, session.suite().tests[test].node)
    }

    pub fn of_node(session: &'a Session, node: NodeId) -> Self {
        let loaded = session.loaded();
        let written = loaded.definition(node);
        Self {
            package: loaded.coverage.package_of(node),
            name: &loaded.coverage.nodes[node].entry.name,
            file: written.as_ref().map(|written| written.path()),
            line: written.map(|written| written.line),
        }
    }

    pub fn label(&self) -> &'a str {
        or_unnamed(self.name)
    }

    /// Where the test is written, as `file:line`, or failing that its package.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => self.package.to_owned(),
        }
    }
}

impl<'a> Dropped<'a> {
    pub fn all(session: &'a Session, candidates: &[LeftOutAdvice]) -> Vec<Self> {
        candidates
            .par_iter()
            .map(|advised| Self::of(session, advised))
            .collect()
    }

    fn of(session: &'a Session, advised: &LeftOutAdvice) -> Self {
        let candidate = &advised.candidate;
        Self {
            test: PlacedTest::of(session, candidate.test),
            verdict: candidate.claim,
            reason: candidate.reason(session.analysis()),
            covered_by: TestName::all(session.suite(), candidate.covered_by.iter().copied()),
            inferred: candidate.inferred,
            whole_function: advised.whole_function,
            checked: advised.check.is_checked(),
        }
    }
}
