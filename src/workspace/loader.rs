//! Loads the inputs, and on a reload parses only those that changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::discover::{Scope, package_folder};
use super::input::STANDARD_INPUT;
use super::loaded::PackagePlace;
use super::meter::Meter;
use super::slot::Slot;
use super::{Loaded, Options, Warning, programs};
use crate::analysis::repeated_suites;
use crate::gotool::Store;
use crate::model::{Coverage, Part, Placement, RecordedFile, Report, merge};
use crate::source::{Bundle, Context, Located, Locator, Origin, Project, SourceText, Sources, paths};
use crate::text;

pub struct Loader {
    options: Options,
    pub scope: Scope,
    excludes: GlobSet,
    /// The patterns with a slash, from the start of a path.
    anchored_excludes: GlobSet,
    /// By absolute path.
    slots: BTreeMap<PathBuf, Slot>,
}

struct Opened<'a> {
    path: &'a Path,
    label: String,
    report: &'a Report,
    time: SystemTime,
}

impl Loader {
    pub fn new(options: Options) -> Result<Self> {
        let (mut excludes, mut anchored) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in &options.excludes {
            // As in .gitignore, a pattern fits at any depth, and a folder takes its files with it.
            let core = pattern.trim_start_matches("./").trim_end_matches("/...").trim_end_matches('/');
            for glob in [core.to_owned(), format!("{core}/**"), format!("**/{core}"), format!("**/{core}/**")]
            {
                let compiled = Glob::new(&glob).ok().with_context(|| {
                    format!("--exclude {pattern}: not a valid glob; check its brackets and braces")
                })?;
                if core.contains('/') && !glob.starts_with('*') {
                    anchored.add(compiled.clone());
                }
                excludes.add(compiled);
            }
        }
        Ok(Self {
            scope: Scope::of(&options),
            excludes: excludes.build()?,
            anchored_excludes: anchored.build()?,
            options,
            slots: BTreeMap::new(),
        })
    }

