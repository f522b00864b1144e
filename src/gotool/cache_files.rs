//! noren's own files in Go's build cache: its helper programs and their answers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Environment;
use crate::base::hash::sha256;

/// The path of the file of some kind that `identity` describes. It is named as Go's own entries
/// are, so Go removes it after five days without use, and so does `go clean -cache`.
pub fn path_of(go: &Environment, kind: &str, identity: &str) -> PathBuf {
    let path = untouched_path_of(&go.cache, kind, identity);
    // Go takes a file's time for that of its last use.
    let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
    path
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
