//! Composite literals: tables and their rows.

use super::types::{Member, TypeKind, TypeLayout, convert, zero};
use super::value::{Order, StructField, TableRowValue, Value};
use crate::syntax::literals;
use crate::syntax::tree::Node;

/// A callback that gives the value of one part of a literal. It is told the part's type, where that
/// is known.
pub(super) type Evaluate<'e, 'a> = dyn FnMut(Node<'a>, Option<Node<'a>>) -> Value<'a> + 'e;

/// The value of a composite literal. `body` is the part in braces.
pub(super) fn composite<'a>(
    body: Node<'a>,
    shape: &TypeLayout<'a>,
    evaluate: &mut Evaluate<'_, 'a>,
) -> Value<'a> {
    let mut part = |node: Option<Node<'a>>, of_type: Option<Node<'a>>| {
        let inner = node.and_then(Node::first_child);
        inner.map_or(Value::Unknown, |inner| {
            convert(evaluate(inner, of_type), of_type)
        })
    };
    match &shape.layout {
        TypeKind::Struct(members) => Value::record(shape.name, fields(body, members, &mut part)),
        TypeKind::Other => Value::record(shape.name, fields(body, &[], &mut part)),
        TypeKind::Map { key, element } => {
            let rows = body.children().map(|row| TableRowValue {
                key: part(row.field("key"), Some(*key)),
                value: part(row.field("value"), Some(*element)),
                node: Some(row),
            });
            Value::table(Order::Random, rows.collect())
        }
        // Rows that are not written would run too.
        TypeKind::Array {
            length: Some(length),
            ..
        } if literals::integer(length.text()) != Some(body.children().count() as i128) => {
            Value::Unknown
        }
        _ if body.children().any(|row| row.is("keyed_element")) => Value::Unknown,
        TypeKind::Slice { element } | TypeKind::Array { element, .. } => {
            let rows = body.children().map(|row| TableRowValue {
                key: Value::Unknown,
                value: part(Some(row), Some(*element)),
                node: Some(row),
            });
            Value::slice(rows.collect())
        }
    }
}

/// The fields of a struct literal. `members` is empty if the type is not known, and then only keyed
/// fields are found.
fn fields<'a>(
    body: Node<'a>,
    members: &[Member<'a>],
    part: &mut impl FnMut(Option<Node<'a>>, Option<Node<'a>>) -> Value<'a>,
) -> Vec<StructField<'a>> {
    let mut fields: Vec<StructField<'a>> = Vec::new();
    for (position, element) in body.children().enumerate() {
        if let Some(key) = element.field("key") {
            let name = key.text();
            let member = members.iter().find(|member| member.name == name);
            let value = part(element.field("value"), member.map(|member| member.of_type));
            fields.push(StructField { name, value });
        } else if let Some(member) = members.get(position) {
            fields.push(StructField {
                name: member.name,
                value: part(Some(element), Some(member.of_type)),
            });
        }
    }
    for member in members {
        if fields.iter().all(|field| field.name != member.name) {
            fields.push(StructField {
                name: member.name,
                value: zero(member.of_type),
            });
        }
    }
    fields
}
