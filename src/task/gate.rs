//! Gathers the evidence that the gate needs, when it would otherwise refuse a test.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, bail, ensure};
use serde::Deserialize;

use super::facts::{RunPermission, gather};
use super::mutate::{MutateRequest, lost_checks, mutate};
use super::traces::gather_traces;
use crate::analysis::packages_of;
use crate::base::observer::{Cancelled, Observer};
use crate::base::paths;
use crate::base::text::{count, some_of};
use crate::gotool::overlay::Replacements;
use crate::model::{PackageId, TestId, TestSet};
use crate::mutation::{
    BuildOptions, MutationContext, ReplacementResult, SandboxLimits, measure_baseline,
    try_replacements,
};
use crate::query::gate::{self, DiffEvidence, Gate, Thresholds};
use crate::query::mutants::{MutantResults, edited_tests};
use crate::query::new_tests::{NewTestDecisions, NewTestReview, OnBase, needed_evidence};
use crate::query::{Conclusion, gone};
use crate::sandbox::Enforcement;
use crate::session::{CommitDiff, Session};
use crate::source::{is_passed_over, is_test_file};
use crate::store::manifest::{is_code, is_module_file};
use crate::task::setup::{RecordedRunFlag, RerunSetup};

const WEAKER_RULE: &str = "So it refuses only a test that runs just the same blocks as another.";

/// Which new tests to refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Refuses the copies, contained and similar tests that do not fail on the base's code.
    #[default]
    Facts,
    /// Refuses all new tests that add no block.
    Blocks,
}

pub struct GateRequest<'a> {
    pub thresholds: Thresholds,
    pub rule: Rule,
    pub running: RunPermission,
    pub limits: SandboxLimits,
    /// An earlier recording, to find what was lost since.
    pub baseline: Option<&'a Session>,
}

pub fn gate(session: &Session, request: &GateRequest<'_>, observer: Observer<'_>) -> Gate {
    gather_and_judge(session, request, observer)
        .unwrap_or_else(|error| Gate::undecided(Conclusion::of_error(&error)))
}

fn gather_and_judge(
    session: &Session,
    request: &GateRequest<'_>,
    observer: Observer<'_>,
) -> Result<Gate> {
    let doubts = gate::doubts_about_recording(session)?;
    if !doubts.is_empty() {
        return Ok(Gate::undecided(Conclusion::Undecided(doubts)));
    }
    let diff = gather_for_diff(session, request, observer)?;
    let Some(baseline) = request.baseline else {
        return gate::judge(session, request.thresholds, diff, None);
    };
    let in_question = gone::packages_in_question(baseline, session)?;
    let traced = gather_traces(baseline, &in_question, request.running, observer);
    observer.ensure_not_cancelled()?;
    let baseline = baseline.with_traces(&traced.traces);
    let mut gate = gate::judge(session, request.thresholds, diff, Some(&baseline))?;
    if let Some(cause) = traced.trouble {
        gate.notes.push(format!(
            "The gate compared no calls of the tests that are gone: {cause}. So only a test with the same code counts as a stand-in."
        ));
    }
    Ok(gate)
}

/// Judges the diff's new tests, and tries its mutants if asked to. `None` if no commit was named.
fn gather_for_diff(
    session: &Session,
    request: &GateRequest<'_>,
    observer: Observer<'_>,
) -> Result<Option<DiffEvidence>> {
    let Some((since, changed)) = session.since()?.zip(session.changed()?) else {
        return Ok(None);
    };
    let judge_all_but = |old_tests: &TestSet| match request.rule {
        Rule::Blocks => NewTestDecisions::by_blocks(session, old_tests),
        Rule::Facts => judge_by_facts(session, old_tests, request, observer),
    };
    let mut evidence = DiffEvidence {
        new_tests: judge_all_but(&changed.old_tests)?,
        possibly_new_tests: None,
        mutants: None,
        lost_checks: None,
    };
    let uncertain = since.uncertain_tests(session.loaded(), session.suite());
    if !uncertain.is_empty() {
        evidence.possibly_new_tests = Some(judge_all_but(&changed.old_tests.minus(&uncertain))?);
    }
    if request.thresholds.max_survivors.is_some() {
        evidence.mutants = Some(try_mutants(session, request, observer));
        let edited = edited_tests(session, since);
        let can_run = request.running == RunPermission::Allowed;
        if can_run && edited.iter().any(|tests| tests.package.is_some()) {
            let lost = lost_checks::find(session, since, &edited, &request.limits, observer);
            evidence.lost_checks = Some(lost);
        }
    }
    Ok(Some(evidence))
}

fn try_mutants(
    session: &Session,
    request: &GateRequest<'_>,
    observer: Observer<'_>,
) -> Result<MutantResults> {
    let request = MutateRequest {
        running: request.running,
        limits: request.limits.clone(),
        ..MutateRequest::default()
    };
    let mutated = mutate(session, &request, observer)?;
    match mutated.conclusion.doubts().first() {
        Some(doubt) if mutated.mutant_results.all.is_empty() => bail!("{doubt}"),
        _ => Ok(mutated.mutant_results),
    }
}

