//! The result of loading: coverage, its sources, and what went wrong on the way.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::excludes::Excludes;
use super::recorded_packages::RecordedPackages;
use crate::analysis::{Analysis, Tally};
use crate::base::{paths, text};
use crate::model::{
    Coverage, FileId, IdRange, IdVec, Level, NodeId, PackageId, Suite, TestId, TestSet,
};
use crate::source::{Bundle, Definition, Origin, SourceState, Sources, TestFiles};
use crate::syntax::{CodeReader, CodeToRead, TestCode};

#[derive(Debug, Default)]
pub struct Loaded {
    /// The module's path, or the name of what was opened.
    pub title: String,
    pub root: PathBuf,
    pub coverage: Arc<Coverage>,
    pub sources: Sources,
    pub packages: IdVec<PackageId, PackagePlace>,
    pub recorded_packages: RecordedPackages,
    pub warnings: Vec<Warning>,
    pub records: RecordPaths,
    /// The paths of the input files.
    pub inputs: Vec<PathBuf>,
    /// The names of the files that were excluded or hidden.
    pub excluded: BTreeSet<String>,
    /// The `--exclude` patterns, for the files that no report has.
    pub excludes: Excludes,
    /// The archives and binaries among the inputs.
    pub bundles: Vec<Arc<Bundle>>,
    /// Whether there are counts. False when there are sources but no report.
    pub counted: bool,
    /// The newest report's time, in milliseconds since 1970.
    pub recorded_at: Option<u64>,
    /// How many generated files are hidden, if that was asked for.
    pub generated_hidden: Option<usize>,
    /// How many reports were loaded.
    pub reports: usize,
    pub parsed: usize,
    /// How many earlier tests the latest rewrites left out, which [`super::Loader::keep_left_out`] brings back.
    pub left_out: usize,
    /// Whether the config lets noren build a call graph.
    pub uses_call_graph: bool,
    /// The config's patterns for calls that get no mutants.
    pub ignored_calls: Vec<String>,
}

#[derive(Debug, Default)]
pub struct PackagePlace {
    pub folder: Option<Origin>,
    /// The package's name for `go test`, if that is known.
    pub target: Option<String>,
    pub(super) test_files: OnceLock<TestFiles>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// An input that was named outright could not be read.
    Refused(String),
    /// A report that the search found could not be read.
    Skipped(String),
    Note(String),
}

impl Warning {
    pub fn text(&self) -> &str {
        let (Self::Refused(text) | Self::Skipped(text) | Self::Note(text)) = self;
        text
    }
}

/// The files that programs from `noren build` wrote, other than those that still run.
#[derive(Clone, Debug, Default)]
pub struct RecordPaths {
    /// Those of the build that is shown of each program.
    pub latest: Vec<PathBuf>,
    pub earlier: Vec<PathBuf>,
}

impl Loaded {
    /// Whether a recorded file is only a name in a generated file's `//line` comment, as `yaccpar` and
    /// `parser.y` are. It is no source of the project's, and need never have existed.
    pub fn is_named_by_line_directive(&self, file: FileId) -> bool {
        let files = &self.coverage.files;
        // A recorder that hashes the sources found none for it.
        let was_never_there = || {
            files[file].recorded.hash.is_none()
                && self.sources.open(file).state == SourceState::Missing
                && files.iter().any(|other| other.recorded.hash.is_some())
        };
        !files[file].name.ends_with(".go") || was_never_there()
    }

    /// The statements of the recorded packages alone. `None` if the tests link no other package.
    pub fn total_of_recorded_packages(&self, analysis: &Analysis) -> Option<Tally> {
        let recorded = &self.recorded_packages;
        let own = self.coverage.files.indices();
        let own = own.filter(|&file| !recorded.only_links(file));
        let tallies = own.map(|file| analysis.files[file]);
        recorded.links_other_packages().then(|| tallies.sum())
    }

