//! Runs tree-sitter, and copies what it finds into a [`Tree`].

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use memchr::memmem;
use regex::bytes::Regex;
use tree_sitter::Parser;

use super::skim::Skim;
use super::text::SourceText;
use super::tree::{GRAMMAR, NodeData, Tree, is_string};
use crate::base::text::BYTE_ORDER_MARK;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser
            .set_language(&GRAMMAR.language)
            .expect("a grammar of the linked version");
        parser
    });
}

pub(super) fn whole(text: Arc<SourceText>) -> Tree {
    build(text, &[])
}

/// Parses a text without what is between braces, which is many times faster.
pub(super) fn outline(text: Arc<SourceText>) -> Tree {
    let interiors = Skim::of(text.bytes()).interiors;
    build(text, &interiors)
}

fn build(text: Arc<SourceText>, left_out: &[Range<usize>]) -> Tree {
    let mut tree = Tree {
        text: text.clone(),
        entries: Vec::new(),
        comments: Vec::new(),
    };
    // Offsets are 32 bits wide, in tree-sitter too.
    let bytes = text.bytes();
    let bytes = &bytes[..bytes.len().min(i32::MAX as usize)];
    let all = Excerpt::new(bytes, 0..bytes.len(), left_out);
    if let Some(parsed) = all.parse().filter(|parsed| !parsed.root_node().has_error()) {
        copy_nodes(&parsed, &all, &mut tree);
        return tree;
    }
    // Recovery from an error may swallow the declarations around it, so each is parsed alone.
    let mut start = 0;
    for declaration in Skim::of(bytes).declarations {
        add_part(&mut tree, start..declaration.start, left_out);
        start = declaration.end;
        add_part(&mut tree, declaration, left_out);
    }
    add_part(&mut tree, start..bytes.len(), left_out);
    tree
}

/// Adds one declaration, or the comments between two.
fn add_part(tree: &mut Tree, range: Range<usize>, left_out: &[Range<usize>]) {
    if tree.text.bytes()[range.clone()].trim_ascii().is_empty() {
        return;
    }
    let mut excerpt = Excerpt::new(tree.text.bytes(), range.clone(), left_out);
    let mut parsed = excerpt.parse();
    if let Some(first) = parsed.take_if(|parsed| parsed.root_node().has_error()) {
        excerpt.disguise_new(&first);
        excerpt.hide_type_parameters_of_method();
        parsed = excerpt.parse();
    }
    match parsed {
        Some(parsed) if is_sound(&parsed) => copy_nodes(&parsed, &excerpt, tree),
        _ => copy_tokens(parsed.as_ref(), &excerpt, range, tree),
    }
}

/// Whether a parse has no error. The line ending that the grammar misses in `const (A = 1)` is
/// none.
fn is_sound(parsed: &tree_sitter::Tree) -> bool {
    let mut is_sound = true;
    visit(parsed, |node, _, _| {
        let lacks_code = node.is_missing() && node.kind() != ";";
        is_sound &= !node.is_error() && !lacks_code;
    });
    is_sound && !parsed.root_node().is_error()
}

/// Calls `each` with every node below the root, its field and its depth from 0.
fn visit(parsed: &tree_sitter::Tree, mut each: impl FnMut(tree_sitter::Node<'_>, u16, usize)) {
    let mut cursor = parsed.walk();
    if !cursor.goto_first_child() {
        return;
    }
    let mut depth = 0;
    loop {
        let node = cursor.node();
        each(node, cursor.field_id().map_or(0, u16::from), depth);
        if !is_string(GRAMMAR.kind(node.kind_id())) && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if depth == 0 {
                return;
            }
            cursor.goto_parent();
            depth -= 1;
        }
    }
}

fn copy_nodes(parsed: &tree_sitter::Tree, excerpt: &Excerpt, tree: &mut Tree) {
    let first = tree.entries.len();
    let mut open: Vec<u32> = Vec::new();
    let mut hidden = excerpt.type_parameters.clone();
    visit(parsed, |node, field, depth| {
        let bytes = excerpt.in_file(node.byte_range());
        if GRAMMAR.kind(node.kind_id()) == "comment" {
            tree.comments.push(bytes);
            return;
        }
        let is_terminator = depth == 0 && !node.is_named();
        if is_terminator || (bytes.is_empty() && node.child_count() == 0) {
            return;
        }
        open.truncate(depth);
        if let Some(list) = hidden.take_if(|list| depth == 1 && list.end <= bytes.start) {
            let language = &GRAMMAR.language;
            tree.entries.push(NodeData {
                kind: language.id_for_node_kind("type_parameter_list", true),
                field: language
                    .field_id_for_name("type_parameters")
                    .map_or(0, u16::from),
                is_named: true,
                parent: open.last().copied(),
                after: tree.entries.len() as u32 + 1,
                bytes: list.start as u32..list.end as u32,
            });
        }
        let index = tree.entries.len() as u32;
        tree.entries.push(NodeData {
            kind: node.kind_id(),
            field,
            is_named: node.is_named(),
            parent: open.last().copied(),
            after: index + 1,
            bytes: bytes.start as u32..bytes.end as u32,
        });
        open.push(index);
    });
    for index in (first..tree.entries.len()).rev() {
        let NodeData { parent, after, .. } = tree.entries[index];
        if let Some(parent) = parent {
            let parent = &mut tree.entries[parent as usize];
            parent.after = parent.after.max(after);
        }
    }
}

