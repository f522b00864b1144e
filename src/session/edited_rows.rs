//! The rows of a package's files that are new or edited. Code that only moved among them is neither.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::syntax::{SourceText, declaration_lines, functions};

/// One file at the commit and now. A text is empty where the file is not there.
pub(super) struct Versions<'a> {
    pub before: &'a SourceText,
    pub now: &'a SourceText,
}

struct Declaration<'a> {
    file: usize,
    /// A function's name, or the first line of anything else.
    key: Vec<u8>,
    rows: Range<usize>,
    lines: Vec<&'a [u8]>,
}

/// The ways in which an earlier declaration can be a later one's origin, the surest first.
const ORIGIN_RULES: [fn(&Declaration<'_>, &Declaration<'_>) -> bool; 4] = [
    |old, new| old.file == new.file && old.lines == new.lines,
    |old, new| old.lines == new.lines,
    |old, new| old.file == new.file && old.key == new.key,
    |old, new| old.key == new.key,
];

/// The new or edited rows of each file, ascending. Indentation, blank lines and comment lines are
/// no change.
pub(super) fn edited_rows(files: &[Versions<'_>]) -> Vec<Vec<usize>> {
    let mut rows = Vec::new();
    let mut earlier = Vec::new();
    let mut later = Vec::new();
    for (index, file) in files.iter().enumerate() {
        rows.push(differing(&trimmed(file.before), &trimmed(file.now)));
        earlier.extend(declarations(index, file.before));
        later.extend(declarations(index, file.now));
    }
    for is_kin in ORIGIN_RULES {
        later.retain(|new| {
            let Some(at) = earlier.iter().position(|old| is_kin(old, new)) else {
                return true;
            };
            // Each is the origin of one at most, so a copy is new.
            let old = earlier.remove(at);
            let edited = differing(&old.lines, &new.lines).into_iter();
            rows[new.file].retain(|row| !new.rows.contains(row));
            rows[new.file].extend(edited.map(|row| new.rows.start + row));
            false
        });
    }
    for of_file in &mut rows {
        of_file.sort_unstable();
    }
    rows
}

fn declarations(file: usize, text: &SourceText) -> Vec<Declaration<'_>> {
    let all = trimmed(text);
    let functions = functions(text);
    let mut found = Vec::new();
    for lines in declaration_lines(text) {
        let rows = *lines.start() as usize - 1..*lines.end() as usize;
        let Some(own @ [first, ..]) = all.get(rows.clone()) else {
            continue;
        };
        let function = functions
            .iter()
            .find(|function| function.lines.start() == lines.start());
        found.push(Declaration {
            file,
            key: function
                .map_or(*first, |function| function.name.as_bytes())
                .to_vec(),
            rows,
            lines: own.to_vec(),
        });
    }
    found
}

fn trimmed(text: &SourceText) -> Vec<&[u8]> {
    text.lines().map(<[u8]>::trim_ascii).collect()
}

fn differing(old: &[&[u8]], new: &[&[u8]]) -> Vec<usize> {
    similar::capture_diff_slices(Algorithm::Patience, old, new)
        .into_iter()
        .filter(|change| change.tag() != DiffTag::Equal)
        .flat_map(|change| change.new_range())
        .filter(|&row| !new[row].is_empty() && !new[row].starts_with(b"//"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str = "func A() {\n\ta()\n\tone()\n}\n";
    const B: &str = "func (T) B() {\n\tb()\n}\n";
    const V: &str = "var v = func() {\n\tv()\n}\n";
    const INIT: &str = "func init() {\n\ti()\n}\n";

    /// The edited lines of all files, each given as its declarations before and now.
    fn edited(files: &[(&[&str], &[&str])]) -> String {
        let text =
            |parts: &[&str]| SourceText::new(format!("package p\n{}", parts.concat()).into());
        let texts: Vec<_> = files
            .iter()
            .map(|(before, now)| (text(before), text(now)))
            .collect();
        let versions: Vec<_> = texts
            .iter()
            .map(|(before, now)| Versions { before, now })
            .collect();
        let mut lines = Vec::new();
        for (file, rows) in versions.iter().zip(edited_rows(&versions)) {
            let all = trimmed(file.now);
            lines.extend(rows.iter().map(|&row| String::from_utf8_lossy(all[row])));
        }
        lines.join(" ")
    }

    #[test]
    fn what_only_moved_is_not_edited() {
        assert_eq!(edited(&[(&[A, B, V], &[V, B, A])]), "");
        assert_eq!(
            edited(&[(&[A, B, V, INIT], &[A]), (&[], &[INIT, V, B])]),
            ""
        );
        assert_eq!(edited(&[(&[A], &[B]), (&[B], &[A])]), "");
    }

    #[test]
    fn what_was_edited_on_the_way_or_copied_is() {
        let other = A.replace("one", "two");
        assert_eq!(edited(&[(&[A, B], &[B]), (&[], &[&other])]), "two()");
        assert_eq!(
            edited(&[(&[INIT], &[INIT]), (&[], &[INIT])]),
            "func init() { i() }"
        );
        let of_another_type = B.replace('T', "U");
        assert_eq!(
            edited(&[(&[B], &[]), (&[], &[&of_another_type])]),
            "func (U) B() { b() }"
        );
    }
}
