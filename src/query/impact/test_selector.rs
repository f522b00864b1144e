//! Selects one package's tests by what they ran, named and opened.

use std::ops::ControlFlow::{self, Break, Continue};

use super::binary::Binary;
use super::change_impact::{Blocks, ChangedName};
use super::context::ImpactContext;
use super::dependents::Dependents;
use super::selected_tests::SelectedTests;
use super::set_ups::set_ups;
use super::variables::{AffectedState, ChangedVariable};
use crate::gotool::graph::PackageNode;
use crate::model::{BlockSet, PackageId, TestId};
use crate::syntax::{Access, DeclarationKind};

/// The result of a step of selecting tests. It breaks with the reason to run the whole package.
pub(super) type OrWhole = ControlFlow<String>;

pub(super) struct TestSelector<'p> {
    context: &'p ImpactContext<'p>,
    binary: &'p Binary<'p>,
    /// The packages in the test binary itself.
    pub linked: Vec<&'p PackageNode>,
    pub recorded: Option<PackageId>,
    pub chosen: SelectedTests<'p>,
    pub state: AffectedState<'p>,
}

impl<'p> TestSelector<'p> {
    pub fn new(
        context: &'p ImpactContext<'p>,
        binary: &'p Binary<'p>,
        linked: Vec<&'p PackageNode>,
    ) -> Self {
        let own = binary.own;
        let recorded = context.suite.coverage.find_package(&own.import_path);
        Self {
            context,
            binary,
            linked,
            recorded,
            chosen: SelectedTests::new(context.suite, context.tests_of(own)),
            state: AffectedState::new(binary, context.suite, recorded),
        }
    }

    pub fn links(&self, package: &PackageNode) -> bool {
        self.linked
            .iter()
            .any(|linked| std::ptr::eq(*linked, package))
    }

    /// Selects a test, with all its subtests, whose behaviour may have changed.
    pub fn add_test(&mut self, name: &str, why: &str) {
        self.chosen.add_if_written(name, why);
        self.state.add_function(name);
        let coverage = self.binary.coverage();
        if let Some(node) = coverage.find_node(&self.binary.own.import_path, name) {
            self.state.add_test(node);
        }
    }

    pub fn add_edited_code(&mut self, blocks: &Blocks<'p>, function: &BlockSet) -> OrWhole {
        self.ensure_runs_only_in_tests(blocks, "which changed")?;
        self.add_runners(blocks, "")?;
        let suite = self.context.suite;
        for test in self.tests() {
            if suite.tests[test].blocks.count_common(function) > 0
                && self.chosen.counts_allocations(test)
            {
                let name = &blocks.file_name;
                let why = format!("it counts allocations, and runs an edited function in {name}");
                self.add_with_siblings(test, &why);
            }
        }
        Continue(())
    }

    /// Selects the tests that depend on a changed name. `what` is the name, and what happened to
    /// it.
    pub fn add_users(&mut self, changed: &'p ChangedName<'p>, what: &str) -> OrWhole {
        let dependents = Dependents::of_change(self.binary, changed);
        for blocks in dependents.code.values() {
            self.ensure_runs_only_in_tests(blocks, &format!("which depends on {what}"))?;
        }
        self.add_dependents(dependents, what)
    }

    pub fn add_openers(&mut self, file: &str) {
        let suite = self.context.suite;
        for test in self.tests() {
            if suite
                .entries(test)
                .any(|entry| entry.marks.opened.contains(file))
            {
                self.add_with_siblings(test, &format!("it runs code that opens {file}"));
            }
        }
    }

    /// Selects the tests whose code can start a program, where no recording says which do.
    pub fn add_starters(&mut self, why: &str) -> OrWhole {
        let own = self.binary.files_of(self.binary.own);
        let sites = own.flat_map(|files| files.spelling("exec"));
        let starters =
            Dependents::of_sites(self.binary, sites.filter(|site| site.holder.is_in_tests()));
        if !starters.at_start.is_empty() {
            return Break(
                "its tests start `go`, which may build any code of the project".to_owned(),
            );
        }
        for test in starters.tests {
            self.add_test(test, why);
        }
        Continue(())
    }

    /// Selects the tests that read a variable which the selected tests may change. It repeats, as
    /// those may change more variables.
    pub fn add_readers_of_state(&mut self) -> OrWhole {
        loop {
            let variables = self.state.newly_changed();
            if variables.is_empty() {
                return Continue(());
            }
            for changed in variables {
                self.add_readers(&changed)?;
            }
        }
    }

