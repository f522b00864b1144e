//! Works out the files and flags that a package's tests are built from, using the graph of
//! packages.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::paths;
use crate::gotool::graph::ImportGraph;
use crate::gotool::{Invocation, Invocations, Toolchain};
use crate::model::{PackageId, Suite};
use crate::store::BuildInputs;

/// The Go version and the flags. Evidence from another build is gathered again.
pub fn describe_build(toolchain: &Toolchain, invocation: &Invocation) -> String {
    let invocation = invocation.without_values();
    let mut words = vec![toolchain.environment.version.clone()];
    words.extend(invocation.build_flags());
    words.extend(invocation.binary_flags());
    words.join(" ")
}

pub fn build_inputs(
    suite: &Suite,
    toolchain: &Toolchain,
    invocations: &Invocations,
    graph: &ImportGraph,
    package: PackageId,
) -> BuildInputs {
    let root = &toolchain.project.root;
    let nodes = suite.coverage.packages[package].nodes.iter();
    let opened = nodes.flat_map(|node| &suite.coverage.nodes[node].entry.marks.opened);
    let package = &suite.coverage.packages[package].name;
    let build = describe_build(toolchain, &invocations.of(package));
    let relative = |path: &Path| paths::from_root(path, root);
    let mut folders = Vec::new();
    let mut files: BTreeSet<String> = opened.cloned().collect();
    if let Some(listed) = graph.packages.get(package) {
        files.extend(listed.embedded_in_tests().iter().map(|path| relative(path)));
    }
    for listed in graph.linked(package) {
        folders.push(relative(&listed.dir));
        files.extend(
            listed
                .embed_files
                .iter()
                .map(|name| relative(&listed.dir.join(name))),
        );
        for folder in listed
            .dir
            .ancestors()
            .take_while(|folder| folder.starts_with(root))
        {
            for path in [folder.join("go.mod"), folder.join("go.work")] {
                if path.exists() {
                    files.insert(relative(&path));
                }
            }
        }
    }
    let own = graph
        .packages
        .get(package)
        .map(|listed| relative(&listed.dir));
    BuildInputs::take(
        root,
        own.unwrap_or_default(),
        folders,
        Vec::from_iter(files),
        build,
    )
}
