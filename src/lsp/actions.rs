//! What can be done on a line, and the commands that do it.

use itertools::Itertools;
use lsp_types::{CodeAction, CodeActionDisabled, CodeActionKind, Uri};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::document::{Document, DocumentContent, Documents, valid_candidate};
use super::edits;
use super::hover::most_telling;
use super::project::OpenProject;
use crate::base::text::{self, count};
use crate::model::{NodeId, TestId, TestKey, TestSet};
use crate::query::prune::Grade;

const TESTS_TO_GO_TO: usize = 3;

/// The one argument of every command: the file, line or test that it applies to. It holds names and
/// no ids, as a reload may come before the command is chosen.
#[derive(Serialize, Deserialize)]
pub(super) struct CommandTarget {
    pub uri: Uri,
    /// The line, counted from 1 in the editor's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<TestKey>,
}

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
pub(super) enum EditorCommand {
    /// Runs the subject's test, or else the tests of its line.
    #[strum(serialize = "noren.run")]
    Run,
    #[strum(serialize = "noren.runAffected")]
    RunAffected,
    #[strum(serialize = "noren.record")]
    Record,
    #[strum(serialize = "noren.cancel")]
    Cancel,
    #[strum(serialize = "noren.goToTest")]
    GoToTest,
}

pub(super) struct ActionContext<'a> {
    pub project: &'a OpenProject,
    pub document: &'a Document,
    pub open: &'a Documents,
    pub is_running: bool,
}

impl EditorCommand {
    pub fn with(self, title: &str, subject: &CommandTarget) -> lsp_types::Command {
        let name: &str = self.into();
        lsp_types::Command {
            title: text::printable(title).into_owned(),
            tooltip: None,
            command: name.to_owned(),
            arguments: Some(vec![json!(subject)]),
        }
    }
}

impl CommandTarget {
    pub fn of_test(project: &OpenProject, document: &Document, node: NodeId) -> Self {
        Self {
            uri: document.uri.clone(),
            line: None,
            test: Some(project.session().loaded().coverage.key(node)),
        }
    }
}

/// The tests that run a line of code, or that are written on it.
pub(super) fn tests_of_line(project: &OpenProject, document: &Document, line: u32) -> TestSet {
    let suite = project.session().suite();
    match &document.content {
        DocumentContent::Unknown => TestSet::default(),
        DocumentContent::Code(listing) => {
            suite.running(&listing.blocks((line as usize).saturating_sub(1)))
        }
        DocumentContent::Tests { .. } => document
            .tests_at(line)
            .iter()
            .flat_map(|one| suite.under(one.node))
            .collect(),
    }
}

impl ActionContext<'_> {
    pub fn actions(&self, line: u32) -> Vec<CodeAction> {
        let Self {
            project, document, ..
        } = *self;
        let session = project.session();
        let suite = session.suite();
        let here = CommandTarget {
            uri: document.uri.clone(),
            line: Some(line),
            test: None,
        };
        let mut actions = Vec::new();
        if self.is_running {
            actions.push(action(
                EditorCommand::Cancel,
                "Cancel the run of the tests",
                &here,
            ));
        }
        if !project.has_recording() {
            actions.push(action(
                EditorCommand::Record,
                "Run all tests, and record their coverage",
                &here,
            ));
            return actions;
        }

        let tests = tests_of_line(project, document, line);
        let written = document.tests_at(line);
        let of_test =
            |test: TestId| CommandTarget::of_test(project, document, suite.tests[test].node);
        if let [one] = &written[..] {
            let title = format!("Run {}", suite.coverage.nodes[one.node].entry.label());
            actions.push(action(
                EditorCommand::Run,
                &title,
                &CommandTarget::of_test(project, document, one.node),
            ));
        } else if !tests.is_empty() {
            actions.push(action(
                EditorCommand::Run,
                &format!("Run the {} of this line", count(tests.len(), "test")),
                &here,
            ));
        }
        actions.push(action(
            EditorCommand::RunAffected,
            "Run the tests that my edits affect",
            &here,
        ));
        if written.is_empty() {
            for test in most_telling(session, &tests, TESTS_TO_GO_TO) {
                actions.push(action(
                    EditorCommand::GoToTest,
                    &format!("Go to {}", suite.label(test)),
                    &of_test(test),
                ));
            }
        }

        if let [one] = &written[..]
            && let Ok(test) = tests.iter().exactly_one()
            && let Some(candidate) = valid_candidate(project, self.open, test)
        {
            let stand_in = suite.label(candidate.stand_in);
            actions.push(action(
                EditorCommand::GoToTest,
                &format!("Go to its stand-in, {stand_in}"),
                &of_test(candidate.stand_in),
            ));
            if candidate.grade == Grade::Copy && candidate.goes_with.is_none() {
                let mut delete = fix(&format!(
                    "Delete this copy of {stand_in} (not proven by a run)"
                ));
                match edits::deleting(project, candidate, self.open) {
                    Ok(edit) => delete.edit = Some(edit),
                    Err(error) => {
                        delete.disabled = Some(CodeActionDisabled::new(format!("{error:#}")))
                    }
                }
                actions.push(delete);
            }
            let mut keep = fix("Keep this test, with //noren:keep");
            keep.edit = Some(edits::keeping(document, one));
            actions.push(keep);
        }
        actions
    }
}

fn action(command: EditorCommand, title: &str, subject: &CommandTarget) -> CodeAction {
    CodeAction {
        title: text::printable(title).into_owned(),
        command: Some(command.with(title, subject)),
        ..CodeAction::default()
    }
}

fn fix(title: &str) -> CodeAction {
    CodeAction {
        title: text::printable(title).into_owned(),
        kind: Some(CodeActionKind::QuickFix),
        ..CodeAction::default()
    }
}
