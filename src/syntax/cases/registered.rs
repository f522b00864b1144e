//! The cases that Ginkgo and gocheck are given before any test runs, by `var _ = …` or in `init`.

use itertools::Itertools;

use super::ginkgo;
use crate::syntax::declarations::{package, specifications};
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::Node;

/// The call that runs all of gocheck's suites.
pub(super) const GOCHECK_STARTER: &str = "TestingT";
pub(super) const STARTERS: [&str; 2] = [ginkgo::STARTER, GOCHECK_STARTER];

/// The calls that give `_` its values, and the `init` functions, in the order in which Go runs
/// them.
pub(super) fn registrations(files: &PackageSyntax) -> Vec<Node<'_>> {
    let mut all = Vec::new();
    for declaration in files.files().flat_map(|file| file.tree.declarations()) {
        if declaration.is("var_declaration") {
            let blanks = specifications(declaration).into_iter();
            let values = blanks
                .filter(|spec| spec.text_of("name") == "_")
                .flat_map(|spec| spec.list("value"));
            all.extend(values.filter(|value| value.is("call_expression")));
        } else if declaration.is("function_declaration") && declaration.text_of("name") == "init" {
            all.push(declaration);
        }
    }
    let turn = |node: &Node<'_>| {
        (
            package(node.tree).ends_with("_test"),
            node.is("function_declaration"),
        )
    };
    all.into_iter().sorted_by_key(turn).collect()
}

/// For the call in `var _ = call`, that declaration.
pub(super) fn declaration_of(call: Node<'_>) -> Option<Node<'_>> {
    let [values, spec, declaration] = call.ancestors().collect_array()?;
    (spec.text_of("name") == "_" && values.children().count() == 1).then_some(declaration)
}
