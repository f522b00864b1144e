//! The code that a user names to look at. All recorded tests still take part.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::base::paths;
use crate::model::{BlockSet, FileId, TestId, TestSet};
use crate::session::Session;
use crate::source::{Origin, Project, is_test_file};

/// The Go files and package folders to look at, by absolute path. With none, it is everything.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    places: Vec<PathBuf>,
}

impl Scope {
    /// Takes the code out of a command's inputs. If no input is left, its project becomes one.
    pub fn take_from(inputs: &mut Vec<PathBuf>) -> Self {
        let places: Vec<PathBuf> = inputs.extract_if(.., |path| is_code(path)).collect();
        let places: Vec<PathBuf> = places.iter().map(|path| paths::absolute(path)).collect();
        if inputs.is_empty() {
            let projects = places.iter().filter_map(|path| Project::enclosing(path));
            inputs.extend(projects.map(|project| project.root));
            inputs.dedup();
        }
        Self { places }
    }

    pub fn is_everything(&self) -> bool {
        self.places.is_empty()
    }

    /// The recorded files in scope. A test file stands for the code in its folder.
    pub fn files(&self, session: &Session) -> Result<BTreeSet<FileId>> {
        let loaded = session.loaded();
        let all = || loaded.coverage.files.indices();
        if self.places.is_empty() {
            return Ok(all().collect());
        }
        let mut files = BTreeSet::new();
        for place in &self.places {
            let is_of_tests = is_test_file(&paths::slashed(place));
            let is_named = |file: &FileId| {
                let path = loaded.sources.origin(*file).and_then(Origin::on_disk);
                path.is_some_and(|path| {
                    path.starts_with(place) || (is_of_tests && path.parent() == place.parent())
                })
            };
            let named: Vec<FileId> = all().filter(is_named).collect();
            ensure!(
                !named.is_empty(),
                "{}: the recording has no code there; check the path, or record with `noren run`",
                paths::for_display(place)
            );
            files.extend(named);
        }
        Ok(files)
    }

    /// The tests in scope. For a test file, those written in it. For other code, the tests of its
    /// own packages that run it, or any tests that do if it has none of its own.
    pub fn tests(&self, session: &Session) -> Result<TestSet> {
        if self.places.is_empty() {
            return Ok(session.suite().all_tests());
        }
        let mut tests = TestSet::default();
        for place in &self.places {
            let own = tests_of(place, session);
            ensure!(
                !own.is_empty(),
                "{}: no recorded test is written there or runs it; check the path, or record with `noren run`",
                paths::for_display(place)
            );
            tests.extend(&own);
        }
        Ok(tests)
    }
}

/// Whether a path is, or holds, a Go file of a project. A folder of reports holds no Go file.
fn is_code(path: &Path) -> bool {
    let is_go_file = |file: DirEntry| file.path().extension().is_some_and(|ending| ending == "go");
    Project::enclosing(&paths::absolute(path)).is_some()
        && WalkDir::new(path).into_iter().flatten().any(is_go_file)
}

fn tests_of(place: &Path, session: &Session) -> TestSet {
    let loaded = session.loaded();
    let suite = session.suite();
    let is_below = |origin: Option<&Origin>, top: &Path| {
        let path = origin.and_then(Origin::on_disk);
        path.is_some_and(|path| path.starts_with(top))
    };
    let folder_of = |test: TestId| loaded.packages[suite.package_id(test)].folder.as_ref();
    if is_test_file(&paths::slashed(place)) {
        return suite.all_tests().filter(|test| {
            let written = loaded.definition(suite.tests[test].node);
            written.is_some_and(|written| is_below(Some(&written.origin), place))
        });
    }

    let files = loaded.coverage.files.iter_enumerated();
    let named = files.filter(|&(file, _)| is_below(loaded.sources.origin(file), place));
    let blocks: BlockSet = named.flat_map(|(_, file)| file.blocks).collect();
    let running = suite.running(&blocks);
    let tests = if place.is_dir() {
        suite
            .all_tests()
            .filter(|test| is_below(folder_of(test), place))
    } else {
        running.filter(|test| folder_of(test).and_then(Origin::on_disk) == place.parent())
    };
    if tests.is_empty() { running } else { tests }
}
