//! Reports changes to inputs and sources, a burst at a time.
//!
//! Folders are watched, never files: a file's watch dies when another is renamed over it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Scope;
use super::input::Stamp;
use super::programs::{Running, is_record};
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

/// Watches until it is dropped.
pub struct Watcher(Sender<Signal>);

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

impl Watcher {
    /// Returns once the watches are in place, so that a load after it misses nothing.
    pub fn start(scope: Scope, report: impl Fn(Changes) + Send + 'static) -> Self {
        let (sender, signals) = mpsc::channel();
        let files = scope
            .files
            .iter()
            .map(|file| paths::absolute(file))
            .collect();
        let mut watch = Watch {
            scope,
            files,
            folders: BTreeSet::new(),
            running: Running::default(),
            signals,
        };
        let events = sender.clone();
        // Without the mask, a reload's own reading would set off the next one.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let backend =
            RecommendedWatcher::new(move |event| drop(events.send(Signal::Event(event))), config)
                .and_then(|mut backend| watch.add_folders(&mut backend).map(|()| backend));
        let stamps = if backend.is_err() {
            watch.stamps()
        } else {
            Vec::new()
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
        Self(sender)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}

impl Watch {
    fn add_folders(&mut self, backend: &mut RecommendedWatcher) -> notify::Result<()> {
        let trees: Vec<PathBuf> = if WATCH_EACH_FOLDER {
            self.scope.walk().collect()
        } else {
            self.scope.folders.clone()
        };
        let mode = if WATCH_EACH_FOLDER {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        // Two levels up, so that an input's own folder may be deleted and made again.
        let above = self
            .files
            .iter()
            .chain(&self.scope.folders)
            .flat_map(|path| path.ancestors().skip(1).filter(|dir| dir.is_dir()).take(2));
        let wanted = trees
            .into_iter()
            .map(|folder| (folder, mode))
            .chain(above.map(|folder| (folder.to_owned(), RecursiveMode::NonRecursive)));
        for (folder, mode) in wanted.collect::<Vec<_>>() {
            if !self.folders.contains(&folder) {
                match backend.watch(&folder, mode) {
                    Ok(()) => drop(self.folders.insert(folder)),
                    Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                        return Err(error);
                    }
                    // It vanished, or is not ours to read.
                    Err(_) => {}
                }
            }
        }
        self.scope
            .reports()
            .into_iter()
            .chain(self.files.clone())
            .for_each(|path| self.running.add_if_held(path));
        Ok(())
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
                (!inputs.is_empty()).then(|| {
                    report(Changes {
                        inputs,
                        ..Changes::default()
                    })
                });
            }
            let patience = if self.running.is_empty() {
                Duration::MAX
            } else {
                next_look.saturating_duration_since(Instant::now())
            };
            let first = match self.signals.recv_timeout(patience) {
                Ok(Signal::Event(first)) => first,
                Err(RecvTimeoutError::Timeout) => continue,
                _ => return Ok(()),
            };
            let (mut changes, began) = (Changes::default(), Instant::now());
            let mut moved = self.note(first, &mut changes);
            while began.elapsed() < LONGEST_BURST
                && !(changes.inputs.is_empty() && changes.sources.is_empty())
            {
                match self.signals.recv_timeout(QUIET) {
                    Ok(Signal::Event(event)) => moved |= self.note(event, &mut changes),
                    Ok(Signal::Stop) => return Ok(()),
                    Err(_) => break,
                }
            }
            if moved {
                self.add_folders(&mut backend)?;
            }
            if !changes.inputs.is_empty() || !changes.sources.is_empty() {
                report(changes);
            }
        }
    }

    /// Files an event's paths under `changes`, and says whether folders came or went.
    fn note(&mut self, event: notify::Result<notify::Event>, changes: &mut Changes) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            changes.inputs.push(self.scope.root.clone());
            return true;
        };
        let reshapes = matches!(
            event.kind,
            EventKind::Create(_)
                | EventKind::Remove(_)
                | EventKind::Modify(notify::event::ModifyKind::Name(_))
        );
        let mut moved = false;
        for path in event.paths {
            let inside = self
                .scope
                .folders
                .iter()
                .any(|folder| path.starts_with(folder));
            let leads_to_input = self
                .files
                .iter()
                .chain(&self.scope.folders)
                .any(|input| input.starts_with(&path));
            if reshapes
                && (inside || leads_to_input)
                && (self.folders.contains(&path) || path.is_dir())
            {
                self.folders.retain(|folder| !folder.starts_with(&path));
                changes.inputs.push(path);
                moved = true;
            } else if self.files.contains(&path) || (inside && is_report(&path)) {
                is_record(&path).then(|| self.running.add(path.clone()));
                changes.inputs.push(path);
            } else if inside && is_source(&path) {
                changes.sources.push(path);
            }
        }
        moved
    }

    fn stamps(&self) -> Vec<(PathBuf, Option<Stamp>)> {
        let listed = self.scope.walk().flat_map(|folder| files_in(&folder));
        let files: BTreeSet<PathBuf> = listed
            .filter(|path| is_report(path) || is_source(path))
            .chain(self.files.iter().cloned())
            .collect();
        files
            .into_iter()
            .map(|path| {
                (
                    path.clone(),
                    path.metadata().ok().map(|about| Stamp::of(&about)),
                )
            })
            .collect()
    }

    fn poll(&mut self, mut before: Vec<(PathBuf, Option<Stamp>)>, report: &impl Fn(Changes)) {
        while !matches!(
            self.signals.recv_timeout(POLL_EVERY),
            Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected)
        ) {
            let now = self.stamps();
            let only_in = |ours: &[(PathBuf, Option<Stamp>)],
                           theirs: &[(PathBuf, Option<Stamp>)]|
             -> Vec<PathBuf> {
                let differs = |row: &&(PathBuf, Option<Stamp>)| {
                    !theirs
                        .binary_search_by(|other| other.0.cmp(&row.0))
                        .is_ok_and(|at| theirs[at].1 == row.1)
                };
                ours.iter()
                    .filter(differs)
                    .map(|row| row.0.clone())
                    .collect()
            };
            now.iter()
                .for_each(|file| self.running.add_if_held(file.0.clone()));
            let (sources, inputs): (Vec<_>, Vec<_>) = [
                self.running.changed(),
                only_in(&now, &before),
                only_in(&before, &now),
            ]
            .concat()
            .into_iter()
            .partition(|path| is_source(path));
            if !inputs.is_empty() || !sources.is_empty() {
                report(Changes {
                    inputs,
                    sources,
                    polling: None,
                });
            }
            before = now;
        }
    }
}

fn is_report(path: &Path) -> bool {
    path.ends_with("tobari/tobari.json")
        || is_record(path)
        || (path
            .extension()
            .is_some_and(|extension| extension == "json")
            && Store::holding(path).is_some())
}

fn is_source(path: &Path) -> bool {
    // Editors keep their scratch copies under names that start with a dot.
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.ends_with(".go") && !name.starts_with('.'))
}
