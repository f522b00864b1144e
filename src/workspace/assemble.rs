//! Makes one coverage of the opened reports, with the sources and the package folders behind it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::deleted_tests::deleted_tests;
use super::discover::SearchScope;
use super::excludes::Excludes;
use super::loaded::{Loaded, PackagePlace};
use super::options::LoadOptions;
use super::recorded_packages::RecordedPackages;
use super::test_packages::{PackageFinder, TestProgram};
use super::tobari::Writer;
use crate::base::disk::milliseconds;
use crate::base::paths;
use crate::model::{
    DefaultPackage, FileId, IdVec, MergeInput, Package, RecordedFile, Report, merge,
};
use crate::source::{
    Bundle, Located, Locator, Origin, Project, ReportLocation, Sources, has_test_files,
};
use crate::store::Store;
use crate::syntax::SourceText;

pub(super) struct OpenedReport<'a> {
    pub path: &'a Path,
    pub label: String,
    pub report: &'a Report,
    pub time: SystemTime,
}

impl OpenedReport<'_> {
    /// The report's name for the title. A program's record has a made-up file name, so it goes by
    /// the program's.
    fn title(&self) -> &str {
        let package = self.report.about.package.as_deref();
        let program = package.and_then(|name| name.strip_suffix(Package::OF_SCENARIOS));
        paths::file_name(program.unwrap_or(&self.label))
    }
}

pub(super) struct Assembler<'a> {
    options: &'a LoadOptions,
    scope: &'a SearchScope,
    excludes: &'a Excludes,
    locator: Locator,
    parts: Vec<MergeInput<'a>>,
    /// The reports among the parts that `noren run` stored.
    own_reports: Vec<&'a Report>,
    /// The files of each part.
    located: Vec<IdVec<FileId, Arc<Located>>>,
    /// The folder of each package of tobari's reports, by its name.
    package_folders: BTreeMap<String, PathBuf>,
    finder: PackageFinder<'a>,
    /// The folders of recorded texts.
    stores: BTreeSet<PathBuf>,
    /// Whether a file is generated, by its name, for the files that were asked about.
    is_generated: FxHashMap<Arc<str>, bool>,
    excluded: BTreeSet<String>,
}

impl<'a> Assembler<'a> {
    pub fn new(
        options: &'a LoadOptions,
        scope: &'a SearchScope,
        excludes: &'a Excludes,
        bundles: &[Arc<Bundle>],
    ) -> Self {
        let sources = options.sources.iter().map(|path| options.absolute(path));
        let folders: Vec<PathBuf> = sources.filter(|path| path.is_dir()).collect();
        Self {
            options,
            scope,
            excludes,
            locator: Locator::new(
                scope.root.clone(),
                scope.project.clone(),
                &options.maps,
                &folders,
                bundles,
            ),
            parts: Vec::new(),
            own_reports: Vec::new(),
            located: Vec::new(),
            package_folders: BTreeMap::new(),
            finder: PackageFinder::new(scope),
            stores: BTreeSet::from([Store::of(&scope.root).texts_folder()]),
            is_generated: FxHashMap::default(),
            excluded: BTreeSet::new(),
        }
    }

