//! Which tests check nothing, by what their own code was recorded to do.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::model::{
    BlockMask, BlockSet, Checks, EventKind, NodeId, Outcome, Suite, TestEvent, TestId, TestSet,
};

/// A line of a test file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestLine {
    /// The file's name in the package's folder.
    pub file: String,
    pub line: u32,
}

/// Why a test that passed is weak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Weakness {
    /// The test neither ran nor read anything of the project.
    RunsNothing,
    /// The test executed no check, and nothing more is known of why.
    NoAssertion,
    OnlyLogs(TestLine),
    /// The test has an assertion, which a loop, a callback or a condition on `cause_line` kept
    /// from running.
    MissedAssertion {
        assertion: TestLine,
        cause: MissedBy,
        cause_line: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissedBy {
    EmptyLoop,
    UncalledFunction,
    Condition,
}

/// How a test with no check can still fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConcurrentUse {
    /// The test starts a goroutine here, so the race detector can fail it.
    Goroutine(TestLine),
    /// The test waits here, so a hang fails it.
    Wait(TestLine),
}

#[derive(Debug, Default)]
pub struct WeakTests {
    pub weak: BTreeMap<TestId, Weakness>,
    /// The tests that execute no check, and are not weak.
    pub concurrent: BTreeMap<TestId, ConcurrentUse>,
    /// The tests whose checks are recorded, for their files as they are now.
    pub recorded: TestSet,
    /// The `recorded` tests that showed no check, and have code without probes.
    pub unfollowed: TestSet,
    /// The entries that executed a check of their own.
    checking: Vec<NodeId>,
}

impl Display for TestLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// An event that counts for a test, with the name of its file.
type FileEvent<'a> = (&'a str, &'a TestEvent);

impl WeakTests {
    /// `checks_of` gives an entry's checks, if they are recorded and still hold.
    pub fn of<'a>(suite: &Suite, checks_of: impl Fn(NodeId) -> Option<&'a Checks>) -> Self {
        let has_check = |node: &NodeId| {
            checks_of(*node).is_some_and(|checks| checks.events().any(|(_, it)| it.kind.is_check()))
        };
        let mut found = Self {
            checking: suite.coverage.nodes.indices().filter(has_check).collect(),
            ..Self::default()
        };
        let mut recorded = Vec::new();
        let mut unfollowed = Vec::new();
        for test in suite.ids() {
            let Some(events) = events_for(suite, test, &checks_of) else {
                continue;
            };
            recorded.push(test);
            if !can_be_weak(suite, test) {
                continue;
            }
            if !was_followed(suite, test, &checks_of) {
                if !events.iter().any(|(_, event)| event.kind.is_check()) {
                    unfollowed.push(test);
                }
                continue;
            }
            if runs_nothing(suite, test, &events) {
                found.weak.insert(test, Weakness::RunsNothing);
            } else if events.iter().any(|(_, event)| may_be_checked(event.kind)) {
                continue;
            } else if let Some(concurrency) = concurrency_in(&events) {
                found.concurrent.insert(test, concurrency);
            } else {
                found.weak.insert(test, why_no_check(&events));
            }
        }
        found.recorded = recorded.into_iter().collect();
        found.unfollowed = unfollowed.into_iter().collect();
        found
    }

    pub fn tests(&self) -> TestSet {
        self.weak.keys().copied().collect()
    }

    /// Whether an entry executed a check of its own, as a parent may while it sets up.
    pub fn has_own_check(&self, node: NodeId) -> bool {
        self.checking.binary_search(&node).is_ok()
    }

    /// The blocks that only weak tests run. The tests in `excused` count as not weak.
    pub fn hollow_blocks(&self, suite: &Suite, excused: &TestSet) -> BlockSet {
        let coverage = &suite.coverage;
        let weak = self.tests().minus(excused);
        if weak.is_empty() {
            return BlockSet::default();
        }
        let blocks_of = |test: TestId| &suite.tests[test].blocks;
        let others = suite.all_tests().minus(&weak);
        let mut checked = BlockMask::union_of(coverage.blocks.len(), others.iter().map(blocks_of));
        for &node in &self.checking {
            checked.add(coverage.nodes[node].entry.counts.blocks());
        }
        let of_weak = BlockMask::union_of(coverage.blocks.len(), weak.iter().map(blocks_of));
        of_weak.to_set().outside(&checked)
    }
}

