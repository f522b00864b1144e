//! What `go list` knows of packages.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::toolchain::output;
use super::{GoArguments, Toolchain};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct GoPackage {
    pub import_path: String,
    pub dir: PathBuf,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
}

impl GoPackage {
    pub fn sources(&self) -> impl Iterator<Item = PathBuf> + '_ {
        self.go_files
            .iter()
            .chain(&self.cgo_files)
            .map(|name| self.dir.join(name))
    }

    pub fn test_files(&self) -> impl Iterator<Item = PathBuf> + '_ {
        self.test_go_files
            .iter()
            .chain(&self.x_test_go_files)
            .map(|name| self.dir.join(name))
    }

    pub fn has_tests(&self) -> bool {
        self.test_files().next().is_some()
    }
}

impl Toolchain {
    /// The packages that fit `patterns`, sorted. Broken ones are listed too, for `go test` to explain.
    pub fn list(&self, arguments: &GoArguments, patterns: &[String]) -> Result<Vec<GoPackage>> {
        let fields = "-json=ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles";
        let listing = output(
            self.go()
                .args(["list", "-e", "-find", fields])
                .args(arguments.list_flags())
                .arg("--")
                .args(patterns),
        )?;
        let packages = serde_json::Deserializer::from_slice(&listing)
            .into_iter()
            .collect::<Result<_, _>>();
        let mut packages: Vec<GoPackage> =
            packages.context("cannot read the answer of `go list`")?;
        packages.sort_by(|a, b| a.import_path.cmp(&b.import_path));
        Ok(packages)
    }
}
