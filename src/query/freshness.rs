//! Whether the recording is of the code that is being judged. A gate that cannot know must not pass.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Doubt;
use crate::base::disk::{files_in, modified_at};
use crate::base::paths;
use crate::gotool::graph::Graph;
use crate::gotool::{Filter, packages};
use crate::model::{Package, PackageId};
use crate::session::{Drift, Recorded, Session, Since};
use crate::source::{Origin, TestFiles};
use crate::store::manifest::is_code;
use crate::syntax::{SourceText, functions};
use crate::workspace::{Loaded, Warning};

struct Inquiry<'a> {
    session: &'a Session,
    loaded: &'a Loaded,
    drift: Drift<'a>,
    /// With a diff, the folders of the packages that it touches. Without, all are concerned.
    touched: Option<BTreeSet<String>>,
    /// By folder. `None` without Go.
    built: Option<BTreeMap<String, Built>>,
    doubts: Vec<Doubt>,
}

/// What `go` builds one package from.
struct Built {
    import_path: String,
    go_files: Vec<PathBuf>,
    /// By path from the root.
    embedded: BTreeSet<String>,
}

/// Sorted as they are printed.
pub fn doubts(session: &Session, since: Option<&Since>) -> Vec<Doubt> {
    let loaded = session.loaded();
    let touched = since.map(|since| {
        let code = since.names().into_iter().filter(|name| is_code(name));
        code.map(|name| package_folder(name).to_owned()).collect()
    });
    let mut inquiry = Inquiry {
        session,
        loaded,
        drift: Drift::new(loaded),
        touched,
        built: files_by_go(session).ok(),
        doubts: Vec::new(),
    };
    inquiry.find_unreadable_inputs();
    inquiry.find_stale_sources();
    inquiry.find_changed_packages();
    inquiry.find_unrecorded();
    if let Some(since) = since {
        inquiry.find_unseen_changes(since);
    }

    let mut doubts = inquiry.doubts;
    doubts.sort_by_cached_key(Doubt::to_string);
    doubts.dedup();
    doubts
}

/// What a package's recorded `-skip` leaves out.
pub(super) fn skipping_of(package: &Package) -> Filter {
    Filter::skipping(package.about.flags.go_flags.get("skip").map(String::as_str))
}

/// Whether the way in which a package is tested leaves a test out.
fn is_left_out(package: &Package, skipping: &Filter, name: &str) -> bool {
    let function = name.split('/').next().unwrap_or_default();
    skipping.leaves_out(name)
        || package
            .about
            .left_out
            .iter()
            .any(|left_out| left_out == function)
}

fn package_folder(name: &str) -> &str {
    match name.split_once("testdata/") {
        Some((above, _)) => above.trim_end_matches('/'),
        None => paths::folder(name),
    }
}

