//! What a test's own code says: the calls that it makes, and the values that it expects.
//!
//! A test's code is its function without the other subtests, and the helpers that this names.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assertion::Scrutiny;
use super::code_summary::{CodeSummary, DeclarationSummary, FileContext, UsedResult};
use super::coupling::{self, Coupling, Couplings};
use super::fingerprint::DeclarationsByName;
use super::index::{Certainty, TestFunction, TestIndex};
use super::subtests::{ROOT, Subtest, SubtestPlacement, Subtests, TestForm};
use crate::base::hash::sha256;
use crate::syntax::declarations::package;
use crate::syntax::functions::function_name;
use crate::syntax::package::PackageSyntax;
use crate::syntax::test_functions::is_run;
use crate::syntax::tree::Node;

#[derive(Clone, Debug, Default)]
pub struct TestCode {
    /// A hash that is equal for the same code apart from names, comments and failure messages. It
    /// is stored.
    pub digest: String,
    /// A hash that is equal for code that differs at most in the values of literals, or in its
    /// table row.
    pub shape: String,
    /// The names that the test uses and does not declare: functions, types, constants, fields and
    /// methods.
    pub names: BTreeSet<String>,
    /// The `names` that the test uses itself, and not only in its helpers.
    pub own_names: BTreeSet<String>,
    /// The values that the test takes from other packages, such as `io.EOF`.
    pub foreign_values: BTreeSet<String>,
    pub strings: BTreeSet<Vec<u8>>,
    /// The strings that the test compares with, or keeps under a name such as `want`.
    pub expected: BTreeSet<Vec<u8>>,
    /// The numbers that the test compares with, or keeps under a name such as `want`.
    pub expected_numbers: BTreeSet<Vec<u8>>,
    /// The strings and numbers that are not expected values.
    pub inputs: BTreeSet<Vec<u8>>,
    /// The results that the test takes from calls which have several.
    pub results: BTreeSet<UsedResult>,
    /// The fields that the test gives more than a zero value.
    pub settings: BTreeSet<String>,
    /// The fields that the test explicitly gives a zero value, as in `want: ""`.
    pub zeroed: BTreeSet<String>,
    /// What the test works with: helpers that can fail, constants and variables of the test files,
    /// and functions of Go's library.
    pub helpers_used: BTreeSet<String>,
    /// Whether the test checks that some text is not there, or that two things differ.
    pub checks_absence: bool,
    /// Whether the test has the compiler check that a type fits.
    pub checks_types: bool,
    pub scrutiny: Scrutiny,
    pub assertions: usize,
    pub reads_files: bool,
    pub may_skip: bool,
    /// Whether the test's row or call makes no other test of its function, and its name is certain.
    pub has_own_place: bool,
    pub coupling: Option<Coupling>,
    /// Whether the test calls `t.Name()`.
    pub asks_its_name: bool,
}

/// Reads the tests of one package, and each piece of their code once.
pub struct CodeReader<'a> {
    index: &'a TestIndex,
    meanings: DeclarationsByName<'a>,
    /// The `init` and `TestMain` functions, which run before any test.
    setup: Vec<Node<'a>>,
    declarations: FxHashMap<Node<'a>, DeclarationSummary<'a>>,
    /// The summaries of code that holds no subtest, and so reads the same for every function.
    helpers: FxHashMap<Node<'a>, Rc<CodeSummary<'a>>>,
    /// How the last function read is shared out. Tests come function by function, so no other is
    /// kept.
    division: SubtestCode<'a>,
}

/// How one test function's code is shared out among its subtests.
#[derive(Default)]
struct SubtestCode<'a> {
    function: String,
    subtest_nodes: FxHashSet<Node<'a>>,
    labels: FxHashSet<Node<'a>>,
    /// The nodes that are, or hold, one of `summaries`.
    holders: FxHashSet<Node<'a>>,
    read: FxHashMap<Node<'a>, Rc<CodeSummary<'a>>>,
    couplings: Couplings<'a>,
}

/// Which of a function's code to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeToRead {
    /// Only the code of one innermost subtest, without that of its siblings.
    OwnCase,
    WholeFunction,
}

impl<'a> CodeReader<'a> {
    pub fn new(index: &'a TestIndex) -> Self {
        let declarations = index.package.files();
        let setup = declarations
            .flat_map(|file| file.tree.declarations())
            .filter(|node| matches!(function_name(*node).as_deref(), Some("init" | "TestMain")));
        Self {
            index,
            meanings: DeclarationsByName::new(&index.package),
            setup: setup.collect(),
            declarations: FxHashMap::default(),
            helpers: FxHashMap::default(),
            division: SubtestCode::default(),
        }
    }

