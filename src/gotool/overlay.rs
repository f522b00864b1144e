//! Builds edited copies of sources through `-overlay`, leaving out each change that does not compile.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::inspect::{finish, first_lines};
use super::{GoArguments, Toolchain};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::syntax::SourceText;

/// Text before and after a range of bytes. A NUL in it stands for "this change is switched on".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    start: usize,
    end: usize,
    before: String,
    after: String,
}

impl Edit {
    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self {
            before: change(&self.before),
            after: change(&self.after),
            ..*self
        }
    }
}

/// Edits that stand or fall together. Where ranges are equal, an earlier change's is the outer.
pub struct Change {
    pub path: PathBuf,
    pub edits: Vec<Edit>,
    pub switch: String,
}

struct Rewritten {
    copy: PathBuf,
    text: SourceText,
    /// Where each change's own text went.
    pieces: Vec<(usize, Range<usize>)>,
}

/// Writes an overlay into `folder`, with `addition` as one more file of each changed package.
/// Gives its path, and the changes that had to be left out.
pub fn compile(
    toolchain: &Toolchain,
    arguments: &GoArguments,
    changes: &[Change],
    addition: &str,
    folder: &Path,
    observer: Observer<'_>,
) -> Result<(PathBuf, BTreeSet<usize>)> {
    let (overlay, mut left_out) = (folder.join("overlay.json"), BTreeSet::new());
    let mut by_file: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    changes
        .iter()
        .enumerate()
        .for_each(|(id, change)| by_file.entry(&change.path).or_default().push(id));
    let packages: BTreeSet<&Path> = by_file.keys().filter_map(|path| path.parent()).collect();
    loop {
        let (mut replaced, mut files) = (BTreeMap::new(), BTreeMap::new());
        for (index, (&path, ids)) in by_file.iter().enumerate() {
            let (original, copy, added) = (
                fs::read(path)?,
                folder.join(format!("{index}.go")),
                folder.join(format!("{index}-added.go")),
            );
            let (text, pieces) = rewrite(
                &original,
                ids.iter()
                    .filter(|id| !left_out.contains(*id))
                    .map(|&id| (id, &changes[id])),
            );
            fs::write(&copy, &text)?;
            let body = addition
                .split_once("\npackage ")
                .and_then(|halves| halves.1.split_once('\n'))
                .map_or("", |halves| halves.1);
            fs::write(
                &added,
                format!("package {}\n{body}", crate::syntax::package_name(&original)),
            )?;
            replaced.extend([
                (path.to_owned(), copy.clone()),
                (path.with_file_name("noren_added.go"), added),
            ]);
            files.insert(
                path,
                Rewritten {
                    copy,
                    text: SourceText::new(text),
                    pieces,
                },
            );
        }
        fs::write(
            &overlay,
            serde_json::to_vec(&BTreeMap::from([("Replace", replaced)]))?,
        )?;
        let mut command = toolchain.go();
        // `list -export` compiles without linking or writing anything. `-e` lists every error, not the first ten.
        command
            .args(["list", "-export", "-gcflags=-e", "-overlay"])
            .arg(&overlay)
            .args(arguments.list_flags())
            .args(&packages);
        let Err(complaints) = (if packages.is_empty() {
            Ok(Vec::new())
        } else {
            finish(&mut command, observer)?
        }) else {
            return Ok((overlay, left_out));
        };
        let before = left_out.len();
        left_out.extend(blamed(&complaints, &files, &toolchain.folder));
        if left_out.len() == before {
            bail!(
                "the packages do not compile with noren's changes: {}",
                first_lines(&complaints)
            );
        }
    }
}

pub fn rewrite<'a>(
    original: &[u8],
    changes: impl Iterator<Item = (usize, &'a Change)>,
) -> (Vec<u8>, Vec<(usize, Range<usize>)>) {
    let mut insertions = Vec::new();
    for (order, (id, change, edit)) in changes
        .flat_map(|(id, change)| change.edits.iter().map(move |edit| (id, change, edit)))
        .enumerate()
    {
        // At one place, ranges close from the inside out, and then open from the outside in.
        let nesting = ((edit.end - edit.start) as isize, -(order as isize));
        insertions.push((
            (edit.start, 1, (-nesting.0, -nesting.1)),
            id,
            edit.before.replace('\0', &change.switch),
        ));
        insertions.push((
            (edit.end, 0, nesting),
            id,
            edit.after.replace('\0', &change.switch),
        ));
    }
    insertions.sort_by_key(|insertion| insertion.0);
    let (mut text, mut pieces, mut copied) = (Vec::new(), Vec::new(), 0);
    for ((at, ..), id, insertion) in insertions {
        text.extend(original.get(copied..at).unwrap_or_default());
        pieces.push((id, text.len()..text.len() + insertion.len()));
        text.extend(insertion.bytes());
        copied = at;
    }
    text.extend(original.get(copied..).unwrap_or_default());
    (text, pieces)
}

/// For each error: the change whose text it is in, else those on its line, else those in its file.
fn blamed(complaints: &str, files: &BTreeMap<&Path, Rewritten>, folder: &Path) -> Vec<usize> {
    let place = Regex::new(r"(?m)^(\S.*?\.go):([0-9]+)(?::([0-9]+))?: ").expect("a valid pattern");
    let blame = |found: regex::Captures<'_>| {
        let path = paths::absolute(&folder.join(&found[1]));
        let file = files
            .get(&*path)
            .or_else(|| files.values().find(|file| file.copy == path))?;
        let (line, column): (u32, usize) = (
            found[2].parse().ok()?,
            found
                .get(3)
                .and_then(|it| it.as_str().parse().ok())
                .unwrap_or(1),
        );
        let at = file.text.line_start(line) + column - 1;
        let those = |holds: &dyn Fn(&Range<usize>) -> bool| {
            Some(
                file.pieces
                    .iter()
                    .filter(|piece| holds(&piece.1))
                    .map(|piece| piece.0)
                    .collect::<Vec<_>>(),
            )
            .filter(|ids| !ids.is_empty())
        };
        those(&|piece| piece.contains(&at))
            .or_else(|| those(&|piece| file.text.line_at(piece.start) == line))
            .or_else(|| those(&|_| true))
    };
    place
        .captures_iter(complaints)
        .filter_map(blame)
        .flatten()
        .collect()
}