fn judge_by_facts(
    session: &Session,
    old_tests: &TestSet,
    request: &GateRequest<'_>,
    observer: Observer<'_>,
) -> Result<NewTestDecisions> {
    let mut notes = Vec::new();
    let needed = needed_evidence(session, old_tests)?;
    let gathered = gather(session, &needed.tests, request.running, observer);
    if let Some(cause) = &gathered.trouble {
        notes.push(format!(
            "The gate has no facts: {cause}. {WEAKER_RULE} It cannot tell whether a new test checks anything. `noren run --facts` records them."
        ));
    }
    if !gathered.not_passing.is_empty() {
        let names = gathered.not_passing.iter();
        let names = some_of(names.map(|test| session.suite().name(test)), 3);
        notes.push(format!(
            "The gate has no facts for {names}, which no longer passed here. {WEAKER_RULE}"
        ));
    }

    let session = session.with_facts(&gathered.facts);
    let traced = gather_traces(&session, &needed.packages, request.running, observer);
    if let Some(cause) = &traced.trouble {
        notes.push(format!(
            "The gate compared no calls: {cause}. So it refuses only a test that is written like another."
        ));
    }
    let session = session.with_traces(&traced.traces);
    let review = NewTestReview::new(&session, old_tests, &gathered.not_passing)?;
    let mut results = BTreeMap::new();
    let suspects = review.tests_to_try_on_base();
    if !suspects.is_empty()
        && let Err(error) = try_on_base(&session, &suspects, request, observer, &mut results)
        && gathered.trouble.is_none()
    {
        notes.push(format!(
            "The gate could not try the code before this change: {error:#}. {WEAKER_RULE}"
        ));
    }
    observer.ensure_not_cancelled()?;
    let on_base = |test: TestId| results.get(&test).copied().unwrap_or(OnBase::Unknown);
    let mut decisions = review.decide(&on_base);
    decisions.notes.splice(0..0, notes);
    Ok(decisions)
}

/// Runs tests on the base's code, and adds how each did to `results`. The results so far stand if
/// it fails.
fn try_on_base(
    session: &Session,
    tests: &TestSet,
    request: &GateRequest<'_>,
    observer: Observer<'_>,
    results: &mut BTreeMap<TestId, OnBase>,
) -> Result<()> {
    let since = session.since()?.context("no commit was named")?;
    let names = changed_code(session, since);
    // They passed on this code, which is the base's.
    if names.is_empty() {
        results.extend(tests.iter().map(|test| (test, OnBase::Passes)));
        return Ok(());
    }
    request.running.ensure_allowed()?;
    let suite = session.suite();
    let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
    let graph = setup.graph()?;
    observer.notice(&format!(
        "Running {} on the code of {}",
        count(tests.len(), "new test"),
        since.reference
    ));
    let root = &setup.toolchain.project.root;
    let earlier = |name: &&String| (paths::absolute(&root.join(name)), since.text(name));
    let replacements: Replacements = names.iter().map(earlier).collect();

    // The base's code is the project's own, so the copy is enough where a test cannot run confined.
    let mut unconfined = request.limits.clone();
    unconfined.policy.enforcement = Enforcement::Unconfined;
    let can_confine =
        request.limits != unconfined && request.limits.policy.ensure_enforceable().is_ok();
    let attempts = can_confine
        .then_some(&request.limits)
        .into_iter()
        .chain([&unconfined]);
    let mut open = tests.clone();
    for limits in attempts {
        let packages = packages_of(suite, &open);
        let context = setup.start(&graph, &packages, limits, observer)?;
        let mut not_passing = TestSet::default();
        for package in packages {
            let own = open.filter(|test| suite.package_id(test) == package);
            not_passing = not_passing.union(&try_package(
                &context,
                package,
                &own,
                &replacements,
                results,
            )?);
        }
        open = not_passing;
        if open.is_empty() {
            break;
        }
    }
    let unknown = tests.filter(|test| !results.contains_key(&test));
    ensure!(
        unknown.is_empty(),
        "{} no longer passed here, or did not get to run",
        some_of(unknown.iter().map(|test| suite.name(test)), 3)
    );
    Ok(())
}

/// Runs one package's tests on the base's code. Gives those that do not pass here on today's code,
/// whose failure on the base would show nothing.
fn try_package(
    context: &MutationContext<'_>,
    package: PackageId,
    tests: &TestSet,
    replacements: &Replacements,
    results: &mut BTreeMap<TestId, OnBase>,
) -> Result<TestSet> {
    let baseline = match measure_baseline(
        context,
        package,
        BuildOptions::default(),
        tests,
        &TestSet::default(),
    ) {
        Ok(baseline) => baseline,
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(_) => return Ok(tests.clone()),
    };
    let passing = baseline.usable();
    let mut note =
        |tests: &TestSet, on_base: OnBase| results.extend(tests.iter().map(|test| (test, on_base)));
    if !passing.is_empty() {
        match try_replacements(context, package, &baseline, replacements)? {
            ReplacementResult::NotBuilt(_) => note(&passing, OnBase::DoesNotBuild),
            ReplacementResult::Ran { result, absent, .. } => {
                note(&result.passed, OnBase::Passes);
                note(&absent, OnBase::DoesNotBuild);
                note(&result.killers(), OnBase::Fails);
            }
        }
    }
    Ok(tests.minus(&passing))
}

/// The changed files that go into the code under test, as sources or by `//go:embed`.
fn changed_code<'a>(session: &Session, since: &'a CommitDiff) -> BTreeSet<&'a String> {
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
