//! `--since REF`: what differs from a commit, in lines and in tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;
use similar::{Algorithm, DiffTag};

use crate::analysis::{Analysis, Class};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::git::{Difference, Git};
use crate::model::{BlockSet, FileId, IdRange, PackageId, Suite, TestId};
use crate::source::{Listing, is_test_file};
use crate::store::manifest;
use crate::syntax::{Age, History, SourceText, TestIndex};
use crate::workspace::Loaded;

#[derive(Debug)]
pub struct Since {
    pub reference: String,
    pub git: Git,
    commit: String,
    pub differences: Vec<Difference>,
    /// The lines with code that are new or edited, as the shown text numbers them, each with its blocks.
    pub lines: BTreeMap<(FileId, u32), BlockSet>,
    /// For each folder with a test file that differs: its test files at the commit.
    earlier_tests: BTreeMap<String, OnceLock<TestIndex>>,
}

impl Since {
    pub fn new(loaded: &Loaded, reference: &str) -> Result<Self> {
        let mut since =
            Self::open(loaded, reference).with_context(|| format!("--since {reference}"))?;
        since.lines = since.edited_lines(loaded);
        Ok(since)
    }

    fn open(loaded: &Loaded, reference: &str) -> Result<Self> {
        let git = Git::open(&loaded.root)?;
        let commit = git.base(reference)?;
        let mut differences = git.differences(&commit)?;
        differences.retain(|difference| names_of(difference).any(|name| manifest::matters(name)));
        let earlier_tests = differences
            .iter()
            .flat_map(names_of)
            .filter(|name| is_test_file(name))
            .map(|name| (paths::folder(name).to_owned(), OnceLock::new()))
            .collect();
        Ok(Self {
            reference: reference.to_owned(),
            git,
            commit,
            differences,
            lines: BTreeMap::new(),
            earlier_tests,
        })
    }

    fn edited_lines(&self, loaded: &Loaded) -> BTreeMap<(FileId, u32), BlockSet> {
        let by_name: BTreeMap<&String, &Difference> = self
            .differences
            .iter()
            .filter_map(|difference| Some((difference.now.as_ref()?, difference)))
            .collect();
        let mut lines = BTreeMap::new();
        for file in loaded.coverage.files.indices() {
            let name = loaded.relative(loaded.sources.origin(file));
            let Some(difference) = name.and_then(|name| by_name.get(&name).copied()) else {
                continue;
            };
            let listing = Listing::new(&loaded.coverage, file, loaded.sources.open(file));
            let Some(text) = &listing.text else {
                continue;
            };
            let earlier = difference.before.as_ref().and_then(|name| self.text(name));
            for row in edited_rows(&SourceText::new(earlier.unwrap_or_default()), text) {
                let blocks: BlockSet = listing.telling_blocks(row).collect();
                if !blocks.is_empty() {
                    lines.insert((file, listing.number(row)), blocks);
                }
            }
        }
        lines
    }

    /// A file as the commit has it.
    pub fn text(&self, name: &str) -> Option<Vec<u8>> {
        self.git.text(&self.commit, name)
    }

    /// Every path that differs. A file that moved is there twice.
    pub fn names(&self) -> BTreeSet<&String> {
        self.differences.iter().flat_map(names_of).collect()
    }

    /// The changed lines with a block that never ran, ascending.
    pub fn uncovered_lines(&self, analysis: &Analysis) -> Vec<(FileId, u32)> {
        let never_ran = |block| analysis.classes[block] == Class::Uncovered;
        self.lines
            .iter()
            .filter(|(_, blocks)| blocks.iter().any(never_ran))
            .map(|(&line, _)| line)
            .collect()
    }

    pub fn blocks(&self) -> BlockSet {
        self.lines.values().flat_map(BlockSet::iter).collect()
    }

    /// The tests and table cases that the commit does not have, ascending. One that was only renamed is not new.
    pub fn new_tests(&self, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        self.tests_of_age(Age::New, loaded, suite)
    }

    /// The cases that may be new, ascending: their names cannot be worked out, and code that makes them changed.
    /// They are among [`Self::old_tests`].
    pub fn uncertain_tests(&self, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        self.tests_of_age(Age::Uncertain, loaded, suite)
    }

    pub fn old_tests(&self, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        let new = self.new_tests(loaded, suite);
        let all = suite.ids().iter();
        all.filter(|test| new.binary_search(test).is_err())
            .collect()
    }

    fn tests_of_age(&self, age: Age, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        let in_package = |package: PackageId| {
            let Some(earlier) = self.earlier_tests(loaded, package) else {
                return Vec::new();
            };
            let mut history = History::new(earlier, loaded.test_files(package).index());
            let tests = suite.in_package(package).iter();
            tests
                .filter(|&test| history.age(&loaded.levels(suite.tests[test].node)) == age)
                .collect()
        };
        let packages = IdRange::of(&loaded.packages).par_iter();
        packages.flat_map_iter(in_package).collect()
    }

    /// A package's test files at the commit, if any of them differs.
    fn earlier_tests(&self, loaded: &Loaded, package: PackageId) -> Option<&TestIndex> {
        let folder = loaded.relative(loaded.packages[package].folder.as_ref())?;
        let index = self.earlier_tests.get(&folder)?;
        Some(index.get_or_init(|| self.read_earlier_tests(&loaded.root, &folder)))
    }

    fn read_earlier_tests(&self, root: &Path, folder: &str) -> TestIndex {
        let is_own = |name: &&String| paths::folder(name) == folder && is_test_file(name);
        let mut texts = BTreeMap::new();
        for path in files_in(&root.join(folder)) {
            let name = paths::join(folder, paths::file_name(&paths::slashed(&path)));
            if is_test_file(&name) {
                texts.insert(name, std::fs::read(path).ok());
            }
        }
        for name in self
            .differences
            .iter()
            .flat_map(|difference| &difference.now)
        {
            texts.remove(name);
        }
        let changed = self
            .differences
            .iter()
            .flat_map(|difference| &difference.before);
        for name in changed.filter(is_own) {
            texts.insert(name.clone(), self.text(name));
        }
        let texts = texts.into_values().flatten();
        TestIndex::new(texts.map(|bytes| Arc::new(SourceText::new(bytes))))
    }
}

fn names_of(difference: &Difference) -> impl Iterator<Item = &String> {
    difference.before.iter().chain(&difference.now)
}

/// Indentation, blank lines and comment lines are no change.
fn edited_rows(earlier: &SourceText, now: &SourceText) -> Vec<usize> {
    let old: Vec<&[u8]> = earlier.lines().map(<[u8]>::trim_ascii).collect();
    let new: Vec<&[u8]> = now.lines().map(<[u8]>::trim_ascii).collect();
    similar::capture_diff_slices(Algorithm::Patience, &old, &new)
        .into_iter()
        .filter(|change| change.tag() != DiffTag::Equal)
        .flat_map(|change| change.new_range())
        .filter(|&row| !new[row].starts_with(b"//"))
        .collect()
}
