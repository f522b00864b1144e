//! Where the names that a package's test files declare are used.

use rustc_hash::FxHashMap;

use super::local::{is_use, local_declaration, qualifier};
use super::top_level::top_level_names;
use crate::syntax::declarations::{package, specifications};
use crate::syntax::functions::function_name;
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::{Node, Tree};

/// The uses and declarations of each name in a package's test files. It errs towards finding a use,
/// as it knows no types and no build tags.
pub(in crate::syntax) struct References<'a> {
    uses: FxHashMap<&'a str, Vec<Node<'a>>>,
    /// The names in the package-level declarations.
    declared: FxHashMap<&'a str, Vec<Node<'a>>>,
    /// The methods, by the name of their type.
    methods: FxHashMap<String, Vec<Node<'a>>>,
}

impl<'a> References<'a> {
    pub fn of(files: &'a PackageSyntax) -> Self {
        let mut references = Self {
            uses: FxHashMap::default(),
            declared: FxHashMap::default(),
            methods: FxHashMap::default(),
        };
        for file in files.files() {
            references.add(&file.tree);
        }
        references
    }

    fn add(&mut self, tree: &'a Tree) {
        let is_code =
            |part: &Node<'a>| !part.is("import_declaration") && !part.is("package_clause");
        for name in tree.declarations().filter(is_code).flat_map(names_used_in) {
            self.uses.entry(name.text()).or_default().push(name);
        }
        for declared in top_level_names(tree) {
            if let Some(receiver) = declared.receiver() {
                let methods = self.methods.entry(receiver.to_owned()).or_default();
                methods.push(declared.code);
            } else if let Some(name) = declared.identifier {
                self.declared.entry(name.text()).or_default().push(name);
            }
        }
    }

    /// Every use of an identifier with this spelling, whatever it stands for there.
    pub fn spelled(&self, name: &str) -> impl Iterator<Item = Node<'a>> + '_ {
        self.uses.get(name).into_iter().flatten().copied()
    }

    /// The names that declare what a name stands for. Build tags allow several.
    pub fn meanings(&self, name: Node<'a>) -> Vec<Node<'a>> {
        let outer = qualifier(name);
        if outer.is_none()
            && let Some(local) = local_declaration(name)
        {
            return vec![local];
        }
        let is_of_value = |outer: Node<'_>| !outer.is_name() || local_declaration(outer).is_some();
        if outer.is_some_and(is_of_value) {
            return Vec::new();
        }
        // External tests see what the package's own test files export.
        let is_visible = |declared: &Node<'a>| {
            let is_of_same_package = package(declared.tree) == package(name.tree);
            match outer {
                Some(_) => is_exported(name) && !is_of_same_package,
                None => is_exported(name) || is_of_same_package,
            }
        };
        let declared = self.declared.get(name.text()).into_iter().flatten();
        declared.copied().filter(is_visible).collect()
    }

    pub fn uses_of(&self, declared: Node<'a>) -> impl Iterator<Item = Node<'a>> + '_ {
        let scope = top_of(declared);
        let is_local = is_local(declared);
        self.spelled(declared.text()).filter(move |&name| {
            (!is_local || scope.contains(name)) && self.meanings(name).contains(&declared)
        })
    }

    pub fn methods_of(&self, declared: Node<'a>) -> &[Node<'a>] {
        match self.methods.get(declared.text()) {
            Some(methods) if !is_local(declared) => methods,
            _ => &[],
        }
    }
}

pub(in crate::syntax) fn names_used_in(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let names = code.descendants().filter(|node| node.is_name());
    names.filter(|&name| is_use(name))
}

pub(in crate::syntax) fn is_exported(name: Node<'_>) -> bool {
    name.text().starts_with(char::is_uppercase)
}

pub(in crate::syntax) fn is_local(declared: Node<'_>) -> bool {
    let mut outer = declared.ancestors();
    outer.any(|outer| outer.is("block") || outer.kind().ends_with("parameter_list"))
}

/// The package-level function or specification that a node is in.
pub(in crate::syntax) fn top_of(node: Node<'_>) -> Node<'_> {
    let declaration = node.ancestors().last().unwrap_or(node);
    if function_name(declaration).is_some() {
        return declaration;
    }
    let mut parts = specifications(declaration).into_iter();
    parts
        .find(|part| part.contains(node))
        .unwrap_or(declaration)
}
