//! What one function, table row or `t.Run` call of a test file is made of.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assertion::{
    arguments_before_message, callee_name, compares_values, is_gomega_assertion,
};
use crate::base::hash::sha256;
use crate::syntax::declarations::{imports, usual_name};
use crate::syntax::literals;
use crate::syntax::tokens::tokens_without;
use crate::syntax::tree::Node;

const FAILING: [&str; 6] = ["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"];
const READING: [&str; 9] = [
    "ReadFile", "ReadDir", "Open", "OpenFile", "Glob", "Walk", "WalkDir", "DirFS", "FS",
];
const OF_FILES: [&str; 5] = ["os", "io/ioutil", "io/fs", "path/filepath", "embed"];

/// Go's own names, which a project may also give to a field or a method.
const PREDECLARED: &str = "_ any append bool byte cap close copy delete error float32 float64 int int8 \
    int16 int32 int64 len make max min new panic recover rune string uint uint8 uint16 uint32 uint64";

#[derive(Default)]
pub(super) struct CodeSummary<'a> {
    /// Of its code apart from local names, comments, labels and failure messages.
    pub digest: String,
    /// Of the same, apart from the values of literals too.
    pub shape: String,
    /// The string that names its subtest.
    pub label: Option<Vec<u8>>,
    /// Its strings, numbers and bools as they are written, apart from its label.
    pub literals: Vec<&'a str>,
    /// The paths of the packages that it names.
    pub imports: BTreeSet<&'a str>,
    /// The names in it that it does not declare, and that are not fields.
    pub free_names: BTreeSet<&'a str>,
    /// Fields and methods, each with the number of its uses.
    pub members: FxHashMap<&'a str, usize>,
    pub variables: FxHashMap<&'a str, usize>,
    pub declared_fields: FxHashSet<&'a str>,
    /// Whether it has anything that looks like a check.
    pub may_fail: bool,
    pub reads_files: bool,
    /// It calls `t.Parallel()`, or gives `t` to a package that may ask for its name.
    pub may_depend_on_setting: bool,
    /// It calls `t.Name()`.
    pub asks_its_name: bool,
}

/// What the reader of one piece must know of the code around it.
pub(super) struct FileContext<'s, 'a> {
    /// The pieces that are read by themselves.
    pub subtest_nodes: &'s FxHashSet<Node<'a>>,
    pub labels: &'s FxHashSet<Node<'a>>,
    pub declaration: &'s DeclarationSummary<'a>,
}

/// The names that one top-level declaration gives a meaning to.
pub(super) struct DeclarationSummary<'a> {
    locals: FxHashSet<&'a str>,
    /// Its parameters of types such as `*testing.T`.
    testers: FxHashSet<&'a str>,
    /// Import paths, by the name that each is taken to have.
    packages: FxHashMap<&'a str, &'a str>,
}

struct Summarizer<'s, 'a> {
    around: &'s FileContext<'s, 'a>,
    summary: CodeSummary<'a>,
    /// What stands for a token in the digest, by where the token starts.
    respelled: FxHashMap<usize, String>,
    literals: FxHashSet<usize>,
}

impl<'a> DeclarationSummary<'a> {
    pub fn of(declaration: Node<'a>) -> Self {
        let mut testers = FxHashSet::default();
        for node in declaration.descendants() {
            let is_named = node.is("parameter_declaration") || node.is("field_declaration");
            let of_type = node.text_of("type");
            let is_gochecks = of_type == "*C" || of_type.ends_with(".C");
            if is_named && (of_type.contains("testing.") || is_gochecks) {
                testers.extend(node.fields("name").map(Node::text));
            }
        }
        let mut packages = FxHashMap::default();
        for import in imports(declaration.tree) {
            let name = match import.name {
                "" => usual_name(import.path),
                given => given,
            };
            packages.insert(name, import.path);
        }
        Self {
            locals: locals_in(declaration),
            testers,
            packages,
        }
    }

