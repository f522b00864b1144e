//! The edits of a diff that no mutant stands for, such as a new value of a constant.

use std::collections::BTreeSet;

use super::survivor::Judged;
use crate::model::FileId;
use crate::session::{Session, Since};
use crate::syntax::{Edits, SourceText};

/// The names of the declarations and functions in `files` that were edited, and have none of `mutants`.
pub(super) fn untouched_edits(
    session: &Session,
    since: &Since,
    files: &BTreeSet<FileId>,
    mutants: &[Judged],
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
        let edits = Edits::between(&SourceText::new(earlier.unwrap_or_default()), now);
        let own = mutants.iter().filter(|judged| judged.mutant.file == file);
        let mutated: BTreeSet<&String> = own.map(|judged| &judged.mutant.function).collect();
        names.extend(edits.declarations);
        for function in edits.functions {
            if !mutated.contains(&function.name) {
                names.push(function.name);
            }
        }
    }
    names
}
