//! The value that every question and task starts from.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::lazy::Lazy;
use super::traces::current_traces;
use super::weak::weak_tests;
use super::{Changed, CommitDiff};
use crate::analysis::{
    Analysis, Checkers, Evidence, FactMatrix, FileLookup, IgnoredCalls, Traces, WeakTests, WhatIf,
};
use crate::gotool::{Downloads, GoArguments, Invocations, Toolchain, hash_of_lister};
use crate::model::{
    BlockSet, Facts, FileId, IdVec, Level, NodeId, PackageId, RunFlags, Suite, TestId, TestSet,
    Trace,
};
use crate::source::SourceState;
use crate::store::mutants::{self, BuildFilter, CurrentProject};
use crate::store::{DropsAndPins, Store, reports};
use crate::syntax::TestCode;
use crate::workspace::Loaded;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub level: Level,
    /// The commit to compare with.
    pub since: Option<String>,
    /// The user's flags for `go`, which win over the recorded ones.
    pub go_flags: GoArguments,
    pub downloads: Downloads,
}

/// A loaded recording with its analysis, in which every id is of one numbering. It never changes:
/// a new one takes its place whole.
///
/// The parts that only some questions need are read or worked out on first use, and then stay as
/// they are. Cloning is cheap, and clones share them.
#[derive(Clone, Default)]
pub struct Session {
    loaded: Arc<Loaded>,
    settings: Settings,
    analysis: Arc<Analysis>,
    since: Lazy<CommitDiff>,
    changed: Lazy<Changed>,
    evidence: Lazy<Evidence>,
    checkers: Lazy<Arc<Checkers>>,
    facts: Arc<OnceLock<Arc<FactMatrix>>>,
    weak: Arc<OnceLock<WeakTests>>,
    hollow: Arc<OnceLock<BlockSet>>,
    traces: Arc<OnceLock<Traces>>,
    /// The code of each package's tests, in their order.
    test_code: Arc<IdVec<PackageId, OnceLock<Vec<Option<TestCode>>>>>,
    /// The user's pins and drops. They go by name, so they outlive any numbering.
    choices: Lazy<Arc<DropsAndPins>>,
    pins: Lazy<TestSet>,
    after_drops: Lazy<AfterDrops>,
}

pub struct AfterDrops {
    /// The analysis without the dropped tests. Its ids are the session's.
    pub analysis: Arc<Analysis>,
    pub what_if: WhatIf,
}

impl Session {
    pub fn new(loaded: Arc<Loaded>, settings: Settings) -> Self {
        let analysis = Arc::new(Analysis::of(loaded.coverage.clone(), settings.level));
        let packages = loaded.coverage.packages.iter();
        Self {
            test_code: Arc::new(packages.map(|_| OnceLock::new()).collect()),
            loaded,
            settings,
            analysis,
            ..Self::default()
        }
    }

    /// The session for another load, or other settings. It is this one again if neither differs.
    pub fn successor(&self, loaded: Arc<Loaded>, settings: Settings) -> Self {
        if Arc::ptr_eq(&loaded, &self.loaded) && settings == self.settings {
            return self.clone();
        }
        Self {
            choices: self.choices.clone(),
            ..Self::new(loaded, settings)
        }
    }

    /// This session as if no commit had been named.
    pub fn without_diff(&self) -> Self {
        let mut whole = self.clone();
        whole.settings.since = None;
        whole
    }

    /// This session for work that the user has asked for, which may download what it needs.
    pub fn allowing_downloads(&self) -> Self {
        let mut allowing = self.clone();
        allowing.settings.downloads = Downloads::Allowed;
        allowing
    }

    /// This session with other choices in place of the stored ones.
    pub fn with_choices(&self, choices: Arc<DropsAndPins>) -> Self {
        Self {
            choices: Lazy::known(choices),
            pins: Lazy::default(),
            after_drops: Lazy::default(),
            ..self.clone()
        }
    }

    /// This session with the facts that a run has just gathered, beside the recorded ones.
    pub fn with_facts(&self, gathered: &BTreeMap<NodeId, Facts>) -> Self {
        Self {
            facts: Arc::new(OnceLock::from(self.number_facts(gathered))),
            weak: Arc::new(OnceLock::from(weak_tests(
                &self.loaded,
                self.suite(),
                gathered,
            ))),
            hollow: Arc::default(),
            ..self.clone()
        }
    }

    /// This session with the traces that a run has just gathered, beside the recorded ones.
    pub fn with_traces(&self, gathered: &BTreeMap<NodeId, Arc<Trace>>) -> Self {
        Self {
            traces: Arc::new(OnceLock::from(current_traces(&self.loaded, gathered))),
            ..self.clone()
        }
    }

    /// This session with the stored evidence to be read again, as after altered code has run.
    pub fn with_evidence_read_again(&self) -> Self {
        Self {
            evidence: Lazy::default(),
            checkers: Lazy::default(),
            ..self.clone()
        }
    }

