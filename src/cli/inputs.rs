//! The arguments that say what to load, and loading for the commands that print.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Status;
use super::config::Config;
use super::output::complain;
use crate::analysis::Analysis;
use crate::model::Level;
use crate::workspace::{
    HOW_TO_RECORD, HOW_TO_RECORD_WITH_TOBARI, Loaded, Loader, Options, Scope, Warning,
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Inputs {
    /// Reports, folders to search, source archives, binaries, or - for standard input [default: the enclosing module or workspace]
    #[arg(value_name = "INPUT", help_heading = None)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Reading {
    /// What counts as one test
    #[arg(long, value_enum, default_value_t)]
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

/// Everything that a printing command works from.
pub struct Session {
    pub loaded: Loaded,
    pub analysis: Arc<Analysis>,
}

fn parse_map(text: &str) -> Result<(String, String), String> {
    let (old, new) = text
        .split_once('=')
        .ok_or("write it as OLD=NEW, such as /build/app=.")?;
    Ok((old.to_owned(), new.to_owned()))
}

impl Reading {
    pub fn options(&self, inputs: &[PathBuf]) -> Result<Options> {
        let folder = std::env::current_dir()
            .context("cannot tell the current folder; change to one that exists")?;
        self.options_in(folder, inputs)
    }

    pub fn config(&self, options: &Options) -> Result<Config> {
        if self.no_config {
            Ok(Config::default())
        } else {
            Config::load(&Scope::root_of(options).0)
        }
    }

    pub fn options_in(&self, folder: PathBuf, inputs: &[PathBuf]) -> Result<Options> {
        if let Some(missing) = self.source.iter().find(|path| !path.exists()) {
            bail!(
                "--source {}: no such file or folder; check the spelling",
                missing.display()
            );
        }
        let mut options = Options {
            folder,
            // `./...` is a habit from `go test`, and a folder is searched at any depth anyway.
            inputs: inputs
                .iter()
                .map(|path| {
                    if path.ends_with("...") {
                        path.with_file_name(".")
                    } else {
                        path.clone()
                    }
                })
                .collect(),
            sources: self.source.clone(),
            maps: self.map.clone(),
            excludes: self.exclude.clone(),
            hide_generated: self.hide_generated,
            profile_per_test: self.profile_per_test,
            run_to_extract: self.run_to_extract,
        };
        options.excludes.extend(self.config(&options)?.excludes);
        Ok(options)
    }
}

impl Inputs {
    pub fn options(&self) -> Result<Options> {
        self.reading.options(&self.paths)
    }

    pub fn open(&self) -> Result<Session> {
        Session::open(self.options()?, self.reading.level)
    }
}

impl Session {
    pub fn open(options: Options, level: Level) -> Result<Self> {
        let mut loader = Loader::new(options)?;
        let loaded = loader.load();
        let (last, earlier) = match loaded.warnings.split_last() {
            Some((last, earlier)) if loaded.reports == 0 => (Some(last), earlier),
            _ => (None, loaded.warnings.as_slice()),
        };
        for warning in earlier {
            complain(
                if matches!(warning, Warning::Refused(_)) {
                    "noren"
                } else {
                    "warning"
                },
                warning.text(),
            );
        }
        if let Some(last) = last {
            bail!("{}", last.text());
        }
        if loaded.reports == 0 {
            let place = loader
                .scope
                .folders
                .first()
                .unwrap_or(&loaded.root)
                .display();
            bail!(
                "found no coverage report in {place}; make one with `{HOW_TO_RECORD}`, or with tobari: {HOW_TO_RECORD_WITH_TOBARI}"
            );
        }
        let analysis = Arc::new(Analysis::of(loaded.coverage.clone(), level));
        // A command ends the process, and freeing millions of pieces first would only delay that.
        std::mem::forget((loader, analysis.clone()));
        Ok(Self { analysis, loaded })
    }

    /// Results are printed for whatever loaded, but a named input that did not is still an error.
    pub fn status(&self) -> Status {
        let refused = self
            .loaded
            .warnings
            .iter()
            .any(|warning| matches!(warning, Warning::Refused(_)));
        if refused {
            Status::BadInput
        } else {
            Status::Fine
        }
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.loaded.warnings.iter().map(Warning::text).collect()
    }
}
