//! Which of one package's tests some effects reach.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{Break, Continue};

use memchr::memmem;

use super::binary::Binary;
use super::change_impact::{ChangeImpact, ImpactTarget};
use super::context::ImpactContext;
use super::program::Program;
use super::test_selector::{OrWhole, TestSelector};
use crate::base::disk::files_in;
use crate::gotool::Filter;
use crate::gotool::graph::PackageNode;
use crate::model::{KeepReason, PackageId, names_above};
use crate::syntax::TestIndex;

const NEVER_RECORDED: &str = "it was never recorded";

/// What to run of one package. With no tests, it need only be built.
#[derive(Debug, Default)]
pub struct Affected {
    /// Why the whole package is selected, if it is.
    pub whole: Option<String>,
    /// Whether the package has tests, and no recording of them.
    pub is_unrecorded: bool,
    /// Each test's name, and why. A subtest may have a reason of its own, beside its parent's.
    pub tests: BTreeMap<String, String>,
    /// The test functions that are new or were edited since the recording.
    pub edited: BTreeSet<String>,
    /// Whether shared test code or data changed, so that any function may have lost cases.
    pub has_other_cases: bool,
    /// Whether more is selected because the recording does not say which variables tests change.
    pub lacks_variables: bool,
}

impl Affected {
    /// The names to run, each of which stands for its subtests too.
    pub fn outermost(&self) -> impl Iterator<Item = &str> {
        let names = self.tests.keys().map(String::as_str);
        names.filter(|name| !names_above(name).any(|above| self.tests.contains_key(above)))
    }
}

/// What changes are counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChangesFrom {
    Recording,
    /// The recording, and a commit too.
    Commit,
}

/// How far the changes go into the package's test binary.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Nothing,
    Build,
    Code,
}

struct PackageSelector<'p> {
    context: &'p ImpactContext<'p>,
    package: &'p PackageNode,
    files: &'p TestIndex,
    selector: TestSelector<'p>,
    /// Whether the tests build commands, which may hold any code of the project.
    builds: bool,
    reach: Reach,
    /// Whether the change may reach a program that the tests make.
    reaches_programs: bool,
    has_other_cases: bool,
}

pub(super) fn affected<'p>(
    program: &'p Program<'p>,
    package: &'p PackageNode,
    effects: &'p [ChangeImpact<'p>],
    baseline: ChangesFrom,
) -> Option<Affected> {
    let context = program.context;
    let files = context.tests_of(package);
    let recorded = context.suite.coverage.find_package(&package.import_path);
    let builds = recorded.is_some_and(|id| context.suite.has_mark(id, |marks| marks.builds));
    let linked = context.graph.linked(&package.import_path);
    let runnable = if builds {
        context.packages().collect()
    } else {
        linked.clone()
    };
    let binary = Binary::new(program, package, runnable);
    let mut selection = PackageSelector {
        context,
        package,
        files,
        selector: TestSelector::new(context, &binary, linked),
        builds,
        reach: Reach::Nothing,
        reaches_programs: false,
        has_other_cases: false,
    };
    let mut affected = Affected {
        is_unrecorded: package.has_tests() && recorded.is_none(),
        ..Affected::default()
    };
    for effect in effects {
        if let ImpactTarget::Test { package, name } = &effect.target
            && selection.is_own(package)
            && !(effect.is_recorded && recorded.is_some())
            && files.is_test(name)
        {
            affected.edited.insert(name.clone());
        }
    }
    if let Break(why) = selection.select(effects, baseline) {
        let mut targets = effects.iter().map(|effect| &effect.target);
        return Some(Affected {
            has_other_cases: targets.any(|target| selection.may_change_cases(target)),
            whole: package.has_tests().then_some(why),
            ..affected
        });
    }
    affected.lacks_variables = selection.selector.state.has_guessed();
    let tests = selection.selector.chosen.reasons;
    (selection.reach > Reach::Nothing || !tests.is_empty()).then_some(Affected {
        tests,
        has_other_cases: selection.has_other_cases,
        ..affected
    })
}

