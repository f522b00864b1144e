//! The merged, immutable snapshot that everything else reads.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::block::{Block, Position};
use super::block_set::BlockSet;
use super::entry::{Entry, Outcome};
use super::ids::{BlockId, FileId, IdRange, IdVec, NodeId, PackageId};
use super::report::{RecordedFile, Report, ReportMetadata};

#[derive(Debug, Default)]
pub struct Coverage {
    /// The source files, sorted by name.
    pub files: IdVec<FileId, File>,
    /// The blocks of all files, sorted by file and position.
    pub blocks: IdVec<BlockId, Block>,
    /// How often each block ran, in a test or not. Only zero against non-zero is reliable.
    pub totals: IdVec<BlockId, u64>,
    /// The packages that ran tests, sorted by name.
    pub packages: IdVec<PackageId, Package>,
    /// What each package's newest report states. One that ran no test is here, and not in `packages`.
    pub about_by_package: BTreeMap<String, ReportMetadata>,
    /// Each package's tree of entries in pre-order, so that every subtree is a range.
    pub nodes: IdVec<NodeId, TestNode>,
    pub(super) nodes_by_name: OnceLock<IdVec<PackageId, FxHashMap<String, NodeId>>>,
}

#[derive(Clone, Debug)]
pub struct File {
    /// The short path that people see. It identifies the file across reloads.
    pub name: String,
    /// The file's path and hash, as the newest report has them.
    pub recorded: RecordedFile,
    pub blocks: IdRange<BlockId>,
    /// Whether `blocks` is known to be all of the file's.
    pub whole: bool,
    /// The report's file whose text `blocks` belongs to.
    pub origin: FileInPart,
}

/// A file of one of the reports that were merged.
#[derive(Clone, Copy, Debug)]
pub struct FileInPart {
    pub part: usize,
    /// The file's id in that part's report.
    pub file: FileId,
}

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub nodes: IdRange<NodeId>,
    /// The files that were instrumented when its tests ran.
    pub files: Vec<FileId>,
    /// What the newest of its reports states.
    pub about: ReportMetadata,
}

#[derive(Clone, Debug)]
pub struct TestNode {
    pub entry: Entry,
    pub package: PackageId,
    pub parent: Option<NodeId>,
    /// One past the last node of its subtree.
    pub end: NodeId,
}

/// Identifies a test across reloads and restarts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestKey {
    pub package: String,
    pub name: String,
}

impl Package {
    /// The suffix of a package name that keeps a program's scenarios apart from the tests of its
    /// package main.
    pub const OF_SCENARIOS: &str = "#scenarios";

    /// Whether the package holds a program's scenarios, which `go test` cannot run.
    pub fn has_scenarios(&self) -> bool {
        self.name.ends_with(Self::OF_SCENARIOS)
    }
}

impl Coverage {
    /// Everything as one report, in which each package is stated and is a program of its own.
    pub fn to_report(&self) -> Report {
        let stated = |node: &TestNode| Entry {
            package: Some(self.packages[node.package].name.clone()),
            program: node.package.index(),
            ..node.entry.clone()
        };
        let files = self.files.iter().map(|file| file.recorded.clone());
        let programs = self.packages.iter().map(|package| package.files.clone());
        Report {
            files: files.collect(),
            blocks: self.blocks.clone(),
            entries: self.nodes.iter().map(stated).collect(),
            totals: Some(self.totals.clone()),
            programs: programs.collect(),
            whole_files: self.files.iter().all(|file| file.whole),
            uncounted: false,
            shared: None,
            about: ReportMetadata {
                go_version: self.go_versions(),
                ..ReportMetadata::default()
            },
        }
    }

    /// Every version that a package states, as one text.
    fn go_versions(&self) -> Option<String> {
        let versions: Vec<&str> = self
            .packages
            .iter()
            .filter_map(|package| package.about.go_version.as_deref())
            .sorted()
            .dedup()
            .collect();
        (!versions.is_empty()).then(|| versions.join(", "))
    }

    pub fn key(&self, node: NodeId) -> TestKey {
        TestKey {
            package: self.package_of(node).to_owned(),
            name: self.nodes[node].entry.name.clone(),
        }
    }

    pub fn package_of(&self, node: NodeId) -> &str {
        &self.packages[self.nodes[node].package].name
    }

    /// [`Self::failures`] of every package, ascending.
    pub fn all_failures(&self) -> Vec<NodeId> {
        let packages = self.packages.iter();
        packages
            .flat_map(|package| self.failures(package.nodes))
            .collect()
    }

    pub fn find_package(&self, name: &str) -> Option<PackageId> {
        self.packages
            .binary_search_by(|package| package.name.as_str().cmp(name))
            .ok()
    }

