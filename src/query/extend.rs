//! Which test to extend, so that it tries more of some code.

use std::cell::OnceCell;

use oxc_index::index_vec;

use super::from_data::comes_from_data;
use super::prune;
use crate::analysis::{Evidence, best_runner};
use crate::base::paths;
use crate::model::{BlockId, FileId, IdVec, NodeId, PackageId, TestId, TestSet};
use crate::session::Session;

/// Chooses the tests to extend for one answer.
pub struct TestsToExtend<'a> {
    session: &'a Session,
    /// `None` if the stored evidence cannot be read.
    evidence: Option<&'a Evidence>,
    can_go: IdVec<PackageId, OnceCell<TestSet>>,
}

impl<'a> TestsToExtend<'a> {
    pub fn new(session: &'a Session, evidence: Option<&'a Evidence>) -> Self {
        Self {
            session,
            evidence,
            can_go: index_vec![OnceCell::new(); session.suite().coverage.packages.len()],
        }
    }

    /// The best of the sound tests that run a block, are wanted, and are worth extending.
    pub fn for_block(&self, block: BlockId, is_wanted: &dyn Fn(TestId) -> bool) -> Option<TestId> {
        let session = self.session;
        let suite = session.suite();
        let is_local = |test: TestId| is_beside(session, test, suite.coverage.blocks[block].file);
        let mut from_data: Vec<NodeId> = Vec::new();
        loop {
            let is_left = |test: TestId| {
                is_wanted(test) && !from_data.contains(&suite.function(test)) && self.is_kept(test)
            };
            let test = best_runner(session.analysis(), block, &is_local, &is_left)?;
            if !comes_from_data(session, test) {
                return Some(test);
            }
            from_data.push(suite.function(test));
        }
    }

    /// As [`Self::for_block`], but one that is named after the code's function comes first.
    pub fn for_function(
        &self,
        function: &str,
        block: BlockId,
        is_wanted: &dyn Fn(TestId) -> bool,
    ) -> Option<TestId> {
        let suite = self.session.suite();
        let name = function
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let is_namesake = |test: TestId| {
            let own = suite.entry(test).function();
            is_wanted(test) && own.to_lowercase().contains(&name)
        };
        self.for_block(block, &is_namesake)
            .or_else(|| self.for_block(block, is_wanted))
    }

    pub fn is_worth_extending(&self, test: TestId) -> bool {
        self.is_kept(test) && !comes_from_data(self.session, test)
    }

    /// Whether a test is a model for another case: not weak, no fuzz target, and not one that can go.
    fn is_kept(&self, test: TestId) -> bool {
        let session = self.session;
        let suite = session.suite();
        let notices_nothing = |evidence: &Evidence| evidence.unnoticed_by(suite, test).is_some();
        let can_go = || {
            let package = suite.package_id(test);
            let all = || prune::tests_that_can_go(session, package).unwrap_or_default();
            session.analysis().tests[test].verdict.is_redundant()
                && self.can_go[package].get_or_init(all).contains(test)
        };
        !suite.name(test).starts_with("Fuzz")
            && !session.weak_tests().weak.contains_key(&test)
            && !self.evidence.is_some_and(notices_nothing)
            && !can_go()
    }
}

/// Whether a test is written in a file's folder.
pub fn is_beside(session: &Session, test: TestId, file: FileId) -> bool {
    let suite = session.suite();
    let folder = paths::folder(&suite.coverage.files[file].name);
    paths::ends_with(suite.package(test), folder)
}
