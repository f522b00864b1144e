//! Reads one input, and tells by its content what it is.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};

use crate::format::{self, gzip, limits};
use crate::model::Report;

/// Enough of a file's metadata to tell that it was rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub modified: SystemTime,
    length: u64,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        Self { modified: about.modified().unwrap_or(SystemTime::UNIX_EPOCH), length: about.len() }
    }
}

pub(super) fn unreadable(error: std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("no such file or command; check the spelling, or see `noren --help`"),
        ErrorKind::PermissionDenied => anyhow!(
            "permission denied; tobari lets only a report's owner read it, so change its owner or mode"
        ),
        _ => anyhow!("cannot read it: {error}"),
    }
}

pub(super) fn read(path: &Path) -> Result<Arc<Report>> {
    let length = path.metadata().map_err(unreadable)?.len();
    ensure!(
        length <= limits::INPUT_BYTES,
        "it is larger than the limit of {}; split it up",
        limits::size(limits::INPUT_BYTES)
    );
    let mut bytes = std::fs::read(path).map_err(unreadable)?;
    if gzip::is_gzip(&bytes) {
        bytes = gzip::inflate(&bytes)?;
    }
    Ok(Arc::new(format::read(&bytes)?))
}
