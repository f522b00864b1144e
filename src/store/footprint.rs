//! What a package's test binary is made from. Evidence holds while that is unchanged.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::disk::files_in;
use crate::base::hash::sha256;

const SOURCE_ENDINGS: [&str; 4] = [".go", ".s", ".c", ".h"];

/// Paths are relative to the root.
#[derive(Clone, Serialize, Deserialize)]
pub struct Footprint {
    own: String,
    folders: Vec<String>,
    files: Vec<String>,
    /// The Go version and the flags.
    pub(super) build: String,
    hash: String,
}

impl Footprint {
    /// Takes the package's own folder, those of all that it links, and other files that go into it.
    pub fn take(
        root: &Path,
        own: String,
        folders: Vec<String>,
        files: Vec<String>,
        build: String,
    ) -> Self {
        let mut footprint = Self {
            own,
            folders,
            files,
            build,
            hash: String::new(),
        };
        footprint.hash = footprint.hash_now(root);
        footprint
    }

    pub(super) fn is_unchanged(&self, root: &Path) -> bool {
        self.hash_now(root) == self.hash
    }

    fn hash_now(&self, root: &Path) -> String {
        let mut lines = String::new();
        for path in self.paths(root).iter().filter(|path| path.is_file()) {
            let hash = sha256(&std::fs::read(path).unwrap_or_default());
            lines += &format!("{:?} {hash}\n", path.file_name());
        }
        sha256(lines.as_bytes())
    }

    fn paths(&self, root: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for folder in &self.folders {
            for path in files_in(&root.join(folder)) {
                let name = path.to_string_lossy();
                let is_source = SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending));
                if is_source && (*folder == self.own || !name.ends_with("_test.go")) {
                    paths.push(path);
                }
            }
        }
        let data = WalkDir::new(root.join(&self.own).join("testdata")).sort_by_file_name();
        paths.extend(data.into_iter().flatten().map(walkdir::DirEntry::into_path));
        paths.extend(self.files.iter().map(|name| root.join(name)));
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_goes_into_the_tests_changes_it() {
        let cases = [
            ("a/a_test.go", false),
            ("a/testdata/deep/in.txt", false),
            ("b/b.go", false),
            ("go.mod", false),
            ("b/b_test.go", true),
            ("a/README.md", true),
        ];
        for (name, is_unchanged) in cases {
            let root = tempfile::tempdir().unwrap();
            let root = root.path();
            let folders = vec!["a".into(), "b".into()];
            let footprint = Footprint::take(
                root,
                "a".into(),
                folders,
                vec!["go.mod".into()],
                String::new(),
            );
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), "new").unwrap();
            assert_eq!(footprint.is_unchanged(root), is_unchanged, "{name}");
        }
    }
}
