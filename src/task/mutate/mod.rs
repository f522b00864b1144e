//! Tries the chosen mutants that have no result yet, and stores what it finds.

mod former;
mod ledger;
mod trials;

use anyhow::Result;
pub use trials::EarlierResults;
use trials::Trials;

use super::Running;
use crate::analysis::MutantResults;
use crate::base::observer::Observer;
use crate::gotool::graph::Graph;
use crate::gotool::{Invocations, Toolchain};
use crate::mutation::{Catalogue, Context, USUAL_MEMORY_BYTES, describe_build};
use crate::query::mutants::{Choice, Chosen, DiffPart, Verdicts};
use crate::query::{Conclusion, Doubt, freshness};
use crate::session::Session;
use crate::store::evidence::Builds;

const WARNING: &str = "Mutated code really runs, side effects included.";

#[derive(Clone, Debug)]
pub struct MutateRequest {
    pub choice: Choice,
    pub running: Running,
    pub earlier_results: EarlierResults,
    /// In percent.
    pub min_score: Option<f64>,
    /// For each test process.
    pub memory_bytes: u64,
}

pub struct Mutated {
    /// It fails if the score is too low.
    pub conclusion: Conclusion,
    pub verdicts: Verdicts,
    /// The others' results were stored.
    pub run_now: usize,
}

struct Work<'a> {
    session: &'a Session,
    request: &'a MutateRequest,
    results: MutantResults,
    run_now: usize,
}

impl Default for MutateRequest {
    fn default() -> Self {
        Self {
            choice: Choice::default(),
            running: Running::Allowed,
            earlier_results: EarlierResults::Reused,
            min_score: None,
            memory_bytes: USUAL_MEMORY_BYTES,
        }
    }
}

/// It is an error only if the request does not fit the recording.
pub fn mutate(
    session: &Session,
    request: &MutateRequest,
    observer: Observer<'_>,
) -> Result<Mutated> {
    let choice = &request.choice;
    let mut doubts = Chosen::new(session, &MutantResults::default(), choice)?.doubts();
    let mut notes = Vec::new();
    // Tests that were not recorded may kill a survivor, and code that was not has mutants too.
    if doubts.is_empty() && choice.scope.is_everything() && choice.ids.is_empty() {
        let since = session.since()?;
        let missing = freshness::doubts(session, since);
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
        results: MutantResults::default(),
        run_now: 0,
    };
    let outcome = work.run(observer);
    if let Err(error) = &outcome
        && !observer.is_cancelled()
    {
        return Ok(Mutated::undecided(Conclusion::of_error(error)));
    }
    let mut verdicts = Verdicts::of(session, &work.results, choice)?;
    verdicts.notes.extend(notes);
    if !verdicts.is_partial {
        Chosen::new(session, &work.results, choice)?.ensure_ids_exist(&work.results)?;
    }
    let may_be_none = choice.shard.is_some() || session.since()?.is_some();
    let conclusion = match verdicts.conclusion(request.min_score) {
        Conclusion::Fails => Conclusion::Fails,
        _ if outcome.is_err() => Conclusion::unless(Some(Doubt::Stopped)),
        Conclusion::Holds if verdicts.all.is_empty() && !may_be_none => {
            Conclusion::unless(Some(Doubt::NoMutant))
        }
        other => other,
    };
    Ok(Mutated {
        conclusion,
        verdicts,
        run_now: work.run_now,
    })
}

impl Mutated {
    fn undecided(conclusion: Conclusion) -> Self {
        Self {
            conclusion,
            verdicts: Verdicts::default(),
            run_now: 0,
        }
    }
}

impl Work<'_> {
    fn run(&mut self, observer: Observer<'_>) -> Result<()> {
        let session = self.session;
        if self.request.running == Running::Forbidden {
            self.results = session.read_mutants(Builds::Any)?;
            return Ok(());
        }
        let toolchain = session.toolchain()?;
        let invocations = session.invocations(&toolchain).without_run();
        let build_of = |package: &str| describe_build(&toolchain, &invocations.of(package));
        self.results = session.read_mutants(Builds::Only(&build_of))?;
        if self.request.earlier_results == EarlierResults::Reused && self.is_done()? {
            return Ok(());
        }
        self.try_open_mutants(&toolchain, &invocations, observer)
    }

    fn is_done(&self) -> Result<bool> {
        let chosen = Chosen::new(self.session, &self.results, &self.request.choice)?;
        let mut mutants = chosen.mutants(&self.results).into_iter();
        Ok(chosen.is_listed(&self.results)
            && mutants.all(|mutant| self.results.is_settled(self.session.suite(), mutant)))
    }

    fn try_open_mutants(
        &mut self,
        toolchain: &Toolchain,
        invocations: &Invocations,
        observer: Observer<'_>,
    ) -> Result<()> {
        let session = self.session;
        let choice = &self.request.choice;
        let packages = session.suite().coverage.packages.iter();
        if let Some(notice) = invocations.notice(packages.map(|package| package.name.as_str())) {
            observer.notice(&notice);
        }
        observer.notice(WARNING);
        observer.status("Finding the mutants…");
        let graph = Graph::of(toolchain, invocations)?;
        let mut context = Context::new(toolchain, invocations, session.suite(), observer)?;
        context.memory_bytes = self.request.memory_bytes;

        let mut trials = Trials::new(session, &context, &graph);
        if choice.diff_part == DiffPart::WithFormerTests {
            for package in former::find(session, &context, &mut self.results)? {
                trials.take_footprint(package);
            }
        }
        let chosen = Chosen::new(session, &self.results, choice)?;
        let files = chosen.files();
        let catalogue = Catalogue::of(&context, &graph, &files)?;
        for &file in files.values() {
            self.results.files.insert(file, Vec::new());
        }
        for found in &catalogue.all {
            let of_file = self.results.files.entry(found.mutant.file).or_default();
            of_file.push(found.mutant.clone());
        }

        let outcome = trials.run(
            &catalogue,
            &chosen,
            self.request.earlier_results,
            &mut self.results,
        );
        self.run_now = trials.run_now();
        trials.save(&self.results)?;
        outcome
    }
}
