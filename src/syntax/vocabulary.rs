//! The names and strings of the code under test, which a test may use or expect.

use std::sync::Arc;

use super::text::SourceText;
use super::tree::Node;
use super::{literals, parse};
use crate::model::Position;

#[derive(Debug, Default)]
pub struct Vocabulary {
    /// The names of functions, methods, types, fields, and package-level constants and variables.
    pub names: Vec<String>,
    pub phrases: Vec<Phrase>,
}

/// A string literal.
#[derive(Debug)]
pub struct Phrase {
    pub start: Position,
    pub value: Vec<u8>,
}

impl Vocabulary {
    pub fn of(text: Arc<SourceText>) -> Self {
        let tree = parse::whole(text);
        let mut vocabulary = Self::default();
        for declaration in tree.declarations() {
            if declaration.is("import_declaration") {
                continue;
            }
            for node in declaration.descendants() {
                if let Some(value) = literals::string(node) {
                    let start = tree.text.position_at(node.range().start);
                    vocabulary.phrases.push(Phrase { start, value });
                } else if node.role() == "name" && is_shared(node) {
                    vocabulary.names.push(node.text().to_owned());
                }
            }
        }
        vocabulary
    }
}

/// Whether code outside a function can see a name that is being declared.
fn is_shared(name: Node<'_>) -> bool {
    let is_private =
        |outer: Node<'_>| matches!(outer.kind(), "block" | "parameter_list" | "qualified_type");
    !name.ancestors().any(is_private)
}
