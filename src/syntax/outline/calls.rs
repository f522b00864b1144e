//! Whether working out a variable's first value can run code of the project's.

use super::names::{DeclarationKind, Names};
use super::shape::Mutability;
use crate::syntax::names::{is_basic_type, is_built_in_function};
use crate::syntax::stdlib::{self, Behaviour};
use crate::syntax::tree::Node;

/// Whether a node outside any function is such a call. A receive counts as one, as another
/// goroutine makes its value.
pub(super) fn may_run_own_code(node: Node<'_>, names: &Names<'_>) -> bool {
    // `f[T](x)` may be read as a conversion.
    let function = match node.kind() {
        "unary_expression" => return node.has_token("<-"),
        "call_expression" => node.field("function"),
        "type_conversion_expression" => node.field("type").filter(|to| to.is("generic_type")),
        _ => None,
    };
    let Some(mut function) = function else {
        return false;
    };
    while let "index_expression" | "generic_type" = function.kind()
        && let Some(generic) = function.first_child()
    {
        function = generic;
    }
    match function.kind() {
        "identifier" | "type_identifier" => !is_conversion_or_built_in(function.text(), names),
        "selector_expression" => !is_harmless_member(node, function, names),
        "parenthesized_expression" => {
            !function.text().starts_with("(*") || node.text_of("arguments") != "(nil)"
        }
        _ => true,
    }
}

fn is_conversion_or_built_in(word: &str, names: &Names<'_>) -> bool {
    match names.kind(word) {
        Some(kind) => matches!(kind, DeclarationKind::Type(_)),
        None => {
            is_basic_type(word) || is_built_in_function(word) || matches!(word, "any" | "error")
        }
    }
}

fn is_harmless_member(call: Node<'_>, selector: Node<'_>, names: &Names<'_>) -> bool {
    let Some(first) = selector.descendants().find(|node| node.is_name()) else {
        return false;
    };
    let is_harmless = match names.kind(first.text()) {
        Some(DeclarationKind::Variable(Mutability::Sealed | Mutability::Guarded)) => true,
        Some(_) => false,
        None => {
            let has = |behaviour| stdlib::first_in_chain_has(selector, behaviour);
            has(Behaviour::RunsNoOtherCode) || has(Behaviour::Formats)
        }
    };
    let member = selector.text_of("field");
    let takes_function =
        matches!(member, "Do" | "Map") || member.ends_with("Func") || member.starts_with("Once");
    let is_spelled_out = |argument: Node<'_>| {
        argument.is("func_literal")
            || names.kind(argument.text()) == Some(&DeclarationKind::Function)
    };
    is_harmless && (!takes_function || call.list("arguments").all(is_spelled_out))
}
