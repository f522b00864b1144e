//! How Ginkgo's specs, and Gomega's assertions, are written.

use rustc_hash::FxHashSet;

use super::assertion::callee_name;
use crate::syntax::names::declared_by;
use crate::syntax::tree::Node;

/// The call that runs all of a package's specs.
pub(super) const STARTER: &str = "RunSpecs";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NodeKind {
    Container {
        prefix: &'static str,
    },
    Spec,
    /// A `DescribeTable`, each of whose entries is a spec.
    Table,
    /// A `DescribeTableSubtree`, each of whose entries is a container.
    Subtree,
    Entry,
    /// A set-up or clean-up call, such as `BeforeEach`.
    SetUp,
}

/// Which of Ginkgo's calls this is, if any. It goes by the name, as the package is mostly imported
/// with a dot.
pub(super) fn kind_of(call: Node<'_>) -> Option<NodeKind> {
    let name = callee_name(call);
    // Focused, pending, or excluded.
    Some(match name.strip_prefix(['F', 'P', 'X']).unwrap_or(name) {
        "Describe" | "Context" => NodeKind::Container { prefix: "" },
        "When" => NodeKind::Container { prefix: "when " },
        "It" | "Specify" => NodeKind::Spec,
        "DescribeTable" => NodeKind::Table,
        "DescribeTableSubtree" => NodeKind::Subtree,
        "Entry" => NodeKind::Entry,
        other if other.contains("Before") || other.contains("After") => NodeKind::SetUp,
        _ => return None,
    })
}

/// Whether a call makes a Ginkgo spec or container.
pub(super) fn makes(call: Node<'_>) -> bool {
    kind_of(call).is_some_and(|kind| kind != NodeKind::SetUp)
}

/// Whether an argument is one such as `Serial` or `ginkgo.FlakeAttempts(3)`.
pub(super) fn is_decorator(argument: Node<'_>) -> bool {
    let name = argument.field("function").unwrap_or(argument);
    let name = name.field("field").unwrap_or(name);
    name.text().starts_with(char::is_uppercase)
}

/// Whether a container declares a variable for its specs that no `BeforeEach` of it sets anew.
pub(super) fn has_lasting_variable(container: Node<'_>) -> bool {
    let set_ups = container
        .descendants()
        .filter(|node| callee_name(*node).ends_with("BeforeEach"));
    let targets = set_ups.flat_map(Node::descendants).flat_map(Node::assigned);
    let renewed: FxHashSet<&str> = targets.map(Node::text).collect();
    let is_of_container = |declaration: &Node<'_>| {
        let closure = declaration
            .ancestors()
            .find(|outer| outer.is("func_literal"));
        let call = closure.and_then(|closure| closure.ancestors().nth(1));
        matches!(
            call.and_then(kind_of),
            Some(NodeKind::Container { .. } | NodeKind::Subtree)
        )
    };
    let declarations = container
        .descendants()
        .filter(|node| node.is("var_spec") || node.is("short_var_declaration"));
    let mut variables = declarations.filter(is_of_container).flat_map(declared_by);
    variables.any(|name| !renewed.contains(name.text()))
}
