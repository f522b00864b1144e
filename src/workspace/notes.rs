//! The notes for the user on a load that succeeded.

use std::collections::BTreeMap;
use std::path::Path;

use super::loaded::{Loaded, Warning};
use crate::analysis::{RepeatedSuite, repeated_suites};
use crate::base::{paths, text};
use crate::model::{Coverage, Package};
use crate::store::Store;

pub(super) fn on_bundles(loaded: &Loaded) -> Vec<Warning> {
    let mut notes = Vec::new();
    for bundle in loaded
        .bundles
        .iter()
        .filter(|bundle| !bundle.unpaired.is_empty())
    {
        let files = text::count(bundle.unpaired.len(), "file");
        let names = text::some_of(&bundle.unpaired, 3);
        notes.push(format!(
            "{}: {files} could not be paired with a text ({names}); --run-to-extract gets them by running it",
            bundle.label
        ));
    }
    if !loaded.counted && loaded.reports > 0 {
        notes.push("there are no counts yet, only sources; give a report too".to_owned());
    }
    notes.into_iter().map(Warning::Note).collect()
}

pub(super) fn on_coverage(loaded: &Loaded) -> Vec<Warning> {
    let coverage = &loaded.coverage;
    let mut notes = Vec::new();
    for RepeatedSuite { first, second } in repeated_suites(coverage).into_iter().take(5) {
        notes.push(format!(
            "{} and {} look like two runs of one suite, which makes their tests duplicates; load only one",
            coverage.packages[first].name, coverage.packages[second].name
        ));
    }
    let outdated: Vec<&String> = coverage
        .packages
        .iter()
        .filter(|package| {
            package
                .nodes
                .iter()
                .any(|node| coverage.nodes[node].entry.needs_rerun())
        })
        .map(|package| &package.name)
        .collect();
    if !outdated.is_empty() {
        notes.push(format!(
            "some tests of {} were recorded against older sources; run them again",
            text::some_of(outdated, 3)
        ));
    }
    if coverage
        .packages
        .iter()
        .any(|package| lacks_blocks(coverage, package))
    {
        notes.push(
            "the report lists only the blocks that tests came near, so the true coverage may be lower"
                .to_owned(),
        );
    }
    notes.extend(on_missing_files(loaded));
    notes.into_iter().map(Warning::Note).collect()
}

/// Whether a package comes from one of tobari's first two formats.
fn lacks_blocks(coverage: &Coverage, package: &Package) -> bool {
    let is_tobaris =
        !package.nodes.is_empty() && !coverage.about_by_package.contains_key(&package.name);
    is_tobaris
        && package
            .files
            .iter()
            .any(|&file| !coverage.files[file].whole)
}

fn on_missing_files(loaded: &Loaded) -> Vec<String> {
    const REMEDY: &str = "name the checkout with --source PATH or --map OLD=NEW";

    let mut with_text = Vec::new();
    let mut without_text = Vec::new();
    for (id, file) in loaded.coverage.files.iter_enumerated() {
        if loaded.sources.origin(id).is_some() {
            continue;
        }
        if loaded.sources.has_stored_text(id) {
            with_text.push(&file.name);
        } else {
            without_text.push(&file.name);
        }
    }
    let mut notes = Vec::new();
    if !without_text.is_empty() {
        notes.push(format!(
            "no source for {}; {REMEDY}",
            text::some_of(without_text, 3)
        ));
    }
    if !with_text.is_empty() {
        notes.push(format!(
            "using the recorded text of {}, not found here; to see later edits, {REMEDY}",
            text::some_of(with_text, 3)
        ));
    }
    notes
}

/// A note for each store that was loaded only in part. The other packages' tests may run the same
/// code, so a part can show false gaps.
pub(super) fn on_stores(loaded: &Loaded) -> Vec<Warning> {
    let mut named: BTreeMap<&Path, usize> = BTreeMap::new();
    for folder in loaded.inputs.iter().filter_map(|input| input.parent()) {
        *named.entry(folder).or_default() += 1;
    }
    let mut notes = Vec::new();
    for (folder, read) in named {
        let Some(store) = Store::holding(&folder.join("report")) else {
            continue;
        };
        let all = store.reports().len();
        if read < all {
            notes.push(Warning::Note(format!(
                "this is {read} of the {all} packages in {}, and the others' tests may run this code too; \
                 name no folder or report to load them all",
                paths::for_display(&store.folder)
            )));
        }
    }
    notes
}
