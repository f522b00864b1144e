//! What a change to one of a package's Go files can affect.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::context::Context;
use super::effect::{ChangedCode, Effect, Target};
use crate::gotool::graph::Vertex;
use crate::model::{BlockId, BlockSet, FileId};
use crate::syntax::{EditedFunction, Edits, SourceText, functions};

struct ChangedFile<'c, 'a> {
    context: &'c Context<'a>,
    package: &'a Vertex,
    name: &'c str,
}

/// `recorded` is the file as the tests saw it, if that is known.
pub(super) fn effects<'a>(
    context: &Context<'a>,
    package: &'a Vertex,
    name: &str,
    recorded: Option<&SourceText>,
    other: &SourceText,
) -> Vec<Effect<'a>> {
    let file = ChangedFile {
        context,
        package,
        name,
    };
    let Some(recorded) = recorded else {
        let why = format!("{name} changed, and the text that was recorded is not known");
        return vec![file.all_users().because(why)];
    };
    let edits = Edits::between(recorded, other);
    let mut effects = Vec::new();
    if let Some(what) = edits.beyond_bodies {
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
    if edits.beyond_bodies.is_none() || file.is_test() {
        effects.extend(
            edits
                .functions
                .iter()
                .map(|function| file.effect_of(function)),
        );
    }
    if recorded.bytes() != other.bytes() {
        effects.push(Effect::build(package));
    }
    effects
}

/// Tests run in the order in which they are written, and one may need what another leaves behind.
fn has_other_order(first: &SourceText, second: &SourceText) -> bool {
    let tests_in = |text: &SourceText| {
        let names = functions(text).into_iter().map(|function| function.name);
        Vec::from_iter(names.filter(|name| name.starts_with("Test") || name.starts_with("Example")))
    };
    let before = tests_in(first);
    let after = tests_in(second);
    let kept = before.iter().filter(|name| after.contains(name));
    kept.ne(after.iter().filter(|name| before.contains(name)))
}

impl<'a> ChangedFile<'_, 'a> {
    fn is_test(&self) -> bool {
        self.name.ends_with("_test.go")
    }

    fn all_users(&self) -> Target<'a> {
        if self.is_test() {
            Target::OwnTests(self.package)
        } else {
            Target::Dependants(self.package)
        }
    }

    fn effect_of(&self, function: &EditedFunction) -> Effect<'a> {
        if self.is_test() {
            return self.effect_in_tests(function);
        }
        match &function.lines {
            Some(lines) => self.effect_in_code(function, lines),
            None => Effect::build(self.package),
        }
    }

    fn effect_in_tests(&self, function: &EditedFunction) -> Effect<'a> {
        let name = &function.name;
        let files = self.context.tests_of(self.package);
        let called = name.rsplit('.').next().unwrap_or_default();
        let uses = files.uses(called);
        let is_test = files.is_test(name);
        let test = Target::Test {
            package: self.package,
            name: name.clone(),
        };
        if uses == 0 && name.starts_with("Test") {
            return test.because("");
        }
        if uses == 1 && is_test {
            return test.because("it is new or was edited");
        }
        // Whatever calls a new helper, or called one that is gone, has changed too.
        let is_new_helper = !is_test && function.lines.is_none();
        let is_unused = uses == 0 || (uses == 1 && !called.starts_with(char::is_uppercase));
        if !name.contains('.') && (is_new_helper || is_unused || name.starts_with("Benchmark")) {
            return Effect::build(self.package);
        }
        self.all_users().because(format!(
            "{name} in {} changed, and tests may share it",
            self.name
        ))
    }

    fn effect_in_code(&self, function: &EditedFunction, lines: &RangeInclusive<u32>) -> Effect<'a> {
        let coverage = &self.context.loaded.coverage;
        let widely = |why: &str| {
            self.all_users().because(format!(
                "{} in {} changed, and {why}",
                function.name, self.name
            ))
        };
        let file = self.context.drift.files.get(self.name).copied();
        let is_recorded = |&file: &FileId| {
            coverage.files[file].whole && !coverage.blocks_within(file, lines).is_empty()
        };
        let Some(file) = file.filter(is_recorded) else {
            return widely("its blocks were not recorded");
        };
        let all: BlockSet = coverage.blocks_within(file, lines).iter().collect();
        let places = function.places.as_deref().unwrap_or_default();
        let placed: Option<BTreeSet<BlockId>> = places
            .iter()
            .map(|&place| coverage.block_at(file, place))
            .collect();
        let (blocks, why) = match (placed, places.first()) {
            (Some(placed), Some(first)) => (
                placed.into_iter().collect(),
                format!("it runs {}:{}", self.name, first.line),
            ),
            _ => (
                all.clone(),
                format!("it runs {} in {}", function.name, self.name),
            ),
        };
        if blocks.count_inside(&self.context.outside_tests) > 0 {
            return widely("runs outside any test, or on a shared goroutine");
        }
        if self.context.lasting.has_any_of(&blocks) {
            return widely("what it does may outlast the test that runs it");
        }
        let code = ChangedCode {
            package: self.package,
            file,
            blocks,
            function: all,
        };
        Target::Code(code).because(why)
    }
}
