//! What edited code may write that no recording has seen.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::binary::{Binary, Variable};
use super::program::{FileDeclaration, FileVersion, NameUse};
use crate::model::{BlockMask, RecordedVariables};
use crate::syntax::{Access, DeclarationKind, Mention, MentionForm, Usage};

pub(super) struct WriteEvidence<'e> {
    pub recorded: Option<&'e RecordedVariables>,
    pub changed_by_any_test: &'e BTreeSet<&'e str>,
}

pub(super) struct EditedCode<'p> {
    /// The variables that it may change, each with a place that may do it.
    pub writes: Vec<(Variable<'p>, NameUse<'p>)>,
    /// The types that it names where it assigns to a field, as `IMPORT_PATH.NAME`.
    pub assigned_types: BTreeSet<String>,
}

struct WriteFinder<'p, 'e> {
    binary: &'p Binary<'p>,
    evidence: &'e WriteEvidence<'e>,
    /// The blocks that the affected tests ran.
    ran: &'e BlockMask,
    found: EditedCode<'p>,
    /// The uses that the affected tests may reach for the first time.
    opened: Vec<NameUse<'p>>,
}

impl WriteEvidence<'_> {
    fn may_ever_change(&self, variable: Variable<'_>) -> bool {
        let key = variable.key();
        self.recorded
            .is_none_or(|recorded| recorded.unseen.contains(&key))
            || self.changed_by_any_test.contains(key.as_str())
    }

    fn has_pool(&self, variable: Variable<'_>) -> bool {
        (self.recorded).is_some_and(|recorded| recorded.pools.contains(&variable.key()))
    }
}

impl<'p> EditedCode<'p> {
    pub fn find(binary: &'p Binary<'p>, evidence: &WriteEvidence<'_>, ran: &BlockMask) -> Self {
        let mut reader = WriteFinder {
            binary,
            evidence,
            ran,
            found: Self {
                writes: Vec::new(),
                assigned_types: BTreeSet::new(),
            },
            opened: Vec::new(),
        };
        let mut versions: BTreeMap<_, Vec<FileDeclaration<'p>>> = BTreeMap::new();
        for holder in binary.edited_declarations() {
            let declaration = holder.declaration;
            let key = (
                &holder.file.name,
                &declaration.names,
                declaration.receiver(),
            );
            versions.entry(key).or_default().push(holder);
        }
        for versions in versions.values() {
            reader.read_edited(versions);
        }
        reader.follow_opened();
        reader.found
    }
}

