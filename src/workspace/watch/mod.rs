//! Reports changes to inputs and sources, a burst at a time.
//!
//! Folders are watched, never files: a file's watch dies when another is renamed over it.

mod stamps;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use self::stamps::Stamps;
use super::cover_folder::is_cover_file;
use super::discover::SearchScope;
use super::programs::is_record;
use super::running::RunningPrograms;
use crate::base::disk::files_in;
use crate::base::paths;
use crate::store::{Store, mutants};

/// The pause that ends a burst of events. One ends after `LONGEST_BURST` at the latest.
const QUIET: Duration = Duration::from_millis(40);
const LONGEST_BURST: Duration = Duration::from_millis(200);
const POLL_EVERY: Duration = Duration::from_secs(1);
const LOOK_AT_RECORDS_EVERY: Duration = Duration::from_millis(250);
/// Whether each folder gets a watch of its own. inotify needs that, and a recursive watch would
/// spend them on `.git`. Elsewhere one covers a tree.
const WATCH_EACH_FOLDER: bool = cfg!(target_os = "linux");

#[derive(Debug, Default)]
pub struct Changes {
    /// Inputs and evidence that were written, and folders that came or went.
    pub inputs: Vec<PathBuf>,
    /// Go files that were written, came or went.
    pub sources: Vec<PathBuf>,
    /// The files among `sources` that were not there before.
    pub created: Vec<PathBuf>,
    /// Why watching gave way to polling, the one time that it does.
    pub polling: Option<String>,
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.sources.is_empty()
    }

    fn add_source(&mut self, path: &Path, before: &Stamps) {
        // An editor that saves by renaming takes the file away first.
        if !before.has(path) && !self.sources.iter().any(|source| source == path) {
            self.created.push(path.to_owned());
        }
        self.sources.push(path.to_owned());
    }
}

/// A handle on the thread that watches files. Dropping it stops the thread.
pub struct Watcher {
    signals: Sender<Signal>,
}

enum Signal {
    Event(notify::Result<notify::Event>),
    Stop,
}

struct Watch {
    scope: SearchScope,
    files: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    running: RunningPrograms,
    /// The stamps of the watched files, as of the last change that was noted.
    stamps: Stamps,
    signals: Receiver<Signal>,
}

/// What some events that came close together amount to.
#[derive(Default)]
struct Burst {
    changes: Changes,
    /// Whether folders came or went, or events were lost. Then some folders may need watches, and
    /// some changes had no event.
    reshaped: bool,
}

/// The system's side of watching. Its events arrive as signals.
trait Backend {
    fn add(&mut self, folder: &Path, mode: RecursiveMode) -> notify::Result<()>;
}

impl Backend for RecommendedWatcher {
    fn add(&mut self, folder: &Path, mode: RecursiveMode) -> notify::Result<()> {
        self.watch(folder, mode)
    }
}

impl Watcher {
    /// Returns once the watches are in place, so that a load after it misses nothing.
    pub fn start(scope: SearchScope, report: impl Fn(Changes) + Send + 'static) -> Self {
        let (sender, signals) = mpsc::channel();
        let mut watch = Watch::new(scope, signals);
        let backend = watch.begin(system_backend(sender.clone()));
        std::thread::spawn(move || watch.follow(backend, &report));
        Self { signals: sender }
    }
}

fn system_backend(events: Sender<Signal>) -> notify::Result<RecommendedWatcher> {
    // Without the mask, a reload's own reading would set off the next one.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let forward = move |event| {
        let _ = events.send(Signal::Event(event));
    };
    RecommendedWatcher::new(forward, config)
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
    }
}

impl Watch {
    fn new(scope: SearchScope, signals: Receiver<Signal>) -> Self {
        let evidence = mutants::files(&scope.root);
        let files = scope.files.iter().chain(&evidence);
        Self {
            files: files.map(|file| paths::absolute(file)).collect(),
            scope,
            folders: BTreeSet::new(),
            running: RunningPrograms::default(),
            stamps: Stamps::default(),
            signals,
        }
    }

