//! Works out which folder of another machine corresponds to a tree here.
//!
//! Files are not matched one by one, which would take any namesake for a file that is gone. A root is
//! chosen for all of them, and a file that is not at its place below that root is missing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::search::SourceSearch;
use super::tree::SourceTree;
use crate::base::paths;
use crate::model::FileId;

/// How many files are read to see whether a root is the right one.
const SAMPLE: usize = 8;

/// A guess that a folder of the recording machine corresponds to one of the tree's roots.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Guess {
    /// The folder on the recording machine, with a `/` at the end.
    prefix: String,
    /// The local folder, as an index into the tree's roots.
    root: usize,
}

pub(super) fn infer(search: &mut SourceSearch<'_>, tree: &SourceTree) {
    let best_first = votes(search, tree)
        .into_iter()
        .sorted_by_key(|(guess, files)| (Reverse(files.len()), guess.prefix.len()));
    for (guess, files) in best_first {
        if is_others_code(&guess.prefix) || !is_convincing(&guess, &files, search, tree) {
            continue;
        }
        search.settle(|search, file| {
            let rest = search.paths[file].strip_prefix(&guess.prefix)?;
            is_open(file, search, tree).then(|| tree.roots[guess.root].join(rest))
        });
    }
}

/// For each guess, the files that it would find.
fn votes(search: &SourceSearch<'_>, tree: &SourceTree) -> BTreeMap<Guess, Vec<FileId>> {
    let mut votes: BTreeMap<Guess, Vec<FileId>> = BTreeMap::new();
    for file in search
        .paths
        .indices()
        .filter(|&file| is_open(file, search, tree))
    {
        let path = &search.paths[file];
        for (slash, _) in path.match_indices('/') {
            let (prefix, rest) = path.split_at(slash + 1);
            for root in tree.roots.iter().positions(|root| root.join(rest).exists()) {
                let prefix = prefix.to_owned();
                votes.entry(Guess { prefix, root }).or_default().push(file);
            }
        }
    }
    votes
}

fn is_open(file: FileId, search: &SourceSearch<'_>, tree: &SourceTree) -> bool {
    let path = &search.paths[file];
    // An import path that no module here owns is another module's, and so is a path in a module cache.
    let is_foreign = !paths::is_absolute(path)
        && !tree.modules.main.is_empty()
        && !path.starts_with("command-line-arguments/");
    search.places[file].is_none() && !is_foreign && !path.contains("@v")
}

fn is_convincing(
    guess: &Guess,
    files: &[FileId],
    search: &SourceSearch<'_>,
    tree: &SourceTree,
) -> bool {
    let root = &tree.roots[guess.root];
    let has_same_name =
        paths::file_name(guess.prefix.trim_end_matches('/')) == paths::file_name(&root.path());
    let open = files.iter().filter(|&&file| is_open(file, search, tree));
    open.take(SAMPLE).any(|&file| {
        let rest = &search.paths[file][guess.prefix.len()..];
        has_same_name || rest.contains('/') || search.fits(file, &root.join(rest))
    })
}

/// Whether a folder holds vendored packages or Go's own. Those often share a folder's and a file's
/// name with the project's.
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
