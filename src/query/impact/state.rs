//! The package-level variables in which a change may leave something for other tests.

use std::fmt;

use rustc_hash::FxHashSet;

use super::binary::{Binary, DeclaredName};
use super::dependents::Dependents;
use super::program::{FileDeclaration, FileVersion, NameUse};
use crate::model::BlockMask;
use crate::syntax::{Access, DeclarationKind, MentionForm, Mutability, Usage};

/// What a change is known to reach so far, in one package's tests.
pub(super) struct Influence<'p> {
    binary: &'p Binary<'p>,
    /// The affected tests' functions.
    pub tests: FxHashSet<String>,
    /// All blocks that the affected tests ran.
    pub ran: BlockMask,
    /// The blocks of `ran` that changed or depend on a change.
    pub changed: BlockMask,
    pub declarations: FxHashSet<FileDeclaration<'p>>,
    /// A tainted variable, and a call of its method before any test. That call may have left a part
    /// of it in any other variable.
    pub escaped_through: Option<(DeclaredName<'p>, NameUse<'p>)>,
    tainted: FxHashSet<(&'p str, &'p str)>,
}

pub(super) struct TaintedVariable<'p> {
    pub variable: DeclaredName<'p>,
    pub shape: Mutability,
    site: NameUse<'p>,
    /// The variable whose method ran at `site`, if this one is tainted only through it.
    through: Option<DeclaredName<'p>>,
}

impl fmt::Display for TaintedVariable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = self.variable.word;
        let file = &self.site.holder.file.name;
        let line = self.site.mention.at.line;
        match self.through {
            Some(DeclaredName { word, .. }) => write!(
                f,
                "{variable}, which may share a part of {word} since {file}:{line}"
            ),
            None => write!(
                f,
                "{variable}, a variable that the change may reach at {file}:{line}"
            ),
        }
    }
}

impl<'p> Influence<'p> {
    pub fn new(binary: &'p Binary<'p>) -> Self {
        let blocks = binary.coverage().blocks.len();
        Self {
            binary,
            tests: FxHashSet::default(),
            ran: BlockMask::new(blocks),
            changed: BlockMask::new(blocks),
            declarations: FxHashSet::default(),
            escaped_through: None,
            tainted: FxHashSet::default(),
        }
    }

