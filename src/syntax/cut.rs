//! Cuts declarations, statements and rows out of a file, with their comments, and leaves every
//! other byte.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::comments::follows_code;
use super::tree::{Node, Tree};

struct Cut<'a> {
    tree: &'a Tree,
    whole_lines: BTreeSet<u32>,
    /// The bytes to cut from lines on which other code stays.
    parts_of_lines: Vec<Range<usize>>,
}

/// One node, or several on the same line.
struct Stretch {
    bytes: Range<usize>,
    is_top_level: bool,
}

/// A file's text without some nodes. They must be in the order of the text, and none may hold
/// another.
pub(super) fn without(tree: &Tree, nodes: &[Node<'_>]) -> Vec<u8> {
    let mut cut = Cut {
        tree,
        whole_lines: BTreeSet::new(),
        parts_of_lines: Vec::new(),
    };
    let mut stretches = stretches(tree.text.bytes(), nodes);
    stretches.retain(|stretch| {
        let part = cut.part_of_line(&stretch.bytes);
        cut.parts_of_lines.extend(part.clone());
        part.is_none()
    });
    for stretch in &stretches {
        let with_comments = stretch.bytes.start..cut.after_comments(stretch.bytes.end);
        cut.whole_lines.extend(tree.text.lines_of(&with_comments));
    }
    let comments: Vec<RangeInclusive<u32>> = stretches
        .iter()
        .filter_map(|stretch| cut.own_comment(stretch))
        .collect();
    cut.whole_lines.extend(comments.into_iter().flatten());
    cut.close_gaps();
    cut.rest()
}

fn stretches(text: &[u8], nodes: &[Node<'_>]) -> Vec<Stretch> {
    let mut all: Vec<Stretch> = Vec::new();
    for node in nodes {
        let bytes = node.range();
        match all.last_mut() {
            Some(last) if after_separator(text, last.bytes.end) == bytes.start => {
                last.bytes.end = bytes.end;
            }
            _ => all.push(Stretch {
                bytes,
                is_top_level: node.parent().is_none(),
            }),
        }
    }
    all
}

fn is_separator(byte: &&u8) -> bool {
    b",; \t".contains(byte)
}

fn after_separator(text: &[u8], end: usize) -> usize {
    end + text[end..].iter().take_while(is_separator).count()
}

impl Cut<'_> {
    /// The bytes to cut for code that shares a line with other code. `None` if its lines are its
    /// own.
    fn part_of_line(&self, bytes: &Range<usize>) -> Option<Range<usize>> {
        let text = self.tree.text.bytes();
        let after = after_separator(text, bytes.end);
        let rest = text.get(self.after_comments(bytes.end));
        let ends_line = rest.is_none_or(|byte| b"\r\n".contains(byte));
        let before = text[..bytes.start].iter().rev();
        if !follows_code(self.tree, bytes) {
            return (!ends_line).then_some(bytes.start..after);
        }
        Some(if ends_line {
            bytes.start - before.take_while(|&&byte| byte == b' ').count()..after
        } else if text[bytes.end..after].trim_ascii().is_empty() {
            // The last of a list takes the separator before it.
            bytes.start - before.take_while(is_separator).count()..bytes.end
        } else {
            bytes.start..after
        })
    }

    /// The offset past the separator and the comments that follow some code on its line.
    fn after_comments(&self, end: usize) -> usize {
        let comments = &self.tree.comments;
        let mut at = after_separator(self.tree.text.bytes(), end);
        while let Ok(index) = comments.binary_search_by_key(&at, |comment| comment.start) {
            at = after_separator(self.tree.text.bytes(), comments[index].end);
        }
        at
    }

    /// The lines of the comment just above, unless it is about other code too.
    fn own_comment(&self, stretch: &Stretch) -> Option<RangeInclusive<u32>> {
        let text = &self.tree.text;
        let code = text.line_at(stretch.bytes.start);
        let comments = &self.tree.comments;
        let earlier = comments.partition_point(|comment| comment.start < stretch.bytes.start);
        let mut first = code;
        for comment in comments[..earlier].iter().rev() {
            let lines = text.lines_of(comment);
            let generates = text.bytes()[comment.clone()].starts_with(b"//go:generate");
            if lines.end() + 1 != first || follows_code(self.tree, comment) || generates {
                break;
            }
            first = *lines.start();
        }
        if first == code {
            return None;
        }
        let is_disabled_code = self.trimmed(code - 1).ends_with(b"},");
        let stays = !stretch.is_top_level && (is_disabled_code || self.is_heading(first, code));
        (!stays).then_some(first..=code - 1)
    }

    /// Whether a comment heads a section: it starts one, and rows without a comment stay below it.
    fn is_heading(&self, comment: u32, code: u32) -> bool {
        let next = self.next_kept(code);
        let starts_section = self.is_blank(comment - 1) || self.opens_list(comment - 1);
        let is_comment = self.trimmed(next).starts_with(b"/");
        starts_section && !self.is_blank(next) && !self.closes_list(next) && !is_comment
    }

    /// Cuts the blank lines that set the deleted code apart.
    fn close_gaps(&mut self) {
        let mut kept = 0;
        for line in 1..=self.tree.text.line_count() + 1 {
            if self.whole_lines.contains(&line) {
                continue;
            }
            let follows_cut = kept + 1 < line;
            let is_end = line > self.tree.text.line_count();
            if follows_cut && self.is_blank(kept) && (is_end || self.closes_list(line)) {
                self.whole_lines.insert(kept);
            }
            if follows_cut && self.is_blank(line) && (self.is_blank(kept) || self.opens_list(kept))
            {
                self.whole_lines.insert(line);
            } else {
                kept = line;
            }
        }
    }

    fn rest(self) -> Vec<u8> {
        let text = &self.tree.text;
        let lines = self.whole_lines.iter();
        let lines = lines.map(|&line| text.line_start(line)..text.line_start(line + 1));
        let mut rest = Vec::new();
        let mut at = 0;
        for gap in lines
            .chain(self.parts_of_lines)
            .sorted_by_key(|gap| gap.start)
        {
            rest.extend_from_slice(&text.bytes()[at..gap.start.max(at)]);
            at = gap.end.max(at);
        }
        rest.extend_from_slice(&text.bytes()[at..]);
        rest
    }

    fn next_kept(&self, mut line: u32) -> u32 {
        while self.whole_lines.contains(&line) {
            line += 1;
        }
        line
    }

    fn trimmed(&self, line: u32) -> &[u8] {
        self.tree.text.line(line).unwrap_or_default().trim_ascii()
    }

    fn is_blank(&self, line: u32) -> bool {
        self.trimmed(line).is_empty()
    }

    fn opens_list(&self, line: u32) -> bool {
        matches!(self.trimmed(line).last(), Some(b'{' | b'('))
    }

    fn closes_list(&self, line: u32) -> bool {
        matches!(self.trimmed(line).first(), Some(b'}' | b')'))
    }
}
