//! The types and methods that the test files declare, as far as tables need them.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::Value;
use crate::syntax::names::{is_integer_type, local_declaration};
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::{Node, Tree};

/// How many type names, or embedded structs, are followed in a chain.
const LONGEST_CHAIN: usize = 8;

#[derive(Clone, Default)]
pub(super) struct TypeLayout<'a> {
    pub name: Option<Node<'a>>,
    pub layout: TypeKind<'a>,
}

#[derive(Clone, Default)]
pub(super) enum TypeKind<'a> {
    /// Any other type, including those that no test file declares.
    #[default]
    Other,
    Struct(Rc<[Member<'a>]>),
    Slice {
        element: Node<'a>,
    },
    Array {
        element: Node<'a>,
        length: Option<Node<'a>>,
    },
    Map {
        key: Node<'a>,
        element: Node<'a>,
    },
}

pub(super) struct Member<'a> {
    pub name: &'a str,
    pub of_type: Node<'a>,
}

/// Looks up the types and methods of the test files. It remembers its answers, as each row of a
/// table repeats them.
pub(super) struct Types<'a> {
    package: &'a PackageSyntax,
    shapes: FxHashMap<Node<'a>, TypeLayout<'a>>,
    declarations: FxHashMap<(*const Tree, String), Option<Node<'a>>>,
}

impl<'a> Types<'a> {
    pub fn new(package: &'a PackageSyntax) -> Self {
        Self {
            package,
            shapes: FxHashMap::default(),
            declarations: FxHashMap::default(),
        }
    }

    /// What a package-level name means in the file of `user`.
    pub fn declaration(&mut self, name: &str, user: Node<'a>) -> Option<Node<'a>> {
        *self
            .declarations
            .entry((user.tree, name.to_owned()))
            .or_insert_with(|| self.package.resolve(name, user))
    }

    pub fn method(&mut self, receiver: &Value<'a>, name: &str) -> Option<Node<'a>> {
        let Value::Struct(record) = receiver else {
            return None;
        };
        let type_name = record.type_name?;
        self.declaration(&format!("{}.{name}", type_name.text()), type_name)
    }

    /// The methods that testify runs, by name. Those of embedded types count.
    pub fn suite_methods(&mut self, type_name: Node<'a>) -> BTreeMap<&'a str, Node<'a>> {
        let mut methods = BTreeMap::new();
        let mut owners = vec![type_name];
        for next in 0..LONGEST_CHAIN {
            let Some(&owner) = owners.get(next) else {
                break;
            };
            let prefix = format!("{}.", owner.text());
            for (name, node) in self
                .package
                .files_with(owner.text())
                .flat_map(|file| file.functions())
            {
                let own = name
                    .strip_prefix(&prefix)
                    .filter(|own| own.starts_with("Test"));
                if let Some(own) = own
                    && self.declaration(name, owner) == Some(node)
                {
                    methods.entry(own).or_insert(node);
                }
            }
            if let TypeKind::Struct(members) = self.shape(owner).layout {
                let embedded = members
                    .iter()
                    .filter(|member| member.name == member.of_type.text());
                owners.extend(embedded.map(|member| member.of_type));
            }
        }
        methods
    }

    /// The name and layout of a type. A pointer has the shape of what it points to.
    pub fn shape(&mut self, of_type: Node<'a>) -> TypeLayout<'a> {
        if let Some(shape) = self.shapes.get(&of_type) {
            return shape.clone();
        }
        let mut shape = TypeLayout::default();
        let mut node = of_type;
        for _ in 0..LONGEST_CHAIN {
            let next = match node.kind() {
                "pointer_type" | "parenthesized_type" => node.first_child(),
                "generic_type" => node.field("type"),
                "type_identifier" | "identifier" if !is_predeclared(node.text()) => {
                    shape.name = shape.name.or(Some(node));
                    self.type_named(node).and_then(|spec| spec.field("type"))
                }
                _ => None,
            };
            match next {
                Some(next) => node = next,
                None => break,
            }
        }
        shape.layout = layout(node).unwrap_or_default();
        self.shapes.insert(of_type, shape.clone());
        shape
    }

    fn type_named(&mut self, name: Node<'a>) -> Option<Node<'a>> {
        let local = local_declaration(name).and_then(Node::parent);
        local
            .or_else(|| self.declaration(name.text(), name))
            .filter(|spec| matches!(spec.kind(), "type_spec" | "type_alias"))
    }
}

/// What a variable or field holds before anything is put in it.
pub(super) fn zero<'a>(of_type: Node<'a>) -> Value<'a> {
    match of_type.text() {
        "string" => Value::text(""),
        "bool" => Value::Bool(false),
        "float64" => Value::Float(0.0),
        name if is_integer_type(name) => Value::Integer(0),
        _ if of_type.is("slice_type") => Value::slice(Vec::new()),
        _ => Value::Unknown,
    }
}

/// A value as it is when given a type, which is `None` if it is not known.
pub(super) fn convert<'a>(value: Value<'a>, to_type: Option<Node<'a>>) -> Value<'a> {
    match (to_type.map_or("", Node::text), value) {
        ("float64", Value::Integer(number)) => Value::Float(number as f64),
        ("float32", _) => Value::Unknown,
        (name, value) if is_predeclared(name) => value,
        (_, value) => value.named(),
    }
}

fn is_predeclared(name: &str) -> bool {
    is_integer_type(name)
        || matches!(
            name,
            "string" | "bool" | "float64" | "any" | "interface{}" | "error"
        )
}

fn layout(node: Node<'_>) -> Option<TypeKind<'_>> {
    Some(match node.kind() {
        "struct_type" => {
            TypeKind::Struct(node.first_child()?.children().flat_map(members).collect())
        }
        "slice_type" => TypeKind::Slice {
            element: node.field("element")?,
        },
        "array_type" | "implicit_length_array_type" => TypeKind::Array {
            element: node.field("element")?,
            length: node.field("length"),
        },
        "map_type" => TypeKind::Map {
            key: node.field("key")?,
            element: node.field("value")?,
        },
        _ => return None,
    })
}

fn members(declaration: Node<'_>) -> Vec<Member<'_>> {
    let Some(of_type) = declaration.field("type") else {
        return Vec::new();
    };
    let mut names: Vec<Node<'_>> = declaration.fields("name").collect();
    if names.is_empty() {
        names.push(of_type.field("name").unwrap_or(of_type));
    }
    names
        .into_iter()
        .map(|name| Member {
            name: name.text(),
            of_type,
        })
        .collect()
}
