//! The `-toolexec` commands that put the recorder into a build.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::arguments::{FlagWord, split_quoted};

pub const COMMAND: &str = "toolexec";
/// The word after noren's path, in the `-toolexec` of `noren flags --facts`.
pub const WITH_FACTS: &str = "--facts";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Mode {
    #[strum(serialize = "tests")]
    Tests,
    /// A program whose requests name their scope.
    #[strum(serialize = "program")]
    Program,
}

impl Mode {
    /// The value for `-toolexec`.
    pub fn wrapper(self) -> Result<String> {
        Ok(format!("{} {self}", own_command()?))
    }
}

pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find noren's own executable")
}

/// The command `noren toolexec` with noren's full path, quoted as `go` reads a command.
pub(super) fn own_command() -> Result<String> {
    Ok(format!("{} {COMMAND}", quoted(&own_path()?)))
}

/// A path as one word of a command that `go` splits.
pub(super) fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let quote = if path.contains('\'') { '"' } else { '\'' };
    format!("{quote}{path}{quote}")
}

/// Joins words as Go splits `GOFLAGS`. A word has quotes only if it needs them, as Makefiles paste
/// the variable into commands.
fn join_quoted(words: &[String]) -> String {
    let quote = |word: &String| {
        if word.contains(char::is_whitespace) {
            quoted(word.as_ref())
        } else {
            word.clone()
        }
    };
    words.iter().map(quote).join(" ")
}

/// `goflags` with the flag that makes plain `go test` record. `arguments` follow noren's path.
pub fn with_recording_flag(goflags: &str, noren: &Path, arguments: &[&str]) -> Result<String> {
    let mut words = split_quoted(&without_recording_flag(goflags));
    ensure!(
        !words.iter().any(|word| toolexec_in(word).is_some()),
        "GOFLAGS has a -toolexec already, and the recorder needs that flag; use `noren run`"
    );
    let mut command = vec![noren.to_string_lossy().into_owned()];
    command.extend(arguments.iter().map(ToString::to_string));
    words.push(format!("-toolexec={}", join_quoted(&command)));
    let line = join_quoted(&words);
    ensure!(
        split_quoted(&line) == words,
        "GOFLAGS cannot hold the path {}; move noren to one without quotes",
        noren.display()
    );
    Ok(line)
}

pub(super) fn without_recording_flag(goflags: &str) -> String {
    let mut words = split_quoted(goflags);
    let count = words.len();
    words.retain(|word| !toolexec_in(word).is_some_and(is_recording_command));
    if words.len() == count {
        return goflags.to_owned();
    }
    join_quoted(&words)
}

fn toolexec_in(word: &str) -> Option<&str> {
    let flag = FlagWord::of(word)?;
    if flag.name == "toolexec" {
        flag.value
    } else {
        None
    }
}

/// Whether the value of a `-toolexec` is one that `noren flags` prints, for any copy of noren.
pub(super) fn is_recording_command(value: &str) -> bool {
    let words = split_quoted(value);
    let Some((program, arguments)) = words.split_first() else {
        return false;
    };
    let program = Path::new(program);
    let is_noren = program.ends_with("noren") || own_path().is_ok_and(|own| own == program);
    is_noren && arguments.iter().all(|word| word == WITH_FACTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_flag(goflags: &str, noren: &str, arguments: &[&str]) -> Result<String> {
        with_recording_flag(goflags, noren.as_ref(), arguments)
    }

    #[test]
    fn the_recording_flag_has_quotes_only_where_it_needs_them() {
        let plain = with_flag("", "/bin/noren", &[]).unwrap();
        assert_eq!(plain, "-toolexec=/bin/noren");
        let spaced = with_flag("", "/my bin/noren", &[WITH_FACTS]).unwrap();
        assert_eq!(spaced, r#""-toolexec='/my bin/noren' --facts""#);
        assert!(with_flag("", "/it's \"mine\"/noren", &[]).is_err());
    }

    #[test]
    fn other_flags_stay_and_an_earlier_recording_flag_goes() {
        let earlier = "-mod=mod '-toolexec=/old/noren --facts' '-ldflags=-s -w'";
        assert_eq!(
            with_flag(earlier, "/bin/noren", &[]).unwrap(),
            "-mod=mod '-ldflags=-s -w' -toolexec=/bin/noren"
        );
        assert!(with_flag("-toolexec=tobari", "/bin/noren", &[]).is_err());
    }
}
