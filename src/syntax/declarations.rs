//! What a file declares besides functions: its package, imports, variables and directives.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::parse;
use super::skim::Skim;
use super::text::SourceText;
use super::tree::{Node, Tree};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import<'a> {
    /// The name that the file gives the package. Empty unless it is renamed.
    pub name: &'a str,
    pub path: &'a str,
}

impl<'a> Import<'a> {
    pub fn of(spec: Node<'a>) -> Self {
        Self {
            name: spec.text_of("name"),
            path: spec.text_of("path").trim_matches(['"', '`']),
        }
    }
}

/// The word after `package`, or nothing.
pub fn package_name(bytes: &[u8]) -> String {
    let Some(clause) = Skim::of(bytes).declarations.into_iter().next() else {
        return String::new();
    };
    let tree = parse::whole(Arc::new(SourceText::new(bytes[clause].to_vec())));
    package(&tree).to_owned()
}

pub(super) fn package(tree: &Tree) -> &str {
    let mut tokens = tree.nodes().filter(|node| node.is_leaf());
    match tokens.next() {
        Some(keyword) if keyword.is("package") => tokens.next().map_or("", Node::text),
        _ => "",
    }
}

pub(super) fn imports(tree: &Tree) -> BTreeSet<Import<'_>> {
    tree.declarations()
        .filter(|node| node.is("import_declaration"))
        .flat_map(specifications)
        .map(Import::of)
        .collect()
}

/// The name that a package probably has, by its import path. `gopkg.in/yaml.v3`,
/// `example.com/go-yaml` and `example.com/yaml/v2` all give `yaml`.
pub(super) fn usual_name(path: &str) -> &str {
    let is_version = |part: &str| part.starts_with('v') && part[1..].parse::<u32>().is_ok();
    let mut parts = path.rsplit(['/', '.', '-']);
    parts.find(|part| !is_version(part)).unwrap_or(path)
}

/// Comments that the toolchain reads.
pub(super) fn directives(tree: &Tree) -> Vec<&[u8]> {
    const STARTS: [&[u8]; 3] = [b"//go:", b"//export ", b"// +build"];
    tree.comments
        .iter()
        .map(|range| tree.text.bytes()[range.clone()].trim_ascii_end())
        .filter(|comment| STARTS.iter().any(|start| comment.starts_with(start)))
        .collect()
}

/// The parts of an `import`, `const`, `type` or `var` declaration, grouped or not.
pub(super) fn specifications(declaration: Node<'_>) -> Vec<Node<'_>> {
    let group = declaration
        .first_child()
        .filter(|child| child.kind().ends_with("_spec_list"));
    group.unwrap_or(declaration).children().collect()
}

/// The specification that gives a constant its value, which is an earlier one if it has none. Any
/// other node gives itself.
pub(super) fn spelled_out(spec: Node<'_>) -> Node<'_> {
    if !spec.is("const_spec") || spec.field("value").is_some() {
        return spec;
    }
    let earlier = (0..spec.index).rev().map(|index| spec.tree.node(index));
    earlier
        .take_while(|&node| Some(node) != spec.parent())
        .find(|node| node.is("const_spec") && node.field("value").is_some())
        .unwrap_or(spec)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_package_clause_is_found_behind_comments() {
        let text = "\u{feff}// package a\n/* package b */ package /* c */ d_test; func f() { ? }";
        assert_eq!(package_name(text.as_bytes()), "d_test");
        assert_eq!(package_name(b"func f() {}"), "");
        assert_eq!(package_name(b""), "");
    }
}
