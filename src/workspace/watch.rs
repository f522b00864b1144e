//! Reports changes to inputs and sources, a burst at a time.
//!
//! Folders are watched, never files: a file's watch dies when another is renamed over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::discover::Scope;
use super::input::Stamp;
use super::programs::is_record;
use super::running::Running;
use crate::base::disk::files_in;
use crate::base::paths;
use crate::store::Store;

/// A burst ends after this much quiet, or at the latest after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_millis(40);
const LONGEST_BURST: Duration = Duration::from_millis(200);
const POLL_EVERY: Duration = Duration::from_secs(1);
const LOOK_AT_RECORDS_EVERY: Duration = Duration::from_millis(250);
/// inotify needs a watch for each folder, and would spend them on `.git`. Elsewhere one covers a tree.
const WATCH_EACH_FOLDER: bool = cfg!(target_os = "linux");

#[derive(Debug, Default)]
pub struct Changes {
    /// Inputs that were written, and folders that came or went.
    pub inputs: Vec<PathBuf>,
    /// Go files that were written.
    pub sources: Vec<PathBuf>,
    /// Why watching gave way to polling, the one time that it does.
    pub polling: Option<String>,
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.sources.is_empty()
    }
}

/// Watches until it is dropped.
pub struct Watcher {
    signals: Sender<Signal>,
}

enum Signal {
    Event(notify::Result<notify::Event>),
    Stop,
}

struct Watch {
    scope: Scope,
    files: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    running: Running,
    signals: Receiver<Signal>,
}

/// What some events that came close together amount to.
#[derive(Default)]
struct Burst {
    changes: Changes,
    /// Folders came or went, so some may need watches.
    reshaped: bool,
}

/// `None` for a named input that is not there.
type Stamps = BTreeMap<PathBuf, Option<Stamp>>;

impl Watcher {
    /// Returns once the watches are in place, so that a load after it misses nothing.
    pub fn start(scope: Scope, report: impl Fn(Changes) + Send + 'static) -> Self {
        let (sender, signals) = mpsc::channel();
        let mut watch = Watch::new(scope, signals);
        let backend = watch.start_backend(sender.clone());
        let stamps = if backend.is_err() {
            watch.stamps()
        } else {
            Stamps::new()
        };
        std::thread::spawn(move || {
            if let Err(error) = backend.and_then(|backend| watch.listen(backend, &report)) {
                report(Changes {
                    polling: Some(notify::Error::new(error.kind).to_string()),
                    ..Changes::default()
                });
                watch.poll(stamps, &report);
            }
        });
        Self { signals: sender }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
    }
}

impl Watch {
    fn new(scope: Scope, signals: Receiver<Signal>) -> Self {
        Self {
            files: scope
                .files
                .iter()
                .map(|file| paths::absolute(file))
                .collect(),
            scope,
            folders: BTreeSet::new(),
            running: Running::default(),
            signals,
        }
    }

