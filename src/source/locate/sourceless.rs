//! Unites files that have no source here, where two shards plainly recorded one file under different roots.

use rustc_hash::FxHashMap;

use super::search::SourceSearch;
use crate::base::paths;
use crate::model::{Block, FileId};

/// How many namesakes with the same blocks one file may vote for.
const MOST_VOTES: usize = 4;

/// The sourceless files of earlier reports.
#[derive(Default)]
pub(super) struct SourcelessFiles {
    by_file_name: FxHashMap<String, Vec<SourcelessFile>>,
}

struct SourcelessFile {
    path: String,
    blocks: Vec<[u32; 5]>,
}

/// A guess that a folder of this report corresponds to one of an earlier report.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Roots {
    ours: String,
    theirs: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Support {
    files: usize,
    /// Whether the two paths of some file also end in the same folder, and not only in the same
    /// name.
    is_deep: bool,
}

impl SourcelessFiles {
    /// Rewrites the search's unplaced paths to those that the same files had in earlier reports.
    pub fn unite(&mut self, search: &mut SourceSearch<'_>) {
        let mut files = search.unsettled();
        files.retain(|&file| paths::is_absolute(&search.paths[file]));
        let best = self
            .votes(search, &files)
            .into_iter()
            .filter(|(roots, support)| roots.is_plausible(*support, search))
            .map(|(roots, support)| (support, roots))
            .max();
        for file in files {
            if let Some((_, roots)) = &best
                && let Some(rest) = search.paths[file].strip_prefix(&roots.ours)
            {
                search.paths[file] = format!("{}{rest}", roots.theirs);
            }
            self.remember(search, file);
        }
    }

    fn votes(&self, search: &SourceSearch<'_>, files: &[FileId]) -> FxHashMap<Roots, Support> {
        let mut votes: FxHashMap<Roots, Support> = FxHashMap::default();
        for &file in files {
            let path = &search.paths[file];
            let Some(namesakes) = self.by_file_name.get(paths::file_name(path)) else {
                continue;
            };
            if namesakes.iter().any(|other| other.path == *path) {
                continue;
            }
            let blocks = numbers(search.blocks(file));
            for other in namesakes
                .iter()
                .filter(|other| other.blocks == blocks)
                .take(MOST_VOTES)
            {
                let segments = path.rsplit('/').zip(other.path.rsplit('/'));
                let shared: Vec<&str> =
                    segments.map_while(|(a, b)| (a == b).then_some(a)).collect();
                let root = |path: &str| path[..path.len() - shared.join("/").len()].to_owned();
                let roots = Roots {
                    ours: root(path),
                    theirs: root(&other.path),
                };
                let support = votes.entry(roots).or_default();
                support.files += 1;
                support.is_deep |= shared.len() > 1;
            }
        }
        votes
    }

    fn remember(&mut self, search: &SourceSearch<'_>, file: FileId) {
        let path = &search.paths[file];
        let namesakes = self
            .by_file_name
            .entry(paths::file_name(path).to_owned())
            .or_default();
        if namesakes.iter().all(|other| other.path != *path) {
            namesakes.push(SourcelessFile {
                path: path.clone(),
                blocks: numbers(search.blocks(file)),
            });
        }
    }
}

impl Roots {
    fn is_plausible(&self, support: Support, search: &SourceSearch<'_>) -> bool {
        let above = paths::folder(self.ours.trim_end_matches('/'));
        let are_siblings =
            !above.is_empty() && above == paths::folder(self.theirs.trim_end_matches('/'));
        // Sibling folders are two packages of one checkout, unless deeper folders match too.
        (support.is_deep || !are_siblings)
            && !self.ours.starts_with(&self.theirs)
            && !search
                .paths
                .iter()
                .any(|path| path.starts_with(&self.theirs))
    }
}

/// The numbers of some blocks without their file's id, which differs between reports.
fn numbers(blocks: &[Block]) -> Vec<[u32; 5]> {
    blocks.iter().map(Block::numbers).collect()
}
