//! The direction of imports. `docs/architecture.md` gives the reasons.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// A module may import only from the rows above its own.
const ROWS: [&[&str]; 11] = [
    &["base"],
    &["model"],
    &["analysis", "format", "syntax"],
    &["source", "store", "git"],
    &["gotool", "project_files", "sandbox"],
    &["record", "mutation", "workspace"],
    &["session"],
    &["query"],
    &["task"],
    &["tui", "html", "lsp"],
    &["cli"],
];
const FRONT_ENDS: [&str; 4] = ["tui", "html", "lsp", "cli"];
const ENGINES: [&str; 7] = [
    "gotool",
    "record",
    "mutation",
    "sandbox",
    "store",
    "git",
    "project_files",
];

type Segments = Vec<String>;
/// Each file, with the other files whose items it uses.
type Edges<'a> = BTreeMap<&'a Segments, BTreeSet<Segments>>;

/// One file, without its tests.
#[derive(Default)]
struct Module {
    /// What each imported name stands for.
    imports: BTreeMap<String, Segments>,
    /// The paths that it imports or spells out, but not those that it only re-exports.
    uses: Vec<Segments>,
    reexports: Vec<Segments>,
    macros: BTreeSet<String>,
}

/// By the module's path, without `crate`.
struct Modules {
    all: BTreeMap<Segments, Module>,
}

impl Module {
    fn add_imports(
        &mut self,
        mut path: Segments,
        tree: &syn::UseTree,
        visibility: &syn::Visibility,
    ) {
        let (original, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_imports(path, &step.tree, visibility);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_imports(path.clone(), item, visibility);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.uses.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if original != "self" {
            path.push(original.to_string());
        }
        self.imports
            .insert(alias.unwrap_or(path[path.len() - 1].clone()), path.clone());
        match visibility {
            syn::Visibility::Inherited => self.uses.push(path),
            _ => self.reexports.push(path),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(Vec::new(), &item.tree, &item.vis);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !item.attrs.iter().any(is_cfg_test) {
            visit::visit_item_mod(self, item);
        }
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Segments = path
            .segments
            .iter()
            .map(|step| step.ident.to_string())
            .collect();
        // A lone lower-case name is a variable, or a function that its import accounts for.
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.uses.push(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macros
            .insert(call.path.segments.last().unwrap().ident.to_string());
        let parser = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(parser).unwrap_or_default() {
            self.visit_expr(&argument);
        }
    }
}

impl Modules {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut all = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_file())
        {
            let name = entry.path().strip_prefix(&root).unwrap().with_extension("");
            let mut path: Segments = name
                .iter()
                .map(|step| step.to_string_lossy().into_owned())
                .collect();
            path.retain(|step| step != "mod");
            let is_test = path.iter().any(|step| step == "tests") && !is_product_named_tests(&path);
            if is_test || ["lib", "main", "testing"].contains(&path[0].as_str()) {
                continue;
            }
            let mut module = Module::default();
            module.visit_file(
                &syn::parse_file(&std::fs::read_to_string(entry.path()).unwrap()).unwrap(),
            );
            all.insert(path, module);
        }
        Self { all }
    }

    /// The module that defines what a path names. `None` for another crate's.
    fn definer(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut here = from.to_vec();
        for (at, step) in path.iter().enumerate() {
            let child = [&here[..], std::slice::from_ref(step)].concat();
            if step == "crate" {
                here.clear();
            } else if step == "super" {
                here.pop();
            } else if self.all.contains_key(&child) {
                here = child;
            } else if let Some(imported) = self.all.get(&here)?.imports.get(step) {
                // As in `use anyhow::anyhow`, a crate's name is not one of the file's imports.
                if imported[0] == *step {
                    return None;
                }
                return self.definer(&here, &[&imported[..], &path[at + 1..]].concat());
            } else if at == 0 {
                return None;
            } else {
                break;
            }
        }
        Some(here)
    }

    fn edges(&self) -> Edges<'_> {
        let mut edges = BTreeMap::new();
        for (name, module) in &self.all {
            let used = module
                .uses
                .iter()
                .filter_map(|path| self.definer(name, path));
            edges.insert(name, used.filter(|other| other != name).collect());
        }
        edges
    }
}

/// Some files are called `tests` for being about Go's tests. Ours are declared under `cfg(test)`.
fn is_product_named_tests(path: &[String]) -> bool {
    let at = path.iter().position(|step| step == "tests").unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(path[..at].join("/"));
    let parent = std::fs::read_to_string(folder.join("mod.rs"))
        .or_else(|_| std::fs::read_to_string(folder.with_extension("rs")));
    !parent.unwrap().contains("#[cfg(test)]\nmod tests;")
}

fn is_cfg_test(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute
            .parse_args::<syn::Ident>()
            .is_ok_and(|word| word == "test")
}

fn reachable_from<'a>(start: &'a Segments, edges: &'a Edges<'_>) -> BTreeSet<&'a Segments> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(file) = waiting.pop() {
        if reached.insert(file) {
            waiting.extend(edges.get(file).into_iter().flatten());
        }
    }
    reached
}

fn row_of(module: &str) -> usize {
    let row = ROWS.iter().position(|row| row.contains(&module));
    row.unwrap_or_else(|| panic!("{module} has no row"))
}

fn may_import(from: &str, to: &str) -> bool {
    let is_barred = match from {
        "gotool" => ["store", "analysis"].contains(&to),
        "workspace" => to == "gotool",
        _ => FRONT_ENDS.contains(&from) && ENGINES.contains(&to),
    };
    from == to || (row_of(to) < row_of(from) && !is_barred)
}

/// What only some modules may name.
fn may_name(file: &[String], path: &[String]) -> bool {
    let from = file[0].as_str();
    let is_front_end = FRONT_ENDS.contains(&from);
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    match path[..] {
        ["crate", "gotool", "covdata", ..] if from == "workspace" => true,
        ["crate", to, ..] => may_import(from, to),
        ["clap", ..] => from == "cli",
        ["tree_sitter" | "tree_sitter_go", ..] => from == "syntax",
        ["ratatui", ..] => from == "tui",
        ["signal_hook", ..] if file == ["record", "supervisor"] => true,
        ["signal_hook" | "crossterm", ..] | [.., "process", "exit"] => is_front_end,
        ["Plan", "new"] | ["Goal", ..] => !is_front_end,
        _ => true,
    }
}

#[test]
fn each_module_imports_only_from_the_rows_above() {
    let mut wrong = BTreeSet::new();
    for (name, module) in &Modules::read().all {
        let file = name.join("/");
        for path in module.uses.iter().chain(&module.reexports) {
            if !may_name(name, path) {
                wrong.insert(format!("{file}: {}", path.join("::")));
            }
        }
        let prints = module.macros.iter().any(|name| name.contains("print"));
        if prints && !FRONT_ENDS.contains(&name[0].as_str()) {
            wrong.insert(format!("{file} prints"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = Modules::read();
    let edges = modules.edges();
    let seen = &edges[&["cli", "commands", "verify"].map(String::from).to_vec()];
    assert!(seen.contains(&["task", "verify", "request"].map(String::from).to_vec()));

    let mut circles = Vec::new();
    for (&file, imported) in &edges {
        for other in imported {
            if reachable_from(other, &edges).contains(file) {
                circles.push(format!("{} -> {}", file.join("/"), other.join("/")));
            }
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}
