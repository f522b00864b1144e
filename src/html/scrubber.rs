//! Removes this machine's folder names from the text of a page.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::{paths, text};
use crate::workspace::Loaded;

/// Matches the absolute path of a source file, as in a stack trace. The file's extension tells it
/// from a URL's path.
static SOURCE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(^|[\s("'=])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+([^\s/\\]+\.(?:go|s|json)\b)"#)
        .expect("a valid pattern")
});

pub(super) struct Scrubber {
    root: String,
    /// Other folders that are known to be the machine's, the longest first.
    folders: Vec<String>,
}

impl Scrubber {
    pub fn new(loaded: &Loaded) -> Self {
        let recorded = loaded
            .coverage
            .files
            .iter()
            .map(|file| file.recorded.path.as_str());
        let recorded = paths::common_folder(recorded.filter(|path| paths::is_absolute(path)));
        let mut folders = vec![recorded.to_owned(), paths::slashed(&std::env::temp_dir())];
        folders.extend(std::env::home_dir().as_deref().map(paths::slashed));
        let inputs = loaded
            .inputs
            .iter()
            .filter(|input| !input.starts_with(&loaded.root));
        folders.extend(
            inputs
                .filter_map(|input| input.parent())
                .map(paths::slashed),
        );
        folders.retain(|folder| paths::is_absolute(folder) && Path::new(folder).parent().is_some());
        Self {
            root: paths::slashed(&loaded.root),
            folders: folders
                .into_iter()
                .unique()
                .sorted_by_key(|folder| Reverse(folder.len()))
                .collect(),
        }
    }

    /// Cleans one line of control characters and of this machine's folders.
    pub fn line(&self, words: &str) -> String {
        let mut words = words.split('\t').map(text::printable).join("\t");
        if !words.contains(['/', '\\']) {
            return words;
        }
        if self.root.len() > 1 {
            words = replace_folder(&words, &self.root, ".");
        }
        for folder in &self.folders {
            words = replace_folder(&words, folder, "…");
        }
        SOURCE_PATH.replace_all(&words, "$1…/$2").into_owned()
    }

    pub fn lines(&self, words: &str) -> String {
        words.lines().map(|line| self.line(line)).join("\n")
    }
}

/// Replaces `folder` in `words`, but only where a path starts with it, so that `TestX/tmp/a` stays
/// as it is.
fn replace_folder(words: &str, folder: &str, with: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let mut result = String::new();
    let mut copied = 0;
    for (at, _) in words.match_indices(folder) {
        let end = at + folder.len();
        if !words[..at].ends_with(is_in_name) && !words[end..].starts_with(is_in_name) {
            result += &words[copied..at];
            result += with;
            copied = end;
        }
    }
    result + &words[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_go_and_other_slashes_stay() {
        let scrubber = Scrubber {
            root: "/home/ann/shop".to_owned(),
            folders: vec!["/home/ann".to_owned(), "/tmp".to_owned()],
        };
        let cases = [
            ("\t/home/ann/shop/cart/a.go:3 +0x1", "\t./cart/a.go:3 +0x1"),
            ("open /tmp/x1/in: denied", "open …/x1/in: denied"),
            (
                "at /usr/lib/go/src/testing/testing.go:9",
                "at …/testing.go:9",
            ),
            (r"C:\Users\ann\a.go:1", "…/a.go:1"),
            (
                "TestX/tmp/a GET /teas/sencha /tmpfs",
                "TestX/tmp/a GET /teas/sencha /tmpfs",
            ),
        ];
        for (given, expected) in cases {
            assert_eq!(scrubber.line(given), expected);
        }
    }
}