impl<'p> PackageSelector<'p> {
    fn select(&mut self, effects: &'p [ChangeImpact<'p>], baseline: ChangesFrom) -> OrWhole {
        self.check_recording(baseline)?;
        let path = &self.package.import_path;
        let stated = self.context.suite.coverage.about_by_package.get(path);
        // tobari's reports never name a package without tests, so only noren's show that one is new.
        let is_new = stated.is_none()
            && !self.package.has_tests()
            && !self.context.suite.coverage.about_by_package.is_empty();
        if is_new || stated.is_some_and(|about| about.broken) {
            self.reach = Reach::Build;
        }
        for effect in effects {
            self.apply(&effect.target, &effect.why)?;
        }
        if self.reaches_programs {
            self.add_tests_that_start_go()?;
        }
        self.selector.add_readers_of_state()?;
        if let Some(recorded) = self.selector.recorded {
            self.add_failed_and_outdated_tests(recorded);
            if !effects.is_empty() {
                self.add_unfollowed_tests(recorded);
            }
            if self.reach == Reach::Code {
                if self.context.invocations.may_run_more(path) {
                    return Break(
                        "it was recorded with other flags, which may have left code or tests out"
                            .to_owned(),
                    );
                }
                self.add_unknown_tests(recorded);
            }
            self.selector.add_set_ups(recorded);
        }
        Continue(())
    }

    fn check_recording(&self, baseline: ChangesFrom) -> OrWhole {
        if self.package.has_tests()
            && self.selector.recorded.is_none()
            && baseline == ChangesFrom::Recording
        {
            return Break(NEVER_RECORDED.to_owned());
        }
        if let Some(outside) = self
            .selector
            .linked
            .iter()
            .find(|linked| !self.context.is_below_root(linked))
        {
            return Break(format!(
                "it uses {}, whose changes cannot be seen from here",
                outside.import_path
            ));
        }
        let packages = &self.context.suite.coverage.packages;
        let Some(about) = self.selector.recorded.map(|id| &packages[id].about) else {
            return Continue(());
        };
        if about.failed {
            return Break("it failed last time, outside any test".to_owned());
        }
        if let Some(version) = &about.go_version
            && about.snapshot.is_some()
            && version != self.context.go_version
        {
            return Break(format!("it was recorded with {version}"));
        }
        Continue(())
    }

    fn apply(&mut self, target: &'p ImpactTarget<'p>, why: &str) -> OrWhole {
        self.reaches_programs |= match target {
            ImpactTarget::Code { .. } | ImpactTarget::Dependants(_) => true,
            ImpactTarget::Name(changed) => !changed.is_in_tests,
            _ => false,
        };
        match target {
            ImpactTarget::Everything => return Break(why.to_owned()),
            ImpactTarget::Dependants(package) if self.may_run(package) => {
                return Break(why.to_owned());
            }
            ImpactTarget::OwnTests(package) if self.is_own(package) => {
                return Break(why.to_owned());
            }
            ImpactTarget::Readers(clues) if self.may_read(clues) => return Break(why.to_owned()),
            ImpactTarget::Test { package, name } if self.is_own(package) => {
                self.selector.add_test(name, why);
            }
            ImpactTarget::Code { blocks, function } if self.may_run(blocks.package) => {
                self.note_code(blocks.package);
                self.selector.add_edited_code(blocks, function)?;
            }
            ImpactTarget::Name(changed) if changed.is_in_tests && self.is_own(changed.package) => {
                self.has_other_cases = true;
                self.selector.add_users(changed, why)?;
            }
            ImpactTarget::Name(changed)
                if !changed.is_in_tests && self.may_run(changed.package) =>
            {
                self.note_code(changed.package);
                self.selector.add_users(changed, why)?;
            }
            ImpactTarget::Openers { file, otherwise } => self.add_openers(file, otherwise, why)?,
            ImpactTarget::Build(package) if self.selector.links(package) => {
                self.reach = self.reach.max(Reach::Build);
            }
            _ => {}
        }
        Continue(())
    }

    fn note_code(&mut self, changed: &PackageNode) {
        if self.package.has_tests() || self.selector.links(changed) {
            self.reach = Reach::Code;
        }
    }

    fn add_openers(&mut self, file: &str, otherwise: &'p [ImpactTarget<'p>], why: &str) -> OrWhole {
        let packages = &self.context.suite.coverage.packages;
        let about = self.selector.recorded.map(|id| &packages[id].about);
        if !about.is_some_and(|about| about.opens && !about.partial) {
            self.has_other_cases |= otherwise.iter().any(|target| self.may_change_cases(target));
            return otherwise
                .iter()
                .try_for_each(|target| self.apply(target, why));
        }
        self.selector.add_openers(file);
        if otherwise.iter().any(|target| self.may_change_cases(target)) {
            self.has_other_cases = true;
            self.reaches_programs = true;
            // A test that was skipped has not shown what it opens.
            self.reach = Reach::Code;
        }
        Continue(())
    }

    fn may_change_cases(&self, target: &ImpactTarget<'p>) -> bool {
        match target {
            ImpactTarget::OwnTests(package) => self.is_own(package),
            ImpactTarget::Name(changed) => changed.is_in_tests && self.is_own(changed.package),
            ImpactTarget::Readers(clues) => self.may_read(clues),
            ImpactTarget::Openers { otherwise, .. } => {
                otherwise.iter().any(|target| self.may_change_cases(target))
            }
            _ => false,
        }
    }

    fn is_own(&self, package: &PackageNode) -> bool {
        std::ptr::eq(package, self.package)
    }

    fn may_run(&self, package: &PackageNode) -> bool {
        self.builds || self.selector.links(package)
    }

    /// Whether a Go file of the test binary holds any of some texts.
    fn may_read(&self, clues: &[String]) -> bool {
        let has_clue = |text: Vec<u8>| {
            clues
                .iter()
                .any(|clue| memmem::find(&text, clue.as_bytes()).is_some())
        };
        self.selector.linked.iter().any(|package| {
            files_in(&package.dir).into_iter().any(|path| {
                let name = path.to_string_lossy();
                let is_built =
                    name.ends_with(".go") && (self.is_own(package) || !name.ends_with("_test.go"));
                is_built && std::fs::read(&path).is_ok_and(has_clue)
            })
        })
    }

    /// Selects the tests that may run `go`. What such a test checks may be the build itself.
    fn add_tests_that_start_go(&mut self) -> OrWhole {
        let coverage = &self.context.suite.coverage;
        let recorded = self.selector.recorded.map(|id| &coverage.packages[id]);
        for node in recorded.iter().flat_map(|package| package.nodes) {
            let entry = &coverage.nodes[node].entry;
            if entry.marks.builds {
                let why = "it runs `go`, which may build any code of the project";
                self.selector.add_test(&entry.name, why);
            }
        }
        if self.files.mentions("exec.Command") && self.files.mentions("\"go\"") {
            self.selector
                .add_starters("its code can start a program, which may be `go`")?;
        }
        Continue(())
    }

    fn add_failed_and_outdated_tests(&mut self, recorded: PackageId) {
        let coverage = &self.context.suite.coverage;
        for node in coverage.failures(coverage.packages[recorded].nodes) {
            let name = &coverage.nodes[node].entry.name;
            self.selector
                .chosen
                .add_if_written(name, "it failed last time");
        }
        let path = &self.package.import_path;
        let skipped_then = Filter::skipping(coverage.packages[recorded].about.flags.skip());
        let skipped_now = Filter::skipping(self.context.invocations.of(path).get("skip"));
        for node in coverage.packages[recorded].nodes {
            let entry = &coverage.nodes[node].entry;
            let is_let_in =
                || skipped_then.leaves_out(&entry.name) && skipped_now.admits(&entry.name);
            if entry.needs_rerun() || (entry.outdated && is_let_in()) {
                self.selector
                    .chosen
                    .add_if_written(&entry.name, "what it runs is not known: outdated");
            }
        }
    }

    /// Selects the tests that start a program which the recording does not follow. Such a program
    /// may build, run or read anything in the project.
    fn add_unfollowed_tests(&mut self, recorded: PackageId) {
        let coverage = &self.context.suite.coverage;
        for node in coverage.packages[recorded].nodes {
            let entry = &coverage.nodes[node].entry;
            if let Some(program) = &entry.marks.unfollowed {
                self.selector.chosen.add_if_written(
                    &entry.name,
                    &KeepReason::Unfollowed(program.clone()).to_string(),
                );
            }
        }
    }

    fn add_unknown_tests(&mut self, recorded: PackageId) {
        let suite = self.context.suite;
        for test in suite.in_package(recorded) {
            let unmeasured = suite.tests[test].blocks.is_empty().then_some("unmeasured");
            if let Some(flaw) = suite.unsound_reason(test).or(unmeasured) {
                self.selector.chosen.add(
                    suite.name(test),
                    &format!("what it runs is not known: {flaw}"),
                );
            }
        }
        for name in self.files.tests() {
            if suite
                .coverage
                .find_node(&self.package.import_path, name)
                .is_none()
            {
                self.selector.chosen.add(name, NEVER_RECORDED);
            }
        }
    }
}
