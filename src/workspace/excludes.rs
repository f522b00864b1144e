//! `--exclude`. As in `.gitignore`, a pattern fits at any depth, and a folder takes its files with it.

use anyhow::{Context, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::base::paths;
use crate::model::RecordedFile;
use crate::source::{Located, Project};

#[derive(Clone, Debug, Default)]
pub struct Excludes {
    anywhere: GlobSet,
    /// The patterns with a slash, which must fit from the start of a path. A bare name must not fit
    /// the folders above the checkout.
    anchored: GlobSet,
}

impl Excludes {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut anywhere = GlobSetBuilder::new();
        let mut anchored = GlobSetBuilder::new();
        for pattern in patterns {
            let core = pattern
                .trim_start_matches("./")
                .trim_end_matches("/...")
                .trim_end_matches('/');
            for glob in [
                core.to_owned(),
                format!("{core}/**"),
                format!("**/{core}"),
                format!("**/{core}/**"),
            ] {
                let compiled = Glob::new(&glob).ok().with_context(|| {
                    format!("--exclude {pattern}: not a valid glob; check its brackets and braces")
                })?;
                if core.contains('/') && !glob.starts_with('*') {
                    anchored.add(compiled.clone());
                }
                anywhere.add(compiled);
            }
        }
        Ok(Self {
            anywhere: anywhere.build()?,
            anchored: anchored.build()?,
        })
    }

    pub fn fit_name(&self, name: &str) -> bool {
        !self.anywhere.is_empty() && self.anywhere.is_match(name)
    }

    pub fn fit(&self, file: &Located, recorded: &RecordedFile, project: Option<&Project>) -> bool {
        if self.fit_name(&file.name) {
            return true;
        }
        if self.anchored.is_empty() {
            return false;
        }
        let mut spellings = vec![paths::tidy(&recorded.path)];
        if let Some(origin) = &file.origin {
            spellings.push(origin.path());
            spellings.extend(origin.on_disk().and_then(|path| project?.import_path(path)));
        }
        spellings.iter().any(|path| self.anchored.is_match(path))
    }
}