impl Inquiry<'_> {
    fn concerns(&self, name: &str) -> bool {
        self.touched
            .as_ref()
            .is_none_or(|folders| folders.contains(package_folder(name)))
    }

    fn folder_of(&self, package: PackageId) -> Option<String> {
        self.loaded
            .relative(self.loaded.packages[package].folder.as_ref())
    }

    fn find_unreadable_inputs(&mut self) {
        for warning in &self.loaded.warnings {
            if let Warning::Refused(text) | Warning::Skipped(text) = warning {
                self.doubts.push(Doubt::UnreadableInput(text.clone()));
            }
        }
    }

    fn find_stale_sources(&mut self) {
        for name in &self.drift.stale {
            // Without a diff, a report whose sources are elsewhere can still be held to its totals.
            let is_here = self.loaded.sources.origin(self.drift.files[name]).is_some();
            if self.concerns(name) && (is_here || self.touched.is_some()) {
                self.doubts.push(Doubt::ChangedFile { name: name.clone() });
            }
        }
    }

    fn find_changed_packages(&mut self) {
        let coverage = &self.loaded.coverage;
        let touches_code = self
            .touched
            .as_ref()
            .is_none_or(|folders| !folders.is_empty());
        let arrived = arrival_of_inputs(self.loaded);
        let mut changes = BTreeMap::new();
        for (id, package) in coverage.packages.iter_enumerated() {
            let skipping = skipping_of(package);
            if touches_code
                && package.nodes.iter().any(|node| {
                    let entry = &coverage.nodes[node].entry;
                    entry.outdated && !is_left_out(package, &skipping, &entry.name)
                })
            {
                self.doubts.push(Doubt::OlderSources {
                    package: package.name.clone(),
                });
            }
            let Some(folder) = self.folder_of(id) else {
                continue;
            };
            let is_concerned = self.concerns(&paths::join(&folder, "-"));
            if is_concerned && package.about.partial {
                self.doubts.push(Doubt::PartlyRecorded {
                    package: package.name.clone(),
                });
            }

            let recorded = Recorded {
                time: arrived,
                ..self.drift.recorded(id)
            };
            let changes = changes
                .entry(recorded)
                .or_insert_with(|| self.drift.changes_since(recorded));
            // Its tests may be what covers the changed lines.
            let covers_change = package.files.iter().any(|&file| {
                let name = self.loaded.relative(self.loaded.sources.origin(file));
                name.is_some_and(|name| self.concerns(&name))
            });
            let built = self.built.as_ref().and_then(|built| built.get(&folder));
            for name in &changes.changed {
                let is_embedded = built.is_some_and(|built| built.embedded.contains(name));
                let is_own = is_code(name) && package_folder(name) == folder;
                let is_outside = is_code(name) && paths::leads_out(name);
                if is_embedded
                    || is_outside
                    || (is_own && (is_concerned || covers_change))
                    || matches!(paths::file_name(name), "go.mod" | "go.work")
                {
                    self.doubts.push(Doubt::ChangedFile { name: name.clone() });
                }
            }
        }
    }

    /// Without a diff, totals must be of the whole project, which only noren's own recordings set
    /// out to be.
    fn find_unrecorded(&mut self) {
        let is_ours = self
            .loaded
            .coverage
            .packages
            .iter()
            .any(|package| package.about.snapshot.is_some());
        if self.touched.is_none() && !is_ours {
            return;
        }
        for (folder, mut files) in self.built_files() {
            if folder.starts_with("vendor/")
                || self
                    .touched
                    .as_ref()
                    .is_some_and(|touched| !touched.contains(&folder))
            {
                continue;
            }
            files.retain(|path| path.to_string_lossy().ends_with(".go"));
            let (tests, sources): (Vec<PathBuf>, Vec<PathBuf>) = files
                .into_iter()
                .partition(|path| path.to_string_lossy().ends_with("_test.go"));
            let doubt = self
                .unrecorded_file(&folder, &sources)
                .or_else(|| self.unrecorded_test(&folder, tests));
            self.doubts.extend(doubt);
        }
    }

    /// By folder. Go knows which files are built; without it, all in the touched folders are taken
    /// to be.
    fn built_files(&self) -> BTreeMap<String, Vec<PathBuf>> {
        if let Some(built) = &self.built {
            return built
                .iter()
                .map(|(folder, built)| (folder.clone(), built.go_files.clone()))
                .collect();
        }
        let folders = self.touched.clone().unwrap_or_default().into_iter();
        folders
            .map(|folder| (folder.clone(), files_in(&self.loaded.root.join(folder))))
            .collect()
    }

    fn find_unseen_changes(&mut self, since: &Since) {
        for folder in &since.unseen {
            if !self.loaded.excludes.fit_name(folder) {
                self.doubts.push(Doubt::UnseenSubmodule {
                    folder: folder.clone(),
                });
            }
        }
        let linked = LazyCell::new(|| linked_folders(self.session));
        let built: BTreeSet<PathBuf> = self.built_files().into_values().flatten().collect();
        for name in &since.unmeasured {
            let path = paths::absolute(&self.loaded.root.join(name));
            let is_linked = || {
                let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
                linked
                    .as_ref()
                    .ok()
                    .zip(folder)
                    .is_none_or(|(linked, folder)| linked.contains(&folder))
            };
            let is_ours = if paths::leads_out(name) {
                is_linked()
            } else {
                // One that is built has been reported as not recorded.
                !built.contains(&path)
            };
            if is_ours && !self.is_excluded(name, &SourceText::new(read(&path))) {
                self.doubts
                    .push(Doubt::UnmeasuredFile { name: name.clone() });
            }
        }
    }

    /// By the user, or as a script that no build takes in.
    fn is_excluded(&self, name: &str, text: &SourceText) -> bool {
        let is_script = text.lines().any(|line| {
            matches!(
                line.trim_ascii(),
                b"//go:build ignore" | b"// +build ignore"
            )
        });
        is_script
            || self.loaded.excluded.contains(name)
            || self.loaded.excludes.fit_name(name)
            || (self.loaded.generated_hidden.is_some() && text.is_generated())
    }

    fn unrecorded_file(&self, folder: &str, sources: &[PathBuf]) -> Option<Doubt> {
        for path in sources {
            let name = paths::join(
                folder,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            let is_known = self.drift.files.contains_key(&name)
                || self.loaded.excluded.contains(&name)
                || self.loaded.excludes.fit_name(&name);
            if !is_known
                && functions(&SourceText::new(read(path)))
                    .iter()
                    .any(|function| function.has_body)
            {
                return Some(Doubt::UnrecordedFile { name });
            }
        }
        None
    }

    fn unrecorded_test(&self, folder: &str, test_files: Vec<PathBuf>) -> Option<Doubt> {
        let coverage = &self.loaded.coverage;
        let is_only_a_profile = coverage.nodes.is_empty()
            && coverage
                .files
                .iter()
                .all(|file| file.recorded.hash.is_none());
        if is_only_a_profile {
            return None;
        }
        // A report that names no package may hold the tests of any.
        let may_hold = |id: &PackageId| {
            self.loaded.packages[*id].target.is_none()
                || self.folder_of(*id).as_deref() == Some(folder)
        };
        let holders: Vec<PackageId> = coverage.packages.indices().filter(may_hold).collect();
        let package = self.built.as_ref().and_then(|built| built.get(folder));
        let left_out = package.and_then(|package| coverage.left_out.get(&package.import_path));
        let is_recorded = |name: &str| {
            let holds = |&id: &PackageId| {
                coverage
                    .find_node(&coverage.packages[id].name, name)
                    .is_some()
            };
            holders.iter().any(holds)
                || left_out
                    .is_some_and(|functions| functions.iter().any(|function| function == name))
        };

        let written = TestFiles::of(
            test_files
                .into_iter()
                .map(|path| (read(&path), Origin::Disk(path))),
        );
        let name = written
            .tests()
            .into_iter()
            .find(|name| !is_recorded(name))?;
        Some(Doubt::UnrecordedTest {
            name: name.to_owned(),
            folder: folder.to_owned(),
        })
    }
}

