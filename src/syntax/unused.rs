//! What only deleted code used: helpers, variables and imports.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::declarations::{package, specifications, usual_name};
use super::names::{References, is_exported, is_local, names_used_in};
use super::names::{declared_by, local_declaration, qualifier};
use super::stdlib::{self, Behaviour};
use super::test_functions::is_entry_point;
use super::tree::{Node, Tree};

/// The name that each imported package gives itself, by its path.
pub type PackageNames = BTreeMap<String, String>;

/// The code that goes.
#[derive(Clone, Default)]
pub(super) struct DeletedCode<'a> {
    nodes: FxHashSet<Node<'a>>,
}

/// Something that can go if nothing that stays uses one of its names.
#[derive(Clone)]
pub(super) struct UnusedHelper<'a> {
    pub code: Vec<Node<'a>>,
    pub names: Vec<Node<'a>>,
}

impl<'a> DeletedCode<'a> {
    pub fn add(&mut self, node: Node<'a>) {
        self.nodes.insert(node);
    }

    pub fn has(&self, node: Node<'a>) -> bool {
        self.nodes.contains(&node) || node.ancestors().any(|outer| self.nodes.contains(&outer))
    }

    /// A file's deleted nodes that no other holds, in the order of the text.
    pub fn outermost_in(&self, tree: &Tree) -> Vec<Node<'a>> {
        let mut nodes: Vec<Node<'a>> = self.nodes.iter().copied().collect();
        nodes.retain(|node| {
            std::ptr::eq(node.tree, tree) && !node.parent().is_some_and(|outer| self.has(outer))
        });
        nodes.sort_by_key(|node| node.index);
        nodes
    }

    /// Adds the helpers that nothing else needs, and gives them.
    pub fn add_helpers(&mut self, references: &References<'a>) -> Vec<UnusedHelper<'a>> {
        // Helpers may use each other, so all are supposed gone until a use brings one back.
        let mut helpers = self.helpers_in_reach(references);
        loop {
            let mut supposed = self.clone();
            for helper in &helpers {
                supposed.nodes.extend(&helper.code);
            }
            let before = helpers.len();
            helpers.retain(|helper| {
                let names = helper.names.iter();
                let mut uses = names.flat_map(|&name| references.uses_of(name));
                uses.all(|name| supposed.has(name))
            });
            if helpers.len() == before {
                *self = supposed;
                return helpers;
            }
        }
    }

    fn helpers_in_reach(&self, references: &References<'a>) -> Vec<UnusedHelper<'a>> {
        let mut helpers = Vec::new();
        let mut seen = FxHashSet::default();
        let mut waiting: Vec<Node<'a>> = self.nodes.iter().copied().collect();
        while let Some(code) = waiting.pop() {
            for declared in names_used_in(code).flat_map(|name| references.meanings(name)) {
                if !self.has(declared)
                    && seen.insert(declared)
                    && let Some(helper) = UnusedHelper::declaring(declared, references)
                {
                    seen.extend(&helper.names);
                    waiting.extend(&helper.code);
                    helpers.push(helper);
                }
            }
        }
        helpers
    }

    /// The variables of a function that stay and are no longer read, which Go does not allow.
    pub fn unused_variables(&self, references: &References<'a>) -> FxHashSet<Node<'a>> {
        let uses = self.nodes.iter().flat_map(|&code| names_used_in(code));
        let plain = uses.filter(|&name| qualifier(name).is_none());
        let mut variables: FxHashSet<Node<'a>> = plain.filter_map(local_declaration).collect();
        variables.retain(|&declared| {
            let may_be_unused = declared.parent().is_some_and(|outer| {
                outer.kind().ends_with("parameter_declaration")
                    || outer.is("const_spec")
                    || outer.kind().starts_with("type_")
            });
            let is_read = |name: Node<'a>| !self.has(name) && !is_assigned(name);
            !may_be_unused && !self.has(declared) && !references.uses_of(declared).any(is_read)
        });
        variables
    }

    /// Adds the imports of a file that only deleted code used, and each group that is left empty.
    pub fn add_imports(
        &mut self,
        tree: &'a Tree,
        references: &References<'a>,
        names: &PackageNames,
    ) {
        let groups = tree.declarations();
        for group in groups.filter(|node| node.is("import_declaration")) {
            for import in specifications(group) {
                let uses = uses_of_import(import, references, names);
                if !uses.is_empty() && uses.into_iter().all(|name| self.has(name)) {
                    self.add(import);
                }
            }
        }
        for part in self.outermost_in(tree) {
            let is_specification = part.kind().ends_with("_spec") || part.is("type_alias");
            let mut outer = part.ancestors();
            if is_specification
                && let Some(group) = outer.find(|outer| outer.kind().ends_with("_declaration"))
                && specifications(group).into_iter().all(|one| self.has(one))
            {
                self.add(group);
            }
        }
    }
}

impl<'a> UnusedHelper<'a> {
    /// The helper that declares a name. `None` where deleting the declaration could change what
    /// other code does.
    fn declaring(name: Node<'a>, references: &References<'a>) -> Option<Self> {
        let mut declaration = name.parent()?;
        if declaration.is("expression_list") {
            declaration = declaration.parent()?;
        }
        let can_go = match declaration.kind() {
            "function_declaration" => !is_entry_point(name.text()),
            "type_spec" | "type_alias" => true,
            "var_spec" => is_harmless(declaration),
            "const_spec" => !counts_its_place(declaration),
            "short_var_declaration" => {
                declaration.parent()?.is("statement_list") && is_harmless(declaration)
            }
            _ => false,
        };
        let mut code = vec![declaration];
        if declaration.is("type_spec") {
            let methods = references.methods_of(name).iter();
            code.extend(methods.filter(|method| is_in_same_package(**method, name)));
        }
        let is_generated = code.iter().any(|node| node.tree.text.is_generated());
        (can_go && !is_generated).then(|| Self {
            code,
            names: declared_by(declaration),
        })
    }

    pub fn is_local(&self) -> bool {
        self.names.iter().copied().any(is_local)
    }
}

fn is_in_same_package(one: Node<'_>, other: Node<'_>) -> bool {
    package(one.tree) == package(other.tree)
}

/// Whether working out a declaration's values has no side effect. Calling `flag.Bool` has one.
fn is_harmless(declaration: Node<'_>) -> bool {
    let is_put_off = |node: Node<'_>| {
        let mut outer = node.ancestors().take_while(|&outer| outer != declaration);
        outer.any(|outer| outer.is("func_literal"))
    };
    let may_have_effect = |node: Node<'_>| match node.kind() {
        "call_expression" => !node
            .field("function")
            .is_some_and(|callee| stdlib::has(callee, Behaviour::OnlyMakesValue)),
        "unary_expression" => node.has_token("<-"),
        _ => false,
    };
    let mut nodes = declaration.descendants();
    !nodes.any(|node| may_have_effect(node) && !is_put_off(node))
}

