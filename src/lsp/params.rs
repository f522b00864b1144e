//! The parts of the editor's messages that noren reads.
//!
//! The protocol's own types refuse a message that lacks any required field, such as a document's
//! `version`. These need only what noren uses, and a test holds them against the protocol's.

use lsp_types::{
    CodeActionKind, CodeLensWorkspaceClientCapabilities, GeneralClientCapabilities,
    InlayHintWorkspaceClientCapabilities, LspAny, Range, TextDocumentContentChangeEvent,
    TextDocumentIdentifier, Uri, WindowClientCapabilities,
};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Initialize {
    /// A [`Capabilities`], which is read apart so that a fault in it loses nothing else.
    pub capabilities: LspAny,
    pub initialization_options: LspAny,
    pub workspace_folders: Option<Vec<Folder>>,
    pub root_uri: Option<Uri>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Capabilities {
    pub general: Option<GeneralClientCapabilities>,
    pub window: Option<WindowClientCapabilities>,
    pub workspace: Option<WorkspaceCapabilities>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WorkspaceCapabilities {
    pub code_lens: Option<CodeLensWorkspaceClientCapabilities>,
    pub inlay_hint: Option<InlayHintWorkspaceClientCapabilities>,
}

#[derive(Deserialize)]
pub(super) struct Folder {
    pub uri: Uri,
}

#[derive(Deserialize)]
pub(super) struct DidChangeFolders {
    pub event: FolderChanges,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FolderChanges {
    pub added: Vec<Folder>,
    pub removed: Vec<Folder>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DidOpen {
    pub text_document: OpenedDocument,
}

#[derive(Deserialize)]
pub(super) struct OpenedDocument {
    pub uri: Uri,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DidChange {
    pub text_document: TextDocumentIdentifier,
    pub content_changes: Vec<TextDocumentContentChangeEvent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CodeActions {
    pub text_document: TextDocumentIdentifier,
    pub range: Range,
    #[serde(default)]
    pub context: CodeActionFilter,
}

#[derive(Default, Deserialize)]
pub(super) struct CodeActionFilter {
    pub only: Option<Vec<CodeActionKind>>,
}

#[cfg(test)]
mod tests {
    use lsp_types::{
        ClientCapabilities, CodeActionContext, CodeActionParams, DidChangeTextDocumentParams,
        DidChangeWorkspaceFoldersParams, DidOpenTextDocumentParams, InitializeParams,
        TextDocumentItem, VersionedTextDocumentIdentifier, WorkspaceClientCapabilities,
        WorkspaceFolder, WorkspaceFoldersChangeEvent, WorkspaceFoldersInitializeParams,
    };
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    use super::*;

    fn read_as<T: DeserializeOwned>(message: impl Serialize) -> T {
        serde_json::from_value(serde_json::to_value(message).unwrap()).unwrap()
    }

    fn folders() -> Vec<WorkspaceFolder> {
        vec![WorkspaceFolder::new("file:///m".into(), "m".to_owned())]
    }

    #[test]
    fn the_protocols_initialize_is_read() {
        let initialize: Initialize = read_as(InitializeParams {
            capabilities: ClientCapabilities {
                general: Some(Default::default()),
                window: Some(Default::default()),
                workspace: Some(WorkspaceClientCapabilities {
                    code_lens: Some(Default::default()),
                    inlay_hint: Some(Default::default()),
                    ..Default::default()
                }),
                ..Default::default()
            },
            initialization_options: Some(true.into()),
            workspace_folders_initialize_params: WorkspaceFoldersInitializeParams {
                workspace_folders: Some(folders().into()),
            },
            ..Default::default()
        });
        assert_eq!(initialize.initialization_options, true);
        assert_eq!(initialize.workspace_folders.unwrap().len(), 1);
        let capabilities: Capabilities = read_as(initialize.capabilities);
        assert!(capabilities.general.is_some() && capabilities.window.is_some());
        let workspace = capabilities.workspace.unwrap();
        assert!(workspace.code_lens.is_some() && workspace.inlay_hint.is_some());
    }

    #[test]
    fn the_protocols_other_messages_are_read() {
        let event = WorkspaceFoldersChangeEvent::new(folders(), folders());
        let DidChangeFolders { event } = read_as(DidChangeWorkspaceFoldersParams { event });
        assert_eq!((event.added.len(), event.removed.len()), (1, 1));

        let uri = Uri::from("file:///m/a.go");
        let item = TextDocumentItem::new(uri.clone(), lsp_types::LanguageKind::Go, 1, "x".into());
        let opened: DidOpen = read_as(DidOpenTextDocumentParams::new(item));
        assert_eq!(opened.text_document.text, "x");

        let document = TextDocumentIdentifier { uri };
        let versioned = VersionedTextDocumentIdentifier::new(2, document.clone());
        let changed: DidChange = read_as(DidChangeTextDocumentParams::new(versioned, Vec::new()));
        assert_eq!(changed.text_document, document);

        let actions: CodeActions = read_as(CodeActionParams {
            text_document: document,
            range: Range::default(),
            context: CodeActionContext {
                only: Some(vec![CodeActionKind::QuickFix]),
                ..Default::default()
            },
            work_done_progress_params: Default::default(),
            partial_result_params: Default::default(),
        });
        assert_eq!(actions.context.only.unwrap(), [CodeActionKind::QuickFix]);
    }
}
