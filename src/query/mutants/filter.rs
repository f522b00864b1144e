//! Which mutants a user asks about.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::files;
use super::former::{blocks_run_with_edited_helpers_or_data, edited_tests};
use crate::analysis::{Evidence, Mutant, MutantListState, Operator, can_be_weak};
use crate::base::paths;
use crate::base::shard::Shard;
use crate::base::text::some_of;
use crate::model::{BlockSet, FileId, TestSet};
use crate::query::Doubt;
use crate::query::scope::Scope;
use crate::session::{CommitDiff, Session};

#[derive(Clone, Debug, Default)]
pub struct MutantFilter {
    pub scope: Scope,
    /// The ids of the mutants. With none, any mutant is chosen.
    pub ids: Vec<String>,
    pub shard: Option<Shard>,
    pub diff_part: DiffPart,
}

/// Which code's mutants count under `--since`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiffPart {
    #[default]
    ChangedLines,
    /// The changed lines, and what the deleted and edited tests ran.
    WithFormerTests,
}

/// A [`MutantFilter`], worked out for one session.
pub struct ChosenMutants<'a> {
    session: &'a Session,
    choice: &'a MutantFilter,
    since: Option<&'a CommitDiff>,
    /// The files that may have a chosen mutant.
    files: BTreeSet<FileId>,
    /// The blocks that deleted and edited tests ran.
    former_test_blocks: BlockSet,
    /// Whether it is not known yet what some deleted or edited tests ran.
    lacks_former_tests: bool,
    pub(super) notes: Vec<String>,
}

impl MutantFilter {
    /// All mutants, or under `--since` all that the diff concerns.
    pub fn whole_diff() -> Self {
        Self {
            diff_part: DiffPart::WithFormerTests,
            ..Self::default()
        }
    }
}

impl<'a> ChosenMutants<'a> {
    pub fn new(
        session: &'a Session,
        evidence: &Evidence,
        choice: &'a MutantFilter,
    ) -> Result<Self> {
        let loaded = session.loaded();
        let mut chosen = Self {
            session,
            choice,
            since: session.since()?,
            files: choice.scope.files(session)?,
            former_test_blocks: BlockSet::default(),
            lacks_former_tests: false,
            notes: Vec::new(),
        };
        if let Some(since) = chosen.since {
            if choice.diff_part == DiffPart::WithFormerTests {
                chosen.add_former_tests(since, evidence);
            }
            let mut touched: BTreeSet<FileId> = since.lines.keys().map(|&(file, _)| file).collect();
            touched.extend(
                chosen
                    .former_test_blocks
                    .iter()
                    .map(|block| loaded.coverage.blocks[block].file),
            );
            chosen.files = &chosen.files & &touched;
        }
        let file_of = |id: &String| {
            let mut all = evidence.mutants();
            Some(all.find(|mutant| mutant.id == *id)?.file)
        };
        let homes: Option<BTreeSet<FileId>> = choice.ids.iter().map(file_of).collect();
        if let Some(homes) = homes.filter(|homes| !homes.is_empty()) {
            chosen.files = &chosen.files & &homes;
        }
        Ok(chosen)
    }

    fn add_former_tests(&mut self, since: &CommitDiff, evidence: &Evidence) {
        let loaded = self.session.loaded();
        self.former_test_blocks = blocks_run_with_edited_helpers_or_data(self.session, since);
        for edited in edited_tests(self.session, since) {
            let Some(package) = edited.package else {
                for (id, file) in loaded.coverage.files.iter_enumerated() {
                    let name = loaded.relative(loaded.sources.origin(id));
                    if name.is_some_and(|name| paths::folder(&name) == edited.folder) {
                        self.former_test_blocks =
                            self.former_test_blocks.union(&file.blocks.iter().collect());
                    }
                }
                continue;
            };
            let known = evidence.packages.get(&package);
            let known = known.and_then(|known| known.former_tests.as_ref());
            let Some(former) = known.filter(|former| former.commit == since.commit) else {
                self.lacks_former_tests = true;
                continue;
            };
            self.former_test_blocks = self.former_test_blocks.union(&former.blocks);
            if !former.broken.is_empty() {
                self.notes.push(format!(
                    "What {} ran at {} is not known, as it does not build or pass on today's code.",
                    some_of(&former.broken, 3),
                    since.reference
                ));
            }
        }
    }

