//! An edit to a copy of somebody else's Go file. Each stays on its line, so stack traces are unchanged.

use PatchEdit::{After, Before, FirstStatement, LastField, Rename};
use anyhow::{Context, Result, bail};

#[derive(Debug)]
pub enum PatchEdit {
    After(&'static str),
    Before(&'static str),
    /// Inserts a first statement in the function whose declaration starts with the anchor.
    FirstStatement(&'static str),
    /// Adds a field at the end of a struct, as assembly code knows the offsets of the others.
    LastField(&'static str),
    /// Replaces the anchor, so that an added file can have the function's name.
    Rename(&'static str),
}

#[derive(Debug)]
pub struct Patch {
    pub file: &'static str,
    /// The text that marks the place of the edit. It must occur in the file exactly once.
    pub anchor: &'static str,
    pub edit: PatchEdit,
}

#[derive(Debug)]
pub struct PatchedPackage {
    pub path: &'static str,
    pub patches: &'static [Patch],
    /// The texts of the files to add. `package patched` becomes the package's own clause.
    pub additions: &'static [&'static str],
    /// Whether the package is left as it is when its version lacks a file to patch.
    pub optional: bool,
}

impl Patch {
    pub fn apply(&self, text: &mut String) -> Result<()> {
        let places: Vec<usize> = text.match_indices(self.anchor).map(|(at, _)| at).collect();
        let [start] = places[..] else {
            bail!("`{}` occurs {} times", self.anchor.trim(), places.len());
        };
        let end = start + self.anchor.len();
        let just_after = |mark: &str| text[end..].find(mark).map(|offset| end + offset + 1);
        let (at, code) = match self.edit {
            Rename(code) => {
                text.replace_range(start..end, code);
                return Ok(());
            }
            Before(code) => (start, code),
            After(code) => (end, code),
            FirstStatement(code) => (
                start_of_body(text, end).context("the function has no body")?,
                code,
            ),
            LastField(field) => (just_after("\n}").context("the struct has no end")?, field),
        };
        text.insert_str(at, code);
        Ok(())
    }
}

/// The offset after a function's opening brace, from one in its signature. No line ending follows
/// the brace once cover has put a counter there.
fn start_of_body(text: &str, from: usize) -> Option<usize> {
    let mut after_braces = text[from..].match_indices('{').map(|(at, _)| from + at + 1);
    after_braces.find(|&at| !text[at..].starts_with('}'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_statement_comes_first_also_after_cover() {
        let patch = Patch {
            file: "a.go",
            anchor: "func f(",
            edit: FirstStatement("first();"),
        };
        for rest in ["\n\tif b {\n\t}\n}", "count[3] = 1;\n\tif b {\n\t}\n}"] {
            let mut text = format!("func f(v interface{{}}) {{{rest}");
            patch.apply(&mut text).unwrap();
            assert_eq!(text, format!("func f(v interface{{}}) {{first();{rest}"));
        }
    }
}
