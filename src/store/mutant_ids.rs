//! The ids that mutants are stored and asked for by.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::analysis::Mutation;
use crate::base::hash::sha256;
use crate::syntax::SourceText;

const ID_DIGITS: usize = 10;

/// Names the mutants of one file. An id goes by the function and the code of the line, and so
/// outlasts edits elsewhere.
pub struct MutantIds<'a> {
    file: &'a str,
    text: &'a SourceText,
    repeats: BTreeMap<String, usize>,
}

impl<'a> MutantIds<'a> {
    pub fn new(file: &'a str, text: &'a SourceText) -> Self {
        Self {
            file,
            text,
            repeats: BTreeMap::new(),
        }
    }

    /// The id of the file's next mutant. Mutants must come in source order, each as its smallest
    /// change.
    pub fn next(&mut self, function: &str, mutation: &Mutation) -> String {
        let line = self.text.printable(mutation.line, 1);
        let code = line.split(" //").next().unwrap_or_default();
        let identity = format!(
            "{} {function} {} {} {}",
            self.file,
            code.split_whitespace().join(""),
            mutation.original.split_whitespace().join(""),
            mutation.replacement.split_whitespace().join("")
        );
        let repeat = self.repeats.entry(identity.clone()).or_default();
        *repeat += 1;
        sha256(format!("{identity} {repeat}").as_bytes())[..ID_DIGITS].to_owned()
    }
}
