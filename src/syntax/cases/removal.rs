//! A package's test files without some tests, and without what only those used.

use std::collections::{BTreeMap, BTreeSet};

use super::coupling::Couplings;
use super::ginkgo;
use super::index::{Certainty, TestIndex};
use super::subtests::{SubtestPlacement, Subtests, TestForm};
use super::why_not_deletable::{WhyNotDeletable, code_to_cut, is_named_by_position};
use crate::syntax::cut;
use crate::syntax::declarations::{directives, imports};
use crate::syntax::names::{References, names_used_in, top_of};
use crate::syntax::names::{declared_by, local_declaration};
use crate::syntax::tree::{Node, Tree};
use crate::syntax::unused::{DeletedCode, PackageNames};

/// The methods of `testing.T` that check nothing.
const NO_CHECKS: &str =
    "Cleanup Context Helper Log Logf Name Parallel Setenv Skip SkipNow Skipf TempDir";

pub struct RemovalTarget<'a> {
    /// A test's name and those of its subtests, outermost first.
    pub levels: Vec<&'a str>,
    pub delete_when: DeleteWhen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeleteWhen {
    /// The test goes, with all its subtests.
    Always,
    /// The test goes, unless it has subtests, of which the recording then knows nothing.
    IfLeaf,
    /// A parent, which goes if no subtest is left in it.
    IfChildless,
    /// A parent, which goes if it then checks nothing either.
    IfNoChecksLeft,
}

#[derive(Debug, Default)]
pub struct Removal {
    /// The new text of each file that changes, by its index. `None` if the file goes.
    pub texts: BTreeMap<usize, Option<Vec<u8>>>,
    /// The parents that go, by their index among the targets.
    pub parents: Vec<usize>,
    /// The package-level names that go.
    pub helpers: BTreeSet<String>,
}

/// Why each target that cannot go cannot, by its index.
pub type UndeletableTargets = BTreeMap<usize, WhyNotDeletable>;

struct Remover<'a> {
    index: &'a TestIndex,
    references: References<'a>,
    couplings: Couplings<'a>,
    gone: DeletedCode<'a>,
    /// The code of each target that must go.
    deleted: BTreeMap<usize, Node<'a>>,
}

/// A subtest that was looked up.
#[derive(Clone, Copy)]
struct SubtestRef<'s> {
    subtests: &'s Subtests,
    at: usize,
}

impl DeleteWhen {
    fn is_firm(self) -> bool {
        matches!(self, Self::Always | Self::IfLeaf)
    }
}

impl TestIndex {
    /// The paths that the test files import, whatever their build tags.
    pub fn import_paths(&self) -> BTreeSet<&str> {
        let all = self.package.files().flat_map(|file| imports(&file.tree));
        all.map(|import| import.path).collect()
    }

