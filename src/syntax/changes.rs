//! What differs between two texts of a Go file, in terms of the first one's code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::declarations::{Import, directives, imports, package, specifications, spelled_out};
use super::functions::function_name;
use super::parse;
use super::statements::edited_statements;
use super::stdlib;
use super::text::SourceText;
use super::tokens::{tokens, tokens_without, words};
use super::tree::{Node, Tree};
use crate::model::Position;

const UNPARSED: &str = "code that could not be parsed";

#[derive(Debug, Default)]
pub struct FileEdits {
    /// What changed that may matter to code that neither runs nor names it.
    pub far_reaching: Option<&'static str>,
    /// The types, constants and variables that are new, gone or different.
    pub declarations: Vec<String>,
    pub functions: Vec<EditedFunction>,
}

#[derive(Debug)]
pub struct EditedFunction {
    pub name: String,
    /// The function's lines in the first text. `None` if only the second has it.
    pub lines: Option<RangeInclusive<u32>>,
    pub edit: FunctionEdit,
}

#[derive(Debug, PartialEq, Eq)]
pub enum FunctionEdit {
    /// The edit matters only to a run that reaches a statement at one of these places.
    Statements(Vec<Position>),
    Body,
    Signature,
    /// One of the texts lacks the function.
    Existence,
}

/// All that tells what a type, constant or variable is.
#[derive(PartialEq)]
struct Meaning<'a> {
    words: Vec<&'a [u8]>,
    /// The name's index among those of its specification.
    place: usize,
    iota: Option<usize>,
}

impl FileEdits {
    /// Compares two texts of a Go file. An empty text stands for a file that is not there.
    pub fn between(first: &SourceText, second: &SourceText) -> Self {
        if first == second && memchr::memmem::find(first.bytes(), b"\"C\"").is_none() {
            return Self::default();
        }
        let (old, new) = rayon::join(
            || parse::whole(Arc::new(first.clone())),
            || parse::whole(Arc::new(second.clone())),
        );
        let mut edits = Self {
            far_reaching: far_reaching(&old, &new),
            declarations: changed_declarations(&old, &new),
            functions: Vec::new(),
        };
        let old = functions_by_name(&old);
        let new = functions_by_name(&new);
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        for name in names {
            let before = old.get(name).copied();
            let after = new.get(name).copied();
            let Some(edit) = edit_of(name, before, after) else {
                continue;
            };
            if before.into_iter().chain(after).any(Node::is_damaged) {
                edits.far_reaching = Some(UNPARSED);
            }
            if matches!(name.split(' ').next(), Some("init" | "TestMain")) {
                edits.far_reaching = Some("code that runs before any test");
            }
            edits.functions.push(EditedFunction {
                name: name.clone(),
                lines: before.map(|function| first.lines_of(&function.range())),
                edit,
            });
        }
        edits
    }
}

/// A file's functions, by name. A repeated name, such as `init`, has a number after it.
fn functions_by_name(tree: &Tree) -> BTreeMap<String, Node<'_>> {
    let mut functions = BTreeMap::new();
    let mut repeats: BTreeMap<String, usize> = BTreeMap::new();
    for declaration in tree.declarations() {
        let Some(name) = function_name(declaration) else {
            continue;
        };
        let earlier = repeats.entry(name.clone()).or_default();
        let key = match *earlier {
            0 => name,
            nth => format!("{name} {nth}"),
        };
        *earlier += 1;
        functions.insert(key, declaration);
    }
    functions
}

fn edit_of(name: &str, before: Option<Node<'_>>, after: Option<Node<'_>>) -> Option<FunctionEdit> {
    if before.map(Node::bytes) == after.map(Node::bytes) {
        return None;
    }
    let Some((before, after)) = before.zip(after) else {
        return Some(FunctionEdit::Existence);
    };
    if signature(before) != signature(after) {
        return Some(FunctionEdit::Signature);
    }
    // An example's comment is its expected output.
    if name.starts_with("Example") && lines(before) != lines(after) {
        return Some(FunctionEdit::Body);
    }
    if words(&tokens(before)) == words(&tokens(after)) {
        return None;
    }
    let bodies = before.field("body").zip(after.field("body"));
    let starts = bodies.and_then(|(old, new)| edited_statements(old, new));
    let place = |start: usize| before.tree.text.position_at(start);
    Some(match starts {
        Some(starts) => FunctionEdit::Statements(starts.into_iter().map(place).collect()),
        None => FunctionEdit::Body,
    })
}

