//! The merged recording in another format.

mod base;
mod mutants;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::base::Base;
use crate::analysis::Scopes;
use crate::base::paths;
use crate::format::{cobertura, coverprofile, json, lcov, stryker};
use crate::model::{BlockId, Entry, IdRange, IdVec, Report, Suite};
use crate::session::Session;
use crate::source::{FileRows, Origin, Project, SourceState};
use crate::syntax::CodeTokens;
use crate::workspace::{Loaded, Warning};

/// The most lines that one block is taken to have. A damaged report can claim a block of four
/// billion lines.
const LONGEST_BLOCK: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Tobari,
    Coverprofile,
    Lcov,
    Cobertura,
    Stryker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paths {
    Absolute,
    /// Relative to the module or workspace. For Cobertura, relative to the top of the repository.
    Relative,
}

pub struct Export<'a> {
    loaded: &'a Loaded,
    format: ExportFormat,
    paths: Paths,
    base: Base,
    report: Report,
    mutants: stryker::Report,
    /// Whether the format is one of mutants, and some have not been tried.
    pub lacks_mutants: bool,
}

pub fn ensure_whole(loaded: &Loaded) -> Result<()> {
    let mut warnings = loaded.warnings.iter();
    ensure!(
        warnings.all(|warning| matches!(warning, Warning::Note(_))),
        "nothing was exported, as it would lack an input that could not be read; \
         repair or remove that input"
    );
    Ok(())
}

impl<'a> Export<'a> {
    pub fn new(session: &'a Session, format: ExportFormat, paths: Paths) -> Result<Self> {
        let loaded = session.loaded();
        ensure_whole(loaded)?;
        let base = match (format, paths) {
            // GitLab ignores a relative `<source>`, and takes each name from the top of the repository.
            (ExportFormat::Cobertura, Paths::Relative) => Base::repository(loaded),
            (ExportFormat::Cobertura, Paths::Absolute) => Base::nearest(loaded),
            _ => Base::root(loaded),
        };
        let mut export = Self {
            loaded,
            format,
            paths,
            base,
            report: loaded.coverage.to_report(),
            mutants: stryker::Report::default(),
            lacks_mutants: false,
        };
        if format == ExportFormat::Stryker {
            (export.mutants, export.lacks_mutants) = mutants::report(session)?;
        }
        export.name_files();
        export.report.about.recorded_at = loaded.recorded_at;
        for entry in &mut export.report.entries {
            if entry.recorded_at == loaded.recorded_at {
                entry.recorded_at = None;
            }
        }
        if format == ExportFormat::Lcov {
            export.report.entries = whole_tests(session.suite());
        }
        Ok(export)
    }

    /// Adds to each test the blocks that the call graph says it can reach, as tobari's reports have
    /// them.
    pub fn add_reachable(&mut self, scopes: &Scopes) {
        let coverage = &self.loaded.coverage;
        let entries = self.report.entries.par_iter_mut();
        entries
            .zip(IdRange::of(&coverage.nodes).par_iter())
            .for_each(|(entry, node)| {
                if let Some(rows) = scopes.rows_of(coverage, node) {
                    entry.reachable = Some(rows);
                    entry.marks.calls = true;
                }
            });
    }

    /// The files that were edited since the recording, whose lines may not fit.
    pub fn stale_files(&self) -> Vec<&str> {
        let files = &self.loaded.coverage.files;
        let ids = IdRange::of(files).par_iter();
        let stale = ids.filter(|&id| self.loaded.sources.read(id).state == SourceState::Stale);
        stale.map(|id| files[id].name.as_str()).collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.format {
            ExportFormat::Tobari => json::write(&self.report, out),
            ExportFormat::Coverprofile => coverprofile::write(&self.report, out),
            ExportFormat::Stryker => stryker::write(&self.mutants, out),
            ExportFormat::Lcov => lcov::write(&self.report, &lines_of_blocks(self.loaded), out),
            ExportFormat::Cobertura => {
                let root = match self.paths {
                    Paths::Absolute => paths::slashed(&self.base.folder),
                    Paths::Relative => ".".to_owned(),
                };
                cobertura::write(&self.report, &lines_of_blocks(self.loaded), &root, out)
            }
        }
    }

    fn name_files(&mut self) {
        let project = Project::enclosing(&self.loaded.root);
        for (id, file) in self.report.files.iter_mut_enumerated() {
            let on_disk = self.loaded.sources.origin(id).and_then(Origin::on_disk);
            if file.import_path.is_none()
                && let Some(project) = &project
            {
                file.import_path = on_disk.and_then(|path| project.import_path(path));
            }
            if self.format == ExportFormat::Coverprofile
                && let Some(import_path) = &file.import_path
            {
                file.path.clone_from(import_path);
            } else if self.format == ExportFormat::Cobertura || self.paths == Paths::Relative {
                file.path = self.base.name_of(self.loaded, id);
            } else if let Some(path) = on_disk {
                file.path = path.to_string_lossy().into_owned();
            }
        }
    }
}

/// An entry for each test, with what its parents ran.
fn whole_tests(suite: &Suite) -> Vec<Entry> {
    let whole_test = |test| Entry {
        name: suite.name(test).to_owned(),
        package: Some(suite.package(test).to_owned()),
        counts: suite.counts(test),
        ..Entry::default()
    };
    suite.ids().iter().map(whole_test).collect()
}

/// The lines on which each block has code. Without its text, every line that it touches.
fn lines_of_blocks(loaded: &Loaded) -> IdVec<BlockId, Vec<u32>> {
    let coverage = &loaded.coverage;
    let mut lines = IdVec::from_vec(vec![Vec::new(); coverage.blocks.len()]);
    for (id, file) in coverage.files.iter_enumerated() {
        let source = loaded.sources.read(id);
        let Some(text) = source.recorded_text() else {
            for block in file.blocks {
                let touched = coverage.blocks[block].span.lines().filter(|&line| line > 0);
                lines[block].extend(touched.take(LONGEST_BLOCK));
            }
            continue;
        };
        let code = CodeTokens::of(text.bytes());
        let listing = FileRows::as_recorded(coverage, id, &source);
        for row in 0..listing.rows() {
            let line = listing.number(row);
            let start = text.line_start(line);
            for (block, bytes) in listing.spans(row) {
                if code.is_in(start + bytes.start..start + bytes.end) {
                    lines[block].push(line);
                }
            }
        }
    }
    lines
}
