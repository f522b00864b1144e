//! Takes each message of the editor's to what answers it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantNames;

use super::actions::{Command, Situation, Subject, tests_of_line};
use super::client::Tone;
use super::commands::execute;
use super::convert::{Position, Span, path_of};
use super::document::Document;
use super::input::Event;
use super::runs::Job;
use super::server::{Ending, RECORD, Server};
use super::{extras, hover};
use crate::task::rerun::Rerun;

const INCREMENTAL_SYNC: u8 = 2;

/// What a request about one file asks.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params")]
enum Question {
    #[serde(rename = "textDocument/hover")]
    Hover { position: Position },
    #[serde(rename = "textDocument/codeAction")]
    Actions {
        range: Span,
        #[serde(default)]
        context: Value,
    },
    #[serde(rename = "textDocument/codeLens")]
    Lenses {},
    #[serde(rename = "textDocument/inlayHint")]
    Hints { range: Span },
    #[serde(rename = "workspace/executeCommand")]
    Execute {
        command: String,
        arguments: [Subject; 1],
    },
}

const QUESTIONS: [&str; 5] = [
    "textDocument/hover",
    "textDocument/codeAction",
    "textDocument/codeLens",
    "textDocument/inlayHint",
    "workspace/executeCommand",
];

#[derive(Deserialize)]
struct TextChange {
    range: Option<Span>,
    text: String,
}

enum Reply {
    Now(Value),
    /// When the project has loaded.
    Later,
}

/// Gives the ending, if this is the end.
pub(super) fn handle(server: &mut Server<'_>, event: Event) -> Option<Ending> {
    match event {
        Event::Wake => {}
        Event::Closed => return Some(server.ending),
        Event::Malformed(why) => server.client.refuse_unread(&why),
        Event::Message(Message::Request(request)) => answer(server, request),
        Event::Message(Message::Notification(note)) if note.method == "exit" => {
            return Some(server.ending);
        }
        Event::Message(Message::Notification(note)) => {
            if server.client.is_known()
                && let Err(error) = take_note(server, &note)
            {
                let message = format!("noren: {}: {error:#}", note.method);
                server.client.notify(
                    "window/logMessage",
                    json!({"type": Tone::Error as u8, "message": message}),
                );
            }
        }
        Event::Message(Message::Response(response)) => {
            if let Some(root) = server.questions.remove(&response.id)
                && response
                    .response_result
                    .is_ok_and(|choice| choice["title"] == RECORD)
                && let Err(error) =
                    server.start_run(&root, Job::Rerun(Rerun::everything_with_facts()))
            {
                server.client.say(Tone::Warning, &format!("{error:#}"));
            }
        }
    }
    None
}

pub(super) fn answer_those_waiting(server: &mut Server<'_>) {
    for request in std::mem::take(&mut server.waiting) {
        answer(server, request);
    }
}

fn answer(server: &mut Server<'_>, request: Request) {
    let id = request.id.clone();
    match request.method.as_str() {
        "initialize" if !server.client.is_known() => initialize(server, id, &request.params),
        _ if !server.client.is_known() => {
            server
                .client
                .refuse(id, ErrorCode::ServerNotInitialized, "send initialize first");
        }
        method if server.ending == Ending::ShutDown || method == "initialize" => {
            server.client.refuse(
                id,
                ErrorCode::InvalidRequest,
                format!("it is too late for {method}"),
            );
        }
        "shutdown" => {
            server.ending = Ending::ShutDown;
            server.run = None;
            server.client.answer(id, Value::Null);
        }
        method if !QUESTIONS.contains(&method) => {
            server.client.refuse(
                id,
                ErrorCode::MethodNotFound,
                format!("noren does not answer {method}"),
            );
        }
        _ => match reply_to(server, &request) {
            Ok(Reply::Now(result)) => server.client.answer(id, result),
            Ok(Reply::Later) => server.waiting.push(request),
            Err(error) => server
                .client
                .refuse(id, ErrorCode::InvalidParams, format!("{error:#}")),
        },
    }
}

