//! Finds a repository, and runs `git` in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::base::job_control;

/// The variables that are removed before git runs. git sets them for a hook, for the folder that
/// the hook starts in, and in any other they mislead.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INTERNAL_SUPER_PREFIX",
];

/// The settings that git is always run with. Reading must start no program that the repository
/// names, and trust no shortcut that it allows.
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "diff.autoRefreshIndex=true",
];

#[derive(Clone, Debug)]
pub(super) struct Repository {
    /// Where git runs. Once it is open, the top of the work tree.
    pub folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Repository {
    /// The repository that git finds from a folder, unless the environment names another with its
    /// work tree.
    pub fn around(folder: &Path) -> Self {
        let found = Self::at(folder);
        let Some(named) = Self::named_by_environment(folder) else {
            return found;
        };
        let is_inside = named.line(&["rev-parse", "--is-inside-work-tree"]);
        if !is_inside.is_ok_and(|answer| answer == "true") {
            return found;
        }
        // A hook may get the work tree as `.`, and then change folder.
        let store = |repository: &Self| repository.line(&["rev-parse", "--absolute-git-dir"]).ok();
        if store(&found) == store(&named) {
            found
        } else {
            named
        }
    }

    pub fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            variables: Vec::new(),
        }
    }

    fn named_by_environment(folder: &Path) -> Option<Self> {
        let mut named = Self::at(folder);
        for name in ["GIT_DIR", "GIT_WORK_TREE"] {
            let path = std::path::absolute(std::env::var_os(name)?).ok()?;
            named.variables.push((name, path.into()));
        }
        Some(named)
    }

    pub fn top(&self) -> Result<Self> {
        Ok(Self {
            folder: self.line(&["rev-parse", "--show-toplevel"])?.into(),
            ..self.clone()
        })
    }

    pub fn with_index(&self, index: &Path) -> Self {
        let mut other = self.clone();
        other.variables.push(("GIT_INDEX_FILE", index.into()));
        other
    }

    /// The same repository, with git told not to download what a partial clone lacks.
    pub fn without_fetching(&self) -> Self {
        let mut other = self.clone();
        other.variables.push(("GIT_NO_LAZY_FETCH", "1".into()));
        other
    }

    /// The fields of an answer that was asked for with `-z`.
    pub fn fields(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let output = self.run(arguments, Stdio::null())?;
        let text = String::from_utf8_lossy(&output);
        Ok(text.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn line(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments, Stdio::null())?;
        Ok(String::from_utf8_lossy(&output)
            .trim_end_matches('\n')
            .to_owned())
    }

    pub fn run(&self, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(["--no-optional-locks", "--literal-pathspecs"]);
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for name in INHERITED {
            command.env_remove(name);
        }
        command.envs(self.variables.clone());
        command.args(arguments).current_dir(&self.folder);
        let done =
            job_control::output(&mut command, input).context("cannot start `git`; install it")?;
        if !done.status.success() {
            let stderr = String::from_utf8_lossy(&done.stderr);
            bail!("{}", stderr.lines().next().unwrap_or("git failed"));
        }
        Ok(done.stdout)
    }
}
