//! The `noren run` that a shell script should have in place of each `go test`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::paths;
use crate::gotool::GoArguments;

/// Words that may come before a command's own name.
const LEADS: &str = "! { command do elif else env exec if nice nohup then time timeout until while \
    xargs HUP INT KILL TERM";

const WORD: &str = r#"(?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | [^\s;&|()`<>'"\\] )+"#;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?sx)
          \\\n                                       # a line that goes on
        | \#[^\n]*                                   # a comment
        | <<-? [\ \t]* (?<document>{WORD})           # the start of a here-document
        | (?:[0-9]*|&) [<>]+ &? [\ \t]* {WORD}       # a redirection
        | (?<end>[;&|()`\n])
        | (?<word>{WORD})"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

/// Where a word is in a script.
type Place = Range<usize>;

struct Replacement {
    place: Place,
    text: String,
}

/// The script with each `go test` replaced, if it has any.
pub fn rewritten(script: &str) -> Option<String> {
    let mut better = None;
    for places in commands(script).iter().rev() {
        if let Some(Replacement { place, text }) = replacement(script, places) {
            better
                .get_or_insert_with(|| script.to_owned())
                .replace_range(place, &text);
        }
    }
    better
}

fn replacement(script: &str, places: &[Place]) -> Option<Replacement> {
    let unquoted = |place: &Place| {
        shlex::split(&script[place.clone()])
            .unwrap_or_default()
            .concat()
    };
    let words: Vec<String> = places.iter().map(unquoted).collect();
    let first = words.iter().position(|word| !is_lead(word))?;
    let after: Vec<&str> = words[first + 1..].iter().map(String::as_str).collect();

    let mut text = "noren run".to_owned();
    let verb = match (paths::file_name(&words[first]), &after[..]) {
        ("go", ["test", ..]) => first + 1,
        ("go", ["-C", _, "test", ..]) => {
            text += &format!(" -C {}", &script[places[first + 2].clone()]);
            first + 3
        }
        ("sh" | "bash" | "zsh", ["-c" | "-lc", inner, ..]) => {
            let text = shlex::try_quote(&rewritten(inner)?).ok()?.into_owned();
            return Some(Replacement {
                place: places[first + 2].clone(),
                text,
            });
        }
        _ => return None,
    };

    let arguments = GoArguments::parse(&words[verb + 1..]).ok()?;
    if records_nothing(&arguments) {
        return None;
    }
    // With no packages, `go test` takes the current one and `noren run` all.
    let gets_more_words = words[..first].iter().any(|word| word == "xargs");
    if arguments.packages.is_empty() && verb == first + 1 && !gets_more_words {
        text += " .";
    }
    Some(Replacement {
        place: places[first].start..places[verb].end,
        text,
    })
}

fn is_lead(word: &str) -> bool {
    LEADS.split(' ').any(|lead| lead == word)
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

fn records_nothing(arguments: &GoArguments) -> bool {
    let asks_for_help = |word: &String| matches!(word.trim_start_matches('-'), "h" | "help");
    arguments.instead_of_testing().is_some()
        || arguments.get("bench").is_some()
        || arguments.rest.iter().any(asks_for_help)
}

/// The words of each simple command, without redirections, comments and here-documents.
fn commands(script: &str) -> Vec<Vec<Place>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut document_end: Option<String> = None;
    let mut at = 0;
    while let Some(token) = TOKEN.captures_at(script, at) {
        at = token.get_match().end();
        if let Some(name) = token.name("document") {
            document_end = Some(name.as_str().replace(['\'', '"', '\\'], ""));
        } else if let Some(word) = token.name("word") {
            words.push(word.range());
        } else if let Some(end) = token.name("end") {
            commands.push(std::mem::take(&mut words));
            if end.as_str() == "\n"
                && let Some(last_line) = document_end.take()
            {
                let lines = script[at..].split_inclusive('\n');
                at += lines
                    .take_while(|line| line.trim() != last_line)
                    .map(str::len)
                    .sum::<usize>();
            }
        }
    }
    commands.push(words);
    commands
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
        for (script, better) in cases {
            assert_eq!(rewritten(script).as_deref(), Some(better));
        }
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
        for script in scripts {
            assert_eq!(rewritten(script), None, "{script}");
        }
    }
}
