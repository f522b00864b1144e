//! Which packages each package's tests are built from.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use globset::{Glob, GlobSet};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::{Invocations, Toolchain, packages};
use crate::source::is_passed_over;

const FIELDS: &str = "-json=ImportPath,Dir,EmbedFiles,IgnoredGoFiles,\
    DepOnly,Standard,Deps,TestImports,\
    XTestImports,TestGoFiles,XTestGoFiles,TestEmbedPatterns,XTestEmbedPatterns";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct PackageNode {
    pub import_path: String,
    pub dir: PathBuf,
    pub embed_files: BTreeSet<String>,
    /// Whether the package is only a dependency, and not of the project.
    pub dep_only: bool,
    standard: bool,
    ignored_go_files: BTreeSet<String>,
    deps: BTreeSet<String>,
    test_imports: BTreeSet<String>,
    x_test_imports: BTreeSet<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    test_embed_patterns: Vec<String>,
    x_test_embed_patterns: Vec<String>,
}

/// The project's packages, and those of their dependencies that can be edited: vendored or
/// replaced ones.
#[derive(Debug, Default)]
pub struct ImportGraph {
    /// The packages, by import path.
    pub packages: BTreeMap<String, PackageNode>,
}

impl PackageNode {
    pub fn has_tests(&self) -> bool {
        !self.dep_only && self.test_go_files.len() + self.x_test_go_files.len() > 0
    }

    /// Whether build constraints keep a file out of the package, under all recorded flags.
    pub fn ignores(&self, file_name: &str) -> bool {
        self.ignored_go_files.contains(file_name)
    }

    /// Whether the package's code or its tests have `//go:embed`.
    pub fn embeds(&self) -> bool {
        let in_tests = self.test_embed_patterns.len() + self.x_test_embed_patterns.len();
        in_tests > 0 || !self.embed_files.is_empty()
    }

    /// The files that its tests embed. `go list` gives only their patterns.
    pub fn embedded_in_tests(&self) -> Vec<PathBuf> {
        let patterns = self
            .test_embed_patterns
            .iter()
            .chain(&self.x_test_embed_patterns);
        let globs =
            patterns.filter_map(|pattern| Glob::new(pattern.trim_start_matches("all:")).ok());
        let Some(globs) = GlobSet::new(globs).ok().filter(|globs| !globs.is_empty()) else {
            return Vec::new();
        };
        let is_embedded = |path: &PathBuf| {
            let own = path.strip_prefix(&self.dir).unwrap_or(path);
            path.is_file() && own.ancestors().any(|part| globs.is_match(part))
        };
        let all = WalkDir::new(&self.dir).into_iter();
        let all = all.filter_entry(|entry| {
            entry.depth() == 0 || !matches!(entry.file_name().to_str(), Some(".git" | ".noren"))
        });
        all.flatten()
            .map(DirEntry::into_path)
            .filter(is_embedded)
            .collect()
    }

    /// Whether its code imports another, at any depth.
    pub fn depends_on(&self, other: &Self) -> bool {
        self.deps.contains(&other.import_path)
    }

    fn is_editable(&self) -> bool {
        let is_cached = self.dep_only && self.dir.to_string_lossy().contains("@v");
        !self.standard && self.dir.is_dir() && !is_cached
    }

    /// Adds what the package is built from under other flags.
    fn absorb(&mut self, other: Self) {
        self.dep_only &= other.dep_only;
        self.ignored_go_files = &self.ignored_go_files & &other.ignored_go_files;
        self.embed_files.extend(other.embed_files);
        self.deps.extend(other.deps);
    }
}

impl ImportGraph {
    /// Asks `go list` for the graph. A package has the imports of every set of recorded flags, as
    /// other packages' tests may build it under theirs, and the tests of its own flags.
    pub fn of(toolchain: &Toolchain, invocations: &Invocations) -> Result<Self> {
        let mut graph = Self::default();
        let mut patterns = toolchain.project_patterns();
        let named_outright = invocations
            .recorded_packages()
            .filter(|package| is_passed_over(package));
        patterns.extend(named_outright.map(str::to_owned));
        for invocation in invocations.distinct_listings() {
            let ask = |patterns: &[String]| {
                packages::ask(toolchain, &invocation, &["-deps", FIELDS], patterns)
            };
            let mut listed: Vec<PackageNode> = ask(&patterns)?;
            let for_tests = only_for_tests(&listed);
            if !for_tests.is_empty() {
                let known: BTreeSet<String> = listed
                    .iter()
                    .map(|package| package.import_path.clone())
                    .collect();
                for package in ask(&for_tests)? {
                    if !known.contains(&package.import_path) {
                        listed.push(PackageNode {
                            dep_only: true,
                            ..package
                        });
                    }
                }
            }
            for mut package in listed.into_iter().filter(PackageNode::is_editable) {
                let is_own =
                    invocations.of(&package.import_path).list_flags() == invocation.list_flags();
                match graph.packages.entry(package.import_path.clone()) {
                    Entry::Vacant(place) => {
                        place.insert(package);
                    }
                    Entry::Occupied(mut known) => {
                        if is_own {
                            package = known.insert(package);
                        }
                        known.get_mut().absorb(package);
                    }
                }
            }
        }
        Ok(graph)
    }

    /// The packages in a package's test binary, itself among them.
    pub fn linked(&self, package: &str) -> Vec<&PackageNode> {
        let Some(own) = self.packages.get(package) else {
            return Vec::new();
        };
        let imports = own
            .test_imports
            .iter()
            .chain(&own.x_test_imports)
            .chain([&own.import_path]);
        let mut names = BTreeSet::new();
        for package in imports.filter_map(|name| self.packages.get(name)) {
            names.insert(&package.import_path);
            names.extend(&package.deps);
        }
        names
            .into_iter()
            .filter_map(|name| self.packages.get(name))
            .collect()
    }
}

/// The packages that only tests import, which `go list -deps` leaves out.
fn only_for_tests(listed: &[PackageNode]) -> Vec<String> {
    let mut imports = BTreeSet::new();
    for package in listed.iter().filter(|package| !package.dep_only) {
        imports.extend(package.test_imports.iter().chain(&package.x_test_imports));
    }
    for package in listed {
        imports.remove(&package.import_path);
    }
    imports.into_iter().cloned().collect()
}
