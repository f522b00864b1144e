//! The editor: what it can do, and the one way to write to it.

use std::io::{self, Write};

use lsp_server::{ErrorCode, Message, RequestId, Response};
use lsp_types::{
    MessageType, Notification, PositionEncodingKind, Request, ShowMessageNotification,
    ShowMessageParams,
};
use serde::Serialize;
use serde_json::json;

use super::convert::Encoding;
use super::params::Capabilities;
use crate::base::text;

const LONGEST_ERROR: usize = 300;

#[derive(Default)]
pub(super) struct Client {
    pub is_initialized: bool,
    pub encoding: Encoding,
    pub supports: Supports,
    requests_sent: i32,
}

/// The optional requests that the editor takes.
#[derive(Default)]
pub(super) struct Supports {
    pub progress: bool,
    pub show_document: bool,
    pub code_lens_refresh: bool,
    pub inlay_hint_refresh: bool,
}

impl Client {
    pub fn initialize(&mut self, capabilities: Capabilities) {
        let general = capabilities.general.unwrap_or_default();
        let encodings = general.position_encodings.unwrap_or_default();
        if encodings.contains(&PositionEncodingKind::UTF8) {
            self.encoding = Encoding::Utf8;
        }
        let window = capabilities.window.unwrap_or_default();
        let workspace = capabilities.workspace.unwrap_or_default();
        let code_lens = workspace.code_lens.unwrap_or_default();
        let inlay_hint = workspace.inlay_hint.unwrap_or_default();
        self.supports = Supports {
            progress: window.work_done_progress == Some(true),
            show_document: window.show_document.is_some_and(|show| show.support),
            code_lens_refresh: code_lens.refresh_support == Some(true),
            inlay_hint_refresh: inlay_hint.refresh_support == Some(true),
        };
        self.is_initialized = true;
    }

    pub fn answer(&self, id: RequestId, result: impl Serialize) {
        send(Response::new_ok(id, result));
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, why: impl ToString) {
        send(Response::new_err(id, code as i32, why.to_string()));
    }

    /// Answers a message that could not be read. lsp-server cannot write an answer that has no id.
    pub fn refuse_unread(&self, why: &str) {
        let message = text::truncate(why, LONGEST_ERROR);
        let error = json!({"code": ErrorCode::ParseError as i32, "message": message});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        let mut out = io::stdout().lock();
        let _ =
            write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        send(lsp_server::Notification::new(N::METHOD.to_string(), params));
    }

    pub fn ask<R: Request>(&mut self, params: R::Params) -> RequestId {
        self.requests_sent += 1;
        let id = RequestId::from(self.requests_sent);
        send(lsp_server::Request::new(
            id.clone(),
            R::METHOD.to_string(),
            params,
        ));
        id
    }

    pub fn say(&self, kind: MessageType, words: &str) {
        let message = format!("noren: {}", text::printable(words));
        self.notify::<ShowMessageNotification>(ShowMessageParams { kind, message });
    }
}

/// Writes a message to the editor. Errors are ignored: a client that is gone closes the input too,
/// and that ends the server.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}
