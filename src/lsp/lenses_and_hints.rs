//! Code lenses and inlay hints. Not every editor has them, so they say nothing that a hover does not.

use lsp_types::{CodeLens, InlayHint, Range};

use super::actions::{CommandTarget, EditorCommand};
use super::convert::{Encoding, line_number};
use super::document::{Document, DocumentContent};
use super::project::OpenProject;
use crate::base::text::count;
use crate::model::BlockSet;

/// The code lenses of a file: one above each test function, which runs it.
pub(super) fn lenses(
    project: &OpenProject,
    document: &Document,
    encoding: Encoding,
) -> Vec<CodeLens> {
    let session = project.session();
    let suite = session.suite();
    let mut lenses = Vec::new();
    for written in document.tests() {
        if suite.coverage.nodes[written.node].parent.is_some() {
            continue;
        }
        let tests = suite.under(written.node);
        let title = match tests.len() {
            1 => format!(
                "Run ({})",
                session.analysis().tests[tests.start].verdict.name()
            ),
            several => format!("Run {}", count(several, "test")),
        };
        let command = EditorCommand::Run.with(
            &title,
            &CommandTarget::of_test(project, document, written.node),
        );
        lenses.push(CodeLens {
            range: encoding.span_of_line(&document.text, written.line),
            command: Some(command),
            data: None,
        });
    }
    lenses
}

/// The inlay hints in `range`: the number of tests, after each line where it differs from the line
/// before.
pub(super) fn hints(
    project: &OpenProject,
    document: &Document,
    range: Range,
    encoding: Encoding,
) -> Vec<InlayHint> {
    let DocumentContent::Code(listing) = &document.content else {
        return Vec::new();
    };
    let mut hints = Vec::new();
    let mut last = None;
    for line in line_number(range.start)..=line_number(range.end).min(document.text.line_count()) {
        let blocks: BlockSet = listing.blocks_with_code(line as usize - 1).collect();
        if document
            .text
            .line(line)
            .is_some_and(|code| code.starts_with(b"}"))
        {
            last = None;
        }
        if blocks.is_empty() {
            continue;
        }
        let tests = project.session().suite().running(&blocks).len();
        if last.replace(tests) != Some(tests) {
            let position = encoding.span_of_line(&document.text, line).end;
            hints.push(InlayHint {
                position,
                label: count(tests, "test").into(),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                tooltip: None,
                data: None,
            });
        }
    }
    hints
}
