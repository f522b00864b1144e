//! noren's own files in Go's build cache: its helper programs and their answers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Environment;
use crate::base::disk::files_in;
use crate::base::hash::sha256;

/// The path of the file of some kind that `identity` describes. It is named as Go's own entries
/// are, so Go removes it after five days without use, and so does `go clean -cache`.
pub fn path_of(go: &Environment, kind: &str, identity: &str) -> PathBuf {
    let path = untouched_path_of(&go.cache, kind, identity);
    // Go takes a file's time for that of its last use.
    let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
    path
}

/// Removes the helpers and answers at the top of Go's cache. Earlier releases put them there, where Go
/// never looks.
pub fn remove_strays(go_cache: &Path) {
    const KINDS: [&str; 3] = ["noren-answer-", "noren-checked-", "noren-inspect-"];
    for path in files_in(go_cache) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if KINDS.iter().any(|kind| name.starts_with(kind)) {
            let _ = fs::remove_file(&path);
        }
    }
}

/// As [`path_of`], for a file whose time must stay.
pub fn untouched_path_of(go_cache: &Path, kind: &str, identity: &str) -> PathBuf {
    let hash = sha256(identity.as_bytes());
    let folder = go_cache.join(&hash[..2]);
    // Whoever writes the file reports a folder that cannot be made.
    let _ = fs::create_dir_all(&folder);
    // With no dot in its name, Windows would not start a program.
    folder.join(format!("noren-{}.{kind}-d", &hash[..16]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_strays_of_noren_are_removed() {
        let cache = tempfile::tempdir().unwrap();
        let own = untouched_path_of(cache.path(), "helper", "a");
        let others = ["trim.txt", "noren-inspect-07.exe"].map(|name| cache.path().join(name));
        for path in others.iter().chain([&own]) {
            fs::write(path, "").unwrap();
        }
        remove_strays(cache.path());
        assert!(own.exists() && others[0].exists() && !others[1].exists());
    }
}
