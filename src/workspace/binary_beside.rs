//! Finds the binary that wrote some records, for its sources.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::is_executable;
use super::programs::{LoadedRecord, fits_sources};
use crate::base::disk::files_in;
use crate::format::{self, InputContent};
use crate::source::Bundle;

/// How many folders above a record's own may hold its binary: `.noren`, and the folder of that.
const LEVELS_ABOVE: usize = 2;

/// The binaries near some records that embed the sources of one of them. `tried` has the files
/// that need no second look.
pub(super) fn find(records: &[LoadedRecord<'_>], tried: &mut BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut folders: BTreeSet<&Path> = BTreeSet::new();
    for record in records {
        let is_in_store = record
            .path
            .parent()
            .is_some_and(|own| own.ends_with("records"));
        let levels = if is_in_store { 1 + LEVELS_ABOVE } else { 1 };
        folders.extend(record.path.ancestors().skip(1).take(levels));
    }
    let mut found = Vec::new();
    for path in folders.into_iter().flat_map(files_in) {
        if tried.insert(path.clone())
            && is_executable(&path)
            && let Ok(bytes) = std::fs::read(&path)
            && let Ok(InputContent::Sources(packed)) = format::read(bytes)
            && fits_sources(records, &Arc::new(Bundle::new("", packed)))
        {
            found.push(path);
        }
    }
    found
}
