//! One parsed file, and its package-level names.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::function_name;
use super::names::top_level_names;
use super::text::SourceText;
use super::tree::{Node, Tree};
use super::{comments, parse, test_functions};

#[derive(Debug)]
pub struct GoFile {
    pub(super) tree: Tree,
    /// The index of the node that declares each name. A method is `Type.Name`.
    declared: FxHashMap<String, u32>,
    keep_marks: BTreeMap<u32, String>,
    assigned: OnceLock<FxHashSet<String>>,
    name_counts: OnceLock<NameCounts>,
}

#[derive(Debug, Default)]
struct NameCounts {
    counts: FxHashMap<String, usize>,
    /// The indexes of the damaged declarations, whose names only their text shows.
    damaged: Vec<u32>,
}

impl GoFile {
    /// Parses a file. A declaration that does not parse is kept as damaged, and harms no other.
    pub fn parse(text: Arc<SourceText>) -> Self {
        let tree = parse::whole(text);
        let mut declared = FxHashMap::default();
        for name in top_level_names(&tree) {
            if name.is_guessed() {
                declared.entry(name.name).or_insert(name.code.index);
            } else {
                declared.insert(name.name, name.code.index);
            }
        }
        Self {
            declared,
            keep_marks: comments::keep_marks(&tree),
            assigned: OnceLock::new(),
            name_counts: OnceLock::new(),
            tree,
        }
    }

    /// The functions that `go test` runs, in no order.
    pub fn tests(&self) -> impl Iterator<Item = &str> {
        self.functions()
            .filter(|(name, node)| test_functions::is_run(name, *node))
            .map(|(name, _)| name)
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = (&str, Node<'_>)> {
        self.declared
            .iter()
            .map(|(name, &index)| (name.as_str(), self.tree.node(index)))
            .filter(|(_, node)| function_name(*node).is_some())
    }

    pub(super) fn declaration(&self, name: &str) -> Option<Node<'_>> {
        self.declared.get(name).map(|&index| self.tree.node(index))
    }

    /// The reason in a `//noren:keep` comment on one of these lines, or just above it.
    pub(super) fn keep_reason(&self, lines: RangeInclusive<u32>) -> Option<&String> {
        self.keep_marks.range(lines).map(|(_, why)| why).next()
    }

    /// How often a name occurs in code.
    pub(super) fn uses(&self, name: &str) -> usize {
        let names = self.name_counts.get_or_init(|| self.count_names());
        let in_damaged =
            |&index: &u32| memmem::find_iter(self.tree.node(index).bytes(), name).count();
        let in_sound = names.counts.get(name).copied().unwrap_or(0);
        in_sound + names.damaged.iter().map(in_damaged).sum::<usize>()
    }

    fn count_names(&self) -> NameCounts {
        let mut names = NameCounts::default();
        for declaration in self.tree.declarations() {
            if declaration.is_damaged() {
                names.damaged.push(declaration.index);
                continue;
            }
            for name in declaration.descendants().filter(|node| node.is_name()) {
                *names.counts.entry(name.text().to_owned()).or_default() += 1;
            }
        }
        names
    }

    /// Whether anything of this name, in any scope, may be assigned to in whole or in part.
    pub(super) fn may_assign(&self, name: &str) -> bool {
        let assigned = self.assigned.get_or_init(|| {
            let targets = self.tree.nodes().flat_map(Node::assigned);
            let in_damaged_functions = self
                .functions()
                .filter(|(_, node)| node.is_damaged())
                .flat_map(|(_, node)| node.children());
            targets
                .filter_map(Node::root_variable)
                .chain(in_damaged_functions)
                .map(|node| node.text().to_owned())
                .collect()
        });
        assigned.contains(name)
    }
}
