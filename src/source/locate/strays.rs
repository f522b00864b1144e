//! Unites files that have no source here, where two shards plainly recorded one file under different roots.

use rustc_hash::FxHashMap;

use super::Search;
use crate::base::paths;
use crate::model::FileId;

/// The sourceless files of earlier reports: path and blocks, by file name.
#[derive(Default)]
pub(super) struct Strays(FxHashMap<String, Vec<Stray>>);

struct Stray {
    path: String,
    blocks: Vec<[u32; 5]>,
}

impl Strays {
    /// Rewrites the search's unplaced paths to those that the same files had in earlier reports.
    pub fn unite(&mut self, search: &mut Search<'_>) {
        let report = search.report;
        let blocks = |file: FileId| {
            report.blocks[report.blocks_of(file).range()]
                .iter()
                .map(|block| block.numbers())
                .collect::<Vec<_>>()
        };
        let strays: Vec<FileId> = search
            .unsettled()
            .into_iter()
            .filter(|&file| paths::is_absolute(&search.paths[file]))
            .collect();
        // For each pair of roots: the files that agree on it, and whether any shares more than its name.
        let mut votes: FxHashMap<(String, String), (usize, bool)> = FxHashMap::default();
        for &file in &strays {
            let path = &search.paths[file];
            let namesakes = self
                .0
                .get(paths::file_name(path))
                .map_or(&[][..], Vec::as_slice);
            if namesakes.iter().any(|other| other.path == *path) {
                continue;
            }
            let own = blocks(file);
            for other in namesakes.iter().filter(|other| other.blocks == own).take(4) {
                let shared: Vec<&str> = path
                    .rsplit('/')
                    .zip(other.path.rsplit('/'))
                    .take_while(|(a, b)| a == b)
                    .map(|pair| pair.0)
                    .collect();
                let root = |path: &str| path[..path.len() - shared.join("/").len()].to_owned();
                let vote = votes.entry((root(path), root(&other.path))).or_default();
                *vote = (vote.0 + 1, vote.1 || shared.len() > 1);
            }
        }
        // Sibling folders are two packages of one checkout, unless deeper folders match too.
        let siblings = |ours: &str, theirs: &str| {
            let above = paths::folder(ours.trim_end_matches('/'));
            !above.is_empty() && above == paths::folder(theirs.trim_end_matches('/'))
        };
        let plausible = votes.into_iter().filter(|((ours, theirs), (_, deep))| {
            (*deep || !siblings(ours, theirs))
                && !ours.starts_with(theirs.as_str())
                && !search
                    .paths
                    .iter()
                    .any(|path| path.starts_with(theirs.as_str()))
        });
        let best = plausible.max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
        for file in strays {
            let path = &mut search.paths[file];
            if let Some(moved) = best.as_ref().and_then(|((ours, theirs), _)| {
                Some(format!("{theirs}{}", path.strip_prefix(ours.as_str())?))
            }) {
                *path = moved;
            }
            let namesakes = self.0.entry(paths::file_name(path).to_owned()).or_default();
            if namesakes.iter().all(|other| other.path != *path) {
                namesakes.push(Stray {
                    path: path.clone(),
                    blocks: blocks(file),
                });
            }
        }
    }
}
