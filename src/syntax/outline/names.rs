//! What the package-level names of one folder stand for.

use rustc_hash::FxHashMap;

use super::shape::Mutability;
use crate::syntax::declarations::specifications;
use crate::syntax::names::{is_basic_type, local_declaration, top_level_names};
use crate::syntax::tree::{Node, Tree};

/// How deep a type is followed, as it may hold itself. A deeper one counts as [`Shape::Open`].
const DEEPEST: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Function,
    Method {
        receiver: String,
    },
    Type(Mutability),
    Constant,
    Variable(Mutability),
    /// A declaration that did not parse.
    Damaged,
}

pub(super) struct Names<'a> {
    /// The function or specification that declares each name.
    written: FxHashMap<&'a str, Node<'a>>,
    kinds: FxHashMap<&'a str, DeclarationKind>,
}

impl<'a> Names<'a> {
    /// Finds the kind of each name that some files declare. `known` are the names of the folder's
    /// other files.
    pub fn new(trees: &'a [Tree], known: FxHashMap<&'a str, DeclarationKind>) -> Self {
        let mut names = Self {
            written: FxHashMap::default(),
            kinds: known,
        };
        for declared in trees.iter().flat_map(top_level_names) {
            if let Some(name) = declared.identifier {
                names.written.insert(name.text(), declared.code);
            }
        }
        let kinds = Vec::from_iter(
            (names.written.iter()).map(|(&name, &part)| (name, names.kind_of(part, 0))),
        );
        names.kinds.extend(kinds);
        names
    }

    pub fn kind(&self, name: &str) -> Option<&DeclarationKind> {
        self.kinds.get(name)
    }

    /// Whether a name is the `key` of `T{key: …}`, where `T` is seen to be a struct.
    pub fn is_field_key(&self, name: Node<'_>) -> bool {
        let is_key = name.parent().is_some_and(|element| element.role() == "key");
        let body = name.ancestors().find(|outer| outer.is("literal_value"));
        let literal = body.and_then(Node::parent).filter(|_| is_key);
        let declared = literal
            .and_then(|literal| literal.field("type"))
            .filter(|&kind| kind.is_name() && local_declaration(kind).is_none())
            .and_then(|kind| self.written.get(kind.text())?.field("type"));
        declared.is_some_and(|kind| kind.is("struct_type"))
    }

    pub fn kind_of(&self, part: Node<'_>, depth: usize) -> DeclarationKind {
        match part.kind() {
            "function_declaration" => DeclarationKind::Function,
            "method_declaration" => {
                let types = part.list("receiver").flat_map(|list| list.field("type"));
                let receiver = types
                    .flat_map(Node::descendants)
                    .find(|node| node.is_name());
                DeclarationKind::Method {
                    receiver: receiver.map_or("", Node::text).to_owned(),
                }
            }
            "const_spec" => DeclarationKind::Constant,
            "type_spec" | "type_alias" => {
                DeclarationKind::Type(self.shape(part.field("type"), depth))
            }
            "var_spec" => DeclarationKind::Variable(self.shape_of_variable(part, depth)),
            _ => DeclarationKind::Damaged,
        }
    }

    fn shape_of_variable(&self, spec: Node<'_>, depth: usize) -> Mutability {
        let values: Vec<Node<'_>> = spec.list("value").collect();
        let mut shapes = values.iter().map(|&value| self.shape(Some(value), depth));
        let first = shapes.next();
        match (spec.field("type"), first) {
            // A function that a call has made may remember things.
            (Some(stated), Some(made)) if stated.is("function_type") => made,
            (Some(stated), _) => self.shape(Some(stated), depth),
            (None, Some(first)) if shapes.all(|other| other == first) => first,
            _ => Mutability::Open,
        }
    }

    /// The shape of a type or a value, which the grammar cannot always tell apart.
    fn shape(&self, node: Option<Node<'_>>, depth: usize) -> Mutability {
        let Some(node) = node.filter(|_| depth < DEEPEST) else {
            return Mutability::Open;
        };
        let inner = |node: Option<Node<'_>>| self.shape(node, depth + 1);
        let if_flat =
            |is_flat: bool, shape: Mutability| if is_flat { shape } else { Mutability::Open };
        match node.kind() {
            "identifier" | "type_identifier" => self.shape_of_name(node.text(), depth + 1),
            "qualified_type" => Mutability::of_library(node).unwrap_or(Mutability::Open),
            "selector_expression" => Mutability::of_library(node).unwrap_or(Mutability::Alias),
            "pointer_type" => inner(node.first_child()).behind_pointer(),
            "unary_expression" if node.has_token("&") => {
                inner(node.field("operand")).behind_pointer()
            }
            "unary_expression" => inner(node.field("operand")),
            "parenthesized_type" | "parenthesized_expression" => inner(node.first_child()),
            "composite_literal" | "type_conversion_expression" => inner(node.field("type")),
            "channel_type" => Mutability::Channel,
            "map_type" => if_flat(inner(node.field("value")).is_flat(), Mutability::Table),
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                if_flat(inner(node.field("element")).is_flat(), Mutability::Table)
            }
            "struct_type" => {
                let mut fields = node.children().flat_map(Node::children);
                let is_flat = fields.all(|field| inner(field.field("type")).is_flat());
                if_flat(is_flat, Mutability::Flat)
            }
            "call_expression" => self.shape_of_call(node, depth + 1),
            "function_type" | "binary_expression" | "true" | "false" => Mutability::Flat,
            kind => if_flat(kind.ends_with("_literal"), Mutability::Flat),
        }
    }

    fn shape_of_call(&self, call: Node<'_>, depth: usize) -> Mutability {
        let callee = call.text_of("function");
        let argument = || self.shape(call.list("arguments").next(), depth);
        match callee {
            "make" => argument(),
            "new" => argument().behind_pointer(),
            "len" | "cap" => Mutability::Flat,
            _ if is_basic_type(callee) => Mutability::Flat,
            _ => match self.resolve(callee, depth) {
                Some(DeclarationKind::Type(shape)) => shape,
                _ => call
                    .field("function")
                    .and_then(Mutability::of_library)
                    .unwrap_or(Mutability::Open),
            },
        }
    }

    fn shape_of_name(&self, name: &str, depth: usize) -> Mutability {
        match self.resolve(name, depth) {
            Some(DeclarationKind::Type(shape) | DeclarationKind::Variable(shape)) => shape,
            Some(DeclarationKind::Constant | DeclarationKind::Function) => Mutability::Flat,
            None if is_basic_type(name) => Mutability::Flat,
            None if name == "error" => Mutability::Sealed,
            _ => Mutability::Open,
        }
    }

    fn resolve(&self, name: &str, depth: usize) -> Option<DeclarationKind> {
        match self.written.get(name) {
            Some(&part) => Some(self.kind_of(part, depth)),
            None => self.kinds.get(name).cloned(),
        }
    }
}

/// The functions, the specifications of types, constants and variables, and what did not parse.
pub(super) fn parts(tree: &Tree) -> Vec<Node<'_>> {
    let mut parts = Vec::new();
    for declaration in tree.declarations() {
        match declaration.kind() {
            "package_clause" | "import_declaration" => {}
            "const_declaration" | "var_declaration" | "type_declaration" => {
                parts.extend(specifications(declaration));
            }
            _ => parts.push(declaration),
        }
    }
    parts
}
