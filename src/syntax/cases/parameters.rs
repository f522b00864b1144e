//! A function's parameters, one by one.

use crate::syntax::tree::Node;

pub(super) struct Parameter<'a> {
    pub name: Option<Node<'a>>,
    /// The parameter's declaration, which `a` and `b` share in `a, b int`.
    pub declaration: Node<'a>,
}

impl Parameter<'_> {
    pub fn is_testing_t(&self) -> bool {
        matches!(
            self.declaration.text_of("type"),
            "*testing.T" | "testing.TB"
        )
    }
}

pub(super) fn parameters(function: Node<'_>) -> Vec<Parameter<'_>> {
    let mut parameters = Vec::new();
    for declaration in function.list("parameters") {
        let mut names: Vec<Option<Node<'_>>> = declaration.fields("name").map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        parameters.extend(
            names
                .into_iter()
                .map(|name| Parameter { name, declaration }),
        );
    }
    parameters
}
