//! Everything that the finder can find, and searching it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use rayon::prelude::*;

use crate::base::text;
use crate::model::{FileId, IdRange, NodeId, PackageId};
use crate::syntax::functions;
use crate::tui::intent::SourceTarget;
use crate::workspace::Loaded;

const HITS_KEPT: usize = 200;

/// The files, functions and tests of one load, for the finder. Building it reads every source, so
/// the first search does that, on a worker.
#[derive(Default)]
pub struct Index {
    entries: OnceLock<Vec<SearchEntry>>,
    test_files: OnceLock<Vec<IndexedTestFile>>,
}

struct IndexedTestFile {
    name: String,
    /// The file's recorded test functions, with their lines. It is never empty.
    tests: Vec<(NodeId, RangeInclusive<u32>)>,
}

#[derive(Clone, Debug)]
pub struct SearchEntry {
    pub kind: &'static str,
    pub label: String,
    pub place: String,
    pub target: SourceTarget,
}

#[derive(Default)]
pub struct SearchResults {
    /// The best hits, best first.
    pub hits: Vec<Hit>,
    pub total: usize,
}

pub struct Hit {
    pub entry: SearchEntry,
    /// The matched characters of the label, by index.
    pub matched: Vec<usize>,
}

/// The sort key of a hit. The lowest is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    score: Reverse<i64>,
    length: usize,
    position: usize,
}

struct Search<'a> {
    matcher: SkimMatcherV2,
    query: &'a str,
}

impl Index {
    /// Finds the entries that fit a query. Each word must fit an entry's label, or occur in its
    /// place. `FILE:LINE` also finds that line.
    pub fn search(&self, loaded: &Loaded, query: &str) -> SearchResults {
        let test_files = self.test_files.get_or_init(|| {
            let packages = IdRange::of(&loaded.coverage.packages).par_iter();
            packages
                .flat_map_iter(|package| test_files(loaded, package))
                .collect()
        });
        let mut lines = SearchResults::default();
        if let Some((file, number)) = query.trim().rsplit_once(':')
            && let Ok(line) = number.parse::<NonZeroU32>()
        {
            lines = Search::new(file).among(&line_entries(loaded, test_files, line.get()));
        }
        let named =
            Search::new(query).among(self.entries.get_or_init(|| entries(loaded, test_files)));
        lines.hits.extend(named.hits);
        lines.total += named.total;
        lines
    }
}

impl<'a> Search<'a> {
    fn new(query: &'a str) -> Self {
        let matcher = SkimMatcherV2::default().smart_case();
        Self { matcher, query }
    }

    fn among(&self, entries: &[SearchEntry]) -> SearchResults {
        let mut ranks: Vec<Rank> = entries
            .par_iter()
            .enumerate()
            .filter_map(|(position, entry)| self.rank(entry, position))
            .collect();
        ranks.sort_unstable();
        let best = ranks.iter().take(HITS_KEPT);
        SearchResults {
            hits: best.map(|rank| self.hit(&entries[rank.position])).collect(),
            total: ranks.len(),
        }
    }

    fn rank(&self, entry: &SearchEntry, position: usize) -> Option<Rank> {
        let mut score = 0;
        for word in self.query.split_whitespace() {
            match self.matcher.fuzzy_match(&entry.label, word) {
                Some(fit) => score += fit,
                None if entry.kind == word || entry.place.contains(word) => {}
                None => return None,
            }
        }
        Some(Rank {
            score: Reverse(score),
            length: if self.query.is_empty() {
                0
            } else {
                entry.label.len()
            },
            position,
        })
    }

    fn hit(&self, entry: &SearchEntry) -> Hit {
        let words = self.query.split_whitespace();
        let fits = words.filter_map(|word| self.matcher.fuzzy_indices(&entry.label, word));
        Hit {
            entry: entry.clone(),
            matched: fits.flat_map(|(_, indices)| indices).collect(),
        }
    }
}

impl SearchEntry {
    fn new(kind: &'static str, label: &str, place: String, target: SourceTarget) -> Self {
        let label = text::printable(label).into_owned();
        Self {
            kind,
            label,
            place,
            target,
        }
    }
}

fn entries(loaded: &Loaded, test_files: &[IndexedTestFile]) -> Vec<SearchEntry> {
    let coverage = &loaded.coverage;
    let mut entries = Vec::new();
    for (id, file) in coverage.files.iter_enumerated() {
        entries.push(SearchEntry::new(
            "file",
            &file.name,
            String::new(),
            SourceTarget::File(id),
        ));
    }
    let mut file_of_test = BTreeMap::new();
    for file in test_files {
        let first_test = SourceTarget::Test(file.tests[0].0);
        entries.push(SearchEntry::new(
            "file",
            &file.name,
            String::new(),
            first_test,
        ));
        file_of_test.extend(
            file.tests
                .iter()
                .map(|&(node, _)| (node, file.name.as_str())),
        );
    }
    let files = IdRange::of(&coverage.files).par_iter();
    entries.par_extend(files.flat_map_iter(|file| function_entries(loaded, file)));
    for (id, node) in coverage.nodes.iter_enumerated() {
        let file = file_of_test.get(&coverage.root_of(id)).copied();
        let place = file.unwrap_or_else(|| loaded.short_package(node.package));
        entries.push(SearchEntry::new(
            "test",
            node.entry.label(),
            place.to_owned(),
            SourceTarget::Test(id),
        ));
    }
    entries
}

/// The files of a package's recorded tests.
fn test_files(loaded: &Loaded, package: PackageId) -> Vec<IndexedTestFile> {
    let coverage = &loaded.coverage;
    let mut files = Vec::new();
    for file in loaded.test_files(package).files() {
        let mut tests = Vec::new();
        for function in functions(&file.text) {
            if let Some(node) = coverage.find_node(&coverage.packages[package].name, &function.name)
            {
                tests.push((node, function.lines));
            }
        }
        if !tests.is_empty() {
            let name = loaded.relative(Some(&file.origin));
            let name = name.unwrap_or_else(|| file.origin.path().to_string());
            files.push(IndexedTestFile { name, tests });
        }
    }
    files
}

/// An entry for line number `line` of each file. In a test file, it must be within a test.
fn line_entries(loaded: &Loaded, test_files: &[IndexedTestFile], line: u32) -> Vec<SearchEntry> {
    let mut entries = Vec::new();
    let mut add = |name: &str, target: SourceTarget| {
        entries.push(SearchEntry::new(
            "line",
            &format!("{name}:{line}"),
            String::new(),
            target,
        ));
    };
    for (file, about) in loaded.coverage.files.iter_enumerated() {
        add(&about.name, SourceTarget::LineNow { file, line });
    }
    for file in test_files {
        if let Some(&(node, _)) = file.tests.iter().find(|(_, lines)| lines.contains(&line)) {
            add(&file.name, SourceTarget::TestLine { node, line });
        }
    }
    entries
}

fn function_entries(loaded: &Loaded, file: FileId) -> Vec<SearchEntry> {
    let Some(text) = loaded.sources.read(file).text else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for function in functions(&text) {
        let line = *function.lines.start();
        let place = format!("{}:{line}", loaded.coverage.files[file].name);
        entries.push(SearchEntry::new(
            "func",
            &function.name,
            place,
            SourceTarget::Line { file, line },
        ));
    }
    entries
}
