//! Builds edited copies of sources through `-overlay`, leaving out each change that does not compile.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::command::{CommandResult, first_lines, run_to_end};
use super::{Invocation, Toolchain};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::syntax::{SourceText, package_name};

/// Text to insert before and after a range of bytes. A NUL in it is replaced by [`Change::switch`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrapEdit {
    start: usize,
    end: usize,
    before: String,
    after: String,
}

/// Edits of one file that are applied or left out together. Edits that stand or fall together.
/// Where ranges are equal, an earlier change's is the outer.
pub struct EditGroup {
    /// The number by which the caller knows the change.
    pub number: usize,
    pub path: PathBuf,
    pub edits: Vec<WrapEdit>,
    pub switch: String,
}

pub struct CompiledOverlay {
    /// The file to give to `-overlay`.
    pub path: PathBuf,
    /// The numbers of the changes that do not compile.
    pub left_out: BTreeSet<usize>,
}

/// New texts for some files, by absolute path. `None` hides the file.
pub type Replacements = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// An overlay whose files have been written to disk.
pub struct WrittenOverlay {
    /// The file to give to `-overlay`.
    pub path: PathBuf,
    /// The path of the user's file, by the path of its copy.
    originals: BTreeMap<PathBuf, PathBuf>,
}

static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?<file>\S.*?\.go):(?<line>[0-9]+)(?::(?<column>[0-9]+))?: ")
        .expect("a valid pattern")
});

pub struct Rewritten {
    pub text: SourceText,
    pieces: Vec<InsertedRange>,
}

/// The range of the rewritten file that holds some of a change's inserted text.
struct InsertedRange {
    change: usize,
    range: Range<usize>,
}

struct Copy {
    path: PathBuf,
    content: Rewritten,
}

/// The order of insertions at one place. Ranges close from the inside out, and then open from the
/// outside in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum InsertionOrder {
    Closing {
        length: usize,
        order: std::cmp::Reverse<usize>,
    },
    Opening {
        length: std::cmp::Reverse<usize>,
        order: usize,
    },
}

struct Insertion {
    at: usize,
    turn: InsertionOrder,
    change: usize,
    text: String,
}

impl WrapEdit {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The same edit, around another range of bytes.
    pub fn at(&self, range: Range<usize>) -> Self {
        Self {
            start: range.start,
            end: range.end,
            ..self.clone()
        }
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self {
            before: change(&self.before),
            after: change(&self.after),
            ..*self
        }
    }
}

/// Writes an overlay into `folder`, with the Go file `addition` as one more file of each changed
/// package.
pub fn compile(
    toolchain: &Toolchain,
    invocation: &Invocation,
    changes: &[EditGroup],
    addition: &str,
    folder: &Path,
    observer: Observer<'_>,
) -> Result<CompiledOverlay> {
    let mut overlay = CompiledOverlay {
        path: folder.join("overlay.json"),
        left_out: BTreeSet::new(),
    };
    let packages: BTreeSet<&Path> = changes
        .iter()
        .filter_map(|change| change.path.parent())
        .collect();
    loop {
        let copies = write_copies(&overlay, changes, addition, folder)?;
        if packages.is_empty() {
            return Ok(overlay);
        }
        let mut command = toolchain.go();
        // `list -export` compiles without linking or writing anything. `-e` lists every error, not
        // the first ten.
        command
            .args(["list", "-export", "-gcflags=-e", "-overlay"])
            .arg(&overlay.path);
        command.args(invocation.list_flags()).args(&packages);
        let CommandResult::Failed(stderr) = run_to_end(&mut command, observer)? else {
            return Ok(overlay);
        };
        let known = overlay.left_out.len();
        overlay
            .left_out
            .extend(blamed(&stderr, &copies, &toolchain.folder));
        if overlay.left_out.len() == known {
            bail!(
                "the packages do not compile with noren's changes: {}",
                first_lines(&stderr)
            );
        }
    }
}