    /// Reads one test's code, given what [`TestIndex::find`] takes. `None` if the function is
    /// missing or does not parse.
    pub fn read(
        &mut self,
        levels: &[&str],
        may_exist: &dyn Fn(&str) -> bool,
        extent: CodeToRead,
    ) -> Option<TestCode> {
        let files = &self.index.package;
        let name = levels.join("/");
        let function = self.index.function(&name)?;
        let root = function.site.node.node(files);
        if root.is_damaged() || function.is_ambiguous {
            return None;
        }
        let lookup = self.index.look_up(&function, levels, may_exist)?;
        let mut lineage: Vec<&Subtest> = Vec::new();
        if extent == CodeToRead::OwnCase && levels.len() > 1 {
            self.divide(&function);
            lineage = lineage_of(function.subtests(files), lookup.subtest);
        } else {
            self.division = SubtestCode::default();
        }

        let mut own = vec![root];
        own.extend(lineage.iter().flat_map(|subtest| nodes_of(subtest, files)));
        let summaries = self.with_helpers(&own);
        let mut code = TestCode::of(&summaries);
        code.has_own_place = lookup.certainty == Certainty::Exact;

        let mut identity = vec![package(root.tree).to_owned()];
        let mut shape = identity.clone();
        for (node, summary) in &summaries {
            identity.push(summary.digest.clone());
            if !own.contains(node) {
                continue;
            }
            let is_row = lineage.iter().any(|subtest| {
                subtest.site.form == TestForm::TableRow && subtest.site.node.node(files) == *node
            });
            if !is_row {
                shape.push(summary.shape.clone());
            }
            // A row may also name its function's variables.
            let values = summary.value_names.iter();
            let values = values.filter(|name| is_row || !self.meanings.of(name).is_empty());
            code.helpers_used
                .extend(values.map(|&name| name.to_owned()));
            code.helpers_used
                .extend(summary.library_calls.iter().cloned());
            code.own_names.extend(summary.names());
            code.checks_types |= summary.checks_types;
        }
        for subtest in &lineage {
            let site = self.summary_of(subtest.site.node.node(files));
            if let Some(label) = &site.label
                && !is_only_a_name(subtest, files, &summaries)
            {
                identity.push(format!("{label:?}"));
                code.strings.insert(label.clone());
                code.inputs.insert(label.clone());
            }
        }
        // The fields of its own table may be called like the project's.
        for field in summaries
            .iter()
            .flat_map(|(_, summary)| &summary.declared_fields)
        {
            if !field.starts_with(char::is_uppercase) {
                code.names.remove(*field);
                code.own_names.remove(*field);
            }
        }
        code.coupling = self.coupling(&function.name, lineage.last().copied());
        if !code.has_own_place || code.asks_its_name {
            identity.push(name);
        }
        for (_, summary) in self.with_helpers(&self.setup.clone()) {
            identity.push(summary.digest.clone());
        }
        code.digest = sha256(identity.join(" ").as_bytes());
        code.shape = sha256(shape.join(" ").as_bytes());
        Some(code)
    }

    fn coupling(&mut self, function: &str, subtest: Option<&Subtest>) -> Option<Coupling> {
        let index = self.index;
        let Some(subtest) = subtest else {
            return coupling::of_function(function, index);
        };
        self.division.couplings.of_subtest(subtest, index)
    }

    fn divide(&mut self, function: &TestFunction) {
        if self.division.function == function.name {
            return;
        }
        let files = &self.index.package;
        let mut division = SubtestCode {
            function: function.name.clone(),
            ..SubtestCode::default()
        };
        for listed in &function.subtests(files).all[ROOT + 1..] {
            division
                .subtest_nodes
                .extend(nodes_of(&listed.subtest, files));
            let label = listed.subtest.site.label;
            division.labels.extend(label.map(|label| label.node(files)));
        }
        for summary in &division.subtest_nodes {
            division.holders.insert(*summary);
            division.holders.extend(summary.ancestors());
        }
        self.division = division;
    }

