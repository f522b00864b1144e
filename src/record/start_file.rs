//! What the linker leaves for a test binary's supervisor. The first process of the binary renames
//! the file, and then becomes `noren toolexec test`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct StartFile {
    pub supervision: Supervision,
    pub records: PathBuf,
    /// Go's hash of all that the binary is built from.
    pub build_id: String,
}

/// What is the same for all test binaries of one `go test`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Supervision {
    /// The project's root.
    pub root: PathBuf,
    pub go_cache: PathBuf,
    /// A hash of the flags that decide what a recording holds.
    pub settings: String,
    pub has_probes: bool,
    /// The plain `go test` whose packages the supervisors store. `None` where noren started `go`,
    /// and stores them itself.
    pub followed: Option<FollowedProcess>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FollowedProcess {
    pub id: u32,
    /// The folder that has what noren found when the process began.
    pub folder: PathBuf,
}

impl Supervision {
    /// What keys Go's test cache, beyond Go's own inputs. Under `-trimpath`, two checkouts would
    /// otherwise share their results.
    pub(super) fn fingerprint(&self) -> String {
        format!("{} {}", self.root.display(), self.has_probes)
    }
}
