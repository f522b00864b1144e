//! The lines to read for one test: its function or `t.Run` call, or its row and the loop that runs
//! the row.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::base::hash::sha256;
use crate::base::paths;
use crate::model::{FileEvents, NodeId, PackageId};
use crate::source::{Definition, Origin};
use crate::syntax::{LineMoves, SourceText, functions};
use crate::workspace::Loaded;

pub struct TestExcerpt {
    pub definition: Definition,
    pub parts: Vec<ExcerptPart>,
}

pub struct ExcerptPart {
    pub origin: Origin,
    pub text: Arc<SourceText>,
    pub lines: RangeInclusive<u32>,
    /// The lines of checks that a loop, a callback or a condition was recorded to keep from running.
    pub unrun_checks: BTreeSet<u32>,
}

impl TestExcerpt {
    /// `None` if the test's source is not at hand.
    pub fn of(loaded: &Loaded, node: NodeId) -> Option<Self> {
        let definition = loaded.definition(node)?;
        let part = |origin: &Origin, text: &Arc<SourceText>, lines| ExcerptPart {
            unrun_checks: unrun_checks(loaded, node, origin, text),
            origin: origin.clone(),
            text: text.clone(),
            lines,
        };
        let own_lines = definition.text.lines_of(&definition.range);
        let mut parts = vec![part(&definition.origin, &definition.text, own_lines)];
        if let Some(row_loop) = &definition.row_loop {
            let package = loaded.coverage.nodes[node].package;
            let file = loaded.test_files(package).file(row_loop.file);
            parts.push(part(&file.origin, &file.text, row_loop.lines.clone()));
        }
        Some(Self { definition, parts })
    }
}

/// The innermost test, from `node` down, whose own row or call has a line of the function's file.
pub fn subtest_at(loaded: &Loaded, node: NodeId, line: u32) -> NodeId {
    let coverage = &loaded.coverage;
    let Some(outer) = loaded.definition(node) else {
        return node;
    };
    let has_line = |child: &NodeId| {
        coverage.nodes[*child].parent == Some(node)
            && loaded.definition(*child).is_some_and(|own| {
                Arc::ptr_eq(&own.text, &outer.text)
                    && own.range != outer.range
                    && own.text.lines_of(&own.range).contains(&line)
            })
    };
    match coverage
        .descendants(node)
        .into_iter()
        .filter(has_line)
        .exactly_one()
    {
        Ok(child) => subtest_at(loaded, child, line),
        Err(_) => node,
    }
}

/// The recorded test function in which a test file first differs between two loads, and the line.
pub fn edited_test(before: &Loaded, after: &Loaded, path: &Path) -> Option<(NodeId, u32)> {
    let (_, old_text) = find_test_file(before, path)?;
    let (package, new_text) = find_test_file(after, path)?;
    if old_text == new_text {
        return None;
    }
    let line = LineMoves::between(old_text, new_text).first_difference();
    let mut all = functions(new_text).into_iter();
    let function = all.find(|function| function.lines.contains(&line))?;
    let package = &after.coverage.packages[package].name;
    Some((after.coverage.find_node(package, &function.name)?, line))
}

fn find_test_file<'a>(loaded: &'a Loaded, path: &Path) -> Option<(PackageId, &'a Arc<SourceText>)> {
    let has_file = |&package: &PackageId| {
        loaded.packages[package]
            .folder
            .as_ref()
            .and_then(Origin::on_disk)
            == path.parent()
    };
    let package = loaded.packages.indices().find(has_file)?;
    let mut files = loaded.test_files(package).files().iter();
    let file = files.find(|file| file.origin.on_disk() == Some(path))?;
    Some((package, &file.text))
}

fn unrun_checks(loaded: &Loaded, node: NodeId, file: &Origin, text: &SourceText) -> BTreeSet<u32> {
    let coverage = &loaded.coverage;
    let path = file.path();
    let events_of = |node: NodeId| -> Option<&FileEvents> {
        let checks = coverage.nodes[node].entry.facts.as_ref()?.checks.as_ref()?;
        checks.by_file.get(paths::file_name(&path))
    };
    let recorded = Vec::from_iter(coverage.subtree(node).iter().filter_map(events_of));
    if recorded.is_empty() {
        return BTreeSet::new();
    }
    let hash = sha256(text.bytes());
    let current = recorded.iter().filter(|it| hash.starts_with(&it.sha256));
    let events = current.flat_map(|it| &it.events);
    let mut lines: BTreeSet<u32> = events.clone().filter_map(|it| it.assertion_line).collect();
    for event in events.filter(|event| event.kind.is_check()) {
        lines.remove(&event.line);
    }
    lines
}
