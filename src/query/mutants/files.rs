//! Which recorded files can be mutated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::model::FileId;
use crate::query::{Doubt, freshness};
use crate::session::Session;
use crate::source::{Origin, SourceState};
use crate::workspace::Loaded;

/// The files among `files` that can be mutated, by their paths: Go on disk that is not generated.
pub fn to_mutate(loaded: &Loaded, files: &BTreeSet<FileId>) -> BTreeMap<PathBuf, FileId> {
    let with_path = |&file: &FileId| Some((path_to_mutate(loaded, file)?.to_owned(), file));
    files.iter().filter_map(with_path).collect()
}

/// The files among `files` that are not on disk as they were recorded.
pub fn changed(loaded: &Loaded, files: &BTreeSet<FileId>) -> Vec<FileId> {
    let has_changed = |file: &FileId| {
        let is_on_disk = loaded
            .sources
            .origin(*file)
            .and_then(Origin::on_disk)
            .is_some();
        let is_as_recorded = is_on_disk && loaded.sources.open(*file).state == SourceState::Found;
        !is_as_recorded && !loaded.is_named_by_line_directive(*file)
    };
    files.iter().copied().filter(has_changed).collect()
}

/// Why no result for the mutants of these files could be trusted.
pub fn doubts(session: &Session, files: &BTreeSet<FileId>) -> Vec<Doubt> {
    let loaded = session.loaded();
    let mut doubts = freshness::unreadable_inputs(loaded);
    doubts.extend(freshness::lack_of_tests(session));
    for file in changed(loaded, files) {
        let name = loaded.coverage.files[file].name.clone();
        doubts.push(Doubt::ChangedFile { name });
    }
    for (package, doubt) in freshness::stale_packages(session) {
        let linked = &loaded.coverage.packages[package].files;
        if linked.iter().any(|file| files.contains(file)) {
            doubts.push(doubt);
        }
    }
    doubts
}

pub fn path_to_mutate(loaded: &Loaded, file: FileId) -> Option<&Path> {
    let path = loaded.sources.origin(file).and_then(Origin::on_disk)?;
    let text = loaded.sources.open(file).text.as_ref()?;
    let is_generated = text.is_generated() || text.has_line_directives();
    (!is_generated && !loaded.is_named_by_line_directive(file)).then_some(path)
}
