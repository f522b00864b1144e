//! What must hold for a piece of code to run, and which functions only name things.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::functions::function_name;
use super::parse;
use super::text::SourceText;
use super::tree::{Node, Tree};
use crate::base::text::without_indent;
use crate::model::Position;

const CASES: [&str; 4] = [
    "expression_case",
    "type_case",
    "communication_case",
    "default_case",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// The condition in words, with its code between backticks.
    pub words: String,
    pub line: u32,
}

/// What one parse of a file says about some of its blocks.
pub struct Surroundings {
    /// The nearest condition of each block.
    pub conditions: Vec<Option<Condition>>,
    pub routine_functions: BTreeSet<String>,
}

/// All that must hold, within its function, for the code on a line to run. The outermost is first.
pub fn conditions_on_the_way(text: &SourceText, line: u32) -> Vec<Condition> {
    let tree = parse::whole(Arc::new(text.clone()));
    let offset = text.line_start(line) + without_indent(text.line(line).unwrap_or_default()).start;
    let holds = |node: &Node<'_>| node.range().contains(&offset);
    let mut found = Vec::new();
    let mut around = tree.declarations().find(holds);
    while let Some(outer) = around {
        around = outer.children().find(holds);
        let Some(inner) = around else {
            break;
        };
        let before = outer.children().take_while(|&other| other != inner);
        match (outer.kind(), inner.role()) {
            ("if_statement", "consequence") => found.extend(outcome(outer, "")),
            ("if_statement", "alternative") => found.extend(outcome(outer, " is false")),
            ("for_statement", "body") => {
                found.extend(before.last().map(|it| (loop_words(it), outer)))
            }
            ("statement_list", _) => {
                let guards = before.filter(|&statement| is_guard(statement));
                found.extend(guards.filter_map(|guard| outcome(guard, " is false")));
            }
            _ if is_case(outer) => found.extend(case_words(outer).map(|words| (words, outer))),
            _ => {}
        }
    }
    let placed = |(words, decider): (String, Node<'_>)| Condition {
        words,
        line: text.line_at(decider.range().start),
    };
    found.into_iter().map(placed).collect()
}

/// Whether a statement is an `if` that ends by leaving the code around it.
fn is_guard(statement: Node<'_>) -> bool {
    let body = statement
        .field("consequence")
        .into_iter()
        .flat_map(Node::children);
    let last = body
        .filter(|node| node.is("statement_list"))
        .flat_map(Node::children);
    let leaves = |last: Node<'_>| {
        matches!(
            last.kind(),
            "return_statement" | "continue_statement" | "break_statement"
        ) || last.text().starts_with("panic(")
    };
    last.filter(|node| node.kind().ends_with("statement"))
        .last()
        .is_some_and(leaves)
}

/// Finds the conditions of the blocks that start at these places, and the file's routine functions.
pub fn surroundings(text: &SourceText, starts: &[Position]) -> Surroundings {
    let tree = parse::whole(Arc::new(text.clone()));
    let at = |start: &Position| {
        let offset = text.line_start(start.line) + (start.column as usize).saturating_sub(1);
        // An `else if` starts before its blank.
        let offset = offset + usize::from(text.bytes().get(offset..)?.starts_with(b" if "));
        let holds = |node: &Node<'_>| node.range().contains(&offset);
        let mut node = tree.declarations().find(holds)?;
        while let Some(child) = node.children().find(holds) {
            node = child;
        }
        // A case's block starts after its colon, which for an empty case is past its end.
        let mut children = node.children();
        node = children
            .find(|child| is_case(*child) && child.range().end == offset)
            .unwrap_or(node);
        let (words, decider) = condition_of(node)?;
        let line = text.line_at(decider.range().start);
        Some(Condition { words, line })
    };
    Surroundings {
        conditions: starts.iter().map(at).collect(),
        routine_functions: routine_in(&tree),
    }
}

/// The functions that are seldom worth a test: `main`, methods such as `String`, and tables of
/// names.
pub fn routine_functions(text: &SourceText) -> BTreeSet<String> {
    routine_in(&parse::whole(Arc::new(text.clone())))
}

fn routine_in(tree: &Tree) -> BTreeSet<String> {
    let mut routine = BTreeSet::new();
    for node in tree.declarations() {
        let Some(name) = function_name(node) else {
            continue;
        };
        let method = name.split_once('.').map(|(_, method)| method);
        if name == "main"
            || matches!(method, Some("String" | "GoString" | "Error"))
            || node.field("body").is_some_and(only_returns_strings)
        {
            routine.insert(name);
        }
    }
    routine
}

fn only_returns_strings(body: Node<'_>) -> bool {
    let is_plain = |node: Node<'_>| match node.kind() {
        "return_statement" => node
            .first_child()
            .is_some_and(|results| results.children().all(Node::is_string)),
        "expression_switch_statement" => true,
        kind => !kind.ends_with("_statement") && !kind.ends_with("_declaration"),
    };
    body.descendants().all(is_plain)
}

fn is_case(node: Node<'_>) -> bool {
    CASES.contains(&node.kind())
}