    fn import_path(&self, name: Node<'_>) -> Option<&'a str> {
        let path = self.packages.get(name.text()).copied()?;
        (!self.locals.contains(name.text())).then_some(path)
    }

    /// Also `s.t` and `s.T()`.
    fn is_tester(&self, node: Node<'_>) -> bool {
        self.testers.contains(node.text())
            || node.text_of("field") == "t"
            || node.called_method() == Some("T")
    }

    fn is_handed_tester(&self, call: Node<'_>) -> bool {
        call.list("arguments").any(|value| self.is_tester(value))
    }

    /// For one of testify's assertions, the last argument that it checks.
    fn last_before_message<'n>(&self, call: Node<'n>) -> Option<Node<'n>> {
        let checked = arguments_before_message(callee_name(call))?;
        let last = call.list("arguments").nth(checked - 1)?;
        self.is_testify(call).then_some(last)
    }

    fn is_testify(&self, call: Node<'_>) -> bool {
        let owner = call.field("function").and_then(|it| it.field("operand"));
        let path = owner.and_then(|owner| self.import_path(owner));
        path.is_some_and(|path| path.contains("/testify/"))
    }

    /// For `t.Errorf(…)`, `Errorf`.
    fn method_of_tester<'n>(&self, call: Node<'n>) -> Option<&'n str> {
        let method = call.called_method()?;
        let receiver = call.field("function")?.field("operand")?;
        self.is_tester(receiver).then_some(method)
    }
}

impl<'a> CodeSummary<'a> {
    pub fn read(root: Node<'a>, around: &FileContext<'_, 'a>) -> Self {
        let mut reader = Summarizer {
            around,
            summary: Self::default(),
            respelled: FxHashMap::default(),
            literals: FxHashSet::default(),
        };
        let mut left_out = FxHashSet::default();
        let mut skipping: Option<Node<'a>> = None;
        let mut variables = Vec::new();
        let mut is_whole = true;
        for node in root.descendants() {
            if skipping.is_some_and(|outer| outer.contains(node)) {
                continue;
            }
            let is_summarised_apart = node != root && around.subtest_nodes.contains(&node);
            if is_summarised_apart || reader.is_incidental(node, root) {
                is_whole &= !is_summarised_apart;
                left_out.insert(node);
                skipping = Some(node);
            } else if node.is("identifier") && !is_key(node) {
                variables.push(node);
                reader.note_name(node);
            } else {
                reader.note(node);
            }
        }
        // A variable that another piece may use must keep its name.
        if is_whole {
            reader.number_locals(&variables, &locals_in(root));
        }
        reader.finish(root, &left_out)
    }
}

