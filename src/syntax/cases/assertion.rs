//! How a test's code shows that it checks something.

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
        return is_equality && !has_nil;
    }
    let name = callee_name(node);
    COMPARING.iter().any(|word| name.contains(word))
        || matches!(name, "Is" | "As" | "ErrorIs" | "ErrorAs")
}

/// For `Expect(x).To(…)` and its like.
pub(super) fn is_gomega_assertion(call: Node<'_>) -> bool {
    matches!(
        call.called_method(),
        Some("To" | "Should" | "NotTo" | "ToNot" | "ShouldNot")
    )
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
