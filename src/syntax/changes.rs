//! What differs between two texts of a Go file, in terms of the first one's code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::declarations::{Import, directives, imports, package};
use super::functions::function_name;
use super::parse;
use super::text::SourceText;
use super::tokens::{Token, tokens, tokens_without, words};
use super::tree::{Node, Tree};
use crate::model::Position;

/// Importing one of these does nothing by itself.
const INERT_IMPORTS: &str = "bufio bytes cmp context errors fmt io iter maps math os path path/filepath reflect regexp slices sort strconv strings sync sync/atomic testing time unicode unicode/utf8";
/// A new function with one of these names changes the meaning of code that stays as it is.
const PREDECLARED: &str = "any append bool byte cap clear close complex copy delete error imag int len make max min new nil panic print println real recover rune string";

#[derive(Debug, Default)]
pub struct Edits {
    /// What changed that is not in a function's body.
    pub beyond_bodies: Option<&'static str>,
    pub functions: Vec<EditedFunction>,
}

#[derive(Debug)]
pub struct EditedFunction {
    pub name: String,
    /// `None` if only the second text has it.
    pub lines: Option<RangeInclusive<u32>>,
    /// The line and column of each token that changed or is beside an insertion.
    /// `None` if the function's structure changed, so that any run of it may differ.
    pub places: Option<Vec<Position>>,
}

