//! What the user lets altered code do.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use crate::base::confinement::Confinement;

/// How altered code is confined, and where it may write. Only a flag or the user's own config can
/// change it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub enforcement: Enforcement,
    /// Folders outside the copy that tests may write in.
    pub writable: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Enforcement {
    #[default]
    Confined,
    /// The code runs in the copy, and the system refuses it nothing.
    Unconfined,
}

impl Policy {
    /// Fails unless this system can hold a process to the policy.
    pub fn ensure_enforceable(&self) -> Result<()> {
        if self.enforcement == Enforcement::Unconfined {
            return Ok(());
        }
        for folder in &self.writable {
            ensure!(
                folder.is_dir(),
                "{} is named as writable, and is no folder; make it, or check the spelling",
                folder.display()
            );
        }
        Confinement::new(&[]).map(drop).map_err(|cause| {
            anyhow!(
                "noren cannot confine altered code here: {cause}. With --unconfined it runs in a \
                 copy of the project, and can still change files elsewhere"
            )
        })
    }
}
