//! Carries out what the user has chosen.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lsp_types::{ShowDocumentParams, ShowDocumentRequest};

use super::actions::{CommandTarget, EditorCommand};
use super::convert::{before_line, uri_of};
use super::runs::RunKind;
use super::server::Server;
use crate::base::paths;
use crate::model::TestSet;
use crate::syntax::LineMoves;
use crate::task::rerun::Rerun;

const NO_TEST: &str = "there is no Go test to run here";

/// Carries out a command for the project at `root`. `tests` are those of the subject's line.
pub(super) fn execute(
    server: &mut Server<'_>,
    root: &Path,
    command: EditorCommand,
    subject: &CommandTarget,
    mut tests: TestSet,
) -> Result<()> {
    let session = server.projects[root].session();
    let mut node = None;
    if let Some(key) = &subject.test {
        let found = session.loaded().coverage.find_node(&key.package, &key.name);
        let found = found.with_context(|| format!("{} is no longer recorded", key.name))?;
        tests = session.suite().under(found).iter().collect();
        node = Some(found);
    }
    match command {
        EditorCommand::Run => {
            ensure!(!tests.is_empty(), NO_TEST);
            let rerun = Rerun::of_tests(session, &tests).context(NO_TEST)?;
            server.start_run(root, RunKind::Rerun(rerun))
        }
        EditorCommand::RunAffected => server.start_run(root, RunKind::Affected),
        EditorCommand::Record => {
            server.start_run(root, RunKind::Rerun(Rerun::everything_with_facts()))
        }
        EditorCommand::Cancel => {
            server.run.as_ref().context("no test is running")?.cancel();
            Ok(())
        }
        EditorCommand::GoToTest => {
            let site = node.and_then(|node| session.loaded().definition(node));
            let site = site.context("that test's code was not found")?;
            let path = site
                .origin
                .on_disk()
                .context("that test's file is not on disk")?;
            let open = server.documents.get(path);
            let line = open.map_or(site.line, |open| {
                LineMoves::between(&site.text, &open.text).nearest_new_line(site.line)
            });
            ensure!(
                server.client.supports.show_document,
                "this editor cannot be sent to a file; the test is at {}:{line}",
                paths::from_root(path, root)
            );
            let uri = open.map_or_else(|| uri_of(path), |open| open.uri.clone());
            server
                .client
                .ask::<ShowDocumentRequest>(ShowDocumentParams {
                    uri,
                    external: None,
                    take_focus: Some(true),
                    selection: Some(before_line(line)),
                });
            Ok(())
        }
    }
}
