//! Whether deleting a test's function or row would change other tests too.

use rustc_hash::FxHashMap;

use super::around::{has_effects_beside, loop_works_on_row};
use super::code_summary::locals_in;
use super::ginkgo;
use super::index::TestIndex;
use super::subtests::{Subtest, TestForm};
use crate::syntax::functions::function_name;
use crate::syntax::names::{declared_by, is_use, local_declaration};
use crate::syntax::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coupling {
    /// Other code reads the test's table, or calls its function.
    UsedElsewhere,
    /// Code picks a row by its number or key, or the table has a place for each.
    ByIndex,
    /// The table's loop uses the row's position, or changes a variable that outlasts the iteration.
    InSequence,
    /// Code around the `t.Run` call prepares the subtest, or does a part of its work.
    Prepared,
}

/// Finds the [`Coupling`] of subtests. It remembers its answers, as all the rows of a table
/// have the same.
#[derive(Default)]
pub(super) struct Couplings<'a> {
    /// The answers so far, by the table, and the call that starts its subtests.
    known: FxHashMap<(Option<Node<'a>>, Node<'a>), Option<Coupling>>,
}

impl<'a> Couplings<'a> {
    pub fn of_subtest(&mut self, subtest: &Subtest, index: &'a TestIndex) -> Option<Coupling> {
        let site = subtest.site.node.node(&index.package);
        let call = subtest.call.node(&index.package);
        let known = self.known.entry((site.parent(), call));
        *known.or_insert_with(|| match subtest.site.form {
            TestForm::TableRow => of_row(site, call, index),
            TestForm::RunCall if ginkgo::makes(call) => None,
            TestForm::RunCall => has_effects_beside(site).then_some(Coupling::Prepared),
            TestForm::Function => None,
        })
    }
}

pub(super) fn of_function(name: &str, index: &TestIndex) -> Option<Coupling> {
    (index.uses(name) > 1).then_some(Coupling::UsedElsewhere)
}

/// How a table row is tied to other tests, if it is. `call` starts the row's subtest.
fn of_row(row: Node<'_>, call: Node<'_>, index: &TestIndex) -> Option<Coupling> {
    if has_fixed_places(row) || mentions_of_table(row, index).any(is_picked_from) {
        return Some(Coupling::ByIndex);
    }
    if is_used_elsewhere(row, index) {
        return Some(Coupling::UsedElsewhere);
    }
    let mut loops = call.ancestors().filter(|node| node.is("for_statement"));
    let is_in_sequence =
        loops.any(|round| changes_outer_variable(round) || uses_position(round, row, call));
    if is_in_sequence {
        return Some(Coupling::InSequence);
    }
    loop_works_on_row(call).then_some(Coupling::Prepared)
}

/// The clause of the loop that a variable is the counter or key of, if it is one.
pub(super) fn loop_counting_with(declared: Node<'_>) -> Option<Node<'_>> {
    let mut outer = declared.ancestors().take(3);
    let clause = outer.find(|node| node.is("range_clause") || node.is("for_clause"))?;
    (declared_by(clause).first() == Some(&declared)).then_some(clause)
}

/// Whether a row is in an array, or in a slice with keys. Deleting it would leave a row of zeros.
fn has_fixed_places(row: Node<'_>) -> bool {
    let table = row.ancestors().find(|node| node.is("composite_literal"));
    let Some(table) =
        table.filter(|table| table.list("body").any(|own| own.range() == row.range()))
    else {
        return false;
    };
    let has_keys = table.list("body").any(|other| other.is("keyed_element"));
    match table.field("type").map(Node::kind) {
        Some("array_type") => true,
        Some("slice_type" | "implicit_length_array_type") => has_keys,
        _ => false,
    }
}

/// Whether a use of a table picks a row by index. `table[i]` in a loop that counts with `i` does
/// not count.
fn is_picked_from(table: Node<'_>) -> bool {
    let Some(position) = position_in(table) else {
        return false;
    };
    let declared = local_declaration(position);
    declared.and_then(loop_counting_with).is_none()
}

fn position_in(table: Node<'_>) -> Option<Node<'_>> {
    let outer = table
        .parent()
        .filter(|outer| outer.is("index_expression"))?;
    outer.field("index").filter(|&position| position != table)
}

/// Where the variable that holds a row's table is named, also in its declaration.
fn mentions_of_table<'a>(row: Node<'a>, index: &'a TestIndex) -> impl Iterator<Item = Node<'a>> {
    let is_declaration = |node: &Node<'_>| node.is("short_var_declaration") || node.is("var_spec");
    let declaration = row.ancestors().find(is_declaration);
    let variable = declaration.and_then(|declaration| declared_by(declaration).first().copied());
    let name = variable.map_or("", Node::text);
    let top = row.ancestors().last().unwrap_or(row);
    let mut places = vec![top];
    if function_name(top).is_none() {
        let files = index.package.files_with(name);
        places = files.flat_map(|file| file.tree.declarations()).collect();
    }
    let nodes = places.into_iter().flat_map(Node::descendants);
    // Another block of the function may declare a table of the same name.
    let is_same = move |node: &Node<'a>| {
        let declared = if is_use(*node) {
            local_declaration(*node)
        } else {
            Some(*node)
        };
        declared == variable || (declared.is_none() && function_name(top).is_none())
    };
    nodes
        .filter(move |node| node.is("identifier") && node.text() == name)
        .filter(is_same)
}

/// Whether other code than one loop uses a row's table, or the helper that holds it. `table[i]` is
/// no other use.
fn is_used_elsewhere(row: Node<'_>, index: &TestIndex) -> bool {
    let function = row.ancestors().last().and_then(function_name);
    let is_in_shared_helper =
        function.is_some_and(|name| !index.is_test(&name) && index.uses(&name) > 2);
    let uses = mentions_of_table(row, index).filter(|&name| position_in(name).is_none());
    is_in_shared_helper || uses.count() > 2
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

/// Whether a loop uses the row's index for more than naming the subtest, picking the row or writing
/// a message.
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
