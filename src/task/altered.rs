//! What a task that runs altered code needs beside its [`RerunSetup`].

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;

use super::setup::RerunSetup;
use crate::analysis::Evidence;
use crate::base::observer::Observer;
use crate::gotool::graph::ImportGraph;
use crate::model::{FileId, PackageId};
use crate::mutation::{MutationContext, SandboxLimits, build_inputs, describe_build};
use crate::sandbox::Enforcement;
use crate::session::Session;
use crate::store::BuildInputs;
use crate::store::mutants::{self, BuildFilter};

/// Stores the results of some packages.
pub(super) struct Saver<'a> {
    session: &'a Session,
    build_inputs: BTreeMap<PackageId, BuildInputs>,
}

impl<'a> RerunSetup<'a> {
    /// Reads the stored evidence that was found with this Go and these flags.
    pub fn read_evidence(&self) -> Result<Evidence> {
        let build_of =
            |package: &str| describe_build(&self.toolchain, &self.invocations.of(package));
        self.session.read_evidence(BuildFilter::Only(&build_of))
    }

    pub fn graph(&self) -> Result<ImportGraph> {
        ImportGraph::of(&self.toolchain, &self.invocations)
    }

    /// The packages whose tests link any of some files.
    pub fn packages_linking(&self, files: &[FileId]) -> Vec<PackageId> {
        let packages = &self.session.suite().coverage.packages;
        let links = |package: &PackageId| {
            packages[*package]
                .files
                .iter()
                .any(|file| files.contains(file))
        };
        packages.indices().filter(links).collect()
    }

    /// Makes a [`Saver`] for some packages. It must come before [`Self::start`], so that an edit
    /// made after the copy expires the results.
    pub fn saver(&self, graph: &ImportGraph, packages: &[PackageId]) -> Saver<'a> {
        let suite = self.session.suite();
        let take = |&package: &PackageId| {
            (
                package,
                build_inputs(suite, &self.toolchain, &self.invocations, graph, package),
            )
        };
        Saver {
            session: self.session,
            build_inputs: packages.iter().map(take).collect(),
        }
    }

    /// Copies the project, and says how the tests of `packages` will run there.
    pub fn start<'c>(
        &'c self,
        graph: &'c ImportGraph,
        packages: &[PackageId],
        limits: &SandboxLimits,
        observer: Observer<'c>,
    ) -> Result<MutationContext<'c>> {
        let suite = self.session.suite();
        let context = MutationContext::new(
            suite,
            &self.toolchain,
            &self.invocations,
            graph,
            limits.clone(),
            observer,
        )?;
        let names = packages.iter().map(|&package| self.package_name(package));
        self.announce_flags(names, observer);
        observer.notice(match limits.policy.enforcement {
            Enforcement::Confined => {
                "Altered code runs in a private copy, confined. It can still reach the network."
            }
            Enforcement::Unconfined => {
                "Altered code runs in a private copy, unconfined. It can change files elsewhere."
            }
        });
        let root = &self.toolchain.project.root;
        let mut writable = limits.policy.writable.iter();
        if let Some(folder) = writable.find(|folder| root.starts_with(folder)) {
            observer.notice(&format!(
                "{} is writable, so altered code can change the project by its full path.",
                folder.display()
            ));
        }
        Ok(context)
    }
}

impl Saver<'_> {
    /// Whether the project is still as it was copied, so that new results would hold.
    pub fn is_current(&self) -> bool {
        let root = &self.session.loaded().root;
        let all = Vec::from_iter(self.build_inputs.values());
        all.par_iter().all(|inputs| inputs.is_current(root))
    }

    pub fn save(&self, evidence: &Evidence) -> Result<()> {
        self.session
            .with_current(|current| mutants::write(current, evidence, &self.build_inputs))
    }
}
