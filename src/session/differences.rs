//! Which of the files that tests could depend on differ from a commit, also where git does not say.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::paths;
use crate::git::{FileChange, Git, TreeComparison};
use crate::project_files::{Link, ProjectFiles, is_own_go_file};
use crate::syntax::SourceText;

pub(super) fn compare(
    git: &Git,
    commit: &str,
    project_files: &ProjectFiles,
) -> Result<TreeComparison> {
    let mut comparison = git.compare(commit, &project_files.places_outside_root())?;
    let mut differences = Vec::new();
    for link in &project_files.links {
        differences.extend(through(link, &comparison.differences, project_files));
    }
    for (name, path) in &project_files.files {
        // What git does not hold, no commit had. Generated code follows from what git does hold.
        if is_own_go_file(name)
            && !comparison.known.contains(name)
            && !project_files
                .real_name(path)
                .is_some_and(|real| comparison.known.contains(&real))
            && !comparison
                .unseen
                .iter()
                .any(|folder| paths::below(name, folder).is_some())
            && std::fs::read(path).is_ok_and(|bytes| !SourceText::new(bytes).is_generated())
        {
            differences.push(FileChange::added(name.clone()));
        }
    }
    for difference in &comparison.differences {
        let wanted = |name: &Option<String>| {
            name.clone()
                .filter(|name| project_files.would_include(name))
        };
        differences.push(FileChange {
            before: wanted(&difference.before),
            now: wanted(&difference.now),
        });
    }

    // The first word on a file stands.
    let mut seen = BTreeSet::new();
    differences.retain(|difference| match &difference.now {
        Some(name) => seen.insert(name.clone()),
        None => difference.before.is_some(),
    });
    comparison.differences = differences;
    Ok(comparison)
}

/// The differences behind a link, by the names that it gives them. If the link itself changed,
/// every file behind it is new.
fn through(
    link: &Link,
    differences: &[FileChange],
    project_files: &ProjectFiles,
) -> Vec<FileChange> {
    if differences
        .iter()
        .any(|difference| difference.now.as_ref() == Some(&link.name))
    {
        let behind = project_files
            .files
            .keys()
            .filter(|name| paths::below(name, &link.name).is_some());
        return behind.cloned().map(FileChange::added).collect();
    }
    let rename = |name: &Option<String>| {
        Some(paths::join(
            &link.name,
            paths::below(name.as_ref()?, &link.target)?,
        ))
    };
    let renamed = differences.iter().map(|difference| FileChange {
        before: rename(&difference.before),
        now: rename(&difference.now),
    });
    renamed
        .filter(|difference| difference.names().next().is_some())
        .collect()
}
