//! The `GOFLAGS` with which plain `go test` records.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::gotool::Toolchain;
use crate::gotool::toolexec::{WITH_FACTS, own_path, with_recording_flag};
pub use crate::record::WantedProbes;

/// The user's own `GOFLAGS`, with noren's flag.
pub fn goflags(folder: &Path, probes: WantedProbes) -> Result<String> {
    ensure!(
        cfg!(any(target_os = "linux", target_os = "macos")),
        "plain `go test` can record only on Linux and macOS; use `noren run`"
    );
    let arguments: &[&str] = if probes.facts { &[WITH_FACTS] } else { &[] };
    with_recording_flag(&Toolchain::goflags_in(folder)?, &own_path()?, arguments)
}