    /// Takes the first stamps and places the watches.
    fn begin<B: Backend>(&mut self, backend: notify::Result<B>) -> notify::Result<B> {
        let backend =
            backend.and_then(|mut backend| self.add_folders(&mut backend).map(|()| backend));
        self.stamps = self.stamps_now();
        backend
    }

    /// Listens for as long as the system allows, and polls from then on.
    fn follow(&mut self, backend: notify::Result<impl Backend>, report: &impl Fn(Changes)) {
        if let Err(error) = backend.and_then(|backend| self.listen(backend, report)) {
            report(Changes {
                polling: Some(notify::Error::new(error.kind).to_string()),
                ..Changes::default()
            });
            self.poll(report);
        }
    }

    /// The named files and the folders that are searched.
    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.scope.folders)
    }

    fn add_folders(&mut self, backend: &mut impl Backend) -> notify::Result<()> {
        // A folder that is made between the search and its parent's watch raises no event.
        loop {
            let watched = self.folders.len();
            self.add_present_folders(backend)?;
            if self.folders.len() == watched {
                return Ok(());
            }
        }
    }

    fn add_present_folders(&mut self, backend: &mut impl Backend) -> notify::Result<()> {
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
        Ok(())
    }

    fn add_folder(
        &mut self,
        folder: PathBuf,
        mode: RecursiveMode,
        backend: &mut impl Backend,
    ) -> notify::Result<()> {
        if self.folders.contains(&folder) {
            return Ok(());
        }
        match backend.add(&folder, mode) {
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
        mut backend: impl Backend,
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
            self.conclude(burst, &mut backend, report)?;
        }
    }

    /// Reports a burst, also when its folders are more than can be watched.
    fn conclude(
        &mut self,
        mut burst: Burst,
        backend: &mut impl Backend,
        report: &impl Fn(Changes),
    ) -> notify::Result<()> {
        let mut watching = Ok(());
        if burst.reshaped {
            // Watches first, so that whatever the stamps miss raises an event.
            watching = self.add_folders(backend);
            self.compare_stamps(&mut burst.changes);
        }
        if !burst.changes.is_empty() {
            report(burst.changes);
        }
        watching
    }

    /// Collects the events that follow `first` into a burst. `None` if told to stop meanwhile.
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
            // A folder may have been made anew meanwhile, and lost its watch.
            self.folders.clear();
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
                self.stamps.refresh(&path);
                burst.changes.inputs.push(path);
            } else if inside && is_cover_file(&path) {
                self.stamps.refresh(&path);
                burst
                    .changes
                    .inputs
                    .extend(path.parent().map(Path::to_owned));
            } else if inside && is_source(&path) {
                burst.changes.add_source(&path, &self.stamps);
                self.stamps.refresh(&path);
            }
        }
    }

    /// Takes the stamps of all watched files. It also starts to follow the records of running
    /// programs, whose stamps say nothing.
    fn stamps_now(&mut self) -> Stamps {
        let listed = self.scope.walk().flat_map(|folder| files_in(&folder));
        let watched =
            listed.filter(|path| is_report(path) || is_cover_file(path) || is_source(path));
        let stamps = Stamps::of(watched.chain(self.files.iter().cloned()));
        for path in stamps.paths() {
            self.running.add_if_held(path);
        }
        stamps
    }

    /// Adds what has changed since it was last noted.
    fn compare_stamps(&mut self, changes: &mut Changes) {
        let now = self.stamps_now();
        for path in now.changed_since(&self.stamps) {
            if is_source(&path) {
                changes.add_source(&path, &self.stamps);
            } else {
                changes.inputs.push(path);
            }
        }
        self.stamps = now;
    }

    fn poll(&mut self, report: &impl Fn(Changes)) {
        loop {
            match self.signals.recv_timeout(POLL_EVERY) {
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                // It is left from listening, and the stamps will tell of it.
                Ok(Signal::Event(_)) => continue,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let mut changes = Changes::default();
            self.compare_stamps(&mut changes);
            changes.inputs.extend(self.running.changed());
            if !changes.is_empty() {
                report(changes);
            }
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
