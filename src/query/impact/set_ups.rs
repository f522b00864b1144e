//! The tests that set a package-level variable which a selected test reads.
//!
//! Without them it would run in another state than in the whole suite. Its result could differ, and
//! its new recording could lack code that it runs there.

use std::collections::BTreeSet;

use super::binary::Binary;
use super::dependents::Dependents;
use super::program::{FileVersion, NameUse};
use crate::model::{BlockSet, IdRange, Suite, TestId};
use crate::syntax::{Access, DeclarationKind, Mutability, Usage};

/// One place that sets one variable.
pub(super) struct SetUp {
    /// What the setters do, as words that follow "it" in a reason.
    pub description: String,
    pub setters: BTreeSet<TestId>,
    /// The tests that read the variable, and never enter the function that sets it. So a cache has
    /// none.
    pub readers: BTreeSet<TestId>,
    /// Whether new code may read the variable, in any test.
    pub has_new_reader: bool,
}

/// Finds each place where tests set a package-level variable. `tests` are those of the binary.
pub(super) fn set_ups<'p>(
    binary: &'p Binary<'p>,
    suite: &Suite,
    tests: IdRange<TestId>,
) -> Vec<SetUp> {
    let runners = |sites: &[NameUse<'p>]| {
        let dependents = Dependents::of_sites(binary, sites.iter().copied());
        let code = dependents.code.values();
        let blocks: BlockSet = code.flat_map(|code| code.lines.keys().copied()).collect();
        let runs = |&test: &TestId| {
            suite.tests[test].blocks.count_common(&blocks) > 0
                || dependents.tests.contains(suite.entry(test).function())
        };
        BTreeSet::from_iter(tests.iter().filter(runs))
    };
    let files = binary.packages.iter();
    let files = files.flat_map(|package| binary.files_of(package));
    let mut found = Vec::new();
    for holder in files.flat_map(|files| files.holders()) {
        let DeclarationKind::Variable(shape) = holder.declaration.kind else {
            continue;
        };
        for word in holder.declaration.names.iter().filter(|word| *word != "_") {
            let sites = binary.uses(binary.name_beside(holder, word));
            let mut writes = sites.clone();
            writes.retain(|&site| sets(shape, site) && !binary.runs_at_start(site));
            if writes.is_empty() {
                continue;
            }
            let mut reads = sites;
            reads.retain(|site| site.mention.usage != Usage::Assigned);
            let all_readers = runners(&reads);
            for write in writes {
                let setters = runners(&[write]);
                let entry = binary
                    .blocks_of(write.holder)
                    .and_then(|all| all.iter().next());
                let enters = |test: &TestId| {
                    setters.contains(test)
                        || entry.is_some_and(|block| suite.tests[*test].blocks.contains(block))
                };
                let readers = all_readers.iter().copied().filter(|test| !enters(test));
                let is_new = |site: &NameUse<'p>| {
                    site.holder.file.role == FileVersion::Edits
                        && site.holder.declaration.names != write.holder.declaration.names
                };
                found.push(SetUp {
                    description: format!(
                        "sets {word} at {}:{}, which a selected test reads",
                        write.holder.file.name, write.mention.at.line
                    ),
                    readers: readers.collect(),
                    has_new_reader: reads.iter().any(is_new),
                    setters,
                });
            }
        }
    }
    found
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
