//! The merged, immutable snapshot that everything else reads.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    About, Block, BlockId, BlockSet, Entry, FileId, IdRange, IdVec, NodeId, Outcome, PackageId,
    Position, RecordedFile, Report,
};

#[derive(Debug, Default)]
pub struct Coverage {
    /// Sorted by name.
    pub files: IdVec<FileId, File>,
    /// Sorted by file and position.
    pub blocks: IdVec<BlockId, Block>,
    /// How often each block ran, in a test or not. Only zero against non-zero is reliable.
    pub totals: IdVec<BlockId, u64>,
    /// Sorted by name.
    pub packages: IdVec<PackageId, Package>,
    /// Each package's tree of entries in pre-order, so that every subtree is a range.
    pub nodes: IdVec<NodeId, Node>,
    pub(super) nodes_by_name: OnceLock<IdVec<PackageId, FxHashMap<String, NodeId>>>,
}

#[derive(Clone, Debug)]
pub struct File {
    /// The short path that people see. It identifies the file across reloads.
    pub name: String,
    /// As the newest report has it.
    pub recorded: RecordedFile,
    pub blocks: IdRange<BlockId>,
    /// Whether `blocks` is known to be all of the file's.
    pub whole: bool,
    /// The part whose text stands, and the file's id in it.
    pub origin: (usize, FileId),
}

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub nodes: IdRange<NodeId>,
    /// The files that were instrumented when its tests ran.
    pub files: Vec<FileId>,
    /// What the newest of its reports states.
    pub about: About,
}

#[derive(Clone, Debug)]
pub struct Node {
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
    /// Keeps a program's scenarios apart from the tests of its package main.
    pub const OF_SCENARIOS: &str = "#scenarios";

    /// `go test` cannot run these.
    pub fn has_scenarios(&self) -> bool {
        self.name.ends_with(Self::OF_SCENARIOS)
    }
}

impl Coverage {
    /// Everything as one report, in which each package is stated and is a program of its own.
    pub fn to_report(&self) -> Report {
        let stated = |node: &Node| Entry {
            package: Some(self.packages[node.package].name.clone()),
            program: node.package.index(),
            ..node.entry.clone()
        };
        let versions: std::collections::BTreeSet<&str> = self
            .packages
            .iter()
            .filter_map(|package| package.about.go_version.as_deref())
            .collect();
        Report {
            files: self
                .files
                .iter()
                .map(|file| file.recorded.clone())
                .collect(),
            blocks: self.blocks.clone(),
            entries: self.nodes.iter().map(stated).collect(),
            totals: Some(self.totals.clone()),
            programs: self
                .packages
                .iter()
                .map(|package| package.files.clone())
                .collect(),
            whole_files: self.files.iter().all(|file| file.whole),
            uncounted: false,
            about: About {
                go_version: (!versions.is_empty()).then(|| Vec::from_iter(versions).join(", ")),
                ..About::default()
            },
        }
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

    pub fn find_package(&self, name: &str) -> Option<PackageId> {
        self.packages
            .binary_search_by(|package| package.name.as_str().cmp(name))
            .ok()
    }

    pub fn find_node(&self, package: &str, name: &str) -> Option<NodeId> {
        let index = self.nodes_by_name.get_or_init(|| {
            let names = |nodes: IdRange<NodeId>| {
                nodes
                    .iter()
                    .map(|id| (self.nodes[id].entry.name.clone(), id))
                    .collect()
            };
            self.packages
                .iter()
                .map(|package| names(package.nodes))
                .collect()
        });
        index[self.find_package(package)?].get(name).copied()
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

    /// The innermost block that holds a line and column.
    pub fn block_at(&self, file: FileId, [line, column]: [u32; 2]) -> Option<BlockId> {
        let (at, blocks) = (Position { line, column }, self.blocks_of(file));
        let begun = blocks.partition_point(|block| block.span.start <= at);
        Some(
            self.files[file].blocks.start
                + blocks[..begun]
                    .iter()
                    .rposition(|block| at < block.span.end)?,
        )
    }

    /// The blocks that start on one of these lines.
    pub fn blocks_within(&self, file: FileId, lines: &RangeInclusive<u32>) -> IdRange<BlockId> {
        let (first, blocks) = (self.files[file].blocks.start, self.blocks_of(file));
        IdRange::new(
            first + blocks.partition_point(|block| block.span.start.line < *lines.start()),
            first + blocks.partition_point(|block| block.span.start.line <= *lines.end()),
        )
    }

    pub fn statements(&self, blocks: impl IntoIterator<Item = BlockId>) -> u64 {
        blocks
            .into_iter()
            .map(|block| u64::from(self.blocks[block].statements))
            .sum()
    }

    /// The node, then its ancestors.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |&id| self.nodes[id].parent)
    }

    /// The entries that failed or did not finish, unless a subtest's doing so explains it.
    pub fn failures(&self, nodes: IdRange<NodeId>) -> impl Iterator<Item = NodeId> + '_ {
        let failed = |node: NodeId| self.nodes[node].entry.outcome >= Some(Outcome::Unfinished);
        nodes.iter().filter(move |&node| {
            failed(node)
                && !IdRange::new(node + 1, self.nodes[node].end)
                    .iter()
                    .any(failed)
        })
    }

    pub fn is_leaf(&self, node: NodeId) -> bool {
        self.nodes[node].end == node + 1
    }

    /// The nodes of `range` that have no parent within it.
    pub fn tops(&self, range: IdRange<NodeId>) -> impl Iterator<Item = NodeId> + '_ {
        let first = Some(range.start).filter(|_| !range.is_empty());
        std::iter::successors(first, move |&id| {
            Some(self.nodes[id].end).filter(|&next| next < range.end)
        })
    }

    /// A node's name without its parent's.
    pub fn short_name(&self, node: NodeId) -> &str {
        let Node { entry, parent, .. } = &self.nodes[node];
        let below = |parent: NodeId| {
            entry
                .name
                .strip_prefix(&self.nodes[parent].entry.name)?
                .strip_prefix('/')
        };
        parent.and_then(below).unwrap_or(&entry.name)
    }
}
