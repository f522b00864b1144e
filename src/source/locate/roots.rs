//! Works out which folder of another machine corresponds to a tree here.
//!
//! Files are not matched one by one, which would take any namesake for a file that is gone. A root is
//! chosen for all of them, and a file that is not at its place below that root is missing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Search, Tree};
use crate::base::paths;
use crate::model::FileId;

/// How many files are read to see whether a root is the right one.
const SAMPLE: usize = 8;

pub(super) fn infer(search: &mut Search<'_>, tree: &Tree) {
    let is_open = |search: &Search<'_>, file: FileId| {
        let path = &search.paths[file];
        // An import path that no module here owns is another module's, and so is a path in a module cache.
        let foreign = !paths::is_absolute(path)
            && !tree.modules.main.is_empty()
            && !path.starts_with("command-line-arguments/");
        search.places[file].is_none() && !foreign && !path.contains("@v")
    };
    let mut votes: BTreeMap<(String, usize), Vec<FileId>> = BTreeMap::new();
    for file in search
        .unsettled()
        .into_iter()
        .filter(|&file| is_open(search, file))
    {
        let path = &search.paths[file];
        for (slash, _) in path.match_indices('/') {
            for root in (0..tree.roots.len())
                .filter(|&root| tree.roots[root].join(&path[slash + 1..]).exists())
            {
                votes
                    .entry((path[..=slash].to_owned(), root))
                    .or_default()
                    .push(file);
            }
        }
    }
    let mut votes: Vec<_> = votes.into_iter().collect();
    votes.sort_by_key(|((prefix, _), files)| (Reverse(files.len()), prefix.len()));
    for ((prefix, root), mut files) in votes.into_iter().filter(|vote| !is_others_code(&vote.0.0)) {
        let root = &tree.roots[root];
        files.retain(|&file| is_open(search, file));
        let same_folder_name =
            paths::file_name(prefix.trim_end_matches('/')) == paths::file_name(&root.path());
        let convincing = files.iter().take(SAMPLE).any(|&file| {
            let rest = &search.paths[file][prefix.len()..];
            same_folder_name || rest.contains('/') || search.fits(file, &root.join(rest))
        });
        if convincing {
            search.settle(|search, file| {
                Some(
                    root.join(
                        search.paths[file]
                            .strip_prefix(&prefix)
                            .filter(|_| is_open(search, file))?,
                    ),
                )
            });
        }
    }
}

/// Vendored packages and Go's own often share a folder's and a file's name with the project's.
fn is_others_code(prefix: &str) -> bool {
    [
        "/vendor/",
        "/usr/local/go/src/",
        "/usr/lib/go",
        "/libexec/src/",
    ]
    .iter()
    .any(|mark| prefix.contains(mark))
}
