//! Which tests a change can affect. Wherever the recording cannot rule a test out, it is selected.

mod binary;
mod change_impact;
mod context;
mod data_files;
mod dependents;
mod edited_code;
mod go_files;
mod outside;
mod program;
mod select;
mod selected_tests;
mod set_ups;
mod test_selector;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;

use change_impact::{ChangeImpact, ImpactTarget};
pub use context::Build;
use context::ImpactContext;
use program::Program;
pub use select::Affected;
use select::ChangesFrom;

use crate::analysis::Analysis;
use crate::gotool::graph::PackageNode;
use crate::session::{ChangesSinceRecording, CommitDiff, RecordedState};
use crate::syntax::SourceText;
use crate::workspace::Loaded;

#[derive(Default)]
pub struct ReachedPackages {
    /// What to run of each package inside the recording that the change reaches, by import path.
    pub inside: BTreeMap<String, Affected>,
    /// The packages outside the recording that link a change.
    pub outside: Vec<String>,
}

pub fn impact(
    loaded: &Loaded,
    analysis: &Analysis,
    build: Build<'_>,
    since: Option<&CommitDiff>,
) -> ReachedPackages {
    let context = ImpactContext::new(loaded, analysis, build, since);
    let baseline = if since.is_some() {
        ChangesFrom::Commit
    } else {
        ChangesFrom::Recording
    };
    let mut recorded_together: BTreeMap<_, Vec<&PackageNode>> = BTreeMap::new();
    let is_inside = |package: &PackageNode| loaded.recorded_packages.includes(&package.import_path);
    let recorded = loaded.coverage.packages.iter_enumerated();
    let newest = recorded.max_by_key(|(_, package)| package.about.recorded_at);
    for package in context.packages().filter(|package| !package.dep_only) {
        let own = loaded.coverage.find_package(&package.import_path);
        let for_outside = match newest {
            Some((id, _)) if !is_inside(package) => Some(id),
            _ => None,
        };
        let state = match own.or(for_outside) {
            Some(recorded) => context.drift.recorded(recorded),
            // It is judged by how the recorded files differ, and by the diff.
            None => RecordedState {
                manifest: None,
                time: u64::MAX,
            },
        };
        recorded_together.entry(state).or_default().push(package);
    }
    let mut reached = ReachedPackages::default();
    for (state, packages) in recorded_together {
        let changes = context.drift.changes_since(state);
        let effects = change_impacts(&context, &changes, since);
        let program = Program::new(&context, &changes, since);
        for package in packages {
            let name = package.import_path.clone();
            if !is_inside(package) {
                if outside::links_change(&context, package, &effects) {
                    reached.outside.push(name);
                }
            } else if let Some(affected) = select::affected(&program, package, &effects, baseline) {
                reached.inside.insert(name, affected);
            }
        }
    }
    reached
}

/// The effects of how the recorded files differ from those on disk, and from those of the commit.
fn change_impacts<'a>(
    context: &ImpactContext<'a>,
    changes: &ChangesSinceRecording,
    since: Option<&CommitDiff>,
) -> Vec<ChangeImpact<'a>> {
    let of_file = |name: &str, other_text: &dyn Fn() -> Option<Vec<u8>>| {
        let Some(package) = context.package_of_go_file(name) else {
            return data_files::change_impacts(context, name);
        };
        let recorded = context.drift.text(changes, name);
        let other = SourceText::new(other_text().unwrap_or_default());
        go_files::change_impacts(context, package, name, recorded.as_ref(), &other)
    };
    let mut effects = Vec::new();
    for name in &changes.changed {
        effects.extend(of_file(name, &|| {
            std::fs::read(context.loaded.root.join(name)).ok()
        }));
    }
    if let Some(since) = since {
        for folder in &since.unseen {
            effects.push(ImpactTarget::Everything.because(format!(
                "the submodule {folder} changed, and git cannot show how"
            )));
        }
        for name in since.names() {
            for effect in of_file(name, &|| since.text(name)) {
                effects.push(ChangeImpact {
                    is_recorded: true,
                    ..effect
                });
            }
        }
    }
    effects
}
