//! Names such as `strings.Join`, which a file takes from the packages that it imports.

use super::local::local_declaration;
use crate::syntax::declarations::{Import, specifications, usual_name};
use crate::syntax::tree::Node;

/// A name in another package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::syntax) struct ImportedName<'a> {
    /// The package's import path, whatever the file calls it.
    pub path: &'a str,
    pub name: &'a str,
}

/// What `a.b` stands for, if `a` is an import that no variable hides.
pub(in crate::syntax) fn imported_name(node: Node<'_>) -> Option<ImportedName<'_>> {
    let (qualifier, name) = match node.kind() {
        "selector_expression" => (node.field("operand")?, node.field("field")?),
        "qualified_type" => (node.field("package")?, node.field("name")?),
        _ => return None,
    };
    let header = node.tree.declarations();
    let header =
        header.take_while(|part| part.is("package_clause") || part.is("import_declaration"));
    let groups = header.filter(|part| part.is("import_declaration"));
    let mut imports = groups.flat_map(specifications).map(Import::of);
    let import = imports.find(|import| match import.name {
        "" => usual_name(import.path) == qualifier.text(),
        given => given == qualifier.text(),
    })?;
    local_declaration(qualifier)
        .is_none()
        .then_some(ImportedName {
            path: import.path,
            name: name.text(),
        })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::syntax::{SourceText, parse};

    #[test]
    fn a_qualifier_stands_for_its_import_whatever_it_is_called() {
        let cases = [
            (r#""strings""#, "strings.F()", Some("strings")),
            (r#"text "strings""#, "text.F()", Some("strings")),
            (r#"text "strings""#, "strings.F()", None),
            (
                r#""example.com/strings/v2""#,
                "strings.F()",
                Some("example.com/strings/v2"),
            ),
            (r#""strings""#, "strings := 1; strings.F()", None),
            (r#""sync""#, "var _ sync.F", Some("sync")),
        ];
        for (import, code, path) in cases {
            let text = format!("package p\nimport {import}\nfunc f() {{ {code} }}\n");
            let tree = parse::whole(Arc::new(SourceText::new(text.into())));
            let found = tree.nodes().find_map(imported_name);
            assert_eq!(
                found,
                path.map(|path| ImportedName { path, name: "F" }),
                "{code}"
            );
        }
    }
}
