//! The edits of a diff that no mutant stands for, such as a new value of a constant.

use std::collections::BTreeSet;

use super::survivor::TriedMutant;
use crate::model::FileId;
use crate::session::{CommitDiff, Session};
use crate::syntax::{FileEdits, SourceText, functions};

/// The names of the declarations and functions in `files` that were edited, and have none of
/// `mutants`.
pub(super) fn untouched_edits(
    session: &Session,
    since: &CommitDiff,
    files: &BTreeSet<FileId>,
    mutants: &[TriedMutant],
) -> Vec<String> {
    let loaded = session.loaded();
    let mut names = Vec::new();
    for &file in files {
        let name = loaded.relative(loaded.sources.origin(file));
        let mut differences = since.differences.iter();
        let Some(difference) = differences.find(|one| name.is_some() && one.now == name) else {
            continue;
        };
        let Some(now) = &loaded.sources.open(file).text else {
            continue;
        };
        if now.is_generated() {
            continue;
        }
        let earlier = difference.before.as_ref().and_then(|name| since.text(name));
        let edits = FileEdits::between(&SourceText::new(earlier.unwrap_or_default()), now);
        let own = mutants.iter().filter(|tried| tried.mutant.file == file);
        let mutated: BTreeSet<&String> = own.map(|tried| &tried.mutant.function).collect();
        // A function literal is named after its variable, as `rootCmd.RunE` is.
        let variables: BTreeSet<&str> = mutated
            .iter()
            .filter_map(|name| name.split(['.', '[']).next())
            .collect();
        let has_literal =
            |name: &String| variables.contains(name.as_str()) && is_variable(name, now);
        names.extend(
            edits
                .declarations
                .into_iter()
                .filter(|name| !has_literal(name)),
        );
        for function in edits.functions {
            if !mutated.contains(&function.name) {
                names.push(function.name);
            }
        }
    }
    names
}

/// Whether a name may be a variable's. It is not if it has methods, as it is then a type's.
fn is_variable(name: &str, text: &SourceText) -> bool {
    let method = format!("{name}.");
    !functions(text)
        .iter()
        .any(|function| function.name.starts_with(&method))
}
