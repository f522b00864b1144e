//! Whether the subtests of a function may share state.

use super::tree::Node;

/// Whether the function declares, around its subtests, anything but tables and helpers. True if that cannot be told.
pub(super) fn has_fixture(function: Node<'_>) -> bool {
    let runs: Vec<Node<'_>> = function
        .descendants()
        .filter(|node| node.called_method() == Some("Run"))
        .collect();
    if runs.is_empty() {
        return true;
    }
    function
        .descendants()
        .filter(|node| node.is("short_var_declaration") || node.is("var_spec"))
        .any(|declaration| is_seen_by_any(declaration, &runs) && !is_inert(declaration, function))
}

/// `runs` is in the order of the text.
fn is_seen_by_any(declaration: Node<'_>, runs: &[Node<'_>]) -> bool {
    let is_scope = |node: &Node<'_>| node.is("statement_list") || node.role() == "initializer";
    let scope = match declaration.role() {
        "initializer" => declaration.parent(),
        _ => declaration.ancestors().find(is_scope),
    };
    let next = runs.partition_point(|run| run.index < declaration.index);
    scope
        .zip(runs.get(next))
        .is_some_and(|(scope, &run)| scope.contains(run))
}

fn is_inert(declaration: Node<'_>, function: Node<'_>) -> bool {
    let mut names: Vec<Node<'_>> = declaration.list("left").collect();
    names.extend(declaration.fields("name"));
    let mut values: Vec<Node<'_>> = declaration.list("right").collect();
    values.extend(declaration.list("value"));
    names.len() == values.len()
        && names.iter().zip(values).all(|(name, value)| {
            value.is("func_literal")
                || value.text() == name.text()
                || is_table(name.text(), value, function)
        })
}

fn is_table(name: &str, value: Node<'_>, function: Node<'_>) -> bool {
    let is_ranged_over = |node: Node<'_>| node.is("range_clause") && node.text_of("right") == name;
    value.is("composite_literal")
        && value.list("body").next().is_some()
        && function.descendants().any(is_ranged_over)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::syntax::SourceText;
    use crate::syntax::file::GoFile;

    fn shares(before: &str) -> bool {
        let text = format!(
            "package p\nfunc TestA(t *testing.T) {{\n{before}\nfor _, c := range cases {{\nc := c\nt.Run(c, func(t *testing.T) {{ own := 1 }})\n}}\nlater := 1\n}}\n"
        );
        let file = GoFile::parse(Arc::new(SourceText::new(text.into())));
        has_fixture(file.declaration("TestA").unwrap())
    }

    #[test]
    fn tables_helpers_and_copies_are_no_fixture() {
        assert!(!shares("cases := []string{\"a\"}"));
        assert!(!shares("check := func() { n := 1 }"));
        assert!(!shares("if err := f(); err != nil { n := 1 }"));
        assert!(shares("db := open()"));
        assert!(shares("var (\nn int\n)"));
        assert!(shares("seen := map[string]bool{\n\"a\": true,\n}"));
        assert!(shares("a ?? b"));
    }
}
