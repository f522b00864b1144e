//! What `go` builds under the recorded flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::paths;
use crate::gotool::graph::ImportGraph;
use crate::gotool::packages;
use crate::session::Session;

/// What `go` builds one package from.
pub(super) struct Built {
    pub import_path: String,
    pub go_files: Vec<PathBuf>,
    /// The files that the package embeds, by path from the root.
    pub embedded: BTreeSet<String>,
}

/// The files that `go` builds each package from, by the package's folder.
pub(super) fn files_by_go(session: &Session) -> Result<BTreeMap<String, Built>> {
    let toolchain = session.toolchain()?;
    let mut files = BTreeMap::new();
    for package in packages::list_as_recorded(&toolchain, &session.invocations(&toolchain))? {
        let name_of = |path: &Path| paths::from_root(path, &toolchain.project.root);
        let built = Built {
            import_path: package.import_path.clone(),
            go_files: package.sources().chain(package.test_files()).collect(),
            embedded: package.embedded().map(|path| name_of(&path)).collect(),
        };
        files.insert(name_of(&package.dir), built);
    }
    Ok(files)
}

/// The folders of the packages in the import graph, with symbolic links resolved.
pub(super) fn linked_folders(session: &Session) -> Result<BTreeSet<PathBuf>> {
    let toolchain = session.toolchain()?;
    let graph = ImportGraph::of(&toolchain, &session.invocations(&toolchain))?;
    Ok(graph
        .packages
        .values()
        .filter_map(|package| package.dir.canonicalize().ok())
        .collect())
}
