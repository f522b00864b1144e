//! The directives of `go.mod` and `go.work`, read tolerantly.

use std::sync::LazyLock;

use regex::Regex;

pub(super) struct Directive {
    pub verb: String,
    pub arguments: Vec<String>,
}

/// Parses the directives of a file. Each line of a `verb ( ... )` group is a directive of its own.
pub(super) fn directives(bytes: &[u8]) -> Vec<Directive> {
    let text = String::from_utf8_lossy(bytes);
    let mut found = Vec::new();
    let mut group: Option<String> = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut words = words(line);
        match words.as_slice() {
            [] => {}
            [verb, open] if open == "(" => group = Some(verb.clone()),
            [close] if close == ")" => group = None,
            _ => found.push(Directive {
                verb: group.clone().unwrap_or_else(|| words.remove(0)),
                arguments: words,
            }),
        }
    }
    found
}

/// The words of a line, without quotes and comments.
fn words(line: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"//.*|"[^"]*"|`[^`]*`|[()]|=>|[^ \t\r()]+"#).expect("a valid pattern")
    });
    WORD.find_iter(line)
        .filter_map(|word| word.as_str().split("//").next())
        .filter(|word| !word.is_empty())
        .map(|word| word.trim_matches(['"', '`']).to_owned())
        .collect()
}
