//! What to load, and how.

use std::path::{Path, PathBuf};

use super::tobari::CoverDir;
use crate::base::paths;

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The absolute folder that relative paths start from.
    pub folder: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub maps: Vec<(String, String)>,
    pub excludes: Vec<String>,
    pub hide_generated: bool,
    pub profile_per_test: bool,
    pub run_to_extract: bool,
    pub uses_call_graph: bool,
    pub ignored_calls: Vec<String>,
    pub cover_dir: CoverDir,
}

impl LoadOptions {
    pub(super) fn absolute(&self, path: &Path) -> PathBuf {
        paths::absolute(&self.folder.join(path))
    }
}
