//! What a test's own code is, for telling whether two tests are written alike.
//!
//! A test's code is its function without the other subtests, and the helpers that this names.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code_summary::{CodeSummary, DeclarationSummary, FileContext};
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
    /// The paths of the packages that it names. The digest does not tell those in types apart.
    pub imports: BTreeSet<String>,
    /// Its strings, numbers and bools, as they are written.
    pub literals: Vec<String>,
    /// Whether its text has anything that looks like a check.
    pub may_fail: bool,
    /// Whether its table row calls a function, whose blocks then count for the parent.
    pub row_has_call: bool,
    pub reads_files: bool,
    /// Whether it runs in parallel, or gives `t` to a package that may ask for its name.
    pub may_depend_on_setting: bool,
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
            if is_row {
                code.row_has_call |= node.descendants().any(|it| it.is("call_expression"));
            } else {
                shape.push(summary.shape.clone());
            }
            let literals = summary.literals.iter();
            code.literals.extend(literals.map(|&it| it.to_owned()));
        }
        for subtest in &lineage {
            let site = self.summary_of(subtest.site.node.node(files));
            if let Some(label) = &site.label
                && !is_only_a_name(subtest, files, &summaries)
            {
                identity.push(format!("{label:?}"));
                code.literals
                    .push(format!("{:?}", String::from_utf8_lossy(label)));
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
        for (_, summary) in summaries {
            let imports = summary.imports.iter();
            code.imports.extend(imports.map(|&path| path.to_owned()));
            code.may_fail |= summary.may_fail;
            code.reads_files |= summary.reads_files;
            code.may_depend_on_setting |= summary.may_depend_on_setting;
            code.asks_its_name |= summary.asks_its_name;
        }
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
