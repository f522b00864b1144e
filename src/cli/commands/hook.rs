//! `noren hook`: turns away a coding agent's `go test`, and names the `noren run` to use.

use std::io::{Read, Write};
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Deserialize;

use crate::cli::Status;
use crate::gotool::GoArguments;

const ALLOW: &str = "NOREN_ALLOW_GO_TEST=1";
const LARGEST_EVENT: u64 = 16 << 20;
/// Words that may come before a command's own name.
const LEADS: &str = "! { command do elif else env exec if nice nohup then time timeout until while xargs HUP INT KILL TERM";

#[derive(Debug, clap::Args)]
pub struct Arguments {}

#[derive(Deserialize)]
struct Event {
    tool_name: Option<String>,
    tool_input: ToolInput,
}

#[derive(Deserialize)]
struct ToolInput {
    command: String,
}

pub fn run(_: &Arguments) -> Result<Status> {
    // Whatever cannot be understood goes through: a hook that fails would stop all of an agent's work.
    let event = serde_json::from_reader::<_, Event>(std::io::BufReader::new(
        std::io::stdin().take(LARGEST_EVENT),
    ))
    .ok();
    let command = event
        .filter(|event| event.tool_name.as_deref().is_none_or(|tool| tool == "Bash"))
        .map(|event| event.tool_input.command);
    let Some(better) = command
        .filter(|command| !command.contains(ALLOW))
        .and_then(|command| rewritten(&command))
    else {
        return Ok(Status::Fine);
    };
    let lines: Vec<_> = better
        .lines()
        .map(|line| crate::base::text::clean(&line.replace('\t', " ")).into_owned())
        .collect();
    let _ = writeln!(
        std::io::stderr(),
        "This project runs its tests through noren, which records coverage and prints a short summary. Run this instead:\n{}\nIf you need `go test` itself, put {ALLOW} before it.",
        lines.join("\n")
    );
    Ok(Status::BadInput)
}

/// The script with each `go test` replaced, if it has any.
fn rewritten(script: &str) -> Option<String> {
    let edits: Vec<(Range<usize>, String)> = commands(script)
        .iter()
        .filter_map(|words| replacement(script, words))
        .collect();
    let mut better = script.to_owned();
    edits
        .iter()
        .rev()
        .for_each(|(range, words)| better.replace_range(range.clone(), words));
    (!edits.is_empty()).then_some(better)
}

fn replacement(script: &str, places: &[Range<usize>]) -> Option<(Range<usize>, String)> {
    let words: Vec<String> = places
        .iter()
        .map(|place| {
            shlex::split(&script[place.clone()])
                .unwrap_or_default()
                .concat()
        })
        .collect();
    let leads = |word: &String| {
        LEADS.split(' ').any(|lead| lead == word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let first = words.iter().position(|word| !leads(word))?;
    let names: Vec<&str> = words[first..].iter().map(String::as_str).collect();
    let (verb, command) = match (crate::base::paths::file_name(names[0]), &names[1..]) {
        ("go", ["test", ..]) => (first + 1, "noren run".to_owned()),
        ("go", ["-C", _, "test", ..]) => (
            first + 3,
            format!("noren run -C {}", &script[places[first + 2].clone()]),
        ),
        ("sh" | "bash" | "zsh", ["-c" | "-lc", inner, ..]) => {
            return Some((
                places[first + 2].clone(),
                shlex::try_quote(&rewritten(inner)?).ok()?.into_owned(),
            ));
        }
        _ => return None,
    };
    let arguments = GoArguments::parse(&words[verb + 1..]).ok()?;
    let records_nothing = ["bench", "c", "fuzz", "list", "n"]
        .iter()
        .any(|flag| arguments.get(flag).is_some())
        || arguments
            .rest
            .iter()
            .any(|word| matches!(word.trim_start_matches('-'), "h" | "help"));
    // With no packages, `go test` takes the current one and `noren run` all.
    let here = if arguments.packages.is_empty()
        && command == "noren run"
        && !words[..first].contains(&"xargs".to_owned())
    {
        " ."
    } else {
        ""
    };
    (!records_nothing).then(|| (places[first].start..places[verb].end, command + here))
}

/// The words of each simple command, without redirections, comments and here-documents.
fn commands(script: &str) -> Vec<Vec<Range<usize>>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()`<>'"\\])+"#;
        Regex::new(&format!(r"(?s)\\\n|#[^\n]*|<<-?[ \t]*(?<document>{word})|(?:[0-9]*|&)[<>]+&?[ \t]*{word}|(?<end>[;&|()`\n])|(?<word>{word})")).expect("a valid pattern")
    });
    let (mut all, mut at, mut document) = (vec![Vec::new()], 0, None::<String>);
    while let Some(token) = TOKEN.captures_at(script, at) {
        at = token.get_match().end();
        document = token
            .name("document")
            .map(|name| name.as_str().replace(['\'', '"', '\\'], ""))
            .or(document);
        all.last_mut()
            .into_iter()
            .for_each(|words| words.extend(token.name("word").map(|word| word.range())));
        if let Some(end) = token.name("end") {
            all.push(Vec::new());
            if let Some(name) = document.take_if(|_| end.as_str() == "\n") {
                at += script[at..]
                    .split_inclusive('\n')
                    .take_while(|line| line.trim() != name)
                    .map(str::len)
                    .sum::<usize>();
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::rewritten;

    #[test]
    fn go_test_is_replaced_wherever_it_is_a_command() {
        let cases = [
            ("go test ./...", "noren run ./..."),
            (
                "go list ./... | timeout -s KILL 9 xargs go test",
                "go list ./... | timeout -s KILL 9 xargs noren run",
            ),
            (
                "cd x && go test -run 'A|B' 2>&1 | tail",
                "cd x && noren run . -run 'A|B' 2>&1 | tail",
            ),
            (
                "go vet ./...\nCGO_ENABLED=0 timeout 60 /usr/bin/go  test ./a; (go test ./b)",
                "go vet ./...\nCGO_ENABLED=0 timeout 60 noren run ./a; (noren run ./b)",
            ),
            ("go -C 'a b' test ./...", "noren run -C 'a b' ./..."),
            ("bash -c \"go test ./a\"", "bash -c 'noren run ./a'"),
            (
                "cat <<'E' >f\ngo test\nE\nout=$(go test \\\n ./a)",
                "cat <<'E' >f\ngo test\nE\nout=$(noren run \\\n ./a)",
            ),
        ];
        cases
            .iter()
            .for_each(|(script, better)| assert_eq!(rewritten(script).as_deref(), Some(*better)));
    }

    #[test]
    fn everything_else_is_left_alone() {
        let scripts = [
            "echo \"go test\"",
            "echo go test",
            "git commit -m 'x; go test'",
            "go test -c ./a",
            "go test -bench=. -run '^$'",
            "go test -fuzz F",
            "go test -h",
            "# go test",
            "go help test",
            "cargo test",
            "",
            "'",
        ];
        scripts
            .iter()
            .for_each(|script| assert_eq!(rewritten(script), None, "{script}"));
    }
}
