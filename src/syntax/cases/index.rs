//! Finds where a recorded test is written, from its name.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assertion::callee_name;
use super::fingerprint::DeclarationsByName;
use super::subtests::{
    Address, NameMatches, ROOT, Site, SubtestName, SubtestPlacement, Subtests, TestForm,
};
use super::trail::function_site;
use super::{ginkgo, walker};
use crate::model::function_of;
use crate::syntax::comments::KEEP_MARK;
use crate::syntax::fixture::{RowSource, has_fixture, row_source};
use crate::syntax::functions::function_name;
use crate::syntax::package::PackageSyntax;
use crate::syntax::test_functions::is_run;
use crate::syntax::text::SourceText;
use crate::syntax::tree::Node;

/// The test files of one folder. A file is parsed, and a function followed, when first needed and
/// only once.
#[derive(Debug, Default)]
pub struct TestIndex {
    pub(super) package: PackageSyntax,
    functions: Mutex<FxHashMap<String, Option<Arc<TestFunction>>>>,
}

#[derive(Debug)]
pub(super) struct TestFunction {
    pub name: String,
    pub site: Site,
    /// Whether the function is declared twice, as under different build tags. This is then the
    /// first.
    pub is_ambiguous: bool,
    subtests: OnceLock<Subtests>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Exact,
    /// The place is a parent's, or makes other cases too.
    Within,
}

#[derive(Clone, Debug)]
pub struct TestPlace {
    pub certainty: Certainty,
    /// The file, as an index into the texts that the [`TestIndex`] was made of.
    pub file: usize,
    pub form: TestForm,
    pub range: Range<usize>,
    /// The line of the test's name.
    pub line: u32,
    /// The lines of the test function, or of the declaration that holds the test if that is
    /// elsewhere.
    pub function: RangeInclusive<u32>,
    /// The reason that a `//noren:keep` comment gives.
    pub keep: Option<String>,
    pub row_loop: Option<RowLoop>,
}

/// The code that runs the rows of a table.
#[derive(Clone, Debug)]
pub struct RowLoop {
    /// The file, as in [`TestPlace::file`].
    pub file: usize,
    pub lines: RangeInclusive<u32>,
}

pub(super) struct Lookup {
    pub certainty: Certainty,
    /// The index of the test among its function's subtests, or of the nearest one above it that is
    /// known.
    pub subtest: usize,
    site: Site,
    call: Address,
}

impl TestFunction {
    pub fn subtests(&self, package: &PackageSyntax) -> &Subtests {
        self.subtests
            .get_or_init(|| walker::subtests(package, &self.name, self.site.node.node(package)))
    }
}

impl TestIndex {
    pub fn new(texts: impl IntoIterator<Item = Arc<SourceText>>) -> Self {
        Self {
            package: PackageSyntax::new(texts),
            functions: Mutex::default(),
        }
    }

    /// The functions that `go test` runs.
    pub fn tests(&self) -> BTreeSet<&str> {
        self.package.files().flat_map(|file| file.tests()).collect()
    }

    /// Whether `go test` runs a function.
    pub fn is_test(&self, name: &str) -> bool {
        let declarations = self.package.declarations(name);
        declarations
            .into_iter()
            .any(|node| function_name(node).is_some() && is_run(name, node))
    }

    /// Whether the test files declare a test's function. `name` may be that of a subtest.
    pub fn has_function(&self, name: &str) -> bool {
        self.function(name).is_some()
    }

    /// Whether a function declares, around its subtests, anything but tables and helpers. True if
    /// that cannot be told.
    pub fn has_fixture(&self, name: &str) -> bool {
        self.function(name).is_none_or(|function| {
            let code = function.site.node.node(&self.package);
            // Ginkgo shuffles the outermost containers, so specs share state only within one.
            let runs_specs = code
                .descendants()
                .any(|node| callee_name(node) == ginkgo::STARTER);
            function.is_ambiguous || (!runs_specs && has_fixture(code))
        })
    }

    /// Where a function's rows come from, if it starts one subtest for each and no other.
    pub fn row_source(&self, name: &str) -> Option<RowSource> {
        row_source(self.function(name)?.site.node.node(&self.package))
    }

