//! What a change to any file but a package's Go files can affect.

use std::path::Path;

use super::change_impact::{ChangeImpact, ImpactTarget};
use super::context::ImpactContext;
use crate::base::paths;
use crate::gotool::graph::PackageNode;
use crate::store::manifest;

const DOCUMENT_ENDINGS: [&str; 5] = [".md", ".png", ".svg", ".gif", ".jpg"];
const DOCUMENT_STARTS: [&str; 3] = ["LICENSE", ".git", ".noren"];

pub(super) fn change_impacts<'a>(context: &ImpactContext<'a>, name: &str) -> Vec<ChangeImpact<'a>> {
    let mut targets = targets(context, name);
    if is_only_opened(context, name) {
        targets = vec![ImpactTarget::Openers {
            file: name.to_owned(),
            otherwise: targets,
        }];
    }
    let effects = targets.into_iter();
    effects
        .map(|target| target.because(format!("{name} changed")))
        .collect()
}

/// Whether tests were seen to open a file, and no build takes it in. The recording names it by its
/// real path, and says nothing of who would miss it.
fn is_only_opened(context: &ImpactContext<'_>, name: &str) -> bool {
    let is_built = manifest::is_module_file(name)
        || manifest::is_compiled(name)
        || packages_above(context, name).any(PackageNode::embeds);
    let real = |path: &Path| path.canonicalize().ok();
    let root = &context.loaded.root;
    let mut nodes = context.loaded.coverage.nodes.iter();
    !is_built
        && real(root)
            .is_some_and(|root| real(&root.join(name)) == Some(paths::absolute(&root.join(name))))
        && nodes.any(|node| node.entry.marks.opened.contains(name))
}

fn packages_above<'a>(
    context: &ImpactContext<'a>,
    name: &str,
) -> impl Iterator<Item = &'a PackageNode> {
    paths::upwards(paths::folder(name)).filter_map(|folder| context.package_in(folder))
}

fn targets<'a>(context: &ImpactContext<'a>, name: &str) -> Vec<ImpactTarget<'a>> {
    let file_name = paths::file_name(name);
    // Whatever links a module outside the root is selected in any case.
    if paths::leaves_root(name) {
        return vec![ImpactTarget::Readers(clues(name))];
    }
    if manifest::is_module_file(name) {
        return vec![ImpactTarget::Everything];
    }
    // It is in no package that is built, or its package is gone.
    if name.ends_with(".go") && !name.contains("testdata/") {
        let packages = context
            .packages()
            .filter(|package| context.is_below_root(package));
        let readers = ImpactTarget::Readers(vec![file_name.to_owned()]);
        return packages.map(ImpactTarget::Build).chain([readers]).collect();
    }
    // Any package with C may include it.
    if manifest::is_compiled(name)
        && !name.contains("testdata/")
        && context.package_in(paths::folder(name)).is_none()
    {
        return vec![ImpactTarget::Everything];
    }
    let above: Vec<&PackageNode> = packages_above(context, name).collect();
    if above.is_empty() && !is_document(name) {
        return vec![ImpactTarget::Everything];
    }
    let mut targets = Vec::new();
    for (depth, package) in above.into_iter().enumerate() {
        let is_owner = depth == 0 && !is_document(name) && !is_orphan(context, name);
        // Its tests may make their cases from the file.
        if is_owner {
            targets.push(ImpactTarget::OwnTests(package));
        }
        if is_owner || !package.embed_files.is_empty() {
            targets.push(ImpactTarget::Dependants(package));
        }
    }
    targets.push(ImpactTarget::Readers(clues(name)));
    targets
}

fn is_document(name: &str) -> bool {
    let file_name = paths::file_name(name);
    let looks_like_one = DOCUMENT_ENDINGS
        .iter()
        .any(|ending| file_name.ends_with(ending))
        || DOCUMENT_STARTS
            .iter()
            .any(|start| file_name.starts_with(start));
    looks_like_one && !name.contains("testdata/")
}

/// Whether a file is in a `testdata` folder that belongs to no package.
fn is_orphan(context: &ImpactContext<'_>, name: &str) -> bool {
    name.split_once("testdata/")
        .is_some_and(|(folder, _)| context.package_in(folder.trim_end_matches('/')).is_none())
}

/// Texts that code which reads the file is likely to hold.
fn clues(name: &str) -> Vec<String> {
    let mut clues = vec![paths::file_name(name).to_owned()];
    for folder in paths::folder(name).split('/') {
        if !matches!(folder, "" | "testdata") {
            clues.extend([
                format!("\"{folder}/"),
                format!("\"{folder}\""),
                format!("./{folder}"),
            ]);
        }
    }
    if !is_document(name) {
        clues.push("\"..".to_owned());
    }
    clues
}
