//! `-run` and `-skip` patterns for exactly some tests, and commands that have them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Invocation;
use super::filter::SPECIAL;
use crate::base::shell::quote;
use crate::base::text;
use crate::model::{NodeId, PackageId, Suite, TestSet};

/// The longest pattern for one argument. Linux takes about 128 KiB in one argument, and Windows 32
/// KiB in all.
pub const PATTERN_BYTES: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// Some tests of one package, which one `go test` runs.
#[derive(Debug)]
pub struct PackageSelection {
    pub package: PackageId,
    /// A value for `-run`. `None` stands for the whole package.
    pub pattern: Option<String>,
}

/// The pattern that fits exactly one test's name. Go matches each level of a name with a regular
/// expression of its own, unanchored.
pub fn pattern_of(name: &str) -> String {
    let mut pattern = "^".to_owned();
    for c in name.chars() {
        if c == '/' {
            pattern += "$/^";
        } else if text::is_unsafe(c) {
            pattern += &format!("\\x{{{:x}}}", u32::from(c));
        } else {
            if SPECIAL.contains(c) {
                pattern.push('\\');
            }
            pattern.push(c);
        }
    }
    pattern + "$"
}

/// Joins names into as few patterns as fit in an argument.
pub fn patterns<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for pattern in names.into_iter().map(pattern_of) {
        match joined.last_mut() {
            Some(last) if last.len() + pattern.len() < PATTERN_BYTES => {
                *last += &format!("|{pattern}")
            }
            _ => joined.push(pattern),
        }
    }
    joined
}

/// As [`patterns`], with all test functions in one expression. Go compiles each alternative apart,
/// and tries each on every test, which takes longer than most tests do.
pub fn quick_patterns(names: &[&str]) -> Vec<String> {
    let is_function = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let functions = names.iter().copied().filter(is_function).join("|");
    if functions.is_empty() || functions.len() > PATTERN_BYTES / 2 {
        return patterns(names.iter().copied());
    }
    let mut joined = patterns(names.iter().copied().filter(|name| !is_function(name)));
    match joined.last_mut() {
        Some(last) if last.len() < PATTERN_BYTES / 2 => *last += &format!("|^({functions})$"),
        _ => joined.push(format!("^({functions})$")),
    }
    joined
}

/// The patterns for some tests of one package.
pub fn patterns_for(suite: &Suite, package: PackageId, chosen: &TestSet) -> Vec<String> {
    patterns(names_for(suite, package, chosen))
}

/// The fewest names that select some tests of one package.
pub fn names_for<'a>(suite: &'a Suite, package: PackageId, chosen: &TestSet) -> Vec<&'a str> {
    let coverage = &suite.coverage;
    // Naming a parent would also start the subtests that the user's `-run` left out.
    let left_subtests_out = coverage.packages[package].about.flags.go_flags.get("run");
    let nodes = if left_subtests_out.is_some_and(|pattern| pattern.contains('/')) {
        chosen.iter().flat_map(|test| suite.leaves(test)).collect()
    } else {
        subtrees(suite, package, chosen)
    };
    let names = nodes.into_iter();
    names
        .map(|node| coverage.nodes[node].entry.name.as_str())
        .collect()
}

/// The fewest nodes of a package whose subtrees hold exactly the chosen tests.
fn subtrees(suite: &Suite, package: PackageId, chosen: &TestSet) -> Vec<NodeId> {
    let coverage = &suite.coverage;
    let all = coverage.packages[package].nodes;
    let mut nodes = Vec::new();
    let mut node = all.start;
    while node < all.end {
        let under = suite.under(node);
        let picked = chosen.within(under).len();
        if picked == under.len() {
            nodes.push(node);
        }
        let is_mixed = picked > 0 && picked < under.len();
        node = if is_mixed {
            node + 1
        } else {
            coverage.nodes[node].end
        };
    }
    nodes
}

/// The batches that run the chosen tests. Scenarios are left out.
pub fn batches(suite: &Suite, chosen: &TestSet) -> Vec<PackageSelection> {
    let mut batches = Vec::new();
    for (package, tests) in suite.by_package(chosen) {
        if suite.coverage.packages[package].has_scenarios() {
            continue;
        }
        if tests.len() > 1 && tests.len() == suite.in_package(package).len() {
            batches.push(PackageSelection {
                package,
                pattern: None,
            });
            continue;
        }
        for pattern in patterns_for(suite, package, &tests) {
            batches.push(PackageSelection {
                package,
                pattern: Some(pattern),
            });
        }
    }
    batches
}

