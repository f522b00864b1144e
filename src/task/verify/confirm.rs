//! Runs the kept tests without the others, and adds back what they need to pass and to reach the
//! same blocks.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::analysis::{Evidence, Plan, SetAside, Standing};
use crate::base::text::some_of;
use crate::model::{PackageId, Suite, TestId};
use crate::mutation::{Context, MutantRunner, PackageRunner, Ran};

/// One package's kept tests, run by themselves.
struct KeptRun<'a> {
    id: PackageId,
    package: &'a PackageRunner,
    kept: Vec<TestId>,
    dropped: Vec<TestId>,
    ran: Ran,
}

/// What went wrong without the dropped tests.
struct Trouble<'a> {
    failing: Vec<TestId>,
    missing_blocks: Vec<&'a String>,
}

/// Says whether the plan was enough as it is.
pub(super) fn confirm(
    runner: &MutantRunner<'_>,
    plan: &Plan,
    evidence: &mut Evidence,
) -> Result<bool> {
    let context = runner.context;
    let suite = context.suite;
    let mut runs = Vec::new();
    for (&id, package) in &runner.packages {
        // One that only fails alone may pass beside others.
        let may_pass =
            |test: &TestId| evidence.trusts(suite, *test) || package.is_known_to_fail_alone(*test);
        let tests = suite.in_package(id).iter().filter(may_pass);
        let (kept, dropped): (Vec<TestId>, Vec<TestId>) = tests.partition(|&test| plan.kept[test]);
        let ran = package.run_covered(context, &kept)?;
        runs.push(KeptRun {
            id,
            package,
            kept,
            dropped,
            ran,
        });
    }

    let reached: BTreeSet<&String> = runs.iter().flat_map(|run| &run.ran.blocks).collect();
    let known = evidence.set_aside.len();
    for run in &runs {
        match run.trouble(suite, &reached) {
            Some(trouble) => run.add_back(context, &trouble, evidence)?,
            None => {
                let kept = suite
                    .in_package(run.id)
                    .iter()
                    .filter(|&test| plan.kept[test]);
                evidence.packages.insert(run.id, Some(kept.collect()));
            }
        }
    }
    // With nothing left to add back, a difference is not the plan's doing.
    Ok(evidence.set_aside.len() == known)
}

impl KeptRun<'_> {
    /// One kind at a time, so that each test is added back for its own reason.
    fn trouble(&self, suite: &Suite, reached: &BTreeSet<&String>) -> Option<Trouble<'_>> {
        let failing: Vec<TestId> = self
            .kept
            .iter()
            .copied()
            .filter(|&test| !self.ran.passes(suite, test))
            .collect();
        if !failing.is_empty() {
            return Some(Trouble {
                failing,
                missing_blocks: Vec::new(),
            });
        }
        let missing_blocks = Vec::from_iter(
            self.package
                .blocks
                .iter()
                .filter(|block| !reached.contains(block)),
        );
        if self.ran.passed && missing_blocks.is_empty() {
            return None;
        }
        Some(Trouble {
            failing,
            missing_blocks,
        })
    }

    fn add_back(
        &self,
        context: &Context<'_>,
        trouble: &Trouble<'_>,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let suite = context.suite;
        let suffices = |extra: &[TestId]| {
            let tests: BTreeSet<TestId> = self.kept.iter().chain(extra).copied().collect();
            let ran = self.package.run_covered(context, &Vec::from_iter(tests))?;
            Ok(ran.passed
                && trouble.failing.iter().all(|&test| ran.passes(suite, test))
                && trouble
                    .missing_blocks
                    .iter()
                    .all(|block| ran.blocks.contains(block)))
        };
        let needed = fewest(&[], &self.dropped, &suffices)?;

        let flaw = if needed.is_empty() {
            "it passes only sometimes".to_owned()
        } else {
            format!("it needs {}", names(suite, &needed))
        };
        for &test in &trouble.failing {
            evidence
                .set_aside
                .entry(test)
                .or_insert(SetAside::unreliable(&flaw));
            self.package.note_fails_alone(test);
        }
        let reason = format!("without it, {}", self.describe(suite, trouble));
        for test in needed {
            evidence.set_aside.insert(
                test,
                SetAside {
                    reason: reason.clone(),
                    standing: Standing::Needed,
                },
            );
        }
        Ok(())
    }

    fn describe(&self, suite: &Suite, trouble: &Trouble<'_>) -> String {
        if !trouble.failing.is_empty() {
            return format!("{} fails", names(suite, &trouble.failing));
        }
        match trouble.missing_blocks.first() {
            Some(block) if self.ran.passed => format!(
                "{} does not run",
                block.split(' ').next().unwrap_or_default()
            ),
            _ => "the package fails".to_owned(),
        }
    }
}

fn names(suite: &Suite, tests: &[TestId]) -> String {
    some_of(tests.iter().map(|&test| suite.name(test)), 2)
}

/// A part of `spare` that suffices beside `given` and has nothing needless, found by halving. All
/// of it if nothing does.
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
    let of_first = fewest(&[given, &of_second].concat(), first, suffices)?;
    Ok([of_first, of_second].concat())
}