    /// Selects the tests that set a variable which a selected test reads. They are not affected
    /// themselves, so they bring in no readers.
    pub fn add_set_ups(&mut self, recorded: PackageId) {
        if self.chosen.reasons.is_empty() {
            return;
        }
        let suite = self.context.suite;
        let mut unused = set_ups(self.binary, suite, recorded);
        while let Some(at) = unused.iter().position(|set_up| {
            set_up.has_new_reader || set_up.readers.iter().any(|&test| self.chosen.has(test))
        }) {
            let set_up = unused.remove(at);
            for test in set_up.setters {
                let why = format!("it sets {}, which a selected test reads", set_up.variable);
                self.chosen.add_if_written(suite.name(test), &why);
            }
        }
    }

    fn add_readers(&mut self, changed: &ChangedVariable<'p>) -> OrWhole {
        let ChangedVariable { variable, what } = changed;
        let mut readers = self.binary.uses(variable.name);
        // A first value is worked out before any test, and matters only as another way to get at it.
        readers.retain(|site| {
            let is_in_value = site.mention.statement.is_none();
            let usage = site.mention.usage;
            !is_in_value || variable.shape.access(usage) != Access::Read
        });
        let mut dependents = Dependents::of_sites(self.binary, readers);
        // What runs before any test has read nothing of a test's, unless it holds test code.
        dependents.at_start.retain(|holder| {
            let kind = &holder.declaration.kind;
            *kind == DeclarationKind::Damaged || holder.may_hold_cases()
        });
        self.add_dependents(dependents, what)
    }

    fn add_dependents(&mut self, dependents: Dependents<'p>, what: &str) -> OrWhole {
        if let Some(holder) = dependents.at_start.first() {
            let place = format!("{}:{}", holder.file.name, holder.declaration.lines.start());
            return Break(match holder.declaration.kind {
                DeclarationKind::Damaged => {
                    format!("{place} could not be parsed, and may use {what}")
                }
                _ => format!("{place} runs before any test, and depends on {what}"),
            });
        }
        for blocks in dependents.code.values() {
            self.add_runners(blocks, &format!(", which depends on {what}"))?;
        }
        for test in dependents.tests {
            self.add_test(test, &format!("its code depends on {what}"));
        }
        Continue(())
    }

    fn ensure_runs_only_in_tests(&self, blocks: &Blocks<'p>, which: &str) -> OrWhole {
        let mut lines = blocks.lines.iter();
        let outside = lines.find(|(block, _)| self.context.outside_tests.contains(**block));
        match outside {
            Some((_, line)) if self.links(blocks.package) => Break(format!(
                "code outside any test runs {}:{line}, {which}",
                blocks.file_name
            )),
            _ => Continue(()),
        }
    }

    /// Selects the tests that run some blocks. `cause` is added to each reason, after the place
    /// that the test runs.
    fn add_runners(&mut self, blocks: &Blocks<'p>, cause: &str) -> OrWhole {
        let suite = self.context.suite;
        let is_known = self.recorded.is_some_and(|id| {
            let package = &suite.coverage.packages[id];
            // A command that was never built with a file has not run it.
            let has_file = package.files.contains(&blocks.file) || !self.links(blocks.package);
            has_file && !package.about.partial
        });
        if !is_known {
            return Break(format!(
                "it uses {}, which the change reaches, and has no whole recording of it",
                blocks.package.import_path
            ));
        }
        let all = blocks.set();
        let mut shared_place = None;
        for test in self.tests() {
            let ran = &suite.tests[test].blocks;
            if ran.count_common(&all) == 0 {
                continue;
            }
            let place = blocks.first_of(ran).unwrap_or_default();
            self.add_with_siblings(test, &format!("it runs {place}{cause}"));
            shared_place = shared_place.or_else(|| blocks.first_of(&suite.inferred(test)));
        }
        if let Some(place) = shared_place {
            let why = format!(
                "it uses a goroutine or a sync.Once that tests share, and one runs {place}{cause}"
            );
            for test in self.tests() {
                if !suite.inferred(test).is_empty() {
                    self.add_with_siblings(test, &why);
                }
            }
        }
        Continue(())
    }

    fn add_with_siblings(&mut self, test: TestId, why: &str) {
        let node = self.chosen.add_with_siblings(test, why);
        self.state.add_test(node);
    }

    fn tests(&self) -> impl Iterator<Item = TestId> + use<'p> {
        let suite = self.context.suite;
        let recorded = self.recorded.into_iter();
        recorded.flat_map(|package| suite.in_package(package))
    }
}
