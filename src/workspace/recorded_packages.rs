//! The packages that a recording is of. No test of another runs unless the user names it.

use std::collections::BTreeSet;

use crate::base::paths;
use crate::model::{Coverage, FileId, Package};
use crate::source::{Project, package_pattern};

#[derive(Debug, Default)]
pub struct RecordedPackages {
    /// The packages that have a report, by import path.
    names: BTreeSet<String>,
    /// The patterns with `...` that they were recorded by. A new package may fit one.
    wildcards: BTreeSet<String>,
    /// The files of other packages, which the tests only link.
    linked_files: BTreeSet<FileId>,
}

impl RecordedPackages {
    /// `is_known` says whether a name in the recording is a package for `go test`.
    pub(super) fn of(coverage: &Coverage, is_known: impl Fn(&str) -> bool) -> Self {
        let tested = coverage.packages.iter().map(|package| &package.name);
        let names = tested.chain(coverage.about_by_package.keys());
        let names = names.filter(|name| is_known(name) && !name.ends_with(Package::OF_SCENARIOS));
        let stated = coverage.about_by_package.values();
        let patterns = Vec::from_iter(stated.flat_map(|about| &about.patterns));
        let wildcards = patterns.iter().filter(|pattern| pattern.contains("..."));
        let mut recorded = Self {
            names: names.cloned().collect(),
            wildcards: wildcards.map(ToString::to_string).collect(),
            linked_files: BTreeSet::new(),
        };
        // Only a recording that states its patterns says which code it was meant to test.
        if !patterns.is_empty() {
            recorded.linked_files = recorded.files_outside(coverage);
        }
        recorded
    }

    /// The files of other packages. None if the recorded ones have no code, as with a package of
    /// end-to-end tests.
    fn files_outside(&self, coverage: &Coverage) -> BTreeSet<FileId> {
        let is_outside = |file: &FileId| {
            let import_path = coverage.files[*file].recorded.import_path.as_deref();
            import_path.is_some_and(|path| !self.includes(paths::folder(path)))
        };
        let outside = BTreeSet::from_iter(coverage.files.indices().filter(is_outside));
        if outside.len() == coverage.files.len() {
            return BTreeSet::new();
        }
        outside
    }

    /// Whether a package is inside the recording. Every package is, until one has been recorded.
    pub fn includes(&self, import_path: &str) -> bool {
        self.names.is_empty()
            || self.names.contains(import_path)
            || (self.wildcards.iter()).any(|wildcard| package_pattern::fits(wildcard, import_path))
    }

    /// Whether every package that a project may ever have is inside.
    pub fn includes_all_of(&self, project: &Project) -> bool {
        let is_whole = |module: &str| self.includes(&format!("{module}/..."));
        project.module_paths().all(is_whole)
    }

    pub fn only_links(&self, file: FileId) -> bool {
        self.linked_files.contains(&file)
    }

    pub fn links_other_packages(&self) -> bool {
        !self.linked_files.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn included(names: &str, wildcards: &str) -> String {
        let set = |words: &str| words.split_whitespace().map(str::to_owned).collect();
        let recorded = RecordedPackages {
            names: set(names),
            wildcards: set(wildcards),
            linked_files: BTreeSet::new(),
        };
        let mut packages = vec!["m/a", "m/a/new", "m/e2e"];
        packages.retain(|package| recorded.includes(package));
        packages.join(" ")
    }

    #[test]
    fn a_new_package_is_inside_only_if_it_fits_a_pattern() {
        assert_eq!(included("m/a", ""), "m/a");
        assert_eq!(included("m/a", "m/a/..."), "m/a m/a/new");
        assert_eq!(included("m/a", "m/..."), "m/a m/a/new m/e2e");
        assert_eq!(included("", ""), "m/a m/a/new m/e2e");
    }
}