    /// Whether the specs in a container may leave something for each other. True if that cannot be
    /// told.
    pub fn container_has_state(&self, name: &str) -> bool {
        self.function(name).is_none_or(|function| {
            let subtests = function.subtests(&self.package);
            subtests.named(name).is_none_or(|index| {
                let call = subtests.all[index].subtest.call.node(&self.package);
                !subtests.twins(index).is_empty() || ginkgo::has_lasting_variable(call)
            })
        })
    }

    /// Whether a test's function, or a helper or suite that it names, holds some words.
    pub fn may_use(&self, test: &str, words: &str) -> bool {
        if !self.mentions(words) {
            return false;
        }
        let meanings = DeclarationsByName::new(&self.package);
        let functions = self.package.declarations(function_of(test)).into_iter();
        functions
            .flat_map(|function| meanings.reach(function, &FxHashSet::default()))
            .any(|node| memmem::find(node.bytes(), words.as_bytes()).is_some())
    }

    /// Whether any file holds the text `//noren:keep`. It parses nothing.
    pub fn may_have_keep_marks(&self) -> bool {
        self.mentions(KEEP_MARK)
    }

    /// Whether any file holds some text. It parses nothing, and so finds comments too.
    pub fn mentions(&self, words: &str) -> bool {
        let mut texts = self.package.texts();
        texts.any(|text| memmem::find(text.bytes(), words.as_bytes()).is_some())
    }

    /// How often a name occurs in code.
    pub fn uses(&self, name: &str) -> usize {
        let files = self.package.files_with(name);
        files.map(|file| file.uses(name)).sum()
    }

    /// Finds where a test is written, from its name and those of its subtests, outermost first.
    /// `may_exist` may rule out that a test of some full name ran, which settles more places.
    pub fn find(&self, levels: &[&str], may_exist: &dyn Fn(&str) -> bool) -> Option<TestPlace> {
        let function = self.function(levels.first()?)?;
        let lookup = self.look_up(&function, levels, may_exist)?;
        Some(self.place(&lookup, &function))
    }

    pub(super) fn look_up(
        &self,
        function: &TestFunction,
        levels: &[&str],
        may_exist: &dyn Fn(&str) -> bool,
    ) -> Option<Lookup> {
        let name = levels.join("/");
        let mut lookup = Lookup {
            certainty: Certainty::Exact,
            subtest: ROOT,
            site: function.site,
            call: function.site.node,
        };
        if function.is_ambiguous {
            lookup.certainty = Certainty::Within;
        } else if name != function.name {
            let subtests = function.subtests(&self.package);
            lookup = match subtests.named(&name) {
                Some(index) => listed(subtests, index, may_exist),
                None => unlisted(subtests, &name, levels.last()?, may_exist),
            };
        }
        Some(lookup)
    }

    pub(super) fn function(&self, name: &str) -> Option<Arc<TestFunction>> {
        let name = function_of(name);
        let functions = || {
            self.functions
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = functions().get(name) {
            return known.clone();
        }
        let mut declarations = self.package.declarations(name);
        declarations.retain(|&node| !name.contains('.') && function_name(node).is_some());
        let function = declarations.first().map(|&node| {
            Arc::new(TestFunction {
                name: name.to_owned(),
                site: function_site(node, &self.package),
                is_ambiguous: declarations.len() > 1,
                subtests: OnceLock::new(),
            })
        });
        functions()
            .entry(name.to_owned())
            .or_insert(function)
            .clone()
    }

    fn place(&self, lookup: &Lookup, test: &TestFunction) -> TestPlace {
        let site = lookup.site;
        let node = site.node.node(&self.package);
        let text = &node.tree.text;
        let label = site.label.map_or(node, |label| label.node(&self.package));
        let line = text.line_at(label.range().start);
        let mut holder = node.ancestors().last().unwrap_or(node);
        let function = test.site.node.node(&self.package);
        let is_above = site.node.file == test.site.node.file && holder.index < function.index;
        if is_above && holder.is("var_declaration") {
            holder = function;
        }
        let own_lines = text.line_at(node.range().start)..=line;
        let call = lookup.call.node(&self.package);
        let call_line = call.tree.text.line_at(call.range().start);
        let keep = self.package.file(site.node.file).keep_reason(own_lines);
        let keep = keep.or(self
            .package
            .file(lookup.call.file)
            .keep_reason(call_line..=call_line));
        TestPlace {
            certainty: lookup.certainty,
            file: site.node.file,
            form: site.form,
            range: node.range(),
            line,
            function: text.lines_of(&holder.range()),
            keep: keep.cloned(),
            row_loop: (site.form == TestForm::TableRow).then(|| RowLoop {
                file: lookup.call.file,
                lines: lines_of_loop_around(call),
            }),
        }
    }
}

impl Lookup {
    fn at(subtests: &Subtests, index: usize) -> Self {
        let subtest = &subtests.all[index].subtest;
        Self {
            certainty: match subtest.placement {
                SubtestPlacement::Own => Certainty::Exact,
                _ => Certainty::Within,
            },
            subtest: index,
            site: subtest.site,
            call: subtest.call,
        }
    }

