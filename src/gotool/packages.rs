//! What `go list` knows of packages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::command::output;
use super::{Invocation, Invocations, Toolchain};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct GoPackage {
    pub import_path: String,
    pub dir: PathBuf,
    name: String,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    embed_files: Vec<String>,
    deps: Vec<String>,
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

    pub fn embedded(&self) -> impl Iterator<Item = PathBuf> + '_ {
        self.embed_files.iter().map(|name| self.dir.join(name))
    }

    pub fn has_tests(&self) -> bool {
        self.test_files().next().is_some()
    }
}

/// The packages that fit `patterns`, sorted. Broken ones are listed too, for `go test` to explain.
pub fn list(
    toolchain: &Toolchain,
    invocation: &Invocation,
    patterns: &[String],
) -> Result<Vec<GoPackage>> {
    let fields = "-json=ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,EmbedFiles";
    let mut packages: Vec<GoPackage> = ask(toolchain, invocation, &["-find", fields], patterns)?;
    packages.sort_by(|a, b| a.import_path.cmp(&b.import_path));
    Ok(packages)
}

/// The name that each of these packages gives itself, by its path, as far as `go` finds them.
pub fn names(
    toolchain: &Toolchain,
    invocation: &Invocation,
    paths: &[String],
) -> Result<BTreeMap<String, String>> {
    let flags = ["-find", "-json=ImportPath,Name"];
    let found: Vec<GoPackage> = ask(toolchain, invocation, &flags, paths)?;
    let named = found.into_iter().filter(|package| !package.name.is_empty());
    Ok(named
        .map(|package| (package.import_path, package.name))
        .collect())
}

/// What a package and its test files import, directly or not.
pub fn linked(
    toolchain: &Toolchain,
    invocation: &Invocation,
    package: &GoPackage,
) -> Result<BTreeSet<String>> {
    let flags = ["-test", "-json=ImportPath,Deps"];
    let path = &package.import_path;
    let mut variants: Vec<GoPackage> =
        ask(toolchain, invocation, &flags, std::slice::from_ref(path))?;
    // The main package that Go writes has os/exec, for fuzzing.
    variants.retain(|variant| variant.import_path != format!("{path}.test"));
    Ok(variants
        .into_iter()
        .flat_map(|variant| variant.deps)
        .collect())
}

/// The project's packages that the tests of `tested` link, those of `tested` included.
pub fn linked_in_project(
    toolchain: &Toolchain,
    invocation: &Invocation,
    tested: &[String],
) -> Result<Vec<String>> {
    let flags = ["-test", "-deps", "-json=ImportPath,Dir"];
    let variants: Vec<GoPackage> = ask(toolchain, invocation, &flags, tested)?;
    let mut linked = BTreeSet::new();
    for variant in variants {
        // A package that is compiled again for a test has that test's name after its own.
        let path = variant.import_path.split(' ').next().unwrap_or_default();
        if toolchain.project.import_path(&variant.dir).as_deref() == Some(path) {
            linked.insert(path.to_owned());
        }
    }
    Ok(linked.into_iter().collect())
}

/// The packages that `-coverpkg` names, or without it those of the project.
pub fn covered(toolchain: &Toolchain, invocation: &Invocation) -> Result<Vec<GoPackage>> {
    let all = toolchain.project_coverpkg();
    let patterns = invocation.get("coverpkg").unwrap_or(&all).split(',');
    list(
        toolchain,
        invocation,
        &Vec::from_iter(patterns.map(str::to_owned)),
    )
}

/// The flags that the user's `-gcflags` give the compiler, by each package's folder.
pub fn compiler_flags(
    toolchain: &Toolchain,
    invocation: &Invocation,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut by_folder = BTreeMap::new();
    for value in invocation.values_of("gcflags") {
        let (patterns, flags) = match value.split_once('=') {
            Some(("all", flags)) => (toolchain.project_patterns(), flags),
            Some((pattern, flags)) if !value.starts_with('-') => (vec![pattern.to_owned()], flags),
            _ => (invocation.packages().to_vec(), value),
        };
        for package in list(toolchain, invocation, &patterns)? {
            by_folder.insert(package.dir, flags.to_owned());
        }
    }
    Ok(by_folder)
}

/// The project's packages, sorted, each as its own recorded flags show it.
pub fn list_as_recorded(
    toolchain: &Toolchain,
    invocations: &Invocations,
) -> Result<Vec<GoPackage>> {
    let mut all = BTreeMap::new();
    for invocation in invocations.distinct_listings() {
        for package in list(toolchain, &invocation, &toolchain.project_patterns())? {
            if invocations.of(&package.import_path).list_flags() == invocation.list_flags() {
                all.insert(package.import_path.clone(), package);
            }
        }
    }
    Ok(all.into_values().collect())
}

pub(super) fn ask<T: DeserializeOwned>(
    toolchain: &Toolchain,
    invocation: &Invocation,
    flags: &[&str],
    patterns: &[String],
) -> Result<Vec<T>> {
    let mut command = toolchain.go();
    command
        .args(["list", "-e"])
        .args(flags)
        .args(invocation.list_flags())
        .arg("--")
        .args(patterns);
    let listing = output(&mut command)?;
    let packages = serde_json::Deserializer::from_slice(&listing).into_iter();
    packages
        .collect::<Result<_, _>>()
        .context("cannot read the answer of `go list`")
}