/// The events of a test and its subtests, and those of its parents that may concern it. `None` if
/// some are not recorded.
fn events_for<'a>(
    suite: &Suite,
    test: TestId,
    checks_of: &impl Fn(NodeId) -> Option<&'a Checks>,
) -> Option<Vec<FileEvent<'a>>> {
    let node = suite.tests[test].node;
    let mut events = Vec::new();
    for inner in suite.coverage.subtree(node) {
        events.extend(checks_of(inner)?.events());
    }
    // What a parent checks before any subtest begins is its own set-up.
    let concerns_subtests = |(_, event): &FileEvent<'_>| match event.kind {
        EventKind::Expectation | EventKind::Read => true,
        EventKind::Comparison | EventKind::Assertion => event.after_subtest,
        EventKind::Goroutine | EventKind::Wait => event.after_subtest,
        _ => false,
    };
    for parent in suite.coverage.self_and_ancestors(node).skip(1) {
        events.extend(checks_of(parent)?.events().filter(concerns_subtests));
    }
    Some(events)
}

/// An Example's check is its output, a fuzz target is there to find a crash, and a later step may
/// check an ordered one.
pub fn can_be_weak(suite: &Suite, test: TestId) -> bool {
    let mut own = suite.coverage.subtree(suite.tests[test].node).iter();
    let has_passed = |node: NodeId| suite.coverage.nodes[node].entry.outcome == Some(Outcome::Pass);
    suite.tests[test].sound
        && suite.name(test).starts_with("Test")
        && suite.ordered_container(test).is_none()
        && own.all(has_passed)
}

/// Whether all of a test's code had probes, and ran. A library may have started a subtest with code
/// of its own, or a flag may have left out all subtests.
fn was_followed<'a>(
    suite: &Suite,
    test: TestId,
    checks_of: &impl Fn(NodeId) -> Option<&'a Checks>,
) -> bool {
    let coverage = &suite.coverage;
    let own = coverage.subtree(suite.tests[test].node).iter();
    own.filter(|&node| coverage.is_leaf(node)).all(|leaf| {
        checks_of(leaf)
            .is_some_and(|checks| checks.has(EventKind::Start) && !checks.has(EventKind::Subtest))
    })
}

/// Whether an event is a check, or hands a result to one that noren cannot follow.
fn may_be_checked(kind: EventKind) -> bool {
    kind.is_check() || kind == EventKind::Write
}

fn runs_nothing(suite: &Suite, test: TestId, events: &[FileEvent<'_>]) -> bool {
    let package = &suite.coverage.packages[suite.package_id(test)];
    let reads = events
        .iter()
        .any(|(_, it)| matches!(it.kind, EventKind::Read | EventKind::Write));
    let uses_files = suite.entries(test).any(|entry| {
        let marks = &entry.marks;
        !marks.opened.is_empty() || marks.builds || marks.unfollowed.is_some()
    });
    suite.tests[test].blocks.is_empty() && !reads && package.about.opens && !uses_files
}

fn first_of(kind: EventKind, events: &[FileEvent<'_>]) -> Option<TestLine> {
    let (file, event) = events.iter().find(|(_, event)| event.kind == kind)?;
    Some(TestLine {
        file: (*file).to_owned(),
        line: event.line,
    })
}

fn concurrency_in(events: &[FileEvent<'_>]) -> Option<ConcurrentUse> {
    first_of(EventKind::Goroutine, events)
        .map(ConcurrentUse::Goroutine)
        .or_else(|| first_of(EventKind::Wait, events).map(ConcurrentUse::Wait))
}

fn why_no_check(events: &[FileEvent<'_>]) -> Weakness {
    let with_cause = |&(file, event): &FileEvent<'_>| {
        let cause = match event.kind {
            EventKind::Loop => MissedBy::EmptyLoop,
            EventKind::Callback => MissedBy::UncalledFunction,
            EventKind::Condition => MissedBy::Condition,
            _ => return None,
        };
        Some((cause, event.line, file.to_owned(), event.assertion_line?))
    };
    // A condition may have let the test through to a loop, so it is the last cause to blame.
    if let Some((cause, cause_line, file, line)) = events.iter().filter_map(with_cause).min() {
        return Weakness::MissedAssertion {
            assertion: TestLine { file, line },
            cause,
            cause_line,
        };
    }
    first_of(EventKind::Log, events).map_or(Weakness::NoAssertion, Weakness::OnlyLogs)
}
