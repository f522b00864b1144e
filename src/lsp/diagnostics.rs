//! The diagnostics of a file. Each moves with its line, and an edited line has none.

use lsp_types::{Diagnostic, DiagnosticSeverity, Range};

use super::convert::Encoding;
use super::document::{Document, DocumentContent, Documents, is_as_saved, valid_candidate};
use super::project::OpenProject;
use super::settings::DiagnosticKinds;
use crate::analysis::Class;
use crate::base::text;
use crate::query::prune::Grade;
use crate::query::weak::{HOLLOW_WORDS, WeakReason, is_hollow};
use crate::source::FileRows;

const LINES_OF_OUTPUT: usize = 6;
const LONGEST_LINE: usize = 300;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Uncovered,
    Survivor,
    Changed,
    Copy,
    Weak,
    Hollow,
    Failure,
}

struct Marker<'a> {
    project: &'a OpenProject,
    open: &'a Documents,
    document: &'a Document,
    wanted: &'a DiagnosticKinds,
    encoding: Encoding,
    found: Vec<Diagnostic>,
}

pub(super) fn of(
    project: &OpenProject,
    open: &Documents,
    document: &Document,
    wanted: &DiagnosticKinds,
    encoding: Encoding,
) -> Vec<Diagnostic> {
    let mut marker = Marker {
        project,
        open,
        document,
        wanted,
        encoding,
        found: Vec::new(),
    };
    match &document.content {
        DocumentContent::Unknown => {}
        DocumentContent::Code(listing) => {
            marker.mark_never_run(listing);
            if wanted.weak {
                marker.mark_hollow(listing);
            }
            if wanted.survivors {
                marker.mark_survivors(listing);
            }
        }
        DocumentContent::Tests { .. } => marker.mark_tests(),
    }
    marker.found
}

