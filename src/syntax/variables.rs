//! The package variables of a file, read without parsing its functions.

use std::sync::Arc;

use super::declarations::specifications;
use super::names::declared_by;
use super::parse;
use super::skim::Skim;
use super::text::SourceText;
use super::tree::Node;

/// The names of a file's package variables, other than `_`.
pub fn variable_names(bytes: Vec<u8>) -> Vec<String> {
    let declarations = Skim::of(&bytes).declarations.into_iter();
    let mut text = Vec::new();
    for declaration in declarations.filter(|range| bytes[range.clone()].starts_with(b"var")) {
        text.extend(&bytes[declaration]);
        text.push(b'\n');
    }
    let tree = parse::outline(Arc::new(SourceText::new(text)));
    let names = tree
        .declarations()
        .flat_map(specifications)
        .flat_map(declared_by);
    let names = names.map(Node::text).filter(|&name| name != "_");
    names.map(str::to_owned).collect()
}
