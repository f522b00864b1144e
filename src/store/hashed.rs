//! A folder of files that are each named by their hash.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::base::disk;
use crate::base::hash::sha256;

/// The stored bytes with this hash, or `None` if the copy is missing or damaged.
pub(super) fn read(folder: &Path, hash: &str) -> Option<Vec<u8>> {
    if !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let bytes = fs::read(folder.join(hash)).ok()?;
    (sha256(&bytes) == hash).then_some(bytes)
}

/// Stores some bytes, also over a damaged copy of them, and gives their hash.
pub(super) fn keep(folder: &Path, bytes: &[u8]) -> Result<String> {
    let hash = sha256(bytes);
    let path = folder.join(&hash);
    if !fs::read(&path).is_ok_and(|stored| stored == bytes) {
        disk::write_atomically(&path, |out| out.write_all(bytes))?;
    }
    Ok(hash)
}
