//! The project as it is now, which stored results are held against.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::schema::{StoredFunction, StoredTest};
use crate::analysis::{by_function, sound_tests};
use crate::base::hash::sha256;
use crate::model::{FileId, NodeId, PackageId, Suite, TestSet};
use crate::store::BuildInputs;
use crate::syntax::SourceText;

#[derive(Clone, Copy)]
pub struct CurrentProject<'a> {
    pub root: &'a Path,
    pub suite: &'a Suite,
    /// Gives a hash of the code of each test in a package, where that can be read.
    pub digests: &'a (dyn Fn(PackageId) -> Vec<Option<String>> + Sync),
    /// Gives a file's text, if that is as it was recorded.
    pub text_of: &'a (dyn Fn(FileId) -> Option<Arc<SourceText>> + Sync),
    /// The hash of the program that lists mutants.
    pub lister: &'a str,
}

/// Which of the stored results count.
#[derive(Clone, Copy)]
pub enum BuildFilter<'a> {
    Any,
    /// Only those from this Go version and these flags, for each package by name.
    Only(&'a (dyn Fn(&str) -> String + Sync)),
}

/// One package's tests, as they are stored.
pub(super) struct StoredTestList {
    pub functions: BTreeMap<NodeId, ListedFunction>,
    pub tests: Vec<StoredTest>,
}

pub(super) struct ListedFunction {
    pub stored: StoredFunction,
    pub sound_tests: TestSet,
}

impl CurrentProject<'_> {
    pub(in crate::store) fn hash_of(&self, file: FileId) -> Option<String> {
        Some(sha256((self.text_of)(file)?.bytes()))
    }
}

impl BuildFilter<'_> {
    pub(super) fn accept(self, package: &str, inputs: &BuildInputs) -> bool {
        match self {
            Self::Any => true,
            Self::Only(build_of) => build_of(package) == inputs.build,
        }
    }
}

impl StoredTestList {
    /// Lists a package's tests and functions. `digests` has one for each of its tests, or none at
    /// all.
    pub fn of(suite: &Suite, package: PackageId, digests: &[Option<String>]) -> Self {
        let all = suite.in_package(package);
        let digest_of = |index: usize| digests.get(index - all.start.index())?.as_deref();
        let mut functions = BTreeMap::new();
        for (node, tests) in by_function(suite, &sound_tests(suite, package)) {
            let names = tests
                .iter()
                .flat_map(|test| suite.leaves(test))
                .map(|leaf| &suite.coverage.nodes[leaf].entry.name)
                .join("\n");
            let code: Option<Vec<&str>> =
                tests.iter().map(|test| digest_of(test.index())).collect();
            let stored = StoredFunction {
                name: suite.coverage.nodes[node].entry.name.clone(),
                tests: short_hash(&names),
                digest: code.map(|code| short_hash(&code.join("\n"))),
            };
            functions.insert(
                node,
                ListedFunction {
                    stored,
                    sound_tests: tests,
                },
            );
        }
        let tests = all.iter().map(|test| StoredTest {
            name: suite.name(test).to_owned(),
            digest: digest_of(test.index()).map(str::to_owned),
        });
        Self {
            functions,
            tests: tests.collect(),
        }
    }
}

fn short_hash(text: &str) -> String {
    sha256(text.as_bytes())[..16].to_owned()
}
