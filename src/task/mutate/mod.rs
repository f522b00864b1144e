//! Tries the chosen mutants that have no result yet, and stores what it finds.

mod former;
pub(super) mod lost_checks;

use anyhow::Result;

use super::RunPermission;
use crate::analysis::{Evidence, Mutant};
use crate::base::observer::Observer;
use crate::model::{Suite, TestSet};
use crate::mutation::{Engine, MutantQuestion, SandboxLimits};
use crate::query::mutants::{ChosenMutants, DiffPart, MutantFilter, MutantResults, edited_tests};
use crate::query::weak::rows_with_working_checks;
use crate::query::{Conclusion, Doubt, freshness};
use crate::session::Session;
use crate::task::setup::{RecordedRunFlag, RerunSetup};

const NOT_ALL_ASKED: &str =
    "It stopped before it had looked for all tests that notice nothing. Run it again to go on.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlierResults {
    Reused,
    TriedAgain,
}

/// How many of the tests a mutant meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestsToTry {
    UntilOneKills,
    Each,
}

#[derive(Clone, Debug)]
pub struct MutateRequest {
    pub choice: MutantFilter,
    pub tests_to_try: TestsToTry,
    pub running: RunPermission,
    pub earlier_results: EarlierResults,
    /// The least share of the mutants that must be killed, in percent.
    pub min_score: Option<f64>,
    pub limits: SandboxLimits,
}

pub struct Mutated {
    /// The result, which fails if the score is too low.
    pub conclusion: Conclusion,
    pub mutant_results: MutantResults,
    /// How many mutants were tried in this run. The others' results were stored.
    pub run_now: usize,
}

struct Work<'a> {
    session: &'a Session,
    request: &'a MutateRequest,
    evidence: Evidence,
    run_now: usize,
    notes: Vec<String>,
}

impl Default for MutateRequest {
    fn default() -> Self {
        Self {
            choice: MutantFilter::default(),
            tests_to_try: TestsToTry::UntilOneKills,
            running: RunPermission::Allowed,
            earlier_results: EarlierResults::Reused,
            min_score: None,
            limits: SandboxLimits::default(),
        }
    }
}

/// Tries the chosen mutants, and judges the score. It is an error only if the request does not fit
/// the recording.
pub fn mutate(
    session: &Session,
    request: &MutateRequest,
    observer: Observer<'_>,
) -> Result<Mutated> {
    let choice = &request.choice;
    let mut doubts = ChosenMutants::new(session, &Evidence::default(), choice)?.doubts();
    let mut notes = Vec::new();
    // Tests that were not recorded may kill a survivor, and code that was not has mutants too.
    if doubts.is_empty() && choice.scope.is_everything() && choice.ids.is_empty() {
        let since = session.since()?;
        let missing = freshness::doubts(
            session,
            since,
            freshness::ExpectedPackages::RecordedPackages,
        );
        if since.is_some() || request.min_score.is_some() {
            doubts = missing;
        } else {
            notes.extend(
                missing
                    .first()
                    .map(|doubt| format!("This is not all: {doubt}.")),
            );
        }
    }
    if !doubts.is_empty() {
        return Ok(Mutated::undecided(Conclusion::of_doubts(doubts)));
    }

    let mut work = Work {
        session,
        request,
        evidence: Evidence::default(),
        run_now: 0,
        notes,
    };
    let outcome = work.run(observer);
    if let Err(error) = &outcome
        && !observer.is_cancelled()
    {
        return Ok(Mutated::undecided(Conclusion::of_error(error)));
    }
    let mut mutant_results = MutantResults::of(session, &work.evidence, choice)?;
    mutant_results.notes.append(&mut work.notes);
    if !mutant_results.is_partial {
        ChosenMutants::new(session, &work.evidence, choice)?.ensure_ids_exist(&work.evidence)?;
    }
    let may_be_none = choice.shard.is_some() || session.since()?.is_some();
    let conclusion = match mutant_results.conclusion(request.min_score) {
        Conclusion::Fails => Conclusion::Fails,
        _ if outcome.is_err() => Conclusion::unless(Some(Doubt::Stopped)),
        Conclusion::Holds
            if request.tests_to_try == TestsToTry::Each && work.has_open_mutants()? =>
        {
            Conclusion::unless(Some(Doubt::UntriedMutants))
        }
        Conclusion::Holds if mutant_results.all.is_empty() && !may_be_none => {
            Conclusion::unless(Some(Doubt::NoMutant))
        }
        other => other,
    };
    Ok(Mutated {
        conclusion,
        mutant_results,
        run_now: work.run_now,
    })
}

impl Mutated {
    fn undecided(conclusion: Conclusion) -> Self {
        Self {
            conclusion,
            mutant_results: MutantResults::default(),
            run_now: 0,
        }
    }
}

