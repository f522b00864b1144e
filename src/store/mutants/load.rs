//! Turns what is stored into the evidence that still holds.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::current::{BuildFilter, CurrentProject};
use super::matched::MatchedTests;
use super::schema::{StoredEvidence, StoredFile, StoredPackage, StoredResult};
use crate::analysis::{
    Commit, Evidence, Expiry, FileMutants, FormerTests, Kill, Mutant, MutantExclusion,
    MutantListState, MutantResult, Replay, SetAside, ValueEffect, Verification,
};
use crate::model::{FileId, PackageId, Position, Suite};
use crate::store::build_inputs::InputChange;

/// One stored package, held against today's.
struct MatchedPackage {
    package: PackageId,
    stored: StoredPackage,
    changed: InputChange,
    matched: MatchedTests,
}

/// Adds the stored results that still hold to `evidence`. What that has already stays, unless
/// `stored` knows more.
pub(super) fn add(
    evidence: &mut Evidence,
    stored: StoredEvidence,
    current: CurrentProject<'_>,
    builds: BuildFilter<'_>,
) {
    let coverage = &current.suite.coverage;
    for (name, file) in stored.files {
        if let Some(id) = coverage.find_file(&name)
            && current.hash_of(id).as_ref() == Some(&file.hash)
        {
            add_file(&mut evidence.files, id, file, current);
        }
    }

    let hold_against_today = |(name, stored): (String, StoredPackage)| {
        let package = coverage.find_package(&name)?;
        let mut changed = InputChange::Code;
        if builds.accept(&name, &stored.inputs) {
            changed = stored.inputs.changed(current.root);
        }
        Some(MatchedPackage {
            matched: MatchedTests::new(&stored, current, package, changed),
            package,
            stored,
            changed,
        })
    };
    let packages: Vec<MatchedPackage> = stored
        .packages
        .into_par_iter()
        .filter_map(hold_against_today)
        .collect();
    for loading in packages {
        loading.add_expiries(evidence, current.suite);
        loading.add_results(evidence, current.suite);
        if loading.changed != InputChange::Code {
            loading.add_findings(evidence, current.suite);
        }
    }
}

/// Adds one file's stored mutants, unless a better list is known. Equally good lists share which
/// mutants do not compile, as only a run that builds one learns that.
pub(super) fn add_file(
    files: &mut BTreeMap<FileId, FileMutants>,
    file: FileId,
    stored: StoredFile,
    current: CurrentProject<'_>,
) {
    let listing = if stored.partial {
        MutantListState::Partial
    } else if stored.lister == current.lister {
        MutantListState::Current
    } else {
        MutantListState::Outdated
    };
    let mut mutants = Vec::new();
    for mutant in stored.mutants {
        if let Some(block) = current
            .suite
            .coverage
            .block_at(file, mutant.mutation.statement)
        {
            mutants.push(Mutant {
                id: mutant.id,
                file,
                block,
                function: mutant.function,
                operator: mutant.operator,
                mutation: mutant.mutation,
                lacks: mutant.lacks,
                serves: mutant.serves,
                left_out: mutant.left_out,
            });
        }
    }
    match files.get_mut(&file) {
        Some(known) if known.list_state > listing => {}
        Some(known) if known.list_state == listing => {
            let broken = mutants
                .iter()
                .filter(|mutant| mutant.left_out == Some(MutantExclusion::DoesNotCompile));
            let broken: BTreeSet<&String> = broken.map(|mutant| &mutant.id).collect();
            for mutant in known
                .mutants
                .iter_mut()
                .filter(|mutant| broken.contains(&mutant.id))
            {
                mutant.left_out = Some(MutantExclusion::DoesNotCompile);
            }
        }
        _ => {
            files.insert(
                file,
                FileMutants {
                    mutants,
                    list_state: listing,
                },
            );
        }
    }
}

impl MatchedPackage {
    /// Notes which results of `verify` no longer hold. Those of `mutate` alone expire with every
    /// edit, which is not worth a word.
    fn add_expiries(&self, evidence: &mut Evidence, suite: &Suite) {
        let name = &suite.coverage.packages[self.package].name;
        if !self.stored.verified || self.stored.level != suite.level {
            return;
        }
        if self.changed == InputChange::Code {
            evidence.expired.push(Expiry::Package(name.clone()));
            return;
        }
        let kills = self
            .stored
            .results
            .values()
            .flat_map(|result| &result.kills);
        let catchers = self.stored.bugs.iter().map(|bug| &bug.caught_by);
        let useful = kills.map(|kill| &kill.killers).chain(catchers);
        let places: BTreeSet<usize> = useful
            .flat_map(|places| places.tests.within(self.stored.tests.len()))
            .collect();
        for place in places {
            let test = &self.stored.tests[place].name;
            if !self.matched.has_test_at(place) && suite.find(name, test).is_some() {
                evidence.expired.push(Expiry::Test(test.clone()));
            }
        }
    }

