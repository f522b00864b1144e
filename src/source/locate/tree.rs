//! A place that holds sources: a checkout, an archive or a binary.

use std::path::Path;
use std::sync::Arc;

use crate::base::paths;
use crate::source::module::{Modules, Project};
use crate::source::origin::{Bundle, Origin};

pub(super) struct SourceTree {
    /// The folders that another machine's root may correspond to.
    pub roots: Vec<Origin>,
    pub modules: Modules,
}

impl SourceTree {
    pub fn on_disk(folder: &Path, project: Option<&Project>) -> Self {
        let modules = project
            .map(|project| project.modules.clone())
            .unwrap_or_default();
        let mut roots = vec![Origin::Disk(folder.to_owned())];
        for module in &modules.main {
            if module.folder.on_disk() != Some(folder) {
                roots.push(module.folder.clone());
            }
        }
        Self { roots, modules }
    }

    pub fn in_bundle(bundle: &Arc<Bundle>) -> Self {
        let at = |folder: &str| Origin::Bundled(bundle.clone(), folder.to_owned());
        let common = paths::common_folder(bundle.files.keys().map(String::as_str));
        let mut roots: Vec<Origin> = paths::upwards(common).map(at).collect();
        let mut modules = Modules::default();
        for path in bundle.files.keys() {
            if paths::file_name(path) == "go.mod" {
                let folder = at(paths::folder(path));
                modules.add_module(&folder, &folder);
                roots.push(folder);
            }
        }
        Self { roots, modules }
    }

    /// The file at a recorded path itself, or else where its import path says that it belongs.
    pub fn place_of(&self, path: &str, import_path: Option<&str>) -> Option<Origin> {
        let below = |root: &Origin| match root {
            _ if !paths::is_absolute(path) => Some(root.join(path)),
            Origin::Bundled(bundle, _) => Some(Origin::Bundled(bundle.clone(), path.to_owned())),
            Origin::Disk(_) => None,
        };
        let exact = self.roots.iter().filter_map(below).find(Origin::exists);
        exact.or_else(|| self.modules.place_of(import_path.unwrap_or(path)))
    }
}
