//! A syntax tree in one array, in pre-order, so that no walk needs recursion and a parent is one
//! step away.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use tree_sitter::Language;

use super::text::SourceText;

/// The kind of a declaration that did not parse. Its children are bare tokens.
const DAMAGED: &str = "damaged";

pub(super) struct Grammar {
    pub language: Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

pub(super) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_go::LANGUAGE);
    let owned = |name: Option<&str>| name.unwrap_or_default().to_owned();
    let kinds = (0..language.node_kind_count() as u16)
        .map(|id| owned(language.node_kind_for_id(id)))
        .collect();
    let fields = (0..=language.field_count() as u16)
        .map(|id| owned(language.field_name_for_id(id)))
        .collect();
    Grammar {
        language,
        kinds,
        fields,
    }
});

impl Grammar {
    pub fn kind(&self, id: u16) -> &str {
        self.kinds.get(usize::from(id)).map_or(DAMAGED, |kind| kind)
    }
}

#[derive(Debug)]
pub(super) struct NodeData {
    pub kind: u16,
    /// The id of the field that the node fills in its parent, or 0.
    pub field: u16,
    /// Whether the node is more than a keyword or punctuation.
    pub is_named: bool,
    pub parent: Option<u32>,
    /// The index one past the node's last descendant.
    pub after: u32,
    pub bytes: Range<u32>,
}

impl NodeData {
    pub const DAMAGED: u16 = u16::MAX;
}

#[derive(Debug)]
pub(super) struct Tree {
    pub text: Arc<SourceText>,
    /// The nodes, in pre-order. Top-level declarations have no parent, and a string literal has no
    /// children.
    pub entries: Vec<NodeData>,
    /// The bytes of each comment. Comments are not among the entries.
    pub comments: Vec<Range<usize>>,
}

impl Tree {
    pub fn node(&self, index: u32) -> Node<'_> {
        Node { tree: self, index }
    }

    pub fn declarations(&self) -> impl Iterator<Item = Node<'_>> {
        self.siblings(0..self.entries.len() as u32)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.entries.len() as u32).map(|index| self.node(index))
    }

    fn siblings(&self, mut indexes: Range<u32>) -> impl Iterator<Item = Node<'_>> {
        std::iter::from_fn(move || {
            let node = self.node(indexes.next()?);
            indexes.start = node.entry().after;
            Some(node)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub tree: &'a Tree,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl Eq for Node<'_> {}

impl std::hash::Hash for Node<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.entry(), state);
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a NodeData {
        &self.tree.entries[self.index as usize]
    }

    pub fn kind(self) -> &'static str {
        GRAMMAR.kind(self.entry().kind)
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_damaged(self) -> bool {
        self.is(DAMAGED)
    }

    pub fn is_string(self) -> bool {
        is_string(self.kind())
    }

    /// Whether the node is an identifier of any kind. The grammar cannot always tell a type's name
    /// from a value's.
    pub fn is_name(self) -> bool {
        self.kind().ends_with("identifier")
    }

    pub fn is_leaf(self) -> bool {
        self.entry().after == self.index + 1
    }

    /// The name of the field that the node fills in its parent.
    pub fn role(self) -> &'static str {
        &GRAMMAR.fields[usize::from(self.entry().field)]
    }

    pub fn range(self) -> Range<usize> {
        let bytes = &self.entry().bytes;
        bytes.start as usize..bytes.end as usize
    }

    pub fn bytes(self) -> &'a [u8] {
        &self.tree.text.bytes()[self.range()]
    }

    /// The node's source text. Empty if it is not UTF-8, which no name is.
    pub fn text(self) -> &'a str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.tree.node(index))
    }

    /// The nodes above this one, its parent first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.tree, other.tree)
            && (self.index..self.entry().after).contains(&other.index)
    }

    /// This node and all that are below it, in pre-order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.entry().after).map(move |index| self.tree.node(index))
    }

    fn all_children(self) -> impl Iterator<Item = Self> {
        self.tree.siblings(self.index + 1..self.entry().after)
    }

    /// The node's children, without keywords and punctuation.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.all_children().filter(|child| child.entry().is_named)
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn has_token(self, token: &str) -> bool {
        self.all_children().any(|child| child.is(token))
    }

    pub fn field(self, role: &str) -> Option<Self> {
        self.all_children().find(|child| child.role() == role)
    }

    pub fn fields(self, role: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == role)
    }

    /// The members of the list in a field, such as a call's arguments.
    pub fn list(self, role: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.field(role).into_iter().flat_map(Self::children)
    }

    /// The text of a field, or nothing.
    pub fn text_of(self, role: &str) -> &'a str {
        self.field(role).map_or("", Self::text)
    }

    /// The `Name` of a call `x.Name(…)`.
    pub fn called_method(self) -> Option<&'a str> {
        if !self.is("call_expression") {
            return None;
        }
        Some(self.field("function")?.field("field")?.text())
    }

    /// The variable that an expression starts from: `x` for `(*x).a[1]`.
    pub fn root_variable(self) -> Option<Self> {
        let mut node = self;
        while !node.is("identifier") {
            node = match node.kind() {
                "parenthesized_expression" => node.first_child()?,
                _ => node.field("operand")?,
            };
        }
        Some(node)
    }

    /// What this statement assigns to, without declaring it.
    pub fn assigned(self) -> Vec<Self> {
        match self.kind() {
            "assignment_statement" => self.list("left").collect(),
            "range_clause" | "receive_statement" if self.has_token("=") => {
                self.list("left").collect()
            }
            "inc_statement" | "dec_statement" => self.children().collect(),
            _ => Vec::new(),
        }
    }
}

pub(super) fn is_string(kind: &str) -> bool {
    matches!(kind, "interpreted_string_literal" | "raw_string_literal")
}
