//! Gathers the evidence that the gate needs, when it would otherwise refuse a test.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Deserialize;

use super::facts::{Running, gather};
use super::mutate::{MutateRequest, mutate};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::gotool::overlay::Replacements;
use crate::model::TestId;
use crate::mutation::{Altered, Attempt, Context, Results};
use crate::query::gate::{self, Gate, Judge, Thresholds};
use crate::query::mutants::Verdicts;
use crate::query::new_tests::{Hearing, OnBase, Ruling, packages_at_stake};
use crate::session::{Session, Since};
use crate::source::{Origin, is_passed_over, is_test_file};
use crate::store::manifest::{is_code, is_module_file};

/// A test that hangs on the base's code is given this long beyond several times its own time.
const PATIENCE: Duration = Duration::from_secs(10);
const WEAKER_RULE: &str = "So it refuses only a test that runs just the same blocks as another.";

/// Which new tests to refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Copies, and contained tests that do not fail on the base's code.
    #[default]
    Facts,
    /// All that add no block.
    Blocks,
}

pub struct GateRequest<'a> {
    pub thresholds: Thresholds,
    pub rule: Rule,
    pub running: Running,
    /// An earlier recording, to find what was lost since.
    pub baseline: Option<&'a Session>,
}

pub fn gate(session: &Session, request: &GateRequest<'_>, observer: Observer<'_>) -> Gate {
    let of_tests = |old_tests: &[TestId]| match request.rule {
        Rule::Blocks => Ruling::by_blocks(session, old_tests),
        Rule::Facts => judge_by_facts(session, old_tests, request.running, observer),
    };
    let judge = Judge {
        of_tests: &of_tests,
        of_mutants: &|| try_mutants(session, request.running, observer),
    };
    gate::gate(session, request.thresholds, request.baseline, judge)
}

fn try_mutants(session: &Session, running: Running, observer: Observer<'_>) -> Result<Verdicts> {
    let request = MutateRequest {
        running,
        ..MutateRequest::default()
    };
    let mutated = mutate(session, &request, observer)?;
    match mutated.conclusion.doubts().first() {
        Some(doubt) if mutated.verdicts.all.is_empty() => bail!("{doubt}"),
        _ => Ok(mutated.verdicts),
    }
}

fn judge_by_facts(
    session: &Session,
    old_tests: &[TestId],
    running: Running,
    observer: Observer<'_>,
) -> Result<Ruling> {
    let mut notes = Vec::new();
    let packages = packages_at_stake(session, old_tests)?;
    let gathered = gather(session, &packages, running, observer);
    if let Some(cause) = &gathered.trouble {
        notes.push(format!(
            "The gate has no facts: {cause}. {WEAKER_RULE} `noren run --facts` records them."
        ));
    }
    if !gathered.not_passing.is_empty() {
        let names = gathered.not_passing.iter();
        let names = some_of(names.map(|&test| session.suite().name(test)), 3);
        notes.push(format!(
            "The gate has no facts for {names}, which no longer passed here. {WEAKER_RULE}"
        ));
    }

    let session = session.with_facts(&gathered.facts);
    let hearing = Hearing::new(&session, old_tests, &gathered.not_passing)?;
    let mut results = BTreeMap::new();
    let suspects = hearing.suspects();
    if !suspects.is_empty()
        && let Err(error) = try_on_base(&session, &suspects, running, observer, &mut results)
        && gathered.trouble.is_none()
    {
        notes.push(format!(
            "The gate could not try the code before this change: {error:#}. {WEAKER_RULE}"
        ));
    }
    ensure!(!observer.is_cancelled(), "it was stopped before the end");
    let on_base = |test: TestId| results.get(&test).copied().unwrap_or(OnBase::Unknown);
    Ok(Ruling {
        notes,
        ..hearing.rule(&on_base)
    })
}