    /// Makes the next load read these files again, even if their size and time are as before.
    pub fn invalidate(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.slots.entry(path.clone()).and_modify(|slot| slot.stamp = None);
        }
    }

    /// Adds the checkout's own recordings, whatever inputs were named.
    pub fn include_store(&mut self) {
        let store = Store::of(&self.scope.root).folder;
        if !self.scope.folders.iter().any(|folder| store.starts_with(folder)) {
            self.scope.folders.push(store);
        }
    }

    pub fn hide_generated(&mut self, hide: bool) {
        self.options.hide_generated = hide;
    }

    /// Keeps the tests that a partial rerun overwrote, beside its results.
    pub fn keep_left_out(&mut self) {
        for slot in self.slots.values_mut() {
            slot.kept.splice(0..0, std::mem::take(&mut slot.left_out));
        }
    }

    pub fn load(&mut self) -> Loaded {
        self.load_telling(&|_| {})
    }

    /// Tells the percentage of bytes read as it goes.
    pub fn load_telling(&mut self, tell: &(dyn Fn(u8) + Sync)) -> Loaded {
        let parsed = self.refresh(tell);
        let mut opened: Vec<Opened<'_>> = Vec::new();
        for (path, slot) in &self.slots {
            for (report, modified) in slot.report.iter().chain(&slot.kept) {
                let stated = report
                    .about
                    .recorded_at
                    .and_then(|ms| SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(ms)));
                opened.push(Opened {
                    path,
                    label: slot.label(path),
                    report,
                    // A machine whose clock runs ahead must not outrank every later run.
                    time: stated.map_or(*modified, |stated| stated.min(*modified)),
                });
            }
        }
        let bundles: Vec<Arc<Bundle>> = self.slots.values().filter_map(|slot| slot.bundle.clone()).collect();
        let processes =
            self.slots.iter().filter_map(|(path, slot)| Some((path.as_path(), slot.process.as_ref()?)));
        let (programs, program_notes) = programs::add_up(processes, &bundles);
        opened.extend(programs.iter().map(|(path, report)| {
            let time = SystemTime::UNIX_EPOCH + Duration::from_millis(report.about.recorded_at.unwrap_or(0));
            Opened { path, label: paths::shown(path), report, time }
        }));
        opened.sort_by_key(|opened| std::cmp::Reverse(opened.time));
        let counted = !opened.is_empty();
        if !counted {
            let outlines = self.slots.iter().filter_map(|(path, slot)| Some((path, slot.bundle.as_ref()?)));
            opened.extend(outlines.map(|(path, bundle)| Opened {
                path,
                label: bundle.label.clone(),
                report: &bundle.outline,
                time: SystemTime::UNIX_EPOCH,
            }));
        }
        let mut loaded = self.assemble(&opened, bundles);
        loaded.counted = counted;
        loaded.warnings.splice(0..0, [bundle_notes(&loaded), program_notes].concat());
        loaded.parsed = parsed;
        loaded.inputs = self.slots.keys().cloned().collect();
        loaded.left_out = self.slots.values().map(Slot::tests_left_out).sum();
        loaded.warnings.splice(0..0, self.slots.iter().filter_map(|(path, slot)| slot.warning(path)));
        loaded
    }

    /// Brings every slot up to date, and says how many reports had to be parsed.
    fn refresh(&mut self, tell: &(dyn Fn(u8) + Sync)) -> usize {
        for given in &self.scope.files {
            let path = if given == Path::new(STANDARD_INPUT) {
                given.clone()
            } else {
                paths::absolute(&self.options.folder.join(given))
            };
            let slot = self.slots.entry(path).or_default();
            slot.given = Some(given.display().to_string());
        }
        for found in self.scope.reports() {
            self.slots.entry(found).or_default();
        }
        // A report that is gone will usually be back, unless its package went with it.
        self.slots.retain(|path, slot| {
            slot.given.is_some()
                || path.exists()
                || (slot.report.is_some() && package_folder(path).is_some_and(Path::exists))
        });
        let meter = Meter {
            total: self.slots.iter().map(|(path, slot)| slot.changed_bytes(path)).sum(),
            done: 0.into(),
            tell,
        };
        self.slots
            .par_iter_mut()
            .map(|(path, slot)| {
                usize::from(slot.refresh(path, &self.options, &meter) && slot.process.is_none())
            })
            .sum()
    }

    fn assemble(&self, opened: &[Opened<'_>], bundles: Vec<Arc<Bundle>>) -> Loaded {
        let Scope { root, project, .. } = &self.scope;
        let folders: Vec<PathBuf> = self
            .options
            .sources
            .iter()
            .map(|path| paths::absolute(&self.options.folder.join(path)))
            .filter(|path| path.is_dir())
            .collect();
        let mut locator = Locator::new(root.clone(), project.clone(), &self.options.maps, &folders, &bundles);
        let mut generated: rustc_hash::FxHashMap<String, bool> = Default::default();
        let (mut parts, mut located, mut package_folders) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut stores = std::collections::BTreeSet::from([Store::of(root).texts_folder()]);
        for Opened { path, label, report, time } in opened {
            let folder = package_folder(path);
            let store = Store::holding(path);
            stores.extend(store.as_ref().map(Store::texts_folder));
            let bases = folder
                .into_iter()
                .chain(store.as_ref().and_then(|store| store.folder.parent()))
                .chain(path.parent())
                .chain([self.options.folder.as_path()])
                .map(Path::to_owned)
                .collect();
            let context = Context { bases, project: path.parent().and_then(Project::enclosing) };
            let placement = folder.map_or(Placement::Input(label.clone()), |folder| {
                let name = context
                    .project
                    .as_ref()
                    .and_then(|project| project.import_path(folder))
                    .unwrap_or_else(|| folder.display().to_string());
                package_folders.insert(name.clone(), folder);
                Placement::Package(name)
            });
            let files = locator.locate(report, &context);
            let shown = |(file, recorded): (&Located, &RecordedFile)| {
                let excluded = self.is_excluded(file, recorded);
                let is_generated = || {
                    file.origin
                        .as_ref()
                        .and_then(Origin::read)
                        .is_some_and(|bytes| SourceText::new(bytes).is_generated())
                };
                let hidden = self.options.hide_generated
                    && *generated.entry(file.name.clone()).or_insert_with(is_generated);
                (!excluded && !hidden).then(|| file.name.clone())
            };
            parts.push(Part {
                report,
                placement,
                file_names: files.iter().zip(&report.files).map(shown).collect(),
                recorded_at: milliseconds(*time),
            });
            located.push(files);
        }
        let coverage = Arc::new(merge(&parts));
        let left_out = parts
            .iter()
            .zip(&located)
            .flat_map(|(part, files)| part.file_names.iter().zip(files))
            .filter(|file| file.0.is_none());
        let excluded = left_out.map(|file| file.1.name.clone()).collect();
        let origins: Vec<_> =
            coverage.files.iter().map(|file| located[file.origin.0][file.origin.1].origin.clone()).collect();
        let place = |name: &String| {
            let is_path = parts.iter().any(|part| matches!(&part.placement, Placement::Input(path) if name.split('#').next() == Some(path)));
            let folder = package_folders
                .get(name)
                .map(|folder| Origin::Disk(folder.to_path_buf()))
                .or_else(|| locator.package_folder(name));
            PackagePlace {
                folder,
                target: (!is_path && !name.starts_with('-')).then(|| name.clone()),
                ..PackagePlace::default()
            }
        };
        Loaded {
            title: self.title(opened),
            excluded,
            root: root.clone(),
            packages: coverage.packages.iter().map(|package| place(&package.name)).collect(),
            warnings: notes(&coverage, &origins),
            sources: Sources::new(coverage.clone(), origins, stores.into_iter().collect()),
            coverage,
            reports: opened.len(),
            recorded_at: opened.first().and_then(|newest| milliseconds(newest.time)),
            generated_hidden: self
                .options
                .hide_generated
                .then(|| generated.values().filter(|hidden| **hidden).count()),
            bundles,
            ..Loaded::default()
        }
    }

    /// A pattern for a bare name must not fit the folders above the checkout, so other spellings need a slash in it.
    fn is_excluded(&self, file: &Located, recorded: &RecordedFile) -> bool {
        if self.excludes.is_empty() {
            return false;
        }
        let import_path = || self.scope.project.as_ref()?.import_path(file.origin.as_ref()?.on_disk()?);
        let mut spellings =
            [Some(paths::tidy(&recorded.path)), file.origin.as_ref().map(Origin::path), import_path()]
                .into_iter()
                .flatten();
        self.excludes.is_match(&file.name) || spellings.any(|path| self.anchored_excludes.is_match(path))
    }

    fn title(&self, opened: &[Opened<'_>]) -> String {
        let modules: Vec<&str> = self.scope.project.iter().flat_map(Project::module_paths).collect();
        match (modules.as_slice(), opened) {
            ([module], _) => (*module).to_owned(),
            (_, [only]) if !self.scope.files.is_empty() => paths::file_name(&only.label).to_owned(),
            _ => paths::file_name(&paths::slashed(&self.scope.root)).to_owned(),
        }
    }
}

fn milliseconds(time: SystemTime) -> Option<u64> {
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as u64)
}

