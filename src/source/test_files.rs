//! The `_test.go` files of one package.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use memchr::memmem;

use super::origin::Origin;
use super::test_site::{SiteMatch, TestSite};
use crate::base::paths;
use crate::syntax::{Certainty, SourceText, TestIndex};

/// The test files of one package, with an index of their tests. Each file is read at once, and
/// parsed when first needed.
#[derive(Debug, Default)]
pub struct TestFiles {
    files: Vec<TestFile>,
    index: TestIndex,
    /// The texts that name `-test.run`. They are searched for once, as each weak test asks.
    with_run_flag: OnceLock<Vec<Arc<SourceText>>>,
}

#[derive(Debug)]
pub struct TestFile {
    pub origin: Origin,
    pub text: Arc<SourceText>,
}

impl TestFiles {
    pub fn read(folder: &Origin) -> Self {
        let files = folder
            .list()
            .into_iter()
            .filter(|file| is_test_file(&file.path()));
        Self::of(files.map(|origin| (origin.read().unwrap_or_default(), origin)))
    }

    pub fn of(files: impl Iterator<Item = (Vec<u8>, Origin)>) -> Self {
        let files: Vec<TestFile> = files
            .map(|(bytes, origin)| TestFile {
                origin,
                text: Arc::new(SourceText::new(bytes)),
            })
            .collect();
        Self {
            index: TestIndex::new(files.iter().map(|file| file.text.clone())),
            files,
            with_run_flag: OnceLock::new(),
        }
    }

    pub fn index(&self) -> &TestIndex {
        &self.index
    }

    /// The file that the index knows by this number.
    pub fn file(&self, number: usize) -> &TestFile {
        &self.files[number]
    }

    pub fn files(&self) -> &[TestFile] {
        &self.files
    }

    pub fn texts(&self) -> impl Iterator<Item = &SourceText> {
        self.files.iter().map(|file| &*file.text)
    }

    /// Whether the tests may start a copy of their binary to run this function, as they do with
    /// `TestHelperProcess`. What it does in that process is not recorded as its own.
    pub fn may_start_as_process(&self, function: &str) -> bool {
        let names_it = |line: &[u8]| {
            let is_in_string = |start: usize| {
                let next = line.get(start + function.len());
                line[..start].iter().any(|byte| b"\"`".contains(byte))
                    && next.is_none_or(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
            };
            memmem::find_iter(line, function).any(is_in_string)
        };
        let starting = self.with_run_flag.get_or_init(|| {
            let texts = self.files.iter().map(|file| file.text.clone());
            texts
                .filter(|text| memmem::find(text.bytes(), b"-test.run").is_some())
                .collect()
        });
        starting.iter().any(|text| text.lines().any(names_it))
    }

    /// The functions that `go test` runs.
    pub fn tests(&self) -> BTreeSet<&str> {
        self.index.tests()
    }

    /// Finds where a test is written. `levels` is its name and those of its subtests, outermost
    /// first. `may_exist` may rule out that a test of some full name ran, which settles more
    /// places.
    pub fn find(&self, levels: &[&str], may_exist: &dyn Fn(&str) -> bool) -> SiteMatch {
        let Some(place) = self.index.find(levels, may_exist) else {
            return SiteMatch::Nowhere;
        };
        let file = &self.files[place.file];
        let site = TestSite {
            origin: file.origin.clone(),
            text: file.text.clone(),
            form: place.form,
            range: place.range,
            line: place.line,
            function: place.function,
            keep: place.keep,
            row_loop: place.row_loop,
        };
        match place.certainty {
            Certainty::Exact => SiteMatch::Exact(site),
            Certainty::Within => SiteMatch::Within(site),
        }
    }
}

/// Whether Go takes a path for a test file. It ignores one whose name starts with `_` or `.`.
pub fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.go") && !paths::file_name(path).starts_with(['_', '.'])
}

pub fn has_test_files(folder: &Origin) -> bool {
    folder.list().iter().any(|file| is_test_file(&file.path()))
}
