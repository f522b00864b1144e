//! Comments that mean something to tests: an example's output, and `//noren:keep`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tree::{Node, Tree};

pub const KEEP_MARK: &str = "//noren:keep";

/// The reason of each `//noren:keep` comment, by the line that it is on or just above.
pub(super) fn keep_marks(tree: &Tree) -> BTreeMap<u32, String> {
    let mut marks = BTreeMap::new();
    let mut carried: Option<String> = None;
    let mut next_line = 0;
    for comment in &tree.comments {
        let lines = tree.text.lines_of(comment);
        let own = reason(&tree.text.bytes()[comment.clone()]);
        if let Some(reason) = &own {
            marks.insert(*lines.start(), reason.clone());
        }
        if follows_code(tree, comment) || *lines.start() != next_line {
            carried = None;
        }
        if !follows_code(tree, comment) {
            carried = own.or(carried);
        }
        next_line = lines.end() + 1;
        if let Some(reason) = &carried {
            marks.insert(next_line, reason.clone());
        }
    }
    marks
}

fn reason(comment: &[u8]) -> Option<String> {
    let at = memchr::memmem::find(comment, KEEP_MARK.as_bytes())?;
    let rest = String::from_utf8_lossy(&comment[at + KEEP_MARK.len()..]);
    Some(rest.trim().to_owned())
}

pub(super) fn follows_code(tree: &Tree, bytes: &Range<usize>) -> bool {
    let line_start = tree.text.line_start(tree.text.line_at(bytes.start));
    let before = &tree.text.bytes()[line_start..bytes.start];
    !before.trim_ascii().is_empty()
}

/// Whether an example has an expected output. As in go/doc, the last group of comments in the body
/// must start with `Output:` or `Unordered output:`.
pub(super) fn has_output(body: Node<'_>) -> bool {
    let tree = body.tree;
    let mut text = String::new();
    for comment in last_group(body) {
        let comment = String::from_utf8_lossy(&tree.text.bytes()[comment.clone()]);
        match comment.strip_prefix("//") {
            Some(line) if is_directive(line.trim_end_matches('\r')) => continue,
            Some(line) => text.push_str(line),
            None => text.push_str(comment.trim_start_matches("/*")),
        }
        text.push('\n');
    }
    let text = text.trim_ascii_start().to_ascii_lowercase();
    text.starts_with("output:") || text.starts_with("unordered output:")
}

/// The last group of comments in a body. As in go/parser, a token or an empty line ends a group,
/// and one that follows code ends with its line.
fn last_group(body: Node<'_>) -> &[Range<usize>] {
    let tree = body.tree;
    let count_before = |offset: usize| {
        tree.comments
            .partition_point(|comment| comment.start < offset)
    };
    let inside = &tree.comments[count_before(body.range().start)..count_before(body.range().end)];
    let mut first = 0;
    for index in 1..inside.len() {
        let between = &tree.text.bytes()[inside[index - 1].end..inside[index].start];
        let line_breaks = between.iter().filter(|&&byte| byte == b'\n').count();
        let allowed = usize::from(!follows_code(tree, &inside[first]));
        if line_breaks > allowed || !between.trim_ascii().is_empty() {
            first = index;
        }
    }
    &inside[first..]
}

/// Whether a comment, without its slashes, is a directive that go/ast leaves out of a comment's
/// text.
fn is_directive(line: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_labelled = line.split_once(':').is_some_and(|(tool, rest)| {
        !tool.is_empty() && tool.bytes().all(is_plain) && rest.bytes().next().is_some_and(is_plain)
    });
    is_labelled
        || ["line ", "extern ", "export "]
            .iter()
            .any(|start| line.starts_with(start))
}
