//! The `go` on the path, as it is set up for one folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::command::output;
use super::toolexec::without_recording_flag;
use super::{Downloads, GoArguments, Invocation};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::source::Project;

const VARIABLES: [&str; 11] = [
    "GOVERSION",
    "GOOS",
    "GOARCH",
    "CGO_ENABLED",
    "GOROOT",
    "GOCACHE",
    "GOFLAGS",
    "GOEXPERIMENT",
    "GOMODCACHE",
    "GOMOD",
    "GOWORK",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Environment {
    #[serde(rename = "GOVERSION")]
    pub version: String,
    #[serde(rename = "GOOS")]
    pub system: String,
    #[serde(rename = "GOARCH")]
    pub architecture: String,
    #[serde(rename = "CGO_ENABLED")]
    pub cgo: String,
    #[serde(rename = "GOROOT")]
    pub root: PathBuf,
    #[serde(rename = "GOCACHE")]
    pub cache: PathBuf,
    #[serde(rename = "GOFLAGS")]
    pub flags: String,
    #[serde(rename = "GOEXPERIMENT")]
    pub experiments: String,
    #[serde(rename = "GOMODCACHE")]
    pub module_cache: PathBuf,
    /// The path of `go.mod`. Empty if modules are turned off.
    #[serde(rename = "GOMOD")]
    module_file: String,
    /// The path of `go.work`. Empty or `off` outside a workspace.
    #[serde(rename = "GOWORK")]
    workspace_file: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The folder that `go` runs in.
    pub folder: PathBuf,
    pub project: Project,
    pub environment: Environment,
    /// The `go` to start.
    program: PathBuf,
    pub(super) downloads: Downloads,
    /// Whether the user's `GOFLAGS` has the flag of `noren flags`, which noren's own `go` must not.
    has_recording_flag: bool,
    /// The environment variables that `go` is given in place of the user's own.
    variables: Vec<(OsString, OsString)>,
}

impl Environment {
    /// The settings that `go` has put into the environment of a tool. They do not tell the module.
    pub fn of_tool() -> Result<Self> {
        let value_of = |name: &str| std::env::var(name).unwrap_or_default();
        let values = VARIABLES.map(|name| (name.to_owned(), value_of(name).into()));
        let values = serde_json::Value::Object(values.into_iter().collect());
        let mut environment: Self = serde_json::from_value(values)?;
        // Under `-trimpath` the linker gets no `GOROOT`. The tools are in its `pkg/tool/SYSTEM`.
        if let Some(root) = Path::new(&value_of("GOTOOLDIR")).ancestors().nth(3) {
            root.clone_into(&mut environment.root);
        }
        Ok(environment)
    }

    pub fn program(&self) -> PathBuf {
        self.root.join("bin/go")
    }
}

impl Toolchain {
    pub fn find(folder: &Path) -> Result<Self> {
        Self::of_program("go".as_ref(), folder, Downloads::Allowed)
    }

    pub fn of_program(program: &Path, folder: &Path, downloads: Downloads) -> Result<Self> {
        let (folder, project) = locate(folder)?;
        let mut command = command_in(program, &folder);
        downloads.apply_to(&mut command);
        let answer = output(command.args(["env", "-json"]).args(VARIABLES))?;
        let environment: Environment =
            serde_json::from_slice(&answer).context("cannot read the answer of `go env`")?;
        ensure!(
            !environment.module_file.is_empty(),
            "noren needs Go modules, which GO111MODULE=off turns off; unset it"
        );
        let flags = without_recording_flag(&environment.flags);
        Ok(Self {
            folder,
            project,
            program: program.to_owned(),
            downloads,
            has_recording_flag: flags != environment.flags,
            environment: Environment {
                flags,
                ..environment
            },
            variables: Vec::new(),
        })
    }

    /// The toolchain whose `environment` an earlier process has found.
    pub fn with_environment(environment: Environment, folder: &Path) -> Result<Self> {
        let (folder, project) = locate(folder)?;
        Ok(Self {
            folder,
            project,
            program: environment.program(),
            downloads: Downloads::Allowed,
            has_recording_flag: true,
            environment,
            variables: Vec::new(),
        })
    }

    /// The user's `GOFLAGS`, which `go env -w` may have set. It needs no module.
    pub fn goflags_in(folder: &Path) -> Result<String> {
        let answer = output(command_in("go".as_ref(), folder).args(["env", "GOFLAGS"]))?;
        Ok(String::from_utf8_lossy(&answer).trim().to_owned())
    }

    pub fn go(&self) -> Command {
        self.command(&self.program)
    }

    /// A command with this toolchain's folder and variables, for `go` or a program that starts it.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = command_in(program, &self.folder);
        self.downloads.apply_to(&mut command);
        if self.has_recording_flag {
            // With an empty value, `go` would take the one from `go env -w`.
            command.env("GOFLAGS", format!("{} ", self.environment.flags));
        }
        command.envs(self.variables.clone());
        command
    }

    /// The same `go` for building in a copy of the project. Its `project` is still the original.
    pub fn in_copy(&self, folder: PathBuf, variables: Vec<(OsString, OsString)>) -> Self {
        Self {
            folder,
            variables,
            ..self.clone()
        }
    }

    /// The `PATH` that `go test` gives a test, so that one which starts `go` gets this one.
    pub fn path_for_tests(&self) -> Result<OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let own = self.environment.root.join("bin");
        let folders = std::iter::once(own).chain(std::env::split_paths(&inherited));
        Ok(std::env::join_paths(folders)?)
    }

    /// The `go.work` that is in use, and its sums.
    pub fn workspace_files(&self) -> Vec<PathBuf> {
        let file = &self.environment.workspace_file;
        if !file.is_absolute() {
            return Vec::new();
        }
        vec![file.clone(), file.with_added_extension("sum")]
    }

    /// The invocation that some arguments make under this toolchain's `GOFLAGS`.
    pub fn resolve(&self, given: &GoArguments) -> Invocation {
        Invocation::resolve(given, &self.environment.flags)
    }

    /// A `go` command of the version that the module chose, which builds for this machine in
    /// another folder, with none of the module's settings.
    pub fn go_outside_module(&self, folder: &Path) -> Command {
        let version = self
            .environment
            .version
            .split([' ', '-'])
            .next()
            .unwrap_or_default();
        let toolchain = if version.starts_with("go1.") {
            version
        } else {
            "local"
        };
        let mut command = command_in(&self.program, folder);
        self.downloads.apply_to(&mut command);
        command
            .env("GOTOOLCHAIN", toolchain)
            .env("GOFLAGS", "-buildvcs=false")
            .env("GOWORK", "off");
        command.env_remove("GOOS").env_remove("GOARCH");
        command
    }

    /// A `-coverpkg` for every main module, so that a test's blocks do not depend on what was
    /// asked for.
    pub fn project_coverpkg(&self) -> String {
        let mut patterns = Vec::new();
        for module in self.project.module_folders() {
            self.add_patterns_around_cache(module, &mut patterns);
        }
        patterns.join(",")
    }

    /// Adds patterns for all of a folder but the module cache. `-coverpkg` goes by folders alone,
    /// so it would take in a module cache inside the checkout.
    fn add_patterns_around_cache(&self, folder: &Path, patterns: &mut Vec<String>) {
        let cache = &self.environment.module_cache;
        let whole = pattern_from(&self.folder, folder);
        if !cache.starts_with(folder) {
            patterns.push(whole);
        } else if cache != folder {
            patterns.push(whole.trim_end_matches("/...").to_owned());
            for inner in files_in(folder) {
                let is_hidden = paths::file_name(&paths::slashed(&inner)).starts_with('.');
                if inner.is_dir() && !is_hidden && !inner.ends_with("vendor") {
                    self.add_patterns_around_cache(&inner, patterns);
                }
            }
        }
    }

    /// The patterns to test when no package is named: everything below the folder.
    pub fn default_patterns(&self) -> Vec<String> {
        if self.project.import_path(&self.folder).is_some() {
            return vec!["./...".to_owned()];
        }
        // Between the modules of a workspace, `go` refuses `./...`.
        let modules = self.project.module_folders();
        let below = modules.filter(|module| module.starts_with(&self.folder));
        let patterns: Vec<String> = below
            .map(|module| pattern_from(&self.folder, module))
            .collect();
        if patterns.is_empty() {
            return vec!["./...".to_owned()];
        }
        patterns
    }

    /// A package pattern for each main module.
    pub fn project_patterns(&self) -> Vec<String> {
        let modules = self.project.module_folders();
        modules
            .map(|module| pattern_from(&self.folder, module))
            .collect()
    }
}

/// The package pattern for everything in `module`, by its path from `folder`.
fn pattern_from(folder: &Path, module: &Path) -> String {
    let pairs = module.components().zip(folder.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let mut pattern = "./".to_owned();
    pattern += &"../".repeat(folder.components().count() - shared);
    for part in module.components().skip(shared) {
        pattern += &format!("{}/", part.as_os_str().to_string_lossy());
    }
    pattern + "..."
}

/// A folder with its links resolved, and the project that holds it.
fn locate(folder: &Path) -> Result<(PathBuf, Project)> {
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
    Ok((folder, project))
}

fn command_in(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // Go believes PWD, which through a link would give other paths than noren sees.
    command
        .current_dir(folder)
        .env("PWD", folder)
        // To stamp a program, `go` runs `git status`, which would rewrite the index.
        .env("GIT_OPTIONAL_LOCKS", "0")
        .stdin(Stdio::null());
    command
}
