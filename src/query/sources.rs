//! Where each file's source came from.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::model::IdRange;
use crate::session::Session;
use crate::source::{Origin, SourceState};

pub struct SourceFile {
    /// The file's path as it was recorded.
    pub path: String,
    pub name: String,
    pub state: SourceState,
    pub origin: Option<Origin>,
}

/// The recorded files, then those of archives and binaries that have no blocks.
pub fn sources(session: &Session) -> Vec<SourceFile> {
    let loaded = session.loaded();
    let recorded = IdRange::of(&loaded.coverage.files)
        .par_iter()
        .map(|id| SourceFile {
            path: loaded.coverage.files[id].recorded.path.clone(),
            name: loaded.coverage.files[id].name.clone(),
            state: loaded.sources.read(id).state,
            origin: loaded.sources.origin(id).cloned(),
        });
    let mut files: Vec<SourceFile> = recorded.collect();

    let origins = files.iter().filter_map(|file| file.origin.as_ref());
    let mut seen: BTreeSet<String> = origins.map(Origin::path).collect();
    for origin in loaded.bundles.iter().flat_map(|bundle| bundle.origins()) {
        if seen.insert(origin.path()) {
            files.push(SourceFile {
                path: origin.path(),
                name: origin.path(),
                state: if origin.read().is_some() {
                    SourceState::Found
                } else {
                    SourceState::Missing
                },
                origin: Some(origin),
            });
        }
    }
    files
}
