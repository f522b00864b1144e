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
use super::input::{self, Stamp};
use super::loaded::PackagePlace;
use super::{Loaded, Options, Warning};
use crate::analysis::repeated_suites;
use crate::model::{Coverage, Part, Placement, Report, merge};
use crate::source::{Context, Located, Locator, Origin, Project, Sources, paths};
use crate::text;

pub struct Loader {
    options: Options,
    pub scope: Scope,
    excludes: GlobSet,
    /// By absolute path.
    slots: BTreeMap<PathBuf, Slot>,
}

/// One input across reloads.
#[derive(Default)]
struct Slot {
    /// The path as the user gave it. `None` for a report that the search found.
    given: Option<String>,
    stamp: Option<Stamp>,
    /// The last good content, with the time of its file.
    report: Option<(Arc<Report>, SystemTime)>,
    /// Earlier contents with tests that later ones lack, newest first.
    left_out: Vec<(Arc<Report>, SystemTime)>,
    kept: Vec<(Arc<Report>, SystemTime)>,
    error: Option<String>,
}

struct Opened<'a> {
    path: &'a Path,
    label: String,
    report: &'a Report,
    time: SystemTime,
}

impl Loader {
    pub fn new(options: Options) -> Result<Self> {
        let mut excludes = GlobSetBuilder::new();
        for pattern in &options.excludes {
            // As in .gitignore, a pattern fits at any depth, and a folder takes its files with it.
            let core = pattern.trim_start_matches("./").trim_end_matches("/...").trim_end_matches('/');
            for glob in [core.to_owned(), format!("**/{core}"), format!("{core}/**"), format!("**/{core}/**")]
            {
                excludes.add(Glob::new(&glob).ok().with_context(|| {
                    format!("--exclude {pattern}: not a valid glob; check its brackets and braces")
                })?);
            }
        }
        Ok(Self { scope: Scope::of(&options), excludes: excludes.build()?, options, slots: BTreeMap::new() })
    }

