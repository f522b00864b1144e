//! What all work with altered code has at hand: the copy of the project, and a sandbox for each worker.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::runner::Concurrency;
use super::workers::Workers;
use crate::base::observer::Observer;
use crate::base::paths;
use crate::gotool::graph::ImportGraph;
use crate::gotool::{Invocation, Invocations, Toolchain};
use crate::model::{IdVec, PackageId, Suite};
use crate::sandbox::{Policy, ProjectToCopy, Sandbox, Template};

/// The variable that sets the slack, for a machine so busy that a harmless mutant could pass for an
/// endless loop.
const SLACK_VARIABLE: &str = "NOREN_MUTANT_SLACK";
const USUAL_SLACK: Duration = Duration::from_millis(500);
/// The file in a sandbox's own folder from which `assets/mutant/switch.go` reads what to do.
pub(super) const SWITCH_FILE: &str = "order";

/// The memory limit and the sandbox policy for each test process.
#[derive(Clone, Debug, PartialEq)]
pub struct SandboxLimits {
    pub memory_bytes: u64,
    pub policy: Policy,
}

pub struct MutationContext<'a> {
    pub suite: &'a Suite,
    pub toolchain: &'a Toolchain,
    pub graph: &'a ImportGraph,
    pub observer: Observer<'a>,
    pub workers: Workers<'a>,
    /// Each package's flags. One that has its tests rewrite files is taken out when that is seen.
    invocations: IdVec<PackageId, Mutex<Invocation>>,
    pub(super) limits: SandboxLimits,
    /// The time that a run on altered code may take beyond several times its usual time.
    pub(super) slack: Duration,
    /// The toolchain that builds in the template.
    pub(super) builder: Toolchain,
    /// A sandbox for each worker, made when it is first used.
    sandboxes: Vec<Mutex<Option<WorkerSandbox>>>,
    /// The lock that each running process holds: for reading, or for writing if it must run alone.
    running: RwLock<()>,
    /// The copy of the project that sandboxes are made from. It is the last field, so that it is
    /// dropped last, as its folder holds the sandboxes.
    pub(super) template: Template,
}

pub(super) struct WorkerSandbox {
    pub sandbox: Sandbox,
    order: File,
}

impl Default for SandboxLimits {
    fn default() -> Self {
        Self {
            memory_bytes: 2 << 30,
            policy: Policy::default(),
        }
    }
}

impl<'a> MutationContext<'a> {
    /// Copies the project. It is an error if this system cannot hold tests to the limits.
    pub fn new(
        suite: &'a Suite,
        toolchain: &'a Toolchain,
        invocations: &Invocations,
        graph: &'a ImportGraph,
        limits: SandboxLimits,
        observer: Observer<'a>,
    ) -> Result<Self> {
        limits.policy.ensure_enforceable()?;
        let slack = slack()?;
        observer.status("Copying the project…");
        let original = original_of(toolchain, graph);
        let template = Template::copy(&original, limits.policy.enforcement, observer)?;
        let count = Workers::usual_count().min(template.max_sandboxes());
        Ok(Self {
            suite,
            toolchain,
            graph,
            observer,
            workers: Workers::new(count, observer)?,
            invocations: suite
                .coverage
                .packages
                .iter()
                .map(|package| Mutex::new(invocations.of(&package.name)))
                .collect(),
            limits,
            slack,
            builder: toolchain.in_copy(template.path_of(&toolchain.folder), template.variables()),
            sandboxes: (0..count).map(|_| Mutex::default()).collect(),
            running: RwLock::default(),
            template,
        })
    }

    pub fn root(&self) -> &Path {
        &self.toolchain.project.root
    }

    pub fn name_of(&self, package: PackageId) -> &str {
        &self.suite.coverage.packages[package].name
    }

    /// The user's folder of a package. `None` if `go test` cannot run it here.
    pub fn folder_of(&self, package: PackageId) -> Option<&Path> {
        let listed = self.graph.packages.get(self.name_of(package))?;
        listed.has_tests().then_some(&listed.dir)
    }

    pub(super) fn invocation_of(&self, package: PackageId) -> Invocation {
        self.invocations[package]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(super) fn set_invocation(&self, package: PackageId, invocation: Invocation) {
        *self.invocations[package]
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = invocation;
    }

    /// Lends the calling worker's sandbox for one process. It waits until `concurrency` allows that to
    /// run.
    pub(super) fn in_sandbox<T>(
        &self,
        concurrency: Concurrency,
        work: impl FnOnce(&mut WorkerSandbox) -> Result<T>,
    ) -> Result<T> {
        let number = self.workers.current();
        let mut slot = self.sandboxes[number]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let sandbox = match &mut *slot {
            Some(sandbox) => sandbox,
            None => slot.insert(WorkerSandbox::new(
                &self.template,
                number,
                &self.limits.policy,
            )?),
        };
        if concurrency == Concurrency::Exclusive {
            let _alone = self.running.write();
            return work(sandbox);
        }
        let _beside_others = self.running.read();
        work(sandbox)
    }
}

impl Drop for MutationContext<'_> {
    /// Drops all sandboxes at once, as closing one's watches waits for the kernel.
    fn drop(&mut self) {
        std::thread::scope(|scope| {
            for sandbox in self.sandboxes.drain(..) {
                scope.spawn(move || drop(sandbox));
            }
        });
    }
}

impl WorkerSandbox {
    fn new(template: &Template, number: usize, policy: &Policy) -> Result<Self> {
        let sandbox = Sandbox::new(template, number, policy)?;
        let order = File::create(sandbox.own_folder().join(SWITCH_FILE))?;
        Ok(Self { sandbox, order })
    }

    /// Writes the line that tells the mutant switch what to do. The switch reads only the first
    /// line, so the file need not be cut short.
    pub fn set_switch(&mut self, line: &str) -> Result<()> {
        self.order.rewind()?;
        Ok(self.order.write_all(format!("{line}\n").as_bytes())?)
    }
}

fn original_of(toolchain: &Toolchain, graph: &ImportGraph) -> ProjectToCopy {
    let project = &toolchain.project;
    let modules: Vec<PathBuf> = project.editable_folders().map(paths::absolute).collect();
    let mut module_files: Vec<PathBuf> =
        modules.iter().map(|module| module.join("go.mod")).collect();
    module_files.extend(toolchain.workspace_files());
    let mut build_inputs = BTreeSet::new();
    for listed in graph.packages.values() {
        build_inputs.insert(listed.dir.clone());
        build_inputs.extend(listed.embed_files.iter().map(|name| listed.dir.join(name)));
        build_inputs.extend(listed.embedded_in_tests());
    }
    let go = &toolchain.environment;
    ProjectToCopy {
        root: project.root.clone(),
        modules,
        module_files,
        build_inputs,
        caches: vec![go.cache.clone(), go.module_cache.clone(), go.root.clone()],
    }
}

fn slack() -> Result<Duration> {
    match std::env::var(SLACK_VARIABLE) {
        Ok(given) if !given.is_empty() => humantime::parse_duration(&given)
            .map_err(|_| anyhow!("{SLACK_VARIABLE} is {given}; set it to a time, such as 5s")),
        _ => Ok(USUAL_SLACK),
    }
}
