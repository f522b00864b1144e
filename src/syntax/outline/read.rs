//! Reads the texts of one folder into their outlines.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::calls::may_run_own_code;
use super::mention::{FileKind, Mention, MentionForm, Path, statement_around};
use super::names::{DeclarationKind, Names, parts};
use super::shape::Mutability;
use crate::model::Position;
use crate::syntax::declarations::{imports, spelled_out};
use crate::syntax::names::{declared_by, is_use, local_declaration, qualifier};
use crate::syntax::parse;
use crate::syntax::test_functions::is_run;
use crate::syntax::text::SourceText;
use crate::syntax::tree::{Node, Tree};

pub struct GoText {
    pub text: Arc<SourceText>,
    pub kind: FileKind,
}

#[derive(Debug)]
pub struct Outline {
    pub imports: Vec<String>,
    /// The imports whose names need no qualifier.
    pub dot_imports: Vec<String>,
    pub declarations: Vec<Declaration>,
}

/// A function, or one specification of a type, constant or variable.
#[derive(Debug)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The declared names. A method's is without its type.
    pub names: Vec<String>,
    pub lines: RangeInclusive<u32>,
    /// A hash of the declaration's text.
    pub digest: u64,
    /// Whether `go test` runs the function.
    pub is_test: bool,
    /// Whether the declaration runs code before any test does, which may do anything.
    pub runs_at_start: bool,
    pub mentions: Vec<Mention>,
}

impl Declaration {
    /// The type that the declaration is a method of.
    pub fn receiver(&self) -> Option<&str> {
        match &self.kind {
            DeclarationKind::Method { receiver } => Some(receiver),
            _ => None,
        }
    }
}

struct MentionFinder<'a> {
    names: &'a Names<'a>,
    part: Node<'a>,
    file: FileKind,
    /// The names that are declared anywhere within `part`.
    locals: FxHashSet<&'a str>,
}

/// The outline of each of some files of one folder. `known` are the outlines of the folder's other
/// files.
pub fn outlines(texts: &[GoText], known: &[&Outline]) -> Vec<Outline> {
    let trees: Vec<Tree> = texts
        .par_iter()
        .map(|file| parse::whole(file.text.clone()))
        .collect();
    let declarations = known.iter().flat_map(|outline| &outline.declarations);
    let kinds = declarations
        .filter(|declaration| !matches!(declaration.kind, DeclarationKind::Method { .. }))
        .flat_map(|declaration| {
            let names = declaration.names.iter();
            names.map(|name| (name.as_str(), declaration.kind.clone()))
        });
    let names = Names::new(&trees, kinds.collect());
    trees
        .par_iter()
        .zip(texts)
        .map(|(tree, file)| outline(tree, file.kind, &names))
        .collect()
}

fn outline<'a>(tree: &'a Tree, file: FileKind, names: &'a Names<'a>) -> Outline {
    let imported = imports(tree);
    let dotted = imported.iter().filter(|import| import.name == ".");
    let read = |part: Node<'a>| {
        let declared = part
            .descendants()
            .filter(|&node| node.is_name() && !is_use(node));
        let reader = MentionFinder {
            names,
            part,
            file,
            locals: declared.map(Node::text).collect(),
        };
        reader.declaration()
    };
    Outline {
        imports: imported
            .iter()
            .map(|import| import.path.to_owned())
            .collect(),
        dot_imports: dotted.map(|import| import.path.to_owned()).collect(),
        declarations: parts(tree).into_par_iter().map(read).collect(),
    }
}

impl<'a> MentionFinder<'a> {
    fn declaration(&self) -> Declaration {
        let part = self.part;
        let names = Vec::from_iter(declared_by(part).iter().map(|name| name.text().to_owned()));
        let name = names.first().map_or("", String::as_str);
        let kind = self.kind();
        let is_function = kind == DeclarationKind::Function;
        Declaration {
            lines: part.tree.text.lines_of(&part.range()),
            digest: FxBuildHasher.hash_one(part.bytes()),
            is_test: is_function && self.file == FileKind::Tests && is_run(name, part),
            runs_at_start: (is_function && matches!(name, "init" | "TestMain"))
                || (part.is("var_spec") && self.calls_for_its_value()),
            mentions: self.mentions(),
            kind,
            names,
        }
    }

