//! What the tests do with no mutant: all together, and the kept ones without the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Job;
use super::binary::{Binary, Conditions, Ran};
use crate::analysis::{Evidence, Plan, SetAside};
use crate::base::text::some_of;
use crate::model::{NodeId, Outcome, PackageId, TestId};

const PROFILED: Conditions = Conditions {
    profile: true,
    ..Conditions::PLAIN
};

/// One package, ready to be run.
pub(super) struct Rig {
    pub mutated: Binary,
    covered: Binary,
    /// What its tests ran both times.
    blocks: BTreeSet<String>,
    startup: f64,
    durations: BTreeMap<NodeId, f64>,
    whole: f64,
    passes_alone: BTreeMap<TestId, OnceLock<bool>>,
}

impl Rig {
    /// Builds the package, and sets aside the tests that fail or vary.
    pub fn new(
        job: &Job<'_>,
        package: PackageId,
        folder: &Path,
        overlay: &Path,
        evidence: &mut Evidence,
    ) -> Result<Self> {
        let mutated = Binary::build(
            job,
            package,
            folder,
            "mutated",
            &[format!("-overlay={}", overlay.display())],
        )?;
        let covered = Binary::build(
            job,
            package,
            folder,
            "covered",
            &[format!("-coverpkg={}", job.toolchain.whole_project())],
        )?;
        let idle = mutated.run(job, &[], Conditions::PLAIN)?;
        ensure!(
            idle.passed,
            "{} fails outside any test; repair that first, or raise --memory",
            job.suite.coverage.packages[package].name
        );
        let passes_alone = job
            .suite
            .in_package(package)
            .iter()
            .map(|test| (test, OnceLock::new()))
            .collect();
        let mut rig = Self {
            mutated,
            covered,
            blocks: BTreeSet::new(),
            startup: idle.seconds,
            durations: BTreeMap::new(),
            whole: 0.0,
            passes_alone,
        };
        let (mut passes, mut profiles) =
            (BTreeMap::<TestId, Vec<Option<Outcome>>>::new(), Vec::new());
        let tests: Vec<TestId> = job
            .suite
            .in_package(package)
            .iter()
            .filter(|&test| evidence.trusts(job.suite, test))
            .collect();
        for (binary, conditions) in [
            (&rig.mutated, Conditions::PLAIN),
            (&rig.covered, PROFILED),
            (&rig.covered, PROFILED),
        ] {
            let (outcomes, ran) = run_past_crashes(job, binary, &tests, conditions)?;
            tests.iter().for_each(|test| {
                passes
                    .entry(*test)
                    .or_default()
                    .push(outcomes.get(test).copied())
            });
            rig.whole = rig.whole.max(ran.seconds);
            rig.durations
                .extend(ran.nodes.iter().map(|(&node, row)| (node, row.1)));
            profiles.push(BTreeSet::from_iter(ran.blocks));
        }
        rig.blocks = &profiles[1] & &profiles[2];
        for (test, outcomes) in passes {
            let reason = match outcomes[..] {
                [
                    Some(Outcome::Pass),
                    Some(Outcome::Pass),
                    Some(Outcome::Pass),
                ] => continue,
                [None, None, None] => "it did not run; record again with `noren run`",
                [Some(Outcome::Skip), ..] => "it is skipped",
                _ if outcomes.contains(&Some(Outcome::Pass)) => "it passes only sometimes",
                _ => "it fails with no mutant",
            };
            evidence.set_aside.insert(test, SetAside::unsound(reason));
        }
        Ok(rig)
    }

    /// Several times what these tests took unmutated.
    pub fn limit(&self, job: &Job<'_>, tests: &[TestId]) -> Duration {
        let functions: BTreeSet<NodeId> =
            tests.iter().map(|&test| job.suite.function(test)).collect();
        // A parent's time leaves out its parallel subtests, so theirs is added.
        let nodes = functions.into_iter().flat_map(|node| {
            self.durations
                .range(node..job.suite.coverage.nodes[node].end)
        });
        Duration::from_secs_f64(
            0.5 + 5.0
                * self
                    .whole
                    .min(self.startup + nodes.map(|row| row.1).sum::<f64>()),
        )
    }

    pub fn passes_alone(&self, job: &Job<'_>, test: TestId) -> Result<bool> {
        if let Some(&known) = self.passes_alone[&test].get() {
            return Ok(known);
        }
        let ran = self.mutated.run(job, &[test], Conditions::PLAIN)?;
        Ok(*self.passes_alone[&test]
            .get_or_init(|| ran.passed && ran.outcome(job, test) == Some(Outcome::Pass)))
    }

    pub fn failing_alone(&self) -> impl Iterator<Item = TestId> + '_ {
        self.passes_alone
            .iter()
            .filter(|row| row.1.get() == Some(&false))
            .map(|row| *row.0)
    }
}