    /// Why each target cannot be cut out, whichever others go with it.
    pub fn undeletable_targets(
        &self,
        targets: &[RemovalTarget<'_>],
        may_exist: &dyn Fn(&str) -> bool,
    ) -> UndeletableTargets {
        let mut remover = Remover::new(self);
        let mut refusals_in_code = UndeletableTargets::new();
        for (number, target) in targets.iter().enumerate() {
            let code = self.with_subtest(target, may_exist, |test| {
                remover.code_of(test, target.delete_when)
            });
            if let Err(why_not) = code {
                refusals_in_code.insert(number, why_not);
            }
        }
        refusals_in_code
    }

    /// Cuts the targets out of the files' texts, with what only they used. A parent must come after
    /// its subtests. `may_exist` is as for [`Self::find`].
    pub fn remove(
        &self,
        targets: &[RemovalTarget<'_>],
        may_exist: &dyn Fn(&str) -> bool,
        names: &PackageNames,
    ) -> Result<Removal, UndeletableTargets> {
        let mut remover = Remover::new(self);
        let mut removal = Removal::default();
        let mut refusals_in_code = UndeletableTargets::new();
        for (number, target) in targets.iter().enumerate() {
            let code = self.with_subtest(target, may_exist, |test| {
                remover.code_of(test, target.delete_when)
            });
            match code {
                Ok(Some(code)) if target.delete_when.is_firm() => {
                    remover.deleted.insert(number, code);
                    remover.take(code);
                }
                Ok(Some(code)) => {
                    removal.parents.push(number);
                    remover.take(code);
                }
                Err(why_not) if target.delete_when.is_firm() => {
                    refusals_in_code.insert(number, why_not);
                }
                Ok(None) | Err(_) => {}
            }
        }
        for &number in remover.deleted.keys() {
            let renames = |test: SubtestRef<'_>| remover.ensure_none_is_renamed(test);
            if let Err(why_not) = self.with_subtest(&targets[number], may_exist, renames) {
                refusals_in_code.insert(number, why_not);
            }
        }
        if !refusals_in_code.is_empty() {
            return Err(refusals_in_code);
        }
        remover.finish(removal, names)
    }

    fn with_subtest<T>(
        &self,
        target: &RemovalTarget<'_>,
        may_exist: &dyn Fn(&str) -> bool,
        ask: impl FnOnce(SubtestRef<'_>) -> Result<T, WhyNotDeletable>,
    ) -> Result<T, WhyNotDeletable> {
        let function = self.function(&target.levels.join("/"));
        let function = function.ok_or(WhyNotDeletable::NotFound)?;
        let lookup = self.look_up(&function, &target.levels, may_exist);
        let lookup = lookup.ok_or(WhyNotDeletable::NotFound)?;
        let subtests = function.subtests(&self.package);
        match lookup.certainty {
            Certainty::Exact => ask(SubtestRef {
                subtests,
                at: lookup.subtest,
            }),
            Certainty::Within if function.is_ambiguous => Err(WhyNotDeletable::NoPlainPlace),
            Certainty::Within => match subtests.all[lookup.subtest].subtest.placement {
                SubtestPlacement::Shared => Err(WhyNotDeletable::MadeWithSiblings),
                _ => Err(WhyNotDeletable::ComputedName),
            },
        }
    }
}

impl<'a> Remover<'a> {
    fn new(index: &'a TestIndex) -> Self {
        Self {
            index,
            references: References::of(&index.package),
            couplings: Couplings::default(),
            gone: DeletedCode::default(),
            deleted: BTreeMap::new(),
        }
    }

    /// The code to cut for a test. `None` for a parent that stays.
    fn code_of(
        &mut self,
        test: SubtestRef<'_>,
        delete_when: DeleteWhen,
    ) -> Result<Option<Node<'a>>, WhyNotDeletable> {
        let subtest = &test.subtests.all[test.at].subtest;
        let code = code_to_cut(subtest, self.index, &self.references, &mut self.couplings)?;
        let goes = match delete_when {
            DeleteWhen::IfLeaf if !self.is_childless(test) => {
                return Err(WhyNotDeletable::HasSubtests);
            }
            DeleteWhen::IfLeaf | DeleteWhen::Always => true,
            DeleteWhen::IfChildless => self.is_childless(test),
            DeleteWhen::IfNoChecksLeft => self.is_childless(test) && self.is_idle(test),
        };
        Ok(goes.then_some(code))
    }

    fn is_gone(&self, test: SubtestRef<'_>) -> bool {
        let site = test.subtests.all[test.at].subtest.site;
        self.gone.has(site.node.node(&self.index.package))
    }

    fn is_childless(&self, parent: SubtestRef<'_>) -> bool {
        let all = &parent.subtests.all;
        all[parent.at].children.iter().all(|&at| {
            all[at].subtest.placement == SubtestPlacement::Foreign
                || self.is_gone(SubtestRef { at, ..parent })
        })
    }

    /// Whether nothing is left in a parent's own code that could fail it.
    fn is_idle(&self, parent: SubtestRef<'_>) -> bool {
        let files = &self.index.package;
        let all = &parent.subtests.all;
        let subtest = &all[parent.at].subtest;
        // A container's set-up runs only for its specs.
        if ginkgo::makes(subtest.call.node(files)) {
            return true;
        }
        let function = match subtest.site.form {
            TestForm::Function => Some(subtest.site.node.node(files)),
            _ => subtest.call.node(files).list("arguments").last(),
        };
        let parameters = function.and_then(|function| function.field("parameters"));
        let Some(&handle) = parameters.map(declared_by).unwrap_or_default().first() else {
            return false;
        };
        self.references.uses_of(handle).all(|name| {
            let method = name.parent().map_or("", |outer| outer.text_of("field"));
            let mut children = all[parent.at].children.iter().map(|&at| &all[at].subtest);
            let starts_child = children.any(|child| {
                child.placement != SubtestPlacement::Foreign
                    && child.call.node(files).contains(name)
            });
            starts_child || self.gone.has(name) || NO_CHECKS.split(' ').any(|known| known == method)
        })
    }

    /// Marks some code as deleted. With the last row of a table go the loops over it.
    fn take(&mut self, code: Node<'a>) {
        self.gone.add(code);
        let Some(rows) = code.parent().filter(|list| list.is("literal_value")) else {
            return;
        };
        if !rows.children().all(|row| self.gone.has(row)) {
            return;
        }
        let mut mentions = Vec::from_iter(rows.parent());
        if let Some(declaration) = rows.ancestors().nth(2)
            && let [variable] = declared_by(declaration)[..]
        {
            mentions.extend(self.references.uses_of(variable));
        }
        for mention in mentions {
            if let Some(clause) = mention.parent().filter(|outer| outer.is("range_clause"))
                && let Some(round) = clause.parent()
                && round.parent().is_some_and(|list| list.is("statement_list"))
            {
                self.gone.add(round);
            }
        }
    }

    fn ensure_none_is_renamed(&self, test: SubtestRef<'_>) -> Result<(), WhyNotDeletable> {
        let files = &self.index.package;
        let all = &test.subtests.all;
        let subtest = &all[test.at].subtest;
        let Some(parent) = all[test.at].parent else {
            return Ok(());
        };
        let is_numbered = subtest.site.form == TestForm::TableRow
            && is_named_by_position(subtest.site.node.node(files), subtest.call.node(files));
        let stays_behind = |&at: &usize| {
            at > test.at
                && all[at].subtest.call == subtest.call
                && !self.is_gone(SubtestRef { at, ..test })
        };
        if is_numbered && all[parent].children.iter().any(stays_behind) {
            return Err(WhyNotDeletable::Numbered);
        }
        Ok(())
    }

    fn finish(
        mut self,
        mut removal: Removal,
        names: &PackageNames,
    ) -> Result<Removal, UndeletableTargets> {
        for helper in self.gone.add_helpers(&self.references) {
            if !helper.is_local() {
                let names = helper.names.iter();
                removal
                    .helpers
                    .extend(names.map(|name| name.text().to_owned()));
            }
        }
        let refusals_in_code = self.targets_leaving_unused_variables();
        if !refusals_in_code.is_empty() {
            return Err(refusals_in_code);
        }
        for (number, file) in self.index.package.files().enumerate() {
            let tree = &file.tree;
            if self.gone.outermost_in(tree).is_empty() {
                continue;
            }
            self.gone.add_imports(tree, &self.references, names);
            let rest = cut::without(tree, &self.gone.outermost_in(tree));
            let stays = self.has_purpose(tree) || has_notes(&rest);
            removal.texts.insert(number, stays.then_some(rest));
        }
        Ok(removal)
    }

    /// Refuses the targets whose deletion leaves a variable unused: those that use it, failing that
    /// those beside it, or else all.
    fn targets_leaving_unused_variables(&self) -> UndeletableTargets {
        let mut refusals_in_code = UndeletableTargets::new();
        let mut variables = Vec::from_iter(self.gone.unused_variables(&self.references));
        variables.sort_by_key(|variable| variable.text());
        for variable in variables {
            let distance = |code: Node<'a>| {
                let mut names = names_used_in(code);
                let uses_it = names.any(|name| local_declaration(name) == Some(variable));
                (!uses_it, top_of(code) != top_of(variable))
            };
            let nearest = self.deleted.values().copied().map(distance).min();
            for (&number, &code) in &self.deleted {
                if Some(distance(code)) == nearest {
                    refusals_in_code.insert(
                        number,
                        WhyNotDeletable::LeavesUnused(variable.text().to_owned()),
                    );
                }
            }
        }
        refusals_in_code
    }

    fn has_purpose(&self, tree: &'a Tree) -> bool {
        let is_needed = |node: Node<'a>| {
            !node.is("package_clause") && !node.is("import_declaration") && !self.gone.has(node)
        };
        let registers = imports(tree)
            .iter()
            .any(|import| import.name == "_" && import.path != "embed");
        let generates = directives(tree)
            .iter()
            .any(|line| line.starts_with(b"//go:generate"));
        tree.declarations().any(is_needed) || registers || generates
    }
}

/// Whether a file with no code has comments below its package clause.
fn has_notes(text: &[u8]) -> bool {
    let lines = text.split(|&byte| byte == b'\n');
    let mut below = lines
        .skip_while(|line| !line.starts_with(b"package "))
        .skip(1);
    below.any(|line| line.starts_with(b"/"))
}