fn bundle_notes(loaded: &Loaded) -> Vec<Warning> {
    let unpaired = loaded.bundles.iter().filter(|bundle| !bundle.unpaired.is_empty()).map(|bundle| {
        let (files, names) = (text::count(bundle.unpaired.len(), "file"), text::some_of(&bundle.unpaired, 3));
        format!(
            "{}: {files} could not be paired with a text ({names}); --run-to-extract gets them by running it",
            bundle.label
        )
    });
    let uncounted = (!loaded.counted && loaded.reports > 0)
        .then(|| "there are no counts yet, only sources; give a report too".to_owned());
    unpaired.chain(uncounted).map(Warning::Note).collect()
}

fn notes(coverage: &Coverage, origins: &[Option<Origin>]) -> Vec<Warning> {
    let mut notes = Vec::new();
    for (a, b) in repeated_suites(coverage).into_iter().take(5) {
        let (a, b) = (&coverage.packages[a].name, &coverage.packages[b].name);
        notes.push(format!(
            "{a} and {b} look like two runs of one suite, which makes their tests duplicates; load only one"
        ));
    }
    let outdated: FxHashSet<_> =
        coverage.nodes.iter().filter(|node| node.entry.outdated).map(|node| node.package).collect();
    if !outdated.is_empty() {
        let packages = (0..coverage.packages.len())
            .filter(|id| outdated.contains(id))
            .map(|id| &coverage.packages[id].name);
        notes.push(format!(
            "some tests of {} were recorded against older sources; run them again",
            text::some_of(packages, 3)
        ));
    }
    let missing: Vec<&str> = coverage
        .files
        .iter()
        .zip(origins)
        .filter(|row| row.1.is_none())
        .map(|row| row.0.name.as_str())
        .collect();
    if !missing.is_empty() {
        notes.push(format!(
            "no source for {}; name the checkout with --source PATH or --map OLD=NEW",
            text::some_of(missing, 3)
        ));
    }
    notes.into_iter().map(Warning::Note).collect()
}
