//! Acts on the editor's notifications.

use anyhow::{Context, Result};
use lsp_server::{ErrorCode, Notification, RequestId};
use lsp_types::{
    CancelParams, DidChangeConfigurationParams, DidCloseTextDocumentParams, Id,
    LspNotificationMethod as Method, TextDocumentContentChangeEvent as Change,
    WorkDoneProgressCancelParams,
};
use serde::Deserialize;

use super::convert::path_of;
use super::document::Document;
use super::params::{DidChange, DidChangeFolders, DidOpen, Folder, FolderChanges, OpenedDocument};
use super::server::Server;

pub(super) fn handle(server: &mut Server<'_>, notification: &Notification) -> Result<()> {
    let params = &notification.params;
    match Method::from(notification.method.as_str()) {
        Method::TextDocumentDidOpen => open(server, DidOpen::deserialize(params)?.text_document),
        Method::TextDocumentDidChange => change(server, DidChange::deserialize(params)?)?,
        Method::TextDocumentDidClose => {
            let document = DidCloseTextDocumentParams::deserialize(params)?.text_document;
            if let Some(path) = path_of(&document.uri) {
                server.documents.remove(&path);
            }
        }
        Method::WorkspaceDidChangeConfiguration => {
            server.configure(&DidChangeConfigurationParams::deserialize(params)?.settings);
        }
        Method::WorkspaceDidChangeWorkspaceFolders => {
            change_folders(server, &DidChangeFolders::deserialize(params)?.event);
        }
        Method::WindowWorkDoneProgressCancel => {
            let token = WorkDoneProgressCancelParams::deserialize(params)?.token;
            if let Some(run) = server.run.as_ref().filter(|run| run.has_token(&token)) {
                run.cancel();
            }
        }
        Method::CancelRequest => {
            cancel_request(server, CancelParams::deserialize(params)?.id);
            return Ok(());
        }
        _ => return Ok(()),
    }
    server.needs_publishing = true;
    Ok(())
}

/// Opens the project of each folder. A module further in is opened with its first file.
pub(super) fn open_folders(server: &mut Server<'_>, folders: &[Folder]) {
    for path in folders.iter().filter_map(|folder| path_of(&folder.uri)) {
        server.open_project(&path);
    }
}

fn open(server: &mut Server<'_>, OpenedDocument { uri, text }: OpenedDocument) {
    if let Some(path) = path_of(&uri) {
        server.open_project(&path);
        let document = Document::new(path.clone(), uri, text.into());
        server.documents.insert(path, document);
    }
}

fn change(server: &mut Server<'_>, params: DidChange) -> Result<()> {
    let Some(path) = path_of(&params.text_document.uri) else {
        return Ok(());
    };
    let document = server.documents.get_mut(&path).context("it is not open")?;
    for change in params.content_changes {
        let bytes = match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => whole.text.into_bytes(),
            Change::TextDocumentContentChangePartial(part) => {
                let encoding = server.client.encoding;
                let start = encoding.offset(&document.text, part.range.start);
                let end = encoding.offset(&document.text, part.range.end);
                let mut bytes = document.text.bytes().to_vec();
                bytes.splice(start..end.max(start), part.text.into_bytes());
                bytes
            }
        };
        document.set_text(bytes);
    }
    Ok(())
}

fn change_folders(server: &mut Server<'_>, changes: &FolderChanges) {
    for removed in changes
        .removed
        .iter()
        .filter_map(|folder| path_of(&folder.uri))
    {
        server
            .projects
            .retain(|root, _| !root.starts_with(&removed));
    }
    for document in server.documents.values_mut() {
        document.forget();
    }
    open_folders(server, &changes.added);
}

fn cancel_request(server: &mut Server<'_>, id: Id) {
    let id = match id {
        Id::Int(number) => RequestId::from(number),
        Id::String(text) => RequestId::from(text),
    };
    for request in server.waiting.extract_if(.., |request| request.id == id) {
        server
            .client
            .refuse(request.id, ErrorCode::RequestCanceled, "cancelled");
    }
}
