//! Finds today's tests that stored results still hold for.

use std::collections::BTreeMap;

use super::current::{CurrentProject, StoredTestList};
use super::schema::{StoredPackage, StoredTest, StoredTestSet};
use crate::model::{NodeId, PackageId, TestId, TestSet};
use crate::store::build_inputs::InputChange;

pub(super) struct MatchedTests {
    /// For each stored function, the current function of the same name.
    namesakes: Vec<Option<NodeId>>,
    /// For each stored function that is unchanged, its sound tests.
    functions: Vec<Option<TestSet>>,
    /// For each stored test, the current tests with its code. Copies of a test have the same
    /// results.
    tests: Vec<Vec<TestId>>,
    /// Whether the package has just the tests that were stored, in the same files.
    pub is_unchanged: bool,
    /// Whether some test is new, or has been edited.
    pub has_unknown_tests: bool,
}

impl MatchedTests {
    /// Matches a package's stored tests to its current ones. A test is known by its name while no
    /// file has changed, and after that by its code.
    pub fn new(
        stored: &StoredPackage,
        current: CurrentProject<'_>,
        package: PackageId,
        changed: InputChange,
    ) -> Self {
        let suite = current.suite;
        let mut digests = Vec::new();
        if changed == InputChange::OnlyTests {
            digests = (current.digests)(package);
        }
        let now = StoredTestList::of(suite, package, &digests);

        let name = &suite.coverage.packages[package].name;
        let mut namesakes = Vec::new();
        let mut functions = Vec::new();
        for function in &stored.functions {
            let node = suite.coverage.find_node(name, &function.name);
            let namesake = node.and_then(|node| now.functions.get(&node));
            let same = namesake.filter(|today| match changed {
                InputChange::Nothing => today.stored.tests == function.tests,
                InputChange::OnlyTests => function.digest.is_some() && today.stored == *function,
                InputChange::Code => false,
            });
            namesakes.push(namesake.and(node));
            functions.push(same.map(|today| today.sound_tests.clone()));
        }

        let mut tests = vec![Vec::new(); stored.tests.len()];
        if stored.level == suite.level && changed != InputChange::Code {
            let mut by_key: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
            for (place, test) in stored.tests.iter().enumerate() {
                if let Some(key) = key_of(test, changed) {
                    by_key.entry(key).or_default().push(place);
                }
            }
            for (id, test) in suite.in_package(package).iter().zip(&now.tests) {
                if let Some(places) = key_of(test, changed).and_then(|key| by_key.get(key)) {
                    let namesake = places
                        .iter()
                        .find(|&&place| stored.tests[place].name == test.name);
                    tests[*namesake.unwrap_or(&places[0])].push(id);
                }
            }
        }

        let matched: usize = tests.iter().map(Vec::len).sum();
        let has_unknown_tests = matched < now.tests.len();
        Self {
            is_unchanged: changed == InputChange::Nothing
                && !has_unknown_tests
                && matched == tests.len(),
            has_unknown_tests,
            namesakes,
            functions,
            tests,
        }
    }

    /// The current tests for those members of a stored set that are unchanged.
    pub fn any_of(&self, places: &StoredTestSet) -> TestSet {
        let of_functions = self.functions_at(places).flatten().flat_map(TestSet::iter);
        let of_tests = self.tests_at(places).flatten().copied();
        TestSet::from_iter(of_functions).union(&of_tests.collect())
    }

    /// The groups of today's tests that are the whole of a stored set.
    pub fn all_of(&self, places: &StoredTestSet) -> Vec<TestSet> {
        let tests: Vec<&Vec<TestId>> = self.tests_at(places).collect();
        if let [copies] = tests[..]
            && !copies.is_empty()
        {
            return copies
                .iter()
                .map(|&test| TestSet::from_iter([test]))
                .collect();
        }
        let by_function = || self.functions_at(places).flatten().next().cloned();
        let by_test: Option<TestSet> = tests.iter().map(|copies| copies.first().copied()).collect();
        Vec::from_iter(by_function().or(by_test.filter(|group| !group.is_empty())))
    }

    /// Today's killers, for a stored set in which each test kills by itself. At another level than
    /// the stored one, only whole functions are known to.
    pub fn each_of(&self, places: &StoredTestSet) -> Vec<TestSet> {
        let singles: TestSet = self.tests_at(places).flatten().copied().collect();
        let mut groups: Vec<TestSet> = singles.iter().map(|it| TestSet::from_iter([it])).collect();
        let functions = self.functions_at(places).flatten();
        let others =
            functions.filter(|tests| !tests.is_empty() && tests.count_common(&singles) == 0);
        groups.extend(others.cloned());
        groups
    }

    /// Today's function with the name of the stored one at a place, whatever its code.
    pub fn same_name_function_at(&self, place: usize) -> Option<NodeId> {
        *self.namesakes.get(place)?
    }

    pub fn has_test_at(&self, place: usize) -> bool {
        self.tests
            .get(place)
            .is_some_and(|copies| !copies.is_empty())
    }

    fn functions_at<'a>(
        &'a self,
        places: &'a StoredTestSet,
    ) -> impl Iterator<Item = &'a Option<TestSet>> {
        let places = places.functions.within(self.functions.len());
        places.map(|place| &self.functions[place])
    }

    fn tests_at<'a>(&'a self, places: &'a StoredTestSet) -> impl Iterator<Item = &'a Vec<TestId>> {
        let places = places.tests.within(self.tests.len());
        places.map(|place| &self.tests[place])
    }
}

fn key_of(test: &StoredTest, changed: InputChange) -> Option<&str> {
    match changed {
        InputChange::Nothing => Some(&test.name),
        InputChange::OnlyTests | InputChange::Code => test.digest.as_deref(),
    }
}
