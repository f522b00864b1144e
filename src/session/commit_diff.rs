//! `--since REF`: what differs from a commit, in lines and in tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::differences;
use super::edited_rows::{Versions, edited_rows};
use crate::analysis::{Analysis, Class};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::git::{FileChange, Git};
use crate::model::{BlockSet, FileId, IdRange, PackageId, Suite, TestId, TestSet};
use crate::project_files::ProjectFiles;
use crate::source::{FileRows, is_passed_over, is_test_file};
use crate::syntax::{Age, SourceText, TestAges, TestIndex, lines_with_statements};
use crate::workspace::Loaded;

pub struct CommitDiff {
    pub reference: String,
    pub git: Git,
    pub commit: String,
    pub differences: Vec<FileChange>,
    /// The submodules that changed and cannot be looked into.
    pub unseen: Vec<String>,
    /// The Go files with edited functions that the recording does not have, under any name.
    pub unmeasured: BTreeSet<String>,
    pub(super) project_files: ProjectFiles,
    /// The lines with code that are new or edited, as the shown text numbers them, each with its blocks.
    pub lines: BTreeMap<(FileId, u32), BlockSet>,
    /// The test files at the commit, for each folder with a test file that differs.
    earlier_tests: BTreeMap<String, OnceLock<TestIndex>>,
}

struct EditedFile {
    name: String,
    text: Arc<SourceText>,
    rows: Vec<usize>,
}

impl CommitDiff {
    pub fn new(loaded: &Loaded, reference: &str) -> Result<Self> {
        let mut since =
            Self::open(loaded, reference).with_context(|| format!("--since {reference}"))?;
        since.find_edits(loaded);
        Ok(since)
    }

    fn open(loaded: &Loaded, reference: &str) -> Result<Self> {
        let git = Git::open(&loaded.root)?;
        let commit = git.base(reference)?;
        let project_files = ProjectFiles::of(&loaded.root, Some(&git));
        let comparison = differences::compare(&git, &commit, &project_files)?;
        let differences = comparison.differences;
        let earlier_tests = differences
            .iter()
            .flat_map(FileChange::names)
            .filter(|name| is_test_file(name))
            .map(|name| (paths::folder(name).to_owned(), OnceLock::new()))
            .collect();
        Ok(Self {
            reference: reference.to_owned(),
            git,
            commit,
            differences,
            unseen: comparison.unseen,
            unmeasured: BTreeSet::new(),
            project_files,
            lines: BTreeMap::new(),
            earlier_tests,
        })
    }

    fn find_edits(&mut self, loaded: &Loaded) {
        let mut recorded = BTreeMap::new();
        for file in loaded.coverage.files.indices() {
            if let Some(name) = loaded.relative(loaded.sources.origin(file)) {
                recorded.insert(name, file);
            }
        }
        let mut by_folder: BTreeMap<&str, Vec<&FileChange>> = BTreeMap::new();
        for difference in &self.differences {
            if let Some(name) = difference.names().last()
                && (recorded.contains_key(name) || Self::may_be_built(name))
            {
                by_folder
                    .entry(paths::folder(name))
                    .or_default()
                    .push(difference);
            }
        }
        let edited: Vec<EditedFile> = by_folder
            .par_iter()
            .flat_map_iter(|(_, differences)| self.edits_in_package(differences, &recorded, loaded))
            .collect();

        let mut measured = BTreeSet::new();
        for file in &edited {
            let Some(&id) = recorded.get(&file.name) else {
                continue;
            };
            if file.text.has_line_directives() {
                continue;
            }
            measured.extend(self.project_files.real_name(file.name.as_ref()));
            let listing = FileRows::new(&loaded.coverage, id, loaded.sources.open(id));
            for &row in &file.rows {
                let blocks: BlockSet = listing.blocks_with_code(row).collect();
                if listing.text.is_some()
                    && !blocks.is_empty()
                    && let Some(line) = listing.recorded_line(row)
                {
                    self.lines.insert((id, line), blocks);
                }
            }
        }
        for file in edited {
            let real = self.project_files.real_name(file.name.as_ref());
            // One that is not on disk is outside a sparse checkout.
            if real.is_none_or(|real| !measured.contains(&real) && file.has_edited_function()) {
                self.unmeasured.insert(file.name);
            }
        }
    }

    fn may_be_built(name: &str) -> bool {
        name.ends_with(".go") && !is_test_file(name) && !is_passed_over(name)
    }

