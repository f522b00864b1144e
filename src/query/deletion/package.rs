//! The edits to one package's files on disk that delete some of its tests.

use anyhow::{Context, Result};

use super::answer::{Deletion, FileEdit, Removed};
use crate::base::disk;
use crate::gotool::{Toolchain, gofmt, packages};
use crate::model::{PackageId, TestId, TestSet};
use crate::query::prune::advised;
use crate::query::removal::{PackageRemoval, PackageRemover, Refusal, Refusals};
use crate::session::Session;
use crate::source::{Origin, TestFiles};
use crate::syntax::{PackageNames, SourceText};

pub(super) struct PackageEditor<'a> {
    pub session: &'a Session,
    pub package: PackageId,
    /// The Go that formats the files and names their imports, if one was found.
    pub toolchain: Option<&'a Toolchain>,
}

impl PackageEditor<'_> {
    /// Adds each wanted test to the deletion, as removed or as refused.
    pub fn add(&self, mut wanted: Vec<Removed>, deletion: &mut Deletion) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let imports = self.names_of_imports()?;
        let remover = PackageRemover::new(self.session, self.package);
        // A test that stays can be the reason why another must.
        while !wanted.is_empty() {
            let tests: TestSet = wanted.iter().map(|removed| removed.test).collect();
            let candidates = wanted.iter();
            let advised = advised(candidates.filter_map(|it| it.why_deleted.candidate()));
            let refusals = match remover.remove(&tests, &advised, &imports) {
                Ok(removal) if self.can_edit(&removal) => {
                    deletion.removed.extend(wanted);
                    return self.add_edits(removal, deletion);
                }
                Ok(_) => self.refuse_as_not_editable(&tests),
                Err(refusals) => refusals,
            };
            wanted.retain(|removed| !refusals.contains_key(&removed.test));
            deletion.refused.extend(refusals);
        }
        Ok(())
    }

    fn add_edits(&self, removal: PackageRemoval, deletion: &mut Deletion) -> Result<()> {
        for (number, mut text) in removal.files.texts {
            let file = self.files().file(number);
            let name = self.editable_name(&file.origin);
            let name = name.context("a file has changed")?;
            if let (Some(toolchain), Some(cut)) = (self.toolchain, &mut text) {
                *cut = gofmt::realign(toolchain, file.text.bytes(), cut)
                    .with_context(|| format!("cannot format {name} without its tests"))?;
            }
            deletion.files.push(FileEdit {
                name,
                before: file.text.clone(),
                after: text.map(SourceText::new),
            });
        }
        deletion.parents.extend(removal.parents);
        deletion.helpers.extend(removal.files.helpers);
        Ok(())
    }

    fn can_edit(&self, removal: &PackageRemoval) -> bool {
        let mut changed = removal.files.texts.keys();
        changed.all(|&file| {
            self.editable_name(&self.files().file(file).origin)
                .is_some()
        })
    }

    /// Refuses the tests in files that cannot be edited. If there are none, such a file holds a
    /// helper of any of them, so it refuses all.
    fn refuse_as_not_editable(&self, tests: &TestSet) -> Refusals {
        let is_in_editable_file = |test: TestId| {
            let node = self.session.suite().tests[test].node;
            let site = self.session.loaded().definition(node);
            site.is_some_and(|site| self.editable_name(&site.origin).is_some())
        };
        let mut refused = tests.filter(|test| !is_in_editable_file(test));
        if refused.is_empty() {
            refused.clone_from(tests);
        }
        let refuse = |test: TestId| (test, Refusal::NotEditable);
        refused.iter().map(refuse).collect()
    }

    fn names_of_imports(&self) -> Result<PackageNames> {
        let Some(toolchain) = self.toolchain else {
            return Ok(PackageNames::new());
        };
        let paths = self.files().index().import_paths();
        let paths: Vec<String> = paths.into_iter().map(str::to_owned).collect();
        let package = &self.session.loaded().coverage.packages[self.package].name;
        let invocation = self.session.invocations(toolchain).of(package);
        packages::names(toolchain, &invocation, &paths)
    }

    /// A file's path from the root, unless it is read-only, a link or outside the project.
    fn editable_name(&self, origin: &Origin) -> Option<String> {
        let loaded = self.session.loaded();
        let name = loaded.relative(Some(origin))?;
        let path = disk::place_below(&loaded.root, &name).ok()?;
        let is_read_only = path.metadata().ok()?.permissions().readonly();
        (!is_read_only).then_some(name)
    }

    fn files(&self) -> &TestFiles {
        self.session.loaded().test_files(self.package)
    }
}
