//! The simple commands of a shell script.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const WORD: &str = r#"(?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | [^\s;&|()`<>'"\\] )+"#;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?sx)
          \\\n                                       # a line that goes on
        | \#[^\n]*                                   # a comment
        | <<-? [\ \t]* (?<document>{WORD})           # the start of a here-document
        | (?:[0-9]*|&) [<>]+ &? [\ \t]* {WORD}       # a redirection
        | (?<end> \|[|&]? | [;&()`\n])
        | (?<word>{WORD})"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

/// Where a word is in a script.
pub(super) type ScriptPlace = Range<usize>;

/// One simple command of a script, without redirections, comments and here-documents.
#[derive(Default)]
pub(super) struct ShellCommand {
    pub places: Vec<ScriptPlace>,
    /// The command's words, unquoted. A substitution outside quotes is a `$`.
    pub words: Vec<String>,
    /// Whether the output goes to the next command.
    pub is_piped: bool,
}

/// A `(` or a backtick that is still to be closed.
enum Opening {
    Subshell,
    /// A `$(`, with the command that it is a part of.
    Substitution(ShellCommand),
    Backtick(ShellCommand),
}

#[derive(Default)]
struct ShellParser {
    commands: Vec<ShellCommand>,
    current: ShellCommand,
    openings: Vec<Opening>,
}

/// A script's simple commands, in the order in which they end. So a substitution comes before the
/// command that has it.
pub(super) fn commands(script: &str) -> Vec<ShellCommand> {
    let mut reader = ShellParser::default();
    let mut document_end: Option<String> = None;
    let mut at = 0;
    while let Some(token) = TOKEN.captures_at(script, at) {
        at = token.get_match().end();
        if let Some(name) = token.name("document") {
            document_end = Some(name.as_str().replace(['\'', '"', '\\'], ""));
        } else if let Some(word) = token.name("word") {
            let unquoted = shlex::split(word.as_str()).unwrap_or_default().concat();
            reader.current.add(unquoted, word.range());
        } else if let Some(end) = token.name("end") {
            reader.take_mark(script, end.range());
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
    reader.commands.push(reader.current);
    reader.commands
}

impl ShellCommand {
    fn add(&mut self, word: String, place: ScriptPlace) {
        self.words.push(word);
        self.places.push(place);
    }

    /// Shows a substitution in backticks as one in `$( )` is shown.
    fn add_dollar(&mut self, place: ScriptPlace) {
        let is_in_word = self
            .places
            .last()
            .is_some_and(|last| last.end == place.start);
        match self.words.last_mut() {
            Some(word) if is_in_word => word.push('$'),
            _ => self.add("$".to_owned(), place),
        }
    }
}

impl ShellParser {
    fn take_mark(&mut self, script: &str, place: ScriptPlace) {
        let mut command = std::mem::take(&mut self.current);
        let is_in_backticks = matches!(self.openings.last(), Some(Opening::Backtick(_)));
        match &script[place.clone()] {
            "(" if script[..place.start].ends_with('$') => {
                self.openings.push(Opening::Substitution(command));
            }
            "`" if !is_in_backticks => {
                command.add_dollar(place);
                self.openings.push(Opening::Backtick(command));
            }
            "(" => {
                self.commands.push(command);
                self.openings.push(Opening::Subshell);
            }
            ")" | "`" => {
                self.commands.push(command);
                if let Some(Opening::Substitution(outer) | Opening::Backtick(outer)) =
                    self.openings.pop()
                {
                    self.current = outer;
                }
            }
            mark => {
                command.is_piped = matches!(mark, "|" | "|&");
                self.commands.push(command);
            }
        }
    }
}
