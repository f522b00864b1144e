//! The tree of tests, and what is known of each test.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::chunk::Chunk;
use super::scrubber::Scrubber;
use crate::analysis::{ScopeKind, ScopedCoverage, Scopes};
use crate::base::{paths, text};
use crate::model::{BlockId, IdRange, IdVec, Level, NodeId, TestId, TestSet};
use crate::query::prune::PruneReport;
use crate::query::test_excerpt::TestExcerpt;
use crate::session::Session;

/// How many tests' details are packed together. `assets/page/data.js` has the same number.
const TESTS_IN_A_CHUNK: usize = 256;

/// Packages, tests and subtests in pre-order. Each serialized list has an entry for each of them.
#[derive(Default, Serialize)]
pub(super) struct TestTreeData {
    names: Vec<String>,
    /// The depth of each entry. A package's is 0.
    depths: Vec<usize>,
    /// The number of tests under each entry.
    counts: Vec<usize>,
    #[serde(skip)]
    places: IdVec<NodeId, usize>,
}

/// The figures of all tests. Each list has an entry for each test.
#[derive(Serialize)]
struct Figures {
    blocks: Vec<usize>,
    unique: Vec<u64>,
    /// The number of statements that each test runs.
    ran: Vec<u64>,
    scoped: Vec<Option<String>>,
    share: Vec<Option<f32>>,
    seconds: Vec<Option<f32>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    reason: String,
    stand_ins: Vec<usize>,
    place: Option<String>,
    code: Option<String>,
    advice: Option<String>,
    /// The file, and the block in it, that say most about the test: of its blocks, the one that the
    /// fewest tests run.
    home: Option<[usize; 2]>,
    files: Vec<usize>,
}

impl TestTreeData {
    pub fn of(session: &Session, scrubber: &Scrubber) -> Self {
        let suite = session.suite();
        let coverage = &suite.coverage;
        let mut tree = Self::default();
        for (id, package) in coverage.packages.iter_enumerated() {
            tree.add(scrubber.line(&package.name), 0, suite.in_package(id).len());
            for node in package.nodes {
                let depth = coverage.self_and_ancestors(node).count();
                if depth == 1 || suite.level == Level::Leaf {
                    let name = scrubber.line(coverage.nodes[node].entry.label());
                    tree.add(name, depth, suite.under(node).len());
                }
                tree.places.push(tree.names.len() - 1);
            }
        }
        tree
    }

    /// A node's index in the tree. Where only top-level tests are shown, a subtest has its
    /// function's.
    pub fn place_of(&self, node: NodeId) -> usize {
        self.places[node]
    }

    fn add(&mut self, name: String, depth: usize, count: usize) {
        self.names.push(name);
        self.depths.push(depth);
        self.counts.push(count);
    }
}

pub(super) fn figures(session: &Session, scopes: &Scopes) -> Result<Chunk> {
    let suite = session.suite();
    let judged = &session.analysis().tests;
    let scoped: Vec<_> = suite
        .ids()
        .par_iter()
        .map(|test| scopes.coverage(suite, test))
        .collect();
    let words = |test: TestId| {
        let scoped = scoped[test.index()]?;
        let is_rough = scopes.kind(suite, test) == Some(ScopeKind::Functions);
        let mark = if is_rough { "~" } else { "" };
        Some(format!(
            "{mark}{}",
            text::percent(scoped.ran, scoped.reachable)
        ))
    };
    let share = |scoped: &Option<ScopedCoverage>| {
        let scoped = scoped.filter(|scoped| scoped.reachable > 0)?;
        Some(scoped.ran as f32 / scoped.reachable as f32)
    };
    let figures = Figures {
        blocks: judged.iter().map(|judged| judged.blocks).collect(),
        unique: judged
            .iter()
            .map(|judged| judged.unique_statements)
            .collect(),
        ran: suite
            .tests
            .iter()
            .map(|test| suite.coverage.statements(test.blocks.iter()))
            .collect(),
        scoped: suite.ids().iter().map(words).collect(),
        share: scoped.iter().map(share).collect(),
        seconds: suite
            .ids()
            .iter()
            .map(|test| Some(suite.entry(test).seconds? as f32))
            .collect(),
    };
    Chunk::of("figures", &figures)
}

