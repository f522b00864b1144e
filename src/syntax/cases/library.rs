//! The literals, operators and library functions that names are commonly made with.

use super::format::{quote, sprint, sprintf};
use super::value::{Order, Text, Value};
use crate::syntax::literals;
use crate::syntax::names::ImportedName;
use crate::syntax::stdlib::{self, BUILTIN};
use crate::syntax::tree::Node;

pub(super) fn literal<'a>(node: Node<'_>) -> Option<Value<'a>> {
    Some(match node.kind() {
        "int_literal" => Value::Integer(literals::integer(node.text())?),
        "rune_literal" => Value::Integer(literals::rune(node.bytes())?.into()),
        "float_literal" => Value::Float(node.text().replace('_', "").parse().ok()?),
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        _ => Value::text(literals::string(node)?),
    })
}

pub(super) fn unary<'a>(operator: &str, operand: Value<'a>) -> Option<Value<'a>> {
    Some(match (operator, operand) {
        ("&" | "*" | "+", operand) => operand,
        ("-", Value::Integer(number)) => Value::Integer(number.checked_neg()?),
        ("-", Value::Float(number)) => Value::Float(0.0 - number),
        ("!", Value::Bool(truth)) => Value::Bool(!truth),
        _ => return None,
    })
}

pub(super) fn binary<'a>(operator: &str, left: &Value<'a>, right: &Value<'a>) -> Option<Value<'a>> {
    let result = match (operator, left.underlying(), right.underlying()) {
        ("==", ..) => return left.equals(right).map(Value::Bool),
        ("!=", ..) => return left.equals(right).map(|same| Value::Bool(!same)),
        ("&&", Value::Bool(false), _) | ("&&", _, Value::Bool(false)) => Value::Bool(false),
        ("||", Value::Bool(true), _) | ("||", _, Value::Bool(true)) => Value::Bool(true),
        ("&&" | "||", Value::Bool(truth), Value::Bool(_)) => Value::Bool(*truth),
        ("+", Value::Text(_), _) | ("+", _, Value::Text(_)) => {
            Value::Text(Text::concat([left.as_text(), right.as_text()]))
        }
        ("<", Value::Integer(a), Value::Integer(b)) => return Some(Value::Bool(a < b)),
        ("<=", Value::Integer(a), Value::Integer(b)) => return Some(Value::Bool(a <= b)),
        (">", Value::Integer(a), Value::Integer(b)) => return Some(Value::Bool(a > b)),
        (">=", Value::Integer(a), Value::Integer(b)) => return Some(Value::Bool(a >= b)),
        (_, Value::Integer(a), Value::Integer(b)) => Value::Integer(arithmetic(operator, *a, *b)?),
        _ => return None,
    };
    match (left, right) {
        (Value::Named(_), _) | (_, Value::Named(_)) => Some(result.named()),
        _ => Some(result),
    }
}

fn arithmetic(operator: &str, a: i128, b: i128) -> Option<i128> {
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "<<" => a.checked_mul(2i128.checked_pow(u32::try_from(b).ok()?)?),
        _ => None,
    }
}

/// The result of calling a function of Go's library, if it is one of those that are followed.
pub(super) fn call<'a>(callee: Node<'_>, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    let ImportedName { path, name } = stdlib::name_of(callee)?;
    Some(match (path, name, arguments) {
        ("fmt", "Sprintf", [format, rest @ ..]) => {
            Value::Text(sprintf(format.known_text()?, rest)?)
        }
        ("fmt", "Sprint", _) | ("strconv", "FormatBool", [Value::Bool(_)]) => {
            Value::Text(sprint(arguments))
        }
        ("strconv", "Itoa", [number])
        | ("strconv", "FormatInt" | "FormatUint", [number, Value::Integer(10)]) => {
            Value::text(number.integer()?.to_string())
        }
        ("strconv", "Quote", [text]) => Value::text(quote(text.known_text()?)),
        (BUILTIN, "string", [text]) => match text.underlying() {
            Value::Text(text) => Value::Text(text.clone()),
            _ => return None,
        },
        (BUILTIN, "int" | "int64", [number]) => Value::Integer(number.integer()?),
        (BUILTIN, "len", [Value::Table(table)]) => Value::Integer(table.rows.len() as i128),
        (BUILTIN, "len", [text]) => Value::Integer(text.known_text()?.len() as i128),
        ("strings", "Join", [Value::Table(table), separator])
            if table.order == Order::AsWritten =>
        {
            let pieces = table
                .rows
                .iter()
                .flat_map(|row| [separator.as_text(), row.value.as_text()]);
            Value::Text(Text::concat(pieces.skip(1)))
        }
        ("strings", ..) => Value::text(strings(name, arguments)?),
        _ => return None,
    })
}

fn strings(function: &str, arguments: &[Value<'_>]) -> Option<String> {
    let texts = arguments
        .iter()
        .map(|value| str::from_utf8(value.known_text()?).ok());
    let texts: Vec<&str> = texts.collect::<Option<_>>()?;
    Some(match (function, &texts[..]) {
        ("TrimSpace", [text]) => text.trim().to_owned(),
        ("TrimPrefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text).to_owned(),
        ("TrimSuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text).to_owned(),
        ("ToLower", [text]) if text.is_ascii() => text.to_lowercase(),
        ("ToUpper", [text]) if text.is_ascii() => text.to_uppercase(),
        ("ReplaceAll", [text, old, new]) if text.len() * new.len() < 1 << 16 => {
            text.replace(old, new)
        }
        _ => return None,
    })
}
