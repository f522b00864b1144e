//! What is known of the project and its recording, whatever the change.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::base::paths;
use crate::gotool::Invocations;
use crate::gotool::graph::{ImportGraph, PackageNode};
use crate::model::{BlockMask, BlockSet, Coverage, Suite};
use crate::session::{CommitDiff, Drift};
use crate::source::{Origin, TestFiles};
use crate::syntax::TestIndex;
use crate::workspace::Loaded;

/// How the tests would be built now.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub graph: &'a ImportGraph,
    pub invocations: &'a Invocations,
    pub go_version: &'a str,
}

pub(super) struct ImpactContext<'a> {
    pub loaded: &'a Loaded,
    pub suite: &'a Suite,
    pub graph: &'a ImportGraph,
    pub invocations: &'a Invocations,
    pub go_version: &'a str,
    pub drift: Drift<'a>,
    /// The blocks that ran, at least once, for no test that can be named.
    pub outside_tests: BlockMask,
    /// The packages below the root, by folder.
    by_folder: BTreeMap<String, &'a PackageNode>,
    /// The test files of the packages below the root, by import path.
    test_files: BTreeMap<&'a str, OnceCell<TestFiles>>,
    no_tests: TestIndex,
}

impl<'a> ImpactContext<'a> {
    pub fn new(
        loaded: &'a Loaded,
        analysis: &'a Analysis,
        build: Build<'a>,
        since: Option<&CommitDiff>,
    ) -> Self {
        let graph = build.graph;
        let root = loaded
            .root
            .canonicalize()
            .unwrap_or_else(|_| loaded.root.clone());
        let mut by_folder = BTreeMap::new();
        let mut test_files = BTreeMap::new();
        for package in graph.packages.values() {
            if let Ok(folder) = package.dir.strip_prefix(&root) {
                by_folder.insert(paths::slashed(folder), package);
                test_files.insert(package.import_path.as_str(), OnceCell::new());
            }
        }
        let drift = Drift::new(loaded, since);
        Self {
            loaded,
            suite: &analysis.suite,
            graph,
            invocations: build.invocations,
            go_version: build.go_version,
            outside_tests: outside_tests(&loaded.coverage),
            drift,
            by_folder,
            test_files,
            no_tests: TestIndex::default(),
        }
    }

    pub fn packages(&self) -> impl Iterator<Item = &'a PackageNode> + use<'a> {
        self.graph.packages.values()
    }

    /// The packages below the root, each with its folder.
    pub fn folders(&self) -> impl Iterator<Item = (&str, &'a PackageNode)> {
        let all = self.by_folder.iter();
        all.map(|(folder, &package)| (folder.as_str(), package))
    }

    pub fn is_below_root(&self, package: &PackageNode) -> bool {
        self.test_files.contains_key(package.import_path.as_str())
    }

    pub fn package_in(&self, folder: &str) -> Option<&'a PackageNode> {
        self.by_folder.get(folder).copied()
    }

    pub fn package_of_go_file(&self, name: &str) -> Option<&'a PackageNode> {
        if !name.ends_with(".go") {
            return None;
        }
        self.package_in(paths::folder(name))
    }

    /// Whether build constraints keep a Go file out of its package, as they did when it was
    /// recorded.
    pub fn is_never_built(&self, name: &str) -> bool {
        let package = self.package_of_go_file(name);
        package.is_some_and(|package| package.ignores(paths::file_name(name)))
            && !self.drift.files.contains_key(name)
    }

    pub fn tests_of(&self, package: &PackageNode) -> &TestIndex {
        match self.test_files.get(package.import_path.as_str()) {
            Some(files) => files
                .get_or_init(|| TestFiles::read(&Origin::Disk(package.dir.clone())))
                .index(),
            None => &self.no_tests,
        }
    }
}

fn outside_tests(coverage: &Coverage) -> BlockMask {
    let mut left = coverage.totals.clone();
    for node in &coverage.nodes {
        for (block, count) in node.entry.counts.iter() {
            left[block] = left[block].saturating_sub(count);
        }
    }
    let unowned: BlockSet = left.indices().filter(|&block| left[block] > 0).collect();
    BlockMask::union_of(left.len(), [&unowned])
}
