//! The tests that stay in one package, and how a new run differs from their recording.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::paths;
use crate::base::text::{self, some_of};
use crate::gotool::selector;
use crate::model::{
    BlockId, BlockMask, BlockSet, Coverage, Entry, NodeId, Outcome, PackageId, Report, Span,
    TestId, TestSet, function_of,
};
use crate::query::deletion::Deletion;
use crate::record::TestFailure;
use crate::source::{Origin, Project};

const MESSAGE_CELLS: usize = 200;

pub(super) struct RemainingTests<'a> {
    deletion: &'a Deletion,
    coverage: &'a Coverage,
    package: PackageId,
    /// The tests that stay and had passed.
    tests: TestSet,
}

impl<'a> RemainingTests<'a> {
    pub fn of(deletion: &'a Deletion, package: PackageId) -> Self {
        let suite = deletion.session.suite();
        let remains =
            |&test: &TestId| suite.tests[test].sound && !deletion.takes(suite.tests[test].node);
        let tests = suite.in_package(package).iter().filter(remains).collect();
        Self {
            deletion,
            coverage: &suite.coverage,
            package,
            tests,
        }
    }

    pub fn name(&self) -> &'a str {
        &self.coverage.packages[self.package].name
    }

    pub fn is_partial(&self) -> bool {
        self.coverage.packages[self.package].about.partial
    }

    pub fn failing_before(&self) -> usize {
        self.failures()
            .filter(|&node| !self.deletion.takes(node))
            .count()
    }

    /// A `-run` pattern for each run that the remaining tests need. `None` stands for the whole
    /// package.
    pub fn patterns(&self) -> Vec<Option<String>> {
        if !self.is_partial() && self.failing_before() == 0 {
            return vec![None];
        }
        let suite = self.deletion.session.suite();
        // Naming the deleted tests too runs their parents whole, which drops them from the recording.
        let deleted = self.deletion.tests().within(suite.in_package(self.package));
        let tests = deleted.union(&self.tests);
        let patterns = selector::patterns_for(suite, self.package, &tests);
        patterns.into_iter().map(Some).collect()
    }

    /// The blocks that the remaining tests ran for certain.
    pub fn blocks(&self) -> BlockSet {
        let suite = self.deletion.session.suite();
        let certain = |test: TestId| suite.tests[test].blocks.minus(&suite.inferred(test));
        let all = self.tests.iter().map(certain);
        all.fold(BlockSet::default(), |all, blocks| all.union(&blocks))
    }

    pub fn new_failures(&self, failures: &[TestFailure]) -> Vec<String> {
        let mut known: FxHashSet<&str> = self.failures().map(|node| self.name_of(node)).collect();
        if self.coverage.packages[self.package].about.failed {
            known.insert("");
        }
        let describe = |failure: &TestFailure| {
            let name = match failure.name.as_str() {
                "" => &failure.package,
                name => name,
            };
            let message = failure.message.lines().next().unwrap_or_default();
            format!(
                "{name} now fails: {}",
                text::truncate(message, MESSAGE_CELLS)
            )
        };
        let own = failures
            .iter()
            .filter(|failure| failure.package == self.name());
        own.filter(|failure| !known.contains(failure.name.as_str()))
            .map(describe)
            .collect()
    }

    /// The tests that should have passed and did not, and those that should be gone and are not.
    pub fn differences_in_tests(&self, reports: &[&Report]) -> Vec<String> {
        let entries = reports.iter().flat_map(|report| &report.entries);
        let now: FxHashMap<&str, &Entry> =
            entries.map(|entry| (entry.name.as_str(), entry)).collect();
        let mut differences = Vec::new();
        let nodes = self.coverage.packages[self.package].nodes.iter();
        for node in nodes.filter(|&node| self.deletion.takes(node)) {
            if now.contains_key(self.name_of(node)) {
                differences.push(format!("{} still runs", self.name_of(node)));
            }
        }

        // A subtest's name may be another in each run, as when it has a port in it.
        let is_new = |name: &&&str| self.coverage.find_node(self.name(), name).is_none();
        let newcomers = now
            .keys()
            .filter(is_new)
            .counts_by(|name| function_of(name));
        let mut missing: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let suite = self.deletion.session.suite();
        for node in self.tests.iter().flat_map(|test| suite.leaves(test)) {
            let before = &self.coverage.nodes[node].entry;
            match now.get(before.name.as_str()).map(|entry| entry.outcome) {
                None => missing
                    .entry(before.function())
                    .or_default()
                    .push(&before.name),
                Some(Some(Outcome::Skip)) if before.outcome == Some(Outcome::Pass) => {
                    differences.push(format!("{} is now skipped", before.name));
                }
                Some(_) => {}
            }
        }
        for (function, names) in missing {
            if names.len() > newcomers.get(function).copied().unwrap_or(0) {
                differences.push(format!("{} no longer runs", some_of(names, 3)));
            }
        }
        differences
    }

    /// The recorded blocks among `blocks` that no test of a new run ran.
    pub fn not_run(&self, blocks: &BlockSet, reports: &[&Report], project: &Project) -> BlockSet {
        let mut files: FxHashMap<&str, BTreeMap<Span, bool>> = FxHashMap::default();
        for report in reports {
            let sets = report.entries.iter().map(|entry| entry.counts.blocks());
            let ran = BlockMask::union_of(report.blocks.len(), sets);
            for (id, block) in report.blocks.iter_enumerated() {
                let spans = files.entry(&report.files[block.file].path).or_default();
                *spans.entry(block.span).or_default() |= ran.contains(id);
            }
        }
        let loaded = self.deletion.session.loaded();
        let has_run = |id: BlockId| {
            let block = &self.coverage.blocks[id];
            let path = loaded.sources.origin(block.file).and_then(Origin::on_disk);
            // The new run measures only the project's own files.
            let Some((path, name)) = path.zip(path.and_then(|path| project.import_path(path)))
            else {
                return true;
            };
            let spans = files
                .get(name.as_str())
                .or(files.get(paths::slashed(path).as_str()));
            spans.is_some_and(|spans| is_among_run(block.span, spans))
        };
        blocks.iter().filter(|&id| !has_run(id)).collect()
    }

    fn failures(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.coverage
            .failures(self.coverage.packages[self.package].nodes)
    }

    fn name_of(&self, node: NodeId) -> &'a str {
        &self.coverage.nodes[node].entry.name
    }
}

/// Whether a new run ran a span, or failing that very block, one that overlaps it. Another
/// recorder, or another Go, may cut the same code into other blocks.
fn is_among_run(span: Span, spans: &BTreeMap<Span, bool>) -> bool {
    spans.get(&span).copied().unwrap_or_else(|| {
        let mut all = spans.iter();
        all.any(|(other, &ran)| ran && other.start < span.end && span.start < other.end)
    })
}
