//! Whether a call can run code of the project's.

use super::names::{Kind, Names, is_basic_type};
use super::shape::Shape;
use crate::syntax::bindings::local_declaration;
use crate::syntax::tree::Node;

const BUILT_IN: &str = "any append cap clear close complex copy delete error imag len make max min new panic print println real recover";
/// Calls that start so run nothing of the project's, unless they are handed a function.
const SELF_CONTAINED: [&str; 14] = [
    "atomic.",
    "bytes.",
    "errors.New",
    "filepath.Join",
    "math.",
    "path.",
    "reflect.TypeFor",
    "reflect.TypeOf",
    "regexp.",
    "strconv.",
    "strings.",
    "time.D",
    "unicode.",
    "utf8.",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Callee {
    /// It runs nothing of the project's, or only the functions that its arguments spell out.
    Harmless,
    /// A function of the package, or one that is written on the spot.
    Own,
    Unknown,
}

/// `None` for a node that is no call. A receive counts as one, as another goroutine makes its value.
pub(super) fn callee(node: Node<'_>, names: &Names<'_>) -> Option<Callee> {
    if node.is("unary_expression") && node.has_token("<-") {
        return Some(Callee::Unknown);
    }
    // `f[T](x)` may be read as a conversion.
    let mut function = match node.kind() {
        "call_expression" => node.field("function")?,
        "type_conversion_expression" => node.field("type").filter(|to| to.is("generic_type"))?,
        _ => return None,
    };
    while matches!(function.kind(), "index_expression" | "generic_type") {
        function = function.first_child()?;
    }
    Some(match function.kind() {
        "identifier" | "type_identifier" => of_name(function, names),
        "selector_expression" => of_selector(node, function, names),
        "func_literal" => Callee::Own,
        "parenthesized_expression" if function.text().starts_with("(*") && is_of_nil(node) => {
            Callee::Harmless
        }
        _ => Callee::Unknown,
    })
}

fn is_of_nil(conversion: Node<'_>) -> bool {
    conversion.text_of("arguments") == "(nil)"
}

fn of_name(name: Node<'_>, names: &Names<'_>) -> Callee {
    if local_declaration(name).is_some() {
        return Callee::Unknown;
    }
    let is_built_in = |word: &str| is_basic_type(word) || BUILT_IN.split(' ').any(|b| b == word);
    match names.kind(name.text()) {
        Some(Kind::Function | Kind::Variable(Shape::Guarded)) => Callee::Own,
        Some(Kind::Type(_)) => Callee::Harmless,
        None if is_built_in(name.text()) => Callee::Harmless,
        _ => Callee::Unknown,
    }
}

fn of_selector(call: Node<'_>, selector: Node<'_>, names: &Names<'_>) -> Callee {
    let text = selector.text();
    let member = selector.text_of("field");
    let first = selector.descendants().find(|node| node.is_name());
    let Some(first) = first.filter(|&first| local_declaration(first).is_none()) else {
        return Callee::Unknown;
    };
    let is_harmless = match names.kind(first.text()) {
        Some(Kind::Variable(Shape::Sealed | Shape::Guarded)) => true,
        Some(_) => false,
        None => {
            // In a function, a value's own `String` method may be called.
            let formats_constants = matches!(text, "fmt.Errorf" | "fmt.Sprintf")
                && !call.ancestors().any(|outer| outer.is("block"));
            formats_constants
                || text.starts_with("sync.Once")
                || SELF_CONTAINED.iter().any(|start| text.starts_with(start))
        }
    };
    let takes_function =
        matches!(member, "Do" | "Map") || member.ends_with("Func") || member.starts_with("Once");
    let is_spelled_out = |argument: Node<'_>| {
        argument.is("func_literal")
            || (argument.is_name() && of_name(argument, names) == Callee::Own)
    };
    if is_harmless && (!takes_function || call.list("arguments").all(is_spelled_out)) {
        Callee::Harmless
    } else {
        Callee::Unknown
    }
}