/// A `-skip` value that leaves out the `unwanted` tests of a package, if one fits in an argument.
/// It is empty if there is nothing to skip.
pub fn skip_pattern(suite: &Suite, package: PackageId, unwanted: &TestSet) -> Option<String> {
    // Skipping `x` would skip its sibling `x/y` too.
    let mut needed = FxHashSet::default();
    for test in suite.in_package(package) {
        if !unwanted.contains(test) {
            let name = suite.name(test);
            needed.extend(name.match_indices('/').map(|(slash, _)| &name[..slash]));
        }
    }
    let nodes = subtrees(suite, package, unwanted).into_iter();
    let names = nodes.map(|node| suite.coverage.nodes[node].entry.name.as_str());
    let mut patterns = patterns(names.filter(|name| !needed.contains(name)));
    (patterns.len() <= 1).then(|| patterns.pop().unwrap_or_default())
}

/// How a printed command narrows a package.
#[derive(Clone, Copy)]
pub enum Narrowing<'a> {
    Whole,
    Run(&'a str),
    Skip(&'a str),
}

/// A line for a POSIX shell. It has `-count=1`, because a cached `go test` records nothing.
pub fn command_line(invocation: &Invocation, narrowing: Narrowing<'_>, target: &str) -> String {
    let mut words = invocation.flags();
    let mut replace = |flag: &str, pattern: String| {
        words.retain(|word| !word.starts_with(&format!("{flag}=")));
        words.extend([flag.to_owned(), pattern]);
    };
    match narrowing {
        Narrowing::Whole => {}
        Narrowing::Run(pattern) => replace("-run", pattern.to_owned()),
        Narrowing::Skip(pattern) => {
            replace(
                "-skip",
                invocation
                    .get("skip")
                    .into_iter()
                    .chain([pattern])
                    .join("|"),
            );
        }
    }
    words.push(target.to_owned());
    words.extend(super::flag_values::hidden(&invocation.rest()));
    format!(
        "go test -count=1 {}",
        words.iter().map(|word| quote(word)).join(" ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gotool::GoArguments;
    use crate::model::TestId;
    use crate::model::{Level, Report};
    use crate::testing::{coverage_of, report};

    fn invocation(line: &str) -> Invocation {
        Invocation::resolve(&GoArguments::from_line(Some(line)).unwrap(), "")
    }

    fn two_tables() -> Report {
        let names = ["A", "A/x", "A/y", "B", "B/x", "B/y"];
        report(1, &names.map(|name| (name, &[0][..])))
    }

    fn pattern_for(report: &Report, tests: &[usize]) -> Option<String> {
        let suite = Suite::new(coverage_of(report), Level::Leaf);
        let tests: TestSet = tests.iter().copied().map(TestId::new).collect();
        batches(&suite, &tests).remove(0).pattern
    }

    #[test]
    fn names_stay_text_in_the_pattern_and_the_shell() {
        let pattern = pattern_of("TestA/it's_a+b(c)\x1b");
        assert_eq!(
            command_line(&invocation(""), Narrowing::Run(&pattern), "ex/m"),
            r"go test -count=1 -run '^TestA$/^it'\''s_a\+b\(c\)\x{1b}$' ex/m"
        );
    }

    #[test]
    fn a_printed_command_leaves_out_what_the_recording_did() {
        let invocation = invocation("-tags=db -skip Slow -args -offline");
        assert_eq!(
            command_line(&invocation, Narrowing::Skip("^A$"), "ex/m"),
            "go test -count=1 -tags=db -skip 'Slow|^A$' ex/m -args -offline"
        );
    }

    #[test]
    fn a_whole_table_is_named_once() {
        assert_eq!(
            pattern_for(&two_tables(), &[0, 1, 3]).unwrap(),
            "^A$|^B$/^y$"
        );
        assert_eq!(pattern_for(&two_tables(), &[0, 1, 2, 3]), None);
    }

    #[test]
    fn a_table_that_was_recorded_in_part_is_named_by_its_cases() {
        let mut report = two_tables();
        report
            .about
            .flags
            .go_flags
            .insert("run".to_owned(), "/[xy]".to_owned());
        assert_eq!(pattern_for(&report, &[0, 1]).unwrap(), "^A$/^x$|^A$/^y$");
    }
}