impl<'a> Summarizer<'_, 'a> {
    /// A function's own name, and the words of a failure or a log.
    fn is_incidental(&self, node: Node<'a>, root: Node<'a>) -> bool {
        let Some(parent) = node.parent() else {
            return false;
        };
        if parent == root && node.role() == "name" && root.field("body").is_some() {
            return true;
        }
        if !parent.is("argument_list") {
            return false;
        }
        let call = parent.parent();
        if let Some(last) = call.and_then(|call| self.around.declaration.last_before_message(call))
        {
            return node.index > last.index && !node.is(")");
        }
        match call.and_then(|call| self.around.declaration.method_of_tester(call)) {
            Some("Log" | "Logf") => node.is_string(),
            Some(method) if FAILING.contains(&method) => !matches!(node.kind(), "(" | ")"),
            _ => false,
        }
    }

    fn note(&mut self, node: Node<'a>) {
        match node.kind() {
            "call_expression" => self.note_call(node),
            "selector_expression" | "qualified_type" => self.note_selector(node),
            "binary_expression" => self.summary.may_fail |= compares_values(node),
            "var_spec" => self.summary.may_fail |= node.text_of("name") == "_",
            "field_declaration" => {
                let names = node.fields("name").map(Node::text);
                self.summary.declared_fields.extend(names);
            }
            "identifier" | "type_identifier" => self.note_name(node),
            "int_literal" | "float_literal" | "rune_literal" | "true" | "false" => {
                self.literals.insert(node.range().start);
                self.summary.literals.push(node.text());
            }
            _ => {
                if let Some(value) = literals::string(node) {
                    self.note_string(node, value);
                }
            }
        }
    }

    fn note_string(&mut self, node: Node<'a>, value: Vec<u8>) {
        self.literals.insert(node.range().start);
        if self.around.labels.contains(&node) {
            self.respelled.insert(node.range().start, "label".into());
            self.summary.label = Some(value);
        } else {
            self.summary.reads_files |= value.starts_with(b"testdata");
            self.summary.literals.push(node.text());
        }
    }

    fn note_name(&mut self, node: Node<'a>) {
        let declaration = self.around.declaration;
        let name = node.text();
        if !is_key(node) && PREDECLARED.split_whitespace().any(|known| known == name) {
            return;
        }
        *self.summary.variables.entry(name).or_default() += 1;
        if let Some(path) = declaration.import_path(node) {
            self.respelled.insert(node.range().start, path.to_owned());
        } else if !declaration.locals.contains(name) || is_key(node) {
            self.summary.free_names.insert(name);
        }
    }

    fn note_call(&mut self, call: Node<'a>) {
        let declaration = self.around.declaration;
        let Some(function) = call.field("function") else {
            return;
        };
        let name = function.field("field").unwrap_or(function);
        self.summary.may_fail |= is_gomega_assertion(call);
        match declaration.method_of_tester(call) {
            Some("Assert" | "Check") => self.summary.may_fail = true,
            Some("Name") => self.summary.asks_its_name = true,
            Some("Parallel") => self.summary.may_depend_on_setting = true,
            Some(method) if FAILING.contains(&method) => {
                self.summary.may_fail = true;
                let plain = method.trim_end_matches('f').to_owned();
                self.respelled.insert(name.range().start, plain);
            }
            Some(_) => {}
            None => {
                // A helper of the test files is read by itself.
                let is_library = name != function && declaration.is_handed_tester(call);
                self.summary.may_fail |= is_library || compares_values(call);
                self.summary.may_depend_on_setting |= is_library && !declaration.is_testify(call);
                if declaration.last_before_message(call).is_some() {
                    let plain = name.text().trim_end_matches('f').to_owned();
                    self.respelled.insert(name.range().start, plain);
                }
            }
        }
    }

    fn note_selector(&mut self, node: Node<'a>) {
        let Some((owner, member)) = node.first_child().zip(node.children().last()) else {
            return;
        };
        let declaration = self.around.declaration;
        if declaration.is_tester(owner) {
            return;
        }
        let Some(path) = declaration.import_path(owner) else {
            *self.summary.members.entry(member.text()).or_default() += 1;
            return;
        };
        self.summary.reads_files |= OF_FILES.contains(&path) && READING.contains(&member.text());
        if !is_standard(path) {
            self.summary.free_names.insert(member.text());
        }
        self.summary.imports.insert(path);
    }

    fn number_locals(&mut self, variables: &[Node<'a>], own: &FxHashSet<&str>) {
        let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
        for variable in variables {
            if own.contains(variable.text()) {
                let next = numbers.len();
                let number = *numbers.entry(variable.text()).or_insert(next);
                self.respelled
                    .insert(variable.range().start, format!("${number}"));
            }
        }
    }

    fn finish(self, root: Node<'a>, left_out: &FxHashSet<Node<'a>>) -> CodeSummary<'a> {
        let mut code: Vec<u8> = Vec::new();
        let mut shape: Vec<u8> = Vec::new();
        for token in tokens_without(root, |node| left_out.contains(&node)) {
            // Rows and calls that are left out leave their separators behind.
            let is_separator = token.ends_statement() || token.text == b",";
            if is_separator && matches!(code[..], [.., b';' | b',' | b'{', 0]) {
                continue;
            }
            let respelled = self.respelled.get(&token.start);
            let word = respelled.map_or(token.text, String::as_bytes);
            code.extend([word, b"\0"].concat());
            if !self.literals.contains(&token.start) {
                shape.extend(word);
            }
            shape.push(0);
        }
        CodeSummary {
            digest: sha256(&code),
            shape: sha256(&shape),
            ..self.summary
        }
    }
}

/// The variables and constants that are declared within a function.
pub(super) fn locals_in(root: Node<'_>) -> FxHashSet<&str> {
    let mut names = FxHashSet::default();
    for node in root.descendants() {
        match node.kind() {
            "short_var_declaration" => names.extend(node.list("left").map(Node::text)),
            "range_clause" if node.has_token(":=") => {
                names.extend(node.list("left").map(Node::text));
            }
            "parameter_declaration" | "variadic_parameter_declaration" => {
                names.extend(node.fields("name").map(Node::text));
            }
            "var_spec" | "const_spec" if node.ancestors().any(|outer| outer.is("block")) => {
                names.extend(node.fields("name").map(Node::text));
            }
            _ => {}
        }
    }
    names.remove("_");
    names
}

/// Whether a name is the `Key` of `T{Key: value}`.
fn is_key(name: Node<'_>) -> bool {
    name.parent().is_some_and(|parent| parent.role() == "key")
}

fn is_standard(path: &str) -> bool {
    const TOPS: &str = "bufio bytes context crypto encoding errors fmt html io log maps math net os \
        path reflect regexp runtime slices sort strconv strings sync syscall testing text time unicode";
    let top = path.split('/').next().unwrap_or(path);
    TOPS.split_whitespace().any(|known| known == top)
}
