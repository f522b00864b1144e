//! The code that depends on a name: what uses it, and what uses a declaration that does.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::binary::{Binary, DeclaredName};
use super::change_impact::{Blocks, ChangedName, NameChange};
use super::program::{FileDeclaration, FileVersion, NameUse};
use crate::model::{BlockId, FileId};
use crate::syntax::{DeclarationKind, MentionForm};

pub(super) struct Dependents<'p> {
    pub code: BTreeMap<FileId, Blocks<'p>>,
    /// The dependent test functions, which have no blocks.
    pub tests: BTreeSet<&'p str>,
    /// The declarations that depend on the name as a whole.
    declarations: FxHashSet<FileDeclaration<'p>>,
    /// The dependent declarations that run before any test, or did not parse.
    pub at_start: Vec<FileDeclaration<'p>>,
    binary: &'p Binary<'p>,
    followed: FxHashSet<(&'p str, &'p str)>,
    pending: Vec<DeclaredName<'p>>,
}

impl<'p> Dependents<'p> {
    pub fn of_change(binary: &'p Binary<'p>, changed: &'p ChangedName<'p>) -> Self {
        let name = DeclaredName {
            package: changed.package,
            word: &changed.name,
        };
        let mut dependents = Self::new(binary);
        match &changed.change {
            NameChange::Declaration => {
                for holder in binary.declarations(name) {
                    if name.word != "_" || holder.is_edited() {
                        dependents.add_declaration(holder);
                    }
                }
                dependents.follow(name);
            }
            NameChange::Method { receiver } => dependents.add_method(name, receiver),
        }
        dependents.finish()
    }

    pub fn of_sites(binary: &'p Binary<'p>, sites: impl IntoIterator<Item = NameUse<'p>>) -> Self {
        let mut dependents = Self::new(binary);
        for site in sites {
            dependents.add_site(site);
        }
        dependents.finish()
    }

    fn new(binary: &'p Binary<'p>) -> Self {
        Self {
            code: BTreeMap::new(),
            tests: BTreeSet::new(),
            declarations: FxHashSet::default(),
            at_start: Vec::new(),
            binary,
            followed: FxHashSet::default(),
            pending: Vec::new(),
        }
    }

    fn finish(mut self) -> Self {
        while let Some(name) = self.pending.pop() {
            for site in self.binary.uses(name) {
                self.add_site(site);
            }
        }
        self
    }

    fn follow(&mut self, name: DeclaredName<'p>) {
        if name.word != "_" && self.followed.insert(name.key()) {
            self.pending.push(name);
        }
    }

    /// Adds the code that may call a method. Reflection or an interface may find a method, wherever
    /// a value of its type gets to.
    fn add_method(&mut self, method: DeclaredName<'p>, receiver: &'p str) {
        let sites = self.binary.uses_as_member(method);
        let is_asked_for = |site: &NameUse<'p>| site.mention.form == MentionForm::Required;
        if method.word.starts_with(char::is_uppercase) || sites.iter().any(is_asked_for) {
            self.follow(DeclaredName {
                word: receiver,
                ..method
            });
        } else {
            for site in sites {
                self.add_site(site);
            }
        }
    }

    /// Adds the block or declaration that a use is in. A use in new code is skipped, as that code
    /// was edited and counts in any case.
    fn add_site(&mut self, site: NameUse<'p>) {
        match self.binary.block_at(site) {
            Some(block) => self.add_block(site.holder, block, site.mention.at.line),
            None if site.holder.file.role == FileVersion::Edits => {}
            None => self.add_declaration(site.holder),
        }
    }

    fn add_declaration(&mut self, holder: FileDeclaration<'p>) {
        if !self.declarations.insert(holder) {
            return;
        }
        let declaration = holder.declaration;
        let blocks = self.binary.blocks_of(holder);
        for block in blocks.into_iter().flatten() {
            let line = self.binary.coverage().blocks[block].span.start.line;
            self.add_block(holder, block, line);
        }
        if declaration.runs_at_start || declaration.kind == DeclarationKind::Damaged {
            self.at_start.push(holder);
        }
        if declaration.is_test {
            self.tests
                .extend(declaration.names.iter().map(String::as_str));
        }
        match &declaration.kind {
            // With no blocks to tell who runs it, that may be whoever has a value of its type.
            DeclarationKind::Method { receiver } if blocks.is_none() => {
                self.follow(self.binary.name_beside(holder, receiver));
            }
            DeclarationKind::Method { .. } => {}
            _ => {
                for word in &declaration.names {
                    self.follow(self.binary.name_beside(holder, word));
                }
            }
        }
    }

    fn add_block(&mut self, holder: FileDeclaration<'p>, block: BlockId, line: u32) {
        let file = self.binary.coverage().blocks[block].file;
        let blocks = self.code.entry(file).or_insert_with(|| Blocks {
            package: self.binary.package_of(holder),
            file,
            file_name: holder.file.name.clone(),
            lines: BTreeMap::new(),
        });
        blocks.lines.entry(block).or_insert(line);
    }
}
