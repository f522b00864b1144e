//! The tests that set a package variable which a selected test reads.
//!
//! Without them it would run in another state than in the whole suite. Its result could differ, and
//! its new recording could lack code that it runs there.

use std::collections::{BTreeMap, BTreeSet};

use super::binary::{Binary, Variable};
use super::dependents::Dependents;
use super::program::{FileVersion, NameUse};
use crate::model::{BlockSet, PackageId, Suite, TestId};
use crate::syntax::{Access, Mutability, Usage};

/// The tests that set one variable, and those that only read it.
pub(super) struct SetUp<'p> {
    pub variable: &'p str,
    pub setters: BTreeSet<TestId>,
    pub readers: BTreeSet<TestId>,
    /// Whether new code may read the variable, in any test.
    pub has_new_reader: bool,
}

struct Finder<'p> {
    binary: &'p Binary<'p>,
    suite: &'p Suite,
    package: PackageId,
}

/// Finds each variable that some of a package's tests set.
pub(super) fn set_ups<'p>(
    binary: &'p Binary<'p>,
    suite: &'p Suite,
    package: PackageId,
) -> Vec<SetUp<'p>> {
    let finder = Finder {
        binary,
        suite,
        package,
    };
    let mut changers: BTreeMap<&str, BTreeSet<TestId>> = BTreeMap::new();
    for test in suite.in_package(package) {
        for key in suite.entries(test).flat_map(|entry| &entry.marks.changed) {
            changers.entry(key).or_default().insert(test);
        }
    }
    let mut found = Vec::new();
    for (key, setters) in changers {
        let variable = binary.variable_named(key);
        found.extend(variable.map(|variable| finder.set_up(variable, setters)));
    }
    let unwatched = match &suite.coverage.packages[package].about.variables {
        Some(recorded) => {
            let keys = recorded.unseen.iter();
            keys.filter_map(|key| binary.variable_named(key)).collect()
        }
        None => binary.variables(),
    };
    for variable in unwatched {
        let mut writes = binary.uses(variable.name);
        writes.retain(|&site| sets(variable.shape, site) && !binary.runs_at_start(site));
        if !writes.is_empty() {
            found.push(finder.set_up(variable, finder.runners(writes)));
        }
    }
    found
}

impl<'p> Finder<'p> {
    fn set_up(&self, variable: Variable<'p>, setters: BTreeSet<TestId>) -> SetUp<'p> {
        let mut reads = self.binary.uses(variable.name);
        reads.retain(|site| site.mention.usage != Usage::Assigned);
        let is_new = |site: &NameUse<'p>| site.holder.file.role == FileVersion::Edits;
        SetUp {
            variable: variable.name.word,
            has_new_reader: reads.iter().any(is_new),
            readers: &self.runners(reads) - &setters,
            setters,
        }
    }

    fn runners(&self, sites: Vec<NameUse<'p>>) -> BTreeSet<TestId> {
        let suite = self.suite;
        let dependents = Dependents::of_sites(self.binary, sites);
        let code = dependents.code.values();
        let blocks: BlockSet = code.flat_map(|code| code.lines.keys().copied()).collect();
        let runs = |&test: &TestId| {
            suite.tests[test].blocks.count_common(&blocks) > 0
                || dependents.tests.contains(suite.entry(test).function())
        };
        suite.in_package(self.package).iter().filter(runs).collect()
    }
}

fn sets(shape: Mutability, site: NameUse<'_>) -> bool {
    let usage = site.mention.usage;
    let may_change = match usage {
        Usage::Assigned => true,
        Usage::Invoked => shape.access(usage) != Access::Read,
        _ => false,
    };
    may_change && shape != Mutability::Pool && site.holder.file.role != FileVersion::Edits
}