pub fn write(replacements: &Replacements, folder: &Path) -> Result<WrittenOverlay> {
    let mut written = WrittenOverlay {
        path: folder.join("overlay.json"),
        originals: BTreeMap::new(),
    };
    let mut replaced = BTreeMap::new();
    for (index, (path, text)) in replacements.iter().enumerate() {
        let mut copy = PathBuf::new();
        if let Some(text) = text {
            copy = folder.join(format!("{index}.go"));
            fs::write(&copy, text)?;
            written.originals.insert(copy.clone(), path.clone());
        }
        replaced.insert(path, copy);
    }
    let overlay = BTreeMap::from([("Replace", replaced)]);
    fs::write(&written.path, serde_json::to_vec(&overlay)?)?;
    Ok(written)
}

/// The texts of an overlay that [`compile`] has written.
pub fn read(path: &Path) -> Result<Replacements> {
    let overlay: BTreeMap<String, BTreeMap<PathBuf, PathBuf>> =
        serde_json::from_slice(&fs::read(path)?)?;
    let mut replacements = Replacements::new();
    for (original, copy) in overlay.into_values().flatten() {
        replacements.insert(original, Some(fs::read(copy)?));
    }
    Ok(replacements)
}

impl WrittenOverlay {
    /// The lines of each of the user's files that the compiler, run in `folder`, complained of.
    pub fn places_in(&self, stderr: &str, folder: &Path) -> BTreeMap<PathBuf, BTreeSet<u32>> {
        let mut places: BTreeMap<PathBuf, BTreeSet<u32>> = BTreeMap::new();
        for found in PLACE.captures_iter(stderr) {
            let path = self.original_of(&found["file"], folder);
            let lines = places.entry(path).or_default();
            lines.extend(found["line"].parse::<u32>());
        }
        places
    }

    /// The compiler's errors, with the names of the user's files in place of the copies'.
    pub fn explain(&self, stderr: &str, folder: &Path) -> String {
        let rename = |found: &Captures<'_>| {
            let path = self.original_of(&found["file"], folder);
            format!("{}:{}: ", paths::from_root(&path, folder), &found["line"])
        };
        PLACE.replace_all(stderr, rename).into_owned()
    }

    fn original_of(&self, name: &str, folder: &Path) -> PathBuf {
        let path = paths::absolute(&folder.join(name));
        self.originals.get(&path).cloned().unwrap_or(path)
    }
}

/// Writes the edited copies and the overlay's file. Gives the copies by the path of their
/// originals.
fn write_copies<'a>(
    overlay: &CompiledOverlay,
    changes: &'a [EditGroup],
    addition: &str,
    folder: &Path,
) -> Result<BTreeMap<&'a Path, Copy>> {
    let mut by_file: BTreeMap<&Path, Vec<&EditGroup>> = BTreeMap::new();
    for change in changes {
        let of_file = by_file.entry(&change.path).or_default();
        if !overlay.left_out.contains(&change.number) {
            of_file.push(change);
        }
    }
    let mut replaced = BTreeMap::new();
    let mut copies = BTreeMap::new();
    for (index, (path, changes)) in by_file.into_iter().enumerate() {
        let original = fs::read(path)?;
        let copy = Copy {
            path: folder.join(format!("{index}.go")),
            content: rewrite(&original, &changes),
        };
        fs::write(&copy.path, copy.content.text.bytes())?;
        let added = folder.join(format!("{index}-added.go"));
        fs::write(
            &added,
            format!("package {}\n{}", package_name(&original), body_of(addition)),
        )?;
        replaced.insert(path.to_owned(), copy.path.clone());
        replaced.insert(path.with_file_name("noren_added.go"), added);
        copies.insert(path, copy);
    }
    fs::write(
        &overlay.path,
        serde_json::to_vec(&BTreeMap::from([("Replace", replaced)]))?,
    )?;
    Ok(copies)
}

