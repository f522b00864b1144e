//! What a reader should know about a load that went through.

use rustc_hash::FxHashSet;

use super::{Loaded, Warning};
use crate::analysis::repeated_suites;
use crate::base::text;
use crate::model::Coverage;
use crate::source::Origin;

pub fn on_bundles(loaded: &Loaded) -> Vec<Warning> {
    let unpaired = loaded.bundles.iter().filter(|bundle| !bundle.unpaired.is_empty()).map(|bundle| {
        let (files, names) = (text::count(bundle.unpaired.len(), "file"), text::some_of(&bundle.unpaired, 3));
        format!(
            "{}: {files} could not be paired with a text ({names}); --run-to-extract gets them by running it",
            bundle.label
        )
    });
    let uncounted = (!loaded.counted && loaded.reports > 0)
        .then(|| "there are no counts yet, only sources; give a report too".to_owned());
    unpaired.chain(uncounted).map(Warning::Note).collect()
}

pub fn on_coverage(coverage: &Coverage, origins: &[Option<Origin>]) -> Vec<Warning> {
    let mut notes = Vec::new();
    for (a, b) in repeated_suites(coverage).into_iter().take(5) {
        let (a, b) = (&coverage.packages[a].name, &coverage.packages[b].name);
        notes.push(format!(
            "{a} and {b} look like two runs of one suite, which makes their tests duplicates; load only one"
        ));
    }
    let outdated: FxHashSet<_> = coverage
        .nodes
        .iter()
        .filter(|node| node.entry.outdated)
        .map(|node| node.package)
        .collect();
    if !outdated.is_empty() {
        let packages = coverage
            .packages
            .indices()
            .filter(|id| outdated.contains(id))
            .map(|id| &coverage.packages[id].name);
        notes.push(format!(
            "some tests of {} were recorded against older sources; run them again",
            text::some_of(packages, 3)
        ));
    }
    let missing: Vec<&str> = coverage
        .files
        .iter()
        .zip(origins)
        .filter(|row| row.1.is_none())
        .map(|row| row.0.name.as_str())
        .collect();
    if !missing.is_empty() {
        notes.push(format!(
            "no source for {}; name the checkout with --source PATH or --map OLD=NEW",
            text::some_of(missing, 3)
        ));
    }
    notes.into_iter().map(Warning::Note).collect()
}
