//! The `go` on the path, as it is set up for one folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::base::{paths, text};
use crate::source::Project;

#[derive(Clone, Debug, Deserialize)]
pub struct Environment {
    #[serde(rename = "GOVERSION")]
    pub version: String,
    #[serde(rename = "GOOS")]
    pub system: String,
    #[serde(rename = "GOROOT")]
    pub root: PathBuf,
    #[serde(rename = "GOCACHE")]
    pub cache: PathBuf,
    #[serde(rename = "GOFLAGS")]
    pub flags: String,
    #[serde(rename = "GOEXPERIMENT")]
    pub experiments: String,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Where `go` runs.
    pub folder: PathBuf,
    pub project: Project,
    pub environment: Environment,
}

impl Toolchain {
    pub fn find(folder: &Path) -> Result<Self> {
        let folder = folder
            .canonicalize()
            .with_context(|| format!("cannot enter {}", folder.display()))?;
        let folder = PathBuf::from(paths::slashed(&folder));
        let project = Project::enclosing(&folder).with_context(|| {
            format!(
                "{} is in no Go module; change to one, or run `go mod init`",
                folder.display()
            )
        })?;
        let answer = output(go_in(&folder).args([
            "env",
            "-json",
            "GOVERSION",
            "GOOS",
            "GOROOT",
            "GOCACHE",
            "GOFLAGS",
            "GOEXPERIMENT",
        ]))?;
        Ok(Self {
            environment: serde_json::from_slice(&answer)
                .context("cannot read the answer of `go env`")?,
            folder,
            project,
        })
    }

    pub fn go(&self) -> Command {
        go_in(&self.folder)
    }

    /// The toolchain that the module chose, for this machine, in another folder and with none of the module's settings.
    pub fn go_apart(&self, folder: &Path) -> Command {
        let (mut command, version) = (
            go_in(folder),
            self.environment
                .version
                .split([' ', '-'])
                .next()
                .unwrap_or_default(),
        );
        command.env(
            "GOTOOLCHAIN",
            if version.starts_with("go1.") {
                version
            } else {
                "local"
            },
        );
        command
            .env("GOFLAGS", "-buildvcs=false")
            .env("GOWORK", "off")
            .env_remove("GOOS")
            .env_remove("GOARCH");
        command
    }

    /// A `-coverpkg` for every main module, so that a test's blocks do not depend on what was asked for.
    pub fn whole_project(&self) -> String {
        self.project_patterns().join(",")
    }

    /// A package pattern for each main module.
    pub fn project_patterns(&self) -> Vec<String> {
        let pattern = |module: &Path| {
            let shared = module
                .components()
                .zip(self.folder.components())
                .take_while(|(a, b)| a == b)
                .count();
            let up = self
                .folder
                .components()
                .skip(shared)
                .map(|_| "..".to_owned());
            let down = module
                .components()
                .skip(shared)
                .map(|part| part.as_os_str().to_string_lossy().into_owned());
            [".".to_owned()]
                .into_iter()
                .chain(up)
                .chain(down)
                .chain(["...".to_owned()])
                .collect::<Vec<_>>()
                .join("/")
        };
        self.project.module_folders().map(pattern).collect()
    }
}

fn go_in(folder: &Path) -> Command {
    let mut command = Command::new("go");
    // Go believes PWD, which through a link would give other paths than noren sees.
    command
        .current_dir(folder)
        .env("PWD", folder)
        .stdin(Stdio::null());
    command
}

/// What a command prints, or an error with what it complained of.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let done = command
        .output()
        .with_context(|| format!("cannot start `{program}`; install Go and put it on the PATH"))?;
    let complaint = String::from_utf8_lossy(&done.stderr)
        .lines()
        .take(6)
        .collect::<Vec<_>>()
        .join("; ");
    ensure!(
        done.status.success(),
        "`{program} {}` failed: {}",
        command
            .get_args()
            .next()
            .unwrap_or_default()
            .to_string_lossy(),
        text::fit(&complaint, 600)
    );
    Ok(done.stdout)
}
