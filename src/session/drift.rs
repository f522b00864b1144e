//! How the files on disk have drifted from what was recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use crate::base::hash::sha256;
use crate::git::Git;
use crate::model::{FileId, PackageId};
use crate::source;
use crate::source::State;
use crate::store::manifest::Snapshot;
use crate::syntax::SourceText;
use crate::workspace::Loaded;

pub struct Drift<'a> {
    loaded: &'a Loaded,
    now: Snapshot,
    git: Option<Git>,
    /// The recorded files, by path from the root.
    pub files: BTreeMap<String, FileId>,
    /// Those that are not as they were recorded.
    pub stale: BTreeSet<String>,
}

/// The project when some tests were recorded.
pub struct Moment {
    snapshot: Option<Snapshot>,
    /// Without a snapshot: the commit of that time.
    commit: Option<String>,
    pub changed: BTreeSet<String>,
}

impl<'a> Drift<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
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
            .filter(|file| loaded.sources.open(*file.1).state != State::Found)
            .map(|file| file.0.clone())
            .collect();
        Self {
            loaded,
            now: Snapshot::take(&loaded.root),
            git: Git::open(&loaded.root).ok(),
            files,
            stale,
        }
    }

    /// Packages with the same key were recorded from the same files.
    pub fn key(&self, package: PackageId) -> (Option<&'a String>, u64) {
        let coverage = &self.loaded.coverage;
        let snapshot = coverage.packages[package]
            .about
            .snapshot
            .as_ref()
            .filter(|hash| self.loaded.sources.stored(hash).is_some());
        let times = coverage.nodes[coverage.packages[package].nodes.range()]
            .iter()
            .filter_map(|node| node.entry.recorded_at);
        (
            snapshot,
            times.min().filter(|_| snapshot.is_none()).unwrap_or(0),
        )
    }

    /// Without a snapshot, a file counts as changed if it was written after `time`, or git has seen it go.
    pub fn moment(&self, (snapshot, time): (Option<&String>, u64)) -> Moment {
        let snapshot =
            snapshot.and_then(|hash| Snapshot::parse(&self.loaded.sources.stored(hash)?));
        let commit = self.git.as_ref().and_then(|git| {
            git.commit_at(time)
                .filter(|_| snapshot.is_none())
                .or_else(|| git.base("HEAD").ok())
        });
        let mut changed = self.stale.clone();
        if let Some(snapshot) = &snapshot {
            changed.extend(snapshot.differences(&self.now).into_iter().cloned());
        } else {
            let written = |name: &str| {
                Some(
                    self.loaded
                        .root
                        .join(name)
                        .metadata()
                        .ok()?
                        .modified()
                        .ok()?
                        .duration_since(SystemTime::UNIX_EPOCH)
                        .ok()?
                        .as_millis() as u64,
                )
            };
            let is_hashed = |name: &String| {
                self.files
                    .get(name)
                    .is_some_and(|&file| self.loaded.coverage.files[file].recorded.hash.is_some())
            };
            changed.extend(
                self.now
                    .files
                    .keys()
                    .filter(|name| {
                        !is_hashed(name) && written(name).is_none_or(|written| written > time)
                    })
                    .cloned(),
            );
            let differences = self
                .git
                .iter()
                .zip(&commit)
                .flat_map(|(git, commit)| git.differences(commit).unwrap_or_default());
            changed.extend(
                differences
                    .filter(|it| it.before != it.now)
                    .filter_map(|it| it.before),
            );
        }
        Moment {
            snapshot,
            commit,
            changed,
        }
    }

    /// A Go file as it was then: empty if it did not exist, and `None` if that cannot be known.
    /// If it has blocks, this is the text that they were recorded from.
    pub fn text(&self, moment: &Moment, name: &str) -> Option<SourceText> {
        let now = || std::fs::read(self.loaded.root.join(name)).unwrap_or_default();
        let in_git = || self.git.as_ref()?.text(moment.commit.as_ref()?, name);
        let recorded = self.files.get(name).map(|&file| {
            (
                &self.loaded.coverage.files[file].recorded,
                self.loaded.coverage.blocks_of(file),
            )
        });
        let hash = moment.snapshot.as_ref().map_or_else(
            || recorded?.0.hash.as_ref(),
            |snapshot| snapshot.files.get(name),
        );
        let bytes = match hash {
            _ if !moment.changed.contains(name) => now(),
            Some(hash) => self
                .loaded
                .sources
                .stored(hash)
                .or_else(|| in_git().filter(|bytes| sha256(bytes) == *hash))?,
            None if moment.snapshot.is_some() => Vec::new(),
            // It was written since, so if git's text is what is there now, the recorded one was another.
            None => in_git().filter(|bytes| *bytes != now())?,
        };
        Some(SourceText::new(bytes))
            .filter(|text| recorded.is_none_or(|(file, blocks)| source::fits(text, file, blocks)))
    }
}
