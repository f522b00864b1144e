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
        let has_nil = node.children().any(|operand| operand.is("nil"));
        return is_equality && !has_nil && !checks_difference(node);
    }
    let name = callee_name(node);
    COMPARING.iter().any(|word| name.contains(word))
        || matches!(name, "Is" | "As" | "ErrorIs" | "ErrorAs")
}

/// For `NotContains(…)` and `NotEqual(…)`, and for `if Contains(…) {`, which is mostly followed by a failure.
pub(super) fn checks_absence(call: Node<'_>) -> bool {
    let name = callee_name(call);
    let is_search = name.contains("Contains") || name.contains("Match");
    let is_denial = name.starts_with("Not") && (compares_values(call) || name == "NotSame");
    is_denial || (is_search && call.role() == "condition")
}

/// For `if a == b {`, between two things that are both computed.
pub(super) fn checks_difference(comparison: Node<'_>) -> bool {
    let is_computed = |operand: Node<'_>| !operand.is_leaf() || operand.is("identifier");
    comparison.role() == "condition"
        && comparison.has_token("==")
        && comparison.children().all(is_computed)
}

/// How many arguments of one of testify's assertions come before its message, `t` among them.
pub(super) fn arguments_before_message(assertion: &str) -> Option<usize> {
    const OF_ONE: &str =
        "True False Nil NotNil Error NoError Empty NotEmpty Zero NotZero Panics NotPanics";
    const OF_TWO: &str = "Equal NotEqual EqualValues Contains NotContains Len ErrorIs ErrorAs \
        EqualError ErrorContains ElementsMatch JSONEq Greater Less Same NotSame IsType Regexp";
    let is_among = |names: &str| {
        names
            .split_whitespace()
            .any(|name| name == assertion.trim_end_matches('f'))
    };
    if is_among(OF_ONE) {
        Some(2)
    } else {
        is_among(OF_TWO).then_some(3)
    }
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
