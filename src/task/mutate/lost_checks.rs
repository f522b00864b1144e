//! Finds the mutants that a diff's deleted and edited tests killed, and that today's tests do not.
//!
//! The earlier tests go first. They are few, so only what they kill need meet the whole suite.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::former::{self, FormerReplay};
use crate::analysis::{Evidence, Mutant, MutantStatus, UnresolvedReason};
use crate::base::observer::Observer;
use crate::model::{FileId, PackageId, TestKey};
use crate::mutation::{Engine, FormerKill, MutantQuestion, SandboxLimits};
use crate::query::gate::{LostCheck, LostChecks};
use crate::query::mutants::{EditedTests, files};
use crate::session::{CommitDiff, Session};
use crate::task::setup::{RecordedRunFlag, RerunSetup};

/// A mutant that the earlier tests kill, or may.
struct MutantAtStake {
    mutant: Mutant,
    kill: Option<(PackageId, FormerKill)>,
}

pub fn find(
    session: &Session,
    since: &CommitDiff,
    edited: &[EditedTests],
    limits: &SandboxLimits,
    observer: Observer<'_>,
) -> Result<LostChecks> {
    let suite = session.suite();
    let setup = RerunSetup::new(session, RecordedRunFlag::Dropped)?;
    let mut evidence = setup.read_evidence()?;
    let graph = setup.graph()?;
    let packages = Vec::from_iter(suite.coverage.packages.indices());
    let saver = setup.saver(&graph, &packages);
    let context = setup.start(&graph, &packages, limits, observer)?;

    let mut found = LostChecks::default();
    let mut replays = BTreeMap::new();
    for tests in edited {
        let Some(package) = tests.package else {
            continue;
        };
        let status = format!(
            "Running the tests of {} that have changed…",
            since.reference
        );
        observer.status(&status);
        let mut replay = former::replay(session, since, &context, package, tests)?;
        found.not_passing.append(&mut replay.not_passing);
        found.changed_tests += replay.changed_tests.len();
        if !replay.changed_tests.is_empty() {
            replays.insert(package, replay);
        }
    }

    let blocks = replays.values().flat_map(|replay| &replay.ran.blocks);
    let run_files: BTreeSet<FileId> = blocks.map(|it| suite.coverage.blocks[it].file).collect();
    if let Some(doubt) = files::doubts(session, &run_files).first() {
        bail!("{doubt}");
    }
    let paths = files::to_mutate(session.loaded(), &run_files);
    let save = |evidence: &Evidence| saver.save(evidence);
    let ignored = session.ignored_calls()?;
    let mut engine = Engine::new(&context, &paths, &ignored, &mut evidence, &save)?;
    let outcome = compare(&mut engine, &replays, &mut found);
    engine.save()?;
    outcome?;
    Ok(found)
}

fn compare(
    engine: &mut Engine<'_>,
    replays: &BTreeMap<PackageId, FormerReplay>,
    found: &mut LostChecks,
) -> Result<()> {
    let at_stake = try_earlier_tests(engine, replays, found)?;
    let mutants: Vec<Mutant> = at_stake.iter().map(|it| it.mutant.clone()).collect();
    engine.forget_outdated(&mutants);
    engine.ask(&mutants, MutantQuestion::AnyTest, "Trying today's tests")?;

    let suite = engine.context.suite;
    for MutantAtStake { mutant, kill } in at_stake {
        found.killed_before += usize::from(kill.is_some());
        match (engine.evidence.status(suite, &mutant), kill) {
            (MutantStatus::Killed(_), _) => {}
            // The earlier tests did no more than today's, which hang with it.
            (MutantStatus::Unresolved(UnresolvedReason::Limit), None) => {}
            (MutantStatus::Survived(_) | MutantStatus::Uncovered, Some((package, kill))) => {
                found.lost.push(LostCheck {
                    mutant,
                    test: TestKey {
                        package: suite.coverage.packages[package].name.clone(),
                        name: kill.test,
                    },
                    by: kill.by,
                });
            }
            _ => found.unresolved += 1,
        }
    }
    Ok(())
}

fn try_earlier_tests(
    engine: &mut Engine<'_>,
    replays: &BTreeMap<PackageId, FormerReplay>,
    found: &mut LostChecks,
) -> Result<Vec<MutantAtStake>> {
    let was_run = |mutant: &&Mutant| {
        let mut all = replays.values();
        all.any(|replay| replay.ran.blocks.contains(mutant.block))
    };
    let mut mutants: Vec<Mutant> = engine.evidence.mutants().filter(was_run).cloned().collect();
    engine.compile(&mut mutants)?;

    let mut kills = BTreeMap::new();
    let mut unresolved = BTreeSet::new();
    for (&package, replay) in replays {
        let mut open = mutants.clone();
        open.retain(|it| replay.ran.blocks.contains(it.block) && !kills.contains_key(&it.id));
        if open.is_empty() {
            continue;
        }
        let mut results =
            engine.ask_former_tests(package, &replay.replacements, &replay.changed_tests, &open)?;
        for (id, kill) in results.kills {
            kills.insert(id, (package, kill));
        }
        unresolved.append(&mut results.unresolved);
        found.not_passing.append(&mut results.not_passing);
    }

    let mut at_stake = Vec::new();
    for mutant in mutants {
        let kill = kills.remove(&mutant.id);
        if kill.is_some() || unresolved.contains(&mutant.id) {
            at_stake.push(MutantAtStake { mutant, kill });
        }
    }
    Ok(at_stake)
}
