//! What a package's test binary is made from. Evidence holds while that is unchanged.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::manifest::is_compiled;
use crate::base::disk::files_in;
use crate::base::hash::sha256;

/// The inputs of a package's test binary, with hashes that tell when they change. Paths are
/// relative to the root.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BuildInputs {
    /// The package's own folder.
    pub(super) own: String,
    /// The folders of all the packages that it links.
    pub(super) folders: Vec<String>,
    /// The other files that go into it.
    pub(super) files: Vec<String>,
    /// The Go version and the flags.
    pub(super) build: String,
    pub(super) hash: String,
    /// The hash of all but the test files.
    pub(super) code_hash: String,
}

/// What has changed since the inputs were hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InputChange {
    Nothing,
    OnlyTests,
    Code,
}

impl BuildInputs {
    /// Hashes a package's inputs as they are now: its own folder, those of all that it links, and
    /// the other files that go into it.
    pub fn take(
        root: &Path,
        own: String,
        folders: Vec<String>,
        files: Vec<String>,
        build: String,
    ) -> Self {
        let mut inputs = Self {
            own,
            folders,
            files,
            build,
            hash: String::new(),
            code_hash: String::new(),
        };
        let paths = inputs.paths(root);
        inputs.hash = hash_of(&paths);
        inputs.code_hash = hash_of(&without_tests(paths));
        inputs
    }

    pub fn is_current(&self, root: &Path) -> bool {
        self.changed(root) == InputChange::Nothing
    }

    pub(super) fn changed(&self, root: &Path) -> InputChange {
        let paths = self.paths(root);
        if hash_of(&paths) == self.hash {
            InputChange::Nothing
        } else if hash_of(&without_tests(paths)) == self.code_hash {
            InputChange::OnlyTests
        } else {
            InputChange::Code
        }
    }

    fn paths(&self, root: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for folder in &self.folders {
            for path in files_in(&root.join(folder)) {
                let name = path.to_string_lossy();
                if is_compiled(&name) && (*folder == self.own || !name.ends_with("_test.go")) {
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

fn without_tests(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| !path.to_string_lossy().ends_with("_test.go"));
    paths
}

fn hash_of(paths: &[PathBuf]) -> String {
    let mut lines = String::new();
    for path in paths.iter().filter(|path| path.is_file()) {
        let hash = sha256(&std::fs::read(path).unwrap_or_default());
        lines += &format!("{:?} {hash}\n", path.file_name());
    }
    sha256(lines.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_goes_into_the_tests_changes_it() {
        let cases = [
            ("a/a_test.go", InputChange::OnlyTests),
            ("a/testdata/deep/in.txt", InputChange::Code),
            ("b/b.go", InputChange::Code),
            ("go.mod", InputChange::Code),
            ("b/b_test.go", InputChange::Nothing),
            ("b/engine.cc", InputChange::Code),
            ("a/README.md", InputChange::Nothing),
        ];
        for (name, changed) in cases {
            let root = tempfile::tempdir().unwrap();
            let root = root.path();
            let folders = vec!["a".into(), "b".into()];
            let inputs = BuildInputs::take(
                root,
                "a".into(),
                folders,
                vec!["go.mod".into()],
                String::new(),
            );
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), "new").unwrap();
            assert_eq!(inputs.changed(root), changed, "{name}");
        }
    }
}
