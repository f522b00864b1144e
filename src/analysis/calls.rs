//! A call graph, laid onto the blocks of a recording.

use std::collections::VecDeque;

use itertools::Itertools;
use oxc_index::index_vec;

use crate::model::{
    BlockId, BlockSet, Call, CallGraph, Coverage, FileId, GraphFile, IdVec, PackageId,
};

#[derive(Debug, Default)]
pub struct Calls {
    graph: CallGraph,
    /// For each file of the graph, the recorded one with the same text.
    files: Vec<Option<FileId>>,
    /// Each block's innermost function.
    owners: IdVec<BlockId, Option<u32>>,
    /// The blocks of each function of the graph.
    blocks: Vec<BlockSet>,
    /// Whether the graph has each file that a package's tests were recorded with.
    fits: IdVec<PackageId, bool>,
}

/// How a search first came to a function.
#[derive(Clone, Copy)]
enum ReachedBy {
    Entered,
    Called { by: usize, call: Call },
}

/// The calls from a function that a test entered to one that it could have got to.
#[derive(Debug, PartialEq)]
pub struct Chain<'a> {
    /// The names of the functions on the way, starting with the one that the test entered.
    pub functions: Vec<&'a str>,
    /// The block in which the first function makes its call, or else the block that was asked for.
    pub departure: BlockId,
}

impl Calls {
    pub fn new(
        graph: CallGraph,
        coverage: &Coverage,
        find: impl Fn(&GraphFile) -> Option<FileId>,
    ) -> Self {
        let with_same_text = |file: &GraphFile| {
            find(file).filter(|&id| coverage.files[id].recorded.hash.as_ref() == Some(&file.hash))
        };
        let files: Vec<Option<FileId>> = graph.files.iter().map(with_same_text).collect();
        let mut owners = index_vec![None; coverage.blocks.len()];
        for (number, function) in graph.functions.iter().enumerate() {
            if let Some(body) = function.body
                && let Some(file) = files[body.file]
            {
                for block in coverage.blocks_within(file, &(body.start.line..=body.end.line)) {
                    if (body.start..body.end).contains(&coverage.blocks[block].span.start) {
                        owners[block] = Some(number as u32);
                    }
                }
            }
        }
        let mut blocks: Vec<Vec<BlockId>> = vec![Vec::new(); graph.functions.len()];
        for (block, owner) in owners.iter_enumerated() {
            if let Some(owner) = *owner {
                blocks[owner as usize].push(block);
            }
        }
        let is_placed = |file: &FileId| {
            coverage.files[*file]
                .blocks
                .iter()
                .all(|block| owners[block].is_some())
        };
        let placed: IdVec<FileId, bool> = coverage
            .files
            .indices()
            .map(|file| is_placed(&file))
            .collect();
        let packages = coverage.packages.iter();
        Self {
            fits: packages
                .map(|package| package.files.iter().all(|&file| placed[file]))
                .collect(),
            blocks: blocks.into_iter().map(BlockSet::from_iter).collect(),
            graph,
            files,
            owners,
        }
    }

    pub fn fits(&self, package: PackageId) -> bool {
        self.fits.get(package) == Some(&true)
    }

    /// Every block of the functions that hold `ran`, and of those that they may call.
    /// `linked` is the files that the test's binary has, ascending.
    pub fn reachable(&self, ran: impl Iterator<Item = BlockId>, linked: &[FileId]) -> BlockSet {
        let ways = self.search(ran, linked);
        let reached = ways.iter().positions(Option::is_some);
        let words = reached
            .flat_map(|function| self.blocks[function].words())
            .copied();
        BlockSet::from_words(&words.collect_vec())
    }

    /// A shortest chain of calls from a function that holds a block of `ran` to the one that holds
    /// `goal`.
    pub fn chain(
        &self,
        ran: impl Iterator<Item = BlockId>,
        linked: &[FileId],
        goal: BlockId,
        coverage: &Coverage,
    ) -> Option<Chain<'_>> {
        let ways = self.search(ran, linked);
        let mut function = (*self.owners.get(goal)?)? as usize;
        let mut functions = Vec::new();
        let mut first_call = None;
        loop {
            functions.push(self.graph.functions[function].name.as_str());
            let ReachedBy::Called { by, call } = ways[function]? else {
                break;
            };
            function = by;
            first_call = Some(call);
        }
        functions.retain(|name| !name.is_empty());
        functions.reverse();
        let departure = match first_call {
            Some(call) => self.last_block_before(function, call, coverage)?,
            None => goal,
        };
        Some(Chain {
            functions,
            departure,
        })
    }

    fn last_block_before(
        &self,
        function: usize,
        call: Call,
        coverage: &Coverage,
    ) -> Option<BlockId> {
        let blocks = self.blocks[function].iter();
        blocks
            .take_while(|&block| coverage.blocks[block].span.start <= call.at)
            .last()
    }

    /// The blocks of a block's function that come before it, the nearest first.
    pub fn blocks_before(&self, block: BlockId) -> Vec<BlockId> {
        let own = self.owners[block]
            .into_iter()
            .flat_map(|owner| self.blocks[owner as usize].iter());
        let mut earlier = own.take_while(|&other| other < block).collect_vec();
        earlier.reverse();
        earlier
    }

    fn search(
        &self,
        ran: impl Iterator<Item = BlockId>,
        linked: &[FileId],
    ) -> Vec<Option<ReachedBy>> {
        // The graph is of the whole project, so it has calls into code that this binary lacks.
        let is_linked = |function: usize| {
            let body = self.graph.functions[function].body;
            let file = body.and_then(|body| self.files[body.file]);
            file.is_none_or(|file| linked.binary_search(&file).is_ok())
        };
        let mut ways = vec![None; self.graph.functions.len()];
        let mut waiting = VecDeque::new();
        for entered in ran.filter_map(|block| self.owners[block]) {
            if ways[entered as usize].replace(ReachedBy::Entered).is_none() {
                waiting.push_back(entered as usize);
            }
        }
        while let Some(by) = waiting.pop_front() {
            for &call in &self.graph.functions[by].calls {
                if ways[call.to].is_none() && is_linked(call.to) {
                    ways[call.to] = Some(ReachedBy::Called { by, call });
                    waiting.push_back(call.to);
                }
            }
        }
        ways
    }
}