/// Adds a declaration that did not parse, as bare tokens. The structure around an error is only a
/// guess.
fn copy_tokens(
    parsed: Option<&tree_sitter::Tree>,
    excerpt: &Excerpt,
    range: Range<usize>,
    tree: &mut Tree,
) {
    let parent = tree.entries.len();
    tree.entries.push(NodeData {
        kind: NodeData::DAMAGED,
        field: 0,
        is_named: true,
        parent: None,
        after: 0,
        bytes: range.start as u32..range.end as u32,
    });
    if let Some(parsed) = parsed {
        visit(parsed, |node, _, _| {
            let kind = GRAMMAR.kind(node.kind_id());
            let bytes = excerpt.in_file(node.byte_range());
            if kind == "comment" {
                tree.comments.push(bytes);
            } else if !bytes.is_empty() && (node.child_count() == 0 || is_string(kind)) {
                tree.entries.push(NodeData {
                    kind: node.kind_id(),
                    field: 0,
                    is_named: node.is_named(),
                    parent: Some(parent as u32),
                    after: tree.entries.len() as u32 + 1,
                    bytes: bytes.start as u32..bytes.end as u32,
                });
            }
        });
    }
    tree.entries[parent].after = tree.entries.len() as u32;
}

/// What the parser is shown of a file. Nodes take their text from the file, so this may differ from
/// it.
struct Excerpt {
    bytes: Vec<u8>,
    stretches: Vec<Stretch>,
    end_in_file: usize,
    /// Where in the file a method's type parameters are, if the parser is not shown them.
    type_parameters: Option<Range<usize>>,
}

/// Where a run of bytes starts, in the excerpt and in the file.
struct Stretch {
    in_excerpt: usize,
    in_file: usize,
}

impl Excerpt {
    fn new(file: &[u8], range: Range<usize>, left_out: &[Range<usize>]) -> Self {
        let mut excerpt = Self {
            bytes: Vec::new(),
            stretches: Vec::new(),
            end_in_file: range.end,
            type_parameters: None,
        };
        let mut start = range.start;
        let gaps = &left_out[left_out.partition_point(|gap| gap.start < range.start)..];
        for gap in gaps.iter().take_while(|gap| gap.end < range.end) {
            excerpt.push(file, start..gap.start);
            start = gap.end;
        }
        excerpt.push(file, start..range.end);
        excerpt.bytes.push(b'\n');
        for byte in &mut excerpt.bytes {
            if *byte == 0 {
                *byte = b'?';
            }
        }
        if excerpt.bytes.starts_with(BYTE_ORDER_MARK) {
            excerpt.bytes[..BYTE_ORDER_MARK.len()].fill(b' ');
        }
        excerpt
    }

    fn push(&mut self, file: &[u8], range: Range<usize>) {
        self.stretches.push(Stretch {
            in_excerpt: self.bytes.len(),
            in_file: range.start,
        });
        for chunk in file[range].utf8_chunks() {
            self.bytes.extend_from_slice(chunk.valid().as_bytes());
            self.bytes.extend(chunk.invalid().iter().map(|_| b'?'));
        }
    }

    fn parse(&self) -> Option<tree_sitter::Tree> {
        PARSER.with_borrow_mut(|parser| parser.parse(&self.bytes, None))
    }

    fn in_file(&self, range: Range<usize>) -> Range<usize> {
        let offset = |at: usize| {
            let next = self.stretches.partition_point(|run| run.in_excerpt <= at);
            let stretch = &self.stretches[next - 1];
            stretch.in_file + at - stretch.in_excerpt
        };
        let start = offset(range.start).min(self.end_in_file);
        if range.is_empty() {
            return start..start;
        }
        start..(offset(range.end - 1) + 1).min(self.end_in_file)
    }

    /// Blanks out a method's type parameters, which Go 1.27 allows and the grammar does not. They
    /// become one token.
    fn hide_type_parameters_of_method(&mut self) {
        static OPENING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\s*func\s*\([^()]*\)\s*\w+\s*\[").expect("a valid pattern")
        });
        let Some(start) = OPENING.find(&self.bytes).map(|found| found.end() - 1) else {
            return;
        };
        let mut depth = 0;
        let closes = |&byte: &u8| {
            depth += i32::from(byte == b'[') - i32::from(byte == b']');
            depth == 0
        };
        if let Some(last) = self.bytes[start..].iter().position(closes) {
            let range = start..start + last + 1;
            self.bytes[range.clone()].fill(b' ');
            self.type_parameters = Some(self.in_file(range));
        }
    }

    /// Respells each `new(` that did not parse, so that it is a plain call. The grammar wants a
    /// type there, and Go 1.26 allows a value.
    fn disguise_new(&mut self, parsed: &tree_sitter::Tree) {
        let mut accepted = Vec::new();
        visit(parsed, |node, _, _| {
            if node.kind() == "call_expression" && !node.has_error() {
                accepted.push(node.start_byte());
            }
        });
        let calls: Vec<usize> = memmem::find_iter(&self.bytes, b"new(").collect();
        for at in calls {
            if accepted.binary_search(&at).is_err() {
                self.bytes[at + 2] = b'W';
            }
        }
    }
}
