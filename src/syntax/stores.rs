//! Where functions may write to package-level variables.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::declarations::specifications;
use super::functions::function_name;
use super::parse;
use super::text::SourceText;
use super::tree::{Node, Tree};
use crate::model::Position;

/// Methods of `sync` and `sync/atomic` that leave something behind.
const REMEMBERING: [&str; 5] = ["Do", "Store", "LoadOrStore", "CompareAndSwap", "Swap"];

#[derive(Default)]
struct Variables<'a> {
    all: BTreeSet<&'a str>,
    /// Whatever is handed an empty container may fill it.
    containers: BTreeSet<&'a str>,
    /// A function that `sync` is given may run only once.
    run_once: BTreeSet<&'a str>,
}

/// The places where functions of these texts, which are one package, may store into its variables.
pub fn stores_to_variables(texts: &[Arc<SourceText>]) -> Vec<Vec<Position>> {
    let trees: Vec<Tree> = texts
        .par_iter()
        .map(|text| parse::whole(text.clone()))
        .collect();
    let mut variables = Variables::default();
    for declaration in trees.iter().flat_map(Tree::declarations) {
        variables.add(declaration);
    }
    trees.iter().map(|tree| variables.stores_in(tree)).collect()
}

impl<'a> Variables<'a> {
    fn add(&mut self, declaration: Node<'a>) {
        if declaration.is_damaged() && declaration.bytes().starts_with(b"var") {
            self.all.extend(names_in(declaration));
            self.containers.extend(names_in(declaration));
            self.run_once.extend(names_in(declaration));
        }
        if !declaration.is("var_declaration") {
            return;
        }
        for spec in specifications(declaration) {
            self.all.extend(spec.fields("name").map(Node::text));
            if spec.list("value").any(is_container) {
                self.containers.extend(names_in(spec));
            }
            if spec.descendants().any(is_once_or_pool) {
                self.run_once.extend(names_in(spec));
            }
        }
    }

    fn stores_in(&self, tree: &Tree) -> Vec<Position> {
        let mut places = Vec::new();
        for function in tree.declarations() {
            let Some(name) = function_name(function) else {
                continue;
            };
            if function.is_damaged() {
                // Any of it may store, or run once.
                places.extend(function.descendants());
            }
            let Some(body) = function.field("body") else {
                continue;
            };
            places.extend(body.descendants().flat_map(|node| self.stored_by(node)));
            if self.run_once.contains(name.as_str()) {
                places.push(body.first_child().unwrap_or(body));
            }
        }
        let starts: BTreeSet<usize> = places.iter().map(|node| node.range().start).collect();
        starts.iter().map(|&at| tree.text.position_at(at)).collect()
    }

    fn stored_by<'t>(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let mut targets = node.assigned();
        if node
            .called_method()
            .is_some_and(|name| REMEMBERING.contains(&name))
        {
            targets.extend(node.field("function"));
        }
        if matches!(node.text_of("function"), "delete" | "clear" | "copy") {
            targets.extend(node.list("arguments").next());
        }
        let mut stored: Vec<Node<'t>> = targets
            .into_iter()
            .filter_map(Node::root_variable)
            .collect();
        if node.is_name() && node.role() != "field" && self.containers.contains(node.text()) {
            stored.push(node);
        }
        stored.retain(|variable| self.all.contains(variable.text()));
        stored
    }
}

fn names_in(node: Node<'_>) -> impl Iterator<Item = &str> {
    let names = node.descendants().filter(|node| node.is_name());
    names.map(Node::text)
}

/// Whether a value is an empty literal, or any of it comes from `make` or a constructor.
fn is_container(value: Node<'_>) -> bool {
    let value = match value.kind() {
        "unary_expression" => value.field("operand").unwrap_or(value),
        _ => value,
    };
    if value.is("composite_literal") {
        return value.list("body").next().is_none();
    }
    value.descendants().any(|node| {
        // `New[T](x)` may be read as a conversion.
        let callee = match node.kind() {
            "type_conversion_expression" => node.text_of("type"),
            _ => node.text_of("function"),
        };
        let name = callee.split_once('.').map_or(callee, |(_, name)| name);
        let makes = name == "make" || name.starts_with("new") || name.starts_with("New");
        makes && !callee.contains("errors.New")
    })
}

fn is_once_or_pool(node: Node<'_>) -> bool {
    matches!(node.kind(), "selector_expression" | "qualified_type")
        && (node.bytes().starts_with(b"sync.Once") || node.bytes().starts_with(b"sync.Pool"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stores(text: &str) -> Vec<Position> {
        stores_to_variables(&[Arc::new(SourceText::new(text.into()))]).concat()
    }

    fn at(line: u32, column: u32) -> Position {
        Position { line, column }
    }

    #[test]
    fn stores_into_package_variables_are_found() {
        let text = "package p\nvar (\n\tcache map[int]int\n\tonce, other sync.Once\n)\nfunc F() {\n\tif cache[1] == 2 {\n\t\tcache[1] = 3\n\t}\n\tother.Do(g)\n\tclient.Do(r)\n\tx.cache = cache\n}\n";
        assert_eq!(stores(text), [at(8, 3), at(10, 2)]);
    }

    #[test]
    fn any_use_of_a_container_may_fill_it() {
        let text = "package p\nvar seen = &Set{}\nvar bad = errors.New(\"\")\nvar get = sync.OnceValue(load)\nfunc load() {\n\tf(bad)\n\tf(seen)\n}\n";
        assert_eq!(stores(text), [at(6, 2), at(7, 4)]);
    }

    #[test]
    fn a_function_that_does_not_parse_may_store_anywhere() {
        assert!(stores("package p\nfunc F() {\n\ta ?? b\n}\n").contains(&at(3, 2)));
    }
}