impl Marker<'_> {
    /// Adds one diagnostic for each stretch of lines that no test runs.
    fn mark_never_run(&mut self, listing: &FileRows) {
        let session = self.project.session();
        // Without a recording, blocks come from the sources alone.
        if !self.project.has_recording() {
            return;
        }
        let since = session.since().ok().flatten();
        let text = &self.document.text;
        let mut open: Option<Kind> = None;
        for row in 0..listing.rows() {
            let line = listing.number(row);
            let telling: Vec<_> = listing.blocks_with_code(row).collect();
            let code = text.line(line).unwrap_or_default();
            let is_comment = code.trim_ascii_start().starts_with(b"//");
            if telling.is_empty() || is_comment {
                if listing.is_unknown(row) || code.starts_with(b"}") {
                    open = None;
                }
                continue;
            }
            let mut never_run = listing.spans(row).filter(|(block, _)| {
                telling.contains(block) && session.analysis().classes[*block] == Class::Uncovered
            });
            let Some((_, first)) = never_run.next() else {
                open = None;
                continue;
            };
            let end = never_run.last().map_or(first.end, |(_, bytes)| bytes.end);
            let indentation = text::without_indent(code).start;
            let range = self
                .encoding
                .span(text, line, &(first.start.max(indentation)..end));

            let recorded = (listing.file, listing.recorded_line(row).unwrap_or_default());
            let changed_since = since.filter(|since| since.lines.contains_key(&recorded));
            let (kind, message) = match changed_since {
                Some(since) if self.wanted.changed => (
                    Kind::Changed,
                    format!("Changed since {}, and no test runs it", since.reference),
                ),
                _ if self.wanted.uncovered => (Kind::Uncovered, "No test runs this".to_owned()),
                _ => {
                    open = None;
                    continue;
                }
            };
            match self.found.last_mut() {
                Some(last) if open == Some(kind) && first.start <= indentation => {
                    last.range.end = range.end
                }
                _ => self.add(kind, range, message),
            }
            open = Some(kind);
        }
    }

    /// Adds one diagnostic for each stretch of lines that only weak tests run.
    fn mark_hollow(&mut self, listing: &FileRows) {
        let session = self.project.session();
        let mut is_in_stretch = false;
        for row in 0..listing.rows() {
            if !is_hollow(session, listing, row) {
                is_in_stretch = false;
                continue;
            }
            let range = self
                .encoding
                .span_of_line(&self.document.text, listing.number(row));
            match self.found.last_mut() {
                Some(last) if is_in_stretch => last.range.end = range.end,
                _ => self.add(Kind::Hollow, range, format!("Not checked: {HOLLOW_WORDS}")),
            }
            is_in_stretch = true;
        }
    }

    fn mark_survivors(&mut self, listing: &FileRows) {
        let Some(mutant_results) = self.project.mutant_results() else {
            return;
        };
        let session = self.project.session();
        let Some(recorded) = session.loaded().sources.open(listing.file).recorded_text() else {
            return;
        };
        for survivor in &mutant_results.survivors {
            let mutation = &survivor.mutant.mutation;
            if survivor.mutant.file != listing.file || !survivor.leads_its_line {
                continue;
            }
            let line = listing.line_now(mutation.line);
            if listing.recorded_line(line as usize - 1) == Some(mutation.line) {
                let start = mutation
                    .start
                    .saturating_sub(recorded.line_start(mutation.line));
                let range = self.encoding.span(
                    &self.document.text,
                    line,
                    &(start..start + mutation.original.len()),
                );
                self.add(
                    Kind::Survivor,
                    range,
                    text::printable(&survivor.message(session)).into_owned(),
                );
            }
        }
    }

    fn mark_tests(&mut self) {
        let suite = self.project.session().suite();
        let failures = suite.coverage.all_failures();
        for written in self.document.tests() {
            let entry = &suite.coverage.nodes[written.node].entry;
            let range = self
                .encoding
                .span_of_line(&self.document.text, written.line);
            if self.wanted.failures && failures.binary_search(&written.node).is_ok() {
                let mut message =
                    text::printable(&format!("{} did not pass", entry.label())).into_owned();
                for (at, line) in entry.message_lines().take(LINES_OF_OUTPUT).enumerate() {
                    message += if at == 0 { ": " } else { "\n" };
                    message += &text::truncate(&line, LONGEST_LINE);
                }
                self.add(Kind::Failure, range, message);
            }
            let test = suite
                .under(written.node)
                .iter()
                .find(|&test| suite.tests[test].node == written.node);
            if let Some(candidate) =
                test.and_then(|test| valid_candidate(self.project, self.open, test))
                && candidate.grade == Grade::Copy
                && self.wanted.copies
            {
                let message = format!(
                    "{} is a copy of {}",
                    entry.label(),
                    suite.label(candidate.stand_in)
                );
                self.add(Kind::Copy, range, text::printable(&message).into_owned());
            }
            if let Some(weak) = test.and_then(|test| self.project.weak_test(test))
                && !matches!(weak.reason, WeakReason::NoneInText)
                && self.wanted.weak
                && is_as_saved(self.project, self.open, written.node)
            {
                let message = format!("{} checks nothing: {}", entry.label(), weak.reason);
                self.add(Kind::Weak, range, text::printable(&message).into_owned());
            }
        }
    }

    fn add(&mut self, kind: Kind, range: Range, message: String) {
        let severity = match kind {
            Kind::Failure => DiagnosticSeverity::Error,
            Kind::Changed | Kind::Copy | Kind::Weak => DiagnosticSeverity::Information,
            Kind::Uncovered | Kind::Survivor | Kind::Hollow => DiagnosticSeverity::Hint,
        };
        self.found.push(Diagnostic {
            range,
            severity: Some(severity),
            code: Some(kind.to_string().into()),
            source: Some("noren".to_owned()),
            message: message.into(),
            code_description: None,
            tags: None,
            related_information: None,
            data: None,
        });
    }
}
