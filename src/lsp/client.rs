//! The editor: what it can do, and the one way to write to it.

use std::io::{self, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use super::convert::Encoding;
use crate::base::text;

const LONGEST_COMPLAINT: usize = 300;

#[derive(Default)]
pub(super) struct Client {
    /// `None` until it has introduced itself.
    capabilities: Option<Value>,
    pub encoding: Encoding,
    requests_sent: i32,
}

/// As the protocol numbers them.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Error = 1,
    Warning = 2,
    Plain = 3,
}

impl Client {
    pub fn meet(&mut self, capabilities: Value) {
        let offered = capabilities["general"]["positionEncodings"].as_array();
        if offered.is_some_and(|offered| offered.contains(&json!("utf-8"))) {
            self.encoding = Encoding::Utf8;
        }
        self.capabilities = Some(capabilities);
    }

    pub fn is_known(&self) -> bool {
        self.capabilities.is_some()
    }

    /// `capability` is a JSON pointer.
    pub fn can(&self, capability: &str) -> bool {
        let stated = self
            .capabilities
            .as_ref()
            .and_then(|all| all.pointer(capability));
        stated == Some(&Value::Bool(true))
    }

    pub fn answer(&self, id: RequestId, result: Value) {
        send(Response::new_ok(id, result));
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, why: impl ToString) {
        send(Response::new_err(id, code as i32, why.to_string()));
    }

    /// lsp-server cannot write an answer that has no id.
    pub fn refuse_unread(&self, why: &str) {
        let error = json!({"code": ErrorCode::ParseError as i32, "message": text::fit(why, LONGEST_COMPLAINT)});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        let mut out = io::stdout().lock();
        let _ =
            write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
    }

    pub fn notify(&self, method: &str, parameters: Value) {
        send(Notification::new(method.to_owned(), parameters));
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> RequestId {
        self.requests_sent += 1;
        let id = RequestId::from(self.requests_sent);
        send(Request::new(id.clone(), method.to_owned(), parameters));
        id
    }

    pub fn say(&self, tone: Tone, words: &str) {
        let message = format!("noren: {}", text::clean(words));
        self.notify(
            "window/showMessage",
            json!({"type": tone as u8, "message": message}),
        );
    }
}

/// A client that is gone closes the input too, and that ends the server.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}
