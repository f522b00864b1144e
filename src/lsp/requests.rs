//! Dispatches the editor's messages, and answers its requests.

use anyhow::{Context, Result};
use lsp_server::{ErrorCode, Message, Request, RequestId, Response};
use lsp_types::{
    CodeLensOptions, CodeLensParams, ExecuteCommandOptions, ExecuteCommandParams, Hover,
    HoverParams, InitializeResult, InlayHintParams, LogMessageNotification, LogMessageParams,
    LspNotificationMethod, LspRequestMethod as Method, MarkupContent, MarkupKind,
    MessageActionItem, MessageType, ServerCapabilities, ServerInfo, TextDocumentPositionParams,
    TextDocumentSyncKind, TextDocumentSyncOptions, Uri, WorkspaceFoldersServerCapabilities,
    WorkspaceOptions,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantNames;

use super::actions::{ActionContext, CommandTarget, EditorCommand, tests_of_line};
use super::commands::execute;
use super::convert::{line_number, path_of};
use super::document::Document;
use super::input::Event;
use super::params::{Capabilities, CodeActions, Initialize};
use super::runs::RunKind;
use super::server::{RECORD, Server, ServerExit};
use super::{hover, lenses_and_hints, notifications};
use crate::task::rerun::Rerun;

/// A request about one file.
enum FileRequest {
    Hover(TextDocumentPositionParams),
    Actions(CodeActions),
    Lenses(CodeLensParams),
    Hints(InlayHintParams),
    Execute {
        command: String,
        subject: CommandTarget,
    },
}

enum Reply {
    Now(Value),
    /// The request waits until its project has loaded.
    Later,
}

impl FileRequest {
    /// Parses a request. `None` for a method that noren does not answer.
    fn of(request: &Request) -> Result<Option<Self>> {
        let params = &request.params;
        Ok(Some(match Method::from(request.method.as_str()) {
            Method::TextDocumentHover => {
                Self::Hover(HoverParams::deserialize(params)?.text_document_position_params)
            }
            Method::TextDocumentCodeAction => Self::Actions(CodeActions::deserialize(params)?),
            Method::TextDocumentCodeLens => Self::Lenses(CodeLensParams::deserialize(params)?),
            Method::TextDocumentInlayHint => Self::Hints(InlayHintParams::deserialize(params)?),
            Method::WorkspaceExecuteCommand => {
                let params = ExecuteCommandParams::deserialize(params)?;
                let argument = params.arguments.iter().flatten().next();
                Self::Execute {
                    subject: CommandTarget::deserialize(argument.context("it has no argument")?)?,
                    command: params.command,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn uri(&self) -> &Uri {
        match self {
            Self::Hover(params) => &params.text_document.uri,
            Self::Actions(params) => &params.text_document.uri,
            Self::Lenses(params) => &params.text_document.uri,
            Self::Hints(params) => &params.text_document.uri,
            Self::Execute { subject, .. } => &subject.uri,
        }
    }
}

impl Reply {
    fn with(result: impl Serialize) -> Result<Self> {
        Ok(Self::Now(serde_json::to_value(result)?))
    }
}

/// Handles one event. Gives how the server ends, if the event ends it.
pub(super) fn handle(server: &mut Server<'_>, event: Event) -> Option<ServerExit> {
    match event {
        Event::Wake => {}
        Event::Closed => return Some(server.exit),
        Event::Malformed(why) => server.client.refuse_unread(&why),
        Event::Message(Message::Request(request)) => answer(server, request),
        Event::Message(Message::Notification(note)) => {
            if LspNotificationMethod::from(note.method.as_str()) == LspNotificationMethod::Exit {
                return Some(server.exit);
            }
            if server.client.is_initialized
                && let Err(error) = notifications::handle(server, &note)
            {
                server
                    .client
                    .notify::<LogMessageNotification>(LogMessageParams {
                        kind: MessageType::Error,
                        message: format!("noren: {}: {error:#}", note.method),
                    });
            }
        }
        Event::Message(Message::Response(response)) => record_if_chosen(server, response),
    }
    None
}

pub(super) fn answer_those_waiting(server: &mut Server<'_>) {
    for request in std::mem::take(&mut server.waiting) {
        answer(server, request);
    }
}

/// Starts a first recording, if this response accepts the offer of one.
fn record_if_chosen(server: &mut Server<'_>, response: Response) {
    if let Some(root) = server.questions.remove(&response.id)
        && let Ok(choice) = response.response_result
        && MessageActionItem::deserialize(choice).is_ok_and(|choice| choice.title == RECORD)
        && let Err(error) = server.start_run(&root, RunKind::Rerun(Rerun::everything_with_facts()))
    {
        server
            .client
            .say(MessageType::Warning, &format!("{error:#}"));
    }
}

fn answer(server: &mut Server<'_>, request: Request) {
    let id = request.id.clone();
    match Method::from(request.method.as_str()) {
        Method::Initialize if !server.client.is_initialized => {
            let params = Initialize::deserialize(&request.params).unwrap_or_default();
            initialize(server, id, params);
        }
        _ if !server.client.is_initialized => {
            server
                .client
                .refuse(id, ErrorCode::ServerNotInitialized, "send initialize first");
        }
        method if server.exit == ServerExit::ShutDown || method == Method::Initialize => {
            let why = format!("it is too late for {method}");
            server.client.refuse(id, ErrorCode::InvalidRequest, why);
        }
        Method::Shutdown => {
            server.exit = ServerExit::ShutDown;
            server.run = None;
            server.client.answer(id, ());
        }
        _ => answer_about_file(server, request),
    }
}

fn answer_about_file(server: &mut Server<'_>, request: Request) {
    let id = request.id.clone();
    let Some(question) = FileRequest::of(&request).transpose() else {
        let why = format!("noren does not answer {}", request.method);
        return server.client.refuse(id, ErrorCode::MethodNotFound, why);
    };
    match question.and_then(|question| reply_to(server, question)) {
        Ok(Reply::Now(result)) => server.client.answer(id, result),
        Ok(Reply::Later) => server.waiting.push(request),
        Err(error) => server
            .client
            .refuse(id, ErrorCode::InvalidParams, format!("{error:#}")),
    }
}

fn initialize(server: &mut Server<'_>, id: RequestId, params: Initialize) {
    let capabilities = Capabilities::deserialize(params.capabilities).unwrap_or_default();
    server.client.initialize(capabilities);
    let result = InitializeResult {
        capabilities: own_capabilities(server),
        server_info: Some(ServerInfo {
            name: "noren".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        }),
    };
    server.client.answer(id, result);
    server.configure(&params.initialization_options);
    notifications::open_folders(server, &params.workspace_folders.unwrap_or_default());
    if let Some(root) = params.root_uri.as_ref().and_then(path_of) {
        server.open_project(&root);
    }
}

fn own_capabilities(server: &Server<'_>) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Incremental),
        ..TextDocumentSyncOptions::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(true.into()),
    };
    ServerCapabilities {
        position_encoding: Some(server.client.encoding.kind()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions::default()),
        inlay_hint_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: EditorCommand::VARIANTS
                .iter()
                .map(ToString::to_string)
                .collect(),
            ..ExecuteCommandOptions::default()
        }),
        workspace: Some(WorkspaceOptions {
            workspace_folders: Some(folders),
            ..WorkspaceOptions::default()
        }),
        ..ServerCapabilities::default()
    }
}

fn reply_to(server: &mut Server<'_>, question: FileRequest) -> Result<Reply> {
    let uri = question.uri();
    let path = path_of(uri);
    let Some((root, path)) = path.and_then(|path| Some((server.open_project(&path)?, path))) else {
        return Reply::with(());
    };
    let project = &server.projects[&root];
    let mut closed = None;
    let document = match server.documents.get_mut(&path) {
        Some(document) => document,
        None => closed.insert(Document::new(
            path.clone(),
            uri.clone(),
            std::fs::read(&path).unwrap_or_default(),
        )),
    };
    // What is said of a test is mostly its advice.
    if !project.is_loaded() || (document.is_of_tests() && !project.has_findings()) {
        return Ok(Reply::Later);
    }
    document.update(project);
    let document = closed.as_ref().unwrap_or_else(|| &server.documents[&path]);

    let encoding = server.client.encoding;
    match question {
        FileRequest::Hover(params) => {
            let line = line_number(params.position);
            let text = hover::hover(project, &server.documents, document, line);
            Reply::with(text.map(|value| Hover {
                contents: MarkupContent::new(MarkupKind::Markdown, value).into(),
                range: None,
            }))
        }
        FileRequest::Actions(params) => {
            let situation = ActionContext {
                project,
                document,
                open: &server.documents,
                is_running: server.run.is_some(),
            };
            let mut actions = situation.actions(line_number(params.range.start));
            // On saving, an editor applies whatever it gets for the kinds that it names.
            if let Some(kinds) = params.context.only {
                actions.retain(|action| {
                    action
                        .kind
                        .as_ref()
                        .is_some_and(|kind| kinds.contains(kind))
                });
            }
            Reply::with(actions)
        }
        FileRequest::Lenses(_) if server.settings.code_lenses => {
            Reply::with(lenses_and_hints::lenses(project, document, encoding))
        }
        FileRequest::Hints(params) if server.settings.inlay_hints => Reply::with(
            lenses_and_hints::hints(project, document, params.range, encoding),
        ),
        FileRequest::Lenses(_) | FileRequest::Hints(_) => Ok(Reply::Now(Value::Array(Vec::new()))),
        FileRequest::Execute { command, subject } => {
            let command = command
                .parse()
                .with_context(|| format!("noren has no command {command}"))?;
            let tests = subject
                .line
                .map(|line| tests_of_line(project, document, line));
            if let Err(error) = execute(server, &root, command, &subject, tests.unwrap_or_default())
            {
                server
                    .client
                    .say(MessageType::Warning, &format!("{error:#}"));
            }
            Reply::with(())
        }
    }
}
