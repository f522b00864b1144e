//! The names that a file declares for its whole package.

use super::local::declared_by;
use crate::syntax::declarations::specifications;
use crate::syntax::functions::function_name;
use crate::syntax::tree::{Node, Tree};

pub(in crate::syntax) struct TopLevelName<'a> {
    /// The name, which for a method is `Type.Name`.
    pub name: String,
    /// The function or specification that declares the name, or a declaration that did not parse.
    pub code: Node<'a>,
    /// The name where it is declared. `None` for a method, and in code that did not parse.
    pub identifier: Option<Node<'a>>,
}

impl TopLevelName<'_> {
    /// The type that a method is of.
    pub fn receiver(&self) -> Option<&str> {
        self.name.split_once('.').map(|(receiver, _)| receiver)
    }

    /// Whether the name may not be declared at all: its code did not parse, and is no function.
    pub fn is_guessed(&self) -> bool {
        self.code.is_damaged() && function_name(self.code).is_none()
    }
}

/// A file's functions, methods, types, constants and variables, in the order of the text.
pub(in crate::syntax) fn top_level_names(tree: &Tree) -> Vec<TopLevelName<'_>> {
    let mut names = Vec::new();
    for code in tree.declarations() {
        if let Some(name) = function_name(code) {
            let identifier = match code.kind() {
                "function_declaration" => code.field("name"),
                _ => None,
            };
            names.push(TopLevelName {
                name,
                code,
                identifier,
            });
        } else if code.is_damaged() {
            names.extend(names_in_damaged(code).map(|name| TopLevelName {
                name: name.text().to_owned(),
                code,
                identifier: None,
            }));
        } else if !code.is("import_declaration") {
            for code in specifications(code) {
                names.extend(declared_by(code).into_iter().map(|name| TopLevelName {
                    name: name.text().to_owned(),
                    code,
                    identifier: Some(name),
                }));
            }
        }
    }
    names
}

/// The names that a declaration which did not parse may declare. A group may declare any in it.
fn names_in_damaged(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let after_keyword = declaration.descendants().nth(2);
    let is_group = after_keyword.is_some_and(|token| token.is("("));
    let names = declaration.children().filter(|node| node.is_name());
    names.take(if is_group { usize::MAX } else { 1 })
}
