//! Tells whether a test function, and all of the test files that it may depend on, are unchanged.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::registered::{STARTERS, registrations};
use crate::syntax::functions::function_name;
use crate::syntax::names::top_level_names;
use crate::syntax::package::PackageSyntax;
use crate::syntax::tokens::{digest, tokens_without};
use crate::syntax::tree::Node;

/// The digests of a test function and of each declaration that it uses.
pub(super) type Fingerprint = BTreeSet<u64>;

/// What gives each package-level name its meaning: declarations, a type's methods, and functions
/// that may fill a variable.
pub(super) struct DeclarationsByName<'a> {
    by_name: FxHashMap<String, Vec<Node<'a>>>,
}

impl<'a> DeclarationsByName<'a> {
    pub fn new(package: &'a PackageSyntax) -> Self {
        let mut by_name: FxHashMap<String, Vec<Node<'a>>> = FxHashMap::default();
        let mut add = |name: &str, node| by_name.entry(name.to_owned()).or_default().push(node);
        let mut variables = FxHashSet::default();
        let declarations = || package.files().flat_map(|file| file.tree.declarations());
        for declared in package.files().flat_map(|file| top_level_names(&file.tree)) {
            let code = declared.code;
            if declared.is_guessed() {
                continue;
            }
            // A constant's value may depend on its place in the group.
            let meaning = match code.kind() {
                "const_spec" => code.ancestors().last().unwrap_or(code),
                _ => code,
            };
            add(declared.receiver().unwrap_or(&declared.name), meaning);
            if code.is("var_spec") {
                variables.extend(declared.identifier.map(Node::text));
            }
        }
        // What did not parse may give any name in it its meaning.
        for damaged in
            declarations().filter(|part| part.is_damaged() && function_name(*part).is_none())
        {
            for name in names_in(damaged) {
                add(name, damaged);
            }
        }
        for function in declarations() {
            for name in may_fill(function).intersection(&variables) {
                add(name, function);
            }
        }
        for registration in registrations(package) {
            for starter in STARTERS {
                add(starter, registration);
            }
        }
        Self { by_name }
    }

    pub fn of(&self, name: &str) -> &[Node<'a>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The fingerprint of a function. It takes no account of the code in `left_out`, nor of what
    /// only that code uses.
    pub fn fingerprint(&self, function: Node<'a>, left_out: &FxHashSet<Node<'a>>) -> Fingerprint {
        let own_name = function.field("name");
        let is_left_out = |node| Some(node) == own_name || left_out.contains(&node);
        let reach = self.reach(function, left_out).into_iter();
        reach
            .map(|node| digest(&tokens_without(node, is_left_out)))
            .collect()
    }

    /// A function, and the declarations that it uses outside `left_out`, directly or not.
    pub fn reach(&self, function: Node<'a>, left_out: &FxHashSet<Node<'a>>) -> FxHashSet<Node<'a>> {
        let mut seen = FxHashSet::from_iter([function]);
        let mut waiting = vec![function];
        while let Some(node) = waiting.pop() {
            let tokens = tokens_without(node, |inner| left_out.contains(&inner));
            let mut words: Vec<&str> = tokens
                .iter()
                .flat_map(|token| str::from_utf8(token.text))
                .collect();
            if node.is_damaged() {
                words.extend(names_in(node));
            }
            for &meaning in words
                .iter()
                .filter_map(|&word| self.by_name.get(word))
                .flatten()
            {
                if seen.insert(meaning) {
                    waiting.push(meaning);
                }
            }
        }
        seen
    }
}

fn names_in(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.descendants()
        .filter(|inner| inner.is_name())
        .map(Node::text)
}

/// The names that a function may assign to. Code that runs before the tests may fill a variable in
/// any way.
fn may_fill(function: Node<'_>) -> FxHashSet<&str> {
    if function.is_damaged() || matches!(function.text_of("name"), "init" | "TestMain") {
        return names_in(function).collect();
    }
    let targets = function.descendants().flat_map(Node::assigned);
    targets
        .filter_map(Node::root_variable)
        .map(Node::text)
        .collect()
}