    /// Why no result for these mutants could be trusted.
    pub fn doubts(&self) -> Vec<Doubt> {
        files::doubts(self.session, &self.files)
    }

    /// The tests that could notice nothing, and all of whose mutants are among the chosen.
    pub fn tests_to_ask_if_noticing(&self) -> TestSet {
        let MutantFilter { ids, shard, .. } = self.choice;
        if self.since.is_some() || shard.is_some() || !ids.is_empty() {
            return TestSet::default();
        }
        let loaded = self.session.loaded();
        let suite = self.session.suite();
        let weak = self.session.weak_tests();
        let is_whole = |file: FileId| {
            self.files.contains(&file) || files::path_to_mutate(loaded, file).is_none()
        };
        suite.all_tests().filter(|test| {
            let blocks = &suite.tests[test].blocks;
            let files = blocks.iter().map(|block| suite.coverage.blocks[block].file);
            can_be_weak(suite, test)
                && !suite.coverage.packages[suite.package_id(test)].has_scenarios()
                && !blocks.is_empty()
                && !weak.weak.contains_key(&test)
                && !weak.concurrent.contains_key(&test)
                && files.dedup().all(is_whole)
        })
    }

    /// The chosen files that can be mutated, by their paths.
    pub fn files(&self) -> BTreeMap<PathBuf, FileId> {
        files::to_mutate(self.session.loaded(), &self.files)
    }

    /// Whether all chosen mutants are known, tried or not.
    pub fn is_listed(&self, evidence: &Evidence) -> bool {
        self.has_listings(evidence, MutantListState::Outdated)
    }

    pub fn is_listed_by_this_release(&self, evidence: &Evidence) -> bool {
        self.has_listings(evidence, MutantListState::Current)
    }

    fn has_listings(&self, evidence: &Evidence, least: MutantListState) -> bool {
        let is_known = |file: &FileId| {
            let known = evidence.files.get(file);
            known.is_some_and(|known| known.list_state >= least)
                || files::path_to_mutate(self.session.loaded(), *file).is_none()
        };
        !self.lacks_former_tests && self.files.iter().all(is_known)
    }

    pub fn ensure_ids_exist(&self, evidence: &Evidence) -> Result<()> {
        for id in &self.choice.ids {
            ensure!(
                self.mutants(evidence).iter().any(|mutant| mutant.id == *id),
                "no mutant here has the id {id}; an id changes with its line's code, and \
                 `noren mutate` lists today's"
            );
        }
        Ok(())
    }

    /// The chosen mutants, in the order of their files and places.
    pub fn mutants<'r>(&self, evidence: &'r Evidence) -> Vec<&'r Mutant> {
        let mut chosen = Vec::new();
        for (_, file) in evidence
            .files
            .iter()
            .filter(|(file, _)| self.files.contains(file))
        {
            for of_function in file.mutants.chunk_by(|a, b| a.function == b.function) {
                let is_touched = of_function.iter().any(|mutant| self.is_in_diff(mutant));
                chosen.extend(of_function.iter().filter(|mutant| {
                    let is_in_diff = match mutant.operator {
                        Operator::Body => is_touched,
                        _ => self.is_in_diff(mutant),
                    };
                    is_in_diff && self.is_wanted(mutant)
                }));
            }
        }
        chosen
    }

    fn is_in_diff(&self, mutant: &Mutant) -> bool {
        self.since.is_none_or(|since| {
            let mut lines = mutant.lines();
            self.former_test_blocks.contains(mutant.block)
                || lines.any(|line| since.lines.contains_key(&(mutant.file, line)))
        })
    }

    fn is_wanted(&self, mutant: &Mutant) -> bool {
        let MutantFilter { ids, shard, .. } = self.choice;
        (ids.is_empty() || ids.contains(&mutant.id))
            && shard.is_none_or(|shard| is_in(shard, mutant))
            && mutant.left_out.is_none()
    }
}

fn is_in(shard: Shard, mutant: &Mutant) -> bool {
    let number = u64::from_str_radix(&mutant.id, 16).unwrap_or(0);
    number % shard.of as u64 + 1 == shard.number as u64
}
