//! The `noren run` that a shell script should have in place of each `go test`.

mod flags;
mod script;

use std::cmp::Reverse;

use self::script::{ScriptPlace, ShellCommand};
use crate::base::paths;
use crate::gotool::GoArguments;

/// Words that may come before a command's own name.
const LEADS: &str = "! { command do elif else env exec if nice nohup then time timeout until while \
    xargs HUP INT KILL TERM";
/// The commands that pass text on, whatever it says. Any other reader may depend on how `go test`
/// words it.
const PAGERS: [&str; 6] = ["cat", "head", "less", "more", "tail", "tee"];
const GROUP_ENDS: [&str; 4] = ["}", "done", "esac", "fi"];

struct Replacement {
    place: ScriptPlace,
    text: String,
}

/// The script with each `go test` replaced that `noren run` can stand in for, if it has any.
/// `goflags` is the value of `GOFLAGS` as the script starts.
pub fn rewritten(script: &str, goflags: &str) -> Option<String> {
    let commands = script::commands(script);
    let mut goflags = goflags.to_owned();
    let mut replacements = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        if matches!(name_of(command), None | Some("export" | "declare")) {
            goflags = goflags_after(&command.words, &goflags);
        } else if !is_output_parsed(&commands[index..]) {
            replacements.extend(replacement(script, command, &goflags));
        }
    }
    if replacements.is_empty() {
        return None;
    }
    replacements.sort_by_key(|replacement| Reverse(replacement.place.start));
    let mut better = script.to_owned();
    for Replacement { place, text } in replacements {
        better.replace_range(place, &text);
    }
    Some(better)
}

fn replacement(script: &str, command: &ShellCommand, goflags: &str) -> Option<Replacement> {
    let ShellCommand { words, places, .. } = command;
    let first = words.iter().position(|word| !is_lead(word))?;
    let goflags = goflags_after(&words[..first], goflags);
    let after: Vec<&str> = words[first + 1..].iter().map(String::as_str).collect();

    let mut text = "noren run".to_owned();
    let verb = match (paths::file_name(&words[first]), &after[..]) {
        ("go", ["test", ..]) => first + 1,
        ("go", ["-C", folder, "test", ..]) if !folder.ends_with('$') => {
            text += &format!(" -C {}", &script[places[first + 2].clone()]);
            first + 3
        }
        ("sh" | "bash" | "zsh", ["-c" | "-lc", inner, ..]) => {
            let text = shlex::try_quote(&rewritten(inner, &goflags)?)
                .ok()?
                .into_owned();
            return Some(Replacement {
                place: places[first + 2].clone(),
                text,
            });
        }
        _ => return None,
    };

    let arguments = GoArguments::parse(&words[verb + 1..]).ok()?;
    if !flags::suit_noren_run(&arguments, &goflags) {
        return None;
    }
    // With no packages, `go test` takes the current one and `noren run` all.
    let gets_more_words = words[..first].iter().any(|word| word == "xargs");
    if arguments.packages.is_empty() && !gets_more_words {
        text += " .";
    }
    Some(Replacement {
        place: places[first].start..places[verb].end,
        text,
    })
}

fn name_of(command: &ShellCommand) -> Option<&str> {
    let name = command.words.iter().find(|word| !is_lead(word))?;
    Some(paths::file_name(name))
}

fn is_lead(word: &str) -> bool {
    LEADS.split(' ').any(|lead| lead == word)
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// The value of `GOFLAGS` once the assignments among `words` are made.
fn goflags_after(words: &[String], before: &str) -> String {
    let mut goflags = before.to_owned();
    for word in words {
        if let Some(value) = word.strip_prefix("GOFLAGS=") {
            goflags = value.to_owned();
        } else if let Some(more) = word.strip_prefix("GOFLAGS+=") {
            goflags += more;
        }
    }
    goflags
}

/// Whether a pipe takes the first command's output to more than a pager. Any group that ends later
/// may hold that command.
fn is_output_parsed(commands: &[ShellCommand]) -> bool {
    let ends_group =
        |command: &ShellCommand| name_of(command).is_none_or(|name| GROUP_ENDS.contains(&name));
    let mut carries_output = true;
    for (writer, reader) in commands.iter().zip(&commands[1..]) {
        carries_output = writer.is_piped && (carries_output || ends_group(writer));
        if carries_output && name_of(reader).is_none_or(|name| !PAGERS.contains(&name)) {
            return true;
        }
    }
    false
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
            ("go -C a test -v", "noren run -C a . -v"),
            ("go test `go list ./...` -v", "noren run `go list ./...` -v"),
            (
                "go test $(go list ./... | grep a) || echo no",
                "noren run $(go list ./... | grep a) || echo no",
            ),
            ("go test -json=false ./a", "noren run -json=false ./a"),
            ("go test -run -json ./a", "noren run -run -json ./a"),
            (
                "go test -json ./a; go test ./b",
                "go test -json ./a; noren run ./b",
            ),
            (
                "GOFLAGS=-json go vet; GOFLAGS=-race go test ./a",
                "GOFLAGS=-json go vet; GOFLAGS=-race noren run ./a",
            ),
            (
                "go test ./a | tee log; ls | grep a",
                "noren run ./a | tee log; ls | grep a",
            ),
            ("bash -c \"go test ./a\"", "bash -c 'noren run ./a'"),
            (
                "cat <<'E' >f\ngo test\nE\nout=$(go test \\\n ./a)",
                "cat <<'E' >f\ngo test\nE\nout=$(noren run \\\n ./a)",
            ),
        ];
        for (script, better) in cases {
            assert_eq!(rewritten(script, "").as_deref(), Some(better));
        }
    }

    #[test]
    fn a_go_test_whose_output_or_meaning_would_change_is_left_alone() {
        let scripts = [
            "go test -json ./...",
            "go test ./... --json",
            "go test -json=true",
            "go -C a test -json=1",
            "go test $(go list ./...) -json",
            "go test `go list ./...` -json",
            "go test ./a -args --json",
            "go test ./a -args -test.v=test2json",
            "GOFLAGS=-json go test",
            "env GOFLAGS='-race --json' go test",
            "export GOFLAGS=-json; go test",
            "GOFLAGS=-race; GOFLAGS+=' -json'\ngo test",
            "GOFLAGS=-json sh -c 'go test'",
            "GOFLAGS=\"$(tobari flags)\" go test ./...",
            "GOFLAGS=$(tobari flags) go test ./...",
            "GOFLAGS=`tobari flags` go test ./...",
            "GOFLAGS=-bench=. go test",
            "go test $FLAGS ./...",
            "go test -cover ./...",
            "go test -coverprofile c.out ./...",
            "go test -cpuprofile=cpu.out",
            "go test -toolexec=tobari",
            "go test -o a.test",
            "go test -x",
            "go test -run '^$' ./...",
            "go test -args -test.bench=.",
            "go test -args -test.list=.",
            "go test -v 2>&1 | go-junit-report",
            "go test |& tee log | grep -c '^ok'",
            "(cd a && go test) | grep FAIL",
            "for p in a b; do go test; done | grep FAIL",
            "sh -c 'go test' | grep FAIL",
        ];
        for script in scripts {
            assert_eq!(rewritten(script, ""), None, "{script}");
        }
        assert_eq!(rewritten("go test", "-json"), None);
        assert!(rewritten("GOFLAGS= go test", "-json").is_some());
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
            assert_eq!(rewritten(script, ""), None, "{script}");
        }
    }
}
