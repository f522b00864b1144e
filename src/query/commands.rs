//! `go test` commands for some of the tests, with the flags that they were recorded with.

use crate::base::text::{printable, some_of};
use crate::gotool::selector::{self, Narrowing};
use crate::gotool::{Invocation, Invocations, NO_TEST, cases};
use crate::model::{PackageId, TestSet};
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterFlag {
    Run,
    Skip,
}

struct CommandBuilder<'a> {
    session: &'a Session,
    invocations: Invocations,
}

/// The `go test` commands that run some tests. A scenario has none.
pub fn for_tests(session: &Session, tests: &TestSet) -> Vec<String> {
    let speller = CommandBuilder::new(session);
    [speller.running(tests), speller.comments_on_left_out(tests)].concat()
}

/// The `go test` commands that run all tests but `dropped`.
pub fn without(session: &Session, dropped: &TestSet, form: FilterFlag) -> Vec<String> {
    let speller = CommandBuilder::new(session);
    let suite = session.suite();
    let mut lines = Vec::new();
    for package in suite.coverage.packages.indices() {
        let tests = suite.in_package(package).iter();
        let kept: TestSet = tests.filter(|&test| !dropped.contains(test)).collect();
        lines.extend(speller.without(package, &kept, dropped, form));
        lines.extend(speller.comments_on_left_out(&kept));
    }
    lines
}

impl<'a> CommandBuilder<'a> {
    fn new(session: &'a Session) -> Self {
        Self {
            session,
            invocations: session.invocations_to_print(),
        }
    }

    fn running(&self, tests: &TestSet) -> Vec<String> {
        let suite = self.session.suite();
        let mut lines = Vec::new();
        let mut plain = Vec::new();
        for (function, of_function) in tests.split_by(|test| suite.function(test)) {
            if let Some(flag) = cases::flag_for(suite, &of_function) {
                let function = &suite.coverage.nodes[function];
                let package = function.package;
                let mut invocation = self.invocation_of(package);
                invocation.select_cases(flag);
                let pattern = selector::pattern_of(function.entry.function());
                lines.push(self.spell(package, &invocation, Narrowing::Run(&pattern)));
            } else {
                plain.extend(&of_function);
            }
        }
        for batch in selector::batches(suite, &TestSet::from_iter(plain)) {
            let narrowing = batch
                .pattern
                .as_deref()
                .map_or(Narrowing::Whole, Narrowing::Run);
            lines.push(self.line(batch.package, narrowing));
        }
        lines
    }

    /// Shell comments that name the tests which no command runs. Such a test can be in the
    /// recording from before a run with `-skip`.
    fn comments_on_left_out(&self, tests: &TestSet) -> Vec<String> {
        let suite = self.session.suite();
        let mut comments = Vec::new();
        for (package, tests) in suite.by_package(tests) {
            let skipping = self
                .invocations
                .recorded_skipping(&suite.coverage.packages[package].name);
            for test in &tests.filter(|test| skipping.leaves_out(suite.name(test))) {
                let name = printable(suite.name(test));
                comments.push(format!(
                    "# The recorded -skip leaves out {name}, and so its coverage"
                ));
            }
            if let Some(unnamed) = tests.iter().find(|&test| suite.name(test).is_empty()) {
                comments.push(format!(
                    "# No pattern selects the {} scope of {}",
                    suite.label(unnamed),
                    printable(suite.package(unnamed))
                ));
            }
        }
        comments
    }

    fn without(
        &self,
        package: PackageId,
        kept: &TestSet,
        dropped: &TestSet,
        form: FilterFlag,
    ) -> Vec<String> {
        let suite = self.session.suite();
        let about = &suite.coverage.packages[package];
        if about.has_scenarios() {
            let names = some_of(kept.iter().map(|test| suite.name(test)), 20);
            return vec![
                printable(&format!("# Not for go test: {names}, of {}", about.name)).into_owned(),
            ];
        }
        // Stock `-skip` does not reach a framework's cases.
        let has_cases = suite.has_mark(package, |marks| marks.framework.is_some());
        if form == FilterFlag::Skip
            && !has_cases
            && let Some(pattern) = selector::skip_pattern(suite, package, dropped)
        {
            let narrowing = if pattern.is_empty() {
                Narrowing::Whole
            } else {
                Narrowing::Skip(&pattern)
            };
            return vec![self.line(package, narrowing)];
        }
        if kept.is_empty() {
            // Its `init` and `TestMain` still add coverage.
            return vec![self.line(package, Narrowing::Run(NO_TEST))];
        }
        self.running(kept)
    }

    fn line(&self, package: PackageId, narrowing: Narrowing<'_>) -> String {
        self.spell(package, &self.invocation_of(package), narrowing)
    }

    fn invocation_of(&self, package: PackageId) -> Invocation {
        self.invocations
            .of(&self.session.suite().coverage.packages[package].name)
    }

    fn spell(
        &self,
        package: PackageId,
        invocation: &Invocation,
        narrowing: Narrowing<'_>,
    ) -> String {
        let target = self.session.loaded().packages[package]
            .target
            .as_deref()
            .unwrap_or("./...");
        selector::command_line(invocation, narrowing, target)
    }
}