    /// The summaries of the given code, and then of the declarations that it names, directly or
    /// not.
    fn with_helpers(&mut self, own: &[Node<'a>]) -> Vec<(Node<'a>, Rc<CodeSummary<'a>>)> {
        let mut seen = FxHashSet::default();
        let mut waiting: Vec<Node<'a>> = own.to_vec();
        waiting.retain(|node| seen.insert(*node));
        let mut summaries = Vec::new();
        while let Some(&node) = waiting.get(summaries.len()) {
            let summary = self.summary_of(node);
            for name in &summary.free_names {
                for &meaning in self.meanings.of(name) {
                    // Another test may assign to the same variable, and a suite has other methods.
                    let is_test = function_name(meaning).is_some_and(|own| is_run(&own, meaning));
                    let is_other = is_test && meaning.text_of("name") != *name;
                    // An external test package sees only what is exported.
                    let is_visible = name.starts_with(char::is_uppercase)
                        || package(meaning.tree) == package(node.tree);
                    let is_helper =
                        is_visible && !is_other && !self.division.subtest_nodes.contains(&meaning);
                    if is_helper && seen.insert(meaning) {
                        waiting.push(meaning);
                    }
                }
            }
            summaries.push((node, summary));
        }
        summaries
    }

    fn summary_of(&mut self, node: Node<'a>) -> Rc<CodeSummary<'a>> {
        let division = &mut self.division;
        let known = if division.holders.contains(&node) {
            &mut division.read
        } else {
            &mut self.helpers
        };
        let read = || {
            let top = node.ancestors().last().unwrap_or(node);
            let declaration = self.declarations.entry(top);
            let around = FileContext {
                subtest_nodes: &division.subtest_nodes,
                labels: &division.labels,
                declaration: declaration.or_insert_with(|| DeclarationSummary::of(top)),
            };
            Rc::new(CodeSummary::read(node, &around))
        };
        known.entry(node).or_insert_with(read).clone()
    }
}

impl TestCode {
    fn of(summaries: &[(Node<'_>, Rc<CodeSummary<'_>>)]) -> Self {
        let mut code = Self::default();
        let mut compares_values = false;
        for (index, (node, summary)) in summaries.iter().enumerate() {
            if index > 0 && summary.assertions > 0 && node.is("function_declaration") {
                code.helpers_used.insert(node.text_of("name").to_owned());
            }
            code.expected.extend(summary.expected.clone());
            code.expected_numbers
                .extend(summary.expected_numbers.clone());
            code.inputs.extend(summary.inputs.clone());
            code.results.extend(summary.results.clone());
            code.asks_its_name |= summary.asks_its_name;
            code.settings
                .extend(summary.settings.iter().map(|&key| key.to_owned()));
            code.zeroed
                .extend(summary.zeroed.iter().map(|&key| key.to_owned()));
            code.checks_absence |= summary.checks_absence;
            code.names.extend(summary.names());
            code.foreign_values.extend(summary.foreign_values.clone());
            code.strings.extend(summary.strings.clone());
            code.assertions += summary.assertions;
            code.reads_files |= summary.reads_files;
            code.may_skip |= summary.may_skip;
            compares_values |= summary.compares_values;
        }
        code.scrutiny = if compares_values {
            Scrutiny::Values
        } else if code.assertions > 0 {
            Scrutiny::Outcome
        } else {
            Scrutiny::None
        };
        code
    }
}

/// A subtest and those above it, outermost first.
fn lineage_of(subtests: &Subtests, index: usize) -> Vec<&Subtest> {
    let upwards = std::iter::successors(Some(index), |&index| subtests.all[index].parent);
    let mut lineage: Vec<&Subtest> = upwards
        .filter(|&index| index != ROOT)
        .map(|index| &subtests.all[index].subtest)
        .collect();
    lineage.reverse();
    lineage
}

/// The rows and calls that belong to a subtest and not to its parent. Where the rounds of a loop
/// are not known, all is the parent's.
fn nodes_of<'a>(subtest: &Subtest, files: &'a PackageSyntax) -> Vec<Node<'a>> {
    if !matches!(
        subtest.placement,
        SubtestPlacement::Own | SubtestPlacement::Shared
    ) {
        return Vec::new();
    }
    let mut addresses = vec![subtest.site.node];
    if subtest.site.form == TestForm::TableRow {
        addresses.extend(&subtest.content);
    }
    if subtest.site.form != TestForm::Function {
        addresses.push(subtest.call);
    }
    addresses.iter().map(|place| place.node(files)).collect()
}

/// Whether a subtest's label goes to `t.Run` and nowhere else. It may be the input too.
fn is_only_a_name(
    subtest: &Subtest,
    files: &PackageSyntax,
    summaries: &[(Node<'_>, Rc<CodeSummary<'_>>)],
) -> bool {
    let Some(argument) = subtest.call.node(files).list("arguments").next() else {
        return false;
    };
    let summaries = || summaries.iter().map(|(_, summary)| summary);
    if argument.is("selector_expression") {
        let field = argument.text_of("field");
        let uses: usize = summaries()
            .filter_map(|summary| summary.members.get(field))
            .sum();
        // A row of the project's own type may be handed over whole.
        return uses == 1 && summaries().any(|summary| summary.declared_fields.contains(field));
    }
    let variable = argument.text();
    let uses: usize = summaries()
        .filter_map(|summary| summary.variables.get(variable))
        .sum();
    // Once where it is declared.
    argument.is_string() || (argument.is("identifier") && uses == 2)
}
