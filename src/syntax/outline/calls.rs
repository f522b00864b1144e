//! Whether a call can run code of the project's.

use super::names::{DeclarationKind, Names};
use super::shape::Mutability;
use crate::syntax::names::{is_basic_type, is_built_in_function, local_declaration};
use crate::syntax::stdlib::{self, Behaviour};
use crate::syntax::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Callee {
    /// The call runs nothing of the project's, or only the functions that its arguments spell out.
    Harmless,
    /// A function of the package, or one that is written on the spot.
    Own,
    Unknown,
}

/// What a call may run, or `None` for a node that is no call. A receive counts as one, as another
/// goroutine makes its value.
pub(super) fn callee(node: Node<'_>, names: &Names<'_>) -> Option<Callee> {
    if node.is("unary_expression") && node.has_token("<-") {
        return Some(Callee::Unknown);
    }
    // `f[T](x)` may be read as a conversion.
    let mut function = match node.kind() {
        "call_expression" => node.field("function")?,
        "type_conversion_expression" => node.field("type").filter(|to| to.is("generic_type"))?,
        _ => return None,
    };
    while matches!(function.kind(), "index_expression" | "generic_type") {
        function = function.first_child()?;
    }
    Some(match function.kind() {
        "identifier" | "type_identifier" => of_name(function, names),
        "selector_expression" => of_selector(node, function, names),
        "func_literal" => Callee::Own,
        "parenthesized_expression" if function.text().starts_with("(*") && is_of_nil(node) => {
            Callee::Harmless
        }
        _ => Callee::Unknown,
    })
}

fn is_of_nil(conversion: Node<'_>) -> bool {
    conversion.text_of("arguments") == "(nil)"
}

fn of_name(name: Node<'_>, names: &Names<'_>) -> Callee {
    if local_declaration(name).is_some() {
        return Callee::Unknown;
    }
    let is_built_in = |word: &str| {
        is_basic_type(word) || is_built_in_function(word) || matches!(word, "any" | "error")
    };
    match names.kind(name.text()) {
        Some(DeclarationKind::Function | DeclarationKind::Variable(Mutability::Guarded)) => {
            Callee::Own
        }
        Some(DeclarationKind::Type(_)) => Callee::Harmless,
        None if is_built_in(name.text()) => Callee::Harmless,
        _ => Callee::Unknown,
    }
}

fn of_selector(call: Node<'_>, selector: Node<'_>, names: &Names<'_>) -> Callee {
    let member = selector.text_of("field");
    let first = selector.descendants().find(|node| node.is_name());
    let Some(first) = first.filter(|&first| local_declaration(first).is_none()) else {
        return Callee::Unknown;
    };
    let is_harmless = match names.kind(first.text()) {
        Some(DeclarationKind::Variable(Mutability::Sealed | Mutability::Guarded)) => true,
        Some(_) => false,
        None => {
            // In a function, a value's own `String` method may be called.
            let is_in_function = call.ancestors().any(|outer| outer.is("block"));
            let has = |behaviour| stdlib::first_in_chain_has(selector, behaviour);
            has(Behaviour::RunsNoOtherCode) || (has(Behaviour::Formats) && !is_in_function)
        }
    };
    let takes_function =
        matches!(member, "Do" | "Map") || member.ends_with("Func") || member.starts_with("Once");
    let is_spelled_out = |argument: Node<'_>| {
        argument.is("func_literal")
            || (argument.is_name() && of_name(argument, names) == Callee::Own)
    };
    if is_harmless && (!takes_function || call.list("arguments").all(is_spelled_out)) {
        Callee::Harmless
    } else {
        Callee::Unknown
    }
}
