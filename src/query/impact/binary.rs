//! The code that one package's tests can run, and where it uses a name.

use rustc_hash::FxHashSet;

use super::program::{FileDeclaration, FileVersion, NameUse, PackageFiles, Program};
use crate::gotool::graph::PackageNode;
use crate::model::{BlockId, Coverage, IdRange};
use crate::syntax::{DeclarationKind, Mention, MentionForm, Mutability, Usage};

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

/// A package variable of the project's.
#[derive(Clone, Copy)]
pub(super) struct Variable<'p> {
    pub name: DeclaredName<'p>,
    pub shape: Mutability,
}

impl Variable<'_> {
    /// The name that a recording has for it.
    /// Whether a use stores something in the variable, as far as its text shows.
    pub fn is_stored_at(self, site: NameUse<'_>) -> bool {
        const ATOMIC_WRITES: [&str; 6] = ["Add", "And", "CompareAndSwap", "Or", "Store", "Swap"];
        let is_atomic_write = |other: &Mention| {
            other.statement == site.mention.statement && ATOMIC_WRITES.contains(&&*other.name)
        };
        site.mention.usage == Usage::Assigned
            || (self.shape == Mutability::Guarded
                && site.holder.declaration.mentions.iter().any(is_atomic_write))
    }

    pub fn key(self) -> String {
        format!("{}.{}", self.name.package.import_path, self.name.word)
    }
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

    /// The declarations that a use of a name may stand for, other than methods.
    pub fn declarations_at(&self, site: NameUse<'p>) -> Vec<FileDeclaration<'p>> {
        let outline = &site.holder.file.outline;
        let word = site.mention.name.as_str();
        let paths = match site.mention.form {
            MentionForm::Bare => Vec::from_iter(
                outline
                    .dot_imports
                    .iter()
                    .chain([&site.holder.file.package]),
            ),
            MentionForm::Qualified => Vec::from_iter(&outline.imports),
            MentionForm::Member | MentionForm::Required => Vec::new(),
        };
        let all = &self.program.context.graph.packages;
        let packages = paths.into_iter().filter_map(|path| all.get(path));
        packages
            .flat_map(|package| self.declarations(DeclaredName { package, word }))
            .collect()
    }

    /// The functions that a use of a name may call or hand on. For a method, those are the ones of
    /// that name in its own package.
    pub fn functions_at(&self, site: NameUse<'p>) -> Vec<FileDeclaration<'p>> {
        let mut functions = self.declarations_at(site);
        functions.retain(|holder| holder.declaration.kind == DeclarationKind::Function);
        if site.mention.form != MentionForm::Bare && site.mention.usage == Usage::Called {
            let files = self.files_of(self.package_of(site.holder));
            let named = files.flat_map(|files| files.declaring(&site.mention.name));
            functions.extend(named.filter(|holder| holder.declaration.receiver().is_some()));
        }
        functions
    }

    pub fn callers_of(&self, function: FileDeclaration<'p>) -> FxHashSet<FileDeclaration<'p>> {
        let Some(word) = function.declaration.names.first() else {
            return FxHashSet::default();
        };
        let name = self.name_beside(function, word);
        let sites = match function.declaration.kind {
            DeclarationKind::Function => self.uses(name),
            DeclarationKind::Method { .. } => self.uses_as_member(name),
            _ => Vec::new(),
        };
        sites.into_iter().map(|site| site.holder).collect()
    }

    fn variable_in(&self, holder: FileDeclaration<'p>, word: &'p str) -> Option<Variable<'p>> {
        let DeclarationKind::Variable(shape) = holder.declaration.kind else {
            return None;
        };
        let name = self.name_beside(holder, word);
        (word != "_" && !name.package.dep_only).then_some(Variable { name, shape })
    }

    pub fn variables(&self) -> Vec<Variable<'p>> {
        let own = self.packages.iter().filter(|package| !package.dep_only);
        let files = own.flat_map(|package| self.files_of(package));
        let mut variables = Vec::new();
        for holder in files.flat_map(|files| files.holders()) {
            let words = holder.declaration.names.iter();
            variables.extend(words.filter_map(|word| self.variable_in(holder, word)));
        }
        variables
    }

    pub fn variables_at(&self, site: NameUse<'p>) -> Vec<Variable<'p>> {
        let holders = self.declarations_at(site).into_iter();
        holders
            .filter_map(|holder| self.variable_in(holder, &site.mention.name))
            .collect()
    }

    /// The variable that a recording calls `key`.
    pub fn variable_named(&self, key: &'p str) -> Option<Variable<'p>> {
        let (path, word) = key.rsplit_once('.')?;
        let package = self.program.context.graph.packages.get(path)?;
        self.declarations(DeclaredName { package, word })
            .find_map(|holder| self.variable_in(holder, word))
    }

    /// The edited declarations in each of their versions, the recorded one first.
    pub fn edited_declarations(&self) -> impl Iterator<Item = FileDeclaration<'p>> {
        let packages = self.packages.iter();
        let edited = packages.filter(|package| self.program.has_edits(package));
        let files = edited.flat_map(|package| self.files_of(package));
        files
            .flat_map(PackageFiles::holders)
            .filter(|holder| holder.is_edited())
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
