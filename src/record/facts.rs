//! The places where `noren run --facts` looks, from Go's type information.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::toolexec::ProbeEdits;
use crate::base::observer::Observer;
use crate::base::paths;
use crate::format::record::{MOST_SITES, NumberedFact};
use crate::gotool::inspect::{NUMBER_MARK, inspect_cached};
use crate::gotool::overlay::WrapEdit;
use crate::gotool::{Invocation, Toolchain};
use crate::model::{Fact, FactId, FactSite, Facts, IdVec};

/// What the number of each package's first site is a multiple of. So most edits renumber no other
/// package, whose build and results stay in Go's caches.
const PACKAGE_ALIGNMENT: usize = 64;

/// The sites of facts, by the numbers that their probes have.
#[derive(Serialize, Deserialize)]
pub(super) struct FactSites {
    by_number: Vec<Option<Arc<FactSite>>>,
}

#[derive(Deserialize)]
struct Answer {
    files: Vec<ProbedFile>,
}

#[derive(Deserialize)]
struct ProbedFile {
    path: PathBuf,
    sites: Vec<ProbedSite>,
}

#[derive(Deserialize)]
struct ProbedSite {
    #[serde(flatten)]
    site: FactSite,
    edits: Vec<WrapEdit>,
}

impl FactSites {
    /// `sources` gives the state of the project's code.
    pub fn add_probes(
        toolchain: &Toolchain,
        invocation: &Invocation,
        packages: &[String],
        sources: &dyn Fn() -> String,
        observer: Observer<'_>,
        by_file: &mut ProbeEdits,
    ) -> Result<Self> {
        let root = &toolchain.project.root;
        let Answer { files } =
            inspect_cached(toolchain, "facts", invocation, packages, sources, observer)?;
        let mut by_number = Vec::new();
        let mut edits_of_files = Vec::new();
        let mut package = PathBuf::new();
        for file in files {
            if file.path.parent() != Some(&package) {
                package = file.path.parent().unwrap_or(root).to_owned();
                by_number.resize(by_number.len().next_multiple_of(PACKAGE_ALIGNMENT), None);
            }
            let name = paths::from_root(&file.path, root);
            let mut edits = Vec::new();
            for probed in file.sites {
                let number = by_number.len().to_string();
                for edit in probed.edits {
                    edits.push(edit.map(|code| code.replace(NUMBER_MARK, &number)));
                }
                by_number.push(Some(Arc::new(FactSite {
                    file: name.clone(),
                    ..probed.site
                })));
            }
            edits_of_files.push((file.path, edits));
        }
        ensure!(
            by_number.len() < MOST_SITES,
            "the project has too many conditions and values to probe; the limit is {MOST_SITES}"
        );
        for (path, edits) in edits_of_files {
            by_file.entry(path).or_default().extend(edits);
        }
        Ok(Self { by_number })
    }

    /// Turns the numbered facts of each of one record's scopes into [`Facts`], which share a list.
    pub fn name(&self, scopes: &[Vec<NumberedFact>]) -> Vec<Facts> {
        let distinct: FxHashSet<&NumberedFact> = scopes.iter().flatten().collect();
        let mut list: IdVec<FactId, Fact> = IdVec::new();
        let mut ids: FxHashMap<&NumberedFact, FactId> = FxHashMap::default();
        // In the order of the scopes' own lists, which spares sorting each set.
        for numbered in distinct.into_iter().sorted() {
            if let Some(Some(site)) = self.by_number.get(numbered.site) {
                let fact = Fact {
                    site: site.clone(),
                    seen: numbered.seen.clone(),
                };
                ids.insert(numbered, list.push(fact));
            }
        }
        let list = Arc::new(list);
        let named = |scope: &Vec<NumberedFact>| Facts {
            list: list.clone(),
            ids: scope
                .iter()
                .filter_map(|numbered| ids.get(numbered).copied())
                .collect(),
            checks: None,
        };
        scopes.par_iter().map(named).collect()
    }
}
