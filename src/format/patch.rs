//! A change to one file, as a patch that `git apply` takes.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT_LINES: usize = 3;

/// What becomes of a line that gofmt only aligns anew.
#[derive(Clone, Copy)]
pub enum Realigned {
    Changed,
    /// The line is shown as unchanged, for people to read. Such a patch does not apply.
    Unchanged,
}

/// The patch from `before` to `after`, which is `None` for a file that goes. `name` is the file's
/// path from the top of the repository.
pub fn patch(name: &str, before: &[u8], after: Option<&[u8]>, realigned: Realigned) -> Vec<u8> {
    let old_name = quoted("a/", name);
    let new_name = quoted("b/", name);
    // Without the tab, `patch` would end the name at its first space.
    let end = if name.contains(' ') { "\t\n" } else { "\n" };
    let mut head = format!("diff --git {old_name} {new_name}\n");
    head += &match after {
        Some(_) => format!("--- {old_name}{end}+++ {new_name}{end}"),
        None => format!("deleted file mode 100644\n--- {old_name}{end}+++ /dev/null\n"),
    };

    let old = lines(before);
    let new = lines(after.unwrap_or_default());
    let steps = match realigned {
        Realigned::Changed => differences(&old, &new),
        Realigned::Unchanged => differences(&without_spaces(&old), &without_spaces(&new)),
    };
    let mut patch = head.into_bytes();
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        let first = &hunk[0];
        let last = &hunk[hunk.len() - 1];
        let old_span = span(first.old_range().start..last.old_range().end);
        let new_span = span(first.new_range().start..last.new_range().end);
        patch.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                add_lines(&mut patch, b' ', &old[step.old_range()]);
            } else {
                add_lines(&mut patch, b'-', &old[step.old_range()]);
                add_lines(&mut patch, b'+', &new[step.new_range()]);
            }
        }
    }
    patch
}

/// Splits a text into lines, each with its ending.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// The diff of two lists of lines. It is a patience diff, as tests are much alike and only that
/// keeps each one's lines together.
pub fn differences<Line: Hash + Ord>(old: &[Line], new: &[Line]) -> Vec<DiffOp> {
    let mut steps = similar::capture_diff_slices(Algorithm::Patience, old, new);
    // The library leaves the place of an empty side unspecified.
    let mut old_index = 0;
    let mut new_index = 0;
    for step in &mut steps {
        match step {
            DiffOp::Delete { new_index: at, .. } => *at = new_index,
            DiffOp::Insert { old_index: at, .. } => *at = old_index,
            DiffOp::Equal { .. } | DiffOp::Replace { .. } => {}
        }
        old_index += step.old_range().len();
        new_index += step.new_range().len();
    }
    steps
}

/// The lines without their spaces, which hides a change of alignment: gofmt indents with tabs, and
/// aligns with spaces.
fn without_spaces(lines: &[&[u8]]) -> Vec<Vec<u8>> {
    let squeezed = |line: &&[u8]| line.iter().copied().filter(|&byte| byte != b' ').collect();
    lines.iter().map(squeezed).collect()
}

fn span(lines: Range<usize>) -> String {
    let first = lines.start + usize::from(!lines.is_empty());
    format!("{first},{}", lines.len())
}

fn add_lines(patch: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        patch.push(sign);
        patch.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            patch.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

fn quoted(side: &str, name: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !name.contains(is_special) {
        return format!("{side}{name}");
    }
    let mut quoted = format!("\"{side}");
    for c in name.chars() {
        if is_special(c) {
            quoted += &format!("\\{:03o}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_is_only_realigned_need_not_look_deleted() {
        let patch = patch(
            "a",
            b"x:    1,\nlong: 2,\n",
            Some(b"x: 1,\n"),
            Realigned::Unchanged,
        );
        assert!(patch.ends_with(b"@@\n x:    1,\n-long: 2,\n"));
    }

    #[test]
    fn endings_and_odd_names_are_written_as_git_reads_them() {
        let text = |name, before: &str, after: Option<&str>| {
            let after = after.map(str::as_bytes);
            String::from_utf8(patch(name, before.as_bytes(), after, Realigned::Changed)).unwrap()
        };
        assert_eq!(
            text("x y", "a\r\nb\r\nc", Some("a\r\nc")),
            "diff --git a/x y b/x y\n--- a/x y\t\n+++ b/x y\t\n\
             @@ -1,3 +1,2 @@\n a\r\n-b\r\n c\n\\ No newline at end of file\n"
        );
        assert_eq!(
            text("\"", "a\n", None),
            "diff --git \"a/\\042\" \"b/\\042\"\ndeleted file mode 100644\n\
             --- \"a/\\042\"\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-a\n"
        );
    }
}