pub(super) fn details(
    session: &Session,
    scopes: &Scopes,
    prune_report: Option<&PruneReport>,
    scrubber: &Scrubber,
) -> Result<Vec<Chunk>> {
    let suite = session.suite();
    let coverage = &suite.coverage;
    let analysis = session.analysis();
    let mut runners: IdVec<BlockId, u32> = coverage.blocks.iter().map(|_| 0).collect();
    for block in suite.tests.iter().flat_map(|test| test.blocks.iter()) {
        runners[block] += 1;
    }
    let advice = prune_report
        .map(|prune_report| advice_by_test(session, prune_report))
        .unwrap_or_default();
    // Reading a package's tests may use all cores, so two workers must not wait for the same one.
    IdRange::of(&coverage.packages)
        .par_iter()
        .for_each(|package| {
            session.loaded().test_files(package);
        });

    let detail = |&test: &TestId| {
        let blocks = &suite.tests[test].blocks;
        let home = blocks
            .iter()
            .min_by_key(|&block| (coverage.blocks[block].statements == 0, runners[block]));
        let mut stand_ins = Vec::new();
        if analysis.tests[test].verdict.is_redundant() {
            stand_ins = analysis.stand_ins(test);
        }
        Detail {
            reason: scrubber.line(&analysis.reason(test)),
            stand_ins: stand_ins.iter().map(|other| other.index()).collect(),
            place: written_at(session, suite.tests[test].node, scrubber),
            code: code_of(session, suite.tests[test].node),
            advice: advice.get(&test).map(|words| scrubber.line(words)),
            home: home.map(|block| {
                let file = coverage.blocks[block].file;
                [
                    file.index(),
                    block.index() - coverage.files[file].blocks.start.index(),
                ]
            }),
            files: blocks
                .union(
                    &scopes
                        .reachable(suite, &TestSet::from_iter([test]))
                        .to_set(),
                )
                .iter()
                .map(|block| coverage.blocks[block].file.index())
                .dedup()
                .collect(),
        }
    };
    let tests: Vec<TestId> = suite.ids().iter().collect();
    let pack = |(number, tests): (usize, &[TestId])| {
        Chunk::of(
            format!("tests-{number}"),
            &tests.iter().map(detail).collect::<Vec<Detail>>(),
        )
    };
    tests
        .par_chunks(TESTS_IN_A_CHUNK)
        .enumerate()
        .map(pack)
        .collect()
}

fn advice_by_test(session: &Session, prune_report: &PruneReport) -> BTreeMap<TestId, String> {
    let mut advice = BTreeMap::new();
    for candidate in &prune_report.pruning.candidates {
        let stand_in = session.suite().label(candidate.stand_in);
        advice.insert(
            candidate.test,
            format!("It can go: {} {stand_in}", candidate.grade.relation()),
        );
    }
    for spared in &prune_report.pruning.spared {
        advice.insert(spared.test, format!("It is spared: {}", spared.reason));
    }
    for weak in &prune_report.pruning.weak {
        advice.insert(weak.test, weak.to_string().trim_end_matches('.').to_owned());
    }
    advice
}

/// A test's own code, without the indent of each part's first line.
pub(super) fn code_of(session: &Session, node: NodeId) -> Option<String> {
    const MOST_LINES: usize = 200;
    let mut parts = Vec::new();
    for part in TestExcerpt::of(session.loaded(), node)?.parts {
        let numbers = part.lines.clone().take(MOST_LINES);
        let mut lines = Vec::from_iter(numbers.map(|line| part.text.printable(line, 2)));
        let first = lines.first().cloned().unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        if part.lines.count() > MOST_LINES {
            lines.push("⋮".to_owned());
        }
        parts.push(
            lines
                .iter()
                .map(|line| line.strip_prefix(indent).unwrap_or(line))
                .join("\n"),
        );
    }
    Some(parts.join("\n⋮\n"))
}

/// Where a test is written, as `FILE:LINE`.
pub(super) fn written_at(session: &Session, node: NodeId, scrubber: &Scrubber) -> Option<String> {
    let loaded = session.loaded();
    let written = loaded.definition(node)?;
    let path = loaded.relative(Some(&written.origin));
    let path = path.unwrap_or_else(|| paths::file_name(&written.path()).to_owned());
    Some(scrubber.line(&format!("{path}:{}", written.line)))
}
