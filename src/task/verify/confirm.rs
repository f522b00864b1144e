//! Runs the kept tests without the others, and adds back what they need to pass, to reach the same
//! blocks and to make the same kills.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;

use crate::analysis::{Evidence, Mutant, SetAside, SetAsideKind, Verification};
use crate::base::text::some_of;
use crate::model::{BlockSet, PackageId, Suite, TestId, TestSet};
use crate::mutation::{BuildOptions, Engine, MutationContext, PackageBinary, RunResult};

pub(super) struct Confirmer<'a> {
    context: &'a MutationContext<'a>,
    packages: Vec<PackageId>,
    /// Each package's coverage binary, built when the package first has a test to drop.
    covered: BTreeMap<PackageId, CoverageBinary<'a>>,
}

/// A package's binary that measures coverage.
struct CoverageBinary<'a> {
    binary: PackageBinary<'a>,
    /// The blocks that all the package's tests ran, in both of two runs.
    blocks: BlockSet,
}

/// One package's kept tests, run by themselves.
struct KeptRun {
    package: PackageId,
    kept: TestSet,
    dropped: TestSet,
    ran: RunResult,
}

/// What went wrong without the dropped tests.
struct Shortfall {
    failing: TestSet,
    missing_blocks: BlockSet,
}

impl<'a> Confirmer<'a> {
    pub fn new(context: &'a MutationContext<'a>, packages: Vec<PackageId>) -> Self {
        Self {
            context,
            packages,
            covered: BTreeMap::new(),
        }
    }

    /// Runs the kept tests alone, and sets aside the tests that they need. Says whether the kept
    /// tests were enough as they are.
    pub fn confirm(
        &mut self,
        engine: &mut Engine<'_>,
        mutants: &[Mutant],
        kept: &TestSet,
    ) -> Result<bool> {
        let suite = self.context.suite;
        self.context
            .observer
            .status("Running the kept tests without the others…");
        let mut runs = Vec::new();
        for package in self.packages.clone() {
            let usable = engine
                .baseline(package)
                .map(|baseline| baseline.usable())
                .unwrap_or_default();
            if !usable.is_subset(kept) {
                runs.push(self.run_kept(package, &usable, kept)?);
            }
        }
        let is_run = |test: TestId| runs.iter().any(|run| run.package == suite.package_id(test));
        let mut reached = suite
            .union(kept.iter().filter(|&test| !is_run(test)))
            .to_set();
        for run in &runs {
            reached = reached.union(&run.ran.blocks);
        }

        let known = engine.evidence.set_aside.len();
        for run in &runs {
            let covered = &self.covered[&run.package];
            match run.shortfall(covered, &reached) {
                Some(shortfall) => run.add_back(suite, covered, &shortfall, engine.evidence)?,
                None => run.add_back_for_kills(engine, mutants)?,
            }
        }
        if engine.evidence.set_aside.len() != known {
            return Ok(false);
        }
        // With nothing left to add back, a difference is not the plan's doing.
        for &package in self.packages.iter() {
            let kept = kept.filter(|test| suite.package_id(test) == package);
            engine
                .evidence
                .packages
                .entry(package)
                .or_default()
                .verification = Verification::Confirmed { kept };
        }
        Ok(true)
    }

    fn run_kept(
        &mut self,
        package: PackageId,
        usable: &TestSet,
        kept: &TestSet,
    ) -> Result<KeptRun> {
        let covered = match self.covered.entry(package) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let build = BuildOptions {
                    overlay: None,
                    measures_coverage: true,
                };
                let binary = PackageBinary::build(self.context, package, build)?;
                let first = binary.run_plainly(usable)?;
                let second = binary.run_plainly(usable)?;
                let blocks = first.blocks.intersection(&second.blocks);
                place.insert(CoverageBinary { binary, blocks })
            }
        };
        let kept = usable.intersection(kept);
        Ok(KeptRun {
            package,
            ran: covered.binary.run_plainly(&kept)?,
            dropped: usable.minus(&kept),
            kept,
        })
    }
}

