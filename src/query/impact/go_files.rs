//! What a change to one of a package's Go files can affect.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::change_impact::{Blocks, ChangeImpact, ChangedName, ImpactTarget, NameChange};
use super::context::ImpactContext;
use crate::gotool::graph::PackageNode;
use crate::model::{BlockId, FileId};
use crate::syntax::{EditedFunction, FileEdits, FunctionEdit, SourceText, functions};

struct ChangedFile<'c, 'a> {
    context: &'c ImpactContext<'a>,
    package: &'a PackageNode,
    name: &'c str,
}

/// The effects of the differences between two texts of a Go file. `recorded` is the file as the
/// tests saw it, if that is known.
pub(super) fn change_impacts<'a>(
    context: &ImpactContext<'a>,
    package: &'a PackageNode,
    name: &str,
    recorded: Option<&SourceText>,
    other: &SourceText,
) -> Vec<ChangeImpact<'a>> {
    let file = ChangedFile {
        context,
        package,
        name,
    };
    let Some(recorded) = recorded else {
        let why = format!("{name} changed, and the text that was recorded is not known");
        return vec![file.all_users().because(why)];
    };
    let edits = FileEdits::between(recorded, other);
    let mut effects = Vec::new();
    // A far-reaching edit may be the constraint that has taken the file out.
    // A test behind a tag is named, so that its not running is noticed.
    let is_left_out = context.is_never_built(name) && !file.is_test();
    if is_left_out && (edits.far_reaching.is_none() || recorded.bytes().is_empty()) {
        return vec![openers_of(name)];
    }
    if let Some(what) = edits.far_reaching {
        effects.push(
            file.all_users()
                .because(format!("{name} changed in {what}")),
        );
    }
    if file.is_test() && has_other_order(recorded, other) {
        effects.push(
            file.all_users()
                .because(format!("the tests in {name} changed their order")),
        );
    }
    // Edited tests are named even where all are selected, as they must be seen to run.
    for function in &edits.functions {
        effects.extend(file.impacts_of(function));
    }
    for declared in &edits.declarations {
        effects.push(file.users_of(declared, NameChange::Declaration));
    }
    if recorded.bytes() != other.bytes() {
        effects.push(ChangeImpact::build(package));
        effects.push(openers_of(name));
    }
    effects
}

fn openers_of<'a>(name: &str) -> ChangeImpact<'a> {
    let openers = ImpactTarget::Openers {
        file: name.to_owned(),
        otherwise: Vec::new(),
    };
    openers.because("")
}

/// Whether the tests that both texts have changed their order. They run as written, and one may
/// need what another leaves behind.
fn has_other_order(first: &SourceText, second: &SourceText) -> bool {
    let tests_in = |text: &SourceText| {
        let names = functions(text).into_iter().map(|function| function.name);
        Vec::from_iter(names.filter(|name| name.starts_with("Test") || name.starts_with("Example")))
    };
    let before = tests_in(first);
    let after = tests_in(second);
    let [in_before, in_after] = [&before, &after].map(BTreeSet::from_iter);
    let kept = before.iter().filter(|name| in_after.contains(name));
    kept.ne(after.iter().filter(|name| in_before.contains(name)))
}

impl<'a> ChangedFile<'_, 'a> {
    fn is_test(&self) -> bool {
        self.name.ends_with("_test.go")
    }

    fn all_users(&self) -> ImpactTarget<'a> {
        if self.is_test() {
            ImpactTarget::OwnTests(self.package)
        } else {
            ImpactTarget::Dependants(self.package)
        }
    }

    fn users_of(&self, name: &str, change: NameChange) -> ChangeImpact<'a> {
        let what = match &change {
            NameChange::Declaration => format!("{name}, changed in {}", self.name),
            NameChange::Method { receiver } => {
                format!("{receiver}, whose method {name} changed in {}", self.name)
            }
        };
        let changed = ChangedName {
            package: self.package,
            name: name.to_owned(),
            change,
            is_in_tests: self.is_test(),
        };
        ImpactTarget::Name(changed).because(what)
    }

    fn impacts_of(&self, function: &EditedFunction) -> Vec<ChangeImpact<'a>> {
        if self.is_test() {
            return self.impacts_in_tests(&function.name);
        }
        let mut effects = Vec::new();
        if let Some(lines) = &function.lines {
            effects.push(self.impact_in_code(function, lines));
        }
        if matches!(
            function.edit,
            FunctionEdit::Signature | FunctionEdit::Existence
        ) {
            effects.push(match function.name.split_once('.') {
                Some((receiver, method)) => {
                    let receiver = receiver.to_owned();
                    self.users_of(method, NameChange::Method { receiver })
                }
                None => self.users_of(&function.name, NameChange::Declaration),
            });
        }
        effects
    }

    /// The effects of an edit to a function of a test file. Test code has no blocks, so a function
    /// counts for every test that names it or its type.
    fn impacts_in_tests(&self, name: &str) -> Vec<ChangeImpact<'a>> {
        let files = self.context.tests_of(self.package);
        let is_gone = files.uses(name) == 0 && name.starts_with("Test") && !name.contains('.');
        let is_test = is_gone || files.is_test(name);
        let mut effects = Vec::new();
        if is_test {
            let test = ImpactTarget::Test {
                package: self.package,
                name: name.to_owned(),
            };
            effects.push(test.because("it is new or was edited"));
        }
        if !is_test || files.uses(name) > 1 {
            let declared = name.split('.').next().unwrap_or(name);
            effects.push(self.users_of(declared, NameChange::Declaration));
        }
        effects
    }

    fn impact_in_code(
        &self,
        function: &EditedFunction,
        lines: &RangeInclusive<u32>,
    ) -> ChangeImpact<'a> {
        let coverage = &self.context.loaded.coverage;
        let file = self.context.drift.files.get(self.name).copied();
        let is_recorded = |&file: &FileId| {
            coverage.files[file].whole && !coverage.blocks_within(file, lines).is_empty()
        };
        let Some(file) = file.filter(is_recorded) else {
            return self.all_users().because(format!(
                "{} in {} changed, and its blocks were not recorded",
                function.name, self.name
            ));
        };
        let all = coverage.blocks_within(file, lines);
        let placed: Option<BTreeMap<BlockId, u32>> = match &function.edit {
            FunctionEdit::Statements(places) => places
                .iter()
                .rev()
                .map(|&place| Some((coverage.block_at(file, place)?, place.line)))
                .collect(),
            _ => None,
        };
        let with_first_line = |block: BlockId| (block, coverage.blocks[block].span.start.line);
        let blocks = Blocks {
            package: self.package,
            file,
            file_name: self.name.to_owned(),
            lines: placed.unwrap_or_else(|| all.iter().map(with_first_line).collect()),
        };
        let function = all.iter().collect();
        ImpactTarget::Code { blocks, function }.because("")
    }
}