    /// The file that a path, or any ending of a recorded path, stands for.
    pub fn find_file(&self, given: &str) -> Result<FileId> {
        let files = &self.coverage.files;
        let local = paths::absolute(given.as_ref());
        let wanted = paths::tidy(given);
        let is_local =
            |id: &FileId| self.sources.origin(*id).and_then(Origin::on_disk) == Some(&local);
        if let Some(id) = files
            .indices()
            .find(is_local)
            .or_else(|| self.coverage.find_file(&wanted))
        {
            return Ok(id);
        }

        let fits = |path: &str| paths::ends_with(path, &wanted);
        let is_meant = |id: &FileId| {
            let file = &files[*id];
            fits(&file.name)
                || fits(&paths::tidy(&file.recorded.path))
                || file.recorded.import_path.as_deref().is_some_and(fits)
        };
        let matches: Vec<FileId> = files.indices().filter(is_meant).collect();
        match matches[..] {
            [] => bail!("{given}: no recorded file has this name; `noren summary` lists them"),
            [only] => Ok(only),
            _ => bail!(
                "{given} fits several files: {}; give more of the path",
                text::some_of(matches.iter().map(|&id| &files[id].name), 20)
            ),
        }
    }

    pub fn test_files(&self, package: PackageId) -> &TestFiles {
        let place = &self.packages[package];
        place.test_files.get_or_init(|| {
            place
                .folder
                .as_ref()
                .map(TestFiles::read)
                .unwrap_or_default()
        })
    }

    /// Sets the files in which a package's tests are looked for, unless its folder was read
    /// already.
    pub fn take_test_files(&self, package: PackageId, files: TestFiles) {
        let _ = self.packages[package].test_files.set(files);
    }

    /// Where a test is written, or failing that the nearest code around it.
    pub fn definition(&self, node: NodeId) -> Option<Definition> {
        let package = self.coverage.nodes[node].package;
        self.test_files(package)
            .find(&self.levels(node), &|name| self.may_exist(package, name))
            .nearest()
    }

    /// Where a test is written, as `path:line`. The path is from the root, if it is below that.
    pub fn place_of(&self, definition: &Definition) -> String {
        match self.relative(Some(&definition.origin)) {
            Some(path) => format!("{path}:{}", definition.line),
            None => definition.place(),
        }
    }

    /// The code of each of a package's tests, in their order, as far as it is to be found.
    pub fn read_tests(&self, suite: &Suite, package: PackageId) -> Vec<Option<TestCode>> {
        let mut reader = CodeReader::new(self.test_files(package).index());
        let extent = match suite.level {
            Level::Leaf => CodeToRead::OwnCase,
            Level::Top => CodeToRead::WholeFunction,
        };
        let read = |test: TestId| {
            let levels = self.levels(suite.tests[test].node);
            reader.read(&levels, &|name| self.may_exist(package, name), extent)
        };
        suite.in_package(package).iter().map(read).collect()
    }

    /// Whether a test of this full name ran, or may have been left out.
    pub fn may_exist(&self, package: PackageId, test: &str) -> bool {
        let package = &self.coverage.packages[package];
        package.about.partial || self.coverage.find_node(&package.name, test).is_some()
    }

    /// The tests that a `//noren:keep` comment exempts, on them or on a parent.
    pub fn kept_by_comment(&self, suite: &Suite) -> TestSet {
        let packages = IdRange::of(&self.coverage.packages).par_iter();
        let marked = packages.filter(|&id| self.test_files(id).index().may_have_keep_marks());
        let is_kept = |node: &NodeId| {
            self.definition(*node)
                .is_some_and(|written| written.keep.is_some())
        };
        let nodes = marked.flat_map_iter(|id| self.coverage.packages[id].nodes);
        let kept: Vec<NodeId> = nodes.filter(is_kept).collect();
        kept.into_iter()
            .flat_map(|node| suite.under(node))
            .collect()
    }

    /// A file's path from the root, if it is on disk below it.
    pub fn relative(&self, origin: Option<&Origin>) -> Option<String> {
        Some(paths::slashed(
            origin?.on_disk()?.strip_prefix(&self.root).ok()?,
        ))
    }

    /// A test's name and its parents', outermost first.
    pub fn levels(&self, node: NodeId) -> Vec<&str> {
        let mut levels: Vec<&str> = self
            .coverage
            .self_and_ancestors(node)
            .map(|id| self.coverage.short_name(id))
            .collect();
        levels.reverse();
        levels
    }

    /// A package's name without the module's, where that leaves something.
    pub fn short_package(&self, package: PackageId) -> &str {
        let name = &self.coverage.packages[package].name;
        paths::below(name, &self.title)
            .filter(|rest| !rest.is_empty())
            .unwrap_or(name)
    }
}