    fn within_call(call: Address, subtest: usize) -> Self {
        Self {
            certainty: Certainty::Within,
            subtest,
            site: Site {
                form: TestForm::RunCall,
                node: call,
                label: None,
            },
            call,
        }
    }

    fn within(self) -> Self {
        Self {
            certainty: Certainty::Within,
            ..self
        }
    }
}

/// The lines of the loop around a call, from its brace on, as its header may hold the whole table.
fn lines_of_loop_around(call: Node<'_>) -> RangeInclusive<u32> {
    let around = call.ancestors().find(|node| node.is("for_statement"));
    let code = around.and_then(|it| it.field("body")).unwrap_or(call);
    code.tree.text.lines_of(&code.range())
}

/// The outermost of a subtest and its parents that may not be the one that got the name.
fn first_in_doubt(
    subtests: &Subtests,
    index: usize,
    may_exist: &dyn Fn(&str) -> bool,
) -> Option<usize> {
    std::iter::successors(Some(index), |&index| subtests.all[index].parent)
        .filter(|&index| !subtests.twins(index).is_empty() || subtests.has_rival(index, may_exist))
        .last()
}

fn listed(subtests: &Subtests, index: usize, may_exist: &dyn Fn(&str) -> bool) -> Lookup {
    let Some(doubtful) = first_in_doubt(subtests, index, may_exist) else {
        return Lookup::at(subtests, index);
    };
    let parent = subtests.all[doubtful].parent.unwrap_or(ROOT);
    let mut calls: Vec<Option<Address>> = vec![Some(subtests.all[doubtful].subtest.call)];
    let twins = subtests.twins(doubtful).iter();
    calls.extend(twins.map(|&twin| Some(subtests.all[twin].subtest.call)));
    if subtests.has_rival(doubtful, may_exist) {
        calls.push(subtests.only_partial_call(parent));
    }
    match calls[0] {
        Some(call) if calls.iter().all_equal() => Lookup::within_call(call, doubtful),
        _ => Lookup::at(subtests, parent).within(),
    }
}

fn unlisted(
    subtests: &Subtests,
    name: &str,
    last_level: &str,
    may_exist: &dyn Fn(&str) -> bool,
) -> Lookup {
    let mut matches = subtests.name_matches(name).peekable();
    let deepest = matches.peek().map_or(ROOT, |matched| matched.parent);
    let matched = matches.find(|matched| !matched.groups.is_empty());
    let parent = matched.as_ref().map_or(deepest, |matched| matched.parent);
    if let Some(matched) = matched
        && first_in_doubt(subtests, parent, may_exist).is_none()
        && let Some(inside) = among(subtests, &matched, last_level)
    {
        return inside;
    }
    listed(subtests, parent, may_exist).within()
}

fn among(subtests: &Subtests, matched: &NameMatches<'_>, last_level: &str) -> Option<Lookup> {
    let members = matched.groups.iter().copied().flatten();
    let mut own = members
        .filter(|&&index| subtests.all[index].subtest.placement != SubtestPlacement::Foreign);
    let first = *own.next()?;
    let subtest = &subtests.all[first].subtest;
    if subtest.placement == SubtestPlacement::Unread {
        return None;
    }
    if own.next().is_some() {
        return subtests
            .only_partial_call(matched.parent)
            .map(|call| Lookup::within_call(call, first));
    }
    match &subtest.name {
        // What is known of its name fits, and that of no other does.
        SubtestName::Partial(pattern)
            if pattern.has_text() && matched.rest == last_level && pattern.fits(last_level) =>
        {
            Some(Lookup::at(subtests, first))
        }
        _ => Some(Lookup::at(subtests, first).within()),
    }
}
