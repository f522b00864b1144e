//! A build cache for a `go` that a confined test starts. It reads the user's cache, and writes
//! only to a private one. `go doc cmd/go/internal/cacheprog` has the protocol.

use std::fs;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::toolexec::{own_command, quoted};
use crate::base::disk;

/// The word after `noren toolexec` that makes noren serve as the cache.
pub const WORD: &str = "cache";

/// The user's build cache and the private one. Both folders are laid out as `GOCACHE` is.
pub struct Caches {
    pub shared: PathBuf,
    pub private: PathBuf,
}

/// One request from `go` to the cache. Its ids are in Base64.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    #[serde(rename = "ID")]
    id: i64,
    #[serde(rename = "Command")]
    command: String,
    #[serde(rename = "ActionID")]
    action_id: String,
    #[serde(rename = "OutputID")]
    output_id: String,
    #[serde(rename = "BodySize")]
    body_size: u64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Response {
    #[serde(rename = "ID")]
    id: i64,
    known_commands: Vec<&'static str>,
    err: String,
    miss: bool,
    #[serde(rename = "OutputID")]
    output_id: String,
    size: u64,
    disk_path: PathBuf,
}

impl Caches {
    /// The value for `GOCACHEPROG`. A Go before 1.24 ignores it, and fills the private cache.
    pub fn program(&self) -> Result<String> {
        let shared = quoted(&self.shared);
        let private = quoted(&self.private);
        Ok(format!("{} {WORD} {shared} {private}", own_command()?))
    }

    /// Answers `go` until it closes `input`.
    pub fn serve(&self, input: impl BufRead, mut output: impl Write) -> Result<()> {
        let mut send = |response: Response| -> Result<()> {
            writeln!(output, "{}", serde_json::to_string(&response)?)?;
            Ok(output.flush()?)
        };
        send(Response {
            known_commands: vec!["get", "put"],
            ..Response::default()
        })?;

        let mut values = serde_json::Deserializer::from_reader(input).into_iter();
        while let Some(value) = values.next() {
            let request: Request = serde_json::from_value(value?)?;
            let mut body = String::new();
            if request.body_size > 0 {
                body = serde_json::from_value(values.next().context("a body is missing")??)?;
            }
            let answer = match request.command.as_str() {
                "put" => self.put(&request, &body),
                _ => self.get(&request),
            };
            let response = answer.unwrap_or_else(|error| Response {
                err: format!("{error:#}"),
                ..Response::default()
            });
            send(Response {
                id: request.id,
                ..response
            })?;
        }
        Ok(())
    }

    fn get(&self, request: &Request) -> Result<Response> {
        let action = hex::encode(BASE64_STANDARD.decode(&request.action_id)?);
        let found = look_up(&self.private, &action).or_else(|| look_up(&self.shared, &action));
        Ok(found.unwrap_or(Response {
            miss: true,
            ..Response::default()
        }))
    }

    fn put(&self, request: &Request, body: &str) -> Result<Response> {
        let action = hex::encode(BASE64_STANDARD.decode(&request.action_id)?);
        let output = hex::encode(BASE64_STANDARD.decode(&request.output_id)?);
        let content = BASE64_STANDARD.decode(body)?;
        let entry = format!("v1 {action} {output} {:20} {:20}\n", content.len(), 0);
        let disk_path = path_in(&self.private, &output, "d");
        write(&disk_path, &content)?;
        write(&path_in(&self.private, &action, "a"), entry.as_bytes())?;
        Ok(Response {
            disk_path,
            ..Response::default()
        })
    }
}

/// Looks an action's output up in one cache. An action's file holds `v1 ACTION OUTPUT SIZE TIME`.
fn look_up(cache: &Path, action: &str) -> Option<Response> {
    let entry = fs::read_to_string(path_in(cache, action, "a")).ok()?;
    let ["v1", _, output, size, _] = Vec::from_iter(entry.split_whitespace())[..] else {
        return None;
    };
    let disk_path = path_in(cache, output, "d");
    let about = disk_path.metadata().ok()?;
    if !about.is_file() || size.parse() != Ok(about.len()) {
        return None;
    }
    Some(Response {
        output_id: BASE64_STANDARD.encode(hex::decode(output).ok()?),
        size: about.len(),
        disk_path,
        ..Response::default()
    })
}

fn path_in(cache: &Path, id: &str, kind: &str) -> PathBuf {
    let folder = id.get(..2).unwrap_or_default();
    cache.join(folder).join(format!("{id}-{kind}"))
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    disk::make_folder(path.parent().unwrap_or(path))?;
    disk::write_atomically(path, |out| out.write_all(content))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn answers(caches: &Caches, requests: &str) -> Vec<Value> {
        let mut output = Vec::new();
        caches.serve(requests.as_bytes(), &mut output).unwrap();
        let values = serde_json::Deserializer::from_slice(&output).into_iter();
        values.skip(1).map(Result::unwrap).collect()
    }

    #[test]
    fn the_shared_cache_is_read_and_never_written() {
        let folder = tempfile::tempdir().unwrap();
        let caches = |shared: &str, private: &str| Caches {
            shared: folder.path().join(shared),
            private: folder.path().join(private),
        };
        let put = r#"{"ID":1,"Command":"put","ActionID":"qrs=","OutputID":"zN0=","BodySize":3}

            "dGVh"
        "#;
        let get = r#"{"ID":2,"Command":"get","ActionID":"qrs="}"#;
        assert_eq!(answers(&caches("none", "user"), get)[0]["Miss"], true);
        answers(&caches("none", "user"), put);
        assert!(!folder.path().join("none").exists());

        let found = &answers(&caches("user", "empty"), get)[0];
        assert_eq!(found["ID"], 2);
        assert_eq!(found["OutputID"], "zN0=");
        let path = found["DiskPath"].as_str().unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "tea");
    }
}