    /// The variables that the change may reach, and that no earlier call has given.
    pub fn newly_tainted(&mut self) -> Vec<TaintedVariable<'p>> {
        let mut tainted_variables = Vec::new();
        if self.tests.is_empty() {
            return tainted_variables;
        }
        let binary = self.binary;
        let files = binary
            .packages
            .iter()
            .flat_map(|package| binary.files_of(package));
        for holder in files.flat_map(|files| files.holders()) {
            let DeclarationKind::Variable(shape) = holder.declaration.kind else {
                continue;
            };
            for word in &holder.declaration.names {
                let variable = self.binary.name_beside(holder, word);
                if word == "_" || self.tainted.contains(&variable.key()) {
                    continue;
                }
                if let Some(tainted) = self.taint_of(holder, variable, shape) {
                    self.tainted.insert(variable.key());
                    tainted_variables.push(tainted);
                }
            }
        }
        tainted_variables
    }

    fn taint_of(
        &self,
        holder: FileDeclaration<'p>,
        variable: DeclaredName<'p>,
        shape: Mutability,
    ) -> Option<TaintedVariable<'p>> {
        let sites = self.binary.uses(variable);
        if let Some(&site) = sites.iter().find(|&&site| self.may_taint(shape, site)) {
            return Some(TaintedVariable {
                variable,
                shape,
                site,
                through: None,
            });
        }
        let (other, site) = self.escaped_through?;
        let is_at_start = |site: &NameUse<'p>| {
            site.mention.statement.is_none() || self.binary.runs_at_start(*site)
        };
        let is_set_up = holder.declaration.runs_at_start || sites.iter().any(is_at_start);
        (is_set_up && shape != Mutability::Sealed).then_some(TaintedVariable {
            variable,
            shape,
            site,
            through: Some(other),
        })
    }

    fn may_taint(&self, shape: Mutability, site: NameUse<'p>) -> bool {
        match shape.access(site.mention.usage) {
            Access::Read => false,
            // What comes out of a pool is meant to be as good as new.
            _ if shape == Mutability::Pool => self.is_changed(site.holder),
            Access::Escape if self.was_run(site) => true,
            Access::Write | Access::Escape => self.may_carry_change(site),
        }
    }

    fn is_changed(&self, holder: FileDeclaration<'p>) -> bool {
        let mut blocks = self.binary.blocks_of(holder).into_iter().flatten();
        holder.is_edited()
            || self.declarations.contains(&holder)
            || blocks.any(|block| self.changed.contains(block))
    }

    fn was_run(&self, site: NameUse<'p>) -> bool {
        let holder = site.holder;
        if let Some(block) = self.binary.block_at(site) {
            return self.ran.contains(block);
        }
        if site.mention.statement.is_none() {
            // The variable that holds it is another way to get at it.
            let mut words = holder.declaration.names.iter();
            return words.any(|word| {
                self.tainted
                    .contains(&self.binary.name_beside(holder, word).key())
            });
        }
        self.was_entered(site)
    }

    /// Whether an affected test may have entered the function that a site is in.
    fn was_entered(&self, site: NameUse<'p>) -> bool {
        if let Some(blocks) = self.binary.blocks_of(site.holder) {
            return blocks.iter().any(|block| self.ran.contains(block));
        }
        if !site.holder.is_in_tests() {
            return true;
        }
        let users = Dependents::of_sites(self.binary, [site]);
        // A framework's cases may be written in a variable's value.
        let may_be_case =
            |holder: &FileDeclaration<'p>| holder.declaration.kind != DeclarationKind::Function;
        users.tests.iter().any(|&test| self.tests.contains(test))
            || users.at_start.iter().any(may_be_case)
    }

    /// Whether the change may decide if a site runs, or with what. It looks at what comes before
    /// the site in its function, and then at the calls of that function.
    fn may_carry_change(&self, store: NameUse<'p>) -> bool {
        let mut pending = vec![store];
        let mut seen = FxHashSet::default();
        while let Some(site) = pending.pop() {
            let holder = site.holder;
            if self.is_changed(holder) {
                return true;
            }
            if holder.is_in_tests() {
                if !site.mention.is_plain && self.was_entered(site) {
                    return true;
                }
                continue;
            }
            let is_method = matches!(holder.declaration.kind, DeclarationKind::Method { .. });
            let was_entered = self.was_entered(site);
            // An interface may call a method from anywhere.
            if was_entered && (is_method || self.may_follow_change(site)) {
                return true;
            }
            if !seen.insert(holder) {
                continue;
            }
            for word in &holder.declaration.names {
                let name = self.binary.name_beside(holder, word);
                let callers = if is_method {
                    self.binary.uses_as_member(name)
                } else {
                    self.binary.uses(name)
                };
                let is_handed_on = |caller: &NameUse<'p>| caller.mention.usage != Usage::Called;
                if was_entered && callers.iter().any(is_handed_on) {
                    return true;
                }
                pending.extend(callers);
            }
        }
        false
    }

    /// Whether a site's function may have run changed code before it gets to the site.
    fn may_follow_change(&self, site: NameUse<'p>) -> bool {
        let horizon = site.mention.earlier_code_end;
        let declaration = site.holder.declaration;
        if declaration
            .first_unknown_call
            .is_some_and(|call| call < horizon)
        {
            return true;
        }
        let mut pending: Vec<FileDeclaration<'p>> = Vec::new();
        for mention in declaration
            .mentions
            .iter()
            .filter(|mention| mention.at < horizon)
        {
            let is_own_callee = |callee: &FileDeclaration<'p>| {
                std::ptr::eq(mention, site.mention)
                    && callee.declaration.kind == DeclarationKind::Function
            };
            let callees = self.callees(NameUse { mention, ..site });
            pending.extend(callees.filter(|callee| !is_own_callee(callee)));
        }
        let mut seen = FxHashSet::default();
        while let Some(holder) = pending.pop() {
            if !seen.insert(holder) {
                continue;
            }
            if self.is_changed(holder) || holder.declaration.first_unknown_call.is_some() {
                return true;
            }
            for mention in &holder.declaration.mentions {
                pending.extend(self.callees(NameUse { holder, mention }));
            }
        }
        false
    }

    /// The functions that a use of a name may call. A function that is named may be called, by
    /// whoever is given it.
    fn callees(&self, site: NameUse<'p>) -> impl Iterator<Item = FileDeclaration<'p>> + use<'p> {
        let name = self.binary.name_beside(site.holder, &site.mention.name);
        self.binary.declarations(name).filter(move |holder| {
            let runs = matches!(
                holder.declaration.kind,
                DeclarationKind::Function | DeclarationKind::Variable(Mutability::Guarded)
            );
            runs && site.mention.form == MentionForm::Bare && holder.file.role != FileVersion::Edits
        })
    }
}
