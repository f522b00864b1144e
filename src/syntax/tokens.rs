//! Code as a list of tokens, in which layout and comments make no difference.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::tree::Node;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a [u8],
    pub start: usize,
}

impl Token<'_> {
    pub fn ends_statement(&self) -> bool {
        self.text == b";"
    }
}

/// The tokens of a node. Every statement, field and specification ends in `;`, whether or not one
/// is written.
pub(super) fn tokens(node: Node<'_>) -> Vec<Token<'_>> {
    tokens_without(node, |_| false)
}

pub(super) fn tokens_without<'a>(
    root: Node<'a>,
    is_left_out: impl Fn(Node<'a>) -> bool,
) -> Vec<Token<'a>> {
    if root.is_damaged() {
        return vec![token(root)];
    }
    let mut tokens: Vec<Token<'a>> = Vec::new();
    let mut open: Vec<Node<'a>> = Vec::new();
    let mut left_out: Option<Node<'a>> = None;
    for node in root.descendants() {
        if left_out.is_some_and(|outer| outer.contains(node)) {
            continue;
        }
        while let Some(ended) = open.pop_if(|outer| !outer.contains(node)) {
            tokens.push(Token {
                text: b";",
                start: ended.range().end,
            });
        }
        if is_left_out(node) {
            left_out = Some(node);
            continue;
        }
        if is_terminator(node) {
            continue;
        }
        if node != root && is_terminated(node) {
            open.push(node);
        }
        if node.is_leaf() {
            if matches!(node.kind(), ")" | "]" | "}") {
                tokens.pop_if(|last| last.text == b",");
            }
            tokens.push(token(node));
        }
    }
    tokens
}

pub(super) fn words<'a>(tokens: &[Token<'a>]) -> Vec<&'a [u8]> {
    tokens.iter().map(|token| token.text).collect()
}

/// A hash of the tokens' text. It compares only within one process.
pub(super) fn digest(tokens: &[Token<'_>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for token in tokens {
        token.text.hash(&mut hasher);
    }
    hasher.finish()
}

fn token(node: Node<'_>) -> Token<'_> {
    Token {
        text: node.bytes(),
        start: node.range().start,
    }
}

fn is_terminator(node: Node<'_>) -> bool {
    node.is(";") && !node.parent().is_some_and(|parent| parent.is("for_clause"))
}

fn is_terminated(node: Node<'_>) -> bool {
    let is_member = matches!(
        node.kind(),
        "field_declaration"
            | "method_elem"
            | "const_spec"
            | "var_spec"
            | "type_spec"
            | "type_alias"
    );
    is_member
        || node.parent().is_some_and(|parent| {
            parent.is("statement_list") || (parent.is("interface_type") && node.is("type_elem"))
        })
}
