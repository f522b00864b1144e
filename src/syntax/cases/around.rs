//! Whether code around a `t.Run` call does a part of the subtest's work. What it runs counts for
//! the parent.

use crate::syntax::names::declared_by;
use crate::syntax::stdlib::{self, Behaviour};
use crate::syntax::tree::Node;

/// The methods of `testing.T` that prepare nothing for a subtest.
const IDLE: &str = "Cleanup Error Errorf Fail FailNow Fatal Fatalf Helper Log Logf Parallel Run Skip \
    SkipNow Skipf";

/// Whether a loop around `start` hands its row to some call, outside the subtest.
pub(super) fn loop_works_on_row(start: Node<'_>) -> bool {
    let mut loops = start.ancestors().filter(|node| node.is("for_statement"));
    loops.any(|round| {
        let variables = round.first_child().map(declared_by).unwrap_or_default();
        let is_of_row = |node: Node<'_>| variables.iter().any(|own| own.text() == node.text());
        let statements = round.list("body").flat_map(Node::children);
        statements
            .filter(|statement| statement.descendants().any(is_of_row))
            .flat_map(run_at_once)
            .any(|node| node.is("call_expression") && is_work(node, start))
    })
}

/// Whether the function that holds a step also assigns something, or calls something for its
/// effect.
pub(super) fn has_effects_beside(step: Node<'_>) -> bool {
    let Some(body) = step.ancestors().find_map(body_of_function) else {
        return false;
    };
    run_at_once(body).any(|node| match node.kind() {
        "assignment_statement" | "inc_statement" | "dec_statement" => true,
        "expression_statement" => node.first_child().is_some_and(|call| is_work(call, step)),
        _ => false,
    })
}

fn body_of_function(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "func_literal" | "function_declaration" | "method_declaration" => node.field("body"),
        _ => None,
    }
}

/// The nodes of some code that run with it, which are those outside function literals.
fn run_at_once(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    code.descendants().filter(move |node| {
        let mut inside = node.ancestors().take_while(|&outer| code.contains(outer));
        !inside.any(|outer| outer.is("func_literal"))
    })
}

/// Whether a call may do a part of the subtest's work. Another call like `start` is only a sibling.
fn is_work(call: Node<'_>, start: Node<'_>) -> bool {
    let callee = call.text_of("function");
    let is_idle = |method: &str| IDLE.split_whitespace().any(|known| known == method);
    callee != start.text_of("function")
        && !call.contains(start)
        && !call.called_method().is_some_and(is_idle)
        && !call
            .field("function")
            .is_some_and(|callee| stdlib::first_in_chain_has(callee, Behaviour::MakesTestNames))
}
