//! Turns evidence into what is stored.

use std::collections::BTreeMap;

use super::current::{CurrentProject, StoredTestList};
use super::load::add_file;
use super::schema::{
    StoredEvidence, StoredFile, StoredFormerTests, StoredKill, StoredMutant, StoredPackage,
    StoredReplay, StoredResult, StoredSetAside, StoredTestSet, StoredUnnoticed,
};
use crate::analysis::{
    Evidence, FailureKind, FormerTests, Mutant, MutantExclusion, MutantListState, MutantResult,
    PackageResults, ValueEffect, Verification, by_function,
};
use crate::model::{BlockId, IdRange, NodeId, PackageId, Suite, TestId, TestSet};
use crate::store::BuildInputs;

/// Gives one package's tests and functions their places.
struct Numbering<'a> {
    suite: &'a Suite,
    all: IdRange<TestId>,
    list: StoredTestList,
    functions: Vec<NodeId>,
}

/// Puts `evidence` into `stored`. What another noren has stored meanwhile of the same code and
/// tests stays.
pub(super) fn update(
    stored: &mut StoredEvidence,
    evidence: &Evidence,
    build_inputs: &BTreeMap<PackageId, BuildInputs>,
    current: CurrentProject<'_>,
) {
    let coverage = &current.suite.coverage;
    for (&id, file) in &evidence.files {
        if file.list_state != MutantListState::Current {
            continue;
        }
        let Some(hash) = current.hash_of(id) else {
            continue;
        };
        let name = &coverage.files[id].name;
        let mut joined = BTreeMap::from([(id, file.clone())]);
        if let Some(old) = stored.files.remove(name).filter(|old| old.hash == hash) {
            add_file(&mut joined, id, old, current);
        }
        let mutants = joined.into_values().flat_map(|file| file.mutants);
        let file = StoredFile {
            hash,
            lister: current.lister.to_owned(),
            partial: false,
            mutants: mutants.map(stored_mutant).collect(),
        };
        stored.files.insert(name.clone(), file);
    }

    for (&package, inputs) in build_inputs {
        let Some(results) = evidence.packages.get(&package) else {
            continue;
        };
        let name = &coverage.packages[package].name;
        let mut fresh = Numbering::of(current, package).package(evidence, results, package, inputs);
        if let Some(old) = stored.packages.remove(name)
            && old.inputs == fresh.inputs
            && old.functions == fresh.functions
            && old.tests == fresh.tests
        {
            for (id, result) in old.results {
                fresh.results.entry(id).or_insert(result);
            }
        }
        stored.packages.insert(name.clone(), fresh);
    }
}

fn stored_mutant(mutant: Mutant) -> StoredMutant {
    StoredMutant {
        id: mutant.id,
        function: mutant.function,
        operator: mutant.operator,
        mutation: mutant.mutation,
        lacks: mutant.lacks,
        serves: mutant.serves,
        // The config that ignores a call may change.
        left_out: mutant
            .left_out
            .filter(|&why| why != MutantExclusion::IgnoredCall),
    }
}

impl<'a> Numbering<'a> {
    fn of(current: CurrentProject<'a>, package: PackageId) -> Self {
        let list = StoredTestList::of(current.suite, package, &(current.digests)(package));
        Self {
            suite: current.suite,
            all: current.suite.in_package(package),
            functions: list.functions.keys().copied().collect(),
            list,
        }
    }

    fn package(
        self,
        evidence: &Evidence,
        results: &PackageResults,
        package: PackageId,
        inputs: &BuildInputs,
    ) -> StoredPackage {
        let mut bugs = Vec::new();
        for bug in &evidence.bugs {
            if let Some(replay) = bug.replays.get(&package) {
                bugs.push(StoredReplay {
                    commit: bug.commit.hash.clone(),
                    subject: bug.commit.subject.clone(),
                    caught_by: self.places(&replay.caught_by.iter().copied().collect()),
                    trouble: replay.trouble.clone(),
                    open: replay.has_untried_tests,
                });
            }
        }
        let mut earlier_killers = BTreeMap::new();
        for (id, &killer) in &results.earlier_killers {
            if results
                .mutants
                .get(id)
                .is_none_or(|result| result.kills.is_empty())
            {
                earlier_killers.extend(self.place_of(killer).map(|place| (id.clone(), place)));
            }
        }
        let mutants = results.mutants.iter();
        StoredPackage {
            inputs: inputs.clone(),
            level: self.suite.level,
            set_aside: self.set_aside(evidence),
            results: mutants
                .map(|(id, result)| (id.clone(), self.result(result)))
                .collect(),
            earlier_killers,
            former_tests: results
                .former_tests
                .as_ref()
                .map(|former| self.former_tests(former)),
            verified: results.verification != Verification::NotAsked,
            confirmed: match &results.verification {
                Verification::Confirmed { kept } => Some(self.places(kept)),
                Verification::NotAsked | Verification::MutantsListed => None,
            },
            bugs,
            asked_if_noticing: self.places(&results.asked_if_noticing),
            notices_nothing: results
                .notices_nothing
                .iter()
                .map(|(&test, functions)| StoredUnnoticed {
                    test: self.places(&TestSet::from_iter([test])),
                    functions: functions.clone(),
                })
                .collect(),
            functions: self
                .list
                .functions
                .into_values()
                .map(|function| function.stored)
                .collect(),
            tests: self.list.tests,
        }
    }

