//! `noren hook`: turns away a coding agent's `go test`, and names the `noren run` to use.

use std::io::{BufReader, Read, Write};

use itertools::Itertools;
use serde::Deserialize;

use crate::base::text::printable;
use crate::cli::status::Status;
use crate::query::hook::rewritten;

const ALLOW: &str = "NOREN_ALLOW_GO_TEST=1";
const LARGEST_EVENT: u64 = 16 << 20;

#[derive(Deserialize)]
struct Event {
    tool_name: Option<String>,
    tool_input: ToolInput,
}

#[derive(Deserialize)]
struct ToolInput {
    command: String,
}

/// Reads a tool call from standard input, and refuses it if it runs `go test`. Input that cannot be
/// understood is allowed, as a failing hook would stop all of an agent's work.
pub fn run() -> Status {
    let goflags = std::env::var("GOFLAGS").unwrap_or_default();
    let Some(better) = read_script().and_then(|script| rewritten(&script, &goflags)) else {
        return Status::Fine;
    };
    let better = better
        .lines()
        .map(|line| printable(&line.replace('\t', " ")).into_owned())
        .join("\n");
    let _ = writeln!(
        std::io::stderr(),
        "This project runs its tests through noren, which records coverage and prints a short \
         summary. Run this instead:\n{better}\nIf you need `go test` itself, put {ALLOW} before it."
    );
    Status::BadInput
}

fn read_script() -> Option<String> {
    let input = BufReader::new(std::io::stdin().take(LARGEST_EVENT));
    let event: Event = serde_json::from_reader(input).ok()?;
    let is_shell = event.tool_name.is_none_or(|tool| tool == "Bash");
    let script = event.tool_input.command;
    (is_shell && !script.contains(ALLOW)).then_some(script)
}
