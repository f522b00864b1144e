//! The package variables in which the affected tests may leave something else for other tests.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::binary::{Binary, Variable};
use super::dependents::Dependents;
use super::edited_code::{EditedCode, WriteEvidence};
use super::program::NameUse;
use crate::model::{BlockMask, NodeId, PackageId, RecordedVariables, Suite};
use crate::syntax::{Access, Usage};

/// What the affected tests of one package did, and the variables that this may change.
pub(super) struct AffectedState<'p> {
    binary: &'p Binary<'p>,
    suite: &'p Suite,
    /// `None` for a recording that did not watch variables.
    recorded: Option<&'p RecordedVariables>,
    changed_by_any_test: BTreeSet<&'p str>,
    /// The affected tests' functions.
    functions: FxHashSet<String>,
    nodes: FxHashSet<NodeId>,
    /// All blocks that the affected tests ran.
    ran: BlockMask,
    /// Each variable that an affected test changed and that is not given out yet, with that test.
    pending: Vec<(&'p str, NodeId)>,
    given: FxHashSet<String>,
    stores: OnceCell<Vec<(Variable<'p>, Vec<NameUse<'p>>)>>,
}

pub(super) struct ChangedVariable<'p> {
    pub variable: Variable<'p>,
    /// The variable's name and why it counts, for a reason.
    pub what: String,
}

impl<'p> AffectedState<'p> {
    pub fn new(binary: &'p Binary<'p>, suite: &'p Suite, package: Option<PackageId>) -> Self {
        let coverage = &suite.coverage;
        let package = package.map(|id| &coverage.packages[id]);
        let nodes = package.iter().flat_map(|package| package.nodes);
        let changed = nodes.flat_map(|node| &coverage.nodes[node].entry.marks.changed);
        Self {
            binary,
            suite,
            recorded: package.and_then(|package| package.about.variables.as_ref()),
            changed_by_any_test: changed.map(String::as_str).collect(),
            functions: FxHashSet::default(),
            nodes: FxHashSet::default(),
            ran: BlockMask::new(coverage.blocks.len()),
            pending: Vec::new(),
            given: FxHashSet::default(),
            stores: OnceCell::new(),
        }
    }

    /// Whether some variable counts only because the recording did not watch any.
    pub fn has_guessed(&self) -> bool {
        self.recorded.is_none() && !self.given.is_empty()
    }

    pub fn add_function(&mut self, name: &str) {
        self.functions.insert(name.to_owned());
    }

    /// Adds a recorded test, with its parents' own work and its subtests.
    pub fn add_test(&mut self, node: NodeId) {
        let coverage = &self.suite.coverage;
        if self.nodes.contains(&node) && coverage.is_leaf(node) {
            return;
        }
        for test in self.suite.under(node) {
            if !self.nodes.insert(self.suite.tests[test].node) {
                continue;
            }
            self.ran.add(&self.suite.tests[test].blocks);
            let own = self.suite.tests[test].node;
            for node in coverage
                .self_and_ancestors(own)
                .chain(coverage.descendants(own))
            {
                let changed = &coverage.nodes[node].entry.marks.changed;
                self.pending
                    .extend(changed.iter().map(|key| (key.as_str(), node)));
            }
        }
        self.add_function(coverage.nodes[node].entry.function());
    }

    /// The variables that may now get other values, and that no earlier call has given.
    pub fn newly_changed(&mut self) -> Vec<ChangedVariable<'p>> {
        if self.functions.is_empty() {
            return Vec::new();
        }
        let mut found = Vec::new();
        for (key, node) in std::mem::take(&mut self.pending) {
            if !self.given.contains(key)
                && let Some(variable) = self.binary.variable_named(key)
            {
                let test = &self.suite.coverage.nodes[node].entry.name;
                self.give(variable, &format!("which {test} changes"), &mut found);
            }
        }

