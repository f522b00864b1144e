//! Works out the package of each test in a report that states none, from the checkout's test files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::discover::SearchScope;
use crate::base::disk::files_in;
use crate::source::{Origin, TestFiles};

/// The tests of one binary, as a report has them.
pub(super) struct TestProgram<'a> {
    pub functions: BTreeSet<&'a str>,
    /// The folders of the files that it measured.
    pub measured: BTreeSet<PathBuf>,
}

/// Finds the packages of test functions. It reads each folder's tests once, and only when a report
/// needs them.
pub(super) struct PackageFinder<'a> {
    scope: &'a SearchScope,
    checkout: Option<BTreeSet<PathBuf>>,
    tests: BTreeMap<PathBuf, BTreeSet<String>>,
    /// The project's folders that each folder's files import.
    imports: BTreeMap<PathBuf, Vec<PathBuf>>,
}

impl<'a> PackageFinder<'a> {
    pub fn new(scope: &'a SearchScope) -> Self {
        Self {
            scope,
            checkout: None,
            tests: BTreeMap::new(),
            imports: BTreeMap::new(),
        }
    }

    /// The folder of each function whose package is certain.
    pub fn folders_of<'p>(&mut self, program: &TestProgram<'p>) -> BTreeMap<&'p str, PathBuf> {
        let checkout = self
            .checkout
            .get_or_insert_with(|| self.scope.checkout_folders());
        let mut searched = checkout.clone();
        searched.retain(|folder| program.measured.contains(folder));
        // Without `-coverpkg` a package measures only itself, and then no other need be read.
        if searched.len() > 1 {
            searched.clone_from(checkout);
        }
        let whole = checkout.clone();
        let mut holders = self.holders(program, &searched);
        if searched.len() == 1 && holders.values().any(Vec::is_empty) {
            holders = self.holders(program, &whole);
        }
        let candidates = BTreeSet::from_iter(holders.values().flatten().cloned());
        let linked: BTreeMap<PathBuf, BTreeSet<PathBuf>> = candidates
            .into_iter()
            .map(|folder| (folder.clone(), self.linked_by(folder)))
            .collect();
        // A namesake of a deleted test may be in a package that cannot have run this code.
        for folders in holders.values_mut() {
            folders.retain(|folder| !linked[folder].is_disjoint(&program.measured));
        }
        let mut chosen = choose(program, holders.clone());
        // A merge that names no programs adds up the tests that have one name.
        chosen.retain(|name, folder| {
            let is_stranger = |other: &PathBuf| {
                program.measured.contains(other) && !linked[folder].contains(other)
            };
            !holders[name].iter().any(is_stranger)
        });
        chosen
    }

    /// A folder, and the project's folders that it imports, directly or not.
    fn linked_by(&mut self, start: PathBuf) -> BTreeSet<PathBuf> {
        let mut linked = BTreeSet::new();
        let mut waiting = vec![start];
        while let Some(folder) = waiting.pop() {
            if linked.insert(folder.clone()) {
                let known = self.imports.entry(folder);
                let imported = known.or_insert_with_key(|folder| imports_of(folder, self.scope));
                waiting.extend(imported.iter().cloned());
            }
        }
        linked
    }

    /// The folders among `searched` that have each function.
    fn holders<'p>(
        &mut self,
        program: &TestProgram<'p>,
        searched: &BTreeSet<PathBuf>,
    ) -> BTreeMap<&'p str, Vec<PathBuf>> {
        let functions = program.functions.iter();
        let mut holders = BTreeMap::from_iter(functions.map(|&name| (name, Vec::new())));
        for folder in searched {
            let tests = self.tests.entry(folder.clone()).or_insert_with(|| {
                let files = TestFiles::read(&Origin::Disk(folder.clone()));
                files.tests().into_iter().map(str::to_owned).collect()
            });
            for name in tests.iter() {
                if let Some(folders) = holders.get_mut(name.as_str()) {
                    folders.push(folder.clone());
                }
            }
        }
        holders
    }
}

/// The project's folders that a folder's Go files import. Any line that ends in a package's quoted
/// path counts, which errs towards more.
fn imports_of(folder: &Path, scope: &SearchScope) -> Vec<PathBuf> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)"([^"\s]+)"[ \t]*(?:[;)]|//|\r?$)"#).expect("a valid pattern")
    });
    let mut imported = Vec::new();
    let is_go = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "go");
    for file in files_in(folder).into_iter().filter(is_go) {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let (header, _) = text.split_once("\nfunc ").unwrap_or((&text, ""));
        for found in QUOTED.captures_iter(header) {
            let project = scope.project.as_ref();
            imported.extend(project.and_then(|project| project.folder_of(&found[1])));
        }
    }
    imported
}

fn choose<'p>(
    program: &TestProgram<'p>,
    mut holders: BTreeMap<&'p str, Vec<PathBuf>>,
) -> BTreeMap<&'p str, PathBuf> {
    // A test that is written nowhere has been deleted since, and says nothing.
    holders.retain(|_, folders| !folders.is_empty());
    let of_first = holders.values().next().into_iter().flatten();
    let has_all = |folder: &&PathBuf| holders.values().all(|folders| folders.contains(folder));
    if let Some(folder) = only_one(program, of_first.filter(has_all).collect()) {
        let functions = program.functions.iter();
        return functions.map(|&name| (name, folder.clone())).collect();
    }
    // A merge may have put several packages' tests under one program.
    let place = |(&name, folders): (&&'p str, &Vec<PathBuf>)| {
        Some((name, only_one(program, folders.iter().collect())?))
    };
    holders.iter().filter_map(place).collect()
}

/// The only folder, or else the only one of several that the program measured.
fn only_one(program: &TestProgram<'_>, mut folders: Vec<&PathBuf>) -> Option<PathBuf> {
    if folders.len() > 1 {
        folders.retain(|folder| program.measured.contains(folder.as_path()));
    }
    folders.into_iter().exactly_one().ok().cloned()
}