    fn add_results(&self, evidence: &mut Evidence, suite: &Suite) {
        let results = evidence.packages.entry(self.package).or_default();
        for (id, &place) in &self.stored.earlier_killers {
            let killer = self.matched.same_name_function_at(place);
            results
                .earlier_killers
                .extend(killer.map(|killer| (id.clone(), killer)));
        }
        for (id, stored) in &self.stored.results {
            let result = self.result_of(stored, suite);
            if result.kills.is_empty() {
                let functions = stored
                    .kills
                    .iter()
                    .flat_map(|kill| kill.killers.functions.within(self.stored.functions.len()));
                let killer = functions
                    .filter_map(|place| self.matched.same_name_function_at(place))
                    .next();
                results
                    .earlier_killers
                    .extend(killer.map(|killer| (id.clone(), killer)));
            }
            let knows_more = |known: &MutantResult| {
                let worth = |result: &MutantResult| {
                    (
                        !result.needs_retry,
                        !result.kills.is_empty(),
                        result.passed.len() + result.kills.len() + result.crashed_once.len(),
                    )
                };
                worth(&result) > worth(known)
            };
            if self.changed != InputChange::Code && results.mutants.get(id).is_none_or(knows_more) {
                results.mutants.insert(id.clone(), result);
            }
        }
    }

    fn result_of(&self, stored: &StoredResult, suite: &Suite) -> MutantResult {
        let passed_in_order = self.matched.any_of(&stored.passed_in_order);
        let mut result = MutantResult {
            passed: self.matched.any_of(&stored.passed).union(&passed_in_order),
            passed_in_order,
            crashed_once: self.matched.any_of(&stored.crashed_once),
            needs_retry: stored.needs_retry,
            ..MutantResult::default()
        };
        for kill in &stored.kills {
            let groups = if kill.each {
                self.matched.each_of(&kill.killers)
            } else {
                self.matched.all_of(&kill.killers)
            };
            for tests in groups {
                result.kills.push(Kill {
                    tests,
                    by: kill.by,
                    among_others: kill.among_others,
                });
            }
        }
        for (trouble, places) in &stored.unresolved {
            result.add_unresolved(&self.matched.any_of(places), *trouble);
        }
        for (places, effect) in [
            (&stored.changes, ValueEffect::Changes),
            (&stored.may_change, ValueEffect::MayChange),
        ] {
            for place in places.within(self.stored.functions.len()) {
                if let Some(function) = self.matched.same_name_function_at(place)
                    && suite
                        .under(function)
                        .iter()
                        .any(|test| result.passed.contains(test))
                {
                    result.effects.insert(function, effect);
                }
            }
        }
        result
    }

    /// Adds all but the mutants' results: set-aside tests, past bugs, tests that notice nothing,
    /// verification and former tests.
    fn add_findings(self, evidence: &mut Evidence, suite: &Suite) {
        let Self {
            package,
            stored,
            changed,
            matched,
        } = self;
        for aside in stored.set_aside {
            for test in matched.any_of(&aside.tests).iter() {
                let aside = SetAside {
                    reason: aside.reason.clone(),
                    kind: aside.kind,
                };
                evidence.set_aside.insert(test, aside);
            }
        }
        for bug in stored.bugs {
            let commit = Commit {
                hash: bug.commit,
                subject: bug.subject,
            };
            // A test that kept the package from building may be gone.
            let may_build_now = bug.trouble.is_some() && !matched.is_unchanged;
            let replay = Replay {
                caught_by: matched.any_of(&bug.caught_by).iter().collect(),
                has_untried_tests: bug.open || matched.has_unknown_tests || may_build_now,
                trouble: bug.trouble,
            };
            evidence.note_replay(&commit, package, replay);
        }

        let results = evidence.packages.entry(package).or_default();
        if stored.level == suite.level {
            let asked = matched.any_of(&stored.asked_if_noticing);
            results.asked_if_noticing = results.asked_if_noticing.union(&asked);
            for unnoticed in stored.notices_nothing {
                for test in &matched.any_of(&unnoticed.test) {
                    let functions = unnoticed.functions.clone();
                    results.notices_nothing.insert(test, functions);
                }
            }
        }
        if stored.verified && stored.level == suite.level {
            results.verification = match stored.confirmed {
                Some(places) if matched.is_unchanged => Verification::Confirmed {
                    kept: matched.any_of(&places),
                },
                _ => Verification::MutantsListed,
            };
        }
        if changed == InputChange::Nothing
            && let Some(former) = stored.former_tests
        {
            let coverage = &suite.coverage;
            let block_at = |(file, start): (String, Position)| {
                coverage.block_at(coverage.find_file(&file)?, start)
            };
            results.former_tests = Some(FormerTests {
                commit: former.commit,
                blocks: former.blocks.into_iter().filter_map(block_at).collect(),
                broken: former.broken,
            });
        }
    }
}
