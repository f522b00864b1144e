//! Every test's facts under one numbering, and the conditions that only ever came out one way.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use crate::model::{
    BitMask, BlockId, BlockSet, Coverage, Fact, FactId, FactNumbering, FactSet, FactSite, Facts,
    FileId, IdVec, NodeId, Observation, Occurrences, SiteRole, Suite, TestId, TestSet,
};

#[derive(Debug, Default)]
pub struct FactMatrix {
    /// All facts, sorted by file and place.
    pub list: Arc<IdVec<FactId, Fact>>,
    /// Each test's facts, or `None` for a test that was recorded without them.
    pub tests: IdVec<TestId, Option<FactSet>>,
    /// The file of each fact, unless no report has its blocks.
    files: IdVec<FactId, Option<FileId>>,
    /// The facts that at least one sound test has, and at least two.
    occurrences: Occurrences<FactId>,
    /// Whether every sound test was recorded with facts.
    is_whole: bool,
    half_tried: BTreeMap<(FileId, u32), Vec<OneSidedCondition>>,
}

/// A condition that tests reach, and that none makes true, or none false.
#[derive(Clone, Debug)]
pub struct OneSidedCondition {
    pub site: Arc<FactSite>,
    /// The outcome that no test gives the condition: [`Seen::True`] or [`Seen::False`].
    pub never: Observation,
    pub block: Option<BlockId>,
}

/// What has become of the file that a site names.
pub enum FileLookup {
    Recorded(FileId),
    Unknown,
    /// The file is excluded, so its facts do not count.
    Excluded,
}

impl Display for OneSidedCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "never {}", self.never.word())
    }
}

impl FactMatrix {
    /// Numbers the facts of a suite's tests. `gathered` replaces the recorded facts of the entries
    /// that it has.
    pub fn new(
        suite: &Suite,
        gathered: &BTreeMap<NodeId, Facts>,
        find_file: impl Fn(&str) -> FileLookup,
    ) -> Self {
        let coverage = &suite.coverage;
        let facts_of = |node: NodeId| {
            gathered
                .get(&node)
                .or(coverage.nodes[node].entry.facts.as_ref())
        };
        let numbering = FactNumbering::of(coverage.nodes.indices().filter_map(facts_of));
        let mut files = IdVec::new();
        let mut excluded = Vec::new();
        for of_file in numbering
            .list
            .raw
            .chunk_by(|a, b| a.site.file == b.site.file)
        {
            let whereabouts = find_file(&of_file[0].site.file);
            for _ in of_file {
                match whereabouts {
                    FileLookup::Recorded(file) => {
                        files.push(Some(file));
                    }
                    FileLookup::Unknown => {
                        files.push(None);
                    }
                    FileLookup::Excluded => excluded.push(files.push(None)),
                }
            }
        }
        let excluded = FactSet::from_iter(excluded);

        let renumbered = |node: NodeId| Some(numbering.ids_of(facts_of(node)?).minus(&excluded));
        let nodes: IdVec<NodeId, Option<FactSet>> =
            coverage.nodes.indices().map(renumbered).collect();
        let mut tests = IdVec::with_capacity(suite.tests.len());
        for test in &suite.tests {
            let mut parts = coverage
                .self_and_ancestors(test.node)
                .chain(coverage.descendants(test.node));
            let add = |all: FactSet, node: NodeId| Some(all.union(nodes[node].as_ref()?));
            tests.push(parts.try_fold(FactSet::default(), add));
        }

        let sound = || suite.ids().iter().filter(|&test| suite.tests[test].sound);
        let sets = sound().filter_map(|test| tests[test].as_ref());
        let mut matrix = Self {
            occurrences: Occurrences::among(numbering.list.len(), sets),
            is_whole: sound().all(|test| tests[test].is_some()),
            list: numbering.list,
            tests,
            files,
            half_tried: BTreeMap::new(),
        };
        matrix.find_half_tried(suite);
        matrix
    }

    /// The most telling of a sound test's facts that no other has, if that can be known.
    pub fn only_of(&self, test: TestId) -> Option<&Fact> {
        if !self.is_whole {
            return None;
        }
        self.most_telling(&self.tests[test].as_ref()?.outside(&self.occurrences.twice))
    }

    pub fn most_telling(&self, facts: &FactSet) -> Option<&Fact> {
        let all = facts.iter().map(|id| &self.list[id]);
        all.min_by_key(|fact| fact.rank())
    }

    /// The facts that any of `tests` has, or `None` if one of them was recorded without facts.
    pub fn union(&self, tests: &TestSet) -> Option<FactSet> {
        let mut all = BitMask::new(self.list.len());
        for test in tests {
            all.add(self.tests[test].as_ref()?);
        }
        Some(all.to_set())
    }

    /// The file and line of a fact.
    pub fn line_of(&self, fact: FactId) -> Option<(FileId, u32)> {
        Some((self.files[fact]?, self.list[fact].site.start.line))
    }

    /// The block that a fact is in. A parameter and a `case` are in no block, and take the next.
    pub fn block_of(&self, fact: FactId, coverage: &Coverage) -> Option<BlockId> {
        let (file, line) = self.line_of(fact)?;
        let next = || {
            coverage
                .blocks_within(file, &(line..=u32::MAX))
                .iter()
                .next()
        };
        coverage
            .block_at(file, self.list[fact].site.start)
            .or_else(next)
    }

    pub fn half_tried(&self, file: FileId, line: u32) -> &[OneSidedCondition] {
        self.half_tried
            .get(&(file, line))
            .map_or(&[], Vec::as_slice)
    }

    /// All half-tried conditions, in the order of their files and lines.
    pub fn all_half_tried(&self) -> impl Iterator<Item = (FileId, &OneSidedCondition)> {
        let lines = self.half_tried.iter();
        lines.flat_map(|(&(file, _), on_line)| on_line.iter().map(move |half| (file, half)))
    }

    fn find_half_tried(&mut self, suite: &Suite) {
        if self.list.is_empty() {
            return;
        }
        let lacking = suite
            .ids()
            .iter()
            .filter(|&test| self.tests[test].is_none());
        let unknown = suite.union(lacking);
        let tried = BitMask::union_of(self.list.len(), self.tests.iter().flatten());
        let ids: Vec<FactId> = tried.to_set().iter().collect();
        for of_site in ids.chunk_by(|&a, &b| self.list[a].site == self.list[b].site) {
            let site = &self.list[of_site[0]].site;
            let has = |seen: &Observation| of_site.iter().any(|&id| self.list[id].seen == *seen);
            if site.role == SiteRole::Condition
                && let Some(never) = [Observation::True, Observation::False]
                    .into_iter()
                    .find(|seen| !has(seen))
                && let Some((file, line)) = self.line_of(of_site[0])
                && blocks_around(suite, file, line).count_inside(&unknown) == 0
            {
                let site = site.clone();
                let block = self.block_of(of_site[0], &suite.coverage);
                let on_line = self.half_tried.entry((file, line)).or_default();
                on_line.push(OneSidedCondition { site, never, block });
            }
        }
    }
}

/// The blocks of a file that start on or above a line. They all count, as a `case` is in no block,
/// and is evaluated after one that starts above it.
fn blocks_around(suite: &Suite, file: FileId, line: u32) -> BlockSet {
    let blocks = suite.coverage.blocks_within(file, &(0..=line));
    blocks.iter().collect()
}
