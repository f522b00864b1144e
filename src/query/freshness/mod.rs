//! Whether the recording is of the code that is being judged. A gate that cannot know must not
//! pass.

mod built;
mod unrecorded;

use std::collections::{BTreeMap, BTreeSet};

use self::built::{Built, files_by_go};
use self::unrecorded::UnrecordedSearch;
use super::Doubt;
use crate::base::disk::modified_at;
use crate::base::paths;
use crate::gotool::Filter;
use crate::model::{Entry, Package, PackageId};
use crate::session::{ChangesSinceRecording, CommitDiff, Drift, RecordedState, Session};
use crate::source::has_test_files;
use crate::store::manifest::{PackageFolders, is_code, is_code_of_dependency, package_folder};
use crate::workspace::{Loaded, Warning};

struct FreshnessCheck<'a> {
    loaded: &'a Loaded,
    drift: Drift<'a>,
    /// With a diff, the folders of the packages that it touches. Without, all are concerned.
    touched: Option<BTreeSet<String>>,
    /// The files that `go` builds, by their folder. `None` without Go.
    built: Option<BTreeMap<String, Built>>,
    doubts: Vec<Doubt>,
}

/// Which packages are expected to be recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExpectedPackages {
    WholeProject,
    /// The packages inside the recording, and any that the diff touches.
    RecordedPackages,
}

/// The reasons why the recording may not be of the code as it is, sorted by their text.
pub fn doubts(
    session: &Session,
    since: Option<&CommitDiff>,
    expected: ExpectedPackages,
) -> Vec<Doubt> {
    let loaded = session.loaded();
    let touched = since.map(|since| {
        let code = since.names().into_iter().filter(|name| is_code(name));
        code.map(|name| package_folder(name).to_owned()).collect()
    });
    let mut inquiry = FreshnessCheck {
        loaded,
        drift: Drift::new(loaded, since),
        touched,
        built: files_by_go(session).ok(),
        doubts: unreadable_inputs(loaded),
    };
    inquiry.find_broken_packages();
    inquiry.find_stale_sources();
    inquiry.find_changed_packages();

    let search = UnrecordedSearch {
        session,
        loaded,
        recorded_files: &inquiry.drift.files,
        touched: inquiry.touched.as_ref(),
        built: inquiry.built.as_ref(),
        expects_whole_project: expected == ExpectedPackages::WholeProject || since.is_some(),
    };
    let mut doubts = search.unrecorded();
    if let Some(since) = since {
        doubts.extend(search.unseen_changes(since));
    }
    doubts.extend(inquiry.doubts);
    doubts.sort_by_cached_key(Doubt::to_string);
    doubts.dedup();
    doubts
}

pub fn unreadable_inputs(loaded: &Loaded) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for warning in &loaded.warnings {
        if let Warning::Refused(text) | Warning::Skipped(text) = warning {
            doubts.push(Doubt::UnreadableInput(text.clone()));
        }
    }
    doubts
}

/// A doubt if the recording names no test, as a plain coverprofile does not.
pub fn lack_of_tests(session: &Session) -> Option<Doubt> {
    let tests = &session.suite().tests;
    tests.is_empty().then_some(Doubt::NoTestRecorded)
}

/// A doubt for each package whose tests' source was not found. Scenarios have no source, and raise
/// none.
pub fn unplaced_tests(session: &Session) -> Vec<Doubt> {
    let loaded = session.loaded();
    let mut doubts = Vec::new();
    for (id, package) in loaded.coverage.packages.iter_enumerated() {
        let mut entries = package
            .nodes
            .iter()
            .map(|node| &loaded.coverage.nodes[node].entry);
        let place = &loaded.packages[id];
        let is_placed = place.target.is_some() && place.folder.as_ref().is_some_and(has_test_files);
        let is_stated = loaded.coverage.about_by_package.contains_key(&package.name);
        if !is_stated && !is_placed && entries.any(Entry::is_go_test) {
            doubts.push(Doubt::UnplacedTests {
                input: package.name.clone(),
            });
        }
    }
    doubts
}