fn files_by_go(session: &Session) -> Result<BTreeMap<String, Built>> {
    let toolchain = session.toolchain()?;
    let mut files = BTreeMap::new();
    for package in packages::list_as_recorded(&toolchain, &session.invocations(&toolchain))? {
        let name_of = |path: &Path| {
            paths::slashed(path.strip_prefix(&toolchain.project.root).unwrap_or(path))
        };
        let built = Built {
            import_path: package.import_path.clone(),
            go_files: package.sources().chain(package.test_files()).collect(),
            embedded: package.embedded().map(|path| name_of(&path)).collect(),
        };
        files.insert(name_of(&package.dir), built);
    }
    Ok(files)
}

fn linked_folders(session: &Session) -> Result<BTreeSet<PathBuf>> {
    let toolchain = session.toolchain()?;
    let graph = Graph::of(&toolchain, &session.invocations(&toolchain))?;
    Ok(graph
        .packages
        .values()
        .filter_map(|package| package.dir.canonicalize().ok())
        .collect())
}

/// In milliseconds since 1970. An exported report may come long after a checkout, so it is its own
/// time that counts.
fn arrival_of_inputs(loaded: &Loaded) -> u64 {
    let times = loaded.inputs.iter().filter_map(|path| modified_at(path));
    times.max().unwrap_or(u64::MAX)
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_default()
}
