//! Whether the subtests of a function may share state.

use itertools::Itertools;

use super::names::{is_use, local_declaration};
use super::tree::Node;

/// Whether the function declares, around its subtests, anything but tables and helpers. True if
/// that cannot be told.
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
        .filter(|&declaration| is_seen_by_any(declaration, &runs))
        .any(|declaration| {
            !is_inert(declaration, function) && !loads_cases(declaration, function, &runs)
        })
}

/// Where the rows of a table come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowSource {
    /// They are written out, so each has its own values.
    Literal,
    /// Other code makes them, and may put one object into several.
    Computed,
}

/// The source of the rows, if a function starts just one subtest for each, in one loop and with a
/// function literal. A helper that is given its `t` could start more, and hand them anything.
pub(super) fn row_source(function: Node<'_>) -> Option<RowSource> {
    let is_run = |node: &Node<'_>| node.called_method() == Some("Run");
    let run = function.descendants().filter(is_run).exactly_one().ok()?;
    let loops = run.ancestors().filter(|node| node.is("for_statement"));
    let clause = loops
        .exactly_one()
        .ok()?
        .children()
        .find(|node| node.is("range_clause"))?;
    let parameter = function.list("parameters").next()?;
    let hands_on_t = |node: Node<'_>| {
        node.is("identifier")
            && node.text() == parameter.text_of("name")
            && node.role() != "operand"
            && !parameter.contains(node)
            && !run.contains(node)
    };
    if !run.list("arguments").last()?.is("func_literal") || function.descendants().any(hands_on_t) {
        return None;
    }
    let mut rows = clause.field("right")?;
    if let Some(name) = local_declaration(rows) {
        let declaration = name
            .ancestors()
            .find(|node| node.is("short_var_declaration"));
        rows = declaration
            .and_then(|it| it.list("right").next())
            .unwrap_or(rows);
    }
    Some(if rows.is("composite_literal") {
        RowSource::Literal
    } else {
        RowSource::Computed
    })
}

/// Whether a declaration is in scope at any of the `Run` calls, which must be in the order of the
/// text.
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

/// Whether a declaration only loads the cases, as in `files, err := Glob(…)`: one loop ranges over
/// them, and no subtest names either variable.
fn loads_cases<'a>(declaration: Node<'a>, function: Node<'a>, runs: &[Node<'a>]) -> bool {
    let names: Vec<Node<'a>> = declaration.list("left").collect();
    let is_call =
        |value: Node<'a>| value.is("call_expression") && value.text_of("function") != "make";
    let [cases, rest @ ..] = &names[..] else {
        return false;
    };
    if !declaration.list("right").all(is_call)
        || rest.iter().any(|name| !matches!(name.text(), "err" | "_"))
    {
        return false;
    }
    let mut loops = 0;
    for node in function.descendants() {
        let is_named = node.is("identifier") && names.iter().any(|name| name.text() == node.text());
        let Some(name) = (is_named && is_use(node))
            .then(|| local_declaration(node))
            .flatten()
        else {
            continue;
        };
        if node == name || !names.contains(&name) {
            continue;
        }
        if runs.iter().any(|run| run.contains(node)) {
            return false;
        }
        let Some(outer) = node.parent().filter(|_| name == *cases) else {
            continue;
        };
        if outer.is("range_clause") {
            loops += 1;
        } else if outer
            .parent()
            .is_none_or(|call| call.text_of("function") != "len")
        {
            return false;
        }
    }
    loops == 1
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
    fn only_one_subtest_for_each_row_of_one_loop_is_a_table() {
        let source_of = |body: &str| {
            let body = body.replace("RUN", "t.Run(n, func(t *testing.T) { check(t, c) })");
            let text = format!("package p\nfunc TestA(t *testing.T) {{\n{body}\n}}\n");
            let file = GoFile::parse(Arc::new(SourceText::new(text.into())));
            row_source(file.declaration("TestA").unwrap())
        };
        let literal = "cs := []*S{New()}\nfor _, c := range cs { RUN }";
        assert_eq!(source_of(literal), Some(RowSource::Literal));
        let computed = "cs := load()\nfor _, c := range cs { RUN }";
        assert_eq!(source_of(computed), Some(RowSource::Computed));
        for body in [
            "for _, c := range cs { RUN; RUN }",
            "for _, c := range cs { for _, n := range steps { RUN } }",
            "conform(t, New())\nfor _, c := range cs { RUN }",
            "for _, c := range cs { t.Run(n, with(c)) }",
        ] {
            assert_eq!(source_of(body), None, "{body}");
        }
    }

    #[test]
    fn tables_helpers_and_copies_are_no_fixture() {
        assert!(!shares("cases := []string{\"a\"}"));
        assert!(!shares("check := func() { n := 1 }"));
        assert!(!shares("if err := f(); err != nil { n := 1 }"));
        assert!(!shares(
            "cases, err := load()\nif err != nil || len(cases) == 0 { t.Fatal(err) }"
        ));
        assert!(!shares(
            "cases, err := load()\nt.Run(\"a\", func(*testing.T) { err := f() })"
        ));
        assert!(shares("cases, stop := start()"));
        assert!(shares(
            "cases := load()\nt.Run(\"all\", func(*testing.T) { f(len(cases)) })"
        ));
        assert!(shares("cases := load()\nfor _, c := range cases { f(c) }"));
        assert!(shares("db := open()"));
        assert!(shares("var (\nn int\n)"));
        assert!(shares("seen := map[string]bool{\n\"a\": true,\n}"));
        assert!(shares("a ?? b"));
    }
}
