//! The values of the tests' own flags, such as `-password=…`, which may be secrets.
//!
//! A recording is uploaded and shared, so it holds only a random name for each value. The value
//! itself stays in a file of the user's own, outside the project.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::arguments::FlagWord;
use super::frameworks::without_focus_flags;
use crate::base::disk::files_in;
use crate::base::paths;

/// The start of the name that a recording has in place of a value.
const PREFIX: &str = "noren-value-";
/// What printed commands have in place of a value.
const HIDDEN: &str = "VALUE";

/// What a flag's name looks like, to tell it from a value that starts with a dash. Only the tests
/// know which of their flags take a value.
static FLAG_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[a-z]([A-Z]?[a-z._-])*[0-9]*$").expect("a valid pattern"));

pub(super) struct FlagValues {
    folder: Option<PathBuf>,
}

impl FlagValues {
    pub fn of_user() -> Self {
        let folder = paths::user_folder("XDG_STATE_HOME", ".local/state");
        Self {
            folder: folder.map(|folder| folder.join("flags")),
        }
    }

    /// Stores the values, and gives the words with names in their place, for a recording.
    /// A value that cannot be kept gets a name that leads nowhere.
    pub fn store_values(&self, words: &[String]) -> Vec<String> {
        replace_values(words, |value| {
            self.name_of(value).unwrap_or_else(|_| PREFIX.to_owned())
        })
    }

    /// Puts the values back in place of their names. A flag whose value is on another machine is
    /// left out.
    pub fn restore_values(&self, words: &[String]) -> Vec<String> {
        let mut restored: Vec<String> = Vec::new();
        for word in words {
            let Some(at) = word.find(PREFIX) else {
                restored.push(word.clone());
                continue;
            };
            let (flag, name) = word.split_at(at);
            match self.value_of(name) {
                Some(value) => restored.push(format!("{flag}{value}")),
                None if flag.is_empty() => {
                    restored.pop_if(|last| last.starts_with('-') && !last.contains('='));
                }
                None => {}
            }
        }
        restored
    }

    fn value_of(&self, name: &str) -> Option<String> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_plain {
            return None;
        }
        let folder = self.folder.as_ref()?;
        fs::read_to_string(folder.join(name)).ok()
    }

    /// The name of a value, which is stored if it is new. Equal values get one name, so that the
    /// flags of two recordings can be compared.
    fn name_of(&self, value: &str) -> io::Result<String> {
        let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let holds_it = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|kept| kept == value);
        let path = match files_in(folder).into_iter().find(holds_it) {
            Some(path) => path,
            None => {
                fs::create_dir_all(folder)?;
                // Only its owner can read a temporary file.
                let mut file = tempfile::Builder::new()
                    .prefix(PREFIX)
                    .rand_bytes(12)
                    .tempfile_in(folder)?;
                file.write_all(value.as_bytes())?;
                file.into_temp_path().keep()?
            }
        };
        Ok(paths::file_name(&paths::slashed(&path)).to_owned())
    }
}

/// The words with [`HIDDEN`] in place of each value, for printing.
pub(super) fn hidden(words: &[String]) -> Vec<String> {
    replace_values(words, |_| HIDDEN.to_owned())
}

/// Replaces each value that may be a secret. `true`, `false` and a framework's choice of cases are
/// none.
fn replace_values(words: &[String], replace: impl Fn(&str) -> String) -> Vec<String> {
    let private = without_focus_flags(words);
    let mut replaced = Vec::new();
    let mut may_be_value = false;
    for word in words {
        let flag = FlagWord::of(word).filter(|flag| !may_be_value || FLAG_NAME.is_match(flag.name));
        may_be_value = flag.as_ref().is_some_and(|flag| flag.value.is_none());
        let value = flag.map_or(word.as_str(), |flag| flag.value.unwrap_or_default());
        if matches!(value, "" | "--" | "true" | "false") || !private.contains(word) {
            replaced.push(word.clone());
        } else {
            let name = &word[..word.len() - value.len()];
            replaced.push(format!("{name}{}", replace(value)));
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "-offline -password=hunter2 -ginkgo.focus=Cart -tls=false -token -s3cret";

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_value_comes_back_only_on_the_machine_that_kept_it() {
        let folder = tempfile::tempdir().unwrap();
        let values = FlagValues {
            folder: Some(folder.path().join("flags")),
        };
        let stored = values.store_values(&words(LINE));
        assert!(!stored.join(" ").contains("hunter2") && !stored.join(" ").contains("s3cret"));
        assert_eq!(values.store_values(&words(LINE)), stored);
        assert_eq!(values.restore_values(&stored), words(LINE));

        let elsewhere = FlagValues { folder: None };
        assert_eq!(
            elsewhere.restore_values(&stored).join(" "),
            "-offline -ginkgo.focus=Cart -tls=false"
        );
    }

    #[test]
    fn no_value_is_printed() {
        assert_eq!(
            hidden(&words(LINE)).join(" "),
            "-offline -password=VALUE -ginkgo.focus=Cart -tls=false -token VALUE"
        );
    }
}