fn signature(function: Node<'_>) -> Vec<&[u8]> {
    let body = function.field("body");
    words(&tokens_without(function, |node| Some(node) == body))
}

fn lines(node: Node<'_>) -> Vec<&[u8]> {
    let text = &node.tree.text;
    let numbers = text.lines_of(&node.range());
    numbers.filter_map(|number| text.line(number)).collect()
}

fn far_reaching(old: &Tree, new: &Tree) -> Option<&'static str> {
    let old_imports = imports(old);
    let new_imports = imports(new);
    let is_inert =
        |import: &Import<'_>| import.name.is_empty() && stdlib::import_has_no_effect(import.path);
    let both_exist = !package(old).is_empty() && !package(new).is_empty();
    if old_imports.iter().any(|import| import.path == "C") {
        Some("a file that uses cgo")
    } else if unparsed(old) != unparsed(new) {
        Some(UNPARSED)
    } else if has_other_order(old, new) {
        Some("the order of its variables")
    } else if directives(old) != directives(new) {
        Some("a build directive")
    } else if both_exist && package(old) != package(new) {
        Some("the package clause")
    } else if !old_imports.symmetric_difference(&new_imports).all(is_inert) {
        Some("an import")
    } else {
        None
    }
}

fn unparsed(tree: &Tree) -> Vec<&[u8]> {
    tree.declarations()
        .filter(|&node| node.is_damaged() && function_name(node).is_none())
        .map(Node::bytes)
        .collect()
}

/// Whether the variables that calls initialize changed their order. They get their values as they
/// are written.
fn has_other_order(old: &Tree, new: &Tree) -> bool {
    let before = computed_variables(old);
    let after = computed_variables(new);
    let kept = before.iter().filter(|spec| after.contains(spec));
    kept.ne(after.iter().filter(|spec| before.contains(spec)))
}

fn computed_variables(tree: &Tree) -> Vec<Vec<&[u8]>> {
    tree.declarations()
        .filter(|node| node.is("var_declaration"))
        .flat_map(specifications)
        .filter(|spec| spec.descendants().any(|node| node.is("call_expression")))
        .map(|spec| words(&tokens(spec)))
        .collect()
}

fn changed_declarations(old: &Tree, new: &Tree) -> Vec<String> {
    let before = meanings(old);
    let after = meanings(new);
    let names: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    names
        .into_iter()
        .filter(|name| before.get(name) != after.get(name))
        .map(str::to_owned)
        .collect()
}

