//! Links the place of the records into each program, as a child process may get no environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::arguments::value_of;
use crate::base::hash::sha256;
use crate::gotool::toolexec::own_path;
use crate::record::start_file::{StartFile, Supervision};

/// The variable that names the folder that test processes put their records in.
pub const RECORDS_VARIABLE: &str = "NOREN_RECORDS";
/// The variable that holds a [`Supervision`], as JSON.
pub const START_VARIABLE: &str = "NOREN_START";

/// What the linker is to put into a binary.
#[derive(Default)]
pub struct Link {
    pub records: Option<PathBuf>,
    /// What noren is to do around a test binary's run, if anything.
    pub supervision: Option<Supervision>,
}

impl Link {
    /// The link that noren asked for when it started `go`.
    pub fn from_environment() -> Self {
        let supervision = std::env::var(START_VARIABLE).unwrap_or_default();
        Self {
            records: std::env::var_os(RECORDS_VARIABLE).map(PathBuf::from),
            supervision: serde_json::from_str(&supervision).ok(),
        }
    }

    /// Asks the linker of a `go` command for this link.
    pub fn hand_to(&self, go: &mut Command) -> Result<()> {
        go.envs(self.records.iter().map(|folder| (RECORDS_VARIABLE, folder)));
        go.env_remove(START_VARIABLE);
        if let Some(supervision) = &self.supervision {
            go.env(START_VARIABLE, serde_json::to_string(supervision)?);
        }
        Ok(())
    }

    /// What keys Go's caches. The folder of records is new each time, so under supervision it is
    /// left out: Go keeps no test binary, and a stamp says whether a cached result holds.
    pub(super) fn fingerprint(&self) -> String {
        match &self.supervision {
            Some(supervision) => supervision.fingerprint(),
            None => format!("{:?} {:?}", self.records, own_path().ok()),
        }
    }

    /// The linker's flags. For a supervised test binary, it also writes the start file.
    pub(super) fn flags(&self, arguments: &[String]) -> Result<Vec<String>> {
        let Some(records) = &self.records else {
            return Ok(Vec::new());
        };
        let set = |name: &str, path: &Path| format!("-X=runtime.{name}={}", path.display());
        let mut flags = vec![
            set("norenLinkedFolder", records),
            set("norenProgram", &own_path()?),
        ];
        if let Some(supervision) = &self.supervision {
            let build_id = arguments
                .iter()
                .find_map(|word| word.strip_prefix("-buildid="));
            let start = StartFile {
                supervision: supervision.clone(),
                records: records.clone(),
                build_id: build_id.unwrap_or_default().to_owned(),
            };
            let output = value_of(arguments, "-o").context("the linker was given no -o")?;
            let name = sha256(output.as_bytes());
            let path = records.join(format!("{name}.start"));
            fs::write(&path, serde_json::to_vec(&start)?)?;
            flags.push(set("norenStartFile", &path));
        }
        Ok(flags)
    }
}
