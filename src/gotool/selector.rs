//! `go test` commands that run exactly some tests.

use rustc_hash::FxHashSet;

use crate::model::{NodeId, PackageId, Suite, TestId};

/// Linux takes about 128 KiB in one argument, and Windows 32 KiB in all.
const PATTERN_BYTES: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// The tests of one package.
#[derive(Debug)]
pub struct Batch {
    pub package: PackageId,
    /// A value for `-run` or `-skip`. `None` stands for the whole package.
    pub pattern: Option<String>,
}

/// Go matches each level of a name with a regular expression of its own, unanchored.
pub fn pattern_of(name: &str) -> String {
    let escaped = |level: &str| {
        level
            .chars()
            .flat_map(|c| {
                r"\.+*?()|[]{}^$"
                    .contains(c)
                    .then_some('\\')
                    .into_iter()
                    .chain([c])
            })
            .collect::<String>()
    };
    let printable = |c: char| {
        if crate::base::text::is_unsafe(c) {
            format!("\\x{{{:x}}}", c as u32)
        } else {
            c.to_string()
        }
    };
    name.split('/')
        .map(|level| {
            format!(
                "^{}$",
                escaped(level).chars().map(printable).collect::<String>()
            )
        })
        .collect::<Vec<_>>()
        .join("/")
}

/// Joins names into as few patterns as fit in an argument.
pub fn patterns<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for pattern in names.into_iter().map(pattern_of) {
        match joined
            .last_mut()
            .filter(|last| last.len() + pattern.len() < PATTERN_BYTES)
        {
            Some(last) => *last += &format!("|{pattern}"),
            None => joined.push(pattern),
        }
    }
    joined
}

/// The fewest nodes of a package whose subtrees hold exactly the chosen tests, which are ascending.
pub fn subtrees(suite: &Suite, package: PackageId, chosen: &[TestId]) -> Vec<NodeId> {
    let (coverage, mut nodes) = (&suite.coverage, Vec::new());
    let mut node = coverage.packages[package].nodes.start;
    while node < coverage.packages[package].nodes.end {
        let under = suite.under(node);
        let picked = chosen.partition_point(|&test| test < under.end)
            - chosen.partition_point(|&test| test < under.start);
        if picked == under.len() {
            nodes.push(node);
        }
        node = if picked == under.len() || picked == 0 {
            coverage.nodes[node].end
        } else {
            node + 1
        };
    }
    nodes
}

/// What to run for the chosen tests, which are ascending.
pub fn batches(suite: &Suite, chosen: &[TestId]) -> Vec<Batch> {
    let package_of = |test: &TestId| suite.package_id(*test);
    let mut batches = Vec::new();
    for tests in chosen.chunk_by(|a, b| package_of(a) == package_of(b)) {
        let package = package_of(&tests[0]);
        if suite.coverage.packages[package].has_scenarios() {
            continue;
        }
        if tests.len() > 1 && tests.len() == suite.in_package(package).len() {
            batches.push(Batch {
                package,
                pattern: None,
            });
            continue;
        }
        let names = subtrees(suite, package, tests)
            .into_iter()
            .map(|node| suite.coverage.nodes[node].entry.name.as_str());
        batches.extend(patterns(names).into_iter().map(|pattern| Batch {
            package,
            pattern: Some(pattern),
        }));
    }
    batches
}

/// A `-skip` value that leaves out the `unwanted` tests of a package, if one fits in an argument.
/// It is empty if there is nothing to skip.
pub fn skip_pattern(suite: &Suite, package: PackageId, unwanted: &[TestId]) -> Option<String> {
    let wanted = suite
        .in_package(package)
        .iter()
        .filter(|test| unwanted.binary_search(test).is_err());
    // Skipping `x` would skip its sibling `x/y` too.
    let needed: FxHashSet<&str> = wanted
        .map(|test| suite.name(test))
        .flat_map(|name| name.match_indices('/').map(|(slash, _)| &name[..slash]))
        .collect();
    let names = subtrees(suite, package, unwanted)
        .into_iter()
        .map(|node| suite.coverage.nodes[node].entry.name.as_str());
    let mut patterns = patterns(names.filter(|name| !needed.contains(name)));
    (patterns.len() <= 1).then(|| patterns.pop().unwrap_or_default())
}

/// A line for a POSIX shell. It has `-count=1`, because a cached `go test` records nothing.
pub fn command_line(flag: &str, pattern: Option<&str>, target: &str) -> String {
    let filter = pattern
        .map(|pattern| format!(" {flag} {}", quote(pattern)))
        .unwrap_or_default();
    format!("go test -count=1{filter} {}", quote(target))
}

pub fn quote(word: &str) -> String {
    if !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-./:@=,+".contains(&byte))
    {
        return word.to_owned();
    }
    format!(
        "'{}'",
        crate::base::text::clean(word).replace('\'', r"'\''")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Level;
    use crate::testing::{coverage_of, report};

    #[test]
    fn names_stay_text_in_the_pattern_and_the_shell() {
        let line = command_line("-run", Some(&pattern_of("TestA/it's_a+b(c)\x1b")), "ex/m");
        assert_eq!(
            line,
            r"go test -count=1 -run '^TestA$/^it'\''s_a\+b\(c\)\x{1b}$' ex/m"
        );
    }

    #[test]
    fn a_whole_table_is_named_once() {
        let entries: [(&str, &[usize]); 6] = [
            ("A", &[]),
            ("A/x", &[0]),
            ("A/y", &[0]),
            ("B", &[]),
            ("B/x", &[0]),
            ("B/y", &[0]),
        ];
        let suite = Suite::new(coverage_of(&report(1, &entries)), Level::Leaf);
        assert_eq!(
            batches(&suite, &[0, 1, 3].map(TestId::new))[0]
                .pattern
                .as_deref(),
            Some("^A$|^B$/^y$")
        );
        assert_eq!(
            batches(&suite, &[0, 1, 2, 3].map(TestId::new))[0].pattern,
            None
        );
    }
}