/// The nearest condition for a node to run, in words, and the node that decides it.
fn condition_of(mut node: Node<'_>) -> Option<(String, Node<'_>)> {
    if is_case(node) {
        return Some((case_words(node)?, node));
    }
    loop {
        let parent = node.parent()?;
        let before = parent
            .children()
            .take_while(|other| !other.contains(node))
            .last();
        match (parent.kind(), node.role()) {
            ("if_statement", "consequence") => return outcome(parent, ""),
            ("if_statement", "alternative") => return outcome(parent, " is false"),
            ("for_statement", "body") => return Some((loop_words(before?), parent)),
            ("func_literal", _) => return None,
            // Every test has left by the statement before.
            ("statement_list" | "block", _) if before.is_some() => {
                let guard = before.filter(|guard| {
                    guard.is("if_statement") && guard.field("alternative").is_none()
                });
                return outcome(guard?, " is false");
            }
            _ if is_case(parent) => return Some((case_words(parent)?, parent)),
            _ => node = parent,
        }
    }
}

fn outcome<'a>(statement: Node<'a>, ending: &str) -> Option<(String, Node<'a>)> {
    let condition = statement.field("condition")?;
    Some((format!("`{}`{ending}", code(condition)), condition))
}

fn loop_words(header: Node<'_>) -> String {
    match header.field("right") {
        Some(range) if header.is("range_clause") => format!("`{}` is not empty", code(range)),
        _ => format!("`{}`", code(header.field("condition").unwrap_or(header))),
    }
}

fn case_words(case: Node<'_>) -> Option<String> {
    let subject = case.parent()?.field("value").map(code);
    Some(match (case.kind(), subject) {
        ("default_case", Some(subject)) => format!("`{subject}` fits no case"),
        ("default_case", None) => "no case holds".to_owned(),
        ("type_case", Some(subject)) => {
            format!(
                "`{subject}` is a `{}`",
                case.fields("type").map(code).join("` or `")
            )
        }
        ("expression_case", Some(subject)) => {
            format!(
                "`{subject}` is `{}`",
                case.list("value").map(code).join("` or `")
            )
        }
        ("expression_case", None) => format!("`{}`", case.list("value").map(code).join("` or `")),
        _ => format!("`{}` is ready", code(case.field("communication")?)),
    })
}

fn code(node: Node<'_>) -> String {
    node.text().lines().map(str::trim).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The condition of each block in a function's body. A block starts at each `§`.
    fn conditions(body: &str) -> Vec<String> {
        let source = format!("package m\nfunc F() {{\n{body}\n}}\n");
        let text = SourceText::new(source.replace('§', "").into_bytes());
        let marks = source.match_indices('§').enumerate();
        let starts = marks.map(|(index, (at, _))| text.position_at(at - index * '§'.len_utf8()));
        let found = surroundings(&text, &starts.collect::<Vec<Position>>()).conditions;
        let words = found
            .into_iter()
            .map(|found| found.map(|found| found.words));
        words.map(Option::unwrap_or_default).collect()
    }

    #[test]
    fn each_kind_of_branch_says_what_leads_into_it() {
        let cases: [(&str, &[&str]); 9] = [
            ("if a { f() } else§ if b { g() }", &["`a` is false"]),
            (
                "if x := f(); a &&\n b §{\n§g() } else §{ g() }",
                &["`a && b`", "`a && b`", "`a && b` is false"],
            ),
            ("if a { return }\n§g()", &["`a` is false"]),
            ("for _, x := range xs §{ g() }", &["`xs` is not empty"]),
            ("for i := 0; i < n; i++ §{ g() }", &["`i < n`"]),
            (
                "switch k {\ncase 1, 2:§\n g()\ncase 3:§\ndefault:§\n g() }",
                &["`k` is `1` or `2`", "`k` is `3`", "`k` fits no case"],
            ),
            ("switch {\ncase a > 1:\n §g() }", &["`a > 1`"]),
            (
                "switch v := x.(type) {\ncase int, *T:§\n g() }",
                &["`x` is a `int` or `*T`"],
            ),
            ("§g()\nif a { h := func() §{ g() } }", &["", ""]),
        ];
        for (body, expected) in cases {
            assert_eq!(conditions(body), expected, "{body}");
        }
    }

    #[test]
    fn what_only_names_things_is_routine() {
        let source = r#"package m
func (k Kind) String() string { return names[k] }
func label(k Kind) string { switch k { case 1: return "one" }; return "" }
func parse(s string) string { if s == "" { return "none" }; return s }
func String() { work() }
"#;
        let routine = routine_functions(&SourceText::new(source.into()));
        assert_eq!(Vec::from_iter(routine), ["Kind.String", "label"]);
    }

    #[test]
    fn the_way_to_a_line_has_its_guards_and_its_branches() {
        let code = "package p\nfunc F() {\n\tif a {\n\t\treturn\n\t}\n\tif b {\n\t\tlog()\n\t}\n\tif c {\n\t\tn++\n\t}\n}\n";
        let found = conditions_on_the_way(&SourceText::new(code.into()), 10);
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.line)), [3, 9]);
        assert!(found[0].words.ends_with("is false"), "{found:?}");
    }
}
