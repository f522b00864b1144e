//! One use of a name that may be declared at the level of a package.

use crate::model::Position;
use crate::syntax::stdlib::{self, Behaviour};
use crate::syntax::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Code,
    Tests,
}

#[derive(Debug)]
pub struct Mention {
    pub name: String,
    pub form: MentionForm,
    pub usage: Usage,
    /// Whether a `return` gives out its value, its address or the result of calling it.
    pub is_returned: bool,
    pub at: Position,
    /// The start of the statement that the mention is in. `None` outside any function's body.
    pub statement: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionForm {
    /// An unqualified `name`.
    Bare,
    /// The `name` of `first.name`, where `first` may be an import.
    Qualified,
    /// The `name` of `value.name`.
    Member,
    /// A method that an interface asks for.
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Called,
    /// A method of the value, or of a part of it, is called.
    Invoked,
    /// The variable, or a part of it, is given a value.
    Assigned,
    Addressed,
    /// The value is only measured or compared.
    Inspected,
    /// The value is a channel, and something is sent or received.
    Exchanged,
    /// A field or an element is read.
    Part,
    Whole,
}

/// A name with all that selects from it, such as `name.field[1]`.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub node: Node<'a>,
    is_part: bool,
}

impl<'a> Path<'a> {
    pub fn from(name: Node<'a>) -> Self {
        let mut path = Self {
            node: name,
            is_part: false,
        };
        for outer in name.ancestors() {
            let is_operand = path.node.role() == "operand";
            match outer.kind() {
                "selector_expression" | "index_expression" => path.is_part |= is_operand,
                "unary_expression" if outer.has_token("*") => {}
                "slice_expression" | "type_assertion_expression" | "parenthesized_expression" => {}
                _ => break,
            }
            let goes_on = is_operand || path.node == name && name.role() == "field";
            if !goes_on && !outer.is("parenthesized_expression") {
                break;
            }
            path.node = outer;
        }
        path
    }

    pub fn is_returned(self) -> bool {
        let mut value = self.node;
        while let Some(outer) = value.parent() {
            if outer.is("expression_list") {
                return outer.parent().is_some_and(|it| it.is("return_statement"));
            }
            let is_address = outer.is("unary_expression") && outer.has_token("&");
            if !is_address && value.role() != "function" {
                break;
            }
            value = outer;
        }
        false
    }

    pub fn usage(self, file: FileKind) -> Usage {
        let value = if self.is_part {
            Usage::Part
        } else {
            Usage::Whole
        };
        let Some(outer) = self.node.parent() else {
            return value;
        };
        let is_assigned_by = |statement: Node<'a>| statement.assigned().contains(&self.node);
        match outer.kind() {
            "call_expression" if self.is_part && self.node.is("selector_expression") => {
                Usage::Invoked
            }
            "call_expression" | "generic_type" => Usage::Called,
            "inc_statement" | "dec_statement" => Usage::Assigned,
            "expression_list" if outer.parent().is_some_and(is_assigned_by) => Usage::Assigned,
            "unary_expression" if outer.has_token("&") => usage_of_address(outer, file),
            "unary_expression" if outer.has_token("<-") => Usage::Exchanged,
            "send_statement" if self.node.role() == "channel" => Usage::Exchanged,
            "binary_expression" => Usage::Inspected,
            "range_clause" => Usage::Part,
            "argument_list" => match callee_taking(self.node).map_or("", Node::text) {
                "delete" | "clear" | "copy" if outer.first_child() == Some(self.node) => {
                    Usage::Assigned
                }
                "len" | "cap" => Usage::Inspected,
                "append" | "copy" => Usage::Part,
                _ if is_passed_to(self.node, Behaviour::OnlyReadsArguments) => Usage::Inspected,
                _ => value,
            },
            _ => value,
        }
    }
}

fn usage_of_address(address: Node<'_>, file: FileKind) -> Usage {
    let is_in_literal = address
        .parent()
        .is_some_and(|outer| outer.is("literal_element"));
    if is_passed_to(address, Behaviour::WritesThroughPointer) {
        Usage::Assigned
    } else if file == FileKind::Tests && is_in_literal {
        // Tables of cases point to variables because Go has no pointers to constants.
        Usage::Part
    } else {
        Usage::Addressed
    }
}

fn callee_taking(argument: Node<'_>) -> Option<Node<'_>> {
    let list = argument.parent().filter(|list| list.is("argument_list"))?;
    list.parent()?.field("function")
}

fn is_passed_to(argument: Node<'_>, behaviour: Behaviour) -> bool {
    callee_taking(argument).is_some_and(|callee| stdlib::first_in_chain_has(callee, behaviour))
}

pub(super) fn statement_around(node: Node<'_>) -> Option<Node<'_>> {
    let is_statement =
        |outer: &Node<'_>| outer.parent().is_some_and(|list| list.is("statement_list"));
    node.ancestors().find(is_statement)
}