    /// The kind of the declaration. A table of cases that a test file writes out counts as only
    /// read, whatever is in it.
    fn kind(&self) -> DeclarationKind {
        let is_table = |value: Node<'a>| {
            let is_list = |kind: Node<'a>| matches!(kind.kind(), "slice_type" | "map_type");
            value.field("type").is_some_and(is_list) && value.list("body").next().is_some()
        };
        if self.file == FileKind::Tests
            && self.part.is("var_spec")
            && self.part.list("value").any(is_table)
        {
            return DeclarationKind::Variable(Mutability::Table);
        }
        self.names.kind_of(self.part, 0)
    }

    fn calls_for_its_value(&self) -> bool {
        let mut nodes = self.part.descendants();
        nodes.any(|node| may_run_own_code(node, self.names) && statement_around(node).is_none())
    }

    fn mentions(&self) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for name in spelled_out(self.part).descendants() {
            let Some(form) = self.form(name) else {
                continue;
            };
            let path = Path::from(name);
            let usage = path.usage(self.file);
            mentions.push(Mention {
                name: name.text().to_owned(),
                form,
                usage,
                is_returned: path.is_returned(),
                at: start_of(name),
                statement: statement_around(name).map(start_of),
            });
        }
        mentions
    }

    /// How a name is written. `None` for anything but the use of a name from outside the
    /// declaration.
    fn form(&self, name: Node<'a>) -> Option<MentionForm> {
        if !name.is_name() {
            return None;
        }
        if self.part.is_damaged() {
            return Some(MentionForm::Bare);
        }
        if name.role() == "name" && name.parent()?.is("method_elem") {
            return Some(MentionForm::Required);
        }
        if !is_use(name) || self.names.is_field_key(name) {
            return None;
        }
        let Some(first) = qualifier(name) else {
            return (!self.is_local(name)).then_some(MentionForm::Bare);
        };
        // A package and its external tests share a folder, so one's name may be the other's import.
        if first.is_name() && !self.is_local(first) {
            Some(MentionForm::Qualified)
        } else {
            Some(MentionForm::Member)
        }
    }

    fn is_local(&self, name: Node<'a>) -> bool {
        self.locals.contains(name.text()) && local_declaration(name).is_some()
    }
}

fn start_of(node: Node<'_>) -> Position {
    node.tree.text.position_at(node.range().start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Access;

    const IMPORTS: &str = r#""errors"; "fmt"; "regexp"; "strings"; "sync"; "sync/atomic""#;

    fn declarations(code: &str, kind: FileKind) -> Vec<Declaration> {
        let text = Arc::new(SourceText::new(
            format!("package p; import ({IMPORTS})\n{code}\n").into(),
        ));
        let mut all = outlines(&[GoText { text, kind }], &[]);
        all.remove(0).declarations
    }

    /// What the last declaration does to `v`, which the first declares.
    fn accesses(code: &str) -> Vec<Access> {
        let all = declarations(code, FileKind::Code);
        let DeclarationKind::Variable(shape) = all[0].kind else {
            panic!("{code}")
        };
        let mentions = all.last().unwrap().mentions.iter();
        mentions
            .filter(|mention| mention.name == "v" && mention.form == MentionForm::Bare)
            .map(|mention| shape.access(mention.usage))
            .collect()
    }

    #[test]
    fn a_use_of_a_variable_reads_it_writes_it_or_lets_it_escape() {
        use Access::{Escape, Read, Write};
        let cases: [(&str, &str, &[Access]); 16] = [
            ("v int", "v++; f(v); f(&v)", &[Write, Read, Escape]),
            ("v int", "v := 1; v++; x.v = 2", &[]),
            ("v int\ntype T struct{ v int }", "f(T{v: 1})", &[]),
            ("v int\ntype T map[int]int", "f(T{v: 1})", &[Read]),
            ("v int64", "atomic.AddInt64(&v, 1)", &[Write]),
            ("v map[int]int", "v[1] = v[2]; f(v)", &[Write, Read, Escape]),
            (
                "v = make(map[int]func())",
                "delete(v, 1); v[1]()",
                &[Write, Read],
            ),
            (
                "v []string",
                "v = append(v, x); f(v[1:])",
                &[Write, Read, Escape],
            ),
            ("v = map[int]*T{1: nil}", "f(v[1], len(v))", &[Escape, Read]),
            ("v = &T{a: 1}", "v.set(); if v == nil {}", &[Escape, Read]),
            (
                "v T\ntype T struct{ n int }",
                "f(v.n); v.add()",
                &[Read, Escape],
            ),
            ("v T\ntype T struct{ next *T }", "f(v)", &[Escape]),
            ("v = errors.New(\"\")", "f(v); v.Error()", &[Read, Read]),
            ("v = sync.OnceValue(load)", "v()", &[Write]),
            ("v = memoize(load)", "v()", &[Escape]),
            ("v = errors.Is", "v()", &[Read]),
        ];
        for (variable, body, expected) in cases {
            let code = format!("var {variable}\nfunc F() {{ {body} }}");
            assert_eq!(accesses(&code), expected, "{code}");
        }
    }

    #[test]
    fn a_value_runs_code_at_the_start_unless_it_is_only_written_out() {
        let runs = |value: &str| {
            let code = format!("var v = {value}\ntype T int\nfunc f() int {{ return 1 }}");
            declarations(&code, FileKind::Code)[0].runs_at_start
        };
        for value in [
            "T(1)",
            "errors.New(\"\")",
            "func() { f() }",
            "(*T)(nil)",
            "f",
        ] {
            assert!(!runs(value), "{value}");
        }
        for value in [
            "f()",
            "flag.Bool()",
            "func() int { return 1 }()",
            "[]int{f()}",
        ] {
            assert!(runs(value), "{value}");
        }
    }
}