/// The packages whose tests, or the code that those run, changed since they were recorded.
pub fn stale_packages(session: &Session) -> BTreeMap<PackageId, Doubt> {
    let loaded = session.loaded();
    let drift = Drift::new(loaded, None);
    let arrived = newest_input_time(loaded);
    let mut changes = BTreeMap::new();
    let mut stale = BTreeMap::new();
    for (id, package) in loaded.coverage.packages.iter_enumerated() {
        // Without its sources, a report is all that there is.
        let Some(own) = loaded.relative(loaded.packages[id].folder.as_ref()) else {
            continue;
        };
        let linked = package.files.iter();
        let linked = linked.filter_map(|&file| loaded.relative(loaded.sources.origin(file)));
        let folders = PackageFolders {
            own,
            linked: linked.map(|name| paths::folder(&name).to_owned()).collect(),
        };
        let matters = |name: &&String| folders.have_code(name);
        let recorded = RecordedState {
            time: arrived,
            ..drift.recorded(id)
        };
        let changes = changes
            .entry(recorded)
            .or_insert_with(|| drift.changes_since(recorded));
        if let Some(name) = changes.changed.iter().find(matters) {
            stale.insert(id, Doubt::ChangedFile { name: name.clone() });
        }
    }
    stale
}

/// What a package's recorded `-skip` leaves out.
fn skipping_of(package: &Package) -> Filter {
    Filter::skipping(package.about.flags.skip())
}

/// Whether a test's failure is from before a run whose `-skip` left it out.
pub(super) fn is_excused(package: &Package, name: &str) -> bool {
    is_listed_as_left_out(package, name) && skipping_of(package).leaves_out(name)
}

/// Whether the way in which a package is tested leaves a test out.
fn is_left_out(package: &Package, skipping: &Filter, name: &str) -> bool {
    skipping.leaves_out(name) || is_listed_as_left_out(package, name)
}

fn is_listed_as_left_out(package: &Package, name: &str) -> bool {
    let mut listed = package.about.left_out.iter();
    listed.any(|left_out| paths::below(name, left_out).is_some())
}

impl FreshnessCheck<'_> {
    fn concerns(&self, name: &str) -> bool {
        self.touched
            .as_ref()
            .is_none_or(|folders| folders.contains(package_folder(name)))
    }

    fn folder_of(&self, package: PackageId) -> Option<String> {
        self.loaded
            .relative(self.loaded.packages[package].folder.as_ref())
    }

    /// Whether a package's tests opened a changed file. One that they wrote themselves is no edit,
    /// and neither is an ignored one that only the recording's machine has.
    fn is_edited_input(
        &self,
        package: &Package,
        name: &str,
        changes: &ChangesSinceRecording,
    ) -> bool {
        let mut entries = package
            .nodes
            .iter()
            .map(|node| &self.loaded.coverage.nodes[node].entry);
        if !entries.any(|entry| entry.marks.opened.contains(name)) {
            return false;
        }
        match modified_at(&self.loaded.root.join(name)) {
            Some(written) => package
                .about
                .recorded_at
                .is_none_or(|recorded| written > recorded),
            None => self.drift.committed_text(changes, name).is_some(),
        }
    }

    fn find_broken_packages(&mut self) {
        for (package, about) in &self.loaded.coverage.about_by_package {
            if about.broken {
                self.doubts.push(Doubt::BrokenPackage {
                    package: package.clone(),
                });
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
        let arrived = newest_input_time(self.loaded);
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

            let recorded = RecordedState {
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
                if is_embedded
                    || self.is_edited_input(package, name, changes)
                    || is_code_of_dependency(name)
                    || (is_own && (is_concerned || covers_change))
                    || matches!(paths::file_name(name), "go.mod" | "go.work")
                {
                    self.doubts.push(Doubt::ChangedFile { name: name.clone() });
                }
            }
        }
    }
}

/// When the newest input file was written, in milliseconds since 1970. An exported report may come
/// long after a checkout, so it is its own time that counts.
fn newest_input_time(loaded: &Loaded) -> u64 {
    let times = loaded.inputs.iter().filter_map(|path| modified_at(path));
    times.max().unwrap_or(u64::MAX)
}
