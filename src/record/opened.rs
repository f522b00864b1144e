//! Which of the files that tests opened are their inputs.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::base::paths;
use crate::gotool::Toolchain;

/// The system's files and folders, which are no test's input. Go's library reads these by itself,
/// and they differ between any two machines.
const SYSTEM_FILES: &str = "/proc /sys /dev /run /bin /sbin /usr/bin /usr/sbin /usr/share \
    /etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/passwd /etc/group /etc/services \
    /etc/protocols /etc/mime.types /etc/ssl /etc/pki";

pub(super) struct OpenedFiles {
    /// The project's root, with links resolved, as in all paths here.
    root: PathBuf,
    /// The places outside the root that hold no test's input.
    excluded: Vec<PathBuf>,
    run_began: SystemTime,
    names_by_path: FxHashMap<String, Option<String>>,
}

impl OpenedFiles {
    /// Prepares to sort the opened files of one run. `None` if the project's root is gone.
    pub fn new(toolchain: &Toolchain, run_began: SystemTime) -> Option<Self> {
        let go = &toolchain.environment;
        let of_go = [&go.root, &go.cache, &go.module_cache].map(PathBuf::as_path);
        let of_system = SYSTEM_FILES.split(' ').map(Path::new);
        let excluded = of_system.chain(of_go);
        Some(Self {
            root: toolchain.project.root.canonicalize().ok()?,
            excluded: excluded.flat_map(Path::canonicalize).collect(),
            run_began,
            names_by_path: FxHashMap::default(),
        })
    }

    /// An input's real path from the root. `None` for a folder, and for a file that has gone.
    pub fn name_of(&mut self, path: String) -> Option<String> {
        if let Some(known) = self.names_by_path.get(&path) {
            return known.clone();
        }
        let name = self.look_up(Path::new(&path));
        self.names_by_path.insert(path, name.clone());
        name
    }

    fn look_up(&self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok()?;
        let metadata = real.metadata().ok()?;
        if !real.starts_with(&self.root) {
            let is_output = metadata.modified().ok()? >= self.run_began;
            if is_output || self.excluded.iter().any(|place| real.starts_with(place)) {
                return None;
            }
        }
        let name = paths::relative_from(&paths::slashed(&self.root), &paths::slashed(&real));
        metadata.is_file().then_some(name)
    }
}
