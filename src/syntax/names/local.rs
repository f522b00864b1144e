//! The names that a function declares, and where each is in scope.

use crate::syntax::declarations::specifications;
use crate::syntax::tree::Node;

/// The identifier that declares a name within its function. `None` for a name of the package, of an
/// import or of Go.
pub(in crate::syntax) fn local_declaration(name: Node<'_>) -> Option<Node<'_>> {
    let mut inner = name;
    for outer in name.ancestors() {
        let mut visible = visible_in(outer, inner).into_iter();
        if let Some(declared) = visible.find(|declared| declared.bytes() == name.bytes()) {
            return Some(declared);
        }
        inner = outer;
    }
    None
}

/// Whether a name refers to something, and does not declare it.
pub(in crate::syntax) fn is_use(name: Node<'_>) -> bool {
    let Some(parent) = name.parent() else {
        return false;
    };
    if name.role() == "name" {
        return parent.is("qualified_type");
    }
    let is_in_list = parent.role() == "left" || parent.role() == "alias";
    !(is_in_list && parent.parent().is_some_and(|outer| outer.has_token(":=")))
}

/// The `a` of `a.b`, given the `b`.
pub(in crate::syntax) fn qualifier(name: Node<'_>) -> Option<Node<'_>> {
    let parent = name.parent()?;
    match name.role() {
        "field" => parent.field("operand"),
        "name" => parent.field("package"),
        _ => None,
    }
}

/// The names that a statement, clause or specification declares.
pub(in crate::syntax) fn declared_by(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        "short_var_declaration" | "range_clause" | "receive_statement" if node.has_token(":=") => {
            node.list("left").collect()
        }
        "for_clause" => node.fields("initializer").flat_map(declared_by).collect(),
        "var_declaration" | "const_declaration" | "type_declaration" => {
            let all = specifications(node).into_iter();
            all.flat_map(declared_by).collect()
        }
        "parameter_list" | "type_parameter_list" => node.children().flat_map(declared_by).collect(),
        _ => {
            // The grammar gives the commas between names the same role.
            let names = node.fields("name");
            names.filter(|name| name.is_name()).collect()
        }
    }
}

/// What `outer` declares for the code in its child `inner`. Of two in one block, the first is the
/// one that declares.
fn visible_in<'a>(outer: Node<'a>, inner: Node<'a>) -> Vec<Node<'a>> {
    let earlier = outer.children().take_while(|&child| child != inner);
    match outer.kind() {
        "function_declaration" | "method_declaration" | "func_literal" => {
            let lists = earlier.filter(|child| child.kind().ends_with("parameter_list"));
            let mut names: Vec<Node<'a>> = lists.flat_map(declared_by).collect();
            if inner.role() != "body" {
                names.retain(|name| name.ancestors().any(|list| list.is("type_parameter_list")));
            }
            names
        }
        "type_switch_statement" if inner.kind().ends_with("_case") => {
            let initial = outer.fields("initializer").flat_map(declared_by);
            outer.list("alias").chain(initial).collect()
        }
        "statement_list"
        | "for_statement"
        | "for_clause"
        | "if_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "communication_case" => earlier.flat_map(declared_by).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::syntax::{SourceText, parse};

    /// Whether the `x` in `use(x)` is declared in the function.
    fn is_local(code: &str) -> bool {
        let text = SourceText::new(format!("package p\nfunc f{code}\n").into());
        let tree = parse::whole(Arc::new(text));
        let call = tree.nodes().find(|node| node.text() == "use(x)").unwrap();
        let name = call.descendants().rfind(|node| node.is_name()).unwrap();
        assert!(is_use(name));
        local_declaration(name).is_some_and(|declared| !is_use(declared))
    }

    #[test]
    fn a_name_is_local_from_its_declaration_to_the_end_of_its_scope() {
        for code in [
            "(a, x int) { use(x) }",
            "() (x int) { go func() { use(x) }() }",
            "() { var (a, x = 1, 2)\n use(x) }",
            "() { for _, x := range a { use(x) } }",
            "() { for x := 0; use(x); {} }",
            "() { if x := 1; a {} else { use(x) } }",
            "() { switch x := a.(type) { default: use(x) } }",
            "() { select { case x := <-a: use(x) } }",
        ] {
            assert!(is_local(code), "{code}");
        }
        for code in [
            "() { use(x); x := 1 }",
            "() { x := use(x) }",
            "() { { x := 1 }; use(x) }",
            "() { for x := range use(x) {} }",
            "() { for x = range a { use(x) } }",
            "() { switch { case a: x := 1; default: use(x) } }",
        ] {
            assert!(!is_local(code), "{code}");
        }
    }
}