/// Whether a constant is in a group with `iota` or a repeated value, where each value depends on
/// those before it.
fn counts_its_place(constant: Node<'_>) -> bool {
    let mut group = constant.parent().into_iter().flat_map(Node::children);
    group.any(|other| {
        other.field("value").is_none() || other.descendants().any(|node| node.text() == "iota")
    })
}

fn is_assigned(name: Node<'_>) -> bool {
    let statement = name.parent().and_then(Node::parent);
    statement.is_some_and(|outer| outer.has_token("=") && outer.assigned().contains(&name))
}

fn uses_of_import<'a>(
    import: Node<'a>,
    references: &References<'a>,
    names: &PackageNames,
) -> Vec<Node<'a>> {
    let path = import.text_of("path").trim_matches(['"', '`']);
    let name = match import.text_of("name") {
        "" => names.get(path).map_or(usual_name(path), String::as_str),
        given => given,
    };
    if name == "." {
        // Any exported name that the test files do not declare may be from it.
        let uses = import.tree.declarations().flat_map(names_used_in);
        let plain = uses.filter(|&name| is_exported(name) && qualifier(name).is_none());
        return plain
            .filter(|&name| references.meanings(name).is_empty())
            .collect();
    }
    let is_qualifier = |name: &Node<'a>| {
        let is_selected = name.role() == "operand"
            && name
                .parent()
                .is_some_and(|outer| outer.is("selector_expression"));
        std::ptr::eq(name.tree, import.tree)
            && (is_selected || name.role() == "package")
            && local_declaration(*name).is_none()
    };
    references.spelled(name).filter(is_qualifier).collect()
}