impl Work<'_> {
    fn run(&mut self, observer: Observer<'_>) -> Result<()> {
        if self.request.running == RunPermission::Forbidden {
            self.evidence = self.session.evidence()?.clone();
            return Ok(());
        }
        let setup = RerunSetup::new(self.session, RecordedRunFlag::Dropped)?;
        self.evidence = setup.read_evidence()?;
        if self.request.earlier_results == EarlierResults::Reused && self.is_done()? {
            return Ok(());
        }
        self.try_open_mutants(&setup, observer)
    }

    fn is_done(&self) -> Result<bool> {
        let chosen = ChosenMutants::new(self.session, &self.evidence, &self.request.choice)?;
        Ok(chosen.is_listed_by_this_release(&self.evidence)
            && not_asked_if_noticing(&chosen, &self.evidence).is_empty()
            && !self.has_open_mutants()?)
    }

    fn has_open_mutants(&self) -> Result<bool> {
        let chosen = ChosenMutants::new(self.session, &self.evidence, &self.request.choice)?;
        let mut mutants = chosen.mutants(&self.evidence).into_iter();
        let suite = self.session.suite();
        Ok(mutants.any(|mutant| !self.request.is_answered(&self.evidence, suite, mutant)))
    }

    fn try_open_mutants(&mut self, setup: &RerunSetup<'_>, observer: Observer<'_>) -> Result<()> {
        let session = self.session;
        let request = self.request;
        let mut edited = Vec::new();
        if let Some(since) = session.since()?
            && request.choice.diff_part == DiffPart::WithFormerTests
        {
            edited = edited_tests(session, since);
        }
        // Which files the edited tests ran is not known yet.
        let mut files = Vec::from_iter(session.suite().coverage.files.indices());
        if edited.is_empty() {
            let chosen = ChosenMutants::new(session, &self.evidence, &request.choice)?;
            files = chosen.files().into_values().collect();
        }
        let packages = setup.packages_linking(&files);
        let graph = setup.graph()?;
        let saver = setup.saver(&graph, &packages);
        let context = setup.start(&graph, &packages, &request.limits, observer)?;
        former::find(session, &context, &edited, &mut self.evidence)?;

        let chosen = ChosenMutants::new(session, &self.evidence, &request.choice)?;
        let ignored = session.ignored_calls()?;
        let save = |evidence: &Evidence| saver.save(evidence);
        let mut engine = Engine::new(
            &context,
            &chosen.files(),
            &ignored,
            &mut self.evidence,
            &save,
        )?;
        let mut mutants: Vec<Mutant> = chosen
            .mutants(engine.evidence)
            .into_iter()
            .cloned()
            .collect();
        match request.earlier_results {
            EarlierResults::Reused => engine.forget_outdated(&mutants),
            EarlierResults::TriedAgain => {
                for mutant in &mutants {
                    engine.forget(mutant);
                }
            }
        }
        let suite = context.suite;
        let unasked = match request.earlier_results {
            EarlierResults::Reused => not_asked_if_noticing(&chosen, engine.evidence),
            EarlierResults::TriedAgain => chosen.tests_to_ask_if_noticing(),
        };
        let run_by_unasked = suite.union(&unasked);
        mutants.retain(|mutant| {
            run_by_unasked.contains(mutant.block)
                || !request.is_answered(engine.evidence, suite, mutant)
        });

        let mut outcome = engine
            .compile(&mut mutants)
            .and_then(|()| try_mutants(&mut engine, &mutants, request.tests_to_try));
        if outcome.is_ok() {
            outcome = ask_if_noticing(session, &mut engine, &unasked, &mutants);
            // The score is known by now, so running out of time leaves no doubt about it.
            if outcome.is_err() && observer.is_cancelled() {
                self.notes.push(NOT_ALL_ASKED.to_owned());
                outcome = Ok(());
            }
        }
        self.run_now = engine.run_now.len();
        engine.save()?;
        outcome
    }
}

impl MutateRequest {
    fn is_answered(&self, evidence: &Evidence, suite: &Suite, mutant: &Mutant) -> bool {
        evidence.is_settled(suite, mutant)
            && (self.tests_to_try == TestsToTry::UntilOneKills
                || evidence.is_settled_for_each(suite, mutant, &suite.all_tests()))
    }
}

fn try_mutants(engine: &mut Engine<'_>, mutants: &[Mutant], tests: TestsToTry) -> Result<()> {
    if tests == TestsToTry::UntilOneKills {
        return engine.ask(mutants, MutantQuestion::AnyTest, "Trying mutants");
    }
    let all = engine.context.suite.all_tests();
    engine.ask(mutants, MutantQuestion::EachOf(&all), "Trying each test")?;
    // A mutant survives only if all tests pass in one process too.
    engine.ask(mutants, MutantQuestion::AnyTest, "Trying the survivors")
}

fn ask_if_noticing(
    session: &Session,
    engine: &mut Engine<'_>,
    tests: &TestSet,
    mutants: &[Mutant],
) -> Result<()> {
    for (package, own) in session.suite().by_package(tests) {
        engine.ask_if_noticing(package, &own, mutants)?;
        let results = engine.evidence.packages.entry(package).or_default();
        let named = &mut results.notices_nothing;
        let rows = rows_with_working_checks(session, &named.keys().copied().collect());
        named.retain(|&test, _| !rows.contains(test));
    }
    Ok(())
}

fn not_asked_if_noticing(chosen: &ChosenMutants<'_>, evidence: &Evidence) -> TestSet {
    let mut tests = chosen.tests_to_ask_if_noticing();
    for results in evidence.packages.values() {
        tests = tests.minus(&results.asked_if_noticing);
    }
    tests
}
