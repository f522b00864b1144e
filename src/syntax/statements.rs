//! Which statements of a function a run must reach for an edit to matter.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::tokens::{digest, tokens, tokens_without, words};
use super::tree::Node;

/// An edit that is nested deeper counts for the statement at this depth.
const DEEPEST: usize = 32;

/// The offsets of the old body's statements at which a run meets the edit. `None` if any run of the
/// function may differ.
pub(super) fn edited_statements(old: Node<'_>, new: Node<'_>) -> Option<Vec<usize>> {
    // A jump reaches a statement without those before it.
    let jumps = |body: Node<'_>| body.descendants().any(|node| node.is("goto_statement"));
    if jumps(old) || jumps(new) || statements(old).is_empty() {
        return None;
    }
    let mut comparison = Comparison {
        deadline: Instant::now() + Duration::from_secs(1),
        starts: Vec::new(),
    };
    comparison.of_bodies(old, new, old, 0);
    Some(comparison.starts)
}

struct Comparison {
    deadline: Instant,
    starts: Vec<usize>,
}

impl Comparison {
    /// Compares two bodies, statement by statement. `owner` is the statement that the old body
    /// belongs to.
    fn of_bodies(&mut self, old: Node<'_>, new: Node<'_>, owner: Node<'_>, depth: usize) {
        let before = statements(old);
        let after = statements(new);
        let digests =
            |all: &[Node<'_>]| Vec::from_iter(all.iter().map(|&one| digest(&tokens(one))));
        let changes = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &digests(&before),
            &digests(&after),
            Some(self.deadline),
        );
        for change in changes {
            let removed = &before[change.old_range()];
            let added = &after[change.new_range()];
            if change.tag() == DiffTag::Equal {
                continue;
            }
            if removed.len() == added.len() {
                for (&old, &new) in removed.iter().zip(added) {
                    self.of_statements(old, new, depth + 1);
                }
            } else {
                // Whatever reaches the later ones has passed the first.
                let first = before.get(change.old_range().start).or(before.last());
                self.starts.push(first.unwrap_or(&owner).range().start);
            }
        }
    }

    fn of_statements(&mut self, old: Node<'_>, new: Node<'_>, depth: usize) {
        if depth == DEEPEST || frame(old) != frame(new) {
            self.starts.push(old.range().start);
            return;
        }
        for (before, after) in nested(old).into_iter().zip(nested(new)) {
            if is_else_if(before) {
                self.of_statements(before, after, depth + 1);
            } else {
                self.of_bodies(before, after, old, depth);
            }
        }
    }
}

fn statements(body: Node<'_>) -> Vec<Node<'_>> {
    let lists = body.children().filter(|child| child.is("statement_list"));
    lists.flat_map(Node::children).collect()
}

fn is_else_if(node: Node<'_>) -> bool {
    node.is("if_statement") && node.role() == "alternative"
}

/// A statement without those that are nested in it.
fn frame(statement: Node<'_>) -> Vec<&[u8]> {
    let is_nested =
        |node: Node<'_>| node != statement && (node.is("statement_list") || is_else_if(node));
    words(&tokens_without(statement, is_nested))
}

/// The blocks, cases and `else if` directly within a statement.
fn nested(statement: Node<'_>) -> Vec<Node<'_>> {
    let mut found: Vec<Node<'_>> = Vec::new();
    let mut passed: Option<Node<'_>> = None;
    for node in statement.descendants() {
        if passed.is_some_and(|outer| outer.contains(node)) {
            continue;
        }
        let is_chained = node != statement && is_else_if(node);
        if is_chained || node.is("block") || node.kind().ends_with("_case") {
            found.push(node);
        }
        if is_chained || node.is("statement_list") {
            passed = Some(node);
        }
    }
    found
}
