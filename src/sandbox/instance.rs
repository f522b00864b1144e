//! One worker's copy of the project, in which one process runs at a time.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::layout::{Layout, PROGRAMS};
use super::policy::{Enforcement, Policy};
use super::snapshot::Snapshot;
use super::template::Template;
use crate::base::confinement::Confinement;
use crate::base::disk::{self, files_in};
use crate::base::job_control;
use crate::base::leftover_processes::{LeftoverProcessFilter, kill_leftover_processes};
use crate::base::paths;

/// The environment variable that marks the processes of one sandbox.
const MARK_VARIABLE: &str = "NOREN_SANDBOX";

pub struct Sandbox {
    layout: Layout,
    template: Layout,
    snapshot: Snapshot,
    variables: Vec<(OsString, OsString)>,
    /// The confinement for [`Access::Usual`], or `None` where the user lets code run unconfined.
    usual: Option<Confinement>,
    /// The confinement for [`Access::Private`]. It is made when first needed, as that takes a rule
    /// for each port.
    private: Option<Confinement>,
    /// The template's binary that is here now, and its name here.
    program: Option<(PathBuf, String)>,
    /// The template's overlays that are here.
    overlays: BTreeSet<PathBuf>,
}

/// What a confined process may use outside its sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SandboxAccess {
    /// The network, and the folders that the user has named.
    Usual,
    /// Nothing at which it could meet a process of another sandbox.
    Private,
}

impl Sandbox {
    /// Copies the template to make a sandbox. No two sandboxes may have the same number at once.
    pub fn new(template: &Template, number: usize, policy: &Policy) -> Result<Self> {
        let layout = template.layout_of_sandbox(number);
        let snapshot = Snapshot::take(template.layout.work(), layout.work())
            .context("cannot copy the project for the tests; set TMPDIR to a folder with room")?;
        fs::create_dir_all(layout.go_cache())?;
        fs::create_dir_all(&layout.temporary)?;

        let mut usual = None;
        if policy.enforcement == Enforcement::Confined {
            let writable = [own_folders(&layout), policy.writable.clone()].concat();
            usual = Some(Confinement::new(&writable)?);
        }
        let mut variables = template.variables_for(&layout);
        for name in ["TMPDIR", "TMP", "TEMP", "GOTMPDIR"] {
            variables.push((name.into(), layout.temporary.clone().into()));
        }
        variables.push((MARK_VARIABLE.into(), layout.name.clone().into()));
        Ok(Self {
            template: template.layout.clone(),
            layout,
            snapshot,
            variables,
            usual,
            private: None,
            program: None,
            overlays: BTreeSet::new(),
        })
    }

    /// The place of an absolute path's copy.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        self.layout.path_of(original)
    }

    /// Where [`Template::own_folder`] leads, in a binary that runs here. Tests cannot write in it.
    pub fn own_folder(&self) -> &Path {
        &self.layout.folder
    }

    /// A folder for what a process is to tell noren. It is emptied by [`Self::clean`].
    pub fn scratch(&self) -> PathBuf {
        self.layout.work()
    }

    pub fn go_cache(&self) -> PathBuf {
        self.layout.go_cache()
    }

    /// The environment variables that a process here gets in place of the user's.
    pub fn variables(&self) -> &[(OsString, OsString)] {
        &self.variables
    }

    /// The confinement for a process with this access, or `None` where the user lets code run
    /// unconfined.
    pub fn confinement(&mut self, access: SandboxAccess) -> Result<Option<&Confinement>> {
        if access == SandboxAccess::Usual || self.usual.is_none() {
            return Ok(self.usual.as_ref());
        }
        if self.private.is_none() {
            self.private = Some(Confinement::without_services(&own_folders(&self.layout))?);
        }
        Ok(self.private.as_ref())
    }

    /// Brings a binary of the template here, in place of the last one. `runtime.Caller` then names
    /// this sandbox's files in it, so all sandboxes can share one build.
    pub fn install(&mut self, binary: &Path, name: &str) -> Result<PathBuf> {
        let folder = self.layout.work().join(PROGRAMS);
        let path = folder.join(name);
        let wanted = Some((binary.to_owned(), name.to_owned()));
        if self.program == wanted && self.snapshot.has(PROGRAMS.as_ref(), name) {
            return Ok(path);
        }
        for old in files_in(&folder) {
            disk::remove_all(&old)?;
        }
        let bytes = self.relocated(fs::read(binary)?);
        job_control::while_no_child_starts(|| fs::write(&path, bytes))?;
        fs::set_permissions(&path, binary.metadata()?.permissions())?;
        #[cfg(target_os = "macos")]
        sign(&path)?;
        self.snapshot.keep(PROGRAMS.as_ref(), name)?;
        self.program = wanted;
        Ok(path)
    }

    /// Brings an overlay of the template here with the files beside it, for a `go` that tests start.
    pub fn install_overlay(&mut self, overlay: &Path) -> Result<PathBuf> {
        let place_of = |path: &Path| -> Result<PathBuf> {
            Ok(self
                .layout
                .folder
                .join(path.strip_prefix(&self.template.folder)?))
        };
        if !self.overlays.contains(overlay) {
            let folder = overlay.parent().unwrap_or(overlay);
            fs::create_dir_all(place_of(folder)?)?;
            for file in files_in(folder) {
                fs::write(place_of(&file)?, self.relocated(fs::read(&file)?))?;
            }
        }
        let path = place_of(overlay)?;
        self.overlays.insert(overlay.to_owned());
        Ok(path)
    }

    /// Ends what the process with this id left running, and undoes its changes. Gives the files
    /// below `root` that it had written over, by their paths from there.
    pub fn clean(&mut self, process_id: u32, root: &Path) -> Result<Vec<String>> {
        let signs = LeftoverProcessFilter {
            setting: &format!("{MARK_VARIABLE}={}", self.layout.name),
            programs: &self.layout.folder,
        };
        kill_leftover_processes(process_id, signs);
        let overwritten = empty(&self.layout.temporary)
            .and_then(|()| self.snapshot.restore())
            .context("cannot put the copy of the project back as it was")?;
        let root = self.path_of(root);
        let below = overwritten.iter().filter(|path| path.starts_with(&root));
        Ok(below.map(|path| paths::from_root(path, &root)).collect())
    }

    /// A test's message, with the user's paths in place of the copy's.
    pub fn with_original_paths(&self, message: &str) -> String {
        message.replace(&paths::slashed(&self.path_of("".as_ref())), "")
    }

    fn relocated(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let places: Vec<usize> = memchr::memmem::find_iter(&bytes, &self.template.name).collect();
        let name = self.layout.name.as_bytes();
        for start in places {
            bytes[start..start + name.len()].copy_from_slice(name);
        }
        bytes
    }
}

fn own_folders(layout: &Layout) -> Vec<PathBuf> {
    vec![layout.work(), layout.go_cache(), layout.temporary.clone()]
}

/// Removes all that is in a folder. The folder itself must stay, as the confinement goes by its
/// inode.
fn empty(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    disk::open_to_owner(folder)?;
    for path in files_in(folder) {
        disk::remove_all(&path)?;
    }
    Ok(())
}

/// Signs a binary again, as macOS runs none that has changed since it was signed.
#[cfg(target_os = "macos")]
fn sign(binary: &Path) -> Result<()> {
    let mut command = std::process::Command::new("/usr/bin/codesign");
    command.args(["--force", "--sign", "-"]).arg(binary);
    let ended = job_control::output(&mut command, std::process::Stdio::null())?;
    anyhow::ensure!(ended.status.success(), "codesign cannot sign a test binary");
    Ok(())
}
