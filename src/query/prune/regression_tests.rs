//! Whether a test was written for a bug.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::reason::Reason;
use crate::query::history::{LinesOfFixes, without_whitespace};
use crate::source::{Definition, TestFiles};
use crate::syntax::CodeTokens;

static SPEAKS_OF_A_BUG: LazyLock<Regex> = LazyLock::new(|| {
    let numbered = r"(?:issues?|bug|cve|gh)[^a-z0-9\n]{0,3}\d[\d-]*";
    Regex::new(&format!(r"(?i:regression|{numbered})")).expect("a valid pattern")
});

/// Finds out which of one package's tests were written for a bug.
pub(super) struct RegressionTests<'a> {
    lines_of_fixes: &'a LinesOfFixes,
    files: &'a TestFiles,
    /// How often each line that a fix added is in the test files.
    occurrences: OnceCell<FxHashMap<String, usize>>,
}

impl<'a> RegressionTests<'a> {
    pub fn new(lines_of_fixes: &'a LinesOfFixes, files: &'a TestFiles) -> Self {
        Self {
            lines_of_fixes,
            files,
            occurrences: OnceCell::new(),
        }
    }

    pub fn of(&self, name: &str, site: Option<&Definition>) -> Option<Reason> {
        let by_history = site.and_then(|site| self.fix_that_added(site));
        by_history.or_else(|| {
            let comments = site.map(comments_of).unwrap_or_default();
            let words = SPEAKS_OF_A_BUG
                .find(name)
                .or(SPEAKS_OF_A_BUG.find(&comments))?;
            Some(Reason::CalledRegression(words.as_str().to_owned()))
        })
    }

    /// The fix that added a test, as a reason to keep it. Only a line that no other test has tells
    /// where this one came from.
    fn fix_that_added(&self, site: &Definition) -> Option<Reason> {
        if self.lines_of_fixes.is_empty() {
            return None;
        }
        let occurrences = self.occurrences.get_or_init(|| {
            let mut occurrences: FxHashMap<String, usize> = FxHashMap::default();
            for line in self.files.texts().flat_map(|text| text.lines()) {
                let line = without_whitespace(&String::from_utf8_lossy(line));
                if self.lines_of_fixes.commit_of(&line).is_some() {
                    *occurrences.entry(line).or_default() += 1;
                }
            }
            occurrences
        });
        let lines = site.text.lines_of(&site.range);
        let mut lines = lines.map(|number| without_whitespace(&line_of(site, number)));
        let own = lines.find(|line| occurrences.get(line) == Some(&1))?;
        let commit = self.lines_of_fixes.commit_of(&own)?;
        Some(Reason::CameWithFix(commit.clone()))
    }
}

/// The comments in a test and just above it, and those that introduce its function.
fn comments_of(site: &Definition) -> String {
    let is_comment = |number: &u32| line_of(site, *number).trim_start().starts_with("//");
    let above = |line: u32| (1..line).rev().take_while(is_comment);
    let own = site.text.lines_of(&site.range);
    let start = *site.function.start();
    let opening = (start + 1..*site.function.end()).take_while(is_comment);
    let mut comments = String::new();
    for number in above(*own.start())
        .chain(own)
        .chain(above(start))
        .chain(opening)
    {
        let line = line_of(site, number);
        let code = CodeTokens::of(line.as_bytes());
        let mut starts = line.match_indices("//").map(|(start, _)| start);
        if let Some(start) = starts.find(|&start| !code.is_in(start..start + 1)) {
            comments += &format!("{}\n", &line[start..]);
        }
    }
    comments
}

fn line_of(site: &Definition, number: u32) -> String {
    String::from_utf8_lossy(site.text.line(number).unwrap_or_default()).into_owned()
}