    /// Makes the next load read these files again, even if their size and time are as before.
    pub fn invalidate(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.slots.entry(path.clone()).and_modify(|slot| slot.stamp = None);
        }
    }

    /// Keeps the tests that a partial rerun overwrote, beside its results.
    pub fn keep_left_out(&mut self) {
        for slot in self.slots.values_mut() {
            slot.kept.splice(0..0, std::mem::take(&mut slot.left_out));
        }
    }

    pub fn load(&mut self) -> Loaded {
        let parsed = self.refresh();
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
                    time: stated.unwrap_or(*modified),
                });
            }
        }
        opened.sort_by_key(|opened| std::cmp::Reverse(opened.time));
        let mut loaded = self.assemble(&opened);
        loaded.parsed = parsed;
        loaded.left_out = self.slots.values().map(Slot::tests_left_out).sum();
        loaded.warnings.splice(0..0, self.slots.iter().filter_map(|(path, slot)| slot.warning(path)));
        loaded
    }

    /// Brings every slot up to date, and says how many had to be parsed.
    fn refresh(&mut self) -> usize {
        for given in &self.scope.files {
            let slot = self.slots.entry(paths::absolute(&self.options.folder.join(given))).or_default();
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
        self.slots.par_iter_mut().map(|(path, slot)| usize::from(slot.refresh(path))).sum()
    }

    fn assemble(&self, opened: &[Opened<'_>]) -> Loaded {
        let Scope { root, project, .. } = &self.scope;
        let folders: Vec<PathBuf> = self
            .options
            .sources
            .iter()
            .map(|path| paths::absolute(&self.options.folder.join(path)))
            .collect();
        let mut locator = Locator::new(root.clone(), project.clone(), &self.options.maps, &folders, &[]);
        let (mut parts, mut located, mut package_folders) = (Vec::new(), Vec::new(), BTreeMap::new());
        for Opened { path, label, report, .. } in opened {
            let folder = package_folder(path);
            let bases = folder
                .into_iter()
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
            let shown = |(file, recorded): (&Located, &crate::model::RecordedFile)| {
                let excluded = self.excludes.is_match(&file.name)
                    || self.excludes.is_match(paths::tidy(&recorded.path)) && file.origin.is_none();
                (!excluded).then(|| file.name.clone())
            };
            parts.push(Part {
                report,
                placement,
                file_names: files.iter().zip(&report.files).map(shown).collect(),
            });
            located.push(files);
        }
        let coverage = Arc::new(merge(&parts));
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
            root: root.clone(),
            packages: coverage.packages.iter().map(|package| place(&package.name)).collect(),
            warnings: notes(&coverage, &origins),
            sources: Sources::new(coverage.clone(), origins, Vec::new()),
            coverage,
            reports: opened.len(),
            ..Loaded::default()
        }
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

impl Slot {
    fn label(&self, path: &Path) -> String {
        self.given.clone().unwrap_or_else(|| paths::shown(path))
    }

    fn refresh(&mut self, path: &Path) -> bool {
        let stamp = match path.metadata() {
            Ok(about) if self.stamp == Some(Stamp::of(&about)) => return false,
            Ok(about) => Stamp::of(&about),
            Err(error) => {
                let cause = if self.report.is_some() {
                    "it is gone".to_owned()
                } else {
                    input::unreadable(error).to_string()
                };
                (self.stamp, self.error) = (None, Some(cause));
                return false;
            }
        };
        self.stamp = Some(stamp);
        self.error = input::read(path)
            .map(|report| self.replace(report, stamp.modified))
            .err()
            .map(|error| format!("{error:#}"));
        true
    }

    fn replace(&mut self, report: Arc<Report>, modified: SystemTime) {
        let earlier = self.report.replace((report.clone(), modified));
        self.left_out.splice(0..0, earlier);
        let known: FxHashSet<&str> =
            self.left_out.iter().chain(&self.kept).flat_map(|old| names(&old.0)).collect();
        let now: FxHashSet<&str> = names(&report).collect();
        // `-run` leaves a part of what was there. A run that brings new names and most old ones is a whole run.
        let partial = now.len() < known.len() && (now.is_subset(&known) || 2 * now.len() <= known.len());
        if !partial {
            self.left_out.clear();
            self.kept.clear();
        }
        let mut seen: FxHashSet<String> = now.into_iter().map(str::to_owned).collect();
        self.left_out.retain(|old| names(&old.0).filter(|name| seen.insert((*name).to_owned())).count() > 0);
        if !self.kept.is_empty() {
            self.kept.splice(0..0, std::mem::take(&mut self.left_out));
        }
    }

    fn tests_left_out(&self) -> usize {
        let Some((report, _)) = self.report.as_ref().filter(|_| !self.left_out.is_empty()) else { return 0 };
        let now: FxHashSet<&str> = names(report).collect();
        let earlier: FxHashSet<&str> = self.left_out.iter().flat_map(|old| names(&old.0)).collect();
        let parents: FxHashSet<&str> = earlier
            .iter()
            .flat_map(|name| name.match_indices('/').map(|(slash, _)| &name[..slash]))
            .collect();
        earlier.iter().filter(|name| !now.contains(*name) && !parents.contains(*name)).count()
    }

    fn warning(&self, path: &Path) -> Option<Warning> {
        let text = format!("{}: {}", self.label(path), self.error.as_ref()?);
        Some(match (&self.report, &self.given) {
            (Some(_), _) => Warning::Skipped(format!("{text} (showing its earlier data)")),
            (None, Some(_)) => Warning::Refused(text),
            (None, None) => Warning::Skipped(text),
        })
    }
}

fn names(report: &Report) -> impl Iterator<Item = &str> {
    report.entries.iter().map(|entry| entry.name.as_str())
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
