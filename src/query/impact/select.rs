//! Which of one package's tests some effects reach.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{self, Break, Continue};

use memchr::memmem;

use super::context::Context;
use super::effect::{ChangedCode, Effect, Target};
use crate::base::disk::files_in;
use crate::gotool::graph::Vertex;
use crate::model::{BlockSet, Caution, NodeId, PackageId, TestId};
use crate::syntax::TestIndex;

const NEVER_RECORDED: &str = "it was never recorded";

/// What to run of one package. With no tests, it need only be built.
#[derive(Debug, Default)]
pub struct Affected {
    /// Why all of it is.
    pub whole: Option<String>,
    /// Each test's name, and why.
    pub tests: BTreeMap<String, String>,
    /// The test functions that are new or were edited since the recording.
    pub edited: BTreeSet<String>,
    /// Shared test code or data changed, so any function may have lost cases.
    pub has_other_cases: bool,
}

/// What changes are counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Baseline {
    Recording,
    /// That, and a commit.
    Commit,
}

/// How far the changes go into the package's test binary.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Nothing,
    Build,
    Code,
}

/// Breaks with the reason to run the whole package.
type OrWhole = ControlFlow<String>;

struct Selection<'c, 'a> {
    context: &'c Context<'a>,
    package: &'a Vertex,
    recorded: Option<PackageId>,
    files: &'c TestIndex,
    /// The packages in its test binary.
    linked: Vec<&'a Vertex>,
    /// Its tests may build and run any code of the project.
    starts_go: bool,
    reach: Reach,
    tests: BTreeMap<String, String>,
    /// By test function.
    habits: BTreeMap<NodeId, Habits>,
    /// Whether each has state.
    containers: BTreeMap<NodeId, bool>,
}

#[derive(Clone, Copy)]
struct Habits {
    has_fixture: bool,
    /// An edit anywhere in a function can change what escapes to the heap.
    counts_allocations: bool,
}

pub(super) fn affected<'a>(
    context: &Context<'a>,
    package: &'a Vertex,
    effects: &[Effect<'a>],
    baseline: Baseline,
) -> Option<Affected> {
    let files = context.tests_of(package);
    let recorded = context.suite.coverage.find_package(&package.import_path);
    let builds = recorded.is_some_and(|id| context.suite.has_mark(id, |marks| marks.builds));
    let mut selection = Selection {
        context,
        package,
        recorded,
        files,
        linked: context.graph.linked(&package.import_path),
        starts_go: builds || (files.mentions("exec.Command") && files.mentions("\"go\"")),
        reach: Reach::Nothing,
        tests: BTreeMap::new(),
        habits: BTreeMap::new(),
        containers: BTreeMap::new(),
    };
    let mut edited = BTreeSet::new();
    for effect in effects {
        if let Target::Test { package, name } = &effect.target
            && selection.is_own(package)
            && !(effect.is_recorded && selection.recorded.is_some())
            && files.is_test(name)
        {
            edited.insert(name.clone());
        }
    }
    if let Break(why) = selection.select(effects, baseline) {
        let may_change_cases = |effect: &Effect<'a>| match &effect.target {
            Target::OwnTests(package) => selection.is_own(package),
            Target::Readers(clues) => selection.may_read(clues),
            _ => false,
        };
        return Some(Affected {
            has_other_cases: effects.iter().any(may_change_cases),
            whole: package.has_tests().then_some(why),
            tests: BTreeMap::new(),
            edited,
        });
    }
    if selection.reach == Reach::Nothing && selection.tests.is_empty() {
        return None;
    }
    Some(Affected {
        whole: None,
        tests: selection.tests,
        has_other_cases: false,
        edited,
    })
}

