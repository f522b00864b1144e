//! A plain client of `noren lsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

const DEADLINE: Duration = Duration::from_secs(120);

pub struct Editor {
    pub server: Child,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// Those that came while another was awaited.
    pub unread: Vec<Value>,
    requests: u64,
}

pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}

impl Editor {
    /// `parameters` are those of `initialize`. Anything but protocol on the server's output ends its messages.
    pub fn start(command: &mut Command, parameters: Value) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                let length: usize = header
                    .strip_prefix("Content-Length: ")
                    .unwrap()
                    .trim()
                    .parse()
                    .unwrap();
                let mut body = vec![0; length + 2];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        let mut editor = Self {
            input: server.stdin.take(),
            server,
            messages,
            unread: Vec::new(),
            requests: 0,
        };
        editor.ask("initialize", parameters);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn send(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.input
            .as_mut()
            .unwrap()
            .write_all(message.as_bytes())
            .unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": parameters}).to_string());
    }

    /// Gives the whole response.
    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters})
                .to_string(),
        );
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            match self.messages.recv_timeout(DEADLINE) {
                Ok(message) => self.unread.push(message),
                Err(error) => panic!("{error}, after {:#}", json!(self.unread)),
            }
        }
    }

    pub fn open(&mut self, path: &Path) {
        let text = std::fs::read_to_string(path).unwrap();
        let document = json!({"uri": uri(path), "languageId": "go", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Empty if there is none. Lines start at 1.
    pub fn hover(&mut self, path: &Path, line: u32) -> String {
        let place = json!({"textDocument": {"uri": uri(path)}, "position": {"line": line - 1, "character": 0}});
        let answer = self.ask("textDocument/hover", place);
        answer["result"]["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// Closes the server's input, and gives its exit status.
    pub fn leave(mut self) -> i32 {
        self.input = None;
        self.server.wait().unwrap().code().unwrap()
    }
}
