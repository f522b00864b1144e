//! A file as the editor has it, and where the recording's lines and tests are in that text.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use lsp_types::Uri;

use super::project::OpenProject;
use crate::model::{FileId, NodeId, TestId};
use crate::query::prune::Candidate;
use crate::session::Session;
use crate::source::{Definition, FileRows, Origin, Source, is_test_file};
use crate::syntax::{KEEP_MARK, LineMoves, SourceText};

/// The documents that the editor has open, by their path.
pub(super) type Documents = BTreeMap<PathBuf, Document>;

pub(super) struct Document {
    pub path: PathBuf,
    /// The file's URI, as the editor spells it.
    pub uri: Uri,
    pub text: Arc<SourceText>,
    /// The generation of the session that `content` is of.
    known_for: Option<u64>,
    pub content: DocumentContent,
}

pub(super) enum DocumentContent {
    Unknown,
    Code(FileRows),
    Tests {
        sites: Vec<(NodeId, Definition)>,
        /// How lines have moved from the text on disk, which the sites are in, to the editor's
        /// text.
        moves: LineMoves,
    },
}

/// A test whose own line is as it was saved.
pub(super) struct TestInDocument<'a> {
    pub node: NodeId,
    pub site: &'a Definition,
    /// The line of the test's name in the editor's text. `lines` has all of the test's lines there.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
}

impl Document {
    pub fn new(path: PathBuf, uri: Uri, bytes: Vec<u8>) -> Self {
        Self {
            path,
            uri,
            text: Arc::new(SourceText::new(bytes)),
            known_for: None,
            content: DocumentContent::Unknown,
        }
    }

    pub fn set_text(&mut self, bytes: Vec<u8>) {
        self.text = Arc::new(SourceText::new(bytes));
        self.forget();
    }

    pub fn forget(&mut self) {
        self.known_for = None;
    }

    pub fn is_of_tests(&self) -> bool {
        is_test_file(&self.path.to_string_lossy())
    }

    pub fn update(&mut self, project: &OpenProject) {
        if self.known_for != Some(project.generation) {
            self.known_for = Some(project.generation);
            let session = project.session();
            let content = if self.is_of_tests() {
                self.as_tests(session)
            } else {
                self.as_code(session)
            };
            self.content = content.unwrap_or(DocumentContent::Unknown);
        }
    }

    fn as_code(&self, session: &Session) -> Option<DocumentContent> {
        let loaded = session.loaded();
        let is_this = |file: &FileId| is_at(loaded.sources.origin(*file), &self.path);
        let file = loaded.coverage.files.indices().find(is_this)?;
        let recorded = loaded.sources.open(file);
        // Blocks of a text that is lost would mark the wrong code.
        let source = Source {
            edited: Some(self.text.clone()),
            ..Some(recorded).filter(|source| source.fits)?.clone()
        };
        Some(DocumentContent::Code(FileRows::new(
            &loaded.coverage,
            file,
            &source,
        )))
    }

    fn as_tests(&self, session: &Session) -> Option<DocumentContent> {
        let loaded = session.loaded();
        let folder = self.path.parent()?;
        let mut sites = Vec::new();
        for (id, package) in loaded.coverage.packages.iter_enumerated() {
            if is_at(loaded.packages[id].folder.as_ref(), folder) {
                let all = package
                    .nodes
                    .iter()
                    .filter_map(|node| Some((node, loaded.definition(node)?)));
                sites.extend(all.filter(|(_, site)| is_at(Some(&site.origin), &self.path)));
            }
        }
        let moves = LineMoves::between(&sites.first()?.1.text, &self.text);
        Some(DocumentContent::Tests { sites, moves })
    }

    /// The tests that are written in this file. A parent comes before its subtests.
    pub fn tests(&self) -> Vec<TestInDocument<'_>> {
        let DocumentContent::Tests { sites, moves } = &self.content else {
            return Vec::new();
        };
        let mut tests = Vec::new();
        for (node, site) in sites {
            let lines = site.text.lines_of(&site.range);
            if let Some(line) = moves.new_line(site.line) {
                tests.push(TestInDocument {
                    node: *node,
                    site,
                    line,
                    lines: moves.nearest_new_line(*lines.start())
                        ..=moves.nearest_new_line(*lines.end()),
                });
            }
        }
        tests
    }

    /// The innermost tests that are written on a line. Several cases may be written in one place.
    pub fn tests_at(&self, line: u32) -> Vec<TestInDocument<'_>> {
        let mut tests = self.tests();
        tests.retain(|test| test.lines.contains(&line));
        let ranges: Vec<Range<usize>> = tests
            .iter()
            .map(|test| test.site.range.clone())
            .unique()
            .collect();
        tests.retain(|test| {
            let own = &test.site.range;
            !ranges
                .iter()
                .any(|other| other != own && own.start <= other.start && other.end <= own.end)
        });
        tests
    }
}

/// The advice to delete a test, unless it or its stand-in has unsaved edits, or a new comment to keep it.
pub(super) fn valid_candidate<'a>(
    project: &'a OpenProject,
    open: &Documents,
    test: TestId,
) -> Option<&'a Candidate> {
    let candidate = project.candidate_of(test)?;
    let is_saved =
        |test: TestId| is_as_saved(project, open, project.session().suite().tests[test].node);
    (is_saved(test) && is_saved(candidate.stand_in)).then_some(candidate)
}

/// Whether a test's code in the editor is as it was saved, with no new `//noren:keep` above it. It
/// may have moved to other lines.
pub(super) fn is_as_saved(project: &OpenProject, open: &Documents, node: NodeId) -> bool {
    let Some(site) = project.session().loaded().definition(node) else {
        return true;
    };
    let Some(document) = site.origin.on_disk().and_then(|path| open.get(path)) else {
        return true;
    };
    let moves = LineMoves::between(&site.text, &document.text);
    let mut lines = site.text.lines_of(&site.range);
    let Some(first) = moves.new_line(*lines.start()) else {
        return false;
    };
    let above = String::from_utf8_lossy(document.text.line(first - 1).unwrap_or_default());
    let is_newly_kept = above.contains(KEEP_MARK) && site.keep.is_none();
    let start = *lines.start();
    !is_newly_kept
        && lines.all(|line| document.text.line(first + line - start) == site.text.line(line))
}

fn is_at(origin: Option<&Origin>, path: &Path) -> bool {
    origin.and_then(Origin::on_disk) == Some(path)
}
