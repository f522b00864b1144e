//! The result of loading: coverage, its sources, and what went wrong on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::analysis::SharedData;
use crate::base::observer::Observer;
use crate::base::{paths, text};
use crate::gotool::selector::Batch;
use crate::gotool::{GoArguments, Toolchain, selector};
use crate::model::{Coverage, FileId, IdRange, IdVec, NodeId, PackageId, Suite, TestId};
use crate::record::orders::Sites;
use crate::source::{Bundle, Definition, Origin, Sources, State, TestFiles};

#[derive(Debug, Default)]
pub struct Loaded {
    /// The module's path, or the name of what was opened.
    pub title: String,
    pub root: PathBuf,
    pub coverage: Arc<Coverage>,
    pub sources: Sources,
    pub packages: IdVec<PackageId, PackagePlace>,
    pub warnings: Vec<Warning>,
    /// The files that it was read from.
    pub inputs: Vec<PathBuf>,
    /// The names of the files that were excluded or hidden.
    pub excluded: BTreeSet<String>,
    /// The archives and binaries among the inputs.
    pub bundles: Vec<Arc<Bundle>>,
    /// False when there are sources but no report.
    pub counted: bool,
    /// The newest report's time, in milliseconds since 1970.
    pub recorded_at: Option<u64>,
    /// How many generated files are hidden, if that was asked for.
    pub generated_hidden: Option<usize>,
    /// How many reports it came from, and how many of those this load had to parse.
    pub reports: usize,
    pub parsed: usize,
    /// How many earlier tests the latest rewrites left out, which [`super::Loader::keep_left_out`] brings back.
    pub left_out: usize,
}

#[derive(Debug, Default)]
pub struct PackagePlace {
    pub folder: Option<Origin>,
    /// How to name it to `go test`, if that is known.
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

impl Loaded {
    /// The file that a path, or any ending of a recorded path, stands for.
    pub fn find_file(&self, given: &str) -> Result<FileId> {
        let (wanted, local) = (paths::tidy(given), paths::absolute(given.as_ref()));
        let files = &self.coverage.files;
        let ids = || files.indices();
        let exact =
            ids().find(|&id| self.sources.origin(id).and_then(Origin::on_disk) == Some(&local));
        if let Some(id) = exact.or_else(|| self.coverage.find_file(&wanted)) {
            return Ok(id);
        }
        let spellings = |id: FileId| {
            [
                files[id].name.clone(),
                paths::tidy(&files[id].recorded.path),
            ]
            .into_iter()
            .chain(files[id].recorded.import_path.clone())
        };
        let matches: Vec<FileId> = ids()
            .filter(|&id| spellings(id).any(|path| paths::ends_with(&path, &wanted)))
            .collect();
        match matches.as_slice() {
            [] => bail!("{given}: no recorded file has this name; `noren summary` lists them"),
            [only] => Ok(*only),
            _ => bail!(
                "{given} fits several files: {}; give more of the path",
                text::some_of(matches.iter().map(|&id| &files[id].name), 20)
            ),
        }
    }

    /// Adds the recording's build tags, unless others are given.
    pub fn as_recorded(&self, mut arguments: GoArguments) -> GoArguments {
        self.coverage
            .packages
            .iter()
            .filter_map(|package| package.about.tags.as_deref())
            .for_each(|tags| arguments.set_default("tags", tags));
        arguments
    }

    /// Asks Go about the sources as they are now. A file that is not as it was recorded counts as run by no test.
    pub fn shared_data(
        &self,
        suite: &Suite,
        arguments: &GoArguments,
        cancel: &AtomicBool,
    ) -> Result<SharedData> {
        let sites = Sites::find(
            &Toolchain::find(&self.root)?,
            &self.as_recorded(arguments.clone()),
            Observer {
                cancel,
                tell: &|_| {},
            },
        )?;
        let block_at = |name: &str, place: [u32; 2]| {
            let file = self
                .coverage
                .find_file(name)
                .filter(|&file| self.sources.open(file).state == State::Found)?;
            self.coverage.block_at(file, place)
        };
        let mut accesses = sites.accesses(block_at);
        accesses.retain(|access| !self.excluded.contains(&access.file));
        Ok(SharedData::new(accesses, suite))
    }

    /// The files on disk that tests run and people wrote. It fails if one is not as it was recorded.
    pub fn mutable_files(&self, suite: &Suite) -> Result<BTreeMap<PathBuf, FileId>> {
        let (ran, mut files, mut stale) = (suite.union(suite.ids()), BTreeMap::new(), Vec::new());
        for (id, file) in self
            .coverage
            .files
            .iter_enumerated()
            .filter(|(_, file)| file.blocks.iter().any(|block| ran.contains(block)))
        {
            let (source, path) = (
                self.sources.read(id),
                self.sources.origin(id).and_then(Origin::on_disk),
            );
            match (source.state, path) {
                (State::Found, Some(_)) if source.text.is_some_and(|text| text.is_generated()) => {}
                (State::Found, Some(path)) => _ = files.insert(path.to_owned(), id),
                _ => stale.push(&file.name),
            }
        }
        ensure!(
            stale.is_empty(),
            "{} is not on disk as it was recorded; record again with `noren run`",
            text::some_of(stale, 3)
        );
        Ok(files)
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

    /// Where a test is written, or failing that the nearest code around it.
    pub fn definition(&self, node: NodeId) -> Option<Definition> {
        let id = self.coverage.nodes[node].package;
        let package = &self.coverage.packages[id];
        let may_exist = |name: &str| {
            package.about.partial || self.coverage.find_node(&package.name, name).is_some()
        };
        self.test_files(id)
            .find(&self.levels(node), &may_exist)
            .nearest()
    }

    /// The tests that a `//noren:keep` comment exempts, on them or on a parent.
    pub fn kept_by_comment(&self, suite: &Suite) -> Vec<TestId> {
        let packages = IdRange::of(&self.coverage.packages)
            .par_iter()
            .zip(&self.coverage.packages)
            .filter(|(id, _)| self.test_files(*id).index().may_have_keep_marks());
        let nodes = packages.flat_map_iter(|(_, package)| package.nodes);
        nodes
            .filter(|&node| self.definition(node).is_some_and(|it| it.keep.is_some()))
            .flat_map_iter(|node| suite.under(node))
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
            .lineage(node)
            .map(|id| self.coverage.short_name(id))
            .collect();
        levels.reverse();
        levels
    }

    pub fn target(&self, package: PackageId) -> &str {
        self.packages[package].target.as_deref().unwrap_or("./...")
    }

    pub fn command_line(&self, batch: &Batch) -> String {
        selector::command_line("-run", batch.pattern.as_deref(), self.target(batch.package))
    }

    /// A package's name without the module's, where that leaves something.
    pub fn short_package(&self, package: PackageId) -> &str {
        let name = &self.coverage.packages[package].name;
        paths::below(name, &self.title)
            .filter(|rest| !rest.is_empty())
            .unwrap_or(name)
    }
}