    fn result(&self, result: &MutantResult) -> StoredResult {
        let with = |wanted: ValueEffect| {
            let effects = result
                .effects
                .iter()
                .filter(|(_, effect)| **effect == wanted);
            effects
                .filter_map(|(&function, _)| self.place_of(function))
                .collect()
        };
        let unresolved = result.unresolved.iter();
        StoredResult {
            kills: self.kills(result),
            passed: self.places(&result.passed.minus(&result.passed_in_order)),
            passed_in_order: self.places(&result.passed_in_order),
            crashed_once: self.places(&result.crashed_once),
            unresolved: unresolved
                .map(|(&trouble, tests)| (trouble, self.places(tests)))
                .collect(),
            changes: with(ValueEffect::Changes),
            may_change: with(ValueEffect::MayChange),
            needs_retry: result.needs_retry,
        }
    }

    /// Kills by single tests that failed in the same way share one entry, as there may be hundreds.
    fn kills(&self, result: &MutantResult) -> Vec<StoredKill> {
        let mut stored = Vec::new();
        let mut singles: BTreeMap<FailureKind, Vec<TestId>> = BTreeMap::new();
        for kill in &result.kills {
            if kill.tests.len() == 1 && !kill.among_others {
                singles.entry(kill.by).or_default().extend(&kill.tests);
                continue;
            }
            stored.push(StoredKill {
                killers: self.places(&kill.tests),
                by: kill.by,
                among_others: kill.among_others,
                each: false,
            });
        }
        for (by, tests) in singles {
            let tests = TestSet::from_iter(tests);
            let functions = by_function(self.suite, &tests).into_keys();
            let killers = StoredTestSet {
                functions: functions.filter_map(|node| self.place_of(node)).collect(),
                ..self.places(&tests)
            };
            stored.push(StoredKill {
                killers,
                by,
                among_others: false,
                each: true,
            });
        }
        stored
    }

    fn set_aside(&self, evidence: &Evidence) -> Vec<StoredSetAside> {
        let all = Vec::from_iter(evidence.set_aside.range(self.all.range()));
        let alike = all.chunk_by(|(_, first), (_, second)| first == second);
        let stored = alike.map(|alike| StoredSetAside {
            tests: self.places(&alike.iter().map(|(test, _)| **test).collect()),
            reason: alike[0].1.reason.clone(),
            kind: alike[0].1.kind,
        });
        stored.collect()
    }

    fn former_tests(&self, former: &FormerTests) -> StoredFormerTests {
        let coverage = &self.suite.coverage;
        let place_of = |block: BlockId| {
            let block = &coverage.blocks[block];
            (coverage.files[block.file].name.clone(), block.span.start)
        };
        StoredFormerTests {
            commit: former.commit.clone(),
            blocks: former.blocks.iter().map(place_of).collect(),
            broken: former.broken.clone(),
        }
    }

    fn places(&self, tests: &TestSet) -> StoredTestSet {
        let mut whole_functions = Vec::new();
        for (node, cases) in by_function(self.suite, tests) {
            let function = self.list.functions.get(&node);
            if function.is_some_and(|function| function.sound_tests.is_subset(&cases)) {
                whole_functions.extend(self.place_of(node));
            }
        }
        StoredTestSet {
            functions: whole_functions.into_iter().collect(),
            tests: tests
                .iter()
                .map(|test| test.index() - self.all.start.index())
                .collect(),
        }
    }

    fn place_of(&self, function: NodeId) -> Option<usize> {
        self.functions.binary_search(&function).ok()
    }
}
