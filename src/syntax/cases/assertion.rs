//! How a test's code shows that it checks something, and what it expects.

use crate::syntax::tree::Node;

/// A function with one of these in its name compares values.
const COMPARING: [&str; 8] = [
    "Eq",
    "Diff",
    "Compare",
    "Contains",
    "Match",
    "HasPrefix",
    "HasSuffix",
    "Len",
];
const EXPECTING: [&str; 4] = ["want", "expect", "result", "output"];

/// The most that some code can notice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    /// Only a panic.
    #[default]
    None,
    /// It can fail, as on an error.
    Outcome,
    /// It compares values.
    Values,
}

/// The name of the function or method that a call starts.
pub(super) fn callee_name(call: Node<'_>) -> &str {
    let Some(function) = call.field("function") else {
        return "";
    };
    let name = function.field("field").unwrap_or(function);
    if name.is_name() { name.text() } else { "" }
}

/// For `a != b` and `Equal(a, b)`, and not for `a != nil`.
pub(super) fn compares_values(node: Node<'_>) -> bool {
    if node.is("binary_expression") {
        let is_equality = node.has_token("==") || node.has_token("!=");
        return is_equality && !node.children().any(|operand| operand.is("nil"));
    }
    let name = callee_name(node);
    COMPARING.iter().any(|word| name.contains(word))
        || matches!(name, "Is" | "As" | "ErrorIs" | "ErrorAs")
}

/// For `NotContains(…)`, and for `if Contains(…) {`, which is mostly followed by a failure.
pub(super) fn checks_absence(call: Node<'_>) -> bool {
    let name = callee_name(call);
    let is_search = name.contains("Contains") || name.contains("Match");
    is_search && (name.starts_with("Not") || call.role() == "condition")
}

/// Whether a literal is compared with something, or is kept under a name such as `want`.
pub(super) fn is_expected(literal: Node<'_>, is_assertion: impl Fn(Node<'_>) -> bool) -> bool {
    let says_so = |name: Option<Node<'_>>| {
        let name = name.map_or("", Node::text).to_lowercase();
        EXPECTING.iter().any(|word| name.contains(word))
    };
    for outer in literal.ancestors() {
        match outer.kind() {
            "keyed_element" if says_so(outer.first_child()) => return true,
            "binary_expression" if compares_values(outer) => return true,
            "call_expression" if compares_values(outer) || is_assertion(outer) => return true,
            // It may be formatting the expected text.
            "call_expression" if matches!(callee_name(outer), "Join" | "Sprintf") => {}
            "call_expression" | "block" => return false,
            "short_var_declaration" | "assignment_statement" | "var_spec" | "const_spec" => {
                return says_so(outer.first_child());
            }
            _ => {}
        }
    }
    false
}