fn initialize(server: &mut Server<'_>, id: RequestId, parameters: &Value) {
    server.client.meet(parameters["capabilities"].clone());
    let capabilities = json!({
        "positionEncoding": server.client.encoding.name(),
        "textDocumentSync": {"openClose": true, "change": INCREMENTAL_SYNC},
        "hoverProvider": true,
        "codeActionProvider": true,
        "codeLensProvider": {},
        "inlayHintProvider": true,
        "executeCommandProvider": {"commands": Command::VARIANTS},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    let about = json!({"name": "noren", "version": env!("CARGO_PKG_VERSION")});
    server.client.answer(
        id,
        json!({"capabilities": capabilities, "serverInfo": about}),
    );
    server.configure(&parameters["initializationOptions"]);
    open_folders(server, &parameters["workspaceFolders"]);
    if let Some(root) = parameters["rootUri"].as_str().and_then(path_of) {
        server.open_project(&root);
    }
}

/// A module further in is opened with its first file.
fn open_folders(server: &mut Server<'_>, folders: &Value) {
    for folder in folders_in(folders) {
        server.open_project(&folder);
    }
}

fn folders_in(list: &Value) -> Vec<PathBuf> {
    let folders = list.as_array().into_iter().flatten();
    folders
        .filter_map(|folder| path_of(folder["uri"].as_str()?))
        .collect()
}

fn take_note(server: &mut Server<'_>, note: &Notification) -> Result<()> {
    let parameters = &note.params;
    let uri = parameters["textDocument"]["uri"]
        .as_str()
        .unwrap_or_default();
    match (note.method.as_str(), path_of(uri)) {
        ("textDocument/didOpen", Some(path)) => {
            let text = String::deserialize(&parameters["textDocument"]["text"])?;
            server.open_project(&path);
            server.documents.insert(
                path.clone(),
                Document::new(path, uri.to_owned(), text.into()),
            );
        }
        ("textDocument/didChange", Some(path)) => {
            let document = server.documents.get_mut(&path).context("it is not open")?;
            for change in Vec::<TextChange>::deserialize(&parameters["contentChanges"])? {
                let mut bytes = document.text.bytes().to_vec();
                let offset =
                    |position: Position| server.client.encoding.offset(&document.text, position);
                let start = change.range.map_or(0, |range| offset(range.start));
                let end = change.range.map_or(bytes.len(), |range| offset(range.end));
                bytes.splice(start..end.max(start), change.text.into_bytes());
                document.set_text(bytes);
            }
        }
        ("textDocument/didClose", Some(path)) => drop(server.documents.remove(&path)),
        ("workspace/didChangeConfiguration", _) => server.configure(&parameters["settings"]),
        ("workspace/didChangeWorkspaceFolders", _) => {
            for folder in folders_in(&parameters["event"]["removed"]) {
                server.projects.retain(|root, _| !root.starts_with(&folder));
            }
            for document in server.documents.values_mut() {
                document.forget();
            }
            open_folders(server, &parameters["event"]["added"]);
        }
        ("window/workDoneProgress/cancel", _) => {
            if let Some(run) = server
                .run
                .as_ref()
                .filter(|run| run.has_token(&parameters["token"]))
            {
                run.cancel();
            }
        }
        ("$/cancelRequest", _) => {
            let id = RequestId::deserialize(&parameters["id"])?;
            for request in server.waiting.extract_if(.., |request| request.id == id) {
                server
                    .client
                    .refuse(request.id, ErrorCode::RequestCanceled, "cancelled");
            }
            return Ok(());
        }
        _ => return Ok(()),
    }
    server.has_news = true;
    Ok(())
}

fn reply_to(server: &mut Server<'_>, request: &Request) -> Result<Reply> {
    let question =
        Question::deserialize(json!({"method": request.method, "params": request.params}))?;
    let uri = match &question {
        Question::Execute {
            arguments: [subject],
            ..
        } => &subject.uri,
        _ => request.params["textDocument"]["uri"]
            .as_str()
            .context("it names no document")?,
    };
    let path = path_of(uri);
    let Some((root, path)) = path.and_then(|path| Some((server.open_project(&path)?, path))) else {
        return Ok(Reply::Now(Value::Null));
    };
    let project = &server.projects[&root];
    let mut closed = None;
    let document = match server.documents.get_mut(&path) {
        Some(document) => document,
        None => closed.insert(Document::new(
            path.clone(),
            uri.to_owned(),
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
    Ok(Reply::Now(match question {
        Question::Hover { position } => {
            let words = hover::hover(project, &server.documents, document, position.line_number());
            json!(words.map(|words| json!({"contents": {"kind": "markdown", "value": words}})))
        }
        Question::Actions { range, context } => {
            let situation = Situation {
                project,
                document,
                open: &server.documents,
                is_running: server.run.is_some(),
            };
            let mut actions = situation.actions(range.start.line_number());
            // On saving, an editor applies whatever it gets for the kinds that it names.
            if let Some(kinds) = context["only"].as_array() {
                actions.retain(|action| kinds.contains(&action["kind"]));
            }
            actions.into()
        }
        Question::Lenses {} if server.settings.code_lenses => {
            extras::lenses(project, document, encoding).into()
        }
        Question::Hints { range } if server.settings.inlay_hints => {
            extras::hints(project, document, range, encoding).into()
        }
        Question::Lenses {} | Question::Hints { .. } => json!([]),
        Question::Execute {
            command,
            arguments: [subject],
        } => {
            let command = command
                .parse()
                .with_context(|| format!("noren has no command {command}"))?;
            let tests = subject
                .line
                .map(|line| tests_of_line(project, document, line));
            if let Err(error) = execute(server, &root, command, &subject, tests.unwrap_or_default())
            {
                server.client.say(Tone::Warning, &format!("{error:#}"));
            }
            Value::Null
        }
    }))
}
