//! Answers one question after another about who checks some code.
//!
//! Building takes longer than a line's mutants do. So all mutants of a file are built at once, and
//! the binaries stay for the next question about it.

use anyhow::{Result, bail};

use super::setup::{RecordedRunFlag, RerunSetup};
use crate::analysis::{Evidence, Mutant};
use crate::base::observer::Observer;
use crate::mutation::{Engine, MutantQuestion, SandboxLimits};
use crate::query::checks::{CheckQuestion, CheckedLines};
use crate::query::mutants::files;
use crate::session::Session;

/// A function that takes an answer, and waits for the next question. `None` ends the work.
pub type NextQuestion<'a> = &'a dyn Fn(CheckedLines) -> Option<CheckQuestion>;

/// Answers `first`, and then each question that `next` gives. The results are stored.
pub fn answer_questions(
    session: &Session,
    first: CheckQuestion,
    limits: &SandboxLimits,
    observer: Observer<'_>,
    next: NextQuestion<'_>,
) -> Result<()> {
    let mut waiting = Some(first);
    while let Some(question) = waiting {
        waiting = answer_with_one_build(session, question, limits, observer, next)?;
    }
    Ok(())
}

/// Gives the first question that needs another build.
fn answer_with_one_build(
    session: &Session,
    mut question: CheckQuestion,
    limits: &SandboxLimits,
    observer: Observer<'_>,
    next: NextQuestion<'_>,
) -> Result<Option<CheckQuestion>> {
    let suite = session.suite();
    let built_files = question.files(suite);
    if let Some(doubt) = files::doubts(session, &built_files).first() {
        bail!("Could not tell: {doubt}");
    }
    let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
    let mut evidence = setup.read_evidence()?;
    let packages = setup.packages_linking(&Vec::from_iter(built_files.iter().copied()));
    let graph = setup.graph()?;
    let saver = setup.saver(&graph, &packages);
    let context = setup.start(&graph, &packages, limits, observer)?;
    let paths = files::to_mutate(session.loaded(), &built_files);
    let ignored = session.ignored_calls()?;
    let save = |evidence: &Evidence| saver.save(evidence);
    let mut engine = Engine::new(&context, &paths, &ignored, &mut evidence, &save)?;
    engine.leave_out_external_tests();
    let mut mutants: Vec<Mutant> = engine.evidence.mutants().cloned().collect();
    mutants.retain(|it| built_files.contains(&it.file) && suite.coverage.totals[it.block] > 0);
    engine.compile(&mut mutants)?;

    loop {
        let outcome = try_mutants(session, &mut engine, &question);
        engine.save()?;
        outcome?;
        let Some(following) = next(question.answer(session, engine.evidence)) else {
            return Ok(None);
        };
        if !following.files(suite).is_subset(&built_files) || !saver.is_current() {
            return Ok(Some(following));
        }
        question = following;
    }
}

fn try_mutants(session: &Session, engine: &mut Engine<'_>, question: &CheckQuestion) -> Result<()> {
    let asked = question.mutants(session, engine.evidence).into_iter();
    let mutants: Vec<Mutant> = asked.cloned().collect();
    engine.forget_outdated(&mutants);
    let tests = question.tests(session.suite());
    engine.ask(&mutants, MutantQuestion::EachOf(&tests), "Trying mutants")
}
