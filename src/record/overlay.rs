//! The user's own `-overlay`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::base::hash::sha256;
use crate::base::paths;
use crate::gotool::{Invocation, Toolchain, packages};
use crate::store::manifest::Manifest;

#[derive(Default)]
pub(super) struct UserOverlay {
    /// The file that replaces each file, by the absolute path of the replaced one. `None` hides it.
    replacements: BTreeMap<PathBuf, Option<PathBuf>>,
}

#[derive(Deserialize)]
struct OverlayFile {
    #[serde(default, rename = "Replace", alias = "replace")]
    replace: BTreeMap<PathBuf, String>,
}

impl UserOverlay {
    /// Reads the invocation's overlay, if any. It refuses one that replaces covered code, as Go's
    /// cover step would take the file on disk.
    pub fn read(toolchain: &Toolchain, invocation: &Invocation) -> Result<Self> {
        let Some(name) = invocation.get("overlay") else {
            return Ok(Self::default());
        };
        let absolute = |path: &Path| paths::absolute(&toolchain.folder.join(path));
        let trouble = || format!("-overlay {name} cannot be read");
        let bytes = std::fs::read(absolute(name.as_ref())).with_context(trouble)?;
        let file: OverlayFile = serde_json::from_slice(&bytes).with_context(trouble)?;
        let mut replacements = BTreeMap::new();
        for (path, other) in file.replace {
            let replacement = (!other.is_empty()).then(|| absolute(other.as_ref()));
            replacements.insert(absolute(&path), replacement);
        }

        let covered = packages::covered(toolchain, invocation)?;
        for path in covered.iter().flat_map(|package| package.sources()) {
            if replacements.contains_key(&path) {
                bail!(
                    "-overlay replaces {}, and Go cannot measure the coverage of a replaced file; \
                     leave its package out of -coverpkg, or use `go test`",
                    paths::for_display(&path)
                );
            }
        }
        Ok(Self { replacements })
    }

    /// The file that `go` reads for a path.
    pub fn source_of<'a>(&'a self, path: &'a Path) -> &'a Path {
        let replacement = self.replacements.get(path).and_then(Option::as_deref);
        replacement.unwrap_or(path)
    }

    /// Has the manifest say what was built, so that the recording does not vouch for what is on disk.
    pub fn apply(&self, manifest: &mut Manifest, root: &Path) {
        for (path, replacement) in &self.replacements {
            let Ok(name) = path.strip_prefix(root).map(paths::slashed) else {
                continue;
            };
            match replacement
                .as_ref()
                .and_then(|path| std::fs::read(path).ok())
            {
                Some(bytes) => manifest.files.insert(name, sha256(&bytes)),
                None => manifest.files.remove(&name),
            };
        }
    }
}
