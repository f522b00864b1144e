//! The tests that a change affects.

use std::collections::BTreeMap;

use anyhow::Result;

use super::impact::{Affected, impact};
use crate::gotool::graph::Graph;
use crate::session::Session;
use crate::source::{Origin, TestFiles};
use crate::workspace::Options;

pub struct Impact {
    /// By import path: those that changed code is built into.
    pub packages: BTreeMap<String, Affected>,
    graph: Graph,
}

pub struct AffectedTest<'a> {
    pub package: &'a str,
    pub name: String,
    pub reason: &'a str,
}

/// What to load for this question. A file that is hidden from view still breaks tests.
pub fn with_every_file(options: Options) -> Options {
    Options {
        excludes: Vec::new(),
        hide_generated: false,
        ..options
    }
}

impl Impact {
    pub fn of(session: &Session) -> Result<Self> {
        let since = session.since()?;
        let toolchain = session.toolchain()?;
        let graph = Graph::of(&toolchain, &session.invocations(&toolchain))?;
        let packages = impact(session.loaded(), session.analysis(), &graph, since);
        Ok(Self { packages, graph })
    }

    /// Sorted by package and name.
    pub fn tests(&self, session: &Session) -> Vec<AffectedTest<'_>> {
        let mut tests = Vec::new();
        for (package, affected) in &self.packages {
            let mut reasons = BTreeMap::new();
            for (name, reason) in self.selected(package, affected) {
                for case in recorded_cases(session, package, &name) {
                    reasons.entry(case).or_insert(reason);
                }
            }
            tests.extend(reasons.into_iter().map(|(name, reason)| AffectedTest {
                package,
                name,
                reason,
            }));
        }
        tests
    }

    /// Names and reasons.
    fn selected<'a>(&self, package: &str, affected: &'a Affected) -> Vec<(String, &'a str)> {
        let mut selected = Vec::new();
        if let Some(reason) = &affected.whole {
            let written = TestFiles::read(&Origin::Disk(self.graph.packages[package].dir.clone()));
            selected.extend(
                written
                    .tests()
                    .into_iter()
                    .map(|name| (name.to_owned(), reason.as_str())),
            );
        }
        selected.extend(
            affected
                .tests
                .iter()
                .map(|(name, reason)| (name.clone(), reason.as_str())),
        );
        selected
    }
}

/// A selected function stands for its recorded cases, and for itself if it has none.
fn recorded_cases(session: &Session, package: &str, name: &str) -> Vec<String> {
    let suite = session.suite();
    match suite.coverage.find_node(package, name) {
        Some(node) => suite
            .under(node)
            .iter()
            .map(|test| suite.name(test).to_owned())
            .collect(),
        None => vec![name.to_owned()],
    }
}