        let evidence = WriteEvidence {
            recorded: self.recorded,
            changed_by_any_test: &self.changed_by_any_test,
        };
        let edited = EditedCode::find(self.binary, &evidence, &self.ran);
        let mut sites = edited.writes;
        for (variable, least) in self.doubtful_variables(&edited.assigned_types) {
            let may_change = |site: &NameUse<'p>| {
                variable.shape.access(site.mention.usage) >= least && self.was_run(*site)
            };
            if !self.given.contains(&variable.key()) {
                let site = self.binary.uses(variable.name).into_iter().find(may_change);
                sites.extend(site.map(|site| (variable, site)));
            }
        }
        sites.extend(self.stores_that_left_no_trace());
        for (variable, site) in sites {
            let place = format!("{}:{}", site.holder.file.name, site.mention.at.line);
            self.give(
                variable,
                &format!("which may be changed at {place}"),
                &mut found,
            );
        }
        found
    }

    /// The places where the affected tests stored a value. If that was the value that the variable
    /// had, or they put that one back, no change was seen, and yet the edit may make one.
    fn stores_that_left_no_trace(&self) -> Vec<(Variable<'p>, NameUse<'p>)> {
        let mut found = Vec::new();
        for (variable, stores) in self.stores.get_or_init(|| stores_in(self.binary)) {
            let site = stores.iter().find(|&&site| self.was_run(site));
            found.extend(site.map(|&site| (*variable, site)));
        }
        found
    }

    fn give(&mut self, variable: Variable<'p>, why: &str, found: &mut Vec<ChangedVariable<'p>>) {
        if self.given.insert(variable.key()) {
            let what = format!("{}, {why}", variable.name.word);
            found.push(ChangedVariable { variable, what });
        }
    }

    /// The variables of which the marks do not tell all, each with the least access that counts as
    /// a change. `assigned_types` are those whose fields the edited code assigns to.
    fn doubtful_variables(&self, assigned_types: &BTreeSet<String>) -> Vec<(Variable<'p>, Access)> {
        let Some(recorded) = self.recorded else {
            let all = self.binary.variables().into_iter();
            return all.map(|variable| (variable, Access::Escape)).collect();
        };
        let holders = assigned_types
            .iter()
            .flat_map(|held| recorded.holders.get(held));
        let open = holders.flatten().chain(&recorded.unseen);
        let open = open.map(|key| (key.as_str(), Access::Escape));
        // A test that stores the value which an earlier test left is not seen to change it.
        let assigned = (self.changed_by_any_test.iter()).map(|&key| (key, Access::Write));
        let with_variable = |(key, least)| Some((self.binary.variable_named(key)?, least));
        open.chain(assigned).filter_map(with_variable).collect()
    }

    fn was_run(&self, site: NameUse<'p>) -> bool {
        if let Some(block) = self.binary.block_at(site) {
            return self.ran.contains(block);
        }
        if site.mention.statement.is_none() {
            return false;
        }
        if let Some(blocks) = self.binary.blocks_of(site.holder) {
            return blocks.iter().any(|block| self.ran.contains(block));
        }
        if !site.holder.is_in_tests() {
            return true;
        }
        let users = Dependents::of_sites(self.binary, [site]);
        users.at_start.iter().any(|holder| holder.may_hold_cases())
            || users
                .tests
                .iter()
                .any(|&test| self.functions.contains(test))
    }
}

/// Finds each package variable's stores. A test's own code that puts the old value back is left
/// out, as no edit elsewhere can undo that.
fn stores_in<'p>(binary: &'p Binary<'p>) -> Vec<(Variable<'p>, Vec<NameUse<'p>>)> {
    let mut found = Vec::new();
    for variable in binary.variables() {
        let mut stores = Vec::new();
        let uses = binary.uses(variable.name);
        for of_holder in uses.chunk_by(|a, b| a.holder == b.holder) {
            if !of_holder[0].holder.is_in_tests() || !restores(variable, of_holder) {
                stores.extend(
                    of_holder
                        .iter()
                        .filter(|&&site| variable.is_stored_at(site)),
                );
            }
        }
        if !stores.is_empty() {
            found.push((variable, stores));
        }
    }
    found
}

/// Whether one function copies a variable, and has two stores of which one takes only a local
/// value, as in `old := limit; limit = 1; defer func() { limit = old }()`.
fn restores(variable: Variable<'_>, uses: &[NameUse<'_>]) -> bool {
    let stores = Vec::from_iter(uses.iter().filter(|&&site| variable.is_stored_at(site)));
    let names_nothing_else = |site: &NameUse<'_>| {
        let mut mentions = site.holder.declaration.mentions.iter();
        !mentions
            .any(|other| other.statement == site.mention.statement && other.at > site.mention.at)
    };
    let is_saved = |site: &NameUse<'_>| {
        matches!(site.mention.usage, Usage::Whole | Usage::Part) && names_nothing_else(site)
    };
    stores.len() > 1 && uses.iter().any(is_saved) && stores.into_iter().any(names_nothing_else)
}
