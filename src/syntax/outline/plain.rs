//! Which values in a test are plain: written out, so that no code of the project decides them.

use rustc_hash::FxHashSet;

use super::calls::{Callee, callee};
use super::mention::{FileKind, Path, Usage};
use super::names::Names;
use crate::syntax::names::{is_use, local_declaration};
use crate::syntax::tree::Node;

/// How many variables a value is followed through.
const DEEPEST: usize = 4;

pub(super) struct PlainValues<'a> {
    names: &'a Names<'a>,
    /// The names that may get another value than they are declared with.
    changing: FxHashSet<&'a str>,
}

impl<'a> PlainValues<'a> {
    pub fn within(function: Node<'a>, names: &'a Names<'a>) -> Self {
        let may_change = |name: &Node<'a>| {
            name.is("identifier")
                && matches!(
                    Path::from(*name).usage(FileKind::Code),
                    Usage::Assigned | Usage::Addressed | Usage::Invoked
                )
        };
        let changing = function.descendants().filter(may_change);
        Self {
            names,
            changing: changing.map(Node::text).collect(),
        }
    }

    /// Whether a call's arguments or an assignment's values are plain, and the conditions around
    /// it.
    pub fn decide(&self, path: Path<'a>) -> bool {
        let Some(outer) = path.node.parent() else {
            return false;
        };
        let mut inputs: Vec<Node<'a>> = outer.list("arguments").collect();
        inputs.extend(
            path.node
                .descendants()
                .filter(|node| node.role() == "index"),
        );
        if outer.is("argument_list") {
            inputs.extend(outer.children());
        }
        for around in outer.ancestors() {
            match around.kind() {
                "assignment_statement" => inputs.extend(around.list("right")),
                "if_statement" => inputs.extend(around.field("condition")),
                "for_statement" => {
                    inputs.extend(around.children().filter(|part| !part.is("block")))
                }
                "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                    return false;
                }
                _ => {}
            }
        }
        inputs.into_iter().all(|input| self.is_plain(input, 0))
    }

    /// Whether a value is written out. A function literal may call anything, as it does so for the
    /// test that calls it.
    fn is_plain(&self, value: Node<'a>, depth: usize) -> bool {
        let mut function: Option<Node<'a>> = None;
        for node in value.descendants() {
            function = function.filter(|function| function.contains(node));
            let is_plain = if node.is("identifier") && is_use(node) {
                let outside = |declared: &Node<'a>| !value.contains(*declared);
                let declared = local_declaration(node).filter(outside);
                declared.is_none_or(|declared| self.holds_plain_value(declared, depth))
            } else {
                function.is_some() || self.computes_nothing(node)
            };
            if !is_plain {
                return false;
            }
            if node.is("func_literal") {
                function = function.or(Some(node));
            }
        }
        true
    }

    /// Whether a node neither calls code that may be the project's nor takes an address. Code that
    /// is given a pointer may fill in what it points to.
    fn computes_nothing(&self, node: Node<'a>) -> bool {
        let is_pointer = node.is("unary_expression") && node.has_token("&");
        !is_pointer && matches!(callee(node, self.names), None | Some(Callee::Harmless))
    }

    fn holds_plain_value(&self, declared: Node<'a>, depth: usize) -> bool {
        let Some(outer) = declared.parent() else {
            return false;
        };
        if outer.text_of("type").starts_with("*testing.") {
            return true;
        }
        if depth == DEEPEST || self.changing.contains(declared.text()) {
            return false;
        }
        let value = match outer.kind() {
            "var_spec" | "const_spec" => outer.field("value"),
            "expression_list" => outer.parent().and_then(|list| list.field("right")),
            _ => None,
        };
        value.is_some_and(|value| !is_container(value) && self.is_plain(value, depth + 1))
    }
}

/// Whether any of some values is an empty literal, or comes from `make` or `new`. Code that is
/// given it may fill it.
fn is_container(values: Node<'_>) -> bool {
    values.children().any(|value| {
        let is_empty = value.is("composite_literal") && value.list("body").next().is_none();
        is_empty || matches!(value.text_of("function"), "make" | "new")
    })
}
