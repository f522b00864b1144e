//! What `go vet` finds. It also compiles the tests, so a type error is a finding.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use itertools::Itertools;
use regex::Regex;

use super::Toolchain;
use super::command::{CommandResult, first_lines, run_to_end};
use crate::base::observer::Observer;

static POSITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.go(:\d+){1,2}").expect("the pattern is valid"));

/// Runs `go vet`, and gives a line for each finding. `flags` decide which files a package has.
pub fn findings(
    toolchain: &Toolchain,
    flags: &[String],
    packages: &[String],
    observer: Observer<'_>,
) -> Result<Vec<String>> {
    let mut command = toolchain.go();
    command.arg("vet").args(flags).args(packages);
    let CommandResult::Failed(stderr) = run_to_end(&mut command, observer)? else {
        return Ok(Vec::new());
    };
    let placed = stderr.lines().filter(|line| POSITION.is_match(line));
    let findings: Vec<String> = placed.map(|line| line.trim().to_owned()).collect();
    ensure!(
        !findings.is_empty(),
        "`go vet` failed: {}",
        first_lines(&stderr)
    );
    Ok(findings)
}

/// The findings of `after` that `before` does not have, even at another line of the same file.
pub fn new_findings(before: &[String], after: Vec<String>) -> Vec<String> {
    let unplaced = |finding: &String| POSITION.replace_all(finding, ".go").into_owned();
    let mut known = before.iter().map(unplaced).counts();
    let mut new = Vec::new();
    for finding in after {
        match known.get_mut(&unplaced(&finding)) {
            Some(left @ 1..) => *left -= 1,
            _ => new.push(finding),
        }
    }
    new
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_that_has_moved_is_not_new_and_a_second_like_it_is() {
        let before = ["a.go:9:2: bad".to_owned()];
        let after = ["a.go:4:2: bad", "a.go:5:2: bad", "b.go:9:2: bad"].map(str::to_owned);
        assert_eq!(new_findings(&before, after.to_vec()), after[1..]);
    }
}
