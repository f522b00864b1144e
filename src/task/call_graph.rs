//! Gets the call graph for a recording, on demand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::analysis::{Calls, Scopes};
use crate::base::observer::Observer;
use crate::git::Git;
use crate::gotool::Toolchain;
use crate::gotool::inspect::inspect_cached;
use crate::model::{CallGraph, FileId, GraphFile};
use crate::project_files::ProjectFiles;
use crate::session::Session;
use crate::source::Origin;
use crate::store::manifest::{is_code, is_module_file};

/// The environment variable whose value `off` does as `call_graph = false` does.
const SWITCH_VARIABLE: &str = "NOREN_CALL_GRAPH";

/// The code that each test can reach, by the call graph. It starts no `go` for reports that have
/// their own reachable rows.
pub fn scopes(session: &Session, observer: Observer<'_>) -> Scopes {
    let coverage = &session.loaded().coverage;
    let mut packages = coverage.packages.iter_enumerated();
    let Some((_, package)) = packages.find(|&(id, _)| Scopes::needs_graph(coverage, id)) else {
        return Scopes::default();
    };
    match calls(session, &package.name, observer) {
        Ok(calls) => Scopes::new(calls, coverage),
        Err(error) => {
            let words = format!("{error:#}");
            Scopes::without_graph(words.lines().next().unwrap_or_default().to_owned())
        }
    }
}

/// The packages whose tests and commands the graph starts from. A test that builds a command may
/// reach any.
fn recorded_patterns(session: &Session, toolchain: &Toolchain) -> Vec<String> {
    let loaded = session.loaded();
    let mut packages = loaded.coverage.packages.indices();
    let builds = packages.any(|id| session.suite().has_mark(id, |marks| marks.builds));
    if builds || !loaded.recorded_packages.links_other_packages() {
        return toolchain.project_patterns();
    }
    let tested = loaded
        .packages
        .iter()
        .flat_map(|place| place.target.clone());
    tested
        .filter(|name| loaded.recorded_packages.includes(name))
        .collect()
}

/// The call graph of the recorded packages, under the flags that `package` was recorded with.
fn calls(session: &Session, package: &str, observer: Observer<'_>) -> Result<Calls> {
    let loaded = session.loaded();
    let is_off = std::env::var_os(SWITCH_VARIABLE).is_some_and(|value| value == "off");
    ensure!(
        loaded.uses_call_graph && !is_off,
        "the call graph is turned off"
    );
    observer.status("Building the call graph");

    let toolchain = session.toolchain()?;
    let root = &toolchain.project.root;
    let git = Git::open(root).ok();
    let sources = || {
        let mut hashes = ProjectFiles::of(root, git.as_ref()).manifest().files;
        hashes.retain(|name, _| is_code(name) || is_module_file(name));
        format!("{hashes:?}")
    };
    let invocation = session.invocations(&toolchain).of(package);
    let packages = recorded_patterns(session, &toolchain);
    let graph: CallGraph = inspect_cached(
        &toolchain,
        "calls",
        &invocation,
        &packages,
        &sources,
        observer,
    )?;

    let real = |path: &Path| path.canonicalize().ok();
    let on_disk = |file: FileId| {
        Some((
            real(loaded.sources.origin(file).and_then(Origin::on_disk)?)?,
            file,
        ))
    };
    let files: BTreeMap<PathBuf, FileId> = loaded
        .coverage
        .files
        .indices()
        .filter_map(on_disk)
        .collect();
    let find = |file: &GraphFile| files.get(&real(&file.path)?).copied();
    Ok(Calls::new(graph, &loaded.coverage, find))
}