/// A panic ends the process, so the tests after it are run again without the one that panicked.
fn run_past_crashes(
    job: &Job<'_>,
    binary: &Binary,
    tests: &[TestId],
    conditions: Conditions,
) -> Result<(BTreeMap<TestId, Outcome>, Ran)> {
    let (mut outcomes, mut tests) = (BTreeMap::new(), tests.to_vec());
    loop {
        let ran = binary.run(job, &tests, conditions)?;
        outcomes.extend(
            tests
                .iter()
                .filter_map(|&test| Some((test, ran.outcome(job, test)?))),
        );
        let before = tests.len();
        tests.retain(|test| {
            outcomes
                .get(test)
                .is_none_or(|outcome| *outcome <= Outcome::Pass)
        });
        if tests.len() == before {
            return Ok((outcomes, ran));
        }
    }
}

/// Runs the kept tests without the others, and adds back what they need to pass and to reach the same blocks.
/// Says whether the plan was enough as it is.
pub(super) fn confirm(
    job: &Job<'_>,
    rigs: &BTreeMap<PackageId, Rig>,
    plan: &Plan,
    evidence: &mut Evidence,
) -> Result<bool> {
    let suite = job.suite;
    let mut runs = Vec::new();
    for (&package, rig) in rigs {
        let hopeless = |test: &TestId| {
            !evidence.trusts(suite, *test) && rig.passes_alone[test].get() != Some(&false)
        };
        let (kept, dropped): (Vec<_>, Vec<_>) = suite
            .in_package(package)
            .iter()
            .filter(|test| !hopeless(test))
            .partition(|&test| plan.kept[test]);
        runs.push((
            package,
            rig,
            rig.covered.run(job, &kept, PROFILED)?,
            kept,
            dropped,
        ));
    }
    let reached: BTreeSet<&String> = runs.iter().flat_map(|run| &run.2.blocks).collect();
    let mut enough = true;
    for (package, rig, ran, kept, dropped) in &runs {
        let failing: Vec<TestId> = kept
            .iter()
            .copied()
            .filter(|&test| ran.outcome(job, test) != Some(Outcome::Pass))
            .collect();
        // One trouble at a time, so that each test is added back for its own reason.
        let missing: Vec<&String> = rig
            .blocks
            .iter()
            .filter(|block| failing.is_empty() && !reached.contains(block))
            .collect();
        if ran.passed && missing.is_empty() && failing.is_empty() {
            evidence.packages.insert(
                *package,
                Some(
                    suite
                        .in_package(*package)
                        .iter()
                        .filter(|&test| plan.kept[test])
                        .collect(),
                ),
            );
            continue;
        }
        let suffices = |extra: &[TestId]| {
            let tests: BTreeSet<TestId> = kept.iter().chain(extra).copied().collect();
            let ran = rig.covered.run(job, &Vec::from_iter(tests), PROFILED)?;
            Ok(ran.passed
                && failing
                    .iter()
                    .all(|&test| ran.outcome(job, test) == Some(Outcome::Pass))
                && missing.iter().all(|block| ran.blocks.contains(block)))
        };
        let needed = fewest(&[], dropped, &suffices)?;
        let reason = match missing.first() {
            _ if !failing.is_empty() => {
                format!(
                    "without it, {} fails",
                    some_of(failing.iter().map(|&test| suite.name(test)), 2)
                )
            }
            Some(block) if ran.passed => {
                format!(
                    "without it, {} does not run",
                    block.split(' ').next().unwrap_or_default()
                )
            }
            _ => "without it, the package fails".to_owned(),
        };
        let needs = if needed.is_empty() {
            "it passes only sometimes".to_owned()
        } else {
            format!(
                "it needs {}",
                some_of(needed.iter().map(|&test| suite.name(test)), 2)
            )
        };
        let before = evidence.set_aside.len();
        for &test in &failing {
            evidence
                .set_aside
                .entry(test)
                .or_insert(SetAside::unsound(&needs));
            let _ = rig.passes_alone[&test].set(false);
        }
        evidence.set_aside.extend(needed.into_iter().map(|test| {
            (
                test,
                SetAside {
                    sound: true,
                    ..SetAside::unsound(&reason)
                },
            )
        }));
        // With nothing left to add back, the difference is not the plan's doing.
        enough &= evidence.set_aside.len() == before;
    }
    Ok(enough)
}

/// A part of `spare` that suffices beside `given` and has nothing needless, found by halving. All of it if nothing does.
fn fewest(
    given: &[TestId],
    spare: &[TestId],
    suffices: &dyn Fn(&[TestId]) -> Result<bool>,
) -> Result<Vec<TestId>> {
    if spare.is_empty() || suffices(given)? {
        return Ok(Vec::new());
    }
    let (first, second) = spare.split_at(spare.len() / 2);
    if first.is_empty() {
        return Ok(spare.to_vec());
    }
    let of_second = fewest(&[given, first].concat(), second, suffices)?;
    Ok([
        fewest(&[given, &of_second].concat(), first, suffices)?,
        of_second,
    ]
    .concat())
}
