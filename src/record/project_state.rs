//! The project's files and their hashes, as a run found them.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::job::Recordings;
use crate::git::Git;
use crate::gotool::Toolchain;
use crate::project_files::ProjectFiles;
use crate::store::manifest::Manifest;
use crate::store::{Store, opened};

#[derive(Serialize, Deserialize)]
pub(super) struct ProjectState {
    files: ProjectFiles,
    pub manifest: Manifest,
}

fn list_files(toolchain: &Toolchain) -> ProjectFiles {
    let root = &toolchain.project.root;
    ProjectFiles::of(root, Git::open(root).ok().as_ref())
}

impl ProjectState {
    pub fn now(toolchain: &Toolchain) -> Self {
        let files = list_files(toolchain);
        Self {
            manifest: files.manifest(),
            files,
        }
    }

    /// Brings the manifest up to date with the files that the tests opened, or may have written.
    pub fn note_outputs(&mut self, toolchain: &Toolchain, recordings: &Recordings) -> Result<()> {
        let entries = || recordings.values().flat_map(|report| &report.entries);
        // What the tests wrote is among what they opened, unless the recorder could not see it.
        let saw_all = recordings
            .values()
            .all(|report| report.about.opens || report.entries.is_empty())
            && !entries().any(|entry| entry.marks.unfollowed.is_some() || entry.marks.builds);
        if !saw_all {
            self.files = list_files(toolchain);
        }
        let names = entries().flat_map(|entry| &entry.marks.opened).cloned();
        let new_names = self.files.add_opened(names.collect());
        self.files.update_outputs(&mut self.manifest);
        opened::add(&Store::of(&toolchain.project.root), new_names)
    }
}
