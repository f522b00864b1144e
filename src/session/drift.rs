//! How the files on disk have drifted from what was recorded.

use std::collections::{BTreeMap, BTreeSet};

use super::CommitDiff;
use crate::base::disk::modified_at;
use crate::base::hash::sha256;
use crate::git::Git;
use crate::model::{FileId, PackageId};
use crate::project_files::ProjectFiles;
use crate::source::{self, SourceState};
use crate::store::manifest::Manifest;
use crate::syntax::SourceText;
use crate::workspace::Loaded;

pub struct Drift<'a> {
    loaded: &'a Loaded,
    now: Manifest,
    git: Option<Git>,
    /// The recorded files, by path from the root.
    pub files: BTreeMap<String, FileId>,
    /// The recorded files that are not as they were recorded.
    pub stale: BTreeSet<String>,
}

/// The manifest or time that identifies the project's state when some tests were recorded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordedState<'a> {
    /// The hash of their stored manifest.
    pub manifest: Option<&'a str>,
    /// The time of the recording if there is no manifest, in milliseconds since 1970.
    pub time: u64,
}

/// How the project differs from when some tests were recorded.
pub struct ChangesSinceRecording {
    manifest: Option<Manifest>,
    /// The commit at the time of the recording, or `HEAD` if there is a manifest.
    commit: Option<String>,
    pub changed: BTreeSet<String>,
}

impl<'a> Drift<'a> {
    /// Compares the recorded files with those on disk. It reuses the list of files in `since`, if
    /// given.
    pub fn new(loaded: &'a Loaded, since: Option<&CommitDiff>) -> Self {
        let name = |id: FileId| {
            loaded
                .relative(loaded.sources.origin(id))
                .unwrap_or_else(|| loaded.coverage.files[id].name.clone())
        };
        let files: BTreeMap<String, FileId> = loaded
            .coverage
            .files
            .indices()
            .map(|id| (name(id), id))
            .collect();
        let stale = files
            .iter()
            .filter(|&(_, &file)| match loaded.sources.open(file).state {
                SourceState::Found => false,
                SourceState::Stale => true,
                SourceState::Missing => !loaded.is_named_by_line_directive(file),
            })
            .map(|(name, _)| name.clone())
            .collect();
        let git = match since {
            Some(since) => Some(since.git.clone()),
            None => Git::open(&loaded.root).ok(),
        };
        let now = match since {
            Some(since) => since.project_files.manifest(),
            None => ProjectFiles::of(&loaded.root, git.as_ref()).manifest(),
        };
        Self {
            loaded,
            now,
            git,
            files,
            stale,
        }
    }

    /// The state that a package was recorded in. Packages with the same one were recorded from the
    /// same files.
    pub fn recorded(&self, package: PackageId) -> RecordedState<'a> {
        let coverage = &self.loaded.coverage;
        let package = &coverage.packages[package];
        if let Some(hash) = &package.about.snapshot
            && self.loaded.sources.stored(hash).is_some()
        {
            return RecordedState {
                manifest: Some(hash),
                time: 0,
            };
        }
        let nodes = package.nodes.iter();
        let times = nodes.filter_map(|node| coverage.nodes[node].entry.recorded_at);
        RecordedState {
            manifest: None,
            time: times.min().unwrap_or(0),
        }
    }

    /// The files that changed since a recording. Without a manifest, a file counts as changed if it
    /// was written since, or git has seen it go.
    pub fn changes_since(&self, recorded: RecordedState<'_>) -> ChangesSinceRecording {
        let time = recorded.time;
        let stored = recorded
            .manifest
            .and_then(|hash| self.loaded.sources.stored(hash));
        let manifest = stored.and_then(|bytes| Manifest::parse(&bytes));
        let head = || self.git.as_ref()?.base("HEAD").ok();
        let mut changed = self.stale.clone();
        let commit;
        if let Some(manifest) = &manifest {
            commit = head();
            changed.extend(manifest.differences(&self.now).into_iter().cloned());
        } else {
            commit = self
                .git
                .as_ref()
                .and_then(|git| git.commit_at(time))
                .or_else(head);
            changed.extend(self.written_after(time).cloned());
            changed.extend(commit.iter().flat_map(|commit| self.gone_since(commit)));
        }
        ChangesSinceRecording {
            manifest,
            commit,
            changed,
        }
    }

    /// The files that were written after a time. A file that was recorded with its hash is judged
    /// by that instead.
    fn written_after(&self, time: u64) -> impl Iterator<Item = &String> {
        let names = self
            .now
            .files
            .keys()
            .filter(|name| self.recorded_hash(name).is_none());
        names.filter(move |name| {
            modified_at(&self.loaded.root.join(name)).is_none_or(|written| written > time)
        })
    }

    fn gone_since(&self, commit: &str) -> Vec<String> {
        let differences = self
            .git
            .as_ref()
            .and_then(|git| git.compare(commit, &[]).ok());
        differences
            .into_iter()
            .flat_map(|comparison| comparison.differences)
            .filter(|difference| difference.before != difference.now)
            .filter_map(|difference| difference.before)
            .collect()
    }

    fn recorded_hash(&self, name: &str) -> Option<&'a String> {
        let file = *self.files.get(name)?;
        self.loaded.coverage.files[file].recorded.hash.as_ref()
    }

    /// A Go file as it was at the recording: empty if it did not exist, and `None` if that cannot
    /// be known. If it has blocks, this is the text that they were recorded from.
    pub fn text(&self, changes: &ChangesSinceRecording, name: &str) -> Option<SourceText> {
        let text = SourceText::new(self.bytes_then(changes, name)?);
        let coverage = &self.loaded.coverage;
        let fits = |&file: &FileId| {
            source::fits(
                &text,
                &coverage.files[file].recorded,
                coverage.blocks_of(file),
            )
        };
        self.files.get(name).is_none_or(fits).then_some(text)
    }

    /// A file as it is in the commit that `changes` was compared with.
    pub fn committed_text(&self, changes: &ChangesSinceRecording, name: &str) -> Option<Vec<u8>> {
        self.git.as_ref()?.text(changes.commit.as_ref()?, name)
    }

    fn bytes_then(&self, changes: &ChangesSinceRecording, name: &str) -> Option<Vec<u8>> {
        let now = || std::fs::read(self.loaded.root.join(name)).unwrap_or_default();
        let in_git = || self.committed_text(changes, name);
        if !changes.changed.contains(name) {
            return Some(now());
        }
        let hash = match &changes.manifest {
            Some(manifest) => manifest.files.get(name),
            None => self.recorded_hash(name),
        };
        match hash {
            Some(hash) => {
                let stored = self.loaded.sources.stored(hash);
                stored.or_else(|| in_git().filter(|bytes| sha256(bytes) == *hash))
            }
            None if changes.manifest.is_some() => Some(Vec::new()),
            // It was written since, so if git's text is what is there now, the recorded one was another.
            None => in_git().filter(|bytes| *bytes != now()),
        }
    }
}