    fn edits_in_package(
        &self,
        differences: &[&FileChange],
        recorded: &BTreeMap<String, FileId>,
        loaded: &Loaded,
    ) -> Vec<EditedFile> {
        let text_now = |name: &String| match recorded.get(name) {
            Some(&file) => loaded.sources.open(file).text.clone(),
            None => Some(Arc::new(SourceText::new(
                std::fs::read(loaded.root.join(name)).ok()?,
            ))),
        };
        let mut earlier = Vec::new();
        let mut later = Vec::new();
        for difference in differences {
            let before = difference.before.as_ref().and_then(|name| self.text(name));
            let before = before.map(SourceText::new).filter(|text| !text.is_script());
            earlier.push(before.unwrap_or_default());
            later.push(
                difference
                    .now
                    .as_ref()
                    .and_then(text_now)
                    .unwrap_or_default(),
            );
        }
        let pairs = earlier.iter().zip(&later);
        let versions: Vec<Versions<'_>> = pairs
            .map(|(before, now)| Versions { before, now })
            .collect();

        let mut files = Vec::new();
        for (index, rows) in edited_rows(&versions).into_iter().enumerate() {
            if let Some(name) = differences[index].now.clone() {
                files.push(EditedFile {
                    name,
                    text: later[index].clone(),
                    rows,
                });
            }
        }
        files
    }

    /// A file as the commit has it.
    pub fn text(&self, name: &str) -> Option<Vec<u8>> {
        let behind_link = self
            .project_files
            .links
            .iter()
            .find_map(|link| Some(paths::join(&link.target, paths::below(name, &link.name)?)));
        let is_new = || {
            self.differences
                .contains(&FileChange::added(name.to_owned()))
        };
        match behind_link {
            Some(_) if is_new() => None,
            Some(real) => self.git.text(&self.commit, &real),
            None => self.git.text(&self.commit, name),
        }
    }

    /// Whether the commit has any file in a folder.
    pub fn had_folder(&self, folder: &str) -> bool {
        let is_inside = |name: &&String| paths::folder(name) == folder;
        let differences = || self.differences.iter();
        let mut earlier = differences().flat_map(|difference| &difference.before);
        let later: BTreeSet<&String> = differences()
            .flat_map(|difference| &difference.now)
            .collect();
        let mut here = self.project_files.files.keys().filter(is_inside);
        earlier.any(|name| is_inside(&name)) || here.any(|name| !later.contains(name))
    }

    /// Every path that differs. A file that moved is there twice.
    pub fn names(&self) -> BTreeSet<&String> {
        self.differences
            .iter()
            .flat_map(FileChange::names)
            .collect()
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

    /// The changed lines that ran, and have a block among `hollow`, ascending.
    pub fn hollow_lines(&self, analysis: &Analysis, hollow: &BlockSet) -> Vec<(FileId, u32)> {
        let has_run = |block| analysis.classes[block] != Class::Uncovered;
        self.lines
            .iter()
            .filter(|(_, blocks)| blocks.count_common(hollow) > 0 && blocks.iter().all(has_run))
            .map(|(&line, _)| line)
            .collect()
    }

    pub fn blocks(&self) -> BlockSet {
        self.lines.values().flat_map(BlockSet::iter).collect()
    }

    /// The tests and table cases that the commit does not have. One that was only renamed is not new.
    pub fn new_tests(&self, loaded: &Loaded, suite: &Suite) -> TestSet {
        self.tests_of_age(Age::New, loaded, suite)
    }

    /// The cases that may be new: their names cannot be worked out, and code that makes them changed.
    /// They are among [`Self::old_tests`].
    pub fn uncertain_tests(&self, loaded: &Loaded, suite: &Suite) -> TestSet {
        self.tests_of_age(Age::Uncertain, loaded, suite)
    }

    pub fn old_tests(&self, loaded: &Loaded, suite: &Suite) -> TestSet {
        suite.all_tests().minus(&self.new_tests(loaded, suite))
    }

    fn tests_of_age(&self, age: Age, loaded: &Loaded, suite: &Suite) -> TestSet {
        let in_package = |package: PackageId| {
            let Some(earlier) = self.earlier_tests(loaded, package) else {
                return Vec::new();
            };
            let mut history = TestAges::new(earlier, loaded.test_files(package).index());
            let tests = suite.in_package(package).iter();
            tests
                .filter(|&test| history.age(&loaded.levels(suite.tests[test].node)) == age)
                .collect()
        };
        let packages = IdRange::of(&loaded.packages).par_iter();
        let tests: Vec<TestId> = packages.flat_map_iter(in_package).collect();
        tests.into_iter().collect()
    }

    /// A package's test files at the commit, if any of them differs.
    pub fn earlier_tests(&self, loaded: &Loaded, package: PackageId) -> Option<&TestIndex> {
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

impl EditedFile {
    fn has_edited_function(&self) -> bool {
        let functions = lines_with_statements(&self.text);
        let is_in_function = |row: &usize| {
            functions
                .iter()
                .any(|function| function.contains(&(*row as u32 + 1)))
        };
        self.rows.iter().any(is_in_function)
    }
}