/// `tests` are ascending. The results so far stand if it fails.
fn try_on_base(
    session: &Session,
    tests: &[TestId],
    running: Running,
    observer: Observer<'_>,
    results: &mut BTreeMap<TestId, OnBase>,
) -> Result<()> {
    let since = session.since()?.context("no commit was named")?;
    let names = changed_code(session, since);
    // They passed on this code, which is the base's.
    if names.is_empty() {
        results.extend(tests.iter().map(|&test| (test, OnBase::Passes)));
        return Ok(());
    }
    running.ensure_allowed()?;
    let suite = session.suite();
    let toolchain = session.toolchain()?;
    let invocations = session.invocations(&toolchain).without_run();
    observer.notice(&format!(
        "Running {} on the code of {}",
        count(tests.len(), "new test"),
        since.reference
    ));
    if let Some(notice) = invocations.notice(tests.iter().map(|&test| suite.package(test))) {
        observer.notice(&notice);
    }

    let root = &toolchain.project.root;
    let earlier = |name: &&String| (paths::absolute(&root.join(name)), since.text(name));
    let replacements: Replacements = names.iter().map(earlier).collect();
    let context = Context::new(&toolchain, &invocations, suite, observer)?;
    let mut unknown = Vec::new();
    for tests in tests.chunk_by(|&a, &b| suite.package_id(a) == suite.package_id(b)) {
        let package = suite.package_id(tests[0]);
        let folder = session.loaded().packages[package].folder.as_ref();
        let entries = tests.iter().flat_map(|&test| suite.entries(test));
        let seconds: f64 = entries.filter_map(|entry| entry.seconds).sum();
        let altered = Altered {
            context: &context,
            package,
            folder: folder
                .and_then(Origin::on_disk)
                .context("its folder is not here")?,
            limit: Duration::from_secs_f64((5.0 * seconds).min(600.0)) + context.slack + PATIENCE,
        };
        // A failure on the base shows the change only if the test passes with it, run the same way.
        let Attempt::Ran(now) = altered.run(&Replacements::new(), tests)? else {
            unknown.extend(tests);
            continue;
        };
        let before = match altered.run(&replacements, tests)? {
            Attempt::Ran(before) => before,
            Attempt::NotBuilt(_) => Results {
                absent: tests.iter().copied().collect(),
                ..Results::default()
            },
        };
        for &test in tests {
            if now.failing.contains(&test)
                || now.unknown.contains(&test)
                || before.unknown.contains(&test)
            {
                unknown.push(test);
            } else if before.failing.contains(&test) {
                results.insert(test, OnBase::Fails);
            } else if before.absent.contains(&test) {
                results.insert(test, OnBase::DoesNotBuild);
            } else {
                results.insert(test, OnBase::Passes);
            }
        }
    }
    ensure!(
        unknown.is_empty(),
        "{} no longer passed here, or did not get to run",
        some_of(unknown.iter().map(|&test| suite.name(test)), 3)
    );
    Ok(())
}

/// The changed files that go into the code under test, as sources or by `//go:embed`.
fn changed_code<'a>(session: &Session, since: &'a Since) -> BTreeSet<&'a String> {
    let loaded = session.loaded();
    let files = loaded.coverage.files.indices();
    let embedding: Vec<String> = files
        .filter(|&file| {
            let text = loaded.sources.open(file).text.as_ref();
            text.is_some_and(|text| memchr::memmem::find(text.bytes(), b"//go:embed").is_some())
        })
        .filter_map(|file| loaded.relative(loaded.sources.origin(file)))
        .collect();
    let mut names = since.names();
    names.retain(|name| {
        let is_for_tests =
            is_test_file(name) || (is_passed_over(name) && !name.starts_with("vendor/"));
        let may_be_embedded = || {
            embedding
                .iter()
                .any(|file| paths::below(name, paths::folder(file)).is_some())
        };
        !is_for_tests && !is_module_file(name) && (is_code(name) || may_be_embedded())
    });
    // Old code imports no new package, and a new test may need one for its helpers.
    names.retain(|name| since.had_folder(paths::folder(name)) || !name.ends_with(".go"));
    names
}