    /// This session with other evidence in place of the stored one.
    pub fn with_evidence(&self, evidence: Evidence) -> Self {
        Self {
            evidence: Lazy::known(evidence),
            checkers: Lazy::default(),
            ..self.clone()
        }
    }

    /// Works out every part but the evidence, so that none takes time later. A failure shows when
    /// its part is used.
    pub fn prepare(&self) {
        let _ = self.changed();
        self.facts();
        self.hollow_blocks();
        let _ = self.pins();
        let _ = self.after_drops();
    }

    /// Whether an id means the same in both sessions.
    pub fn has_same_ids(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.analysis, &other.analysis)
    }

    /// Whether both sessions have the same ids, evidence and pins, and so give the same plan.
    pub fn has_same_advice(&self, other: &Self) -> bool {
        self.has_same_ids(other)
            && self.has_same_evidence(other)
            && self.pins().ok() == other.pins().ok()
    }

    pub fn has_same_evidence(&self, other: &Self) -> bool {
        self.evidence.is_shared_with(&other.evidence)
    }

    pub fn loaded(&self) -> &Arc<Loaded> {
        &self.loaded
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The analysis of all tests, as recorded.
    pub fn analysis(&self) -> &Arc<Analysis> {
        &self.analysis
    }

    pub fn suite(&self) -> &Arc<Suite> {
        &self.analysis.suite
    }

    /// The differences from the commit of `--since`. `None` if no commit was named.
    pub fn since(&self) -> Result<Option<&CommitDiff>> {
        let Some(reference) = &self.settings.since else {
            return Ok(None);
        };
        self.since
            .get(|| CommitDiff::new(&self.loaded, reference))
            .map(Some)
    }

    /// The blocks, files and tests that `--since` concerns. `None` if no commit was named.
    pub fn changed(&self) -> Result<Option<&Changed>> {
        let Some(since) = self.since()? else {
            return Ok(None);
        };
        self.changed
            .get(|| Ok(Changed::new(since, &self.loaded, &self.analysis)))
            .map(Some)
    }

    /// What the tests did on altered code, as far as that still holds.
    pub fn evidence(&self) -> Result<&Evidence> {
        self.evidence.get(|| self.read_evidence(BuildFilter::Any))
    }

    /// Which tests check each line, as far as mutants have shown.
    pub fn checkers(&self) -> Result<&Arc<Checkers>> {
        self.checkers
            .get(|| Ok(Arc::new(Checkers::of(self.evidence()?, self.suite()))))
    }

    pub fn read_evidence(&self, builds: BuildFilter<'_>) -> Result<Evidence> {
        let mut evidence =
            self.with_current(|current| mutants::read(current, &self.loaded.inputs, builds))?;
        if !evidence.files.is_empty() {
            evidence.ignore(&self.ignored_calls()?);
        }
        Ok(evidence)
    }

    pub fn ignored_calls(&self) -> Result<IgnoredCalls> {
        IgnoredCalls::new(&self.loaded.ignored_calls)
    }

    /// Calls `work` with the current sources and tests, which stored evidence is checked against.
    pub fn with_current<T>(&self, work: impl FnOnce(CurrentProject<'_>) -> T) -> T {
        let text_of = |file: FileId| {
            let source = self.loaded.sources.open(file);
            if source.state == SourceState::Found {
                source.text.clone()
            } else {
                None
            }
        };
        work(CurrentProject {
            root: &self.loaded.root,
            suite: self.suite(),
            digests: &|package| self.digests(package),
            text_of: &text_of,
            lister: hash_of_lister(),
        })
    }

    pub fn facts(&self) -> &Arc<FactMatrix> {
        self.facts
            .get_or_init(|| self.number_facts(&BTreeMap::new()))
    }

    /// The tests that were recorded to check nothing.
    pub fn weak_tests(&self) -> &WeakTests {
        self.weak
            .get_or_init(|| weak_tests(&self.loaded, self.suite(), &BTreeMap::new()))
    }

    /// The tests' calls and checks with their values, as far as those are recorded.
    pub fn traces(&self) -> &Traces {
        self.traces
            .get_or_init(|| current_traces(&self.loaded, &BTreeMap::new()))
    }

    /// The blocks that only weak tests run. One with a `//noren:keep` comment is taken at its word.
    pub fn hollow_blocks(&self) -> &BlockSet {
        self.hollow.get_or_init(|| {
            let found = self.weak_tests();
            if found.weak.is_empty() {
                return BlockSet::default();
            }
            found.hollow_blocks(self.suite(), &self.loaded.kept_by_comment(self.suite()))
        })
    }

    fn number_facts(&self, gathered: &BTreeMap<NodeId, Facts>) -> Arc<FactMatrix> {
        let loaded = &self.loaded;
        let find_file = |name: &str| {
            let by_path = || {
                loaded
                    .coverage
                    .files
                    .position(|file| file.recorded.path == name)
            };
            match loaded.coverage.find_file(name).or_else(by_path) {
                Some(file) => FileLookup::Recorded(file),
                None if loaded.excluded.contains(name) => FileLookup::Excluded,
                None => FileLookup::Unknown,
            }
        };
        Arc::new(FactMatrix::new(self.suite(), gathered, find_file))
    }

    /// A test's code. `None` if it is not in its package's test files, which are read once.
    pub fn code_of(&self, test: TestId) -> Option<&TestCode> {
        let suite = self.suite();
        let package = suite.package_id(test);
        let all = self.test_code[package].get_or_init(|| self.loaded.read_tests(suite, package));
        all[test.index() - suite.in_package(package).start.index()].as_ref()
    }

    /// The digest of the code of each of a package's tests.
    fn digests(&self, package: PackageId) -> Vec<Option<String>> {
        let tests = self.suite().in_package(package).iter();
        tests
            .map(|test| Some(self.code_of(test)?.digest.clone()))
            .collect()
    }

    pub fn choices(&self) -> Result<&Arc<DropsAndPins>> {
        self.choices
            .get(|| DropsAndPins::read(&self.loaded.root).map(Arc::new))
    }

    /// The tests that were pinned in the explorer.
    pub fn pins(&self) -> Result<&TestSet> {
        let pins = self.pins.get(|| Ok(self.choices()?.pins(self.suite())))?;
        Ok(pins)
    }

    pub fn after_drops(&self) -> Result<&AfterDrops> {
        self.after_drops.get(|| {
            let drops = self.choices()?.drops(self.suite());
            let mut analysis = self.analysis.clone();
            if drops.contains(&true) {
                analysis = Arc::new(Analysis::without(drops, self.suite().clone()));
            }
            Ok(AfterDrops {
                what_if: WhatIf::between(&self.analysis, &analysis),
                analysis,
            })
        })
    }

    pub fn toolchain(&self) -> Result<Toolchain> {
        Toolchain::of_program("go".as_ref(), &self.loaded.root, self.settings.downloads)
    }

    /// How to start `go` for each package. A rerun replaces stored reports that are not among the
    /// inputs too, so their flags count as well.
    pub fn invocations(&self, toolchain: &Toolchain) -> Invocations {
        let mut recorded = self.recorded_flags();
        let store = Store::of(&toolchain.project.root);
        for path in store.reports() {
            if let Some(package) = reports::package_in(&path)
                && !recorded.contains_key(&package)
                && let Some(about) = reports::about(&path)
            {
                recorded.insert(package, about.flags);
            }
        }
        Invocations::new(
            recorded,
            &self.settings.go_flags,
            &toolchain.environment.flags,
        )
        .with_values()
    }

    /// The invocations for commands that are printed, and run by the user.
    pub fn invocations_to_print(&self) -> Invocations {
        Invocations::new(self.recorded_flags(), &self.settings.go_flags, "")
    }

    /// The recorded flags, by package. A report that states no package is not one of `noren run`,
    /// and so says nothing of flags.
    fn recorded_flags(&self) -> BTreeMap<String, RunFlags> {
        let packages = self.loaded.coverage.packages.iter();
        let recorded =
            packages.filter(|package| package.about.package.is_some() && !package.has_scenarios());
        recorded
            .map(|package| (package.name.clone(), package.about.flags.clone()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestKey;
    use crate::testing::{coverage_of, report};

    #[test]
    fn choices_outlive_a_numbering_and_nothing_else_does() {
        let coverage = coverage_of(&report(
            1,
            &[("A", &[]), ("A/x", &[0]), ("A/y", &[0]), ("B", &[0])],
        ));
        let loaded = Arc::new(Loaded {
            coverage,
            ..Loaded::default()
        });
        let pinned = [TestKey {
            package: "m".to_owned(),
            name: "B".to_owned(),
        }]
        .into();
        let plain = Session::new(loaded.clone(), Settings::default());
        let leaves = plain.with_choices(Arc::new(DropsAndPins {
            pinned,
            ..DropsAndPins::default()
        }));
        assert!(leaves.has_same_ids(&plain));
        assert_eq!(Vec::from_iter(leaves.pins().unwrap()), [TestId::new(2)]);
        assert!(
            leaves
                .successor(loaded.clone(), Settings::default())
                .has_same_advice(&leaves)
        );
        assert!(!leaves.with_evidence_read_again().has_same_advice(&leaves));

        let tops = leaves.successor(
            loaded,
            Settings {
                level: Level::Top,
                ..Settings::default()
            },
        );
        assert!(!tops.has_same_ids(&leaves));
        assert_eq!(Vec::from_iter(tops.pins().unwrap()), [TestId::new(1)]);
    }
}
