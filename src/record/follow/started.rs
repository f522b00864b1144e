//! What noren does once, before a plain `go test` builds anything.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::go_test::GoTest;
use crate::base::disk::{files_in, make_folder, remove_all, write_atomically};
use crate::base::observer::Observer;
use crate::gotool::toolexec::Mode;
use crate::gotool::{Environment, Toolchain};
use crate::record::job::{Listing, RecordingJob};
use crate::record::probes::{Probes, WrittenProbes};
use crate::record::project_state::ProjectState;
use crate::record::start_file::{FollowedProcess, Supervision};
use crate::record::transcript::Transcript;
use crate::record::unsaved::UnsavedRequest;
use crate::record::{RunSummary, WantedProbes, self_check, test_cache, untested};
use crate::source::Project;
use crate::store::Store;

const FILE: &str = "run.json";

/// What the linker and the supervisors need of a `go test` that has begun.
#[derive(Serialize, Deserialize)]
pub(super) struct StartedRun {
    /// The folder that `go` runs in.
    folder: PathBuf,
    environment: Environment,
    pub began: SystemTime,
    pub supervision: Supervision,
    pub listing: Listing,
    pub project: ProjectState,
    pub probes: Probes,
    pub written_probes: WrittenProbes,
}

impl StartedRun {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let trouble = || format!("cannot read {}", path.display());
        serde_json::from_slice(&fs::read(&path).with_context(trouble)?).with_context(trouble)
    }

    /// The run of a `go test` that has started one of its tools in the current folder.
    pub fn of(go_test: &GoTest) -> Option<Self> {
        let project = Project::enclosing(&std::env::current_dir().ok()?)?;
        Self::read(&folder_of(go_test, &project.root)).ok()
    }

    pub fn toolchain(&self) -> Result<Toolchain> {
        Toolchain::with_environment(self.environment.clone(), &self.folder)
    }
}

fn folder_of(go_test: &GoTest, root: &Path) -> PathBuf {
    Store::of(root).running_folder().join(go_test.name())
}

/// Prepares the recording of a `go test`, unless another of its tools has done that.
pub(super) fn start(go_test: &GoTest, toolchain: &Toolchain, wanted: WantedProbes) -> Result<()> {
    let store = Store::of(&toolchain.project.root);
    store.create()?;
    let folder = folder_of(go_test, &toolchain.project.root);
    make_folder(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    if folder.join(FILE).exists() {
        return Ok(());
    }
    remove_ended_runs(&store);

    let cancel = AtomicBool::new(false);
    let observer = Observer::silent(&cancel);
    self_check::ensure_works(toolchain, Mode::Tests, observer)?;
    let request = go_test.request(wanted);
    let (job, project) = rayon::join(
        || RecordingJob::new(toolchain, &request, observer),
        || ProjectState::now(toolchain),
    );
    let mut job = job?;
    let is_in_project = |folder: &Path| toolchain.project.import_path(folder).is_some();
    job.packages.retain(|package| is_in_project(&package.dir));

    let probes = Probes::find(&job, wanted);
    let mut supervision = probes.supervision(&job);
    supervision.followed = Some(FollowedProcess {
        id: go_test.id,
        folder: folder.clone(),
    });
    let kept = test_cache::keep_fitting_reports(&job, &supervision, &store, &project.manifest)?;
    let started = StartedRun {
        folder: toolchain.folder.clone(),
        environment: toolchain.environment.clone(),
        began: job.began,
        listing: job.listing(),
        written_probes: probes.write(&job, &folder)?,
        supervision,
        project,
        probes,
    };
    let bytes = serde_json::to_vec(&started)?;
    write_atomically(&folder.join(FILE), |out| out.write_all(&bytes))?;

    // No process runs for a package without tests.
    let unsaved = UnsavedRequest {
        recordings: untested::record(&job, &store, &kept),
        transcript: Transcript::of(&job, tempfile::tempfile()?),
        project: started.project,
        job,
    };
    unsaved.save_untested(&mut RunSummary::default())
}

/// Removes the folders of earlier runs. Nothing of noren's runs when a `go test` ends.
fn remove_ended_runs(store: &Store) {
    for folder in files_in(&store.running_folder()) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if !GoTest::is_running(&name) {
            let _ = remove_all(&folder);
        }
    }
}

/// Says why tests were not recorded. `go` shows what a test binary prints only with a failure or
/// `-v`, so it also goes into a log.
pub fn report_trouble(root: &Path, error: &anyhow::Error) {
    let line = format!("noren: the tests were not recorded: {error:#}");
    let _ = writeln!(std::io::stderr(), "{line}");
    if let Ok(mut log) = Store::of(root).new_log() {
        let _ = writeln!(log.file, "{line}");
    }
}
