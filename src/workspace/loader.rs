//! Loads the inputs, and on a reload parses only those that changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rayon::prelude::*;

use super::discover::{Scope, package_folder};
use super::excludes::Excludes;
use super::input::STANDARD_INPUT;
use super::loaded::PackagePlace;
use super::meter::Meter;
use super::slot::Slot;
use super::{Loaded, Options, notes, programs};
use crate::base::paths;
use crate::model::{Part, Placement, RecordedFile, Report, merge};
use crate::source::{Bundle, Context, Located, Locator, Origin, Project, Sources};
use crate::store::Store;
use crate::syntax::SourceText;

pub struct Loader {
    options: Options,
    pub scope: Scope,
    excludes: Excludes,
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
        Ok(Self {
            scope: Scope::of(&options),
            excludes: Excludes::new(&options.excludes)?,
            options,
            slots: BTreeMap::new(),
        })
    }

    /// Makes the next load read these files again, even if their size and time are as before.
    pub fn invalidate(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.slots
                .entry(path.clone())
                .and_modify(|slot| slot.stamp = None);
        }
    }

    /// Adds the checkout's own recordings, whatever inputs were named.
    pub fn include_store(&mut self) {
        let store = Store::of(&self.scope.root).folder;
        if !self
            .scope
            .folders
            .iter()
            .any(|folder| store.starts_with(folder))
        {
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
        let bundles: Vec<Arc<Bundle>> = self
            .slots
            .values()
            .filter_map(|slot| slot.bundle.clone())
            .collect();
        let processes = self
            .slots
            .iter()
            .filter_map(|(path, slot)| Some((path.as_path(), slot.process.as_ref()?)));
        let (programs, program_notes) = programs::add_up(processes, &bundles);
        opened.extend(programs.iter().map(|(path, report)| {
            let time = SystemTime::UNIX_EPOCH
                + Duration::from_millis(report.about.recorded_at.unwrap_or(0));
            Opened {
                path,
                label: paths::shown(path),
                report,
                time,
            }
        }));
        opened.sort_by_key(|opened| std::cmp::Reverse(opened.time));
        let counted = !opened.is_empty();
        if !counted {
            let outlines = self
                .slots
                .iter()
                .filter_map(|(path, slot)| Some((path, slot.bundle.as_ref()?)));
            opened.extend(outlines.map(|(path, bundle)| Opened {
                path,
                label: bundle.label.clone(),
                report: &bundle.outline,
                time: SystemTime::UNIX_EPOCH,
            }));
        }
        let mut loaded = self.assemble(&opened, bundles);
        loaded.counted = counted;
        loaded
            .warnings
            .splice(0..0, [notes::on_bundles(&loaded), program_notes].concat());
        loaded.parsed = parsed;
        loaded.inputs = self.slots.keys().cloned().collect();
        loaded.left_out = self.slots.values().map(Slot::tests_left_out).sum();
        loaded.warnings.splice(
            0..0,
            self.slots
                .iter()
                .filter_map(|(path, slot)| slot.warning(path)),
        );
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
            total: self
                .slots
                .iter()
                .map(|(path, slot)| slot.changed_bytes(path))
                .sum(),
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
        let mut locator = Locator::new(
            root.clone(),
            project.clone(),
            &self.options.maps,
            &folders,
            &bundles,
        );
        let mut generated: rustc_hash::FxHashMap<String, bool> = Default::default();
        let (mut parts, mut located, mut package_folders) =
            (Vec::new(), Vec::new(), BTreeMap::new());
        let mut stores = std::collections::BTreeSet::from([Store::of(root).texts_folder()]);
        for Opened {
            path,
            label,
            report,
            time,
        } in opened
        {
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
            let context = Context {
                bases,
                project: path.parent().and_then(Project::enclosing),
            };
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
                let excluded = self.excludes.fit(file, recorded, project.as_ref());
                let is_generated = || {
                    file.origin
                        .as_ref()
                        .and_then(Origin::read)
                        .is_some_and(|bytes| SourceText::new(bytes).is_generated())
                };
                let hidden = self.options.hide_generated
                    && *generated
                        .entry(file.name.clone())
                        .or_insert_with(is_generated);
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
        let origins: Vec<_> = coverage
            .files
            .iter()
            .map(|file| located[file.origin.0][file.origin.1].origin.clone())
            .collect();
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
            packages: coverage
                .packages
                .iter()
                .map(|package| place(&package.name))
                .collect(),
            warnings: notes::on_coverage(&coverage, &origins),
            sources: Sources::new(
                coverage.clone(),
                origins.into(),
                stores.into_iter().collect(),
            ),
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

    fn title(&self, opened: &[Opened<'_>]) -> String {
        let modules: Vec<&str> = self
            .scope
            .project
            .iter()
            .flat_map(Project::module_paths)
            .collect();
        match (modules.as_slice(), opened) {
            ([module], _) => (*module).to_owned(),
            (_, [only]) if !self.scope.files.is_empty() => paths::file_name(&only.label).to_owned(),
            _ => paths::file_name(&paths::slashed(&self.scope.root)).to_owned(),
        }
    }
}

fn milliseconds(time: SystemTime) -> Option<u64> {
    Some(
        time.duration_since(SystemTime::UNIX_EPOCH)
            .ok()?
            .as_millis() as u64,
    )
}
