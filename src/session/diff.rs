//! `--since REF`: what differs from a commit, in lines and in tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use similar::{Algorithm, DiffTag};

use crate::analysis::{Analysis, Class};
use crate::base::paths;
use crate::git::{Difference, Git};
use crate::model::{BlockSet, FileId, PackageId, Suite, TestId};
use crate::source::{Listing, Origin, TestFiles};
use crate::store::manifest;
use crate::syntax::SourceText;
use crate::workspace::Loaded;

#[derive(Debug)]
pub struct Since {
    pub reference: String,
    pub git: Git,
    commit: String,
    pub differences: Vec<Difference>,
    /// The lines with code that are new or edited, as the shown text numbers them, each with its blocks.
    pub lines: BTreeMap<(FileId, u32), BlockSet>,
}

impl Since {
    pub fn new(loaded: &Loaded, reference: &str) -> Result<Self> {
        let open = || {
            let git = Git::open(&loaded.root)?;
            let commit = git.base(reference)?;
            anyhow::Ok((git.differences(&commit)?, commit, git))
        };
        let (mut differences, commit, git) =
            open().with_context(|| format!("--since {reference}"))?;
        differences.retain(|it| {
            it.before
                .iter()
                .chain(&it.now)
                .any(|name| manifest::matters(name))
        });
        let mut since = Self {
            reference: reference.to_owned(),
            git,
            commit,
            differences,
            lines: BTreeMap::new(),
        };
        let earlier_names: BTreeMap<&String, Option<&String>> = since
            .differences
            .iter()
            .filter_map(|it| Some((it.now.as_ref()?, it.before.as_ref())))
            .collect();
        let mut lines = BTreeMap::new();
        for file in loaded.coverage.files.indices() {
            let Some(before) = loaded
                .relative(loaded.sources.origin(file))
                .and_then(|name| earlier_names.get(&name).copied())
            else {
                continue;
            };
            let listing = Listing::new(&loaded.coverage, file, loaded.sources.open(file));
            let earlier =
                SourceText::new(before.and_then(|name| since.text(name)).unwrap_or_default());
            for row in listing
                .text
                .iter()
                .flat_map(|text| edited_rows(&earlier, text))
            {
                let blocks: BlockSet = listing.telling_blocks(row).collect();
                lines.extend((!blocks.is_empty()).then(|| ((file, listing.number(row)), blocks)));
            }
        }
        since.lines = lines;
        Ok(since)
    }

    /// A file as the commit has it.
    pub fn text(&self, name: &str) -> Option<Vec<u8>> {
        self.git.text(&self.commit, name)
    }

    /// Every path that differs. A file that moved is there twice.
    pub fn names(&self) -> BTreeSet<&String> {
        self.differences
            .iter()
            .flat_map(|it| it.before.iter().chain(&it.now))
            .collect()
    }

    /// The changed lines with a block that never ran, ascending.
    pub fn uncovered_lines(&self, analysis: &Analysis) -> Vec<(FileId, u32)> {
        let never_ran = |blocks: &BlockSet| {
            blocks
                .iter()
                .any(|block| analysis.classes[block] == Class::Uncovered)
        };
        self.lines
            .iter()
            .filter(|line| never_ran(line.1))
            .map(|line| *line.0)
            .collect()
    }

    pub fn blocks(&self) -> BlockSet {
        self.lines.values().flat_map(BlockSet::iter).collect()
    }

    /// The tests and table cases that the commit does not have, ascending. One that was only renamed is not new.
    pub fn new_tests(&self, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        let mut new = Vec::new();
        for package in loaded.packages.indices() {
            let Some(earlier) = self.earlier_tests(loaded, package) else {
                continue;
            };
            let now = loaded.test_files(package);
            let gone: Vec<_> = earlier
                .tests()
                .into_iter()
                .filter(|name| now.find(&[name]).is_none())
                .filter_map(|name| earlier.find(&[name]))
                .collect();
            let still_there: BTreeSet<&[u8]> = now.lines().collect();
            let mut vanished: Vec<Vec<u8>> = earlier
                .lines()
                .filter(|line| !still_there.contains(line))
                .filter_map(without_name)
                .collect();
            let is_new = |&test: &TestId| {
                let levels = loaded.levels(suite.tests[test].node);
                let Some(written) = now.find(&levels) else {
                    return false;
                };
                match earlier.find(&levels) {
                    Some(before) if before.matched >= written.matched => false,
                    Some(_) => {
                        let line = written.text.line(written.line).and_then(without_name);
                        vanished
                            .iter()
                            .position(|old| Some(old) == line.as_ref())
                            .map(|at| vanished.swap_remove(at))
                            .is_none()
                    }
                    None => !gone.iter().any(|before| {
                        before.lines().count() > 1
                            && before.lines().skip(1).eq(written.lines().skip(1))
                    }),
                }
            };
            new.extend(suite.in_package(package).iter().filter(is_new));
        }
        new
    }

    pub fn old_tests(&self, loaded: &Loaded, suite: &Suite) -> Vec<TestId> {
        let new = self.new_tests(loaded, suite);
        suite
            .ids()
            .iter()
            .filter(|test| new.binary_search(test).is_err())
            .collect()
    }

    /// A package's test files at the commit, if any of them differs.
    fn earlier_tests(&self, loaded: &Loaded, package: PackageId) -> Option<TestFiles> {
        let folder = loaded.relative(loaded.packages[package].folder.as_ref())?;
        let is_own = |name: &&String| paths::folder(name) == folder && name.ends_with("_test.go");
        let changed: Vec<&Difference> = self
            .differences
            .iter()
            .filter(|it| it.before.iter().chain(&it.now).any(|name| is_own(&name)))
            .collect();
        let on_disk = loaded
            .root
            .join(&folder)
            .read_dir()
            .ok()
            .filter(|_| !changed.is_empty())?
            .flatten();
        let names = on_disk.map(|entry| paths::join(&folder, &entry.file_name().to_string_lossy()));
        let same = names.filter(|name| {
            is_own(&name) && !changed.iter().any(|it| it.now.as_ref() == Some(name))
        });
        let same = same.filter_map(|name| std::fs::read(loaded.root.join(name)).ok());
        let texts = changed
            .iter()
            .filter_map(|it| self.text(it.before.as_ref()?))
            .chain(same);
        Some(TestFiles::of(
            texts.map(|text| (text, Origin::Disk(Default::default()))),
        ))
    }
}

/// Indentation, blank lines and comment lines are no change.
fn edited_rows(earlier: &SourceText, now: &SourceText) -> Vec<usize> {
    let [old, new] =
        [earlier, now].map(|text| text.lines().map(<[u8]>::trim_ascii).collect::<Vec<_>>());
    let changes = similar::capture_diff_slices(Algorithm::Patience, &old, &new)
        .into_iter()
        .filter(|change| change.tag() != DiffTag::Equal);
    changes
        .flat_map(|change| change.new_range())
        .filter(|&row| !new[row].starts_with(b"//"))
        .collect()
}

/// A table case's line, less its first string.
fn without_name(line: &[u8]) -> Option<Vec<u8>> {
    let [head, _, tail] = line.splitn(3, |&byte| byte == b'"').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(
        [head, tail]
            .concat()
            .into_iter()
            .filter(|byte| !byte.is_ascii_whitespace())
            .collect(),
    )
}
