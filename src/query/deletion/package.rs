//! Cuts tests out of one package's files, and refuses those whose place is not certain.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::answer::{Deletion, FileEdit, Refusal, Removed};
use crate::base::disk;
use crate::gotool::{Toolchain, gofmt, packages};
use crate::model::{Coverage, NodeId, PackageId, TestId};
use crate::session::Session;
use crate::source::{Origin, TestFiles};
use crate::syntax::{Obstacle, PackageNames, Removal, SourceText, Target, Wish};

type Refusals = BTreeMap<TestId, Refusal>;

pub(super) struct PackageCut<'a> {
    pub session: &'a Session,
    pub package: PackageId,
    /// `None` without Go.
    pub toolchain: Option<&'a Toolchain>,
}

/// What goes if no test is refused.
struct Attempt {
    removal: Removal,
    parents: BTreeSet<NodeId>,
}

impl PackageCut<'_> {
    /// `wanted` is ascending.
    pub fn add(&self, mut wanted: Vec<Removed>, deletion: &mut Deletion) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let names = self.names_of_imports()?;
        // A test that stays can be the reason why another must.
        while !wanted.is_empty() {
            let refusals = match self.attempt(&wanted, &names) {
                Ok(attempt) => return self.take(attempt, wanted, deletion),
                Err(refusals) => refusals,
            };
            wanted.retain(|removed| !refusals.contains_key(&removed.test));
            deletion.refused.extend(refusals);
        }
        Ok(())
    }

    /// Why each of some tests, which the advice has found entangled, cannot go.
    pub fn explain(&self, tests: &[TestId]) -> Refusals {
        if tests.is_empty() {
            return Refusals::new();
        }
        let targets: Vec<Target<'_>> = tests.iter().map(|&test| self.target(test)).collect();
        let removal = self.remove(&targets, &PackageNames::new());
        let mut obstacles = removal.err().unwrap_or_default();
        let refuse = |(number, &test): (usize, &TestId)| {
            let obstacle = obstacles.remove(&number).unwrap_or(Obstacle::SharedPlace);
            (test, Refusal::InCode(obstacle))
        };
        tests.iter().enumerate().map(refuse).collect()
    }

    fn attempt(&self, wanted: &[Removed], names: &PackageNames) -> Result<Attempt, Refusals> {
        let parents = self.emptied_parents(wanted);
        let tests = wanted.iter().map(|removed| self.target(removed.test));
        let mut targets: Vec<Target<'_>> = tests.collect();
        for &(node, wish) in &parents {
            let levels = self.session.loaded().levels(node);
            targets.push(Target { levels, wish });
        }
        let removal = self.remove(&targets, names).map_err(|obstacles| {
            let refuse = |(number, obstacle): (usize, Obstacle)| {
                (wanted[number].test, Refusal::InCode(obstacle))
            };
            obstacles.into_iter().map(refuse).collect::<Refusals>()
        })?;
        let taken = removal.parents.iter();
        let attempt = Attempt {
            parents: taken.map(|at| parents[at - wanted.len()].0).collect(),
            removal,
        };
        let refusals = self.object_to(&attempt, wanted);
        if refusals.is_empty() {
            Ok(attempt)
        } else {
            Err(refusals)
        }
    }

    fn take(&self, attempt: Attempt, wanted: Vec<Removed>, deletion: &mut Deletion) -> Result<()> {
        for (number, mut text) in attempt.removal.texts {
            let before = self.files().file(number).text.clone();
            let name = self.editable_name(number).context("a file has changed")?;
            if let (Some(toolchain), Some(cut)) = (self.toolchain, &mut text) {
                *cut = gofmt::realign(toolchain, before.bytes(), cut)
                    .with_context(|| format!("cannot format {name} without its tests"))?;
            }
            deletion.files.push(FileEdit {
                name,
                before,
                after: text.map(SourceText::new),
            });
        }
        deletion.removed.extend(wanted);
        deletion.parents.extend(attempt.parents);
        deletion.helpers.extend(attempt.removal.helpers);
        Ok(())
    }

    /// What only the recording or the disk shows to be wrong with an attempt.
    fn object_to(&self, attempt: &Attempt, wanted: &[Removed]) -> Refusals {
        let suite = self.session.suite();
        let coverage = self.coverage();
        let mut gone = attempt.parents.clone();
        for removed in wanted {
            gone.extend(coverage.subtree(suite.tests[removed.test].node));
        }
        let nodes = coverage.packages[self.package].nodes.iter();
        let staying: Vec<NodeId> = nodes.filter(|node| !gone.contains(node)).collect();
        let places = staying
            .iter()
            .filter_map(|&node| Some((self.place(node)?, node)));
        let places: FxHashMap<_, NodeId> = places.collect();
        let mut files = attempt.removal.texts.keys();
        let is_editable = files.all(|&number| self.editable_name(number).is_some());
        let name = |node: NodeId| coverage.nodes[node].entry.name.clone();

        let mut refusals = Refusals::new();
        for &Removed { test, .. } in wanted {
            let node = suite.tests[test].node;
            let taken = coverage.lineage(node).filter(|outer| gone.contains(outer));
            let mut renamed = taken.flat_map(|outer| coverage.later_namesakes(outer));
            if suite
                .ordered_container(test)
                .is_some_and(|container| !gone.contains(&container))
            {
                refusals.insert(test, Refusal::PartOfOrdered);
            } else if let Some(&other) = self.place(node).and_then(|place| places.get(&place)) {
                refusals.insert(test, Refusal::SharedWith(name(other)));
            } else if let Some(other) = renamed.find(|later| !gone.contains(later)) {
                refusals.insert(test, Refusal::Renames(name(other)));
            } else if !is_editable && !self.is_in_editable_file(node) {
                refusals.insert(test, Refusal::NotEditable);
            }
        }
        // Such a file holds none of the tests, so it holds a helper of any of them.
        if !is_editable && refusals.is_empty() {
            refusals.extend(
                wanted
                    .iter()
                    .map(|removed| (removed.test, Refusal::NotEditable)),
            );
        }
        refusals
    }

    /// The parents that would have no recorded subtest, each before its own parent.
    fn emptied_parents(&self, wanted: &[Removed]) -> Vec<(NodeId, Wish)> {
        let suite = self.session.suite();
        let removed_at = |test: TestId| {
            let found = wanted.binary_search_by_key(&test, |removed| removed.test);
            found.ok().map(|at| &wanted[at])
        };
        let mut above = BTreeSet::new();
        for removed in wanted {
            above.extend(
                self.coverage()
                    .lineage(suite.tests[removed.test].node)
                    .skip(1),
            );
        }
        let mut parents = Vec::new();
        for node in above.into_iter().rev() {
            let under: Option<Vec<&Removed>> = suite.under(node).iter().map(removed_at).collect();
            match under {
                // The advice has weighed a parent's own code with each of its subtests.
                Some(under) if under.iter().all(|removed| removed.ground.offer().is_some()) => {
                    parents.push((node, Wish::IfChildless));
                }
                Some(_) => parents.push((node, Wish::IfIdle)),
                None => {}
            }
        }
        parents
    }

    fn target(&self, test: TestId) -> Target<'_> {
        let node = self.session.suite().tests[test].node;
        let is_leaf = self.coverage().is_leaf(node);
        Target {
            levels: self.session.loaded().levels(node),
            wish: if is_leaf { Wish::Leaf } else { Wish::Whole },
        }
    }

    fn remove(
        &self,
        targets: &[Target<'_>],
        names: &PackageNames,
    ) -> Result<Removal, BTreeMap<usize, Obstacle>> {
        let may_exist = |name: &str| self.session.loaded().may_exist(self.package, name);
        self.files().index().remove(targets, &may_exist, names)
    }

    fn names_of_imports(&self) -> Result<PackageNames> {
        let paths = self.files().index().import_paths().into_iter();
        let paths: Vec<String> = paths.map(str::to_owned).collect();
        let Some(toolchain) = self.toolchain else {
            return Ok(PackageNames::new());
        };
        let package = &self.coverage().packages[self.package].name;
        packages::names(
            toolchain,
            &self.session.invocations(toolchain).of(package),
            &paths,
        )
    }

    /// The file and bytes where a test is written.
    fn place(&self, node: NodeId) -> Option<(String, Range<usize>)> {
        let site = self.session.loaded().definition(node)?;
        Some((site.origin.path(), site.range))
    }

    fn is_in_editable_file(&self, node: NodeId) -> bool {
        let site = self.session.loaded().definition(node);
        site.is_some_and(|site| self.name_if_editable(&site.origin).is_some())
    }

    fn editable_name(&self, file: usize) -> Option<String> {
        self.name_if_editable(&self.files().file(file).origin)
    }

    fn name_if_editable(&self, origin: &Origin) -> Option<String> {
        let loaded = self.session.loaded();
        let name = loaded.relative(Some(origin))?;
        let about = disk::place_below(&loaded.root, &name)
            .ok()?
            .metadata()
            .ok()?;
        (!about.permissions().readonly()).then_some(name)
    }

    fn files(&self) -> &TestFiles {
        self.session.loaded().test_files(self.package)
    }

    fn coverage(&self) -> &Coverage {
        &self.session.loaded().coverage
    }
}