impl KeptRun {
    /// What went wrong in this run, if anything. It gives one kind at a time, so that each test is
    /// added back for its own reason.
    fn shortfall(&self, covered: &CoverageBinary<'_>, reached: &BlockSet) -> Option<Shortfall> {
        let failing = self.kept.filter(|test| !self.ran.passes(test));
        let mut missing_blocks = BlockSet::default();
        if failing.is_empty() {
            missing_blocks = covered.blocks.minus(reached);
        }
        let is_fine = self.ran.has_passed() && failing.is_empty() && missing_blocks.is_empty();
        (!is_fine).then_some(Shortfall {
            failing,
            missing_blocks,
        })
    }

    fn add_back(
        &self,
        suite: &Suite,
        covered: &CoverageBinary<'_>,
        shortfall: &Shortfall,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let needed = self.fewest_needed(&|tests| {
            let ran = covered.binary.run_plainly(tests)?;
            Ok(ran.has_passed()
                && shortfall.failing.iter().all(|test| ran.passes(test))
                && shortfall.missing_blocks.is_subset(&ran.blocks))
        })?;
        let flaw = if needed.is_empty() {
            "it passes only sometimes".to_owned()
        } else {
            format!("it needs {}", names(suite, &needed))
        };
        for test in shortfall.failing.iter() {
            evidence
                .set_aside
                .entry(test)
                .or_insert(SetAside::unreliable(&flaw));
        }
        set_aside_as_needed(evidence, &needed, &self.describe(suite, shortfall));
        Ok(())
    }

    /// Sets aside the dropped tests that must run first for a kept test to kill a mutant.
    fn add_back_for_kills(&self, engine: &mut Engine<'_>, mutants: &[Mutant]) -> Result<()> {
        let suite = engine.context.suite;
        for mutant in mutants {
            let kills = engine
                .evidence
                .result(self.package, mutant)
                .map_or(&[][..], |result| &result.kills);
            if !kills.iter().all(|kill| kill.among_others) {
                continue;
            }
            let Some(kill) = kills.first() else {
                continue;
            };
            if !kill
                .tests
                .intersection(&mutant.reaching(suite))
                .is_subset(&self.kept)
            {
                continue;
            }
            let killer = suite.coverage.nodes[kill.function(suite)].entry.label();
            let without = format!("{killer} misses the mutant at {}", mutant.place(suite));
            let needed =
                self.fewest_needed(&|tests| engine.fails_with(self.package, mutant, tests))?;
            if !needed.is_empty() {
                set_aside_as_needed(engine.evidence, &needed, &without);
                break;
            }
        }
        Ok(())
    }

    fn fewest_needed(&self, suffices: &dyn Fn(&TestSet) -> Result<bool>) -> Result<TestSet> {
        fewest(&self.kept, &Vec::from_iter(self.dropped.iter()), suffices)
    }

    fn describe(&self, suite: &Suite, shortfall: &Shortfall) -> String {
        if !shortfall.failing.is_empty() {
            return format!("{} fails", names(suite, &shortfall.failing));
        }
        match shortfall.missing_blocks.first() {
            Some(block) if self.ran.has_passed() => {
                let block = &suite.coverage.blocks[block];
                let file = &suite.coverage.files[block.file].name;
                format!("{file}:{} does not run", block.span.start.line)
            }
            _ => "the package fails".to_owned(),
        }
    }
}

/// Sets tests aside as needed by others. `without` says what happens without them.
fn set_aside_as_needed(evidence: &mut Evidence, tests: &TestSet, without: &str) {
    for test in tests.iter() {
        evidence.set_aside.entry(test).or_insert(SetAside {
            reason: format!("without it, {without}"),
            kind: SetAsideKind::Needed,
        });
    }
}

fn names(suite: &Suite, tests: &TestSet) -> String {
    some_of(tests.iter().map(|test| suite.name(test)), 2)
}

/// A part of `spare` that suffices beside `given` and has nothing needless, found by halving. All
/// of it if nothing does.
fn fewest(
    given: &TestSet,
    spare: &[TestId],
    suffices: &dyn Fn(&TestSet) -> Result<bool>,
) -> Result<TestSet> {
    if spare.is_empty() || suffices(given)? {
        return Ok(TestSet::default());
    }
    let (first, second) = spare.split_at(spare.len() / 2);
    if first.is_empty() {
        return Ok(spare.iter().copied().collect());
    }
    let of_second = fewest(
        &given.union(&first.iter().copied().collect()),
        second,
        suffices,
    )?;
    let of_first = fewest(&given.union(&of_second), first, suffices)?;
    Ok(of_first.union(&of_second))
}