/// How one function differs.
enum Change {
    /// In the tokens that start at these offsets.
    Local(Vec<usize>),
    Throughout,
    /// In a way that matters to code that never calls it.
    Beyond(&'static str),
}

impl Edits {
    /// An empty text stands for a file that is not there.
    pub fn between(first: &SourceText, second: &SourceText) -> Self {
        if first == second && memchr::memmem::find(first.bytes(), b"\"C\"").is_none() {
            return Self::default();
        }
        let old = parse::whole(Arc::new(first.clone()));
        let new = parse::whole(Arc::new(second.clone()));
        let mut edits = Self {
            beyond_bodies: beyond_functions(&old, &new),
            functions: Vec::new(),
        };
        let old = functions_by_name(&old);
        let new = functions_by_name(&new);
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        for name in names {
            let before = old.get(name).copied();
            let Some(change) = change_in(name, before, new.get(name).copied()) else {
                continue;
            };
            let mut places = None;
            match change {
                Change::Local(starts) => {
                    places = Some(starts.iter().map(|&at| first.position_at(at)).collect());
                }
                Change::Throughout => {}
                Change::Beyond(what) => edits.beyond_bodies = Some(what),
            }
            if matches!(name.split(' ').next(), Some("init" | "TestMain")) {
                edits.beyond_bodies = Some("code that runs before any test");
            }
            edits.functions.push(EditedFunction {
                name: name.clone(),
                lines: before.map(|function| first.lines_of(&function.range())),
                places,
            });
        }
        edits
    }
}

/// A repeated name, such as `init`, has a number after it.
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

fn change_in(name: &str, before: Option<Node<'_>>, after: Option<Node<'_>>) -> Option<Change> {
    if before.map(Node::bytes) == after.map(Node::bytes) {
        return None;
    }
    if before.into_iter().chain(after).any(Node::is_damaged) {
        return Some(Change::Beyond("code that could not be parsed"));
    }
    let Some((before, after)) = before.zip(after) else {
        // A method may satisfy an interface.
        if name.contains('.') || is_among(name, PREDECLARED) {
            return Some(Change::Beyond("a set of methods or names"));
        }
        return Some(Change::Throughout);
    };
    if signature(before) != signature(after) {
        return Some(Change::Beyond("a function's signature"));
    }
    // An example's comment is its expected output.
    if name.starts_with("Example") && lines(before) != lines(after) {
        return Some(Change::Throughout);
    }
    let old = before.field("body").map(tokens).unwrap_or_default();
    let new = after.field("body").map(tokens).unwrap_or_default();
    if words(&old) == words(&new) {
        return None;
    }
    Some(changed_tokens(&old, &new).map_or(Change::Throughout, Change::Local))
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

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn beyond_functions(old: &Tree, new: &Tree) -> Option<&'static str> {
    let old_imports = imports(old);
    let new_imports = imports(new);
    let is_inert =
        |import: &Import<'_>| import.name.is_empty() && is_among(import.path, INERT_IMPORTS);
    let both_exist = !package(old).is_empty() && !package(new).is_empty();
    if old_imports.iter().any(|import| import.path == "C") {
        Some("a file that uses cgo")
    } else if other_declarations(old) != other_declarations(new) {
        Some("a type, constant or variable")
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

/// Types, variables and constants, in order, as order decides initialisation.
fn other_declarations(tree: &Tree) -> Vec<Vec<&[u8]>> {
    tree.declarations()
        .filter(|node| !node.is("package_clause") && !node.is("import_declaration"))
        .filter(|&node| function_name(node).is_none())
        .map(|node| words(&tokens(node)))
        .collect()
}

/// The starts of the old tokens that the edits touch, if every edit is local.
fn changed_tokens(old: &[Token<'_>], new: &[Token<'_>]) -> Option<Vec<usize>> {
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &words(old), &words(new), deadline);
    let mut starts = Vec::new();
    for change in changes {
        if change.tag() == DiffTag::Equal {
            continue;
        }
        let inserted = &new[change.new_range()];
        if !is_local(&old[change.old_range()]) || !is_local(inserted) {
            return None;
        }
        starts.extend(touched(old, change.old_range(), inserted)?);
    }
    Some(starts)
}

/// An edit is local if its braces balance and it adds or removes no branch of the statement around it.
fn is_local(tokens: &[Token<'_>]) -> bool {
    let mut depth = 0usize;
    for token in tokens {
        match token.text {
            b"}" | b"case" | b"default" | b"else" if depth == 0 => return false,
            b"{" => depth += 1,
            b"}" => depth -= 1,
            _ => {}
        }
    }
    depth == 0
}

fn touched(old: &[Token<'_>], removed: Range<usize>, inserted: &[Token<'_>]) -> Option<Vec<usize>> {
    let is_code = |token: &&Token<'_>| !token.ends_statement();
    let code = old[removed.clone()].iter().filter(is_code);
    let starts: Vec<usize> = code.map(|token| token.start).collect();
    if !starts.is_empty() {
        return Some(starts);
    }
    let before = old[..removed.start].iter().rfind(is_code)?;
    let after = old[removed.end..].iter().find(is_code)?;
    let is_statement = inserted.first().is_some_and(Token::ends_statement)
        || inserted.last().is_some_and(Token::ends_statement);
    // A new statement after a closed one runs only with the statement that follows it.
    if before.text == b"}" && is_statement {
        return Some(vec![after.start]);
    }
    Some(vec![before.start, after.start])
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
        let edits = Edits::between(
            &SourceText::new(old.into()),
            &SourceText::new(old.replace(from, to).into()),
        );
        let functions = edits
            .functions
            .iter()
            .map(|function| match &function.places {
                Some(places) => {
                    let mut places = places.iter().map(|at| format!("{}:{}", at.line, at.column));
                    format!("{} at {}", function.name, places.join(" "))
                }
                None => format!("{} None", function.name),
            });
        let beyond = edits.beyond_bodies.map(str::to_owned);
        beyond.into_iter().chain(functions).join(", ")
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
    fn an_edit_is_placed_unless_it_changes_the_structure_or_a_declaration() {
        assert_eq!(edited("return 5", "return 6"), "F at 11:10");
        assert_eq!(edited("return 5\n", "return 5\n\tcase 2:\n"), "F None");
        assert_eq!(edited("\t2", "\t3"), "a type, constant or variable");
        assert_eq!(edited("import ", "import _ "), "an import");
        assert_eq!(
            edited("func F", "//go:noinline\nfunc F"),
            "a build directive"
        );
        assert_eq!(
            edited("func F", "func (T) String() string { return \"\" }\nfunc F"),
            "a set of methods or names, T.String None"
        );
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
            "code that could not be parsed, F None"
        );
        assert_eq!(edited_in(old, "2", "3"), "G at 3:20");
    }
}
