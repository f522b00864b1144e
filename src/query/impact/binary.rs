//! The code that one package's tests can run, and where it uses a name.

use super::program::{FileDeclaration, FileVersion, NameUse, PackageFiles, Program};
use crate::gotool::graph::PackageNode;
use crate::model::{BlockId, Coverage, IdRange};
use crate::syntax::{DeclarationKind, MentionForm};

pub(super) struct Binary<'p> {
    program: &'p Program<'p>,
    /// The package that the tests are of.
    pub own: &'p PackageNode,
    /// The packages whose code the tests can run, including that of commands which they build.
    pub packages: Vec<&'p PackageNode>,
}

/// A name that a package declares.
#[derive(Clone, Copy)]
pub(super) struct DeclaredName<'p> {
    pub package: &'p PackageNode,
    pub word: &'p str,
}

impl<'p> Binary<'p> {
    pub fn new(
        program: &'p Program<'p>,
        own: &'p PackageNode,
        packages: Vec<&'p PackageNode>,
    ) -> Self {
        Self {
            program,
            own,
            packages,
        }
    }

    pub fn coverage(&self) -> &'p Coverage {
        &self.program.context.loaded.coverage
    }

    /// A package's code files, and its test files too if it is the package under test.
    pub fn files_of(
        &self,
        package: &PackageNode,
    ) -> impl Iterator<Item = &'p PackageFiles> + use<'p> {
        let tests = std::ptr::eq(package, self.own).then(|| self.program.tests(package));
        self.program
            .code(package)
            .into_iter()
            .chain(tests.flatten())
    }

    pub fn package_of(&self, holder: FileDeclaration<'p>) -> &'p PackageNode {
        &self.program.context.graph.packages[&holder.file.package]
    }

    /// What a word means in the package of a declaration.
    pub fn name_beside(&self, holder: FileDeclaration<'p>, word: &'p str) -> DeclaredName<'p> {
        DeclaredName {
            package: self.package_of(holder),
            word,
        }
    }

    /// The declarations of a name, other than methods. Build tags allow several.
    pub fn declarations(
        &self,
        name: DeclaredName<'p>,
    ) -> impl Iterator<Item = FileDeclaration<'p>> + use<'p> {
        self.files_of(name.package)
            .flat_map(move |files| files.declaring(name.word))
            .filter(|holder| !matches!(holder.declaration.kind, DeclarationKind::Method { .. }))
    }

    /// The uses of a function, type, constant or variable.
    pub fn uses(&self, name: DeclaredName<'p>) -> Vec<NameUse<'p>> {
        let path = &name.package.import_path;
        let mut sites = self.spelling(name);
        sites.retain(|site| {
            let file = site.holder.file;
            let is_unqualified = file.package == *path || file.outline.dot_imports.contains(path);
            let is_imported = file.outline.imports.contains(path);
            match site.mention.form {
                MentionForm::Bare => {
                    is_unqualified
                        || (is_imported && site.holder.declaration.kind == DeclarationKind::Damaged)
                }
                MentionForm::Qualified => is_imported,
                MentionForm::Member | MentionForm::Required => false,
            }
        });
        sites
    }

    /// The uses of any method or field of this name.
    pub fn uses_as_member(&self, name: DeclaredName<'p>) -> Vec<NameUse<'p>> {
        let mut sites = self.spelling(name);
        sites.retain(|site| {
            site.mention.form != MentionForm::Bare
                || site.holder.declaration.kind == DeclarationKind::Damaged
        });
        sites
    }

    fn spelling(&self, name: DeclaredName<'p>) -> Vec<NameUse<'p>> {
        let is_exported = name.word.starts_with(char::is_uppercase);
        let may_see = |package: &&&'p PackageNode| {
            let is_user = std::ptr::eq(**package, self.own) || package.depends_on(name.package);
            std::ptr::eq(**package, name.package) || (is_exported && is_user)
        };
        let files = self.packages.iter().filter(may_see);
        files
            .flat_map(|package| self.files_of(package))
            .flat_map(|files| files.spelling(name.word))
            .collect()
    }

    /// The blocks of a declaration. `None` if the recording cannot tell whether it ran.
    pub fn blocks_of(&self, holder: FileDeclaration<'p>) -> Option<IdRange<BlockId>> {
        let FileVersion::Recorded(file) = holder.file.role else {
            return None;
        };
        Some(
            self.coverage()
                .blocks_within(file, &holder.declaration.lines),
        )
    }

    pub fn runs_at_start(&self, site: NameUse<'p>) -> bool {
        let declaration = site.holder.declaration;
        match self.block_at(site) {
            Some(block) => self.program.context.outside_tests.contains(block),
            None => declaration.runs_at_start && declaration.kind == DeclarationKind::Function,
        }
    }

    /// The block that a use of a name is in. The values of a `case` are in no block, and count for
    /// their `switch`.
    pub fn block_at(&self, site: NameUse<'p>) -> Option<BlockId> {
        let FileVersion::Recorded(file) = site.holder.file.role else {
            return None;
        };
        let statement = site.mention.statement?;
        let coverage = self.coverage();
        let own = coverage.block_at(file, site.mention.at);
        own.or_else(|| coverage.block_at(file, statement))
    }
}

impl<'p> DeclaredName<'p> {
    pub fn key(self) -> (&'p str, &'p str) {
        (&self.package.import_path, self.word)
    }
}
