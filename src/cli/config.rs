//! Settings from the user's `config.toml`, then the project's `.noren.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::Spanned;

use super::thresholds::{Percent, ThresholdArguments};
use crate::base::paths;
use crate::format;
use crate::format::toml::line_at;
use crate::task::{Enforcement, Policy};
use crate::tui::{ConfigOwner, Keymap, is_built_in_theme};

const PROJECT_FILE: &str = ".noren.toml";
const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub theme: Option<String>,
    pub tab_width: Option<usize>,
    pub excludes: Vec<String>,
    pub keymap: Keymap,
    pub check: ThresholdArguments,
    pub forgoes_call_graph: bool,
    pub ignored_calls: Vec<String>,
    pub min_score: Option<Percent>,
    pub policy: Policy,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    theme: Option<Spanned<String>>,
    tab_width: Option<Spanned<usize>>,
    call_graph: Option<bool>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    #[serde(default)]
    keys: BTreeMap<Spanned<String>, Keys>,
    #[serde(default)]
    check: ThresholdArguments,
    #[serde(default)]
    mutate: MutateTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct MutateTable {
    #[serde(default)]
    ignore: Vec<Spanned<String>>,
    min_score: Option<Percent>,
    unconfined: Option<Spanned<bool>>,
    #[serde(default)]
    writable: Vec<Spanned<PathBuf>>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a key in quotes, or a list of them")]
enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        let mut config = Self::default();
        let files = [
            (user_file(), ConfigOwner::User),
            (Some(root.join(PROJECT_FILE)), ConfigOwner::Project),
        ];
        for (path, owner) in files {
            if let Some(path) = path
                && path.exists()
            {
                config
                    .add(&path, owner)
                    .with_context(|| paths::for_display(&path))?;
            }
        }
        Ok(config)
    }

    fn add(&mut self, path: &Path, owner: ConfigOwner) -> Result<()> {
        let text = read(path)?;
        let file: ConfigFile = format::toml::parse(&text)?;
        let at = |span: std::ops::Range<usize>| format!("line {}", line_at(&text, span.start));

        if let Some(theme) = file.theme {
            self.theme = Some(find_theme(theme.get_ref(), path).with_context(|| at(theme.span()))?);
        }
        if let Some(width) = file.tab_width {
            ensure!(
                (1..=16).contains(width.get_ref()),
                "{}: tab_width must be from 1 to 16",
                at(width.span())
            );
            self.tab_width = Some(width.into_inner());
        }
        for (patterns, list) in [
            (file.exclude, &mut self.excludes),
            (file.mutate.ignore, &mut self.ignored_calls),
        ] {
            for pattern in patterns {
                ensure!(
                    globset::Glob::new(pattern.get_ref()).is_ok(),
                    "{}: {} is not a valid glob; check its brackets and braces",
                    at(pattern.span()),
                    pattern.get_ref()
                );
                list.push(pattern.into_inner());
            }
        }
        if let Some(unconfined) = file.mutate.unconfined.filter(|value| *value.get_ref()) {
            ensure_users_own(owner, "unconfined").with_context(|| at(unconfined.span()))?;
            self.policy.enforcement = Enforcement::Unconfined;
        }
        for folder in file.mutate.writable {
            let found =
                ensure_users_own(owner, "writable").and_then(|()| from_home(folder.get_ref()));
            self.policy
                .writable
                .push(found.with_context(|| at(folder.span()))?);
        }
        self.min_score = file.mutate.min_score.or(self.min_score);
        // A project cannot turn on a download that the user has turned off.
        self.forgoes_call_graph |= file.call_graph == Some(false);
        self.check = file.check.or(self.check);
        for (action, keys) in file.keys {
            let keys = match keys {
                Keys::One(key) => vec![key],
                Keys::Several(keys) => keys,
            };
            self.keymap
                .bind(action.get_ref(), &keys, owner)
                .with_context(|| at(action.span()))?;
        }
        Ok(())
    }
}

/// Fails unless `key` comes from the user's own config file. Whoever can edit a project's file must
/// not be able to lift the confinement of its code.
fn ensure_users_own(owner: ConfigOwner, key: &str) -> Result<()> {
    ensure!(
        owner == ConfigOwner::User,
        "a project's file cannot set {key}; move it to your own config file, or give --{key}"
    );
    Ok(())
}

fn from_home(folder: &Path) -> Result<PathBuf> {
    let below_home = folder.strip_prefix("~").ok().zip(std::env::home_dir());
    let folder = below_home.map_or(folder.to_owned(), |(rest, home)| home.join(rest));
    ensure!(
        folder.is_absolute(),
        "{} is no absolute path; start it with / or ~/",
        folder.display()
    );
    Ok(folder)
}

/// Reads a config file, and checks its size and version. The version is checked first, as a newer
/// file may have keys that this noren would refuse.
fn read(path: &Path) -> Result<String> {
    ensure!(
        path.is_file() && path.metadata()?.len() <= LARGEST_FILE,
        "it is not a small text file; remove it, or use --no-config"
    );
    let bytes = std::fs::read(path)?;
    let text = String::from_utf8_lossy(&format::to_utf8(&bytes)?).into_owned();
    let stated: Versioned = format::toml::parse(&text)?;
    ensure!(
        stated.version.unwrap_or(VERSION) <= VERSION,
        "it is for a newer noren; upgrade noren, or use --no-config"
    );
    Ok(text)
}

fn find_theme(name: &str, config_file: &Path) -> Result<String> {
    let beside = config_file.with_file_name(name);
    if is_built_in_theme(name, &beside) {
        return Ok(name.to_lowercase());
    }
    if !beside.is_file() {
        bail!("{name} is neither a built-in theme nor a file; see `noren --help`");
    }
    Ok(beside.to_string_lossy().into_owned())
}

fn user_file() -> Option<PathBuf> {
    Some(paths::user_folder("XDG_CONFIG_HOME", ".config")?.join("config.toml"))
}