    pub fn find_node(&self, package: &str, name: &str) -> Option<NodeId> {
        let index = self.nodes_by_name.get_or_init(|| {
            self.packages
                .iter()
                .map(|package| self.by_name(package.nodes))
                .collect()
        });
        index[self.find_package(package)?].get(name).copied()
    }

    fn by_name(&self, nodes: IdRange<NodeId>) -> FxHashMap<String, NodeId> {
        nodes
            .iter()
            .map(|id| (self.nodes[id].entry.name.clone(), id))
            .collect()
    }

    /// The later tests that were given the same name as this one. Go calls the second test of one
    /// name `NAME#01`, and the first without a name `#00`.
    pub fn later_with_same_name(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let name = &self.nodes[node].entry.name;
        let numbered = name.rsplit_once('#');
        let numbered =
            numbered.and_then(|(base, number)| Some((base, number.parse::<u32>().ok()?)));
        let (base, own) = numbered.unwrap_or((name, 0));
        let package = self.package_of(node);
        (own.saturating_add(1)..u32::MAX)
            .map_while(move |number| self.find_node(package, &format!("{base}#{number:02}")))
    }

    pub fn find_file(&self, name: &str) -> Option<FileId> {
        self.files
            .binary_search_by(|file| file.name.as_str().cmp(name))
            .ok()
    }

    pub fn blocks_of(&self, file: FileId) -> &[Block] {
        &self.blocks[self.files[file].blocks.range()].raw
    }

    /// The blocks that touch a line.
    pub fn blocks_on(&self, file: FileId, line: u32) -> BlockSet {
        self.files[file]
            .blocks
            .iter()
            .filter(|&id| self.blocks[id].span.lines().contains(&line))
            .collect()
    }

    /// The innermost block that holds a position.
    pub fn block_at(&self, file: FileId, at: Position) -> Option<BlockId> {
        let blocks = self.blocks_of(file);
        let begun = blocks.partition_point(|block| block.span.start <= at);
        let innermost = blocks[..begun]
            .iter()
            .rposition(|block| at < block.span.end)?;
        Some(self.files[file].blocks.start + innermost)
    }

    /// The blocks that start on one of these lines.
    pub fn blocks_within(&self, file: FileId, lines: &RangeInclusive<u32>) -> IdRange<BlockId> {
        let first = self.files[file].blocks.start;
        let blocks = self.blocks_of(file);
        let start = blocks.partition_point(|block| block.span.start.line < *lines.start());
        let end = blocks.partition_point(|block| block.span.start.line <= *lines.end());
        IdRange::new(first + start, first + end)
    }

    pub fn statements(&self, blocks: impl IntoIterator<Item = BlockId>) -> u64 {
        blocks
            .into_iter()
            .map(|block| u64::from(self.blocks[block].statements))
            .sum()
    }

    /// The node, then its ancestors.
    pub fn self_and_ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |&id| self.nodes[id].parent)
    }

    /// The entries that failed or did not finish, unless a subtest's doing so explains it.
    pub fn failures(&self, nodes: IdRange<NodeId>) -> impl Iterator<Item = NodeId> + '_ {
        let failed = |node: NodeId| self.nodes[node].entry.outcome >= Some(Outcome::Unfinished);
        nodes
            .iter()
            .filter(move |&node| failed(node) && !self.descendants(node).iter().any(failed))
    }

    /// The node and everything below it.
    pub fn subtree(&self, node: NodeId) -> IdRange<NodeId> {
        IdRange::new(node, self.nodes[node].end)
    }

    pub fn descendants(&self, node: NodeId) -> IdRange<NodeId> {
        IdRange::new(node + 1, self.nodes[node].end)
    }

    /// The top-level test that a node is, or is below.
    pub fn root_of(&self, node: NodeId) -> NodeId {
        self.self_and_ancestors(node).last().unwrap_or(node)
    }

    pub fn is_leaf(&self, node: NodeId) -> bool {
        self.nodes[node].end == node + 1
    }

    /// The nodes of `range` that have no parent within it.
    pub fn roots_within(&self, range: IdRange<NodeId>) -> impl Iterator<Item = NodeId> + '_ {
        let if_within = move |node: NodeId| range.contains(node).then_some(node);
        std::iter::successors(if_within(range.start), move |&node| {
            if_within(self.nodes[node].end)
        })
    }

    /// A node's name without its parent's.
    pub fn short_name(&self, node: NodeId) -> &str {
        let name = &self.nodes[node].entry.name;
        let Some(parent) = self.nodes[node].parent else {
            return name;
        };
        name.strip_prefix(&self.nodes[parent].entry.name)
            .and_then(|rest| rest.strip_prefix('/'))
            .unwrap_or(name)
    }
}
