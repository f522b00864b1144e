//! The iterations that a `for` statement makes.

use super::value::{Order, TableRowValue, Value};
use crate::syntax::tree::Node;

/// The most iterations of a counting loop that are followed one by one.
const LONGEST_COUNT: i128 = 10_000;
/// A loop of up to this many iterations is followed whatever its body does.
const SHORT_COUNT: usize = 4;

pub(super) struct Iterations<'a> {
    pub order: Order,
    pub rows: Vec<TableRowValue<'a>>,
}

/// The iterations of a loop, if they are known. `header` is a range clause or a three-part clause.
pub(super) fn iterations<'a>(
    header: Node<'a>,
    evaluate: &mut dyn FnMut(Node<'a>) -> Value<'a>,
) -> Option<Iterations<'a>> {
    let rounds = match header.kind() {
        "range_clause" if !header.has_token("=") => match evaluate(header.field("right")?) {
            Value::Table(table) => Some(Iterations {
                order: table.order,
                rows: table.rows.clone(),
            }),
            Value::Integer(end) => count(0, end, &[]),
            _ => None,
        },
        "for_clause" => counting_loop(header, evaluate),
        _ => None,
    }?;
    // Long counts are common in tests of other things, and following them costs time.
    let is_plain_count =
        rounds.rows.len() > SHORT_COUNT && rounds.rows.iter().all(|row| row.node.is_none());
    if is_plain_count && !header.parent()?.descendants().any(makes_cases) {
        return None;
    }
    Some(rounds)
}

fn makes_cases(node: Node<'_>) -> bool {
    matches!(node.called_method(), Some("Run" | "Add")) || node.text_of("function") == "append"
}

/// The variables that the header declares: the key or counter, and then the value.
pub(super) fn loop_variables(header: Node<'_>) -> Vec<Node<'_>> {
    let declaration = header.field("initializer").unwrap_or(header);
    if !declaration.has_token(":=") {
        return Vec::new();
    }
    declaration.list("left").collect()
}

/// The iterations of `for i := a; i < b; i++`, which are the rows of a table if `b` is its length.
fn counting_loop<'a>(
    header: Node<'a>,
    evaluate: &mut dyn FnMut(Node<'a>) -> Value<'a>,
) -> Option<Iterations<'a>> {
    let [counter] = loop_variables(header)[..] else {
        return None;
    };
    let condition = header.field("condition")?;
    let update = header.field("update")?;
    let is_counter = |node: &Node<'_>| node.text() == counter.text();
    let assignments = header.parent()?.descendants().flat_map(Node::assigned);
    let is_plain = update.is("inc_statement")
        && is_counter(&update.first_child()?)
        && is_counter(&condition.field("left")?)
        && assignments.filter(is_counter).count() == 1;
    if !is_plain {
        return None;
    }
    let start = evaluate(header.field("initializer")?.list("right").next()?).integer()?;
    let limit = condition.field("right")?;
    let end = match condition.text_of("operator") {
        "<" => evaluate(limit).integer()?,
        "<=" => evaluate(limit).integer()?.checked_add(1)?,
        _ => return None,
    };
    if limit.text_of("function") == "len"
        && let Value::Table(table) = evaluate(limit.list("arguments").next()?)
        && table.order == Order::AsWritten
    {
        return count(start, end, &table.rows);
    }
    count(start, end, &[])
}

fn count<'a>(start: i128, end: i128, table: &[TableRowValue<'a>]) -> Option<Iterations<'a>> {
    if end.checked_sub(start)? > LONGEST_COUNT.max(table.len() as i128) {
        return None;
    }
    let row = |index: i128| TableRowValue {
        key: Value::Integer(index),
        value: Value::Unknown,
        node: usize::try_from(index)
            .ok()
            .and_then(|at| table.get(at)?.node),
    };
    Some(Iterations {
        order: Order::AsWritten,
        rows: (start..end).map(row).collect(),
    })
}