    /// Merges the reports, which are newest first, into one load.
    pub fn assemble(mut self, opened: &[OpenedReport<'a>]) -> Loaded {
        for report in opened {
            self.add(report);
        }
        let coverage = Arc::new(merge(&self.parts));
        let origins = coverage.files.iter().map(|file| {
            let kept = file.origin;
            self.located[kept.part][kept.file].origin.clone()
        });
        let stores = self.stores.iter().cloned().collect();
        let generated = self
            .is_generated
            .values()
            .filter(|&&is_generated| is_generated);
        Loaded {
            title: self.title(opened),
            root: self.scope.root.clone(),
            packages: coverage
                .packages
                .iter()
                .map(|package| self.place_of(&package.name))
                .collect(),
            recorded_packages: RecordedPackages::of(&coverage, |name| self.is_target(name)),
            sources: Sources::new(coverage.clone(), origins.collect(), stores),
            coverage,
            reports: opened.len(),
            recorded_at: opened.first().and_then(|newest| milliseconds(newest.time)),
            generated_hidden: self.options.hide_generated.then(|| generated.count()),
            excluded: self.excluded,
            excludes: self.excludes.clone(),
            uses_call_graph: self.options.uses_call_graph,
            ignored_calls: self.options.ignored_calls.clone(),
            ..Loaded::default()
        }
    }

    fn add(&mut self, opened: &OpenedReport<'a>) {
        let OpenedReport { path, report, .. } = *opened;
        let store = Store::holding(path);
        self.stores.extend(store.as_ref().map(Store::texts_folder));
        let bases = [
            self.options.cover_dir.writer(path).and_then(Writer::folder),
            store.as_ref().and_then(|store| store.folder.parent()),
            path.parent(),
            Some(&self.options.folder),
        ];
        let context = ReportLocation {
            bases: bases.into_iter().flatten().map(Path::to_owned).collect(),
            project: path.parent().and_then(Project::enclosing),
        };
        let files = self.locator.locate(report, &context);
        let names = files
            .iter()
            .zip(&report.files)
            .map(|(file, recorded)| self.shown_name(file, recorded));
        let mut part = MergeInput {
            report,
            file_names: names.collect(),
            placement: self.placement(opened),
            found_packages: self.find_packages(opened, &files),
            recorded_at: milliseconds(opened.time),
            deleted: BTreeSet::new(),
        };
        if store.is_some() {
            self.own_reports.push(report);
        } else {
            for newer in &self.own_reports {
                let folder = |package: &str| self.locator.package_folder(package);
                part.deleted.extend(deleted_tests(&part, newer, folder));
            }
        }
        self.parts.push(part);
        self.located.push(files);
    }

    fn placement(&mut self, opened: &OpenedReport<'a>) -> DefaultPackage {
        match self.folder_by_path(opened) {
            Some(folder) => DefaultPackage::Package(self.name_package(folder.to_owned())),
            None => DefaultPackage::Input(opened.label.clone()),
        }
    }

    /// The folder of the package that a report's path points to. `None` for a merged report, which
    /// may lie anywhere.
    fn folder_by_path(&self, opened: &OpenedReport<'a>) -> Option<&'a Path> {
        let folder = self.options.cover_dir.writer(opened.path)?.folder()?;
        (opened.report.programs.len() <= 1).then_some(folder)
    }

    /// Finds the package of each test function, by program and function. It is empty if the report
    /// or its path says where its tests are.
    fn find_packages(
        &mut self,
        opened: &OpenedReport<'a>,
        files: &IdVec<FileId, Arc<Located>>,
    ) -> BTreeMap<(usize, &'a str), String> {
        let report = opened.report;
        let mut found = BTreeMap::new();
        let has_tests = |folder: &Path| has_test_files(&Origin::Disk(folder.to_owned()));
        if report.about.package.is_some() || self.folder_by_path(opened).is_some_and(has_tests) {
            return found;
        }
        let mut functions: BTreeMap<usize, BTreeSet<&str>> = BTreeMap::new();
        for entry in &report.entries {
            if entry.package.is_none() && entry.is_go_test() {
                functions
                    .entry(entry.program)
                    .or_default()
                    .insert(entry.function());
            }
        }
        let all_files = Vec::from_iter(files.indices());
        for (number, functions) in functions {
            let own_files = report.programs.get(number).unwrap_or(&all_files);
            let folder_of = |&file: &FileId| files[file].origin.as_ref()?.on_disk()?.parent();
            let program = TestProgram {
                functions,
                measured: own_files
                    .iter()
                    .filter_map(folder_of)
                    .map(Path::to_owned)
                    .collect(),
            };
            let mut names: BTreeMap<PathBuf, String> = BTreeMap::new();
            for (function, folder) in self.finder.folders_of(&program) {
                let name = names
                    .entry(folder)
                    .or_insert_with_key(|folder| self.name_package(folder.clone()));
                found.insert((number, function), name.clone());
            }
        }
        found
    }

    /// Gives the name of the package in a folder, and remembers that folder.
    fn name_package(&mut self, folder: PathBuf) -> String {
        let import_path =
            Project::enclosing(&folder).and_then(|project| project.import_path(&folder));
        let name = import_path.unwrap_or_else(|| folder.display().to_string());
        self.package_folders.insert(name.clone(), folder);
        name
    }

    /// The name that a file is shown under. `None` if it is excluded or hidden.
    fn shown_name(&mut self, file: &Located, recorded: &RecordedFile) -> Option<Arc<str>> {
        let is_hidden = self.options.hide_generated
            && *self
                .is_generated
                .entry(file.name.clone())
                .or_insert_with(|| is_generated(file));
        if is_hidden
            || self
                .excludes
                .fit(file, recorded, self.scope.project.as_ref())
        {
            self.excluded.insert(file.name.to_string());
            return None;
        }
        Some(file.name.clone())
    }

    /// Whether `go test` knows a package by this name.
    fn is_target(&self, package: &str) -> bool {
        let input = package.split('#').next().unwrap_or(package);
        let is_named_after_input = self
            .parts
            .iter()
            .any(|part| matches!(&part.placement, DefaultPackage::Input(path) if path == input));
        // Go would take a name that starts with a dash for a flag.
        !is_named_after_input && !package.starts_with('-')
    }

    fn place_of(&self, package: &str) -> PackagePlace {
        let folder = match self.package_folders.get(package) {
            Some(folder) => Some(Origin::Disk(folder.clone())),
            None => self.locator.package_folder(package),
        };
        PackagePlace {
            folder,
            target: self.is_target(package).then(|| package.to_owned()),
            ..PackagePlace::default()
        }
    }

    fn title(&self, opened: &[OpenedReport<'_>]) -> String {
        let modules: Vec<&str> = self
            .scope
            .project
            .iter()
            .flat_map(Project::module_paths)
            .collect();
        match (modules.as_slice(), opened) {
            ([module], _) => (*module).to_owned(),
            (_, [only]) if !self.scope.files.is_empty() => only.title().to_owned(),
            _ => paths::file_name(&paths::slashed(&self.scope.root)).to_owned(),
        }
    }
}

fn is_generated(file: &Located) -> bool {
    let bytes = file.origin.as_ref().and_then(Origin::read);
    bytes.is_some_and(|bytes| SourceText::new(bytes).is_generated())
}
