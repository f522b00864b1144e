//! The functions of a Go file, with or without a body. It need not be a valid program.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::parse;
use super::skim::Skim;
use super::text::SourceText;
use super::tree::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// `Name`, or `Type.Name` for a method.
    pub name: String,
    pub lines: RangeInclusive<u32>,
    /// Whether the function has a body. One that is written in assembly has none, and so has no
    /// blocks.
    pub has_body: bool,
}

pub fn functions(text: &SourceText) -> Vec<Function> {
    let tree = parse::outline(Arc::new(text.clone()));
    tree.declarations()
        .filter_map(|node| {
            Some(Function {
                name: function_name(node)?,
                lines: text.lines_of(&node.range()),
                has_body: node.field("body").is_some()
                    || (node.is_damaged() && node.bytes().contains(&b'{')),
            })
        })
        .collect()
}

/// The lines of each function that coverage measures, also of those in a package-level value.
pub fn lines_with_statements(text: &SourceText) -> Vec<RangeInclusive<u32>> {
    let mut found = Vec::new();
    for function in functions(text) {
        // Nothing can call `_`, so Go gives it no blocks.
        if function.has_body && function.name != "_" {
            found.push(function.lines);
        }
    }
    let tree = parse::whole(Arc::new(text.clone()));
    for variables in tree
        .declarations()
        .filter(|node| node.is("var_declaration"))
    {
        let literals = variables
            .descendants()
            .filter(|node| node.is("func_literal"));
        found.extend(literals.map(|node| text.lines_of(&node.range())));
    }
    found
}

/// The lines of each top-level declaration.
pub fn declaration_lines(text: &SourceText) -> Vec<RangeInclusive<u32>> {
    let declarations = Skim::of(text.bytes()).declarations;
    declarations
        .iter()
        .map(|bytes| text.lines_of(bytes))
        .collect()
}

/// The text with the declarations at some lines made blank. Of a group of imports, only those lines
/// go.
pub fn without_declarations_at(text: &SourceText, lines: &BTreeSet<u32>) -> Vec<u8> {
    let mut bytes = text.bytes().to_vec();
    for declaration in Skim::of(text.bytes()).declarations {
        let is_group_of_imports = text.bytes()[declaration.clone()].starts_with(b"import (");
        for &line in lines.range(text.lines_of(&declaration)) {
            let mut unwanted = declaration.clone();
            if is_group_of_imports {
                let start = text.line_start(line);
                unwanted = start..start + text.line(line).map_or(0, <[u8]>::len);
            }
            for byte in bytes[unwanted].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        }
    }
    bytes
}

/// The name of a function, or `Type.Name` for a method. `None` for any other declaration.
pub(super) fn function_name(declaration: Node<'_>) -> Option<String> {
    let name = declaration.text_of("name");
    match declaration.kind() {
        "function_declaration" => Some(name.to_owned()),
        "method_declaration" => {
            let receiver = declaration.list("receiver").next()?.field("type")?;
            let receiver = receiver.descendants().find(|node| node.is_name())?;
            Some(format!("{}.{name}", receiver.text()))
        }
        _ if declaration.is_damaged() => name_in_tokens(declaration),
        _ => None,
    }
}

fn name_in_tokens(damaged: Node<'_>) -> Option<String> {
    let mut tokens = damaged.descendants().skip(1);
    if tokens.next()?.text() != "func" {
        return None;
    }
    let first = tokens.next()?;
    if first.is_name() {
        return Some(first.text().to_owned());
    }
    let receiver: Vec<Node<'_>> = tokens.by_ref().take_while(|node| !node.is(")")).collect();
    let before_parameters = receiver.iter().take_while(|node| !node.is("["));
    let receiver = before_parameters.filter(|node| node.is_name()).last()?;
    let name = tokens.next().filter(|node| node.is_name())?;
    Some(format!("{}.{}", receiver.text(), name.text()))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::syntax::file::GoFile;

    /// The functions of a text, as a string to compare. The outline and the whole parse must agree.
    fn found(text: impl Into<Vec<u8>>) -> String {
        let text = SourceText::new(text.into());
        let found = functions(&text);
        let whole = GoFile::parse(Arc::new(text));
        let names = whole.tree.declarations().filter_map(function_name);
        assert!(names.eq(found.iter().map(|function| function.name.clone())));
        found
            .iter()
            .map(|function| format!("{} {:?}", function.name, function.lines))
            .join(", ")
    }

    #[test]
    fn finds_functions_and_methods_but_not_text_that_looks_like_them() {
        let text = "package p\n\nvar s = `\nfunc No() {}\n`\n// func Nor() {\nfunc (l *List[T]) Push(v T) {\n\t_ = '}'\n}\nfunc Map[T any](\n\tx T,\n) {}";
        assert_eq!(found(text), "List.Push 7..=9, Map 10..=12");
    }

    #[test]
    fn any_bytes_will_do() {
        let text = b"\xef\xbb\xbfpackage p\r\n// \xff\0\r\nfunc A() {\r\n\t_ = \"\xfe\"\r\n}\r\nfunc B() {}";
        assert_eq!(found(text), "A 3..=5, B 6..=6");
        assert_eq!(found(""), "");
        assert_eq!(found("func"), "");
        assert_eq!(found("}) \"\\"), "");
    }

    #[test]
    fn newer_syntax_and_errors_hide_no_function() {
        let text = "package p\nfunc A() {\n\t_ = new(1 + f(2))\n}\nfunc (s *S[K]) B[T any](x T) {\n}\nfunc C() {\n\tx ?= match y { 1 => 2 }\n}\nfunc D() {}\n";
        assert_eq!(found(text), "A 2..=4, S.B 5..=6, C 7..=9, D 10..=10");
        let unclosed = "package p\nfunc A() {\n\tif x {\n}\n\nfunc B() {\n}\n";
        assert_eq!(found(unclosed), "A 2..=4, B 6..=7");
    }

    #[test]
    fn only_bodies_that_can_run_have_statements() {
        let text = "package p\nfunc a(struct{})\nfunc b() {}\nfunc _() {}\n\
            var c = map[int]func(){}\nvar d = T{func() {\n}}\n";
        assert_eq!(
            lines_with_statements(&SourceText::new(text.into())),
            [3..=3, 6..=7]
        );
    }

    #[test]
    fn deep_nesting_overflows_nothing() {
        let opening = "(".repeat(50_000);
        let closing = ")".repeat(50_000);
        let text = format!("package p\nfunc A() {{ _ = {opening}1{closing} }}\nfunc B() {{}}\n");
        assert_eq!(found(text), "A 2..=2, B 3..=3");
        let text = format!("package p\nfunc A() {{ _ = {opening} }}\nfunc B() {{}}\n");
        assert_eq!(found(text), "A 2..=2, B 3..=3");
    }
}
