//! The arguments that say what to load, and loading for the commands that print.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail};

use super::config::Config;
use super::output::{print_to_stderr, warn};
use super::progress::with_status_line;
use crate::analysis::{Checkers, Scopes};
use crate::model::Level;
use crate::query::scope;
use crate::session::{GoArguments, Session, Settings};
use crate::task::call_graph;
use crate::workspace::{
    CoverDir, HOW_TO_RECORD, HOW_TO_RECORD_WITH_TOBARI, LoadOptions, Loader, SearchScope, Warning,
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Inputs {
    /// Reports, folders to search, source archives, binaries, or - for standard input [default: the enclosing module or workspace]
    #[arg(value_name = "INPUT", help_heading = None)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: LoadArguments,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct LoadArguments {
    /// What counts as one test: leaf is each innermost subtest, and top is each test function
    #[arg(long, value_enum, default_value_t, hide_possible_values = true)]
    pub level: Level,
    /// Leave out the files that fit this pattern
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Take sources from this folder, archive or binary
    #[arg(long, value_name = "PATH")]
    pub source: Vec<PathBuf>,
    /// Look for paths recorded below OLD in the folder NEW
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_map)]
    pub map: Vec<(String, String)>,
    /// Leave out files marked "Code generated ... DO NOT EDIT."
    #[arg(long)]
    pub hide_generated: bool,
    /// Take each coverprofile as one test, named after its file
    #[arg(long)]
    pub profile_per_test: bool,
    /// Run a binary to get its sources, if they cannot be read from the file
    #[arg(long)]
    pub run_to_extract: bool,
    /// Read neither your config file nor the project's
    #[arg(long)]
    pub no_config: bool,
}

fn parse_map(text: &str) -> Result<(String, String), String> {
    let (old, new) = text
        .split_once('=')
        .ok_or("write it as OLD=NEW, such as /build/app=.")?;
    Ok((old.to_owned(), new.to_owned()))
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current folder; change to one that exists")
}

impl LoadArguments {
    pub fn config(&self, options: &LoadOptions) -> Result<Config> {
        if self.no_config {
            return Ok(Config::default());
        }
        let (root, _) = SearchScope::root_of(options);
        Config::load(&root)
    }

    pub fn options_in(&self, folder: PathBuf, inputs: &[PathBuf]) -> Result<LoadOptions> {
        if let Some(missing) = self.source.iter().find(|path| !path.exists()) {
            bail!(
                "--source {}: no such file or folder; check the spelling",
                missing.display()
            );
        }
        let mut options = LoadOptions {
            folder,
            inputs: inputs.iter().map(|path| without_dots(path)).collect(),
            sources: self.source.clone(),
            maps: self.map.clone(),
            excludes: self.exclude.clone(),
            hide_generated: self.hide_generated,
            profile_per_test: self.profile_per_test,
            run_to_extract: self.run_to_extract,
            uses_call_graph: false,
            ignored_calls: Vec::new(),
            cover_dir: CoverDir::from_environment(),
        };
        let config = self.config(&options)?;
        options.excludes.extend(config.excludes);
        options.uses_call_graph = !config.forgoes_call_graph;
        options.ignored_calls = config.ignored_calls;
        Ok(options)
    }

    /// The settings of a session, from `--level` and from the values of `--since` and `--go-flags`,
    /// where a command has them.
    pub fn settings(&self, since: Option<&str>, go_flags: Option<&str>) -> Result<Settings> {
        Ok(Settings {
            level: self.level,
            since: since.map(str::to_owned),
            go_flags: GoArguments::from_line(go_flags)?,
            ..Settings::default()
        })
    }
}

/// Replaces a final `...` in a path by `.`. `./...` is a habit from `go test`, and a folder is
/// searched at any depth anyway.
fn without_dots(path: &Path) -> PathBuf {
    if path.ends_with("...") {
        path.with_file_name(".")
    } else {
        path.to_owned()
    }
}

impl Inputs {
    pub fn options(&self) -> Result<LoadOptions> {
        self.reading.options_in(current_folder()?, &self.paths)
    }

    /// Splits the paths into the options that say what to load, and the scope: the code to look at.
    pub fn with_scope(&self) -> Result<(LoadOptions, scope::Scope)> {
        let mut options = self.options()?;
        let scope = scope::Scope::take_from(&mut options.inputs);
        let options = self.reading.options_in(options.folder, &options.inputs)?;
        Ok((options, scope))
    }

    pub fn open(&self) -> Result<Session> {
        self.open_with(None, None)
    }

    pub fn open_with(&self, since: Option<&str>, go_flags: Option<&str>) -> Result<Session> {
        open(self.options()?, self.reading.settings(since, go_flags)?)
    }
}

/// Finds what each test could reach, building the call graph if it is needed.
pub fn scopes(session: &Session) -> Scopes {
    let cancel = AtomicBool::new(false);
    with_status_line(&cancel, |observer| call_graph::scopes(session, observer))
}

/// Loads a session, and prints its warnings. It is an error if there is no report.
pub fn open(options: LoadOptions, settings: Settings) -> Result<Session> {
    let mut loader = Loader::new(options)?;
    let mut loaded = loader.load();
    let reason_for_none = if loaded.reports == 0 {
        loaded.warnings.pop()
    } else {
        None
    };
    for warning in &loaded.warnings {
        match warning {
            Warning::Refused(text) => print_to_stderr("noren", text),
            Warning::Skipped(text) | Warning::Note(text) => warn(text),
        }
    }
    if let Some(reason) = reason_for_none {
        bail!("{}", reason.text());
    }
    if loaded.reports == 0 {
        let place = loader
            .scope
            .folders
            .first()
            .unwrap_or(&loaded.root)
            .display();
        bail!(
            "found no coverage report in {place}; make one with `{HOW_TO_RECORD}`, \
             or with tobari: {HOW_TO_RECORD_WITH_TOBARI}"
        );
    }
    let session = Session::new(Arc::new(loaded), settings);
    // A command ends the process, and freeing millions of pieces first would only delay that.
    std::mem::forget((loader, session.clone()));
    Ok(session)
}

/// Which tests check each line. Stored results that cannot be read are no more than a warning here,
/// as the rest of an answer does not depend on them.
pub fn checkers(session: &Session) -> Arc<Checkers> {
    session.checkers().cloned().unwrap_or_else(|error| {
        warn(&format!("{error:#}"));
        Arc::default()
    })
}