fn uses_in(holder: FileDeclaration<'_>) -> impl Iterator<Item = NameUse<'_>> {
    let mentions = holder.declaration.mentions.iter();
    let in_code = mentions.filter(|mention| mention.statement.is_some());
    in_code.map(move |mention| NameUse { holder, mention })
}

impl<'p> WriteFinder<'p, '_> {
    /// Reads the texts of one declaration. The recorded one is first, if it had one.
    fn read_edited(&mut self, versions: &[FileDeclaration<'p>]) {
        let recorded = versions[0];
        let is_new = recorded.file.role == FileVersion::Edits;
        // New code counts where edited code calls it. A new test is called by Go.
        if (is_new && !recorded.is_in_tests()) || self.was_entered(recorded) == Some(false) {
            return;
        }
        let kind_of = |mention: &'p Mention| (mention.name.as_str(), mention.usage);
        let counts = versions
            .iter()
            .map(|holder| holder.declaration.mentions.iter().map(kind_of).counts());
        let counts = Vec::from_iter(counts);
        for site in versions.iter().copied().flat_map(uses_in) {
            let kind = kind_of(site.mention);
            let is_edited =
                versions.len() == 1 || !counts.iter().map(|it| it.get(&kind)).all_equal();
            for variable in self.binary.variables_at(site) {
                let is_doubtful = is_edited
                    || self.evidence.has_pool(variable)
                    || self.evidence.may_ever_change(variable);
                let least = if is_doubtful {
                    Access::Escape
                } else {
                    Access::Write
                };
                self.add_write(variable, site, least);
            }
            if is_edited || self.was_skipped(site) {
                self.opened.push(site);
            }
        }
        for &holder in versions {
            self.add_assigned_types(holder);
            self.add_returned_to(holder);
        }
        // Another result may send its callers down another branch.
        for caller in self.binary.callers_of(recorded) {
            if self.was_entered(caller) != Some(false) {
                self.add_arguments(caller, recorded);
            }
            if self.was_entered(caller) == Some(true) {
                let skipped = uses_in(caller).filter(|&site| self.was_skipped(site));
                self.opened.extend(Vec::from_iter(skipped));
            }
        }
    }

    /// Adds the variables that an edited function gets from those that it calls. It may no longer
    /// copy one before it writes.
    fn add_returned_to(&mut self, function: FileDeclaration<'p>) {
        let mut calls = Vec::from_iter(uses_in(function));
        let mut seen = FxHashSet::default();
        while let Some(call) = calls.pop() {
            let callees = self.binary.functions_at(call).into_iter();
            let callees = callees.filter(|&callee| seen.insert(callee));
            for site in callees.flat_map(uses_in) {
                if site.mention.is_returned && !self.was_skipped(site) {
                    self.add_handed_over(site);
                    calls.push(site);
                }
            }
        }
    }

    /// Adds the variables that a caller names where it calls an edited function.
    fn add_arguments(&mut self, caller: FileDeclaration<'p>, function: FileDeclaration<'p>) {
        let is_call = |site: &NameUse<'p>| function.declaration.names.contains(&site.mention.name);
        let calls = uses_in(caller).filter(is_call);
        let statements: BTreeSet<_> = calls.map(|call| call.mention.statement).collect();
        for site in uses_in(caller) {
            if statements.contains(&site.mention.statement) && !self.was_skipped(site) {
                self.add_handed_over(site);
            }
        }
    }

    fn add_handed_over(&mut self, site: NameUse<'p>) {
        for variable in self.binary.variables_at(site) {
            let is_value = site.mention.usage != Usage::Called && !self.evidence.has_pool(variable);
            if is_value && variable.shape.access(site.mention.usage) == Access::Escape {
                self.found.writes.push((variable, site));
            }
        }
    }

    /// Follows the opened uses, and their calls into functions that no affected test has run.
    fn follow_opened(&mut self) {
        let mut seen = FxHashSet::default();
        while let Some(site) = self.opened.pop() {
            for variable in self.binary.variables_at(site) {
                let may_change = self.evidence.may_ever_change(variable);
                let least = if may_change {
                    Access::Escape
                } else {
                    Access::Write
                };
                self.add_write(variable, site, least);
            }
            for callee in self.binary.functions_at(site) {
                if self.was_entered(callee) != Some(true) && seen.insert(callee) {
                    self.opened.extend(uses_in(callee));
                } else if seen.insert(callee) {
                    self.add_own_assignments(callee);
                }
            }
        }
    }

    /// Adds the variables that a function assigns to. A test may have put one back, or stored the
    /// value that it had.
    fn add_own_assignments(&mut self, function: FileDeclaration<'p>) {
        for site in uses_in(function) {
            for variable in self.binary.variables_at(site) {
                self.add_write(variable, site, Access::Write);
            }
        }
    }

    /// `least` is the least access that counts as a change. A store always does.
    fn add_write(&mut self, variable: Variable<'p>, site: NameUse<'p>, least: Access) {
        if variable.shape.access(site.mention.usage) >= least || variable.is_stored_at(site) {
            self.found.writes.push((variable, site));
        }
    }

    fn add_assigned_types(&mut self, holder: FileDeclaration<'p>) {
        let mentions = &holder.declaration.mentions;
        let assigns_field =
            |it: &Mention| it.form == MentionForm::Member && it.usage == Usage::Assigned;
        if !mentions.iter().any(assigns_field) {
            return;
        }
        for mention in mentions {
            for declared in self.binary.declarations_at(NameUse { holder, mention }) {
                if matches!(declared.declaration.kind, DeclarationKind::Type(_)) {
                    let key = format!("{}.{}", declared.file.package, mention.name);
                    self.found.assigned_types.insert(key);
                }
            }
        }
    }

    /// Whether an affected test ran a declaration. `None` if it has no blocks to tell by.
    fn was_entered(&self, holder: FileDeclaration<'p>) -> Option<bool> {
        let blocks = self.binary.blocks_of(holder)?;
        Some(blocks.iter().any(|block| self.ran.contains(block)))
    }

    fn was_skipped(&self, site: NameUse<'p>) -> bool {
        let block = self.binary.block_at(site);
        block.is_some_and(|block| !self.ran.contains(block))
    }
}