/// What defines each type, constant and variable of a file, by name. Only `_` has several
/// definitions.
fn meanings(tree: &Tree) -> BTreeMap<&str, Vec<Meaning<'_>>> {
    let mut meanings: BTreeMap<&str, Vec<Meaning<'_>>> = BTreeMap::new();
    let has_specifications = |node: &Node<'_>| {
        matches!(
            node.kind(),
            "const_declaration" | "var_declaration" | "type_declaration"
        )
    };
    for declaration in tree.declarations().filter(has_specifications) {
        for (index, spec) in specifications(declaration).into_iter().enumerate() {
            let written = spelled_out(spec);
            let is_own_name =
                |node: Node<'_>| node.role() == "name" && node.parent() == Some(written);
            let mut all = words(&tokens_without(written, is_own_name));
            all.push(declaration.kind().as_bytes());
            let counts = written.descendants().any(|node| node.is("iota"));
            for (place, name) in spec.fields("name").enumerate() {
                meanings.entry(name.text()).or_default().push(Meaning {
                    words: all.clone(),
                    place,
                    iota: counts.then_some(index),
                });
            }
        }
    }
    meanings
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const OLD: &str = "package p\n\nimport \"os\"\n\nvar n = 1 +\n\t2\n\nfunc F(a int) int {\n\tswitch a {\n\tcase 1:\n\t\treturn 5\n\t}\n\treturn 0\n}\n";

    fn edited(from: &str, to: &str) -> String {
        edited_in(OLD, from, to)
    }

    fn edited_in(old: &str, from: &str, to: &str) -> String {
        let edits = FileEdits::between(
            &SourceText::new(old.into()),
            &SourceText::new(old.replace(from, to).into()),
        );
        let functions = edits.functions.iter().map(|function| match &function.edit {
            FunctionEdit::Statements(places) => {
                let mut places = places.iter().map(|at| format!("{}:{}", at.line, at.column));
                format!("{} at {}", function.name, places.join(" "))
            }
            edit => format!("{} {edit:?}", function.name),
        });
        let far_reaching = edits.far_reaching.map(str::to_owned);
        let declarations = edits.declarations.iter().cloned();
        let mut all = far_reaching
            .into_iter()
            .chain(declarations)
            .chain(functions);
        all.join(", ")
    }

    #[test]
    fn comments_layout_and_inert_imports_are_no_edit() {
        assert_eq!(
            edited("\n\treturn 0", " // Why.\n\n\t/* x */ return   0"),
            ""
        );
        assert_eq!(edited("\n", "\r\n"), "");
        assert_eq!(
            edited("import \"os\"", "import (\n\t\"fmt\"\n\t\"os\"\n)"),
            ""
        );
    }

    #[test]
    fn an_edit_is_placed_at_the_innermost_statement_that_holds_it() {
        assert_eq!(edited("return 5", "return 6"), "F at 11:3");
        assert_eq!(edited("return 5\n", "return 5\n\tcase 2:\n"), "F at 9:2");
        assert_eq!(edited("\treturn 0", "\tg()\n\treturn 0"), "F at 13:2");
        assert_eq!(edited("return 0", "goto end"), "F Body");

        let old = "package p\nfunc F() {\n\tif a {\n\t} else if b {\n\t\tg(func() {\n\t\t\tc()\n\t\t})\n\t}\n}\n";
        assert_eq!(edited_in(old, "a {", "a { d()"), "F at 3:2");
        assert_eq!(edited_in(old, "if b", "if d"), "F at 4:9");
        assert_eq!(edited_in(old, "\tc()", "\tc(); d()"), "F at 6:4");
        assert_eq!(edited_in(old, "\n\t}\n", "\n\t} else {}\n"), "F at 4:9");
    }

    #[test]
    fn a_declaration_is_named_and_some_edits_reach_further() {
        assert_eq!(edited("\t2", "\t3"), "n");
        assert_eq!(edited("a int", "a uint"), "F Signature");
        assert_eq!(
            edited("func F", "func (T) String() string { return \"\" }\nfunc F"),
            "T.String Existence"
        );
        assert_eq!(edited("import ", "import _ "), "an import");
        assert_eq!(
            edited("func F", "//go:noinline\nfunc F"),
            "a build directive"
        );
        assert_eq!(
            edited_in(
                "package p\nvar a = f()\nvar b = g()\n",
                "var a = f()\nvar b = g()",
                "var b = g()\nvar a = f()"
            ),
            "the order of its variables"
        );
    }

    #[test]
    fn a_constant_changes_with_its_place_only_if_it_counts() {
        let old = "package p\nconst (\n\tA = iota\n\tB\n\tC\n\tD = 7\n\tE\n)\n";
        assert_eq!(edited_in(old, "\tC\n", "\tX\n\tC\n"), "C, X");
        assert_eq!(edited_in(old, "iota", "iota + 1"), "A, B, C");
        assert_eq!(edited_in(old, "7", "8"), "D, E");
    }

    #[test]
    fn a_line_break_that_ends_a_statement_is_an_edit() {
        let old = "package p\nfunc F() {\n\tg(a)\n\t(h)(b)\n}\n";
        assert_ne!(edited_in(old, ")\n\t(", ")("), "");
        assert_eq!(edited_in(old, ")\n\t(", "); ("), "");
        assert_eq!(edited_in(old, "(a)", "(\n\t\ta,\n\t)"), "");
    }

    #[test]
    fn an_edit_in_code_that_does_not_parse_is_never_placed() {
        let old = "package p\nfunc F() { a ?? 1 }\nfunc G() { _ = new(2) }\n";
        assert_eq!(
            edited_in(old, "1", "3"),
            "code that could not be parsed, F Signature"
        );
        assert_eq!(edited_in(old, "2", "3"), "G at 3:12");
    }
}
