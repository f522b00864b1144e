//! Changes to test files, which the editor makes and can undo.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use lsp_types::{Range, TextEdit, Uri, WorkspaceEdit};
use similar::{Algorithm, DiffTag};

use super::convert::{before_line, start_of_line, uri_of};
use super::document::{Document, Documents, TestInDocument};
use super::project::OpenProject;
use crate::base::text::without_indent;
use crate::model::TestSet;
use crate::query::deletion;
use crate::query::prune::Candidate;
use crate::syntax::{KEEP_MARK, SourceText, package_name};

/// The edit that deletes a test, with the helpers and imports that only it needed.
pub(super) fn deleting(
    project: &OpenProject,
    candidate: &Candidate,
    open: &Documents,
) -> Result<WorkspaceEdit> {
    let session = project.session();
    let options = &project
        .prune_report()
        .context("there is no advice")?
        .options;
    let deletion = deletion::of_candidate(&session.without_diff(), options, candidate)?;
    ensure!(
        deletion.tests() == TestSet::from_iter([candidate.test]),
        "it cannot be deleted alone"
    );
    let root = &session.loaded().root;

    let mut changes = HashMap::new();
    for file in &deletion.files {
        let path = root.join(&file.name);
        let document = open.get(&path);
        let is_saved =
            document.is_none_or(|document| document.text.lines().eq(file.before.lines()));
        ensure!(is_saved, "{} has unsaved edits", file.name);
        // An editor cannot undo the removal of a file.
        let emptied =
            SourceText::new(format!("package {}\n", package_name(file.before.bytes())).into());
        let edits = line_edits(&file.before, file.after.as_ref().unwrap_or(&emptied));
        changes.insert(
            document.map_or_else(|| uri_of(&path), |document| document.uri.clone()),
            edits,
        );
    }
    Ok(workspace_edit(changes))
}

pub(super) fn keeping(document: &Document, test: &TestInDocument<'_>) -> WorkspaceEdit {
    let line = *test.lines.start();
    let code = document.text.line(line).unwrap_or_default();
    let indentation = String::from_utf8_lossy(&code[..without_indent(code).start]);
    let ending = if document.text.bytes().contains(&b'\r') {
        "\r\n"
    } else {
        "\n"
    };
    let edit = TextEdit {
        range: before_line(line),
        new_text: format!("{indentation}{KEEP_MARK}{ending}"),
    };
    workspace_edit(HashMap::from([(document.uri.clone(), vec![edit])]))
}

fn workspace_edit(changes: HashMap<Uri, Vec<TextEdit>>) -> WorkspaceEdit {
    WorkspaceEdit {
        changes: Some(changes),
        ..WorkspaceEdit::default()
    }
}

/// The edits that turn `before` into `after`. They replace whole lines, so that no column need be
/// counted.
fn line_edits(before: &SourceText, after: &SourceText) -> Vec<TextEdit> {
    let old: Vec<&[u8]> = before.lines().collect();
    let new: Vec<&[u8]> = after.lines().collect();
    let mut edits = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        if change.tag() == DiffTag::Equal {
            continue;
        }
        let line_of = |row: usize| row as u32 + 1;
        let removed = change.old_range();
        let added = change.new_range();
        let range = Range {
            start: start_of_line(line_of(removed.start)),
            end: start_of_line(line_of(removed.end)),
        };
        let bytes = &after.bytes()
            [after.line_start(line_of(added.start))..after.line_start(line_of(added.end))];
        edits.push(TextEdit::new(
            range,
            String::from_utf8_lossy(bytes).into_owned(),
        ));
    }
    edits
}