    fn start_backend(&mut self, events: Sender<Signal>) -> notify::Result<RecommendedWatcher> {
        // Without the mask, a reload's own reading would set off the next one.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let forward = move |event| {
            let _ = events.send(Signal::Event(event));
        };
        let mut backend = RecommendedWatcher::new(forward, config)?;
        self.add_folders(&mut backend)?;
        Ok(backend)
    }

    /// The named files and the folders that are searched.
    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.scope.folders)
    }

    fn add_folders(&mut self, backend: &mut RecommendedWatcher) -> notify::Result<()> {
        let (trees, mode) = if WATCH_EACH_FOLDER {
            (self.scope.walk().collect(), RecursiveMode::NonRecursive)
        } else {
            (self.scope.folders.clone(), RecursiveMode::Recursive)
        };
        for folder in trees {
            self.add_folder(folder, mode, backend)?;
        }
        // Two levels up, so that an input's own folder may be deleted and made again.
        let above: Vec<PathBuf> = self
            .inputs()
            .flat_map(|path| path.ancestors().skip(1).filter(|dir| dir.is_dir()).take(2))
            .map(Path::to_owned)
            .collect();
        for folder in above {
            self.add_folder(folder, RecursiveMode::NonRecursive, backend)?;
        }
        for path in self.scope.reports().iter().chain(&self.files) {
            self.running.add_if_held(path);
        }
        Ok(())
    }

    fn add_folder(
        &mut self,
        folder: PathBuf,
        mode: RecursiveMode,
        backend: &mut RecommendedWatcher,
    ) -> notify::Result<()> {
        if self.folders.contains(&folder) {
            return Ok(());
        }
        match backend.watch(&folder, mode) {
            Ok(()) => {
                self.folders.insert(folder);
                Ok(())
            }
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(error),
            // It vanished, or is not ours to read.
            Err(_) => Ok(()),
        }
    }

    fn listen(
        &mut self,
        mut backend: RecommendedWatcher,
        report: &impl Fn(Changes),
    ) -> notify::Result<()> {
        let mut next_look = Instant::now();
        loop {
            if !self.running.is_empty() && Instant::now() >= next_look {
                next_look = Instant::now() + LOOK_AT_RECORDS_EVERY;
                let inputs = self.running.changed();
                if !inputs.is_empty() {
                    report(Changes {
                        inputs,
                        ..Changes::default()
                    });
                }
            }
            let patience = if self.running.is_empty() {
                Duration::MAX
            } else {
                next_look.saturating_duration_since(Instant::now())
            };
            let first = match self.signals.recv_timeout(patience) {
                Ok(Signal::Event(first)) => first,
                Err(RecvTimeoutError::Timeout) => continue,
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            let Some(burst) = self.gather(first) else {
                return Ok(());
            };
            if burst.reshaped {
                self.add_folders(&mut backend)?;
            }
            if !burst.changes.is_empty() {
                report(burst.changes);
            }
        }
    }

    /// `None` if it was told to stop meanwhile.
    fn gather(&mut self, first: notify::Result<notify::Event>) -> Option<Burst> {
        let began = Instant::now();
        let mut burst = Burst::default();
        self.note(first, &mut burst);
        while began.elapsed() < LONGEST_BURST && !burst.changes.is_empty() {
            match self.signals.recv_timeout(QUIET) {
                Ok(Signal::Event(event)) => self.note(event, &mut burst),
                Ok(Signal::Stop) => return None,
                Err(_) => break,
            }
        }
        Some(burst)
    }

    fn note(&mut self, event: notify::Result<notify::Event>, burst: &mut Burst) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            burst.changes.inputs.push(self.scope.root.clone());
            burst.reshaped = true;
            return;
        };
        let comes_or_goes = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        for path in event.paths {
            let inside = self
                .scope
                .folders
                .iter()
                .any(|folder| path.starts_with(folder));
            let matters = inside || self.inputs().any(|input| input.starts_with(&path));
            if comes_or_goes && matters && (self.folders.contains(&path) || path.is_dir()) {
                self.folders.retain(|folder| !folder.starts_with(&path));
                burst.changes.inputs.push(path);
                burst.reshaped = true;
            } else if self.files.contains(&path) || (inside && is_report(&path)) {
                if is_record(&path) {
                    self.running.add(&path);
                }
                burst.changes.inputs.push(path);
            } else if inside && is_source(&path) {
                burst.changes.sources.push(path);
            }
        }
    }

    fn stamps(&self) -> Stamps {
        let listed = self.scope.walk().flat_map(|folder| files_in(&folder));
        listed
            .filter(|path| is_report(path) || is_source(path))
            .chain(self.files.iter().cloned())
            .map(|path| {
                let stamp = path.metadata().ok().map(|about| Stamp::of(&about));
                (path, stamp)
            })
            .collect()
    }

    fn poll(&mut self, mut before: Stamps, report: &impl Fn(Changes)) {
        while !matches!(
            self.signals.recv_timeout(POLL_EVERY),
            Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected)
        ) {
            let now = self.stamps();
            let changes = self.changes_between(&before, &now);
            if !changes.is_empty() {
                report(changes);
            }
            before = now;
        }
    }

    fn changes_between(&mut self, before: &Stamps, now: &Stamps) -> Changes {
        for path in now.keys() {
            self.running.add_if_held(path);
        }
        let mut changed: BTreeSet<PathBuf> = self.running.changed().into_iter().collect();
        let all = now.keys().chain(before.keys());
        changed.extend(
            all.filter(|&path| now.get(path) != before.get(path))
                .cloned(),
        );
        let (sources, inputs) = changed.into_iter().partition(|path| is_source(path));
        Changes {
            inputs,
            sources,
            polling: None,
        }
    }
}

fn is_report(path: &Path) -> bool {
    let is_json = path
        .extension()
        .is_some_and(|extension| extension == "json");
    path.ends_with("tobari/tobari.json")
        || is_record(path)
        || (is_json && Store::holding(path).is_some())
}

fn is_source(path: &Path) -> bool {
    // Editors keep their scratch copies under names that start with a dot.
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.ends_with(".go") && !name.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use notify::event::{CreateKind, Event};

    use super::*;
    use crate::workspace::options::Options;

    fn watch(folder: &Path) -> Watch {
        let options = Options {
            folder: folder.to_owned(),
            inputs: vec![folder.to_owned()],
            ..Options::default()
        };
        let (_, signals) = mpsc::channel();
        Watch::new(Scope::of(&options), signals)
    }

    #[test]
    fn events_are_sorted_into_inputs_sources_and_noise() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let mut watch = watch(root);
        let created = |name: &str| {
            Ok(Event::new(EventKind::Create(CreateKind::Any)).add_path(root.join(name)))
        };
        let mut burst = Burst::default();
        for name in [
            "a.go",
            ".a.go",
            "notes.json",
            "p/tobari/tobari.json",
            "/elsewhere/b.go",
        ] {
            watch.note(created(name), &mut burst);
        }
        assert_eq!(burst.changes.sources, [root.join("a.go")]);
        assert_eq!(burst.changes.inputs, [root.join("p/tobari/tobari.json")]);
        assert!(!burst.reshaped);

        std::fs::create_dir(root.join("new")).unwrap();
        watch.note(created("new"), &mut burst);
        assert!(burst.reshaped);
    }

    #[test]
    fn polling_sees_files_that_came_went_or_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for name in ["edited.go", "gone.go", "same.go"] {
            std::fs::write(path(name), "1").unwrap();
        }
        let mut watch = watch(folder.path());
        let before = watch.stamps();
        std::fs::write(path("edited.go"), "22").unwrap();
        std::fs::rename(path("gone.go"), path("new.go")).unwrap();
        let changes = watch.changes_between(&before, &watch.stamps());
        assert_eq!(
            changes.sources,
            ["edited.go", "gone.go", "new.go"].map(path)
        );
    }
}