/// The text of a Go file after its package clause.
fn body_of(file: &str) -> &str {
    let (_, clause) = file.split_once("\npackage ").unwrap_or_default();
    let (_, body) = clause.split_once('\n').unwrap_or_default();
    body
}

pub fn rewrite(original: &[u8], changes: &[&EditGroup]) -> Rewritten {
    use std::cmp::Reverse;
    let mut insertions = Vec::new();
    for change in changes {
        for edit in &change.edits {
            let order = insertions.len();
            let length = edit.end - edit.start;
            insertions.push(Insertion {
                at: edit.start,
                turn: InsertionOrder::Opening {
                    length: Reverse(length),
                    order,
                },
                change: change.number,
                text: edit.before.replace('\0', &change.switch),
            });
            insertions.push(Insertion {
                at: edit.end,
                turn: InsertionOrder::Closing {
                    length,
                    order: Reverse(order),
                },
                change: change.number,
                text: edit.after.replace('\0', &change.switch),
            });
        }
    }
    insertions.sort_by(|a, b| (a.at, &a.turn).cmp(&(b.at, &b.turn)));

    let mut text = Vec::new();
    let mut pieces = Vec::new();
    let mut copied = 0;
    for insertion in insertions {
        text.extend(original.get(copied..insertion.at).unwrap_or_default());
        let start = text.len();
        text.extend(insertion.text.bytes());
        pieces.push(InsertedRange {
            change: insertion.change,
            range: start..text.len(),
        });
        copied = insertion.at;
    }
    text.extend(original.get(copied..).unwrap_or_default());
    Rewritten {
        text: SourceText::new(text),
        pieces,
    }
}

fn blamed(stderr: &str, copies: &BTreeMap<&Path, Copy>, folder: &Path) -> Vec<usize> {
    let blame = |found: Captures<'_>| {
        let path = paths::absolute(&folder.join(&found["file"]));
        let copy = copies
            .get(&*path)
            .or_else(|| copies.values().find(|copy| copy.path == path))?;
        let column = found
            .name("column")
            .and_then(|digits| digits.as_str().parse().ok());
        Some(
            copy.content
                .changes_near(found["line"].parse().ok()?, column.unwrap_or(1)),
        )
    };
    PLACE
        .captures_iter(stderr)
        .filter_map(blame)
        .flatten()
        .collect()
}

impl Rewritten {
    /// The change whose text is at a place, else those on its line, else all of the file's.
    fn changes_near(&self, line: u32, column: usize) -> Vec<usize> {
        let at = self.text.line_start(line) + column.saturating_sub(1);
        let mut near: Vec<&InsertedRange> = self
            .pieces
            .iter()
            .filter(|piece| piece.range.contains(&at))
            .collect();
        if near.is_empty() {
            near.extend(
                self.pieces
                    .iter()
                    .filter(|piece| self.text.line_at(piece.range.start) == line),
            );
        }
        if near.is_empty() {
            near.extend(&self.pieces);
        }
        near.iter().map(|piece| piece.change).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_nest_and_an_error_is_laid_to_the_nearest() {
        let wrap = |number: usize, start: usize, end: usize| EditGroup {
            number,
            path: PathBuf::new(),
            edits: vec![WrapEdit {
                start,
                end,
                before: "\0(".to_owned(),
                after: ")".to_owned(),
            }],
            switch: format!("f{number}"),
        };
        let changes = [wrap(1, 0, 1), wrap(2, 0, 3), wrap(3, 0, 3), wrap(4, 4, 5)];
        let rewritten = rewrite(b"a+b\nc\nd", &changes.each_ref());
        assert_eq!(rewritten.text.bytes(), b"f2(f3(f1(a)+b))\nf4(c)\nd");
        assert_eq!(rewritten.changes_near(1, 4), [3]);
        assert_eq!(rewritten.changes_near(2, 4), [4, 4]);
        assert_eq!(rewritten.changes_near(3, 1).len(), 8);
    }
}
