//! Whether deleting a test's function or row would change other tests too.

use super::index::TestIndex;
use super::piece::locals_in;
use crate::syntax::functions::function_name;
use crate::syntax::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entanglement {
    /// Other code reads its table, or calls its function.
    UsedElsewhere,
    /// Its loop uses the row's position, or changes a variable that outlasts the round.
    InSequence,
}

pub(super) fn of_function(name: &str, index: &TestIndex) -> Option<Entanglement> {
    (index.uses(name) > 1).then_some(Entanglement::UsedElsewhere)
}

/// `call` starts the row's subtest. The answer is the same for all rows of a table.
pub(super) fn of_row(row: Node<'_>, call: Node<'_>, index: &TestIndex) -> Option<Entanglement> {
    if is_used_elsewhere(row, index) {
        return Some(Entanglement::UsedElsewhere);
    }
    let mut loops = call.ancestors().filter(|node| node.is("for_statement"));
    let is_in_sequence =
        loops.any(|round| changes_outer_variable(round) || uses_position(round, row, call));
    is_in_sequence.then_some(Entanglement::InSequence)
}

/// A table is named where it is declared and where it is ranged over, and `table[i]` is no other use.
fn is_used_elsewhere(row: Node<'_>, index: &TestIndex) -> bool {
    let Some(top) = row.ancestors().last() else {
        return false;
    };
    let is_declaration = |node: &Node<'_>| node.is("short_var_declaration") || node.is("var_spec");
    let variable = row
        .ancestors()
        .find(is_declaration)
        .and_then(Node::first_child);
    let name = variable.map_or("", Node::text);
    let is_use = |node: &Node<'_>| {
        let is_indexed = node
            .parent()
            .is_some_and(|outer| outer.is("index_expression"));
        node.is("identifier") && node.text() == name && !is_indexed
    };
    match function_name(top) {
        Some(function) => {
            let is_helper = !index.is_test(&function);
            (is_helper && index.uses(&function) > 2) || top.descendants().filter(is_use).count() > 2
        }
        None => {
            let files = index.package.files_with(name);
            files
                .flat_map(|file| file.tree.nodes())
                .filter(is_use)
                .count()
                > 2
        }
    }
}

fn changes_outer_variable(round: Node<'_>) -> bool {
    let inner = locals_in(round);
    let outer = round.ancestors().last().map(locals_in).unwrap_or_default();
    let Some(body) = round.field("body") else {
        return false;
    };
    let targets = body.descendants().flat_map(Node::assigned);
    let mut names = targets.filter_map(Node::root_variable).map(Node::text);
    names.any(|name| outer.contains(name) && !inner.contains(name))
}

/// The position may still give the name, pick the row, and go into a message.
fn uses_position(round: Node<'_>, row: Node<'_>, call: Node<'_>) -> bool {
    let Some(clause) = round.first_child().filter(|node| node.is("range_clause")) else {
        return false;
    };
    let position = clause.list("left").next().map_or("_", Node::text);
    if position == "_" || row.is("keyed_element") {
        return false;
    }
    let name = call.list("arguments").next();
    let is_harmless = |outer: Node<'_>| {
        let is_message = outer.called_method().is_some_and(|method| {
            ["Error", "Fatal", "Log"].contains(&method.trim_end_matches('f'))
        });
        let is_own_row =
            outer.is("index_expression") && outer.text_of("operand") == clause.text_of("right");
        let is_copy =
            outer.is("short_var_declaration") && outer.text_of("left") == outer.text_of("right");
        let is_discarded = outer.is("assignment_statement")
            && outer.list("left").all(|target| target.text() == "_")
            && outer.list("right").all(Node::is_name);
        Some(outer) == name || is_message || is_own_row || is_copy || is_discarded
    };
    let mut uses = round.list("body").flat_map(Node::descendants);
    uses.any(|node| {
        node.is("identifier") && node.text() == position && !node.ancestors().any(is_harmless)
    })
}