impl<'a> Selection<'_, 'a> {
    fn select(&mut self, effects: &[Effect<'a>], baseline: Baseline) -> OrWhole {
        self.check_recording(baseline)?;
        let stated = self
            .context
            .suite
            .coverage
            .stated
            .get(&self.package.import_path);
        if stated.is_some_and(|about| about.broken) {
            self.reach = Reach::Build;
        }
        for effect in effects {
            self.apply(effect)?;
        }
        if let Some(recorded) = self.recorded {
            self.add_failed_and_outdated_tests(recorded);
            if !effects.is_empty() {
                self.add_unfollowed_tests(recorded);
            }
            if self.reach == Reach::Code {
                if self
                    .context
                    .invocations
                    .may_run_more(&self.package.import_path)
                {
                    return Break(
                        "it was recorded with other flags, which may have left code or tests out"
                            .to_owned(),
                    );
                }
                self.add_unknown_tests(recorded);
            }
        }
        Continue(())
    }

    fn check_recording(&self, baseline: Baseline) -> OrWhole {
        if self.package.has_tests() && self.recorded.is_none() && baseline == Baseline::Recording {
            return Break(NEVER_RECORDED.to_owned());
        }
        if let Some(outside) = self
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
        let Some(about) = self.recorded.map(|id| &packages[id].about) else {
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

    fn apply(&mut self, effect: &Effect<'a>) -> OrWhole {
        let why = &effect.why;
        match &effect.target {
            Target::Everything => Break(why.clone()),
            Target::Dependants(package) if self.links(package) => Break(why.clone()),
            Target::OwnTests(package) if self.is_own(package) => Break(why.clone()),
            Target::Code(_) | Target::Dependants(_) if self.starts_go => {
                let change = why.replace("it runs", "there is a change at");
                Break(format!("its tests start `go`, and {change}"))
            }
            Target::Readers(clues) if self.may_read(clues) => Break(why.clone()),
            Target::Test { package, name } if self.is_own(package) => {
                self.add_edited_test(name, why)
            }
            Target::Code(code) if self.links(code.package) => self.add_runners(code, why),
            Target::Build(package) if self.links(package) => {
                self.reach = self.reach.max(Reach::Build);
                Continue(())
            }
            _ => Continue(()),
        }
    }

    fn is_own(&self, package: &Vertex) -> bool {
        std::ptr::eq(package, self.package)
    }

    fn links(&self, package: &Vertex) -> bool {
        self.linked
            .iter()
            .any(|linked| std::ptr::eq(*linked, package))
    }

    /// Whether a Go file of its test binary holds any of some texts.
    fn may_read(&self, clues: &[String]) -> bool {
        let has_clue = |text: Vec<u8>| {
            clues
                .iter()
                .any(|clue| memmem::find(&text, clue.as_bytes()).is_some())
        };
        self.linked.iter().any(|package| {
            files_in(&package.dir).into_iter().any(|path| {
                let name = path.to_string_lossy();
                let is_built =
                    name.ends_with(".go") && (self.is_own(package) || !name.ends_with("_test.go"));
                is_built && std::fs::read(&path).is_ok_and(has_clue)
            })
        })
    }

    /// The first reason stands.
    fn add(&mut self, name: &str, why: &str) {
        self.tests
            .entry(name.to_owned())
            .or_insert_with(|| why.to_owned());
    }

    fn leaves_state(&self, test: TestId) -> bool {
        self.context
            .lasting
            .has_any_of(&self.context.suite.tests[test].blocks)
    }

    fn add_edited_test(&mut self, name: &str, why: &str) -> OrWhole {
        let suite = self.context.suite;
        if let Some(node) = suite.coverage.find_node(&self.package.import_path, name)
            && suite.under(node).iter().any(|test| self.leaves_state(test))
        {
            return Break(format!(
                "{name} changed, and leaves state behind for other tests"
            ));
        }
        if self.files.has_function(name) {
            self.tests.insert(name.to_owned(), why.to_owned());
        }
        Continue(())
    }

    fn add_runners(&mut self, code: &ChangedCode<'_>, why: &str) -> OrWhole {
        let suite = self.context.suite;
        let sees_file = |&id: &PackageId| {
            let package = &suite.coverage.packages[id];
            package.files.contains(&code.file) && !package.about.partial
        };
        let Some(recorded) = self.recorded.filter(sees_file) else {
            return Break(format!(
                "it uses {}, which changed, and has no whole recording of it",
                code.package.import_path
            ));
        };
        let uses_once = self.files.mentions("sync.Once");
        for test in suite.in_package(recorded) {
            let runs = |blocks: &BlockSet| suite.tests[test].blocks.count_common(blocks) > 0;
            let is_affected = runs(&code.blocks)
                || (runs(&code.function) && self.habits(test).counts_allocations);
            if !is_affected {
                continue;
            }
            if uses_once || self.leaves_state(test) {
                return Break(format!(
                    "{} runs changed code, and leaves state behind for other tests",
                    suite.name(test)
                ));
            }
            let node = if self.shares_fixture(test) {
                suite.function(test)
            } else {
                self.container_with_state(test)
                    .unwrap_or(suite.tests[test].node)
            };
            self.add(&suite.coverage.nodes[node].entry.name, why);
        }
        self.reach = Reach::Code;
        Continue(())
    }

    fn habits(&mut self, test: TestId) -> Habits {
        let suite = self.context.suite;
        *self
            .habits
            .entry(suite.function(test))
            .or_insert_with(|| Habits {
                has_fixture: self.files.has_fixture(suite.name(test)),
                counts_allocations: self.files.may_use(suite.name(test), "AllocsPerRun"),
            })
    }

    /// Whether a subtest could leave something behind for its siblings or its parent.
    fn shares_fixture(&mut self, test: TestId) -> bool {
        let suite = self.context.suite;
        let mut parents = suite.coverage.lineage(suite.tests[test].node).skip(1);
        parents.any(|node| !suite.coverage.nodes[node].entry.counts.blocks().is_empty())
            || self.habits(test).has_fixture
    }

    /// For a framework's case, its outermost container if that has state.
    fn container_with_state(&mut self, test: TestId) -> Option<NodeId> {
        let suite = self.context.suite;
        let nodes = &suite.coverage.nodes;
        let function = suite.function(test);
        nodes[function].entry.marks.framework.as_ref()?;
        let mut lineage = suite.coverage.lineage(suite.tests[test].node);
        let container = lineage.find(|&node| nodes[node].parent == Some(function))?;
        let has_state = self
            .containers
            .entry(container)
            .or_insert_with(|| self.files.container_has_state(&nodes[container].entry.name));
        has_state.then_some(container)
    }

    fn add_failed_and_outdated_tests(&mut self, recorded: PackageId) {
        let coverage = &self.context.suite.coverage;
        for node in coverage.failures(coverage.packages[recorded].nodes) {
            let name = &coverage.nodes[node].entry.name;
            if self.files.has_function(name) {
                self.add(name, "it failed last time");
            }
        }
        for node in coverage.packages[recorded].nodes {
            let entry = &coverage.nodes[node].entry;
            if entry.needs_rerun() && self.files.has_function(&entry.name) {
                self.add(&entry.name, "what it runs is not known: outdated");
            }
        }
    }

    /// Such a program may build, run or read anything in the project.
    fn add_unfollowed_tests(&mut self, recorded: PackageId) {
        let coverage = &self.context.suite.coverage;
        for node in coverage.packages[recorded].nodes {
            let entry = &coverage.nodes[node].entry;
            if let Some(program) = &entry.marks.unfollowed
                && self.files.has_function(&entry.name)
            {
                self.add(
                    &entry.name,
                    &Caution::Unfollowed(program.clone()).to_string(),
                );
            }
        }
    }

    fn add_unknown_tests(&mut self, recorded: PackageId) {
        let suite = self.context.suite;
        for test in suite.in_package(recorded) {
            let unmeasured = suite.tests[test].blocks.is_empty().then_some("unmeasured");
            if let Some(flaw) = suite.flaw(test).or(unmeasured) {
                self.add(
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
                self.add(name, NEVER_RECORDED);
            }
        }
    }
}
