//! Confinement on macOS, through `sandbox-exec`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};

use crate::base::job_control;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// The rules that every sandbox profile starts with. A later rule wins over an earlier one.
const PROFILE: &str = r#"
(version 1)
(allow default)
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write-data (regex #"^/dev/(null|zero|u?random|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))
"#;

pub struct Confinement {
    arguments: Vec<OsString>,
}

impl Confinement {
    /// Allows writes only below the `writable` folders. The error says why this system cannot
    /// confine.
    pub fn new(writable: &[PathBuf]) -> Result<Self> {
        Self::with_profile(PROFILE.to_owned(), writable)
    }

    /// As [`Self::new`], and it also refuses the network. A profile cannot tell a port with a fixed
    /// number from one that the system chose.
    pub fn without_services(writable: &[PathBuf]) -> Result<Self> {
        Self::with_profile(format!("{PROFILE}(deny network*)\n"), writable)
    }

    fn with_profile(mut profile: String, writable: &[PathBuf]) -> Result<Self> {
        let mut arguments = Vec::new();
        // A path goes in as a parameter, so that it stays text.
        for (index, folder) in writable.iter().enumerate() {
            profile += &format!("(allow file-write* (subpath (param \"FOLDER{index}\")))\n");
            let mut parameter = OsString::from(format!("-DFOLDER{index}="));
            parameter.push(folder.canonicalize()?);
            arguments.push(parameter);
        }
        arguments.extend(["-p".into(), profile.into()]);
        let confinement = Self { arguments };

        let mut trial = confinement.command(Path::new("/usr/bin/true"));
        let ended = job_control::output(&mut trial, Stdio::null());
        ensure!(
            ended.is_ok_and(|ended| ended.status.success()),
            "{PROGRAM} does not work here, as inside another sandbox"
        );
        Ok(confinement)
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(&self.arguments).arg("--").arg(program);
        command
    }

    pub(in crate::base) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        job_control::spawn(command)
    }
}
